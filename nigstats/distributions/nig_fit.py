"""`norminvgauss.fit`: scipy's calling conventions over the package's solver."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

from nigstats._core.parameters import Law
from nigstats._data import arrays
from nigstats._estimation import mle, moments
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import MethodOfMoments
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats
from nigstats.distributions import keywords
from nigstats.distributions._scipy_private import loglike, values_and_extents
from nigstats.distributions.keywords import FitKeywords
from nigstats.exceptions import BoundaryWarning

type Observations = ArrayLike | stats.CensoredData
type ScipyParams = tuple[float, ...]  # a, b, loc and scale

# Only with a - |b| below this share of a can rounding cost a noticeable likelihood.
_NARROW_GAP = 1e-10
# An estimate further than this below the maximum is a different law, not a rounded one.
_SLACK = 1e-2


def fit(law: Any, data: Observations, args: tuple[Any, ...], kwds: dict[str, Any]) -> ScipyParams:
    """Do the work of `norminvgauss.fit`, whose arguments these are."""
    request = keywords.read(law, args, kwds)
    fixed = request.fixed
    if "a" in fixed and "b" in fixed:
        law._valid_shapes(fixed["a"], fixed["b"])
    sample = _read(data)
    is_censored = sample.censoring is not None
    if request.by_moments and is_censored:
        raise ValueError('For censored data, the method must be "MLE".')

    solution = _solve(sample, request)
    estimate = _scipy_params(solution, fixed)
    if request.optimizer is not None:
        return _run_optimizer(law, data if is_censored else sample.values[0], estimate, request)

    if is_censored:
        verdict = Verdict(Status.OK, solution.boundary[0], std_ratio=np.nan)
    elif request.by_moments:
        verdict = Verdict(Status.OK, solution.boundary[0])
    else:
        verdict = _judge(law, sample, solution, estimate, fixed)
    verdict.warn(BoundaryWarning, stacklevel=3)
    return estimate


def start(data: Observations) -> ScipyParams:
    """Return the start for scipy's own searches: the maximum itself."""
    return _scipy_params(_solve(_read(data), keywords.PLAIN), {})


def maximum(values: Floats) -> ScipyParams:
    """Return the estimate for a caller to whom the edge is as good as a maximum inside."""
    sample = _read(values)
    solution = _solve(sample, keywords.PLAIN)
    Verdict.of(solution, sample, {}).warn_of_ties(stacklevel=4)
    return _scipy_params(solution, {})


def _read(data: Observations) -> Data:
    if not isinstance(data, stats.CensoredData):
        return Data(arrays.observations(data)[None])
    values, extents = values_and_extents(data)
    return Data(arrays.observations(values)[None], censoring=extents if extents.any() else None)


def _guess(request: FitKeywords) -> Floats | None:
    """Return the point that the guesses name, if they name a whole and valid law."""
    values = request.guesses | request.fixed
    if len(values) < 4:
        return None
    a, b, loc, scale = (float(values[name]) for name in ("a", "b", "loc", "scale"))
    if not (abs(b) < a and scale > 0):
        return None
    return np.array(Law.from_classical(a / scale, b / scale, loc, scale).natural())


@np.errstate(all="ignore")
def _solve(data: Data, request: FitKeywords) -> Solution:
    if request.by_moments and not request.fixed:
        solution = MethodOfMoments().solve(data, {}, None)
    else:
        solution = mle.maximize(data, request.fixed, guess=_guess(request))
        if request.by_moments:
            solution = _match_moments_from(solution)

    status = Status(solution.status[0])
    if status == Status.NOT_CONVERGED:
        raise stats.FitError(status.explanation)
    if status != Status.OK:
        raise ValueError(status.explanation)
    return solution


def _match_moments_from(maximum: Solution) -> Solution:
    """Match moments with some parameters fixed, starting from the likelihood's maximum."""
    has_moments = maximum.status[0] not in (Status.CONSTANT, Status.TOO_FEW)
    if not (has_moments and isinstance(maximum.chart, FixedChart)):
        return maximum
    point = moments.with_fixed(maximum.chart, maximum.point)
    status = np.where(np.isnan(point[:, 0]), Status.NO_MOMENTS, Status.OK)
    return replace(maximum, point=point, status=status, on_edge=np.zeros(1, bool))


def _scipy_params(solution: Solution, fixed: dict[str, float]) -> ScipyParams:
    only_law = Law(*(field[0] for field in solution.law))
    return tuple(np.array(only_law.scipy(fixed), float))


def _judge(
    law: Any, data: Data, solution: Solution, estimate: ScipyParams, fixed: dict[str, float]
) -> Verdict:
    """Judge a maximum by what is left of it in scipy's parameters, which are rounded."""
    verdict = Verdict.of(solution, data, fixed)
    a, b, _, _ = estimate
    if not a - abs(b) > _NARROW_GAP * a:
        shortfall = solution.loglike[0] + law.nnlf(estimate, data.values[0])
        verdict = replace(verdict, shortfall=shortfall)
    if fixed and not verdict.shortfall < _SLACK:
        raise stats.FitError(verdict.shortfall_note())
    return verdict


def _run_optimizer(law: Any, data: Any, best: ScipyParams, request: FitKeywords) -> ScipyParams:
    """Let the caller's optimizer run, as it may impose bounds of its own."""
    guesses = dict(zip(law._parameter_names, best, strict=True)) | request.guesses
    options: dict[str, Any] = {f"f{name}": value for name, value in request.fixed.items()}
    options |= {
        "loc": guesses["loc"],
        "scale": guesses["scale"],
        "method": "MM" if request.by_moments else "MLE",
        "optimizer": request.optimizer,
    }
    with np.errstate(all="ignore"):
        estimate = stats.rv_continuous.fit(law, data, guesses["a"], guesses["b"], **options)
    shortfall = loglike(law, best, data) - loglike(law, estimate, data)
    if shortfall > _SLACK and not request.by_moments:
        warnings.warn(
            f"The optimizer stopped {shortfall:.3g} below the maximum of the log-likelihood. "
            "Leave out `optimizer` to reach it.",
            optimize.OptimizeWarning,
            stacklevel=4,
        )
    return estimate
