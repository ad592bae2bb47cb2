"""Paths of breaches, as a true model would have them, and the one that happened."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from nigstats._types import Floats, Mask

# The earlier days whose breaches the dynamic quantile test regresses on.
LAGS = 4


class Paths:
    """A row for each path and a column for each day, kept sparse since breaches are rare."""

    def __init__(self, breaches: sparse.csr_array) -> None:
        self.breaches = breaches
        self.days: int = breaches.shape[1]

    @classmethod
    def observed(cls, breached: Mask) -> Self:
        """Return the one path with these breaches."""
        return cls(sparse.csr_array(breached[None], dtype=float))

    @classmethod
    def simulated(cls, count: int, days: int, tail: float, rng: np.random.Generator) -> Self:
        """Draw paths on which each day is breached with probability `tail`."""
        # With the paths laid end to end, the waits between breaches are geometric.
        cells = count * days
        places = np.array([-1])
        while places[-1] < cells:
            waits = rng.geometric(tail, int((cells - places[-1]) * tail) + 100)
            places = np.append(places, places[-1] + waits.cumsum())
        places = places[1 : np.searchsorted(places, cells)]
        row_starts = np.searchsorted(places, days * np.arange(count + 1))
        entries = np.ones(places.size), places % days, row_starts
        return cls(sparse.csr_array(entries, shape=(count, days)))

    def with_values(self, values: Floats) -> sparse.csr_array:
        """Return the paths with a value in the place of each breach."""
        breaches = self.breaches
        return sparse.csr_array((values, breaches.indices, breaches.indptr), shape=breaches.shape)

    def lagged_sums(self, values: Floats) -> Floats:
        """For each path and lag, sum the values of the days that follow a breach by that lag.

        The values are those of the days after the first `LAGS`, and the lags run from 0 to `LAGS`.
        """
        return self.breaches @ self._moved_back(values)

    def _moved_back(self, values: Floats) -> Floats:
        """Return a column for each lag, with the values moved back by so many days."""
        table = np.zeros((self.days, LAGS + 1))
        for lag in range(LAGS + 1):
            table[LAGS - lag : self.days - lag, lag] = values
        return table

    @cached_property
    def lagged_products(self) -> Floats:
        """For each path, the sums of products of the breaches at each two lags from 0 to `LAGS`."""
        in_sample = self._moved_back(np.ones(self.days - LAGS))
        products = np.empty((self.breaches.shape[0], LAGS + 1, LAGS + 1))
        for gap in range(LAGS + 1):
            # The breaches that have another so many days before them.
            pairs = self.breaches[:, gap:] * self.breaches[:, : self.days - gap]
            sums = pairs @ in_sample[gap:]
            for lag in range(LAGS + 1 - gap):
                products[:, lag, lag + gap] = sums[:, lag]
                products[:, lag + gap, lag] = sums[:, lag]
        return products
