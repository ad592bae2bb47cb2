"""A model's arguments: checked, copied and lined up before statsmodels sees them."""

from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats._data import arrays, checks
from nigstats._data.alignment import has_labels
from nigstats._types import Floats, Indices, Mask
from nigstats.distributions._scipy_private import values_and_extents

Missing = Literal["none", "drop", "raise"]
# An argument as doubles, with its pandas labels if it had any.
type Column = pd.Series | pd.DataFrame | Floats
type Response = ArrayLike | stats.CensoredData

DESIGNS = ("exog", "exog_scale", "exog_skew")


def drops_missing(missing: Missing) -> bool:
    """Check the option, and tell whether rows with NaN are to be left out."""
    return checks.option(missing, "missing", get_args(Missing)) == "drop"


def read(
    arguments: Mapping[str, Response | None], missing: Missing, dropped_by_formula: Mask | None
) -> tuple[dict[str, Column], Indices]:
    """Return the arguments that were given, without missing rows, and those rows' positions.

    A formula has already dropped some rows from `endog` and `exog`, but not from the others. The
    column `censored` comes back as the extents that `_core.censoring` defines.
    """
    drop = drops_missing(missing)
    if isinstance(arguments["endog"], stats.CensoredData):
        return _from_censored_data(arguments["endog"], arguments), np.empty(0, np.intp)
    originals = {
        keyword: arrays.from_polars(values)
        for keyword, values in arguments.items()
        if values is not None or keyword == "endog"
    }
    columns = {}
    for keyword, values in originals.items():
        column = _READERS[keyword](values, keyword)
        if dropped_by_formula is not None and keyword not in ("endog", "exog"):
            column = _without(column, dropped_by_formula)
        columns[keyword] = column
    _check_same_rows(columns)

    has_gap = np.zeros(len(columns["endog"]), bool)
    for keyword, column in columns.items():
        has_gap |= _rows_with_gaps(column, originals[keyword], keyword, drop=drop)
    if has_gap.any():
        columns = {keyword: column[~has_gap] for keyword, column in columns.items()}
    _check_not_empty(columns)

    if dropped_by_formula is None:
        return columns, np.flatnonzero(has_gap)
    dropped = dropped_by_formula.copy()
    dropped[~dropped_by_formula] = has_gap
    return columns, np.flatnonzero(dropped)


def _from_censored_data(
    data: stats.CensoredData, arguments: Mapping[str, object]
) -> dict[str, Column]:
    others = [key for key, value in arguments.items() if value is not None and key != "endog"]
    if others:
        raise ValueError(
            f"CensoredData keeps no order of rows, so it cannot go with {others[0]}. Pass the "
            "recorded values, and mark those that are limits with censored=."
        )
    values, extents = values_and_extents(data)
    values = arrays.observations(values, "endog")
    # Sorted values are known to have no order in time.
    order = np.lexsort((extents, values))
    return {"endog": values[order], "censored": extents[order]}


def _without(column: Column, dropped: Mask) -> Column:
    """Drop some rows, unless the column lacks them already."""
    return column[~dropped] if len(column) == len(dropped) else column


def with_all_designs(
    columns: Mapping[str, Column], keywords: Collection[str], constant_name: str
) -> dict[str, Column]:
    """If the scale or the skew has a design, give a constant to each of the model's that lacks."""
    columns = dict(columns)
    if "exog_scale" not in columns and "exog_skew" not in columns:
        return columns
    constant: Column = np.ones((len(columns["endog"]), 1))
    index = _first_index(columns[key] for key in ("endog", *DESIGNS) if key in columns)
    if index is not None:
        constant = pd.DataFrame(constant, index, [constant_name])
        if not has_labels(columns["endog"]):  # statsmodels takes labels from endog and exog only
            columns["endog"] = pd.Series(np.asarray(columns["endog"]), index)
    for keyword in DESIGNS:
        if keyword in keywords:
            columns.setdefault(keyword, constant)
    return columns


def _first_index(columns: Iterable[Column]) -> pd.Index | None:
    return next((column.index for column in columns if has_labels(column)), None)


def _response(endog: ArrayLike, name: str) -> Column:
    values = arrays.column(endog, name).copy()
    if isinstance(endog, pd.Series):
        return pd.Series(values, endog.index, name=endog.name, copy=False)
    if isinstance(endog, pd.DataFrame):
        return pd.DataFrame(values[:, None], endog.index, endog.columns, copy=False)
    return values


def _design(exog: ArrayLike, name: str) -> Column:
    values = arrays.floats(exog, name).copy(order="F")  # the work goes by columns
    arrays.refuse_infinite(values, name)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"{name} needs a row for each observation, but has shape {values.shape}.")
    if isinstance(exog, pd.Series):
        return pd.Series(values, exog.index).to_frame("x1" if exog.name is None else exog.name)
    if isinstance(exog, pd.DataFrame):
        return pd.DataFrame(values, exog.index, exog.columns, copy=False)
    return values.reshape(len(values), -1)


def _frequencies(weights: ArrayLike, name: str) -> Column:
    values = arrays.column(weights, name).copy()
    is_count = (values >= 0) & (values % 1 == 0)
    rule = f"{name} count repeated rows, so must be whole numbers from 0 up"
    checks.require(is_count | np.isnan(values), rule, weight=values)
    return pd.Series(values, weights.index) if has_labels(weights) else values


def _extents(sides: ArrayLike, name: str) -> Column:
    if np.ndim(sides) == 0:
        raise ValueError(
            f"{name} needs a mark for each row, as in {name}=(y >= limit), but is {sides!r}."
        )
    marks = arrays.column(sides, name)
    rule = f"{name} must be 0 for a seen value, 1 or True for at least it, and -1 for at most it"
    checks.require(np.isin(marks, (-1, 0, 1)) | np.isnan(marks), rule, mark=marks)
    extents = np.where(abs(marks) == 1, np.copysign(np.inf, marks), marks)
    return pd.Series(extents, sides.index) if has_labels(sides) else extents


# Each argument that has a value for every row, and what reads it.
_READERS: dict[str, Callable[[Any, str], Column]] = {
    "endog": _response,
    "exog": _design,
    "exog_scale": _design,
    "exog_skew": _design,
    "censored": _extents,
    "freq_weights": _frequencies,
}


def _check_same_rows(columns: Mapping[str, Column]) -> None:
    size = len(columns["endog"])
    for name, column in columns.items():
        if len(column) != size:
            raise ValueError(f"{name} has {len(column)} rows, but endog has {size}. Align them.")

    indices = {name: column.index for name, column in columns.items() if has_labels(column)}
    if len(indices) < 2:
        return
    first, *others = indices
    for name in others:
        if not indices[name].equals(indices[first]):
            raise ValueError(f"{name} and {first} have different indices. Use .reindex().")


def _rows_with_gaps(column: Column, original: object, name: str, *, drop: bool) -> Mask:
    """Mark the rows to drop. Unless `drop`, only masked values may be missing."""
    values = column.to_numpy() if has_labels(column) else np.asarray(column)
    gaps = np.isnan(values)
    if not drop and gaps.any():
        unmasked = original.compressed() if arrays.is_masked(original) else values
        remedy = "Pass missing='drop' to leave those rows out"
        arrays.refuse_missing(arrays.floats(unmasked, name), name, remedy)
    return gaps if gaps.ndim == 1 else np.logical_or.reduce(gaps, axis=1)


def _check_not_empty(columns: Mapping[str, Column]) -> None:
    weights = columns.get("freq_weights")
    has_no_weight = weights is not None and not np.any(weights)
    if has_no_weight or not len(columns["endog"]):
        raise ValueError("The data are empty once missing rows and zero weights are dropped.")
