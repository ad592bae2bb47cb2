"""What a volatility sees of a series: the *moves*, its returns apart from zeros and halts.

A halt or a holiday filled forward so leaves no trace, and a forecast is that of a period in which
the price moves.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nigstats._types import Floats, Indices
from nigstats.risk.volatility.halts import find_halts


class Moves(NamedTuple):
    """The moves of one series, oldest first."""

    values: Floats
    # By its keyword, each dated input on the rows of the moves, with NaN where it has no value. An
    # input is known when its row's move is, so it may enter the forecasts of later moves only.
    inputs: Mapping[str, Floats]
    # For each return and the next, how many moves its forecast rests on.
    known: Indices

    @classmethod
    def of(cls, returns: Floats, inputs: Mapping[str, Floats]) -> Self:
        """Pick the moves from returns without gaps, and from inputs that share their rows."""
        halts = find_halts(returns)
        # A run at the very start has no usual size yet by which to be called small.
        opening = np.logical_and.accumulate(returns == returns[:1])
        opening[:1] = False
        moved = (returns != 0) & ~halts.halted & ~opening
        # A halt's first value or two stay moves, since no later row may change what an earlier
        # forecast saw. But while the halt lasts, forecasts go back to before them.
        known = np.append(0, moved.cumsum() - halts.mistaken)
        return cls(returns[moved], {name: rows[moved] for name, rows in inputs.items()}, known)

    @property
    def end(self) -> int:
        """How many moves the next return's forecast rests on."""
        return int(self.known[-1])
