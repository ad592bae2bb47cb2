"""The coordinates that Newton's method moves: all free, or with parameters of the law fixed.

A *chart* is a system of coordinates for the points of a likelihood. Its `maximize` takes points
and returns points, so the rest of a search never sees the coordinates.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nigstats._core import jet, parameters
from nigstats._estimation import newton
from nigstats._estimation.likelihood import Likelihood, OneLaw
from nigstats._estimation.sample import Sample
from nigstats._types import Floats, Indices, Real

# A start on the edge is moved this far inside, for coordinates that put the edge at infinity.
_LEAST_START_KAPPA = 1e-2
# The tail of a run that was pinned to the edge, and would rather have left it.
_JUST_INSIDE = 1e-9
# The power of the data's unit that turns each fixed parameter into standard units.
_POWERS_OF_UNIT = {"a": 0, "b": 0, "alpha": 1, "beta": 1, "scale": -1}


def _maximize_unbounded(
    derivatives: newton.Objective, starts: Floats, which: Indices, most_steps: int
) -> newton.Runs:
    def objective(coordinates: Floats, places: Indices) -> newton.Derivatives:
        return derivatives(coordinates, which[places])

    return newton.maximize(objective, starts, which, bounded=False, most_steps=most_steps)


def _tail_units(tails: Floats, which: Indices, restarting: bool) -> Floats:
    """Return where each run's coordinate turns from linear to logarithmic: below its start."""
    units = np.where(tails > 0, 0.25 * tails + np.minimum(tails, 0.02), 0.01)
    if not restarting:
        return units
    # The restarts of a sample share the unit of its first, so that their points compare.
    _, firsts, sample_of_run = np.unique(which, return_index=True, return_inverse=True)
    return units[firsts[sample_of_run]]


def _maximize_with_log_tail(
    derivatives: newton.Objective, starts: Floats, which: Indices, most_steps: int, restarting: bool
) -> newton.Runs:
    """Search in log(1 + tail / unit). The tail comes last, where `newton` keeps its bound."""
    tails = starts[:, -1]
    units = _tail_units(tails, which, restarting)
    # A restart on the edge stays there, to find the edge's own maximum however it slopes.
    is_pinned = restarting & (tails == 0)
    any_pinned = is_pinned.any()
    slopes_inwards = np.zeros(len(which), bool)

    def objective(coordinates: Floats, places: Indices) -> newton.Derivatives:
        unit = units[places]
        points = coordinates.copy()
        points[:, -1] = unit * np.expm1(coordinates[:, -1])
        value, gradient, hessian = derivatives(points, which[places])

        # The chain rule: both derivatives of the tail by its coordinate are tail + unit.
        stretch = (points[:, -1] + unit)[:, None]
        gradient[:, -1:] *= stretch
        hessian[:, -1] *= stretch
        hessian[:, :, -1] *= stretch
        hessian[:, -1, -1] += gradient[:, -1]

        if any_pinned:
            is_held_back = is_pinned[places] & (gradient[:, -1] > 0)
            gradient[is_held_back, -1] = 0.0
            slopes_inwards[places] = is_held_back
        return value, gradient, hessian

    first = starts.copy()
    first[:, -1] = np.log1p(tails / units)
    runs = newton.maximize(
        objective, first, which, bounded=True, prune=restarting, most_steps=most_steps
    )
    runs.point[:, -1] = units * np.expm1(runs.point[:, -1])
    runs.gradient[:, -1] /= runs.point[:, -1] + units
    if any_pinned:  # a run that was held back has further to go
        runs.converged[slopes_inwards] = False
        runs.point[slopes_inwards, -1] = _JUST_INSIDE
    return runs


class FreeChart:
    """The point itself, but with log(1 + tail / unit) for its tail.

    That is linear near the edge, which so stays a plain bound, and logarithmic far from it,
    where the likelihood is more nearly quadratic in the log.
    """

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.fixed: Mapping[str, Floats] = {}
        # With one law for uncensored errors, the likelihood equations make the residuals sum to
        # zero, as least squares has done already. A constant's coefficient is then known to be 0.
        has_known_mean = isinstance(likelihood, OneLaw) and likelihood.sample.censoring is None
        self._known = likelihood.sample.design.first_slope if has_known_mean else 0
        self._searched = OneLaw.of(likelihood.sample, skip=1) if self._known else likelihood

    def maximize(
        self, starts: Floats, which: Indices, most_steps: int, *, restarting: bool = False
    ) -> newton.Runs:
        """Make a run from each point. If `restarting`, those that cannot win are dropped."""
        derivatives = self._searched.derivatives
        if not self.likelihood.layout.predictors.tail.width:  # kappa is fixed
            return _maximize_unbounded(derivatives, starts, which, most_steps)
        unknown = starts[:, self._known :]
        runs = _maximize_with_log_tail(derivatives, unknown, which, most_steps, restarting)
        known = np.zeros((len(which), self._known))
        return runs._replace(point=np.concatenate([known, runs.point], axis=1))


class _FixedValues(NamedTuple):
    """The fixed values for some samples, in standard units; None for each that is free."""

    a: Real  # or alpha
    b: Real  # or beta
    loc: Real
    scale: Real


class FixedChart:
    """Unbounded coordinates for the parameters of one law that are left free.

    They are the mean's coefficients, unless loc is fixed, and then those in `names`:

    ========= ===================================================== ===========================
    name      definition                                            in use if
    ========= ===================================================== ===========================
    log_scale log(scale)                                            a, b and the scale are free
    shift     asinh(mean - loc)                                     a and b are free
    m         asinh(b / gamma)                                      a is fixed, and b free
    log_root  log sqrt(a**2 - b**2), or the same of alpha and beta  b is fixed, and a free
    log_std   log(std)                                              a and b, or scale, are free
    ========= ===================================================== ===========================

    A constant's coefficient is the law's pivot, which the data pin down even when heavy tails
    leave the mean vague. Any edge lies at infinity, and Newton's method closes a fixed share of
    the remaining gap to it with each step.
    """

    def __init__(self, likelihood: Likelihood, fixed: Mapping[str, float]) -> None:
        """Take fixed values of a and b or of alpha and beta, of loc and of scale."""
        self.likelihood = likelihood
        self.fixed: Mapping[str, Floats] = _in_standard_units(fixed, likelihood.sample)
        self.names = _coordinate_names(fixed)
        # The likelihood that derivatives are taken of, at `differentiated_point`.
        self.differentiated = likelihood
        self._is_classical = "alpha" in fixed or "beta" in fixed
        self._mean_width = 0 if "loc" in fixed else likelihood.sample.design.width
        self._has_pivot = self._mean_width > 0 and likelihood.sample.design.has_constant

    def _fixed_values(self, which: Indices) -> _FixedValues:
        shapes = ("alpha", "beta") if self._is_classical else ("a", "b")
        values = (self.fixed.get(name) for name in (*shapes, "loc", "scale"))
        return _FixedValues(*(None if value is None else value[which] for value in values))

    def law(
        self, coordinates: Iterable[Real], which: Indices
    ) -> tuple[list[Real], Real, Real, Real]:
        """Map coordinates to the mean's coefficients, gamma, m and the scale; takes jets."""
        fixed = self._fixed_values(which)
        values = list(coordinates)
        means = values[: self._mean_width]
        free = dict(zip(self.names, values[self._mean_width :], strict=True))
        if "shift" in free:
            gamma, m, scale = self._with_free_shapes(free, fixed)
        else:
            gamma, m, scale = self._with_a_fixed_shape(free, fixed, any_coordinate=values[0])

        if fixed.loc is not None:
            means = [fixed.loc + scale * m]
        elif self._has_pivot:
            means[0] = means[0] + _mean_less_pivot(gamma, m, scale)
        return means, gamma, m, scale

    @staticmethod
    def _with_free_shapes(free: dict[str, Real], fixed: _FixedValues) -> tuple[Real, Real, Real]:
        """Return gamma, m and the scale, by std**2 = scale**2 (1 + m**2) / gamma."""
        shift = np.sinh(free["shift"])
        scale = np.exp(free["log_scale"]) if fixed.scale is None else fixed.scale
        gamma = (scale * scale + shift * shift) / np.exp(2.0 * free["log_std"])
        return gamma, shift / scale, scale

    def _with_a_fixed_shape(
        self, free: dict[str, Real], fixed: _FixedValues, any_coordinate: Real
    ) -> tuple[Real, Real, Real]:
        """Return gamma, m and the scale, if a or b is fixed, or both."""
        a, b, _, scale = fixed
        if b is None:
            m = np.sinh(free["m"])
            root = a / np.sqrt(1.0 + m * m)
        elif a is None:
            root = np.exp(free["log_root"])
            m = b / root
        else:
            zero = 0.0 * any_coordinate  # makes a jet of a constant, if the coordinates are jets
            root = zero + np.sqrt((a - b) * (a + b))
            m = b / root

        # The root is gamma for a and b, and gamma / scale for alpha and beta.
        if scale is None:
            std = np.exp(free["log_std"])
            ratio = root / (1.0 + m * m)
            scale = std * std * ratio if self._is_classical else std * np.sqrt(ratio)
        gamma = root * scale if self._is_classical else root
        return gamma, m, scale

    def point(self, coordinates: Iterable[Real], which: Indices) -> list[Real]:
        """Map coordinates to a point; takes jets."""
        means, gamma, m, scale = self.law(coordinates, which)
        return [*means, *parameters.natural(gamma, m, scale)]

    def differentiated_point(self, coordinates: Iterable[Real], which: Indices) -> list[Real]:
        return self.point(coordinates, which)

    def _all_coordinates(self, points: Floats) -> tuple[list[Floats], dict[str, Floats], Floats]:
        """Return the mean's coordinates, the value of every name in the table, and the scale."""
        law = self.likelihood.typical_law(points)
        law = law._replace(kappa=np.where(law.kappa > 0, law.kappa, _LEAST_START_KAPPA * law.s**2))
        shape, _, scale = law.standard()
        means = list(points[:, : self._mean_width].T)
        if self._has_pivot:
            means[0] = means[0] - _mean_less_pivot(shape.gamma, shape.mean, scale)
        named = {
            "log_scale": np.log(scale),
            "shift": np.arcsinh(scale * shape.mean),
            "m": np.arcsinh(shape.mean),
            "log_root": np.log(shape.gamma / scale if self._is_classical else shape.gamma),
            "log_std": np.log(law.std),
        }
        return means, named, scale

    def _stacked(self, means: list[Floats], named: dict[str, Floats]) -> Floats:
        return np.column_stack([*means, *(named[name] for name in self.names)])

    def coordinates(self, points: Floats) -> Floats:
        """Invert `point`, for points that have the fixed values."""
        means, named, _ = self._all_coordinates(points)
        return self._stacked(means, named)

    def starts(self, points: Floats, which: Indices, *, keep_peak: bool = False) -> Floats:
        """Return coordinates whose laws resemble those of points that lack the fixed values.

        The laws keep their std or, if `keep_peak`, the width of their peak, which is the scale.
        """
        means, named, scale = self._all_coordinates(points)
        fixed = self._fixed_values(which)
        if fixed.loc is not None:
            named["shift"] = np.arcsinh(-fixed.loc)  # for a mean of 0, which is the data's
        if fixed.b is not None and not keep_peak:
            # Make the root large enough for the fixed b to give little skew.
            least_root = abs(fixed.b) ** (0.5 if self._is_classical else 2 / 3)
            named["log_root"] = np.log(np.exp(named["log_root"]) + least_root)
        if keep_peak and "log_std" in self.names and "shift" not in self.names:
            *_, new_scale = self.law(self._stacked(means, named).T, which)
            power_of_std = 2 if self._is_classical else 1  # in the scale
            named["log_std"] -= np.log(new_scale / scale) / power_of_std
        return self._stacked(means, named)

    def derivatives(self, coordinates: Floats, which: Indices) -> newton.Derivatives:
        """Return the log-likelihood with its derivatives by the coordinates."""
        point = self.differentiated_point(jet.variables(coordinates, curvature=True), which)
        value, gradient, hessian = self.differentiated.derivatives(jet.values(point), which)
        return value, *jet.pull_back(point, gradient, hessian)

    def scores(self, coordinates: Floats) -> Floats:
        """Return the gradient by the coordinates of each observation of the first sample."""
        variables = jet.variables(coordinates[:1], curvature=False)
        point = self.differentiated_point(variables, np.zeros(1, np.intp))
        return self.differentiated.scores(jet.values(point)[0]) @ jet.jacobian(point)[0]

    def maximize(
        self, starts: Floats, which: Indices, most_steps: int, *, restarting: bool = False
    ) -> newton.Runs:
        """Make a run from each point or, if `restarting` with a fixed shape, two."""
        first = self.starts(starts, which)
        if restarting and "shift" not in self.names:
            # Outliers set the std, so a narrow peak is lost if only that is kept.
            first = np.vstack([first, self.starts(starts, which, keep_peak=True)])
            which = np.tile(which, 2)
        return self.maximize_from(first, which, most_steps)

    def maximize_from(self, coordinates: Floats, which: Indices, most_steps: int) -> newton.Runs:
        """Make a run from each row of coordinates."""
        runs = _maximize_unbounded(self.derivatives, coordinates, which, most_steps)
        return runs._replace(point=np.column_stack(self.point(runs.point.T, which)))


Chart = FreeChart | FixedChart


def chart_of(likelihood: Likelihood, fixed: Mapping[str, float]) -> Chart:
    """Return the chart for these fixed values; a fixed kappa is part of the likelihood."""
    return FixedChart(likelihood, fixed) if fixed.keys() - {"kappa"} else FreeChart(likelihood)


def _in_standard_units(fixed: Mapping[str, float], sample: Sample) -> dict[str, Floats]:
    """Return each fixed value in the units of each sample."""
    standard = {
        name: fixed[name] * sample.unit**power
        for name, power in _POWERS_OF_UNIT.items()
        if name in fixed
    }
    if "loc" in fixed:
        standard["loc"] = (fixed["loc"] - sample.origin[:, 0]) / sample.unit
    return standard


def _coordinate_names(fixed: Mapping[str, float]) -> list[str]:
    """Return the names, from the table of `FixedChart`, that stand for what is free."""
    a_is_free = "a" not in fixed and "alpha" not in fixed
    b_is_free = "b" not in fixed and "beta" not in fixed
    scale_is_free = "scale" not in fixed
    if a_is_free and b_is_free:
        return ["log_scale", "shift", "log_std"] if scale_is_free else ["shift", "log_std"]
    in_use = {"m": b_is_free, "log_root": a_is_free, "log_std": scale_is_free}
    return [name for name, is_used in in_use.items() if is_used]


def _mean_less_pivot(gamma: Real, m: Real, scale: Real) -> Real:
    """Return scale * (m - `Shape.pivot`), without cancellation."""
    return scale * m / (2.0 * gamma + 1.0)
