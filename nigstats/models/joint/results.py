"""The results of the joint model."""

from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nigstats._core.joint import JointLaw
from nigstats._data.dates import dates_of
from nigstats._estimation.joint import JointSolution
from nigstats._report.tables import TableSummary
from nigstats._types import Labelled, Mask
from nigstats.diagnostics import joint_plots
from nigstats.distributions.multivariate import FrozenMultivariateNIG
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.reference import intervals
from nigstats.models._inference import likelihood_tests
from nigstats.models._statsmodels.results import BaseResults
from nigstats.models.hypotheses import ChiSquareTest
from nigstats.models.joint import _errors, _summary

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nigstats.models.joint.model import MultivariateNIGModel


class MultivariateResults(BaseResults):
    """A fitted joint law. Its standard errors are computed when they are first used.

    Attributes
    ----------
    boundary : {None, "normal", "inverse_gaussian"}
        The limit in which the supremum lies, if there is no maximum inside the family. In the
        second, one portfolio has an inverse Gaussian law, and so a largest gain or loss.
    symmetric : bool
        Whether every rho was held at 0.
    mle_retvals : dict
        `converged` and `iterations`.
    """

    model: "MultivariateNIGModel"

    def __init__(
        self,
        model: "MultivariateNIGModel",
        found: JointSolution,
        symmetric: bool,
        request: Request,
        use_t: bool | None,
    ) -> None:
        places = model.parameters
        params = places.of(found.law)
        super().__init__(model, params, float(found.loglike), request, use_t, places.positive)
        self._law: tuple[Any, ...] = tuple(found.law)  # plain, for saving
        self.boundary = found.boundary
        self.symmetric = symmetric
        self.mle_retvals = {"converged": found.converged, "iterations": found.passes}
        self.df_model = 0.0
        self.df_resid = model.df_resid + np.count_nonzero(self._fixed)

    @property
    def _fit(self) -> _errors.JointFit:
        return _errors.JointFit(
            self.model.values if self.endog is None else self.endog,
            dates_of(self.days),
            self._joint_law,
            self.symmetric,
            bool(self.mle_retvals["converged"]),
            self.boundary,
        )

    def _measure(self) -> Uncertainty:
        return _errors.measure(self._fit, self._request)

    @property
    def _fixed(self) -> Mask:
        return self.model.parameters.held(self.symmetric)

    @cached_property
    def _design_effect_of_skew(self) -> float:
        if self.endog is None:  # removed by an earlier release, which did not keep it
            return 1.0
        return _errors.design_effect_of_skew(self._fit, self._request.n_blocks)

    def _compute_before_dropping_data(self) -> None:
        if self.cov_type == "jackknife":
            _ = self._design_effect_of_skew

    @property
    def notes(self) -> list[str]:
        """What a user should know of how the fit ended."""
        if not self.mle_retvals["converged"]:
            return [
                "The search did not reach a maximum. Look for rows that are tied in many "
                "columns, as on one market's holidays."
            ]
        if not self.boundary:
            return []
        limit = (
            "the normal law"
            if self.boundary == "normal"
            else "a law under which one portfolio has a largest gain or loss"
        )
        return [
            f"The supremum of the likelihood lies on the edge of the NIG family, at {limit}. That "
            "is the best law of the family for these rows, but it may rule out values that can "
            "occur. A longer sample usually moves the estimate inside."
        ]

    @property
    def _joint_law(self) -> JointLaw:
        return JointLaw(*self._law)

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return int(np.count_nonzero(~self._fixed))

    @property
    def days(self) -> pd.Index:
        """The labels of the rows that were used."""
        return self.model.days

    @property
    def dist(self) -> FrozenMultivariateNIG:
        """The fitted law, frozen."""
        return FrozenMultivariateNIG(
            self._joint_law, self.model.columns if self.model.labelled else None
        )

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """Return 1 - alpha intervals; those of zeta and the variances reach further up."""
        places = self.model.parameters
        bounds = intervals(self.params, self._reference.critical(alpha) * self.bse, places.positive)
        bounds[places.rho] = bounds[places.rho].clip(-1, 1)
        return bounds

    def compare_lr_test(self, restricted: "MultivariateResults") -> ChiSquareTest:
        """Test a symmetric fit of the same rows by the likelihood ratio.

        Like that of the other models, the test allows for whatever this fit's errors do.

        Returns
        -------
        statistic, pvalue, df
        """
        if self.symmetric or not getattr(restricted, "symmetric", False):
            raise ValueError(
                "The argument must be a special case of this fit: model.fit(symmetric=True)."
            )
        stored = self.endog is not None and restricted.endog is not None
        if (self.nobs, self.model.dim) != (restricted.nobs, restricted.model.dim) or (
            stored and not np.array_equal(self.endog, restricted.endog)
        ):
            raise ValueError("The two fits are to different data. Fit both to the same rows.")
        if not (self.mle_retvals["converged"] and restricted.mle_retvals["converged"]):
            raise ValueError("Both fits must be at their maxima.")
        uncertainty, width = self._uncertainty, self.model.dim
        tested = uncertainty.params[self.model.parameters.rho]
        df_denom = likelihood_tests.df_of_variance(uncertainty, tested, self.use_t)
        if self.cov_type == "jackknife":
            effects = np.array([self._design_effect_of_skew])
            df_denom *= width  # it is a mean over the columns
        else:
            effects = uncertainty.design_effects_of(tested)
        gain = self.llf - restricted.llf
        return likelihood_tests.likelihood_ratio(gain, width, effects, df_denom)

    def bootstrap(self, *args: Any, **kwds: Any) -> Any:
        """Refuse: repeated rows are ties, which leave a joint likelihood without a maximum."""
        raise NotImplementedError(
            "A joint fit cannot be bootstrapped, since repeated rows are ties. Use bse."
        )

    def summary(self, title: str | None = None, alpha: float = 0.05) -> TableSummary:
        """Return tables of the fit, of zeta and of each column's margin; at most 20 are shown."""
        return _summary.summarize(self, title or "MultivariateNIGModel Results", alpha)

    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Draw QQ plots of the rows' distances from the mean, and of an equal-risk portfolio."""
        return joint_plots.panels(self.model.values, self._joint_law, fig)
