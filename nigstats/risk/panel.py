"""NIG fits to every column of a panel."""

from functools import partial

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches, _dates, _inputs, _labels
from nigstats._batches import Workers
from nigstats._types import Floats
from nigstats.risk import estimates
from nigstats.risk.estimates import FitTable


def _fit_chunk(min_nobs: int, series: Floats) -> FitTable:
    """Fit the rows, after sorting has gathered their gaps at the end, to be cut off."""
    ordered = np.sort(series, axis=1)
    infinite = np.isinf(ordered).any(axis=1)
    ordered[infinite] = np.nan
    longest = np.count_nonzero(~np.isnan(ordered).all(axis=0))
    table = estimates.estimate(ordered[:, :longest], min_nobs)
    table.reason[infinite] = "infinite values"
    return table


def fit_columns(
    frame: ArrayLike,
    *,
    level: float = 0.99,
    min_nobs: int = estimates.DEFAULT_MIN_NOBS,
    workers: Workers = 1,
) -> pd.DataFrame:
    """Fit the NIG law to each column, leaving out that column's own gaps.

    Parameters
    ----------
    frame : DataFrame or 2-D array
        A column for each series, with NaN where it has no value.
    level : float
        The confidence level of the risk.
    min_nobs : int
        The fewest values to fit.
    workers : int or map-like callable
        Processes (-1 for all cores), or a `map` such as an executor's.

    Returns
    -------
    DataFrame
        A row for each column: alpha, beta, mu and delta; alpha_se and so on; mean, std, skew
        and excess_kurtosis; llf, nobs, boundary, and the `reason` if there is no estimate; the
        `tied_share`, if ties drive the fit; and the long-run `var` and `es`, which are NaN for
        such a fit and for a column of prices.

    Examples
    --------
    >>> import nigstats as ns
    >>> draws = ns.norminvgauss.rvs(1, 0, size=(500, 3), random_state=0)
    >>> ns.fit_columns(draws)["nobs"].tolist()
    [500, 500, 500]
    """
    numbers, cases = _dates.numbers(frame, "frame"), _labels.risk_cases(float(level), 1)
    series, labels = numbers.to_numpy().T, numbers.columns

    # Series of like length share a chunk, so that little of it is padding.
    absent = np.isnan(series)
    chunks = _batches.chunked(np.argsort(absent.sum(axis=1), kind="stable"), series.shape[1])
    # The days before a chunk's first value are not worth copying to a worker.
    jobs = (series[rows, absent[rows].all(axis=0).argmin() :] for rows in chunks)
    task = partial(_fit_chunk, _inputs.count(min_nobs, "min_nobs"))
    parts = _batches.run(task, jobs, len(chunks), workers, "columns")
    table = FitTable.blank(len(series), "")
    for rows, part in zip(chunks, parts, strict=True):
        table.put(rows, part)
    fields = table.labelled(pd.RangeIndex(len(series)))
    risk = estimates.risk(table.params, table.tied_share, cases)[:, 0]
    for row in np.flatnonzero(table.moments[:, 0] > table.moments[:, 1] / 10):  # worth a look
        if _inputs.are_prices(series[row, ~absent[row]]):
            risk[row] = np.nan
    fields["risk"] = pd.DataFrame(risk, columns=["var", "es"])
    fields["bse"] = fields["bse"].add_suffix("_se")
    return pd.concat(fields.values(), axis=1).set_axis(labels)
