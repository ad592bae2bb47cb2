"""The results of every univariate model."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, Unpack, cast, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import EstimationWarning, InvalidTestWarning
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._estimation.sample import Data
from nigstats._estimation.verdict import Verdict
from nigstats._report import indices
from nigstats._report.tables import TableSummary
from nigstats._types import Floats, Indices, Labelled, Mask, Seed
from nigstats.diagnostics import plots
from nigstats.diagnostics.ordered import Ordered
from nigstats.distributions.base import SummableDropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.distributions.normal import norm
from nigstats.models import prediction
from nigstats.models._covariance import choice, few_rows, named
from nigstats.models._covariance.evidence import FitEvidence, dependence_of
from nigstats.models._covariance.request import (
    NO_MEMBERS,
    NO_TIME_ORDER,
    CovOptions,
    CovType,
    Request,
)
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._design.dataset import Dataset
from nigstats.models._family.base import Family, as_scalar_or_row
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.linearization import MOMENTS, Linearization
from nigstats.models._family.residuals import quantile_residuals, weighted_quantile_residuals
from nigstats.models._fitting.estimator import Estimator
from nigstats.models._fitting.fit import Fit
from nigstats.models._inference import (
    goodness,
    likelihood_tests,
    nesting,
    profile,
    risk_intervals,
    spread_test,
    wald,
)
from nigstats.models._inference.bootstrap import bootstrap
from nigstats.models._statsmodels.results import BaseResults
from nigstats.models._summary import summarize
from nigstats.models.hypotheses import ChiSquareTest
from nigstats.models.prediction import Prediction
from nigstats.models.wrapper import LawResultsWrapper as LawResultsWrapper  # as format 1 names it
from nigstats.models.wrapper import unwrapped, wrapped

if TYPE_CHECKING:
    from nigstats.models.base import UnivariateModel


IntervalMethod = Literal["wald", "profile"]
RSquaredKind = Literal["cs", "mcf"]


class LawResults[Frozen: FrozenLaw](BaseResults):
    """A fitted model, with all that statsmodels' results have.

    Wherever a method takes new rows, `exog` may be a frame that holds the columns of every design
    by name, or the variables of every formula. Arrays go by position, so they need `exog_scale`
    and `exog_skew` beside them. Rows pass through any formula if `transform`.

    Attributes
    ----------
    boundary : {None, "normal", "inverse_gaussian", "no_mean"}
        The limit of the NIG family in which the supremum lies, if there is no maximum inside. The
        last, a tail too heavy to have a mean, is possible only with censoring.
    tied_share : float
        The share of the values that are tied, if they drive the fit; otherwise 0.
    fixed_params : list of str
        The parameters that `fit_constrained` held.
    mle_retvals : dict
        `converged`, `iterations`, and the `shortfall` of `llf` from the supremum.
    """

    model: UnivariateModel[Any]

    def __init__(
        self,
        model: "UnivariateModel[Any]",  # noqa: UP037 - or inspect.signature would fail
        estimator: Estimator,
        estimate: Estimate,
        verdict: Verdict,
        request: Request,
        use_t: bool | None,
    ) -> None:
        family = estimator.family
        untested = family.is_positive | family.profiled(is_censored=model._dataset.is_censored)
        super().__init__(model, estimate.params[0], estimate.loglike, request, use_t, untested)
        self.boundary = verdict.boundary
        self.tied_share = verdict.tied_share
        self.mle_settings = dict(estimator.settings)
        self.mle_retvals: dict[str, Any] = {
            "converged": verdict.converged,
            "iterations": estimate.steps,
            "shortfall": verdict.shortfall,
        }
        self._notes = verdict.notes
        self._estimator = estimator
        self.fixed_params = [model.exog_names[i] for i in np.flatnonzero(self._fixed)]
        self.df_resid = model.df_resid + len(estimator.restrictions)
        self.df_model = max(model.df_model - self._count_restricted_slopes(), 0.0)

        # These two hold the data, which another fit of this model may remove from it.
        self._fit: Fit | None = self._fit_from_model()
        self._linearize = estimate.linearize if verdict.converged else None
        # These two stand in for the data after `remove_data`.
        self._kept_dist_args: tuple[ArrayLike, ...] | None = None
        self._kept_profiles: dict[float, Floats] = {}  # by alpha

        if request.kind == "blocks" and self._fit.time_order is None:
            raise ValueError(NO_TIME_ORDER)
        if request.kind == "panel" and self._fit.members is None:
            raise ValueError(NO_MEMBERS)
        if request.kind in named.KINDS:
            _ = self._uncertainty  # any warning belongs to the call of fit

    @property
    def _family(self) -> Family:
        return self._estimator.family

    @property
    def _dataset(self) -> Dataset:
        return self.model._dataset

    @property
    def _converged(self) -> bool:
        return self.mle_retvals["converged"]

    def _fit_from_model(self) -> Fit:
        # Refits are made as the original was, but every way to the maximum is the same.
        estimator = self._estimator
        if self._converged or estimator.method.is_reference:
            estimator = estimator.reference()
        dataset = self._dataset
        return Fit(
            estimator,
            dataset.observations,
            self.params,
            dataset.labels_in_use,
            dataset.has_regressors,
        )

    def _as_fit(self) -> Fit:
        """Return the estimator, the data and the estimates; raise if the data are gone."""
        return self._fit_from_model() if self._fit is None else self._fit

    def _count_restricted_slopes(self) -> int:
        """Count the restrictions on coefficients other than the constants."""
        restrictions = self._estimator.restrictions
        if not (restrictions and self._dataset.designs):
            return 0
        is_slope = np.concatenate([~design.constant for design in self._dataset.designs.values()])
        on_slopes = restrictions.matrix[:, np.flatnonzero(is_slope)]
        return int(on_slopes.any(axis=1).sum())

    @property
    def df_modelwc(self) -> int:
        """The number of estimated parameters, which AIC and BIC count."""
        return self._estimator.restrictions.free.size

    # Saving

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        for name in ("_estimator", "_fit", "_linearize"):
            del state[name]
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._estimator = Estimator.from_settings(self.model._family, self.mle_settings)
        self._fit = self._linearize = None

    def _compute_before_dropping_data(self) -> None:
        super()._compute_before_dropping_data()
        _ = self._spread_test
        _ = self._skew_range
        _ = self.conf_int()  # as the summary shows them
        if self._dataset.has_shape_regressors and self._dataset.rows is not None:
            self._kept_dist_args = tuple(_scalar_if_constant(arg) for arg in self.dist.args)
        self._fit = self._linearize = None

    # Errors and intervals

    def _measure(self) -> Uncertainty:
        fit = self._as_fit()
        if self._linearize is None:
            linear = Linearization.undefined(self.params.size, fit.data.counts)
        else:
            linear = self._linearize()
        uncertainty = choice.measure(self._request, FitEvidence.at_maximum(fit, linear))
        if self.boundary and self._dataset.is_censored:
            # Errors on a boundary take its tails for granted, which censored data cannot show.
            return replace(uncertainty, moments=np.full_like(uncertainty.moments, np.nan))
        return uncertainty

    @property
    def _fixed(self) -> Mask:
        return self._estimator.restrictions.fixed

    def _is_settled(self, matrix: Floats) -> Mask:
        return self._estimator.restrictions.settled(matrix)

    def _terms(self) -> list[wald.Term]:
        return wald.model_terms(self._dataset, self._family, each_parameter=super()._terms())

    def conf_int(self, alpha: float = 0.05, method: IntervalMethod | None = None) -> Labelled:
        """Return 1 - alpha intervals for the parameters.

        Parameters
        ----------
        alpha : float
            One minus the confidence.
        method : {"wald", "profile"}, optional
            "wald" goes by the standard errors; for a parameter that can only be positive it
            reaches further up than down. "profile" gives the values that `compare_lr_test` does
            not reject, at some ten fits a parameter. Such an interval is open-ended, with an end
            of 0 or infinity, if it reaches the edge of the family. The default is "wald", except
            for alpha, beta, mu and delta in a fit to censored data. A kappa of 0, on the edge, has
            no standard error and gets its profile interval by either method.
        """
        if method is not None:
            checks.option(method, "method", get_args(IntervalMethod))
        if method == "profile":
            self._check_likelihood_test("A profile interval", self._converged)
            self._check_design_effects()
            wanted = ~self._fixed
            if self.boundary == "no_mean":  # then a regression's constant has no meaning
                wanted &= np.isfinite(self.bse) | self._profiled
            return self._profile_intervals(alpha, wanted)

        bounds = self._family.intervals(self.params, self.bse, self._reference, alpha)
        if self._profiled.any() and (method is None or self._has_kappa_on_edge):
            bounds[self._profiled] = self._default_profiles(alpha)
        return bounds

    def _profile_intervals(self, alpha: float, wanted: Mask) -> Floats:
        critical = self._reference._replace(factor=1.0).critical(alpha)
        return profile.intervals(self._as_fit(), self.llf, self._uncertainty, critical, wanted)

    @property
    def _has_kappa_on_edge(self) -> bool:
        return not self._family.classical and bool(self.boundary)

    @property
    def _profiled(self) -> Mask:
        """Marks the parameters whose default intervals come from the profile likelihood."""
        marked = self._family.profiled(is_censored=self._dataset.is_censored)
        marked[-1] |= self._has_kappa_on_edge
        return marked & ~self._fixed & self._converged

    def _default_profiles(self, alpha: float) -> Floats | float:
        """Return their intervals, which are kept, since they cannot be found without the data."""
        if alpha in self._kept_profiles:
            return self._kept_profiles[alpha]
        if self._fit is None and self._dataset.rows is None:
            message = (
                "Profile intervals need the data, so those at this alpha are NaN. Call "
                f"conf_int({alpha}) before remove_data(), and they are kept."
            )
            warnings.warn(message, EstimationWarning, stacklevel=4)
            return np.nan
        bounds = self._profile_intervals(alpha, wanted=self._profiled)
        self._kept_profiles[alpha] = bounds[self._profiled]
        return self._kept_profiles[alpha]

    @property
    def covjac(self) -> Floats:
        """The covariance from the outer product of the scores."""
        return self._for_all_params(np.linalg.inv(self._outer_product_of_scores()))

    @property
    def covjhj(self) -> Floats:
        """The sandwich covariance."""
        basis = self._estimator.restrictions.basis
        inverse_hessian = np.linalg.inv(basis.T @ self.hessv @ basis)
        sandwich = inverse_hessian @ self._outer_product_of_scores() @ inverse_hessian
        return self._for_all_params(sandwich)

    def _outer_product_of_scores(self) -> Floats:
        """Return that of the free parameters."""
        data = self._dataset.observations
        scores = self._family.scores(self.params, data) @ self._estimator.restrictions.basis
        return (scores.T * data.counts) @ scores

    def _for_all_params(self, covariance: Floats) -> Floats:
        """Expand a covariance of the free parameters; it is NaN if any has no error."""
        basis = self._estimator.restrictions.basis
        if np.isnan(self._uncertainty.params).any():
            return np.full((len(basis), len(basis)), np.nan)
        return basis @ covariance @ basis.T

    def get_robustcov_results(
        self,
        cov_type: CovType | None = "HC1",
        use_t: bool | None = None,
        **cov_kwds: Unpack[CovOptions],
    ) -> Self:
        """Return these results with another covariance; see the model's `fit`."""
        request = self.model._request(cov_type, cov_kwds)
        estimate, verdict = self._estimator.estimate_and_judge(self._dataset.observations)
        return wrapped(type(self)(self.model, self._estimator, estimate, verdict, request, use_t))

    # The rows' laws, residuals and predictions

    def _laws(self, rows: Data, *, with_mean: bool = True, one_law: bool = False) -> Frozen:
        """Return the frozen law of each of these rows, or that of its error.

        With `one_law` there is one row, and the law is not an array of laws.
        """
        params = self.params[None]
        *shapes, loc, scale = self._family.law_args(params, rows)
        if with_mean:
            loc = loc + self._family.linear_predictor(params, rows)
        locs = np.broadcast_to(loc, rows.values.shape)[0]
        shape_args = [as_scalar_or_row(shape) for shape in shapes]
        law = self._family.distribution(
            *shape_args, locs[0] if one_law else locs, as_scalar_or_row(scale)
        )
        return cast(Frozen, law)

    @property
    def dist(self) -> Frozen:
        """The fitted law, frozen; in a regression, that of the errors.

        If the scale or the skew has regressors, it holds a law for each row's error.
        """
        if self._kept_dist_args is not None:
            return cast(Frozen, self._family.distribution(*self._kept_dist_args))
        dataset = self._dataset
        if dataset.has_shape_regressors:
            return self._laws(dataset.all_rows, with_mean=False)
        return self._laws(dataset.average_row, with_mean=not dataset.has_regressors, one_law=True)

    def get_distribution(
        self,
        exog: Any = None,
        transform: bool = True,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
    ) -> Frozen:
        """Return the response's frozen law for each new row, or for each of the model's own."""
        rows, _ = self._new_rows(exog, exog_scale, exog_skew, transform)
        return self._laws(rows)

    def _skewness(self, rows: Data) -> Floats:
        return rows.skew @ self.params[self._family.skew_slice]

    @cached_property
    def _skew_range(self) -> tuple[float, float] | None:
        """The least and the greatest skewness of the model's own rows, if it has regressors."""
        if not self._dataset.varies("exog_skew") or self._dataset.rows is None:
            return None
        skewness = self._skewness(self._dataset.observations)
        return float(skewness.min()), float(skewness.max())

    def _new_rows(
        self, exog: object, exog_scale: object, exog_skew: object, transform: bool
    ) -> tuple[Data, pd.Index | None]:
        """Read new rows, and warn if the law of one rules out ordinary values."""
        arguments = {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}
        rows, labels = self._dataset.new_rows(arguments, transform)
        are_new = any(argument is not None for argument in arguments.values())
        if are_new and self._skew_range is not None:
            kappa = self.params[-1]
            doubt = prediction.doubt_of_skew(self._skewness(rows), self._skew_range, kappa)
            if doubt:
                warnings.warn(doubt, EstimationWarning, stacklevel=3)
        return rows, labels

    @property
    def moments(self) -> pd.DataFrame:
        """The mean, std, skew and excess_kurtosis of `dist`: `estimate` and `std_err`.

        If the scale or the skew has regressors, they are those of an average row's error.
        """
        row = self._dataset.average_row
        mean, variance, skew, kurtosis = self._laws(row, one_law=True).stats("mvsk")
        errors = self._uncertainty.errors(self._uncertainty.moments)
        if self._dataset.has_regressors and self._family.is_regression:  # the errors' mean is 0
            mean = errors[0] = 0.0
        else:
            errors[0] = self._errors_of_means(row)[0]
        estimates = [mean, np.sqrt(variance), skew, kurtosis]
        return pd.DataFrame({"estimate": estimates, "std_err": errors}, list(MOMENTS))

    @property
    def fittedvalues(self) -> Labelled:
        """The fitted mean of each row."""
        return self._family.means(self.params, self._dataset.all_rows)

    @property
    def resid(self) -> Labelled:
        """The recorded values less their fitted means; for a censored row, that is a bound."""
        return self._dataset.all_rows.values[0] - self.fittedvalues

    @property
    @np.errstate(all="ignore")
    def resid_pearson(self) -> Labelled:
        """The residuals over their fitted standard deviations."""
        return self.resid / self.dist.std()

    @property
    def resid_quantile(self) -> Labelled:
        """The normal quantile of each value's fitted cdf: standard normal if the model holds.

        A censored row's is drawn at random, with a fixed seed, within what its limit allows.
        """
        return quantile_residuals(self._family, self.params, self._dataset.all_rows)

    def predict(self, exog: Any = None, transform: bool = True) -> Labelled:
        """Return the mean of each new row, or of each of the model's own."""
        rows, labels = self._dataset.new_rows({"exog": exog}, transform, mean_only=True)
        means = self._family.means(self.params, rows)
        if exog is None or labels is None:
            return means
        return pd.Series(means, labels)

    def _errors_of_means(self, rows: Data) -> Floats:
        uncertainty = self._uncertainty
        jacobian = self._family.mean_jacobian(
            self.params, rows, uncertainty.params, uncertainty.moments
        )
        return uncertainty.errors(jacobian)

    def get_prediction(
        self,
        exog: Any = None,
        transform: bool = True,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
    ) -> Prediction:
        """Return `predict` with standard errors, and intervals for the mean and for a new value."""
        rows, labels = self._new_rows(exog, exog_scale, exog_skew, transform)
        if self._dataset.has_shape_regressors:
            error_laws = self._laws(rows, with_mean=False)
        else:
            error_laws = self.dist
        means = self._family.means(self.params, rows)
        errors = self._errors_of_means(rows)
        return Prediction(means, errors, labels, error_laws, self._family, self._reference)

    # Tests, and the fit as a whole

    @cached_property
    def llnull(self) -> float:
        """The log-likelihood of the same law without regressors or restrictions."""
        data = self._dataset.observations
        without_regressors = data._replace(mean=None, scale=None, skew=None)
        family = self.model._make_family((0, 0, 0))
        estimate, _ = Estimator.unrestricted(family).estimate_and_judge(without_regressors)
        return estimate.loglike

    @np.errstate(all="ignore")
    def pseudo_rsquared(self, kind: RSquaredKind = "cs") -> float:
        """Return Cox and Snell's R-squared, or McFadden's, which depends on the data's units."""
        if checks.option(kind, "kind", get_args(RSquaredKind)) == "mcf":
            return 1 - self.llf / self.llnull
        return float(-np.expm1(2 * (self.llnull - self.llf) / self.nobs))

    def _check_likelihood_test(self, what: str, converged: bool) -> None:
        """Raise or warn unless a test from the likelihood keeps its size here."""
        if not converged:
            raise ValueError(
                f"{what} needs fits at their maxima. Use the default method, and fixed values that "
                "suit the data."
            )
        if self._dataset.has_regressors and few_rows.is_very_short(self.nobs, self._family):
            message = (
                f"{what} is too bold in so short a regression; Wald tests and intervals are not."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=3)

    def _check_has_mean(self, what: str, remedy: str) -> None:
        if self.boundary == "no_mean":
            raise ValueError(
                f"{what} needs a law with a mean, and these data cannot tell how heavy their "
                f"censored tail is. Use {remedy}."
            )

    def _check_design_effects(self) -> None:
        """Warn if robust errors were saved without what a likelihood ratio needs of them."""
        if self._uncertainty.design_effects is None and self.cov_type in named.KINDS:
            message = (
                "The likelihood ratio ignores the robust covariance of results that an earlier "
                f"release saved. Take get_robustcov_results({self.cov_type!r}, ...) first."
            )
            warnings.warn(message, InvalidTestWarning, stacklevel=3)

    def compare_lr_test(self, restricted: LawResults[Any]) -> ChiSquareTest:
        """Test a special case of this model, fitted to the same data, by the likelihood ratio.

        The test allows for whatever this fit's standard errors do, such as clustering: twice the
        gain in log-likelihood is divided by how much those errors' variance exceeds the Hessian's
        in the tested directions. A normal model lies on the NIG family's edge, so against one the
        p-value is the mean of those with df and df - 1 degrees of freedom.

        Returns
        -------
        statistic, pvalue, df
        """
        restricted = unwrapped(restricted)
        if not isinstance(restricted, LawResults):
            raise ValueError(
                "The argument must be a special case of this model. For OLS, use NormalModel."
            )
        if self.nobs != restricted.nobs:
            raise ValueError(nesting.DIFFERENT_DATA)
        full = self._estimator
        special_case = restricted._estimator
        if self.endog is not None and restricted.endog is not None:
            coefficients = nesting.coefficients_by_designs(self._as_fit(), restricted._as_fit())
        else:
            coefficients = nesting.coefficients_by_names(
                full, self.model.exog_names, special_case, restricted.model.exog_names
            )
        both_converged = self._converged and restricted._converged
        self._check_likelihood_test("The likelihood-ratio test", both_converged)
        self._check_design_effects()

        gain = self.llf - restricted.llf
        df = nesting.degrees_of_freedom(full, special_case, gain)
        tested = nesting.tested_jacobian(full, special_case, coefficients, self._uncertainty)
        return likelihood_tests.likelihood_ratio(
            gain,
            df,
            design_effects=self._uncertainty.design_effects_of(tested),
            df_denom=likelihood_tests.df_of_variance(self._uncertainty, tested, self.use_t),
            at_edge=nesting.is_at_edge(full, special_case),
        )

    def score_test(self) -> ChiSquareTest:
        """Test the restrictions of a constrained fit by the score, without fitting the full model.

        The test uses Fisher's expected information. It is robust in the way that the fit's
        `cov_type` asked for and, if none was named, in the way that the data call for.

        Returns
        -------
        statistic, pvalue, df
        """
        if not self._estimator.restrictions:
            raise ValueError("This fit has no restrictions to test. Use fit_constrained first.")
        self._check_likelihood_test("The score test", self._converged)
        self._check_has_mean("The score test", "compare_lr_test")
        fit = self._as_fit()
        if self._named_kind == "cluster" and self._groups is None:
            raise ValueError("These results have not kept their clusters. Fit the model anew.")
        return likelihood_tests.score(fit, self._request, self._use_t, on_edge=bool(self.boundary))

    @cached_property
    def _spread_test(self) -> ChiSquareTest | None:
        dataset = self._dataset
        if dataset.rows is None or not (self._family.is_regression and dataset.varies("exog")):
            return None
        # The distance to a limit follows the regressors, so it says nothing of the spread.
        residuals = self.resid_quantile if dataset.is_censored else self.resid_pearson
        return spread_test.on_mean_regressors(dataset, residuals)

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
        return summarize(self, yname, xname, title, alpha)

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

        A resample is made of blocks of `block_size` adjacent rows. By default it is made of what
        the fit's errors take as independent: clusters, a panel's members, the blocks of
        `cov_type="blocks"`, or else single rows. Clusters are not drawn whole if one has a dummy
        of its own. `method` and `disp` are statsmodels' arguments, and change nothing: the
        replicates always use the original's estimator, and a slow job shows a progress bar.

        Returns
        -------
        mean, std : ndarray
            Of each parameter; NaN for alpha, beta, mu and delta if any resample lies on the edge,
            where they have no finite value.
        replicates : ndarray
            A row for each resample, NaN if it has no estimate; kept as `bootstrap_results` if
            `store`.
        """
        fit = self._as_fit()
        clusters = None
        if block_size is None:
            clusters = self._independent_clusters()
            may_have_blocks = self.cov_type in ("blocks", "panel") and fit.time_order is not None
            has_blocks = may_have_blocks and clusters is None
            block_size = self.nobs // self._request.n_blocks if has_blocks else 1
        block_size = checks.count(block_size, "block_size", most=max(self.nobs // 2, 1))
        nrep = checks.count(nrep, "nrep")
        mean, std, replicates = bootstrap(fit, nrep, block_size, clusters, rng, workers)
        if store:
            self.bootstrap_results = replicates
        return mean, std, replicates

    def _independent_clusters(self) -> Indices | None:
        """Return the number of each row's cluster, if refits should keep clusters whole.

        Where the rows depend on each other in two ways, the way with fewer groups is followed.
        """
        fit = self._as_fit()
        if self._groups is not None:
            clusters = self._groups[self._groups.max(axis=1).argmin()]
        elif fit.members is not None and self.cov_type == "panel" and not dependence_of(fit).found:
            clusters = fit.members
        else:
            return None
        return clusters if fit.can_do_without_any(clusters) else None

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
        fit = self._as_fit()
        n_mc_samples = checks.count(n_mc_samples, "n_mc_samples")
        return goodness.goodness_of_fit(fit, n_mc_samples, bins, rng, workers)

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
            parts are 8 blocks of consecutive rows, which allows for clustering. They are the fit's
            clusters or a panel's members if its errors go by those, and are dealt at random if
            a series of 1,000 rows or more shows no dependence. With `n_blocks` they are that many
            blocks.

        Returns
        -------
        DataFrame
            By ([row,] level, horizon): var, var_lower, var_upper, es, es_lower, es_upper.

        Raises
        ------
        ValueError
            If the data show no losses, if ties drive the fit, or if a regression lacks `exog`.
        """
        cases = indices.risk_cases(levels, horizons)
        if not isinstance(self._family.distribution, SummableDropIn):
            raise ValueError("risk() is for the NIG and normal models. Use the methods of .dist.")
        self._check_has_mean("risk()", "dist.ppf within the range of the data")
        fit = self._as_fit()
        risk_intervals.check_describes_losses(fit, self.tied_share)
        alpha = checks.significance(alpha)
        fit, deletion = risk_intervals.plan(
            fit, self._request, self._independent_clusters(), n_blocks
        )

        if exog is None and exog_scale is None and exog_skew is None:
            if fit.has_regressors:
                raise ValueError(
                    "A regression's risk depends on its regressors. Pass the rows as in "
                    "risk(exog=frame.tail(1)); the errors' own risk is dist.value_at_risk(level)."
                )
            rows = self._dataset.average_row
            index = cases
        else:
            rows, labels = self._new_rows(exog, exog_scale, exog_skew, transform)
            labels = pd.RangeIndex(rows.values.size) if labels is None else labels
            index = indices.crossed(labels, cases, "row")
        table = risk_intervals.risk(fit, deletion, rows, cases, alpha)
        return pd.DataFrame(table, index, risk_intervals.COLUMNS)

    # Plots

    def _plotted(self, label: str | None, color: str | None) -> plots.Subject:
        """Return values that should follow one law, with that law."""
        dataset = self._dataset
        laws: dict[str, FrozenLaw]
        if dataset.is_censored:
            sample = Ordered.of(
                *weighted_quantile_residuals(self._family, self.params, dataset.observations)
            )
            return plots.Subject(sample, {"normal": norm()}, "quantile residual", label, color)
        if dataset.has_shape_regressors:
            values = self.resid_quantile
            name = "quantile residual"
            laws = {"normal": norm()}
        elif dataset.has_regressors:
            values = self.resid
            name = "residual"
            laws = {self._family.label: self.dist}
        else:
            values = dataset.all_rows.values[0]
            name = str(self.model.endog_names)
            laws = {self._family.label: self.dist}
        sample = Ordered.of(values[dataset.in_use], dataset.observations.weights)
        return plots.Subject(sample, laws, name, label, color)

    def plot_density(
        self,
        ax: Axes | None = None,
        log: bool = False,
        *,
        bins: int | ArrayLike | None = None,
        label: str | None = None,
        color: str | None = None,
    ) -> Figure:
        """Lay the fitted density over a histogram, on a linear or a log axis.

        Give each fit a `label`, and if you like a `color`, to overlay several on one `ax`. A
        regression's plots show its residuals. If the rows differ in scale or skew, or some are
        censored, they show `resid_quantile` against the standard normal law.
        """
        return plots.density(self._plotted(label, color), ax, log, bins)

    def plot_pp(
        self, ax: Axes | None = None, *, label: str | None = None, color: str | None = None
    ) -> Figure:
        """Plot how far fitted probabilities lie from the sample's: misfit in the centre."""
        return plots.pp(self._plotted(label, color), ax)

    def plot_qq(
        self, ax: Axes | None = None, *, label: str | None = None, color: str | None = None
    ) -> Figure:
        """Plot sample against fitted quantiles, which shows misfit in the tails."""
        return plots.qq(self._plotted(label, color), ax)

    def plot_diagnostics(
        self,
        fig: Figure | None = None,
        *,
        bins: int | ArrayLike | None = None,
        label: str | None = None,
        color: str | None = None,
    ) -> Figure:
        """Draw the density on both axes, the PP plot and the QQ plot; again on `fig` to overlay."""
        return plots.panels(self._plotted(label, color), fig, bins)


def _scalar_if_constant(values: Floats) -> ArrayLike:
    return np.ravel(values)[0] if np.ptp(values) == 0 else values
