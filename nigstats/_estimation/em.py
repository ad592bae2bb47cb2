"""Karlis's (2002) EM algorithm, accelerated by Varadhan and Roland's (2008) SQUAREM.

SQUAREM takes two EM steps, extrapolates along the parabola through them, and takes one more. That
makes a *cycle*.

The missing data are the inverse Gaussian variances Z in  value = loc + beta Z + sqrt(Z) noise.
A *state* holds the coefficients of loc, then beta, log delta and log sqrt(alpha**2 - beta**2).
"""

import numpy as np
from scipy import special

from nigstats._core import parameters
from nigstats._core.density import amplitude
from nigstats._core.parameters import Law
from nigstats._estimation.layout import Layout
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.sample import Sample
from nigstats._types import Floats

# A cycle that adds less than this to the log-likelihood ends the iteration.
_LEAST_GAIN = 1e-10
MOST_CYCLES = 300
# The limit on the extrapolation grows by this factor when it binds, and shrinks on a failure.
_LIMIT_FACTOR = 4


def _state(point: Floats, layout: Layout) -> Floats:
    constant, *slopes = point[layout.mean]
    law = Law.from_natural(constant, *point[layout.law])
    _, beta, loc, delta = law.classical()
    root = 1 / (law.std * np.sqrt(law.kappa))
    return np.array([loc, *slopes, beta, np.log(delta), np.log(root)])


def _point(state: Floats) -> Floats:
    loc, *slopes, beta, log_delta, log_root = state
    delta = np.exp(log_delta)
    root = np.exp(log_root)
    m = beta / root
    return np.array([loc + delta * m, *slopes, *parameters.natural(root * delta, m, delta)])


def _step(sample: Sample, state: Floats) -> Floats:
    """Return the state after one step of EM."""
    values = sample.values[0]
    design = sample.design.columns[0].T
    share = (1.0 if sample.weights is None else sample.weights[0]) / sample.total
    *coefficients, beta, log_delta, log_root = state
    delta = np.exp(log_delta)
    alpha = np.hypot(beta, np.exp(log_root))

    # Expectation: given its value, each Z is generalised inverse Gaussian.
    square = (values - design @ coefficients) ** 2 + delta * delta
    z = alpha * np.sqrt(square)
    ratio = special.k0e(z) * z * z / (np.pi * amplitude(z))  # z K0(z) / K1(z)
    variance = np.sum(share * ratio) / alpha**2  # the mean of E[Z]
    precision = share * (ratio + 2) / square  # E[1 / Z], weighted for a mean

    # Maximisation: weighted least squares of the values on the design and Z. The design is
    # orthonormal with a constant first, and the values have mean zero, which leaves a simple last
    # row in the normal equations.
    width = design.shape[1]
    gram = np.zeros((width + 1, width + 1))
    gram[:width, :width] = (design.T * precision) @ design
    gram[0, -1] = gram[-1, 0] = 1.0
    gram[-1, -1] = variance
    *coefficients, beta = np.linalg.solve(gram, [*(precision * values) @ design, 0.0])
    log_delta = -0.5 * np.log(precision.sum() - 1 / variance)
    log_root = log_delta - np.log(variance)
    return np.array([*coefficients, beta, log_delta, log_root])


def maximize(likelihood: OneLaw, point: Floats, most_cycles: int) -> tuple[Floats, int]:
    """Iterate from a point of one sample; return the best point and the cycles made."""

    def value_at(point: Floats) -> float:
        return likelihood.values(point[None])[0]

    sample = likelihood.sample
    state = _state(point, likelihood.layout)
    value = value_at(point)
    limit = 1.0
    for cycle in range(1, most_cycles + 1):
        once = _step(sample, state)
        twice = _step(sample, once)
        first_difference = once - state
        second_difference = twice - 2 * once + state
        ratio = (first_difference @ first_difference) / (second_difference @ second_difference)
        length = np.clip(np.sqrt(ratio), 1.0, limit)  # a length of 1 leads to `twice`
        extrapolated = state + 2 * length * first_difference + length**2 * second_difference

        state = _step(sample, extrapolated)
        new_value = value_at(_point(state))
        if not new_value > value:  # the extrapolation failed; plain steps cannot
            state = twice
            new_value = value_at(_point(state))
            limit = max(limit / _LIMIT_FACTOR, 1.0)
        elif length == limit:
            limit *= _LIMIT_FACTOR

        if not new_value > value + _LEAST_GAIN:
            return point, cycle
        point = _point(state)
        value = new_value
    return point, most_cycles
