"""What an estimator returns."""

from dataclasses import dataclass

import numpy as np

from nigstats._core.parameters import Law
from nigstats._estimation.coordinates import Chart
from nigstats._estimation.likelihood import Likelihood
from nigstats._types import Boundary, Floats, Indices, Mask

# Differences of log-likelihood below this tell no two laws apart.
NEGLIGIBLE = 1e-6


@dataclass(frozen=True)
class Solution:
    """An estimate for each of k samples; NaN where `status` says that none exists."""

    chart: Chart
    point: Floats  # in standard units
    value: Floats  # the log-likelihood in those units; on the edge, the supremum
    status: Indices
    steps: Indices
    on_edge: Mask
    restarted: bool = False  # whether a first maximum gave reason to look for another
    lacks_mean: Mask | None = None  # whether that edge is the one at gamma = 0; see `heavy_tails`

    @property
    def likelihood(self) -> Likelihood:
        """The likelihood that `point` belongs to."""
        return self.chart.likelihood

    @property
    def loglike(self) -> Floats:
        """`value` in the data's units."""
        sample = self.likelihood.sample
        return self.value - sample.seen_total * np.log(sample.unit)  # a probability has no unit

    @property
    def coefficients(self) -> Floats:
        """The coefficients of all regressors, in the data's units."""
        return self.likelihood.coefficients(self.point)

    @property
    def error_law(self) -> Law:
        """The law of the deviations from the mean at an average row, in the data's units."""
        law = self.likelihood.typical_law(self.point)
        return law._replace(std=law.std * self.likelihood.sample.unit).representable()

    @property
    def law(self) -> Law:
        """The law of samples that have no regressors."""
        return self.error_law._replace(mean=self.coefficients[:, 0])

    @property
    def std_ratio(self) -> Floats:
        """The root mean square of the residuals, each over its fitted std."""
        likelihood = self.likelihood
        stds = likelihood.typical_law(self.point).std[:, None]
        pearson = likelihood.residuals(self.point) / likelihood.relative_scales(self.point) / stds
        return np.sqrt(likelihood.sample.mean(pearson * pearson))

    @property
    def boundary(self) -> list[Boundary]:
        """The limit of the family in which each supremum lies, if any."""
        boundaries: list[Boundary] = [None] * len(self.on_edge)
        if not self.on_edge.any():
            return boundaries
        # The limit is normal if no row has a skew that the likelihood could notice.
        skew_slopes = self.point[:, self.likelihood.layout.skew][:, 1:]
        square_skew = np.maximum(self.error_law.s**2, np.vecdot(skew_slopes, skew_slopes))
        is_normal = self.likelihood.sample.total * square_skew < NEGLIGIBLE
        for place in np.flatnonzero(self.on_edge):
            if self.lacks_mean is not None and self.lacks_mean[place]:
                boundaries[place] = "no_mean"
            else:
                boundaries[place] = "normal" if is_normal[place] else "inverse_gaussian"
        return boundaries
