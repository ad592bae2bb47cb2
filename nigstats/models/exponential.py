"""The exponential model, and its mathematics."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats._core.error_laws import EXPONENTIAL
from nigstats._data import checks
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.distributions.exponential import expon
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models._design.columns import Missing, Response
from nigstats.models._design.formulas import FromFormula
from nigstats.models._family.base import ROWS_FOR_MEAN, Family, Widths
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.linearization import Linearization
from nigstats.models._family.location_scale import LocationScaleFamily
from nigstats.models._family.reference import Reference
from nigstats.models.base import UnivariateModel

Convention = Literal["scale", "rate"]
_DENSITIES = {
    "scale": "exp(-x / scale) / scale: the scale is the mean, and the rate is 1 / scale",
    "rate": "rate * exp(-rate * x): the mean, or scale, is 1 / rate",
}
# A fixed parameter has an error of 0, which would stand for an infinite sample.
_LEAST_RELATIVE_ERROR = 1e-12


class ExponentialModel(UnivariateModel[FrozenLaw]):
    """The exponential law on (0, inf), or a regression of its log scale, by maximum likelihood.

    Without regressors or censoring, its intervals are exact.

    Parameters
    ----------
    endog : array_like or scipy.stats.CensoredData
        Waiting times or other values, none negative.
    exog : array_like, optional
        Regressors of the log of the scale or of the rate, whose coefficients are then the
        parameters. No constant is added. The formula "y ~ 1" is the model without regressors.
    convention : {"scale", "rate"}
        Whether the parameters describe the mean or its reciprocal.
    censored, freq_weights, missing, hasconst, **from_formula
        As for `NIGModel`. A wait that is still running has `censored` True.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.ExponentialModel([1, 4, 10], convention="rate").fit().params
    array([0.2])
    """

    _exog_part = "scale"

    def __init__(
        self,
        endog: Response,
        exog: ArrayLike | None = None,
        *,
        convention: Convention = "scale",
        censored: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        missing: Missing = "none",
        hasconst: bool | None = None,
        **from_formula: Unpack[FromFormula],
    ) -> None:
        if isinstance(exog, str):
            raise ValueError(f"Give the convention by keyword, as in convention={exog!r}.")
        if list(getattr(exog, "columns", [])) == ["Intercept"]:
            exog = None
        self.convention: Convention = checks.option(convention, "convention", get_args(Convention))
        arguments = {
            "endog": endog,
            "exog": exog,
            "censored": censored,
            "freq_weights": freq_weights,
        }
        super().__init__(arguments, missing, hasconst, from_formula)
        self._init_keys.append("convention")

        rule = "The exponential law starts at 0, so the data must not be negative; shift them"
        checks.require(self.endog >= 0, rule, endog=self.endog)
        if self.censored is not None:
            rule = (
                "A value that is at most 0 has no probability; record its limit, or mark it as seen"
            )
            checks.require((self.endog > 0) | (self.censored >= 0), rule, endog=self.endog)

    def _make_family(self, widths: Widths) -> Family:
        if any(widths) or self._dataset.is_censored:
            return _ExponentialFamily(widths, self.convention)
        return _SampleMeanFamily(widths, self.convention)


@dataclass(frozen=True)
class _ExponentialFamily(LocationScaleFamily):
    """Its intervals are those of the mean of a sample, of the size that the error implies."""

    convention: Convention = "scale"

    label = "exponential"
    distribution = expon
    error_law = EXPONENTIAL
    has_location = False
    unit_information = (0.0, 1.0)
    positive = ("scale", "rate")

    @property
    def spread_name(self) -> str:
        return self.convention

    @property
    def power(self) -> float:
        return 1.0 if self.convention == "scale" else -1.0

    @property
    def notes(self) -> list[str]:
        notes = [f"The density is {_DENSITIES[self.convention]}."]
        if self.n_coefficients:
            notes.append(f"The terms add up to the log of the {self.convention}.")
        return notes

    @property
    def rows_for_hessian(self) -> int:
        return ROWS_FOR_MEAN * self.n_coefficients  # the scale is the mean

    def mean_jacobian(
        self, params: Floats, rows: Data, of_params: Floats, of_moments: Floats
    ) -> Floats:
        if rows.scale is None:
            return super().mean_jacobian(params, rows, of_params, of_moments)
        return self.power * self.means(params, rows)[:, None] * rows.scale @ of_params

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        if self.n_coefficients:
            return super().intervals(params, errors, reference, alpha)
        size = _effective_size(params, errors, reference, alpha)
        return np.sort(params[:, None] * _mean_over_truth(size, alpha) ** -self.power)

    def mean_intervals(
        self, mean: Floats, error: Floats, reference: Reference, alpha: float
    ) -> Floats:
        size = _effective_size(mean, error, reference, alpha)
        return np.sort(mean[:, None] / _mean_over_truth(size, alpha))

    @np.errstate(all="ignore")
    def value_intervals(
        self, mean: Floats, error: Floats, law: FrozenLaw, reference: Reference, alpha: float
    ) -> Floats:
        # A new value exceeds t times the sample's mean with probability (1 + t / n)**-n.
        size = _effective_size(mean, error, reference, alpha)
        return mean[:, None] * size * np.expm1(-np.log([1 - alpha / 2, alpha / 2]) / size)


@dataclass(frozen=True)
class _SampleMeanFamily(_ExponentialFamily):
    """Without regressors or censoring, the scale's estimate is the sample's mean."""

    closed_form = True

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        nobs = np.atleast_1d(data.counts.sum(axis=-1))
        scale = np.vecdot(data.values, data.counts) / nobs
        return Estimate(
            params=scale[:, None] ** self.power,
            status=np.where(scale > 0, Status.OK, Status.CONSTANT),
            loglike=float(-nobs[0] * (1 + np.log(scale[0]))),
            attained=True,
            linearize=partial(self._linearize, scale[0], data),
        )

    @np.errstate(all="ignore")
    def _linearize(self, scale: float, data: Data) -> Linearization:
        """Linearize in the log of the scale."""
        return Linearization.of(
            covariance=np.array([[1 / data.counts.sum()]]),
            params=np.array([[self.power * scale**self.power]]),
            moments=np.array([[scale], [scale], [0.0], [0.0]]),
            scores=lambda: data.values.T / scale - 1,
            counts=data.counts,
        )


def _effective_size(estimate: Floats, error: Floats, reference: Reference, alpha: float) -> Floats:
    """Return n or, under a robust covariance, the n that would leave as much doubt."""
    if reference.exact_nobs is None:
        error = error * reference.critical(alpha) / Reference().critical(alpha)
    relative_error = np.maximum(error / estimate, _LEAST_RELATIVE_ERROR)
    return relative_error[:, None] ** -2


def _mean_over_truth(size: Floats, alpha: float) -> Floats:
    """Return the ends of the interval of a sample's mean over the law's, which is a gamma law."""
    return special.gammaincinv(size, [alpha / 2, 1 - alpha / 2]) / size
