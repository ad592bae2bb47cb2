"""The covariance that a call of `fit` asks for, checked."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, Self, TypedDict, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from statsmodels.stats import sandwich_covariance

from nigstats._data import arrays, checks
from nigstats._types import Floats, Indices
from nigstats.models._covariance.widening import DEFAULT_BLOCKS

# HC2 and HC3 are lacking because they need leverages, which only least squares has.
CovType = Literal[
    "nonrobust",
    "leverage",
    "small-sample",
    "sandwich",
    "blocks",
    "panel",
    "HC0",
    "HC1",
    "HAC",
    "cluster",
]
# The cov_kwds of those that take any.
_KEYWORDS = {
    "blocks": ("n_blocks",),
    "HAC": ("maxlags", "kernel", "use_correction"),
    "cluster": ("groups", "use_correction"),
}
_MOST_LAGS = 10_000
NO_TIME_ORDER = (
    "Sorted values, and rows with freq_weights above 1, have no order in time to cut into blocks. "
    "Pass the rows as they were observed."
)
NO_MEMBERS = (
    "cov_type='panel' needs rows that are indexed by member and date, as by "
    "frame.set_index(['firm', 'year']). For other groups, use cov_type='cluster'."
)


class CovOptions(TypedDict, total=False):
    """All the cov_kwds, for type checkers."""

    n_blocks: int
    maxlags: int | None
    kernel: Literal["bartlett", "uniform"] | Callable[[int], Floats]
    use_correction: bool
    groups: ArrayLike


@dataclass(frozen=True)
class Request:
    """A `cov_type`, or None to let the data choose, with its options."""

    kind: str | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    groups: Indices | None = None  # (1 or 2, n): the numbers of the rows' clusters

    @classmethod
    def of(
        cls,
        cov_type: str | None,
        cov_kwds: Mapping[str, Any] | None,
        nobs: int,
        align: Callable[[Any], NDArray[Any]],
    ) -> Self:
        """Check `fit`'s arguments; `align` returns a column's values for the rows in use."""
        options = dict(cov_kwds or {})
        kind = checked_kind(cov_type, get_args(CovType))
        known = _KEYWORDS.get(str(kind), ())
        if unknown := options.keys() - set(known):
            raise ValueError(
                f"cov_type={kind!r} has no cov_kwds {sorted(unknown)}; it has "
                f"{', '.join(known) or 'none'}."
            )
        if kind == "cluster":
            groups = _group_numbers(options.pop("groups", None), align)
            return cls(kind, options, groups)
        if kind == "HAC":
            options |= _hac_options(options, nobs)
        if "n_blocks" in options:
            options["n_blocks"] = checks.count(options["n_blocks"], "n_blocks", 2, nobs)
        return cls(kind, options)

    @property
    def n_blocks(self) -> int:
        """The number of runs that "blocks" cuts the rows into."""
        return self.options.get("n_blocks", DEFAULT_BLOCKS)


def checked_kind(cov_type: str | None, kinds: Collection[str]) -> str | None:
    """Return None or one of the kinds, which may be given in any case, as in statsmodels."""
    if cov_type is None:
        return None
    spellings = {kind.lower(): kind for kind in kinds}
    return checks.option(spellings.get(str(cov_type).lower(), cov_type), "cov_type", kinds)


def _hac_options(options: Mapping[str, Any], nobs: int) -> dict[str, Any]:
    most = min(nobs - 1, _MOST_LAGS)
    lags = options.get("maxlags")
    if lags is None:
        lags = min(int(4 * (nobs / 100) ** (2 / 9)), most)  # Newey and West's rule
    kernel = options.get("kernel", "bartlett")
    if not callable(kernel):
        checks.option(kernel, "kernel", sandwich_covariance.kernel_dict)
    return {"maxlags": checks.count(lags, "maxlags", least=0, most=most), "kernel": kernel}


def _group_columns(groups: Any) -> list[Any]:
    """Split `groups` into its one or two columns."""
    groups = arrays.from_polars(groups)
    if isinstance(groups, pd.DataFrame):
        return [column for _, column in groups.items()]
    if np.ndim(groups) == 1:
        return [groups]
    if np.ndim(groups) != 2:
        return []
    if isinstance(groups, tuple | list) and len(groups) == 2:
        return list(groups)
    return list(np.asarray(groups).T)


def _group_numbers(groups: Any, align: Callable[[Any], NDArray[Any]]) -> Indices:
    columns = _group_columns(groups)
    if len(columns) not in (1, 2):
        raise ValueError(
            "cov_type='cluster' needs cov_kwds={'groups': one label for each row}, or two columns "
            "of labels to cluster in two ways."
        )
    numbers = np.array([pd.factorize(align(column))[0] for column in columns])
    has_unlabelled_row = numbers.min() < 0
    has_one_cluster = numbers.max(axis=1).min() < 1
    if has_unlabelled_row or has_one_cluster:
        raise ValueError("groups must label every row, and hold at least two clusters.")
    return numbers
