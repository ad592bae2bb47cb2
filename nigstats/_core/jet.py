"""Forward differentiation to second order, so that each change of parameters is written once.

A *jet* is a value together with its derivatives by some variables. Arithmetic on jets, and the few
ufuncs below, carry those along by the chain rule.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from nigstats._types import Floats, Real

# The first and second derivatives of a function, from its argument x and its value y.
_Derivative = Callable[[Floats, Floats], Floats]
_UNARY: dict[np.ufunc, tuple[_Derivative, _Derivative]] = {
    np.reciprocal: (lambda x, y: -y * y, lambda x, y: 2 * y * y * y),
    np.sqrt: (lambda x, y: 0.5 / y, lambda x, y: -0.25 / (x * y)),
    np.exp: (lambda x, y: y, lambda x, y: y),
    np.log: (lambda x, y: 1 / x, lambda x, y: -1 / (x * x)),
    np.arcsinh: (lambda x, y: 1 / np.cosh(y), lambda x, y: -x / np.cosh(y) ** 3),
    np.sinh: (lambda x, y: np.cosh(x), lambda x, y: y),
}
# The method for a jet on the left of an operation, and that for one on the right.
_BINARY: dict[np.ufunc, tuple[str, str]] = {
    np.add: ("__add__", "__radd__"),
    np.subtract: ("__sub__", "__rsub__"),
    np.multiply: ("__mul__", "__rmul__"),
    np.divide: ("__truediv__", "__rtruediv__"),
}


@dataclass(eq=False, slots=True)
class Jet:
    """Values of shape (k,), with gradients (p, k) and, where wanted, Hessians (p, p, k)."""

    value: Floats
    gradient: Floats
    hessian: Real  # or None

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Real, **options: object
    ) -> Real:
        if method != "__call__" or options:
            return NotImplemented
        if ufunc in _UNARY:
            return self._apply(ufunc)
        if ufunc not in _BINARY:
            return NotImplemented
        left, right = inputs
        as_left, as_right = _BINARY[ufunc]
        return getattr(self, as_left)(right) if left is self else getattr(self, as_right)(left)

    def _apply(self, ufunc: np.ufunc) -> Jet:
        value = ufunc(self.value)
        first_derivative, second_derivative = _UNARY[ufunc]
        slope = first_derivative(self.value, value)
        hessian = self.hessian
        if hessian is not None:
            outer = self.gradient * self.gradient[:, None]
            hessian = slope * hessian + second_derivative(self.value, value) * outer
        return Jet(value, slope * self.gradient, hessian)

    def __add__(self, other: Real) -> Jet:
        if not isinstance(other, Jet):
            return Jet(self.value + other, self.gradient, self.hessian)
        hessian = None if self.hessian is None else self.hessian + other.hessian
        return Jet(self.value + other.value, self.gradient + other.gradient, hessian)

    def __mul__(self, other: Real) -> Jet:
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

    __radd__ = __add__
    __rmul__ = __mul__

    def __sub__(self, other: Real) -> Jet:
        return self + other * -1.0

    def __rsub__(self, other: Real) -> Jet:
        return self * -1.0 + other

    def __truediv__(self, other: Real) -> Jet:
        return self * (other._apply(np.reciprocal) if isinstance(other, Jet) else 1 / other)

    def __rtruediv__(self, other: Real) -> Jet:
        return self._apply(np.reciprocal) * other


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
    slopes = jacobian(jets)
    curvatures = np.array([jet.hessian for jet in jets])
    new_gradient = (gradient[:, None] @ slopes)[:, 0]
    new_hessian = slopes.mT @ hessian @ slopes + np.einsum("kq,qijk->kij", gradient, curvatures)
    return new_gradient, new_hessian
