"""The exponential model, and its mathematics."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Literal, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats._data import checks
from nigstats._estimation.existence import Status
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.distributions.exponential import expon
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models._design.columns import Missing
from nigstats.models._design.formulas import FromFormula
from nigstats.models._family import fisher
from nigstats.models._family.base import Family
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.fisher import LinearPart, ScoringStep
from nigstats.models._family.linearization import Linearization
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
    """The exponential law on (0, inf), by maximum likelihood, with exact intervals.

    Parameters
    ----------
    endog : array_like
        Waiting times or other values, none negative.
    exog : None
        Regressors are not supported; the formula "y ~ 1" is.
    convention : {"scale", "rate"}
        Whether the one parameter is the mean or its reciprocal.
    freq_weights, missing, hasconst, **from_formula
        As for `NIGModel`.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.ExponentialModel([1, 4, 10], convention="rate").fit().params
    array([0.2])
    """

    def __init__(
        self,
        endog: ArrayLike,
        exog: None = None,
        *,
        convention: Convention = "scale",
        freq_weights: ArrayLike | None = None,
        missing: Missing = "none",
        hasconst: bool | None = None,
        **from_formula: Unpack[FromFormula],
    ) -> None:
        if exog is not None and list(getattr(exog, "columns", [])) != ["Intercept"]:
            raise ValueError(
                "ExponentialModel takes no regressors; use statsmodels' GLM with the Gamma family "
                "for those. Give the convention by keyword."
            )
        self.convention: Convention = checks.option(convention, "convention", get_args(Convention))
        arguments = {"endog": endog, "freq_weights": freq_weights}
        super().__init__(arguments, missing, hasconst, from_formula)
        self._init_keys.append("convention")
        rule = "The exponential law starts at 0, so the data must not be negative; shift them"
        checks.require(self.endog >= 0, rule, endog=self.endog)

    def _make_family(self) -> Family:
        return _ExponentialFamily(convention=self.convention)


@dataclass(frozen=True)
class _ExponentialFamily(Family):
    """The scale's estimate is the sample's mean, which has a gamma law."""

    convention: Convention = "scale"

    label = "exponential"
    distribution = expon
    positive = ("scale", "rate")
    closed_form = True

    @property
    def law_names(self) -> tuple[str, ...]:
        return (self.convention,)

    @property
    def notes(self) -> list[str]:
        return [f"The density is {_DENSITIES[self.convention]}."]

    @property
    def _power(self) -> float:
        """The parameter is the scale to this power, and the reverse."""
        return 1.0 if self.convention == "scale" else -1.0

    def law_args(self, params: Floats, rows: Data) -> tuple[Floats, ...]:
        return np.zeros_like(params), params**self._power

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        nobs = np.atleast_1d(data.counts.sum(axis=-1))
        scale = np.vecdot(data.values, data.counts) / nobs
        return Estimate(
            params=scale[:, None] ** self._power,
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
            params=np.array([[self._power * scale**self._power]]),
            moments=np.array([[scale], [scale], [0.0], [0.0]]),
            scores=lambda: data.values.T / scale - 1,
            counts=data.counts,
        )

    def _in_scales(self, params: Floats, data: Data) -> Floats:
        return data.values[0] / params**self._power

    def scores(self, params: Floats, data: Data) -> Floats:
        by_log_scale = self._in_scales(params, data) - 1
        return self._power * by_log_scale[:, None] / params

    def hessian(self, params: Floats, data: Data) -> Floats:
        terms = self._power - (self._power + 1) * self._in_scales(params, data)
        return data.counts @ terms / params[None] ** 2

    def linear_parts(self, params: Floats, data: Data) -> list[LinearPart]:
        by_log_scale = self._in_scales(params, data) - 1
        design = np.full((by_log_scale.size, 1), self._power / params)
        return [LinearPart(design, by_log_scale)]

    def scoring_step(self, params: Floats, data: Data, *, on_edge: bool) -> ScoringStep:
        information = np.ones((1, 1, 1))  # the variance of a standard exponential value
        parts = self.linear_parts(params, data)
        return fisher.scoring_step(parts, information, data.counts, np.eye(1))

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        size = _effective_size(params, errors, reference, alpha)
        return np.sort(params[:, None] * _mean_over_truth(size, alpha) ** -self._power)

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


def _effective_size(estimate: Floats, error: Floats, reference: Reference, alpha: float) -> Floats:
    """Return n or, under a robust covariance, the n that would leave as much doubt."""
    if reference.exact_nobs is None:
        error = error * reference.critical(alpha) / Reference().critical(alpha)
    relative_error = np.maximum(error / estimate, _LEAST_RELATIVE_ERROR)
    return relative_error[:, None] ** -2


def _mean_over_truth(size: Floats, alpha: float) -> Floats:
    """Return the ends of the interval of a sample's mean over the law's, which is a gamma law."""
    return special.gammaincinv(size, [alpha / 2, 1 - alpha / 2]) / size
