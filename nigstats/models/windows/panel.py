"""NIG fits to every column of a panel."""

from functools import partial
from typing import get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks, frames, price_levels
from nigstats._data.dates import dates_of, order_of
from nigstats._report import indices
from nigstats._types import Floats, Indices, Mask
from nigstats.models._covariance.request import checked_kind
from nigstats.models.windows import _errors, _estimates
from nigstats.models.windows._errors import Errors
from nigstats.models.windows._estimates import BatchCovType, BatchEstimates

# The mean of returns is near zero. Only a column whose mean is above this many standard
# deviations can lack losses, so no other is searched for them.
_LARGE_MEAN = 0.1


def fit_columns(
    frame: ArrayLike,
    *,
    level: float = 0.99,
    min_nobs: int = _estimates.DEFAULT_MIN_NOBS,
    cov_type: BatchCovType | None = None,
    workers: Workers = 1,
) -> pd.DataFrame:
    """Fit the NIG law to each column, leaving out that column's own gaps.

    Parameters
    ----------
    frame : DataFrame or 2-D array
        A column for each series, with NaN where it has no value. Rows without dates must be in
        order of time.
    level : float
        The confidence level of the risk.
    min_nobs : int
        The fewest values to fit.
    cov_type : {"nonrobust", "blocks"}, optional
        The kind of standard errors. By default each column's data choose, as in `NIGModel.fit`.
    workers : int or map-like callable
        Processes (-1 for all cores), or a `map` such as an executor's.

    Returns
    -------
    DataFrame
        A row for each column: alpha, beta, mu and delta; alpha_se and so on; mean, std, skew
        and excess_kurtosis; llf, nobs, boundary, and the `reason` if there is no estimate; the
        `tied_share`, if ties drive the fit; the long-run `var` and `es`, which are NaN for such a
        fit and for a column without losses; the `piled_share`, if values pile up at a limit; and
        the `cov_type` of the errors. Those of "blocks" go with Student's t with 7 degrees of
        freedom.

    Examples
    --------
    >>> import nigstats as ns
    >>> draws = ns.norminvgauss.rvs(1, 0, size=(500, 3), random_state=0)
    >>> ns.fit_columns(draws)["nobs"].tolist()
    [500, 500, 500]
    """
    table = frames.numbers(frame, "frame")
    cases = indices.risk_cases(float(level), horizons=1)
    min_nobs = checks.count(min_nobs, "min_nobs")
    kind = checked_kind(cov_type, get_args(BatchCovType))
    time_order = order_of(dates_of(table.index))
    samples = table.to_numpy()[time_order].T

    estimates, errors = _fit_in_chunks(samples, min_nobs, kind, workers)
    risk = _estimates.risk(estimates.params, estimates.tied_share, cases)[:, 0]
    risk[_without_losses(samples, estimates)] = np.nan
    return _as_frame(estimates, errors, risk).set_axis(table.columns)


def _fit_in_chunks(
    samples: Floats, min_nobs: int, cov_type: str | None, workers: Workers
) -> tuple[BatchEstimates, Errors]:
    # Samples of like length share a chunk, so that little of it is padding.
    absent = np.isnan(samples)
    longest_first = np.argsort(absent.sum(axis=1), kind="stable")
    chunks = _batches.chunked(longest_first, samples.shape[1])

    def from_first_value(rows: Indices) -> Floats:
        """Leave out the days before a chunk's first value, which are not worth sending."""
        first_day = absent[rows].all(axis=0).argmin()
        return samples[rows, first_day:]

    task = partial(_fit_chunk, min_nobs, cov_type)
    parts = _batches.run(task, map(from_first_value, chunks), len(chunks), workers, "columns")
    estimates = BatchEstimates.blank(len(samples), reason="")
    errors = Errors.blank(len(samples))
    for rows, (chunk_estimates, chunk_errors) in zip(chunks, parts, strict=True):
        estimates.put(rows, chunk_estimates)
        errors.put(rows, chunk_errors)
    return estimates, errors


def _fit_chunk(
    min_nobs: int, cov_type: str | None, samples: Floats
) -> tuple[BatchEstimates, Errors]:
    has_infinity = np.logical_or.reduce(np.isinf(samples), axis=1)
    samples = _errors.without_gaps(np.where(has_infinity[:, None], np.nan, samples))
    longest = np.count_nonzero(~np.isnan(samples).all(axis=0))
    samples = samples[:, :longest]
    estimates = _estimates.estimate(samples, min_nobs)
    estimates.reason[has_infinity] = "infinite values"
    return estimates, _errors.measure(samples, estimates.params_inside, cov_type)


def _without_losses(samples: Floats, estimates: BatchEstimates) -> Mask:
    """Mark the samples that are prices, or never negative, and so have no risk to measure."""
    mean = estimates.moments[:, 0]
    std = estimates.moments[:, 1]
    marked = np.zeros(len(samples), bool)
    for row in np.flatnonzero(mean > _LARGE_MEAN * std):
        sample = samples[row]
        marked[row] = price_levels.lack_losses(sample[~np.isnan(sample)])
    return marked


def _as_frame(estimates: BatchEstimates, errors: Errors, risk: Floats) -> pd.DataFrame:
    rows = pd.RangeIndex(len(risk))
    fields = ("llf", "nobs", "boundary", "reason", "tied_share")
    parts: list[pd.DataFrame | pd.Series] = [
        estimates.params_frame(rows),
        pd.DataFrame(errors.bse, columns=[f"{name}_se" for name in _estimates.PARAMETERS]),
        estimates.moments_frame(rows),
        *(estimates.series(field, rows) for field in fields),
        pd.DataFrame(risk, columns=["var", "es"]),
        estimates.series("piled_share", rows),
        pd.Series(errors.cov_type, dtype=object, name="cov_type"),
    ]
    return pd.concat(parts, axis=1)
