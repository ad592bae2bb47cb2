"""Goodness-of-fit statistics, for many samples at once. Each is a function of `FittedBatch`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from statsmodels.stats import stattools

from nigstats._types import Floats
from nigstats.distributions.base import DropIn


def default_bins(size: int) -> int:
    """Return Moore's 2 n**0.4 bins, but no more than leave five values to expect in each."""
    return max(min(round(2 * size**0.4), size // 5), 2)


class FittedBatch:
    """Samples of shape (k, n), with fitted laws whose arguments broadcast to that shape."""

    def __init__(
        self, values: Floats, law: DropIn[Any], args: tuple[Floats, ...], bins: int
    ) -> None:
        self.values, self.bins, self.size, self._law = values, bins, values.shape[1], law
        self.args = tuple(np.squeeze(arg) if arg.size == 1 else arg for arg in args)

    @cached_property
    def logcdf(self) -> Floats:
        """The log of each value's fitted cdf, in rising order."""
        return np.sort(self._law.logcdf(self.values, *self.args), axis=1)

    @cached_property
    def logsf(self) -> Floats:
        """The log of one less those probabilities."""
        if self.logcdf[:, -1].all():
            return np.log(-np.expm1(self.logcdf))
        # Some value is further out than the cdf can tell from 1.
        return np.sort(self._law.logsf(self.values, *self.args), axis=1)[:, ::-1]

    @cached_property
    def cdf(self) -> Floats:
        """Those probabilities."""
        return np.exp(self.logcdf)

    @cached_property
    def middles(self) -> Floats:
        """Where evenly spread probabilities would lie."""
        return (np.arange(self.size) + 0.5) / self.size


Test: TypeAlias = Callable[[FittedBatch], Floats]


def anderson_darling(samples: FittedBatch) -> Floats:
    """Return the squared distance between the cdfs, weighted towards the tails."""
    return -samples.size - 2 * np.vecdot(samples.logcdf + samples.logsf[:, ::-1], samples.middles)


def cramer_von_mises(samples: FittedBatch) -> Floats:
    """Return the squared distance between the cdfs."""
    gaps = samples.cdf - samples.middles
    return np.vecdot(gaps, gaps) + 1 / (12 * samples.size)


def kolmogorov_smirnov(samples: FittedBatch) -> Floats:
    """Return the largest distance between the cdfs."""
    return abs(samples.cdf - samples.middles).max(axis=1) + 0.5 / samples.size


def chi_square(samples: FittedBatch) -> Floats:
    """Return Pearson's statistic for bins of equal probability."""
    (count, size), bins = samples.values.shape, samples.bins
    cells = np.minimum((samples.cdf * bins).astype(np.intp), bins - 1)
    cells += bins * np.arange(count)[:, None]
    counts = np.bincount(cells.ravel(), minlength=count * bins).reshape(count, bins)
    # In integers, so that equal statistics compare equal.
    return (bins * np.vecdot(counts, counts) - size * size) / size


def jarque_bera(samples: FittedBatch) -> Floats:
    """Return the distance of the skewness and the kurtosis from the normal law's."""
    # Divided by the scale, since the test's sums would overflow in extreme units.
    return stattools.jarque_bera(samples.values / samples.args[-1], axis=1)[0]


TESTS: tuple[Test, ...] = (anderson_darling, cramer_von_mises, kolmogorov_smirnov, chi_square)
