"""Paths of breaches, as a true model would have them, and the one that happened."""

from functools import cached_property
from typing import Self

import numpy as np
from scipy import sparse

from nigstats._types import Floats, Indices, Mask

# The earlier days whose breaches the dynamic quantile test regresses on.
LAGS = 4
# The waits that are drawn beyond the expected number, so that few rounds are needed.
_SPARE_WAITS = 100


class Paths:
    """A row for each path and a column for each day, kept sparse since breaches are rare."""

    def __init__(self, places: Indices, n_paths: int, days: int) -> None:
        """Take the places of the breaches, in rising order, when the paths are laid end to end."""
        self._places = places
        self._n_paths = n_paths
        self.days = days
        columns = places % days
        row_starts = np.searchsorted(places, days * np.arange(n_paths + 1))
        ones = np.ones(places.size)
        shape = (n_paths, days)
        self.breaches: sparse.csr_array = sparse.csr_array((ones, columns, row_starts), shape=shape)

    @classmethod
    def observed(cls, breached: Mask) -> Self:
        """Return the one path with these breaches."""
        return cls(np.flatnonzero(breached), n_paths=1, days=breached.size)

    @classmethod
    def simulated(cls, n_paths: int, days: int, tail: float, rng: np.random.Generator) -> Self:
        """Draw paths on which each day is breached with probability `tail`."""
        # With the paths laid end to end, the waits between breaches are geometric.
        total_days = n_paths * days
        places = np.array([-1])  # the first wait counts from the day before the first
        while places[-1] < total_days:
            expected = int((total_days - places[-1]) * tail)
            waits = rng.geometric(tail, expected + _SPARE_WAITS)
            places = np.append(places, places[-1] + waits.cumsum())
        return cls(places[1 : np.searchsorted(places, total_days)], n_paths, days)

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
        products = np.empty((self._n_paths, LAGS + 1, LAGS + 1))
        for gap, pairs in enumerate([self, *self._repeats()]):
            sums = pairs.breaches @ in_sample
            for lag in range(LAGS + 1 - gap):
                products[:, lag, lag + gap] = sums[:, lag]
                products[:, lag + gap, lag] = sums[:, lag]
        return products

    def _repeats(self) -> list[Paths]:
        """For each gap from 1 to `LAGS`, keep the breaches that have another so many days before.

        That other may lie at the end of the last path, but only for days outside the sample.
        """
        places = self._places
        # Few breaches have any other so close, and it is then among the last `LAGS` before them.
        close = 1 + np.flatnonzero(np.diff(places) <= LAGS)
        earlier = np.maximum(close - np.arange(1, LAGS + 1)[:, None], 0)
        gaps = places[close] - places[earlier]
        return [
            Paths(places[close[(gaps == gap).any(axis=0)]], self._n_paths, self.days)
            for gap in range(1, LAGS + 1)
        ]
