"""Tables of estimates for many samples, and the windows of a series that make such samples."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from nigstats._core import parameters
from nigstats._estimation import mle, ties
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss
from nigstats.models._family.linearization import MOMENTS

PARAMETERS = ("alpha", "beta", "mu", "delta")
# Fewer values rarely have a maximum inside the family, and say little about a tail.
DEFAULT_MIN_NOBS = 20


class FitTable(NamedTuple):
    """A row for each sample."""

    params: Floats
    moments: Floats
    llf: Floats
    nobs: Indices
    boundary: np.ndarray  # None, or the name of the limit
    reason: np.ndarray  # None, or why there is no estimate
    tied_share: Floats  # of the values, if ties drive the fit; else 0
    piled_share: Floats  # of the values, if they pile up at a limit; else 0

    @classmethod
    def blank(cls, count: int, reason: str) -> "FitTable":
        """Return rows that have no estimate."""
        return cls(
            params=np.full((count, len(PARAMETERS)), np.nan),
            moments=np.full((count, len(MOMENTS)), np.nan),
            llf=np.full(count, np.nan),
            nobs=np.zeros(count, np.intp),
            boundary=np.full(count, None),
            reason=np.full(count, reason, object),
            tied_share=np.zeros(count),
            piled_share=np.zeros(count),
        )

    @property
    def params_inside(self) -> Floats:
        """The parameters, with NaN for fits on the edge, which have no standard errors."""
        return np.where(pd.isna(self.boundary)[:, None], self.params, np.nan)

    def put(self, rows: Indices, part: "FitTable") -> None:
        """Overwrite some rows."""
        for whole, values in zip(self, part, strict=True):
            whole[rows] = values

    def labelled(self, index: pd.Index) -> dict[str, pd.DataFrame | pd.Series]:
        """Return each field as a pandas object."""
        columns: dict[str, Sequence[str]] = {"params": PARAMETERS, "moments": MOMENTS}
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
    return np.stack(var_and_es(norminvgauss, args, level), axis=-1)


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
    law = found.law
    fitted = FitTable(
        params=np.column_stack(law.rounded_classical()),
        moments=np.column_stack(law.moments()),
        llf=found.loglike,
        nobs=table.nobs[rows],
        boundary=np.array(found.boundary, object),
        reason=np.array([status.reason or None for status in Status], object)[found.status],
        tied_share=ties.driving(data, found),
        piled_share=ties.piled(data.values),
    )
    failed = found.status != Status.OK
    for numbers in (fitted.params, fitted.moments, fitted.llf):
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
