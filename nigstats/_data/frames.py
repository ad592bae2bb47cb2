"""Read a series or a table of doubles with its labels, or name the column that is not data."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays
from nigstats._data.dates import in_time_order, refuse_date_columns
from nigstats._types import Floats


def time_series(values: ArrayLike, name: str) -> pd.Series:
    """Return one column as doubles, oldest first; gaps stay as NaN."""
    values = arrays.from_polars(values)
    if isinstance(values, pd.DataFrame):
        _columns_as_floats(values, name)  # for its errors, which name the column
    vector = arrays.column(values, name)
    if not isinstance(values, pd.Series | pd.DataFrame):
        return pd.Series(vector)
    label = values.name if isinstance(values, pd.Series) else values.columns[0]
    return in_time_order(pd.Series(vector, index=values.index, name=label))


def numbers(values: ArrayLike, name: str) -> pd.DataFrame:
    """Return a table of doubles with its labels, and its rows in the order given."""
    values = arrays.from_polars(values)
    if np.ndim(values) != 2 or not np.size(values):
        raise ValueError(
            f"{name} must be a non-empty table, with a column for each series, but has shape "
            f"{np.shape(values)}. For one series, use NIGModel."
        )
    if not isinstance(values, pd.DataFrame):
        return pd.DataFrame(arrays.floats(values, name))
    return pd.DataFrame(_columns_as_floats(values, name), values.index, values.columns, copy=False)


def panel(values: ArrayLike, name: str) -> pd.DataFrame:
    """Return a table of doubles, oldest first, in which no two columns have one label."""
    frame = numbers(values, name)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"{name} has two columns called {repeated!r}. Rename or drop one.")
    return in_time_order(frame)


def dated_table(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Return a table oldest first, without reading its columns, of which some may go unused."""
    refuse_empty(frame, name)
    refuse_date_columns(frame, name)
    return in_time_order(frame)


def refuse_empty(frame: pd.DataFrame, name: str) -> None:
    """Raise if a table has no columns or no rows."""
    if len(frame) and frame.columns.empty:
        raise ValueError(
            f"{name} has no columns, only row labels such as {frame.index[0]!r}. Check the "
            "separator; the manual has the calls for common exports, under 'Reading price "
            "files'."
        )
    if frame.empty:
        raise ValueError(f"{name} is empty. Check the filter or the date range that made it.")


def _columns_as_floats(frame: pd.DataFrame, name: str) -> Floats:
    """Return a frame's values as doubles, or name the column that is not data."""
    refuse_date_columns(frame, name)
    if all(isinstance(dtype, np.dtype) and dtype.kind == "f" for dtype in set(frame.dtypes)):
        return frame.to_numpy(float)
    return np.column_stack(
        [arrays.floats(column, f"Column {label!r} of {name}") for label, column in frame.items()]
    )
