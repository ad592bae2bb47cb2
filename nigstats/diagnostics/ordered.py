"""A sorted sample whose values may each count many times, and the bins of its histogram."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nigstats._types import Floats

_MOST_BINS = 150
_FEWEST_IN_BIN = 3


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

    def between(self, edges: Floats) -> Floats:
        """Return the counts of a histogram, whose last bin holds its upper edge."""
        return np.diff(self.below(np.append(edges[:-1], np.nextafter(edges[-1], np.inf))))

    def tame_range(self) -> tuple[float, float]:
        """Return the range without wild values, which would squeeze the rest into a line."""
        skip, values = min(max(self.size // 100, 2), (self.size - 1) // 4), self.values
        low, high = self.at([1 + skip, self.size - skip])
        tame = values[(values >= low - 2 * (high - low)) & (values <= high + 2 * (high - low))]
        return (tame[0], tame[-1]) if high > low else (values[0], values[-1])

    def edges(self, low: float, high: float) -> Floats:
        """Return bins of Freedman and Diaconis's width at the median, widening in the tails."""
        left, centre, right = self.at(np.ceil(self.size * np.array([0.25, 0.5, 0.75])))
        spread = 1.5 * (right - left) or (high - low) / 4
        ends = np.arcsinh((np.array([low, high]) - centre) / spread)
        count = int(np.clip(np.ceil(np.ptp(ends) * self.values.size ** (1 / 3)), 1, _MOST_BINS))
        edges = centre + spread * np.sinh(np.linspace(ends[0], ends[1], count + 1))
        edges[[0, -1]] = low, high
        # Merge sparse bins, from each end inwards: on a log axis, single values would mislead.
        below = np.append(0, self.between(edges).cumsum())
        middle = int(np.searchsorted(edges, centre).clip(0, count))
        kept = [0, count]
        for end, inwards in ((0, range(1, middle)), (count, range(count - 1, middle - 1, -1))):
            reached = below[end]
            for edge in inwards:
                if abs(below[edge] - reached) >= max(_FEWEST_IN_BIN, self.size**0.25):
                    kept.append(edge)
                    reached = below[edge]
        return edges[np.unique(kept)]
