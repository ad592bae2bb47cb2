"""Tell assets that accrue, as a deposit does, from those whose gains are luck.

A deposit's interest is known in advance. Taken for risk, it would swamp that of a few stocks.
"""

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.averages import FEWEST_MOVES, trailing_mean

# Steady gains larger than this in each period are no interest: they are a run of limit moves, or
# prices that were passed as changes.
LARGEST_ACCRUAL = 0.04
# An asset accrues if this share of its recent moves have one sign.
_ONE_SIGNED = 0.9
_RECENT_MOVES = 250
# Its expected interest is the mean of about its last month.
_DECAY = 0.96


def accruing(steps: Floats, lengths: Indices) -> Mask:
    """Mark the columns that accrue, given their steps and the days that each covers."""
    accrues = np.zeros(steps.shape[1], bool)
    moved = (lengths > 0) & (steps != 0)
    for asset in range(accrues.size):
        days = np.flatnonzero(moved[:, asset])[-_RECENT_MOVES:]
        daily_moves = steps[days, asset] / lengths[days, asset]
        gains = np.count_nonzero(daily_moves > 0)
        losses = daily_moves.size - gains
        enough = max(_ONE_SIGNED * daily_moves.size, FEWEST_MOVES)
        if gains >= enough or losses >= enough:
            accrues[asset] = abs(np.median(daily_moves)) <= LARGEST_ACCRUAL
    return accrues


def expected(returns: Floats, accrues: Mask) -> Floats:
    """Return the interest that each asset is expected to earn on each day, and on the next."""
    accruals = np.zeros((len(returns) + 1, returns.shape[1]))
    for asset in np.flatnonzero(accrues):
        column = returns[:, asset]
        accruals[:, asset] = np.append(column[0], trailing_mean(column, _DECAY))
    return accruals
