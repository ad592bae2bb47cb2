"""What a family returns when it fits a batch of samples."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from nigstats._estimation.existence import Status
from nigstats._estimation.layout import ALL
from nigstats._estimation.sample import Data
from nigstats._estimation.slopes import has_leverage
from nigstats._estimation.solution import Solution
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats, Indices
from nigstats.models._family.linearization import Linearization


@dataclass(frozen=True, kw_only=True)
class Estimate:
    """Parameters for each of k samples, and more about the first.

    A user's fit is a batch of one; a bootstrap or a jackknife needs only the parameters.
    """

    params: Floats  # (k, q)
    status: Indices  # (k,): each a `Status`
    loglike: float = -np.inf
    # Whether `params` surely attain `loglike`. Near the edge, rounding them costs likelihood.
    attained: bool = False
    steps: int = 0
    linearize: Callable[[], Linearization]  # costly, so it waits until errors are needed

    @property
    def params_or_nan(self) -> Floats:
        """The parameters, with NaN for the samples that have no estimate."""
        has_estimate = self.status == Status.OK
        return np.where(has_estimate[:, None], self.params, np.nan)

    @property
    def count_on_edge(self) -> int:
        return 0

    def has_one_maximum(self) -> bool:
        """Tell whether nothing hints at a second maximum, so that a resample's lies nearby."""
        return False

    def verdict(self) -> Verdict:
        return Verdict(Status(self.status[0]))


@dataclass(frozen=True, kw_only=True)
class SearchedEstimate(Estimate):
    """An estimate of the NIG's solver, which knows how its search went."""

    solution: Solution
    data: Data
    fixed: Mapping[str, float]

    @property
    def count_on_edge(self) -> int:
        return int(self.solution.on_edge.sum())

    def has_one_maximum(self) -> bool:
        if self.solution.restarted:
            return False
        return not has_leverage(self.solution.likelihood.sample, ALL).any()

    def verdict(self) -> Verdict:
        return Verdict.of(self.solution, self.data, self.fixed)
