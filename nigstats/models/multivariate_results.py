"""The results of the joint model."""

import warnings
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.stats.contrast import ContrastResults
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _inputs
from nigstats._core.joint import JointLaw
from nigstats._estimation import joint
from nigstats._estimation.joint import JointSolution
from nigstats._types import Floats, Labelled
from nigstats.diagnostics import joint_plots
from nigstats.diagnostics.tables import FitSummary
from nigstats.distributions.multivariate import FrozenMultivariateNIG
from nigstats.models import delta, hypotheses, joint_summary, restrictions, risk_intervals, storage
from nigstats.models.hosts import GenericLikelihoodModelResults
from nigstats.models.hypotheses import ChiSquareTest

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from nigstats.models.multivariate import MultivariateNIGModel

# The whole covariance of more parameters than this would take gigabytes.
_MOST_PARAMS = 12_000


class MultivariateResults(GenericLikelihoodModelResults):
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
        self, model: "MultivariateNIGModel", found: JointSolution, symmetric: bool, n_blocks: int
    ) -> None:
        self.initialize(model, model.parameters.of(found.law))
        self._cache, self.scale, self.use_t, self.cov_type = {}, 1.0, True, "jackknife"
        self.endog, self.exog, self.nobs = model.endog, None, model.nobs
        self._data_attr, self._data_in_cache = ["endog"], ["score_obsv"]
        self._law: tuple[Any, ...] = tuple(found.law)  # plain, for saving
        self._llf = float(found.loglike)
        self.boundary, self.symmetric = found.boundary, symmetric
        self.mle_retvals = {"converged": found.converged, "iterations": found.passes}
        self.df_model, self.df_resid = 0.0, model.df_resid + symmetric * model.dim
        self.df_resid_inference = n_blocks - 1

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_cache": {}, "format": storage.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(storage.upgraded_results(state))

    def remove_data(self) -> None:
        """Compute the standard errors, and drop the data."""
        data, _ = self.model.data, self._deviations
        super().remove_data()
        data.orig_endog = None
        data._cache.pop("row_labels", None)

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
            f"The supremum of the likelihood lies on the edge of the NIG family, at {limit}. The "
            "fitted distribution is sound. A longer sample usually moves the estimate inside."
        ]

    @property
    def _joint_law(self) -> JointLaw:
        return JointLaw(*self._law)

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self._llf

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return self.params.size - self.symmetric * self.model.dim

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

    @cached_property
    def _deviations(self) -> Floats:
        """Rows D of a block jackknife, scaled so that D.T @ D is the covariance."""
        values, places, law = self.model.values, self.model.parameters, self._joint_law
        starts, length = risk_intervals.runs(self.nobs, self.df_resid_inference + 1)
        refits = np.full((starts.size, self.params.size), np.nan)
        if not self.mle_retvals["converged"]:
            return refits
        for refit, start in zip(refits, starts, strict=True):
            rest = np.delete(values, slice(start, start + length), axis=0)
            found = (
                joint.maximize(rest, symmetric=self.symmetric, start=law)
                if len(rest) > self.model.dim + 2
                else None
            )
            if found is None or not found.converged:
                message = (
                    "Part of the data has no estimate by itself, so the errors are NaN. Raise "
                    "n_blocks."
                )
                warnings.warn(message, EstimationWarning, stacklevel=2)
                return refits * np.nan
            refit[:] = places.of(found.law)
        # zeta's error is taken in its log, where the refits are nearly symmetric.
        refits[:, places.zeta] = self.params[places.zeta] * np.log(refits[:, places.zeta])
        if self.boundary == "normal":
            refits[:, places.rho.start : places.zeta.stop] = np.nan
        return (refits - refits.mean(axis=0)) * np.sqrt((self.nobs / length - 1) / starts.size)

    @property
    def bse(self) -> Labelled:
        """The block jackknife's standard errors; NaN for any rho that was held."""
        errors = np.hypot.reduce(self._deviations, axis=0)
        return np.where(errors > 0, errors, np.nan)

    @property
    def normalized_cov_params(self) -> Labelled:
        """The covariance of the estimates, whose rank is below `n_blocks`."""
        if self.params.size > _MOST_PARAMS:
            raise ValueError(
                f"The covariance of {self.params.size:,} parameters is too large. Use bse, or "
                "cov_params(column=...)."
            )
        return self._deviations.T @ self._deviations

    def cov_params(
        self,
        r_matrix: Any = None,
        column: Any = None,
        scale: Any = None,
        cov_p: Any = None,
        other: Any = None,
    ) -> Labelled:
        """Return the covariance of the estimates, or of some of them, as statsmodels does."""
        if cov_p is not None or (r_matrix is None and column is None):
            return super().cov_params(r_matrix, column, scale, cov_p, other)

        def combined(matrix: Any) -> Floats:
            lost = (np.asarray(matrix) != 0) @ np.isnan(self._deviations[0])
            return np.where(lost, np.nan, np.nan_to_num(self._deviations) @ np.transpose(matrix))

        left = self._deviations[:, column] if r_matrix is None else combined(r_matrix)
        return (
            left.T
            @ (left if other is None else combined(other))
            * (1.0 if scale is None else scale)
        )

    def conf_int(self, alpha: float = 0.05) -> Labelled:
        """Return 1 - alpha intervals by Student's t, in logs for zeta and the variances."""
        reach = np.outer(self.bse, [1, -1]) * special.stdtrit(
            self.df_resid_inference, _inputs.significance(alpha) / 2
        )
        bounds, places = self.params[:, None] + reach, self.model.parameters
        positive = np.append(places.zeta.start, places.variances)
        with np.errstate(over="ignore"):
            bounds[positive] = self.params[positive, None] * np.exp(
                reach[positive] / self.params[positive, None]
            )
        bounds[places.rho] = bounds[places.rho].clip(-1, 1)
        return bounds

    def wald_test(self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, **kwds: Any) -> Any:
        """Test linear restrictions jointly, by Hotelling's F for a covariance from few blocks."""
        if cov_p is not None or invcov is not None:
            return super().wald_test(r_matrix, cov_p, invcov, **{"scalar": True, **kwds})
        matrix, values = restrictions.parse(r_matrix, self.model.exog_names)
        count, df = len(matrix), self.df_resid_inference
        covariance = self.cov_params(matrix)
        if count > df or not (covariance.diagonal() > 0).all():
            raise ValueError(
                f"The errors of {df + 1} blocks can test at most {df} restrictions, on parameters "
                "that have errors. Fit with a larger n_blocks, or use compare_lr_test."
            )
        gap = matrix @ self.params - values
        ratio = gap @ np.linalg.solve(covariance, gap) * (df - count + 1) / (df * count)
        return ContrastResults(F=ratio, df_denom=df - count + 1, df_num=count)

    def compare_lr_test(self, restricted: "MultivariateResults") -> ChiSquareTest:
        """Test a symmetric fit of the same rows by the likelihood ratio, for independent days.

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
        return hypotheses.chi_square(max(2 * (self.llf - restricted.llf), 0.0), self.model.dim)

    def get_nlfun(self, fun: Callable[[pd.Series], Any]) -> Any:
        """Return statsmodels' `NonlinearDeltaCov` for a function of the labelled parameters."""
        return delta.nonlinear(fun, self.model.exog_names, self.params, self.cov_params())

    def bootstrap(self, *args: Any, **kwds: Any) -> Any:
        """Refuse: repeated rows are ties, which leave a joint likelihood without a maximum."""
        raise NotImplementedError(
            "A joint fit cannot be bootstrapped, since repeated rows are ties. Use bse."
        )

    def summary(self, title: str | None = None, alpha: float = 0.05) -> FitSummary:
        """Return tables of the fit, of zeta and of each column's margin; at most 20 are shown."""
        return joint_summary.summarize(self, title or "MultivariateNIGModel Results", alpha)

    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Draw QQ plots of the rows' distances from the mean, and of an equal-risk portfolio."""
        return joint_plots.panels(self.model.values, self._joint_law, fig)
