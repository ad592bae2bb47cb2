"""Classical and sandwich covariances."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.stats import sandwich_covariance as sandwich

from nigstats import _inputs
from nigstats._core.blocks import Floats
from nigstats.models.estimator import Inference

_KEYWORDS = {
    "nonrobust": (),
    "HC0": (),
    "HC1": (),
    "HAC": ("maxlags", "kernel", "use_correction"),
    "cluster": ("groups", "use_correction"),
}


@dataclass(frozen=True)
class Covariance:
    """A checked choice of covariance, with statsmodels' keywords and defaults."""

    kind: str
    options: Mapping[str, Any]

    @classmethod
    def of(cls, cov_type: str, cov_kwds: Mapping[str, Any] | None, model: Any) -> "Covariance":
        """Check `fit`'s arguments. HC2 and HC3 need leverages, which only least squares has."""
        spelled = {kind.lower(): kind for kind in _KEYWORDS}.get(str(cov_type).lower(), cov_type)
        kind, options = _inputs.option(spelled, "cov_type", _KEYWORDS), dict(cov_kwds or {})
        if unknown := options.keys() - set(_KEYWORDS[kind]):
            known = ", ".join(_KEYWORDS[kind]) or "none"
            raise ValueError(
                f"cov_type={kind!r} has no cov_kwds {sorted(unknown)}; it has {known}."
            )
        if kind == "HAC":
            lags = options.get("maxlags")
            lags = int(4 * (model.nobs / 100) ** (2 / 9)) if lags is None else lags
            options["maxlags"] = _inputs.count(lags, "maxlags", least=0)
            if not callable(kernel := options.setdefault("kernel", "bartlett")):
                _inputs.option(kernel, "kernel", sandwich.kernel_dict)
        if kind == "cluster":
            options["groups"] = _group_numbers(options.get("groups"), model)
        return cls(kind, options)

    @property
    def description(self) -> str:
        """A sentence for the summary."""
        if self.kind == "nonrobust":
            return "Standard errors assume independent observations from the fitted law."
        if self.kind == "HAC":
            lags = self.options["maxlags"]
            return f"Standard errors are robust to dependence over {lags} lags (HAC)."
        if self.kind == "cluster":
            return f"Standard errors are robust to dependence within {self.n_groups} clusters."
        return f"Standard errors are robust to a misspecified law ({self.kind})."

    @property
    def n_groups(self) -> int:
        """The number of clusters."""
        return int(self.options["groups"].max()) + 1

    def __call__(self, inference: Inference, weights: Floats | None, df_resid: int) -> Floats:
        """Return the covariance of the inference's coordinates."""
        bread = inference.covariance
        if self.kind == "nonrobust" or not bread.size:
            return bread
        scores = inference.scores()
        weights = np.ones(len(scores)) if weights is None else weights
        nobs = weights.sum()
        if self.kind == "HAC":
            kernel = self.options["kernel"]
            meat = sandwich.S_hac_simple(
                scores.repeat(weights.astype(np.intp), axis=0),
                self.options["maxlags"],
                sandwich.kernel_dict.get(kernel, kernel),
            )
        elif self.kind == "cluster":
            sums = [np.bincount(self.options["groups"], column * weights) for column in scores.T]
            meat = np.inner(sums, sums)
        else:
            meat = (scores.T * weights) @ scores
        if self.options.get("use_correction", self.kind in ("HC1", "cluster")):
            clustered = self.kind == "cluster"
            meat *= ((nobs - 1) / (1 - 1 / self.n_groups) if clustered else nobs) / df_resid
        return bread @ meat @ bread


def _group_numbers(groups: Any, model: Any) -> np.ndarray:
    """Number the clusters of the rows in use, from labels for those rows or for all given."""
    if np.ndim(groups) != 1:
        raise ValueError("cov_type='cluster' needs cov_kwds={'groups': one label for each row}.")
    rows, dropped = model.data.row_labels, getattr(model.data, "missing_row_idx", [])
    if isinstance(groups, pd.Series) and rows is not None and groups.index.is_unique:
        groups = groups.loc[rows] if rows.isin(groups.index).all() else groups
    labels = np.asarray(groups)
    if len(labels) == len(model.endog) + len(dropped):
        labels = np.delete(labels, dropped)
    if len(labels) != len(model.endog):
        raise ValueError(f"groups has {len(labels)} labels for {len(model.endog)} rows.")
    numbers, _ = pd.factorize(labels[model._in_use])
    if numbers.min() < 0 or numbers.max() < 1:
        raise ValueError("groups must label every row, and hold at least two clusters.")
    return numbers
