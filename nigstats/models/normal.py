"""The normal model."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import special

from nigstats._estimation import existence
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data, Sample
from nigstats._types import Floats
from nigstats.diagnostics import statistics
from nigstats.distributions.frozen import FrozenLaw, FrozenSummable
from nigstats.distributions.normal import norm
from nigstats.models._family import fisher
from nigstats.models._family.base import Args, Estimate, Expansion, Family, Part, mean_design
from nigstats.models._family.linearization import Inference
from nigstats.models._family.reference import Reference, intervals
from nigstats.models.base import UnivariateModel


@dataclass(frozen=True)
class _Family(Family):
    label = "normal"
    distribution = norm
    positive = ("sigma",)
    least_squares = True
    closed_form = True
    tests = (*statistics.TESTS, statistics.jarque_bera)

    @property
    def names(self) -> tuple[str, ...]:
        return ("sigma",) if self.regression else ("mu", "sigma")

    def implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        return {**fixed, "skew": 0.0, "kappa": 0.0}

    def args(self, params: Floats, rows: Data) -> Args:
        *mu, sigma = params[:, self.own].T[:, :, None]
        return mu[0] if mu else np.zeros_like(sigma), sigma

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        count, size = data.values.shape
        if "mu" in fixed:
            data = data._replace(values=data.values - fixed["mu"], mean=np.empty((size, 0)))
        sample = Sample.of(data)
        exact = existence.exactly_fitted(sample, data)
        status = np.where(exact & ("sigma" not in fixed), Status.CONSTANT, Status.OK)
        status[np.isnan(sample.origin).any(axis=1)] = Status.COLLINEAR
        sigma = np.full(count, fixed["sigma"]) if "sigma" in fixed else sample.unit
        means = np.full((count, 1), fixed["mu"]) if "mu" in fixed else sample.origin

        def inference() -> Inference:
            # The coordinates are the orthonormal design's coefficients and log sigma, over sigma.
            width = sample.design.width
            variances = np.append(np.ones(width), 0.0 if "sigma" in fixed else 0.5)
            jacobian = np.zeros((means.shape[1] + 1, width + 1))
            jacobian[:width, :width], jacobian[-1, -1] = sigma[0] * sample.design.basis[0], sigma[0]
            moments = np.zeros((4, width + 1))
            moments[0], moments[1] = 0.0 if self.regression else jacobian[0], jacobian[-1]
            z = np.nan_to_num(sample.values[0]) * (sample.unit[0] / sigma[0])
            return Inference(
                np.diag(variances / sample.total),
                jacobian,
                moments,
                lambda: np.column_stack([sample.design.columns[0].T * z[:, None], z * z - 1]),
            )

        misfit = (sample.unit[0] / sigma[0]) ** 2 / 2
        loglike = sample.total[0] * (-np.log(2 * np.pi) / 2 - np.log(sigma[0]) - misfit)
        params = np.column_stack([means, sigma])
        return Estimate(params, status, [None] * count, inference, 0, float(loglike), attained=True)

    def _standardised(self, params: Floats, data: Data) -> tuple[Floats, Floats, float]:
        *means, sigma = params
        return mean_design(data), (data.values[0] - mean_design(data) @ means) / sigma, sigma

    def scores(self, params: Floats, data: Data) -> Floats:
        design, z, sigma = self._standardised(params, data)
        return np.column_stack([design * z[:, None], z * z - 1]) / sigma

    def hessian(self, params: Floats, data: Data) -> Floats:
        (design, z, sigma), weights = self._standardised(params, data), data.counts
        columns = np.column_stack([design, 2 * z])
        hessian = -(columns.T * weights) @ columns
        hessian[-1, -1] = weights @ (1 - 3 * z * z)
        return hessian / sigma / sigma

    def parts(self, params: Floats, data: Data) -> list[Part]:
        design, z, sigma = self._standardised(params, data)
        return [Part(design / sigma, z), Part(np.full((z.size, 1), 1 / sigma), z * z - 1)]

    def expansion(self, params: Floats, data: Data, *, on_edge: bool) -> Expansion:
        information = np.diag([1.0, 2.0])[None]
        parts = self.parts(params, data)
        return fisher.expansion(parts, information, data.counts, np.eye(params.size))

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        bounds = super().intervals(params, errors, reference, alpha)
        nobs = reference.exact_nobs
        if nobs is not None and np.isfinite(reference.df) and np.isfinite(errors[-1]):
            chi_squares = special.chdtri(reference.df, [alpha / 2, 1 - alpha / 2])
            bounds[-1] = params[-1] * np.sqrt(nobs / chi_squares)
        return bounds

    def value_intervals(
        self, mean: Floats, error: Floats, law: FrozenLaw, reference: Reference, alpha: float
    ) -> Floats:
        nobs = reference.exact_nobs
        if nobs is None or np.isinf(reference.df):
            return super().value_intervals(mean, error, law, reference, alpha)
        unbiased_std = law.std() * np.sqrt(nobs / reference.df)
        spread = np.hypot(reference.factor * error, unbiased_std)
        return intervals(mean, Reference(reference.df).critical(alpha) * spread)


class NormalModel(UnivariateModel[FrozenSummable]):
    """The normal law, or a linear regression with normal errors, by maximum likelihood.

    The parameters are mu and sigma, or the coefficients and sigma. Sigma has the divisor n, and
    AIC counts it, so is 2 above that of OLS. For independent normal data the default intervals and
    Wald tests are exact. The arguments are those of `NIGModel`, but for `exog_scale` and
    `exog_skew`.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.NormalModel([2, 4, 4, 4, 5, 5, 7, 9]).fit().params
    array([5., 2.])
    """

    @property
    def family(self) -> Family:
        """The mathematics of the model."""
        return _Family((self.k_exog, 0, 0))
