"""Classical and sandwich covariances."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from statsmodels.stats import sandwich_covariance as sandwich

from nigstats import _inputs
from nigstats._types import Floats, Indices
from nigstats.models import data as model_data
from nigstats.models import small_sample
from nigstats.models.estimator import Estimator, Fit
from nigstats.models.family import Family, Inference

if TYPE_CHECKING:
    from nigstats.models.base import UnivariateModel

_KEYWORDS = {
    "nonrobust": (),
    "small-sample": (),
    "HC0": (),
    "HC1": (),
    "HAC": ("maxlags", "kernel", "use_correction"),
    "cluster": ("groups", "use_correction"),
}
_MOST_LAGS = 10_000


def is_sandwich(cov_type: str) -> bool:
    """Tell whether a covariance allows for a wrong law or for dependence."""
    return cov_type not in ("nonrobust", "small-sample")


@dataclass(frozen=True)
class Covariance:
    """A checked choice of covariance, with statsmodels' keywords and defaults."""

    kind: str
    options: Mapping[str, Any]

    @classmethod
    def of(
        cls, cov_type: str | None, cov_kwds: Mapping[str, Any] | None, model: "UnivariateModel[Any]"
    ) -> Self:
        """Check `fit`'s arguments. HC2 and HC3 need leverages, which only least squares has."""
        if cov_type is None:
            short = model.has_regressors and small_sample.is_short(model.nobs, model.family)
            cov_type = "small-sample" if short else "nonrobust"
        spelled = {kind.lower(): kind for kind in _KEYWORDS}.get(str(cov_type).lower(), cov_type)
        kind, options = _inputs.option(spelled, "cov_type", _KEYWORDS), dict(cov_kwds or {})
        if unknown := options.keys() - set(_KEYWORDS[kind]):
            known = ", ".join(_KEYWORDS[kind]) or "none"
            raise ValueError(
                f"cov_type={kind!r} has no cov_kwds {sorted(unknown)}; it has {known}."
            )
        if kind == "HAC":
            lags, most = options.get("maxlags"), min(model.nobs - 1, _MOST_LAGS)
            lags = min(int(4 * (model.nobs / 100) ** (2 / 9)), most) if lags is None else lags
            options["maxlags"] = _inputs.count(lags, "maxlags", least=0, most=most)
            if not callable(kernel := options.setdefault("kernel", "bartlett")):
                _inputs.option(kernel, "kernel", sandwich.kernel_dict)
        if kind == "cluster":
            options["groups"] = _group_numbers(options.get("groups"), model)
        return cls(kind, options)

    def description(self, family: Family) -> str:
        """Return a sentence for the summary."""
        if self.kind == "nonrobust":
            return "Standard errors assume independent observations from the fitted law."
        if self.kind == "small-sample":
            return small_sample.description(family)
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

    def degrees_of_freedom(self, estimator: Estimator, nobs: int) -> int:
        """Return those of Student's t."""
        if self.kind == "cluster":
            return self.n_groups - 1
        exact = self.kind == "small-sample" and estimator.family.least_squares
        return nobs - (estimator.free_coefficients if exact else estimator.restrictions.free).size

    def __call__(self, inference: Inference, fit: Fit) -> Floats:
        """Return the covariance of the inference's coordinates."""
        bread = inference.covariance
        if self.kind == "nonrobust" or not bread.size:
            return bread
        if self.kind == "small-sample":
            return small_sample.widened(inference, fit)
        df_resid = fit.nobs - fit.estimator.restrictions.free.size
        return bread @ self.meat(inference.scores(), fit.data.weights, df_resid) @ bread

    def meat(self, scores: Floats, weights: Floats | None, df_resid: int) -> Floats:
        """Return the covariance of the sum of the scores."""
        counts = np.ones(len(scores)) if weights is None else weights
        if self.kind == "HAC":
            lags, kernel = self.options["maxlags"], self.options["kernel"]
            kernel = sandwich.kernel_dict.get(kernel, kernel)
            if weights is None:
                meat = sandwich.S_hac_simple(scores, lags, kernel)
            else:
                meat = _hac_of_runs(scores, weights, kernel(lags))
        elif self.kind == "cluster":
            sums = [np.bincount(self.options["groups"], column * counts) for column in scores.T]
            meat = np.inner(sums, sums)
        else:
            meat = (scores.T * counts) @ scores
        if self.options.get("use_correction", self.kind in ("HC1", "cluster")):
            nobs, clustered = counts.sum(), self.kind == "cluster"
            meat *= ((nobs - 1) / (1 - 1 / self.n_groups) if clustered else nobs) / df_resid
        return meat


def _hac_of_runs(scores: Floats, runs: Floats, kernel: Floats) -> Floats:
    """Return the HAC sum for rows that each stand `runs` times in a row, without repeating them."""
    # excess[m] is the sum of (lag - m) * kernel[lag] over the lags beyond m. Its second
    # differences are the kernel's sums over all pairs of observations from two runs.
    table = np.append(kernel[:0:-1].cumsum().cumsum()[::-1], 0.0)

    def excess(lag: Floats) -> Floats:
        return table[np.minimum(lag, table.size - 1).astype(np.intp)]

    within = runs * (2 * kernel.sum() - kernel[0]) - 2 * (table[0] - excess(runs))
    meat, ends = (scores.T * within) @ scores, runs.cumsum()
    for apart in range(1, min(kernel.size, len(runs))):
        early, late = runs[:-apart], runs[apart:]
        gap = ends[apart - 1 : -1] - ends[:-apart]
        pairs = excess(gap) - excess(gap + early) - excess(gap + late) + excess(gap + early + late)
        cross = (scores[:-apart].T * pairs) @ scores[apart:]
        meat += cross + cross.T
    return meat


def _group_numbers(groups: Any, model: "UnivariateModel[Any]") -> Indices:
    """Number the clusters of the rows in use."""
    if np.ndim(groups) != 1:
        raise ValueError("cov_type='cluster' needs cov_kwds={'groups': one label for each row}.")
    dropped = np.array(getattr(model.data, "missing_row_idx", []), np.intp)
    labels = model_data.for_rows(
        groups, "groups", model.data.row_labels, model.all_rows.values.size, dropped
    )
    numbers, _ = pd.factorize(labels[model.in_use])
    if numbers.min() < 0 or numbers.max() < 1:
        raise ValueError("groups must label every row, and hold at least two clusters.")
    return numbers
