"""What the results of every model share: statsmodels' errors, intervals and Wald tests."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.stats.contrast import ContrastResults, WaldTestResults

from nigstats._types import Floats, Labelled, Mask
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.reference import Reference
from nigstats.models._fitting import restrictions
from nigstats.models._fitting.restrictions import Constraints
from nigstats.models._inference import wald
from nigstats.models._inference.delta import DeltaMethod
from nigstats.models._statsmodels.hosts import GenericLikelihoodModelResults
from nigstats.models._storage import migrations

# The whole covariance of more parameters than this would take gigabytes.
_MOST_PARAMS = 12_000


class BaseResults(GenericLikelihoodModelResults):
    """Estimates with their uncertainty, which is measured when it is first used.

    statsmodels' own `bse`, `tvalues` and `pvalues` swap the process's warning filters, which is not
    safe in threads, so none of them is inherited.
    """

    model: Any

    def __init__(
        self,
        model: Any,
        params: Floats,
        llf: float,
        request: Request,
        use_t: bool | None,
        untested: Mask,
    ) -> None:
        self.initialize(model, params)
        self.endog = model.endog
        self.exog = model.exog
        self.nobs = model.nobs
        self.scale = 1.0
        self._llf = llf
        self._named_kind = request.kind
        self._cov_options = dict(request.options)
        self._groups = request.groups
        self._use_t = use_t
        self._untested = untested  # zero is no value of these, or their errors cannot test it
        self._cache = {}
        self._data_attr = ["endog", "exog", "_groups"]
        self._data_in_cache = ["score_obsv"]

    def _measure(self) -> Uncertainty:
        """Compute the uncertainty from the data."""
        raise NotImplementedError

    @property
    def _fixed(self) -> Mask:
        """Marks the parameters that were held, not estimated."""
        raise NotImplementedError

    def _is_settled(self, matrix: Floats) -> Mask:
        """Mark the combinations of the parameters whose values the fit's restrictions settle."""
        involves_free = (matrix != 0) @ ~self._fixed
        return ~involves_free

    def _terms(self) -> list[wald.Term]:
        """Return what `wald_test_terms` tests: by default, each parameter."""
        identity = np.eye(self.params.size)
        return [(name, identity[[i]]) for i, name in enumerate(self.model.exog_names)]

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return self._measure()

    @property
    def _request(self) -> Request:
        return Request(self._named_kind, self._cov_options, self._groups)

    @property
    def _reference(self) -> Reference:
        return self._uncertainty.reference(self.use_t)

    def __getstate__(self) -> dict[str, Any]:
        uncertainty = dict(vars(self._uncertainty))  # plain, so that no private class is named
        return vars(self) | {"_uncertainty": uncertainty, "_cache": {}, "format": migrations.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        migrations.upgrade_results(state)
        vars(self).update(state)
        if "_uncertainty" in state:
            self._uncertainty = Uncertainty(**state["_uncertainty"])

    def _compute_before_dropping_data(self) -> None:
        _ = self._uncertainty

    def remove_data(self) -> None:
        """Drop the data to save space; the estimates, `dist`, tests and the summary remain.

        As with OLS, a formula keeps its frame, from which statsmodels rebuilds it on loading.
        """
        self._compute_before_dropping_data()
        self.model._drop_data()
        super().remove_data()

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self._llf

    @property
    def cov_type(self) -> str:
        """The kind of standard errors: the one that was named, or that the data called for."""
        return self._uncertainty.kind

    @property
    def cov_kwds(self) -> dict[str, Any]:
        """Their options, and their `description` in words."""
        return self._cov_options | {"description": self._uncertainty.description}

    @property
    def use_t(self) -> bool:
        """Whether tests and intervals use Student's t; it can be set."""
        return self._uncertainty.use_t if self._use_t is None else self._use_t

    @use_t.setter
    def use_t(self, value: bool) -> None:
        self._use_t = value

    @property
    def df_resid_inference(self) -> int:
        """The degrees of freedom of Student's t."""
        return self._uncertainty.df

    @property
    def bse(self) -> Labelled:
        """The standard errors; NaN for fixed parameters and where they have no meaning."""
        errors = self._uncertainty.errors(self._uncertainty.params)
        return np.where(self._fixed, np.nan, errors)

    @property
    @np.errstate(all="ignore")
    def tvalues(self) -> Labelled:
        """The estimates over their errors; NaN for parameters that can only be positive."""
        return np.where(self._untested, np.nan, self.params / self.bse)

    @property
    def pvalues(self) -> Labelled:
        """The two-sided p-values of `tvalues`."""
        return self._reference.pvalues(self.tvalues)

    def _whole_covariance(self, jacobian: Floats) -> Floats:
        if len(jacobian) > _MOST_PARAMS:
            raise ValueError(
                f"The covariance of {len(jacobian):,} parameters is too large. Use bse, or "
                "cov_params(column=...)."
            )
        return self._uncertainty.between(jacobian, jacobian)

    @property
    def normalized_cov_params(self) -> Labelled:
        """The covariance of the estimates, with zeros where `cov_params` has NaN."""
        covariance = self._whole_covariance(self._uncertainty.params)
        return np.where(np.isnan(covariance), 0.0, covariance)

    def _jacobian_of(self, matrix: ArrayLike) -> Floats:
        """Return that of matrix @ params, with NaN for a combination that cannot be tested."""
        matrix = np.asarray(matrix, float)
        jacobian = self._uncertainty.jacobian_of(matrix)
        untestable = self._is_settled(matrix) | np.isnan(self._uncertainty.errors(jacobian))
        return np.where(untestable[..., None], np.nan, jacobian)

    def cov_params(
        self,
        r_matrix: ArrayLike | None = None,
        column: ArrayLike | None = None,
        scale: float | None = None,
        cov_p: ArrayLike | None = None,
        other: ArrayLike | None = None,
    ) -> Labelled:
        """Return the covariance of the estimates, or of combinations of them, as statsmodels does.

        It is zero for a fixed parameter, and NaN where errors have no meaning.
        """
        if cov_p is not None:
            return super().cov_params(r_matrix, column, scale, cov_p, other)
        if column is not None and (r_matrix is not None or other is not None):
            raise ValueError("column goes without r_matrix and other. Drop one of them.")
        if other is not None and r_matrix is None:
            raise ValueError("other goes with r_matrix. Pass that too.")
        if r_matrix is not None:
            right = r_matrix if other is None else other
            covariance = self._uncertainty.between(
                self._jacobian_of(r_matrix), self._jacobian_of(right)
            )
        elif column is not None:
            jacobian = self._uncertainty.params[np.asarray(column)]
            covariance = self._uncertainty.between(jacobian, jacobian)
        else:
            covariance = self._whole_covariance(self._uncertainty.params)
        return covariance if scale is None else scale * covariance

    def t_test(
        self, r_matrix: Constraints, cov_p: ArrayLike | None = None, use_t: bool | None = None
    ) -> ContrastResults:
        """Test linear restrictions one by one, as statsmodels does; NaN if one has no error."""
        if cov_p is not None:
            return super().t_test(r_matrix, cov_p, use_t)
        matrix, values = restrictions.parse(r_matrix, self.model.exog_names)
        errors = self._uncertainty.errors(self._jacobian_of(matrix))
        if len(matrix) == 1:
            errors = errors[:, None]  # as statsmodels shapes it
        reference = self._uncertainty.reference(self.use_t if use_t is None else use_t)
        return wald.t_tests(matrix @ self.params, values, errors, reference)

    @np.errstate(all="ignore")
    def wald_test(
        self,
        r_matrix: Constraints,
        cov_p: ArrayLike | None = None,
        invcov: ArrayLike | None = None,
        use_f: bool | None = None,
        df_constraints: int | None = None,
        scalar: bool = True,
    ) -> ContrastResults:
        """Test linear restrictions jointly, as statsmodels does, in any units."""
        if cov_p is not None or invcov is not None:
            return super().wald_test(r_matrix, cov_p, invcov, use_f, df_constraints, scalar)
        matrix, values = restrictions.parse(r_matrix, self.model.exog_names)
        gaps = matrix @ self.params - values
        jacobian = self._jacobian_of(matrix)
        statistic, df = wald.statistic(self._uncertainty, jacobian, gaps)
        if np.isnan(statistic):
            raise ValueError(
                "The restriction involves a parameter that has no standard error. Fit the "
                "restricted model, and use compare_lr_test instead."
            )
        return wald.joint_test(
            statistic if scalar else np.array([[statistic]]),
            df if df_constraints is None else df_constraints,
            self._uncertainty,
            jacobian,
            self.use_t if use_f is None else use_f,
        )

    def wald_test_terms(
        self,
        skip_single: bool = False,
        extra_constraints: Sequence[tuple[str, Constraints]] | None = None,
        combine_terms: Sequence[str] | None = None,
        scalar: bool = True,
    ) -> WaldTestResults:
        """Test each term of every design, as statsmodels does; NaN for one that has no test."""

        def test(constraints: Constraints) -> ContrastResults:
            matrix, values = restrictions.parse(constraints, self.model.exog_names)
            jacobian = self._jacobian_of(matrix)
            has_error = ~np.isnan(jacobian).any(axis=1)
            # Parameters that can only be positive cannot be zero, so that is no hypothesis.
            involves_signed = (matrix != 0) @ ~self._untested
            is_possible = (values != 0) | involves_signed
            kept = has_error & is_possible & ~self._is_settled(matrix)
            if not kept.any():
                return wald.joint_test(np.nan, len(matrix), self._uncertainty, jacobian, self.use_t)
            return self.wald_test((matrix[kept], values[kept]), scalar=scalar)

        terms = wald.chosen_terms(self._terms(), skip_single, combine_terms or [])
        return wald.table_of_terms([*terms, *(extra_constraints or [])], test, self.use_t)

    def get_nlfun(self, fun: Callable[[pd.Series], Any]) -> DeltaMethod:
        """Return statsmodels' `NonlinearDeltaCov` for a function of the parameters.

        The function gets a Series, as in `lambda p: p["beta"] / p["alpha"]`. The result has
        `predicted()`, `se_vectorized()`, `conf_int()`, `wald_test(value)` and `summary()`, which
        use the fit's own errors and degrees of freedom.
        """
        return DeltaMethod(fun, self.model.exog_names, self.params, self._uncertainty, self.use_t)
