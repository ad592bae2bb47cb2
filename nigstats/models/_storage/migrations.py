"""The layout of saved results, and the steps that bring older ones up to date."""

from typing import Any

import numpy as np
from scipy import linalg

from nigstats._types import Floats
from nigstats.models._covariance import descriptions
from nigstats.models._design.regressors import Regressors, ambiguous_labels

# A change to the attributes of a model or its results raises this, and adds a step below.
FORMAT = 3


def upgraded_model(state: dict[str, Any]) -> dict[str, Any]:
    """Return a univariate model's attributes in the present format."""
    if "designs" not in state:
        state = _model_from_format_1(state)
    if "ambiguous_labels" not in state:
        matrices = [state[keyword] for keyword in state["designs"]]
        state["ambiguous_labels"] = ambiguous_labels(state["designs"], matrices)
    return state


def _model_from_format_1(state: dict[str, Any]) -> dict[str, Any]:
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
    if version <= 2:
        _from_format_2(state)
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


def _from_format_2(state: dict[str, Any]) -> None:
    """Keep the errors, their degrees of freedom and the p-values as they were saved."""
    kind = state.pop("cov_type")
    options = dict(state.pop("cov_kwds", {}))
    groups = state.get("_groups")
    df = state.pop("df_resid_inference")
    use_t = state.pop("use_t", None) or state.get("_use_t", False)
    if kind == "jackknife":
        options["n_blocks"] = df + 1
        factors = _joint_factors(state.pop("_deviations", None))
        state["_data_attr"] = ["endog", "exog", "_groups"]
    else:
        factors = _univariate_factors(*state.pop("_uncertainty"))
        state |= {"_inference": None, "_fit": None, "_kept_dist_args": None, "_kappa_intervals": {}}
    is_default = kind in ("nonrobust", "small-sample")
    description = options.pop("description", None)
    state |= {
        "_named_kind": None if is_default else kind,
        "_cov_options": options,
        "_groups": None if groups is None else groups[None],
        "_use_t": use_t,
        "_untested": np.zeros(state["params"].size, bool),
    }
    if factors is not None:
        params, moments, covariance = factors
        state["_uncertainty"] = {
            "kind": kind,
            "description": description or descriptions.jackknife(df + 1),
            "params": params,
            "moments": moments,
            "covariance": covariance,
            "design_effects": None,
            "df": df,
            "use_t": use_t,
            "exact_nobs": state["nobs"] if is_default else None,
        }


@np.errstate(all="ignore")
def _univariate_factors(
    covariance: Floats, errors: Floats, moment_errors: Floats
) -> tuple[Floats, Floats, Floats]:
    """Write a covariance as errors times a correlation, which no unit can overflow."""
    correlation = covariance / errors / errors[:, None]
    correlation[~np.isfinite(correlation)] = 0.0
    correlation = linalg.block_diag(correlation, np.eye(moment_errors.size))
    np.fill_diagonal(correlation, 1.0)
    jacobian = np.append(errors, moment_errors)[:, None] * np.eye(len(correlation))
    return jacobian[: errors.size], jacobian[errors.size :], correlation


def _joint_factors(deviations: Floats | None) -> tuple[Floats, Floats, Floats] | None:
    if deviations is None:  # they had not been used, and will be computed as they would have been
        return None
    return deviations.T, np.empty((0, len(deviations))), np.eye(len(deviations))
