"""The methods that `fit` takes by name, with statsmodels' optimisers among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from statsmodels.base.model import LikelihoodModel

from nigstats._core import jet
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.methods import (
    EM,
    Method,
    MethodOfMoments,
    Newton,
    OneAtATime,
    RandomSearch,
)
from nigstats._types import Floats, Real

# statsmodels' optimisers, with tolerances on the mean log-likelihood that let them arrive.
_OPTIMIZERS: dict[str, dict[str, float]] = {
    "nm": {"xtol": 1e-7, "ftol": 1e-13},
    "bfgs": {"gtol": 1e-9},
    "lbfgs": {"pgtol": 1e-9, "factr": 10.0},
    "powell": {"xtol": 1e-8, "ftol": 1e-14},
    "cg": {"gtol": 1e-9},
    "ncg": {"avextol": 1e-10},
    "basinhopping": {"niter": 10},
    "minimize": {},
}
# What else callers may set; statsmodels would let a mistyped keyword pass.
_MORE_OPTIONS = {"callback", "maxfun", "norm", "m", "T", "stepsize", "min_method", "tol"}
_MOST_ITERATIONS = 5000


class _Unbounded(LikelihoodModel):
    """One sample's likelihood in standard units, with log heft, where every point is valid."""

    def __init__(self, likelihood: OneLaw) -> None:
        super().__init__(likelihood.sample.values[0])
        self._likelihood = likelihood

    def point(self, coordinates: Real, function: np.ufunc = np.exp) -> list[Real]:
        """Map coordinates to a point, or back with `np.log`; takes jets."""
        point, tail = list(coordinates), self._likelihood.layout.tail.start
        point[tail] = function(point[tail])
        return point

    def _derivatives(self, coordinates: Floats) -> tuple[Floats, Floats]:
        point = self.point(jet.variables(coordinates[None], curvature=True))
        _, *found = self._likelihood.derivatives(jet.values(point), np.zeros(1, np.intp))
        return jet.pull_back(point, *found)

    def loglike(self, params: Floats) -> float:
        return np.fmax(self._likelihood.values(np.array([self.point(params)]))[0], -np.inf)

    def score(self, params: Floats) -> Floats:
        return self._derivatives(params)[0][0]

    def hessian(self, params: Floats) -> Floats:
        return self._derivatives(params)[1][0]


@dataclass(frozen=True)
class Optimizer(OneAtATime):
    """One of statsmodels' optimisers."""

    name: str = "bfgs"
    options: Mapping[str, Any] = field(default_factory=dict)

    def climb(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        """See `OneAtATime`."""
        model = _Unbounded(likelihood)
        found = model.fit(
            np.array(model.point(point, np.log)),
            method=self.name,
            maxiter=self.maxiter or _MOST_ITERATIONS,
            disp=False,
            skip_hessian=True,
            warn_convergence=False,  # the verdict judges that, against the true maximum
            **{**_OPTIMIZERS[self.name], **self.options},
        )
        counts = found.mle_retvals
        steps = counts.get("iterations", counts.get("gcalls", counts.get("nit", 0)))
        return np.array(model.point(found.params)), steps


def _optimizer(name: str, maxiter: int | None = None, **options: Any) -> Optimizer:
    return Optimizer(maxiter, name, options)


# For each name: what builds the method, and the options that it takes beside `maxiter`.
METHODS: dict[str, tuple[Callable[..., Method], set[str]]] = {
    "newton": (Newton, set()),
    "moments": (MethodOfMoments, set()),
    "em": (EM, set()),
    "random-search": (RandomSearch, {"seed"}),
    **{
        name: (partial(_optimizer, name), {*own, *_MORE_OPTIONS})
        for name, own in _OPTIMIZERS.items()
    },
}


def method_of(name: str, options: Mapping[str, Any]) -> Method:
    """Build a method from its name and options."""
    build, known = METHODS[name]
    if unknown := options.keys() - known - {"maxiter"}:
        hint = " Only statsmodels' optimisers, such as 'bfgs', call back." * ("callback" in unknown)
        raise TypeError(f"fit(method={name!r}) got unknown keywords: {sorted(unknown)}.{hint}")
    return build(**options)
