"""The delta method, for a user's function of labelled parameters."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats._delta_method import NonlinearDeltaCov

from nigstats._types import Floats

# The step of a numerical derivative, in standard errors; statsmodels' own ignores the units.
_STEP = 1e-4


def nonlinear(
    fun: Callable[[pd.Series], Any], names: Sequence[Any], params: Floats, covariance: Floats
) -> NonlinearDeltaCov:
    """Return statsmodels' object; a value that depends on a NaN variance gets a NaN error."""
    errors = np.sqrt(covariance.diagonal())
    steps = _STEP * np.where(np.isnan(errors), abs(params) + _STEP, errors)

    def function(values: Floats) -> Floats:
        return np.asarray(fun(pd.Series(values, names)), float)

    def derivative(values: Floats) -> Floats:
        changes = [function(values + move) - function(values - move) for move in np.diag(steps)]
        slopes = np.stack(changes, axis=-1) / (2 * np.where(steps > 0, steps, 1.0))
        return np.where(np.isnan(errors) & (slopes != 0), np.nan, slopes)

    return NonlinearDeltaCov(function, params, np.nan_to_num(covariance), derivative)
