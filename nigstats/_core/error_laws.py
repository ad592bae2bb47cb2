"""The laws of errors that a likelihood is composed with: normal, exponential and NIG.

The NIG's tails have no derivatives in closed form. Those by its shapes are integrals of the
density's own, which one Gauss-Legendre rule takes in v = u - asinh(m). There the density's exponent
is D = gamma (cosh v - 1), whatever the skew, so the rule holds on the edge as it does inside.
"""

import functools
from abc import abstractmethod

import numpy as np
from scipy import special

from nigstats._core import bessel, likelihood
from nigstats._core.blocks import BLOCK
from nigstats._core.censoring import ErrorLaw
from nigstats._core.density import offset_at
from nigstats._core.likelihood import GRADIENT, HESSIAN, ROWS, SHAPE_ROWS, VALUE
from nigstats._types import Floats, Real

_LOG_2PI = np.log(2 * np.pi)
# A tail is integrated until the exponent has grown by this much.
_REACH = 36.0
# The rule has so many nodes, and so many more for each unit of v, which a heavy tail spans more of.
_FEWEST_NODES = 20
_NODES_PER_UNIT = 4.0
_MOST_NODES = 200
# From this many points of one law, only some get the whole rule. Each of the others adds a short
# stretch to a neighbour's tail.
_MANY_POINTS = 40
_NODES_OF_STRETCH = 4
# Between such neighbours, the log of the integrand changes by about this much at most.
_NEIGHBOURHOOD = 0.4
# Rows whose skews differ by less than this differ by the rounding of a constant's column.
_SAME_SKEW = 1e-13
# Gamma is infinite for the normal law, and this large one differs from it in no digit.
_LEAST_INVERSE_GAMMA = 1e-40


class NormalErrors(ErrorLaw):
    """The normal law, whose scale is its std."""

    def unit_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        terms = np.zeros((ROWS, *z.shape))
        terms[VALUE] = -(z * z + _LOG_2PI) / 2
        terms[GRADIENT[0]] = z
        terms[HESSIAN[0, 0]] = -1.0
        return terms

    def outer_tail(
        self, z: Floats, log_density: Floats, skew: Real, tail: Real
    ) -> tuple[Real, Floats]:
        mills = np.sqrt(np.pi / 2) * special.erfcx(abs(z) / np.sqrt(2))
        return np.copysign(1.0, z), mills[None]


class ExponentialErrors(ErrorLaw):
    """The exponential law, for values that are not negative."""

    def unit_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        terms = np.zeros((ROWS, *z.shape))
        terms[VALUE] = -z
        terms[GRADIENT[0]] = 1.0
        return terms

    def outer_tail(
        self, z: Floats, log_density: Floats, skew: Real, tail: Real
    ) -> tuple[Real, Floats]:
        return np.ones(z.shape), np.ones((1, *z.shape))  # the upper tail equals the density


@functools.cache
def _legendre(count: int) -> tuple[Floats, Floats]:
    """Return the nodes, as a column, and the weights of Gauss's rule on (0, 1)."""
    nodes, weights = special.roots_sh_legendre(count)
    return nodes[:, None], weights


class _NIGByQuadrature(ErrorLaw):
    """The NIG's tails, for either choice of its two shapes."""

    @abstractmethod
    def _gamma(self, skew: Real, tail: Real) -> Real: ...

    @abstractmethod
    def _pivot(self, skew: Real, tail: Real) -> Real:
        """Return the z of `Shape.pivot`, which is near the median."""

    @abstractmethod
    def _v_at(self, z: Floats, skew: Real, tail: Real) -> Floats: ...

    @abstractmethod
    def _z_at(self, v: Floats, skew: Real, tail: Real) -> tuple[Floats, Floats]:
        """Return z, and its derivative by v."""

    def _shape_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        """Return terms of which only the value and the `SHAPE_ROWS` are read."""
        return self.unit_terms(z, skew, tail)

    def outer_tail(
        self, z: Floats, log_density: Floats, skew: Real, tail: Real
    ) -> tuple[Real, Floats]:
        side = np.where(z > self._pivot(skew, tail), 1.0, -1.0)
        v = self._v_at(z, skew, tail)
        skews, tails = (np.broadcast_to(shape, z.shape) for shape in (skew, tail))
        has_one_law = np.all(abs(skews - skews[:, :1]) < _SAME_SKEW)  # in each sample
        if has_one_law and z.shape[1] >= _MANY_POINTS:
            by_sample = zip(v, side, log_density, skews[:, 0], tails[:, 0], strict=True)
            return side, np.stack([self._from_neighbours(*one) for one in by_sample], axis=1)
        flat = (array.ravel() for array in (v, side, log_density, skews, tails))
        return side, self._whole_tails(*flat).reshape(-1, *z.shape)

    def _whole_tails(
        self, v: Floats, side: Floats, log_density: Floats, skew: Real, tail: Real
    ) -> Floats:
        """Integrate from each point outwards, until nothing is left."""
        gamma = self._gamma(skew, tail)
        end = side * offset_at(_exponent_at(v, gamma) + _REACH, gamma)
        longest = np.fmax.reduce(abs(end - v), initial=0.0)
        count = int(min(_FEWEST_NODES + _NODES_PER_UNIT * longest, _MOST_NODES))
        return side * self._integrals(v, end, count, log_density, skew, tail)

    def _from_neighbours(
        self, v: Floats, side: Floats, log_density: Floats, skew: float, tail: float
    ) -> Floats:
        """Return `_whole_tails` for many points of one law, at a fraction of the cost."""
        exponent = _exponent_at(v, self._gamma(skew, tail))
        # This grows at least as fast as the integrand changes: in the core, in an exponential tail
        # and in a heavy one.
        distance = np.copysign(np.sqrt(2 * exponent) + exponent + 2 * abs(v), v)
        groups = 2 * np.floor(distance / _NEIGHBOURHOOD) + (side > 0)
        _, firsts, group_of_point = np.unique(groups, return_index=True, return_inverse=True)
        of_firsts = self._whole_tails(v[firsts], side[firsts], log_density[firsts], skew, tail)

        neighbour = firsts[group_of_point]
        stretches = self._integrals(v, v[neighbour], _NODES_OF_STRETCH, log_density, skew, tail)
        density_ratio = np.exp(log_density[neighbour] - log_density)
        return side * stretches + density_ratio * of_firsts[:, group_of_point]

    def _integrals(
        self, start: Floats, end: Floats, count: int, log_density: Floats, skew: Real, tail: Real
    ) -> Floats:
        """Integrate the density and its derivatives by the shapes, over the density at `start`."""
        nodes, weights = _legendre(count)
        lengths = end - start
        integrals = np.empty((1 + len(SHAPE_ROWS), start.size))
        at_once = BLOCK // count
        for first in range(0, start.size, at_once):
            block = slice(first, first + at_once)
            shapes = [shape[block] if np.ndim(shape) else shape for shape in (skew, tail)]
            z, z_by_v = self._z_at(start[block] + lengths[block] * nodes, *shapes)
            terms = self._shape_terms(z, *shapes)
            density = np.exp(terms[VALUE] - log_density[block]) * z_by_v
            # Those are derivatives of the log of the density.
            f_s, f_t, f_ss, f_st, f_tt = (terms[row] for row in SHAPE_ROWS)
            factors = (1.0, f_s, f_t, f_ss + f_s * f_s, f_st + f_s * f_t, f_tt + f_t * f_t)
            for row, factor in enumerate(factors):
                integrals[row, block] = weights @ (density * factor)
        return integrals * lengths


def _exponent_at(v: Floats, gamma: Real) -> Floats:
    return 2 * gamma * np.sinh(v / 2) ** 2


class NIGErrors(_NIGByQuadrature):
    """The NIG law with a mean of 0, whose scale is its std and whose shapes are s and kappa."""

    def unit_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        return likelihood.terms(z, 0.0, skew, tail, with_mean=True)

    def _shape_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        return likelihood.terms(z, 0.0, skew, tail, with_mean=False)

    def _gamma(self, skew: Real, tail: Real) -> Real:
        return 1 / np.maximum(tail + skew * skew, _LEAST_INVERSE_GAMMA)

    def _pivot(self, skew: Real, tail: Real) -> Real:
        return -skew / (2 + tail + skew * skew)

    def _v_at(self, z: Floats, skew: Real, tail: Real) -> Floats:
        _, p_plus_r = likelihood.radius(1 + skew * z, tail * z * z)
        return np.copysign(offset_at(z * z / p_plus_r, self._gamma(skew, tail)), z)

    def _z_at(self, v: Floats, skew: Real, tail: Real) -> tuple[Floats, Floats]:
        root_gamma = np.sqrt(self._gamma(skew, tail))
        rho = skew * root_gamma
        half_sinh = np.sinh(v / 2)
        cosh_less_1 = 2 * half_sinh * half_sinh
        sinh = 2 * half_sinh * np.sqrt(1 + half_sinh * half_sinh)
        return root_gamma * (sinh + rho * cosh_less_1), root_gamma * (1 + cosh_less_1 + rho * sinh)


class HeavyNIGErrors(_NIGByQuadrature):
    """The standard NIG law, whose shapes are the logs of its tails' rates, a - b and a + b.

    Its location and scale are mu and delta. Unlike the mean and the std, those stay finite as a
    rate goes to 0, and the law loses its mean.
    """

    def unit_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        upper_rate = np.exp(skew)
        lower_rate = np.exp(tail)
        a = (upper_rate + lower_rate) / 2
        gamma = self._gamma(skew, tail)
        u = np.arcsinh(z)
        r = np.cosh(u)
        # The exponent is D = upper + lower - gamma.
        upper = upper_rate / 2 * np.exp(u)
        lower = lower_rate / 2 * np.exp(-u)
        exponent = _exponent_at(self._v_at(z, skew, tail), gamma)

        # The log of the density's amplitude, and its first two derivatives by log(a r).
        w = np.minimum(1 / (a * r), bessel.LARGEST_W)
        log_b, b_w, b_ww = bessel.log_derivatives(w, dimension=1)
        log_amplitude = log_b - (np.log(w) + _LOG_2PI) / 2
        slope = 0.5 - w * b_w
        bend = w * (b_w + w * b_ww)
        # The derivatives of log a by the two shapes, and of log r by z.
        upper_share = upper_rate / (2 * a)
        lower_share = lower_rate / (2 * a)
        both_shares = upper_share * lower_share
        r_z = z / r / r
        r_zz = 1 / r / r - 2 * r_z * r_z

        terms = np.empty((ROWS, *z.shape))
        terms[VALUE] = log_amplitude - 2 * np.log(r) - exponent
        terms[SHAPE_ROWS] = (
            slope * upper_share + gamma / 2 - upper,
            slope * lower_share + gamma / 2 - lower,
            slope * both_shares + bend * upper_share**2 + gamma / 4 - upper,
            (bend - slope) * both_shares + gamma / 4,
            slope * both_shares + bend * lower_share**2 + gamma / 4 - lower,
        )
        # Raising the location lowers z.
        terms[GRADIENT[0]] = (upper - lower) / r - (slope - 2) * r_z
        terms[HESSIAN[0, 0]] = (slope - 2) * r_zz + bend * r_z * r_z - a / r**3
        terms[HESSIAN[0, 2]] = upper / r - bend * upper_share * r_z
        terms[HESSIAN[0, 3]] = -lower / r - bend * lower_share * r_z
        return terms

    def _gamma(self, skew: Real, tail: Real) -> Real:
        return np.exp((skew + tail) / 2)

    def _pivot(self, skew: Real, tail: Real) -> Real:
        b = (np.exp(tail) - np.exp(skew)) / 2
        return b / (self._gamma(skew, tail) + 0.5)

    def _v_at(self, z: Floats, skew: Real, tail: Real) -> Floats:
        return np.arcsinh(z) - (tail - skew) / 2

    def _z_at(self, v: Floats, skew: Real, tail: Real) -> tuple[Floats, Floats]:
        u = v + (tail - skew) / 2
        return np.sinh(u), np.cosh(u)


NORMAL = NormalErrors()
EXPONENTIAL = ExponentialErrors()
NIG = NIGErrors()
HEAVY_NIG = HeavyNIGErrors()
