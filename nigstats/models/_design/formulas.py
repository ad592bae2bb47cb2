"""Formulas for the scale and the skew, evaluated by statsmodels as it does the mean's."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.base.model import Model, Results

from nigstats._data import alignment, arrays
from nigstats._types import Floats, Mask
from nigstats.models._design import columns as model_data

# What `from_formula` passes on; statsmodels 0.14 calls the model_spec a design_info.
KEYWORDS = ("formula", "missing_idx", "model_spec", "design_info")


def forget_spec(model: object) -> None:
    """Drop what cannot be pickled; the model's `data` rebuilds its own copy on loading."""
    for key in KEYWORDS[1:]:
        vars(model).pop(key, None)


def select(data: Any, subset: Any, columns: Mapping[str, ArrayLike]) -> tuple[Any, dict[str, Any]]:
    """Return the rows that `subset` names, of a frame and of arguments that go with its rows."""
    if not isinstance(data, pd.DataFrame):
        return (data if subset is None else pd.DataFrame(data).loc[subset]), dict(columns)
    places = np.arange(len(data))
    if subset is not None:  # by position from here on, since labels may be repeated
        chosen = subset(data) if callable(subset) else subset
        places = pd.Series(places, data.index).loc[chosen].to_numpy()
    rows, selected = data.index[places], {}
    for name, given in columns.items():
        values = arrays.from_polars(given)
        labelled = isinstance(values, model_data.Table)
        if len(values) == len(data) and (not labelled or values.index.equals(data.index)):
            selected[name] = values.iloc[places] if labelled else np.asanyarray(values)[places]
        elif isinstance(values, pd.Series):
            found = alignment.for_rows(values, name, rows, rows.size, np.empty(0, np.intp))
            selected[name] = pd.Series(found, rows)
        else:
            selected[name] = values
    return (data if subset is None else data.iloc[places]), selected


def _split_at_tildes(formula: str) -> list[str]:
    """Split a formula at each ~ that is not within brackets or quotes, where it is Python's."""
    parts, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|`[^`]*`|.""", formula, re.DOTALL):
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        if token == "~" and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def with_response(formula: str, terms: str, name: str) -> str:
    """Return the formula of the scale or the skew, with the response of the mean's."""
    *before, right = _split_at_tildes(terms)
    if len(before) > 1 or (before and before[0].rstrip().endswith(tuple("+-*/:"))):
        raise ValueError(
            f"{name}={terms!r} has a ~ among its terms, where it would start a new formula. To "
            "negate a column, write I(~column)."
        )
    return f"{_split_at_tildes(formula)[0]}~{right}"


def redefined_columns(data: Any, design: Any) -> list[Any]:
    """Return the labels of a design's columns that mean something else in a formula's frame."""
    if not (isinstance(data, pd.DataFrame) and isinstance(design, model_data.Table)):
        return []
    return [
        label
        for label, column in pd.DataFrame(design).items()
        if label in data and not np.array_equal(column.dropna(), data[label].dropna())
    ]


class Side(Model):
    """Holds one further formula, so that statsmodels can save it and apply it to new rows."""

    def __init__(
        self,
        endog: pd.DataFrame,
        exog: pd.DataFrame,
        missing: str,
        missing_idx: Mask | None,
        **kwds: Any,
    ) -> None:
        super().__init__(endog, exog, hasconst=False, **kwds)
        forget_spec(self)
        self._dropped = (
            np.zeros(len(exog), bool) if missing_idx is None else np.asarray(missing_idx)
        )

    def take_design(self) -> pd.DataFrame:
        """Return the design, with NaN in the rows that the formula dropped, and let go of it."""
        design, frame = self.data.orig_exog, self.data.frame
        values = np.full((self._dropped.size, design.shape[1]), np.nan)
        values[~self._dropped] = design
        self.endog = self.exog = self.data.endog = self.data.exog = None
        self.data.orig_endog = self.data.orig_exog = None
        return pd.DataFrame(values, getattr(frame, "index", None), design.columns)


def as_frame(new: Any) -> pd.DataFrame:
    """Return a dict of columns or of numbers, or a Series, as a frame."""
    if isinstance(new, Mapping) and not any(map(np.ndim, new.values())):
        return pd.DataFrame([new])
    named = isinstance(new, pd.Series) and new.index.inferred_type == "string"
    return new.to_frame().T.infer_objects() if named else pd.DataFrame(new)


def apply(model: object, new: Any) -> tuple[Floats, pd.Index]:
    """Pass new rows through a model's formula; a row with a missing value gives NaN."""
    if not hasattr(new, "keys"):
        raise ValueError("A model from a formula needs a frame of new rows, or transform=False.")
    column = isinstance(new, pd.Series) and str(new.name) in re.findall(
        r"\w+", vars(model)["formula"]
    )
    new = new.to_frame() if column else as_frame(new)
    # Numbered rows, since statsmodels puts missing ones back by their labels.
    rows, _ = Results(model, np.empty(0))._transform_predict_exog(new.reset_index(drop=True))
    return rows, new.index
