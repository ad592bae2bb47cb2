"""Random draws, as a normal whose variance is inverse Gaussian."""

import numpy as np

from nigstats._core.blocks import anywhere, blockwise
from nigstats._core.shape import Shape
from nigstats._types import Real

# NumPy's `wald` subtracts two numbers that agree to 1 / gamma**2. Below this gamma its draws
# keep under six digits, and near 1e-8 they turn zero or negative.
_WALD_FAILS_BELOW = 1e-5

Random = np.random.Generator | np.random.RandomState


def _stable_wald(gamma: Real, rng: Random) -> Real:
    """Draw by Michael, Schucany and Haas's method, with the smaller root as a reciprocal."""
    half_square = rng.standard_normal(gamma.shape) ** 2 / 2
    inverse = gamma + half_square + np.sqrt(half_square * (half_square + 2 * gamma))
    smaller = rng.uniform(size=gamma.shape) * (inverse + gamma) <= inverse
    return np.where(smaller, 1 / inverse, inverse / gamma / gamma)


def _mend(variance: Real, gamma: Real, rng: Random) -> None:
    """Redraw those of `wald`'s draws that it cannot make."""
    if anywhere(gamma < _WALD_FAILS_BELOW):
        flat, gammas = variance.reshape(-1), np.broadcast_to(gamma, variance.shape).flat
        stretch = 2**16
        for start in range(0, flat.size, stretch):
            part = gammas[start : start + stretch]
            redrawn = part < _WALD_FAILS_BELOW
            flat[start : start + stretch][redrawn] = _stable_wald(part[redrawn], rng)


def mixing(zeta: Real, size: tuple[int, ...], rng: Random) -> Real:
    """Draw the inverse Gaussian variance that has mean 1 and shape zeta."""
    variance = np.asarray(rng.wald(1 / zeta, 1.0, size))
    _mend(variance, zeta, rng)
    return variance * zeta


def draw(a: Real, b: Real, size: tuple[int, ...], rng: Random) -> Real:
    """Draw from the standard law, consuming the generator exactly as scipy does."""
    gamma = blockwise(lambda a, b: Shape.of(a, b).gamma, a, b)
    variance = np.asarray(rng.wald(1 / gamma, 1.0, size))
    values = rng.standard_normal(size)
    _mend(variance, gamma, rng)  # last, so that the other elements keep scipy's numbers
    del gamma  # it may be as large as the draws
    values *= np.sqrt(variance)
    variance *= b
    values += variance
    return values
