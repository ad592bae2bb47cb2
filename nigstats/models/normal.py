"""The normal model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nigstats import _inputs
from nigstats._core.blocks import Floats, Real
from nigstats._estimation import existence
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Sample
from nigstats.distributions.normal import norm
from nigstats.models.base import LawModel
from nigstats.models.estimator import Fit, Inference, mean_design


@dataclass(frozen=True)
class _Family:
    regression: bool
    label = "normal"
    law = norm

    @property
    def names(self) -> tuple[str, ...]:
        return ("sigma",) if self.regression else ("mu", "sigma")

    def check(self, given: Mapping[str, float]) -> None:
        _inputs.positive(given.get("sigma", 1.0), "sigma")

    def args(self, own: Floats) -> tuple[Real, ...]:
        return (0.0, own[0]) if self.regression else (own[0], own[1])

    @np.errstate(all="ignore")
    def estimate(
        self,
        data: Floats,
        design: Floats | None,
        weights: Floats | None,
        fixed: Mapping[str, float],
        **options: Any,
    ) -> Fit:
        count, size = data.shape
        if "mu" in fixed:
            data, design = data - fixed["mu"], np.empty((size, 0))
        sample = Sample.of(data, design, weights)
        exact = existence.exactly_fitted(sample, data, design is not None)
        status = np.where(exact & ("sigma" not in fixed), Status.CONSTANT, Status.OK)
        sigma = np.full(count, fixed["sigma"]) if "sigma" in fixed else sample.unit
        means = np.full((count, 1), fixed["mu"]) if "mu" in fixed else sample.origin

        def inference() -> Inference:
            # The coordinates are the orthonormal design's coefficients and log sigma, over sigma.
            width = sample.design.shape[1]
            variances = np.append(np.ones(width), 0.0 if "sigma" in fixed else 0.5)
            jacobian = np.zeros((means.shape[1] + 1, width + 1))
            jacobian[:width, :width], jacobian[-1, -1] = sigma[0] * sample.basis, sigma[0]
            moments = np.zeros((4, width + 1))
            moments[0], moments[1] = 0.0 if self.regression else jacobian[0], jacobian[-1]
            z = np.nan_to_num(sample.values[0]) * (sample.unit[0] / sigma[0])
            return Inference(
                np.diag(variances / sample.total),
                jacobian,
                moments,
                lambda: np.column_stack([sample.design * z[:, None], z * z - 1]),
            )

        misfit = (sample.unit[0] / sigma[0]) ** 2 / 2
        loglike = sample.total[0] * (-np.log(2 * np.pi) / 2 - np.log(sigma[0]) - misfit)
        params = np.column_stack([means, sigma])
        return Fit(params, status, [None] * count, 0, float(loglike), inference, attained=True)

    def scores(self, params: Floats, endog: Floats, exog: Floats | None) -> Floats:
        design, sigma = mean_design(endog, exog), params[-1]
        z = (endog - design @ params[:-1]) / sigma
        return np.column_stack([design * z[:, None], z * z - 1]) / sigma

    def hessian(
        self, params: Floats, endog: Floats, exog: Floats | None, weights: Floats | None
    ) -> Floats:
        design, sigma = mean_design(endog, exog), params[-1]
        weights = np.ones(endog.size) if weights is None else weights
        z = (endog - design @ params[:-1]) / sigma
        columns = np.column_stack([design, 2 * z])
        hessian = -(columns.T * weights) @ columns
        hessian[-1, -1] = weights @ (1 - 3 * z * z)
        return hessian / sigma / sigma


class NormalModel(LawModel):
    """The normal law, or a linear regression with normal errors, by maximum likelihood.

    The parameters are mu and sigma, or the coefficients and sigma. Sigma has the divisor n, and
    AIC counts it, so is 2 above that of OLS. The arguments are those of `NIGModel`.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.NormalModel([2, 4, 4, 4, 5, 5, 7, 9]).fit().params
    array([5., 2.])
    """

    @property
    def _family(self) -> _Family:
        return _Family(self.k_exog > 0)
