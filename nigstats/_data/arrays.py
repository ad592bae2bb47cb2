"""Turn whatever holds a user's numbers into an array of doubles, or say why that fails."""

from typing import Any, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray
lazy import pandas as pd

from nigstats._types import Floats

# What an array holds instead of real numbers, and the remedy, by the kind of its dtype.
_NOT_NUMBERS = {
    "M": "dates, not numbers. Move them to the index, as with frame.set_index('Date')",
    "m": "time spans, not numbers. Give them a unit, as with series.dt.total_seconds()",
    "c": "complex numbers. Pass their real parts",
}
_REAL_KINDS = "fiub"  # floats, signed and unsigned integers, and booleans


def is_masked(values: object) -> TypeGuard[np.ma.MaskedArray]:
    """Tell a masked array; NumPy's own test is slow on pandas and mistakes its nullable arrays."""
    return isinstance(values, np.ma.MaskedArray)


def from_polars(values: Any) -> Any:
    """Turn a polars frame or series into its pandas twin, and leave anything else alone."""
    if not type(values).__module__.startswith("polars"):
        return values
    # polars' own to_pandas needs pyarrow.
    if hasattr(values, "columns"):
        return pd.DataFrame({name: values[name].to_numpy() for name in values.columns})
    return pd.Series(values.to_numpy(), name=values.name or None)


def numeric(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return an array of real numbers of any width, with NaN for masked and missing entries."""
    array = _as_array(values)
    kind = array.dtype.kind
    if kind in _NOT_NUMBERS:
        raise ValueError(f"{name} holds {_NOT_NUMBERS[kind]}.")
    if kind not in _REAL_KINDS:
        array = _from_objects(array.astype(object), name)
    if is_masked(values):
        return np.where(np.ma.getmaskarray(values), np.nan, array)
    return array


def floats(values: ArrayLike, name: str) -> Floats:
    """Return an array of doubles, with NaN for masked and missing entries."""
    return numeric(values, name).astype(float, copy=False)


def column(values: ArrayLike, name: str) -> Floats:
    """Return one non-empty series as a vector, which may hold NaN but no infinity."""
    array = values if is_masked(values) else _as_array(values)
    if array.shape[1:] not in ((), (1,)):
        raise ValueError(
            f"{name} must be one column, but has shape {array.shape}. Select a column, or use "
            "nigstats.fit_columns to fit each."
        )
    vector = floats(array, name).reshape(-1)
    if not vector.size:
        raise ValueError(f"{name} is empty. Check the filter or the date range that made it.")
    refuse_infinite(vector, name)
    return vector


def observations(values: ArrayLike, name: str = "data") -> Floats:
    """Return one sample as a finite vector; masked entries are left out."""
    sample = column(values, name)
    if is_masked(values):
        unmasked = sample[~np.ma.getmaskarray(values).ravel()]
        sample = column(unmasked, name)  # which refuses it if nothing is left
    refuse_missing(sample, name, "Drop them first, as with .dropna()")
    return sample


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


def _as_array(values: ArrayLike) -> NDArray[Any]:
    if type(values) is np.ndarray:
        return values
    container = from_polars(values)
    if hasattr(container, "iloc"):  # pandas converts itself faster than NumPy does it
        return container.to_numpy()
    if type(container).__name__ == "CensoredData":  # by name, since scipy.stats is slow to import
        raise ValueError(
            "This call takes no CensoredData. NIGModel, NormalModel and ExponentialModel do, and "
            "so does a distribution's fit."
        )
    return np.asarray(container)


def _from_objects(array: NDArray[np.object_], name: str) -> Floats:
    texts = [value for value in array.flat if isinstance(value, str | bytes)]
    if texts:
        # Text that reads as no number at all, if there is any, best shows what is wrong.
        is_unreadable = pd.to_numeric(pd.Series(texts), errors="coerce").isna()
        example = texts[is_unreadable.argmax()]
        raise ValueError(
            f"{name} holds text, such as {example!r}, where numbers are needed. Tell "
            "pd.read_csv how the file writes its numbers and where its data begin; the manual "
            "has the calls for common exports, under 'Reading price files'."
        )
    try:
        return np.where(pd.isna(array), np.nan, array).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers only, as a list or an array: {error}") from None
