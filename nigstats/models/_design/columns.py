"""A model's data: checked, copied and lined up before statsmodels sees them."""

import functools
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays, checks
from nigstats._types import Floats, Indices, Mask

Table: TypeAlias = pd.Series | pd.DataFrame


class Columns(NamedTuple):
    """What is left of a model's arguments, with the rows that were dropped from them."""

    endog: Table | Floats
    designs: dict[str, pd.DataFrame | Floats]
    weights: Floats | None
    dropped: Indices


def _response(endog: ArrayLike) -> Table | Floats:
    values = arrays.column(endog, "endog").copy()
    if isinstance(endog, pd.Series):
        return pd.Series(values, endog.index, name=endog.name, copy=False)
    if isinstance(endog, pd.DataFrame):
        return pd.DataFrame(values[:, None], endog.index, endog.columns, copy=False)
    return values


def _regressors(exog: ArrayLike, name: str) -> pd.DataFrame | Floats:
    values = arrays.floats(exog, name).copy(order="F")  # the work goes by columns
    arrays.refuse_infinite(values, name)
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"{name} needs a row for each observation, but has shape {values.shape}.")
    if isinstance(exog, pd.Series):
        return pd.Series(values, exog.index).to_frame("x1" if exog.name is None else exog.name)
    if isinstance(exog, pd.DataFrame):
        return pd.DataFrame(values, exog.index, exog.columns, copy=False)
    return values.reshape(len(values), -1)


def _frequencies(weights: ArrayLike, name: str) -> pd.Series | Floats:
    values = arrays.column(weights, name).copy()
    rule = f"{name} count repeated rows, so must be whole numbers from 0 up"
    checks.require(np.isnan(values) | ((values >= 0) & (values % 1 == 0)), rule, weight=values)
    return pd.Series(values, weights.index) if isinstance(weights, Table) else values


def _line_up(columns: Mapping[str, Table | Floats]) -> None:
    """Raise unless all have the same rows."""
    size = len(columns["endog"])
    labelled = [(name, v.index) for name, v in columns.items() if isinstance(v, Table)]
    for name, values in columns.items():
        if len(values) != size:
            raise ValueError(f"{name} has {len(values)} rows, but endog has {size}. Align them.")
    for name, index in labelled[1:]:
        if not index.equals(labelled[0][1]):
            raise ValueError(f"{name} and {labelled[0][0]} have different indices. Use .reindex().")


def _absent(original: object, values: Table | Floats, name: str, drop: bool) -> Mask:
    """Mark the rows to drop, and raise for a NaN that may not be dropped."""
    gaps = np.isnan(np.asarray(values.values if isinstance(values, Table) else values))
    if not drop and gaps.any():
        unmasked = original.compressed() if isinstance(original, np.ma.MaskedArray) else values
        arrays.refuse_missing(
            arrays.floats(unmasked, name), name, "Pass missing='drop' to leave those rows out"
        )
    return gaps if gaps.ndim == 1 else np.logical_or.reduce(gaps, axis=1)


def prepare(
    endog: ArrayLike,
    designs: Mapping[str, ArrayLike | None],
    weights: ArrayLike | None,
    missing: str,
    dropped_before: Mask | None,
) -> Columns:
    """Return doubles of their own, with any pandas labels, and without missing rows.

    `dropped_before` marks the rows that a formula has dropped from `endog` and `exog` only.
    """
    drop = checks.option(missing, "missing", ("none", "drop", "raise")) == "drop"
    given = {"endog": endog, **designs, "freq_weights": weights}
    given = {
        name: arrays.from_polars(values)
        for name, values in given.items()
        if values is not None or name == "endog"
    }
    columns: dict[str, Any] = {}
    for name, values in given.items():
        read = _frequencies if name == "freq_weights" else _regressors
        columns[name] = _response(values) if name == "endog" else read(values, name)  # type: ignore[arg-type]
        if (
            dropped_before is not None
            and name not in ("endog", "exog")
            and len(columns[name]) == len(dropped_before)
        ):
            columns[name] = columns[name][~dropped_before]
    _line_up(columns)

    absent = functools.reduce(
        np.logical_or, (_absent(given[n], v, n, drop) for n, v in columns.items())
    )
    if absent.any():
        columns = {name: values[~absent] for name, values in columns.items()}
    if dropped_before is not None:
        absent, later = dropped_before.copy(), absent
        absent[~dropped_before] = later
    counts = columns.pop("freq_weights", None)
    counts = None if counts is None else np.asarray(counts)
    if not len(columns["endog"]) or (counts is not None and not counts.any()):
        raise ValueError("The data are empty once missing rows and zero weights are dropped.")
    return Columns(columns.pop("endog"), columns, counts, np.flatnonzero(absent))
