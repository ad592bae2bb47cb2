"""The results of every univariate model."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _inputs, _labels
from nigstats._batches import Workers
from nigstats._estimation import ties
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Seed
from nigstats.diagnostics import plots
from nigstats.diagnostics.ordered import Ordered
from nigstats.diagnostics.tables import FitSummary
from nigstats.distributions.base import Frozen, SummableDropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.distributions.normal import norm
from nigstats.models import goodness, hypotheses, outcome, risk_intervals
from nigstats.models.bootstrap import bootstrap
from nigstats.models.covariance import Covariance, is_sandwich
from nigstats.models.fitted import FittedResults
from nigstats.models.hypotheses import ChiSquareTest
from nigstats.models.outcome import Settings
from nigstats.models.summary import summarize
from nigstats.models.wrapper import LawResultsWrapper as LawResultsWrapper  # as format 1 names it
from nigstats.models.wrapper import wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class LawResults(FittedResults[Frozen]):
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

    def remove_data(self) -> None:
        """Drop the data to save space; the estimates, `dist`, tests and the summary remain.

        As with OLS, a formula keeps its frame, from which statsmodels rebuilds it on loading.
        """
        data, _, _ = self.model.data, self._uncertainty, self._spread_test
        data.ynames = self.model.endog_names  # read from the data while they are there
        super().remove_data()
        data.orig_endog = data.orig_exog = None
        data._cache.pop("row_labels", None)

    @cached_property
    def llnull(self) -> float:
        """The log-likelihood of the same law without regressors or restrictions."""
        data = self.model.observations
        family = type(self.model)(data.values[0], freq_weights=data.weights).family
        return outcome.assess(
            Settings("newton"), family, Data(data.values, weights=data.weights)
        ).llf

    def pseudo_rsquared(self, kind: Literal["cs", "mcf"] = "cs") -> float:
        """Return Cox and Snell's R-squared, or McFadden's, which depends on the data's units."""
        if _inputs.option(kind, "kind", ("cs", "mcf")) == "mcf":
            return 1 - self.llf / self.llnull
        return float(-np.expm1(2 * (self.llnull - self.llf) / self.nobs))

    def get_robustcov_results(
        self, cov_type: str = "HC1", use_t: bool | None = None, **cov_kwds: Any
    ) -> Self:
        """Return these results with another covariance; see the model's `fit`."""
        model, covariance = self.model, Covariance.of(cov_type, cov_kwds, self.model)
        found = outcome.assess(
            Settings.from_dict(self.mle_settings), model.family, model.observations
        )
        return wrapped(type(self)(model, found, covariance, use_t))

    def compare_lr_test(self, restricted: "LawResults[Any]") -> ChiSquareTest:
        """Test a special case of this model, fitted to the same data, by the likelihood ratio.

        A normal model lies on the NIG family's edge, so against one the p-value is the mean of
        those with df and df - 1 degrees of freedom.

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
        if self.endog is not None and restricted.endog is not None:
            hypotheses.check_nested(self.as_fit(), restricted.as_fit())
        elif not set(restricted.model.exog_names[: restricted.model.k_exog]) <= set(
            self.model.exog_names
        ):
            raise ValueError("The models are not nested: the argument has regressors of its own.")
        kinds = self.cov_type, restricted.cov_type
        converged = self.mle_retvals["converged"] and restricted.mle_retvals["converged"]
        self._check_likelihood_ratio("The likelihood-ratio test", kinds, converged)
        return hypotheses.likelihood_ratio(
            self.estimator, restricted.estimator, self.llf - restricted.llf
        )

    def score_test(self) -> ChiSquareTest:
        """Test the restrictions of a constrained fit by the score, without fitting the full model.

        The test is robust in the way that the fit's `cov_type` is.

        Returns
        -------
        statistic, pvalue, df
        """
        if not self.estimator.restrictions:
            raise ValueError("This fit has no restrictions to test. Use fit_constrained first.")
        robust = is_sandwich(self.cov_type)
        kinds = () if robust else (self.cov_type,)
        self._check_likelihood_ratio("The score test", kinds, self.mle_retvals["converged"])
        if self.cov_type == "cluster" and self._groups is None:
            raise ValueError("These results have not kept their clusters. Fit the model anew.")
        options = {key: value for key, value in self.cov_kwds.items() if key != "description"}
        sandwich = Covariance(self.cov_type, options | {"groups": self._groups}) if robust else None
        return hypotheses.score(self.as_fit(), sandwich, on_edge=bool(self.boundary))

    @cached_property
    def _spread_test(self) -> ChiSquareTest | None:
        model = self.model
        if model.endog is None or not (model.k_exog and model.designs["exog"].varies):
            return None
        data, used = model.observations, model.in_use
        regressors = model.exog[used][:, ~model.designs["exog"].constant]
        sizes = abs(self.resid_pearson[used])
        return hypotheses.spread(sizes, regressors, data.counts) if sizes.sum() > 0 else None

    def summary(
        self,
        yname: str | None = None,
        xname: Sequence[str] | None = None,
        title: str | None = None,
        alpha: float = 0.05,
    ) -> FitSummary:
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
        block_size: int = 1,
        workers: Workers = 1,
    ) -> tuple[Floats, Floats, Floats]:
        """Refit resamples of the rows, the way the original was fitted.

        With a `block_size`, a resample is made of runs of that many consecutive rows, which
        allows for dependence. `method` and `disp` are statsmodels' arguments, and change nothing:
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
        size = _inputs.count(block_size, "block_size", most=max(self.nobs // 2, 1))
        found = bootstrap(self.as_fit(), _inputs.count(nrep, "nrep"), size, rng, workers)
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
        """
        count = _inputs.count(n_mc_samples, "n_mc_samples")
        return goodness.goodness_of_fit(self.as_fit(), count, bins, rng, workers)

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
        n_blocks: int = 8,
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
        n_blocks : int
            The intervals come from refits that each leave out one of this many runs of
            consecutive rows. Few, long runs allow for volatility clustering; for independent
            data, 50 gives somewhat narrower intervals.

        Returns
        -------
        DataFrame
            By ([row,] level, horizon): var, var_lower, var_upper, es, es_lower, es_upper.

        Raises
        ------
        ValueError
            If the data are prices, if ties drive the fit, or if a regression lacks `exog`.
        """
        model, cases = self.model, _labels.risk_cases(levels, horizons)
        if not isinstance(model.family.distribution, SummableDropIn):
            raise ValueError("risk() is for the NIG and normal models. Use the methods of .dist.")
        fit, given = self.as_fit(), {"exog": exog, "exog_scale": exog_scale, "exog_skew": exog_skew}
        if not model.has_regressors:
            _inputs.refuse_prices(
                fit.data.values[0], "The data", ordered=fit.data.counts.max() <= 1
            )
        if (
            share := fit.estimator(fit.data).tied_share()
            if np.isnan(self.tied_share)
            else self.tied_share
        ):
            raise ValueError(ties.note(share))
        options = _inputs.significance(alpha), _inputs.count(n_blocks, "n_blocks", least=2)
        if all(rows is None for rows in given.values()):
            if model.has_regressors:
                raise ValueError(
                    "A regression's risk depends on its regressors. Pass the rows as in "
                    "risk(exog=frame.tail(1)); the errors' own risk is dist.value_at_risk(level)."
                )
            table = risk_intervals.risk(fit, model.average_row, cases, *options)
            return pd.DataFrame(table, cases, risk_intervals.COLUMNS)
        rows, labels = model.new_rows(given, transform)
        labels = pd.RangeIndex(rows.values.size) if labels is None else labels
        table = risk_intervals.risk(fit, rows, cases, *options)
        return pd.DataFrame(table, _labels.crossed(labels, cases, "row"), risk_intervals.COLUMNS)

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
