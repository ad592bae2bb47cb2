"""Engle and Manganelli's statistic: how well the forecast and recent breaches predict a breach."""

import numpy as np

from nigstats._types import Floats
from nigstats.risk.scoring.paths import LAGS, Paths

FEWEST_DAYS = 3 * LAGS + 1
# With this added to its sum of squares, a regressor that never varies explains nothing.
_RIDGE = 1e-9


def statistic(paths: Paths, var: Floats, tail: float) -> Floats:
    """Return for each path the explained sum of squares of breach - tail, over its variance.

    The regressors are a constant, the value at risk, and the breaches of the last `LAGS` days.
    """
    size = paths.days - LAGS
    forecast = var[LAGS:] / (abs(var).max() or 1)
    forecast = forecast - forecast.mean()
    counts = np.diagonal(paths.lagged_products, axis1=1, axis2=2)

    # The centred sums of products of the day's breach, the earlier ones and the forecast.
    moments = np.empty((len(counts), LAGS + 2, LAGS + 2))
    moments[:, :-1, :-1] = paths.lagged_products - counts[:, :, None] * counts[:, None] / size
    moments[:, -1, :-1] = paths.lagged_sums(forecast)
    moments[:, :-1, -1] = moments[:, -1, :-1]
    moments[:, -1, -1] = forecast @ forecast

    with_breach = moments[:, 1:, :1]
    slopes = np.linalg.solve(moments[:, 1:, 1:] + _RIDGE * np.eye(LAGS + 1), with_breach)
    by_slopes = np.sum(slopes * with_breach, axis=(1, 2))
    by_constant = (counts[:, 0] - tail * size) ** 2 / size
    return (by_constant + by_slopes) / (tail * (1 - tail))
