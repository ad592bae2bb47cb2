"""A univariate model's data: its own rows, and new ones."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from nigstats._data import alignment, arrays
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Mask
from nigstats.models._design import columns as model_data
from nigstats.models._design import formulas
from nigstats.models._design.regressors import (
    Regressors,
    ambiguous_labels,
    check_groups,
    check_names,
)
from nigstats.models._family.base import Family
from nigstats.models._statsmodels.model import SelfFittingModel
from nigstats.models._storage import migrations


class ObservedModel(SelfFittingModel):
    """A response with its designs and weights, from arrays, pandas or formulas."""

    designs: dict[str, Regressors]
    ambiguous_labels: list[Any]  # those that name different columns in different designs
    side_formulas: dict[str, formulas.Side]
    row_counts: Floats | None  # freq_weights, if any were given
    exog_scale: Floats | None
    exog_skew: Floats | None

    def __init__(self, endog: ArrayLike, exog: ArrayLike | None = None, **kwds: Any) -> None:
        self._set_up(endog, {"exog": exog}, **kwds)

    def _set_up(
        self,
        endog: ArrayLike,
        given: Mapping[str, ArrayLike | None],
        /,
        *,
        freq_weights: ArrayLike | None = None,
        missing: str = "none",
        hasconst: bool | None = None,
        **formula_kwds: Any,
    ) -> None:
        if unknown := formula_kwds.keys() - set(formulas.KEYWORDS):
            raise TypeError(f"{type(self).__name__} got unknown keywords: {sorted(unknown)}.")
        before = formula_kwds.pop("missing_idx", None)
        before = None if before is None else np.asarray(before)
        y, found, counts, dropped = model_data.prepare(endog, given, freq_weights, missing, before)
        if found.keys() - {"exog"}:
            constant: Any = np.ones((len(y), 1))
            if labelled := [v for v in (y, *found.values()) if isinstance(v, model_data.Table)]:
                name = "Intercept" if formula_kwds else "const"
                constant = pd.DataFrame(constant, labelled[0].index, [name])
                y = y if y is labelled[0] else pd.Series(y, labelled[0].index)
            found = {keyword: found.get(keyword, constant) for keyword in given}
        super().__init__(y, found.get("exog"), hasconst=hasconst, **formula_kwds)
        formulas.forget_spec(self)
        self.data.missing_row_idx = dropped.tolist()
        self.row_counts, self.side_formulas = counts, {}
        self.exog_scale, self.exog_skew = (
            np.asarray(found[key]) if key in found else None for key in ("exog_scale", "exog_skew")
        )
        self._init_keys = ["freq_weights", *(key for key in found if key != "exog")]
        self._data_attr += ["row_counts", "exog_scale", "exog_skew"]
        self._describe(found)

    def _describe(self, given: Mapping[str, pd.DataFrame | Floats]) -> None:
        """Check the designs, name the parameters and count the degrees of freedom."""
        data, extra = self.observations, []
        self.nobs = data.values.size if data.weights is None else int(data.weights.sum())
        self.k_exog = 0 if data.mean is None else data.mean.shape[1]
        self.df_model, self.designs = float(self.k_exog - self.k_constant), {}
        for keyword, matrix in zip(given, (data.mean, data.scale, data.skew), strict=False):
            assert matrix is not None and data.mean is not None  # noqa: PT018
            design = self.designs[keyword] = Regressors.of(
                keyword, given[keyword], matrix, data.weights
            )
            if keyword != "exog":
                check_groups(design, matrix, data.mean, data.counts)
                extra += [f"{keyword.removeprefix('exog_')}_{label}" for label in design.labels]
                self.df_model += len(design.labels) - 1
        self.ambiguous_labels = ambiguous_labels(self.designs, [data.mean, data.scale, data.skew])
        self.df_resid = float(self.nobs - self.k_exog)
        self._set_extra_params_names([*extra, *self.family.law_names])
        check_names(self.exog_names, self.family.law_names)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.upgraded_model(state))

    @classmethod
    def from_formula(
        cls,
        formula: str,
        data: Any,
        subset: Any = None,
        drop_cols: Any = None,
        *,
        scale: str | None = None,
        skew: str | None = None,
        **kwds: Any,
    ) -> Self:
        """Build a model from a formula and a frame, as statsmodels does.

        `scale` and `skew`, for `NIGModel`, are the right-hand sides of formulas for the log of
        the std and for the skewness, such as "~ np.log(vix)". Rows that lack a value for any
        formula are dropped. Other keywords go to the model.
        """
        # statsmodels looks for a formula's names this many calls up, and this call adds one.
        depth = kwds.pop("eval_env", None)
        depth = (
            2 if depth is None else depth + 1 if isinstance(depth, int) and depth >= 0 else depth
        )
        by_row = {
            key: kwds.pop(key)
            for key in ("freq_weights", "exog_scale", "exog_skew")
            if kwds.get(key) is not None
        }
        data, by_row = formulas.select(arrays.from_polars(data), subset, by_row)
        sides, missing = {}, kwds.get("missing", "drop")
        for keyword, terms in (("exog_scale", scale), ("exog_skew", skew)):
            if terms is not None:
                if keyword in by_row:
                    raise ValueError(
                        f"{keyword} is given twice, as a formula and as data. Drop one."
                    )
                whole = formulas.with_response(formula, terms, keyword.removeprefix("exog_"))
                sides[keyword] = formulas.Side.from_formula(
                    whole, data, eval_env=depth, missing=missing
                )
                by_row[keyword] = sides[keyword].take_design()
        model = super().from_formula(
            formula, data, None, drop_cols, eval_env=depth, **kwds | by_row
        )
        model.side_formulas = sides
        for keyword in by_row.keys() - sides.keys():
            model.ambiguous_labels += formulas.redefined_columns(data, by_row[keyword])
        return model

    @property
    def family(self) -> Family:
        """The mathematics of the model."""
        raise NotImplementedError

    @property
    def freq_weights(self) -> Floats | None:
        """How many times each row was observed; ones by default, as in GLM."""
        return (
            np.ones(len(self.endog))
            if self.row_counts is None and self.endog is not None
            else self.row_counts
        )

    @property
    def all_rows(self) -> Data:
        """The data, with any rows of weight zero."""
        if self.endog is None:
            raise ValueError(
                "This needs the data, which remove_data() dropped. Fit the model anew."
            )
        return Data(self.endog[None], self.exog, self.row_counts, self.exog_scale, self.exog_skew)

    @property
    def in_use(self) -> Mask | slice:
        """Selects the rows that have a weight."""
        return slice(None) if self.row_counts is None else self.row_counts > 0

    @property
    def observations(self) -> Data:
        """The data, without the rows of weight zero."""
        return self.all_rows if self.row_counts is None else self.all_rows.take(self.in_use)

    @property
    def labels_in_use(self) -> pd.Index | None:
        """The labels of those rows, if they have any."""
        labels = self.data.row_labels
        return labels if labels is None or self.row_counts is None else labels[self.in_use]

    def for_rows_in_use(self, groups: ArrayLike) -> NDArray[Any]:
        """Line up a column of groups with the rows in use."""
        dropped = np.array(getattr(self.data, "missing_row_idx", []), np.intp)
        size = self.all_rows.values.size
        labels = alignment.for_rows(groups, "groups", self.data.row_labels, size, dropped)
        return labels[self.in_use]

    @property
    def has_regressors(self) -> bool:
        """Whether the rows differ in their laws."""
        return any(design.varies for design in self.designs.values())

    @property
    def average_row(self) -> Data:
        """The mean of each design, as data of one row."""
        return _rows({key: design.centre[None] for key, design in self.designs.items()}, 1)

    def formula_host(self, keyword: str) -> object | None:
        """Return the statsmodels model that holds a design's formula, if it has one."""
        if keyword == "exog":
            return self if hasattr(self, "formula") else None
        return self.side_formulas.get(keyword)

    def _read(self, keyword: str, new: Any, transform: bool) -> tuple[Floats, pd.Index | None]:
        if transform and (host := self.formula_host(keyword)) is not None:
            return formulas.apply(host, new)
        return self.designs[keyword].read(new)

    def _check_frame_serves(self, keyword: str, transform: bool) -> None:
        """Raise unless a design can take its columns from the frame that was given as `exog`."""
        if transform and self.formula_host(keyword) is not None:
            return
        for label in self.designs[keyword].labels:
            if label in self.ambiguous_labels:
                raise ValueError(
                    f"The column {label!r} of {keyword} differs from another of that name in "
                    f"this model, so one frame cannot serve both. Pass {keyword} by keyword too, "
                    "or rename the column and fit anew."
                )

    def new_rows(
        self, given: Mapping[str, Any], transform: bool = True, *, mean_only: bool = False
    ) -> tuple[Data, pd.Index | None]:
        """Read new regressors by keyword, and return them with their labels.

        A frame given as `exog` serves every design. Without any, these are the model's own rows.
        """
        given = {key: arrays.from_polars(new) for key, new in given.items() if new is not None}
        if not given:
            return self.all_rows, self.data.row_labels
        if unknown := given.keys() - self.designs.keys():
            raise ValueError(f"This model has no regressors in {min(unknown)}. Leave it out.")
        frame = given["exog"] if hasattr(given.get("exog"), "keys") else None
        found = {}
        for key, design in list(self.designs.items())[: 1 if mean_only else None]:
            new = given.get(key, frame if design.labelled else None)
            if key not in given and new is not None:
                self._check_frame_serves(key, transform)
            if new is None and design.varies:
                raise ValueError(
                    f"This model needs {key} for the new rows too. Pass it by keyword."
                )
            if new is not None and (
                design.varies or new is not frame
            ):  # a frame may lack a constant
                found[key] = self._read(key, new, transform)

        indices = [labels for _, labels in found.values() if labels is not None]
        if not found:
            indices = [formulas.as_frame(frame).index]
        sizes = {len(rows) for rows, _ in found.values()} or {len(indices[0])}
        if len(sizes) > 1 or not all(labels.equals(indices[0]) for labels in indices):
            raise ValueError(
                "The new designs have different rows, or different labels. Align them."
            )
        (size,) = sizes
        matrices = {
            key: found[key][0] if key in found else np.tile(design.centre, (size, 1))
            for key, design in self.designs.items()
        }
        return _rows(matrices, size), indices[0] if indices else None


def _rows(matrices: Mapping[str, Floats], size: int) -> Data:
    mean, scale, skew = map(matrices.get, ("exog", "exog_scale", "exog_skew"))
    return Data(np.zeros((1, size)), mean, None, scale, skew)
