"""The density  f = z K1(z) exp(z) / (pi r**2) * exp(-D)  of the standard law."""

from typing import NamedTuple

import numpy as np

from nigstats._core import bessel
from nigstats._core.blocks import anywhere, select
from nigstats._core.shape import Shape
from nigstats._types import Real

# Below this z nothing overflows, so the care that larger ones need is skipped.
_LARGE_Z = 1e100
# D is a quotient of terms up to twice z, which must stay finite.
_HUGE_Z = np.finfo(float).max / 4
# Up to this |rho|, a r + b x loses at most a bit to cancellation.
_MILD_SKEW = 0.5


class Point(NamedTuple):
    """What the density and the tails both need to know of an argument."""

    x: Real
    r: Real
    z: Real
    exponent: Real  # D
    ratio: Real  # D / (gamma x - b)
    lost: Real  # where x is infinite, or a |x| nearly so; None if nowhere

    def drift(self, shape: Shape) -> Real:
        """Return dD/du over z, which is x / r - rho, without cancellation."""
        return self.ratio * (shape.gamma / shape.a + 1.0 / self.r)

    def or_limit(self, values: Real, limit: Real) -> Real:
        """Return the values, with their limit at infinity in place of those that overflowed."""
        return values if self.lost is None else select(self.lost, limit, values)


def point_at(x: Real, shape: Shape) -> Point:
    """Compute D as (gamma x - b)**2 / (gamma + a r + b x), where nothing cancels."""
    a, b, gamma, gap = shape
    r = x * x
    r += 1.0
    r = np.sqrt(r)
    z, lost = a * r, None
    if anywhere(z > _LARGE_Z):
        r = select(np.isinf(r), abs(x), r)
        z = a * r
        lost = z > _HUGE_Z
    denominator = b * x
    if anywhere(abs(b) > _MILD_SKEW * a):
        # a r + b x is the sum of |b x| + b x, a (r - |x|) and (a - |b|) |x|, none negative.
        size = abs(x)
        denominator += abs(denominator)
        denominator += a / (r + size)
        denominator += gap * size
    else:
        denominator += z
    denominator += gamma
    exponent = gamma * x
    exponent -= b
    ratio = exponent / denominator
    exponent *= ratio
    return Point(x, r, z, exponent, ratio, lost)


def _reciprocal(z: Real) -> Real:
    return np.minimum(1.0 / z, bessel.LARGEST_W)


def amplitude(z: Real) -> Real:
    """Return z K1(z) exp(z) / pi."""
    w = _reciprocal(z)
    value = bessel.scaled_k1(w)
    w *= 2 * np.pi
    value /= np.sqrt(w)
    return value


def amplitude_and_elasticity(z: Real) -> tuple[Real, Real]:
    """Return `amplitude`, and the derivative of its log with respect to log z."""
    w = _reciprocal(z)
    value, slope, _ = bessel.scaled_k1_derivatives(w)
    return value / np.sqrt(2 * np.pi * w), 0.5 - w * slope


def logpdf(x: Real, shape: Shape, scale: Real = 1.0) -> Real:
    """Return the log-density of scale * X, at scale * x."""
    point = point_at(x, shape)
    height = amplitude(point.z)
    if point.lost is None:
        height /= point.r * point.r * scale
        return np.log(height) - point.exponent
    value = np.log(height / scale) - 2 * np.log(point.r) - point.exponent  # r**2 may overflow
    return point.or_limit(value, -np.inf)


def pdf(x: Real, shape: Shape) -> Real:
    """Return the density; exp(logpdf) would lose a digit where the amplitude is large."""
    point = point_at(x, shape)
    value = amplitude(point.z)
    value /= point.r * point.r
    value *= np.exp(-point.exponent)
    return point.or_limit(value, 0.0)
