"""What each number of a point means: the one place that splits parameters into their parts."""

import functools
from collections.abc import Iterator
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import NamedTuple

import numpy as np

from nigstats._core.likelihood import GRADIENT, HESSIAN, VALUE
from nigstats._estimation.newton import Derivatives
from nigstats._types import Floats, Indices, Rows

ALL = slice(None)
# For each part, the first row of `likelihood.terms` that involves it.
_FIRST_ROWS = np.minimum(GRADIENT, HESSIAN.min(axis=1)).tolist()


def of_rows(array: Floats, rows: Rows) -> Floats:
    """Select samples from an array that has an entry for each, or a single one for all."""
    return array if len(array) == 1 else array[rows]


class Predictor(NamedTuple):
    """One part of each observation's law: a constant, or offset + coefficients @ columns."""

    columns: Floats | None = None  # (k or 1, p, n)
    offset: Floats | None = None  # (k or 1, n)

    @property
    def width(self) -> int:
        """The number of coefficients."""
        return 1 if self.columns is None else self.columns.shape[1]

    def at(self, coefficients: Floats, rows: Rows = ALL, cut: slice = ALL) -> Floats:
        """Return its values for some samples and observations; a constant's are one column."""
        if self.columns is None:
            values = coefficients
        elif len(self.columns) == 1:
            values = np.dot(coefficients, self.columns[0, :, cut])
        else:
            values = (coefficients[:, None] @ self.columns[rows, :, cut])[:, 0]
        return values if self.offset is None else values + of_rows(self.offset[:, cut], rows)


CONSTANT = Predictor()


class Predictors(NamedTuple):
    """The four parts, in the order of a point and of `likelihood.GRADIENT`."""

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
    """A point holds the coefficients of the mean, of the scale, of the skew and of the tail.

    The attributes of those names are their slices, and `shape` is that of all but the mean's.
    """

    def __init__(
        self,
        mean: Predictor,
        scale: Predictor = CONSTANT,
        skew: Predictor = CONSTANT,
        tail: Predictor = CONSTANT,
    ) -> None:
        self.predictors = Predictors(mean, scale, skew, tail)
        self.slices, self.parts, self._gradient_rows, self._hessian_rows = _places(
            mean.width, scale.width, skew.width, tail.width
        )
        self.mean, self.scale, self.skew, self.tail = self.slices
        self.shape, self.size = slice(mean.width, None), self.parts.size
        self._designed = [
            (i, v) for i, (v, _) in enumerate(self.predictors) if v is not None and v.size
        ]

    def split(self, points: Floats, rows: Rows = ALL, cut: slice = ALL) -> Iterator[Floats]:
        """Yield each observation's mean, scale, skew and tail."""
        for predictor, place in zip(self.predictors, self.slices, strict=True):
            yield predictor.at(points[:, place], rows, cut)

    def _designs(self, rows: Rows, cut: slice) -> list[tuple[int, Floats]]:
        return [(part, of_rows(columns[:, :, cut], rows)) for part, columns in self._designed]

    def summed(self, terms: Floats, rows: Rows, cut: slice) -> Derivatives:
        """Turn observations' derivatives by the four parts into their sum's, by the point."""
        sums = terms.sum(axis=2).T
        # Right for the constant parts; the entries of the others are overwritten.
        gradient, hessian = sums.take(self._gradient_rows, 1), sums.take(self._hessian_rows, 1)
        designs = self._designs(rows, cut)
        for part, columns in designs:
            place, first = self.slices[part], _FIRST_ROWS[part]
            products = terms[first:].swapaxes(0, 1) @ columns.mT
            gradient[:, place] = products[:, GRADIENT[part] - first]
            hessian[:, :, place] = cross = products.take(self._hessian_rows[place.start] - first, 1)
            hessian[:, place] = cross.mT
        for (one, left), (other, right) in combinations_with_replacement(designs, 2):
            block = (terms[HESSIAN[one, other], :, None] * left) @ right.mT
            hessian[:, self.slices[one], self.slices[other]] = block
            hessian[:, self.slices[other], self.slices[one]] = block.mT
        return sums[:, VALUE], gradient, hessian

    def scores(self, terms: Floats, cut: slice) -> Floats:
        """Return the gradient by the point of each observation of the first sample."""
        scores = terms[self._gradient_rows, 0]
        for part, columns in self._designs(slice(1), cut):
            scores[self.slices[part]] *= columns[0]
        return scores.T
