"""Quantiles, by safeguarded Halley steps on the log of the smaller tail, in u = asinh(x)."""

from collections.abc import Callable

import numpy as np
from scipy import special

from nigstats._core import piecewise
from nigstats._core.blocks import anywhere, blockwise, select
from nigstats._core.density import amplitude_and_elasticity, argument_at, offset_at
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


def _first_guess(log_q: Real, shape: Shape) -> Real:
    """Guess u by taking sqrt(2 D) as normal, with gamma raised to make the Cauchy limit exact."""
    exponent = special.ndtri_exp(log_q) ** 2 / 2
    sine = np.sin(np.pi * np.exp(log_q))
    # At the median this is 0 / 0, with the limit 2 / pi, which is also its largest value.
    cauchy_gamma = np.fmin(exponent * sine / (1.0 - sine), 2 / np.pi)
    gamma = shape.gamma + cauchy_gamma
    return np.arcsinh(shape.b / gamma) + offset_at(exponent, gamma)


def _halley(u: Real, log_q: Real, shape: Shape) -> tuple[Real, Real, Real]:
    """Return log(sf / q) at u, the step towards its root, and x after that step if it is short."""
    argument = argument_at(np.sinh(u), shape)
    x, r, z, exponent, *_ = argument
    scaled_tail, _ = upper_tail(argument, shape)
    residual = np.log(scaled_tail / r) - exponent - log_q

    # The residual's slope in u is minus the hazard.
    amplitude, elasticity = amplitude_and_elasticity(z)
    hazard = amplitude / scaled_tail
    log_hazard_slope = hazard - z * argument.exponent_slope(shape) + x / r * (elasticity - 1.0)
    newton_step = residual / hazard
    # Halley's correction may at most double Newton's step.
    step = newton_step / np.maximum(1.0 + 0.5 * newton_step * log_hazard_slope, 0.5)
    # sinh(u + step) by its series, since the sum u + step would round away digits of x.
    return residual, step, x + step * (r + 0.5 * step * x)


def upper_quantile(log_q: Real, shape: Shape) -> Real:
    """Solve log sf(x) = log_q, for a q of at most one half."""
    # Chernoff's bound, tail <= exp(-D), brackets the root on both sides.
    centre = np.arcsinh(shape.mean)
    low = centre - offset_at(np.log(2), shape.gamma)
    high = centre + offset_at(-log_q, shape.gamma)
    u = np.maximum(_first_guess(log_q, shape), low)

    x = np.empty(u.shape)
    pending: Real = np.arange(u.size) if u.ndim else ()  # the unsolved places in x
    for _ in range(_MOST_STEPS):
        residual, step, x[pending] = _halley(u, log_q, shape)
        unsolved = (abs(residual) > _LAST_RESIDUAL) & (abs(step) > _ROUNDING * abs(u))
        if not anywhere(unsolved):
            break
        # Narrow the bracket, and bisect it if the step would leave it.
        is_below_root = residual > 0
        low = select(is_below_root, u, low)
        high = select(is_below_root, high, u)
        u = u + step
        u = select((low <= u) & (u <= high), u, (low + high) / 2)
        if anywhere(~unsolved):
            shape = shape.take(unsolved)
            pending, u, log_q, low, high = (v[unsolved] for v in (pending, u, log_q, low, high))
    return x[()]


def quantile(q: Real, shape: Shape, side: Real) -> Real:
    """Return the x whose upper (side 1) or lower (side -1) tail holds the probability q."""
    sign = side * np.copysign(1.0, 0.5 - q)  # the side of the smaller tail
    tail = np.minimum(q, 1.0 - q)
    x = sign * upper_quantile(np.log(tail), shape.mirrored(sign))
    end_of_support = sign * np.inf * shape.gamma  # NaN for an invalid shape
    return select(tail == 0, end_of_support, x + 0.0)  # + 0.0: no negative zero


def _interpolant(shape: Shape, side: float, count: int) -> Callable[[Floats], Floats]:
    """Tabulate one law's quantiles against 1 / (2 q), as far as uniform points make it pay."""

    def tail_quantile(key: Floats, is_upper: Mask) -> Floats:
        sign = np.where(is_upper, 1.0, -1.0)
        return blockwise(lambda q, sign: quantile(q, shape, sign), _NEARLY_HALF / key, sign)

    resolution = piecewise.COARSE if count < _FINE_FROM else piecewise.FINE
    octaves = int(np.log2(count / resolution.nodes_per_octave))
    table = piecewise.tabulate(tail_quantile, octaves, resolution)

    def interpolant(q: Floats) -> Floats:
        key = _NEARLY_HALF / np.minimum(q, 1.0 - q)
        is_upper = q < 0.5 if side > 0 else q > 0.5
        return table(key, is_upper)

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
