"""An NIG law whose tails are replaced by generalised Pareto laws.

The joints are the two points at which the tails start, and the body is the range between them.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import integrate, special

from nigstats._core.crps import CdfAreas, score
from nigstats._data import arrays, checks
from nigstats._types import Floats, Real, Seed, Size, Values
from nigstats.distributions._scipy_private import check_random_state
from nigstats.distributions.keywords import QuadKwargs
from nigstats.distributions.nig import norminvgauss

# Gauss and Legendre's rule, for the mean of the quantiles between the joints.
_NODES, _WEIGHTS = special.roots_sh_legendre(96)
# The score integrates the body's cdf in pieces. They end at these shares of its probability, to
# follow a narrow peak, and at these shares of its width from each joint, to follow a sharp bend.
_KNOT_PROBABILITIES = np.arange(1, 16) / 16
_KNOT_DISTANCES = np.append(0.5 ** np.arange(1, 13), 0.0)
# Where `expect` departs from the defaults of `quad`: it asks for relative accuracy only.
_QUAD_DEFAULTS = {"epsabs": 0.0, "limit": 200}


class _Bend(NamedTuple):
    """A rising map of [0, 1] on to itself with given slopes at its ends: a rational quadratic."""

    first: Real  # the slope at 0
    last: Real  # the slope at 1

    def _denominator(self, u: Real) -> Real:
        return 1 + (self.first + self.last - 2) * u * (1 - u)

    def at(self, u: Real) -> Real:
        return u * (u + self.first * (1 - u)) / self._denominator(u)

    def slope(self, u: Real) -> Real:
        blend = self.first * (1 - u) ** 2 + 2 * u * (1 - u) + self.last * u * u
        return blend / self._denominator(u) ** 2

    def inverse(self, v: Real) -> Real:
        # The root in [0, 1] of a quadratic, whose linear coefficient is this.
        linear = self.first - v * (self.first + self.last - 2)
        return 2 * v / (linear + np.sqrt(linear * linear + 4 * v * (1 - linear)))


class _BodyMap(NamedTuple):
    """What turns the NIG law's probabilities into those of the body."""

    below: Real  # the NIG's probability below the lower joint
    mass: Real  # and between the joints
    bend: _Bend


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

    def area_beyond(self, distance: Real) -> Real:
        """Return the integral of the share that is left, from a distance outwards."""
        return self.scale / (1 - self.shape) * np.exp((1 - self.shape) * self.log_share(distance))

    def spread(self, share: Real) -> Real:
        """Return the integral of cdf * sf over the tail, if it holds this share of a law."""
        return share * self.scale * (1 / (1 - self.shape) - share / (2 - self.shape))

    def moment(self, order: int) -> Real:
        """Return the mean of (start + distance)**order, which is infinite from order 1 / shape."""
        total = self.start**order
        distance_moment: Real = 1.0
        for power in range(1, order + 1):  # the binomial expansion
            distance_moment = distance_moment * power * self.scale / (1 - power * self.shape)
            coefficient = math.comb(order, power) * self.start ** (order - power)
            total = total + coefficient * distance_moment
        return np.where(order * self.shape >= 1, np.inf, total)

    def entropy(self) -> Real:
        """Return the entropy of the tail by itself."""
        return np.log(self.scale) + self.shape + 1


@dataclass(frozen=True)
class ParetoTailed:
    """The law of a forecast: an NIG law between two quantiles, and Pareto tails beyond them.

    Between the joints, the NIG's probabilities are bent smoothly, so that the density is
    continuous. It has the methods of a frozen scipy distribution, and the package's tail means,
    risk measures and `crps`. They broadcast with any arrays in the fields, and give NaN where those
    are NaN.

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

    @np.errstate(all="ignore")
    def logpdf(self, x: ArrayLike) -> Values:
        """Return the log of the density."""
        x = arrays.floats(x, "x")

        def in_tail(tail: ParetoTail) -> Real:
            at_joint = np.log(self.share / tail.scale)
            return at_joint + (1 + tail.shape) * tail.log_share(abs(x - tail.start))

        _, mass, bend = self._body_map
        factor = bend.slope(self._unbent(x)) * self._body_share / mass
        in_body = norminvgauss.logpdf(x, *self.body) + np.log(factor)
        return self._by_region(x, in_tail(self.lower), in_body, in_tail(self.upper))

    def pdf(self, x: ArrayLike) -> Values:
        """Return the density."""
        return np.exp(self.logpdf(x))

    @np.errstate(all="ignore")
    def cdf(self, x: ArrayLike) -> Values:
        """Return P(X <= x)."""
        x = arrays.floats(x, "x")
        below = self.share * np.exp(self.lower.log_share(self.lower.start - x))
        in_body = self.share + self._body_share * self._body_map.bend.at(self._unbent(x))
        above = 1 - self.share * np.exp(self.upper.log_share(x - self.upper.start))
        return self._by_region(x, below, in_body, above)

    @np.errstate(all="ignore")
    def logcdf(self, x: ArrayLike) -> Values:
        """Return log P(X <= x)."""
        x = arrays.floats(x, "x")
        below = np.log(self.share) + self.lower.log_share(self.lower.start - x)
        above = np.log1p(-self.share * np.exp(self.upper.log_share(x - self.upper.start)))
        return self._by_region(x, below, np.log(self.cdf(x)), above)

    def sf(self, x: ArrayLike) -> Values:
        """Return P(X > x)."""
        return self._mirrored.cdf(-arrays.floats(x, "x"))

    def logsf(self, x: ArrayLike) -> Values:
        """Return log P(X > x)."""
        return self._mirrored.logcdf(-arrays.floats(x, "x"))

    @np.errstate(all="ignore")
    def ppf(self, q: ArrayLike) -> Values:
        """Return the x with P(X <= x) = q."""
        q = arrays.floats(q, "q")
        in_lower = self.lower.start - self.lower.distance(q / self.share)
        in_upper = self.upper.start + self.upper.distance((1 - q) / self.share)
        quantiles = np.where(q <= self.share, in_lower, in_upper)

        is_in_body = (q > self.share) & (q < 1 - self.share)
        if is_in_body.any():  # the NIG's quantiles are slow, and most risk measures need none
            below, mass, bend = self._body_map
            unbent = bend.inverse((q - self.share) / self._body_share)
            nig_q = np.where(is_in_body, below + mass * unbent, 0.5)
            quantiles = np.where(is_in_body, norminvgauss.ppf(nig_q, *self.body), quantiles)
        return quantiles[()]

    def isf(self, q: ArrayLike) -> Values:
        """Return the x with P(X > x) = q."""
        return -self._mirrored.ppf(q)

    def median(self) -> Values:
        """Return the median."""
        return self.ppf(0.5)

    def interval(self, confidence: ArrayLike) -> tuple[Values, Values]:
        """Return the interval with this probability and equal tails."""
        tail = checks.outside_share(confidence)
        return self.ppf(tail), self.isf(tail)

    def support(self) -> tuple[Values, Values]:
        """Return the ends of the real line."""
        return self.interval(1.0)

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        """Return independent draws; for an array of laws, `size` must end with its shape."""
        shape = np.shape(self.lower.start)
        uniforms = check_random_state(random_state).uniform(size=shape if size is None else size)
        trailing_axes = zip(reversed(shape), reversed(np.shape(uniforms)), strict=False)
        clashes = any(laws not in (1, draws) for laws, draws in trailing_axes)
        if clashes or np.ndim(uniforms) < len(shape):
            raise ValueError(
                f"size must end with the shape of the laws, as {(1000, *shape)} does; got {size}."
            )
        return self.ppf(uniforms)

    @np.errstate(all="ignore")
    def moment(self, order: int) -> Values:
        """Return E[X**order]: infinite if a tail's part is, and NaN if two such parts cancel."""
        checks.require(order >= 0 and order % 1 == 0, "order must be a whole number", order=order)
        order = int(order)
        lower = (-1) ** order * self._mirrored.upper.moment(order)
        upper = self.upper.moment(order)
        body = self._body_integral(self._body_nodes**order)
        return self.share * (lower + upper) + body

    def mean(self) -> Values:
        """Return the mean."""
        return self.moment(1)

    def std(self) -> Values:
        """Return the standard deviation, which is infinite if a tail's shape reaches 1/2."""
        centred, unit = self._centred
        variance: Real = centred.moment(2)
        return unit * np.sqrt(variance)

    @np.errstate(over="ignore")
    def var(self) -> Values:
        """Return the variance."""
        std: Real = self.std()
        return std * std

    def stats(self, moments: str = "mv") -> Any:
        """Return those of the mean, variance, skewness and excess kurtosis in `moments="mvsk"`."""
        methods = {
            "m": self.mean,
            "v": self.var,
            "s": lambda: self._standard_moment(3),
            "k": lambda: self._standard_moment(4) - 3,
        }
        wanted = tuple(method() for letter, method in methods.items() if letter in moments)
        return wanted[0] if len(wanted) == 1 else wanted

    def entropy(self) -> Values:
        """Return the differential entropy."""
        tails = self.lower.entropy() + self.upper.entropy() - 2 * np.log(self.share)
        return self.share * tails - self._body_integral(self.logpdf(self._body_nodes))

    def expect(
        self,
        func: Callable[[float], Any] | None = None,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **kwds: Unpack[QuadKwargs],
    ) -> float:
        """Return the integral of func(x) pdf(x) from lb to ub, or its mean there if `conditional`.

        By default `func` is x itself. Other keywords go to `scipy.integrate.quad`, which integrates
        over probabilities. It cannot tell that an integral diverges only far out, as that of
        `np.exp` does.
        """
        if np.ndim(self.lower.start):
            raise ValueError("expect takes one law. Select a series first: forecast[name].dist.")
        function = _identity if func is None else func
        low = -np.inf if lb is None else lb
        high = np.inf if ub is None else ub
        # `expectation.integrate` cuts the line for exponential tails, and loses digits on these.
        # Each half is taken from its own end, where small probabilities keep their digits.
        lower_half = (self.ppf, self.cdf([low, high]))
        upper_half = (self.isf, self.sf([high, low]))
        integral = 0.0
        mass = 0.0
        for quantile, probabilities in (lower_half, upper_half):
            outer, inner = probabilities.clip(max=0.5)
            joint = np.clip(float(self.share), min(outer, inner), max(outer, inner))
            integral += _over_probabilities(function, quantile, (outer, joint, inner), kwds)
            mass += inner - outer
        if not conditional:
            return integral
        return integral / mass if mass else np.nan

    @np.errstate(invalid="ignore")
    def mean_below(self, x: ArrayLike) -> Values:
        """Return E[X | X <= x]."""
        x = arrays.floats(x, "x")
        # In the tail the probability may underflow, and is not needed.
        start, scale, shape = self.lower
        in_tail = x - (scale + shape * (start - x)) / (1 - shape)
        elsewhere = self._mean_of_lowest(self.cdf(x))
        return self._by_region(x, in_tail, elsewhere, elsewhere)

    def mean_above(self, x: ArrayLike) -> Values:
        """Return E[X | X > x]."""
        return -self._mirrored.mean_below(-arrays.floats(x, "x"))

    def value_at_risk(self, level: ArrayLike) -> Values:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return -self.ppf(1 - checks.confidence(level))

    def expected_shortfall(self, level: ArrayLike) -> Values:
        """Return the mean loss, -X, beyond the value at risk."""
        return -self._mean_of_lowest(1 - checks.confidence(level))

    @np.errstate(all="ignore")
    def crps(self, y: ArrayLike) -> Values:
        """Return the continuous ranked probability score of the outcome y; lower is better.

        It is the integral over x of (cdf(x) - [y <= x])**2, or E|X - y| - E|X - X'| / 2 for two
        independent draws. It has the units of y, and extends the absolute error to a whole law.
        """
        y = arrays.floats(y, "y")
        lower = self.lower
        upper = self.upper
        body = self._body_areas
        whole_lower = self.share * lower.area_beyond(0.0)
        whole_upper = self.share * upper.area_beyond(0.0)

        # The area under the cdf up to y, region by region.
        in_body = body.up_to(y)
        in_lower = self.share * lower.area_beyond(lower.start - y)
        past_upper = y - upper.start
        above_cdf = whole_upper - self.share * upper.area_beyond(past_upper)
        in_upper = np.maximum(past_upper, 0.0) - above_cdf
        partial_moment = in_lower + in_body + in_upper

        # The mean lies below a point by the area under the cdf before it, less that over it after.
        deviation = past_upper + (whole_lower + body.total - whole_upper)
        mean_difference = 2 * (lower.spread(self.share) + body.spread + upper.spread(self.share))
        return score(deviation, partial_moment, mean_difference)

    @cached_property
    def _body_areas(self) -> CdfAreas:
        """The integrals of the cdf between the joints."""
        shape = np.shape(self.cdf(0.0))  # of the array of laws
        width = np.broadcast_to(self.upper.start - self.lower.start, shape)
        distances = np.multiply.outer(_KNOT_DISTANCES, width)
        shares = np.multiply.outer(_KNOT_PROBABILITIES, np.broadcast_to(self._body_share, shape))
        quantiles = self.ppf(self.share + shares)
        knots = np.concatenate(
            [self.lower.start + distances, quantiles, self.upper.start - distances]
        )
        return CdfAreas(self.cdf, np.sort(knots, axis=0))

    @cached_property
    def _mirrored(self) -> Self:
        """The law of -X, whose lower tail answers for this law's upper one."""
        a, b, loc, scale = self.body
        lower = self.upper._replace(start=-self.upper.start)
        upper = self.lower._replace(start=-self.lower.start)
        return replace(self, body=(a, -b, -loc, scale), lower=lower, upper=upper)

    @cached_property
    def _centred(self) -> tuple[ParetoTailed, Real]:
        """The law of (X - mean) / unit, whose powers cannot overflow, and that unit."""
        unit = self.upper.start - self.lower.start
        return moved(self, -self.mean() / unit, 1 / unit), unit

    @cached_property
    def _body_share(self) -> Real:
        return 1 - 2 * self.share

    @cached_property
    def _body_map(self) -> _BodyMap:
        below = norminvgauss.cdf(self.lower.start, *self.body)
        mass = norminvgauss.cdf(self.upper.start, *self.body) - below

        def slope_at(tail: ParetoTail) -> Real:
            """Return the slope that gives the body the tail's density at their joint."""
            ratio = self.share * mass / self._body_share
            return ratio / tail.scale / norminvgauss.pdf(tail.start, *self.body)

        return _BodyMap(below, mass, _Bend(slope_at(self.lower), slope_at(self.upper)))

    def _unbent(self, x: Real) -> Real:
        """Return the share of the NIG's mass between the joints that lies below x."""
        below, mass, _ = self._body_map
        return (norminvgauss.cdf(x, *self.body) - below) / mass

    def _by_region(self, x: Real, below: Real, in_body: Real, above: Real) -> Real:
        not_below = np.where(x > self.upper.start, above, in_body)
        return np.where(x < self.lower.start, below, not_below)[()]

    @cached_property
    def _body_nodes(self) -> Floats:
        """The quantiles at the nodes of `_body_integral`, along a new first axis."""
        width = np.broadcast_to(self._body_share, np.shape(self.lower.start))
        return np.asarray(self.ppf(self.share + np.multiply.outer(_NODES, width)))

    def _body_integral(self, values: Real) -> Real:
        """Integrate over the body's probabilities, given the values at its nodes."""
        return self._body_share * np.tensordot(_WEIGHTS, values, 1)

    def _body_total(self, q: Real) -> Real:
        """Integrate the quantiles from the lower joint's probability to q, by parts."""
        start = self.lower.start
        end = self.ppf(q)
        return (q - self.share) * start + q * (end - start) - self._body_areas.up_to(end)

    @np.errstate(all="ignore")
    def _standard_moment(self, order: int) -> Real:
        centred, _ = self._centred
        return centred.moment(order) / centred.moment(2) ** (order / 2)

    @np.errstate(all="ignore")
    def _mean_of_lowest(self, q: Real) -> Values:
        """Return the mean of X within its lowest share q."""
        in_tail = np.minimum(q, self.share)
        total = in_tail * (self.lower.start - self.lower.mean_distance(in_tail / self.share))
        if np.any(q > self.share):
            body = self._body_total(np.minimum(q, 1 - self.share))
            total = total + np.where(q > self.share, body, 0.0)
        if np.any(q > 1 - self.share):
            # The whole upper tail, less its part beyond the quantile.
            beyond = np.minimum(1 - q, self.share)
            whole = self.share * (self.upper.start + self.upper.mean_distance(1.0))
            rest = beyond * (self.upper.start + self.upper.mean_distance(beyond / self.share))
            total = total + whole - np.where(beyond > 0, rest, 0.0)
        return total / q


def moved(law: ParetoTailed, shift: ArrayLike, factor: ArrayLike) -> ParetoTailed:
    """Return the law of shift + factor * X, for a positive factor."""
    factor = np.asarray(factor)

    def moved_tail(tail: ParetoTail) -> ParetoTail:
        return ParetoTail(factor * tail.start + shift, factor * tail.scale, tail.shape)

    a, b, loc, scale = law.body
    body = (a, b, factor * loc + shift, factor * scale)
    return ParetoTailed(body, law.share, moved_tail(law.lower), moved_tail(law.upper))


def _identity(x: Real) -> Real:
    return x


def _over_probabilities(
    function: Callable[[float], float],
    quantile: Callable[[float], Values],
    cuts: tuple[float, ...],
    quad_options: Mapping[str, Any],
) -> float:
    """Integrate a function of the quantiles over probabilities, from each cut to the next."""

    def integrand(probability: float) -> float:
        return function(quantile(probability))

    options: dict[str, Any] = {**_QUAD_DEFAULTS, **quad_options}
    return sum(
        integrate.quad(integrand, start, stop, **options)[0] for start, stop in pairwise(cuts)
    )
