"""The end of a search on censored data, where a tail may grow so heavy that the law has no mean.

Uncensored data pin the mean down. A censored tail does not, and the likelihood may rise all the way
to gamma = 0. The natural coordinates lose their digits on the way, so others take over.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from nigstats._core.error_laws import HEAVY_NIG
from nigstats._estimation import newton
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.likelihood import Likelihood, OneLaw
from nigstats._types import Floats, Indices, Mask, Real, Rows

# This search takes over below the first gamma, or below the second if the other one has failed.
_HEAVY = 0.03
_SOMEWHAT_HEAVY = 3.0
# Beyond this |m|, a and |b| would soon be the same double.
_LARGEST_M = 1e7
# The tilt, asinh(m), is this combination of the logs of the two rates.
_TILT_BY_RATES = np.array([-0.5, 0.5])
# On the edge m is infinite, so a start from there is moved inside.
_LARGEST_START_M = 1e3
# The likelihood of n values cannot tell gamma from 0 if sqrt(n) gamma is below this.
_NO_GAMMA = 1e-3
_MOST_STEPS = 80
# The two searches' values of one law differ by less than this.
_SAME_VALUE = 1e-6


class _ByTailRates(OneLaw):
    """The same sample. A point holds the coefficients of mu, and then `HEAVY_NIG`'s parameters."""

    def terms(self, points: Floats, which: Rows, block: slice) -> Floats:
        log_scale, log_upper_rate, log_lower_rate = points[:, self.layout.law].T[:, :, None]
        residuals = self.residuals(points, which, block)
        censored = self.sample.censored(which, block)
        return HEAVY_NIG.terms(residuals, log_scale, log_upper_rate, log_lower_rate, censored)

    def derivatives(self, points: Floats, which: Indices, /) -> newton.Derivatives:
        """Subtract a penalty beyond the largest m, where a wall would stall the whole search."""
        value, gradient, hessian = super().derivatives(points, which)
        tilt = points[:, -2:] @ _TILT_BY_RATES
        excess = np.copysign(np.maximum(abs(tilt) - np.arcsinh(_LARGEST_M), 0.0), tilt)
        value -= excess**2 / 2
        gradient[:, -2:] -= np.outer(excess, _TILT_BY_RATES)
        hessian[excess != 0, -2:, -2:] -= np.outer(_TILT_BY_RATES, _TILT_BY_RATES)
        return value, gradient, hessian


class HeavyChart(FixedChart):
    """The coordinates of any fixed values or of none, with the likelihood taken by tail rates."""

    def __init__(self, likelihood: Likelihood, fixed: Mapping[str, float]) -> None:
        super().__init__(likelihood, fixed)
        self.differentiated = _ByTailRates(likelihood.sample, likelihood.layout)

    def differentiated_point(self, coordinates: Iterable[Real], which: Indices) -> list[Real]:
        coordinates = list(coordinates)
        means, gamma, m, scale = self.law(coordinates, which)
        zero = 0.0 * gamma  # makes a jet of a fixed value, if the coordinates are jets
        # The mean less scale * m would cancel, so mu comes from the pivot, if it is not fixed.
        if "loc" in self.fixed:
            mu = zero + self.fixed["loc"][which]
        else:
            mu = coordinates[0] - scale * gamma * m / (gamma + 0.5)
        log_gamma = np.log(gamma)
        tilt = np.arcsinh(m)
        return [mu, *means[1:], zero + np.log(scale), log_gamma - tilt, log_gamma + tilt]


class HeavyEnds(NamedTuple):
    """For each sample, how this search left it."""

    is_taken_over: Mask
    lacks_mean: Mask  # whether the supremum lies at gamma = 0


def applies(likelihood: Likelihood) -> bool:
    """Tell whether the law is free to lose its mean; without a constant, that is held at 0."""
    sample = likelihood.sample
    is_censored = sample.censoring is not None
    return is_censored and isinstance(likelihood, OneLaw) and sample.design.has_constant


def go_on(chart: HeavyChart, best: newton.Runs, candidates: Mask) -> HeavyEnds:
    """Continue, in place, the best runs of the candidates whose laws are very heavy."""
    shape, _, _ = chart.likelihood.typical_law(best.point).standard()
    is_on_edge = best.point[:, -1] == 0
    is_heavy = np.where(
        best.converged, ~is_on_edge & (shape.gamma < _HEAVY), shape.gamma < _SOMEWHAT_HEAVY
    )
    which = np.flatnonzero(candidates & is_heavy)
    ends = HeavyEnds(np.zeros(is_heavy.size, bool), np.zeros(is_heavy.size, bool))
    if not which.size:
        return ends

    starts = best.point[which]
    if not chart.fixed:  # the move would break fixed values, whose search never reaches the edge
        slant = starts[:, -2]
        starts[:, -1] = np.maximum(starts[:, -1], (slant / _LARGEST_START_M) ** 2)  # the heft
    runs = chart.maximize_from(chart.coordinates(starts), which, _MOST_STEPS)
    shape, _, _ = chart.likelihood.typical_law(runs.point).standard()
    has_no_gamma = np.sqrt(chart.likelihood.sample.total[which]) * shape.gamma < _NO_GAMMA
    lacks_mean = has_no_gamma | (abs(shape.mean) > _LARGEST_M / 2)
    # A run from the same point has risen, even if rounding has flattered the other search's value.
    is_same_start = starts[:, -1] == best.point[which, -1]
    to_beat = np.where(is_same_start, -np.inf, best.value[which] - _SAME_VALUE)
    is_no_worse = runs.value > to_beat

    taken = which[is_no_worse]
    best.point[taken] = runs.point[is_no_worse]
    best.value[taken] = runs.value[is_no_worse]
    best.converged[taken] = (runs.converged | lacks_mean)[is_no_worse]
    best.steps[taken] += runs.steps[is_no_worse]
    ends.is_taken_over[taken] = True
    ends.lacks_mean[taken] = lacks_mean[is_no_worse]
    return ends
