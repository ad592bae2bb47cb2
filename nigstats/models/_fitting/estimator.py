"""How a model is fitted, apart from its data, so that batches of replicates are fitted alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Self

import numpy as np

from nigstats._estimation import leave_out
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Method, Newton
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats, Indices
from nigstats.models._family.base import Family
from nigstats.models._family.estimate import Estimate, SearchedEstimate
from nigstats.models._family.linearization import Linearization
from nigstats.models._fitting.methods import build_method
from nigstats.models._fitting.restrictions import Restrictions

CLOSED_FORM = "closed form"


def mle_settings(
    optimizer: str,
    start_params: Floats | None = None,
    constraints: tuple[Floats, Floats] | None = None,
    **options: object,
) -> dict[str, Any]:
    """Return the arguments of a fit as the results keep them, in plain types that can be saved.

    The constraints are R and q of R @ params = q.
    """
    return {
        "optimizer": optimizer,
        "start_params": start_params,
        "constraints": constraints,
        **options,
    }


@dataclass(frozen=True)
class AtOnlyMaximum(Linearization):
    """The linearization at a free maximum that has no rival, so that refits may start from it."""

    solution: Solution  # its coefficients are the free ones


def _linearize(best: Estimate) -> Linearization:
    """Linearize at the supremum, and keep the solver's solution if refits may start from it."""
    linear = best.linearize()
    if not (isinstance(best, SearchedEstimate) and leave_out.applies(best.solution)):
        return linear
    return AtOnlyMaximum(
        linear.params, linear.moments, linear.counts, linear.compute_influence, best.solution
    )


@dataclass(frozen=True)
class Estimator:
    """A family, the restrictions on its parameters, a method and any start values."""

    family: Family
    restrictions: Restrictions
    method: Method = Newton()  # noqa: RUF009 - frozen
    start: Floats | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)  # if it was built from those

    @classmethod
    def from_settings(cls, family: Family, settings: Mapping[str, Any]) -> Self:
        """Build the estimator that some `mle_settings` describe."""
        options = dict(settings)
        name = options.pop("optimizer")
        start = options.pop("start_params")
        constraints = options.pop("constraints")
        method = Newton() if name == CLOSED_FORM else build_method(name, options)
        if constraints is None:
            restrictions = Restrictions.none(family.n_params)
        else:
            matrix, values = constraints
            restrictions = Restrictions.of(matrix, values, family)
        return cls(family, restrictions, method, start, settings)

    @classmethod
    def unrestricted(cls, family: Family) -> Self:
        """Return the estimator that reaches the supremum over the whole family."""
        return cls(family, Restrictions.none(family.n_params))

    def reference(self) -> Self:
        """Return the estimator that reaches the supremum under the same restrictions."""
        return type(self)(self.family, self.restrictions)

    @property
    def free_coefficients(self) -> Indices:
        """The positions of the coefficients that are estimated."""
        free = self.restrictions.free
        return free[free < self.family.n_coefficients]

    @np.errstate(all="ignore")
    def estimate(self, data: Data) -> Estimate:
        """Fit each sample."""
        if not self.restrictions:
            return self.family.estimate(data, {}, self.method, self.start)
        if not self.restrictions.free.size:
            return self._all_fixed(data)
        return self._restricted(data)

    def _all_fixed(self, data: Data) -> Estimate:
        count = len(data.values)
        return Estimate(
            params=np.tile(self.restrictions.origin, (count, 1)),
            status=np.full(count, Status.OK),
            linearize=lambda: Linearization.all_fixed(self.family.n_params, data.counts),
        )

    def _restricted(self, data: Data) -> Estimate:
        """Fit designs that have a column for each free coefficient, and fill in the others."""
        fixed = self.restrictions.fixed_law_params(self.family)
        reduced_data = self.restrictions.reduce(data, self.family)
        reduced = self.family.estimate(reduced_data, fixed, self.method, None)

        def linearize() -> Linearization:
            linear = reduced.linearize()
            if not linear.has_errors:
                return Linearization.undefined(self.family.n_params, data.counts)
            return replace(linear, params=self._expanded(linear.params))

        params = self.restrictions.origin + self._expanded(reduced.params.T).T
        return replace(reduced, params=params, linearize=linearize)

    def _expanded(self, rows: Floats) -> Floats:
        """Given rows for the free coefficients and the law's parameters, return rows for all."""
        n_free = self.free_coefficients.size
        to_coefficients = self.restrictions.basis[: self.family.n_coefficients, :n_free]
        is_fixed = self.restrictions.fixed[self.family.law_slice, None]
        return np.vstack([to_coefficients @ rows[:n_free], np.where(is_fixed, 0.0, rows[n_free:])])

    @np.errstate(all="ignore")
    def estimate_and_judge(self, data: Data) -> tuple[Estimate, Verdict]:
        """Fit one sample, and judge the estimate against the supremum. Raise if there is none.

        The estimate that is returned has its own `loglike`, and the supremum's linearization.
        """
        estimate = self.estimate(data)
        best = estimate if self.method.is_reference else self.reference().estimate(data)
        if self.method.needs_maximum:
            self._check_exists(best, data)
        self._check_exists(estimate, data)

        loglike = self._loglike(estimate, data)
        verdict = replace(
            best.verdict(),
            shortfall=max(best.loglike - loglike, 0.0),
            parameters="classical" if self.family.classical else "kappa",
        )
        if not self.method.is_reference:
            verdict = replace(verdict, method=self.settings["optimizer"])
            if not verdict.converged:  # the edge is where the supremum lies, not this estimate
                verdict = replace(verdict, boundary=None)
        if not self.method.needs_maximum:  # ties drive only a likelihood
            verdict = replace(verdict, tied_share=0.0)
        return replace(estimate, loglike=loglike, linearize=partial(_linearize, best)), verdict

    def _loglike(self, estimate: Estimate, data: Data) -> float:
        if estimate.attained:
            loglike = estimate.loglike
        else:
            loglike = float(data.counts @ self.family.loglikeobs(estimate.params[0], data))
        return -np.inf if np.isnan(loglike) else loglike

    def _check_exists(self, estimate: Estimate, data: Data) -> None:
        status = Status(estimate.status[0])
        if status in (Status.OK, Status.NOT_CONVERGED):
            return
        # The fixed values are to blame if the search runs off with them, but not without them.
        if status.ran_off and self.restrictions:
            without_them = self.unrestricted(self.family).estimate(data)
            if without_them.status[0] == Status.OK:
                raise ValueError(
                    f"The fixed values lie so far from the data that {status.reason}, and no "
                    "estimate was found. Check that they suit the data's units."
                )
        raise ValueError(status.explanation)
