"""Standard errors and tests that respect fixed parameters, weights and the family's edge."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
import patsy
from scipy import stats
from statsmodels.base.model import GenericLikelihoodModelResults, LikelihoodModelResults
from statsmodels.tools.sm_exceptions import InvalidTestWarning

from nigstats._core.blocks import Floats, Mask
from nigstats._estimation.solution import standard_errors
from nigstats.distributions.normal import norm
from nigstats.models.covariance import Covariance
from nigstats.models.estimator import Inference

MOMENTS = ("mean", "std", "skew", "excess_kurtosis")


class InferenceResults(GenericLikelihoodModelResults):
    """The estimates and their uncertainty."""

    def __init__(
        self,
        model: Any,
        params: Floats,
        *,
        llf: float,
        inference: Inference | None,
        covariance: Covariance,
        use_t: bool,
        boundary: str | None,
        notes: list[str],
        mle_retvals: dict[str, Any],
        mle_settings: dict[str, Any],
    ) -> None:
        self.fixed_params = list(mle_settings["fixed"])
        self.nobs = model.nobs
        self.df_resid = model.df_resid + len(self.fixed_params)
        columns = enumerate(model.exog_names[: model.k_exog])
        held = sum(name in self.fixed_params and i != model.data.const_idx for i, name in columns)
        self.df_model = max(model.df_model - held, 0.0)

        size = params.size
        errors, block = np.full(size + len(MOMENTS), np.nan), np.zeros((size, size))
        if inference is not None:
            inner = covariance(inference, model._rows()[2], self.df_resid)
            errors = standard_errors(np.vstack([inference.params, inference.moments]), inner)
            with np.errstate(all="ignore"):
                block = inference.params @ inner @ inference.params.T
        self._errors, self._moment_errors = errors[:size], errors[size:]
        # Zeros stand in the covariance for errors that do not exist, since a NaN there would
        # spoil every test of the other parameters. `cov_params` puts the NaN back.
        LikelihoodModelResults.__init__(self, model, params, np.where(np.isnan(block), 0.0, block))

        self._cache: dict[str, Any] = {}
        self._llf, self._notes = llf, notes
        self.boundary, self.mle_retvals, self.mle_settings = boundary, mle_retvals, mle_settings
        self.use_t, self.cov_type = use_t, covariance.kind
        settings = {key: value for key, value in covariance.options.items() if key != "groups"}
        self.cov_kwds = {**settings, "description": covariance.description}
        if covariance.kind == "cluster":
            self.df_resid_inference = covariance.n_groups - 1
        self.endog, self.exog = model.endog, model.exog
        self._data_attr = ["endog", "exog"]
        self._data_in_cache = ["score_obsv"]

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self._llf

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return self.params.size - len(self.fixed_params)

    @property
    def dist(self) -> Any:
        """The fitted law, frozen; in a regression, that of the errors."""
        estimator = self.model._estimator()
        return estimator.family.law(*estimator.split(self.params)[1])

    @property
    def moments(self) -> pd.DataFrame:
        """The mean, std, skew and excess_kurtosis of `dist`: `estimate` and `std_err`."""
        mean, variance, *shapes = self.dist.stats("mvsk")
        estimates = [0.0 if self.model.k_exog else mean, np.sqrt(variance), *shapes]
        return pd.DataFrame({"estimate": estimates, "std_err": self._moment_errors}, list(MOMENTS))

    @property
    def _undefined(self) -> Mask:
        return np.isnan(self._errors)

    @property
    def _free(self) -> Mask:
        return np.array([name not in self.fixed_params for name in self.model.exog_names])

    @property
    def _reference_law(self) -> Any:
        df = getattr(self, "df_resid_inference", self.df_resid)
        return stats.t(df) if self.use_t else norm()

    @property
    def bse(self) -> Floats:
        """The standard errors; NaN for fixed parameters and where they have no meaning."""
        return np.where(self._free, self._errors, np.nan)

    def cov_params(
        self,
        r_matrix: Any = None,
        column: Any = None,
        scale: Any = None,
        cov_p: Any = None,
        other: Any = None,
    ) -> Any:
        """Return the covariance of the estimates, or of combinations of them, as statsmodels does.

        It is zero for a fixed parameter, and NaN where errors have no meaning.
        """
        if cov_p is not None:
            return super().cov_params(r_matrix, column, scale, cov_p, other)
        if r_matrix is None:
            shown = np.where(self._undefined | self._undefined[:, None], np.nan, 0.0)
            shown += self.normalized_cov_params * (1.0 if scale is None else scale)
            return super().cov_params(None, column, None, shown, other)

        def untestable(matrix: Any) -> Mask:
            involved = np.asarray(matrix) != 0
            return (involved @ self._undefined) | ~(involved @ self._free)

        right = untestable(r_matrix if other is None else other)
        spoilt = np.logical_or.outer(untestable(r_matrix), right)
        return np.where(spoilt, np.nan, super().cov_params(r_matrix, column, scale, None, other))

    def wald_test(self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, **kwds: Any) -> Any:
        """Test linear restrictions jointly, as statsmodels does, in any units."""
        if invcov is None:
            # In standard errors, lest a small parameter be mistaken for a redundant one.
            names = [str(name) for name in self.model.exog_names]
            parsed = patsy.DesignInfo(names).linear_constraint(r_matrix)
            errors = np.sqrt(self.cov_params(parsed.coefs, cov_p=cov_p).diagonal())[:, None]
            if np.isnan(errors).any():
                raise ValueError(
                    "The restriction involves a parameter that has no standard error. Use "
                    "fit_constrained and compare_lr_test instead."
                )
            r_matrix = parsed.coefs / errors, parsed.constants / errors
        return super().wald_test(r_matrix, cov_p, invcov, **{"scalar": True, **kwds})

    def _on_free_block(self, sandwich: bool) -> Floats:
        free, weights = self._free, self.model.freq_weights
        scores = self.model.score_obs(self.params)[:, free]
        outer = (scores.T if weights is None else scores.T / np.maximum(weights, 1)) @ scores
        classical = np.linalg.inv(self.hessv[np.ix_(free, free)])
        whole = np.zeros((free.size, free.size))
        whole[np.ix_(free, free)] = (
            classical @ outer @ classical if sandwich else np.linalg.inv(outer)
        )
        return whole * np.nan if self._undefined.any() else whole

    @property
    def covjac(self) -> Floats:
        """The covariance from the outer product of the scores."""
        return self._on_free_block(sandwich=False)

    @property
    def covjhj(self) -> Floats:
        """The sandwich covariance."""
        return self._on_free_block(sandwich=True)

    def compare_lr_test(self, restricted: Any) -> tuple[float, float, int]:
        """Test a restricted fit of the same data by the likelihood ratio.

        A normal model lies on the NIG family's edge, so against one the p-value is the mean of
        those with df and df - 1 degrees of freedom.

        Returns
        -------
        statistic, pvalue, df
        """
        mine, theirs = self.model, restricted.model
        labels = mine._family.label, hasattr(theirs, "_family") and theirs._family.label
        at_edge = labels == ("NIG", "normal")
        if not (labels[0] == labels[1] or at_edge) or self.df_modelwc <= restricted.df_modelwc:
            raise ValueError(
                "The argument must be a special case of this model, with fewer free parameters: "
                "call full.compare_lr_test(restricted). Compare other models by their AIC."
            )
        stored = [
            np.unique(model._rows()[0]) for model in (mine, theirs) if model.endog is not None
        ]
        if self.nobs != restricted.nobs or (stored and not np.array_equal(stored[0], stored[-1])):
            raise ValueError("The two fits are to different data. Fit both to the same rows.")
        df = self.df_modelwc - restricted.df_modelwc
        if not (self.mle_retvals["converged"] and restricted.mle_retvals["converged"]):
            raise ValueError("Both fits must be at their maxima. Use the default method.")
        if {self.cov_type, restricted.cov_type} != {"nonrobust"}:
            message = "The likelihood-ratio test ignores a robust covariance; wald_test uses it."
            warnings.warn(message, InvalidTestWarning, stacklevel=2)
        statistic = max(2 * (self.llf - restricted.llf), 0.0)
        tails = [stats.chi2.sf(statistic, k) if k else 0.0 for k in (df, df - at_edge)]
        return statistic, float(np.mean(tails)) if statistic else 1.0, df
