"""The one covariance behind a book's total, its contributions and its stress tests.

It is a weighted sum over past days, and is kept as those days: the matrix itself is singular for
cash, for two holdings on one proxy, and for more assets than days. The manual gives its formula,
under "One covariance".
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
# A mean of this many standard errors is shrunk by half. That of a stock is nearly all noise.
_CLEAR_MEAN = 4
# The days whose variances come from one product of matrices.
_DAYS_PER_BLOCK = 128


class Weighting(NamedTuple):
    """A blend of exponentially weighted means, over at most `memory` days."""

    decays: tuple[float, ...]
    shares: tuple[float, ...]  # in the profit's variance
    relative_shares: tuple[float, ...]  # in the assets' covariances, up to a common factor
    memory: int
    rescales: bool  # whether a past return is moved halfway to its asset's volatility of today

    @classmethod
    def from_forecaster(cls, forecaster: Forecaster, days: int) -> Self:
        """Return the weighting that goes with a forecast's volatility and window."""
        memory = days if forecaster.window is None else min(forecaster.window, days)
        if forecaster.volatility_name is None:
            return cls._single(decay=1.0, memory=memory)
        if isinstance(forecaster.volatility, EWMA):
            return cls._single(decay=forecaster.volatility.decay, memory=memory)
        return cls(_DECAYS, _SHARES, _RELATIVE_SHARES, min(memory, _LONGEST_MEMORY), rescales=True)

    @classmethod
    def _single(cls, decay: float, memory: int) -> Self:
        return cls((decay,), shares=(1.0,), relative_shares=(1.0,), memory=memory, rescales=False)

    def powers(self) -> Floats:
        """Return a column of weights for each decay, with the latest day last."""
        ages = np.arange(self.memory)[::-1]
        return np.array(self.decays) ** ages[:, None]


class Covariance:
    """The covariance of the holdings' returns, as forecast for each day and the next."""

    def __init__(self, returns: Floats, exposures: Floats, weighting: Weighting) -> None:
        self._weighting = weighting
        self._unit = abs(exposures).max()  # of money, so that no square overflows
        self._exposures = exposures / self._unit
        levels, capped = _levels_and_capped(returns)
        # A stale price in a tight hedge is an ordinary return, but a wild profit.
        capped *= _factors_within_cap(capped @ self._exposures)[:, None]
        # Dividing by the root of one day's level and multiplying by that of another's moves a
        # return halfway, in logs, to the other day's volatility.
        self._scales = np.sqrt(levels) if weighting.rescales else np.ones(levels.shape)
        self._scaled = capped / self._scales[:-1]

    @cached_property
    def _recent(self) -> Floats:
        """The returns of the days in memory, rescaled for tomorrow."""
        return self._scaled[-self._weighting.memory :] * self._scales[-1]

    @cached_property
    def weighted_days(self) -> Floats:
        """A matrix X whose product X'X is tomorrow's covariance, up to a factor."""
        powers = self._weighting.powers()
        weights = (powers / powers.sum(axis=0)) @ self._weighting.relative_shares
        return np.sqrt(weights)[:, None] * self._recent

    def shrunk_means(self) -> Floats:
        """Return each asset's recent mean return, shrunk to zero unless it is clear of noise."""
        means = self._recent.mean(axis=0)
        noise = _CLEAR_MEAN**2 * self._recent.var(axis=0) / len(self._recent)
        return np.divide(means**3, means**2 + noise, out=np.zeros(means.size), where=means != 0)

    def betas(self) -> Floats:
        """Return each asset's slope on the book's profit; times the holdings, they sum to 1."""
        profits = self.weighted_days @ self._exposures
        return (profits @ self.weighted_days) / (profits @ profits) / self._unit

    def profit_std(self, first: int) -> Floats:
        """Return the standard deviation of each day's profit and the next; NaN before `first`."""
        memory = self._weighting.memory
        powers = self._weighting.powers()
        weight_sums = powers[::-1].cumsum(axis=0)  # row k is for a history of k + 1 days
        # With these zeros in front, rows t to t + memory - 1 are the days before day t.
        padded = np.vstack([np.zeros((memory, self._exposures.size)), self._scaled])
        variances = np.full(len(self._scales), np.nan)
        for start in range(max(first, FEWEST_MOVES), variances.size, _DAYS_PER_BLOCK):
            stop = min(start + _DAYS_PER_BLOCK, variances.size)
            days = np.arange(start, stop)
            # A row for each day of the block: the past profits, rescaled for that day.
            profits = (self._scales[days] * self._exposures) @ padded[start : stop - 1 + memory].T
            squares = _diagonal_band(profits**2, memory)
            means = (squares @ powers) / weight_sums[np.minimum(days, memory) - 1]
            variances[days] = means @ self._weighting.shares
        variances[:FEWEST_MOVES] = variances[FEWEST_MOVES]
        return self._unit * np.sqrt(variances)


def _diagonal_band(matrix: Floats, width: int) -> Floats:
    """Return a view whose row i is `matrix[i, i : i + width]`."""
    return sliding_window_view(matrix.ravel(), width)[:: matrix.shape[1] + 1]


def _levels_and_capped(returns: Floats) -> tuple[Floats, Floats]:
    """Return each asset's level on each day and the next, and its returns within the cap."""
    levels = np.ones((returns.shape[1], len(returns) + 1))
    capped = np.zeros(returns.T.shape)
    for asset, column in enumerate(returns.T):
        moved = column != 0
        if moved.any():
            level_by_move, capped_moves = robust_level(column[moved])
            moves_before = np.append(0, moved.cumsum())
            levels[asset] = level_by_move[moves_before]
            capped[asset, moved] = capped_moves
    return levels.T, capped.T


def _factors_within_cap(profits: Floats) -> Floats:
    """Return the factor that brings each day's profit within the cap; nearly always 1."""
    factors = np.ones(profits.size)
    moved = profits != 0
    _, capped = robust_level(profits[moved])
    factors[moved] = capped / profits[moved]
    return factors
