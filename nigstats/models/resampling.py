"""What refits can tell of a fit: bootstrap errors, tests of fit, and intervals for risk."""

import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches, _inputs
from nigstats._batches import Seed, Workers
from nigstats._core.blocks import Floats, Indices
from nigstats._estimation.existence import Status
from nigstats.diagnostics import statistics
from nigstats.exceptions import BoundaryWarning
from nigstats.models.data import collinear_columns
from nigstats.models.estimator import Estimator


def repeated_rows(results: Any) -> tuple[Floats, Floats | None]:
    """Return endog and exog, with each row as often as its weight says."""
    endog, exog, weights = results.model._rows()
    if weights is None:
        return endog, exog
    times = weights.astype(np.intp)
    return endog.repeat(times), None if exog is None else exog.repeat(times, axis=0)


def _estimator(results: Any) -> Estimator:
    """Return the way the original was fitted; every way to the maximum is the same estimator."""
    settings = results.mle_settings
    options = {key: value for key, value in settings.items() if key not in ("optimizer", "fixed")}
    same = results.mle_retvals["converged"] or "method" not in options
    return results.model._estimator(settings["fixed"], {} if same else options)


def _refit(
    estimator: Estimator, samples: Floats, design: Floats | None, rng: np.random.Generator | None
) -> tuple[Floats, int]:
    """Return each sample's estimates, NaN where it has none, and how many lie on the edge."""
    seed = {"seed": _batches.draw_seed(rng)} if rng and "seed" in estimator.options else {}
    fit = estimator(samples, design, None, **seed)
    params = np.where((fit.status == Status.OK)[:, None], fit.params, np.nan)
    return params, sum(map(bool, fit.boundary))


def _refit_rows(
    estimator: Estimator,
    endog: Floats,
    exog: Floats | None,
    choices: Indices,
    rng: np.random.Generator | None = None,
) -> tuple[Floats, int]:
    """Refit to each selection of rows: together, unless each has its own design."""
    if exog is None:
        return _refit(estimator, endog[choices], None, rng)
    lost = np.full((1, len(estimator.names)), np.nan), 0
    found = [
        lost
        if collinear_columns(exog[rows]).any()
        else _refit(estimator, endog[None, rows], exog[rows], rng)
        for rows in choices
    ]
    return np.vstack([params for params, _ in found]), sum(edges for _, edges in found)


def _resampled(
    estimator: Estimator, endog: Floats, exog: Floats | None, count: int, rng: np.random.Generator
) -> tuple[Floats, int]:
    choices = rng.integers(endog.size, size=(count, endog.size))
    return _refit_rows(estimator, endog, exog, choices, rng)


def bootstrap(
    results: Any, count: int, rng: Seed, workers: Workers
) -> tuple[Floats, Floats, Floats]:
    """See `LawResults.bootstrap`."""
    task = partial(_resampled, _estimator(results), *repeated_rows(results))
    chunks = _batches.replicate(
        task, count, results.nobs, rng=rng, workers=workers, title="bootstrap"
    )
    parts, edges = zip(*chunks, strict=True)
    replicates = np.vstack(parts)
    table = pd.DataFrame(replicates)
    mean, std = table.mean().to_numpy(copy=True), table.std(ddof=0).to_numpy(copy=True)
    if failed := table[0].isna().sum():
        message = f"{failed} of {count} resamples have no estimate, and are left out."
        warnings.warn(message, EstimationWarning, stacklevel=3)
    if sum(edges):
        unbounded = results._free & (np.arange(mean.size) >= results.model.k_exog)
        mean[unbounded] = std[unbounded] = np.nan
        warnings.warn(
            f"{sum(edges)} of {count} resamples lie on the edge of the NIG family, so its "
            "parameters have no mean or std. Use percentiles of the replicates.",
            BoundaryWarning,
            stacklevel=3,
        )
    return mean, std, replicates


def _statistics(
    estimator: Estimator, samples: Floats, design: Floats | None, params: Floats, bins: int
) -> Floats:
    coefficients, args = estimator.split(params)
    errors = samples if design is None else samples - coefficients @ design.T
    found = statistics.distances(errors, estimator.family.law, np.broadcast_arrays(*args), bins)
    if estimator.family.label == "normal":
        standard = errors / args[-1][:, None]  # the test's sums would overflow in extreme units
        return np.column_stack([found, jarque_bera(standard, axis=1)[0]])
    return found


def _exceedances(
    estimator: Estimator,
    params: Floats,
    design: Floats | None,
    size: int,
    bins: int,
    observed: Floats,
    count: int,
    rng: np.random.Generator,
) -> Indices:
    """Count the simulated samples that fit as badly as the data by each test, then all that fit."""
    coefficients, args = estimator.split(params)
    samples = estimator.family.law.rvs(*args, size=(count, size), random_state=rng)
    if design is not None:
        samples += design @ coefficients
    refits, _ = _refit(estimator, samples, design, rng)
    # The data had an estimate, so they are compared with samples that have one.
    kept = ~np.isnan(refits).any(axis=1)
    if not kept.any():
        return np.zeros(observed.size + 1, np.intp)
    simulated = _statistics(estimator, samples[kept], design, refits[kept], bins)
    return np.append((simulated >= observed).sum(axis=0), kept.sum())


def goodness_of_fit(
    results: Any, count: int, bins: int | None, rng: Seed, workers: Workers
) -> pd.DataFrame:
    """See `LawResults.goodness_of_fit`."""
    estimator, (endog, exog) = _estimator(results), repeated_rows(results)
    bins = bins or statistics.default_bins(endog.size)
    (observed,) = _statistics(estimator, endog[None], exog, results.params[None], bins)
    task = partial(_exceedances, estimator, results.params, exog, endog.size, bins, observed)
    chunks = _batches.replicate(task, count, endog.size, rng=rng, workers=workers, title="tests")
    *worse, fitted = np.asarray(sum(chunks))
    names = pd.Index([*statistics.NAMES, "jarque_bera"][: observed.size], name="test")
    table = pd.DataFrame({"statistic": observed, "pvalue": np.add(worse, 1) / (fitted + 1)}, names)
    table.attrs = {"n_mc_samples": int(fitted), "bins": bins}
    return table


def risk(results: Any, levels: Floats, horizons: Any, alpha: float, n_blocks: int) -> pd.DataFrame:
    """See `LawResults.risk`: a delete-a-block jackknife with Student's critical value."""
    estimator, (endog, exog) = _estimator(results), repeated_rows(results)
    index = pd.MultiIndex.from_product([levels, horizons], names=["level", "horizon"])
    level = index.get_level_values(0).to_numpy()[:, None]
    horizon = _inputs.positive(index.get_level_values(1), "horizons")[:, None]

    n_blocks = min(n_blocks, endog.size)
    length = round(endog.size / n_blocks)
    kept = np.arange(endog.size - length)
    # The starts mirror each other, so that reversing the rows changes nothing.
    exact = np.linspace(0, kept.size, n_blocks)
    starts = np.where(exact < kept.size / 2, np.floor(exact + 1e-9), np.ceil(exact - 1e-9))
    refits = [
        _refit_rows(estimator, endog, exog, kept + length * (kept >= chunk[:, None]))[0]
        for chunk in _batches.chunked(starts, endog.size)
    ]
    params = np.vstack([results.params, *refits])
    if np.isnan(params).any():
        params = params[:1]
        message = "Part of the data has no estimate by itself, so the intervals are NaN."
        warnings.warn(f"{message} Raise n_blocks.", EstimationWarning, stacklevel=3)

    law = estimator.family.law.horizon(horizon, *estimator.split(params)[1])
    critical = special.stdtrit(n_blocks - 1, 1 - alpha / 2)
    columns = {}
    for name, measure in (("var", law.value_at_risk), ("es", law.expected_shortfall)):
        values = measure(level)
        loss = values[:, 0]
        spread = values[:, 1:].std(axis=1) if len(params) > 1 else np.nan
        # The distance from the mean is a scale, so its interval is symmetric in the log.
        distance = np.maximum(loss + law.mean()[:, 0], law.std()[:, 0])
        reach = critical * np.sqrt(kept.size / length) * spread / distance
        columns[name] = loss
        columns[f"{name}_lower"] = loss + distance * np.expm1(-reach)
        columns[f"{name}_upper"] = loss + distance * np.expm1(reach)
    return pd.DataFrame(columns, index)
