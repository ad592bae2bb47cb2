"""What the three univariate models share: their data, their likelihood and `fit`."""

from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _inputs
from nigstats._batches import draw_seed
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Mask, Seed
from nigstats.distributions.base import Frozen
from nigstats.models import data as model_data
from nigstats.models import designs, formulas, outcome, restrictions, storage
from nigstats.models.covariance import Covariance
from nigstats.models.designs import Regressors
from nigstats.models.family import Family
from nigstats.models.hosts import GenericLikelihoodModel
from nigstats.models.methods import METHODS
from nigstats.models.outcome import Settings
from nigstats.models.results import LawResults
from nigstats.models.wrapper import wrapped


class UnivariateModel(GenericLikelihoodModel, Generic[Frozen]):
    """Independent observations from one law, or a linear mean plus errors from it."""

    _closed_form: ClassVar[bool] = True
    designs: dict[str, Regressors]
    side_formulas: dict[str, formulas.Side]
    row_counts: Floats | None  # freq_weights, if any were given
    exog_scale: Floats | None
    exog_skew: Floats | None

    def __init__(self, endog: ArrayLike, exog: ArrayLike | None = None, **kwds: Any) -> None:
        self._set_up(endog, {"exog": exog}, **kwds)

    def _set_up(
        self,
        endog: ArrayLike,
        given: Mapping[str, ArrayLike | None],
        /,
        *,
        freq_weights: ArrayLike | None = None,
        missing: str = "none",
        hasconst: bool | None = None,
        **formula_kwds: Any,
    ) -> None:
        if unknown := formula_kwds.keys() - set(formulas.KEYWORDS):
            raise TypeError(f"{type(self).__name__} got unknown keywords: {sorted(unknown)}.")
        before = formula_kwds.pop("missing_idx", None)
        before = None if before is None else np.asarray(before)
        y, found, counts, dropped = model_data.prepare(endog, given, freq_weights, missing, before)
        if found.keys() - {"exog"}:
            constant: Any = np.ones((len(y), 1))
            if labelled := [v for v in (y, *found.values()) if isinstance(v, model_data.Table)]:
                name = "Intercept" if formula_kwds else "const"
                constant = pd.DataFrame(constant, labelled[0].index, [name])
                y = y if y is labelled[0] else pd.Series(y, labelled[0].index)
            found = {keyword: found.get(keyword, constant) for keyword in given}
        super().__init__(y, found.get("exog"), hasconst=hasconst, **formula_kwds)
        formulas.forget_spec(self)
        self.data.missing_row_idx = dropped.tolist()
        self.row_counts, self.side_formulas = counts, {}
        self.exog_scale, self.exog_skew = (
            np.asarray(found[key]) if key in found else None for key in ("exog_scale", "exog_skew")
        )
        self._init_keys = ["freq_weights", *(key for key in found if key != "exog")]
        self._data_attr += ["row_counts", "exog_scale", "exog_skew"]
        self._describe(found)

    def _describe(self, given: Mapping[str, pd.DataFrame | Floats]) -> None:
        """Check the designs, name the parameters and count the degrees of freedom."""
        data, extra = self.observations, []
        self.nobs = data.values.size if data.weights is None else int(data.weights.sum())
        self.k_exog = 0 if data.mean is None else data.mean.shape[1]
        self.df_model, self.designs = float(self.k_exog - self.k_constant), {}
        for keyword, matrix in zip(given, (data.mean, data.scale, data.skew), strict=False):
            assert matrix is not None and data.mean is not None  # noqa: PT018
            design = self.designs[keyword] = Regressors.of(
                keyword, given[keyword], matrix, data.weights
            )
            if keyword != "exog":
                designs.check_groups(design, matrix, data.mean, data.counts)
                extra += [f"{keyword.removeprefix('exog_')}_{label}" for label in design.labels]
                self.df_model += len(design.labels) - 1
        self.df_resid = float(self.nobs - self.k_exog)
        self._set_extra_params_names([*extra, *self.family.names])
        designs.check_names(self.exog_names, self.family.names)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(storage.upgraded_model(state))

    @classmethod
    def from_formula(
        cls,
        formula: str,
        data: Any,
        subset: Any = None,
        drop_cols: Any = None,
        *,
        scale: str | None = None,
        skew: str | None = None,
        **kwds: Any,
    ) -> Self:
        """Build a model from a formula and a frame, as statsmodels does.

        `scale` and `skew`, for `NIGModel`, are the right-hand sides of formulas for the log of
        the std and for the skewness, such as "~ np.log(vix)". Rows that lack a value for any
        formula are dropped. Other keywords go to the model.
        """
        # statsmodels looks for a formula's names this many calls up, and this call adds one.
        depth = kwds.pop("eval_env", None)
        depth = (
            2 if depth is None else depth + 1 if isinstance(depth, int) and depth >= 0 else depth
        )
        by_row = {
            key: kwds.pop(key)
            for key in ("freq_weights", "exog_scale", "exog_skew")
            if kwds.get(key) is not None
        }
        data, by_row = formulas.select(_inputs.from_polars(data), subset, by_row)
        sides, missing = {}, kwds.get("missing", "drop")
        for keyword, terms in (("exog_scale", scale), ("exog_skew", skew)):
            if terms is not None:
                if keyword in by_row:
                    raise ValueError(
                        f"{keyword} is given twice, as a formula and as data. Drop one."
                    )
                whole = f"{formula.split('~', maxsplit=1)[0]}~{terms.split('~')[-1]}"
                sides[keyword] = formulas.Side.from_formula(
                    whole, data, eval_env=depth, missing=missing
                )
                by_row[keyword] = sides[keyword].take_design()
        model = super().from_formula(
            formula, data, None, drop_cols, eval_env=depth, **kwds | by_row
        )
        model.side_formulas = sides
        return model

    def initialize(self) -> None:
        """Do nothing: the constructor counts the degrees of freedom."""

    @property
    def family(self) -> Family:
        """The mathematics of the model."""
        raise NotImplementedError

    @property
    def freq_weights(self) -> Floats | None:
        """How many times each row was observed; ones by default, as in GLM."""
        return (
            np.ones(len(self.endog))
            if self.row_counts is None and self.endog is not None
            else self.row_counts
        )

    @property
    def all_rows(self) -> Data:
        """The data, with any rows of weight zero."""
        if self.endog is None:
            raise ValueError(
                "This needs the data, which remove_data() dropped. Fit the model anew."
            )
        return Data(self.endog[None], self.exog, self.row_counts, self.exog_scale, self.exog_skew)

    @property
    def in_use(self) -> Mask | slice:
        """Selects the rows that have a weight."""
        return slice(None) if self.row_counts is None else self.row_counts > 0

    @property
    def observations(self) -> Data:
        """The data, without the rows of weight zero."""
        return self.all_rows if self.row_counts is None else self.all_rows.take(self.in_use)

    @property
    def has_regressors(self) -> bool:
        """Whether the rows differ in their laws."""
        return any(design.varies for design in self.designs.values())

    @property
    def average_row(self) -> Data:
        """The mean of each design, as data of one row."""
        return _rows({key: design.centre[None] for key, design in self.designs.items()}, 1)

    def new_rows(
        self, given: Mapping[str, Any], transform: bool = True, *, mean_only: bool = False
    ) -> tuple[Data, pd.Index | None]:
        """Read new regressors by keyword, and return them with their labels.

        A frame given as `exog` serves every design. Without any, these are the model's own rows.
        """
        given = {key: _inputs.from_polars(new) for key, new in given.items() if new is not None}
        if not given:
            return self.all_rows, self.data.row_labels
        if unknown := given.keys() - self.designs.keys():
            raise ValueError(f"This model has no regressors in {min(unknown)}. Leave it out.")
        matrices, labels = {}, None
        for key, design in list(self.designs.items())[: 1 if mean_only else None]:
            host = (
                self if key == "exog" and hasattr(self, "formula") else self.side_formulas.get(key)
            )
            named = isinstance(given.get("exog"), model_data.Table | Mapping)
            new = given.get(key, given["exog"] if named and design.labelled else None)
            if not design.varies and (
                new is None or named or (len(given) == 1 and key not in given)
            ):
                continue
            if new is None:
                raise ValueError(
                    f"This model needs {key} for the new rows too. Pass it by keyword."
                )
            read = formulas.apply(host, new) if transform and host is not None else design.read(new)
            if labels is not None and read[1] is not None and not labels.equals(read[1]):
                raise ValueError(
                    f"{key} and the other new rows have different indices. Align them."
                )
            matrices[key], labels = read[0], labels if read[1] is None else read[1]
        if not matrices:  # only constants, so the new rows merely have a number
            frame = (
                given["exog"]
                if isinstance(given["exog"], model_data.Table)
                else pd.DataFrame(given["exog"])
            )
            labels = frame.index
        sizes = {len(matrix) for matrix in matrices.values()} or {len(frame)}
        if len(sizes) > 1:
            raise ValueError(f"The new designs have {sorted(sizes)} rows. Give them the same.")
        (size,) = sizes
        constants = {
            key: np.tile(design.centre, (size, 1))
            for key, design in self.designs.items()
            if key not in matrices
        }
        return _rows(constants | matrices, size), labels

    def vector(self, params: ArrayLike, name: str = "params") -> Floats:
        """Return one value for each parameter; a Series goes by its labels."""
        return _inputs.by_labels(params, self.exog_names, name)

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

    def information(self, params: ArrayLike) -> Floats:
        """Return the observed information, which is minus the Hessian."""
        return -self.hessian(params)

    def hessian_factor(self, *args: Any, **kwds: Any) -> NoReturn:
        """Refuse: these models have more than one index for each row."""
        raise NotImplementedError("This model has no single Hessian factor. Use hessian().")

    def expandparams(self, params: ArrayLike) -> NoReturn:
        """Refuse: `params` always has its full length."""
        raise NotImplementedError(
            "params always has its full length. Fix some by fit_constrained()."
        )

    reduceparams = expandparams

    def means(self, params: Floats, rows: Data) -> Floats:
        """Return the mean of each of these rows."""
        family = self.family
        if family.regression:
            return family.means(params[None], rows)[0]
        return np.full(
            rows.values.size, family.distribution.mean(*family.args(params[None], rows)).item()
        )

    def predict(self, params: ArrayLike, exog: ArrayLike | None = None) -> Floats:
        """Return the mean at each row of `exog`, or of the model's own data."""
        rows, _ = self.new_rows({"exog": exog}, transform=False, mean_only=True)
        return self.means(self.vector(params), rows)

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
        cov_type : {"nonrobust", "small-sample", "HC0", "HC1", "HAC", "cluster"}, optional
            The covariance of the estimates. The default is "small-sample" for a regression with
            few rows for each coefficient, and otherwise "nonrobust".
        cov_kwds : dict, optional
            For "HAC": `maxlags`, `kernel`, `use_correction`. For "cluster": `groups`,
            `use_correction`.
        use_t : bool, optional
            Whether tests and intervals use Student's t; by default, only for "small-sample".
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
        _inputs.option(method, "method", METHODS)
        options = optimizer_kwds | ({} if callback is None else {"callback": callback})
        start = None
        if start_params is not None:
            start = _inputs.finite(self.vector(start_params, "start_params"), "start_params")
            self.family.check(dict(zip(self.family.names, start[self.family.own], strict=True)))
        if maxiter is not None:
            options["maxiter"] = _inputs.count(maxiter, "maxiter")
        if "seed" in METHODS[method][1]:
            options["seed"] = draw_seed(rng)
        settings = Settings(method, options, start)
        if self._closed_form:
            settings.estimator(self.family)  # checks the keywords
            settings = Settings(outcome.CLOSED_FORM)
        return self._fit(settings, Covariance.of(cov_type, cov_kwds, self), use_t, disp)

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
        name = outcome.CLOSED_FORM if self._closed_form else "newton"
        settings = Settings(name, constraints=restrictions.parse(constraints, self.exog_names))
        return self._fit(settings, Covariance.of(cov_type, cov_kwds, self), use_t, disp)

    def _fit(
        self, settings: Settings, covariance: Covariance, use_t: bool | None, disp: bool
    ) -> LawResults[Frozen]:
        found = outcome.assess(settings, self.family, self.observations)
        found.announce(stacklevel=4)
        if disp:
            converged = found.verdict.converged
            print(
                f"Log-likelihood {found.llf:.6f} after {found.steps} iterations; converged: {converged}"
            )
        return wrapped(LawResults(self, found, covariance, use_t))


def _rows(matrices: Mapping[str, Floats], size: int) -> Data:
    mean, scale, skew = map(matrices.get, ("exog", "exog_scale", "exog_skew"))
    return Data(np.zeros((1, size)), mean, None, scale, skew)
