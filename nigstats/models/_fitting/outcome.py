"""What a call of `fit` asks for, and what it finds."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import numpy as np
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from nigstats._estimation import ties
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Newton
from nigstats._estimation.sample import Data
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats
from nigstats.exceptions import BoundaryWarning, TiesWarning
from nigstats.models._family.base import Family
from nigstats.models._family.linearization import Inference
from nigstats.models._fitting.estimator import Estimator
from nigstats.models._fitting.methods import method_of
from nigstats.models._fitting.restrictions import Restrictions

CLOSED_FORM = "closed form"


@dataclass(frozen=True)
class Settings:
    """The arguments of a fit, in plain types that can be saved."""

    method: str
    options: Mapping[str, Any] = field(default_factory=dict)
    start: Floats | None = None
    constraints: tuple[Floats, Floats] | None = None  # R and q of R @ params = q

    def estimator(self, family: Family) -> Estimator:
        """Return the estimator that they describe."""
        method = Newton() if self.method == CLOSED_FORM else method_of(self.method, self.options)
        if self.constraints is None:
            return Estimator(family, Restrictions.none(family.own.stop), method, self.start)
        return Estimator(family, Restrictions.of(*self.constraints, family), method, self.start)

    def as_dict(self) -> dict[str, Any]:
        """Return them as statsmodels' `mle_settings`."""
        return {
            "optimizer": self.method,
            "start_params": self.start,
            "constraints": self.constraints,
            **self.options,
        }

    @classmethod
    def from_dict(cls, mle_settings: Mapping[str, Any]) -> Self:
        """Invert `as_dict`."""
        rest = dict(mle_settings)
        method, start, constraints = map(rest.pop, ("optimizer", "start_params", "constraints"))
        return cls(method, rest, start, constraints)


class Outcome(NamedTuple):
    """One sample's estimate, judged against the supremum of its likelihood."""

    settings: Settings
    estimator: Estimator
    params: Floats
    llf: float
    steps: int
    verdict: Verdict
    tied_share: float
    piled_share: float
    inference: Callable[[], Inference] | None  # None unless the estimate is the maximum

    @property
    def notes(self) -> list[str]:
        """What the summary should say of it."""
        return ties.notes(self.tied_share, self.piled_share) + self.verdict.notes(
            classical=self.estimator.family.classical
        )

    def announce(self, stacklevel: int) -> None:
        """Warn of whatever the user did not ask for."""
        for note in ties.notes(self.tied_share, self.piled_share):
            warnings.warn(note, TiesWarning, stacklevel=stacklevel)
        verdict = self.verdict
        if verdict.boundary or (self.estimator.method.seeks_maximum and not verdict.converged):
            notes = verdict.notes(classical=self.estimator.family.classical)
            category = BoundaryWarning if verdict.boundary else ConvergenceWarning
            warnings.warn(" ".join(notes), category, stacklevel=stacklevel)


def _why_no_estimate(status: Status, estimator: Estimator, data: Data) -> str:
    """Blame the fixed values if the search ran off with them, but does not without them."""
    if status.ran_off and estimator.restrictions:
        unrestricted = Settings("newton").estimator(estimator.family)
        if unrestricted(data).status[0] == Status.OK:
            return (
                f"The fixed values lie so far from the data that {status.reason}, and no estimate "
                "was found. Check that they suit the data's units."
            )
    return status.explanation


@np.errstate(all="ignore")
def assess(settings: Settings, family: Family, data: Data) -> Outcome:
    """Fit one sample, or raise if it has no estimate."""
    estimator = settings.estimator(family)
    method, found = estimator.method, estimator(data)
    best = found if method.is_reference else estimator.reference()(data)
    for status in (*(best.status if method.needs_maximum else ()), *found.status):
        if status not in (Status.OK, Status.NOT_CONVERGED):
            raise ValueError(_why_no_estimate(Status(status), estimator, data))

    params = found.params[0]
    llf = found.supremum if found.attained else float(data.counts @ family.loglikeobs(params, data))
    llf = -np.inf if np.isnan(llf) else llf
    verdict = Verdict(
        Status(best.status[0]),
        best.boundary[0],
        max(best.supremum - llf, 0.0),
        None if method.is_reference else settings.method,
        best.std_ratio() if best.boundary[0] else 1.0,
    )
    if not (verdict.converged or method.is_reference):
        verdict = verdict._replace(boundary=None)
    tied_share = best.tied_share() if method.needs_maximum else 0.0
    piled_share = best.piled_share()
    inference = best.inference if verdict.converged else None
    return Outcome(
        settings, estimator, params, llf, found.steps, verdict, tied_share, piled_share, inference
    )
