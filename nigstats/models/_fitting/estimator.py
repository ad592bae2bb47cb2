"""How a model is fitted, apart from its data, so that batches of replicates are fitted alike."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nigstats._estimation.methods import Method, Newton
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices
from nigstats.models._family.base import Estimate, Family
from nigstats.models._family.linearization import Inference
from nigstats.models._fitting.restrictions import Restrictions


@dataclass(frozen=True)
class Estimator:
    """A family, the restrictions on its parameters, a method and any start values."""

    family: Family
    restrictions: Restrictions
    method: Method = Newton()  # noqa: RUF009 - frozen
    start: Floats | None = None

    @property
    def free_coefficients(self) -> Indices:
        """The places of the coefficients that are estimated."""
        free = self.restrictions.free
        return free[free < self.family.own.start]

    def reference(self) -> Self:
        """Return the estimator that reaches the supremum."""
        return type(self)(self.family, self.restrictions)

    @np.errstate(all="ignore")
    def __call__(self, data: Data) -> Estimate:
        """Fit each sample."""
        family, restrictions = self.family, self.restrictions
        if not restrictions:
            return family.estimate(data, {}, self.method, self.start)
        count, size = data.values.shape
        if not restrictions.free.size:
            scores = np.empty((size, 0))
            nothing = Inference(np.eye(0), restrictions.basis, np.empty((4, 0)), lambda: scores)
            params = np.tile(restrictions.origin, (count, 1))
            return Estimate(params, np.zeros(count, np.intp), [None] * count, lambda: nothing)

        reduced = restrictions.reduce(data, family)
        found = family.estimate(reduced, restrictions.own(family), self.method, None)
        # The family reports the free coefficients, and then all of its own parameters.
        coefficients, own = self.free_coefficients.size, family.own
        spread = restrictions.basis[: own.start, :coefficients]
        held = restrictions.fixed[own, None]

        def expanded(rows: Floats) -> Floats:
            return np.vstack(
                [spread @ rows[:coefficients], np.where(held, 0.0, rows[coefficients:])]
            )

        def inference() -> Inference:
            inner = found.inference()
            return inner._replace(params=expanded(inner.params))

        params = restrictions.origin + expanded(found.params.T).T
        return found._replace(params=params, inference=inference)
