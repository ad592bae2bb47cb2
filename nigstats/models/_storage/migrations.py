"""The steps that bring the attributes of saved models and results up to the present format."""

from types import SimpleNamespace
from typing import Any

import numpy as np
from scipy import linalg

from nigstats._types import Floats
from nigstats.models._covariance import descriptions
from nigstats.models._design.regressors import ambiguous_labels

type State = dict[str, Any]

# A change to the attributes of a model or its results raises this, and adds a step below.
FORMAT = 4


def _pop_format(state: State) -> int | None:
    """Return the format; before the fourth, only results had its number, and models None."""
    version = state.pop("format", None)
    if version is not None and version > FORMAT:
        raise ValueError("These results were saved by a later nigstats. Upgrade to open them.")
    return version


def upgrade_model(state: State) -> None:
    """Bring a univariate model's attributes up to date."""
    if _pop_format(state) is not None:
        return
    if "designs" not in state:
        _model_from_format_1(state)
    if "ambiguous_labels" not in state:
        _model_from_format_2(state)
    _model_from_format_3(state)


def _model_from_format_1(state: State) -> None:
    """Describe the mean's design, which was then the only one."""
    state["row_counts"] = state.pop("freq_weights")
    state.update(exog_scale=None, exog_skew=None, side_formulas={}, designs={})
    width = state["k_exog"]
    if not width:
        return
    data = state["data"]
    if state["exog"] is None:  # then the average row is needed only if it is the constant
        centre = np.ones(width)
    else:
        centre = np.average(state["exog"], axis=0, weights=state["row_counts"])
    is_pandas = type(data).__name__ == "PandasData"
    state["designs"]["exog"] = SimpleNamespace(
        keyword="exog",
        labels=list(getattr(data.orig_exog, "columns", data.xnames[:width])),
        labelled=is_pandas and not isinstance(data.orig_exog, np.ndarray),
        centre=centre,
        constant=np.arange(width) == data.const_idx,
    )


def _model_from_format_2(state: State) -> None:
    matrices = [state[keyword] for keyword in state["designs"]]
    state["ambiguous_labels"] = ambiguous_labels(list(state["designs"].values()), matrices)


def _model_from_format_3(state: State) -> None:
    state["designs"] = {keyword: vars(design) for keyword, design in state["designs"].items()}
    state["side_formulas"] = {
        keyword: {"formula": side.formula, "data": side.data}
        for keyword, side in state["side_formulas"].items()
    }
    del state["k_exog"]
    state.update(censoring=None, censored_counts=(), has_row_order=True)
    now_in_dataset = ("freq_weights", "row_counts", "exog_scale", "exog_skew")
    state["_data_attr"] = [name for name in state["_data_attr"] if name not in now_in_dataset]


def upgrade_joint_model(state: State) -> None:
    """Bring a joint model's attributes up to date."""
    if _pop_format(state) is not None:
        return
    for name in ("columns", "days", "labelled", "rows_given"):
        state[f"_{name}"] = state.pop(name)
    del state["dim"]
    if state["endog"] is None:  # the names went with the data
        state["data"].ynames = list(state["_columns"])


def upgrade_results(state: State) -> None:
    """Bring the attributes of any kind of results up to date."""
    version = _pop_format(state)
    assert version is not None
    if version <= 1:
        _results_from_format_1(state)
    if version <= 2:
        _results_from_format_2(state)
    if version <= 3:
        state.pop("_inference", None)
        if "_kappa_intervals" in state:
            state["_kept_profiles"] = state.pop("_kappa_intervals")


def _results_from_format_1(state: State) -> None:
    state["_uncertainty"] = (
        state.pop("normalized_cov_params"),
        state.pop("_errors"),
        state.pop("_moment_errors"),
    )
    state.setdefault("df_resid_inference", state["df_resid"])
    state["_groups"] = None  # format 1 did not keep the clusters
    state["tied_share"] = np.nan  # not looked for yet

    settings = state["mle_settings"]
    settings.pop("method", None)
    start = settings.pop("start", None)
    settings["start_params"] = None if start is None else np.array(start)
    fixed = settings.pop("fixed")
    settings["constraints"] = None
    if fixed:
        names = state["model"].exog_names
        matrix = np.eye(len(names))[[names.index(name) for name in fixed]]
        settings["constraints"] = (matrix, np.array(list(fixed.values())))


def _results_from_format_2(state: State) -> None:
    """Keep the errors, their degrees of freedom and the p-values as they were saved."""
    kind = state.pop("cov_type")
    options = dict(state.pop("cov_kwds", {}))
    df = state.pop("df_resid_inference")
    use_t = state.pop("use_t", None) or state.get("_use_t", False)
    is_joint = kind == "jackknife"
    if is_joint:
        options["n_blocks"] = df + 1
        factors = _joint_factors(state.pop("_deviations", None))
        state["_data_attr"] = ["endog", "exog", "_groups"]
    else:
        factors = _univariate_factors(*state.pop("_uncertainty"))
        state.update(_kept_dist_args=None, _kappa_intervals={})
    description = options.pop("description", None) or descriptions.jackknife(df + 1)

    is_default = kind in ("nonrobust", "small-sample")
    groups = state.get("_groups")
    state.update(
        _named_kind=None if is_default else kind,
        _cov_options=options,
        _groups=None if groups is None else groups[None],
        _use_t=use_t,
        _untested=np.zeros(state["params"].size, bool),
    )
    if factors is not None:
        state["_uncertainty"] = factors | {
            "kind": kind,
            "description": description,
            "design_effects": None,
            "df": df,
            "use_t": use_t,
            "exact_nobs": state["nobs"] if is_default else None,
        }


@np.errstate(all="ignore")
def _univariate_factors(covariance: Floats, errors: Floats, moment_errors: Floats) -> State:
    """Write a covariance as errors times a correlation, which no unit can overflow."""
    correlation = covariance / errors / errors[:, None]
    correlation[~np.isfinite(correlation)] = 0.0
    correlation = linalg.block_diag(correlation, np.eye(moment_errors.size))
    np.fill_diagonal(correlation, 1.0)
    jacobian = np.append(errors, moment_errors)[:, None] * np.eye(len(correlation))
    return {
        "params": jacobian[: errors.size],
        "moments": jacobian[errors.size :],
        "covariance": correlation,
    }


def _joint_factors(deviations: Floats | None) -> State | None:
    if deviations is None:  # they had not been used, and will be computed as they would have been
        return None
    return {
        "params": deviations.T,
        "moments": np.empty((0, len(deviations))),
        "covariance": np.eye(len(deviations)),
    }
