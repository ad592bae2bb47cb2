"""Forward differentiation to second order, so that each change of parameters is written once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from nigstats._core.blocks import Floats, Real

# The first and second derivatives of a function, from its argument x and its value y.
_UNARY: dict[np.ufunc, Callable[[Real, Real], tuple[Real, Real]]] = {
    np.negative: lambda x, y: (-1.0, 0.0),
    np.reciprocal: lambda x, y: (-y * y, 2 * y * y * y),
    np.sqrt: lambda x, y: (0.5 / y, -0.25 / (x * y)),
    np.exp: lambda x, y: (y, y),
    np.log: lambda x, y: (1 / x, -1 / (x * x)),
    np.sinh: lambda x, y: (np.cosh(x), y),
}


@dataclass(eq=False, slots=True)
class Jet(NDArrayOperatorsMixin):
    """Values of shape (k,), with gradients (p, k) and, where wanted, Hessians (p, p, k)."""

    value: Floats
    gradient: Floats
    hessian: Real  # or None

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Real, **_: Any) -> "Jet":
        if ufunc in _UNARY:
            return self._through(ufunc)
        left, right = inputs
        if ufunc is np.subtract:
            ufunc, right = np.add, -right
        elif ufunc is np.divide:
            inverse = right._through(np.reciprocal) if isinstance(right, Jet) else 1 / right
            ufunc, right = np.multiply, inverse
        if not isinstance(left, Jet):
            left, right = right, left
        if ufunc is np.add:
            return left._plus(right)
        return left._times(right) if ufunc is np.multiply else NotImplemented

    def _through(self, ufunc: np.ufunc) -> "Jet":
        value = ufunc(self.value)
        first, second = _UNARY[ufunc](self.value, value)
        hessian = self.hessian
        if hessian is not None:
            hessian = first * hessian + second * self.gradient * self.gradient[:, None]
        return Jet(value, first * self.gradient, hessian)

    def _plus(self, other: Real) -> "Jet":
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.gradient, self.hessian)
        hessian = None if self.hessian is None else self.hessian + other.hessian
        return Jet(self.value + other.value, self.gradient + other.gradient, hessian)

    def _times(self, other: Real) -> "Jet":
        hessian = self.hessian
        if not isinstance(other, Jet):
            hessian = None if hessian is None else hessian * other
            return Jet(self.value * other, self.gradient * other, hessian)
        if hessian is not None:
            cross = self.gradient * other.gradient[:, None]
            hessian = hessian * other.value + other.hessian * self.value
            hessian += cross + cross.swapaxes(0, 1)
        gradient = self.gradient * other.value + other.gradient * self.value
        return Jet(self.value * other.value, gradient, hessian)


def variables(points: Floats, *, curvature: bool) -> list[Jet]:
    """Return the columns of `points`, of shape (k, p), as independent variables."""
    count, size = points.shape
    gradients = np.eye(size)[:, :, None].repeat(count, axis=2)
    hessian = np.zeros((size, size, count)) if curvature else None
    return [Jet(points[:, i], gradients[i], hessian) for i in range(size)]


def values(jets: Sequence[Jet]) -> Floats:
    """Return the values of q jets, with shape (k, q)."""
    return np.array([jet.value for jet in jets]).T


def jacobian(jets: Sequence[Jet]) -> Floats:
    """Return the gradients of q jets, with shape (k, q, p)."""
    return np.array([jet.gradient for jet in jets]).transpose(2, 0, 1)


def pull_back(jets: Sequence[Jet], gradient: Floats, hessian: Floats) -> tuple[Floats, Floats]:
    """Turn a function's derivatives by these jets into its derivatives by their variables."""
    first = jacobian(jets)
    bend = np.einsum("kq,qijk->kij", gradient, np.array([jet.hessian for jet in jets]))
    return (gradient[:, None] @ first)[:, 0], first.mT @ hessian @ first + bend
