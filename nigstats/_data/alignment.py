"""Match a second input to the first: by label if both have labels, and otherwise by position.

- `table_beside` and `on_dates` put dated input, such as ranges or forecasts, on the rows of the
  returns. A date that the input lacks gets NaN.
- `for_rows` takes a value, such as a cluster, for each row of a model. None may be lacking.
- `by_labels` takes a value for each of some names, such as those of parameters or of assets.

Rows are never matched on numbers that the package gave to rows that had no labels.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any, TypeGuard

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigstats._data import arrays, frames
from nigstats._data.dates import in_time_order, runs_backwards
from nigstats._types import Floats, Indices

# The most that a message lists.
_MOST_COLUMNS = 9
_MOST_LABELS = 20


def has_labels(values: object) -> TypeGuard[pd.Series | pd.DataFrame]:
    """Tell whether the user's data came with an index."""
    return isinstance(values, pd.Series | pd.DataFrame)


def table_beside(
    values: ArrayLike, name: str, returns: ArrayLike, frame: pd.DataFrame
) -> pd.DataFrame:
    """Return an input with the rows and the columns of `frame`, which was read from `returns`."""
    table = arrays.from_polars(values)
    if frame.shape[1] == 1:
        numbers = _one_column(table, name, frame.columns[0])
    else:
        numbers = _several_columns(table, name, frame.columns, by_label=has_labels(returns))
    index = values.index if has_labels(values) else None
    return on_dates(numbers, index, name, returns, frame.index).set_axis(frame.columns, axis=1)


def _one_column(table: ArrayLike, name: str, label: Hashable) -> Floats:
    """Return the column that has this label, or else the only one."""
    if isinstance(table, pd.DataFrame) and label in table.columns:
        table = table[[label]]
    numbers = arrays.floats(table, name)
    if numbers.ndim not in (1, 2) or numbers.size != len(numbers):
        raise ValueError(
            f"{name} must be one column, as the returns are, but has shape {numbers.shape}."
        )
    return numbers.reshape(-1, 1)


def _several_columns(table: ArrayLike, name: str, columns: pd.Index, *, by_label: bool) -> Floats:
    if by_label and isinstance(table, pd.DataFrame):
        absent = [label for label in columns if label not in table.columns]
        if absent:
            raise ValueError(
                f"{name} lacks the returns' columns {absent[:_MOST_COLUMNS]}. Add them, with NaN "
                "if they have no values: .reindex(columns=returns.columns)."
            )
        table = table[list(columns)]
    if np.shape(table)[1:] != columns.shape:
        raise ValueError(
            f"{name} must have a column for each of the {columns.size} series, but has shape "
            f"{np.shape(table)}."
        )
    return frames.numbers(table, name).to_numpy()


def on_dates(
    numbers: Floats, index: pd.Index | None, name: str, returns: Any, rows: pd.Index
) -> pd.DataFrame:
    """Return columns of numbers on the returns' `rows`, with NaN where they have none.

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


def for_rows(
    values: ArrayLike, name: str, rows: pd.Index | None, size: int, dropped: Indices
) -> NDArray[Any]:
    """Return a value for each of a model's `size` rows, whose labels are `rows`.

    `values` may include those of the rows that the model `dropped` for their gaps.
    """
    array = np.asarray(values)
    if array.ndim != 1:
        raise ValueError(f"{name} must hold one label for each row, but has shape {array.shape}.")
    positions = None
    if array.size == size:
        positions = np.arange(size)
    elif array.size == size + dropped.size:
        positions = np.delete(np.arange(array.size), dropped)

    if isinstance(values, pd.Series) and rows is not None:
        return _series_for_rows(array, values.index, name, rows, positions)
    if positions is None:
        raise ValueError(f"{name} has {array.size} values for {size} rows.")
    return array[positions]


def _series_for_rows(
    array: NDArray[Any], index: pd.Index, name: str, rows: pd.Index, positions: Indices | None
) -> NDArray[Any]:
    """Match a Series to the rows, unless statsmodels, by position, and pandas would disagree."""
    if positions is not None and index[positions].equals(rows):
        return array[positions]
    by_label = _places_of(rows, index)
    if by_label is not None:
        if positions is None or np.array_equal(array[by_label], array[positions]):
            return array[by_label]
    elif positions is not None and index.equals(pd.RangeIndex(array.size)):  # it has no labels
        return array[positions]
    raise ValueError(
        f"{name} and the data have different indices. Pass {name}.loc[data.index] to go by "
        f"label, or {name}.to_numpy() to go by position."
    )


def _places_of(labels: pd.Index, index: pd.Index) -> Indices | None:
    """Return where each label stands in the index, or None unless each has one place."""
    if not index.is_unique or index.nlevels != labels.nlevels:
        return None
    places = index.get_indexer(labels)
    return places if (places >= 0).all() else None


def by_labels(
    values: Any, labels: Sequence[Hashable] | pd.Index, name: str, fill: float | None = None
) -> Floats:
    """Return a value for each label: a Series or a dict by its keys, anything else by position.

    With a `fill`, keys may be left out.
    """
    if hasattr(values, "keys"):
        values = _looked_up(values, list(labels), name, fill)
    vector = arrays.floats(values, name)
    if vector.shape != (len(labels),):
        raise ValueError(f"{name} must hold one value for each of {list(labels)[:_MOST_LABELS]}.")
    return vector


def _looked_up(
    values: Mapping[Hashable, object], labels: list[Hashable], name: str, fill: float | None
) -> list[object]:
    keys = list(values.keys())
    known = set(labels)
    merely_numbered = keys == list(range(len(labels))) and not known.issuperset(keys)
    if merely_numbered:
        keys = labels
    distinct = set(keys)
    keys_fit = distinct == known if fill is None else distinct <= known
    if not keys_fit or len(distinct) < len(keys):
        raise ValueError(
            f"{name} must be labelled by {labels[:_MOST_LABELS]}, but has {keys[:_MOST_LABELS]}."
        )
    by_key = {key: value for key, (_, value) in zip(keys, values.items(), strict=True)}
    return [by_key.get(label, fill) for label in labels]
