"""An NIG law whose tails are replaced by generalised Pareto laws."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats import _inputs
from nigstats._types import Floats, Real, Values
from nigstats.distributions._scipy_private import check_random_state
from nigstats.distributions.nig import norminvgauss

# Gauss and Legendre's rule, for the mean of the quantiles between the joints.
_NODES, _WEIGHTS = special.roots_sh_legendre(96)


class _Bend(NamedTuple):
    """A rising map of [0, 1] on to itself with given slopes at its ends: a rational quadratic."""

    first: Real
    last: Real

    def _denominator(self, u: Real) -> Real:
        return 1 + (self.first + self.last - 2) * u * (1 - u)

    def at(self, u: Real) -> Real:
        return u * (u + self.first * (1 - u)) / self._denominator(u)

    def slope(self, u: Real) -> Real:
        blend = self.first * (1 - u) ** 2 + 2 * u * (1 - u) + self.last * u * u
        return blend / self._denominator(u) ** 2

    def inverse(self, v: Real) -> Real:
        linear = self.first - v * (self.first + self.last - 2)
        return 2 * v / (linear + np.sqrt(linear * linear + 4 * v * (1 - linear)))


class ParetoTail(NamedTuple):
    """Beyond `start`, a share (1 + shape * distance / scale)**(-1 / shape) of a tail is left."""

    start: Floats
    scale: Floats
    shape: Floats  # positive, and below 1

    def log_share(self, distance: Real) -> Real:
        """Return the log of the share beyond a distance from the start."""
        return -np.log1p(self.shape * np.maximum(distance, 0.0) / self.scale) / self.shape

    def distance(self, share: Real) -> Real:
        """Return the distance beyond which this share is left."""
        return self.scale * special.boxcox(1 / share, self.shape)

    def mean_distance(self, share: Real) -> Real:
        """Return the mean distance within the outermost share."""
        return (self.distance(share) + self.scale) / (1 - self.shape)


@dataclass(frozen=True)
class ParetoTailed:
    """The law of a forecast: an NIG law between two quantiles, and Pareto tails beyond them.

    Between the joints, the NIG's probabilities are bent smoothly, so that the density is
    continuous. The methods are those of a frozen scipy distribution, and broadcast with any
    arrays in the fields.

    Attributes
    ----------
    body : tuple
        The a, b, loc and scale of the NIG law, which is cut to the range between the tails.
    share : float
        The probability of each tail.
    lower, upper : ParetoTail
        Each tail's `start`, `scale` and `shape`; its moments are finite below order 1 / shape.
    """

    body: tuple[Floats, ...]
    share: Floats
    lower: ParetoTail
    upper: ParetoTail

    def moved(self, shift: ArrayLike, factor: ArrayLike) -> Self:
        """Return the law of shift + factor * X, for a positive factor."""
        (a, b, loc, scale), factor = self.body, np.asarray(factor)
        lower, upper = (
            ParetoTail(factor * start + shift, factor * spread, shape)
            for start, spread, shape in (self.lower, self.upper)
        )
        return replace(
            self, body=(a, b, factor * loc + shift, factor * scale), lower=lower, upper=upper
        )

    def _mirrored(self) -> Self:
        a, b, loc, scale = self.body
        lower, upper = (tail._replace(start=-tail.start) for tail in (self.upper, self.lower))
        return replace(self, body=(a, -b, -loc, scale), lower=lower, upper=upper)

    def _between(self) -> tuple[Real, Real, _Bend]:
        """Return the NIG's cdf at the lower joint, its mass between the joints, and their bend."""
        tails = self.lower, self.upper
        low, high = (norminvgauss.cdf(tail.start, *self.body) for tail in tails)
        ratio = self.share * (high - low) / (1 - 2 * self.share)
        slopes = (ratio / tail.scale / norminvgauss.pdf(tail.start, *self.body) for tail in tails)
        return low, high - low, _Bend(*slopes)

    def _by_region(self, x: Real, below: Real, between: Real, above: Real) -> Any:
        return np.where(
            x < self.lower.start, below, np.where(x > self.upper.start, above, between)
        )[()]

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Values:
        """Return the log of the density."""
        x = _inputs.floats(x, "x")
        below, above = (
            np.log(self.share / tail.scale) + (1 + tail.shape) * tail.log_share(abs(x - tail.start))
            for tail in (self.lower, self.upper)
        )
        low, mass, bend = self._between()
        factor = (
            bend.slope((norminvgauss.cdf(x, *self.body) - low) / mass) * (1 - 2 * self.share) / mass
        )
        return self._by_region(x, below, norminvgauss.logpdf(x, *self.body) + np.log(factor), above)

    def pdf(self, x: ArrayLike) -> Values:
        """Return the density."""
        return np.exp(self.logpdf(x))

    @np.errstate(all="ignore")
    def cdf(self, x: ArrayLike) -> Values:
        """Return P(X <= x)."""
        x, (low, mass, bend) = _inputs.floats(x, "x"), self._between()
        below, above = (
            self.share * np.exp(tail.log_share(abs(x - tail.start)))
            for tail in (self.lower, self.upper)
        )
        return self._by_region(
            x,
            below,
            self.share
            + (1 - 2 * self.share) * bend.at((norminvgauss.cdf(x, *self.body) - low) / mass),
            1 - above,
        )

    def sf(self, x: ArrayLike) -> Values:
        """Return P(X > x)."""
        return self._mirrored().cdf(-_inputs.floats(x, "x"))

    @np.errstate(all="ignore")
    def ppf(self, q: ArrayLike) -> Values:
        """Return the x with P(X <= x) = q."""
        q = _inputs.floats(q, "q")
        below = self.lower.start - self.lower.distance(q / self.share)
        found = np.where(
            q <= self.share, below, self.upper.start + self.upper.distance((1 - q) / self.share)
        )
        if (inside := (q > self.share) & (q < 1 - self.share)).any():
            low, mass, bend = self._between()
            levels = np.where(
                inside, low + mass * bend.inverse((q - self.share) / (1 - 2 * self.share)), 0.5
            )
            found = np.where(inside, norminvgauss.ppf(levels, *self.body), found)
        return found[()]

    def isf(self, q: ArrayLike) -> Values:
        """Return the x with P(X > x) = q."""
        return -self._mirrored().ppf(q)

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Values:
        """Return random draws."""
        size = np.shape(self.lower.start) if size is None else size
        return self.ppf(check_random_state(random_state).uniform(size=size))

    def _body_integral(self, q: Real) -> Real:
        """Return the integral of the quantiles, from the lower joint's probability to q."""
        width = np.broadcast_to(
            q - self.share, np.broadcast_shapes(np.shape(q), np.shape(self.lower.start))
        )
        return width * np.tensordot(
            _WEIGHTS, self.ppf(self.share + np.multiply.outer(_NODES, width)), 1
        )

    def mean(self) -> Values:
        """Return the mean."""
        lower, upper = self.lower, self.upper
        tails = lower.start - lower.mean_distance(1.0) + upper.start + upper.mean_distance(1.0)
        return self.share * tails + self._body_integral(1 - self.share)

    def median(self) -> Values:
        """Return the median."""
        return self.ppf(0.5)

    def value_at_risk(self, level: ArrayLike) -> Values:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return -self.ppf(1 - _inputs.confidence(level))

    @np.errstate(all="ignore")
    def expected_shortfall(self, level: ArrayLike) -> Values:
        """Return the mean loss, -X, beyond the value at risk."""
        q = 1 - _inputs.confidence(level)
        outer = np.minimum(q, self.share)
        total = outer * (self.lower.start - self.lower.mean_distance(outer / self.share))
        if np.any(q > self.share):
            total = total + np.where(q > self.share, self._body_integral(q), 0.0)
        return -total / q
