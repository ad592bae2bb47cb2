"""A model's `Dataset` as plain values among its attributes, and back."""

from typing import Any

import numpy as np

from nigstats._estimation.sample import Data
from nigstats.models._design.dataset import CensoredCounts, Dataset, ExogPart, with_designs
from nigstats.models._design.formulas import Formula
from nigstats.models._design.regressors import Regressors


def dataset_values(dataset: Dataset) -> dict[str, Any]:
    """Return what statsmodels does not keep itself, as it does `endog`, `exog` and `formula`."""
    rows = dataset.rows
    return {
        "row_counts": None if rows is None else rows.weights,
        "censoring": None if rows is None else rows.censoring,
        "censored_counts": tuple(dataset.censored_counts),
        "has_row_order": dataset.has_row_order,
        "exog_scale": rows.scale if rows is not None and "exog_scale" in dataset.designs else None,
        "exog_skew": None if rows is None else rows.skew,
        "designs": {keyword: vars(design) for keyword, design in dataset.designs.items()},
        "side_formulas": {
            keyword: vars(formula)
            for keyword, formula in dataset.formulas.items()
            if keyword != "exog"
        },
        "ambiguous_labels": dataset.ambiguous_labels,
    }


def pop_dataset(state: dict[str, Any], exog_part: ExogPart) -> Dataset:
    """Take the `dataset_values` out of a model's attributes, and rebuild the dataset."""
    weights = state.pop("row_counts")
    censoring = state.pop("censoring")
    matrices = {
        "exog": state["exog"],
        "exog_scale": state.pop("exog_scale"),
        "exog_skew": state.pop("exog_skew"),
    }
    model_data = state["data"]
    rows = labels = None
    if state["endog"] is not None:
        rows = Data(state["endog"][None], weights=weights, censoring=censoring)
        rows = with_designs(rows, matrices, exog_part)
        labels = model_data.row_labels

    formulas = {key: Formula(**values) for key, values in state.pop("side_formulas").items()}
    if "formula" in state:
        formulas["exog"] = Formula(state["formula"], model_data)
    return Dataset(
        rows=rows,
        labels=labels,
        dropped=np.array(getattr(model_data, "missing_row_idx", []), np.intp),
        exog_part=exog_part,
        has_row_order=state.pop("has_row_order"),
        censored_counts=CensoredCounts(*state.pop("censored_counts")),
        designs={key: Regressors(**values) for key, values in state.pop("designs").items()},
        formulas=formulas,
        ambiguous_labels=state.pop("ambiguous_labels"),
    )
