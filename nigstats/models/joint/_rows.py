"""The rows that a joint fit uses, and whether they have a maximum."""

import warnings

import numpy as np
import pandas as pd
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._data import arrays
from nigstats._data.collinearity import involved_in_collinearity
from nigstats._estimation import ties
from nigstats._types import Floats, Indices, Mask
from nigstats.exceptions import TiesWarning

# Identical rows distort a fit from about this share of the number that leaves it no maximum.
_DISTORTING = 0.2
# So does one column's being tied on this share of the rows, which is more than ticks explain.
_STALE = 0.25
# In a short sample, this many ties in a column may still be chance.
_TIES_BY_CHANCE = 5
_MOST_LISTED = 8
_DROP_HOLIDAYS = "Drop the rows without trading, as with frame[(frame != 0).any(axis=1)]."


def _listed(labels: pd.Index, marked: Mask) -> str:
    names = [repr(label) for label in labels[marked]]
    text = ", ".join(names[:_MOST_LISTED])
    if len(names) > _MOST_LISTED:
        text += f" and {len(names) - _MOST_LISTED} more"
    return text


def complete_rows(frame: pd.DataFrame, *, drop: bool) -> Mask:
    """Mark the rows without gaps. Raise for gaps unless `drop`; warn if most rows have one."""
    gaps = np.isnan(frame.to_numpy())
    complete = ~gaps.any(axis=1)
    if complete.all():
        return complete
    is_empty = gaps.all(axis=0)
    if is_empty.any():
        raise ValueError(
            f"endog has no values in the columns {_listed(frame.columns, is_empty)}. Drop them."
        )

    # A row without any value is no column's fault.
    has_a_value = ~gaps.all(axis=1)
    own_gaps = gaps[has_a_value].sum(axis=0)
    worst = _listed(frame.columns, own_gaps >= own_gaps.max() / 2)
    facts = (
        f"Only {complete.sum()} of the {len(frame)} rows of endog are complete; the gaps are "
        f"mostly in {worst}."
    )
    if not drop:
        raise ValueError(
            f"{facts} Pass missing='drop' to fit those rows. If holidays differ, it is better to "
            "take returns between common dates: nigstats.returns(prices.dropna())."
        )
    if complete.sum() < has_a_value.sum() / 2:
        message = f"{facts} The other rows are not used; drop those columns to keep the history."
        warnings.warn(message, EstimationWarning, stacklevel=3)
    return complete


def check(values: Floats, labels: pd.Index) -> None:
    """Raise unless the likelihood of these rows has a maximum; warn if ties distort it.

    With d columns it has none if a plane of dimension k holds over (k + 1) / (d + 1) of the rows.
    Identical rows are such a plane of dimension 0, and the ties in a column one of d - 1.
    """
    size, width = values.shape
    arrays.refuse_infinite(values, "endog")
    if size <= width + 2:
        raise ValueError(
            f"{size} rows are too few for {width} columns: a joint fit needs more than "
            f"{width + 2}, and in practice several times that. Use more rows or fewer columns."
        )
    tied = _count_commonest(values.T)
    is_constant = tied == size
    if is_constant.any():
        raise ValueError(f"The columns {_listed(labels, is_constant)} are constant. Drop them.")
    centred = values - values.mean(axis=0)
    is_collinear = involved_in_collinearity(centred)
    if is_collinear.any():
        raise ValueError(
            f"The columns {_listed(labels, is_collinear)} are collinear: one is a combination of "
            "the others. Drop it."
        )

    identical = _count_identical_rows(centred) if tied.min() > 1 else 1
    if identical > 1 and identical * (width + 1) >= size:
        raise ValueError(
            f"{_identical_rows(identical, size)} With {width} columns, so many ties leave the "
            f"likelihood no maximum. {_DROP_HOLIDAYS}"
        )
    is_mostly_tied = tied * (width + 1) >= size * width
    if is_mostly_tied.any():
        raise ValueError(
            f"The columns {_listed(labels, is_mostly_tied)} are mostly tied, as stale prices are. "
            "Drop them."
        )
    distortion = _distortion(values, labels, tied, identical)
    if distortion:
        warnings.warn(distortion, TiesWarning, stacklevel=3)


def _distortion(values: Floats, labels: pd.Index, tied: Indices, identical: int) -> str | None:
    """Describe the worst way, if any, in which ties distort a fit that exists."""
    size, width = values.shape
    if identical > 2 and identical * (width + 1) > _DISTORTING * size:
        return (
            f"{_identical_rows(identical, size)} These ties make the fitted tails too heavy. "
            f"{_DROP_HOLIDAYS}"
        )
    is_stale = tied > max(_STALE * size, _TIES_BY_CHANCE)
    if is_stale.any():
        return (
            f"The columns {_listed(labels, is_stale)} are tied on over a quarter of the rows, as "
            "stale prices are, which distorts the fit. Drop them, or use longer periods."
        )
    is_piled = ties.piled(values.T) > 0
    if is_piled.any():
        return (
            f"The columns {_listed(labels, is_piled)} pile up at their least or greatest value, as "
            "returns do at a daily price limit, so the fitted tails are too light. Use longer "
            "periods."
        )
    return None


def _identical_rows(count: int, size: int) -> str:
    return (
        f"{count} of the {size} rows are identical in all columns, as holidays filled forward are."
    )


def _count_commonest(series: Floats) -> Indices:
    """Count how often the commonest value of each series occurs; a series is a row."""
    ordered = np.sort(series, axis=1)
    positions = np.arange(1, series.shape[1])
    starts_run = ordered[:, 1:] != ordered[:, :-1]
    run_start = np.maximum.accumulate(np.where(starts_run, positions, 0), axis=1)
    return (positions - run_start).max(axis=1) + 1


def _count_identical_rows(centred: Floats) -> int:
    # Rows that are equal have equal sums under any weights, and others almost never do.
    scaled = centred / abs(centred).max(axis=0)
    irrational_weights = np.sqrt(np.arange(centred.shape[1]) + 2.0)
    sums = (scaled * irrational_weights).sum(axis=1)
    return int(_count_commonest(sums[None])[0])
