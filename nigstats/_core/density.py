"""The density  f = z K1(z) exp(z) / (pi r**2) * exp(-D)  of the standard law."""

from typing import NamedTuple

import numpy as np

from nigstats._core import bessel
from nigstats._core.blocks import Real, anywhere, select
from nigstats._core.shape import Shape

# Beyond this, 1 + x**2 rounds to x**2; far beyond it, the square overflows.
_HUGE_X = 1e100
# D is a quotient of terms up to twice z, which must stay finite.
_HUGE_Z = np.finfo(float).max / 4


class Point(NamedTuple):
    """What the density and the tails both need to know of an argument."""

    x: Real
    r: Real
    z: Real
    exponent: Real  # D
    drift: Real  # dD/du over z, which is x / r - rho


def point_at(x: Real, shape: Shape) -> Point:
    """Compute D as (gamma x - b)**2 / (gamma + a r + b x), where nothing cancels."""
    a, b, gamma, gap = shape
    size = abs(x)
    r = np.sqrt(x * x + 1.0)
    if anywhere(size > _HUGE_X):
        r = np.where(size > _HUGE_X, size, r)[()]
    # a r + b x is the sum of a (r - |x|), (a - |b|) |x| and |b x| + b x, none negative.
    bx = b * x
    bx += abs(bx)
    denominator = a / (r + size)
    denominator += gap * size
    denominator += bx
    denominator += gamma
    deviation = gamma * x - b
    ratio = deviation / denominator
    return Point(x, r, a * r, deviation * ratio, ratio * (gamma / a + 1.0 / r))


def overflowed(point: Point) -> Real:
    """Mark the arguments that are infinite, or so far out that a |x| is near overflow."""
    return point.z > _HUGE_Z


def _reciprocal(z: Real) -> Real:
    return np.minimum(1.0 / z, bessel.LARGEST_W)


def amplitude(z: Real) -> Real:
    """Return z K1(z) exp(z) / pi."""
    w = _reciprocal(z)
    return bessel.scaled_k1(w) / np.sqrt(2 * np.pi * w)


def amplitude_and_elasticity(z: Real) -> tuple[Real, Real]:
    """Return `amplitude`, and the derivative of its log with respect to log z."""
    w = _reciprocal(z)
    value, slope, _ = bessel.scaled_k1_derivatives(w)
    return value / np.sqrt(2 * np.pi * w), 0.5 - w * slope


def _both_factors(x: Real, shape: Shape) -> tuple[Real, Real, Real]:
    """Return f r exp(D), r and D, with D infinite where the argument has overflowed."""
    point = point_at(x, shape)
    height, r, exponent = amplitude(point.z) / point.r, point.r, point.exponent
    if anywhere(lost := overflowed(point)):
        return select(lost, 1.0, height), select(lost, 1.0, r), select(lost, np.inf, exponent)
    return height, r, exponent


def logpdf(x: Real, shape: Shape) -> Real:
    """Return the log-density."""
    height, r, exponent = _both_factors(x, shape)
    value = np.log(height)
    value -= np.log(r)  # apart, since r**2 may overflow
    value -= exponent
    return value


def pdf(x: Real, shape: Shape) -> Real:
    """Return the density; exp(logpdf) would lose a digit where the amplitude is large."""
    height, r, exponent = _both_factors(x, shape)
    height /= r
    height *= np.exp(-exponent)
    return height
