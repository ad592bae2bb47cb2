"""Value at risk and expected shortfall of a fitted model, with jackknife intervals."""

import warnings

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._data import checks, price_levels
from nigstats._estimation import ties
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.base import SummableDropIn
from nigstats.models._covariance import evidence, jackknife
from nigstats.models._covariance.jackknife import Deletion
from nigstats.models._covariance.request import Request
from nigstats.models._fitting.fit import Fit

COLUMNS = ["var", "var_lower", "var_upper", "es", "es_lower", "es_upper"]
# Independent rows are dealt at random to this many parts, and clusters to at most as many.
_PARTS = 40
# A shorter series can cluster without showing it, so is cut into runs whatever it shows.
_ROWS_TO_SHOW_CLUSTERING = 1000
# A sample that misses the stormy spells has both a low risk and a small spread, so nearly all
# misses of a symmetric interval are too low. The lower and the upper end move up by these shares of
# the half-width, times the share of the rows that a refit leaves out.
_UPWARD_SHIFT = np.array([1.0, 4.0])


def check_describes_losses(fit: Fit, tied_share: float) -> None:
    """Raise if the data show no losses, or if ties drive the fit."""
    hides_losses = fit.data.censoring is not None and bool((fit.data.censoring < 0).any())
    lacks_losses = price_levels.lack_losses(
        fit.data.values[0], is_series=fit.time_order is not None
    )
    if lacks_losses and not hides_losses:
        raise ValueError(f"The data {price_levels.LACK_LOSSES}")
    if np.isnan(tied_share):  # results of the first format were saved before ties were looked for
        tied_share = fit.estimator.estimate(fit.data).verdict().tied_share
    if tied_share:
        raise ValueError(ties.note(tied_share))


def plan(
    fit: Fit, request: Request, clusters: Indices | None, n_blocks: int | None
) -> tuple[Fit, Deletion]:
    """Choose the parts to leave out, by the same signs of dependence as the fit's errors.

    The fit comes back with its rows in the order that the plan assumes.
    """
    if n_blocks is not None:
        n_blocks = checks.count(n_blocks, "n_blocks", least=2)
    elif clusters is not None:
        return fit, jackknife.of_clusters(clusters, fit.data.counts, _PARTS)

    needs_runs = n_blocks is not None or _may_be_dependent(fit, request)
    if needs_runs and fit.time_order is not None:
        n_runs = min(n_blocks or request.n_blocks, fit.nobs)
        return fit.in_time_order(), jackknife.of_runs(fit.nobs, n_runs)

    n_parts = _PARTS
    if n_blocks is not None:
        n_parts = int(np.clip(n_blocks, _PARTS, _PARTS + fit.data.values.size))
    return fit, jackknife.dealt_at_random(fit.data.values[0], fit.data.counts, n_parts)


def _may_be_dependent(fit: Fit, request: Request) -> bool:
    return (
        request.kind in ("blocks", "HAC", "cluster")
        or fit.members is not None
        or fit.nobs < _ROWS_TO_SHOW_CLUSTERING
        or bool(evidence.dependence_of(fit).found)
    )


def risk(fit: Fit, deletion: Deletion, rows: Data, cases: pd.MultiIndex, alpha: float) -> Floats:
    """Return `COLUMNS` for each of these rows, and within a row for each (level, horizon)."""
    family = fit.family
    assert isinstance(family.distribution, SummableDropIn)
    refits = deletion.refit(fit.for_resamples())
    if np.isnan(refits).any():
        message = "Part of the data has no estimate by itself, so the intervals are NaN."
        warnings.warn(f"{message} Raise n_blocks.", EstimationWarning, stacklevel=3)
        params = fit.params[None]
    else:
        params = np.vstack([fit.params, refits])

    critical = special.stdtrit(deletion.n_parts - 1, 1 - alpha / 2)
    ends_in_errors = critical * (np.array([-1, 1]) + deletion.share * _UPWARD_SHIFT)
    level = cases.get_level_values("level").to_numpy(float)
    horizon = cases.get_level_values("horizon").to_numpy(float)

    table = np.full((rows.values.size, len(cases), len(COLUMNS)), np.nan)
    for chunk in _batches.chunked(_complete(rows), len(params) * len(cases)):
        # The axes are the estimate and its refits, the rows, and the cases.
        some_rows = rows.take(chunk)
        args = [arg[..., None] for arg in family.law_args(params, some_rows)]
        law = family.distribution.horizon(horizon, *args)
        drift = family.linear_predictor(params, some_rows)[..., None] * horizon
        mean = (law.mean() + drift)[0]
        std = law.std()[0]

        columns = []
        for losses in (law.value_at_risk(level), law.expected_shortfall(level)):
            columns += _with_interval(losses - drift, mean, std, deletion, ends_in_errors)
        table[chunk] = np.stack(columns, axis=-1)
    return table.reshape(-1, len(COLUMNS))


def _complete(rows: Data) -> Indices:
    """Return the positions of the rows that have no NaN."""
    designs = [design for design in (rows.mean, rows.scale, rows.skew) if design is not None]
    has_gap = np.isnan(np.hstack([rows.values.T, *designs])).any(axis=1)
    return np.flatnonzero(~has_gap)


@np.errstate(all="ignore")
def _with_interval(
    losses: Floats, mean: Floats, std: Floats, deletion: Deletion, ends_in_errors: Floats
) -> list[Floats]:
    """Return the estimate's loss, which comes first, and its bounds from those of the refits."""
    loss = losses[0]
    refits = losses[1:]
    # The distance from the mean is a scale, so its interval is symmetric in the log.
    distance = np.maximum(loss + mean, std)
    if len(refits):
        log_error = np.linalg.norm(deletion.deviations(refits), axis=0) / distance
    else:
        log_error = np.nan
    lower, upper = (loss + distance * np.expm1(end * log_error) for end in ends_in_errors)
    return [loss, lower, upper]
