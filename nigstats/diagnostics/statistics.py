"""Goodness-of-fit statistics, for many samples at once. Each is a function of `FittedBatch`."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from statsmodels.stats import stattools

from nigstats._types import Floats
from nigstats.distributions.base import DropIn


def default_bins(size: int) -> int:
    """Return Moore's 2 n**0.4 bins, but no more than leave five values to expect in each."""
    bins = min(round(2 * size**0.4), size // 5)
    return max(bins, 2)


class FittedBatch:
    """Samples of shape (k, n), with fitted laws whose arguments broadcast to that shape."""

    def __init__(
        self, values: Floats, law: DropIn[Any], args: tuple[Floats, ...], bins: int
    ) -> None:
        self.values = values
        self.size = values.shape[1]
        self.bins = bins  # for the chi-square test
        self._law = law
        # Scalar arguments take the law's quicker route.
        self.args = tuple(np.squeeze(arg) if arg.size == 1 else arg for arg in args)

    @cached_property
    def logcdf(self) -> Floats:
        """The log of each value's fitted cdf, in rising order."""
        return np.sort(self._law.logcdf(self.values, *self.args), axis=1)

    @cached_property
    def logsf(self) -> Floats:
        """The log of each value's fitted survival function, in the order of `logcdf`."""
        if (self.logcdf[:, -1] == 0).any():  # some value is further out than the cdf can tell
            return np.sort(self._law.logsf(self.values, *self.args), axis=1)[:, ::-1]
        return np.log(-np.expm1(self.logcdf))

    @cached_property
    def cdf(self) -> Floats:
        """Each value's fitted cdf, in rising order."""
        return np.exp(self.logcdf)

    @cached_property
    def midpoints(self) -> Floats:
        """Where evenly spread probabilities would lie."""
        return (np.arange(self.size) + 0.5) / self.size


type Test = Callable[[FittedBatch], Floats]


def anderson_darling(batch: FittedBatch) -> Floats:
    """Return the squared distance between the cdfs, weighted towards the tails."""
    log_tails = batch.logcdf + batch.logsf[:, ::-1]
    return -batch.size - 2 * np.vecdot(log_tails, batch.midpoints)


def cramer_von_mises(batch: FittedBatch) -> Floats:
    """Return the squared distance between the cdfs."""
    gaps = batch.cdf - batch.midpoints
    return np.vecdot(gaps, gaps) + 1 / (12 * batch.size)


def kolmogorov_smirnov(batch: FittedBatch) -> Floats:
    """Return the largest distance between the cdfs."""
    return abs(batch.cdf - batch.midpoints).max(axis=1) + 0.5 / batch.size


def chi_square(batch: FittedBatch) -> Floats:
    """Return Pearson's statistic for bins of equal probability."""
    n_samples, size = batch.values.shape
    bins = batch.bins
    cells = np.minimum((batch.cdf * bins).astype(np.intp), bins - 1)
    cells += bins * np.arange(n_samples)[:, None]  # so that one pass counts every sample's bins
    counts = np.bincount(cells.ravel(), minlength=n_samples * bins).reshape(n_samples, bins)
    # In integers, so that equal statistics compare equal.
    return (bins * np.vecdot(counts, counts) - size * size) / size


def jarque_bera(batch: FittedBatch) -> Floats:
    """Return the distance of the skewness and the kurtosis from the normal law's."""
    # Divided by the scale, since the test's sums would overflow in extreme units.
    scale = batch.args[-1]
    statistic, *_ = stattools.jarque_bera(batch.values / scale, axis=1)
    return statistic


TESTS: tuple[Test, ...] = (anderson_darling, cramer_von_mises, kolmogorov_smirnov, chi_square)
