"""Tables of estimates for many samples, and the windows of a series that make such samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from nigstats._core import parameters
from nigstats._estimation import information, mle, ties
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.nig import norminvgauss
from nigstats.models.family import MOMENTS

PARAMETERS = ("alpha", "beta", "mu", "delta")
# Fewer values rarely have a maximum inside the family, and say little about a tail.
DEFAULT_MIN_NOBS = 20


class FitTable(NamedTuple):
    """A row for each sample."""

    params: Floats
    bse: Floats
    moments: Floats
    llf: Floats
    nobs: Indices
    boundary: np.ndarray  # None, or the name of the limit
    reason: np.ndarray  # None, or why there is no estimate
    tied_share: Floats  # of the values, if ties drive the fit; else 0

    @classmethod
    def blank(cls, count: int, reason: str) -> "FitTable":
        """Return rows that have no estimate."""
        params, bse, moments = np.full((3, count, 4), np.nan)
        texts = np.full(count, None), np.full(count, reason, object)
        return cls(
            params,
            bse,
            moments,
            np.full(count, np.nan),
            np.zeros(count, np.intp),
            *texts,
            np.zeros(count),
        )

    def put(self, rows: Indices, part: "FitTable") -> None:
        """Overwrite some rows."""
        for whole, values in zip(self, part, strict=True):
            whole[rows] = values

    def labelled(self, index: pd.Index) -> dict[str, pd.DataFrame | pd.Series]:
        """Return each field as a pandas object."""
        columns: dict[str, Sequence[str]] = {
            "params": PARAMETERS,
            "bse": PARAMETERS,
            "moments": MOMENTS,
        }
        return {
            name: pd.DataFrame(values, index, list(columns[name]))
            if name in columns
            else pd.Series(values, index, values.dtype, name)
            for name, values in self._asdict().items()
        }


@np.errstate(all="ignore")
def risk(params: Floats, tied_share: Floats, cases: pd.MultiIndex) -> Floats:
    """Return the value at risk and the shortfall by (sample, case); NaN where ties drive a fit."""
    alpha, beta, mu, delta = np.where(tied_share[:, None] > 0, np.nan, params).T[:, :, None]
    level, horizon = (cases.get_level_values(i).to_numpy(float) for i in range(2))
    args = parameters.summed(
        horizon, *parameters.Law.from_classical(alpha, beta, mu, delta).scipy()
    )
    return np.stack(norminvgauss.bind(args, {}).both_risks(level), axis=-1)


@np.errstate(all="ignore")
def estimate(samples: Floats, min_nobs: int) -> FitTable:
    """Fit each row, in which NaN marks an absent value."""
    table = FitTable.blank(len(samples), Status.TOO_FEW.reason)
    table.nobs[:] = samples.shape[1] - np.isnan(samples).sum(axis=1)
    rows = np.flatnonzero(table.nobs >= min_nobs)
    if not rows.size:
        return table
    data = Data(samples[rows])
    found = mle.maximize(data)
    law, (covariance, _) = found.law, information.covariance(found)
    jacobian = information.Sensitivity.of(found, regression=False).classical
    fitted = FitTable(
        params=np.column_stack(law.rounded_classical()),
        bse=information.standard_errors(jacobian, covariance),
        moments=np.column_stack(law.moments()),
        llf=found.loglike,
        nobs=table.nobs[rows],
        boundary=np.array(found.boundary, object),
        reason=np.array([status.reason or None for status in Status], object)[found.status],
        tied_share=ties.driving(data, found),
    )
    failed = found.status != Status.OK
    for numbers in (fitted.params, fitted.bse, fitted.moments, fitted.llf):
        numbers[failed] = np.nan
    table.put(rows, fitted)
    return table


class Windows(NamedTuple):
    """Some windows of a series, held as one stretch of it until they are needed."""

    stretch: Floats
    ends: Indices  # one past each window's last value, within the stretch
    length: int

    def matrix(self) -> Floats:
        """Return a row for each window; one that the series cannot fill starts with NaN."""
        length = min(self.length, self.ends[-1])
        padded = np.concatenate([np.full(length, np.nan), self.stretch])
        return sliding_window_view(padded, length)[self.ends]


def windows(values: Floats, chunks: Sequence[Indices], length: int) -> Iterator[Windows]:
    """Yield the windows of each chunk."""
    for ends in chunks:
        start = max(ends[0] - length, 0)
        yield Windows(values[start : ends[-1]], ends - start, length)
