"""Returns from prices."""

from collections.abc import Sequence
from typing import Any, Literal, get_args, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigstats._data import arrays, checks, frames, price_levels
from nigstats._data.dates import in_time_order
from nigstats._types import Floats, Labelled

ReturnKind = Literal["log", "simple"]

# log1p keeps the digits of a move below this size, and the plain log those of a collapse.
_SMALL_MOVE = 0.5


@overload
def returns(prices: pd.DataFrame, kind: ReturnKind = "log") -> pd.DataFrame: ...
@overload
def returns(prices: pd.Series, kind: ReturnKind = "log") -> pd.Series: ...
@overload
def returns(prices: NDArray[Any] | Sequence[object], kind: ReturnKind = "log") -> Floats: ...
@overload
def returns(prices: ArrayLike, kind: ReturnKind = "log") -> Labelled: ...
def returns(prices: ArrayLike | Sequence[object], kind: ReturnKind = "log") -> Labelled:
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
    checks.option(kind, "kind", get_args(ReturnKind))
    table = arrays.from_polars(prices)
    if isinstance(table, pd.DataFrame):
        frames.refuse_empty(table, "prices")
        return _returns_by_column(in_time_order(frames.numbers(table, "prices")), kind)
    if isinstance(table, pd.Series):
        name = "prices" if table.name is None else f"Column {table.name!r} of prices"
        frame = frames.time_series(table, name).to_frame()
        series = _returns_by_column(frame, kind).iloc[:, 0]
        series.name = table.name
        return series
    array = arrays.floats(table, "prices")
    if array.ndim not in (1, 2):
        raise ValueError(f"prices must have a row for each date, but has shape {array.shape}.")
    columns = _returns_by_column(pd.DataFrame(array), kind).to_numpy(copy=True)
    return columns if array.ndim == 2 else columns[:, 0]


def _returns_by_column(prices: pd.DataFrame, kind: ReturnKind) -> pd.DataFrame:
    price_levels.refuse_impossible(prices, name_column=prices.shape[1] > 1)
    old = prices.ffill().to_numpy()[:-1]
    new = prices.to_numpy()[1:]
    moves = (new - old) / old
    if kind == "log":
        moves = np.log1p(moves, out=np.log(new / old), where=abs(moves) < _SMALL_MOVE)
    table = pd.DataFrame(moves, prices.index[1:], prices.columns).dropna(how="all")
    if table.empty:
        raise ValueError(
            "prices is empty, or has one price only; a return needs two, in one column."
        )
    return table
