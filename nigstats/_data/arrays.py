"""Turn whatever holds a user's numbers into an array of doubles, or say why that fails."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nigstats._types import Floats

_NOT_NUMBERS = {
    "M": "dates, not numbers. Move them to the index, as with frame.set_index('Date')",
    "m": "time spans, not numbers. Give them a unit, as with series.dt.total_seconds()",
    "c": "complex numbers. Pass their real parts",
}


def is_masked(values: object) -> bool:
    """Tell a masked array; NumPy's own test is slow on pandas and mistakes its nullable arrays."""
    return isinstance(values, np.ma.MaskedArray)


def from_polars(values: Any) -> Any:
    """Turn a polars frame or series into its pandas twin, and leave anything else alone."""
    if not type(values).__module__.startswith("polars"):
        return values
    import pandas as pd  # noqa: PLC0415 - only this rare path is worth its import time

    # polars' own to_pandas needs pyarrow.
    if hasattr(values, "columns"):
        return pd.DataFrame({name: values[name].to_numpy() for name in values.columns})
    return pd.Series(values.to_numpy(), name=values.name or None)


def _array(values: Any) -> NDArray[Any]:
    if type(values) is np.ndarray:
        return values
    values = from_polars(values)
    return (
        values.to_numpy() if hasattr(values, "iloc") else np.asarray(values)
    )  # the first is faster


def numeric(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return an array of real numbers of any width, with NaN for masked and missing entries."""
    array = _array(values)
    if array.dtype.kind in _NOT_NUMBERS:
        raise ValueError(f"{name} holds {_NOT_NUMBERS[array.dtype.kind]}.")
    if array.dtype.kind not in "fiub":
        array = _from_objects(array.astype(object), name)
    if is_masked(values):
        return np.where(np.ma.getmaskarray(np.ma.asarray(values)), np.nan, array)
    return array


def _from_objects(array: NDArray[Any], name: str) -> Floats:
    import pandas as pd  # noqa: PLC0415 - only this rare path is worth its import time

    texts = [value for value in array.flat if isinstance(value, str | bytes)]
    if texts:
        odd = pd.to_numeric(pd.Series(texts), errors="coerce").isna().argmax()
        raise ValueError(
            f"{name} holds text, such as {texts[odd]!r}, where numbers are needed. Tell "
            "pd.read_csv how the file writes its numbers and where its data begin; the manual "
            "has the calls for common exports, under 'Reading price files'."
        )
    try:
        return np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only, as a list or an array: {error}") from None


def floats(values: ArrayLike, name: str) -> Floats:
    """Return `numeric` in double precision."""
    return numeric(values, name).astype(float, copy=False)


def column(values: ArrayLike, name: str) -> Floats:
    """Return one non-empty series as a vector, which may hold NaN but no infinity."""
    whole = values if is_masked(values) else _array(values)
    shape = np.shape(whole)
    if len(shape) > 2 or (len(shape) == 2 and shape[1] != 1):
        raise ValueError(
            f"{name} must be one column, but has shape {shape}. Select a column, or use "
            "nigstats.fit_columns to fit each."
        )
    array = floats(whole, name).reshape(-1)
    if not array.size:
        raise ValueError(f"{name} is empty. Check the filter or the date range that made it.")
    refuse_infinite(array, name)
    return array


def refuse_infinite(array: Floats, name: str) -> None:
    """Raise if there is an infinity."""
    if count := np.count_nonzero(np.isinf(array)):
        raise ValueError(
            f"{name} holds non-finite values: {count} infinite, as the return from a price of "
            "zero is. Correct or drop those rows."
        )


def refuse_missing(array: Floats, name: str, remedy: str) -> None:
    """Raise if there is a NaN."""
    if count := np.count_nonzero(np.isnan(array)):
        raise ValueError(f"{name} holds non-finite values: {count} missing (NaN). {remedy}.")


def observations(values: ArrayLike, name: str = "data") -> Floats:
    """Return one sample as a finite vector; masked entries are left out."""
    array = column(values, name)
    if is_masked(values):
        array = column(array[~np.ma.getmaskarray(np.ma.asarray(values)).ravel()], name)
    refuse_missing(array, name, "Drop them first, as with .dropna()")
    return array
