"""The layout of saved results, and the steps that bring older ones up to date."""

from typing import Any

import numpy as np

from nigstats.models.designs import Regressors

# A change to the attributes of a model or its results raises this, and adds a step below.
FORMAT = 2


def upgraded_model(state: dict[str, Any]) -> dict[str, Any]:
    """Return a univariate model's attributes in the present format."""
    if "designs" in state:
        return state
    state = state | {"exog_scale": None, "exog_skew": None, "side_formulas": {}, "designs": {}}
    state["row_counts"] = state.pop("freq_weights")
    state["_data_attr"] = [name for name in state["_data_attr"] if name != "freq_weights"] + [
        "row_counts"
    ]
    if width := state["k_exog"]:
        data, exog = state["data"], state["exog"]
        # Without the data, the average row is needed only if it is the constant.
        centre = np.ones(width) if exog is None else np.average(exog, 0, state["row_counts"])
        labelled = type(data).__name__ == "PandasData" and not isinstance(
            data.orig_exog, np.ndarray
        )
        labels = list(getattr(data.orig_exog, "columns", data.xnames[:width]))
        constant = np.arange(width) == data.const_idx
        state["designs"]["exog"] = Regressors("exog", labels, labelled, centre, constant)
    return state


def upgraded_results(state: dict[str, Any]) -> dict[str, Any]:
    """Return the attributes of results in the present format."""
    if (version := state.pop("format")) > FORMAT:
        raise ValueError("These results were saved by a later nigstats. Upgrade to open them.")
    if version == 1:
        _from_format_1(state)
    return state


def _from_format_1(state: dict[str, Any]) -> None:
    state["_uncertainty"] = tuple(
        map(state.pop, ("normalized_cov_params", "_errors", "_moment_errors"))
    )
    state.setdefault("df_resid_inference", state["df_resid"])
    state["_groups"] = None  # format 1 did not keep the clusters
    state["tied_share"] = np.nan  # not looked for yet
    settings, names = state["mle_settings"], state["model"].exog_names
    fixed, start = settings.pop("fixed"), settings.pop("start", None)
    settings.pop("method", None)
    rows = np.eye(len(names))[[names.index(name) for name in fixed]]
    settings["constraints"] = (rows, np.array([*fixed.values()])) if fixed else None
    settings["start_params"] = None if start is None else np.array(start)
