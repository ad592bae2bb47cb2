"""The log-likelihood of a sample, and its form when all errors share one law."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Self

import numpy as np

from nigstats._core import density, likelihood
from nigstats._core.blocks import BLOCK, blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation.layout import ALL, Layout, Predictor
from nigstats._estimation.newton import Derivatives
from nigstats._estimation.sample import Sample
from nigstats._types import Floats, Indices, Rows


def _tiles(count: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Cut `count` samples of this size into pieces that fit in the cache."""
    height = max(BLOCK // size, 1)
    for top in range(0, count, height):
        for left in range(0, size, BLOCK):
            yield slice(top, top + height), slice(left, left + BLOCK)


class Likelihood(ABC):
    """A sample, and a layout of the points at which its likelihood is taken."""

    def __init__(self, sample: Sample, layout: Layout) -> None:
        self.sample, self.layout = sample, layout

    @abstractmethod
    def terms(self, points: Floats, rows: Rows, cut: slice) -> Floats:
        """Return some observations' log-densities, with their derivatives by the four parts."""

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """Return each sample's log-likelihood alone, at points off the edge."""

    @abstractmethod
    def points(self, means: Floats, shapes: Floats, like: Floats, rows: Indices) -> Floats:
        """Return points with these coefficients of the mean, and laws near these shapes.

        A shape is a log precision, a slant and a heft, as `starts` gives them. Whatever it does
        not settle is copied from the points `like`.
        """

    @abstractmethod
    def coefficients(self, points: Floats) -> Floats:
        """Return the coefficients of all regressors, in the data's terms."""

    @abstractmethod
    def point_of(self, raw: Floats, /) -> Floats:
        """Express a point in the data's own terms as one in each sample's standard units."""

    @abstractmethod
    def typical_law(self, points: Floats) -> Law:
        """Return the law of the errors at an average row, in standard units."""

    def blank(self) -> Floats:
        """Return points whose coefficients are rough guesses, to pass to `points` as `like`."""
        return np.zeros((len(self.sample.total), self.layout.size))

    def coefficient_jacobian(self) -> Floats:
        """Return the derivatives of the first sample's `coefficients` by its point."""
        return (
            self.sample.unit[0]
            * self.sample.design.basis[0]
            @ np.eye(self.layout.size)[self.layout.mean]
        )

    def residuals(self, points: Floats, rows: Rows = ALL, cut: slice = ALL) -> Floats:
        """Return the values less their means."""
        values, mean = self.sample.values[rows, cut], self.layout.predictors.mean
        return values - mean.at(points[:, self.layout.mean], rows, cut) if mean.width else values

    def relative_scales(self, points: Floats, rows: Rows = ALL) -> Floats | float:
        """Return each observation's std over that of `typical_law`."""
        return 1.0

    def _block(self, points: Floats, rows: Indices, cut: slice) -> Derivatives:
        # A single sample is selected by a slice, which copies nothing.
        among = ALL if len(self.sample.total) == len(rows) == 1 else rows
        return self._summed(self.terms(points, among, cut), among, cut)

    def _summed(self, terms: Floats, among: Rows, cut: slice) -> Derivatives:
        """Weight some observations' terms, in place, and add them up."""
        if self.sample.weights is not None:
            weights = self.sample.weights[among, cut]
            terms *= weights
            if not np.isfinite(terms[likelihood.VALUE].sum()):
                terms[:, weights == 0] = 0.0  # an absent value may lie outside the support
        return self.layout.summed(terms, among, cut)

    def derivatives(self, points: Floats, rows: Indices) -> Derivatives:
        """Return the log-likelihood of these samples at these points, its gradient and Hessian."""
        size = self.sample.values.shape[1]
        if len(rows) * size <= BLOCK:
            return self._block(points, rows, ALL)
        shape = points.shape
        totals = np.zeros(shape[0]), np.zeros(shape), np.zeros((*shape, shape[1]))
        for band, cut in _tiles(len(rows), size):
            parts = self._block(points[band], rows[band], cut)
            for total, part in zip(totals, parts, strict=True):
                total[band] += part
        return totals

    def _blocks(self, point: Floats) -> Iterator[tuple[slice, Floats]]:
        for left in range(0, self.sample.values.shape[1], BLOCK):
            cut = slice(left, left + BLOCK)
            yield cut, self.terms(point[None], slice(1), cut)

    def logpdf(self, point: Floats) -> Floats:
        """Return the log-density of each observation of the first sample."""
        return np.hstack([terms[likelihood.VALUE, 0].copy() for _, terms in self._blocks(point)])

    def scores(self, point: Floats) -> Floats:
        """Return the unweighted gradient of each observation of the first sample."""
        scores = np.empty((self.sample.values.shape[1], point.size))
        for cut, terms in self._blocks(point):
            scores[cut] = self.layout.scores(terms, cut)
        return scores

    def scores_and_hessian(self, point: Floats) -> tuple[Floats, Floats]:
        """Return `scores` and the first sample's Hessian, for the cost of one pass."""
        scores = np.empty((self.sample.values.shape[1], point.size))
        hessian = np.zeros((point.size, point.size))
        for cut, terms in self._blocks(point):
            scores[cut] = self.layout.scores(terms, cut)
            hessian += self._summed(terms, slice(1), cut)[2][0]
        return scores, hessian


class OneLaw(Likelihood):
    """All errors share a law. A point ends with its log precision, slant and heft."""

    @classmethod
    def of(cls, sample: Sample, *, skip: int = 0) -> Self:
        """Lay out the mean's columns, but for the first `skip`, whose coefficients are then 0."""
        return cls(sample, Layout(Predictor(sample.design.columns[:, skip:])))

    def terms(self, points: Floats, rows: Rows, cut: slice) -> Floats:
        """See `Likelihood`."""
        shapes = points[:, self.layout.shape]
        shape = shapes.T[:, :, None] if len(points) > 1 else shapes[0]  # scalars are faster
        with_mean = self.layout.mean.stop > 0
        return likelihood.terms(self.residuals(points, rows, cut), *shape, with_mean=with_mean)

    def scores_of_each(self, points: Floats) -> Floats:
        """Return the unweighted gradients (k, 4, n) of samples that have no regressors."""
        count, size = self.sample.values.shape
        scores = np.empty((count, self.layout.size, size))
        for band, cut in _tiles(count, size):
            terms = self.terms(points[band], band, cut)
            scores[band, :, cut] = terms[likelihood.GRADIENT].swapaxes(0, 1)
        return scores

    def values(self, points: Floats) -> Floats:
        """See `Likelihood`."""
        shapes = points[:, self.layout.shape].T[:, :, None]
        shape, loc, scale = Law.from_natural(0.0, *shapes).standard()
        x = (self.residuals(points) - loc) / scale
        logpdf = blockwise(lambda x, *fields: density.logpdf(x, Shape(*fields)), x, *shape)
        return self.sample.total * (self.sample.mean(logpdf) - np.log(scale[:, 0]))

    def points(self, means: Floats, shapes: Floats, like: Floats, rows: Indices) -> Floats:
        """See `Likelihood`."""
        return np.concatenate([means, shapes], axis=1)

    def coefficients(self, points: Floats) -> Floats:
        """See `Likelihood`."""
        return self.sample.coefficients(points[:, self.layout.mean])

    def typical_law(self, points: Floats) -> Law:
        """See `Likelihood`."""
        return Law.from_natural(0.0, *points[:, self.layout.shape].T)

    def point_of(self, natural: Floats) -> Floats:
        """See `Likelihood`."""
        law = Law.from_natural(0.0, *natural[self.layout.shape])
        _, *shape = law._replace(std=law.std / self.sample.unit).natural()
        return np.column_stack(
            [self.sample.standard_coefficients(natural[self.layout.mean]), *shape]
        )
