"""The results of every model."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.base import wrapper
from statsmodels.base.model import LikelihoodResultsWrapper

from nigstats import _inputs
from nigstats._batches import Seed, Workers
from nigstats._core.blocks import Floats
from nigstats.diagnostics import plots
from nigstats.models import resampling
from nigstats.models.inference import InferenceResults
from nigstats.models.prediction import Prediction
from nigstats.models.summary import FitSummary, summarize

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The layout of a pickle. A change to the attributes raises it and adds a step to `__setstate__`.
FORMAT = 1


class LawResults(InferenceResults):
    """A fitted model, with all that statsmodels' results have.

    Attributes
    ----------
    boundary : {None, "normal", "inverse_gaussian"}
        The limit of the NIG family in which the supremum lies, if there is no maximum inside.
    fixed_params : list of str
        The parameters that `fit_constrained` held.
    mle_retvals : dict
        `converged`, `iterations`, and the `shortfall` of `llf` from the supremum.
    """

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": {}, "format": FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state.pop("format") > FORMAT:
            raise ValueError("These results were saved by a later nigstats. Upgrade to open them.")
        self.__dict__.update(state)

    def remove_data(self) -> None:
        """Drop the data to save space; the estimates, `dist`, tests and the summary remain.

        As with OLS, a formula keeps its frame, from which statsmodels rebuilds it on loading.
        """
        data = self.model.data
        data.ynames = self.model.endog_names  # read from the data while they are there
        super().remove_data()
        data.orig_endog = data.orig_exog = None
        data._cache.pop("row_labels", None)

    @property
    def fittedvalues(self) -> Floats:
        """The fitted mean of each row."""
        return self.model.predict(self.params)

    @property
    def resid(self) -> Floats:
        """The observations less their fitted means."""
        fitted = self.fittedvalues
        return self.model.endog - fitted

    def _aligned(self, exog: Any) -> Any:
        """Put a frame's columns in the model's order, if it has those very columns."""
        names = self.model.exog_names[: self.model.k_exog]
        return exog[names] if isinstance(exog, pd.DataFrame) and set(exog) == set(names) else exog

    def predict(self, exog: Any = None, transform: bool = True) -> Any:
        """Return the mean at new regressors, which pass through any formula if `transform`."""
        if exog is not None and not self.model.k_exog:
            raise ValueError("This model has no regressors. Call predict() without exog.")
        return super().predict(self._aligned(exog), transform)

    def get_prediction(self, exog: Any = None, transform: bool = True) -> Prediction:
        """Return `predict` with standard errors, and intervals for the mean and for a new value."""
        mean, size = np.asarray(self.predict(exog, transform)), self.model.k_exog
        if exog is None:
            rows, labels = self.model.exog, self.model.data.row_labels
        else:
            rows, labels = self._transform_predict_exog(self._aligned(exog), transform)
        if size:
            block = self.cov_params()[:size, :size]
            errors = np.sqrt(np.vecdot(np.asarray(rows, float) @ block, np.asarray(rows, float)))
        else:
            errors = np.full(mean.shape, self._moment_errors[0])
        return Prediction(mean, errors, self.dist, self._reference_law, labels)

    def summary(
        self,
        yname: str | None = None,
        xname: Sequence[str] | None = None,
        title: str | None = None,
        alpha: float = 0.05,
    ) -> FitSummary:
        """Return the tables of the fit, with 1 - alpha intervals, and notes on how it ended."""
        return summarize(self, yname, xname, title, _inputs.significance(alpha))

    def bootstrap(
        self,
        nrep: int = 100,
        method: str | None = None,
        disp: bool = False,
        store: bool = True,
        rng: Seed = None,
        *,
        workers: Workers = 1,
    ) -> tuple[Floats, Floats, Floats]:
        """Refit resamples of the rows, the way the original was fitted.

        `method` and `disp` are statsmodels' arguments, and change nothing: the replicates
        always use the original's estimator, and a slow job shows a progress bar.

        Returns
        -------
        mean, std : ndarray
            Of each parameter; NaN for the NIG's own if any resample lies on the edge, where
            they have no finite value.
        replicates : ndarray
            A row for each resample, NaN if it has no estimate; kept as `bootstrap_results` if
            `store`.
        """
        found = resampling.bootstrap(self, _inputs.count(nrep, "nrep"), rng, workers)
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
        """Test whether the data, or a regression's errors, follow the fitted family.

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
        bins = None if bins is None else _inputs.count(bins, "bins", least=2)
        return resampling.goodness_of_fit(self, count, bins, rng, workers)

    def risk(
        self,
        levels: ArrayLike = (0.975, 0.99),
        horizons: ArrayLike = (1,),
        *,
        alpha: float = 0.05,
        n_blocks: int = 8,
    ) -> pd.DataFrame:
        """Tabulate the value at risk and expected shortfall of `dist`, as positive losses.

        Parameters
        ----------
        levels : array_like
            Confidence levels, such as 0.99.
        horizons : array_like
            Numbers of periods; the law of their sum is exact if the periods are independent.
        alpha : float
            The intervals have confidence 1 - alpha.
        n_blocks : int
            The intervals come from refits that each leave out one of this many runs of
            consecutive rows. Few, long runs allow for volatility clustering; for independent
            data, 50 gives somewhat narrower intervals.

        Returns
        -------
        DataFrame
            By (level, horizon): var, var_lower, var_upper, es, es_lower, es_upper.
        """
        if not hasattr(self.dist, "horizon"):
            raise ValueError("risk() is for the NIG and normal models. Use the methods of .dist.")
        return resampling.risk(
            self,
            np.ravel(_inputs.confidence(levels, "levels")),
            np.ravel(horizons),
            _inputs.significance(alpha),
            _inputs.count(n_blocks, "n_blocks", least=2),
        )

    def _plotted(self) -> tuple[Floats, dict[str, Any], str]:
        """Return the values that should follow `dist`, that law by its name, and their name."""
        endog, exog = resampling.repeated_rows(self)
        laws = {self.model._family.label: self.dist}
        if exog is None:
            return endog, laws, str(self.model.endog_names)
        return endog - self.model.predict(self.params, exog), laws, "residual"

    def plot_density(self, ax: "Axes | None" = None, log: bool = False) -> "Figure":
        """Lay the fitted density over a histogram, on a linear or a log axis."""
        return plots.density(*self._plotted(), ax, log)

    def plot_pp(self, ax: "Axes | None" = None) -> "Figure":
        """Plot fitted against sample probabilities, which shows misfit in the centre."""
        return plots.pp(self._plotted()[0], self.dist, ax)

    def plot_qq(self, ax: "Axes | None" = None) -> "Figure":
        """Plot sample against fitted quantiles, which shows misfit in the tails."""
        values, _, name = self._plotted()
        return plots.qq(values, self.dist, name, ax)

    def plot_diagnostics(self, fig: "Figure | None" = None) -> "Figure":
        """Draw the density on both axes, the PP plot and the QQ plot."""
        return plots.panels(*self._plotted(), fig)


class LawResultsWrapper(LikelihoodResultsWrapper):
    """Attaches pandas labels to `LawResults`."""


wrapper.populate_wrapper(LawResultsWrapper, LawResults)
