"""`norminvgauss.fit`: scipy's calling conventions over the package's solver."""

import warnings
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from scipy import optimize, stats

from nigstats._core.parameters import Law
from nigstats._data import arrays
from nigstats._estimation import censored, mle, moments
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import MethodOfMoments
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats
from nigstats.distributions import keywords
from nigstats.distributions._scipy_private import censored_parts, loglike
from nigstats.distributions.keywords import FitKeywords
from nigstats.exceptions import BoundaryWarning

Observations: TypeAlias = ArrayLike | stats.CensoredData
ScipyParams: TypeAlias = tuple[float, ...]  # a, b, loc and scale

# Only with a - |b| below this share of a can rounding cost a noticeable likelihood.
_NARROW_GAP = 1e-10
# An estimate further than this below the maximum is a different law, not a rounded one.
_SLACK = 1e-2
# The likelihood of n values cannot tell a gamma from 0 if n gamma is below this.
_NO_GAMMA = 1e-3
_ENDLESS_TAIL = (
    "The likelihood has no maximum inside the NIG family: it rises as the censored tail grows "
    "heavier, towards a law without a mean. Trust the fit only within the range of the data."
)


def fit(law: Any, data: Observations, args: tuple[Any, ...], kwds: dict[str, Any]) -> ScipyParams:
    """Do the work of `norminvgauss.fit`, whose arguments these are."""
    request = keywords.read(law, args, kwds)
    fixed = request.fixed
    has_fixed_shape = "a" in fixed and "b" in fixed
    if has_fixed_shape:
        law._valid_shapes(fixed["a"], fixed["b"])
    exact, intervals = _exact_and_censored(data)
    is_censored = intervals.size > 0
    if request.by_moments and is_censored:
        raise ValueError('For censored data, the method must be "MLE".')

    solution = _solve(exact, intervals, request)
    estimate = _scipy_params(solution, fixed)
    if request.optimizer is not None:
        return _run_optimizer(law, data if is_censored else exact, estimate, request)

    if request.by_moments or is_censored:
        verdict = Verdict(Status.OK, solution.boundary[0])
    else:
        verdict = _judge(law, exact, solution, estimate, fixed)
    verdict.warn(BoundaryWarning, stacklevel=3)
    could_be_endless = is_censored and not verdict.boundary and not has_fixed_shape
    if could_be_endless and _has_endless_tail(estimate, len(exact) + len(intervals)):
        warnings.warn(_ENDLESS_TAIL, BoundaryWarning, stacklevel=3)
    return estimate


def start(data: Observations) -> ScipyParams:
    """Return the start for scipy's own searches: the maximum itself."""
    exact, intervals = _exact_and_censored(data)
    return _scipy_params(_solve(exact, intervals, keywords.PLAIN), {})


def maximum(values: Floats) -> ScipyParams:
    """Return the estimate for a caller to whom the edge is as good as a maximum inside."""
    exact, intervals = _exact_and_censored(values)
    solution = _solve(exact, intervals, keywords.PLAIN)
    Verdict.of(solution, Data(exact[None]), {}).warn_of_ties(stacklevel=3)
    return _scipy_params(solution, {})


def _exact_and_censored(data: Observations) -> tuple[Floats, Floats]:
    """Return the values that were seen, and the two ends of each that was not."""
    if not isinstance(data, stats.CensoredData):
        return arrays.observations(data), np.empty((0, 2))
    exact, intervals = censored_parts(data)
    if not intervals.size:
        exact = arrays.observations(exact)
    return exact, intervals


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
def _solve(exact: Floats, intervals: Floats, request: FitKeywords) -> Solution:
    if intervals.size:
        solution = censored.maximize(exact, intervals, request.fixed, _guess(request))
    elif request.by_moments and not request.fixed:
        solution = MethodOfMoments().solve(Data(exact[None]), {}, None)
    else:
        solution = mle.maximize(Data(exact[None]), request.fixed, guess=_guess(request))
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


def _has_narrow_gap(estimate: ScipyParams) -> bool:
    a, b, _, _ = estimate
    return not a - abs(b) > _NARROW_GAP * a


def _has_endless_tail(estimate: ScipyParams, nobs: int) -> bool:
    a, b, _, _ = estimate
    gamma = np.sqrt((a - b) * (a + b))
    return bool(nobs * gamma < _NO_GAMMA) or _has_narrow_gap(estimate)


def _judge(
    law: Any, values: Floats, solution: Solution, estimate: ScipyParams, fixed: dict[str, float]
) -> Verdict:
    """Judge a maximum by what is left of it in scipy's parameters, which are rounded."""
    verdict = Verdict.of(solution, Data(values[None]), fixed)
    if _has_narrow_gap(estimate):
        verdict = replace(verdict, shortfall=solution.loglike[0] + law.nnlf(estimate, values))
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
