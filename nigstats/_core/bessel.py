"""B(w) = K1(z) exp(z) sqrt(2z / pi) at z = 1 / w, from a table of Taylor series.

A look-up is six times faster than `scipy.special.k1e`, and it gives derivatives that keep
their digits as w goes to 0, where those built from K0 / K1 cancel. The series come from
scipy's values and the equation  w**2 B'' + 2 (1 + w) B' = 3 B / 4.
"""

import functools

import numpy as np
from scipy import special

from nigstats._core import piecewise
from nigstats._types import Floats, Real

# The fifth-order term, the first left out, is below 1e-16 on pieces this narrow.
_BITS = 9
_DEGREE = 4
# Beyond this w, z K1(z) exp(z) is 1 to the last digit.
LARGEST_W = 2.0**56
_OCTAVES = 57
# The Taylor recurrence is stable upwards for large w. Below this w it is run downwards, as a
# continued fraction, which has converged after this many terms.
_DOWNWARD_BELOW = 0.5
_DOWNWARD_TERMS = 80


@functools.cache
def _table() -> Floats:
    w = piecewise.centres(_OCTAVES, _BITS) - 1
    z = 1 / w
    k1 = special.k1e(z)

    # ratios[k] is the Taylor coefficient k + 1 over the coefficient k.
    ratios = np.empty((_DEGREE, w.size))
    ratios[0] = z * z * (special.k0e(z) / k1 - 1) + z / 2
    for k in range(_DEGREE - 1):
        rest = (k * k + k - 0.75) / ((k + 1) * ratios[k]) + 2 * w * (k + 1) + 2
        ratios[k + 1] = -rest / (w * w * (k + 2))

    small = w[w < _DOWNWARD_BELOW]
    ratio = np.zeros_like(small)
    for k in reversed(range(_DOWNWARD_TERMS)):
        rest = 2 * small * (k + 1) + 2 + small * small * (k + 2) * ratio
        ratio = -(k * k + k - 0.75) / ((k + 1) * rest)
        if k < _DEGREE:
            ratios[k, : small.size] = ratio

    return np.cumprod([k1 * np.sqrt(2 * z / np.pi), *ratios], axis=0)


def scaled_k1(w: Real) -> Real:
    """Return B(w), for 0 <= w <= LARGEST_W."""
    return piecewise.horner(_table(), *piecewise.locate(w + 1.0, _BITS))


def scaled_k1_derivatives(w: Real) -> tuple[Real, Real, Real]:
    """Return B(w), and the first and second derivatives of log B."""
    piece, offset = piecewise.locate(w + 1.0, _BITS)
    terms: list[Real] = list(np.asarray(_table().take(piece, axis=1, mode="clip")))
    # Each round of synthetic division leaves one more Taylor coefficient at the point itself.
    for order in range(3):
        for k in reversed(range(order, _DEGREE)):
            terms[k] += terms[k + 1] * offset
    value, slope, curvature = terms[:3]
    slope /= value
    curvature /= value
    curvature += curvature
    curvature -= slope * slope
    return value, slope, curvature


def log_derivatives(w: Real, dimension: int, *, curved: bool = True) -> tuple[Real, Real, Real]:
    """Return log B and its first two derivatives, with K of order (dimension + 1) / 2 for K1.

    They are carried up from order 1/2, where B = 1, or from order 1, by Bessel's recurrence. In
    this form it neither overflows nor cancels, where `scipy.special.kve(250, 10)` is infinite.
    Unless `curved`, the second derivative is left unfinished.
    """
    w = np.minimum(w, LARGEST_W)
    if dimension % 2:
        value, slope, curvature = scaled_k1_derivatives(w)
        log = np.log(value)
    else:
        log, slope, curvature = np.zeros((3, *np.shape(w)))
    for step in range(dimension // 2):
        a = step + 1 + dimension % 2 / 2  # the present order, plus one half
        # The next order's B over the present one's is 1 + w * rise.
        rise = w * slope
        rise += a
        ratio = w * rise
        ratio += 1.0
        carry = a * w
        carry -= 1.0
        next_slope = carry * slope
        next_slope += a * a
        next_slope /= ratio
        if curved:
            bend = w * curvature
            bend += slope
            bend *= w
            bend += rise
            bend *= next_slope
            curvature *= carry
            curvature += a * slope
            curvature -= bend
            curvature /= ratio
        log += np.log(ratio)
        slope = next_slope
    return log, slope, curvature
