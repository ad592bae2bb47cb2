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
# Raising the order multiplies B by about 2 * order * w, so this many steps cannot overflow.
_STEPS_BEFORE_RESCALING = 12


@functools.cache
def _table() -> Floats:
    """Return the Taylor coefficients of B about the middle of each piece, as (degree + 1, pieces).

    By the differential equation, the coefficients c about any w obey

        (k + 1) ((k + 2) w**2 c[k+2] + (2 (k + 1) w + 2) c[k+1]) + (k**2 + k - 3/4) c[k] = 0.
    """
    w = piecewise.centres(_OCTAVES, _BITS) - 1
    z = 1 / w
    k1 = special.k1e(z)
    ratios = np.empty((_DEGREE, w.size))  # ratios[k] is c[k+1] / c[k]

    # Large w: upwards, from B' / B.
    ratios[0] = z * z * (special.k0e(z) / k1 - 1) + z / 2
    for k in range(_DEGREE - 1):
        other_terms: Real = (k * k + k - 0.75) / ((k + 1) * ratios[k]) + 2 * w * (k + 1) + 2
        ratios[k + 1] = -other_terms / (w * w * (k + 2))

    # Small w: downwards, from a distant ratio that is taken as zero.
    small_w = w[w < _DOWNWARD_BELOW]
    ratio = np.zeros_like(small_w)
    for k in reversed(range(_DOWNWARD_TERMS)):
        other_terms = 2 * small_w * (k + 1) + 2 + small_w * small_w * (k + 2) * ratio
        ratio = -(k * k + k - 0.75) / ((k + 1) * other_terms)
        if k < _DEGREE:
            ratios[k, : small_w.size] = ratio

    value = k1 * np.sqrt(2 * z / np.pi)
    return np.cumprod([value, *ratios], axis=0)


def scaled_k1(w: Real) -> Real:
    """Return B(w), for 0 <= w <= LARGEST_W."""
    piece, offset = piecewise.locate(w + 1.0, _BITS)
    return piecewise.horner(_table(), piece, offset)


def scaled_k1_derivatives(w: Real) -> tuple[Real, Real, Real]:
    """Return B(w), and the first and second derivatives of log B."""
    piece, offset = piecewise.locate(w + 1.0, _BITS)
    terms: list[Real] = list(np.asarray(_table().take(piece, axis=1, mode="clip")))
    # Each round of synthetic division leaves one more Taylor coefficient at the point itself.
    for order in range(3):
        for k in reversed(range(order, _DEGREE)):
            terms[k] += terms[k + 1] * offset
    value, slope, curvature = terms[:3]
    # From B, B' and B'' / 2 to (log B)' = B' / B and (log B)'' = B'' / B - (B' / B)**2.
    slope /= value
    curvature /= value
    curvature += curvature
    curvature -= slope * slope
    return value, slope, curvature


def log_derivatives(w: Real, dimension: int) -> tuple[Real, Real, Real]:
    """Return log B and its first two derivatives, with K of order (dimension + 1) / 2 for K1."""
    w = np.minimum(w, LARGEST_W)
    if dimension == 1:
        value, slope, curvature = scaled_k1_derivatives(w)
        return np.log(value), slope, curvature
    log_unit, (value, first, second) = _of_higher_order(w, dimension, n_derivatives=2)
    slope = first / value
    return log_unit + np.log(value), slope, second / value - slope * slope


def log_value(w: Real, dimension: int) -> Real:
    """Return the first of `log_derivatives` alone."""
    log_unit, (value,) = _of_higher_order(np.minimum(w, LARGEST_W), dimension, n_derivatives=0)
    return log_unit + np.log(value)


def _of_higher_order(w: Real, dimension: int, n_derivatives: int) -> tuple[Real, list[Real]]:
    """Return the log of a unit, and B of order (dimension + 1) / 2 with its derivatives in it.

    Bessel's recurrence, B[order + 1] = B[order - 1] + 2 order w B[order], cannot cancel. The unit
    keeps it from overflowing, where `scipy.special.kve(250, 10)` is infinite.
    """
    below: list[Real]
    current: list[Real]
    log_unit: Real
    if dimension % 2:
        order = 1.0
        value, slope, curvature = scaled_k1_derivatives(w)
        log_unit = np.log(value)
        current = [1.0, slope]
        # Order 0 follows from K0 = -K1' - K1 / z, and from the differential equation.
        below = [1.0 + w * (w * slope - 0.5)]
        if n_derivatives:
            second = curvature + slope * slope
            current.append(second)
            below += [0.25 - (1.0 + w / 2) * slope, -slope / 4 - (1.0 + w / 2) * second]
    else:
        order = 0.5  # B is 1 at this order, and at the one below
        log_unit = 0.0
        below = current = [1.0, 0.0, 0.0]

    for step in range(1, dimension // 2 + 1):
        factor = 2 * order * w
        above = []
        for k in range(n_derivatives + 1):
            term = factor * current[k]
            term += below[k]
            if k:  # the rest of the product rule
                term += k * 2 * order * current[k - 1]
            above.append(term)
        below, current = current, above
        order += 1
        if step % _STEPS_BEFORE_RESCALING == 0:
            unit = current[0]
            log_unit = log_unit + np.log(unit)
            below = [term / unit for term in below]
            current = [term / unit for term in current]
    return log_unit, current[: n_derivatives + 1]
