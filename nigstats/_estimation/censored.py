"""Maximum likelihood when some values are known only to lie in an interval."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from scipy import optimize, special

from nigstats._core import density, likelihood, quantile, tails
from nigstats._core.blocks import BLOCK, blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation import existence, mle, newton, starts
from nigstats._estimation.coordinates import FixedChart, chart_of
from nigstats._estimation.existence import Status
from nigstats._estimation.layout import Layout, Predictor
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._estimation.solution import NEGLIGIBLE, Solution
from nigstats._types import Floats, Indices

# A tanh-sinh rule on (0, 1), since the scores grow without bound at an interval's infinite end.
_GRID = np.linspace(-3, 3, 25)
_NODES: Floats = special.expit(np.pi * np.sinh(_GRID))
_WEIGHTS = np.cosh(_GRID) * _NODES * _NODES[::-1]
_WEIGHTS /= _WEIGHTS.sum()
# The tails need a positive kappa; this one changes no digit that matters to the search.
_LEAST_KAPPA = 1e-14
# When a heavy tail is censored, the supremum can lie where gamma is 0 and the mean is infinite.
# The natural coordinates lose their digits on the way, so below this gamma a simplex takes over.
_HEAVY_BELOW = 0.03
_MOST_STEPS = 40
_LARGEST_M = 3e7  # beyond it, a and |b| would be the same double
_SIMPLEX_SIZE = 0.1


def _log_masses(ends: Floats, shape: Shape) -> tuple[Floats, Floats, Floats]:
    """Return each interval's log-probability, its side, and the log of the tail beyond it."""
    low, high = ends.T
    # Each interval is measured from the nearer tail, where probabilities keep their digits.
    side = np.where((low > shape.pivot) | (high == np.inf), 1.0, -1.0)
    inner_and_outer_ends = np.where(side > 0, [low, high], [high, low])
    log_inner, log_outer = blockwise(
        lambda x, side: tails.probability(x, shape, side, log=True), inner_and_outer_ends, side
    )
    return log_inner + np.log(-np.expm1(log_outer - log_inner)), side, log_outer


def _interval_derivatives(point: Floats, ends: Floats, counts: Floats) -> newton.Derivatives:
    """Return the log-probability of some intervals, with its derivatives.

    The gradient of a log-probability is the mean score within the interval, and its Hessian is
    the mean Hessian plus the scores' covariance.
    """
    law = Law.from_natural(*point)
    law = law._replace(kappa=max(law.kappa, _LEAST_KAPPA))
    shape, loc, scale = law.standard()
    log_mass, side, log_outer = _log_masses((ends - loc) / scale, shape)

    # The rule's nodes are shares of each interval's probability, and so quantiles of the law.
    levels = np.exp(log_outer) + np.outer(_NODES, np.exp(log_mass))
    x = blockwise(lambda q, side: quantile.quantile(q, shape, side), levels, side)
    _, log_precision, slant, heft = law.natural()
    terms = likelihood.terms(scale * (x - shape.mean), log_precision, slant, heft, with_mean=True)

    means = _WEIGHTS @ terms
    centred_scores = (terms - means[:, None])[likelihood.GRADIENT].reshape(point.size, -1)
    covariance = (centred_scores * np.outer(_WEIGHTS, counts).ravel()) @ centred_scores.T
    sums = means @ counts
    return log_mass @ counts, sums[likelihood.GRADIENT], sums[likelihood.HESSIAN] + covariance


class _CensoredLikelihood(OneLaw):
    """The likelihood of one sample's exact values, and of intervals in the same units."""

    def __init__(self, exact: Sample, intervals: Floats) -> None:
        super().__init__(exact, Layout(Predictor(exact.design.columns)))
        self.intervals, counts = np.unique(intervals, axis=0, return_counts=True)
        self.counts = counts.astype(float)

    def derivatives(self, points: Floats, which: Indices, /) -> newton.Derivatives:
        """Add the intervals' derivatives to those of the exact values."""
        totals = super().derivatives(points, which)
        at_once = BLOCK // _NODES.size
        for place, point in enumerate(points):
            for start in range(0, len(self.counts), at_once):
                block = slice(start, start + at_once)
                of_block = _interval_derivatives(point, self.intervals[block], self.counts[block])
                for total, addend in zip(totals, of_block, strict=True):
                    total[place] += addend
        return totals

    def value_of(self, shape: Shape, loc: float, scale: float) -> float:
        """Return the log-likelihood of a law that may be too heavy for the natural coordinates."""
        x = (self.sample.values[0] - loc) / scale
        of_exact = blockwise(lambda x: density.logpdf(x, shape, scale), x).sum()
        log_mass, _, _ = _log_masses((self.intervals - loc) / scale, shape)
        return of_exact + log_mass @ self.counts


def _status(exact: Floats, intervals: Floats, fixed: Mapping[str, float]) -> Indices:
    """Judge a collapse on any exact value, which costs nothing in the intervals that hold it."""
    lows, highs = np.sort(intervals, axis=0).T
    if not exact.size:
        all_overlap = lows[-1] <= highs[0]
        return np.array([Status.ONE_INTERVAL if all_overlap else Status.OK])
    spikes, at = np.unique(exact, return_counts=True)
    up_to = at.cumsum()
    below = up_to - at + np.searchsorted(highs, spikes)
    above = exact.size - up_to + lows.size - np.searchsorted(lows, spikes, side="right")
    status = existence.collapse(at, above, below, fixed)
    if "loc" in fixed:  # the law can collapse there alone
        status[spikes != fixed["loc"]] = Status.OK
    return existence.first_fault(status[None])


@np.errstate(all="ignore")
def maximize(
    exact: Floats, intervals: Floats, fixed: Mapping[str, float], guess: Floats | None
) -> Solution:
    """Fit exact values and intervals, of which one end may be infinite."""
    # An interval is imputed by its middle or its finite end, but only to set units and starts.
    imputed = np.nanmean(np.where(np.isinf(intervals), np.nan, intervals), axis=1)
    whole = Sample.of(Data(np.concatenate([exact, imputed])[None]))
    first, residuals = starts.first(OneLaw.of(whole))
    seen = replace(whole, values=whole.values[:, : exact.size], design=Design.constant(exact.size))
    censored = _CensoredLikelihood(seen, (intervals - whole.origin) / whole.unit)

    chart = chart_of(censored, fixed)
    status = _status(exact, intervals, fixed)
    solution = mle.search(chart, first, residuals, status, guess=guess, most_steps=_MOST_STEPS)

    shape, _, _ = solution.error_law.standard()
    is_heavy = solution.status[0] == Status.OK and shape.gamma[0] < _HEAVY_BELOW
    if is_heavy or solution.status[0] == Status.NOT_CONVERGED:
        return _finish_by_simplex(solution, censored, FixedChart(censored, fixed))
    return solution


def _finish_by_simplex(
    solution: Solution, censored: _CensoredLikelihood, chart: FixedChart
) -> Solution:
    """Go on by Nelder and Mead's method, which needs values only."""
    which = np.zeros(1, np.intp)

    def cost(coordinates: Floats) -> float:
        (mean,), *law = chart.law(coordinates[:, None], which)
        mean, gamma, m, scale = np.hstack([mean, *law])
        value = censored.value_of(Shape.from_gamma(gamma, gamma * m), mean - scale * m, scale)
        return -value if abs(m) < _LARGEST_M and np.isfinite(value) else np.inf

    coordinates = chart.starts(solution.point, which)[0]
    least_cost = np.inf
    for steps in range(_MOST_STEPS):  # a fresh simplex each time, until that gains nothing
        simplex = coordinates + _SIMPLEX_SIZE * np.eye(coordinates.size + 1, coordinates.size)
        result = optimize.minimize(
            cost,
            coordinates,
            method="Nelder-Mead",
            options={"initial_simplex": simplex, "xatol": np.inf, "fatol": 1e-9, "maxfev": 4000},
        )
        gain = least_cost - result.fun
        coordinates = result.x
        least_cost = result.fun
        if gain < NEGLIGIBLE / 10:
            return Solution(
                chart,
                point=np.column_stack(chart.point(coordinates[:, None], which)),
                value=np.array([-least_cost]),
                status=np.array([Status.OK]),
                steps=solution.steps + steps,
                on_edge=np.zeros(1, bool),
            )
    return replace(solution, status=np.array([Status.NOT_CONVERGED]))
