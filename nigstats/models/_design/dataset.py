"""A univariate model's data: its own rows, and new ones."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigstats._data import alignment, arrays
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices, Mask
from nigstats.models._design.columns import DESIGNS, Column
from nigstats.models._design.formulas import Formula, as_frame
from nigstats.models._design.regressors import Regressors, ambiguous_labels, check_groups

DATA_REMOVED = "This needs the data, which remove_data() dropped. Fit the model anew."
# So many censored rows do not all lie at an end of the data by chance.
_PILE = 5

# What `exog` is the design of. The exponential model's is that of its log scale.
ExogPart = Literal["mean", "scale"]


class CensoredCounts(NamedTuple):
    """The numbers of observations that are known only to lie below, above or between limits."""

    left: int = 0
    right: int = 0
    interval: int = 0

    @classmethod
    def of(cls, data: Data) -> Self:
        if data.censoring is None:
            return cls()
        kinds = (
            data.censoring == -np.inf,
            data.censoring == np.inf,
            np.isfinite(data.censoring) & (data.censoring != 0),
        )
        return cls(*(int(data.counts @ marked) for marked in kinds))


def with_designs(data: Data, matrices: Mapping[str, Floats | None], exog_part: ExogPart) -> Data:
    """Return the data with these designs, which go by their keywords."""
    if exog_part == "scale":
        return data._replace(scale=matrices.get("exog"))
    mean, scale, skew = (matrices.get(keyword) for keyword in DESIGNS)
    return data._replace(mean=mean, scale=scale, skew=skew)


@dataclass
class Dataset:
    """A response with its designs and weights. Designs and formulas go by their keywords."""

    rows: Data | None  # None after `remove_data`
    labels: pd.Index | None
    dropped: Indices  # the positions, among the rows that were given, of those with gaps
    exog_part: ExogPart
    has_row_order: bool  # which `CensoredData` has not
    censored_counts: CensoredCounts = field(default_factory=CensoredCounts)
    designs: dict[str, Regressors] = field(default_factory=dict)
    formulas: dict[str, Formula] = field(default_factory=dict)
    # The labels that name different columns in different designs.
    ambiguous_labels: list[Hashable] = field(default_factory=list)

    @classmethod
    def of(
        cls,
        model_data: Any,
        columns: Mapping[str, Column],
        dropped: Indices,
        exog_part: ExogPart,
        *,
        has_row_order: bool,
    ) -> Self:
        """Check some columns, of which statsmodels has made its `model_data`."""
        others = {
            keyword: np.asarray(column)
            for keyword, column in columns.items()
            if keyword not in ("endog", "exog")
        }
        matrices = others | {"exog": model_data.exog}
        rows = Data(
            model_data.endog[None],
            weights=others.get("freq_weights"),
            censoring=others.get("censored"),
        )
        counts = CensoredCounts.of(rows)
        if not any(counts):  # such data have the faster fits
            rows = rows._replace(censoring=None)
        if counts.left + counts.right == rows.counts.sum():
            raise ValueError(
                "Every value is censored, so nothing was seen, and a fit needs that. censored= "
                "marks the rows whose true value lies beyond the recorded one; if yours marks the "
                "events that were seen, pass its opposite."
            )
        rows = with_designs(rows, matrices, exog_part)
        dataset = cls(rows, model_data.row_labels, dropped, exog_part, has_row_order, counts)
        if model_data.exog is not None:
            dataset._describe_designs(columns, matrices)
        return dataset

    def _describe_designs(
        self, columns: Mapping[str, Column], matrices: Mapping[str, Floats]
    ) -> None:
        data = self.observations
        in_use = {key: matrices[key][self.in_use] for key in DESIGNS if key in matrices}
        for keyword, matrix in in_use.items():
            self.designs[keyword] = Regressors.of(keyword, columns[keyword], matrix, data.weights)
            if keyword != "exog":
                check_groups(self.designs[keyword], matrix, in_use["exog"], data.counts)
        self.ambiguous_labels = ambiguous_labels(list(self.designs.values()), list(in_use.values()))

    def drop_rows(self) -> None:
        self.rows = None
        self.labels = None

    @property
    def is_censored(self) -> bool:
        return any(self.censored_counts)

    def has_marks_on_wrong_side(self) -> bool:
        """Tell whether a pile at the least value is marked as a lower bound, or the reverse."""
        data = self.observations
        if data.censoring is None:
            return False
        for side, count in ((1, self.censored_counts.right), (-1, self.censored_counts.left)):
            values = side * data.values[0]
            is_marked = data.censoring == side * np.inf
            if count >= _PILE and (values[is_marked] == values.min()).all():
                return True
        return False

    # The designs

    @property
    def widths(self) -> tuple[int, int, int]:
        """The numbers of the columns of the mean's design, the scale's and the skew's."""
        mean, scale, skew = (
            len(self.designs[keyword].labels) if keyword in self.designs else 0
            for keyword in DESIGNS
        )
        return (0, mean, 0) if self.exog_part == "scale" else (mean, scale, skew)

    def varies(self, keyword: str) -> bool:
        """Tell whether there is such a design, and it is more than a constant."""
        return keyword in self.designs and self.designs[keyword].varies

    @property
    def has_regressors(self) -> bool:
        """Whether the rows differ in their laws."""
        return any(design.varies for design in self.designs.values())

    @property
    def has_shape_regressors(self) -> bool:
        """Whether they differ in more than their locations."""
        if self.exog_part == "scale":
            return self.has_regressors
        return self.varies("exog_scale") or self.varies("exog_skew")

    @property
    def average_row(self) -> Data:
        """The mean of each design, as data of one row."""
        return self._filled_in({}, size=1)

    # The model's own rows

    @property
    def all_rows(self) -> Data:
        """The data, with any rows of weight zero."""
        if self.rows is None:
            raise ValueError(DATA_REMOVED)
        return self.rows

    @property
    def in_use(self) -> Mask | slice:
        """Selects the rows that have a weight."""
        weights = self.all_rows.weights
        return slice(None) if weights is None else weights > 0

    @property
    def observations(self) -> Data:
        """The data, without the rows of weight zero."""
        rows = self.all_rows
        return rows if rows.weights is None else rows.take(self.in_use)

    @property
    def labels_in_use(self) -> pd.Index | None:
        if self.labels is None or self.all_rows.weights is None:
            return self.labels
        return self.labels[self.in_use]

    def groups_in_use(self, groups: ArrayLike) -> NDArray[Any]:
        """Line up a column of groups with the rows in use."""
        size = self.all_rows.values.size
        return alignment.for_rows(groups, "groups", self.labels, size, self.dropped)[self.in_use]

    # New rows

    def new_rows(
        self, arguments: Mapping[str, Any], transform: bool, *, mean_only: bool = False
    ) -> tuple[Data, pd.Index | None]:
        """Read new regressors by keyword, and return them with their labels.

        A frame given as `exog` serves every design. Without any, these are the model's own rows.
        """
        given = {key: arrays.from_polars(new) for key, new in arguments.items() if new is not None}
        if not given:
            return self.all_rows, self.labels
        if unknown := given.keys() - self.designs.keys():
            raise ValueError(f"This model has no regressors in {min(unknown)}. Leave it out.")
        frame = given["exog"] if hasattr(given.get("exog"), "keys") else None

        matrices = {}
        indices = []
        for keyword in ["exog"] if mean_only else self.designs:
            new = self._source(keyword, given, frame, transform)
            if new is None:
                continue
            matrices[keyword], labels = self._read(keyword, new, transform)
            if labels is not None:
                indices.append(labels)
        if not matrices:  # every design is a constant
            labels = as_frame(frame).index
            return self._filled_in({}, len(labels)), labels

        sizes = {len(matrix) for matrix in matrices.values()}
        if len(sizes) > 1 or not all(labels.equals(indices[0]) for labels in indices):
            raise ValueError(
                "The new designs have different rows, or different labels. Align them."
            )
        return self._filled_in(matrices, sizes.pop()), indices[0] if indices else None

    def _source(self, keyword: str, given: Mapping[str, Any], frame: Any, transform: bool) -> Any:
        """Return what a design's new rows are read from; None if it is a constant."""
        design = self.designs[keyword]
        new = given.get(keyword)
        if new is None and design.labelled and frame is not None:
            self._check_frame_serves(keyword, transform)
            new = frame
        if design.varies and new is None:
            raise ValueError(
                f"This model needs {keyword} for the new rows too. Pass it by keyword."
            )
        if not design.varies and new is frame:  # a frame need not hold the constant
            return None
        return new

    def _check_frame_serves(self, keyword: str, transform: bool) -> None:
        """Raise unless a design can take its columns from the frame that was given as `exog`."""
        if transform and keyword in self.formulas:
            return
        for label in self.designs[keyword].labels:
            if label in self.ambiguous_labels:
                raise ValueError(
                    f"The column {label!r} of {keyword} differs from another of that name in "
                    f"this model, so one frame cannot serve both. Pass {keyword} by keyword too, "
                    "or rename the column and fit anew."
                )

    def _read(self, keyword: str, new: Any, transform: bool) -> tuple[Floats, pd.Index | None]:
        if transform and keyword in self.formulas:
            return self.formulas[keyword].apply(new)
        return self.designs[keyword].read(new)

    def _filled_in(self, matrices: Mapping[str, Floats], size: int) -> Data:
        """Return rows that have these designs, the average of any other, and no values."""
        averages = {
            keyword: np.tile(design.centre, (size, 1))
            for keyword, design in self.designs.items()
            if keyword not in matrices
        }
        return with_designs(Data(np.zeros((1, size))), {**averages, **matrices}, self.exog_part)
