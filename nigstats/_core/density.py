"""The density  f = z K1(z) exp(z) / (pi r**2) * exp(-D)  of the standard law.

The factor z K1(z) exp(z) / pi is called the *amplitude*. It varies slowly, and never underflows.
"""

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


class Argument(NamedTuple):
    """What the density and the tails both need to know of an x."""

    x: Real
    r: Real
    z: Real
    exponent: Real  # D
    ratio: Real  # D / (gamma x - b)
    overflowed: Real  # where x is infinite, or a |x| nearly so; None if no z is large

    def exponent_slope(self, shape: Shape) -> Real:
        """Return dD/du over z, which is x / r - rho, without cancellation."""
        return self.ratio * (shape.gamma / shape.a + 1.0 / self.r)

    def or_limit(self, values: Real, limit: Real) -> Real:
        """Return the values, with their limit at infinity in place of those that overflowed."""
        return values if self.overflowed is None else select(self.overflowed, limit, values)


def argument_at(x: Real, shape: Shape) -> Argument:
    """Compute D as (gamma x - b)**2 / (gamma + a r + b x), where nothing cancels."""
    a, b, gamma, gap = shape
    r = x * x
    r += 1.0
    r = np.sqrt(r)
    z = a * r
    overflowed = None
    if anywhere(z > _LARGE_Z):
        # Far out, x**2 may have overflowed; r is then |x|.
        r = select(np.isinf(r), abs(x), r)
        z = a * r
        overflowed = z > _HUGE_Z

    denominator = b * x
    if anywhere(abs(b) > _MILD_SKEW * a):
        # Strong skew: a r + b x = (|b x| + b x) + a (r - |x|) + (a - |b|) |x|, with none negative.
        abs_x = abs(x)
        denominator += abs(denominator)
        denominator += a / (r + abs_x)
        denominator += gap * abs_x
    else:
        denominator += z
    denominator += gamma

    exponent = gamma * x
    exponent -= b
    ratio = exponent / denominator
    exponent *= ratio
    return Argument(x, r, z, exponent, ratio, overflowed)


def offset_at(exponent: Real, gamma: Real) -> Real:
    """Return how far u lies from its value at the mean when D has this value."""
    return 2 * np.arcsinh(np.sqrt(exponent / 2) / np.sqrt(gamma))


def _reciprocal(z: Real) -> Real:
    """Return w = 1 / z, within the table of B."""
    return np.minimum(1.0 / z, bessel.LARGEST_W)


def amplitude(z: Real) -> Real:
    """Return z K1(z) exp(z) / pi, which is B(w) / sqrt(2 pi w)."""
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
    argument = argument_at(x, shape)
    factor = amplitude(argument.z)
    if argument.overflowed is None:
        factor /= argument.r * argument.r * scale
        return np.log(factor) - argument.exponent
    # Far out r**2 may overflow, so it gets a log of its own.
    value = np.log(factor / scale) - 2 * np.log(argument.r) - argument.exponent
    return argument.or_limit(value, -np.inf)


def pdf(x: Real, shape: Shape) -> Real:
    """Return the density; exp(logpdf) would lose a digit where the amplitude is large."""
    argument = argument_at(x, shape)
    value = amplitude(argument.z)
    value /= argument.r * argument.r
    value *= np.exp(-argument.exponent)
    return argument.or_limit(value, 0.0)
