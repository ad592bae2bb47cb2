"""The estimation windows: stretches of a volatility's states, which may overlap."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nigstats._types import Floats, Indices, Rows

# Windows are dense if they end fewer columns apart than this, on average.
_DENSE = 6


class Windows(NamedTuple):
    """k stretches of the columns of some states. At least one column follows each."""

    states: Floats
    starts: Indices
    ends: Indices  # the column after each window's last

    @classmethod
    def side_by_side(cls, stretches: Sequence[Floats]) -> Self:
        """Make a window of each of these states, but for its last column."""
        widths = np.array([stretch.shape[1] for stretch in stretches])
        stops = widths.cumsum()
        return cls(np.hstack(stretches), starts=stops - widths, ends=stops - 1)

    @property
    def nobs(self) -> Indices:
        """The number of columns in each window."""
        return self.ends - self.starts

    def take(self, which: Rows) -> Self:
        """Return some of the windows."""
        return self._replace(starts=self.starts[which], ends=self.ends[which])

    def padded(self, rows: Floats, fill: float = np.nan) -> Floats:
        """Cut one or several rows of values into the windows, with `fill` before a short one.

        The last two axes of the result are the window and the column.
        """
        longest = int(self.nobs.max(initial=1))
        margin = np.full((*rows.shape[:-1], longest), fill)
        extended = np.concatenate([margin, rows], axis=-1)
        batch = sliding_window_view(extended, longest, axis=-1)[..., self.ends, :]
        if self.nobs.min() < longest:
            np.copyto(batch, fill, where=np.arange(longest) < longest - self.nobs[:, None])
        return batch

    def means(self, rows: Floats) -> Floats:
        """Average one or several rows of values over each window, which must not be empty."""
        bounds = np.column_stack([self.starts, self.ends]).ravel()
        # Every second sum is of what lies between two windows.
        return np.add.reduceat(rows, bounds, axis=-1)[..., ::2] / self.nobs


class Targets(NamedTuple):
    """The moves to forecast."""

    columns: Indices  # of the states
    windows: Indices  # the window whose fit forecasts each


def are_dense(ends: Indices) -> bool:
    """Tell whether there are several windows, and each is nearly the one before it."""
    return ends.size > 1 and bool(np.ptp(ends) < _DENSE * (ends.size - 1))
