"""Value at risk and expected shortfall of a fitted model, with jackknife intervals."""

import warnings
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.base import SummableDropIn
from nigstats.models._covariance import evidence
from nigstats.models._covariance.request import Request
from nigstats.models._fitting.fit import Fit

COLUMNS = [measure + end for measure in ("var", "es") for end in ("", "_lower", "_upper")]
# Independent rows are dealt at random to this many lots, and clusters to at most as many.
_LOTS = 40
# A shorter series can cluster without showing it, so is cut into runs whatever it shows.
_ROWS_TO_SHOW_CLUSTERING = 1000
# A sample that misses the stormy spells has both a low risk and a small spread, so nearly all
# misses of a symmetric interval are too low. Each end moves up by this, times a block's share.
_LEAN = np.array([1.0, 4.0])


# Refits that each leave out a part of the rows, and the share of the rows that one leaves out.
Plan = Callable[[Fit], tuple[Floats, float]]


def plan_for(fit: Fit, request: Request, n_blocks: int | None) -> Plan:
    """Choose the parts to leave out, by the same signs of dependence as the fit's errors."""
    if n_blocks is not None:
        n_blocks = checks.count(n_blocks, "n_blocks", least=2)
        needs_runs = True
    elif request.groups is not None:
        fewest = request.groups[request.groups.max(axis=1).argmin()]
        return partial(_without_clusters, groups=fewest)
    else:
        needs_runs = (
            request.kind in ("blocks", "HAC", "cluster")
            or fit.nobs < _ROWS_TO_SHOW_CLUSTERING
            or bool(evidence.dependence(fit).found)
        )
    if needs_runs and fit.time_order is not None:
        return partial(_without_runs, n_blocks=min(n_blocks or request.n_blocks, fit.nobs))
    lots = min(max(n_blocks or _LOTS, _LOTS), fit.data.values.size + _LOTS)
    return partial(_without_lots, n_blocks=lots)


def runs(size: int, n_blocks: int) -> tuple[Indices, int]:
    """Return the first rows of some runs that cover a series, and their common length."""
    length = round(size / n_blocks)
    # The starts mirror each other, so that reversing the rows changes nothing.
    exact = np.linspace(0, size - length, n_blocks)
    starts = np.where(exact < (size - length) / 2, np.floor(exact + 1e-9), np.ceil(exact - 1e-9))
    return starts.astype(np.intp), length


def _without_runs(fit: Fit, n_blocks: int) -> tuple[Floats, float]:
    """Refit without each run of consecutive rows; also return the share that a run leaves out."""
    fit = fit.in_time_order()
    size = fit.data.values.size
    starts, length = runs(size, n_blocks)
    kept = np.arange(size - length)
    chunks = _batches.chunked(starts, fit.cost)
    refits = [
        fit.refit_rows(kept + length * (kept >= chunk[:, None])).params_or_nan for chunk in chunks
    ]
    return np.vstack(refits), length / size


def _without_lots(fit: Fit, n_blocks: int) -> tuple[Floats, float]:
    """Likewise for blocks that the observations are dealt to at random, with a fixed seed."""
    order = np.argsort(fit.data.values[0])  # so that the rows' own order changes nothing
    counts = fit.data.counts[order].astype(np.int64)
    dealt = np.random.default_rng(0).multinomial(counts, np.full(n_blocks, 1 / n_blocks))
    left_out = np.empty((n_blocks, order.size))
    left_out[:, order] = dealt.T
    return fit.refit_without(left_out).params_or_nan, 1 / n_blocks


def _without_clusters(fit: Fit, groups: Indices) -> tuple[Floats, float]:
    """Likewise for blocks that whole clusters are dealt to in turn."""
    count = min(int(groups.max()) + 1, _LOTS)
    is_left_out = groups % count == np.arange(count)[:, None]
    return fit.refit_without(np.where(is_left_out, fit.data.counts, 0.0)).params_or_nan, 1 / count


@np.errstate(all="ignore")
def _with_intervals(loss: Floats, mean: Floats, std: Floats, reach: Floats) -> list[Floats]:
    """Return the first of some losses, and its bounds from the spread of the others."""
    spread = loss[1:].std(axis=0) if len(loss) > 1 else np.nan
    # The distance from the mean is a scale, so its interval is symmetric in the log.
    distance = np.maximum(loss[0] + mean[0], std[0])
    return [
        loss[0],
        *(loss[0] + distance * np.expm1(k * spread / distance) for k in reach),
    ]


def risk(fit: Fit, rows: Data, cases: pd.MultiIndex, alpha: float, plan: Plan) -> Floats:
    """Return `COLUMNS` for each of these rows and each (level, horizon); see `LawResults.risk`."""
    family = fit.estimator.family
    assert isinstance(family.distribution, SummableDropIn)
    refits, share = plan(fit.for_resamples())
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
        args = (arg[..., None] for arg in family.law_args(params, part))
        law = family.distribution.horizon(horizon, *args)
        shift = family.linear_predictor(params, part)[..., None] * horizon
        columns = [
            column
            for measure in (law.value_at_risk, law.expected_shortfall)
            for column in _with_intervals(
                measure(level) - shift, law.mean() + shift, law.std(), reach
            )
        ]
        table[chunk] = np.stack(columns, axis=-1)
    return table.reshape(-1, len(COLUMNS))
