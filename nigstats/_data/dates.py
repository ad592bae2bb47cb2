"""Put pandas data in time order, or say why their order cannot be told."""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from nigstats._types import Floats, Mask, Rows

_TIME_NAME = re.compile(r"(\w+[ _])?date|(date[ _]?)?time(stamp)?|year|month", re.IGNORECASE)
_ISO_DATE = r"\s*\d{4}[-/]\d\d?([-/]\d\d?)?([T ].*)?"
_OFFSET = r"(:\d\d(?:\.\d+)?)\s*(Z|[+-]\d\d(?::?\d\d)?)\s*$"
_LEAST_YEAR = 1000
# The least and the most hours that usually lie between rows, by the period's name.
_PERIOD_HOURS = {
    "hour": (0.95, 1.05),
    "day": (20, 4 * 24),
    "week": (6 * 24, 8 * 24),
    "month": (27 * 24, 33 * 24),
}
_PARSE = "frame.index = pd.to_datetime(frame.index, format=...), as with format='%d/%m/%Y'"


def _are_dates(labels: pd.Index | pd.Series) -> bool:
    """Tell whether numbers all read as yyyymmdd."""
    values = np.asarray(labels.dropna(), float)
    month, day = values // 100 % 100, values % 100
    valid = (values > 18e6) & (values < 22e6) & (day % 1 == 0)
    return values.size > 0 and bool(np.all(valid & (abs(month - 6.5) < 6) & (abs(day - 16) < 16)))


def _parsed(index: pd.Index) -> pd.Index:
    """Parse text only if it starts with the year, which leaves no doubt about the day."""
    text = pd.Index(list(map(str, index.dropna())))
    if not (year_first := text.str.fullmatch(_ISO_DATE)).all():
        raise ValueError(
            f"The index holds text, such as {text[np.argmin(year_first)]!r}, so the order of the "
            f"rows is unknown. Drop any rows that are not data, and parse the dates: {_PARSE}."
        )
    stamps = index.map(str, na_action="ignore").str.strip()
    try:
        clocks = pd.to_datetime(stamps.str.replace(_OFFSET, r"\1", regex=True), format="ISO8601")
        offsets = text.str.extract(_OFFSET)[1]
        if offsets.nunique(dropna=False) == 1:
            return pd.to_datetime(stamps, format="ISO8601")
        instants = pd.to_datetime(stamps, format="ISO8601", utc=True)
    except ValueError as error:
        raise ValueError(f"The index holds text that is not a date. Parse it: {_PARSE}.") from error
    # One index cannot hold several offsets. The local clock keeps each row's own date; only where
    # it runs backwards, as at the end of summer time, is it replaced by UTC.
    in_step = (
        clocks.nunique() == instants.nunique() and (clocks.argsort() == instants.argsort()).all()
    )
    return clocks if in_step else instants


def _times(index: pd.Index) -> pd.Index | None:
    """Return the index as times, or None if it merely numbers the rows."""
    if isinstance(index, pd.MultiIndex):
        raise ValueError(
            "The rows have a MultiIndex. Give each asset a column and each date a row, as with "
            ".unstack('ticker')."
        )
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name)
    if pd.api.types.is_numeric_dtype(index):
        if index.name is not None or _are_dates(index):
            return index
        if len(index) > 1 and index.is_monotonic_decreasing:
            raise ValueError(
                "The index counts down, so the order of the rows is unknown. If the rows are "
                "oldest first, use .reset_index(drop=True); if newest first, .sort_index()."
            )
        return None
    if pd.api.types.is_string_dtype(index.dtype) and set(map(type, index.dropna())) != {
        datetime.date
    }:
        return _parsed(index)  # text, or dates and times of kinds that cannot be compared
    return index


def in_time_order(data: Any) -> Any:
    """Return a Series or DataFrame oldest first, without rows that have neither date nor data."""
    times = _times(data.index)
    if times is None:
        return data
    data = data.set_axis(times)
    if times.hasnans:
        if np.any(data[times.isna()].notna()):
            raise ValueError(
                "Some rows have values but no date. Correct their dates, or drop them: "
                "frame[frame.index.notna()]."
            )
        data = data[times.notna()]
    times = data.index
    if times.has_duplicates:
        raise ValueError(
            f"The date {times[times.duplicated()][0]} is repeated. Keep one row a date, as with "
            "frame[~frame.index.duplicated(keep='last')]; or, for several assets, use .pivot()."
        )
    if times.is_monotonic_increasing:
        return data
    if times.is_monotonic_decreasing:
        return data.iloc[::-1]
    rising = np.asarray(times[1:] > times[:-1])
    turn = np.argmax(rising != (rising.mean() >= 0.5))
    raise ValueError(
        f"The dates run in neither direction: {times[turn]} is followed by {times[turn + 1]}. If "
        f"day and month were swapped, parse the text again: {_PARSE}. If the rows are merely "
        "shuffled, use .sort_index()."
    )


def dates_of(index: pd.Index | None) -> pd.Index | None:
    """Return the rows' dates, or None unless the labels are beyond doubt dates."""
    if index is None or isinstance(index, pd.RangeIndex):
        return None
    if isinstance(index, pd.MultiIndex):
        levels = (dates_of(index.get_level_values(level)) for level in range(index.nlevels))
        return next((dates for dates in levels if dates is not None), None)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name)
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        dates = index
    elif pd.api.types.is_numeric_dtype(index):
        # A month's number is no date, though its name may say so.
        are_years = _TIME_NAME.fullmatch(str(index.name)) and index.min() > _LEAST_YEAR
        dates = index if are_years or _are_dates(index) else None
    elif re.fullmatch(_ISO_DATE, str(index[0])):
        dates = pd.to_datetime(index.astype(str), format="ISO8601", utc=True, errors="coerce")
    else:
        dates = None
    return None if dates is None or dates.hasnans else dates


def runs_backwards(index: pd.Index) -> bool:
    """Tell whether the labels are dates, with the newest first."""
    dates = dates_of(index)
    return dates is not None and len(dates) > 1 and dates[0] > dates[-1]


def period_name(index: pd.Index) -> str:
    """Return what to call the time from one row to the next: "day", "hour", or just "period"."""
    if isinstance(index, pd.PeriodIndex):
        index = index.to_timestamp()
    dates = dates_of(index)
    if dates is not None and pd.api.types.is_numeric_dtype(dates) and _are_dates(dates):
        dates = pd.to_datetime(dates.astype(int).astype(str), format="%Y%m%d", errors="coerce")
    if not isinstance(dates, pd.DatetimeIndex | pd.TimedeltaIndex) or len(dates) < 2:
        return "period"
    hours = abs(dates[1:] - dates[:-1]).median() / pd.Timedelta(hours=1)
    names = (name for name, (least, most) in _PERIOD_HOURS.items() if least <= hours <= most)
    return next(names, "period")


def order_of(dates: pd.Index | None) -> Rows:
    """Return what puts rows in order of time, either way; without dates they stay as they are."""
    if dates is None or dates.is_monotonic_increasing or dates.is_monotonic_decreasing:
        return slice(None)
    return dates.argsort(kind="stable")


def _holds_dates(column: pd.Series) -> bool:
    """Tell a column of dates, by its values and, unless they are plain, by its name."""
    kind, named = column.dtype.kind, _TIME_NAME.fullmatch(str(column.name))
    if kind not in "iuf":
        return kind == "M" or bool(named)
    if not named:
        return kind != "f" and _are_dates(column)
    # A ticker may be called YEAR, but its prices neither run one way nor stay whole.
    values = column.dropna()
    return (
        values.is_monotonic_increasing or values.is_monotonic_decreasing or not (values % 1).any()
    )


def refuse_date_columns(frame: pd.DataFrame, name: str) -> None:
    """Raise if the dates are a column, where they cannot order the rows."""
    for place, (label, kind) in enumerate(frame.dtypes.items()):
        if (kind.kind != "f" or _TIME_NAME.fullmatch(str(label))) and _holds_dates(
            frame.iloc[:, place]
        ):
            raise ValueError(
                f"Column {label!r} of {name} holds dates. Make it the index, as with "
                f"pd.read_csv(..., index_col={label!r}, parse_dates=True), or for a polars frame "
                f".to_pandas().set_index({label!r})."
            )


def is_series(values: Floats) -> Mask:
    """Tell values that may be in time order from values that have been sorted."""
    steps = np.diff(values)
    return np.logical_and((steps > 0).any(axis=-1), (steps < 0).any(axis=-1))
