"""The mathematics of the NIG model whose log std and skewness have regressors of their own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nigstats._core.parameters import Law
from nigstats._data import checks
from nigstats._estimation.methods import Method
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.models._family import fisher
from nigstats.models._family.base import Args, Estimate, Expansion, Family, Part
from nigstats.models.nig_family import estimate_of


@dataclass(frozen=True)
class ScaleSkewFamily(Family):
    """Its one own parameter is kappa = (excess kurtosis - 5/3 skewness**2) / 3, 0 on the edge."""

    label = "NIG"
    distribution = norminvgauss
    limits = (norm,)
    positive = ("kappa",)
    classical = False

    @property
    def names(self) -> tuple[str, ...]:
        """See `Family`."""
        return ("kappa",)

    @property
    def notes(self) -> list[str]:
        """See `Family`."""
        return [
            "scale_ terms add up to the log of the std, and skew_ terms to the skewness. kappa is "
            "(excess kurtosis - 5/3 skewness^2) / 3."
        ]

    def check(self, given: Mapping[str, float]) -> None:
        """See `Family`."""
        kappa = given.get("kappa", 0.0)
        checks.require(kappa >= 0, "kappa must not be negative", kappa=kappa)

    def row_scales(self, params: Floats, rows: Data) -> Floats:
        """Return each row's std."""
        assert rows.scale is not None
        return np.exp(rows.scale @ params[self.slices[1]])

    @np.errstate(all="ignore")
    def args(self, params: Floats, rows: Data) -> Args:
        """See `Family`."""
        _, scale, skew, kappa = (params[:, place] for place in self.slices)
        assert rows.scale is not None and rows.skew is not None  # noqa: PT018
        law = Law(0.0, np.exp(scale @ rows.scale.T), skew @ rows.skew.T / 3, kappa)
        return law.inside().scipy()

    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        """See `Family`; exact on the edge too."""
        return np.where(params[self.own] >= 0, RowLaws.raw(data).logpdf(params), -np.inf)

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        """See `Family`."""
        found = method.solve(data, fixed, start)
        likelihood, law = found.chart.likelihood, found.chart.likelihood.typical_law(found.point)
        assert isinstance(likelihood, RowLaws)

        def jacobians() -> tuple[Floats, Floats]:
            log_std, s, kappa = likelihood.typical_jacobian()
            kappa = kappa * np.nan if found.on_edge[0] else kappa
            by_moments = [
                0 * s,
                found.error_law.std[0] * log_std,
                3 * s,
                3 * kappa + 30 * law.s[0] * s,
            ]
            return np.vstack([likelihood.coefficient_jacobian(), kappa]), np.array(by_moments)

        params = np.column_stack([found.coefficients, np.broadcast_to(law.kappa, len(found.point))])
        return estimate_of(found, data, fixed, params, True, jacobians)

    def scores(self, params: Floats, data: Data) -> Floats:
        """See `Family`."""
        return RowLaws.raw(data).scores(params)

    def hessian(self, params: Floats, data: Data) -> Floats:
        """See `Family`."""
        return RowLaws.raw(data).derivatives(params[None], np.zeros(1, np.intp))[2][0]

    def parts(self, params: Floats, data: Data) -> list[Part]:
        """Return the mean, log std, skewness and kappa."""
        assert data.mean is not None and data.scale is not None and data.skew is not None  # noqa: PT018
        mean, _, skew, (kappa,) = (params[place] for place in self.slices)
        stds = self.row_scales(params, data)
        residuals = (data.values[0] - data.mean @ mean) / stds
        designs = [data.mean / stds[:, None], data.scale, data.skew / 3]
        return fisher.nig_parts(designs, residuals, data.skew @ skew / 3, kappa)

    def expansion(self, params: Floats, data: Data, *, on_edge: bool) -> Expansion:
        """Expand in those parts, whose coefficients are the parameters."""
        parts = self.parts(params, data)
        s = parts[2].design @ params[self.slices[2]]
        same = np.eye(params.size)
        return fisher.nig_expansion(parts, s, params[-1], data.counts, same, on_edge=on_edge)
