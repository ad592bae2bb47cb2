"""The table behind a book: prices, or the changes that were given in their place.

Either kind is turned into paths, whose differences add up over days: log prices, or running sums
of the changes. A path is NaN on a row without a quote.
"""

import difflib
from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays, frames, price_levels
from nigstats._data.dates import timestamps_of
from nigstats._types import Floats, Indices
from nigstats.risk.book import calendar
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.interest import LARGEST_ACCRUAL
from nigstats.risk.volatility.halts import find_halts

# A column is suggested for a misspelt name if difflib finds them at least this alike.
_SIMILAR_SPELLING = 0.75
# A change that comes this many days after the last may be one day's, or that of all those days.
_DOUBTFUL_WAIT = 5
# It is taken for the latter if it exceeds this many of the column's mean daily changes.
_TOO_LARGE_FOR_A_DAY = 4.0


class Market(ABC):
    """A private copy of the user's table, oldest first. A column is checked when it is used."""

    # What the user calls the table.
    name: ClassVar[str]
    # Whether a holding is money in an asset whose price cannot fall below zero.
    has_prices: ClassVar[bool]
    # How many rows the paths start before the table does.
    _rows_before_table: ClassVar[int]

    def __init__(self, table: ArrayLike, assets: pd.Index) -> None:
        frame = arrays.from_polars(table)
        if isinstance(frame, pd.Series):
            frame = frame.to_frame(assets[0] if frame.name is None else frame.name)
        if not isinstance(frame, pd.DataFrame):
            if np.ndim(frame) != 2:
                raise ValueError(
                    f"{self.name} must be a table with a column for each asset, such as a "
                    f"DataFrame; got a {type(frame).__name__} of shape {np.shape(frame)}."
                )
            frame = frames.numbers(frame, self.name)
        self.table = frames.dated_table(frame, self.name).copy()

    def paths(self, assets: pd.Index) -> Floats:
        """Return a column for each asset, or raise if one is absent or unsound."""
        self._refuse_absent(assets)
        columns = frames.panel(self.table[list(assets)], self.name)
        has_infinity = np.isinf(columns.to_numpy()).any(axis=0)
        if has_infinity.any():
            raise ValueError(
                f"The {self.name} of {listed(assets[has_infinity])} hold infinite values. Correct "
                "them, or replace them by NaN."
            )
        self._check(columns)
        return self._paths(columns)

    def optional_paths(self, assets: pd.Index) -> Floats:
        """Return paths of assets that the book can do without, with NaN for all that is unsound."""
        table = self.numeric_columns()
        places = table.columns.to_flat_index().get_indexer(assets.to_flat_index())
        is_present = places >= 0
        values = np.full((len(table), len(assets)), np.nan)
        values[:, is_present] = table.iloc[:, places[is_present]].astype(float)
        values[np.isinf(values)] = np.nan
        return self._paths(pd.DataFrame(values))

    def numeric_columns(self) -> pd.DataFrame:
        """Return the columns that hold real numbers, but none whose label is repeated."""
        numbers = self.table.select_dtypes("number", exclude=["complex", "timedelta"])
        return numbers.loc[:, ~numbers.columns.duplicated(keep=False)]

    def last_move(self, n_rows: int) -> str | None:
        """Return the last date on which any column moves, if it is among so many last rows."""
        if not n_rows:
            return None
        paths = pd.DataFrame(self.optional_paths(self.numeric_columns().columns))
        steps = paths.ffill().diff().to_numpy()[-n_rows:]
        rows = np.flatnonzero(calendar.has_moved(steps).any(axis=1))
        dates = self.table.index[-n_rows:][rows]
        return dates.astype(str)[-1] if len(dates) else None

    def dates(self, rows: Indices) -> pd.Index:
        """Return the labels of some rows of the paths."""
        return self.table.index[rows - self._rows_before_table]

    def times(self, rows: Indices) -> pd.DatetimeIndex | None:
        """Return the local times of some rows of the paths, or None if the table has none."""
        times = self._times
        return None if times is None else times[rows - self._rows_before_table]

    @cached_property
    def _times(self) -> pd.DatetimeIndex | None:
        dates = timestamps_of(self.table.index)
        if not isinstance(dates, pd.DatetimeIndex) or dates.hasnans:
            return None
        return dates if dates.tz is None else dates.tz_localize(None)

    def _refuse_absent(self, assets: pd.Index) -> None:
        columns = self.table.columns
        known = set(columns)
        absent = [asset for asset in assets if asset not in known]
        if not absent:
            return
        if isinstance(columns, pd.MultiIndex):
            level_of_fields = 1 if absent[0] in set(columns.get_level_values(0)) else 0
            raise ValueError(
                f"There are no {self.name} for {listed(absent)}, since the columns have "
                f"{columns.nlevels} levels: {listed(columns)}. Select one field, as with "
                f"{self.name}.xs('Close', axis=1, level={level_of_fields})."
            )
        hint = _spelling_hint(absent[0], columns)
        raise ValueError(
            f"There are no {self.name} for {listed(absent)}; the columns are {listed(columns)}."
            f"{hint} Correct the names, or add columns: a similar asset's may serve as a proxy, "
            "and a constant stands for cash."
        )

    @abstractmethod
    def lengths(self, steps: Floats, waits: Indices) -> Indices:
        """Return the days that each step covers, given the days since the last; 0 if unknown."""

    @abstractmethod
    def log_returns(self, steps: Floats) -> Floats | None:
        """Turn one column's steps into log returns, if they can be read so."""

    @abstractmethod
    def returns(self, steps: Floats) -> Floats:
        """Turn steps of the paths into what a holding multiplies."""

    @abstractmethod
    def _check(self, columns: pd.DataFrame) -> None:
        """Raise unless these finite columns can be of this kind."""

    @abstractmethod
    def _paths(self, columns: pd.DataFrame) -> Floats:
        """Return the paths of finite columns."""


def _spelling_hint(asset: object, columns: pd.Index) -> str:
    """Return a sentence that suggests a column of a similar name, or nothing."""

    def spelling(name: object) -> str:
        return str(name).strip().casefold()

    by_spelling = {spelling(column): column for column in columns}
    similar = difflib.get_close_matches(spelling(asset), by_spelling, n=1, cutoff=_SIMILAR_SPELLING)
    return f" Is {asset!r} the column {by_spelling[similar[0]]!r}?" if similar else ""


class Prices(Market):
    """Prices, of which a book takes simple returns."""

    name = "prices"
    has_prices = True
    _rows_before_table = 0

    def lengths(self, steps: Floats, waits: Indices) -> Indices:
        """Return the waits, since a step reaches back to the last price."""
        return waits

    def log_returns(self, steps: Floats) -> Floats:
        """Return the steps as they are."""
        return steps

    def returns(self, steps: Floats) -> Floats:
        """Turn log returns into simple ones."""
        return np.expm1(steps)

    def _check(self, columns: pd.DataFrame) -> None:
        price_levels.refuse_impossible(columns, name_column=True)

    def _paths(self, columns: pd.DataFrame) -> Floats:
        values = columns.to_numpy()
        return np.log(np.where(values > 0, values, np.nan))


class Changes(Market):
    """Simple returns, or changes of yields or of anything else, in any units."""

    name = "changes"
    has_prices = False
    _rows_before_table = 1

    def lengths(self, steps: Floats, waits: Indices) -> Indices:
        """Judge how much of each gap is covered by the change that ends it."""
        lengths = waits.copy(order="K")
        for column in np.flatnonzero(waits.max(axis=0) > 1):
            lengths[:, column] = _lengths_of_changes(steps[:, column], waits[:, column])
        return lengths

    def log_returns(self, steps: Floats) -> Floats | None:
        """Read the changes as simple returns, unless a fall by 1 or more shows other units."""
        return None if np.any(steps <= -1) else np.log1p(steps)

    def returns(self, steps: Floats) -> Floats:
        """Return the changes as they are."""
        return steps

    def _check(self, columns: pd.DataFrame) -> None:
        for asset, column in zip(columns, columns.to_numpy().T, strict=True):
            values = column[~np.isnan(column)]
            if not price_levels.are_prices(values, is_series=False):
                continue
            # A deposit's returns are all positive too, but they are small, and seldom alone.
            if np.median(values) > LARGEST_ACCRUAL or not np.any(columns.to_numpy() < 0):
                raise ValueError(
                    f"The changes of {asset!r} are nearly all positive, as prices and yields are. "
                    "Pass prices to Portfolio itself, and take yields.diff() first. The changes "
                    "of cash are zero."
                )

    def _paths(self, columns: pd.DataFrame) -> Floats:
        changes = np.apply_along_axis(_with_halts_as_zeros, 0, columns.to_numpy())
        is_missing = np.isnan(changes)
        paths = np.full((len(changes) + 1, changes.shape[1]), np.nan)
        paths[1:] = np.where(is_missing, np.nan, np.nancumsum(changes, axis=0))
        # Each path starts at zero, on the row before its first change.
        first_rows = np.argmax(~is_missing, axis=0)
        paths[first_rows, np.arange(first_rows.size)] = 0.0
        return paths


def _lengths_of_changes(changes: Floats, waits: Indices) -> Indices:
    """Return the days that each change of one column covers.

    After a gap, some tables hold one day's change and others the whole gap's. Either mistake can
    multiply the risk of a tight hedge, so a change that could be either is not used.
    """
    is_seen = waits > 0
    is_daily = waits == 1
    if is_daily.sum() < is_seen.sum() / 2:
        return waits  # a weekly or monthly series
    is_large = abs(changes) > _TOO_LARGE_FOR_A_DAY * abs(changes[is_daily]).mean()
    after_long_gap = np.where(is_large, waits, 0)
    return np.where(waits >= _DOUBTFUL_WAIT, after_long_gap, is_seen)


def _with_halts_as_zeros(changes: Floats) -> Floats:
    """Return a column's changes, with zeros for a halt that excess returns show as a constant."""
    rows = np.flatnonzero(~np.isnan(changes))
    is_still = np.zeros(changes.size, bool)
    is_still[rows] = find_halts(changes[rows]).in_hindsight()
    # A shorter run would not be filled, so it keeps its values.
    is_halted = calendar.halted(~is_still[:, None])[:, 0]
    return np.where(is_halted, 0.0, changes)
