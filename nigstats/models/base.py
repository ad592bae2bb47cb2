"""What the three models share: data, likelihood, constraints and the way to their results."""

import warnings
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.base.model import GenericLikelihoodModel
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from nigstats import _inputs
from nigstats._core.blocks import Floats, Mask
from nigstats._estimation.existence import Status
from nigstats._estimation.solution import REACHED, edge_message, rounding_message
from nigstats.exceptions import BoundaryWarning
from nigstats.models import data
from nigstats.models.covariance import Covariance
from nigstats.models.estimator import Estimator, Family, Fit
from nigstats.models.results import LawResults, LawResultsWrapper

# What `from_formula` passes on; statsmodels 0.14 calls the model_spec a design_info.
_FORMULA_KEYWORDS = {"formula", "missing_idx", "model_spec", "design_info"}
# Estimators that are not meant to reach the maximum, so need no warning when they do not.
_APPROXIMATE = ("moments", "random-search")


class LawModel(GenericLikelihoodModel):
    """Independent observations from one law, or a linear mean plus errors from it."""

    _default_method = "closed form"
    _init_keys: list[str]

    def __init__(
        self,
        endog: ArrayLike,
        exog: ArrayLike | None = None,
        *,
        freq_weights: ArrayLike | None = None,
        missing: str = "none",
        hasconst: bool | None = None,
        **formula_kwds: Any,
    ) -> None:
        if unknown := formula_kwds.keys() - _FORMULA_KEYWORDS:
            raise TypeError(f"{type(self).__name__} got unknown keywords: {sorted(unknown)}.")
        y, x = data.response(endog), data.regressors(exog)
        weights = data.frequencies(freq_weights, y, bool(formula_kwds))
        missing = data.missing_policy(missing, (endog, exog, freq_weights), (y, x, weights))
        super().__init__(
            y, x, missing=missing, hasconst=hasconst, freq_weights=weights, **formula_kwds
        )
        # These cannot be pickled; `data` keeps a copy, which it rebuilds on loading.
        for key in ("model_spec", "design_info", "missing_idx"):
            self.__dict__.pop(key, None)
        self._init_keys = [key for key in self._init_keys if key not in _FORMULA_KEYWORDS]
        self._data_attr += ["freq_weights"]

        self.nobs = len(self.endog) if weights is None else int(self.freq_weights.sum())
        if not self.nobs:
            raise ValueError("The data are empty once missing rows and zero weights are dropped.")
        self.k_exog = 0 if x is None else self.exog.shape[1]
        if self.k_exog:
            data.check_design(self.exog[self._in_use], self.exog_names, self._family.names)
        self.df_model = float(self.k_exog - self.k_constant)
        self.df_resid = float(self.nobs - self.k_exog)
        self._set_extra_params_names(list(self._family.names))

    def initialize(self) -> None:
        """Do nothing: the constructor counts the degrees of freedom."""

    @property
    def _family(self) -> Family:
        raise NotImplementedError

    @property
    def _summary_notes(self) -> list[str]:
        return []

    @property
    def _in_use(self) -> Mask | slice:
        return slice(None) if self.freq_weights is None else self.freq_weights > 0

    def _require_data(self) -> None:
        if self.endog is None:
            raise ValueError(
                "This needs the data, which remove_data() dropped. Fit the model anew."
            )

    def _rows(self) -> tuple[Floats, Floats | None, Floats | None]:
        """Return endog, exog and the weights, without the rows of weight zero."""
        self._require_data()
        used = self._in_use
        exog, weights = (None if v is None else v[used] for v in (self.exog, self.freq_weights))
        return self.endog[used], exog, weights

    def _estimator(self, fixed: Mapping[str, float] = {}, options: Any = ()) -> Estimator:
        return Estimator(self._family, tuple(self.exog_names), fixed, dict(options))

    def _vector(self, params: ArrayLike, name: str = "params") -> Floats:
        """Return one value for each parameter; a Series goes by its labels."""
        if isinstance(params, pd.Series) and set(params.index) == set(self.exog_names):
            params = params.loc[self.exog_names]
        vector = _inputs.floats(params, name)
        if vector.shape != (self.nparams,):
            raise ValueError(f"{name} must hold one value for each of {self.exog_names}.")
        return vector

    def _weighted(self, values: Floats) -> Floats:
        if self.freq_weights is None:
            return values
        return np.where(self.freq_weights > 0, values.T * self.freq_weights, 0.0).T

    @np.errstate(all="ignore")
    def loglikeobs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted log-likelihood; -inf for invalid parameters."""
        self._require_data()
        coefficients, args = self._estimator().split(self._vector(params))
        values = self.endog - self.exog @ coefficients if self.k_exog else self.endog
        return self._weighted(np.fmax(self._family.law.logpdf(values, *args), -np.inf))

    @np.errstate(all="ignore")
    def score_obs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted gradient, analytically."""
        self._require_data()
        return self._weighted(self._family.scores(self._vector(params), self.endog, self.exog))

    def score(self, params: ArrayLike) -> Floats:
        """Return the gradient of the log-likelihood, analytically."""
        return self.score_obs(params).sum(axis=0)

    @np.errstate(all="ignore")
    def hessian(self, params: ArrayLike) -> Floats:
        """Return the Hessian of the log-likelihood, analytically."""
        return self._family.hessian(self._vector(params), *self._rows())

    def predict(self, params: ArrayLike, exog: ArrayLike | None = None) -> Floats:
        """Return the mean at each row of `exog`, or of the model's own data."""
        coefficients, args = self._estimator().split(self._vector(params))
        if exog is None:
            self._require_data()
            if not self.k_exog:
                return np.full(len(self.endog), self._family.law.mean(*args))
            exog = self.exog
        rows = np.atleast_2d(_inputs.floats(exog, "exog"))
        if rows.shape[1] != self.k_exog:
            raise ValueError(f"exog has {rows.shape[1]} columns, but the model has {self.k_exog}.")
        return rows @ coefficients

    def fit(
        self,
        *,
        cov_type: str = "nonrobust",
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool = False,
        disp: bool = False,
    ) -> LawResults:
        """Return the maximum-likelihood fit, which has a closed form.

        Parameters
        ----------
        cov_type : {"nonrobust", "HC0", "HC1", "HAC", "cluster"}
            The covariance of the estimates.
        cov_kwds : dict, optional
            For "HAC": `maxlags`, `kernel`, `use_correction`. For "cluster": `groups`,
            `use_correction`.
        use_t : bool
            Whether tests and intervals use Student's t in place of the normal law.
        disp : bool
            Whether to print a line on how the fit ended.
        """
        return self._fit({}, {}, Covariance.of(cov_type, cov_kwds, self), use_t, disp)

    def fit_constrained(
        self,
        constraints: Mapping[str, float],
        *,
        cov_type: str = "nonrobust",
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool = False,
        disp: bool = False,
    ) -> LawResults:
        """Return the maximum-likelihood fit with some parameters fixed, as in {"beta": 0}.

        `params` keeps its full length, and the fixed entries have no standard errors. The
        other arguments are those of `fit`.
        """
        if not hasattr(constraints, "keys"):
            raise ValueError("constraints must map parameter names to values, as in {'beta': 0}.")
        fixed = {}
        for name, value in constraints.items():
            _inputs.option(name, "A fixed parameter", self.exog_names)
            fixed[name] = _inputs.finite(value, name).item()
        self._family.check({name: fixed[name] for name in self._family.names if name in fixed})
        return self._fit(fixed, {}, Covariance.of(cov_type, cov_kwds, self), use_t, disp)

    def _fit(
        self,
        fixed: dict[str, float],
        options: dict[str, Any],
        covariance: Covariance,
        use_t: bool,
        disp: bool,
    ) -> Any:
        """Fit by the method in `options`, and judge the estimate against the true maximum."""
        endog, exog, weights = self._rows()
        estimator, method = self._estimator(fixed, options), options.get("method")
        fit = best = estimator(endog[None], exog, weights)
        if method is not None:
            best = replace(estimator, options={})(endog[None], exog, weights)
        for status in (*(best.status if method != "moments" else ()), *fit.status):
            if status not in (Status.OK, Status.NOT_CONVERGED):
                raise ValueError(Status(status).explanation)

        llf = fit.supremum if fit.attained else float(self.loglike(fit.params[0]))
        shortfall = max(best.supremum - llf, 0.0)
        converged = bool(best.status[0] == Status.OK and shortfall <= REACHED)
        boundary = best.boundary[0] if converged or method is None else None
        notes = [edge_message(boundary)] if boundary else []
        notes += [] if converged else [_why_short(method, best, shortfall)]
        if notes and not (method in _APPROXIMATE and not converged):
            category = BoundaryWarning if boundary else ConvergenceWarning
            warnings.warn(" ".join(notes), category, stacklevel=3)
        if disp:
            print(f"Log-likelihood {llf:.6f} after {fit.steps} iterations; converged: {converged}")

        results = LawResults(
            self,
            fit.params[0],
            llf=llf,
            inference=best.inference() if converged and best.inference else None,
            covariance=covariance,
            use_t=use_t,
            boundary=boundary,
            notes=notes,
            mle_retvals={"converged": converged, "iterations": fit.steps, "shortfall": shortfall},
            mle_settings={"optimizer": method or self._default_method, "fixed": fixed, **options},
        )
        return LawResultsWrapper(results)


def _why_short(method: str | None, best: Fit, shortfall: float) -> str:
    if best.status[0] != Status.OK:
        return Status(best.status[0]).explanation
    if method is None:
        return rounding_message(shortfall)
    return (
        f"This estimate, by {method}, is {shortfall:.3g} below the maximum of the log-likelihood, "
        "so the maximum's standard errors do not apply to it. Use .bootstrap() for its own, or "
        "fit with the default method."
    )
