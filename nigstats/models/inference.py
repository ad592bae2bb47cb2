"""Standard errors and Wald tests that respect restrictions, weights and the family's edge."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from scipy import special
from statsmodels.tools.sm_exceptions import EstimationWarning, InvalidTestWarning

from nigstats import _inputs
from nigstats._estimation.information import standard_errors
from nigstats._types import Floats, Labelled, Mask
from nigstats.models import delta, profile, restrictions, small_sample, storage
from nigstats.models.covariance import Covariance, is_sandwich
from nigstats.models.estimator import Estimator, Fit
from nigstats.models.family import MOMENTS
from nigstats.models.hosts import GenericLikelihoodModelResults
from nigstats.models.outcome import Outcome, Settings

if TYPE_CHECKING:
    from nigstats.models.base import UnivariateModel

# A sandwich's error below this share of the Hessian's is the rounding of a zero: the scores that
# would measure it cancel, as within a cluster that has a dummy of its own.
_VANISHED = 1e-6


class InferenceResults(GenericLikelihoodModelResults):
    """The estimates and their uncertainty."""

    model: "UnivariateModel[Any]"

    def __init__(
        self,
        model: "UnivariateModel[Any]",
        found: Outcome,
        covariance: Covariance,
        use_t: bool | None,
    ) -> None:
        self.initialize(model, found.params)
        self._cache, self.scale = {}, 1.0
        self.endog, self.exog, self.nobs = model.endog, model.exog, model.nobs
        self._data_attr, self._data_in_cache = ["endog", "exog", "_groups"], ["score_obsv"]

        verdict, held = found.verdict, found.estimator.restrictions
        self._llf, self._notes, self._estimator = found.llf, found.notes, found.estimator
        self.boundary, self.tied_share = verdict.boundary, found.tied_share
        self.mle_settings = found.settings.as_dict()
        self.mle_retvals: dict[str, Any] = {
            "converged": verdict.converged,
            "iterations": found.steps,
            "shortfall": verdict.shortfall,
        }
        self.fixed_params = (
            [model.exog_names[i] for i in np.flatnonzero(held.fixed)] if held else []
        )
        self.df_resid = model.df_resid + len(held)
        self.df_model = (
            max(model.df_model - self._restricted_slopes(), 0.0) if held else model.df_model
        )

        self.cov_type = covariance.kind
        self.use_t = self.cov_type == "small-sample" if use_t is None else use_t
        settings = {key: value for key, value in covariance.options.items() if key != "groups"}
        self.cov_kwds = {**settings, "description": covariance.description(found.estimator.family)}
        self.df_resid_inference = covariance.degrees_of_freedom(found.estimator, self.nobs)
        self._groups = covariance.options.get("groups")
        self._pending = found.inference, covariance
        if is_sandwich(self.cov_type):
            _ = self._uncertainty  # any warning belongs to the call of fit

    def _restricted_slopes(self) -> int:
        """Count the restrictions on coefficients other than the constants."""
        slopes = [~design.constant for design in self.model.designs.values()]
        places = np.flatnonzero(np.concatenate([[], *slopes]))
        return int(self._estimator.restrictions.matrix[:, places].any(axis=1).sum())

    def __getstate__(self) -> dict[str, Any]:
        state = {**vars(self), "_uncertainty": self._uncertainty}
        for name in ("_pending", "_estimator"):
            state.pop(name, None)
        return state | {"_cache": {}, "format": storage.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(storage.upgraded_results(state))
        self._estimator = Settings.from_dict(self.mle_settings).estimator(self.model.family)

    @property
    def estimator(self) -> Estimator:
        """How refits are made: as the original was, but every way to the maximum is the same."""
        same = self.mle_retvals["converged"] or self._estimator.method.is_reference
        return self._estimator.reference() if same else self._estimator

    def as_fit(self) -> Fit:
        """Return the estimator, the data and the estimates."""
        return Fit(self.estimator, self.model.observations, self.params)

    @cached_property
    def _uncertainty(self) -> tuple[Floats, Floats, Floats]:
        """The covariance, the parameters' errors and the moments'.

        Zeros stand in the covariance for errors that do not exist, since a NaN there would spoil
        every test of the other parameters. `cov_params` puts the NaN back.
        """
        (infer, covariance), size = self._pending, self.params.size
        errors, block = np.full(size + len(MOMENTS), np.nan), np.zeros((size, size))
        if infer is not None:
            inference = infer()
            inner, jacobian = covariance(inference, self.as_fit()), np.vstack(inference[1:3])
            errors = standard_errors(jacobian, inner)
            if inner is not inference.covariance:
                classical = standard_errors(jacobian, inference.covariance)
                errors[errors < _VANISHED * classical] = np.nan
                if (np.isnan(errors) & ~np.isnan(classical))[:size].any():
                    warnings.warn(_lost_errors(covariance.kind), EstimationWarning, stacklevel=2)
            with np.errstate(all="ignore"):
                block = inference.params @ inner @ inference.params.T
        del self._pending  # it holds a copy of the data
        return np.where(np.isnan(block), 0.0, block), errors[:size], errors[size:]

    @property
    def normalized_cov_params(self) -> Labelled:
        """The covariance of the estimates, with zeros where `cov_params` has NaN."""
        return self._uncertainty[0]

    @property
    def llf(self) -> float:
        """The log-likelihood."""
        return self._llf

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return self._estimator.restrictions.free.size

    @property
    def _undefined(self) -> Mask:
        return np.isnan(self._uncertainty[1])

    @property
    def bse(self) -> Labelled:
        """The standard errors; NaN for fixed parameters and where they have no meaning."""
        return np.where(self._estimator.restrictions.fixed, np.nan, self._uncertainty[1])

    def _critical(self, alpha: float) -> float:
        tail = _inputs.significance(alpha) / 2
        return -(
            special.stdtrit(self.df_resid_inference, tail) if self.use_t else special.ndtri(tail)
        )

    def conf_int(
        self, alpha: float = 0.05, method: Literal["wald", "profile"] = "wald"
    ) -> Labelled:
        """Return 1 - alpha intervals for the parameters.

        Parameters
        ----------
        alpha : float
            One minus the confidence.
        method : {"wald", "profile"}
            "wald" goes by the standard errors. "profile" gives the values that the
            likelihood-ratio test does not reject, at some ten fits a parameter. Such an interval
            is open-ended, with an end of 0 or infinity, if it reaches the edge of the family.
        """
        family, critical = self.model.family, self._critical(alpha)
        if _inputs.option(method, "method", ("wald", "profile")) == "wald":
            return family.intervals(self.params, self.bse, critical, alpha)
        self._check_likelihood_ratio(
            "A profile interval", [self.cov_type], self.mle_retvals["converged"]
        )
        return profile.intervals(self.as_fit(), self.llf, self.bse, critical)

    def _check_likelihood_ratio(self, what: str, cov_types: Sequence[str], converged: bool) -> None:
        """Raise or warn unless twice a difference of log-likelihoods is chi-square here."""
        if not converged:
            raise ValueError(f"{what} needs fits at their maxima. Use the default method.")
        if any(map(is_sandwich, cov_types)):
            message = f"{what} ignores a robust covariance; Wald tests and intervals use it."
            warnings.warn(message, InvalidTestWarning, stacklevel=3)
        elif self.model.has_regressors and small_sample.is_very_short(self.nobs, self.model.family):
            message = (
                f"{what} is too bold in so short a regression; Wald tests and intervals are not."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=3)

    def _untestable(self, matrix: Any) -> Mask:
        matrix = np.asarray(matrix, float)
        return ((matrix != 0) @ self._undefined) | self._estimator.restrictions.settled(matrix)

    def cov_params(
        self,
        r_matrix: Any = None,
        column: Any = None,
        scale: Any = None,
        cov_p: Any = None,
        other: Any = None,
    ) -> Labelled:
        """Return the covariance of the estimates, or of combinations of them, as statsmodels does.

        It is zero for a fixed parameter, and NaN where errors have no meaning.
        """
        if cov_p is not None:
            return super().cov_params(r_matrix, column, scale, cov_p, other)
        if r_matrix is None:
            shown = np.where(self._undefined | self._undefined[:, None], np.nan, 0.0)
            shown += self.normalized_cov_params * (1.0 if scale is None else scale)
            return super().cov_params(None, column, None, shown, other)

        def spoilt(matrix: Any) -> Mask:
            variances = np.vecdot(
                np.asarray(matrix) @ self.normalized_cov_params, np.asarray(matrix)
            )
            return self._untestable(matrix) | (variances < 0)

        hidden = np.logical_or.outer(spoilt(r_matrix), spoilt(r_matrix if other is None else other))
        return np.where(hidden, np.nan, super().cov_params(r_matrix, column, scale, None, other))

    def wald_test(self, r_matrix: Any, cov_p: Any = None, invcov: Any = None, **kwds: Any) -> Any:
        """Test linear restrictions jointly, as statsmodels does, in any units."""
        if invcov is None:
            matrix, values = restrictions.parse(r_matrix, self.model.exog_names)
            covariance = self.cov_params(matrix, cov_p=cov_p)
            # In standard errors, lest a small parameter be mistaken for a redundant one.
            errors = np.sqrt(covariance.diagonal())[:, None]
            if (
                np.isnan(errors).any()
                or np.linalg.eigvalsh(covariance / errors / errors.T)[0] < -_VANISHED
            ):
                raise ValueError(
                    "The restriction involves a parameter that has no standard error. Use "
                    "fit_constrained and compare_lr_test instead."
                )
            r_matrix = matrix / errors, values[:, None] / errors
        return super().wald_test(r_matrix, cov_p, invcov, **{"scalar": True, **kwds})

    def wald_test_terms(self, *args: Any, **kwds: Any) -> Any:
        """Test each term, as statsmodels does; one without standard errors gets NaN."""

        def test(constraint: Any, **options: Any) -> Any:
            matrix, values = restrictions.parse(constraint, self.model.exog_names)
            if (kept := ~self._untestable(matrix)).any():
                return self.wald_test((matrix[kept], values[kept]), **options)
            return self.wald_test(
                matrix,
                invcov=np.full((kept.size,) * 2, np.nan),
                df_constraints=kept.size,
                **options,
            )

        lenient: Any = SimpleNamespace(
            model=self.model, params=self.params, use_t=self.use_t, wald_test=test
        )
        return GenericLikelihoodModelResults.wald_test_terms(
            lenient, *args, **{"scalar": True, **kwds}
        )

    def get_nlfun(self, fun: Callable[[pd.Series], Any]) -> Any:
        """Return statsmodels' `NonlinearDeltaCov` for a function of the parameters.

        The function gets a Series, as in `lambda p: p["beta"] / p["alpha"]`. The result has
        `predicted()`, `se_vectorized()`, `conf_int()`, `wald_test(value)` and `summary()`.
        """
        return delta.nonlinear(fun, self.model.exog_names, self.params, self.cov_params())

    def _on_free_block(self, sandwich: bool) -> Floats:
        basis, data, family = (
            self._estimator.restrictions.basis,
            self.model.observations,
            self.model.family,
        )
        scores = family.scores(self.params, data) @ basis
        outer = (scores.T * data.counts) @ scores
        classical = np.linalg.inv(basis.T @ self.hessv @ basis)
        whole = (
            basis @ (classical @ outer @ classical if sandwich else np.linalg.inv(outer)) @ basis.T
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


def _lost_errors(cov_type: str) -> str:
    if is_sandwich(cov_type):
        return (
            f"The {cov_type} covariance gives some parameters no positive variance, so their "
            "errors are NaN. Use the Bartlett kernel, more clusters, or another cov_type."
        )
    return (
        "The sample is too short to refit without a row, so its standard errors are NaN. Use "
        "fewer regressors, or NormalModel."
    )
