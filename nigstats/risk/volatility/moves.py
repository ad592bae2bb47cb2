"""What a volatility sees of a series: the *moves*, its returns apart from zeros and halts.

So a halt, or a holiday that was filled forward, leaves no trace, and a forecast is that of a period
in which the price moves.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.halts import find_halts


class Moves(NamedTuple):
    """The moves of one series, oldest first."""

    values: Floats
    # By its keyword, each dated input on the rows of the moves, with NaN where it has no value. An
    # input is known when its row's move is, so it may enter the forecasts of later moves only.
    inputs: Mapping[str, Floats]
    # For each return and the next, the number of earlier moves that its forecast rests on.
    count_before: Indices

    @classmethod
    def without_halts(cls, returns: Floats, inputs: Mapping[str, Floats]) -> Self:
        """Pick the moves from returns that have no gaps, and from inputs that share their rows."""
        halts = find_halts(returns)
        # `find_halts` misses a run at the very start, with no usual size yet to call it small by.
        repeats_first = np.logical_and.accumulate(returns == returns[:1])
        repeats_first[:1] = False
        moved = (returns != 0) & ~halts.halted & ~repeats_first
        # A halt's first value or two stay moves, since no later row may change what an earlier
        # forecast saw. But while the halt lasts, forecasts go back to before them.
        count_before = np.append(0, moved.cumsum() - halts.mistaken)
        return cls(returns[moved], _on_rows(inputs, moved), count_before)

    @classmethod
    def nonzero(cls, returns: Floats, inputs: Mapping[str, Floats]) -> Self:
        """Pick the moves likewise, from returns that are known to have no halts."""
        moved = returns != 0
        return cls(returns[moved], _on_rows(inputs, moved), np.append(0, moved.cumsum()))

    @property
    def n_returns(self) -> int:
        """The number of returns that the moves were picked from."""
        return self.count_before.size - 1

    @property
    def nobs(self) -> int:
        """The number of moves that the next return's forecast rests on."""
        return int(self.count_before[-1])


def _on_rows(inputs: Mapping[str, Floats], rows: Mask) -> dict[str, Floats]:
    return {keyword: column[rows] for keyword, column in inputs.items()}
