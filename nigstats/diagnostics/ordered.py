"""A sorted sample whose values may each count many times, and the bins of its histogram."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nigstats._types import Floats

_MOST_BINS = 150
_FEWEST_IN_BIN = 3
# An outlier lies this many times the width of the sample's bulk beyond that bulk.
_OUTLYING = 2
# Bins are nearly equal within this many interquartile ranges of the median, and then widen.
_EVEN_RANGE = 1.5


class Ordered(NamedTuple):
    """Values in rising order, with the number of observations before each and after the last."""

    values: Floats
    before: Floats

    @classmethod
    def of(cls, values: Floats, counts: Floats | None = None) -> Self:
        """Sort a sample; the counts are never expanded into rows."""
        if counts is None:
            return cls(np.sort(values), np.arange(values.size + 1.0))
        order = values.argsort()
        return cls(values[order], np.append(0.0, counts[order].cumsum()))

    @property
    def size(self) -> int:
        """The number of observations."""
        return int(self.before[-1])

    def at(self, ranks: ArrayLike) -> Floats:
        """Return the observations of these ranks, from 1 to `size`."""
        return self.values[np.searchsorted(self.before[1:], ranks)]

    def below(self, x: ArrayLike) -> Floats:
        """Return how many observations lie below x."""
        return self.before[np.searchsorted(self.values, x)]

    def up_to(self, x: float) -> float:
        """Return how many observations lie at or below x."""
        return self.before[np.searchsorted(self.values, x, side="right")]

    def between(self, edges: Floats) -> Floats:
        """Return the counts of a histogram, whose last bin holds its upper edge."""
        counts_below = np.append(self.below(edges[:-1]), self.up_to(edges[-1]))
        return np.diff(counts_below)

    def range_without_outliers(self) -> tuple[float, float]:
        """Return the range without the values that would squeeze the rest into a line."""
        # The bulk leaves out 1% at each end: at least two values, but less than a quarter.
        left_out = min(max(self.size // 100, 2), (self.size - 1) // 4)
        low, high = self.at([1 + left_out, self.size - left_out])
        values = self.values
        if high > low:
            reach = _OUTLYING * (high - low)
            values = values[(values >= low - reach) & (values <= high + reach)]
        return values[0], values[-1]

    def edges(self, low: float, high: float) -> Floats:
        """Return bins of Freedman and Diaconis's width at the median, widening in the tails."""
        left, median, right = self.at(np.ceil(self.size * np.array([0.25, 0.5, 0.75])))
        spread = _EVEN_RANGE * (right - left) if right > left else (high - low) / 4

        # The bins are equal on the scale of arcsinh.
        start, stop = np.arcsinh((np.array([low, high]) - median) / spread)
        wanted = np.ceil((stop - start) * self.values.size ** (1 / 3))
        n_bins = int(np.clip(wanted, 1, _MOST_BINS))
        edges = median + spread * np.sinh(np.linspace(start, stop, n_bins + 1))
        edges[[0, -1]] = low, high
        return self._merge_sparse_bins(edges, median)

    def _merge_sparse_bins(self, edges: Floats, median: float) -> Floats:
        """Drop edges from each end inwards, since on a log axis single values would mislead."""
        enough = max(_FEWEST_IN_BIN, self.size**0.25)
        below = np.append(0, self.between(edges).cumsum())
        last = edges.size - 1
        middle = int(np.searchsorted(edges, median).clip(0, last))

        kept = [0, last]
        for end, inwards in ((0, range(1, middle)), (last, range(last - 1, middle - 1, -1))):
            previous = end
            for edge in inwards:
                if abs(below[edge] - below[previous]) >= enough:
                    kept.append(edge)
                    previous = edge
        return edges[np.unique(kept)]
