"""Tests of fit, with p-values from samples that are drawn from the model and refitted."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Seed
from nigstats.diagnostics import statistics
from nigstats.models._family.base import Family
from nigstats.models._fitting.fit import Fit

# Each simulated sample has a value for every observation that the weights count.
_MOST_SIMULATED = 10**6


def _statistics(family: Family, data: Data, params: Floats, bins: int) -> Floats:
    errors = (
        data.values - family.linear_predictor(params, data) if family.is_regression else data.values
    )
    samples = statistics.FittedBatch(
        errors, family.distribution, family.law_args(params, data), bins
    )
    return np.column_stack([test(samples) for test in family.tests])


def _exceedances(
    fit: Fit, bins: int, observed: Floats, count: int, rng: np.random.Generator
) -> Indices:
    """Count the simulated samples that fit as badly as the data by each test, then all that fit."""
    family, data, params = fit.family, fit.data, fit.params[None]
    args = (np.squeeze(arg) for arg in family.law_args(params, data))
    draws = family.distribution.rvs(*args, size=(count, data.values.size), random_state=rng)
    samples = draws + family.linear_predictor(params, data)
    refits = fit.refit(data._replace(values=samples), rng).params_or_nan
    # The data had an estimate, so they are compared with samples that have one.
    kept = ~np.isnan(refits).any(axis=1)
    if not kept.any():
        return np.zeros(observed.size + 1, np.intp)
    simulated = _statistics(family, data._replace(values=samples[kept]), refits[kept], bins)
    return np.append((simulated >= observed).sum(axis=0), kept.sum())


def goodness_of_fit(
    fit: Fit, count: int, bins: int | None, rng: Seed, workers: Workers
) -> pd.DataFrame:
    """See `LawResults.goodness_of_fit`."""
    family, size = fit.family, fit.nobs
    if (weights := fit.data.weights) is not None:
        if size > max(_MOST_SIMULATED, weights.size):
            raise ValueError(
                f"freq_weights count {size:,} observations, too many to simulate samples of. Test "
                f"a random subsample of at most {_MOST_SIMULATED:,}, or look at plot_qq()."
            )
        rows = np.arange(weights.size).repeat(weights.astype(np.intp))
        fit = replace(fit, data=fit.data.take(rows)._replace(weights=None))
    bins = statistics.default_bins(size) if bins is None else checks.count(bins, "bins", 2, size)
    (observed,) = _statistics(family, fit.data, fit.params[None], bins)
    task = partial(_exceedances, fit, bins, observed)
    chunks = _batches.replicate(task, count, size, rng=rng, workers=workers, title="tests")
    *worse, fitted = np.asarray(sum(chunks))
    names = pd.Index([test.__name__ for test in family.tests], name="test")
    table = pd.DataFrame({"statistic": observed, "pvalue": np.add(worse, 1) / (fitted + 1)}, names)
    table.attrs = {"n_mc_samples": int(fitted), "bins": bins}
    return table
