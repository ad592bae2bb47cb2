"""The one covariance behind a book's total, its shares and its stress tests.

It is a weighted sum over past days, and is kept as those days: the matrix itself is singular for
cash, for two holdings on one proxy, and for more assets than days.
"""

from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nigstats._types import Floats
from nigstats.risk.engine.forecaster import Forecaster
from nigstats.risk.volatility.averages import FEWEST_MOVES, robust_level
from nigstats.risk.volatility.ewma import EWMA

# The default weights blend means over about two years, a month and two days.
_DECAYS = (0.998, 0.96, 0.6)
_SHARES = (0.25, 0.65, 0.10)
# Two days tell much of how large tomorrow's profit will be, but only noise of who will make it. So
# that mean scales the covariance as a whole, and has no part in how the assets move together.
_RELATIVE_SHARES = (0.25, 0.65, 0.0)
# Earlier days would have less than a thousandth of those weights.
_LONGEST_MEMORY = 3000
# A mean of this many standard errors is half believed. That of a stock is nearly all noise.
_PLAIN_MEAN = 4
# The days whose variances are computed together.
_BLOCK = 128


class Weighting(NamedTuple):
    """A blend of exponentially weighted means, over at most `memory` days."""

    decays: tuple[float, ...]
    shares: tuple[float, ...]  # in the profit's variance
    relative_shares: tuple[float, ...]  # in the assets' covariances, up to a common factor
    memory: int
    rescales: bool  # whether a past return is moved halfway to its asset's volatility of today

    @classmethod
    def of(cls, forecaster: Forecaster, days: int) -> Self:
        """Return the weighting that goes with a forecast's volatility and window."""
        memory = min(forecaster.window or days, days)
        if forecaster.volatility_name is None:
            return cls((1.0,), (1.0,), (1.0,), memory, rescales=False)
        if isinstance(forecaster.volatility, EWMA):
            return cls((forecaster.volatility.decay,), (1.0,), (1.0,), memory, rescales=False)
        return cls(_DECAYS, _SHARES, _RELATIVE_SHARES, min(memory, _LONGEST_MEMORY), rescales=True)

    def powers(self) -> Floats:
        """Return a column of weights for each decay, with the latest day last."""
        return np.array(self.decays) ** np.arange(self.memory)[::-1, None]


class Covariance:
    """The covariance of the holdings' returns, as forecast for each day and the next."""

    def __init__(self, returns: Floats, exposures: Floats, weighting: Weighting) -> None:
        self._weighting = weighting
        self._unit = abs(exposures).max()
        self._exposures = exposures / self._unit
        levels, capped = _levels_and_capped(returns)
        # A stale price in a tight hedge is an ordinary return, but a wild profit.
        capped *= _shrinkage(capped @ self._exposures)[:, None]
        self._scales = np.sqrt(levels) if weighting.rescales else np.ones(levels.shape)
        self._scaled = capped / self._scales[:-1]

    @cached_property
    def _window(self) -> Floats:
        """The latest days' returns, as they would be at tomorrow's volatilities."""
        return self._scaled[-self._weighting.memory :] * self._scales[-1]

    @cached_property
    def weighted_days(self) -> Floats:
        """A matrix X whose product X'X is tomorrow's covariance, up to a factor."""
        powers = self._weighting.powers()
        weights = (powers / powers.sum(axis=0)) @ self._weighting.relative_shares
        return np.sqrt(weights)[:, None] * self._window

    def mean(self) -> Floats:
        """Return each asset's mean return over the window, shrunk to zero unless it is plain."""
        means = self._window.mean(axis=0)
        noise = _PLAIN_MEAN**2 * self._window.var(axis=0) / len(self._window)
        return np.divide(means**3, means**2 + noise, out=np.zeros(means.size), where=means != 0)

    def betas(self) -> Floats:
        """Return each asset's slope on the book's profit; times the holdings, they sum to 1."""
        profits = self.weighted_days @ self._exposures
        return (profits @ self.weighted_days) / (profits @ profits) / self._unit

    def profit_std(self, first: int) -> Floats:
        """Return the standard deviation of each day's profit and the next; NaN before `first`."""
        memory = self._weighting.memory
        powers = self._weighting.powers()
        masses = powers[::-1].cumsum(axis=0)  # the sum of the weights, by the days that there are
        past = np.vstack([np.zeros((memory, self._exposures.size)), self._scaled])
        variances = np.full(len(self._scales), np.nan)
        for start in range(max(first, FEWEST_MOVES), variances.size, _BLOCK):
            days = np.arange(start, min(start + _BLOCK, variances.size))
            profits = (self._scales[days] * self._exposures) @ past[start : days[-1] + memory].T
            # Each day's window starts one column further to the right than the day before's.
            squares = sliding_window_view(profits.ravel() ** 2, memory)[:: profits.shape[1] + 1]
            means = (squares @ powers) / masses[np.minimum(days, memory) - 1]
            variances[days] = means @ self._weighting.shares
        variances[:FEWEST_MOVES] = variances[FEWEST_MOVES]
        return self._unit * np.sqrt(variances)


def _levels_and_capped(returns: Floats) -> tuple[Floats, Floats]:
    """Return each asset's usual move on each day and the next, and its returns within the cap."""
    levels = np.ones((returns.shape[1], len(returns) + 1))
    capped = np.zeros(returns.T.shape)
    for place, column in enumerate(returns.T):
        moved = column != 0
        if moved.any():
            level, capped[place, moved] = robust_level(column[moved])
            levels[place] = level[np.append(0, moved.cumsum())]
    return levels.T, capped.T


def _shrinkage(profits: Floats) -> Floats:
    """Return the factor that brings each day's profit within the cap; nearly always 1."""
    factors = np.ones(profits.size)
    moved = profits != 0
    factors[moved] = robust_level(profits[moved])[1] / profits[moved]
    return factors
