"""Moments, generating functions and entropy of the standard law."""

import math
from collections.abc import Sequence

import numpy as np

from nigstats._core.density import amplitude, offset_at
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
    skewness = 3 * rho / np.sqrt(gamma)
    excess_kurtosis = 3 * (1 + 4 * rho * rho) / gamma
    return shape.mean, variance, skewness, excess_kurtosis


def cumulants(order: int, shape: Shape, scale: Real) -> list[Real]:
    """Return the cumulants of scale * X, from the first to `order`.

    The recurrence follows from the cumulant function's being the root of a quadratic. Its two
    terms have one sign, so it is stable.
    """
    mean, variance, _, _ = summary(shape)
    values = [scale * mean, scale * scale * variance]
    unit = scale / shape.gamma
    for n in range(2, order):
        values.append(unit * ((2 * n - 1) * mean * values[-1] + n * (n - 2) * unit * values[-2]))
    return values[:order]


def raw_moment(cumulants: Sequence[Real]) -> Real:
    """Return the moment about zero whose order is the number of cumulants, of any law."""
    order = len(cumulants)
    moments: list[Real] = [1.0]
    for n in range(order):
        terms = (float(math.comb(n, k)) * cumulants[k] * moments[n - k] for k in range(n + 1))
        moments.append(sum(terms))
    moment = moments[order]
    if order < _OVERFLOWS_FROM:
        return moment

    # An overflow, times a zero, may have left NaN where the moment is infinite or zero.
    limit: Real = np.inf
    if order % 2:
        # An odd moment has the sign of the longer tail or, without skew, of the mean.
        mean, _, third = cumulants[:3]
        sign = np.where(third != 0, third, mean)
        limit = np.where(sign == 0, 0.0, np.copysign(np.inf, sign))
    return np.where(np.isnan(moment), limit, moment)


def log_generating(t: Real, shape: Shape) -> Real:
    """Return log E[exp(t X)] for real or complex t, as a quotient that does not cancel at 0."""
    _, b, gamma, gap = shape
    # It is gamma - root, where root**2 = a**2 - (b + t)**2 = (a - b - t) (a + b + t).
    root = np.sqrt(gap + (abs(b) - b) - t) * np.sqrt(gap + (abs(b) + b) + t)
    return t * ((2 * b + t) / (gamma + root))


def entropy(shape: Shape) -> Real:
    """Return the differential entropy, as the integral of -f log f dx, with dx = r du."""
    reach = offset_at(_LAST_EXPONENT, shape.gamma)
    count = math.ceil(np.fmax.reduce(np.ravel(reach) / _LONGEST_STEP, initial=_FEWEST_NODES))
    step = reach / count
    centre = np.arcsinh(shape.mean)
    nodes = np.arange(-count, count + 1.0)
    # One law takes all its nodes at once; many take a node at a time, to stay in the cache.
    groups = nodes[:, None, None] if np.ndim(step) else [nodes]
    total = 0.0
    for group in groups:
        offset = group * step
        r = np.cosh(centre + offset)
        exponent = 2 * shape.gamma * np.sinh(offset / 2) ** 2
        factor = amplitude(shape.a * r) / r  # f r exp(D)
        total += (factor * np.exp(-exponent) * (exponent - np.log(factor / r))).sum(axis=0)
    return total * step
