"""Put a second input, such as ranges or forecasts, on the rows of the returns.

Rows are matched by label if both sides have labels, and otherwise by position. They are never
matched on numbers that the package gave to rows that had none.
"""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _dates, _inputs


def has_labels(values: Any) -> bool:
    """Tell whether the user's data came with an index."""
    return isinstance(values, pd.Series | pd.DataFrame)


def table_beside(given: ArrayLike, name: str, returns: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """Return an input with the rows and the columns of `frame`, which was read from `returns`."""
    table = _inputs.from_polars(given)
    if frame.shape[1] == 1:
        if isinstance(table, pd.DataFrame) and frame.columns[0] in table.columns:
            table = table[[frame.columns[0]]]
        numbers = _as_one_column(table, name)
    else:
        numbers = _with_columns(table, name, frame.columns, by_name=has_labels(returns))
    index = table.index if has_labels(given) else None
    return on_rows(numbers, index, name, returns, frame.index).set_axis(frame.columns, axis=1)


def _as_one_column(given: Any, name: str) -> np.ndarray:
    numbers = _inputs.floats(given, name)
    if numbers.ndim not in (1, 2) or numbers.size != len(numbers):
        raise ValueError(
            f"{name} must be one column, as the returns are, but has shape {numbers.shape}."
        )
    return numbers.reshape(-1, 1)


def _with_columns(given: Any, name: str, columns: pd.Index, *, by_name: bool) -> np.ndarray:
    if by_name and isinstance(given, pd.DataFrame):
        absent = [label for label in columns if label not in given.columns]
        if absent:
            raise ValueError(
                f"{name} lacks the returns' columns {absent[:9]}. Add them, with NaN if they have "
                "no values: .reindex(columns=returns.columns)."
            )
        given = given[list(columns)]
    if np.shape(given)[1:] != columns.shape:
        raise ValueError(
            f"{name} must have a column for each of the {columns.size} series, but has shape "
            f"{np.shape(given)}."
        )
    return _dates.numbers(given, name).to_numpy()


def on_rows(
    numbers: np.ndarray, index: pd.Index | None, name: str, returns: Any, rows: pd.Index
) -> pd.DataFrame:
    """Return columns of numbers on `rows`, with NaN where they have none.

    `index` labels the numbers, if anything does. `returns` are as the user gave them, and `rows`
    are their labels in order of time.
    """
    if index is not None and has_labels(returns):
        table = _dates.in_time_order(pd.DataFrame(numbers, _as_timestamps(index)))
        return table.reindex(_as_timestamps(rows)).set_axis(rows)
    if len(numbers) != len(returns):
        unlabelled = name if index is None else "the returns"
        raise ValueError(
            f"There are no dates on {unlabelled}, so rows go by position; but there are "
            f"{len(returns)} returns and {len(numbers)} rows of {name}. Pass one row for each "
            "return, or give both their dates."
        )
    if has_labels(returns):
        return _dates.in_time_order(pd.DataFrame(numbers, returns.index)).reindex(rows)
    if index is not None and _dates.runs_backwards(index):
        raise ValueError(
            f"The dates of {name} run newest first, but returns without dates are read oldest "
            "first. Give the returns their dates too."
        )
    return pd.DataFrame(numbers, rows)


def _as_timestamps(index: pd.Index) -> pd.Index:
    """Turn Python's dates into pandas' own, which would not match them."""
    return pd.DatetimeIndex(index) if index.inferred_type == "date" else index
