"""What a fit says of each row: its law, its residual and its prediction."""

from typing import Any, Generic, cast

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from nigstats._estimation.sample import Data
from nigstats._types import Floats, Labelled
from nigstats.distributions.base import Frozen
from nigstats.models.family import MOMENTS
from nigstats.models.inference import InferenceResults
from nigstats.models.prediction import Prediction


class FittedResults(InferenceResults, Generic[Frozen]):
    """The fitted laws of the model's own rows, and of new ones."""

    def _laws(self, rows: Data, *, with_mean: bool = True, scalar: bool = False) -> Frozen:
        """Return the frozen law of each of these rows, or that of its error."""
        family, params = self.model.family, self.params[None]
        *shapes, loc, scale = family.args(params, rows)
        loc = np.broadcast_to(loc + with_mean * family.means(params, rows), rows.values.shape)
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
        return self._laws(self.model.new_rows(given, transform)[0])

    @property
    def moments(self) -> pd.DataFrame:
        """The mean, std, skew and excess_kurtosis of `dist`: `estimate` and `std_err`.

        If the scale or the skew has regressors, they are those of an average row's error.
        """
        row, regression = self.model.average_row, self.model.has_regressors
        mean, variance, *shapes = self._laws(row, scalar=True).stats("mvsk")
        errors = self._uncertainty[2].copy()
        errors[0] = 0.0 if regression else self._mean_errors(row)[0]
        estimates = [0.0 if regression else mean, np.sqrt(variance), *shapes]
        return pd.DataFrame({"estimate": estimates, "std_err": errors}, list(MOMENTS))

    @property
    def fittedvalues(self) -> Labelled:
        """The fitted mean of each row."""
        return self.model.means(self.params, self.model.all_rows)

    @property
    def resid(self) -> Labelled:
        """The observations less their fitted means."""
        return self.model.all_rows.values[0] - self.fittedvalues

    @property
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
        means = self.model.means(self.params, rows)
        return means if exog is None or labels is None else pd.Series(means, labels)

    def _mean_errors(self, rows: Data) -> Floats:
        if rows.mean is None:
            return np.full(rows.values.size, self._uncertainty[2][0])
        place = self.model.family.mean
        variances = np.vecdot(rows.mean @ self.cov_params()[place, place], rows.mean)
        return np.sqrt(np.where(variances >= 0, variances, np.nan))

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
        rows, labels = self.model.new_rows(given, transform)
        df = self.df_resid_inference if self.use_t else np.inf
        laws = self._laws(rows, with_mean=False) if self._rows_differ_in_shape else self.dist
        means = self.model.means(self.params, rows)
        return Prediction(means, self._mean_errors(rows), df, labels, laws, self.model.family)
