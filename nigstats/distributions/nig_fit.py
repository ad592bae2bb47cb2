"""`norminvgauss.fit`: scipy's calling conventions over the package's solver."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import optimize, stats

from nigstats._core.parameters import Law
from nigstats._data import arrays
from nigstats._estimation import censored, mle, moments, ties
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import MethodOfMoments
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._estimation.verdict import Verdict
from nigstats._types import Floats
from nigstats.distributions import keywords
from nigstats.distributions._scipy_private import censored_parts, loglike
from nigstats.exceptions import BoundaryWarning, TiesWarning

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


def _parts(data: Any) -> tuple[Floats, Floats]:
    if isinstance(data, stats.CensoredData):
        if data.num_censored():
            return censored_parts(data)
        data = censored_parts(data)[0]
    return arrays.observations(data), np.empty((0, 2))


def _guess(request: keywords.FitKeywords) -> Floats | None:
    """Return the point that the guesses name, if they name a whole and valid law."""
    values = request.guesses | request.fixed
    if len(values) < 4 or not (abs(values["b"]) < values["a"] and values["scale"] > 0):
        return None
    a, b, loc, scale = (float(values[name]) for name in ("a", "b", "loc", "scale"))
    return np.array(Law.from_classical(a / scale, b / scale, loc, scale).natural())


@np.errstate(all="ignore")
def _solve(exact: Floats, intervals: Floats, request: keywords.FitKeywords) -> Solution:
    if intervals.size:
        found = censored.maximize(exact, intervals, request.fixed, _guess(request))
    elif request.by_moments and not request.fixed:
        found = MethodOfMoments().solve(Data(exact[None]), {}, None)
    else:
        found = mle.maximize(Data(exact[None]), request.fixed, guess=_guess(request))
    matchable = request.by_moments and found.status[0] not in (Status.CONSTANT, Status.TOO_FEW)
    if matchable and isinstance(found.chart, FixedChart):
        point = moments.with_fixed(found.chart, found.point)
        status = np.where(np.isnan(point[:, 0]), Status.NO_MOMENTS, Status.OK)
        found = replace(found, point=point, status=status, on_edge=np.zeros(1, bool))
    if status_code := found.status[0]:
        kind = stats.FitError if status_code == Status.NOT_CONVERGED else ValueError
        raise kind(Status(status_code).explanation)
    return found


def _estimate(found: Solution, fixed: dict[str, float]) -> tuple[Any, ...]:
    return tuple(map(np.float64, Law(*(field[0] for field in found.law)).scipy(fixed)))


def start(data: Any) -> tuple[Any, ...]:
    """Return the start for scipy's own searches: the maximum itself."""
    return _estimate(_solve(*_parts(data), keywords.PLAIN), {})


def _warn_of_ties(values: Floats, found: Solution, fixed: dict[str, float]) -> None:
    tied_share = ties.driving(Data(values[None]), found, fixed)[0]
    for note in ties.notes(tied_share, ties.piled(values[None])[0]):
        warnings.warn(note, TiesWarning, stacklevel=4)


def maximum(values: Floats) -> tuple[Any, ...]:
    """Return the estimate for a caller to whom the edge is as good as a maximum inside."""
    found = _solve(*_parts(values), keywords.PLAIN)
    _warn_of_ties(values, found, {})
    return _estimate(found, {})


def fit(law: Any, data: Any, args: tuple[Any, ...], kwds: dict[str, Any]) -> tuple[Any, ...]:
    """See `norminvgauss.fit`."""
    request = keywords.read(law, args, kwds)
    fixed = request.fixed
    if "a" in fixed and "b" in fixed:
        law._valid_shapes(fixed["a"], fixed["b"])
    exact, intervals = _parts(data)
    if request.by_moments and intervals.size:
        raise ValueError('For censored data, the method must be "MLE".')
    found = _solve(exact, intervals, request)
    estimate = a, b, _, _ = _estimate(found, fixed)
    if request.optimizer is not None:
        return _optimized(law, data if intervals.size else exact, estimate, request)

    narrow, by_likelihood = (
        not a - abs(b) > _NARROW_GAP * a,
        not (request.by_moments or intervals.size),
    )
    shortfall = found.loglike[0] + law.nnlf(estimate, exact) if narrow and by_likelihood else 0.0
    std_ratio = found.std_ratio[0] if by_likelihood and found.boundary[0] else 1.0
    notes = Verdict(Status.OK, found.boundary[0], shortfall, std_ratio=std_ratio).ending_notes()
    if fixed and not shortfall < _SLACK:
        raise stats.FitError(notes[-1])
    if by_likelihood:
        _warn_of_ties(exact, found, fixed)
    if intervals.size and not notes and not fixed.keys() >= {"a", "b"}:
        endless = len(data) * np.sqrt((a - b) * (a + b)) < _NO_GAMMA or narrow
        notes = [_ENDLESS_TAIL] * bool(endless)
    if notes:
        warnings.warn(" ".join(notes), BoundaryWarning, stacklevel=3)
    return estimate


def _optimized(law: Any, data: Any, best: tuple[Any, ...], request: keywords.FitKeywords) -> Any:
    """Let the caller's optimizer run, as it may impose bounds of its own."""
    a, b, loc, scale = (
        dict(zip(law._parameter_names, best, strict=True)) | request.guesses
    ).values()
    options: dict[str, Any] = {f"f{name}": value for name, value in request.fixed.items()}
    options |= {"method": "MM" if request.by_moments else "MLE", "optimizer": request.optimizer}
    with np.errstate(all="ignore"):
        found = stats.rv_continuous.fit(law, data, a, b, loc=loc, scale=scale, **options)
    shortfall = loglike(law, best, data) - loglike(law, found, data)
    if shortfall > _SLACK and not request.by_moments:
        warnings.warn(
            f"The optimizer stopped {shortfall:.3g} below the maximum of the log-likelihood. "
            "Leave out `optimizer` to reach it.",
            optimize.OptimizeWarning,
            stacklevel=4,
        )
    return found
