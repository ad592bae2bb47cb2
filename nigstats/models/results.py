"""The results of every univariate model."""

import warnings
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special
from statsmodels.tools.sm_exceptions import EstimationWarning, InvalidTestWarning

from nigstats._batches import Workers
from nigstats._data import checks, price_levels
from nigstats._estimation import ties
from nigstats._estimation.sample import Data
from nigstats._estimation.verdict import Verdict
from nigstats._report import indices
from nigstats._report.tables import TableSummary
from nigstats._types import Floats, Labelled, Mask, Seed
from nigstats.diagnostics import plots
from nigstats.diagnostics.ordered import Ordered
from nigstats.distributions.base import Frozen, SummableDropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.distributions.normal import norm
from nigstats.models import prediction
from nigstats.models._covariance import choice, descriptions, evidence, few_rows, named
from nigstats.models._covariance.request import NO_TIME_ORDER, Request
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.linearization import MOMENTS, Linearization
from nigstats.models._fitting.estimator import Estimator
from nigstats.models._fitting.fit import Fit
from nigstats.models._inference import (
    goodness,
    likelihood_tests,
    nesting,
    profile,
    risk_intervals,
    wald,
)
from nigstats.models._inference.bootstrap import bootstrap
from nigstats.models._inference.spread_test import spread
from nigstats.models._statsmodels.results import BaseResults
from nigstats.models._summary import summarize
from nigstats.models.hypotheses import ChiSquareTest
from nigstats.models.prediction import Prediction
from nigstats.models.wrapper import LawResultsWrapper as LawResultsWrapper  # as format 1 names it
from nigstats.models.wrapper import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from nigstats.models.base import UnivariateModel


def _scalar_if_constant(values: Any) -> Any:
    return np.ravel(values)[0] if np.ptp(values) == 0 else values


class LawResults(BaseResults, Generic[Frozen]):
    """A fitted model, with all that statsmodels' results have.

    Wherever a method takes new rows, `exog` may be a frame that holds the columns of every design
    by name, or the variables of every formula. Arrays go by position, so they need `exog_scale`
    and `exog_skew` beside them. Rows pass through any formula if `transform`.

    Attributes
    ----------
    boundary : {None, "normal", "inverse_gaussian"}
        The limit of the NIG family in which the supremum lies, if there is no maximum inside.
    tied_share : float
        The share of the values that are tied, if they drive the fit; otherwise 0.
    fixed_params : list of str
        The parameters that `fit_constrained` held.
    mle_retvals : dict
        `converged`, `iterations`, and the `shortfall` of `llf` from the supremum.
    """

    model: "UnivariateModel[Any]"

    def __init__(
        self,
        model: "UnivariateModel[Any]",
        estimator: Estimator,
        estimate: Estimate,
        verdict: Verdict,
        request: Request,
        use_t: bool | None,
    ) -> None:
        super().__init__(
            model,
            estimate.params[0],
            estimate.loglike,
            request,
            use_t,
            estimator.family.is_positive,
        )
        self._estimator = estimator
        self._inference: Callable[[], Linearization] | None = (
            estimate.linearize if verdict.converged else None
        )
        self._fit: Fit | None = None
        self._notes = verdict.notes
        self._kept_dist_args: tuple[Any, ...] | None = None  # see `remove_data`
        self._kappa_intervals: dict[float, Floats] = {}  # by alpha
        self.boundary = verdict.boundary
        self.tied_share = verdict.tied_share
        self.mle_settings = dict(estimator.settings)
        self.mle_retvals: dict[str, Any] = {
            "converged": verdict.converged,
            "iterations": estimate.steps,
            "shortfall": verdict.shortfall,
        }
        self.fixed_params = [model.exog_names[place] for place in np.flatnonzero(self._fixed)]
        self.df_resid = model.df_resid + len(estimator.restrictions)
        self.df_model = max(model.df_model - self._restricted_slopes(), 0.0)
        # Another fit of this model may remove its data before this one's errors are first used.
        self._fit = self.as_fit()
        if request.kind == "blocks" and self._fit.time_order is None:
            raise ValueError(NO_TIME_ORDER)
        if request.kind in named.KINDS:
            _ = self._uncertainty  # any warning belongs to the call of fit

    def _restricted_slopes(self) -> int:
        """Count the restrictions on coefficients other than the constants."""
        if not self._estimator.restrictions:
            return 0
        slopes = [~design.constant for design in self.model.designs.values()]
        places = np.flatnonzero(np.concatenate([[], *slopes]))
        return int(self._estimator.restrictions.matrix[:, places].any(axis=1).sum())

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        del state["_estimator"]
        return state | {"_inference": None, "_fit": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._estimator = Estimator.from_settings(self.model.family, self.mle_settings)

    def _compute_before_dropping_data(self) -> None:
        super()._compute_before_dropping_data()
        _ = self._spread_test
        _ = self._skew_range
        _ = self.conf_int()  # as the summary shows them
        self.model.data.ynames = self.model.endog_names
        if self._rows_differ_in_shape and self.model.endog is not None:
            self._kept_dist_args = tuple(map(_scalar_if_constant, self.dist.args))
        self._inference = self._fit = None  # they hold the data too

    @property
    def estimator(self) -> Estimator:
        """How refits are made: as the original was, but every way to the maximum is the same."""
        same = self.mle_retvals["converged"] or self._estimator.method.is_reference
        return self._estimator.reference() if same else self._estimator

    def as_fit(self) -> Fit:
        """Return the estimator, the data and the estimates."""
        if self._fit is not None:
            return self._fit
        return Fit(
            self.estimator,
            self.model.observations,
            self.params,
            self.model.labels_in_use,
            self.model.has_regressors,
        )

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return self._estimator.restrictions.free.size

    # Errors, intervals and tests

    def _measure(self) -> Uncertainty:
        fit = self.as_fit()
        if self._inference is None:
            linear = Linearization.undefined(self.params.size, fit.data.counts)
        else:
            linear = self._inference()
        found = evidence.FitEvidence.at_maximum(fit, linear)
        return choice.measure(self._request, found)

    @property
    def _fixed(self) -> Mask:
        return self._estimator.restrictions.fixed

    def _is_settled(self, matrix: Floats) -> Mask:
        return self._estimator.restrictions.settled(matrix)

    def _terms(self) -> list[wald.Term]:
        model, each_parameter = self.model, super()._terms()
        each = np.eye(self.params.size)
        terms = []
        for keyword, place in zip(model.designs, model.family.slices, strict=False):
            host = model.formula_host(keyword)
            if host is None:
                terms += each_parameter[place]
                continue
            prefix = "" if keyword == "exog" else f"{keyword.removeprefix('exog_')}_"
            for name, rows in wald.formula_terms(host, place.stop - place.start):
                terms.append((prefix + name, rows @ each[place]))
        if model.formula_host("exog") is None:
            terms += each_parameter[model.family.law_slice]
        return terms

    def conf_int(
        self, alpha: float = 0.05, method: Literal["wald", "profile"] = "wald"
    ) -> Labelled:
        """Return 1 - alpha intervals for the parameters.

        Parameters
        ----------
        alpha : float
            One minus the confidence.
        method : {"wald", "profile"}
            "wald" goes by the standard errors; for a parameter that can only be positive it
            reaches further up than down. "profile" gives the values that `compare_lr_test` does
            not reject, at some ten fits a parameter. Such an interval is open-ended, with an end
            of 0 or infinity, if it reaches the edge of the family. A kappa of 0, on that edge, has
            no standard error and gets its profile interval by either method.
        """
        if checks.option(method, "method", ("wald", "profile")) == "profile":
            self._check_likelihood_test("A profile interval", self.mle_retvals["converged"])
            return self._profile(self._for_likelihood_ratio(), alpha, ~self._fixed)
        bounds = self.model.family.intervals(self.params, self.bse, self._reference, alpha)
        if self._has_kappa_on_edge:
            bounds[-1] = self._kappa_interval(alpha)
        return bounds

    def _profile(self, uncertainty: Uncertainty, alpha: float, wanted: Mask) -> Floats:
        effects = np.hstack(
            [uncertainty.design_effects_of(row[None]) for row in uncertainty.params]
        )
        effects[~wanted] = np.nan
        critical = self._reference._replace(factor=1.0).critical(alpha)
        return profile.intervals(self.as_fit(), self.llf, self.bse, effects, critical)

    @property
    def _has_kappa_on_edge(self) -> bool:
        is_reached = bool(self.boundary) and self.mle_retvals["converged"]
        return is_reached and not self.model.family.classical and not self._fixed[-1]

    def _kappa_interval(self, alpha: float) -> Floats:
        """Return the profile interval of a kappa of 0, which has no standard error."""
        has_data = self._fit is not None or self.model.endog is not None
        if has_data and alpha not in self._kappa_intervals:
            is_kappa = np.arange(self.params.size) == self.params.size - 1
            self._kappa_intervals[alpha] = self._profile(self._uncertainty, alpha, is_kappa)[-1]
        return self._kappa_intervals.get(alpha, np.full(2, np.nan))

    def _check_likelihood_test(self, what: str, converged: bool) -> None:
        """Raise or warn unless a test from the likelihood keeps its size here."""
        if not converged:
            raise ValueError(
                f"{what} needs fits at their maxima. Use the default method, and fixed values that "
                "suit the data."
            )
        if self.model.has_regressors and few_rows.is_very_short(self.nobs, self.model.family):
            message = (
                f"{what} is too bold in so short a regression; Wald tests and intervals are not."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=3)

    def _for_likelihood_ratio(self) -> Uncertainty:
        """Return the uncertainty, with a warning if it was saved without its design effects."""
        if self._uncertainty.design_effects is None and self.cov_type in named.KINDS:
            message = (
                "The likelihood ratio ignores the robust covariance of results that an earlier "
                f"release saved. Take get_robustcov_results({self.cov_type!r}, ...) first."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=3)
        return self._uncertainty

    def _on_free_block(self, sandwich: bool) -> Floats:
        basis, data = self._estimator.restrictions.basis, self.model.observations
        scores = self.model.family.scores(self.params, data) @ basis
        outer = (scores.T * data.counts) @ scores
        if sandwich:
            classical = np.linalg.inv(basis.T @ self.hessv @ basis)
            whole = basis @ classical @ outer @ classical @ basis.T
        else:
            whole = basis @ np.linalg.inv(outer) @ basis.T
        return whole * np.nan if np.isnan(self._uncertainty.params).any() else whole

    @property
    def covjac(self) -> Floats:
        """The covariance from the outer product of the scores."""
        return self._on_free_block(sandwich=False)

    @property
    def covjhj(self) -> Floats:
        """The sandwich covariance."""
        return self._on_free_block(sandwich=True)

    # The rows' laws, residuals and predictions

    def _laws(self, rows: Data, *, with_mean: bool = True, scalar: bool = False) -> Frozen:
        """Return the frozen law of each of these rows, or that of its error."""
        family, params = self.model.family, self.params[None]
        *shapes, loc, scale = family.law_args(params, rows)
        loc = np.broadcast_to(
            loc + with_mean * family.linear_predictor(params, rows), rows.values.shape
        )
        # Arguments that all rows share stay scalars, for which the distributions are faster.
        *shapes, scale = (arg[0, 0] if arg.size == 1 else arg[0] for arg in (*shapes, scale))
        return cast(Frozen, family.distribution(*shapes, loc[0, 0] if scalar else loc[0], scale))

    @property
    def _rows_differ_in_shape(self) -> bool:
        return any(design.varies for key, design in self.model.designs.items() if key != "exog")

    @property
    def dist(self) -> Frozen:
        """The fitted law, frozen; in a regression, that of the errors.

        If the scale or the skew has regressors, it holds a law for each row's error.
        """
        if self._kept_dist_args is not None:
            return cast(Frozen, self.model.family.distribution(*self._kept_dist_args))
        if self._rows_differ_in_shape:
            return self._laws(self.model.all_rows, with_mean=False)
        return self._laws(
            self.model.average_row, with_mean=not self.model.has_regressors, scalar=True
        )

    def get_distribution(
        self,
        exog: Any = None,
        transform: bool = True,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
    ) -> Frozen:
        """Return the response's frozen law for each new row, or for each of the model's own."""
        given = {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}
        return self._laws(self._new_rows(given, transform)[0])

    @cached_property
    def _skew_range(self) -> tuple[float, float] | None:
        """The least and the greatest skewness of the model's own rows, if it has regressors."""
        design = self.model.designs.get("exog_skew")
        if design is None or not design.varies or self.model.endog is None:
            return None
        skews = self.model.observations.skew @ self.params[self.model.family.skew_slice]
        return skews.min(), skews.max()

    def _new_rows(self, given: dict[str, Any], transform: bool) -> tuple[Data, pd.Index | None]:
        """Read new rows, and warn if the law of one rules out ordinary values."""
        rows, labels = self.model.new_rows(given, transform)
        if self._skew_range is not None and any(new is not None for new in given.values()):
            skews = rows.skew @ self.params[self.model.family.skew_slice]
            doubt = prediction.doubt_of_skew(skews, self._skew_range, self.params[-1])
            if doubt:
                warnings.warn(doubt, EstimationWarning, stacklevel=3)
        return rows, labels

    @property
    def moments(self) -> pd.DataFrame:
        """The mean, std, skew and excess_kurtosis of `dist`: `estimate` and `std_err`.

        If the scale or the skew has regressors, they are those of an average row's error.
        """
        row, regression = self.model.average_row, self.model.has_regressors
        mean, variance, *shapes = self._laws(row, scalar=True).stats("mvsk")
        errors = self._uncertainty.errors(self._uncertainty.moments)
        errors[0] = 0.0 if regression else self._mean_errors(row)[0]
        estimates = [0.0 if regression else mean, np.sqrt(variance), *shapes]
        return pd.DataFrame({"estimate": estimates, "std_err": errors}, list(MOMENTS))

    @property
    def fittedvalues(self) -> Labelled:
        """The fitted mean of each row."""
        return self.model.family.means(self.params, self.model.all_rows)

    @property
    def resid(self) -> Labelled:
        """The observations less their fitted means."""
        return self.model.all_rows.values[0] - self.fittedvalues

    @property
    @np.errstate(all="ignore")
    def resid_pearson(self) -> Labelled:
        """The residuals over their fitted standard deviations."""
        return self.resid / self.dist.std()

    @property
    def resid_quantile(self) -> Labelled:
        """The normal quantile of each value's fitted cdf: standard normal if the model holds."""
        laws, values = self.get_distribution(), self.model.endog
        below = laws.logcdf(values)
        if below.max() < -1e-3:
            return special.ndtri_exp(below)
        # Each value is measured from the nearer tail, where probabilities keep their digits.
        return np.where(
            below < -1e-3, special.ndtri_exp(below), -special.ndtri_exp(laws.logsf(values))
        )

    def predict(self, exog: Any = None, transform: bool = True) -> Labelled:
        """Return the mean of each new row, or of each of the model's own."""
        rows, labels = self.model.new_rows({"exog": exog}, transform, mean_only=True)
        means = self.model.family.means(self.params, rows)
        return means if exog is None or labels is None else pd.Series(means, labels)

    def _mean_errors(self, rows: Data) -> Floats:
        uncertainty = self._uncertainty
        if rows.mean is None:
            return np.full(rows.values.size, uncertainty.errors(uncertainty.moments[0]))
        return uncertainty.errors(rows.mean @ uncertainty.params[self.model.family.mean_slice])

    def get_prediction(
        self,
        exog: Any = None,
        transform: bool = True,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
    ) -> Prediction:
        """Return `predict` with standard errors, and intervals for the mean and for a new value."""
        given = {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}
        rows, labels = self._new_rows(given, transform)
        laws = self._laws(rows, with_mean=False) if self._rows_differ_in_shape else self.dist
        means = self.model.family.means(self.params, rows)
        errors = self._mean_errors(rows)
        return Prediction(means, errors, labels, laws, self.model.family, self._reference)

    # The fit as a whole

    @cached_property
    def llnull(self) -> float:
        """The log-likelihood of the same law without regressors or restrictions."""
        data = self.model.observations
        family = type(self.model)(data.values[0], freq_weights=data.weights).family
        estimate, _ = Estimator.unrestricted(family).estimate_and_judge(
            Data(data.values, weights=data.weights)
        )
        return estimate.loglike

    @np.errstate(all="ignore")
    def pseudo_rsquared(self, kind: Literal["cs", "mcf"] = "cs") -> float:
        """Return Cox and Snell's R-squared, or McFadden's, which depends on the data's units."""
        if checks.option(kind, "kind", ("cs", "mcf")) == "mcf":
            return 1 - self.llf / self.llnull
        return float(-np.expm1(2 * (self.llnull - self.llf) / self.nobs))

    def get_robustcov_results(
        self, cov_type: str | None = "HC1", use_t: bool | None = None, **cov_kwds: Any
    ) -> Self:
        """Return these results with another covariance; see the model's `fit`."""
        model = self.model
        request = model.request(cov_type, cov_kwds)
        estimate, verdict = self._estimator.estimate_and_judge(model.observations)
        return wrapped(type(self)(model, self._estimator, estimate, verdict, request, use_t))

    def compare_lr_test(self, restricted: "LawResults[Any]") -> ChiSquareTest:
        """Test a special case of this model, fitted to the same data, by the likelihood ratio.

        The test allows for whatever this fit's standard errors do, such as clustering: twice the
        gain in log-likelihood is divided by how much those errors' variance exceeds the Hessian's
        in the tested directions. A normal model lies on the NIG family's edge, so against one the
        p-value is the mean of those with df and df - 1 degrees of freedom.

        Returns
        -------
        statistic, pvalue, df
        """
        if not hasattr(restricted, "as_fit"):
            raise ValueError(
                "The argument must be a special case of this model. For OLS, use NormalModel."
            )
        if self.nobs != restricted.nobs:
            raise ValueError(
                "The two fits are to different data or weights. Fit both to the same rows."
            )
        mine, theirs = self.estimator, restricted.estimator
        if self.endog is not None and restricted.endog is not None:
            coefficients = nesting.coefficients_by_designs(self.as_fit(), restricted.as_fit())
        else:
            coefficients = nesting.coefficients_by_names(
                mine, self.model.exog_names, theirs, restricted.model.exog_names
            )
        converged = self.mle_retvals["converged"] and restricted.mle_retvals["converged"]
        self._check_likelihood_test("The likelihood-ratio test", converged)

        gain = self.llf - restricted.llf
        uncertainty = self._for_likelihood_ratio()
        df = nesting.degrees_of_freedom(mine, theirs, gain)
        tested = nesting.tested_jacobian(mine, theirs, coefficients, uncertainty)
        return likelihood_tests.likelihood_ratio(
            gain,
            df,
            uncertainty.design_effects_of(tested),
            likelihood_tests.df_of_variance(uncertainty, tested, self.use_t),
            at_edge=nesting.is_at_edge(mine, theirs),
        )

    def score_test(self) -> ChiSquareTest:
        """Test the restrictions of a constrained fit by the score, without fitting the full model.

        The test uses Fisher's expected information. It is robust in the way that the fit's
        `cov_type` asked for and, if none was named, in the way that the data call for.

        Returns
        -------
        statistic, pvalue, df
        """
        if not self.estimator.restrictions:
            raise ValueError("This fit has no restrictions to test. Use fit_constrained first.")
        self._check_likelihood_test("The score test", self.mle_retvals["converged"])
        fit = self.as_fit()
        if self._named_kind == "cluster" and self._groups is None:
            raise ValueError("These results have not kept their clusters. Fit the model anew.")
        return likelihood_tests.score(
            fit,
            self._request,
            self._use_t,
            on_edge=bool(self.boundary),
        )

    @cached_property
    @np.errstate(all="ignore")
    def _spread_test(self) -> ChiSquareTest | None:
        model = self.model
        if model.endog is None or not (model.k_exog and model.designs["exog"].varies):
            return None
        data, used = model.observations, model.in_use
        regressors = model.exog[used][:, ~model.designs["exog"].constant]
        sizes = abs(self.resid_pearson[used])
        has_spread = 0 < sizes.sum() < np.inf
        return spread(sizes, regressors, data.counts) if has_spread else None

    def summary(
        self,
        yname: str | None = None,
        xname: Sequence[str] | None = None,
        title: str | None = None,
        alpha: float = 0.05,
    ) -> TableSummary:
        """Return the tables of the fit, with 1 - alpha intervals, and notes on how it ended.

        A regression's notes test whether the spread depends on the mean's regressors.
        """
        return summarize(self, self._notes, self._spread_test, yname, xname, title, alpha)

    def bootstrap(
        self,
        nrep: int = 100,
        method: str | None = None,
        disp: bool = False,
        store: bool = True,
        rng: Seed = None,
        *,
        block_size: int | None = None,
        workers: Workers = 1,
    ) -> tuple[Floats, Floats, Floats]:
        """Refit resamples of the rows, the way the original was fitted.

        A resample is made of runs of `block_size` consecutive rows. By default they are as long as
        the runs of `cov_type="blocks"` if the fit has those errors, and otherwise single rows.
        `method` and `disp` are statsmodels' arguments, and change nothing:
        the replicates always use the original's estimator, and a slow job shows a progress bar.

        Returns
        -------
        mean, std : ndarray
            Of each parameter; NaN for alpha, beta, mu and delta if any resample lies on the edge,
            where they have no finite value.
        replicates : ndarray
            A row for each resample, NaN if it has no estimate; kept as `bootstrap_results` if
            `store`.
        """
        if block_size is None:
            block_size = self.nobs // self._request.n_blocks if self.cov_type == "blocks" else 1
        size = checks.count(block_size, "block_size", most=max(self.nobs // 2, 1))
        found = bootstrap(self.as_fit(), checks.count(nrep, "nrep"), size, rng, workers)
        if store:
            self.bootstrap_results = found[2]
        return found

    def goodness_of_fit(
        self,
        n_mc_samples: int = 999,
        rng: Seed = None,
        *,
        bins: int | None = None,
        workers: Workers = 1,
    ) -> pd.DataFrame:
        """Test whether each row follows its fitted law.

        Parameters
        ----------
        n_mc_samples : int
            Samples drawn from the fitted model. Each is refitted as the original was, so the
            p-values allow for estimation. They assume independent observations.
        rng : int or Generator, optional
            The seed.
        bins : int, optional
            The chi-square test's equal-probability bins; 2 n**0.4 by default.
        workers : int or map-like callable
            Processes (-1 for all cores), or a `map` such as an executor's.

        Returns
        -------
        DataFrame
            `statistic` and `pvalue` for anderson_darling, cramer_von_mises, kolmogorov_smirnov,
            chi_square and, for the normal model, jarque_bera.

        Warns
        -----
        statsmodels.tools.sm_exceptions.InvalidTestWarning
            If the rows depend on those before them, which makes the p-values too small.
        """
        fit, count = self.as_fit(), checks.count(n_mc_samples, "n_mc_samples")
        table = goodness.goodness_of_fit(fit, count, bins, rng, workers)
        if (dependence := evidence.dependence_of(fit)).found:
            message = (
                f"{descriptions.symptom(dependence)}, and these tests cannot allow for that, so "
                "their p-values are too small. To test the law's shape alone, divide the values "
                "by their volatility first, as in an arch fit's std_resid."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=2)
        return table

    def risk(
        self,
        levels: ArrayLike = (0.975, 0.99),
        horizons: ArrayLike = (1,),
        *,
        exog: Any = None,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
        transform: bool = True,
        alpha: float = 0.05,
        n_blocks: int | None = None,
    ) -> pd.DataFrame:
        """Tabulate the response's value at risk and expected shortfall, as positive losses.

        Without regressors these are long-run figures; `nigstats.forecast` gives tomorrow's.

        Parameters
        ----------
        levels : array_like
            Confidence levels, such as 0.99.
        horizons : array_like
            Numbers of periods; the law of their sum is exact if the periods are independent.
        exog, exog_scale, exog_skew, transform
            The rows at which a regression's risk is wanted.
        alpha : float
            The intervals have confidence 1 - alpha.
        n_blocks : int, optional
            The intervals come from refits that each leave out a part of the rows. By default the
            parts are 8 runs of consecutive rows, which allows for clustering. They are the fit's
            clusters if it has any, and are dealt at random if 1,000 rows or more show no
            dependence. With `n_blocks` they are that many runs.

        Returns
        -------
        DataFrame
            By ([row,] level, horizon): var, var_lower, var_upper, es, es_lower, es_upper.

        Raises
        ------
        ValueError
            If the data show no losses, if ties drive the fit, or if a regression lacks `exog`.
        """
        model, cases = self.model, indices.risk_cases(levels, horizons)
        if not isinstance(model.family.distribution, SummableDropIn):
            raise ValueError("risk() is for the NIG and normal models. Use the methods of .dist.")
        fit, given = self.as_fit(), {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}
        if price_levels.lack_losses(fit.data.values[0], is_series=fit.time_order is not None):
            raise ValueError(f"The data {price_levels.LACK_LOSSES}")
        # Results of the first format were saved before ties were looked for.
        tied = (
            fit.estimator.estimate(fit.data).verdict().tied_share
            if np.isnan(self.tied_share)
            else self.tied_share
        )
        if tied:
            raise ValueError(ties.note(tied))
        alpha = checks.significance(alpha)
        fit, deletion = risk_intervals.plan(fit, self._request, n_blocks)
        if all(rows is None for rows in given.values()):
            if model.has_regressors:
                raise ValueError(
                    "A regression's risk depends on its regressors. Pass the rows as in "
                    "risk(exog=frame.tail(1)); the errors' own risk is dist.value_at_risk(level)."
                )
            table = risk_intervals.risk(fit, deletion, model.average_row, cases, alpha)
            return pd.DataFrame(table, cases, risk_intervals.COLUMNS)
        rows, labels = self._new_rows(given, transform)
        labels = pd.RangeIndex(rows.values.size) if labels is None else labels
        table = risk_intervals.risk(fit, deletion, rows, cases, alpha)
        return pd.DataFrame(table, indices.crossed(labels, cases, "row"), risk_intervals.COLUMNS)

    def _plotted(self, label: str | None, color: str | None) -> plots.Subject:
        """Return values that should follow one law, with that law."""
        model, used = self.model, self.model.in_use
        laws: dict[str, FrozenLaw]
        if self._rows_differ_in_shape:
            values, laws, name = self.resid_quantile, {"normal": norm()}, "quantile residual"
        else:
            values = self.resid if model.has_regressors else model.all_rows.values[0]
            name = "residual" if model.has_regressors else str(model.endog_names)
            laws = {model.family.label: self.dist}
        sample = Ordered.of(values[used], model.observations.weights)
        return plots.Subject(sample, laws, name, label, color)

    def plot_density(
        self,
        ax: "Axes | None" = None,
        log: bool = False,
        *,
        bins: int | ArrayLike | None = None,
        label: str | None = None,
        color: str | None = None,
    ) -> "Figure":
        """Lay the fitted density over a histogram, on a linear or a log axis.

        Give each fit a `label`, and if you like a `color`, to overlay several on one `ax`. A
        regression's plots show its residuals or, if its rows differ in scale or skew,
        `resid_quantile` against the standard normal law.
        """
        return plots.density(self._plotted(label, color), ax, log, bins)

    def plot_pp(
        self, ax: "Axes | None" = None, *, label: str | None = None, color: str | None = None
    ) -> "Figure":
        """Plot how far fitted probabilities lie from the sample's: misfit in the centre."""
        return plots.pp(self._plotted(label, color), ax)

    def plot_qq(
        self, ax: "Axes | None" = None, *, label: str | None = None, color: str | None = None
    ) -> "Figure":
        """Plot sample against fitted quantiles, which shows misfit in the tails."""
        return plots.qq(self._plotted(label, color), ax)

    def plot_diagnostics(
        self,
        fig: "Figure | None" = None,
        *,
        bins: int | ArrayLike | None = None,
        label: str | None = None,
        color: str | None = None,
    ) -> "Figure":
        """Draw the density on both axes, the PP plot and the QQ plot; again on `fig` to overlay."""
        return plots.panels(self._plotted(label, color), fig, bins)
