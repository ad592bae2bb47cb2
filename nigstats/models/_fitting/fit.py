"""One sample with its estimate, and refits of it in the same way."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nigstats import _batches
from nigstats._data.dates import dates_of, is_series, order_of
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Newton
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Rows
from nigstats.models._fitting.estimator import Estimator


class Replicates(NamedTuple):
    """The parameters of some refits, NaN for those without an estimate."""

    params: Floats
    on_edge: int


@dataclass(frozen=True)
class Fit:
    """An estimator, one sample, and the parameters that it gave: all that refitting needs."""

    estimator: Estimator
    data: Data
    params: Floats
    labels: pd.Index | None = None  # those of the rows, which may be dates

    @cached_property
    def dates(self) -> pd.Index | None:
        """The rows' dates, if they have any."""
        return dates_of(self.labels)

    @cached_property
    def time_order(self) -> Rows | None:
        """What puts the rows in order of time, one way or the other; None if they have no order."""
        if self.data.weights is not None and self.data.weights.max() > 1:
            return None
        if self.dates is None and not is_series(self.data.values[0]):
            return None
        return order_of(self.dates)

    @cached_property
    def nobs(self) -> int:
        """The number of observations."""
        return int(self.data.counts.sum())

    @property
    def df_least_squares(self) -> int:
        """The degrees of freedom of Student's t, for a normal law with a free sigma; else 0."""
        restrictions = self.estimator.restrictions
        if not self.estimator.family.least_squares or restrictions.fixed[-1]:
            return 0
        return self.nobs - (restrictions.free.size - 1)

    @cached_property
    def residuals(self) -> Floats:
        """The values less what the regressors add, over their `Family.row_scales`."""
        family = self.estimator.family
        deviations = self.data.values[0] - family.means(self.params[None], self.data)[0]
        return deviations / family.row_scales(self.params, self.data)

    def in_time_order(self) -> Self:
        """Return the fit with its rows so ordered."""
        assert self.time_order is not None
        return replace(self, data=self.data.take(self.time_order), labels=None)

    @property
    def cost(self) -> int:
        """About how many numbers one refit keeps in memory."""
        return self.data.values.size * max(sum(self.estimator.family.widths) // 2, 1)

    def for_resamples(self) -> Self:
        """Return a fit whose refits climb from this estimate alone, if that is safe and faster."""
        estimator = self.estimator
        if (
            estimator.family.regression
            and estimator.method.is_reference
            and estimator(self.data).has_one_maximum()
        ):
            return replace(
                self, estimator=replace(estimator, method=Newton(thorough=False), start=self.params)
            )
        return self

    def refit(self, data: Data, rng: np.random.Generator | None = None) -> Replicates:
        """Fit other samples the same way."""
        estimator = self.estimator
        if rng is not None:
            estimator = replace(estimator, method=estimator.method.reseeded(rng))
        found = estimator(data)
        params = np.where((found.status == Status.OK)[:, None], found.params, np.nan)
        return Replicates(params, sum(map(bool, found.boundary)))

    def refit_rows(self, rows: Indices, rng: np.random.Generator | None = None) -> Replicates:
        """Refit to each selection of rows, of data without weights."""
        if not self.estimator.family.regression:
            return self.refit(Data(self.data.values[0, rows]), rng)
        count, size = len(rows), self.data.values.size
        cells = rows + size * np.arange(count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)
        return self.refit(self.data.reweighted(counts.astype(float)), rng)

    def refit_without(self, left_out: Floats) -> Floats:
        """Refit once for each row of `left_out`, which counts the observations to drop."""
        chunks = _batches.chunked(np.arange(len(left_out)), self.cost)
        kept = (self.data.reweighted(self.data.counts - left_out[chunk]) for chunk in chunks)
        return np.vstack([self.refit(data).params for data in kept])
