"""The curvature of the likelihood at a solution, and the standard errors that follow from it."""

from typing import NamedTuple

import numpy as np

from nigstats._core import jet
from nigstats._core.parameters import Law
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.solution import Solution
from nigstats._types import Floats

_TINY_STEP = 2.0**-200
# The power of the data's unit in alpha, beta, mu, delta, the mean, std, skewness and kurtosis.
_POWERS_OF_UNIT = np.array([-1, -1, 1, 1, 1, 1, 0, 0])[:, None]


@np.errstate(all="ignore")
def standard_errors(jacobian: Floats, covariance: Floats) -> Floats:
    """Apply the delta method, in units so extreme that the variances themselves overflow too.

    A negative variance, as a truncated HAC kernel can give, has the error NaN.
    """
    size = abs(jacobian).max(axis=-1, initial=np.finfo(float).tiny)
    direction = jacobian / size[..., None]
    return size * np.sqrt(np.vecdot(direction @ covariance, direction))


def inverse(information: Floats) -> Floats:
    """Invert matrices whatever their scaling; NaN for any that is not positive definite."""
    scale = information.diagonal(axis1=1, axis2=2)[:, :, None] ** -0.5
    scaled = information * scale * scale.mT
    sizes, axes = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0.0))
    root = axes * scale / np.sqrt(sizes[:, None])
    return root @ root.mT


class Curvature(NamedTuple):
    """One sample's likelihood at its maximum, in c coordinates that keep it well conditioned."""

    covariance: Floats  # (c, c): the inverse of the observed information
    point: Floats  # (size, c): the Jacobian of the point
    scores: Floats  # (n, c), unweighted

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, found: Solution) -> "Curvature":
        """Differentiate the first sample's likelihood."""
        chart = found.chart
        if not isinstance(chart, FixedChart):
            scores, hessian = chart.likelihood.scores_and_hessian(found.point[0])
            return cls(_covariance(found, hessian[None])[0], np.eye(len(hessian)), scores)
        rows = np.zeros(1, np.intp)
        coordinates = chart.coordinates(found.point)
        point = jet.jacobian(chart.point(jet.variables(coordinates, curvature=False), rows))[0]
        hessian = chart.derivatives(coordinates, rows)[2]
        return cls(inverse(-hessian)[0], point, chart.likelihood.scores(found.point[0]) @ point)


@np.errstate(all="ignore")
def covariances(found: Solution) -> Floats:
    """Return the covariance of each sample's point, for fits in which nothing was fixed."""
    rows = np.arange(len(found.point))
    return _covariance(found, found.chart.likelihood.derivatives(found.point, rows)[2])


def _covariance(found: Solution, hessian: Floats) -> Floats:
    information = -hessian
    if not (edge := found.on_edge).any():
        return inverse(information)
    # On the edge the tail is held, not estimated.
    tail = found.chart.likelihood.layout.tail
    information[edge, tail] = information[edge, :, tail] = 0.0
    information[edge, tail, tail] = 1.0
    inverted = inverse(information)
    inverted[edge, tail, tail] = 0.0
    return inverted


class Sensitivity(NamedTuple):
    """The Jacobians, by the point, of what is reported of one law."""

    classical: Floats  # (k, 4, size); NaN on the edge
    moments: Floats  # (k, 4, size); the skewness and kurtosis are NaN on the edge

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, found: Solution, *, regression: bool) -> "Sensitivity":
        """Differentiate in standard units, where nothing overflows, and then rescale."""
        likelihood = found.chart.likelihood
        # A tiny imaginary step along each coordinate gives the first derivatives to all digits, in
        # half the time that jets take.
        steps = 1j * _TINY_STEP * np.eye(found.point.shape[1])
        point = found.point.T[:, :, None] + steps[:, None]
        mean = 0.0 * point[0] if regression else point[0]
        law = Law.from_natural(mean, *point[likelihood.layout.shape])
        slopes = np.array([*law.classical(), *law.moments()]).imag.swapaxes(0, 1) / _TINY_STEP
        slopes *= likelihood.sample.unit[:, None, None] ** _POWERS_OF_UNIT
        classical = slopes[:, :4]
        moments = slopes[:, 4:]
        classical[found.on_edge] = moments[found.on_edge, 2:] = np.nan
        return cls(classical, moments)
