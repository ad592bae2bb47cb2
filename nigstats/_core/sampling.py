"""Random draws, as a normal whose variance is inverse Gaussian."""

import numpy as np

from nigstats._core.blocks import anywhere, blockwise
from nigstats._core.shape import Shape
from nigstats._types import Real

# NumPy's `wald` subtracts two numbers that agree to 1 / gamma**2. Below this gamma its draws
# keep under six digits, and near 1e-8 they turn zero or negative.
_WALD_FAILS_BELOW = 1e-5
_REDRAWS_AT_ONCE = 2**16

Random = np.random.Generator | np.random.RandomState


def _stable_wald(gamma: Real, rng: Random) -> Real:
    """Draw by Michael, Schucany and Haas's method, which picks one of a quadratic's two roots."""
    half_square = rng.standard_normal(gamma.shape) ** 2 / 2
    # The reciprocal of the smaller root is a sum, where the root itself is a difference.
    reciprocal = gamma + half_square + np.sqrt(half_square * (half_square + 2 * gamma))
    takes_smaller = rng.uniform(size=gamma.shape) * (reciprocal + gamma) <= reciprocal
    return np.where(takes_smaller, 1 / reciprocal, reciprocal / gamma / gamma)


def _redraw_inaccurate(variance: Real, gamma: Real, rng: Random) -> None:
    """Replace, in place, the draws whose gamma is too small for NumPy's `wald`."""
    if not anywhere(gamma < _WALD_FAILS_BELOW):
        return
    variances = variance.reshape(-1)
    gammas = np.broadcast_to(gamma, variance.shape).flat
    for start in range(0, variances.size, _REDRAWS_AT_ONCE):
        block = slice(start, start + _REDRAWS_AT_ONCE)
        block_gammas = gammas[block]
        is_small = block_gammas < _WALD_FAILS_BELOW
        variances[block][is_small] = _stable_wald(block_gammas[is_small], rng)


def mixing(zeta: Real, size: tuple[int, ...], rng: Random) -> Real:
    """Draw the inverse Gaussian variance that has mean 1 and shape zeta."""
    variance = np.asarray(rng.wald(1 / zeta, 1.0, size))
    _redraw_inaccurate(variance, zeta, rng)
    return variance * zeta


def draw(a: Real, b: Real, size: tuple[int, ...], rng: Random) -> Real:
    """Draw from the standard law, consuming the generator exactly as scipy does."""
    gamma = blockwise(lambda a, b: Shape.of(a, b).gamma, a, b)
    variance = np.asarray(rng.wald(1 / gamma, 1.0, size))
    values = rng.standard_normal(size)
    _redraw_inaccurate(variance, gamma, rng)  # last, so that the others keep scipy's numbers
    del gamma  # it may be as large as the draws
    values *= np.sqrt(variance)
    variance *= b
    values += variance
    return values
