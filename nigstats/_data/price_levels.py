"""Tell prices from returns, and refuse either where it cannot be what the user meant.

A forecast refuses values that are prices. The risk of a fitted law needs more: it has no meaning
for any values that lack losses, such as waiting times or the sizes of claims.
"""

import numpy as np
import pandas as pd

from nigstats._data import arrays
from nigstats._types import Floats

# More than this share of prices are positive.
_POSITIVE_SHARE = 0.95
# Their median step is at most this share of their quartile range. For independent values it is
# about 0.7.
_SMALL_STEP = 0.5
# The end of the message for values that `lack_losses`.
LACK_LOSSES = (
    "are nearly all positive, so they show no losses to measure. If they are prices, pass "
    "nigstats.returns(prices); if they are the sizes of losses, pass their negatives."
)


def are_prices(values: Floats, *, is_series: bool = True) -> bool:
    """Tell prices: nearly all are positive and, in a time series, each is near the one before."""
    if np.count_nonzero(values > 0) <= _POSITIVE_SHARE * values.size:
        return False
    if not is_series or values.size < 2:
        return True
    lower_quartile, upper_quartile = np.quantile(values, [0.25, 0.75])
    median_step = np.median(abs(np.diff(values)))
    return bool(median_step <= _SMALL_STEP * (upper_quartile - lower_quartile))


def lack_losses(values: Floats, *, is_series: bool = True) -> bool:
    """Tell values that cannot be gains and losses: prices, or amounts that are never negative."""
    if values.size and values.min() >= 0:
        return True
    return are_prices(values, is_series=is_series)


def refuse_prices(values: Floats, name: str, *, is_series: bool = True) -> None:
    """Raise if values that should be returns look like prices."""
    if are_prices(values, is_series=is_series):
        raise ValueError(
            f"{name} are nearly all positive, as prices are, so they show no losses to measure. "
            "Pass nigstats.returns(prices)."
        )


def refuse_impossible(prices: pd.DataFrame, *, name_column: bool) -> None:
    """Raise if a value that should be a price is infinite, zero or negative."""
    values = prices.to_numpy()
    arrays.refuse_infinite(values, "prices")
    is_impossible = values <= 0
    if is_impossible.any():
        row, column = np.argwhere(is_impossible)[0].tolist()
        in_column = f" in column {prices.columns[column]!r}" if name_column else ""
        raise ValueError(
            f"Prices must be positive, but the one at {prices.index[row]}{in_column} is "
            f"{values[row, column]:g}. If it marks a gap, use prices.where(prices > 0); if these "
            "are returns already, use them as they are, or in Portfolio.from_returns. A price "
            "that truly fell below zero has no return; model prices.diff() instead."
        )
