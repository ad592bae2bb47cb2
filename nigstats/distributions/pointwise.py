"""A law's pointwise functions, for parameters that have been parsed once."""

from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import blockwise
from nigstats._data import arrays, checks
from nigstats._types import Real, Values

_quiet = np.errstate(all="ignore")


class Hooks(Protocol):
    """Functions of the standard law, by the names of scipy's methods."""

    def _hook(self, name: str) -> Callable[..., Real]:
        """Return the function of x and the shapes, for arrays of any size."""

    def _scalar_kernel(self, name: str, shapes: Sequence[Real]) -> Callable[[Real], Real]:
        """Return the function of a double or a block of them, for scalar shapes."""


def _in_place(operation: np.ufunc, values: Real, operand: Real) -> Real:
    """Apply an operation, reusing the memory of `values` unless broadcasting must enlarge it."""
    reusable = values.ndim and (not operand.ndim or operand.shape == values.shape)
    return operation(values, operand, out=values) if reusable else operation(values, operand)


def rescaled(values: Real, loc: Real, scale: Real) -> Values:
    """Return loc + scale * values, in the memory of `values` where it can."""
    if not values.ndim:
        return values * scale + loc
    return _in_place(np.add, _in_place(np.multiply, values, scale), loc)


def _points(x: ArrayLike) -> Real:
    # scipy's norm and expon take complex x, for complex-step differentiation.
    return np.asarray(x) if np.iscomplexobj(x) else arrays.numeric(x, "x")


class Pointwise:
    """One Python number of a scalar law goes straight to the kernel; all else goes to the hook."""

    def __init__(self, law: Hooks, parameters: Sequence[Real]) -> None:
        *self.shapes, self.loc, self.scale = parameters
        self._law, self._kernels = law, dict[str, Callable[[Real], Real]]()
        self._one_shape = not any(shape.ndim for shape in self.shapes)
        self._one_law = self._one_shape and not (self.loc.ndim or self.scale.ndim)

    def _kernel(self, name: str) -> Callable[[Real], Real]:
        if name not in self._kernels:
            self._kernels[name] = self._law._scalar_kernel(name, self.shapes)
        return self._kernels[name]

    def standard(self, name: str, x: Real) -> Real:
        """Apply a function of the standard law."""
        if self._one_shape and type(x) is np.float64:
            return self._kernel(name)(x)
        return self._law._hook(name)(x, *self.shapes)

    def _standardised(self, x: ArrayLike) -> Real:
        if isinstance(x, float | int):
            return (x - self.loc) / self.scale
        points = _points(x)
        shifted = np.subtract(
            points, self.loc, dtype=complex if points.dtype.kind == "c" else float
        )
        return _in_place(np.divide, shifted, self.scale)

    @_quiet
    def probability(self, name: str, x: ArrayLike) -> Values:
        """Return a tail's probability or its log."""
        return self.standard(name, self._standardised(x))

    @_quiet
    def quantile(self, name: str, q: ArrayLike) -> Values:
        """Return a quantile of either tail."""
        share = np.float64(q) if isinstance(q, float | int) else arrays.numeric(q, "q")
        return rescaled(self.standard(name, share), self.loc, self.scale)

    @_quiet
    def tail_mean(self, name: str, x: ArrayLike) -> Values:
        """Return the mean on one side of x."""
        return rescaled(self.standard(name, self._standardised(x)), self.loc, self.scale)

    @_quiet
    def value_at_risk(self, level: ArrayLike) -> Values:
        """Return the loss that is exceeded with probability 1 - level."""
        return rescaled(self.standard("isf", checks.confidence(level)), -self.loc, -self.scale)

    @_quiet
    def var_and_es(self, level: ArrayLike) -> tuple[Values, Values]:
        """Return the value at risk and the expected shortfall, for the cost of one."""
        found = self.standard("isf", checks.confidence(level))
        beyond = self.standard("mean_below", found)
        return rescaled(found, -self.loc, -self.scale), rescaled(beyond, -self.loc, -self.scale)

    def _density(self, name: str, x: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
        standard = x - loc
        standard /= scale
        found = self._law._hook(name)(standard, *shapes) if shapes else self._kernel(name)(standard)
        return found / scale if name == "pdf" else found - np.log(scale)

    @_quiet
    def density(self, name: str, x: ArrayLike) -> Values:
        """Return the density or its log."""
        if self._one_law and isinstance(x, float | int):
            return self._density(name, x, self.loc, self.scale)
        # The density is so cheap that standardising it block by block, in the cache, pays.
        shapes = () if self._one_shape else self.shapes
        return blockwise(
            lambda *v: self._density(name, *v), _points(x)[()], self.loc, self.scale, *shapes
        )
