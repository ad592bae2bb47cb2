"""Put a second input, such as ranges or forecasts, on the rows of the returns.

Rows are matched by label if both sides have labels, and otherwise by position. They are never
matched on numbers that the package gave to rows that had none.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigstats._data import arrays, frames
from nigstats._data.arrays import floats
from nigstats._data.dates import in_time_order, runs_backwards
from nigstats._types import Floats, Indices


def has_labels(values: Any) -> bool:
    """Tell whether the user's data came with an index."""
    return isinstance(values, pd.Series | pd.DataFrame)


def table_beside(given: ArrayLike, name: str, returns: Any, frame: pd.DataFrame) -> pd.DataFrame:
    """Return an input with the rows and the columns of `frame`, which was read from `returns`."""
    table = arrays.from_polars(given)
    if frame.shape[1] == 1:
        if isinstance(table, pd.DataFrame) and frame.columns[0] in table.columns:
            table = table[[frame.columns[0]]]
        numbers = _as_one_column(table, name)
    else:
        numbers = _with_columns(table, name, frame.columns, by_name=has_labels(returns))
    index = table.index if has_labels(given) else None
    return on_rows(numbers, index, name, returns, frame.index).set_axis(frame.columns, axis=1)


def _as_one_column(given: Any, name: str) -> np.ndarray:
    numbers = arrays.floats(given, name)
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
    return frames.numbers(given, name).to_numpy()


def on_rows(
    numbers: np.ndarray, index: pd.Index | None, name: str, returns: Any, rows: pd.Index
) -> pd.DataFrame:
    """Return columns of numbers on `rows`, with NaN where they have none.

    `index` labels the numbers, if anything does. `returns` are as the user gave them, and `rows`
    are their labels in order of time.
    """
    if index is not None and has_labels(returns):
        table = in_time_order(pd.DataFrame(numbers, _as_timestamps(index)))
        return table.reindex(_as_timestamps(rows)).set_axis(rows)
    if len(numbers) != len(returns):
        unlabelled = name if index is None else "the returns"
        raise ValueError(
            f"There are no dates on {unlabelled}, so rows go by position; but there are "
            f"{len(returns)} returns and {len(numbers)} rows of {name}. Pass one row for each "
            "return, or give both their dates."
        )
    if has_labels(returns):
        return in_time_order(pd.DataFrame(numbers, returns.index)).reindex(rows)
    if index is not None and runs_backwards(index):
        raise ValueError(
            f"The dates of {name} run newest first, but returns without dates are read oldest "
            "first. Give the returns their dates too."
        )
    return pd.DataFrame(numbers, rows)


def _as_timestamps(index: pd.Index) -> pd.Index:
    """Turn Python's dates into pandas' own, which would not match them."""
    return pd.DatetimeIndex(index) if index.inferred_type == "date" else index


def by_labels(values: Any, labels: Sequence[Any], name: str, fill: float | None = None) -> Floats:
    """Return a value for each label: a Series or a dict by its keys, anything else by position.

    With a `fill`, keys may be left out.
    """
    if hasattr(values, "keys"):
        keys, known = list(values.keys()), set(labels)
        if keys == list(range(len(labels))) and not known >= set(keys):  # it merely numbers them
            keys = list(labels)
        if len(set(keys)) < len(keys) or (
            set(keys) - known if fill is not None else set(keys) ^ known
        ):
            raise ValueError(
                f"{name} must be labelled by {list(labels)[:20]}, but has {keys[:20]}."
            )
        given = dict(zip(keys, (value for _, value in values.items()), strict=True))
        values = [given.get(label, fill) for label in labels]
    vector = floats(values, name)
    if vector.shape != (len(labels),):
        raise ValueError(f"{name} must hold one value for each of {list(labels)[:20]}.")
    return vector


def for_rows(
    values: ArrayLike, name: str, rows: pd.Index | None, size: int, dropped: Indices
) -> NDArray[Any]:
    """Return one value for each row of a model, from those for its rows or for all given.

    statsmodels goes by position and pandas by label, so a Series on which they differ is refused.
    """
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one label for each row, but has shape {array.shape}.")
    places = {
        size + dropped.size: np.delete(np.arange(size + dropped.size), dropped),
        size: np.arange(size),
    }
    by_place = places.get(array.size)
    if isinstance(values, pd.Series) and rows is not None:
        index = values.index
        if by_place is not None and index[by_place].equals(rows):
            return array[by_place]
        comparable = index.is_unique and index.nlevels == rows.nlevels
        if comparable and ((by_label := index.get_indexer(rows)) >= 0).all():
            if by_place is None or np.array_equal(array[by_label], array[by_place]):
                return array[by_label]
        elif by_place is not None and index.equals(pd.RangeIndex(array.size)):  # it has no labels
            return array[by_place]
        raise ValueError(
            f"{name} and the data have different indices. Pass {name}.loc[data.index] to go by "
            f"label, or {name}.to_numpy() to go by position."
        )
    if by_place is None:
        raise ValueError(f"{name} has {array.size} values for {size} rows.")
    return array[by_place]
