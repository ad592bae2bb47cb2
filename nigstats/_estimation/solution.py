"""What an estimator returns, and the curvature of the likelihood there."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nigstats._core import jet
from nigstats._core.blocks import Floats, Indices, Mask
from nigstats._core.parameters import Law
from nigstats._estimation.charts import FixedChart
from nigstats._estimation.sample import Sample

# Differences of log-likelihood below this tell no two laws apart.
NEGLIGIBLE = 1e-6
# An estimate within this of the supremum counts as having reached it.
REACHED = 1e-5


class Curvature(NamedTuple):
    """The covariance of some coordinates, and how other quantities depend on them."""

    covariance: Floats  # (k, c, c)
    point: Floats  # (k, p + 3, c)
    coefficients: Floats  # (k, p, c)
    classical: Floats  # (k, 4, c); NaN on the edge
    moments: Floats  # (k, 4, c); the skewness and kurtosis are NaN on the edge

    def errors(self, jacobian: Floats) -> Floats:
        """Return the standard errors of quantities with this Jacobian."""
        return standard_errors(jacobian, self.covariance)


@np.errstate(all="ignore")
def standard_errors(jacobian: Floats, covariance: Floats) -> Floats:
    """Apply the delta method, in units so extreme that the variances themselves overflow too."""
    size = abs(jacobian).max(axis=-1, initial=np.finfo(float).tiny)
    direction = jacobian / size[..., None]
    return size * np.sqrt(np.maximum(np.vecdot(direction @ covariance, direction), 0.0))


def inverse(information: Floats) -> Floats:
    """Invert matrices whatever their scaling; NaN for any that is not positive definite."""
    scale = information.diagonal(axis1=1, axis2=2)[:, :, None] ** -0.5
    scaled = information * scale * scale.mT
    sizes, axes = np.linalg.eigh(np.where(np.isfinite(scaled), scaled, 0.0))
    root = axes * scale / np.sqrt(sizes[:, None])
    return root @ root.mT


@dataclass(frozen=True)
class Solution:
    """An estimate for each of k samples; NaN where `status` says that none exists."""

    sample: Sample
    point: Floats  # (k, p + 3), in the sample's standard units
    value: Floats  # the log-likelihood in those units; on the edge, the supremum
    status: Indices
    steps: Indices
    on_edge: Mask
    chart: FixedChart | None = None
    coordinates: Floats | None = None  # the point, in the chart

    @property
    def loglike(self) -> Floats:
        """`value` in the data's units."""
        return self.value - self.sample.total * np.log(self.sample.unit)

    @property
    def coefficients(self) -> Floats:
        """The coefficients of the mean, in the data's units."""
        sample = self.sample
        return sample.origin + sample.unit[:, None] * (self.point[:, :-3] @ sample.basis.T)

    @property
    def errors(self) -> Law:
        """The law of the deviations from the mean, in the data's units."""
        law = Law.from_natural(0.0, *self.point[:, -3:].T)
        return law._replace(std=law.std * self.sample.unit).representable()

    @property
    def law(self) -> Law:
        """The law of samples that have no regressors."""
        return self.errors._replace(mean=self.coefficients[:, 0])

    @property
    def boundary(self) -> list[str | None]:
        """The limit of the family in which each supremum lies, if any."""
        if not self.on_edge.any():
            return [None] * len(self.on_edge)
        normal = self.sample.total * self.errors.s**2 < NEGLIGIBLE
        names = np.where(normal, "normal", "inverse_gaussian").tolist()
        return [name if edge else None for name, edge in zip(names, self.on_edge, strict=True)]

    @np.errstate(all="ignore")
    def curvature(self, *, regression: bool) -> Curvature:
        """Invert the observed information, in coordinates that keep it well conditioned."""
        sample, rows = self.sample, np.arange(len(self.point))
        if self.chart and self.coordinates is not None:
            point = self.chart.point(jet.variables(self.coordinates, curvature=False), rows)
            covariance = inverse(-self.chart.derivatives(self.coordinates, rows)[2])
        else:
            point = jet.variables(self.point, curvature=False)
            information = -sample.derivatives(self.point, rows)[2]
            # On the edge the heft is held, not estimated.
            edge = np.flatnonzero(self.on_edge)
            information[edge, -1] = information[edge, :, -1] = 0.0
            information[edge, -1, -1] = 1.0
            covariance = inverse(information)
            covariance[edge, -1, -1] = 0.0

        # The Jacobians are taken in standard units, where nothing overflows, and then scaled.
        law = Law.from_natural(0.0 * point[0] if regression else point[0], *point[-3:])
        to_point, unit = jet.jacobian(point), sample.unit[:, None, None]
        classical = jet.jacobian(law.classical()) * unit ** np.array([[-1], [-1], [1], [1]])
        moments = jet.jacobian(law.moments()) * unit ** np.array([[1], [1], [0], [0]])
        classical[self.on_edge] = moments[self.on_edge, 2:] = np.nan
        coefficients = unit * (sample.basis @ to_point[:, :-3])
        return Curvature(covariance, to_point, coefficients, classical, moments)


def edge_message(boundary: str) -> str:
    """Explain a supremum on the edge."""
    limit = "normal law" if boundary == "normal" else "shifted or mirrored inverse Gaussian law"
    return (
        "The likelihood has no maximum inside the NIG family: its supremum lies on the edge, at a "
        f"{limit}. The fitted distribution, its mean and its std are sound, but the NIG "
        "parameters only stand for that limit and have no standard errors. A longer sample "
        "usually moves the estimate inside."
    )


def rounding_message(shortfall: float) -> str:
    """Explain why the returned parameters miss a supremum that the search found."""
    return (
        f"The estimate is {shortfall:.2g} below the supremum of the log-likelihood, which lies "
        "nearer to |beta| = alpha than double precision can express. Look for values, or fixed "
        "parameters, that are many orders of magnitude out of line; or take logs of the data."
    )
