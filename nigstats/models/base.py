"""What the three univariate models share: their likelihood, and `fit`."""

from collections.abc import Mapping
from typing import Any, Generic, get_args

import numpy as np
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import ConvergenceWarning

from nigstats._batches import draw_seed
from nigstats._data import alignment, checks
from nigstats._types import Floats, Seed
from nigstats.distributions.base import Frozen
from nigstats.models._covariance.request import Request
from nigstats.models._design.dataset import ObservedModel
from nigstats.models._fitting import restrictions
from nigstats.models._fitting.estimator import CLOSED_FORM, Estimator, mle_settings
from nigstats.models._fitting.methods import MethodName, check_options
from nigstats.models.results import LawResults
from nigstats.models.wrapper import wrapped


class UnivariateModel(ObservedModel, Generic[Frozen]):
    """Independent observations from one law, or a linear mean plus errors from it."""

    def vector(self, params: ArrayLike, name: str = "params") -> Floats:
        """Return one value for each parameter; a Series goes by its labels."""
        return alignment.by_labels(params, self.exog_names, name)

    def _weighted(self, values: Floats) -> Floats:
        if self.row_counts is None:
            return values
        return np.where(self.row_counts > 0, values.T * self.row_counts, 0.0).T

    @np.errstate(all="ignore")
    def loglikeobs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted log-likelihood; -inf for invalid parameters."""
        logpdf = self.family.loglikeobs(self.vector(params), self.all_rows)
        return self._weighted(np.fmax(logpdf, -np.inf))

    @np.errstate(all="ignore")
    def score_obs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted gradient, analytically."""
        return self._weighted(self.family.scores(self.vector(params), self.all_rows))

    def score(self, params: ArrayLike) -> Floats:
        """Return the gradient of the log-likelihood, analytically."""
        return self.score_obs(params).sum(axis=0)

    @np.errstate(all="ignore")
    def hessian(self, params: ArrayLike) -> Floats:
        """Return the Hessian of the log-likelihood, analytically."""
        return self.family.hessian(self.vector(params), self.observations)

    def predict(self, params: ArrayLike, exog: ArrayLike | None = None) -> Floats:
        """Return the mean at each row of `exog`, or of the model's own data."""
        rows, _ = self.new_rows({"exog": exog}, transform=False, mean_only=True)
        return self.family.means(self.vector(params), rows)

    def fit(
        self,
        start_params: ArrayLike | None = None,
        method: str = "newton",
        maxiter: int | None = None,
        full_output: bool = True,
        disp: bool = False,
        callback: Any = None,
        retall: bool = False,
        *,
        rng: Seed = None,
        cov_type: str | None = None,
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool | None = None,
        skip_hessian: bool = False,
        **optimizer_kwds: Any,
    ) -> LawResults[Frozen]:
        """Estimate the parameters; by default, reach the supremum of the likelihood.

        The normal and exponential models have closed forms, which no start or method changes.

        Parameters
        ----------
        start_params : array_like, optional
            Never needed. Any result's `params` will do; "newton" tries them beside its own.
        method : str
            "newton", "em", "moments", "random-search", or the name of one of statsmodels'
            optimisers, such as "bfgs" or "nm". An estimate that is not the maximum has NaN for
            its standard errors.
        maxiter : int, optional
            The most iterations; for "random-search", the number of proposals.
        full_output, skip_hessian : bool
            statsmodels' switches. They change nothing: errors are computed when first used.
        disp : bool
            Whether to print a line on how the fit ended.
        callback : callable, optional
            For statsmodels' optimisers, which call it with their own coordinates.
        retall : bool
            Must be false: the iterates are not kept.
        rng : int or Generator, optional
            The seed of "random-search".
        cov_type : str, optional
            The kind of standard errors. By default the data choose among the first five, and the
            results' `cov_type` and summary say which. Each of those is at least as large as the
            one before.

            - "nonrobust": the Hessian's, for independent rows from the fitted law.
            - "leverage": for coefficients that rest on a few rows.
            - "small-sample": for a regression with few rows for each coefficient.
            - "sandwich": for a spread that the model does not describe.
            - "blocks": for rows that depend on those before them, as clustered returns do.
            - "HC0", "HC1", "HAC", "cluster": as in statsmodels.
        cov_kwds : dict, optional
            For "blocks": `n_blocks`, by default 8. For "HAC": `maxlags`, `kernel`,
            `use_correction`. For "cluster": `groups`, of one column or two, and `use_correction`.
        use_t : bool, optional
            Whether tests and intervals use Student's t. By default they do for "small-sample" and
            "blocks", and for a normal model whose `cov_type` the data chose.
        **optimizer_kwds
            Options of one of statsmodels' optimisers, such as `gtol`.

        Raises
        ------
        ValueError
            If no estimate exists.

        Warns
        -----
        BoundaryWarning
            If the supremum lies on the edge of the family.
        TiesWarning
            If tied values drive the fit.
        statsmodels.tools.sm_exceptions.ConvergenceWarning
            If a method that seeks the maximum stops short of it.
        """
        if retall:
            raise ValueError("retall=True is not offered. Pass a callback, with method='bfgs'.")
        checks.option(method, "method", get_args(MethodName))
        options = optimizer_kwds | ({} if callback is None else {"callback": callback})
        start = None
        if start_params is not None:
            start = checks.finite(self.vector(start_params, "start_params"), "start_params")
            self.family.check(
                dict(zip(self.family.law_names, start[self.family.law_slice], strict=True))
            )
        if maxiter is not None:
            options["maxiter"] = checks.count(maxiter, "maxiter")
        if method == "random-search":
            options["seed"] = draw_seed(rng)
        check_options(method, options)
        if self.family.closed_form:
            settings = mle_settings(CLOSED_FORM)
        else:
            settings = mle_settings(method, start, None, **options)
        return self._fit(settings, self.request(cov_type, cov_kwds), use_t, disp)

    def fit_constrained(
        self,
        constraints: str | Mapping[Any, float] | tuple[ArrayLike, ArrayLike],
        *,
        cov_type: str | None = None,
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool | None = None,
        disp: bool = False,
    ) -> LawResults[Frozen]:
        """Return the maximum-likelihood fit under linear restrictions.

        Parameters
        ----------
        constraints : str, dict or (R, q)
            As in "market = 1, size = value" or {"beta": 0}. A restriction may relate the
            coefficients of one design, or fix one of the law's parameters. `params` keeps its
            full length, and its fixed entries have no standard errors.
        cov_type, cov_kwds, use_t, disp
            As in `fit`.
        """
        name = CLOSED_FORM if self.family.closed_form else "newton"
        settings = mle_settings(name, constraints=restrictions.parse(constraints, self.exog_names))
        return self._fit(settings, self.request(cov_type, cov_kwds), use_t, disp)

    def request(self, cov_type: str | None, cov_kwds: Mapping[str, Any] | None) -> Request:
        """Check the choice of a covariance."""
        return Request.of(cov_type, cov_kwds, self.nobs, self.for_rows_in_use)

    def _fit(
        self, settings: Mapping[str, Any], request: Request, use_t: bool | None, disp: bool
    ) -> LawResults[Frozen]:
        estimator = Estimator.from_settings(self.family, settings)
        estimate, verdict = estimator.estimate_and_judge(self.observations)
        verdict.warn(ConvergenceWarning if estimator.method.seeks_maximum else None, stacklevel=3)
        if disp:
            print(
                f"Log-likelihood {estimate.loglike:.6f} after {estimate.steps} iterations; "
                f"converged: {verdict.converged}"
            )
        return wrapped(LawResults(self, estimator, estimate, verdict, request, use_t))
