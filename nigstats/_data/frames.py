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
        table(values, name)  # names any column that is not data
    numbers = arrays.column(values, name)
    if not isinstance(values, pd.Series | pd.DataFrame):
        return pd.Series(numbers)
    label = values.name if isinstance(values, pd.Series) else values.columns[0]
    return in_time_order(pd.Series(numbers, index=values.index, name=label))


def table(frame: pd.DataFrame, name: str) -> Floats:
    """Return a frame's columns as doubles, or name the one that is not data."""
    refuse_date_columns(frame, name)
    if all(isinstance(kind, np.dtype) and kind.kind == "f" for kind in set(frame.dtypes)):
        return frame.to_numpy(float)
    return np.column_stack(
        [arrays.floats(v, f"Column {label!r} of {name}") for label, v in frame.items()]
    )


def numbers(values: ArrayLike, name: str) -> pd.DataFrame:
    """Return a table of doubles with its labels, in the order given."""
    values = arrays.from_polars(values)
    if np.ndim(values) != 2 or not np.size(values):
        raise ValueError(
            f"{name} must be a non-empty table, with a column for each series, but has shape "
            f"{np.shape(values)}. For one series, use NIGModel."
        )
    if not isinstance(values, pd.DataFrame):
        return pd.DataFrame(arrays.floats(values, name))
    return pd.DataFrame(table(values, name), values.index, values.columns, copy=False)


def panel(values: ArrayLike, name: str) -> pd.DataFrame:
    """Return `numbers` oldest first, for columns that each have a name of their own."""
    frame = numbers(values, name)
    if frame.columns.has_duplicates:
        twice = frame.columns[frame.columns.duplicated()][0]
        raise ValueError(f"{name} has two columns called {twice!r}. Rename or drop one.")
    return in_time_order(frame)
