"""A law's densities, probabilities, quantiles, tail means and scores, for parameters parsed once.

A scalar call takes a few microseconds, and a large array is bound by memory. So the methods here
make few calls, and reuse their temporaries.
"""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import anywhere, blockwise, select
from nigstats._data import arrays, checks
from nigstats._types import Real, Values

if TYPE_CHECKING:
    from nigstats.distributions.base import DropIn

_quiet = np.errstate(all="ignore")


def _in_place(operation: np.ufunc, values: Real, operand: Real) -> Real:
    """Apply an operation, reusing the memory of `values` unless broadcasting must enlarge it."""
    if values.ndim and (not operand.ndim or operand.shape == values.shape):
        return operation(values, operand, out=values)
    return operation(values, operand)


def rescaled(values: Real, loc: Real, scale: Real) -> Values:
    """Return loc + scale * values, in the memory of `values` where it can."""
    if not values.ndim:
        return values * scale + loc
    scaled = _in_place(np.multiply, values, scale)
    return _in_place(np.add, scaled, loc)


def _points(x: ArrayLike) -> Real:
    # scipy's norm and expon take complex x, for complex-step differentiation.
    return np.asarray(x) if np.iscomplexobj(x) else arrays.numeric(x, "x")


class Pointwise:
    """Applies loc and scale around the functions of a standard law, named as scipy's methods.

    Each function has two routes. Its hook broadcasts any arrays. Its scalar kernel is quicker, but
    needs scalar shapes, and one double or one block of them.
    """

    def __init__(self, law: DropIn[Any], parameters: Sequence[Real]) -> None:
        *self.shapes, self.loc, self.scale = parameters
        self._law = law
        self._kernels: dict[str, Callable[[Real], Real]] = {}
        self._scalar_shapes = not any(shape.ndim for shape in self.shapes)
        self._scalar_parameters = self._scalar_shapes and not (self.loc.ndim or self.scale.ndim)

    @_quiet
    def density(self, name: str, x: ArrayLike) -> Values:
        """Return the density or its log."""
        if self._scalar_parameters and isinstance(x, float | int):
            return self._density(name, x, self.loc, self.scale)
        # The density is so cheap that standardising it block by block, in the cache, pays.
        shapes = () if self._scalar_shapes else self.shapes
        operands = (_points(x)[()], self.loc, self.scale, *shapes)
        return blockwise(lambda *block: self._density(name, *block), *operands)

    @_quiet
    def probability(self, name: str, x: ArrayLike) -> Values:
        """Return a tail's probability or its log."""
        return self._standard(name, self._standardised(x))

    @_quiet
    def quantile(self, name: str, q: ArrayLike) -> Values:
        """Return a quantile of either tail."""
        probability = np.float64(q) if isinstance(q, float | int) else arrays.numeric(q, "q")
        return rescaled(self._standard(name, probability), self.loc, self.scale)

    @_quiet
    def tail_mean(self, name: str, x: ArrayLike) -> Values:
        """Return the mean on one side of x."""
        mean = self._standard(name, self._standardised(x))
        return rescaled(mean, self.loc, self.scale)

    @_quiet
    def value_at_risk(self, level: ArrayLike) -> Values:
        """Return the loss that is exceeded with probability 1 - level."""
        quantile = self._standard("isf", checks.confidence(level))
        return rescaled(quantile, -self.loc, -self.scale)

    @_quiet
    def var_and_es(self, level: ArrayLike) -> tuple[Values, Values]:
        """Return the value at risk and the expected shortfall, for the cost of one."""
        quantile = self._standard("isf", checks.confidence(level))
        tail_mean = self._standard("mean_below", quantile)
        var = rescaled(quantile, -self.loc, -self.scale)
        es = rescaled(tail_mean, -self.loc, -self.scale)
        return var, es

    @_quiet
    def crps(self, y: ArrayLike) -> Values:
        """Return the continuous ranked probability score."""
        outcomes = arrays.numeric(y, "y")[()]
        standard = self._law._mean_distance(self._standardised(outcomes), *self.shapes)
        standard -= self._mean_difference / 2
        # Where the standardised outcome has overflowed, the law is a point by comparison.
        has_overflowed = np.isinf(standard)
        scores = _in_place(np.multiply, standard, self.scale)
        if anywhere(has_overflowed):
            return select(has_overflowed, abs(outcomes - self.loc), scores)
        return scores

    @cached_property
    def _mean_difference(self) -> Real:
        """That of the standard law, which all outcomes share."""
        return self._law._mean_difference(*self.shapes)

    def _standardised(self, x: ArrayLike) -> Real:
        if isinstance(x, float | int):
            return (x - self.loc) / self.scale
        points = _points(x)
        dtype = complex if points.dtype.kind == "c" else float
        shifted = np.subtract(points, self.loc, dtype=dtype)
        return _in_place(np.divide, shifted, self.scale)

    def _standard(self, name: str, x: Real) -> Real:
        """Apply a function of the standard law."""
        if self._scalar_shapes and type(x) is np.float64:
            return self._kernel(name)(x)
        return self._law._hook(name)(x, *self.shapes)

    def _kernel(self, name: str) -> Callable[[Real], Real]:
        if name not in self._kernels:
            self._kernels[name] = self._law._scalar_kernel(name, self.shapes)
        return self._kernels[name]

    def _density(self, name: str, x: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
        """Return `density` for a number or a block; `shapes` are passed only if they vary."""
        z = x - loc
        z /= scale
        standard = self._law._hook(name)(z, *shapes) if shapes else self._kernel(name)(z)
        return standard / scale if name == "pdf" else standard - np.log(scale)
