"""What a backtest notes on its table of forecasts, so that `evaluate` can tell a mismatch.

The notes are the table's `attrs`. pandas hands them on to any selection, and writes them to Parquet
as JSON, so they hold plain numbers and text only.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigstats._data import arrays
from nigstats._data.dates import period_name
from nigstats._types import Floats
from nigstats.risk.units import span_of

# A selection of one level keeps no label of it. So each level is known by its fingerprint: some
# changes of its log value at risk over so many rows, which no change of unit alters.
_ROWS_APART = 10
_DECIMALS = 12
# One shared change could be chance.
_FEWEST_SHARED = 2


def notes(levels: Floats, horizon: int, rows: pd.Index, var: list[Floats]) -> dict[str, Any]:
    """Return the notes, given the returns' labels and each series' var by (level, period)."""
    found: dict[str, Any] = {"levels": levels.tolist(), "horizon": horizon}
    if _count_from_zero(rows):
        found["numbered_rows"] = len(rows)
    if levels.size > 1:
        prints = np.hstack([_changes(values)[:, ::_ROWS_APART] for values in var])
        found["fingerprints"] = [changes.tobytes().hex() for changes in prints]
    return found


@np.errstate(all="ignore")
def _changes(var: Floats) -> Floats:
    ratios = var[..., _ROWS_APART:] / var[..., :-_ROWS_APART]
    return abs(np.log(ratios)).round(_DECIMALS)


def _count_from_zero(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))


def select_level(given: Any, what: str, level: float) -> Any:
    """Return the forecasts of this level, or raise if a backtest made them for another."""
    origin = getattr(given, "attrs", {})
    if isinstance(given, pd.DataFrame) and given.columns.names == ["level", None]:
        levels = given.columns.unique("level").to_numpy()
        return given[_matching(levels, what, level)]
    if "levels" in origin:
        _matching(_possible_levels(given, origin), what, level)
    return given


def _matching(levels: Floats, what: str, level: float) -> float:
    matches = levels[np.isclose(levels, level, rtol=1e-7, atol=0)]
    if not matches.size:
        raise ValueError(
            f"{what} are for the level {levels.tolist()}, not for {level}. Pass their own level."
        )
    return matches[0]


def _possible_levels(given: Any, origin: Mapping[str, Any]) -> Floats:
    """Return the levels whose fingerprints fit these forecasts best; all of them if none fits."""
    levels = np.array(origin["levels"])
    var = given.get("var") if isinstance(given, pd.DataFrame) else given
    if "fingerprints" not in origin or not isinstance(var, pd.Series):
        return levels
    changes = _changes(arrays.floats(var, "var"))
    prints = (np.frombuffer(bytes.fromhex(text)) for text in origin["fingerprints"])
    shared = np.array([np.isin(changes[changes > 0], known).sum() for known in prints])
    return levels[shared > shared.max() - _FEWEST_SHARED]


def returns_to_match(given: Any, returns: Any, outcome: pd.Series) -> Any:
    """Return the returns with labels if the forecasts' labels fit those, and otherwise without.

    `outcome` is the returns as they were read. A backtest numbers the rows of returns that have no
    dates. Its numbers fit those same returns, but no others that are counted from zero, such as the
    part that was forecast.
    """
    origin = getattr(given, "attrs", {})
    if "levels" not in origin or not _count_from_zero(outcome.index):
        return returns
    was_renumbered = _count_from_zero(given.index)  # no backtest forecasts the first row
    if origin.get("numbered_rows") == len(outcome) and not was_renumbered:
        return outcome
    return outcome.to_numpy()


def check_horizon(given: Any, what: str, var: pd.Series) -> None:
    """Raise if forecasts of several periods were set against single periods' returns."""
    horizon = getattr(given, "attrs", {}).get("horizon", 1)
    gaps = np.diff(np.flatnonzero(var.notna()))
    if horizon > 1 and gaps.size and gaps.min() >= horizon:
        span = span_of(period_name(var.index), horizon)
        raise ValueError(
            f"{what} are for {span}, but the returns are for one. Pass that backtest's .returns."
        )
