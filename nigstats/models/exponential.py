"""The exponential model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from nigstats import _inputs
from nigstats._core.blocks import Floats, Real
from nigstats._estimation.existence import Status
from nigstats.distributions.exponential import expon
from nigstats.models.base import LawModel
from nigstats.models.estimator import Fit, Inference

_DENSITIES = {
    "scale": "exp(-x / scale) / scale: the scale is the mean, and the rate is 1 / scale",
    "rate": "rate * exp(-rate * x): the mean, or scale, is 1 / rate",
}


@dataclass(frozen=True)
class _Family:
    convention: str
    label = "exponential"
    law = expon

    @property
    def names(self) -> tuple[str, ...]:
        return (self.convention,)

    @property
    def _power(self) -> float:
        """The parameter is the scale to this power, and the reverse."""
        return 1.0 if self.convention == "scale" else -1.0

    def check(self, given: Mapping[str, float]) -> None:
        _inputs.positive(given.get(self.convention, 1.0), self.convention)

    def args(self, own: Floats) -> tuple[Real, ...]:
        return 0.0, own[0] ** self._power

    @np.errstate(all="ignore")
    def estimate(
        self,
        data: Floats,
        design: Floats | None,
        weights: Floats | None,
        fixed: Mapping[str, float],
        **options: Any,
    ) -> Fit:
        scale = np.average(data, axis=1, weights=weights)
        params = scale[:, None] ** self._power

        def inference() -> Inference:  # in log scale
            total = data.shape[1] if weights is None else weights.sum()
            moments = scale[0] * np.array([[1.0], [1.0], [0.0], [0.0]])
            covariance, jacobian = np.array([[1 / total]]), self._power * params[:1]
            return Inference(covariance, jacobian, moments, lambda: data[:1].T / scale[0] - 1)

        status = np.where(scale > 0, Status.OK, Status.CONSTANT)
        return Fit(params, status, [None] * len(data), inference=inference)

    def scores(self, params: Floats, endog: Floats, exog: Floats | None) -> Floats:
        return self._power * (endog[:, None] / params**self._power - 1) / params

    def hessian(
        self, params: Floats, endog: Floats, exog: Floats | None, weights: Floats | None
    ) -> Floats:
        terms = self._power - (self._power + 1) * endog / params**self._power
        return (terms.sum() if weights is None else weights @ terms) / params[None] ** 2


class ExponentialModel(LawModel):
    """The exponential law on (0, inf), by maximum likelihood.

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
        self.convention = _inputs.option(convention, "convention", _DENSITIES)
        super().__init__(endog, **kwds)
        self._init_keys.append("convention")
        rule = "The exponential law starts at 0, so the data must not be negative; shift them"
        _inputs.require(self.endog >= 0, rule, endog=self.endog)

    @property
    def _family(self) -> _Family:
        return _Family(self.convention)

    @property
    def _summary_notes(self) -> list[str]:
        return [f"The density is {_DENSITIES[self.convention]}."]
