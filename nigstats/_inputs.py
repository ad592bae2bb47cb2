"""Checks of what users pass in, shared by every public entry point."""

import operator
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nigstats._core.blocks import anywhere
from nigstats._types import Floats

_NOT_NUMBERS = {
    "M": "dates, not numbers. Move them to the index, as with frame.set_index('Date')",
    "m": "time spans, not numbers. Give them a unit, as with series.dt.total_seconds()",
    "c": "complex numbers. Pass their real parts",
}
# Values look like prices if this share is positive, and their steps are below this share of
# their quartile range.
_MOSTLY = 0.95
_SMALL_STEP = 0.5
LIKE_PRICES = (
    "are nearly all positive, as prices are, so they show no losses to measure. Pass "
    "nigstats.returns(prices)."
)
LACK_LOSSES = (
    "are nearly all positive, so they show no losses to measure. If they are prices, pass "
    "nigstats.returns(prices); if they are the sizes of losses, pass their negatives."
)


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


def require(condition: Any, rule: str, /, **values: Any) -> None:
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
    if isinstance(value, float) and 0.5 <= value < 1:
        return np.float64(value)
    level = floats(value, name)[()]
    rule = f"{name} must be a confidence level from 0.5 to below 1, such as 0.99 for the worst 1%"
    require((level >= 0.5) & (level < 1), rule, **{name: level})
    return level


def outside_share(confidence: ArrayLike) -> Floats:
    """Return the probability on each side of a central interval that holds `confidence`."""
    mass = floats(confidence, "confidence")
    rule = "confidence must be between 0 and 1 inclusive"
    require(~((mass < 0) | (mass > 1)), rule, confidence=mass)
    return (1 - mass) / 2


def significance(alpha: float) -> float:
    """Return statsmodels' `alpha`, one minus the coverage of an interval."""
    require(0 < alpha < 1, "alpha must lie between 0 and 1, such as 0.05 for 95%", alpha=alpha)
    return alpha


def count(value: Any, name: str, least: int = 1, most: float = np.inf) -> int:
    """Return a whole number."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        span = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be an integer {span}; got {value!r}.")
    return operator.index(value)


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


def option(value: Any, name: str, choices: Collection[Any]) -> Any:
    """Return one of the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value


def are_prices(values: Floats, *, ordered: bool = True) -> bool:
    """Tell prices from returns: nearly all are positive, and each lies near the one before."""
    if not np.count_nonzero(values > 0) > _MOSTLY * values.size:
        return False
    low, high = np.quantile(values, [0.25, 0.75])
    # For independent values the median step is about 0.7 of the quartile range.
    return (
        not ordered
        or values.size < 2
        or bool(np.median(abs(np.diff(values))) <= _SMALL_STEP * (high - low))
    )


def refuse_prices(values: Floats, name: str, *, ordered: bool = True) -> None:
    """Raise if values that should be returns look like prices."""
    if are_prices(values, ordered=ordered):
        raise ValueError(f"{name} {LIKE_PRICES}")


def lack_losses(values: Floats, *, is_series: bool = True) -> bool:
    """Tell values that cannot be gains and losses: prices, or amounts that are never negative."""
    return bool(values.size and values.min() >= 0) or are_prices(values, ordered=is_series)
