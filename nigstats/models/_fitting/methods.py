"""The methods that `fit` takes by name, with statsmodels' optimisers among them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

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

MethodName = Literal[
    "newton",
    "moments",
    "em",
    "random-search",
    "nm",
    "bfgs",
    "lbfgs",
    "powell",
    "cg",
    "ncg",
    "basinhopping",
    "minimize",
]
_OUR_METHODS: dict[str, Callable[..., Method]] = {
    "newton": Newton,
    "moments": MethodOfMoments,
    "em": EM,
    "random-search": RandomSearch,
}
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
# What else callers may set on any of them; statsmodels would let a mistyped keyword pass.
_SHARED_OPTIONS = {"callback", "maxfun", "norm", "m", "T", "stepsize", "min_method", "tol"}
_MOST_ITERATIONS = 5000


class OptimizerOptions(TypedDict, total=False):
    """The options of statsmodels' optimisers, for type checkers."""

    xtol: float
    ftol: float
    gtol: float
    pgtol: float
    factr: float
    avextol: float
    niter: int
    maxfun: int
    norm: float
    m: int
    T: float
    stepsize: float
    min_method: str
    tol: float


def build_method(name: str, options: Mapping[str, Any]) -> Method:
    """Build a method from its name and options."""
    check_options(name, options)
    if name in _OUR_METHODS:
        return _OUR_METHODS[name](**options)
    passed_on = dict(options)
    maxiter = passed_on.pop("maxiter", None)
    return _Optimizer(maxiter, name, passed_on)


def check_options(name: str, options: Mapping[str, object]) -> None:
    """Raise unless a method takes all these options."""
    known = {"maxiter"}
    if name in _OPTIMIZERS:
        known |= _OPTIMIZERS[name].keys() | _SHARED_OPTIONS
    if name == "random-search":
        known.add("seed")
    if unknown := options.keys() - known:
        message = f"fit(method={name!r}) got unknown keywords: {sorted(unknown)}."
        if "callback" in unknown:
            message += " Only statsmodels' optimisers, such as 'bfgs', call back."
        raise TypeError(message)


@dataclass(frozen=True)
class _Optimizer(OneAtATime):
    """One of statsmodels' optimisers."""

    name: str = "bfgs"
    options: Mapping[str, Any] = field(default_factory=dict)

    def improve_one(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        model = _Unbounded(likelihood)
        results = model.fit(
            model.coordinates_of(point),
            method=self.name,
            maxiter=self.maxiter or _MOST_ITERATIONS,
            disp=False,
            skip_hessian=True,
            warn_convergence=False,  # the verdict judges that, against the true maximum
            **{**_OPTIMIZERS[self.name], **self.options},
        )
        return np.array(model.point_at(results.params)), _count_steps(results.mle_retvals)


def _count_steps(retvals: Mapping[str, Any]) -> int:
    """Return the number of steps, which each optimiser reports under a name of its own."""
    for name in ("iterations", "gcalls", "nit"):
        if name in retvals:
            return retvals[name]
    return 0


class _Unbounded(LikelihoodModel):
    """One sample's likelihood, in coordinates of which every value is valid.

    They are the solver's point, with the log of its tail parameter, which must be positive.
    """

    def __init__(self, likelihood: OneLaw) -> None:
        super().__init__(likelihood.sample.values[0])
        self._likelihood = likelihood
        self._tail = likelihood.layout.tail.start

    def coordinates_of(self, point: Floats) -> Floats:
        coordinates = point.copy()
        coordinates[self._tail] = np.log(point[self._tail])
        return coordinates

    def point_at(self, coordinates: Real) -> list[Real]:
        """Invert `coordinates_of`; takes jets."""
        point = list(coordinates)
        point[self._tail] = np.exp(point[self._tail])
        return point

    def _derivatives(self, coordinates: Floats) -> tuple[Floats, Floats]:
        point = self.point_at(jet.variables(coordinates[None], curvature=True))
        only_sample = np.zeros(1, np.intp)
        _, gradient, hessian = self._likelihood.derivatives(jet.values(point), only_sample)
        return jet.pull_back(point, gradient, hessian)

    def loglike(self, params: Floats) -> float:
        (value,) = self._likelihood.values(np.array([self.point_at(params)], float))
        return -np.inf if np.isnan(value) else value

    def score(self, params: Floats) -> Floats:
        gradient, _ = self._derivatives(params)
        return gradient[0]

    def hessian(self, params: Floats) -> Floats:
        _, hessian = self._derivatives(params)
        return hessian[0]
