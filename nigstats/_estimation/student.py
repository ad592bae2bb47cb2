"""Maximum likelihood for Student's t, over a batch of samples, with or without regressors.

The search is in eta = 1 / df, which is 0 at the normal law. With z = (value - loc) / scale,

    log f = C(eta) - log(scale) - (1 + eta) / (2 eta) log(1 + eta z**2) - log(2 pi) / 2.

All derivatives follow from each value's weight w = 1 / (1 + eta z**2), and from h = 1 - w.
A point holds loc, any slopes, log(scale), and a coordinate for eta.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from nigstats._estimation import newton
from nigstats._types import Floats, Indices, Mask, Real

# The places in a point.
_LOC = 0
_SLOPES = slice(1, -2)
_MEAN = slice(0, -2)  # loc and the slopes
_LOG_SCALE = -2
_ETA = -1

# Eta's coordinate is linear below about this, and logarithmic above.
_ETA_UNIT = 0.03
# Below this eta, C is a difference that cancels, and two terms of its series are exact.
_CONSTANT_SERIES_BELOW = 1e-3
# Below this eta, the second derivative by eta cancels too, and one term of a series will do.
_CURVATURE_SERIES_BELOW = 1e-6


class Student(NamedTuple):
    """Student's t laws. Each field has a value for each sample, or one for all."""

    df: Real
    loc: Real
    scale: Real
    slopes: Real = 0.0  # (k, p), of any regressors on loc


@np.errstate(all="ignore")
def fit(
    values: Floats,
    starts: Sequence[Student],
    df_range: tuple[float, float],
    *,
    regressors: Floats | None = None,
    least_scale: float = 0.0,
    most_steps: int = newton.MOST_STEPS,
) -> Student:
    """Return each sample's best law from these starts.

    `values` (k, n) should have a spread of about 1, and NaN marks an absent one. The samples share
    the `regressors` (p, n), which hold no constant. A run whose scale falls below `least_scale` is
    collapsing on tied values, and does not count; a sample that has no other run gets NaN.
    """
    count = len(values)
    likelihood = _StudentLikelihood(values, regressors, df_range, least_scale)
    points = np.vstack([likelihood.points_of(start) for start in starts])
    which = np.tile(np.arange(count), len(starts))
    runs = newton.maximize(
        lambda points, places: likelihood.derivatives(points, which[places]),
        points,
        which,
        bounded=True,
        most_steps=most_steps,
    )

    has_collapsed = likelihood.has_collapsed(runs.point)
    runs.value[has_collapsed] = -np.inf
    runs.point[has_collapsed] = np.nan
    best_start = runs.value.reshape(-1, count).argmax(axis=0)
    best = runs.point[best_start * count + np.arange(count)]
    eta, _, _ = likelihood.eta_at(best[:, _ETA])
    return Student(1 / eta, best[:, _LOC], np.exp(best[:, _LOG_SCALE]), best[:, _SLOPES])


class _Sums(NamedTuple):
    """Sums over each sample's values. The last three are weighted by the design's columns."""

    log: Floats  # of log(1 + eta z**2)
    h: Floats
    hh: Floats
    rest: Floats  # of that log, less h and h**2 / 2
    zw: Floats  # (k, p + 1)
    zwh: Floats  # (k, p + 1)
    gram: Floats  # (k, p + 1, p + 1): of w (1 - 2 h), which is the derivative of z w by z


class _StudentLikelihood:
    """The log-likelihood of k samples, less a constant."""

    def __init__(
        self,
        values: Floats,
        regressors: Floats | None,
        df_range: tuple[float, float],
        least_scale: float,
    ) -> None:
        self._values = values
        self._is_absent = np.isnan(values)
        self._sizes = values.shape[1] - np.count_nonzero(self._is_absent, axis=1)
        ones = np.ones((1, values.shape[1]))
        self._design = ones if regressors is None else np.vstack([ones, regressors])
        least_df, most_df = df_range
        self._least_eta = 1 / most_df
        self._eta_width = 1 / least_df - 1 / most_df
        self._least_log_scale = np.log(least_scale)

    def eta_at(self, coordinate: Floats) -> tuple[Floats, Floats, Floats]:
        """Return eta, with its first and second derivatives by its coordinate.

        The coordinate's bound, 0, gives the least eta. What it adds to that grows exponentially,
        and is shrunk into the range, so the greatest eta lies at infinity.
        """
        unbounded = _ETA_UNIT * np.expm1(coordinate)
        shrinkage = self._eta_width / (self._eta_width + unbounded)
        growth = (unbounded + _ETA_UNIT) * shrinkage
        slope = growth * shrinkage
        curvature = slope * (1 - 2 * growth / self._eta_width)
        return self._least_eta + unbounded * shrinkage, slope, curvature

    def points_of(self, law: Student) -> Floats:
        """Return the point of this law for each sample."""
        excess = 1 / law.df - self._least_eta
        unbounded = excess / (1 - excess / self._eta_width)
        points = np.empty((len(self._values), len(self._design) + 2))
        points[:, _LOC] = law.loc
        points[:, _SLOPES] = law.slopes
        points[:, _LOG_SCALE] = np.log(law.scale)
        points[:, _ETA] = np.log1p(unbounded / _ETA_UNIT)
        return points

    def has_collapsed(self, points: Floats) -> Mask:
        """Mark the points whose scale is below the least."""
        return points[:, _LOG_SCALE] < self._least_log_scale

    def _sums(self, points: Floats, which: Indices, eta: Floats) -> _Sums:
        """Make the one pass over the values."""
        design = self._design
        has_slopes = len(design) > 1
        is_absent = self._is_absent[which]
        z = self._values[which]
        means = points[:, _MEAN] @ design if has_slopes else points[:, _MEAN]
        z -= means
        z *= np.exp(-points[:, _LOG_SCALE, None])
        z[is_absent] = 0.0  # where h is then 0 too

        square = z * z
        square *= eta[:, None]
        logs = np.log1p(square)
        sum_log = logs.sum(axis=1)
        inverse_w = np.add(square, 1.0, out=logs)
        h = np.divide(square, inverse_w, out=square)
        zw = np.divide(z, inverse_w, out=z)
        sum_h = h.sum(axis=1)
        sum_hh = np.vecdot(h, h)

        # The log is the series h + h**2 / 2 + h**3 / 3 + ...
        sum_rest = sum_log - sum_h - sum_hh / 2
        is_tiny = eta < _CURVATURE_SERIES_BELOW
        if is_tiny.any():
            sum_rest[is_tiny] = np.vecdot(h[is_tiny] ** 2, h[is_tiny]) / 3

        if has_slopes:
            sum_zwh = (zw * h) @ design.T
            zw_slope = np.where(is_absent, 0.0, (1 - 2 * h) / inverse_w)
            gram = (zw_slope[:, None] * design) @ design.T
        else:  # the same for a column of ones, without more passes
            sum_zwh = np.vecdot(zw, h)[:, None]
            gram = (self._sizes[which] - 3 * sum_h + 2 * sum_hh)[:, None, None]
        return _Sums(sum_log, sum_h, sum_hh, sum_rest, zw @ design.T, sum_zwh, gram)

    def derivatives(self, points: Floats, which: Indices) -> newton.Derivatives:
        """Return the log-likelihood of these samples at these points, its gradient and Hessian."""
        n = self._sizes[which]
        log_scale = points[:, _LOG_SCALE]
        eta, eta_slope, eta_curvature = self.eta_at(points[:, _ETA])
        df = 1 / eta
        sums = self._sums(points, which, eta)
        constant, constant_slope, constant_curvature = _log_constant(eta)

        value = n * (constant - log_scale) - (df + 1) / 2 * sums.log
        by_eta = n * constant_slope + ((sums.log - sums.h) * df - sums.h) * df / 2
        by_eta_twice = n * constant_curvature + (sums.hh / 2 - sums.rest * df) * df * df

        # The derivatives by eta go on to its coordinate, by the chain rule.
        per_scale = np.exp(-log_scale)[:, None]
        factor = (1 + eta)[:, None] * per_scale
        gradient = np.empty(points.shape)
        gradient[:, _MEAN] = factor * sums.zw
        gradient[:, _LOG_SCALE] = (df + 1) * sums.h - n
        gradient[:, _ETA] = eta_slope * by_eta

        mean_scale = 2 * factor * (sums.zwh - sums.zw)
        mean_eta = eta_slope[:, None] * per_scale * (sums.zw - (df + 1)[:, None] * sums.zwh)
        scale_eta = eta_slope * (sums.h - (df + 1) * sums.hh) * df
        hessian = np.empty((*points.shape, points.shape[1]))
        hessian[:, _MEAN, _MEAN] = -(factor * per_scale)[..., None] * sums.gram
        hessian[:, _MEAN, _LOG_SCALE] = hessian[:, _LOG_SCALE, _MEAN] = mean_scale
        hessian[:, _MEAN, _ETA] = hessian[:, _ETA, _MEAN] = mean_eta
        hessian[:, _LOG_SCALE, _LOG_SCALE] = 2 * (df + 1) * (sums.hh - sums.h)
        hessian[:, _LOG_SCALE, _ETA] = hessian[:, _ETA, _LOG_SCALE] = scale_eta
        hessian[:, _ETA, _ETA] = eta_slope**2 * by_eta_twice + eta_curvature * by_eta

        # A collapsing run would never end, so it is told that it has reached a maximum.
        has_collapsed = self.has_collapsed(points)
        if has_collapsed.any():
            gradient[has_collapsed] = 0.0
            hessian[has_collapsed] = -np.eye(points.shape[1])
        return value, gradient, hessian


def _log_constant(eta: Floats) -> tuple[Floats, Floats, Floats]:
    """Return C = log(Gamma(x + 1/2) / Gamma(x) / sqrt(x)) at x = df / 2, and two derivatives."""
    x = 0.5 / eta
    value = np.log(special.poch(x, 0.5) / np.sqrt(x))
    by_x = special.digamma(x + 0.5) - special.digamma(x) - eta
    by_x_twice = special.zeta(2, x + 0.5) - special.zeta(2, x) + 2 * eta * eta
    slope = -2 * x * x * by_x
    curvature = 4 * x**3 * (x * by_x_twice + 2 * by_x)

    is_small = eta < _CONSTANT_SERIES_BELOW
    if is_small.any():
        small = eta[is_small]
        value[is_small] = small**3 / 24 - small / 4
        slope[is_small] = small**2 / 8 - 1 / 4
        curvature[is_small] = small / 4
    return value, slope, curvature
