"""A batch of samples in standard units, and their log-likelihoods."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from nigstats._core import density, likelihood
from nigstats._core.blocks import BLOCK, Floats, Indices, Real, blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation.newton import Derivatives

# A design spans the constant if the constant's projection on it falls short by less than this.
_SPAN_TOLERANCE = 1e-12


def weighted_mean(values: Real, weights: Floats | None, total: Real) -> Real:
    """Average along the last axis."""
    return (values.sum(axis=-1) if weights is None else np.vecdot(values, weights)) / total


def _whiten(design: Floats, weights: Floats) -> tuple[Floats, bool]:
    """Return a basis that makes the columns orthonormal, and whether the first is then 1."""
    share = weights / weights.sum()
    triangle = np.linalg.qr(design * np.sqrt(share)[:, None], mode="r")
    basis = linalg.solve_triangular(triangle, np.eye(len(triangle)))
    constant = share @ design @ basis
    if share @ (design @ (basis @ constant) - 1) ** 2 > _SPAN_TOLERANCE:
        return basis, False
    return basis @ np.column_stack([constant, linalg.null_space(constant[None])]), True


@dataclass(frozen=True)
class Sample:
    """k samples of n values, as least-squares residuals with a mean square of 1.

    A *point* is a row of coefficients of `design`, then log precision, slant and heft.
    """

    values: Floats  # (k, n)
    weights: Floats | None  # (k, n); zero where a row is padded
    total: Floats  # (k,): the number of observations
    design: Floats  # (n, p), orthonormal
    has_constant: bool  # whether the design's first column is 1
    # In the data's terms the coefficients are origin + unit * (basis @ a point's coefficients).
    origin: Floats  # (k, p)
    unit: Floats  # (k,)
    basis: Floats  # (p, p)

    @classmethod
    def of(cls, data: Floats, design: Floats | None = None, weights: Floats | None = None) -> Self:
        """Standardise the rows of `data`, which share any design and weights.

        Without either, NaN marks an absent value, so that rows may differ in length.
        """
        count, size = data.shape
        row_weights = None if weights is None else np.broadcast_to(weights, data.shape)
        if weights is None and (absent := np.isnan(data)).any():
            data, row_weights = np.where(absent, 0.0, data), 1.0 - absent
        total: Real = (
            np.full(count, float(size)) if row_weights is None else row_weights.sum(axis=1)
        )

        if design is None:
            design, basis, has_constant = np.ones((size, 1)), np.ones((1, 1)), True
            origin = weighted_mean(data, row_weights, total)[:, None]
            values = data - origin
        else:
            weights = np.ones(size) if weights is None else weights
            basis, has_constant = _whiten(design, weights) if design.size else (np.eye(0), False)
            design = design @ basis
            projection = (data * weights) @ design / total[:, None]
            values, origin = data - projection @ design.T, projection @ basis.T
        if row_weights is not None:
            values *= row_weights > 0

        # Two steps, so that no square overflows or underflows in extreme units.
        largest = abs(values).max(axis=1)
        values /= largest[:, None]
        spread = np.sqrt(weighted_mean(values * values, row_weights, total))
        values /= spread[:, None]
        return cls(
            values, row_weights, total, design, has_constant, origin, largest * spread, basis
        )

    @classmethod
    def raw(cls, data: Floats, design: Floats, weights: Floats | None) -> Self:
        """Wrap one sample as it is, so that points are in the data's own terms."""
        size, total = design.shape[1], data.size if weights is None else weights.sum()
        weights = None if weights is None else weights[None]
        identity = np.zeros((1, size)), np.ones(1), np.eye(size)
        return cls(data[None], weights, np.array([total]), design, False, *identity)

    def row(self, index: int | np.intp) -> Self:
        """Return one of the samples."""
        fields = {
            name: getattr(self, name) for name in ("values", "weights", "total", "origin", "unit")
        }
        return replace(self, **{name: v[[index]] for name, v in fields.items() if v is not None})

    def standard_point(self, coefficients: Floats, errors: Law) -> Floats:
        """Express an estimate in the data's units as a point for each sample."""
        shift = np.linalg.solve(self.basis, (coefficients - self.origin).T).T
        _, *shape = errors._replace(std=errors.std / self.unit).natural()
        return np.column_stack([shift / self.unit[:, None], *shape])

    def mean(self, values: Floats) -> Floats:
        """Average an array of the samples' shape over each sample."""
        return weighted_mean(values, self.weights, self.total)

    def residuals(self, points: Floats, rows: Indices | slice, cut: slice = slice(None)) -> Floats:
        """Return the deviations from the mean; points may leave out a constant's coefficient."""
        columns = self._columns(points)[cut]
        values = self.values[rows, cut]
        return values - np.dot(points[:, :-3], columns.T) if columns.size else values

    def _columns(self, points: Floats) -> Floats:
        return self.design[:, self.design.shape[1] + 3 - points.shape[1] :]

    def _terms(self, points: Floats, rows: Indices | slice, cut: slice) -> Floats:
        shape = points[:, -3:].T[:, :, None] if len(points) > 1 else points[0, -3:]
        with_mean = points.shape[1] > 3
        return likelihood.terms(self.residuals(points, rows, cut), *shape, with_mean=with_mean)

    def _block(self, points: Floats, rows: Indices, cut: slice) -> Derivatives:
        terms = self._terms(points, rows, cut)
        if self.weights is not None:
            terms *= self.weights[rows, cut]
        return summed(terms, self._columns(points)[cut])

    def derivatives(self, points: Floats, rows: Indices) -> Derivatives:
        """Return the log-likelihood of these rows at these points, its gradient and Hessian."""
        size = self.values.shape[1]
        if len(rows) * size <= BLOCK:
            return self._block(points, rows, slice(None))
        height = max(BLOCK // size, 1)
        shape = points.shape
        totals = np.zeros(shape[0]), np.zeros(shape), np.zeros((*shape, shape[1]))
        for top in range(0, len(rows), height):
            band = slice(top, top + height)
            for left in range(0, size, BLOCK):
                parts = self._block(points[band], rows[band], slice(left, left + BLOCK))
                for total, part in zip(totals, parts, strict=True):
                    total[band] += part
        return totals

    def loglike(self, points: Floats) -> Floats:
        """Return each sample's log-likelihood alone, at points off the edge."""
        shape, loc, scale = Law.from_natural(0.0, *points[:, -3:].T[:, :, None]).standard()
        x = (self.residuals(points, slice(None)) - loc) / scale
        logpdf = blockwise(lambda x, *fields: density.logpdf(x, Shape(*fields)), x, *shape)
        return self.total * (self.mean(logpdf) - np.log(scale[:, 0]))

    def scores(self, point: Floats) -> Floats:
        """Return the unweighted gradient of each observation of the first sample."""
        scores = np.empty((self.values.shape[1], point.size))
        for left in range(0, len(scores), BLOCK):
            cut = slice(left, left + BLOCK)
            terms = self._terms(point[None], slice(1), cut)[:, 0]
            scores[cut, -3:] = terms[likelihood.GRADIENT[1:]].T
            if point.size > 3:
                scores[cut, :-3] = terms[likelihood.GRADIENT[0], :, None] * self.design[cut]
        return scores


def summed(terms: Floats, columns: Floats) -> Derivatives:
    """Sum `likelihood.terms` over observations whose means are linear in `columns`."""
    sums = terms.sum(axis=2).T
    value = sums[:, likelihood.VALUE]
    gradient, hessian = sums[:, likelihood.GRADIENT[1:]], sums[:, likelihood.HESSIAN[1:, 1:]]
    if not (size := columns.shape[1]):
        return value, gradient, hessian
    whole = np.empty((len(sums), size + 3, size + 3))
    whole[:, size:, size:] = hessian
    whole[:, :size, :size] = (terms[likelihood.HESSIAN[0, 0], :, None] * columns.T) @ columns
    whole[:, size:, :size] = (terms[likelihood.HESSIAN[0, 1:]] @ columns).swapaxes(0, 1)
    whole[:, :size, size:] = whole[:, size:, :size].mT
    return value, np.hstack([terms[likelihood.GRADIENT[0]] @ columns, gradient]), whole
