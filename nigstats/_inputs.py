"""Checks of what users pass in, shared by every public entry point."""

import operator
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nigstats._core.blocks import Floats, anywhere

_NOT_NUMBERS = {
    "M": "dates, not numbers. Move them to the index, as with frame.set_index('Date')",
    "m": "time spans, not numbers. Give them a unit, as with series.dt.total_seconds()",
    "c": "complex numbers. Pass their real parts",
}


def is_masked(values: object) -> bool:
    """Tell a masked array; NumPy's own test is slow on pandas and mistakes its nullable arrays."""
    return isinstance(values, np.ma.MaskedArray)


def numeric(values: ArrayLike, name: str) -> NDArray[Any]:
    """Return an array of real numbers of any width, with NaN for masked and missing entries."""
    array = np.asarray(values)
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
            "pd.read_csv how they are written (thousands=',', decimal=',', na_values='.'), or "
            "strip signs and convert: pd.to_numeric(column.str.replace('[$,]', '', regex=True))."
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
    whole = values if is_masked(values) else np.asarray(values)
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


def require(condition: Any, rule: str, **values: Any) -> None:
    """Raise unless a condition holds everywhere, quoting the first values that break it."""
    broken = np.logical_not(condition)
    if anywhere(broken):
        first = np.argmax(broken)
        got = (f"{n}={np.broadcast_to(v, broken.shape).flat[first]:g}" for n, v in values.items())
        raise ValueError(f"{rule}; got {', '.join(got)}.")


def finite(value: ArrayLike, name: str) -> Any:
    """Return a finite number or array."""
    number = floats(value, name)[()]
    require(np.isfinite(number), f"{name} must be finite", **{name: number})
    return number


def positive(value: ArrayLike, name: str) -> Any:
    """Return a positive, finite number or array."""
    number = finite(value, name)
    require(number > 0, f"{name} must be positive", **{name: number})
    return number


def confidence(value: ArrayLike, name: str = "level") -> Any:
    """Return a confidence level, refusing a tail probability or a percentage in its place."""
    level = floats(value, name)[()]
    rule = f"{name} must be a confidence level from 0.5 to below 1, such as 0.99 for the worst 1%"
    require((level >= 0.5) & (level < 1), rule, **{name: level})
    return level


def significance(alpha: float) -> float:
    """Return statsmodels' `alpha`, one minus the coverage of an interval."""
    require(0 < alpha < 1, "alpha must lie between 0 and 1, such as 0.05 for 95%", alpha=alpha)
    return alpha


def count(value: Any, name: str, least: int = 1) -> int:
    """Return a whole number."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or value < least:
        raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}.")
    return operator.index(value)


def option(value: Any, name: str, choices: Collection[Any]) -> Any:
    """Return one of the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value
