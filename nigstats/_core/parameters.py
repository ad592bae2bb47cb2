"""Conversions among the ways to name an NIG law. Those marked so also take jets."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nigstats._core.blocks import select
from nigstats._core.shape import Shape
from nigstats._types import Real

# The least (a - |b|) / a that leaves two doubles distinct, with room for their rounding.
_LEAST_GAP = 2 * np.finfo(float).eps
# Below this (a - |b|) / a, rounding a and b apart would cost gamma over three digits.
_NARROW_GAP = 1e-3
# Below this a, the law's core is nearly Cauchy's: data pin down its scale, and hardly its mean.
_CAUCHY_BELOW = 3.0
# Below this gamma it is nearly Levy's, whatever a is, and the same holds.
_LEVY_BELOW = 0.5
# A law this far inside the edge has finite parameters, and no data can tell it from the edge.
LEAST_KAPPA = 1e-11


def natural(gamma: Real, m: Real, scale: Real) -> tuple[Real, Real, Real]:
    """Return the log precision, slant and heft of a law; takes jets."""
    root_heft = 1.0 / (scale * (1.0 + m * m))
    precision = gamma * root_heft / scale
    return np.log(precision), m * root_heft, root_heft * root_heft


def summed(t: Real, a: Real, b: Real, loc: Real, scale: Real) -> tuple[Real, Real, Real, Real]:
    """Return the parameters of a sum of t independent copies: all four, times t."""
    # Near the edge a and |b| share most of their digits, so rounding t a and t b changes gamma
    # noticeably. That would shift the whole law, and loc is moved to shift it back.
    single = Shape.of(a, b)
    rounded = Shape.of(t * a, t * b)
    exact = Shape(rounded.a, rounded.b, t * single.gamma, t * single.gap)
    shift = select(single.gap < _NARROW_GAP * a, exact.pivot - rounded.pivot, 0.0)
    return rounded.a, rounded.b, t * (loc + scale * shift), t * scale


class Law(NamedTuple):
    """A law by its mean, its std and two shapes that stay finite on the edge of the family."""

    mean: Real
    std: Real
    s: Real
    kappa: Real

    @classmethod
    def from_natural(cls, mean: Real, log_precision: Real, slant: Real, heft: Real) -> Self:
        """Convert from the natural coordinates; takes jets."""
        std = np.exp(-0.5 * log_precision)
        return cls(mean, std, slant * std, heft * std * std)

    @classmethod
    def from_classical(cls, alpha: Real, beta: Real, mu: Real | None, delta: Real) -> Self:
        """Convert from the classical parameters, with mean zero if mu is None; takes jets."""
        root = np.sqrt(alpha - beta) * np.sqrt(alpha + beta)  # gamma / delta
        mean = 0.0 * delta if mu is None else mu + delta * (beta / root)
        per_root_gamma = 1.0 / np.sqrt(root * delta)
        cosine = root / alpha  # sqrt(1 - rho**2)
        std = delta * per_root_gamma / cosine
        s = beta / alpha * per_root_gamma
        kappa = cosine * cosine * per_root_gamma * per_root_gamma
        return cls(mean, std, s, kappa)

    @classmethod
    def from_moments(cls, mean: Real, std: Real, skew: Real, excess_kurtosis: Real) -> Self:
        """Convert from four moments; no such law exists unless kappa comes out positive."""
        s = skew / 3
        return cls(mean, std, s, excess_kurtosis / 3 - 5 * s * s)

    @classmethod
    def from_shape(cls, mean: Real, std: Real, zeta: Real, rho: Real) -> Self:
        """Convert from the shapes that do not depend on location and scale."""
        return cls(mean, std, rho / np.sqrt(zeta), (1 - rho) * (1 + rho) / zeta)

    def natural(self) -> tuple[Real, Real, Real, Real]:
        """Return the mean, log precision, slant and heft; takes jets."""
        mean, std, s, kappa = self
        return mean, -2 * np.log(std), s / std, kappa / std / std

    def moments(self) -> tuple[Real, Real, Real, Real]:
        """Return the mean, std, skewness and excess kurtosis; takes jets."""
        mean, std, s, kappa = self
        return mean, std, 3.0 * s, 3.0 * kappa + 15.0 * s * s

    def classical(self) -> tuple[Real, Real, Real, Real]:
        """Return alpha, beta, mu and delta; takes jets."""
        mean, std, s, kappa = self
        inverse_gamma = kappa + s * s
        spread = std / inverse_gamma
        rate = 1.0 / kappa / std
        alpha = np.sqrt(inverse_gamma) * rate
        beta = s * rate
        mu = mean - s * spread
        delta = np.sqrt(kappa) * spread
        return alpha, beta, mu, delta

    def standard(self) -> tuple[Shape, Real, Real]:
        """Return the shape, loc and scale, with the shape's gamma free of cancellation."""
        _, beta, loc, scale = self.classical()
        gamma = 1.0 / (self.kappa + self.s * self.s)
        return Shape.from_gamma(gamma, beta * scale), loc, scale

    def representable(self) -> Self:
        """Move the law just far enough from the edge for a and |b| to be distinct doubles."""
        return self._replace(kappa=np.maximum(self.kappa, 2 * _LEAST_GAP * self.s * self.s))

    def inside(self) -> Self:
        """Return `representable`, even for a kappa of exactly 0 without skew."""
        return self._replace(kappa=np.maximum(self.kappa, LEAST_KAPPA)).representable()

    @property
    def is_nearly_levy(self) -> Real:
        """Whether gamma is so small that a skewed law's mean is set by its far tail alone."""
        return np.greater(self.kappa + self.s * self.s, 1 / _LEVY_BELOW)

    def _has_clear_mean(self, a: Real) -> Real:
        """Tell whether data would pin down the mean, and not rather loc and the scale."""
        return (a > _CAUCHY_BELOW) & ~self.is_nearly_levy

    def rounded_classical(self) -> tuple[Real, Real, Real, Real]:
        """Return `classical`, with delta adjusted to keep the mean despite rounding."""
        alpha, beta, mu, delta = self.classical()
        # sqrt(alpha**2 - beta**2) of the rounded parameters, over its exact value.
        rounding = Shape.of(alpha, beta).gamma * self.std * np.sqrt(self.kappa)
        has_clear_mean = self._has_clear_mean(alpha * delta)
        return alpha, beta, mu, select(has_clear_mean, delta * rounding, delta)

    def scipy(self, fixed: Mapping[str, Real] = {}) -> tuple[Real, Real, Real, Real]:
        """Return a, b, loc and scale, of which those in `fixed` come back bit for bit.

        Near the edge, rounding a and b changes gamma in its leading digits and so moves the
        mean. The free parameters are adjusted to keep the law in place.
        """
        shape, loc, scale = self.standard()
        a = np.float64(fixed["a"]) if "a" in fixed else shape.a
        b = np.float64(fixed["b"]) if "b" in fixed else shape.b
        has_clear_mean = self._has_clear_mean(shape.a)

        if not fixed.keys() & {"a", "b", "scale"}:
            # gamma**2 is gap * (a + |b|). Given the rounded gap, keep gamma by moving a + |b|,
            # which the law hardly feels.
            gap = a - abs(b)
            abs_b = (shape.gamma * (shape.gamma / gap) - gap) / 2
            is_narrow = has_clear_mean & (gap < _NARROW_GAP * a)
            a = select(is_narrow, abs_b + gap, a)
            b = select(is_narrow, np.copysign(abs_b, b), b)

        # Make up for what error is left in gamma: by the scale if it is free, else by loc.
        rounded = Shape.of(a, b)
        if "scale" in fixed:
            loc = loc + scale * (shape.pivot - rounded.pivot)
        else:
            adjusted = scale * (rounded.gamma / shape.gamma) * (shape.a / a)
            scale = select(has_clear_mean, adjusted, scale)
        return a, b, fixed.get("loc", loc), fixed.get("scale", scale)
