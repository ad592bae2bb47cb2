"""Maximum-likelihood fits of the NIG's rivals, to data with median 0 and quartile range 1."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy import optimize, special

from nigstats._types import Floats

# Both families have limits at infinity: the normal law, and for Johnson's the lognormal too.
# Within these bounds they come within 1e-5 of those limits' likelihoods, and keep their digits.
_LEAST_INVERSE_DF = 1e-10
_LOG_SCALE = (-18.0, 60.0)
_FARTHEST_LOC = 1e4  # in standard deviations
# Both likelihoods are unbounded at a spike on any value, to which ties can draw a search.
_SPIKE = 1e-5
_SEARCH = {"ftol": 1e-15, "gtol": 1e-10, "maxiter": 500}
# Below this 1 / df, the t density's constant is a difference of digammas that cancels, and
# these two terms of its series are exact.
_SERIES_BELOW = 1e-4


def _minimum(
    cost: Callable[..., Any],
    starts: Sequence[Any],
    bounds: Sequence[Any],
    spike: Callable[[Floats], bool],
) -> Floats:
    """Return the best point that is no spike on one value, or NaN if every search ends on one."""
    found = [
        optimize.minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=_SEARCH)
        for start in starts
    ]
    ordinary = [result for result in found if not spike(result.x)]
    return min(ordinary, key=lambda result: result.fun).x if ordinary else found[0].x * np.nan


def student_t(x: Floats) -> tuple[float, float, float]:
    """Return df, loc and scale. The search is in 1 / df, which is 0 at the normal law."""

    def cost(point: Floats) -> tuple[float, Floats]:
        inverse, loc, log_scale = point
        half = 0.5 / inverse
        if inverse < _SERIES_BELOW:
            constant, slope = inverse * (inverse**2 / 24 - 0.25), inverse**2 / 8 - 0.25
        else:
            constant = np.log(special.poch(half, 0.5) / np.sqrt(half))
            slope = half - 2 * half**2 * (special.digamma(half + 0.5) - special.digamma(half))
        z = (x - loc) / np.exp(log_scale)
        square = inverse * z * z
        damping = 1 / (1 + square)
        logs, share = np.log1p(square).mean(), np.mean(square * damping)
        gradient = [
            (share * (1 + inverse) - logs) * half / inverse - slope,
            -(1 + inverse) * np.mean(z * damping) / np.exp(log_scale),
            1 - (2 * half + 1) * share,
        ]
        return (half + 0.5) * logs + log_scale - constant, np.array(gradient)

    normal = [_LEAST_INVERSE_DF, x.mean(), np.log(x.std())]
    starts = [[0.3, 0.0, -0.5], [1.0, _densest(x), -2.0], normal]
    # Below df = 0.1 the likelihood of a short sample is unbounded at every point.
    bounds = [(_LEAST_INVERSE_DF, 10), (None, None), _LOG_SCALE]
    inverse, loc, log_scale = _minimum(cost, starts, bounds, lambda p: np.exp(p[2]) < _SPIKE)
    return 1 / inverse, loc, np.exp(log_scale)


def johnson_su(x: Floats) -> tuple[float, float, float, float]:
    """Return a, b, loc and scale. Given loc and scale, a and b are those of a normal fit."""

    def cost(point: Floats) -> tuple[float, Floats]:
        loc, scale = np.sinh(point[0]), np.exp(point[1])
        z = (x - loc) / scale
        u, inverse = np.arcsinh(z), 1 / np.sqrt(1 + z * z)
        u -= u.mean()
        variance = np.mean(u * u)
        by_z = inverse * (u / variance + z * inverse)
        gradient = [-by_z.mean() * np.cosh(point[0]) / scale, 1 - np.mean(by_z * z)]
        return 0.5 * np.log(variance) + point[1] - np.log(inverse).mean(), np.array(gradient)

    ends = np.arcsinh([x.min() - 0.5, x.max() + 0.5])
    starts = [[0.0, 0.0], [np.arcsinh(_densest(x)), -2.0], [ends[0], -1.0], [ends[1], -1.0]]
    farthest = np.arcsinh(_FARTHEST_LOC * x.std())
    position, log_scale = _minimum(
        cost,
        starts,
        [(-farthest, farthest), _LOG_SCALE],
        lambda p: np.hypot(abs(x - np.sinh(p[0])).min(), np.exp(p[1])) < _SPIKE,
    )
    loc, scale = np.sinh(position), np.exp(log_scale)
    u = np.arcsinh((x - loc) / scale)
    return -u.mean() / u.std(), 1 / u.std(), loc, scale


def _densest(x: Floats) -> float:
    """Return the middle of the shortest stretch that holds a quarter of the values."""
    ordered, span = np.sort(x), max(x.size // 4, 1)
    left = np.argmin(ordered[span:] - ordered[:-span])
    return ordered[left + span // 2]
