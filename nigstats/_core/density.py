"""The density  f = z K1(z) exp(z) / (pi r**2) * exp(-D)  of the standard law."""

from typing import NamedTuple

import numpy as np

from nigstats._core import bessel
from nigstats._core.blocks import Real, anywhere, select
from nigstats._core.shape import Shape

# Beyond this, 1 + x**2 rounds to x**2; far beyond it, the square overflows.
_HUGE_X = 1e100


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
    return point.z > np.finfo(float).max / 4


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


def logpdf(x: Real, shape: Shape) -> Real:
    """Return the log-density."""
    point = point_at(x, shape)
    value = np.log(amplitude(point.z) / point.r)
    value -= np.log(point.r)
    value -= point.exponent
    return select(overflowed(point), -np.inf, value)


def pdf(x: Real, shape: Shape) -> Real:
    """Return the density; exp(logpdf) would lose a digit where the amplitude is large."""
    point = point_at(x, shape)
    value = amplitude(point.z) / point.r
    value /= point.r
    value *= np.exp(-point.exponent)
    return select(overflowed(point), 0.0, value)
