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


def draw(a: Real, b: Real, size: tuple[int, ...], rng: Random) -> Real:
    """Draw from the standard law, consuming the generator exactly as scipy does."""
    gamma = blockwise(lambda a, b: Shape.of(a, b).gamma, a, b)
    variance = np.asarray(rng.wald(1 / gamma, 1.0, size))
    values = rng.standard_normal(size)
    if anywhere(gamma < _WALD_FAILS_BELOW):
        # Redrawn last, so that the other elements keep scipy's numbers.
        flat, gammas = variance.reshape(-1), np.broadcast_to(gamma, variance.shape).flat
        stretch = 2**16
        for start in range(0, flat.size, stretch):
            part = gammas[start : start + stretch]
            redrawn = part < _WALD_FAILS_BELOW
            flat[start : start + stretch][redrawn] = _stable_wald(part[redrawn], rng)
    del gamma  # it may be as large as the draws
    values *= np.sqrt(variance)
    variance *= b
    values += variance
    return values
