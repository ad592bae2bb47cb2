"""Intervals from the profile likelihood."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy import optimize

from nigstats._estimation.existence import Status
from nigstats._types import Floats
from nigstats.models._fitting.fit import Fit
from nigstats.models._fitting.restrictions import Restrictions

# A search for an end goes no further than this in its coordinate, which is a log or an asinh: a
# likelihood that has not fallen by then is level with its limit on the edge.
_FARTHEST = 14.0
_TOLERANCE = 1e-7
# The root finder needs finite values.
_LARGEST_DEVIANCE = 1e6


def _axis(fit: Fit, place: int, error: float) -> tuple[Callable[[float], float], float, float]:
    """Return a map from a coordinate to the parameter, the estimate's coordinate and a step."""
    family, estimate = fit.family, fit.params[place]
    name = (
        family.law_names[place - family.n_coefficients] if place >= family.n_coefficients else None
    )
    if name in family.positive and family.classical:
        # The classical parameters are in the data's units or their inverse.
        unit = estimate if np.isfinite(error) else family.ordinary_sizes(fit.params)[name]
        return lambda u: unit * np.exp(u), np.log(estimate / unit), np.fmin(error / estimate, 0.5)
    if np.isfinite(error):
        centre, unit = estimate, error
    else:
        centre, unit = 0.0, family.ordinary_sizes(fit.params).get(str(name), 1.0)
    least = 0.0 if name in family.positive else -np.inf
    return (
        lambda u: max(centre + unit * np.sinh(u), least),
        np.arcsinh((estimate - centre) / unit),
        0.75,
    )


def _end(excess: Callable[[float], float], start: float, step: float) -> float:
    """Return the root of `excess` nearest to `start` in the step's direction, or an infinity."""
    inner = float(np.clip(start, -_FARTHEST, _FARTHEST))
    while inner * np.sign(step) < _FARTHEST:
        outer = float(np.clip(inner + step, -_FARTHEST, _FARTHEST))
        if excess(outer) > 0:
            return optimize.brentq(excess, inner, outer, xtol=_TOLERANCE * abs(step))
        inner, step = outer, np.clip(2 * step, -2.0, 2.0)
    return np.copysign(np.inf, step)


def _supremum(fit: Fit, held: Restrictions) -> float:
    """Return that of the log-likelihood under some restrictions; it may be infinite."""
    found = replace(fit.estimator, restrictions=held).estimate(fit.data)
    if not held.free.size:
        return float(fit.data.counts @ fit.family.loglikeobs(found.params[0], fit.data))
    status = Status(found.status[0])
    was_searched = status in (Status.OK, Status.NOT_CONVERGED) or status.ran_off
    return found.loglike if was_searched else np.inf


def _interval(
    fit: Fit, llf: float, place: int, error: float, effect: float, critical: float
) -> list[float]:
    value_at, start, step = _axis(fit, place, error)
    known: dict[float, float] = {}

    def excess(coordinate: float) -> float:
        """Return the root of the scaled deviance, which is nearly linear, less `critical`."""
        if (value := value_at(coordinate)) not in known:
            try:
                held = fit.restrictions.also_fixing(place, value, fit.family)
            except ValueError:  # outside the range that the other fixed parameters leave
                return critical
            deviance = 2 * (llf - _supremum(fit, held)) / effect
            deviance = np.fmin(deviance, _LARGEST_DEVIANCE)  # which a NaN becomes too
            known[value] = np.sqrt(max(deviance, 0.0)) - critical
        return known[value]

    known[value_at(float(np.clip(start, -_FARTHEST, _FARTHEST)))] = -critical
    return [value_at(_end(excess, start, side * step * critical)) for side in (-1, 1)]


@np.errstate(all="ignore")
def intervals(fit: Fit, llf: float, errors: Floats, effects: Floats, critical: float) -> Floats:
    """Return the values whose deviance, over the design effect, is below `critical` squared.

    A parameter whose design effect is NaN is left out.
    """
    found = np.full((fit.params.size, 2), np.nan)
    for place in np.flatnonzero(effects > 0):
        found[place] = _interval(fit, llf, int(place), errors[place], effects[place], critical)
    return found
