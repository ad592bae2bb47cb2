"""A model's data, checked and copied before statsmodels sees them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from nigstats import _inputs
from nigstats._core.blocks import Floats, Mask

# A column is collinear if those before it leave less than this share of it unexplained.
_COLLINEAR = 1e-11


def response(endog: Any) -> Any:
    """Return the observations as doubles of their own, with any pandas labels."""
    values = _inputs.column(endog, "endog").copy()
    if isinstance(endog, pd.Series):
        return pd.Series(values, endog.index, name=endog.name, copy=False)
    if isinstance(endog, pd.DataFrame):
        return pd.DataFrame(values[:, None], endog.index, endog.columns, copy=False)
    return values


def regressors(exog: Any) -> Any:
    """Return the regressors likewise, as a matrix."""
    if exog is None:
        return None
    values = _inputs.floats(exog, "exog").copy(order="F")  # the work goes by columns
    _inputs.refuse_infinite(values, "exog")
    if values.ndim not in (1, 2) or not values.size:
        raise ValueError(f"exog needs a row for each observation, but has shape {values.shape}.")
    if isinstance(exog, pd.Series):
        return pd.DataFrame({"x1" if exog.name is None else exog.name: values}, exog.index)
    if isinstance(exog, pd.DataFrame):
        return pd.DataFrame(values, exog.index, exog.columns, copy=False)
    return values.reshape(len(values), -1)


def frequencies(weights: Any, endog: Any, from_formula: bool) -> Floats | None:
    """Return frequency weights as doubles; a formula's may still hold the rows it dropped."""
    if weights is None:
        return None
    values = _inputs.column(weights, "freq_weights").copy()
    rule = "freq_weights count repeated rows, so must be whole numbers from 0 up"
    _inputs.require(np.isnan(values) | ((values >= 0) & (values % 1 == 0)), rule, weight=values)
    if not from_formula and len(values) != len(endog):
        raise ValueError(f"freq_weights has {len(values)} values for {len(endog)} rows.")
    if isinstance(weights, pd.Series) and not isinstance(endog, np.ndarray):
        rows = weights.index[weights.index.isin(endog.index)]
        if not rows.equals(endog.index):
            raise ValueError("freq_weights and endog have different indices. Use .reindex().")
    return values


def missing_policy(missing: str, given: Sequence[Any], cleaned: Sequence[Any]) -> str:
    """Return what statsmodels should do with NaN, which now marks masked entries too."""
    if _inputs.option(missing, "missing", ("none", "drop", "raise")) == "drop":
        return "drop"
    remedy = "Pass missing='drop' to leave those rows out"
    for name, original, values in zip(
        ("endog", "exog", "freq_weights"), given, cleaned, strict=True
    ):
        if _inputs.is_masked(original):
            _inputs.refuse_missing(_inputs.floats(original.compressed(), name), name, remedy)
        elif values is not None:
            _inputs.refuse_missing(getattr(values, "values", values), name, remedy)
    return "drop" if any(map(_inputs.is_masked, given)) else "none"


def check_design(design: Floats, columns: Sequence[Any], own: Sequence[str]) -> None:
    """Raise unless each coefficient is identified and has a name of its own."""
    names = pd.Index([*columns, *own])
    if names.has_duplicates:
        raise ValueError(
            f"The name {names[names.duplicated()][0]!r} is used twice among the columns of exog "
            f"and the parameters {', '.join(own)}. Rename the column."
        )
    if len(design) <= design.shape[1]:
        raise ValueError(f"{len(design)} rows are too few for {design.shape[1]} columns of exog.")
    if (collinear := collinear_columns(design)).any():
        raise ValueError(
            f"The columns of exog are collinear: {columns[int(collinear.argmax())]!r} is zero, or "
            "a combination of those before it. Drop it."
        )


def collinear_columns(design: Floats) -> Mask:
    """Mark the columns that those before them explain, whatever their units."""
    largest = abs(design).max(axis=0)
    scaled = design / np.where(largest > 0, largest, 1.0)
    unexplained = abs(np.diagonal(np.linalg.qr(scaled, mode="r")))
    return unexplained <= _COLLINEAR * np.linalg.norm(scaled[:, : unexplained.size], axis=0)
