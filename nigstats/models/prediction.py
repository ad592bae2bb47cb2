"""Predicted means with their intervals."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from nigstats import _inputs
from nigstats._core.blocks import Floats


@dataclass(frozen=True)
class Prediction:
    """The result of `get_prediction`, with the names that OLS's has."""

    predicted_mean: Floats
    se_mean: Floats
    _errors: Any = field(repr=False)
    _reference_law: Any = field(repr=False)
    row_labels: Any = field(repr=False)

    @property
    def se_obs(self) -> Floats:
        """The standard deviation of a new value about the predicted mean."""
        return np.hypot(self.se_mean, self._errors.std())

    def conf_int(self, obs: bool = False, alpha: float = 0.05) -> Floats:
        """Return 1 - alpha intervals for the mean or, if `obs`, for a new value.

        A new value's interval has the fitted law's shape, widened to the variance `se_obs`**2.
        """
        law, spread = (self._errors, self.se_obs) if obs else (self._reference_law, self.se_mean)
        ends = np.array(law.interval(1 - _inputs.significance(alpha)))
        ends = (ends - law.mean()) / law.std() if obs else ends
        return self.predicted_mean[:, None] + np.outer(spread, ends)

    def summary_frame(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return the means, their errors and both kinds of interval."""
        intervals = self.conf_int(False, alpha), self.conf_int(True, alpha)
        names = [
            "mean",
            "mean_se",
            "mean_ci_lower",
            "mean_ci_upper",
            "obs_ci_lower",
            "obs_ci_upper",
        ]
        values = np.column_stack([self.predicted_mean, self.se_mean, *intervals])
        return pd.DataFrame(values, self.row_labels, names)
