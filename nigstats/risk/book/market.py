"""The table behind a book: prices, or the changes that were given in their place.

Either kind is turned into paths, whose differences add up over days: log prices, or running sums
of the changes. A path is NaN on a row without a quote.
"""

import difflib
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import arrays, frames, price_levels
from nigstats._types import Floats, Indices
from nigstats.risk.book import calendar
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.interest import LARGEST_ACCRUAL
from nigstats.risk.volatility.halts import find_halts

# A column is suggested for a misspelt name if difflib finds them at least this alike.
_SIMILAR_SPELLING = 0.75


class Market(ABC):
    """A private copy of the user's table, oldest first. A column is checked when it is used."""

    # What the user calls the table.
    name: ClassVar[str]
    # Whether a holding is money in an asset whose price cannot fall below zero.
    has_prices: ClassVar[bool]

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
    def dates(self, rows: Indices) -> pd.Index:
        """Return the labels of some rows of the paths."""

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

    def dates(self, rows: Indices) -> pd.Index:
        """Return the table's own labels."""
        return self.table.index[rows]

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

    def dates(self, rows: Indices) -> pd.Index:
        """Return the labels; the paths start a row before the table."""
        return self.table.index[rows - 1]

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


def _with_halts_as_zeros(changes: Floats) -> Floats:
    """Return a column's changes, with zeros for a halt that excess returns show as a constant."""
    rows = np.flatnonzero(~np.isnan(changes))
    is_still = np.zeros(changes.size, bool)
    is_still[rows] = find_halts(changes[rows]).in_hindsight()
    # A shorter run would not be filled, so it keeps its values.
    is_halted = calendar.halted(~is_still[:, None])[:, 0]
    return np.where(is_halted, 0.0, changes)
