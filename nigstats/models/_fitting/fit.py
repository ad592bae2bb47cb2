"""One sample with its estimate, and refits of it in the same way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from nigstats._data.collinearity import needs_a_cluster
from nigstats._data.dates import dates_of, is_series, members_of, order_of
from nigstats._estimation.methods import Newton
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Rows
from nigstats.models._family.base import Family
from nigstats.models._family.estimate import Estimate
from nigstats.models._fitting.estimator import Estimator
from nigstats.models._fitting.restrictions import Restrictions

# A time series may end with a few waits that are still running, but hardly with this many.
_MANY_CENSORED = 10


@dataclass(frozen=True)
class Fit:
    """An estimator, one sample, and the parameters that it gave: all that refitting needs."""

    estimator: Estimator
    data: Data
    params: Floats
    labels: pd.Index | None  # those of the rows, which may be dates
    has_regressors: bool  # whether any design is more than a constant

    @property
    def family(self) -> Family:
        return self.estimator.family

    @property
    def restrictions(self) -> Restrictions:
        return self.estimator.restrictions

    @cached_property
    def nobs(self) -> int:
        return int(self.data.counts.sum())

    @property
    def df_least_squares(self) -> int:
        """The degrees of freedom of Student's t, for a normal law with a free sigma; else 0."""
        if not self.family.least_squares:
            return 0
        is_sigma_fixed = self.restrictions.fixed[-1]
        free_means = self.restrictions.free.size - 1
        return 0 if is_sigma_fixed else self.nobs - free_means

    @cached_property
    def residuals(self) -> Floats:
        """The values less what the regressors add, over their `Family.row_scales`."""
        explained = self.family.linear_predictor(self.params[None], self.data)[0]
        return (self.data.values[0] - explained) / self.family.row_scales(self.params, self.data)

    @cached_property
    def dates(self) -> pd.Index | None:
        return dates_of(self.labels)

    @cached_property
    def members(self) -> Indices | None:
        """The number of each row's firm or other member; None unless the rows are a panel."""
        return members_of(self.labels)

    @cached_property
    def time_order(self) -> Rows | None:
        """What puts the rows in order of time, one way or the other; None if they have no order."""
        if self.data.weights is not None and self.data.weights.max() > 1:
            return None
        if self.dates is None and self._is_sorted:
            return None
        return order_of(self.dates)

    @property
    def _is_sorted(self) -> bool:
        """Whether the rows are arranged by their values, or by which of them are censored."""
        if not is_series(self.data.values[0]):
            return True
        if self.data.censoring is None:
            return False
        marks = np.sign(self.data.censoring)
        return bool(np.count_nonzero(marks) >= _MANY_CENSORED and not is_series(marks))

    def in_time_order(self) -> Self:
        """Return the fit with its rows so ordered."""
        assert self.time_order is not None
        return replace(self, data=self.data.take(self.time_order), labels=None)

    @property
    def cost(self) -> int:
        """About how many numbers one refit keeps in memory."""
        return self.data.values.size * max(self.family.n_coefficients // 2, 1)

    def can_do_without_any(self, clusters: Indices) -> bool:
        """Tell whether every coefficient still has an estimate if any one cluster is left out."""
        designs = (self.data.mean, self.data.scale, self.data.skew)
        return not any(
            needs_a_cluster(design, clusters) for design in designs if design is not None
        )

    def for_resamples(self) -> Self:
        """Return a fit whose refits start from this estimate alone, if that is safe and faster."""
        estimator = self.estimator
        could_save_time = self.family.is_regression and estimator.method.is_reference
        if not (could_save_time and estimator.estimate(self.data).has_one_maximum()):
            return self
        from_here = replace(estimator, method=Newton(thorough=False), start=self.params)
        return replace(self, estimator=from_here)

    def refit(self, data: Data, rng: np.random.Generator | None = None) -> Estimate:
        """Fit other samples the same way."""
        estimator = self.estimator
        if rng is not None:
            estimator = replace(estimator, method=estimator.method.reseeded(rng))
        return estimator.estimate(data)

    def refit_rows(self, rows: Indices, rng: np.random.Generator | None = None) -> Estimate:
        """Refit to each selection of rows, of data whose weights, if any, are 1."""
        if self.data._replace(weights=None).is_plain:
            return self.refit(Data(self.data.values[0, rows]), rng)
        # A batch shares its designs and its censoring, so each selection becomes a row of weights.
        size = self.data.values.size
        counts = np.array([np.bincount(selection, minlength=size) for selection in rows], float)
        return self.refit(self.data.reweighted(counts), rng)

    def refit_without(self, left_out: Floats) -> Estimate:
        """Refit once for each row of `left_out`, which counts the observations to drop."""
        kept = self.data.counts - left_out
        if self.data.is_plain and np.ptp(kept.sum(axis=1)) == 0:
            # Shorter samples are faster than weighted ones, but a batch's must be equally long.
            _, rows = np.nonzero(kept)
            return self.refit_rows(rows.reshape(len(kept), -1))
        return self.refit(self.data.reweighted(kept))
