"""What each number of a point means: the one place that splits parameters into their parts.

An observation's law has four *parts*: its mean, scale, skew and tail. Each is a constant or a
linear function of regressors, and a point holds their coefficients, in that order.
"""

import functools
from collections.abc import Iterator
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from nigstats._core.likelihood import GRADIENT, HESSIAN, VALUE
from nigstats._estimation.newton import Derivatives
from nigstats._types import Floats, Indices, Mask, Rows

ALL = slice(None)
FIRST = slice(1)
# For each part, the first row of `likelihood.terms` that involves it.
_FIRST_ROWS = np.minimum(GRADIENT, HESSIAN.min(axis=1)).tolist()


def of_samples(array: Floats, which: Rows | Mask) -> Floats:
    """Select samples from an array that has an entry for each, or a single one for all."""
    return array if len(array) == 1 else array[which]


class Predictor(NamedTuple):
    """One part of each observation's law: a constant, or offset + coefficients @ columns."""

    columns: Floats | None = None  # (k or 1, p, n)
    offset: Floats | None = None  # (k or 1, n)

    @property
    def width(self) -> int:
        """The number of coefficients."""
        return 1 if self.columns is None else self.columns.shape[1]

    def at(self, coefficients: Floats, which: Rows = ALL, block: slice = ALL) -> Floats:
        """Return its values for some samples and observations; a constant's are one column."""
        if self.columns is None:
            values = coefficients
        elif len(self.columns) == 1:  # all samples share the columns
            values = np.dot(coefficients, self.columns[0, :, block])
        else:
            values = (coefficients[:, None] @ self.columns[which, :, block])[:, 0]
        if self.offset is None:
            return values
        return values + of_samples(self.offset[:, block], which)


CONSTANT = Predictor()


class FourParts(NamedTuple):
    """A predictor for each part, in the order of a point and of `likelihood.GRADIENT`."""

    mean: Predictor
    scale: Predictor
    skew: Predictor
    tail: Predictor


@functools.cache
def slices_of(*widths: int) -> list[slice]:
    """Return the places of consecutive parts of these widths."""
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


@functools.cache
def _places(*widths: int) -> tuple[list[slice], Indices, Indices, Indices]:
    """Return each part's slice, each coordinate's part, and their rows in `likelihood.terms`."""
    parts = np.repeat(np.arange(len(widths)), widths)
    return slices_of(*widths), parts, GRADIENT[parts], HESSIAN[parts[:, None], parts]


class Layout:
    """Where each part's coefficients lie in a point, and the chain rule from parts to them.

    `mean`, `scale`, `skew` and `tail` are slices of a point, and `law` spans all but the mean.
    """

    def __init__(
        self,
        mean: Predictor,
        scale: Predictor = CONSTANT,
        skew: Predictor = CONSTANT,
        tail: Predictor = CONSTANT,
    ) -> None:
        self.predictors = FourParts(mean, scale, skew, tail)
        self.slices, self.parts, self._gradient_rows, self._hessian_rows = _places(
            mean.width, scale.width, skew.width, tail.width
        )
        self.mean, self.scale, self.skew, self.tail = self.slices
        self.law = slice(mean.width, None)
        self.size = self.parts.size
        self._parts_with_columns = [
            (part, columns)
            for part, (columns, _) in enumerate(self.predictors)
            if columns is not None and columns.size
        ]

    def split(self, points: Floats, which: Rows = ALL, block: slice = ALL) -> Iterator[Floats]:
        """Yield each observation's mean, scale, skew and tail."""
        for predictor, place in zip(self.predictors, self.slices, strict=True):
            yield predictor.at(points[:, place], which, block)

    def of_rows(self, rows: Indices) -> Layout:
        """Return the layout, without offsets, of samples that are each some rows of the first."""
        return Layout(
            *(
                CONSTANT if columns is None else Predictor(columns[0][:, rows].swapaxes(0, 1))
                for columns, _ in self.predictors
            )
        )

    def _columns(self, which: Rows, block: slice) -> list[tuple[int, Floats]]:
        """Return each part that has regressors, with their values at some observations."""
        return [
            (part, of_samples(columns[:, :, block], which))
            for part, columns in self._parts_with_columns
        ]

    def summed(self, terms: Floats, which: Rows, block: slice) -> Derivatives:
        """Turn observations' derivatives by the four parts into their sum's, by the point."""
        # Between constants, the derivatives are plain sums. All other entries are overwritten.
        sums = terms.sum(axis=2).T
        gradient = sums.take(self._gradient_rows, 1)
        hessian = sums.take(self._hessian_rows, 1)

        # Between regressors and a constant, they are sums weighted by the regressors.
        regressors = self._columns(which, block)
        for part, columns in regressors:
            place = self.slices[part]
            first = _FIRST_ROWS[part]
            products = terms[first:].swapaxes(0, 1) @ columns.mT
            gradient[:, place] = products[:, GRADIENT[part] - first]
            cross = products.take(self._hessian_rows[place.start] - first, 1)
            hessian[:, :, place] = cross
            hessian[:, place] = cross.mT

        # Between two sets of regressors, they are weighted by both.
        for (one, left), (other, right) in combinations_with_replacement(regressors, 2):
            cross = (terms[HESSIAN[one, other], :, None] * left) @ right.mT
            hessian[:, self.slices[one], self.slices[other]] = cross
            hessian[:, self.slices[other], self.slices[one]] = cross.mT
        return sums[:, VALUE], gradient, hessian

    def scores(self, terms: Floats, block: slice) -> Floats:
        """Return the gradient by the point of each observation of the first sample."""
        scores = terms[self._gradient_rows, 0]
        for part, columns in self._columns(FIRST, block):
            scores[self.slices[part]] *= columns[0]
        return scores.T
