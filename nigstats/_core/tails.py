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
from nigstats._core.density import Point, point_at
from nigstats._core.shape import Shape
from nigstats._types import Floats, Mask, Real

# The errors of truncation and of discretisation are both exp(-_DIGITS), or 1e-16.
_DIGITS = 37.0
# The integrand decays only within pi/2 of the real axis.
_WIDEST_STRIP = 0.49 * math.pi
# The count that the rule needs as z grows without bound: _DIGITS / pi.
_FEWEST_NODES = 12
# Poles whose weights are further apart than this power of e leave nothing to cancel.
_CLOSE_POLES = 3.0
# Elements of the (node, point) arrays: three of them fit in a level-2 cache.
_GRID = 2 * BLOCK
# A table of one law's tails pays for itself from about this many points.
_TABULATE_FROM = 20_000
# The table reaches 2**_OCTAVES widths of the law's core from the pivot.
_OCTAVES = 12


def _node_count(z: Real) -> int:
    """Return the number of nodes that the smallest z needs; larger ones need no more."""
    least = float(np.fmin.reduce(z) if z.ndim else z)
    if not 0 < least < _DIGITS:  # NaN too
        return _FEWEST_NODES
    reach = 2 * math.asinh(math.sqrt(_DIGITS / 2) / math.sqrt(least))
    decay = _DIGITS + 2 * least * math.sin(_WIDEST_STRIP / 2) ** 2
    return max(_FEWEST_NODES, math.ceil(reach * decay / (2 * math.pi * _WIDEST_STRIP)))


def _node_sums(count: int, excess: bool, step: Real, z: Real, near: Real, far: Real) -> Floats:
    """Sum, over the nodes, exp(-z W) times 1/(W1 W2) and W/(W1 W2), then 1 and 1/W2."""
    halves = np.arange(0.25, count / 2, 0.5)
    w = np.multiply.outer(halves, step)
    np.sinh(w, out=w)
    w *= w
    w += w
    weight = w * -z
    np.exp(weight, out=weight)
    sums = [weight.sum(axis=0)] if excess else []
    denominator = w + far
    weight /= denominator
    if excess:
        sums.append(weight.sum(axis=0))
    weight /= np.add(w, near, out=denominator)
    w *= weight
    return np.array([weight.sum(axis=0), w.sum(axis=0), *sums])


def _pole_terms(point: Point, shape: Shape, step: Real, strip: Real) -> tuple[Real, Real]:
    """Return what the poles add to sf, and the second one's share; both times exp(D)."""
    x, (_, b, gamma, _) = point.x, shape
    first = np.arctan2(gamma * x - b, b * x + gamma)
    second = np.arctan2(gamma * x + b, b * x - gamma)
    rate = 2 * np.pi / step
    # A pole outside the strip does not count; inside it, D < _DIGITS and nothing overflows.
    growth = np.exp(point.exponent)
    odds = np.exp(rate * first)
    total = select(first < strip, growth / (1.0 + odds), 0.0)
    counts = abs(second) < strip
    if not anywhere(counts):
        return total, 0.0

    weight = growth / (1.0 + np.exp(rate * abs(second)))
    share = select(counts, np.copysign(weight * np.exp(2 * gamma), second), 0.0)
    # In a heavy tail the two poles nearly coincide, 2 atan(1/x) apart, and their terms cancel.
    spacing = 2 * rate * np.arctan2(1.0, x)
    close = counts & (second > 0) & (abs(first) < strip) & (spacing < _CLOSE_POLES)
    apart = np.expm1(spacing) / (1.0 + 1.0 / odds)
    return select(close, weight * (apart - np.expm1(2 * gamma)), total - share), share


def upper_tail(point: Point, shape: Shape, *, excess: bool = False) -> tuple[Real, Real]:
    """Return sf * r * exp(D) and, if asked, E[X - m | X > x]; for x not far below the median."""
    x, r, z, exponent, *_ = point
    a, b, gamma, _ = shape
    count = _node_count(z)
    root = math.sqrt(_DIGITS / 2) / np.sqrt(z)
    step = np.arcsinh(root) * (2 / count)
    near = exponent / z
    columns = step, z, near, near + 2 * gamma / z
    if z.size * count <= _GRID:
        sums = _node_sums(count, excess, *columns)
    else:
        width = _GRID // count
        pieces = [[column[i : i + width] for column in columns] for i in range(0, z.size, width)]
        sums = np.hstack([_node_sums(count, excess, *piece) for piece in pieces])

    poles, share = _pole_terms(point, shape, step, np.minimum(2 * root, _WIDEST_STRIP))
    step /= np.pi
    scaled = step * (point.drift(shape) * sums[0] - b / a * sums[1]) + r * poles
    if not excess:
        return scaled, None
    moment = step * (sums[2] + shape.mean * (gamma * x + b) / z * sums[3]) + 2 * shape.mean * share
    return scaled, moment / scaled * r


def _outward(x: Real, shape: Shape) -> tuple[Real, Point, Shape]:
    """Mirror the points below the pivot, so that the smaller tail is the upper one."""
    sign = np.copysign(1.0, x - shape.pivot)
    mirrored = shape.mirrored(sign)
    return sign, point_at(sign * x, mirrored), mirrored


def _from_smaller(tail: Real, wanted: Real, log: bool) -> Real:
    """Turn the smaller tail into the one asked for; `wanted` marks where they are the same."""
    if log:
        return select(wanted, tail, np.log1p(-np.exp(tail)))
    return select(wanted, tail, 1.0 - tail)


def probability(x: Real, shape: Shape, side: Real, log: bool) -> Real:
    """Return the upper (side 1) or lower (side -1) tail probability, or its log."""
    sign, point, mirrored = _outward(x, shape)
    scaled, _ = upper_tail(point, mirrored)
    if log:
        tail = point.or_limit(np.log(scaled) - np.log(point.r) - point.exponent, -np.inf)
    else:
        tail = point.or_limit(scaled / point.r * np.exp(-point.exponent), 0.0)
    return _from_smaller(tail, sign == side, log)


def conditional_mean(x: Real, shape: Shape, side: float) -> Real:
    """Return E[X | X > x] (side 1) or E[X | X <= x] (side -1)."""
    sign, point, mirrored = _outward(x, shape)
    scaled, excess = upper_tail(point, mirrored, excess=True)
    tail = scaled / point.r * np.exp(-point.exponent)
    # The two sides' deviations from the mean balance, each weighted by its probability.
    mean = shape.mean + side * select(sign == side, excess, excess * tail / (1.0 - tail))
    return point.or_limit(mean, select(sign == side, x, shape.mean))


def _interpolant(shape: Shape, side: float, log: bool) -> Callable[[Floats], Floats]:
    """Tabulate one law's log-tails against the distance from the pivot."""
    pivot, width = shape.pivot, shape.width

    def log_tail(key: Floats, upper: Mask) -> Floats:
        sign = np.where(upper, 1.0, -1.0)
        x = pivot + sign * width * (key - 1.0)
        return blockwise(lambda x, sign: probability(x, shape, sign, log=True), x, sign)

    table = piecewise.tabulate(log_tail, _OCTAVES)

    def interpolant(x: Floats) -> Floats:
        upper = x > pivot
        tail = table(abs(x - pivot) / width + 1.0, upper)
        return _from_smaller(tail if log else np.exp(tail), upper if side > 0 else ~upper, log)

    return interpolant


@np.errstate(all="ignore")
def probabilities(x: Real, a: Real, b: Real, side: float, log: bool) -> Real:
    """Return `probability` for arrays of any size; many points of one law share a table."""
    if np.size(x) < _TABULATE_FROM or np.ndim(a) or np.ndim(b):
        return blockwise(lambda x, a, b: probability(x, Shape.of(a, b), side, log), x, a, b)
    shape = Shape.of(np.float64(a), np.float64(b))
    return piecewise.with_gaps_filled(
        _interpolant(shape, side, log), lambda x: probability(x, shape, side, log), x
    )
