"""A model's `Dataset` as plain values among its attributes, and back."""

from typing import Any

import numpy as np

from nigstats._estimation.sample import Data
from nigstats.models._design.dataset import Dataset
from nigstats.models._design.formulas import Formula
from nigstats.models._design.regressors import Regressors


def dataset_values(dataset: Dataset) -> dict[str, Any]:
    """Return what statsmodels does not keep itself, as it does `endog`, `exog` and `formula`."""
    rows = dataset.rows
    return {
        "row_counts": None if rows is None else rows.weights,
        "exog_scale": None if rows is None else rows.scale,
        "exog_skew": None if rows is None else rows.skew,
        "designs": {keyword: vars(design) for keyword, design in dataset.designs.items()},
        "side_formulas": {
            keyword: vars(formula)
            for keyword, formula in dataset.formulas.items()
            if keyword != "exog"
        },
        "ambiguous_labels": dataset.ambiguous_labels,
    }


def pop_dataset(state: dict[str, Any]) -> Dataset:
    """Take the `dataset_values` out of a model's attributes, and rebuild the dataset."""
    weights = state.pop("row_counts")
    scale = state.pop("exog_scale")
    skew = state.pop("exog_skew")
    model_data = state["data"]
    rows = labels = None
    if state["endog"] is not None:
        rows = Data(state["endog"][None], state["exog"], weights, scale, skew)
        labels = model_data.row_labels

    formulas = {key: Formula(**values) for key, values in state.pop("side_formulas").items()}
    if "formula" in state:
        formulas["exog"] = Formula(state["formula"], model_data)
    return Dataset(
        rows=rows,
        labels=labels,
        dropped=np.array(getattr(model_data, "missing_row_idx", []), np.intp),
        designs={key: Regressors(**values) for key, values in state.pop("designs").items()},
        formulas=formulas,
        ambiguous_labels=state.pop("ambiguous_labels"),
    )
