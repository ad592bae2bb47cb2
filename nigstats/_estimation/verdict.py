"""How a search ended: inside the family, on its edge, or short of the supremum."""

from typing import NamedTuple

import numpy as np

from nigstats._estimation.existence import Status
from nigstats._types import Boundary

# An estimate within this of the supremum counts as having reached it.
REACHED = 1e-5
# On the edge, a sample whose std is this many times the fitted law's has too heavy a tail.
_TOO_HEAVY = 1.15


class Verdict(NamedTuple):
    """How the estimate that a user gets stands to the supremum of the likelihood."""

    status: Status  # of the search for the supremum
    boundary: Boundary
    shortfall: float
    method: str | None = None  # what made the estimate, if that search did not
    std_ratio: float = 1.0  # on the edge: the sample's std over the fitted law's

    @property
    def converged(self) -> bool:
        """Whether the estimate attains the supremum."""
        return self.status == Status.OK and self.shortfall <= REACHED

    def notes(self, *, classical: bool = True) -> list[str]:
        """Say what a user should know; `classical` parameters are infinite on the edge."""
        found = [_edge_note(self.boundary, classical, self.std_ratio)] if self.boundary else []
        if self.status != Status.OK:
            found.append(self.status.explanation)
        elif np.isnan(self.shortfall):  # even the supremum's log-likelihood is -inf
            found.append(Status.NOT_CONVERGED.explanation)
        elif not self.converged and self.method is None:
            found.append(
                f"The estimate is {self.shortfall:.2g} below the supremum of the log-likelihood, "
                "which lies nearer to |beta| = alpha than double precision can express. Look for "
                "values, or fixed parameters, that are many orders of magnitude out of line; or "
                "take logs of the data."
            )
        elif not self.converged:
            found.append(
                f"This estimate, by {self.method}, is {self.shortfall:.3g} below the maximum of "
                "the log-likelihood, so the maximum's standard errors do not apply to it. Use "
                ".bootstrap() for its own, or fit with the default method."
            )
        return found


def _edge_note(boundary: str, classical: bool, std_ratio: float) -> str:
    opening = "The likelihood has no maximum inside the NIG family: its supremum lies on the edge"
    if boundary == "normal":
        sentences = [f"{opening}, at a normal law."]
    else:
        sentences = [
            f"{opening}, at a shifted or mirrored inverse Gaussian law. That law ends on one side, "
            "and gives no probability to values beyond."
        ]
    if classical:
        sentences.append(
            "The NIG parameters only stand for that limit and have no standard errors."
        )
    else:
        sentences.append("There kappa is 0, and has no standard error.")
    if std_ratio > _TOO_HEAVY:
        sentences.append(
            f"The sample's std is {std_ratio:.2f} times the fitted law's: one tail is heavier than "
            "any NIG law's, so the fit understates that tail and the std. Take logs of the data, "
            "or fit that tail with a Pareto law."
        )
    elif std_ratio < 1 / _TOO_HEAVY:
        sentences.append(
            f"The sample's std is only {std_ratio:.2f} times the fitted law's, so the law "
            "describes the sample's spread poorly. Look at plot_qq before you use its long tail."
        )
    else:
        sentences.append("A longer sample usually moves the estimate inside.")
    return " ".join(sentences)
