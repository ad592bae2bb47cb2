"""The normal model, and its mathematics."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats._core.error_laws import NORMAL
from nigstats._estimation import existence
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data, Sample
from nigstats._types import Floats
from nigstats.diagnostics import statistics
from nigstats.distributions.frozen import FrozenLaw, FrozenSummable
from nigstats.distributions.normal import norm
from nigstats.models._design.columns import Missing, Response
from nigstats.models._design.formulas import FromFormula
from nigstats.models._family.base import Family, Widths
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.linearization import MOMENTS, Linearization
from nigstats.models._family.location_scale import LocationScaleFamily
from nigstats.models._family.reference import Reference, intervals
from nigstats.models.base import UnivariateModel


class NormalModel(UnivariateModel[FrozenSummable]):
    """The normal law, or a linear regression with normal errors, by maximum likelihood.

    The parameters are mu and sigma, or the coefficients and sigma. Sigma has the divisor n, and
    AIC counts it, so is 2 above that of OLS. For independent normal data the default intervals and
    Wald tests are exact.

    The arguments are those of `NIGModel`, but for `exog_skew`. With `censored` this is Tobin's
    model, Tobit. With `exog_scale` the coefficients of the log of sigma, scale_<name>, take sigma's
    place. Either makes the fit a search, and the intervals approximate.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.NormalModel([2, 4, 4, 4, 5, 5, 7, 9]).fit().params
    array([5., 2.])
    """

    def __init__(
        self,
        endog: Response,
        exog: ArrayLike | None = None,
        *,
        exog_scale: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        missing: Missing = "none",
        hasconst: bool | None = None,
        **from_formula: Unpack[FromFormula],
    ) -> None:
        arguments = {
            "endog": endog,
            "exog": exog,
            "exog_scale": exog_scale,
            "censored": censored,
            "freq_weights": freq_weights,
        }
        super().__init__(arguments, missing, hasconst, from_formula)

    def _make_family(self, widths: Widths) -> Family:
        _, scale_width, _ = widths
        if scale_width or self._dataset.is_censored:
            return _NormalFamily(widths)
        return _LeastSquaresFamily(widths)


@dataclass(frozen=True)
class _NormalFamily(LocationScaleFamily):
    label = "normal"
    distribution = norm
    error_law = NORMAL
    has_location = True
    unit_information = (1.0, 2.0)  # the variances of z and of z**2
    positive = ("sigma",)

    @property
    def spread_name(self) -> str:
        return "sigma"

    @property
    def notes(self) -> list[str]:
        return ["scale_ terms add up to the log of sigma."] if self.widths[1] else []

    def with_implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        return {**fixed, "skew": 0.0, "kappa": 0.0}


@dataclass(frozen=True)
class _LeastSquaresFamily(_NormalFamily):
    """Uncensored values that share one sigma have a closed form, and exact intervals."""

    least_squares = True
    closed_form = True
    tests = (*statistics.TESTS, statistics.jarque_bera)

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        count, size = data.values.shape
        if "mu" in fixed:
            data = data._replace(values=data.values - fixed["mu"], mean=np.empty((size, 0)))
        # A sample's origin is its least-squares fit, and its unit the std of the residuals.
        sample = Sample.of(data)
        means = np.full((count, 1), fixed["mu"]) if "mu" in fixed else sample.origin
        sigma = np.full(count, fixed["sigma"]) if "sigma" in fixed else sample.unit

        status = np.full(count, Status.OK)
        if "sigma" not in fixed:
            status[existence.exactly_fitted(sample, data)] = Status.CONSTANT
        status[np.isnan(sample.origin).any(axis=1)] = Status.COLLINEAR

        mean_square = (sample.unit[0] / sigma[0]) ** 2
        mean_logpdf = -np.log(2 * np.pi) / 2 - np.log(sigma[0]) - mean_square / 2
        return Estimate(
            params=np.column_stack([means, sigma]),
            status=status,
            loglike=float(sample.total[0] * mean_logpdf),
            attained=True,
            linearize=partial(self._linearize, sample, sigma[0], fixed, data),
        )

    @np.errstate(all="ignore")
    def _linearize(
        self, sample: Sample, sigma: float, fixed: Mapping[str, float], data: Data
    ) -> Linearization:
        """Linearize in log sigma and the orthonormal design's coefficients, over sigma."""
        width = sample.design.width
        variances = np.append(np.ones(width), 0.0 if "sigma" in fixed else 0.5)

        n_means = 1 if "mu" in fixed else width
        params = np.zeros((n_means + 1, width + 1))
        params[:width, :width] = sigma * sample.design.basis[0]
        params[-1, -1] = sigma

        moments = np.zeros((len(MOMENTS), width + 1))
        moments[MOMENTS.index("std")] = params[-1]
        if not self.is_regression:
            moments[MOMENTS.index("mean")] = params[0]

        def scores() -> Floats:
            z = np.nan_to_num(sample.values[0]) * (sample.unit[0] / sigma)
            return np.column_stack([sample.design.columns[0].T * z[:, None], z * z - 1])

        return Linearization.of(
            covariance=np.diag(variances / sample.total),
            params=params,
            moments=moments,
            scores=scores,
            counts=data.counts,
        )

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        """Return the parameters' intervals; sigma's comes from the chi-square law if it can."""
        bounds = super().intervals(params, errors, reference, alpha)
        nobs = reference.exact_nobs
        if nobs is not None and np.isfinite(reference.df) and np.isfinite(errors[-1]):
            chi_squares = special.chdtri(reference.df, [alpha / 2, 1 - alpha / 2])
            bounds[-1] = params[-1] * np.sqrt(nobs / chi_squares)
        return bounds

    def value_intervals(
        self, mean: Floats, error: Floats, law: FrozenLaw, reference: Reference, alpha: float
    ) -> Floats:
        """Return intervals for new values; under Student's t they are those of OLS."""
        nobs = reference.exact_nobs
        if nobs is None or np.isinf(reference.df):
            return super().value_intervals(mean, error, law, reference, alpha)
        unbiased_std = law.std() * np.sqrt(nobs / reference.df)
        spread = np.hypot(reference.factor * error, unbiased_std)
        return intervals(mean, Reference(reference.df).critical(alpha) * spread)
