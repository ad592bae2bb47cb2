"""Tests of fit, with p-values from samples that are drawn from the model and refitted."""

import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from statsmodels.tools.sm_exceptions import InvalidTestWarning

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Seed
from nigstats.diagnostics import statistics
from nigstats.models._covariance import descriptions, evidence
from nigstats.models._family.base import Family
from nigstats.models._fitting.fit import Fit

# Each simulated sample has a value for every observation that the weights count.
_MOST_SIMULATED = 10**6


def goodness_of_fit(
    fit: Fit, count: int, bins: int | None, rng: Seed, workers: Workers
) -> pd.DataFrame:
    """Return each test's statistic, and its p-value from `count` simulated samples."""
    if fit.data.censoring is not None:
        raise ValueError(
            "The tests of fit simulate samples like the data. Under censoring that needs the limit "
            "of every row, and those of the rows that were seen are unknown. Look at plot_qq(), or "
            "test a special case with compare_lr_test."
        )
    unweighted = _with_rows_repeated(fit)
    if bins is None:
        bins = statistics.default_bins(fit.nobs)
    else:
        bins = checks.count(bins, "bins", least=2, most=fit.nobs)
    (observed,) = _statistics(fit.family, unweighted.data, fit.params[None], bins)

    task = partial(_count_worse_fits, unweighted, bins, observed)
    chunks = list(
        _batches.replicate(task, count, fit.nobs, rng=rng, workers=workers, title="tests")
    )
    n_worse = np.sum([worse for worse, _ in chunks], axis=0)
    n_fitted = sum(fitted for _, fitted in chunks)

    names = pd.Index([test.__name__ for test in fit.family.tests], name="test")
    table = pd.DataFrame({"statistic": observed, "pvalue": (n_worse + 1) / (n_fitted + 1)}, names)
    table.attrs = {"n_mc_samples": n_fitted, "bins": bins}
    _warn_if_dependent(fit)
    return table


def _with_rows_repeated(fit: Fit) -> Fit:
    """Return the fit with each row as often as its weight says."""
    weights = fit.data.weights
    if weights is None:
        return fit
    if fit.nobs > max(_MOST_SIMULATED, weights.size):
        raise ValueError(
            f"freq_weights count {fit.nobs:,} observations, too many to simulate samples of. Test "
            f"a random subsample of at most {_MOST_SIMULATED:,}, or look at plot_qq()."
        )
    rows = np.arange(weights.size).repeat(weights.astype(np.intp))
    return replace(fit, data=fit.data.take(rows)._replace(weights=None), labels=None)


def _statistics(family: Family, data: Data, params: Floats, bins: int) -> Floats:
    """Return a row for each sample, with the statistic of each test."""
    errors = data.values
    if family.is_regression:
        errors = errors - family.linear_predictor(params, data)
    batch = statistics.FittedBatch(errors, family.distribution, family.law_args(params, data), bins)
    return np.column_stack([test(batch) for test in family.tests])


def _count_worse_fits(
    fit: Fit, bins: int, observed: Floats, count: int, rng: np.random.Generator
) -> tuple[Indices, int]:
    """Count the simulated samples that fit as badly as the data by each test, and all that fit."""
    family = fit.family
    params = fit.params[None]
    args = [np.squeeze(arg) for arg in family.law_args(params, fit.data)]
    errors = family.distribution.rvs(*args, size=(count, fit.nobs), random_state=rng)
    samples = errors + family.linear_predictor(params, fit.data)
    refits = fit.refit(fit.data._replace(values=samples), rng).params_or_nan

    # The data had an estimate, so they are compared with samples that have one.
    kept = ~np.isnan(refits).any(axis=1)
    if not kept.any():
        return np.zeros(observed.size, np.intp), 0
    simulated = _statistics(family, fit.data._replace(values=samples[kept]), refits[kept], bins)
    return (simulated >= observed).sum(axis=0), int(kept.sum())


def _warn_if_dependent(fit: Fit) -> None:
    dependence = evidence.dependence_of(fit)
    if dependence.found:
        message = (
            f"{descriptions.symptom(dependence)}, and these tests cannot allow for that, so "
            "their p-values are too small. To test the law's shape alone, divide the values "
            "by their volatility first, as in an arch fit's std_resid."
        )
        warnings.warn(message, InvalidTestWarning, stacklevel=4)
