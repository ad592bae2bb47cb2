"""What the three univariate models share: their data, their likelihood, and `fit`."""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, Self, TypedDict, Unpack, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats
from statsmodels.tools.sm_exceptions import ConvergenceWarning, SpecificationWarning

from nigstats._batches import draw_seed
from nigstats._data import arrays, checks
from nigstats._types import Floats, Seed
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models._covariance.request import CovType, Request
from nigstats.models._design import columns, formulas
from nigstats.models._design.columns import Missing, Response
from nigstats.models._design.dataset import Dataset, ExogPart
from nigstats.models._design.formulas import Formula, FromFormula
from nigstats.models._family.base import Family, Widths
from nigstats.models._fitting import restrictions
from nigstats.models._fitting.estimator import CLOSED_FORM, Estimator, mle_settings
from nigstats.models._fitting.methods import MethodName, OptimizerOptions, check_options
from nigstats.models._fitting.restrictions import Constraints
from nigstats.models._statsmodels.model import BaseModel
from nigstats.models._storage import migrations, plain
from nigstats.models.results import LawResults
from nigstats.models.wrapper import wrapped

# The arguments that have a value for each row of a formula's frame.
_BESIDE_FRAME = ("censored", "freq_weights", "exog_scale", "exog_skew")


class _ModelOptions(TypedDict, total=False):
    """The keywords of the three models' constructors that `from_formula` passes on."""

    exog_scale: ArrayLike | None
    exog_skew: ArrayLike | None
    hasconst: bool | None
    convention: Literal["scale", "rate"]


class UnivariateModel[Frozen: FrozenLaw](BaseModel):
    """Independent observations from one law, or a linear mean plus errors from it.

    A subclass states its arguments in `__init__`, and its mathematics in `_make_family`.
    """

    _exog_part: ClassVar[ExogPart] = "mean"

    def __init__(
        self,
        arguments: Mapping[str, Response | None],
        missing: Missing,
        hasconst: bool | None,
        from_formula: FromFormula,
    ) -> None:
        if unknown := from_formula.keys() - FromFormula.__annotations__.keys():
            raise TypeError(f"{type(self).__name__} got unknown keywords: {sorted(unknown)}.")
        missing_idx = from_formula.pop("missing_idx", None)
        dropped_by_formula = None if missing_idx is None else np.asarray(missing_idx)
        given, dropped = columns.read(arguments, missing, dropped_by_formula)
        given = columns.with_all_designs(given, arguments, "Intercept" if from_formula else "const")

        super().__init__(given["endog"], given.get("exog"), hasconst=hasconst, **from_formula)
        formulas.forget_spec(self)
        self.data.missing_row_idx = dropped.tolist()
        optional = [key for key in ("exog_scale", "exog_skew", "censored") if key in given]
        self._init_keys = ["freq_weights", *optional]
        self._dataset = Dataset.of(
            self.data,
            given,
            dropped,
            self._exog_part,
            has_row_order=not isinstance(arguments["endog"], stats.CensoredData),
        )
        self._count_and_name()

    def _count_and_name(self) -> None:
        """Count the degrees of freedom, and name the parameters."""
        exog_width = 0 if self.exog is None else self.exog.shape[1]
        self.nobs = int(self._dataset.all_rows.counts.sum())
        self.df_resid = float(self.nobs - exog_width)
        self.df_model = float(exog_width - self.k_constant)

        extra_names = []
        for keyword, design in self._dataset.designs.items():
            if keyword != "exog":
                extra_names += [f"{design.prefix}{label}" for label in design.labels]
                self.df_model += len(design.labels) - 1
        self._set_extra_params_names([*extra_names, *self._family.law_names])

        names = self.exog_names
        if len(set(names)) < len(names):
            repeated = next(name for name in names if names.count(name) > 1)
            raise ValueError(
                f"The name {repeated!r} is used twice among the columns of the designs and the "
                f"parameters {', '.join(self._family.law_names)}. Rename the column."
            )

    def _make_family(self, widths: Widths) -> Family:
        """Return the mathematics of the model, for designs of these widths."""
        raise NotImplementedError

    @cached_property
    def _family(self) -> Family:
        return self._make_family(self._dataset.widths)

    @classmethod
    def from_formula(  # type: ignore[override]
        cls,
        formula: str,
        data: Any,
        subset: Any = None,
        drop_cols: Sequence[str] | None = None,
        *,
        scale: str | None = None,
        skew: str | None = None,
        censored: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        missing: Missing = "drop",
        eval_env: object = None,
        **model_options: Unpack[_ModelOptions],
    ) -> Self:
        """Build a model from a formula and a frame, as statsmodels does.

        `scale` and `skew` are the right-hand sides of formulas for the log of the std and for the
        skewness, such as "~ np.log(vix)", in a model that has those. Rows that lack a value for
        any formula are dropped. Other keywords go to the model.
        """
        eval_env = formulas.one_call_deeper(eval_env)
        options: dict[str, Any] = {
            "censored": censored,
            "freq_weights": freq_weights,
            **model_options,
        }
        beside = {key: options[key] for key in _BESIDE_FRAME if options.get(key) is not None}
        data = formulas.with_nan_for_na(arrays.from_polars(data))
        data, beside = formulas.select(data, subset, beside)
        options |= beside

        evaluated = {}
        for name, terms in (("scale", scale), ("skew", skew)):
            keyword = f"exog_{name}"
            if terms is None:
                continue
            if keyword not in inspect.signature(cls).parameters:
                raise TypeError(f"{cls.__name__} takes no {name}= formula. Leave it out.")
            if keyword in beside:
                raise ValueError(f"{keyword} is given twice, as a formula and as data. Drop one.")
            whole = formulas.with_response(formula, terms, name)
            evaluated[keyword], options[keyword] = formulas.evaluate(whole, data, eval_env, missing)

        model = super().from_formula(
            formula, data, None, drop_cols, eval_env=eval_env, missing=missing, **options
        )
        model._dataset.formulas = {"exog": Formula(formula, model.data), **evaluated}
        for argument in beside.values():
            model._dataset.ambiguous_labels += formulas.redefined_columns(data, argument)
        return model

    # The data

    @property
    def freq_weights(self) -> Floats | None:
        """How many times each row was observed; ones by default, as in GLM."""
        rows = self._dataset.rows
        return None if rows is None else rows.counts

    @property
    def exog_scale(self) -> Floats | None:
        """The regressors of the log of the std, if it has any."""
        rows = self._dataset.rows
        return rows.scale if rows is not None and self._exog_part == "mean" else None

    @property
    def exog_skew(self) -> Floats | None:
        """The regressors of the skewness, if it has any."""
        rows = self._dataset.rows
        return None if rows is None else rows.skew

    @property
    def censored(self) -> Floats | None:
        """For each row: -1 or 1 if the true value lies below or above `endog`, and else 0.

        It is None if nothing is censored. Of an interval, `endog` holds the end nearer to 0.
        """
        rows = self._dataset.rows
        return None if rows is None or rows.censoring is None else np.sign(rows.censoring)

    def _drop_data(self) -> None:
        super()._drop_data()
        self._dataset.drop_rows()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        state.pop("_family", None)
        dataset = state.pop("_dataset")
        return state | plain.dataset_values(dataset) | {"format": migrations.FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        migrations.upgrade_model(state)
        self._dataset = plain.pop_dataset(state, self._exog_part)
        vars(self).update(state)

    # The likelihood

    def _weighted(self, values: Floats) -> Floats:
        """Multiply each row by its weight; one of weight zero gives 0, whatever it holds."""
        weights = self._dataset.all_rows.weights
        if weights is None:
            return values
        return np.where(weights > 0, values.T * weights, 0.0).T

    @np.errstate(all="ignore")
    def loglikeobs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted log-likelihood; -inf for invalid parameters."""
        logpdf = self._family.loglikeobs(self._vector(params), self._dataset.all_rows)
        return self._weighted(np.where(np.isnan(logpdf), -np.inf, logpdf))

    @np.errstate(all="ignore")
    def score_obs(self, params: ArrayLike) -> Floats:
        """Return each row's weighted gradient, analytically."""
        return self._weighted(self._family.scores(self._vector(params), self._dataset.all_rows))

    def score(self, params: ArrayLike) -> Floats:
        """Return the gradient of the log-likelihood, analytically."""
        return self.score_obs(params).sum(axis=0)

    @np.errstate(all="ignore")
    def hessian(self, params: ArrayLike) -> Floats:
        """Return the Hessian of the log-likelihood, analytically."""
        return self._family.hessian(self._vector(params), self._dataset.observations)

    def predict(self, params: ArrayLike, exog: ArrayLike | None = None) -> Floats:
        """Return the mean at each row of `exog`, or of the model's own data."""
        rows, _ = self._dataset.new_rows({"exog": exog}, transform=False, mean_only=True)
        return self._family.means(self._vector(params), rows)

    # Fitting

    def fit(
        self,
        start_params: ArrayLike | None = None,
        method: MethodName = "newton",
        maxiter: int | None = None,
        full_output: bool = True,
        disp: bool = False,
        callback: Callable[..., object] | None = None,
        retall: bool = False,
        *,
        rng: Seed = None,
        cov_type: CovType | None = None,
        cov_kwds: Mapping[str, Any] | None = None,
        use_t: bool | None = None,
        skip_hessian: bool = False,
        **optimizer_kwds: Unpack[OptimizerOptions],
    ) -> LawResults[Frozen]:
        """Estimate the parameters; by default, reach the supremum of the likelihood.

        The plain normal and exponential models have closed forms, which no start or method changes.
        With censoring, or regressors of the scale or the skew, only "newton" is offered.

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
            The kind of standard errors. By default the data choose among the first six, and the
            results' `cov_type` and summary say which. Each of those is at least as large as the
            one before.

            - "nonrobust": the Hessian's, for independent rows from the fitted law.
            - "leverage": for coefficients that rest on a few rows.
            - "small-sample": for a regression with few rows for each coefficient.
            - "sandwich": for a spread that the model does not describe.
            - "blocks": for rows that depend on those before them, as clustered returns do.
            - "panel": for rows, indexed by member and date, that depend on their member's others.
            - "HC0", "HC1", "HAC", "cluster": as in statsmodels.
        cov_kwds : dict, optional
            For "blocks": `n_blocks`, by default 8. For "HAC": `maxlags`, `kernel`,
            `use_correction`. For "cluster": `groups`, of one column or two, and `use_correction`.
        use_t : bool, optional
            Whether tests and intervals use Student's t. By default they do for "small-sample",
            "blocks" and "panel", and for a normal model whose `cov_type` the data chose.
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
        start = None if start_params is None else self._checked_start(start_params)

        options: dict[str, object] = dict(optimizer_kwds)
        if callback is not None:
            options["callback"] = callback
        if maxiter is not None:
            options["maxiter"] = checks.count(maxiter, "maxiter")
        if method == "random-search":
            options["seed"] = draw_seed(rng)
        check_options(method, options)

        if self._family.closed_form:
            settings = mle_settings(CLOSED_FORM)
        else:
            settings = mle_settings(method, start, None, **options)
        return self._fit(settings, self._request(cov_type, cov_kwds), use_t, disp)

    def fit_constrained(
        self,
        constraints: Constraints,
        *,
        cov_type: CovType | None = None,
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
        settings = mle_settings(
            CLOSED_FORM if self._family.closed_form else "newton",
            constraints=restrictions.parse(constraints, self.exog_names),
        )
        return self._fit(settings, self._request(cov_type, cov_kwds), use_t, disp)

    def _checked_start(self, start_params: ArrayLike) -> Floats:
        family = self._family
        start = checks.finite(self._vector(start_params, "start_params"), "start_params")
        family.check(dict(zip(family.law_names, start[family.law_slice], strict=True)))
        return start

    def _request(self, cov_type: CovType | None, cov_kwds: Mapping[str, Any] | None) -> Request:
        request = Request.of(cov_type, cov_kwds, self.nobs, align=self._dataset.groups_in_use)
        if request.kind in ("HAC", "cluster") and not self._dataset.has_row_order:
            raise ValueError(
                f"CensoredData keeps no order of rows, which cov_type={request.kind!r} needs. Pass "
                "the recorded values, and mark those that are limits with censored=."
            )
        return request

    def _fit(
        self, settings: Mapping[str, Any], request: Request, use_t: bool | None, disp: bool
    ) -> LawResults[Frozen]:
        if self._dataset.has_marks_on_wrong_side():
            message = (
                "The censored rows all lie at one end of the data, but their marks point to the "
                "other. In censored=, True or 1 means that the true value is at least the recorded "
                "one, and -1 that it is at most that. For a lower limit, pass "
                "np.where(at_limit, -1, 0)."
            )
            warnings.warn(message, SpecificationWarning, stacklevel=3)
        estimator = Estimator.from_settings(self._family, settings)
        estimate, verdict = estimator.estimate_and_judge(self._dataset.observations)
        if_short = ConvergenceWarning if estimator.method.seeks_maximum else None
        verdict.warn(if_short, stacklevel=3)
        if disp:
            print(
                f"Log-likelihood {estimate.loglike:.6f} after {estimate.steps} iterations; "
                f"converged: {verdict.converged}"
            )
        return wrapped(LawResults(self, estimator, estimate, verdict, request, use_t))
