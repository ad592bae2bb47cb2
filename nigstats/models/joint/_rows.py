"""The rows that a joint fit uses, and whether they have a maximum."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._data import arrays
from nigstats._estimation import ties
from nigstats._types import Floats, Mask
from nigstats.exceptions import TiesWarning

# A column is collinear if those before it leave less than this share of its variance.
_COLLINEAR = 1e-13
# Identical rows distort a fit from about this share of the number that leaves it no maximum.
_DISTORTING = 0.2
# So does one column's being tied on this share of the rows, which is more than ticks explain.
_STALE = 0.25


def _listed(labels: Sequence[Any], marked: Mask) -> str:
    names = [repr(label) for label, chosen in zip(labels, marked, strict=True) if chosen]
    return ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")


def complete_rows(frame: pd.DataFrame, name: str, *, drop: bool, stacklevel: int) -> Mask:
    """Mark the rows without gaps. Raise for gaps unless `drop`; warn if most rows have one."""
    gaps = np.isnan(frame.to_numpy())
    complete, lacking = ~gaps.any(axis=1), gaps.sum(axis=0)
    if complete.all():
        return complete
    if (empty := lacking == len(frame)).any():
        raise ValueError(
            f"{name} has no values in the columns {_listed(frame.columns, empty)}. Drop them."
        )
    empty_rows = gaps.all(axis=1).sum()
    worst = _listed(frame.columns, lacking - empty_rows >= (lacking.max() - empty_rows) / 2)
    facts = (
        f"Only {complete.sum()} of the {len(frame)} rows of {name} are complete; the gaps are "
        f"mostly in {worst}."
    )
    if not drop:
        raise ValueError(
            f"{facts} Pass missing='drop' to fit those rows. If holidays differ, it is better to "
            "take returns between common dates: nigstats.returns(prices.dropna())."
        )
    if complete.sum() < (len(frame) - empty_rows) / 2:
        message = f"{facts} The other rows are not used; drop those columns to keep the history."
        warnings.warn(message, EstimationWarning, stacklevel=stacklevel + 1)
    return complete


def _most_repeated(rows: Floats) -> Floats:
    """Return the length of the longest run of equal values in each sorted row."""
    ordered, places = np.sort(rows, axis=1), np.arange(1, rows.shape[1])
    last_change = np.maximum.accumulate(
        np.where(ordered[:, 1:] != ordered[:, :-1], places, 0), axis=1
    )
    return (places - last_change).max(axis=1) + 1


def check(values: Floats, labels: Sequence[Any]) -> None:
    """Raise unless the likelihood of these rows has a maximum; warn if ties distort it.

    It has none if a flat of dimension k holds over (k + 1) / (d + 1) of the rows.
    """
    size, width = values.shape
    arrays.refuse_infinite(values, "endog")
    if size <= width + 2:
        raise ValueError(
            f"{size} rows are too few for {width} columns: a joint fit needs more than "
            f"{width + 2}, "
            "and in practice several times that. Use more rows or fewer columns."
        )
    repeats = _most_repeated(values.T)
    if (constant := repeats == size).any():
        raise ValueError(f"The columns {_listed(labels, constant)} are constant. Drop them.")
    scaled = values - values.mean(axis=0)
    scaled /= abs(scaled).max(axis=0)
    gram = scaled.T @ scaled
    lengths = np.sqrt(gram.diagonal())
    sizes, axes = np.linalg.eigh(gram / lengths / lengths[:, None])
    if sizes[0] < _COLLINEAR * sizes[-1]:
        involved = _listed(labels, abs(axes[:, 0]) > 1e-4)
        raise ValueError(
            f"The columns {involved} are collinear: one is a combination of the others. Drop it."
        )

    # Rows that are equal have equal sums under any weights, and others almost never do.
    same = (
        _most_repeated((scaled * np.sqrt(np.arange(2.0, width + 2))).sum(axis=1)[None])[0]
        if repeats.min() > 1
        else 1
    )
    remedy = "Drop the rows without trading, as with frame[(frame != 0).any(axis=1)]."
    facts = (
        f"{same} of the {size} rows are identical in all columns, as holidays filled forward are."
    )
    if same > 1 and same * (width + 1) >= size:
        raise ValueError(
            f"{facts} With {width} columns, so many ties leave the likelihood no maximum. {remedy}"
        )
    if (stale := repeats * (width + 1) >= size * width).any():
        raise ValueError(
            f"The columns {_listed(labels, stale)} are mostly tied, as stale prices are. Drop them."
        )
    if same > 2 and same * (width + 1) > _DISTORTING * size:
        warnings.warn(
            f"{facts} These ties make the fitted tails too heavy. {remedy}",
            TiesWarning,
            stacklevel=3,
        )
    elif (stale := repeats > max(_STALE * size, 5)).any():
        message = (
            f"The columns {_listed(labels, stale)} are tied on over a quarter of the rows, as "
            "stale "
            "prices are, which distorts the fit. Drop them, or use longer periods."
        )
        warnings.warn(message, TiesWarning, stacklevel=3)
    elif (piled := ties.piled(values.T) > 0).any():
        message = (
            f"The columns {_listed(labels, piled)} pile up at their least or greatest value, as "
            "returns do at a daily price limit, so the fitted tails are too light. Use longer "
            "periods."
        )
        warnings.warn(message, TiesWarning, stacklevel=3)
