"""Which returns are no news, because the price stood still.

A price that stands still has returns of zero. Once interest is taken off, it has a run of one small
value instead, or of values that creep as the rate does. Taken for quiet days, these would shrink
the volatility to nothing.
"""

from typing import NamedTuple

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.averages import LONG_RUN, trailing_mean

# A halt starts with a value that repeats the last but for rounding, or with two in a row that each
# come near it. Independent returns do that about once in 100,000 periods.
_ROUNDING = 1e-6
_NEAR = 0.02
# Its values are at most this share of the usual difference between successive returns. That rules
# out a deposit's interest, and a run of days at a price limit.
_SMALL = 0.2
# Where more than this share of the values are zero, no interest was taken off. The runs there are
# chance, as among yields that move by whole basis points.
_MOST_ZEROS = 0.02


class Halts(NamedTuple):
    """The runs of one small value in a series, as far as each row and earlier ones show them."""

    halted: Mask
    # For a halted row: how many of its run's rows were taken for moves before the run showed.
    mistaken: Indices

    def in_hindsight(self) -> Mask:
        """Mark every row of each run, its first ones too."""
        marked = self.halted.copy()
        for rows_back in (1, 2):
            marked[:-rows_back] |= self.mistaken[rows_back:] >= rows_back
        return marked


def find_halts(returns: Floats) -> Halts:
    """Find the runs of one small value. A run lasts while it stays small and keeps its sign."""
    sizes = abs(returns)
    changes = abs(np.diff(returns, prepend=0.0))
    repeats = changes < _ROUNDING * sizes
    near = changes < _NEAR * sizes
    starts = repeats | (near & _previous(near))
    if not starts.any():
        return Halts(halted=np.zeros(returns.size, bool), mistaken=np.zeros(returns.size, np.intp))

    largest_small = _SMALL * trailing_mean(changes, LONG_RUN)
    lacks_zeros = trailing_mean((returns == 0).astype(float), LONG_RUN) <= _MOST_ZEROS
    starts &= (sizes <= largest_small) & lacks_zeros
    # The halt's own changes would wear the bound down, so it stays where it was at the start.
    bound = np.maximum.accumulate(np.where(starts, largest_small, 0.0))
    signs = np.sign(returns)
    keeps_sign = signs * _previous(signs) > 0
    ends = (sizes > bound) | ~keeps_sign
    halted = _last_true(starts) > _last_true(ends)

    # A repeat shows a run on its second row, and values that only come near on its third.
    first_rows = _last_true(halted & ~_previous(halted))
    mistaken = np.where(repeats[first_rows], 1, 2)
    return Halts(halted, np.where(halted, mistaken, 0))


def _previous(values: np.ndarray) -> np.ndarray:
    """Return the value before each, with zero or False before the first."""
    return np.concatenate([np.zeros(1, values.dtype), values[:-1]])


def _last_true(marks: Mask) -> Indices:
    """Return the place of the latest mark up to each row, or -1 before the first."""
    return np.maximum.accumulate(np.where(marks, np.arange(marks.size), -1))
