"""NIG fits to every column of a panel."""

from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks, frames, price_levels
from nigstats._data.dates import dates_of, order_of
from nigstats._report import indices
from nigstats._types import Floats
from nigstats.models._covariance.request import checked_kind
from nigstats.models.windows import _errors, _estimates
from nigstats.models.windows._errors import Errors
from nigstats.models.windows._estimates import FitTable


def _fit_chunk(min_nobs: int, cov_type: str | None, series: Floats) -> tuple[FitTable, Errors]:
    infinite = np.logical_or.reduce(np.isinf(series), axis=1)
    series = _errors.without_gaps(np.where(infinite[:, None], np.nan, series))
    longest = np.count_nonzero(~np.isnan(series).all(axis=0))
    series = series[:, :longest]
    table = _estimates.estimate(series, min_nobs)
    table.reason[infinite] = "infinite values"
    return table, _errors.measure(series, table.params_inside, cov_type)


def fit_columns(
    frame: ArrayLike,
    *,
    level: float = 0.99,
    min_nobs: int = _estimates.DEFAULT_MIN_NOBS,
    cov_type: Literal["nonrobust", "blocks"] | None = None,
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
    numbers, cases = frames.numbers(frame, "frame"), indices.risk_cases(float(level), 1)
    series = numbers.to_numpy()[order_of(dates_of(numbers.index))].T

    # Series of like length share a chunk, so that little of it is padding.
    absent = np.isnan(series)
    chunks = _batches.chunked(np.argsort(absent.sum(axis=1), kind="stable"), series.shape[1])
    # The days before a chunk's first value are not worth copying to a worker.
    jobs = (series[rows, absent[rows].all(axis=0).argmin() :] for rows in chunks)
    task = partial(
        _fit_chunk, checks.count(min_nobs, "min_nobs"), checked_kind(cov_type, _errors.KINDS)
    )
    parts = _batches.run(task, jobs, len(chunks), workers, "columns")
    table = FitTable.blank(len(series), "")
    errors = Errors.blank(len(series))
    for rows, (fits, their_errors) in zip(chunks, parts, strict=True):
        table.put(rows, fits)
        errors.put(rows, their_errors)

    risk = _estimates.risk(table.params, table.tied_share, cases)[:, 0]
    # The mean of returns is near zero, so only other columns are worth a look.
    for row in np.flatnonzero(table.moments[:, 0] > table.moments[:, 1] / 10):
        if price_levels.lack_losses(series[row, ~absent[row]]):
            risk[row] = np.nan

    fields = table.labelled(pd.RangeIndex(len(series)))
    piled_share = fields.pop("piled_share")
    parts_of_table = [
        fields.pop("params"),
        pd.DataFrame(errors.bse, columns=[f"{name}_se" for name in _estimates.PARAMETERS]),
        *fields.values(),
        pd.DataFrame(risk, columns=["var", "es"]),
        piled_share,
        pd.Series(errors.cov_type, dtype=object, name="cov_type"),
    ]
    return pd.concat(parts_of_table, axis=1).set_axis(numbers.columns)
