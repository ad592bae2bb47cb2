"""The results of the joint model."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd
lazy from matplotlib.figure import Figure

from nigstats._core.joint import JointLaw
from nigstats._data.dates import dates_of
from nigstats._estimation.existence import Status
from nigstats._estimation.joint import JointSolution
from nigstats._estimation.verdict import Verdict
from nigstats._report.tables import TableSummary
from nigstats._types import Floats, Labelled, Mask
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

    model: MultivariateNIGModel

    def __init__(
        self,
        model: "MultivariateNIGModel",  # noqa: UP037 - or inspect.signature would fail
        solution: JointSolution,
        symmetric: bool,
        request: Request,
        use_t: bool | None,
    ) -> None:
        parameters = model._parameters
        params = parameters.of(solution.law)
        llf = float(solution.loglike)
        super().__init__(model, params, llf, request, use_t, parameters.positive)
        self._law: tuple[Any, ...] = tuple(solution.law)  # plain, for saving
        self.boundary = solution.boundary
        self.symmetric = symmetric
        self.mle_retvals = {"converged": solution.converged, "iterations": solution.passes}
        self.df_model = 0.0
        self.df_resid = model.df_resid + np.count_nonzero(self._fixed)

    @property
    def _joint_law(self) -> JointLaw:
        return JointLaw(*self._law)

    @property
    def _verdict(self) -> Verdict:
        if not self.mle_retvals["converged"]:
            return Verdict(Status.NOT_CONVERGED, parameters="joint")
        return Verdict(Status.OK, self.boundary, parameters="joint")

    @property
    def _fit(self) -> _errors.JointFit:
        # Another fit of this model may have removed the model's data, but not these results'.
        return _errors.JointFit(
            values=self.model._values if self.endog is None else self.endog,
            dates=dates_of(self.days),
            law=self._joint_law,
            symmetric=self.symmetric,
            converged=bool(self.mle_retvals["converged"]),
            boundary=self.boundary,
        )

    def _measure(self) -> Uncertainty:
        return _errors.measure(self._fit, self._request)

    @property
    def _fixed(self) -> Mask:
        return self.model._parameters.held(self.symmetric)

    @cached_property
    def _design_effect_of_skew(self) -> float:
        if self.endog is None:  # removed by an earlier release, which did not keep it
            return 1.0
        return _errors.design_effect_of_skew(self._fit, self._request.n_blocks)

    def _compute_before_dropping_data(self) -> None:
        super()._compute_before_dropping_data()
        if self.cov_type == "jackknife":
            _ = self._design_effect_of_skew

    @property
    def notes(self) -> list[str]:
        """What a user should know of how the fit ended."""
        return self._verdict.notes

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return int(np.count_nonzero(~self._fixed))

    @property
    def days(self) -> pd.Index:
        """The labels of the rows that were used."""
        return self.model._days

    @property
    def dist(self) -> FrozenMultivariateNIG:
        """The fitted law, frozen."""
        labels = self.model._columns if self.model._labelled else None
        return FrozenMultivariateNIG(self._joint_law, labels)

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """Return 1 - alpha intervals; those of zeta and the variances reach further up."""
        parameters = self.model._parameters
        reach = self._reference.critical(alpha) * self.bse
        bounds = intervals(self.params, reach, parameters.positive)
        bounds[parameters.rho] = bounds[parameters.rho].clip(-1, 1)
        return bounds

    def compare_lr_test(self, restricted: MultivariateResults) -> ChiSquareTest:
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
        if not self._has_same_rows_as(restricted):
            raise ValueError("The two fits are to different data. Fit both to the same rows.")
        if not (self.mle_retvals["converged"] and restricted.mle_retvals["converged"]):
            raise ValueError("Both fits must be at their maxima.")

        parameters = self.model._parameters
        tested = self._uncertainty.params[parameters.rho]
        df_denom = likelihood_tests.df_of_variance(self._uncertainty, tested, self.use_t)
        effects: Floats
        if self.cov_type == "jackknife":
            effects = np.array([self._design_effect_of_skew])
            df_denom *= parameters.dimension  # the effect is a mean over the columns
        else:
            effects = self._uncertainty.design_effects_of(tested)
        gain = self.llf - restricted.llf
        return likelihood_tests.likelihood_ratio(gain, parameters.dimension, effects, df_denom)

    def _has_same_rows_as(self, other: MultivariateResults) -> bool:
        if self.endog is not None and other.endog is not None:
            return np.array_equal(self.endog, other.endog)
        return self.nobs == other.nobs and self.params.size == other.params.size

    def bootstrap(self, *args: object, **kwds: object) -> NoReturn:
        """Refuse: repeated rows are ties, which leave a joint likelihood without a maximum."""
        raise NotImplementedError(
            "A joint fit cannot be bootstrapped, since repeated rows are ties. Use bse."
        )

    def summary(self, title: str | None = None, alpha: float = 0.05) -> TableSummary:
        """Return tables of the fit, of zeta and of each column's margin; at most 20 are shown."""
        return _summary.summarize(self, title or "MultivariateNIGModel Results", alpha)

    def plot_diagnostics(self, fig: Figure | None = None) -> Figure:
        """Draw QQ plots of the rows' distances from the mean, and of an equal-risk portfolio."""
        return joint_plots.panels(self.model._values, self._joint_law, fig)
