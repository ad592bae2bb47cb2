"""The curvature of the likelihood at a solution, and the standard errors that follow from it."""

from typing import NamedTuple

import numpy as np

from nigstats._core import jet
from nigstats._core.parameters import Law
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.solution import Solution
from nigstats._types import Floats

_COMPLEX_STEP = 2.0**-200
# The power of the data's unit in alpha, beta, mu, delta, the mean, std, skewness and kurtosis.
_POWERS_OF_UNIT = np.array([-1, -1, 1, 1, 1, 1, 0, 0])[:, None]


@np.errstate(all="ignore")
def standard_errors(jacobian: Floats, covariance: Floats) -> Floats:
    """Apply the delta method, even in units so extreme that the variances would overflow.

    A negative variance, as a truncated HAC kernel can give, has the error NaN.
    """
    size = abs(jacobian).max(axis=-1, initial=np.finfo(float).tiny)
    direction = jacobian / size[..., None]
    return size * np.sqrt(np.vecdot(direction @ covariance, direction))


def inverse(information: Floats) -> Floats:
    """Invert matrices whatever their scaling; NaN for any that is not positive definite."""
    scale = information.diagonal(axis1=1, axis2=2)[:, :, None] ** -0.5
    scaled = information * scale * scale.mT
    eigenvalues, axes = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0.0))
    root = axes * scale / np.sqrt(eigenvalues[:, None])
    return root @ root.mT


class Curvature(NamedTuple):
    """One sample's likelihood at its maximum, in c coordinates that keep it well conditioned."""

    covariance: Floats  # (c, c): the inverse of the observed information
    point: Floats  # (size, c): the Jacobian of the point
    scores: Floats  # (n, c), unweighted

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, solution: Solution) -> Curvature:
        """Differentiate the first sample's likelihood."""
        chart = solution.chart
        point = solution.point[0]
        if not isinstance(chart, FixedChart):  # the coordinates are the point itself
            scores, hessian = chart.likelihood.scores_and_hessian(point)
            return cls(_covariance(solution, hessian[None])[0], np.eye(point.size), scores)

        which = np.zeros(1, np.intp)
        coordinates = chart.coordinates(solution.point)
        variables = jet.variables(coordinates, curvature=False)
        jacobian = jet.jacobian(chart.point(variables, which))[0]
        _, _, hessian = chart.derivatives(coordinates, which)
        return cls(inverse(-hessian)[0], jacobian, chart.scores(coordinates))


@np.errstate(all="ignore")
def covariances(solution: Solution) -> Floats:
    """Return the covariance of each sample's point, for fits in which nothing was fixed."""
    which = np.arange(len(solution.point))
    _, _, hessian = solution.likelihood.derivatives(solution.point, which)
    return _covariance(solution, hessian)


def _covariance(solution: Solution, hessian: Floats) -> Floats:
    """Invert the information. On the edge the tail is held, not estimated, and has no variance."""
    information = -hessian
    on_edge = solution.on_edge
    if not on_edge.any():
        return inverse(information)
    tail = solution.likelihood.layout.tail
    information[on_edge, tail] = information[on_edge, :, tail] = 0.0
    information[on_edge, tail, tail] = 1.0
    covariance = inverse(information)
    covariance[on_edge, tail, tail] = 0.0
    return covariance


class Sensitivity(NamedTuple):
    """The Jacobians, by the point, of what is reported of one law."""

    classical: Floats  # (k, 4, size); NaN on the edge
    moments: Floats  # (k, 4, size); the skewness and kurtosis are NaN on the edge

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, solution: Solution, *, regression: bool) -> Sensitivity:
        """Differentiate in standard units, where nothing overflows, and then rescale."""
        likelihood = solution.likelihood
        # A tiny imaginary step along each coordinate gives the first derivatives to all digits, in
        # half the time that jets take.
        steps = 1j * _COMPLEX_STEP * np.eye(solution.point.shape[1])
        point = solution.point.T[:, :, None] + steps[:, None]
        mean = 0.0 * point[0] if regression else point[0]  # a regression's errors have mean 0
        law = Law.from_natural(mean, *point[likelihood.layout.law])
        reported = np.array([*law.classical(), *law.moments()])

        jacobians = reported.imag.swapaxes(0, 1) / _COMPLEX_STEP
        jacobians *= likelihood.sample.unit[:, None, None] ** _POWERS_OF_UNIT
        classical = jacobians[:, :4]
        moments = jacobians[:, 4:]
        classical[solution.on_edge] = moments[solution.on_edge, 2:] = np.nan
        return cls(classical, moments)
