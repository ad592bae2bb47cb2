"""The NIG model's estimators other than Newton's method, behind one function."""

from typing import Any

import numpy as np
from statsmodels.base.model import LikelihoodModel

from nigstats._core import jet
from nigstats._core.blocks import Floats
from nigstats._core.parameters import Law
from nigstats._estimation import em, moments, random_search, starts
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Sample
from nigstats._estimation.solution import Solution

# statsmodels' optimisers, with tolerances on the mean log-likelihood that let them arrive.
OPTIMIZERS: dict[str, dict[str, Any]] = {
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
OPTIONS = {method: {*defaults, *_MORE_OPTIONS} for method, defaults in OPTIMIZERS.items()}
_MOST_ITERATIONS = 5000
METHODS = ("moments", "em", "random-search", *OPTIMIZERS)


class _FreeCoordinates(LikelihoodModel):
    """One sample's likelihood in standard units, with log heft, where every point is valid."""

    def __init__(self, sample: Sample) -> None:
        super().__init__(sample.values[0])
        self._sample = sample

    def _derivatives(self, coordinates: Floats) -> tuple[Floats, Floats]:
        *rest, log_heft = jet.variables(coordinates[None], curvature=True)
        point = [*rest, np.exp(log_heft)]
        _, *found = self._sample.derivatives(jet.values(point), np.zeros(1, np.intp))
        return jet.pull_back(point, *found)

    def loglike(self, params: Floats) -> float:
        return np.fmax(self._sample.loglike(_point(params)[None])[0], -np.inf)

    def score(self, params: Floats) -> Floats:
        return self._derivatives(params)[0][0]

    def hessian(self, params: Floats) -> Floats:
        return self._derivatives(params)[1][0]


def _point(coordinates: Floats) -> Floats:
    return np.append(coordinates[:-1], np.exp(coordinates[-1]))


def _optimize(
    sample: Sample, point: Floats, method: str, maxiter: int | None, options: dict[str, Any]
) -> tuple[Floats, int]:
    found = _FreeCoordinates(sample).fit(
        np.append(point[:-1], np.log(point[-1])),
        method=method,
        maxiter=maxiter or _MOST_ITERATIONS,
        disp=False,
        skip_hessian=True,
        warn_convergence=False,  # the model judges that, against the true maximum
        **OPTIMIZERS[method] | options,
    )
    counts = found.mle_retvals
    return _point(found.params), counts.get(
        "iterations", counts.get("gcalls", counts.get("nit", 0))
    )


def estimate(
    sample: Sample,
    guess: tuple[Floats, Law] | None,
    method: str,
    maxiter: int | None = None,
    seed: int | None = None,
    **options: Any,
) -> Solution:
    """Fit each sample: from the guess, else from the moment estimate, else from a robust start."""
    if method == "em" and not sample.has_constant:
        raise ValueError("EM needs a constant in exog. Add one, or use the default method.")
    points = moments.closed_form(sample)
    status = np.where(sample.unit > 0, Status.OK, Status.CONSTANT)
    steps = np.zeros(len(points), np.intp)
    lacking = np.isnan(points[:, -1]) & (status == Status.OK)
    if method == "moments":
        status[lacking] = Status.NO_MOMENTS
    elif guess is not None:
        points = sample.standard_point(*guess)
    elif lacking.any():
        points[lacking] = 0.0
        robust = starts.first(sample, starts.outline(sample.values, sample.weights))
        points[lacking, -3:] = robust[lacking]

    if method == "random-search":
        steps[:] = proposals = maxiter or random_search.PROPOSALS
        points = random_search.climb(sample, points, proposals, np.random.default_rng(seed))
    elif method != "moments":
        for row in np.flatnonzero(status == Status.OK):
            one = sample.row(row)
            points[row], steps[row] = (
                em.climb(one, points[row], maxiter or em.MOST_CYCLES)
                if method == "em"
                else _optimize(one, points[row], method, maxiter, options)
            )
    inside = np.zeros(len(points), bool)
    return Solution(sample, points, sample.loglike(points), status, steps, inside)
