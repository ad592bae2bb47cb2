"""Moments, generating functions and entropy of the standard law."""

import math
from collections.abc import Sequence

import numpy as np

from nigstats._core.density import amplitude
from nigstats._core.shape import Shape
from nigstats._types import Real

# The entropy's trapezoid rule in u covers D up to _LAST_EXPONENT. The longest step suits the
# integrand's strip of analyticity, and the fewest nodes suit its normal limit.
_LAST_EXPONENT = 42.0
_LONGEST_STEP = 0.2
_FEWEST_NODES = 24
# Lower orders overflow only for a law whose variance itself nearly does.
_OVERFLOWS_FROM = 5


def summary(shape: Shape) -> tuple[Real, Real, Real, Real]:
    """Return the mean, variance, skewness and excess kurtosis."""
    a, b, gamma, _ = shape
    rho = b / a
    unit = np.spacing(a)  # a power of two: it keeps the cube in range and changes no digit
    variance = (a / unit) ** 2 / (gamma / unit) ** 3 / unit
    return shape.mean, variance, 3 * rho / np.sqrt(gamma), 3 * (1 + 4 * rho * rho) / gamma


def cumulants(order: int, shape: Shape, scale: Real) -> list[Real]:
    """Return the cumulants of scale * X, from the first to `order`.

    The recurrence follows from the cumulant function's being the root of a quadratic. Its two
    terms have one sign, so it is stable.
    """
    mean, variance, _, _ = summary(shape)
    found = [scale * mean, scale * scale * variance]
    unit = scale / shape.gamma
    for n in range(2, order):
        found.append(unit * ((2 * n - 1) * mean * found[-1] + n * (n - 2) * unit * found[-2]))
    return found[:order]


def raw_moment(cumulants: Sequence[Real]) -> Real:
    """Return the moment about zero whose order is the number of cumulants, of any law."""
    moments: list[Real] = [1.0]
    for n in range(len(cumulants)):
        terms = (float(math.comb(n, k)) * cumulants[k] * moments[n - k] for k in range(n + 1))
        moments.append(sum(terms))
    if len(cumulants) < _OVERFLOWS_FROM:
        return moments[-1]
    # An overflow, times a zero, has left NaN. An odd moment has the sign of the longer tail.
    lean = np.where(cumulants[2] != 0, cumulants[2], cumulants[0]) if len(cumulants) % 2 else 1.0
    limit = np.where(lean == 0, 0.0, np.copysign(np.inf, lean))
    return np.where(np.isnan(moments[-1]), limit, moments[-1])


def log_generating(t: Real, shape: Shape) -> Real:
    """Return log E[exp(t X)] for real or complex t, as a quotient that does not cancel at 0."""
    _, b, gamma, gap = shape
    root = np.sqrt(gap + (abs(b) - b) - t) * np.sqrt(gap + (abs(b) + b) + t)
    return t * ((2 * b + t) / (gamma + root))


def entropy(shape: Shape) -> Real:
    """Return the differential entropy."""
    reach = 2 * np.arcsinh(np.sqrt(_LAST_EXPONENT / 2) / np.sqrt(shape.gamma))
    count = math.ceil(np.fmax.reduce(np.ravel(reach) / _LONGEST_STEP, initial=_FEWEST_NODES))
    centre, step = np.arcsinh(shape.mean), reach / count
    total = 0.0
    nodes = np.arange(-count, count + 1.0)
    # One law takes all its nodes at once; many take a node at a time, to stay in the cache.
    for node in nodes[:, None, None] if np.ndim(step) else [nodes]:
        offset = node * step
        r = np.cosh(centre + offset)
        exponent = 2 * shape.gamma * np.sinh(offset / 2) ** 2
        height = amplitude(shape.a * r) / r
        total += (height * np.exp(-exponent) * (exponent - np.log(height / r))).sum(axis=0)
    return total * step
