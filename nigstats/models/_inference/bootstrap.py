"""The bootstrap, of single rows or of blocks."""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._types import Floats, Seed
from nigstats.exceptions import BoundaryWarning
from nigstats.models._family.estimate import Estimate
from nigstats.models._fitting.fit import Fit

# Resamples that lack an estimate are no random part of all, so without many of them the rest
# say nothing of the spread.
_LEAST_SHARE = 0.5


def _resampled(fit: Fit, block_size: int, count: int, rng: np.random.Generator) -> Estimate:
    size, weights = fit.data.values.size, fit.data.weights
    if block_size > 1:
        from arch.bootstrap import CircularBlockBootstrap  # noqa: PLC0415 - slow to import

        blocks = CircularBlockBootstrap(block_size, np.arange(size), seed=rng)
        return fit.refit_rows(np.array([blocks.update_indices() for _ in range(count)]), rng)
    if weights is None:
        return fit.refit_rows(rng.integers(size, size=(count, size)), rng)
    counts = rng.multinomial(fit.nobs, weights / fit.nobs, count)
    return fit.refit(fit.data.reweighted(counts.astype(float)), rng)


def _replicates(
    fit: Fit, block_size: int, count: int, rng: np.random.Generator
) -> tuple[Floats, int]:
    estimate = _resampled(fit, block_size, count, rng)
    return estimate.params_or_nan, estimate.count_on_edge


def bootstrap(
    fit: Fit, count: int, block_size: int, rng: Seed, workers: Workers
) -> tuple[Floats, Floats, Floats]:
    """See `LawResults.bootstrap`."""
    if block_size > 1 and fit.nobs > fit.data.values.size:
        raise ValueError("Rows with freq_weights have no order in time. Leave out block_size.")
    if block_size > 1 and fit.time_order is not None:
        fit = fit.in_time_order()
    task = partial(_replicates, fit.for_resamples(), block_size)
    chunks = _batches.replicate(task, count, fit.cost, rng=rng, workers=workers, title="bootstrap")
    parts, edges = zip(*chunks, strict=True)
    replicates = np.vstack(parts)
    table = pd.DataFrame(replicates)
    mean, std = table.mean().to_numpy(copy=True), table.std(ddof=0).to_numpy(copy=True)
    fitted = table[0].count()
    if fitted < _LEAST_SHARE * count:
        raise ValueError(
            f"Only {fitted} of {count} resamples have an estimate, since repeated rows are ties "
            "for the law to collapse on. The sample is too short to bootstrap; use its .bse."
        )
    if fitted < count:
        message = f"{count - fitted} of {count} resamples have no estimate, and are left out."
        warnings.warn(message, EstimationWarning, stacklevel=3)
    family, free = fit.family, ~fit.restrictions.fixed
    if fitted < 2:
        std[free] = np.nan
    if sum(edges) and family.classical:
        unbounded = free & (np.arange(mean.size) >= family.n_coefficients)
        mean[unbounded] = std[unbounded] = np.nan
        warnings.warn(
            f"{sum(edges)} of {count} resamples lie on the edge of the NIG family, so its "
            "parameters have no mean or std. Use percentiles of the replicates.",
            BoundaryWarning,
            stacklevel=3,
        )
    return mean, std, replicates
