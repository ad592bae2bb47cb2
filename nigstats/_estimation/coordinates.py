"""The coordinates that Newton's method moves: all free, or with parameters of the law fixed."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nigstats._core import jet, parameters
from nigstats._estimation import newton
from nigstats._estimation.likelihood import Likelihood, OneLaw
from nigstats._types import Floats, Indices, Real

# A start on the edge is moved this far inside, for coordinates that put the edge at infinity.
_LEAST_START_KAPPA = 1e-2
_JUST_INSIDE = 1e-9


def _climb_unbounded(
    derivatives: newton.Objective, starts: Floats, rows: Indices, most_steps: int
) -> newton.Climb:
    def objective(coordinates: Floats, among: Indices) -> newton.Derivatives:
        return derivatives(coordinates, rows[among])

    return newton.maximize(objective, starts, rows, bounded=False, most_steps=most_steps)


class FreeChart:
    """The point itself, but with log(1 + tail / unit) for its tail.

    That is linear near the edge, which so stays a plain bound, and logarithmic far from it,
    where the likelihood is more nearly quadratic in the log.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.fixed: Mapping[str, Floats] = {}
        # With one law for uncensored errors, the likelihood equations make the residuals sum to
        # zero, as least squares has done already. A constant's coefficient is then known.
        self._known = int(type(likelihood) is OneLaw and likelihood.sample.design.has_constant)
        self._searched = OneLaw.of(likelihood.sample, skip=1) if self._known else likelihood

    def maximize(
        self, starts: Floats, rows: Indices, most_steps: int, *, again: bool = False
    ) -> newton.Climb:
        """Search from points, each for the sample that `rows` names."""
        derivatives, starts = self._searched.derivatives, starts[:, self._known :].copy()
        if not self.likelihood.layout.predictors.tail.width:
            return _climb_unbounded(derivatives, starts, rows, most_steps)
        # A layout puts the tail last, which is where Newton's method keeps its bound.
        tail = starts[:, -1]
        # The bend between the two regimes is put somewhat below the start.
        unit = np.where(tail > 0, 0.25 * tail + np.minimum(tail, 0.02), 0.01)

        if again:  # the runs of one sample race, so all take the unit of its first
            _, firsts, sample = np.unique(rows, return_index=True, return_inverse=True)
            unit = unit[firsts[sample]]
        # A restart on the edge stays there, to find the edge's own maximum however it slopes.
        pinned, inwards = again & (tail == 0), np.zeros(len(rows), bool)
        any_pinned = pinned.any()

        def objective(coordinates: Floats, among: Indices) -> newton.Derivatives:
            points, units = coordinates.copy(), unit[among]
            points[:, -1] = units * np.expm1(coordinates[:, -1])
            value, gradient, hessian = derivatives(points, rows[among])
            stretch = (points[:, -1] + units)[:, None]
            gradient[:, -1:] *= stretch
            hessian[:, -1] *= stretch
            hessian[:, :, -1] *= stretch
            hessian[:, -1, -1] += gradient[:, -1]
            if any_pinned:
                inwards[among] = held_back = pinned[among] & (gradient[:, -1] > 0)
                gradient[held_back, -1] = 0.0
            return value, gradient, hessian

        starts[:, -1] = np.log1p(tail / unit)
        found = newton.maximize(
            objective, starts, rows, bounded=True, racing=again, most_steps=most_steps
        )
        found.point[:, -1] = unit * np.expm1(found.point[:, -1])
        found.gradient[:, -1] /= found.point[:, -1] + unit
        if any_pinned:  # such a run has further to go, from just inside
            found.converged[inwards], found.point[inwards, -1] = False, _JUST_INSIDE
        point = np.concatenate([np.zeros((len(rows), self._known)), found.point], axis=1)
        return found._replace(point=point)


class _Given(NamedTuple):
    """The fixed values for some samples; None for each that is free."""

    a: Real  # or alpha
    b: Real  # or beta
    loc: Real
    scale: Real


class FixedChart:
    """Unbounded coordinates for the parameters of one law that are left free.

    They are the mean's coefficients, unless loc is fixed, and then those in `names`:

    ========= =====================================================
    log_scale log(scale)
    shift     asinh(mean - loc)
    m         asinh(b / gamma)
    log_root  log sqrt(a**2 - b**2), or the same of alpha and beta
    log_std   log(std)
    ========= =====================================================

    A constant's coefficient is the law's pivot, which the data pin down even when heavy tails
    leave the mean vague. Any edge lies at infinity, and Newton's method closes a fixed share of
    the remaining gap to it with each step.
    """

    def __init__(self, likelihood: Likelihood, fixed: Mapping[str, float]) -> None:
        """Take fixed values of a and b or of alpha and beta, of loc and of scale."""
        sample, self.likelihood = likelihood.sample, likelihood
        powers = {"a": 0, "b": 0, "alpha": 1, "beta": 1, "scale": -1}
        standard = {n: fixed[n] * sample.unit**power for n, power in powers.items() if n in fixed}
        if "loc" in fixed:
            standard["loc"] = (fixed["loc"] - sample.origin[:, 0]) / sample.unit
        self.fixed: Mapping[str, Floats] = standard
        self._classical = bool(fixed.keys() & {"alpha", "beta"})
        self._width = 0 if "loc" in fixed else sample.design.width
        self._pivoted = self._width > 0 and sample.design.has_constant

        a, b, _, scale = (value is not None for value in self._given(np.zeros(1, np.intp)))
        if not (a or b):
            self.names = ["log_scale"] * (not scale) + ["shift", "log_std"]
        else:
            self.names = ["m"] * (not b) + ["log_root"] * (not a) + ["log_std"] * (not scale)

    def _given(self, rows: Indices) -> _Given:
        names = ("alpha", "beta") if self._classical else ("a", "b")
        values = (self.fixed.get(name) for name in (*names, "loc", "scale"))
        return _Given(*(None if value is None else value[rows] for value in values))

    def law(
        self, coordinates: Iterable[Real], rows: Indices
    ) -> tuple[list[Real], Real, Real, Real]:
        """Map coordinates to the mean's coefficients, gamma, m and the scale; takes jets."""
        a, b, loc, scale = self._given(rows)
        values = list(coordinates)
        means, free = (
            values[: self._width],
            dict(zip(self.names, values[self._width :], strict=True)),
        )
        if "shift" in free:
            shift = np.sinh(free["shift"])
            scale = np.exp(free["log_scale"]) if scale is None else scale
            gamma = (scale * scale + shift * shift) / np.exp(2.0 * free["log_std"])
            m = shift / scale
        else:
            if "m" in free:
                m = np.sinh(free["m"])
                root = a / np.sqrt(1.0 + m * m)
            else:
                zero = 0.0 * values[0]  # carries the derivatives' shape into what is wholly fixed
                root = np.exp(free["log_root"]) if a is None else zero + np.sqrt((a - b) * (a + b))
                m = b / root
            if scale is None:
                std, ratio = np.exp(free["log_std"]), root / (1.0 + m * m)
                scale = std * std * ratio if self._classical else std * np.sqrt(ratio)
            gamma = root * scale if self._classical else root
        if loc is not None:
            means = [loc + scale * m]
        elif self._pivoted:
            means[0] = means[0] + _mean_less_pivot(gamma, m, scale)
        return means, gamma, m, scale

    def point(self, coordinates: Iterable[Real], rows: Indices) -> list[Real]:
        """Map coordinates to a point; takes jets."""
        means, *law = self.law(coordinates, rows)
        return [*means, *parameters.natural(*law)]

    def _named(self, points: Floats) -> tuple[list[Floats], dict[str, Floats], Floats]:
        """Return the mean's coordinates, the value of every name, and the scale."""
        law = self.likelihood.typical_law(points)
        law = law._replace(kappa=np.where(law.kappa > 0, law.kappa, _LEAST_START_KAPPA * law.s**2))
        shape, _, scale = law.standard()
        means = list(points[:, : self._width].T)
        if self._pivoted:
            means[0] = means[0] - _mean_less_pivot(shape.gamma, shape.mean, scale)
        named = {
            "log_scale": np.log(scale),
            "shift": np.arcsinh(scale * shape.mean),
            "m": np.arcsinh(shape.mean),
            "log_root": np.log(shape.gamma / scale if self._classical else shape.gamma),
            "log_std": np.log(law.std),
        }
        return means, named, scale

    def coordinates(self, points: Floats) -> Floats:
        """Invert `point`, for points that have the fixed values."""
        means, named, _ = self._named(points)
        return np.column_stack([*means, *(named[name] for name in self.names)])

    def starts(self, points: Floats, rows: Indices, *, keep_core: bool = False) -> Floats:
        """Return coordinates whose laws resemble those of points that lack the fixed values.

        The laws keep their std or, if `keep_core`, the width of their peak.
        """
        means, named, scale = self._named(points)
        _, b, loc, _ = self._given(rows)
        if loc is not None:
            named["shift"] = np.arcsinh(-loc)
        if b is not None and not keep_core:  # large enough for the fixed b to give little skew
            lift = abs(b) ** (0.5 if self._classical else 2 / 3)
            named["log_root"] = np.log(np.exp(named["log_root"]) + lift)
        found = np.column_stack([*means, *(named[name] for name in self.names)])
        if keep_core and "log_std" in self.names and "shift" not in self.names:
            excess = np.log(self.law(found.T, rows)[3] / scale)
            found[:, self._width + self.names.index("log_std")] -= excess / (1 + self._classical)
        return found

    def derivatives(self, coordinates: Floats, rows: Indices) -> newton.Derivatives:
        """Return the log-likelihood with its derivatives by the coordinates."""
        point = self.point(jet.variables(coordinates, curvature=True), rows)
        value, gradient, hessian = self.likelihood.derivatives(jet.values(point), rows)
        return value, *jet.pull_back(point, gradient, hessian)

    def maximize(
        self, starts: Floats, rows: Indices, most_steps: int, *, again: bool = False
    ) -> newton.Climb:
        """Search from points, each for the sample that `rows` names; `again` marks restarts."""
        first = self.starts(starts, rows)
        if again and "shift" not in self.names:
            # Outliers set the std, so a narrow peak is lost if only that is kept.
            first = np.vstack([first, self.starts(starts, rows, keep_core=True)])
            rows = np.tile(rows, 2)
        found = _climb_unbounded(self.derivatives, first, rows, most_steps)
        return found._replace(point=np.column_stack(self.point(found.point.T, rows)))


Chart = FreeChart | FixedChart


def chart_of(likelihood: Likelihood, fixed: Mapping[str, float]) -> Chart:
    """Return the chart for these fixed values; a fixed kappa is part of the likelihood."""
    return FixedChart(likelihood, fixed) if fixed.keys() - {"kappa"} else FreeChart(likelihood)


def _mean_less_pivot(gamma: Real, m: Real, scale: Real) -> Real:
    return scale * m / (2.0 * gamma + 1.0)
