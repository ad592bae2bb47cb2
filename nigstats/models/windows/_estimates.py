"""The estimates and the risk of many samples at once, whether they are windows or columns."""

from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from nigstats._core import parameters
from nigstats._estimation import mle, ties
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss
from nigstats.models._family.linearization import MOMENTS

# The standard errors that a user can name for a batch.
BatchCovType = Literal["nonrobust", "blocks"]

PARAMETERS = ("alpha", "beta", "mu", "delta")
# Fewer values rarely have a maximum inside the family, and say little about a tail.
DEFAULT_MIN_NOBS = 20


class BatchEstimates(NamedTuple):
    """The NIG fits to a batch of samples, with a row for each."""

    params: Floats
    moments: Floats
    llf: Floats
    nobs: Indices
    boundary: np.ndarray  # None, or the name of the limit
    reason: np.ndarray  # None, or why there is no estimate
    tied_share: Floats  # of the values, if ties drive the fit; else 0
    piled_share: Floats  # of the values, if they pile up at a limit; else 0

    @classmethod
    def blank(cls, count: int, reason: str) -> Self:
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

    def put(self, rows: Indices, part: Self) -> None:
        """Overwrite some rows."""
        for whole, values in zip(self, part, strict=True):
            whole[rows] = values

    def params_frame(self, index: pd.Index) -> pd.DataFrame:
        """Return the parameters with labels."""
        return pd.DataFrame(self.params, index, list(PARAMETERS))

    def moments_frame(self, index: pd.Index) -> pd.DataFrame:
        """Return the moments with labels."""
        return pd.DataFrame(self.moments, index, list(MOMENTS))

    def series(self, field: str, index: pd.Index) -> pd.Series:
        """Return any other field with labels. Its dtype is kept, or None would become NaN."""
        values = getattr(self, field)
        return pd.Series(values, index, dtype=values.dtype, name=field)


@np.errstate(all="ignore")
def estimate(samples: Floats, min_nobs: int) -> BatchEstimates:
    """Fit each row, in which NaN marks an absent value."""
    estimates = BatchEstimates.blank(len(samples), Status.TOO_FEW.reason)
    estimates.nobs[:] = samples.shape[1] - np.isnan(samples).sum(axis=1)
    rows = np.flatnonzero(estimates.nobs >= min_nobs)
    if not rows.size:
        return estimates
    data = Data(samples[rows])
    solution = mle.maximize(data)
    law = solution.law
    reason_by_status = np.array([status.reason or None for status in Status], object)
    fitted = BatchEstimates(
        params=np.column_stack(law.rounded_classical()),
        moments=np.column_stack(law.moments()),
        llf=solution.loglike,
        nobs=estimates.nobs[rows],
        boundary=np.array(solution.boundary, object),
        reason=reason_by_status[solution.status],
        tied_share=ties.driving(data, solution),
        piled_share=ties.piled(data.values),
    )
    failed = solution.status != Status.OK
    for numbers in (fitted.params, fitted.moments, fitted.llf):
        numbers[failed] = np.nan
    estimates.put(rows, fitted)
    return estimates


@np.errstate(all="ignore")
def risk(params: Floats, tied_share: Floats, cases: pd.MultiIndex) -> Floats:
    """Return the risk by (sample, case, var or es); NaN where ties drive a fit."""
    trusted = np.where(tied_share[:, None] > 0, np.nan, params)
    alpha, beta, mu, delta = trusted.T[:, :, None]  # columns, which broadcast against the cases
    levels = cases.get_level_values("level").to_numpy(float)
    horizons = cases.get_level_values("horizon").to_numpy(float)
    one_period = parameters.Law.from_classical(alpha, beta, mu, delta).scipy()
    over_horizons = parameters.summed(horizons, *one_period)
    return np.stack(var_and_es(norminvgauss, over_horizons, levels), axis=-1)
