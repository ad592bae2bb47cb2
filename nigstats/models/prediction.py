"""Predicted means with their intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from nigstats._core.parameters import Law
from nigstats._data import checks
from nigstats._types import Floats
from nigstats.distributions.frozen import FrozenLaw
from nigstats.distributions.nig import norminvgauss
from nigstats.models._family.base import Family
from nigstats.models._family.reference import Reference

_COLUMNS = ["mean", "mean_se", "mean_ci_lower", "mean_ci_upper", "obs_ci_lower", "obs_ci_upper"]

# Values up to this many stds from the mean are ordinary.
_ORDINARY = 3.0
# A law rules out the values to which it gives less than this probability.
_RULED_OUT = 1e-9


@dataclass(frozen=True)
class Prediction:
    """The result of `get_prediction`, with the names that OLS's has.

    Attributes
    ----------
    predicted_mean, se_mean : ndarray
        Each row's mean, and its standard error; also called `predicted` and `se`.
    row_labels : Index or None
        The rows' labels.
    """

    predicted_mean: Floats
    se_mean: Floats
    row_labels: pd.Index | None = field(repr=False)
    _laws: FrozenLaw = field(repr=False)
    _family: Family = field(repr=False)
    _reference: Reference = field(repr=False)

    @property
    def df(self) -> float:
        """The degrees of freedom of Student's t, infinite if intervals use the normal law."""
        return self._reference.df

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
        """The arguments of `dist`."""
        df = self._reference.df
        factor = self._reference.factor
        if np.isinf(df):
            return ()
        return (df,) if factor == 1 else (df, 0.0, factor)

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> Floats:
        """Return 1 - alpha intervals for the mean or, if `obs`, for a new value.

        A new value's interval has the fitted law's shape, widened to the variance `se_obs`**2;
        for the normal and exponential models both intervals are exact.
        """
        alpha = checks.significance(alpha)
        mean = self.predicted_mean
        error = self.se_mean
        if obs:
            return self._family.value_intervals(mean, error, self._laws, self._reference, alpha)
        return self._family.mean_intervals(mean, error, self._reference, alpha)

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the means, their errors and both kinds of interval."""
        for_mean = self.conf_int(obs=False, alpha=alpha)
        for_value = self.conf_int(obs=True, alpha=alpha)
        values = np.column_stack([self.predicted_mean, self.se_mean, for_mean, for_value])
        return pd.DataFrame(values, self.row_labels, _COLUMNS)


def doubt_of_skew(skews: Floats, seen: tuple[float, float], kappa: float) -> str | None:
    """Return a warning if new rows' skewness cuts off a tail, and the data do not vouch for that.

    They do not if it lies beyond the range that was `seen`, or if the fit is on the edge.
    """
    least, greatest = seen
    doubtful = skews[~np.isnan(skews)]
    if kappa > 0:
        doubtful = doubtful[(doubtful < least) | (doubtful > greatest)]
    if not doubtful.size:
        return None
    worst = doubtful[abs(doubtful).argmax()]
    # A positive skew cuts off the left tail, and a negative one is its mirror image.
    law = Law(0.0, 1.0, abs(worst) / 3, kappa).inside()
    if norminvgauss.cdf(-_ORDINARY, *law.scipy()) > _RULED_OUT:
        return None
    return (
        f"A new row has a skewness of {worst:.2f}, where the fitted rows' runs from {least:.2f} "
        f"to {greatest:.2f}. Its law all but rules out values {_ORDINARY:.0f} stds "
        f"{'below' if worst > 0 else 'above'} its mean, which the data cannot vouch for. Use fewer "
        "regressors for the skew, or none."
    )
