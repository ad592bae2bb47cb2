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
    marked = np.zeros(steps.shape[1], bool)
    observed = (lengths > 0) & (steps != 0)
    for place in range(marked.size):
        days = np.flatnonzero(observed[:, place])[-_RECENT_MOVES:]
        moves = steps[days, place] / lengths[days, place]
        gains = np.count_nonzero(moves > 0)
        one_signed = max(gains, moves.size - gains) >= max(_ONE_SIGNED * moves.size, FEWEST_MOVES)
        marked[place] = one_signed and abs(np.median(moves)) <= LARGEST_ACCRUAL
    return marked


def expected(returns: Floats, accrues: Mask) -> Floats:
    """Return the interest that each asset is expected to earn on each day, and on the next."""
    accruals = np.zeros((len(returns) + 1, returns.shape[1]))
    for place in np.flatnonzero(accrues):
        column = returns[:, place]
        accruals[:, place] = np.append(column[0], trailing_mean(column, _DECAY))
    return accruals
