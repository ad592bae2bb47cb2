"""Engle and Manganelli's statistic: how well the forecast and recent breaches predict a breach."""

import numpy as np

from nigstats._types import Floats
from nigstats.risk.scoring.paths import LAGS, Paths

# With fewer days than this, the regression has hardly more rows than regressors.
FEWEST_DAYS = 3 * LAGS + 1
# With this added to its sum of squares, a regressor that never varies explains nothing.
_RIDGE = 1e-9


def statistic(paths: Paths, var: Floats, tail: float) -> Floats:
    """Return for each path the explained sum of squares of breach - tail, over its variance.

    The regressors are a constant, the value at risk, and the breaches of the last `LAGS` days.
    """
    nobs = paths.days - LAGS
    forecast = var[LAGS:]
    if var.any():
        forecast = forecast / abs(var).max()  # so that the ridge is small in any unit
    forecast = forecast - forecast.mean()
    # The breaches at each lag. A breach, being 0 or 1, is its own square.
    counts = np.diagonal(paths.lagged_products, axis1=1, axis2=2)

    # The centred sums of products of the day's breach, the earlier ones and the forecast, in turn.
    moments = np.empty((len(counts), LAGS + 2, LAGS + 2))
    moments[:, :-1, :-1] = paths.lagged_products - counts[:, :, None] * counts[:, None] / nobs
    moments[:, -1, :-1] = paths.lagged_sums(forecast)
    moments[:, :-1, -1] = moments[:, -1, :-1]
    moments[:, -1, -1] = forecast @ forecast

    among_regressors = moments[:, 1:, 1:] + _RIDGE * np.eye(LAGS + 1)
    with_breach = moments[:, 1:, :1]
    slopes = np.linalg.solve(among_regressors, with_breach)
    explained_by_slopes = np.sum(slopes * with_breach, axis=(1, 2))
    explained_by_constant = (counts[:, 0] - tail * nobs) ** 2 / nobs
    return (explained_by_constant + explained_by_slopes) / (tail * (1 - tail))
