"""Maximum-likelihood fits of the NIG's rivals, to data with median 0 and quartile range 1.

Each fit may also take orthonormal columns without a constant, and then returns their slopes too.
"""

from collections.abc import Callable, Sequence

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


# The mean of -log f, with its gradient by a point and by each value.
Cost = Callable[[Floats, Floats], tuple[float, list[float], Floats]]


def _minimum(
    cost: Cost,
    x: Floats,
    columns: Floats,
    starts: Sequence[Sequence[float]],
    bounds: Sequence[tuple[float | None, float | None]],
    spike: Callable[[Floats, Floats], bool],
) -> tuple[Floats, Floats]:
    """Return the best point that is no spike on one value, and its slopes; else NaN."""
    size = len(bounds)

    def whole(point: Floats) -> tuple[float, Floats]:
        value, gradient, by_x = cost(
            point[:size], x - point[size:] @ columns if columns.size else x
        )
        return value, np.append(gradient, -columns @ by_x)

    limits, slopes = [*bounds, *[(None, None)] * len(columns)], np.zeros(len(columns))
    found = [
        optimize.minimize(
            whole, [*start, *slopes], jac=True, method="L-BFGS-B", bounds=limits, options=_SEARCH
        )
        for start in starts
    ]
    ordinary = [v for v in found if not spike(v.x[:size], x - v.x[size:] @ columns)]
    best = min(ordinary, key=lambda result: result.fun).x if ordinary else found[0].x * np.nan
    return best[:size], best[size:]


def student_t(x: Floats, columns: Floats) -> tuple[tuple[float, ...], Floats]:
    """Return df, loc and scale. The search is in 1 / df, which is 0 at the normal law."""

    def cost(point: Floats, x: Floats) -> tuple[float, list[float], Floats]:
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
        by_x = z * damping * ((1 + inverse) / np.exp(log_scale) / x.size)
        gradient = [
            (share * (1 + inverse) - logs) * half / inverse - slope,
            -by_x.sum(),
            1 - (2 * half + 1) * share,
        ]
        return (half + 0.5) * logs + log_scale - constant, gradient, by_x

    normal = [_LEAST_INVERSE_DF, x.mean(), np.log(x.std())]
    starts = [[0.3, 0.0, -0.5], [1.0, _densest(x), -2.0], normal]
    # Below df = 0.1 the likelihood of a short sample is unbounded at every point.
    bounds = [(_LEAST_INVERSE_DF, 10), (None, None), _LOG_SCALE]
    (inverse, loc, log_scale), slopes = _minimum(
        cost, x, columns, starts, bounds, lambda p, _: np.exp(p[2]) < _SPIKE
    )
    return (1 / inverse, loc, np.exp(log_scale)), slopes


def johnson_su(x: Floats, columns: Floats) -> tuple[tuple[float, ...], Floats]:
    """Return a, b, loc and scale. Given loc and scale, a and b are those of a normal fit."""

    def cost(point: Floats, x: Floats) -> tuple[float, list[float], Floats]:
        loc, scale = np.sinh(point[0]), np.exp(point[1])
        z = (x - loc) / scale
        u, inverse = np.arcsinh(z), 1 / np.sqrt(1 + z * z)
        u -= u.mean()
        variance = np.mean(u * u)
        by_z = inverse * (u / variance + z * inverse)
        gradient = [-by_z.mean() * np.cosh(point[0]) / scale, 1 - np.mean(by_z * z)]
        return (
            0.5 * np.log(variance) + point[1] - np.log(inverse).mean(),
            gradient,
            by_z / (scale * x.size),
        )

    ends = np.arcsinh([x.min() - 0.5, x.max() + 0.5])
    starts = [[0.0, 0.0], [np.arcsinh(_densest(x)), -2.0], [ends[0], -1.0], [ends[1], -1.0]]
    farthest = np.arcsinh(_FARTHEST_LOC * x.std())
    (position, log_scale), slopes = _minimum(
        cost,
        x,
        columns,
        starts,
        [(-farthest, farthest), _LOG_SCALE],
        lambda p, x: np.hypot(abs(x - np.sinh(p[0])).min(), np.exp(p[1])) < _SPIKE,
    )
    loc, scale = np.sinh(position), np.exp(log_scale)
    u = np.arcsinh((x - slopes @ columns - loc) / scale)
    return (-u.mean() / u.std(), 1 / u.std(), loc, scale), slopes


def _densest(x: Floats) -> float:
    """Return the middle of the shortest stretch that holds a quarter of the values."""
    ordered, span = np.sort(x), max(x.size // 4, 1)
    left = np.argmin(ordered[span:] - ordered[:-span])
    return ordered[left + span // 2]
