"""The law of the next shock: the NIG law of a window's shocks, and Pareto tails for it."""

from functools import cached_property

import numpy as np
from scipy import special

from nigstats._core.parameters import Law
from nigstats._types import Floats, Indices, Mask
from nigstats.distributions.pareto_tailed import ParetoTail, ParetoTailed

# A law that was fitted to n shocks is breached more often than a known one, so it is widened by
# about this number over n.
_WIDENING = 10.0
# From this many shocks on, the excess is slight, and the law stays as it was fitted.
_LONG_ENOUGH = 250

# Each Pareto tail is fitted to one in so many shocks, but to no fewer than the second number.
_ONE_IN = 10
_FEWEST_IN_TAIL = 5
# Zhang and Stephens's grid of shape / scale, in units of one over the excesses' lower quartile.
_GRID_SIZE = 30
_GRID = (np.sqrt(_GRID_SIZE / (np.arange(_GRID_SIZE) + 0.5)) - 1) / 3
# Ties could put that quartile at zero, so it is at least this share of the mean excess.
_LEAST_QUARTILE = 0.05
# A weak normal prior on the shape, for short windows.
_USUAL_SHAPE = 0.1
_SHAPE_STD = 0.2
# The shape stays above 0, since no return has a largest value; this bounds shape / scale.
_LEAST_RATIO = 1e-9
# It also stays low enough for the shortfall to be steady.
_LARGEST_SHAPE = 0.6


class Shocks:
    """k windows of shocks, with NaN before a short one, and the NIG law that was fitted to each."""

    def __init__(self, values: Floats, law: Law) -> None:
        self.values = values
        self.nobs = np.count_nonzero(~np.isnan(values), axis=1)
        self._fitted_law = law
        self._widening = 1 + _WIDENING * np.maximum(1 / self.nobs - 1 / _LONG_ENOUGH, 0)
        self.std = self._widening * law.std  # of the next shock, by its NIG law

    @cached_property
    def nig_params(self) -> tuple[Floats, ...]:
        """The NIG law of the next shock, as scipy's a, b, loc and scale."""
        widened = self._fitted_law._replace(std=self.std)
        return tuple(np.broadcast_arrays(*widened.inside().scipy()))

    @cached_property
    def ordered(self) -> Floats:
        """Each window in rising order, followed by any NaN."""
        return np.sort(self.values, axis=1)

    @cached_property
    def pareto_tailed(self) -> ParetoTailed:
        """The law of the next shock: the NIG with Pareto tails."""
        in_tail = np.maximum(np.ceil(self.nobs / _ONE_IN).astype(np.intp), _FEWEST_IN_TAIL)
        ranks = np.arange(in_tail.max() + 1)  # from the outside, and one past the tail
        lowest = self.ordered[:, ranks]
        highest = np.take_along_axis(self.ordered, self.nobs[:, None] - 1 - ranks, axis=1)
        mirrored = _fit_upper_tail(-self._widened(lowest), in_tail)
        lower = mirrored._replace(start=-mirrored.start)
        upper = _fit_upper_tail(self._widened(highest), in_tail)
        return ParetoTailed(self.nig_params, in_tail / self.nobs, lower, upper)

    def has_pareto_tails(self) -> Mask:
        """Mark the windows whose tails have a fit. Ties can flatten a tail, or join the two."""
        lower = self.pareto_tailed.lower
        upper = self.pareto_tailed.upper
        return np.isfinite(lower.scale + upper.scale) & (lower.start < upper.start)

    def _widened(self, shocks: Floats) -> Floats:
        deviations = shocks - np.reshape(self._fitted_law.mean, (-1, 1))
        return shocks + (self._widening[:, None] - 1) * deviations


def _fit_upper_tail(falling: Floats, count: Indices) -> ParetoTail:
    """Fit a generalised Pareto law to the first `count` values of each row, which are its largest.

    Given the ratio shape / scale, the best shape is a mean of logs. Zhang and Stephens (2009)
    average that ratio over a grid, weighted by the likelihood, which needs no search.
    """
    rows = np.arange(len(count))
    start = (falling[rows, count - 1] + falling[rows, count]) / 2
    is_in_tail = np.arange(falling.shape[1]) < count[:, None]
    excesses = np.where(is_in_tail, falling - start[:, None], 0.0)
    mean_excess = excesses.sum(axis=1) / count
    excesses /= mean_excess[:, None]

    def best_shapes(ratios: Floats) -> Floats:
        return _sums_of_log1p(ratios, excesses) / count[:, None]

    quartile = np.maximum(excesses[rows, 3 * count // 4], _LEAST_QUARTILE)
    largest = excesses[:, :1]
    ratios = _GRID / quartile[:, None] - 1 / largest
    shapes = best_shapes(ratios)
    loglikes = count[:, None] * (np.log(ratios / shapes) - shapes)
    log_priors = -(((shapes - _USUAL_SHAPE) / _SHAPE_STD) ** 2) / 2
    weights = special.softmax(np.nan_to_num(loglikes + log_priors, nan=-np.inf), axis=1)

    ratio = np.maximum(np.vecdot(weights, ratios), _LEAST_RATIO)
    shape = best_shapes(ratio[:, None])[:, 0]
    scale = mean_excess * shape / ratio
    return ParetoTail(start, scale, np.minimum(shape, _LARGEST_SHAPE))


def _sums_of_log1p(ratios: Floats, excesses: Floats) -> Floats:
    """Return the sum of log(1 + ratio * excess) over a row's excesses, for each of its ratios.

    Logs are slow, so each takes the product of four factors. That product, less 1, is a polynomial
    in the ratio, whose coefficients all of a row's ratios share.
    """
    padded = np.pad(excesses, [(0, 0), (0, -excesses.shape[1] % 4)])
    a, b, c, d = np.hsplit(padded, 4)
    coefficients = [
        a + b + c + d,
        a * b + (a + b) * (c + d) + c * d,
        a * b * (c + d) + (a + b) * c * d,
        a * b * c * d,
    ]
    powers = ratios[:, :, None] ** np.arange(1, 5)
    products = powers @ np.stack(coefficients, axis=1)
    return np.log1p(products, out=products).sum(axis=2)
