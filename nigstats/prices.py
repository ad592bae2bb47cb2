"""Returns from prices."""

from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays, checks, frames
from nigstats._data.dates import in_time_order
from nigstats._types import Labelled


def returns(prices: ArrayLike, kind: Literal["log", "simple"] = "log") -> Labelled:
    """Return the returns from each price to the next, each dated by its later day.

    Parameters
    ----------
    prices : Series, DataFrame, array or list
        Positive prices, a column for each asset. Dates in the index may run either way; prices
        without dates must be oldest first. A missing price loses no return: the next one is
        taken from the last price before the gap.
    kind : {"log", "simple"}
        log(new / old), or new / old - 1.

    Returns
    -------
    Series, DataFrame or ndarray
        Oldest first. Rows without any return are left out; with several columns, NaN marks
        each column's own gaps.

    Examples
    --------
    >>> import nigstats as ns
    >>> ns.returns([100, 110, None, 99], kind="simple")
    array([ 0.1, -0.1])
    """
    checks.option(kind, "kind", ("log", "simple"))
    prices = arrays.from_polars(prices)
    if isinstance(prices, pd.Series):
        name = "prices" if prices.name is None else f"Column {prices.name!r} of prices"
        frame = frames.time_series(prices, name).to_frame()
        return _from_frame(frame, kind).iloc[:, 0].rename(prices.name)
    if isinstance(prices, pd.DataFrame):
        refuse_empty(prices, "prices")
        return _from_frame(in_time_order(frames.numbers(prices, "prices")), kind)
    array = arrays.floats(prices, "prices")
    if array.ndim not in (1, 2):
        raise ValueError(f"prices must have a row for each date, but has shape {array.shape}.")
    result = _from_frame(pd.DataFrame(array), kind).to_numpy(copy=True)
    return result if array.ndim == 2 else result[:, 0]


def refuse_empty(table: pd.DataFrame, name: str) -> None:
    """Raise if a table has no columns or no rows."""
    if len(table) and table.columns.empty:
        raise ValueError(
            f"{name} has no columns, only row labels such as {table.index[0]!r}. Check the "
            "separator; the manual has the calls for common exports, under 'Reading price "
            "files'."
        )
    if table.empty:
        raise ValueError(f"{name} is empty. Check the filter or the date range that made it.")


def refuse_impossible(prices: pd.DataFrame, *, name_column: bool) -> None:
    """Raise if a price is infinite, zero or negative."""
    values = prices.to_numpy()
    arrays.refuse_infinite(values, "prices")
    if (bad := values <= 0).any():
        row, column = np.argwhere(bad)[0]
        where = f" in column {prices.columns[column]!r}" if name_column else ""
        raise ValueError(
            f"Prices must be positive, but the one at {prices.index[row]}{where} is "
            f"{values[row, column]:g}. If it marks a gap, use prices.where(prices > 0); if these "
            "are returns already, use them as they are, or in Portfolio.from_returns. A price "
            "that truly fell below zero has no return; model prices.diff() instead."
        )


def _from_frame(prices: pd.DataFrame, kind: str) -> pd.DataFrame:
    refuse_impossible(prices, name_column=prices.shape[1] > 1)
    old = prices.ffill().to_numpy()[:-1]
    new = prices.to_numpy()[1:]
    change = (new - old) / old
    if kind == "log":
        # log1p keeps the digits of a small move, and the plain log those of a collapse.
        small = abs(change) < 0.5
        change = np.log1p(change, out=np.log(new / old), where=small)
    result = pd.DataFrame(change, prices.index[1:], prices.columns).dropna(how="all")
    if result.empty:
        raise ValueError(
            "prices is empty, or has one price only; a return needs two, in one column."
        )
    return result
