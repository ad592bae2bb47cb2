"""The bootstrap, of single rows, of blocks or of clusters."""

import warnings
from functools import partial

import numpy as np
from statsmodels.tools.sm_exceptions import EstimationWarning
lazy from arch.bootstrap import CircularBlockBootstrap

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._types import Floats, Indices, Seed
from nigstats.exceptions import BoundaryWarning
from nigstats.models._fitting.fit import Fit

# Resamples that lack an estimate are no random part of all, so without many of them the rest
# say nothing of the spread.
_LEAST_SHARE = 0.5


def bootstrap(
    fit: Fit, count: int, block_size: int, clusters: Indices | None, rng: Seed, workers: Workers
) -> tuple[Floats, Floats, Floats]:
    """Return the mean and the std of the parameters over resamples, and each resample's."""
    if block_size > 1 and fit.nobs > fit.data.values.size:
        raise ValueError("Rows with freq_weights have no order in time. Leave out block_size.")
    if block_size > 1 and fit.time_order is not None:
        fit = fit.in_time_order()
    elif block_size > 1 and not fit.has_regressors:
        raise ValueError(
            "Sorted values, and CensoredData, have no order in time. Leave out block_size."
        )
    task = partial(_replicate, fit.for_resamples(), block_size, clusters)
    chunks = list(
        _batches.replicate(task, count, fit.cost, rng=rng, workers=workers, title="bootstrap")
    )
    replicates = np.vstack([params for params, _ in chunks])
    n_on_edge = sum(on_edge for _, on_edge in chunks)

    fitted = replicates[~np.isnan(replicates[:, 0])]
    _check_enough(len(fitted), count)
    mean = fitted.mean(axis=0)
    std = fitted.std(axis=0)
    is_free = ~fit.restrictions.fixed
    if len(fitted) < 2:
        std[is_free] = np.nan
    if n_on_edge and fit.family.classical:
        is_unbounded = is_free & (np.arange(mean.size) >= fit.family.n_coefficients)
        mean[is_unbounded] = std[is_unbounded] = np.nan
        warnings.warn(
            f"{n_on_edge} of {count} resamples lie on the edge of the NIG family, so its "
            "parameters have no mean or std. Use percentiles of the replicates.",
            BoundaryWarning,
            stacklevel=3,
        )
    return mean, std, replicates


def _check_enough(n_fitted: int, count: int) -> None:
    if n_fitted < _LEAST_SHARE * count:
        raise ValueError(
            f"Only {n_fitted} of {count} resamples have an estimate, since repeated rows are ties "
            "for the law to collapse on. The sample is too short to bootstrap; use its .bse."
        )
    if n_fitted < count:
        message = f"{count - n_fitted} of {count} resamples have no estimate, and are left out."
        warnings.warn(message, EstimationWarning, stacklevel=4)


def _replicate(
    fit: Fit, block_size: int, clusters: Indices | None, count: int, rng: np.random.Generator
) -> tuple[Floats, int]:
    """Return the parameters of some resamples, and how many of them lie on the edge."""
    size = fit.data.values.size
    if clusters is not None:
        n_clusters = clusters.max() + 1
        draws = rng.multinomial(n_clusters, np.full(n_clusters, 1 / n_clusters), count)
        estimate = fit.refit(fit.data.reweighted(draws[:, clusters] * fit.data.counts), rng)
    elif block_size > 1:
        blocks = CircularBlockBootstrap(block_size, np.arange(size), seed=rng)
        estimate = fit.refit_rows(np.array([blocks.update_indices() for _ in range(count)]), rng)
    elif fit.data.weights is None:
        estimate = fit.refit_rows(rng.integers(size, size=(count, size)), rng)
    else:
        counts = rng.multinomial(fit.nobs, fit.data.weights / fit.nobs, count)
        estimate = fit.refit(fit.data.reweighted(counts.astype(float)), rng)
    return estimate.params_or_nan, estimate.count_on_edge
