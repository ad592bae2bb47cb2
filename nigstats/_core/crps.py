"""The continuous ranked probability score, E|X - y| - E|X - X'| / 2, and its parts.

X and X' are independent draws from one law, and y is the outcome. E|X - X'| is the law's *mean
difference*, and E[max(y - X, 0)], the area under its cdf up to y, is its *lower partial moment*.
"""

from collections.abc import Callable

import numpy as np
from scipy import special

from nigstats._core import tails
from nigstats._core.blocks import select
from nigstats._core.shape import Shape
from nigstats._types import Real

# Gauss and Legendre's rule on [0, 1], for one piece of a cdf.
_NODES, _WEIGHTS = special.roots_sh_legendre(10)


def score(deviation: Real, partial_moment: Real, mean_difference: Real) -> Real:
    """Return any law's score, given y - E[X] and the lower partial moment at y."""
    # |X - y| is the sum of the positive parts of y - X and X - y, and y - X is their difference.
    upper_partial_moment = partial_moment - deviation
    mean_distance = partial_moment + upper_partial_moment
    return select(np.isinf(deviation), np.inf, mean_distance - mean_difference / 2)


def nig_mean_difference(shape: Shape) -> Real:
    """Return the mean difference of the standard NIG law.

    For any law it is 2 / pi times the integral of (1 - |cf(t)|**2) / t**2 over t > 0. Here
    |cf(t)| = exp(-gamma W), which defines W = cosh(v) - 1 as a function of t. By parts,

        E|X - X'| = 4 / pi * integral exp(-2 gamma W) sqrt(1 + (m / cosh(v))**2) dv

    over v > 0. Nothing cancels, and whatever m is, the singularities lie pi/2 off the real axis.
    So the midpoint rule of `tails` serves, with 2 gamma for its z.
    """
    z = 2 * shape.gamma
    count, step, _ = tails.midpoint_rule(z)
    mean = shape.mean
    nodes = np.arange(0.5, count)
    # One law takes all its nodes at once; many take a node at a time, to stay in the cache.
    groups = nodes[:, None, None] if np.ndim(step) else [nodes]
    total = 0.0
    for group in groups:
        w = 2 * np.sinh(group * step / 2) ** 2
        skew_factor = np.sqrt(1 + (mean / (1 + w)) ** 2)
        total += (np.exp(-z * w) * skew_factor).sum(axis=0)
    return 4 / np.pi * step * total


class CdfAreas:
    """Integrals of a cdf F, in pieces between knots.

    The knots rise along their first axis, and any other axes are those of an array of laws. They
    must be close enough for F to be nearly a polynomial on each piece.
    """

    def __init__(self, cdf: Callable[[Real], Real], knots: Real) -> None:
        self._cdf = cdf
        self._knots = knots
        widths = np.diff(knots, axis=0)
        areas = np.zeros_like(widths)
        spreads = np.zeros_like(widths)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            probability = cdf(knots[:-1] + node * widths)
            areas += weight * widths * probability
            spreads += weight * widths * probability * (1 - probability)
        self._up_to_knots = np.cumsum(areas, axis=0) - areas
        self.total = areas.sum(axis=0)  # of F, from the first knot to the last
        self.spread = spreads.sum(axis=0)  # of F (1 - F), likewise

    def up_to(self, x: Real) -> Real:
        """Return the integral of F over the part of the knots' range that lies below x."""
        x = np.clip(x, self._knots[0], self._knots[-1])
        start = self._knots[0]
        area: Real = 0.0
        for knot, up_to_knot in zip(self._knots[:-1], self._up_to_knots, strict=True):
            is_passed = x >= knot
            start = np.where(is_passed, knot, start)
            area = np.where(is_passed, up_to_knot, area)

        # The rest is a part of one piece. A node at a time keeps the memory near that of x.
        width = x - start
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            area += weight * width * self._cdf(start + node * width)
        return area
