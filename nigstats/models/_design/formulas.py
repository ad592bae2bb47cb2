"""Formulas for the mean, the scale and the skew, all of which statsmodels evaluates."""

import re
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from statsmodels.base.model import LikelihoodModelResults, Model, Results
from statsmodels.stats.contrast import ContrastResults

from nigstats._data import alignment, arrays
from nigstats._data.alignment import has_labels
from nigstats._types import Floats, Mask
from nigstats.models._design.regressors import holds_columns

# A formula's quoted strings, and its other characters one by one.
_TOKEN = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|.""", re.DOTALL)
_OPERATORS = ("+", "-", "*", "/", ":")


class FromFormula(TypedDict, total=False):
    """What statsmodels' `from_formula` passes to a model's constructor."""

    formula: str
    missing_idx: Any  # marks the rows that it dropped
    model_spec: object


@dataclass(frozen=True)
class Formula:
    """One design's formula. These two attributes are all that statsmodels needs of a model."""

    formula: str
    data: Any  # statsmodels' ModelData, which evaluates the formula anew when it is loaded

    def apply(self, new: Any) -> tuple[Floats, pd.Index]:
        """Return the design of new rows, and their labels; a row with a missing value gives NaN."""
        if not hasattr(new, "keys"):
            raise ValueError(
                "A model from a formula needs a frame of new rows, or transform=False."
            )
        variables = re.findall(r"\w+", self.formula)
        is_one_variable = isinstance(new, pd.Series) and str(new.name) in variables
        frame = new.to_frame() if is_one_variable else as_frame(new)
        # The rows are numbered, since statsmodels puts missing ones back by their labels.
        results = Results(self, params=np.empty(0))
        design, _ = results._transform_predict_exog(frame.reset_index(drop=True))
        return design, frame.index

    def terms(self, width: int) -> list[tuple[str, Floats]]:
        """Return each term's name, and the rows that select it from the design's columns."""
        matrices = []

        def record(matrix: Floats, **_: object) -> ContrastResults:
            matrices.append(matrix)
            return ContrastResults(statistic=0.0, df_denom=1, distribution="chi2")

        # Only statsmodels knows both formula engines, and it reveals terms only by testing them.
        results = SimpleNamespace(model=self, params=np.zeros(width), use_t=False, wald_test=record)
        names = LikelihoodModelResults.wald_test_terms(results, scalar=True).table.index
        return list(zip(names, matrices, strict=True))


def as_frame(new: Any) -> pd.DataFrame:
    """Return a dict of columns or of numbers, or a Series, as a frame."""
    if isinstance(new, Mapping) and not holds_columns(new):
        return pd.DataFrame([new])
    if isinstance(new, pd.Series) and new.index.inferred_type == "string":  # one row
        return new.to_frame().T.infer_objects()
    return with_nan_for_na(pd.DataFrame(new))


def with_nan_for_na(data: Any) -> Any:
    """Return a frame whose nullable columns mark their gaps by NaN, since patsy fails on pd.NA."""
    if not isinstance(data, pd.DataFrame):
        return data
    converted = data.copy(deep=False)
    for place, dtype in enumerate(data.dtypes):
        if getattr(dtype, "na_value", None) is pd.NA and data.iloc[:, place].hasnans:
            plain_type = float if dtype.kind in "iuf" else object
            converted.isetitem(place, data.iloc[:, place].to_numpy(plain_type, na_value=np.nan))
    return converted


def one_call_deeper(eval_env: object) -> object:
    """Allow for one more call between the user and statsmodels' `from_formula`.

    That looks for a formula's names `eval_env` calls up, by default 1. A negative number or an
    environment does not count calls.
    """
    depth = 1 if eval_env is None else eval_env
    return depth + 1 if isinstance(depth, int) and depth >= 0 else depth


def forget_spec(model: Model) -> None:
    """Drop what cannot be pickled; the model's `data` rebuilds its own copy on loading."""
    for key in ("missing_idx", "model_spec"):
        vars(model).pop(key, None)


def select(data: Any, subset: Any, beside: Mapping[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Return the rows that `subset` names, of a frame and of arguments that go with its rows."""
    if not isinstance(data, pd.DataFrame):
        if subset is not None:
            data = pd.DataFrame(data).loc[subset]
        return data, dict(beside)

    # Rows go by position from here on, since labels may be repeated.
    positions = np.arange(len(data))
    selected = data
    if subset is not None:
        chosen = subset(data) if callable(subset) else subset
        positions = pd.Series(positions, data.index).loc[chosen].to_numpy()
        selected = data.iloc[positions]

    arguments = {}
    for name, argument in beside.items():
        values = arrays.from_polars(argument)
        if has_labels(values) and values.index.equals(data.index):
            values = values.iloc[positions]
        elif isinstance(values, pd.Series):
            rows = selected.index
            none_dropped = np.empty(0, np.intp)
            values = pd.Series(
                alignment.for_rows(values, name, rows, len(rows), none_dropped), rows
            )
        elif not has_labels(values) and len(values) == len(data):
            values = np.asanyarray(values)[positions]
        arguments[name] = values
    return selected, arguments


def redefined_columns(data: object, design: object) -> list[Hashable]:
    """Return the labels of a design's columns that mean something else in a formula's frame."""
    if not (isinstance(data, pd.DataFrame) and has_labels(design)):
        return []
    return [
        label
        for label, column in pd.DataFrame(design).items()
        if label in data and not np.array_equal(column.dropna(), data[label].dropna())
    ]


def with_response(formula: str, terms: str, name: str) -> str:
    """Return the formula of the scale or the skew, with the response of the mean's."""
    *before, right_side = _split_at_tildes(terms)
    if len(before) > 1 or any(text.rstrip().endswith(_OPERATORS) for text in before):
        raise ValueError(
            f"{name}={terms!r} has a ~ among its terms, where it would start a new formula. To "
            "negate a column, write I(~column)."
        )
    response = _split_at_tildes(formula)[0]
    return f"{response}~{right_side}"


def _split_at_tildes(formula: str) -> list[str]:
    """Split a formula at each ~ that is not within brackets or quotes, where it is Python's."""
    parts = [""]
    depth = 0
    for token in _TOKEN.findall(formula):
        if token in "([{":
            depth += 1
        elif token in ")]}":
            depth -= 1
        if token == "~" and depth == 0:
            parts.append("")
        else:
            parts[-1] += token
    return parts


def evaluate(
    formula: str, data: Any, eval_env: object, missing: str
) -> tuple[Formula, pd.DataFrame]:
    """Return a formula and its design, which has NaN in the rows that the formula dropped."""
    model = _Evaluation.from_formula(
        formula, data, eval_env=one_call_deeper(eval_env), missing=missing
    )
    design = model.data.orig_exog
    values = np.full((model.dropped.size, design.shape[1]), np.nan)
    values[~model.dropped] = design
    # The formula needs only its frame; the model that takes the design keeps the rest.
    model.data.endog = model.data.exog = model.data.orig_endog = model.data.orig_exog = None
    index = getattr(data, "index", None)
    return Formula(formula, model.data), pd.DataFrame(values, index, design.columns)


class _Evaluation(Model):
    """Receives what statsmodels makes of a formula, and leaves its missing rows to us."""

    def __init__(
        self,
        endog: pd.DataFrame,
        exog: pd.DataFrame,
        missing: str,
        missing_idx: Mask | None,
        **spec: object,
    ) -> None:
        super().__init__(endog, exog, hasconst=False, **spec)
        self.dropped = np.zeros(len(exog), bool) if missing_idx is None else np.asarray(missing_idx)
