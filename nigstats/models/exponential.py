"""The exponential model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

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
from nigstats.models._family import fisher
from nigstats.models._family.base import Args, Estimate, Expansion, Family, Part
from nigstats.models._family.linearization import Inference
from nigstats.models._family.reference import Reference
from nigstats.models.base import UnivariateModel

_DENSITIES = {
    "scale": "exp(-x / scale) / scale: the scale is the mean, and the rate is 1 / scale",
    "rate": "rate * exp(-rate * x): the mean, or scale, is 1 / rate",
}


def _sample_size(estimate: Floats, error: Floats, reference: Reference, alpha: float) -> Floats:
    """Return n or, under a robust covariance, the n that would leave as much doubt."""
    if reference.exact_nobs is None:
        error = error * reference.critical(alpha) / Reference().critical(alpha)
    return np.maximum(error / estimate, 1e-12)[:, None] ** -2


def _mean_over_truth(size: Floats, alpha: float) -> Floats:
    """Return the ends of the interval of a sample's mean over the law's, which is a gamma law."""
    return special.gammaincinv(size, [alpha / 2, 1 - alpha / 2]) / size


@dataclass(frozen=True)
class _Family(Family):
    convention: str = "scale"
    label = "exponential"
    distribution = expon
    positive = ("scale", "rate")
    closed_form = True

    @property
    def names(self) -> tuple[str, ...]:
        return (self.convention,)

    @property
    def notes(self) -> list[str]:
        return [f"The density is {_DENSITIES[self.convention]}."]

    @property
    def _power(self) -> float:
        """The parameter is the scale to this power, and the reverse."""
        return 1.0 if self.convention == "scale" else -1.0

    def args(self, params: Floats, rows: Data) -> Args:
        return np.zeros_like(params), params**self._power

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        total = data.counts.sum(axis=-1)
        scale = np.vecdot(data.values, data.counts) / total
        params = scale[:, None] ** self._power

        def inference() -> Inference:  # in log scale
            moments = scale[0] * np.array([[1.0], [1.0], [0.0], [0.0]])
            covariance, jacobian = np.array([[1 / total]]), self._power * params[:1]
            return Inference(covariance, jacobian, moments, lambda: data.values.T / scale[0] - 1)

        status = np.where(scale > 0, Status.OK, Status.CONSTANT)
        loglike = float(-np.ravel(total)[0] * (1 + np.log(scale[0])))
        return Estimate(params, status, [None] * len(scale), inference, 0, loglike, attained=True)

    def scores(self, params: Floats, data: Data) -> Floats:
        return self._power * (data.values.T / params**self._power - 1) / params

    def hessian(self, params: Floats, data: Data) -> Floats:
        terms = self._power - (self._power + 1) * data.values[0] / params**self._power
        return data.counts @ terms / params[None] ** 2

    def parts(self, params: Floats, data: Data) -> list[Part]:
        by_log_scale = data.values[0] / params**self._power - 1
        return [Part(np.full((by_log_scale.size, 1), self._power / params), by_log_scale)]

    def expansion(self, params: Floats, data: Data, *, on_edge: bool) -> Expansion:
        parts = self.parts(params, data)
        return fisher.expansion(parts, np.ones((1, 1, 1)), data.counts, np.eye(1))

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        size = _sample_size(params, errors, reference, alpha)
        return np.sort(params[:, None] * _mean_over_truth(size, alpha) ** -self._power)

    def mean_intervals(
        self, mean: Floats, error: Floats, reference: Reference, alpha: float
    ) -> Floats:
        size = _sample_size(mean, error, reference, alpha)
        return np.sort(mean[:, None] / _mean_over_truth(size, alpha))

    @np.errstate(all="ignore")
    def value_intervals(
        self, mean: Floats, error: Floats, law: FrozenLaw, reference: Reference, alpha: float
    ) -> Floats:
        # A new value exceeds t times the sample's mean with probability (1 + t / n)**-n.
        size = _sample_size(mean, error, reference, alpha)
        return mean[:, None] * size * np.expm1(-np.log([1 - alpha / 2, alpha / 2]) / size)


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
    **kwds
        `freq_weights` and `missing`, as for `NIGModel`.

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
        convention: Literal["scale", "rate"] = "scale",
        **kwds: Any,
    ) -> None:
        if exog is not None and list(getattr(exog, "columns", [])) != ["Intercept"]:
            raise ValueError(
                "ExponentialModel takes no regressors; use statsmodels' GLM with the Gamma family "
                "for those. Give the convention by keyword."
            )
        self.convention = checks.option(convention, "convention", _DENSITIES)
        super().__init__(endog, **kwds)
        self._init_keys.append("convention")
        rule = "The exponential law starts at 0, so the data must not be negative; shift them"
        checks.require(self.endog >= 0, rule, endog=self.endog)

    @property
    def family(self) -> Family:
        """The mathematics of the model."""
        return _Family(convention=self.convention)
