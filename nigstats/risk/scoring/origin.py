"""What a backtest notes on its table of forecasts, so that `evaluate` can tell a mismatch.

The notes are the table's `attrs`. pandas hands them on to any selection, and writes them to Parquet
as JSON, so they hold plain numbers and text only.
"""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays
from nigstats._data.alignment import has_labels
from nigstats._data.dates import period_name
from nigstats._types import Floats
from nigstats.risk.units import span_of

# A selection of one level keeps no label of it. So each level is known by its fingerprint: some
# changes of its log value at risk over so many rows, which no change of unit alters.
_ROWS_APART = 10
_DECIMALS = 12
# One change that matches could be chance, so a level is ruled out only if it trails by this many.
_CLEAR_LEAD = 2
# Levels that differ by less than this share are the same, but for rounding.
_SAME_LEVEL = 1e-7


class Notes(TypedDict, total=False):
    """What a backtest's forecasts know of themselves. Anyone else's have none of these."""

    levels: list[float]
    horizon: int
    numbered_rows: int  # how many returns there were, if they had no dates
    fingerprints: list[str]  # of each level, if there are several; doubles in hexadecimal


def write_notes(
    forecasts: pd.DataFrame, levels: Floats, horizon: int, dates: pd.Index, var: Sequence[Floats]
) -> None:
    """Note a table's origin, given the returns' labels and each series' var by (level, period)."""
    notes = Notes(levels=levels.tolist(), horizon=horizon)
    if _counts_from_zero(dates):
        notes["numbered_rows"] = len(dates)
    if levels.size > 1:
        fingerprints = np.hstack([_log_changes(values)[:, ::_ROWS_APART] for values in var])
        notes["fingerprints"] = [changes.tobytes().hex() for changes in fingerprints]
    forecasts.attrs = dict(notes.items())


def select_level(forecasts: ArrayLike, subject: str, level: float) -> ArrayLike:
    """Return the forecasts of this level, or raise if a backtest made them for another.

    `subject` names the forecasts at the start of a message.
    """
    if isinstance(forecasts, pd.DataFrame) and forecasts.columns.names == ["level", None]:
        levels = forecasts.columns.unique("level").to_numpy()
        return forecasts[_require_level(level, levels, subject)]
    if "levels" in _read_notes(forecasts):
        _require_level(level, _possible_levels(forecasts), subject)
    return forecasts


def returns_to_match(forecasts: ArrayLike, raw_returns: ArrayLike, returns: pd.Series) -> ArrayLike:
    """Return the returns with labels if the forecasts' labels fit those, and otherwise without.

    `raw_returns` are as the user passed them, and `returns` as they were read. A backtest numbers
    the rows of returns that have no dates. Its numbers fit those same returns, but no others that
    are counted from zero, such as the part that was forecast.
    """
    notes = _read_notes(forecasts)
    if "levels" not in notes or not _counts_from_zero(returns.index):
        return raw_returns
    # No backtest forecasts the first row, so labels that start from zero are not its own.
    was_renumbered = not has_labels(forecasts) or _counts_from_zero(forecasts.index)
    if notes.get("numbered_rows") == len(returns) and not was_renumbered:
        return returns
    return returns.to_numpy()


def check_horizon(forecasts: ArrayLike, subject: str, aligned_var: pd.Series) -> None:
    """Raise if forecasts of several periods were set against single periods' returns.

    Such forecasts, once they are on the returns' rows, lie at least a horizon apart.
    """
    horizon = _read_notes(forecasts).get("horizon", 1)
    rows_apart = np.diff(np.flatnonzero(aligned_var.notna()))
    if horizon > 1 and rows_apart.size and rows_apart.min() >= horizon:
        span = span_of(period_name(aligned_var.index), horizon)
        raise ValueError(
            f"{subject} are for {span}, but the returns are for one. Pass that backtest's .returns."
        )


def _read_notes(forecasts: ArrayLike) -> Notes:
    return getattr(forecasts, "attrs", Notes())


def _require_level(level: float, levels: Floats, subject: str) -> float:
    """Return the one of `levels` that equals `level` but for rounding, or raise."""
    matches = levels[np.isclose(levels, level, rtol=_SAME_LEVEL, atol=0)]
    if not matches.size:
        raise ValueError(
            f"{subject} are for the level {levels.tolist()}, not for {level}. Pass their own level."
        )
    return matches[0]


def _possible_levels(forecasts: ArrayLike) -> Floats:
    """Return the levels whose fingerprints fit these forecasts best; all of them if none fits."""
    notes = _read_notes(forecasts)
    levels = np.array(notes["levels"])
    var = forecasts.get("var") if isinstance(forecasts, pd.DataFrame) else forecasts
    if "fingerprints" not in notes or not isinstance(var, pd.Series):
        return levels
    changes = _log_changes(arrays.floats(var, "var"))
    changes = changes[changes > 0]
    fingerprints = [np.frombuffer(bytes.fromhex(text)) for text in notes["fingerprints"]]
    matches = np.array([np.isin(changes, fingerprint).sum() for fingerprint in fingerprints])
    return levels[matches.max() - matches < _CLEAR_LEAD]


@np.errstate(all="ignore")
def _log_changes(var: Floats) -> Floats:
    ratios = var[..., _ROWS_APART:] / var[..., :-_ROWS_APART]
    return abs(np.log(ratios)).round(_DECIMALS)


def _counts_from_zero(labels: pd.Index) -> bool:
    return labels.equals(pd.RangeIndex(len(labels)))
