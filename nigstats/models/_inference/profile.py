"""Intervals from the profile likelihood."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import optimize

from nigstats._estimation.existence import Status
from nigstats._estimation.ridge import Ridge
from nigstats._types import Floats, Mask
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.base import Ordinary
from nigstats.models._fitting.fit import Fit

# A search for an end goes no further than this in its coordinate, which is a log or an asinh: a
# likelihood that has not fallen by then is level with its limit on the edge.
_FARTHEST = 14.0
# One standard error counts as this in an asinh, and as at most that in a log.
_ASINH_STEP = 0.75
_LONGEST_LOG_STEP = 0.5
# Each later step aims a little beyond where a straight line puts the end, within these limits.
_OVERSHOOT = 1.2
_MOST_GROWTH = 2.0
_LONGEST_STEP = 2.0
# An end is found when the root of its deviance is this close to the critical value. Where the
# profile jumps, the search stops at this share of a step instead.
_TOLERANCE = 1e-5
_SHORTEST_SHARE = 1e-7
# The root finder needs finite values.
_LARGEST_DEVIANCE = 1e6


class _Axis(NamedTuple):
    """A coordinate for one parameter, in which its profile is nearly a parabola."""

    value_at: Callable[[float], float]
    start: float  # the estimate's coordinate
    step: float  # about one standard error


@np.errstate(all="ignore")
def intervals(
    fit: Fit, llf: float, uncertainty: Uncertainty, critical: float, wanted: Mask
) -> Floats:
    """Return the values whose deviance, over the design effect, is below `critical` squared.

    The rows of the parameters that are not `wanted`, or have no design effect, are NaN.
    """
    errors = uncertainty.errors(uncertainty.params)
    has_ridge = fit.family.profiled(is_censored=fit.data.censoring is not None)
    estimate = fit.estimator.estimate(fit.data) if (wanted & has_ridge).any() else None
    effects = np.full(fit.params.size, np.nan)
    for position in np.flatnonzero(wanted).tolist():
        (effects[position],) = uncertainty.design_effects_of(uncertainty.params[[position]])
    has_interval = effects > 0

    # Each interval starts as the estimate alone. They are found from last to first, because an
    # open end in the law's parameters can imply others, which then need no search.
    bounds = np.full((fit.params.size, 2), np.nan)
    bounds[has_interval] = fit.params[has_interval, None]
    for position in reversed(np.flatnonzero(has_interval).tolist()):
        if np.isinf(bounds[position]).all():
            continue
        ridge = None
        if estimate is not None and has_ridge[position]:
            ridge = fit.family.ridge(estimate, position)
        supremum_at = partial(_supremum, fit, position, ridge)
        axis = _axis(fit, position, errors[position])
        bounds[position] = _interval(supremum_at, llf, axis, effects[position], critical)
        bounds = fit.family.with_implied_ends(bounds)
    return bounds


def _axis(fit: Fit, position: int, error: float) -> _Axis:
    """Choose a log for a positive parameter in the data's units, and an asinh for any other."""
    family = fit.family
    estimate = fit.params[position]
    is_coefficient = position < family.n_coefficients
    name = "" if is_coefficient else family.law_names[position - family.n_coefficients]
    ordinary_values = family.ordinary_values(fit.params)
    ordinary = ordinary_values.get(name, Ordinary())
    # Near the edge, an error can be far larger than the distance to one of the ends.
    is_guide = error < (ordinary.size if name in ordinary_values else np.inf)

    if name in family.positive and family.classical:
        unit = estimate if is_guide else ordinary.size
        step = np.fmin(error / estimate, _LONGEST_LOG_STEP)
        return _Axis(lambda u: unit * np.exp(u), _within_reach(np.log(estimate / unit)), step)

    centre, unit = (estimate, error) if is_guide else ordinary
    least = 0.0 if name in family.positive else -np.inf
    start = _within_reach(np.arcsinh((estimate - centre) / unit))
    return _Axis(lambda u: max(centre + unit * np.sinh(u), least), start, _ASINH_STEP)


def _within_reach(coordinate: float) -> float:
    return float(np.clip(coordinate, -_FARTHEST, _FARTHEST))


def _interval(
    supremum_at: Callable[[float], float], llf: float, axis: _Axis, effect: float, critical: float
) -> list[float]:
    known = {axis.value_at(axis.start): -critical}  # each value costs a fit

    def excess(coordinate: float) -> float:
        """Return the root of the scaled deviance, which is nearly linear, less `critical`."""
        value = axis.value_at(coordinate)
        if value not in known:
            deviance = 2 * (llf - supremum_at(value)) / effect
            deviance = np.fmin(deviance, _LARGEST_DEVIANCE)  # which a NaN becomes too
            known[value] = np.sqrt(max(deviance, 0.0)) - critical
        return known[value] if abs(known[value]) > _TOLERANCE else 0.0

    lower = _nearest_root(excess, axis.start, -axis.step * critical)
    upper = _nearest_root(excess, axis.start, axis.step * critical)
    return [axis.value_at(lower), axis.value_at(upper)]


def _nearest_root(excess: Callable[[float], float], start: float, step: float) -> float:
    """Return the root of `excess` nearest to `start` in the step's direction, or an infinity."""
    inner = start
    while inner * np.sign(step) < _FARTHEST:
        outer = _within_reach(inner + step)
        if excess(outer) >= 0:
            return optimize.brentq(excess, inner, outer, xtol=_SHORTEST_SHARE * abs(step))
        rise = excess(outer) - excess(inner)
        steps_to_root = -excess(outer) / rise if rise > 0 else np.inf
        growth = min(_OVERSHOOT * steps_to_root, _MOST_GROWTH)
        step = np.clip(growth * step, -_LONGEST_STEP, _LONGEST_STEP)
        inner = outer
    return np.copysign(np.inf, step)


def _supremum(fit: Fit, position: int, ridge: Ridge | None, value: float) -> float:
    """Return that of the log-likelihood with one parameter at this value; it may be infinite."""
    try:
        restrictions = fit.restrictions.also_fixing(position, value, fit.family)
    except ValueError:  # outside the range that the other fixed parameters leave
        return -np.inf
    if not restrictions.free.size:
        return float(fit.data.counts @ fit.family.loglikeobs(restrictions.origin, fit.data))
    if ridge is not None:
        return ridge.loglike(value)
    estimate = replace(fit.estimator, restrictions=restrictions).estimate(fit.data)
    status = Status(estimate.status[0])
    is_bounded = status in (Status.OK, Status.NOT_CONVERGED) or status.ran_off
    return estimate.loglike if is_bounded else np.inf
