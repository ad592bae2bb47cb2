"""Value at risk and expected shortfall of a fitted model, with jackknife intervals."""

import warnings

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.base import SummableDropIn
from nigstats.models.estimator import Fit

COLUMNS = [measure + end for measure in ("var", "es") for end in ("", "_lower", "_upper")]
# A table of counts is dealt at random to at least this many blocks.
_TABLE_BLOCKS = 40
# A sample that misses the stormy spells has both a low risk and a small spread, so nearly all
# misses of a symmetric interval are too low. Each end moves up by this, times a block's share.
_LEAN = np.array([1.0, 4.0])


def _in_time_order(data: Data) -> bool:
    """Tell a series from a table of counts, or from values that have been sorted."""
    steps = np.diff(data.values[0])
    return bool(data.counts.max() <= 1 and (steps > 0).any() and (steps < 0).any())


def runs(size: int, n_blocks: int) -> tuple[Indices, int]:
    """Return the first rows of some runs that cover a series, and their common length."""
    length = round(size / n_blocks)
    # The starts mirror each other, so that reversing the rows changes nothing.
    exact = np.linspace(0, size - length, n_blocks)
    starts = np.where(exact < (size - length) / 2, np.floor(exact + 1e-9), np.ceil(exact - 1e-9))
    return starts.astype(np.intp), length


def _without_runs(fit: Fit, n_blocks: int) -> tuple[Floats, float]:
    """Refit without each run of consecutive rows; also return the share that a run leaves out."""
    size = fit.data.values.size
    starts, length = runs(size, n_blocks)
    kept = np.arange(size - length)
    chunks = _batches.chunked(starts, fit.cost)
    refits = [fit.refit_rows(kept + length * (kept >= chunk[:, None])).params for chunk in chunks]
    return np.vstack(refits), length / size


def _without_lots(fit: Fit, n_blocks: int) -> tuple[Floats, float]:
    """Likewise for blocks that the observations are dealt to at random, with a fixed seed."""
    order, left_out = np.argsort(fit.data.values[0]), np.empty((n_blocks, fit.data.values.size))
    counts = fit.data.counts[order].astype(np.int64)
    left_out[:, order] = (
        np.random.default_rng(0).multinomial(counts, np.full(n_blocks, 1 / n_blocks)).T
    )
    return fit.refit_without(left_out), 1 / n_blocks


def _with_intervals(loss: Floats, mean: Floats, std: Floats, reach: Floats) -> list[Floats]:
    """Return the first of some losses, and its bounds from the spread of the others."""
    spread = loss[1:].std(axis=0) if len(loss) > 1 else np.nan
    # The distance from the mean is a scale, so its interval is symmetric in the log.
    distance = np.maximum(loss[0] + mean[0], std[0])
    return [
        loss[0],
        *(loss[0] + distance * np.expm1(k * spread / distance) for k in reach),
    ]


def risk(fit: Fit, rows: Data, cases: pd.MultiIndex, alpha: float, n_blocks: int) -> Floats:
    """Return `COLUMNS` for each of these rows and each (level, horizon); see `LawResults.risk`."""
    family = fit.estimator.family
    assert isinstance(family.distribution, SummableDropIn)
    fit = fit.for_resamples()
    if _in_time_order(fit.data):
        refits, share = _without_runs(fit, min(n_blocks, fit.nobs))
    else:
        refits, share = _without_lots(
            fit, min(max(n_blocks, _TABLE_BLOCKS), fit.data.values.size + _TABLE_BLOCKS)
        )
    reach = special.stdtrit(len(refits) - 1, 1 - alpha / 2) * np.sqrt(1 / share - 1)
    reach = reach * (np.array([-1, 1]) + share * _LEAN)
    if np.isnan(refits).any():
        refits = refits[:0]
        message = "Part of the data has no estimate by itself, so the intervals are NaN."
        warnings.warn(f"{message} Raise n_blocks.", EstimationWarning, stacklevel=3)

    params = np.vstack([fit.params, refits])
    level, horizon = (cases.get_level_values(i).to_numpy(float) for i in range(2))
    table = np.full((rows.values.size, len(cases), len(COLUMNS)), np.nan)
    designs = [design for design in (rows.mean, rows.scale, rows.skew) if design is not None]
    complete = np.flatnonzero(~np.isnan(np.hstack([rows.values.T, *designs])).any(axis=1))
    for chunk in _batches.chunked(complete, len(params) * len(cases)):
        part = rows.take(chunk)
        args = (arg[..., None] for arg in family.args(params, part))
        law, shift = (
            family.distribution.horizon(horizon, *args),
            family.means(params, part)[..., None] * horizon,
        )
        columns = [
            column
            for measure in (law.value_at_risk, law.expected_shortfall)
            for column in _with_intervals(
                measure(level) - shift, law.mean() + shift, law.std(), reach
            )
        ]
        table[chunk] = np.stack(columns, axis=-1)
    return table.reshape(-1, len(COLUMNS))
