"""Read the joint law's arguments: by label where they have labels, and otherwise by position.

The `names` of the variables are their labels, or else the numbers from 0.
"""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from nigstats._data import alignment, arrays, checks
from nigstats._types import Floats, Indices

# One value for each variable: by position, or by label as a Series or a dict.
type Vector = ArrayLike | Mapping[Any, float]
type Matrix = ArrayLike | stats.Covariance
# The lower and the upper bounds of the weights.
type Bounds = tuple[Vector | None, Vector | None] | Floats

# A matrix may be asymmetric by this much rounding, in units of correlation.
_ASYMMETRY = 1e-9
# How many labels an error message lists.
_LISTED = 20


def parameters(
    name: str, matrix: Matrix, /, **vectors: Vector
) -> tuple[pd.Index | None, Floats, list[Floats]]:
    """Return any labels, the checked symmetric matrix called `name`, and vectors in its order.

    As in scipy, a number stands for all variables alike, and a vector for a diagonal matrix.
    """
    if isinstance(matrix, stats.Covariance):
        matrix = matrix.covariance
    columns = {
        keyword: pd.Series(vector) if isinstance(vector, Mapping) else vector
        for keyword, vector in vectors.items()
    }
    labels = _first_labels(*columns.values(), matrix)
    if labels is not None and isinstance(matrix, pd.Series | pd.DataFrame):
        matrix = _in_order(matrix, labels, name)

    numbers = checks.finite(matrix, name)
    size = max(len(np.atleast_1d(values)) for values in (numbers, *columns.values()))
    square = _symmetric(numbers, size, name)

    names = list(range(size) if labels is None else labels)
    ordered = []
    for keyword, column in columns.items():
        values = column if np.ndim(column) else np.full(size, column)
        vector = checks.finite(alignment.by_labels(values, names, keyword), keyword)
        ordered.append(vector.copy())
    return labels, square, ordered


def _first_labels(*arguments: object) -> pd.Index | None:
    for argument in arguments:
        if isinstance(argument, pd.Series | pd.DataFrame):
            return argument.index
    return None


def _in_order(
    matrix: pd.Series | pd.DataFrame, labels: pd.Index, name: str
) -> pd.Series | pd.DataFrame:
    """Put a labelled matrix, or its diagonal, in the order of the labels."""
    if not (labels.is_unique and all(set(axis) == set(labels) for axis in matrix.axes)):
        raise ValueError(
            f"The rows and columns of {name} must be labelled {list(labels)[:_LISTED]}."
        )
    return matrix.loc[labels] if isinstance(matrix, pd.Series) else matrix.loc[labels, labels]


def _symmetric(numbers: Floats, size: int, name: str) -> Floats:
    """Return a symmetric matrix, given whole, by its diagonal or by one number."""
    is_diagonal = numbers.shape in ((), (size,))
    square = numbers * np.eye(size) if is_diagonal else numbers
    if square.shape != (size, size):
        raise ValueError(f"{name} must have {size} rows and columns, but has shape {square.shape}.")
    std = np.sqrt(abs(square.diagonal()))
    if (abs(square - square.T) > _ASYMMETRY * np.outer(std, std)).any():
        raise ValueError(f"{name} must be symmetric.")
    return square


def cholesky(matrix: Floats, name: str) -> Floats:
    """Return the lower Cholesky factor, or say which argument has none."""
    try:
        return np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ValueError(
            f"{name} must be positive definite. Drop any variable that others determine."
        ) from None


def points(x: Vector, labels: pd.Index | None, dim: int) -> Floats:
    """Return points whose last axis holds the variables."""
    values = arrays.from_polars(x)
    if labels is not None:
        names = list(labels)
        if isinstance(values, pd.DataFrame):
            lacking = [name for name in names if name not in values.columns]
            if lacking:
                raise ValueError(
                    f"x lacks the columns {lacking[:_LISTED]}. Pass an array to go by position."
                )
            values = values[names]
        elif isinstance(values, pd.Series | Mapping) and dim > 1:
            values = alignment.by_labels(values, names, "x")

    array = arrays.floats(values, "x")
    if dim == 1 and (array.ndim < 2 or array.shape[-1] != 1):
        array = array[..., None]  # each number is a point
    if array.shape[-1:] != (dim,):
        raise ValueError(
            f"The last axis of x must hold {dim} variables, but x has shape {array.shape}."
        )
    return array


def weights(values: Vector, names: Sequence[Hashable]) -> Floats:
    """Return a portfolio's weights, with zero for any label left out."""
    vector = checks.finite(alignment.by_labels(values, names, "weights", fill=0.0), "weights")
    if not vector.any():
        raise ValueError("weights are all zero, so the portfolio has no law.")
    return vector


def selected(dimensions: Any, names: Sequence[Hashable]) -> list[Hashable]:
    """Return the keys of one variable, of several, or of those that a mask marks."""
    is_tuple_label = isinstance(dimensions, tuple) and dimensions in names
    if is_tuple_label or not pd.api.types.is_list_like(dimensions):
        return [dimensions]
    keys = list(dimensions)
    is_mask = keys and all(isinstance(key, bool | np.bool_) for key in keys)
    if not is_mask:
        return keys
    mask = alignment.by_labels(dimensions, names, "A mask of the variables")
    return [name for name, is_marked in zip(names, mask, strict=True) if is_marked]


def positions(keys: Sequence[Hashable], labels: pd.Index | None, dim: int) -> Indices:
    """Return the positions of some variables, given by label or else by number."""
    names = list(range(dim) if labels is None else labels)
    position_of = {name: position for position, name in enumerate(names)}
    # Where a label could be taken for a number, only labels count.
    if labels is None or position_of.keys().isdisjoint(range(dim)):
        for number in range(-dim, dim):
            position_of.setdefault(number, number % dim)

    # To Python, True and False are the numbers 1 and 0.
    known = [key for key in keys if key in position_of and not isinstance(key, bool | np.bool_)]
    chosen = [position_of[key] for key in known]
    if not keys or len(set(chosen)) < len(keys):
        raise ValueError(
            f"Name some of the variables {names[:_LISTED]}, once each; got {list(keys)[:_LISTED]}."
        )
    return np.array(chosen)


def bounds(pair: Bounds | None, names: Sequence[Hashable]) -> tuple[Floats, Floats]:
    """Return each weight's lower and upper bound, with an infinity where it has none."""
    if pair is None:
        pair = (None, None)
    if len(pair) != 2:
        raise ValueError(
            "bounds must be a pair (lower, upper), such as (0, 1), and not a pair for each "
            "variable. Turn those into (lower, upper) by np.transpose(pairs)."
        )
    if len(names) == 2 and _could_be_a_pair_for_each(pair):
        raise ValueError(
            "With two variables, these bounds could be (lower, upper) or a pair for each. Name the "
            "variables, as in bounds=({'a': 0, 'b': 0.3}, {'a': 0.2, 'b': 1}); without labels they "
            "are 0 and 1."
        )
    lower, upper = pair
    return _one_side(lower, names, unbounded=-np.inf), _one_side(upper, names, unbounded=np.inf)


def _could_be_a_pair_for_each(pair: Any) -> bool:
    """Tell whether the bounds of two variables make other sense in the form that scipy takes."""
    if not all(np.shape(side) == (2,) and not hasattr(side, "keys") for side in pair):
        return False
    table = np.array(pair, float)  # None becomes NaN
    if table[0, 1] == table[1, 0]:  # the two readings agree
        return False
    lower, upper = np.where(np.isnan(table), [-np.inf, np.inf], table).T
    return bool((lower < upper).all() and lower.sum() < 1 < upper.sum())


def _one_side(side: Vector | None, names: Sequence[Hashable], unbounded: float) -> Floats:
    if side is None:
        side = unbounded
    if np.isscalar(side):
        side = np.full(len(names), side)
    vector = alignment.by_labels(side, names, "bounds", fill=unbounded)
    arrays.refuse_missing(vector, "bounds", "Use an infinity for no bound")
    return vector
