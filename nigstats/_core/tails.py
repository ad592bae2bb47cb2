"""Tail probabilities and tail means, from one short sum.

On its path of steepest descent, with W = cosh(v) - 1, the Fourier inversion integral reads

    sf           = exp(-D) / (pi r) * integral exp(-z W) (x/r - rho - rho W) / (W1 W2) dv
    E[X-m; X>x]  = exp(-D) / pi     * integral exp(-z W) (1 + m (gamma x + b) / (z W2)) dv

over v > 0, where W1 = W + D / z and W2 = W1 + 2 gamma / z. The midpoint rule converges
geometrically once the poles at the zeros of W1 and W2 are allowed for. exp(-D) stays outside
the sum, so the log of a tail never underflows.
"""

import math
from collections.abc import Callable

import numpy as np

from nigstats._core import piecewise
from nigstats._core.blocks import BLOCK, anywhere, blockwise, select
from nigstats._core.density import Argument, argument_at
from nigstats._core.shape import Shape
from nigstats._types import Floats, Mask, Real

# The errors of truncation and of discretisation are both exp(-_DECAY), or 1e-16.
_DECAY = 37.0
# The integrand decays only within pi/2 of the real axis.
_WIDEST_STRIP = 0.49 * math.pi
# The count that the rule needs as z grows without bound: _DECAY / pi.
_FEWEST_NODES = 12
# Poles whose weights are further apart than this power of e leave nothing to cancel.
_CLOSE_POLES = 3.0
# Elements of the (node, point) arrays: three of them fit in a level-2 cache.
_GRID = 2 * BLOCK
# From this many points on, a loop over the nodes costs less than a sinh at each.
_RECURRENCE_FROM = 256
# A table of one law's tails pays for itself from about this many points.
_TABULATE_FROM = 20_000
# The table reaches 2**_OCTAVES widths of the law's core from the pivot.
_OCTAVES = 12


def _node_count(z: Real) -> int:
    """Return the number of nodes that the smallest z needs; larger ones need no more."""
    least_z = float(np.fmin.reduce(z) if z.ndim else z)
    if not 0 < least_z < _DECAY:  # a nearly Gaussian integrand, or NaN
        return _FEWEST_NODES
    # The nodes reach to where z W = _DECAY. A step h errs by exp(-2 pi strip / h), times the
    # integrand's growth across the strip.
    reach = 2 * math.asinh(math.sqrt(_DECAY / 2) / math.sqrt(least_z))
    log_growth = 2 * least_z * math.sin(_WIDEST_STRIP / 2) ** 2
    count = reach * (_DECAY + log_growth) / (2 * math.pi * _WIDEST_STRIP)
    return max(_FEWEST_NODES, math.ceil(count))


def midpoint_rule(z: Real) -> tuple[int, Real, Real]:
    """Return the number of nodes, the step in v, and sinh(v / 2) where exp(-z W) has died out."""
    count = _node_count(z)
    root = math.sqrt(_DECAY / 2) / np.sqrt(z)
    return count, np.arcsinh(root) * (2 / count), root


def _nodes(count: int, step: Real) -> Real:
    """Return W at the midpoints v = step / 2, 3 step / 2, ..., a row for each."""
    if step.size < _RECURRENCE_FROM:
        return _w_at(np.multiply.outer(np.arange(0.25, count / 2, 0.5), step))
    # W's second difference is 2 (cosh(step) - 1) (W + 1). Nothing is negative, so nothing cancels.
    factor = 2 * _w_at(step / 2)
    w = np.empty((count, step.size))
    w[0] = _w_at(step / 4)
    difference = np.zeros(step.size)  # W is even, so it is the same at -step / 2
    for k in range(1, count):
        difference += factor * (w[k - 1] + 1.0)
        np.add(w[k - 1], difference, out=w[k])
    return w


def _w_at(half_v: Floats) -> Floats:
    """Return W as 2 sinh(v / 2)**2, which does not cancel near zero."""
    w = np.sinh(half_v)
    w *= w
    w += w
    return w


def _node_sums(
    count: int, with_excess: bool, step: Real, z: Real, shift1: Real, shift2: Real
) -> list[Real]:
    """Sum, over the nodes, exp(-z W) times 1/(W1 W2) and W/(W1 W2); for the excess, 1 and 1/W2.

    W1 is W + shift1, and W2 is W + shift2.
    """
    w = _nodes(count, step)
    term = w * -z
    np.exp(term, out=term)
    for_excess = []
    if with_excess:
        for_excess.append(term.sum(axis=0))
    denominator = w + shift2
    term /= denominator
    if with_excess:
        for_excess.append(term.sum(axis=0))
    term /= np.add(w, shift1, out=denominator)
    w *= term
    return [term.sum(axis=0), w.sum(axis=0), *for_excess]


def _node_sums_in_cache(count: int, with_excess: bool, *vectors: Real) -> Real:
    """Return `_node_sums`, for so few points at a time that their grid fits in the cache."""
    at_once = _GRID // count
    sums = []
    for start in range(0, vectors[0].size, at_once):
        blocks = [vector[start : start + at_once] for vector in vectors]
        sums.append(_node_sums(count, with_excess, *blocks))
    return np.hstack(sums)


def _pole_terms(argument: Argument, shape: Shape, step: Real, strip: Real) -> tuple[Real, Real]:
    """Return what both poles add to sf, and what the second takes from it; both times exp(D).

    The zeros of W1 and W2 lie on the imaginary axis. A pole counts only if its height there is
    within the strip; then D < _DECAY, and nothing overflows.
    """
    x = argument.x
    _, b, gamma, _ = shape
    height1 = np.arctan2(gamma * x - b, b * x + gamma)
    height2 = np.arctan2(gamma * x + b, b * x - gamma)
    rate = 2 * np.pi / step
    growth = np.exp(argument.exponent)

    odds1 = np.exp(rate * height1)
    term1 = select(height1 < strip, growth / (1.0 + odds1), 0.0)
    second_counts = abs(height2) < strip
    if not anywhere(second_counts):
        return term1, 0.0

    weight2 = growth / (1.0 + np.exp(rate * abs(height2)))
    term2 = select(second_counts, np.copysign(weight2 * np.exp(2 * gamma), height2), 0.0)

    # In a heavy tail the two poles nearly coincide, 2 atan(1/x) apart, and their terms cancel.
    # Their difference then comes from how much each term exceeds weight2.
    spacing = 2 * rate * np.arctan2(1.0, x)
    are_close = second_counts & (height2 > 0) & (abs(height1) < strip) & (spacing < _CLOSE_POLES)
    surplus1 = np.expm1(spacing) / (1.0 + 1.0 / odds1)
    surplus2 = np.expm1(2 * gamma)
    return select(are_close, weight2 * (surplus1 - surplus2), term1 - term2), term2


def upper_tail(argument: Argument, shape: Shape, *, with_excess: bool = False) -> tuple[Real, Real]:
    """Return the scaled tail, sf * r * exp(D), and if asked the excess, E[X - m | X > x].

    x must not lie far below the median.
    """
    x, r, z, exponent, *_ = argument
    a, b, gamma, _ = shape
    count, step, root = midpoint_rule(z)
    shift1 = exponent / z
    shift2 = shift1 + 2 * gamma / z
    node_sums = _node_sums if z.size * count <= _GRID else _node_sums_in_cache
    over_both, w_over_both, *for_excess = node_sums(count, with_excess, step, z, shift1, shift2)

    strip = np.minimum(2 * root, _WIDEST_STRIP)
    poles, second_pole = _pole_terms(argument, shape, step, strip)
    step /= np.pi
    integral = step * (argument.exponent_slope(shape) * over_both - b / a * w_over_both)
    scaled_tail = integral + r * poles
    if not with_excess:
        return scaled_tail, None

    plain, over_w2 = for_excess
    integral = step * (plain + shape.mean * (gamma * x + b) / z * over_w2)
    partial_moment = integral + 2 * shape.mean * second_pole
    return scaled_tail, partial_moment / scaled_tail * r


def _mirror_to_upper(x: Real, shape: Shape) -> tuple[Real, Argument, Shape]:
    """Mirror the points below the pivot, so that the smaller tail is the upper one."""
    sign = np.copysign(1.0, x - shape.pivot)
    mirrored = shape.mirrored(sign)
    return sign, argument_at(sign * x, mirrored), mirrored


def _from_smaller(tail: Real, is_wanted: Real, log: bool) -> Real:
    """Return the smaller tail where it is the one wanted, and elsewhere its complement."""
    if log:
        return select(is_wanted, tail, np.log1p(-np.exp(tail)))
    return select(is_wanted, tail, 1.0 - tail)


def probability(x: Real, shape: Shape, side: Real, log: bool) -> Real:
    """Return the upper (side 1) or lower (side -1) tail probability, or its log."""
    sign, argument, mirrored = _mirror_to_upper(x, shape)
    scaled_tail, _ = upper_tail(argument, mirrored)
    if log:
        tail = np.log(scaled_tail) - np.log(argument.r) - argument.exponent
        tail = argument.or_limit(tail, -np.inf)
    else:
        tail = scaled_tail / argument.r * np.exp(-argument.exponent)
        tail = argument.or_limit(tail, 0.0)
    return _from_smaller(tail, sign == side, log)


def conditional_mean(x: Real, shape: Shape, side: float) -> Real:
    """Return E[X | X > x] (side 1) or E[X | X <= x] (side -1)."""
    sign, argument, mirrored = _mirror_to_upper(x, shape)
    scaled_tail, excess = upper_tail(argument, mirrored, with_excess=True)
    tail = scaled_tail / argument.r * np.exp(-argument.exponent)
    # The two sides' deviations from the mean balance, each weighted by its probability.
    is_wanted = sign == side
    mean = shape.mean + side * select(is_wanted, excess, excess * tail / (1.0 - tail))
    return argument.or_limit(mean, select(is_wanted, x, shape.mean))


def mean_distance(x: Real, shape: Shape) -> Real:
    """Return E|X - x|."""
    _, argument, mirrored = _mirror_to_upper(x, shape)
    scaled_tail, excess = upper_tail(argument, mirrored, with_excess=True)
    tail = scaled_tail / argument.r * np.exp(-argument.exponent)
    beyond_mean = argument.x - mirrored.mean
    # |X - x| is x - X, plus twice the amount by which X exceeds x.
    distance = beyond_mean + 2 * tail * (excess - beyond_mean)
    return argument.or_limit(distance, beyond_mean)


def _shares_a_table(x: Real, a: Real, b: Real) -> bool:
    return np.size(x) >= _TABULATE_FROM and not (np.ndim(a) or np.ndim(b))


def _tabulated(
    function: Callable[[Real, Real], Real], shape: Shape
) -> Callable[[Floats, Mask], Floats]:
    """Tabulate function(x, its side of the pivot) against 1 + the distance from it, in widths."""
    pivot = shape.pivot
    width = shape.width

    def of_key(key: Floats, is_upper: Mask) -> Floats:
        sign = np.where(is_upper, 1.0, -1.0)
        return blockwise(function, pivot + sign * width * (key - 1.0), sign)

    table = piecewise.tabulate(of_key, _OCTAVES)
    return lambda x, is_upper: table(abs(x - pivot) / width + 1.0, is_upper)


@np.errstate(all="ignore")
def probabilities(x: Real, a: Real, b: Real, side: float, log: bool) -> Real:
    """Return `probability` for arrays of any size; many points of one law share a table."""
    if not _shares_a_table(x, a, b):
        return blockwise(lambda x, a, b: probability(x, Shape.of(a, b), side, log), x, a, b)
    shape = Shape.of(np.float64(a), np.float64(b))
    log_smaller_tail = _tabulated(lambda x, sign: probability(x, shape, sign, log=True), shape)

    def interpolant(x: Floats) -> Floats:
        is_upper = x > shape.pivot
        tail = log_smaller_tail(x, is_upper)
        if not log:
            tail = np.exp(tail)
        is_wanted = is_upper if side > 0 else ~is_upper
        return _from_smaller(tail, is_wanted, log)

    return piecewise.with_gaps_filled(interpolant, lambda x: probability(x, shape, side, log), x)


@np.errstate(all="ignore")
def mean_distances(x: Real, a: Real, b: Real) -> Real:
    """Return `mean_distance` for arrays of any size; many points of one law share a table."""
    if not _shares_a_table(x, a, b):
        return blockwise(lambda x, a, b: mean_distance(x, Shape.of(a, b)), x, a, b)
    shape = Shape.of(np.float64(a), np.float64(b))
    table = _tabulated(lambda x, _: mean_distance(x, shape), shape)
    return piecewise.with_gaps_filled(
        lambda x: table(x, x > shape.pivot), lambda x: mean_distance(x, shape), x
    )
