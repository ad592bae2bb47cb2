"""Laws of the shocks: the forecast's own, and the baselines that a backtest sets beside it."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy import special

from nigstats._core.parameters import Law
from nigstats._estimation import student
from nigstats._estimation.sample import Data, Sample
from nigstats._types import Floats, Indices
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.distributions.pareto_tailed import ParetoTail, ParetoTailed

# Each Pareto tail is fitted to one in so many shocks, but to no fewer than this number.
_ONE_IN, _FEWEST_IN_TAIL = 10, 5
# Zhang and Stephens's grid of shape / scale, in units of one over a tail's lower quartile.
_GRID = (np.sqrt(30 / (np.arange(30) + 0.5)) - 1) / 3
# A weak normal prior on the shape, for short windows. The shape stays above 0, since no return has
# a largest value, and low enough for the shortfall to be steady.
_USUAL_SHAPE, _SHAPE_SPREAD = 0.1, 0.2
_LEAST_RATIO, _LARGEST_SHAPE = 1e-9, 0.6
# A law that was fitted to n shocks is breached more often than a known one, so it is widened by
# about this number over n.
_WIDENING = 10.0
# From this many shocks on, the excess is slight, and the law stays as it was fitted.
_LONG_ENOUGH = 250


def _pareto_tail(outermost: Floats, count: Indices) -> tuple[Floats, Floats, Floats]:
    """Fit a tail to the first `count` of each row, which falls; return its start, scale and shape.

    Given shape / scale, the best shape is a mean of logs. Zhang and Stephens (2009) average that
    ratio over a grid, weighted by the likelihood, which needs no search.
    """
    rows = np.arange(len(count))
    start = (outermost[rows, count - 1] + outermost[rows, count]) / 2
    beyond = np.where(
        np.arange(outermost.shape[1]) < count[:, None], outermost - start[:, None], 0.0
    )
    mean = beyond.sum(axis=1) / count
    beyond /= mean[:, None]

    def best_shape(ratios: Floats) -> Floats:
        return np.log1p(ratios[:, :, None] * beyond[:, None]).sum(axis=2) / count[:, None]

    quartile = np.maximum(beyond[rows, 3 * count // 4], 0.05)  # ties could put it at 0
    ratios = _GRID / quartile[:, None] - 1 / beyond[:, :1]
    shapes = best_shape(ratios)
    merit = (
        count[:, None] * (np.log(ratios / shapes) - shapes)
        - ((shapes - _USUAL_SHAPE) / _SHAPE_SPREAD) ** 2 / 2
    )
    ratio = np.maximum(
        np.vecdot(special.softmax(np.nan_to_num(merit, nan=-np.inf), axis=1), ratios), _LEAST_RATIO
    )
    shape = best_shape(ratio[:, None])[:, 0]
    return start, mean * shape / ratio, np.minimum(shape, _LARGEST_SHAPE)


class Shocks:
    """k windows of shocks, with NaN before a short one, and the NIG law that was fitted to each."""

    def __init__(self, values: Floats, law: Law) -> None:
        self.values = values
        self.sizes = np.count_nonzero(~np.isnan(values), axis=1)
        self._law = law
        self._widening = 1 + _WIDENING * np.maximum(1 / self.sizes - 1 / _LONG_ENOUGH, 0)
        self.std = self._widening * law.std  # that of `nig`

    @cached_property
    def nig(self) -> tuple[Floats, ...]:
        """The NIG law of the next shock, as scipy's a, b, loc and scale."""
        law = self._law._replace(std=self.std)
        return tuple(np.broadcast_arrays(*law.inside().scipy()))

    @cached_property
    def ordered(self) -> Floats:
        """Each window in rising order, followed by any NaN."""
        return np.sort(self.values, axis=1)

    @cached_property
    def pareto_tailed(self) -> ParetoTailed:
        """The law of the next shock: the NIG with Pareto tails."""
        count = np.maximum(-(-self.sizes // _ONE_IN), _FEWEST_IN_TAIL)
        inwards = np.arange(count.max() + 1)
        lowest = self.ordered[:, inwards]
        highest = np.take_along_axis(self.ordered, self.sizes[:, None] - 1 - inwards, axis=1)
        start, *lower = _pareto_tail(-self._widened(lowest), count)
        upper = ParetoTail(*_pareto_tail(self._widened(highest), count))
        return ParetoTailed(self.nig, count / self.sizes, ParetoTail(-start, *lower), upper)

    def _widened(self, shocks: Floats) -> Floats:
        deviations = shocks - np.reshape(self._law.mean, (-1, 1))
        return shocks + (self._widening[:, None] - 1) * deviations


# Each model returns the value at risk and the shortfall, for levels of shape (m, 1).
Model = Callable[[Shocks, Floats], tuple[Floats, Floats]]


def _nig_pareto(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    return shocks.pareto_tailed.value_at_risk(levels), shocks.pareto_tailed.expected_shortfall(
        levels
    )


def _nig(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    return var_and_es(norminvgauss, shocks.nig, levels)


def _normal(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    sample = Sample.of(Data(shocks.values))
    moments = sample.origin[:, 0], sample.unit
    return var_and_es(norm, moments, levels)


def _historical(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    depth = (1 - levels) * shocks.sizes
    worst = np.nan_to_num(shocks.ordered[:, : int(depth.max()) + 1])
    # 1 - 0.99 exceeds 0.01 by a rounding error, which must not add an observation to the tail.
    ranks = np.ceil(depth * (1 - 1e-9)).astype(np.intp) - 1
    shares = np.clip(depth[..., None] - np.arange(worst.shape[1]), 0, 1) / depth[..., None]
    quantile = worst[np.arange(len(worst)), ranks]
    # As an excess, the shortfall of a tied tail cannot round to less than its value at risk.
    return -quantile, np.vecdot((quantile[..., None] - worst).clip(0), shares) - quantile


def _student(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    df, loc, scale = student.fit(shocks.values / shocks.std[:, None])
    t = special.stdtrit(df, levels)
    density = (
        special.poch(df / 2, 0.5)
        / np.sqrt(np.pi * df)
        * np.exp(-(df + 1) / 2 * np.log1p(t * t / df))
    )
    beyond = density * (df + t * t) / (df - 1) / (1 - levels)
    return (scale * t - loc) * shocks.std, (scale * beyond - loc) * shocks.std


MODELS: dict[str, Model] = {
    "nig-pareto": _nig_pareto,
    "nig": _nig,
    "normal": _normal,
    "historical": _historical,
    "t": _student,
}
