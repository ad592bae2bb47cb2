"""Quantiles, by safeguarded Halley steps on the log of the smaller tail, in u = asinh(x)."""

from collections.abc import Callable

import numpy as np
from scipy import special

from nigstats._core import piecewise
from nigstats._core.blocks import anywhere, blockwise, select
from nigstats._core.density import amplitude_and_elasticity, point_at
from nigstats._core.shape import Shape
from nigstats._core.tails import upper_tail
from nigstats._types import Floats, Mask, Real

# A Halley step cubes the error, so the step from a residual this small lands within rounding.
_LAST_RESIDUAL = 4e-6
_ROUNDING = 4 * np.finfo(float).eps
# Three steps are usual; bisection alone would close the widest bracket in this many.
_MOST_STEPS = 70
# A table of one law's quantiles pays for itself from about this many points.
_TABULATE_FROM = 4 * piecewise.COARSE.nodes_per_octave
_FINE_FROM = 4_000_000
# Keys start at 1, so this leaves the median to the solver: a symmetric law's is then exactly 0.
_NEARLY_HALF = np.nextafter(0.5, 0.0)


def _offset(exponent: Real, gamma: Real) -> Real:
    """Return how far u lies from its value at the mean when D has this value."""
    return 2 * np.arcsinh(np.sqrt(exponent / 2) / np.sqrt(gamma))


def _first_guess(log_q: Real, shape: Shape) -> Real:
    """Take sqrt(2 D) as normal, with gamma raised so that the Cauchy limit is exact too."""
    exponent = special.ndtri_exp(log_q) ** 2 / 2
    sine = np.sin(np.pi * np.exp(log_q))
    # At the median this is 0 / 0, with the limit 2 / pi, which is also its largest value.
    gamma = shape.gamma + np.fmin(exponent * sine / (1.0 - sine), 2 / np.pi)
    return np.arcsinh(shape.b / gamma) + _offset(exponent, gamma)


def _halley(u: Real, log_q: Real, shape: Shape) -> tuple[Real, Real, Real]:
    """Return log(sf / q) at u, the step towards its root, and x after a short such step."""
    point = point_at(np.sinh(u), shape)
    x, r, z, exponent, *_ = point
    scaled, _ = upper_tail(point, shape)
    amplitude, elasticity = amplitude_and_elasticity(z)
    residual = np.log(scaled / r) - exponent - log_q
    hazard = amplitude / scaled
    bend = hazard - z * point.drift(shape) + x / r * (elasticity - 1.0)
    newton = residual / hazard
    step = newton / np.maximum(1.0 + 0.5 * newton * bend, 0.5)
    return residual, step, x + step * (r + 0.5 * step * x)


def upper_quantile(log_q: Real, shape: Shape) -> Real:
    """Solve log sf(x) = log_q, for a q of at most one half."""
    # Chernoff's bound, tail <= exp(-D), brackets the root on both sides.
    centre = np.arcsinh(shape.mean)
    low, high = centre - _offset(np.log(2), shape.gamma), centre + _offset(-log_q, shape.gamma)
    u = np.maximum(_first_guess(log_q, shape), low)
    result = np.empty(u.shape)
    pending: Real = np.arange(u.size) if u.ndim else ()
    for _ in range(_MOST_STEPS):
        residual, step, result[pending] = _halley(u, log_q, shape)
        unsolved = (abs(residual) > _LAST_RESIDUAL) & (abs(step) > _ROUNDING * abs(u))
        if not anywhere(unsolved):
            break
        below = residual > 0
        low, high = select(below, u, low), select(below, high, u)
        u = u + step
        u = select((low <= u) & (u <= high), u, (low + high) / 2)
        if anywhere(~unsolved):
            shape = shape.take(unsolved)
            pending, u, log_q, low, high = (v[unsolved] for v in (pending, u, log_q, low, high))
    return result[()]


def quantile(q: Real, shape: Shape, side: Real) -> Real:
    """Return the x whose upper (side 1) or lower (side -1) tail holds the probability q."""
    sign = side * np.copysign(1.0, 0.5 - q)
    tail = np.minimum(q, 1.0 - q)
    x = sign * upper_quantile(np.log(tail), shape.mirrored(sign))
    return select(tail == 0, sign * np.inf * shape.gamma, x + 0.0)  # + 0.0: no negative zero


def _interpolant(shape: Shape, side: float, count: int) -> Callable[[Floats], Floats]:
    """Tabulate one law's quantiles against 1 / (2 q), as far as uniform points make it pay."""

    def tail_quantile(key: Floats, upper: Mask) -> Floats:
        sign = np.where(upper, 1.0, -1.0)
        return blockwise(lambda q, sign: quantile(q, shape, sign), _NEARLY_HALF / key, sign)

    resolution = piecewise.COARSE if count < _FINE_FROM else piecewise.FINE
    octaves = int(np.log2(count / resolution.nodes_per_octave))
    table = piecewise.tabulate(tail_quantile, octaves, resolution)

    def interpolant(q: Floats) -> Floats:
        key = _NEARLY_HALF / np.minimum(q, 1.0 - q)
        return table(key, q < 0.5 if side > 0 else q > 0.5)

    return interpolant


@np.errstate(all="ignore")
def quantiles(q: Real, a: Real, b: Real, side: float) -> Real:
    """Return `quantile` for arrays of any size; many points of one law share a table."""
    if np.size(q) < _TABULATE_FROM or np.ndim(a) or np.ndim(b):
        return blockwise(lambda q, a, b: quantile(q, Shape.of(a, b), side), q, a, b)
    shape = Shape.of(np.float64(a), np.float64(b))
    return piecewise.with_gaps_filled(
        _interpolant(shape, side, q.size), lambda q: quantile(q, shape, side), q
    )
