"""The dates of the rows, and the order of time.

Order is everything to a return or a forecast, so `in_time_order` raises if it is in doubt. A fit
can do without it, so `dates_of` never raises: it finds dates only where there is no doubt.
"""

import datetime
import re
from typing import Any

import numpy as np
import pandas as pd

from nigstats._types import Floats, Indices, Mask, Rows

# The name of an index or a column that holds times.
_TIME_NAME = re.compile(r"(\w+[ _])?date|(date[ _]?)?time(stamp)?|year|month", re.IGNORECASE)
# Text that starts with the year, which leaves no doubt about the day and the month.
_ISO_DATE = r"\s*\d{4}[-/]\d\d?([-/]\d\d?)?([T ].*)?"
# The end of a time of day (group 1), and the offset from UTC that follows it (group 2).
_UTC_OFFSET = r"(:\d\d(?:\.\d+)?)\s*(Z|[+-]\d\d(?::?\d\d)?)\s*$"
# Numbers under the name of a time are dates if they are above this; a month's number is not.
_LEAST_YEAR = 1000
# Numbers between these may be dates that are written as yyyymmdd.
_LEAST_YYYYMMDD = 1800_00_00
_MOST_YYYYMMDD = 2200_00_00
# The least and the most hours that usually lie between rows, by the period's name.
_PERIOD_HOURS = {
    "hour": (0.95, 1.05),
    "day": (20, 4 * 24),
    "week": (6 * 24, 8 * 24),
    "month": (27 * 24, 33 * 24),
}
_HOW_TO_PARSE = "frame.index = pd.to_datetime(frame.index, format=...), as with format='%d/%m/%Y'"


def in_time_order[Table: (pd.Series, pd.DataFrame)](data: Table) -> Table:
    """Return a Series or DataFrame oldest first, without rows that have neither date nor data."""
    times = _as_times(data.index)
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
    rises = np.asarray(times[1:] > times[:-1])
    mostly_rises = rises.mean() >= 0.5
    turn = int(np.argmax(rises != mostly_rises))
    raise ValueError(
        f"The dates run in neither direction: {times[turn]} is followed by {times[turn + 1]}. If "
        f"day and month were swapped, parse the text again: {_HOW_TO_PARSE}. If the rows are "
        "merely shuffled, use .sort_index()."
    )


def _as_times(index: pd.Index) -> pd.Index | None:
    """Return the index as times, or None if it merely numbers the rows."""
    if isinstance(index, pd.MultiIndex):
        raise ValueError(
            "The rows have a MultiIndex. Give each asset a column and each date a row, as with "
            ".unstack('ticker')."
        )
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name)
    if pd.api.types.is_numeric_dtype(index):
        if index.name is not None or _are_yyyymmdd(index):
            return index
        if len(index) > 1 and index.is_monotonic_decreasing:
            raise ValueError(
                "The index counts down, so the order of the rows is unknown. If the rows are "
                "oldest first, use .reset_index(drop=True); if newest first, .sort_index()."
            )
        return None
    if not pd.api.types.is_string_dtype(index.dtype):
        return index
    if set(map(type, index.dropna())) == {datetime.date}:
        return index
    return _parsed(index)  # text, or dates and times of kinds that cannot be compared


def _parsed(index: pd.Index) -> pd.Index:
    """Parse labels as text that starts with the year."""
    texts = pd.Index([str(label) for label in index.dropna()])
    starts_with_year = texts.str.fullmatch(_ISO_DATE)
    if not starts_with_year.all():
        example = texts[~starts_with_year][0]
        raise ValueError(
            f"The index holds text, such as {example!r}, so the order of the rows is unknown. "
            f"Drop any rows that are not data, and parse the dates: {_HOW_TO_PARSE}."
        )
    stamps = index.map(str, na_action="ignore").str.strip()
    without_offsets = stamps.str.replace(_UTC_OFFSET, r"\1", regex=True)
    offsets = texts.str.extract(_UTC_OFFSET)[1]
    try:
        if offsets.nunique(dropna=False) == 1:
            return pd.to_datetime(stamps, format="ISO8601")
        local = pd.to_datetime(without_offsets, format="ISO8601")
        utc = pd.to_datetime(stamps, format="ISO8601", utc=True)
    except ValueError as error:
        message = f"The index holds text that is not a date. Parse it: {_HOW_TO_PARSE}."
        raise ValueError(message) from error
    # One index cannot hold several offsets. The local clock keeps each row's own date; only if it
    # runs backwards, as at the end of summer time, is it replaced by UTC.
    in_same_order = local.nunique() == utc.nunique() and (local.argsort() == utc.argsort()).all()
    return local if in_same_order else utc


def _are_yyyymmdd(labels: pd.Index | pd.Series) -> bool:
    """Tell whether numbers all read as dates, such as 20240131."""
    numbers = np.asarray(labels.dropna(), float)
    month = numbers // 100 % 100
    day = numbers % 100
    has_year = (numbers > _LEAST_YYYYMMDD) & (numbers < _MOST_YYYYMMDD)
    has_month = (month >= 1) & (month <= 12)
    has_day = (day >= 1) & (day <= 31) & (day % 1 == 0)
    return numbers.size > 0 and bool(np.all(has_year & has_month & has_day))


def dates_of(index: pd.Index | None) -> pd.Index | None:
    """Return the rows' dates, or None unless the labels are beyond doubt dates."""
    if index is None or isinstance(index, pd.RangeIndex):
        return None
    if isinstance(index, pd.MultiIndex):
        levels = (dates_of(index.get_level_values(level)) for level in range(index.nlevels))
        return next((dates for dates in levels if dates is not None), None)
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(np.asarray(index), name=index.name)

    dates: pd.Index
    if isinstance(index, pd.DatetimeIndex | pd.PeriodIndex | pd.TimedeltaIndex):
        dates = index
    elif pd.api.types.is_numeric_dtype(index):
        are_years = _TIME_NAME.fullmatch(str(index.name)) and index.min() > _LEAST_YEAR
        if not (are_years or _are_yyyymmdd(index)):
            return None
        dates = index
    elif re.fullmatch(_ISO_DATE, str(index[0])):
        dates = pd.to_datetime(index.astype(str), format="ISO8601", utc=True, errors="coerce")
    else:
        return None
    return None if dates.hasnans else dates


def members_of(index: pd.Index | None) -> Indices | None:
    """Return a number for each row's firm or other member, if the labels are those of a panel.

    Such labels have a level of repeated dates. The levels that are not times name the members.
    """
    if not isinstance(index, pd.MultiIndex):
        return None
    dates = dates_of(index)
    if dates is None or not dates.has_duplicates:
        return None
    levels = [index.get_level_values(level) for level in range(index.nlevels)]
    names = [level for level in levels if not _is_time(level)]
    if not names:
        return None
    members, labels = pd.MultiIndex.from_arrays(names).factorize(use_na_sentinel=False)
    return members if len(labels) > 1 else None


def _is_time(level: pd.Index) -> bool:
    return _TIME_NAME.fullmatch(str(level.name)) is not None or dates_of(level) is not None


def order_of(dates: pd.Index | None) -> Rows:
    """Return the rows in order of time, forwards or backwards; without dates, as they are."""
    if dates is None or dates.is_monotonic_increasing or dates.is_monotonic_decreasing:
        return slice(None)
    return dates.argsort(kind="stable")


def runs_backwards(index: pd.Index) -> bool:
    """Tell whether the labels are dates, with the newest first."""
    dates = dates_of(index)
    return dates is not None and len(dates) > 1 and dates[0] > dates[-1]


def is_series(values: Floats) -> Mask:
    """Tell values that may be in time order from values that have been sorted."""
    steps = np.diff(values)
    return np.logical_and((steps > 0).any(axis=-1), (steps < 0).any(axis=-1))


def timestamps_of(index: pd.Index) -> pd.Index | None:
    """Return `dates_of` the index, with periods and numbers such as 20240131 as timestamps."""
    dates = dates_of(index)
    if isinstance(dates, pd.PeriodIndex):
        return dates.to_timestamp()
    if dates is not None and pd.api.types.is_numeric_dtype(dates) and _are_yyyymmdd(dates):
        return pd.to_datetime(dates.astype(int).astype(str), format="%Y%m%d", errors="coerce")
    return dates


def period_name(index: pd.Index) -> str:
    """Return what to call the time from one row to the next: "day", "hour", or just "period"."""
    dates = timestamps_of(index)
    if not isinstance(dates, pd.DatetimeIndex | pd.TimedeltaIndex) or len(dates) < 2:
        return "period"
    spacings: Any = dates[1:] - dates[:-1]  # the stubs lack a TimedeltaIndex's abs and median
    hours = abs(spacings).median() / pd.Timedelta(hours=1)
    for name, (least, most) in _PERIOD_HOURS.items():
        if least <= hours <= most:
            return name
    return "period"


def refuse_date_columns(frame: pd.DataFrame, name: str) -> None:
    """Raise if the dates are a column, where they cannot order the rows."""
    for place, (label, dtype) in enumerate(frame.dtypes.items()):
        named_as_time = _TIME_NAME.fullmatch(str(label)) is not None
        if dtype.kind == "f" and not named_as_time:
            continue  # nearly every column, and taking one out of the frame is slow
        if _holds_dates(frame.iloc[:, place], named_as_time=named_as_time):
            raise ValueError(
                f"Column {label!r} of {name} holds dates. Make it the index, as with "
                f"pd.read_csv(..., index_col={label!r}, parse_dates=True), or for a polars frame "
                f".to_pandas().set_index({label!r})."
            )


def _holds_dates(column: pd.Series, *, named_as_time: bool) -> bool:
    """Tell a column of dates by its values, and by its name where they leave a doubt."""
    if column.dtype.kind == "M":
        return True
    if column.dtype.kind not in "iuf":
        return named_as_time
    if not named_as_time:
        return _are_yyyymmdd(column)
    # A ticker may be called YEAR, but its prices neither run one way nor stay whole.
    values = column.dropna()
    runs_one_way = values.is_monotonic_increasing or values.is_monotonic_decreasing
    return runs_one_way or not (values % 1).any()
