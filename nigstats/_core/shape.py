"""The shape of the standard law, in the forms that the kernels need."""

from typing import NamedTuple, Self

import numpy as np

from nigstats._core.blocks import NAN, select
from nigstats._types import Real


class Shape(NamedTuple):
    """scipy's a and b, with the two differences of them that cancel as |b| nears a."""

    a: Real
    b: Real
    gamma: Real
    gap: Real  # a - |b|

    @classmethod
    def of(cls, a: Real, b: Real) -> Self:
        """Build a shape from a and b; it is NaN unless |b| < a < inf."""
        gap = a - abs(b)
        gap = select(gap > 0.0, gap, NAN)
        # Scaling by a power of two changes no digit, and keeps the product in range.
        unit = np.spacing(a)
        gamma = unit * np.sqrt(gap / unit * ((a + abs(b)) / unit))
        a = a + 0.0 * gamma  # NaN wherever gamma is
        return cls(a, b, gamma, gap)

    @classmethod
    def from_gamma(cls, gamma: Real, b: Real) -> Self:
        """Build a shape that may be nearer to the edge than a and b could express."""
        a = np.hypot(gamma, b)
        gap = gamma * (gamma / (a + abs(b)))
        return cls(a, b, gamma, gap)

    @property
    def mean(self) -> Real:
        """The mean of the standard law."""
        return self.b / self.gamma

    @property
    def pivot(self) -> Real:
        """A point near the median: each tail beyond it holds about half of the mass."""
        return self.b / (self.gamma + 0.5)

    @property
    def width(self) -> Real:
        """The scale of the density's core: about the std of a light-tailed law, 1 for Cauchy's."""
        return np.hypot(1.0, self.pivot) / np.sqrt(self.gamma + 1.0)

    def mirrored(self, sign: Real) -> Self:
        """Return the shape of sign * X."""
        return type(self)(self.a, sign * self.b, self.gamma, self.gap)

    def take(self, index: Real) -> Self:
        """Return some elements; fields that are scalars stay so."""
        return type(self)(*(field[index] if np.ndim(field) else field for field in self))
