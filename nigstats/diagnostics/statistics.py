"""Goodness-of-fit statistics, for many samples at once."""

from typing import Any

import numpy as np

from nigstats._core.blocks import Floats

NAMES = ("anderson_darling", "cramer_von_mises", "kolmogorov_smirnov", "chi_square")


def default_bins(size: int) -> int:
    """Return Moore's 2 n**0.4 bins, but no more than leave five values to expect in each."""
    return max(min(round(2 * size**0.4), size // 5), 2)


@np.errstate(divide="ignore")
def distances(samples: Floats, law: Any, args: tuple[Floats, ...], bins: int) -> Floats:
    """Return the statistics in `NAMES` for each row of `samples`, against that row's law."""
    count, size = samples.shape
    ordered = np.sort(samples, axis=1)
    args = tuple(arg[:, None] if count > 1 else arg[0] for arg in args)
    logcdf = law.logcdf(ordered, *args)
    cdf, logsf = np.exp(logcdf), np.log(-np.expm1(logcdf))
    if np.isinf(logsf[:, -1]).any():  # further out than the cdf can tell from 1
        logsf = law.logsf(ordered, *args)

    middles = (np.arange(size) + 0.5) / size
    anderson = -size - 2 * np.vecdot(logcdf + logsf[:, ::-1], middles)
    gaps = cdf - middles
    cramer = np.vecdot(gaps, gaps) + 1 / (12 * size)
    kolmogorov = abs(gaps).max(axis=1) + 0.5 / size

    cells = np.minimum((cdf * bins).astype(np.intp), bins - 1) + bins * np.arange(count)[:, None]
    counts = np.bincount(cells.ravel(), minlength=count * bins).reshape(count, bins)
    # In integers, so that equal statistics compare equal.
    pearson = (bins * np.vecdot(counts, counts) - size * size) / size
    return np.column_stack([anderson, cramer, kolmogorov, pearson])
