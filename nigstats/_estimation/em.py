"""Karlis's (2002) EM algorithm, accelerated by Varadhan and Roland's (2008) SQUAREM.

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


def _state(point: Floats, layout: Layout) -> Floats:
    constant, *slopes = point[layout.mean]
    _, beta, loc, delta = (law := Law.from_natural(constant, *point[layout.shape])).classical()
    root = 1 / (law.std * np.sqrt(law.kappa))
    return np.array([loc, *slopes, beta, np.log(delta), np.log(root)])


def _point(state: Floats) -> Floats:
    loc, *slopes, beta, log_delta, log_root = state
    delta, root = np.exp(log_delta), np.exp(log_root)
    m = beta / root
    return np.array([loc + delta * m, *slopes, *parameters.natural(root * delta, m, delta)])


def _step(sample: Sample, state: Floats) -> Floats:
    values, design = sample.values[0], sample.design.columns[0].T
    share = (1.0 if sample.weights is None else sample.weights[0]) / sample.total
    *coefficients, beta, log_delta, log_root = state
    delta, alpha = np.exp(log_delta), np.hypot(beta, np.exp(log_root))

    square = (values - design @ coefficients) ** 2 + delta * delta
    z = alpha * np.sqrt(square)
    ratio = special.k0e(z) * z * z / (np.pi * amplitude(z))  # z K0(z) / K1(z)
    variance = np.sum(share * ratio) / alpha**2  # the mean of E[Z]
    precision = share * (ratio + 2) / square  # E[1 / Z], weighted for a mean

    # Weighted least squares of the values on the design and Z. The design is orthonormal with
    # a constant first, and the values have mean zero, which leaves a simple last row.
    size = design.shape[1]
    normal = np.zeros((size + 1, size + 1))
    normal[:size, :size] = (design.T * precision) @ design
    normal[0, -1] = normal[-1, 0] = 1.0
    normal[-1, -1] = variance
    linear = np.linalg.solve(normal, [*(precision * values) @ design, 0.0])
    log_delta = -0.5 * np.log(precision.sum() - 1 / variance)
    return np.array([*linear, log_delta, log_delta - np.log(variance)])


def climb(likelihood: OneLaw, point: Floats, most_cycles: int) -> tuple[Floats, int]:
    """Iterate from a point of one sample; return the best point and the cycles made."""
    state, value = _state(point, likelihood.layout), likelihood.values(point[None])[0]
    sample, longest = likelihood.sample, 1.0
    for cycle in range(1, most_cycles + 1):
        once = _step(sample, state)
        twice = _step(sample, once)
        change, bend = once - state, twice - 2 * once + state
        length = np.clip(np.sqrt((change @ change) / (bend @ bend)), 1.0, longest)
        leap = _step(sample, state + 2 * length * change + length**2 * bend)
        reached = likelihood.values(_point(leap)[None])[0]
        if reached > value:
            longest *= 4 if length == longest else 1
        else:  # the extrapolation failed; plain steps cannot
            leap, longest = twice, max(longest / 4, 1.0)
            reached = likelihood.values(_point(leap)[None])[0]
        if not reached > value + _LEAST_GAIN:
            return point, cycle
        state, point, value = leap, _point(leap), reached
    return point, most_cycles
