"""A model's designs: whether they identify their coefficients, and how to read new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from nigstats._data import arrays
from nigstats._data.collinearity import collinear_columns
from nigstats._types import Floats, Mask


@dataclass(frozen=True)
class Regressors:
    """What a model keeps of one design, even after `remove_data`."""

    keyword: str  # exog, exog_scale or exog_skew
    labels: list[Any]  # the columns' names
    labelled: bool  # whether those are the user's
    centre: Floats  # the average row
    constant: Mask  # marks any column that is the same in all rows

    @property
    def varies(self) -> bool:
        """Whether it is more than a constant."""
        return not self.constant.all()

    @classmethod
    def of(
        cls, keyword: str, given: pd.DataFrame | Floats, matrix: Floats, weights: Floats | None
    ) -> Self:
        """Describe and check a design, given also as the matrix of the rows in use."""
        size, width = matrix.shape
        constant = (matrix == matrix[0]).all(axis=0)
        if isinstance(given, pd.DataFrame):
            labels = list(given.columns)
        else:  # as statsmodels names them
            numbers = np.cumsum(~constant)
            labels = [
                "const" if same else f"x{n}" for same, n in zip(constant, numbers, strict=True)
            ]
        if size <= width and (weights is None or size < width):
            raise ValueError(f"{size} rows are too few for {width} columns of {keyword}.")
        if (collinear := collinear_columns(matrix)).any():
            raise ValueError(
                f"The columns of {keyword} are collinear: {labels[int(collinear.argmax())]!r} is "
                "zero, or a combination of those before it. Drop it."
            )
        shares = np.full(size, 1 / size) if weights is None else weights / weights.sum()
        centre = np.where(constant, matrix[0], shares @ matrix)
        return cls(keyword, labels, isinstance(given, pd.DataFrame), centre, constant)

    def read(self, new: Any) -> tuple[Floats, pd.Index | None]:
        """Return new rows and their labels. If the design had labels, so must labelled rows."""
        if isinstance(new, Mapping):
            new = pd.DataFrame(new) if any(map(np.ndim, new.values())) else pd.Series(new)
        if isinstance(new, pd.Series):
            # A Series is a row if its labels can name the columns, and otherwise a column.
            named = new.index.inferred_type == "string" and self.labels[0] in new.index
            column = self.labels[0] if new.name is None else new.name
            new = new.to_frame().T if named or len(self.labels) > 1 else new.to_frame(column)
        index = None
        if isinstance(new, pd.DataFrame):
            index = new.index
            if self.labelled:
                if lacking := [label for label in self.labels if label not in new.columns]:
                    raise ValueError(
                        f"The new rows lack the columns {lacking} of {self.keyword}; they have "
                        f"{list(new.columns[:9])}. Add those, or pass an array to go by position."
                    )
                new = new[self.labels]
        rows = arrays.floats(new, self.keyword)
        arrays.refuse_infinite(rows, self.keyword)
        rows = (
            rows.reshape(-1, 1) if rows.ndim < 2 and len(self.labels) == 1 else np.atleast_2d(rows)
        )
        if rows.shape[1:] != (len(self.labels),):
            raise ValueError(
                f"{self.keyword} has shape {rows.shape}, but needs {len(self.labels)} columns."
            )
        return rows, index


def ambiguous_labels(
    designs: Mapping[str, Regressors], matrices: Sequence[Floats | None]
) -> list[Any]:
    """Return the labels that two designs give to different columns."""
    if len(designs) < 2:
        return []
    first: dict[Any, Floats] = {}
    found = []
    for design, matrix in zip(designs.values(), matrices, strict=True):
        if not design.labelled:
            continue
        # Once the data are removed, only the columns' means can tell them apart.
        columns = design.centre[:, None] if matrix is None else matrix.T
        for label, column in zip(design.labels, columns, strict=True):
            if not np.array_equal(first.setdefault(label, column), column):
                found.append(label)
    return found


def check_names(names: Sequence[Any], own: Sequence[str]) -> None:
    """Raise unless each parameter has a name of its own."""
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise ValueError(
            f"The name {twice!r} is used twice among the columns of the designs and the "
            f"parameters {', '.join(own)}. Rename the column."
        )


def check_groups(design: Regressors, matrix: Floats, mean: Floats, counts: Floats) -> None:
    """Raise if a design of the scale or the skew can give a few rows a law of their own.

    Like any sample, such a group has no maximum unless it has more than three rows for each
    coefficient of the mean that it can use.
    """
    fewest = 3 * mean.shape[1]
    # A column that marks a few rows has its usual value in the middle of any longer stretch.
    marked = matrix != np.median(matrix[: 2 * fewest + 1], axis=0)
    groups = [(repr(label), marked[:, i]) for i, label in enumerate(design.labels)]
    if (dummies := ((matrix == 0) | (matrix == 1)).all(axis=0) & marked.any(axis=0)).any():
        groups.append(("the reference category", ~matrix[:, dummies].any(axis=1)))
    for name, rows in groups:
        if 0 < (count := counts @ rows) <= fewest and count <= 3 * np.linalg.matrix_rank(
            mean[rows]
        ):
            raise ValueError(
                f"In {design.keyword}, {name} singles out only {count:.0f} of the rows, too few "
                "for the likelihood to have a maximum. Drop that column, or merge it with another."
            )
