"""A model's designs: whether they identify their coefficients, and how to read new rows."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from nigstats._data import arrays
from nigstats._data.collinearity import collinear_columns
from nigstats._types import Floats, Mask

# Like any sample, a group with a law of its own has no maximum unless it has more than this many
# rows for each coefficient of the mean that it can use.
_ROWS_FOR_COEFFICIENT = 3
_MOST_COLUMNS_LISTED = 9


@dataclass(frozen=True)
class Regressors:
    """What a model keeps of one design, even after `remove_data`."""

    keyword: str  # exog, exog_scale or exog_skew
    labels: list[Hashable]  # the columns' names
    labelled: bool  # whether those are the user's
    centre: Floats  # the average row
    constant: Mask  # marks any column that is the same in all rows

    @classmethod
    def of(cls, keyword: str, argument: object, matrix: Floats, weights: Floats | None) -> Self:
        """Describe and check a design, given also as the matrix of the rows in use."""
        size, width = matrix.shape
        constant = (matrix == matrix[0]).all(axis=0)
        if isinstance(argument, pd.DataFrame):
            labels: list[Hashable] = list(argument.columns)
        else:
            labels = _default_labels(constant)

        fewest_rows = width + 1 if weights is None else width
        if size < fewest_rows:
            raise ValueError(f"{size} rows are too few for {width} columns of {keyword}.")
        collinear = np.flatnonzero(collinear_columns(matrix))
        if collinear.size:
            raise ValueError(
                f"The columns of {keyword} are collinear: {labels[collinear[0]]!r} is zero, or a "
                "combination of those before it. Drop it."
            )

        shares = np.full(size, 1 / size) if weights is None else weights / weights.sum()
        centre = np.where(constant, matrix[0], shares @ matrix)
        return cls(keyword, labels, isinstance(argument, pd.DataFrame), centre, constant)

    @property
    def varies(self) -> bool:
        """Whether it is more than a constant."""
        return not self.constant.all()

    @property
    def prefix(self) -> str:
        """What its labels start with among the parameters' names."""
        return "" if self.keyword == "exog" else self.keyword.removeprefix("exog_") + "_"

    def read(self, new: Any) -> tuple[Floats, pd.Index | None]:
        """Return new rows and their labels. If the design had labels, so must labelled rows."""
        if isinstance(new, Mapping):
            new = pd.DataFrame(new) if holds_columns(new) else pd.Series(new)
        if isinstance(new, pd.Series):
            new = self._series_as_frame(new)
        if not isinstance(new, pd.DataFrame):
            return self._as_matrix(new), None
        return self._as_matrix(self._own_columns(new) if self.labelled else new), new.index

    def _series_as_frame(self, new: pd.Series) -> pd.DataFrame:
        """Read a Series as one row, or as a column if the design has only one and it names none."""
        names_a_column = new.index.inferred_type == "string" and self.labels[0] in new.index
        if names_a_column or len(self.labels) > 1:
            return new.to_frame().T
        return new.to_frame(self.labels[0] if new.name is None else new.name)

    def _own_columns(self, new: pd.DataFrame) -> pd.DataFrame:
        lacking = [label for label in self.labels if label not in new.columns]
        if lacking:
            raise ValueError(
                f"The new rows lack the columns {lacking} of {self.keyword}; they have "
                f"{list(new.columns[:_MOST_COLUMNS_LISTED])}. Add those, or pass an array to go by "
                "position."
            )
        return new[self.labels]

    def _as_matrix(self, new: Any) -> Floats:
        width = len(self.labels)
        rows = arrays.floats(new, self.keyword)
        arrays.refuse_infinite(rows, self.keyword)
        if rows.ndim < 2:
            rows = rows.reshape(-1, 1) if width == 1 else rows.reshape(1, -1)
        if rows.shape[1:] != (width,):
            raise ValueError(f"{self.keyword} has shape {rows.shape}, but needs {width} columns.")
        return rows


def holds_columns(new: Mapping[Any, Any]) -> bool:
    """Tell a dict of columns from one of numbers, which is a single row."""
    return any(np.ndim(values) for values in new.values())


def _default_labels(constant: Mask) -> list[Hashable]:
    """Name the columns of an array as statsmodels does."""
    numbers = np.cumsum(~constant)
    return ["const" if same else f"x{n}" for same, n in zip(constant, numbers, strict=True)]


def ambiguous_labels(
    designs: Sequence[Regressors], matrices: Sequence[Floats | None]
) -> list[Hashable]:
    """Return the labels that two designs give to different columns."""
    if len(designs) < 2:
        return []
    first_seen: dict[Hashable, Floats] = {}
    ambiguous = []
    for design, matrix in zip(designs, matrices, strict=True):
        if not design.labelled:
            continue
        # Once the data are removed, only the columns' means can tell them apart.
        columns = design.centre[:, None] if matrix is None else matrix.T
        for label, column in zip(design.labels, columns, strict=True):
            if not np.array_equal(first_seen.setdefault(label, column), column):
                ambiguous.append(label)
    return ambiguous


def check_groups(design: Regressors, matrix: Floats, mean_design: Floats, counts: Floats) -> None:
    """Raise if a design of the scale or the skew can give a few rows a law of their own."""
    largest_suspect = _ROWS_FOR_COEFFICIENT * mean_design.shape[1]
    for name, rows in _groups(design, matrix, largest_suspect):
        count = counts @ rows
        if not 0 < count <= largest_suspect:
            continue
        if count <= _ROWS_FOR_COEFFICIENT * np.linalg.matrix_rank(mean_design[rows]):
            raise ValueError(
                f"In {design.keyword}, {name} singles out only {count:.0f} of the rows, too few "
                "for the likelihood to have a maximum. Drop that column, or merge it with another."
            )


def _groups(design: Regressors, matrix: Floats, largest: int) -> list[tuple[str, Mask]]:
    """Return the rows that each column marks, and those that no dummy does, with their names."""
    # If a column marks at most `largest` rows, the median of twice as many is its usual value.
    usual = np.median(matrix[: 2 * largest + 1], axis=0)
    marked = matrix != usual
    groups = [(repr(label), marked[:, i]) for i, label in enumerate(design.labels)]
    is_dummy = ((matrix == 0) | (matrix == 1)).all(axis=0) & marked.any(axis=0)
    if is_dummy.any():
        groups.append(("the reference category", ~matrix[:, is_dummy].any(axis=1)))
    return groups
