"""What a backtest notes on its table of forecasts, so that `evaluate` can tell a mismatch.

The notes are the table's `attrs`. pandas hands them on to any selection, and writes them to Parquet
as JSON, so they hold plain numbers and text only.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigstats import _dates
from nigstats._types import Floats
from nigstats.risk.units import span_of

# A selection of one level keeps no label of it, so each level is known by a sample of its values.
_SAMPLE_STEP = 10


def notes(levels: Floats, horizon: int, rows: pd.Index, var: list[Floats]) -> dict[str, Any]:
    """Return the notes, given the returns' labels and each series' var by (level, period)."""
    found: dict[str, Any] = {"levels": levels.tolist(), "horizon": horizon}
    if _count_from_zero(rows):
        found["numbered_rows"] = len(rows)
    if levels.size > 1:
        samples = np.hstack([values[:, ::_SAMPLE_STEP] for values in var])
        found["samples"] = [sample.tobytes().hex() for sample in samples]
    return found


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
    """Return the levels whose sample shares the most values with these forecasts."""
    levels = np.array(origin["levels"])
    if "samples" not in origin:
        return levels
    values = np.asarray(given.get("var", np.nan) if isinstance(given, pd.DataFrame) else given)
    samples = (np.frombuffer(bytes.fromhex(text)) for text in origin["samples"])
    shared = np.array([np.isin(values, sample).sum() for sample in samples])
    return levels[shared == shared.max()]


def labels_of(given: Any, returns: Any) -> pd.Index | None:
    """Return the forecasts' labels, or None if they cannot be set against those of the returns.

    A backtest numbers the rows of returns that have no dates. Its numbers fit those same returns,
    but no others that are merely counted from zero, such as the part that was forecast.
    """
    if not isinstance(given, pd.Series | pd.DataFrame):
        return None
    numbered_rows = given.attrs.get("numbered_rows", len(returns))
    is_counted = isinstance(returns, pd.Series | pd.DataFrame) and _count_from_zero(returns.index)
    return None if is_counted and numbered_rows != len(returns) else given.index


def were_made_for(given: Any, count: int) -> bool:
    """Tell whether a backtest made these forecasts from so many returns without dates."""
    return getattr(given, "attrs", {}).get("numbered_rows") == count


def check_horizon(given: Any, what: str, var: pd.Series) -> None:
    """Raise if forecasts of several periods were set against single periods' returns."""
    horizon = getattr(given, "attrs", {}).get("horizon", 1)
    gaps = np.diff(np.flatnonzero(var.notna()))
    if horizon > 1 and gaps.size and gaps.min() >= horizon:
        span = span_of(_dates.period_name(var.index), horizon)
        raise ValueError(
            f"{what} are for {span}, but the returns are for one. Pass that backtest's .returns."
        )
