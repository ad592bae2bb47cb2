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
_NODES = special.expit(np.pi * np.sinh(_GRID))
_WEIGHTS = np.cosh(_GRID) * _NODES * _NODES[::-1]
_WEIGHTS /= _WEIGHTS.sum()
# The tails need a positive kappa; this one changes no digit that matters to the search.
_LEAST_KAPPA = 1e-14
# When a heavy tail is censored, the supremum can lie where gamma is 0 and the mean is infinite.
# The natural coordinates lose their digits on the way, so below this gamma a simplex takes over.
_HEAVY_BELOW = 0.03
_MOST_STEPS = 40
_LARGEST_M = 3e7  # beyond it, a and |b| would be the same double
_SIMPLEX = {"xatol": np.inf, "fatol": 1e-9, "maxfev": 4000}


def _log_masses(ends: Floats, shape: Shape) -> tuple[Floats, Floats, Floats]:
    """Return the log-probability of each interval, the nearer tail, and that tail's beyond it."""
    low, high = ends.T
    # Each interval is measured from the nearer tail, where probabilities keep their digits.
    side = np.where((low > shape.pivot) | (high == np.inf), 1.0, -1.0)
    inner, outer = blockwise(
        lambda x, side: tails.probability(x, shape, side, log=True),
        np.where(side > 0, [low, high], [high, low]),
        side,
    )
    return inner + np.log(-np.expm1(outer - inner)), side, outer


def _interval_terms(point: Floats, ends: Floats, counts: Floats) -> newton.Derivatives:
    """Return the log-probability of some intervals, with its derivatives.

    The gradient of a log-probability is the mean score within the interval, and its Hessian is
    the mean Hessian plus the scores' covariance.
    """
    law = Law.from_natural(*point)
    law = law._replace(kappa=max(law.kappa, _LEAST_KAPPA))
    shape, loc, scale = law.standard()
    log_mass, side, outer = _log_masses((ends - loc) / scale, shape)
    levels = np.exp(outer) + np.outer(_NODES, np.exp(log_mass))
    x = blockwise(lambda q, side: quantile.quantile(q, shape, side), levels, side)
    terms = likelihood.terms(scale * (x - shape.mean), *law.natural()[1:], with_mean=True)

    means = _WEIGHTS @ terms
    centred = (terms - means[:, None])[likelihood.GRADIENT].reshape(4, -1)
    spread = (centred * np.outer(_WEIGHTS, counts).ravel()) @ centred.T
    sums = means @ counts
    return log_mass @ counts, sums[likelihood.GRADIENT], sums[likelihood.HESSIAN] + spread


class _Censored(OneLaw):
    """The likelihood of one sample's exact values, and of intervals in the same units."""

    def __init__(self, exact: Sample, intervals: Floats) -> None:
        super().__init__(exact, Layout(Predictor(exact.design.columns)))
        self.intervals, counts = np.unique(intervals, axis=0, return_counts=True)
        self.counts = counts.astype(float)

    def derivatives(self, points: Floats, rows: Indices) -> newton.Derivatives:
        totals = super().derivatives(points, rows)
        stretch = BLOCK // _NODES.size
        for row, point in enumerate(points):
            for start in range(0, len(self.counts), stretch):
                cut = slice(start, start + stretch)
                parts = _interval_terms(point, self.intervals[cut], self.counts[cut])
                for total, part in zip(totals, parts, strict=True):
                    total[row] += part
        return totals


def _status(exact: Floats, intervals: Floats, fixed: Mapping[str, float]) -> Indices:
    """Judge a collapse on any exact value, which costs nothing in the intervals that hold it."""
    low, high = np.sort(intervals, axis=0).T
    if not exact.size:
        return np.array([Status.ONE_INTERVAL if low[-1] <= high[0] else Status.OK])
    spikes, at = np.unique(exact, return_counts=True)
    below = at.cumsum() - at + np.searchsorted(high, spikes)
    above = exact.size - at.cumsum() + low.size - np.searchsorted(low, spikes, side="right")
    allowed = spikes == fixed["loc"] if "loc" in fixed else True
    return existence.worst((existence.collapse(at, above, below, fixed) * allowed)[None])


@np.errstate(all="ignore")
def maximize(
    exact: Floats, intervals: Floats, fixed: Mapping[str, float], guess: Floats | None
) -> Solution:
    """Fit exact values and intervals, of which one end may be infinite."""
    # A finite end or the middle stands in for an interval, but only to set units and starts.
    stand_ins = np.nanmean(np.where(np.isinf(intervals), np.nan, intervals), axis=1)
    whole = Sample.of(Data(np.concatenate([exact, stand_ins])[None]))
    first, residuals = starts.first(OneLaw.of(whole))
    part = replace(whole, values=whole.values[:, : exact.size], design=Design.constant(exact.size))
    censored = _Censored(part, (intervals - whole.origin) / whole.unit)
    status = _status(exact, intervals, fixed)
    found = mle.search(chart_of(censored, fixed), first, residuals, status, guess, _MOST_STEPS)
    heavy = found.error_law.standard()[0].gamma < _HEAVY_BELOW
    if found.status[0] == Status.NOT_CONVERGED or (found.status[0] == Status.OK and heavy[0]):
        return _by_simplex(found, censored, FixedChart(censored, fixed))
    return found


def _by_simplex(found: Solution, censored: _Censored, chart: FixedChart) -> Solution:
    """Finish a search by Nelder and Mead's method, which needs values only."""
    rows = np.zeros(1, np.intp)

    def cost(coordinates: Floats) -> float:
        (mean,), *law = chart.law(coordinates[:, None], rows)
        mean, gamma, m, scale = np.hstack([mean, *law])
        shape, loc = Shape.from_gamma(gamma, gamma * m), mean - scale * m
        exact = (censored.sample.values[0] - loc) / scale
        total = blockwise(lambda x: density.logpdf(x, shape, scale), exact).sum()
        total += _log_masses((censored.intervals - loc) / scale, shape)[0] @ censored.counts
        return -total if abs(m) < _LARGEST_M and np.isfinite(total) else np.inf

    coordinates, least = chart.starts(found.point, rows)[0], np.inf
    for steps in range(_MOST_STEPS):  # a fresh simplex each time, until that gains nothing
        simplex = coordinates + 0.1 * np.eye(coordinates.size + 1, coordinates.size)
        options = _SIMPLEX | {"initial_simplex": simplex}
        best = optimize.minimize(cost, coordinates, method="Nelder-Mead", options=options)
        coordinates, gain, least = best.x, least - best.fun, best.fun
        if gain < NEGLIGIBLE / 10:
            point = np.column_stack(chart.point(coordinates[:, None], rows))
            status, inside = np.array([Status.OK]), np.zeros(1, bool)
            return Solution(chart, point, np.array([-least]), status, found.steps + steps, inside)
    return replace(found, status=np.array([Status.NOT_CONVERGED]))
