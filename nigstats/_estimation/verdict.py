"""What a user is told of how a fit ended: by scipy's `fit` and by every model alike."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from nigstats._estimation import ties
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._types import Boundary
from nigstats.exceptions import BoundaryWarning, TiesWarning

# An estimate within this of the supremum counts as having reached it.
REACHED = 1e-5
# The parameters of a law without a mean are so extreme that rounding them can cost more.
_REACHED_WITHOUT_MEAN = 1e-2
# On the edge, a law describes the spread poorly if its std and the sample's differ by this factor.
_STD_MISMATCH = 1.15

_NO_MEAN = (
    "The likelihood has no maximum inside the NIG family: it rises as the censored tail grows "
    "heavier, towards a law without a mean. Trust the fit only within the range of the data. A "
    "regression's slopes hold, but its constant and the law's moments only stand for that limit."
)
_JOINT_NOT_CONVERGED = (
    "The search did not reach a maximum. Look for rows that are tied in many columns, as on one "
    "market's holidays."
)


@dataclass(frozen=True)
class Verdict:
    """How the estimate that a user gets stands to the supremum of the likelihood."""

    status: Status  # of the search for the supremum
    boundary: Boundary = None
    shortfall: float = 0.0  # of the estimate's log-likelihood
    method: str | None = None  # what made the estimate, if that search did not
    parameters: Literal["classical", "kappa", "joint"] = "classical"  # those that the user sees
    std_ratio: float = 1.0  # on the edge: the sample's std over the fitted law's
    is_censored: bool = False
    tied_share: float = 0.0  # see `ties.driving`
    piled_share: float = 0.0  # see `ties.piled`

    @classmethod
    def of(cls, solution: Solution, data: Data, fixed: Mapping[str, float]) -> Self:
        """Judge the search for the maximum of one sample."""
        boundary = solution.boundary[0]
        seen = data.values
        std_ratio = 1.0
        if data.censoring is not None:
            seen = np.where(data.censoring, np.nan, data.values)
        elif boundary is not None:
            std_ratio = float(solution.std_ratio[0])
        return cls(
            Status(solution.status[0]),
            boundary,
            std_ratio=std_ratio,
            is_censored=data.censoring is not None,
            tied_share=float(ties.driving(data, solution, fixed)[0]),
            piled_share=float(ties.piled(seen, data.weights)[0]),
        )

    @property
    def converged(self) -> bool:
        """Whether the estimate attains the supremum."""
        tolerance = _REACHED_WITHOUT_MEAN if self.boundary == "no_mean" else REACHED
        return self.status == Status.OK and self.shortfall <= tolerance

    @property
    def notes(self) -> list[str]:
        """All that a summary should say."""
        return self._tie_notes() + self.ending_notes()

    def ending_notes(self) -> list[str]:
        """Say where the search ended, unless that was at a maximum inside the family."""
        notes = []
        if self.boundary:
            notes.append(self._edge_note())
        if not self.converged:
            notes.append(self.shortfall_note())
        return notes

    def warn(self, if_short: type[Warning] | None, stacklevel: int) -> None:
        """Warn of ties and of the edge; and of falling short, if that has a category."""
        self.warn_of_ties(stacklevel + 1)
        category = BoundaryWarning if self.boundary else if_short
        notes = self.ending_notes()
        if notes and category is not None:
            warnings.warn(" ".join(notes), category, stacklevel=stacklevel + 1)

    def warn_of_ties(self, stacklevel: int) -> None:
        for note in self._tie_notes():
            warnings.warn(note, TiesWarning, stacklevel=stacklevel + 1)

    def _tie_notes(self) -> list[str]:
        return ties.notes(self.tied_share, self.piled_share)

    def shortfall_note(self) -> str:
        """Say why an estimate that has not converged is below the supremum."""
        if self.parameters == "joint":
            return _JOINT_NOT_CONVERGED
        if self.status != Status.OK:
            return self.status.explanation
        if np.isnan(self.shortfall):  # even the supremum's log-likelihood is -inf
            return Status.NOT_CONVERGED.explanation
        if self.method is None:
            return (
                f"The estimate is {self.shortfall:.2g} below the supremum of the log-likelihood, "
                "which lies nearer to |beta| = alpha than double precision can express. Look for "
                "values, or fixed parameters, that are many orders of magnitude out of line; or "
                "take logs of the data."
            )
        return (
            f"This estimate, by {self.method}, is {self.shortfall:.3g} below the maximum of "
            "the log-likelihood, so the maximum's standard errors do not apply to it. Use "
            ".bootstrap() for its own, or fit with the default method."
        )

    def _edge_note(self) -> str:
        if self.parameters == "joint":
            return self._joint_edge_note()
        if self.boundary == "no_mean":
            return _NO_MEAN
        if self.boundary == "normal":
            limit = "a normal law."
        else:
            limit = (
                "a shifted or mirrored inverse Gaussian law. That law ends on one side, and gives "
                "no probability to values beyond."
            )
        if self.parameters == "classical":
            errors = "The NIG parameters only stand for that limit and have no standard errors."
        else:
            errors = "There kappa is 0, and has no standard error."
        return (
            "The likelihood has no maximum inside the NIG family: its supremum lies on the edge, "
            f"at {limit} {errors} {self._advice_on_edge()}"
        )

    def _advice_on_edge(self) -> str:
        if self.is_censored:
            return (
                "The censored tails may be much heavier than this law's, so trust it only within "
                "the range of the data. Its moments have no standard errors."
            )
        if self.std_ratio > _STD_MISMATCH:
            return (
                f"The sample's std is {self.std_ratio:.2f} times the fitted law's: one tail is "
                "heavier than any NIG law's, so the fit understates that tail and the std. Take "
                "logs of the data, or fit that tail with a Pareto law."
            )
        if self.std_ratio < 1 / _STD_MISMATCH:
            return (
                f"The sample's std is only {self.std_ratio:.2f} times the fitted law's, so the law "
                "describes the sample's spread poorly. Look at plot_qq before you use its long "
                "tail."
            )
        return "A longer sample usually moves the estimate inside."

    def _joint_edge_note(self) -> str:
        if self.boundary == "normal":
            limit = "the normal law"
        else:
            limit = "a law under which one portfolio has a largest gain or loss"
        return (
            f"The supremum of the likelihood lies on the edge of the NIG family, at {limit}. That "
            "is the best law of the family for these rows, but it may rule out values that can "
            "occur. A longer sample usually moves the estimate inside."
        )
