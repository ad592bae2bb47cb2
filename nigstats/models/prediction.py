"""Predicted means with their intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from nigstats import _inputs
from nigstats._types import Floats
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models.family import Family

_COLUMNS = ["mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]


@dataclass(frozen=True)
class Prediction:
    """The result of `get_prediction`, with the names that OLS's has.

    Attributes
    ----------
    predicted_mean, se_mean : ndarray
        Each row's mean, and its standard error; also called `predicted` and `se`.
    df : float
        The degrees of freedom of Student's t, infinite if intervals use the normal law.
    row_labels : Index or None
        The rows' labels.
    """

    predicted_mean: Floats
    se_mean: Floats
    df: float
    row_labels: pd.Index | None = field(repr=False)
    _laws: FrozenLaw = field(repr=False)
    _family: Family = field(repr=False)

    @property
    def predicted(self) -> Floats:
        """The same as `predicted_mean`."""
        return self.predicted_mean

    @property
    def se(self) -> Floats:
        """The same as `se_mean`."""
        return self.se_mean

    @property
    def var_pred_mean(self) -> Floats:
        """The variance of the predicted mean."""
        return self.se_mean**2

    var_pred = var_pred_mean

    @property
    def var_resid(self) -> Floats:
        """The variance of a value about its true mean."""
        return self._laws.var()

    @property
    def se_obs(self) -> Floats:
        """The standard deviation of a new value about the predicted mean."""
        return np.hypot(self.se_mean, self._laws.std())

    @property
    def dist(self) -> Any:
        """The scipy law of a predicted mean's error over `se_mean`."""
        return stats.t if self.dist_args else stats.norm

    @property
    def dist_args(self) -> tuple[float, ...]:
        """The shapes of `dist`."""
        return (self.df,) if np.isfinite(self.df) else ()

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> Floats:
        """Return 1 - alpha intervals for the mean or, if `obs`, for a new value.

        A new value's interval has the fitted law's shape, widened to the variance `se_obs`**2;
        for the exponential model both intervals are exact.
        """
        alpha, mean = _inputs.significance(alpha), self.predicted_mean
        if obs:
            return self._family.value_intervals(mean, self.se_mean, self._laws, alpha)
        critical = self.dist.isf(alpha / 2, *self.dist_args)
        return self._family.mean_intervals(mean, self.se_mean, critical, alpha)

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the means, their errors and both kinds of interval."""
        intervals = self.conf_int(False, alpha), self.conf_int(True, alpha)
        values = np.column_stack([self.predicted_mean, self.se_mean, *intervals])
        return pd.DataFrame(values, self.row_labels, _COLUMNS)
