"""The log-likelihood of a sample, and its form when all errors share one law."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np

from nigstats._core import density, likelihood
from nigstats._core.blocks import BLOCK, blockwise
from nigstats._core.error_laws import NIG
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation.layout import ALL, FIRST, Layout, Predictor
from nigstats._estimation.newton import Derivatives
from nigstats._estimation.sample import Sample
from nigstats._types import Floats, Indices, Rows


def _tiles(count: int, size: int) -> Iterator[tuple[slice, slice]]:
    """Cut `count` samples of this size into groups and blocks that together fit in the cache."""
    group_size = max(BLOCK // size, 1)
    for first in range(0, count, group_size):
        for start in range(0, size, BLOCK):
            yield slice(first, first + group_size), slice(start, start + BLOCK)


class Likelihood(ABC):
    """A sample, and a layout of the points at which its likelihood is taken."""

    def __init__(self, sample: Sample, layout: Layout) -> None:
        self.sample = sample
        self.layout = layout

    @abstractmethod
    def terms(self, points: Floats, which: Rows, block: slice) -> Floats:
        """Return some observations' log-densities, with their derivatives by the four parts."""

    @abstractmethod
    def values(self, points: Floats) -> Floats:
        """Return each sample's log-likelihood alone, at points off the edge."""

    @abstractmethod
    def with_laws(self, points: Floats, laws: Floats, which: Indices) -> Floats:
        """Return copies of the points in which `typical_law` is another.

        Each of the `laws` is a row of log precision, slant and heft.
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

    def reweighted(self, weights: Floats) -> Self:
        """Return the only sample once for each row of weights, for its `derivatives` alone.

        All keep its standard units, so a point means the same for each.
        """
        copies = self.sample.take(np.zeros(len(weights), np.intp))
        reweighted = copy.copy(self)
        reweighted.sample = replace(copies, weights=weights, total=weights.sum(axis=1))
        return reweighted

    def rough_points(self) -> Floats:
        """Return points with first guesses of the slopes, to be completed by `with_laws`."""
        return np.zeros((len(self.sample.total), self.layout.size))

    def coefficient_jacobian(self) -> Floats:
        """Return the derivatives of the first sample's `coefficients` by its point."""
        picks_mean = np.eye(self.layout.size)[self.layout.mean]
        return self.sample.unit[0] * self.sample.design.basis[0] @ picks_mean

    def residuals(self, points: Floats, which: Rows = ALL, block: slice = ALL) -> Floats:
        """Return the values less their means."""
        values = self.sample.values[which, block]
        mean = self.layout.predictors.mean
        if not mean.width:
            return values
        return values - mean.at(points[:, self.layout.mean], which, block)

    def relative_scales(self, points: Floats, which: Rows = ALL) -> Floats | float:
        """Return each observation's std over that of `typical_law`."""
        return 1.0

    def derivatives(self, points: Floats, which: Indices, /) -> Derivatives:
        """Return the log-likelihood of these samples at these points, its gradient and Hessian."""
        size = self.sample.values.shape[1]
        if len(which) * size <= BLOCK:
            return self._tile_derivatives(points, which, ALL)
        count, width = points.shape
        totals = np.zeros(count), np.zeros((count, width)), np.zeros((count, width, width))
        for group, block in _tiles(count, size):
            of_tile = self._tile_derivatives(points[group], which[group], block)
            for total, addend in zip(totals, of_tile, strict=True):
                total[group] += addend
        return totals

    def _tile_derivatives(self, points: Floats, which: Indices, block: slice) -> Derivatives:
        # A single sample is selected by a slice, which copies nothing.
        selected = ALL if len(self.sample.total) == len(which) == 1 else which
        return self._weighted_sum(self.terms(points, selected, block), selected, block)

    def _weighted_sum(self, terms: Floats, which: Rows, block: slice) -> Derivatives:
        """Weight some observations' terms, in place, and add them up."""
        if self.sample.weights is not None:
            weights = self.sample.weights[which, block]
            terms *= weights
            if not np.isfinite(terms[likelihood.VALUE].sum()):
                terms[:, weights == 0] = 0.0  # an absent value may lie outside the support
        return self.layout.summed(terms, which, block)

    def _terms_by_block(self, point: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield each block of the first sample's observations, with its terms."""
        for start in range(0, self.sample.values.shape[1], BLOCK):
            block = slice(start, start + BLOCK)
            yield block, self.terms(point[None], FIRST, block)

    def logpdf(self, point: Floats) -> Floats:
        """Return the log-density of each observation of the first sample."""
        logpdf = np.empty(self.sample.values.shape[1])
        for block, terms in self._terms_by_block(point):
            logpdf[block] = terms[likelihood.VALUE, 0]
        return logpdf

    def scores(self, point: Floats) -> Floats:
        """Return the unweighted gradient of each observation of the first sample."""
        scores = np.empty((self.sample.values.shape[1], point.size))
        for block, terms in self._terms_by_block(point):
            scores[block] = self.layout.scores(terms, block)
        return scores

    def scores_and_hessian(self, point: Floats) -> tuple[Floats, Floats]:
        """Return `scores` and the first sample's Hessian, for the cost of one pass."""
        scores = np.empty((self.sample.values.shape[1], point.size))
        hessian = np.zeros((point.size, point.size))
        for block, terms in self._terms_by_block(point):
            scores[block] = self.layout.scores(terms, block)
            _, _, of_block = self._weighted_sum(terms, FIRST, block)
            hessian += of_block[0]
        return scores, hessian


class OneLaw(Likelihood):
    """All errors share a law. A point ends with its log precision, slant and heft."""

    @classmethod
    def of(cls, sample: Sample, *, skip: int = 0) -> Self:
        """Lay out the mean's columns, but for the first `skip`, whose coefficients are then 0."""
        return cls(sample, Layout(Predictor(sample.design.columns[:, skip:])))

    def terms(self, points: Floats, which: Rows, block: slice) -> Floats:
        """Return the terms by the natural coordinates, without the mean's if it is known."""
        laws = points[:, self.layout.law]
        # One law is passed as scalars, which are faster than columns.
        log_precision, slant, heft = laws.T[:, :, None] if len(points) > 1 else laws[0]
        residuals = self.residuals(points, which, block)
        with_mean = self.layout.mean.stop > 0
        censored = self.sample.censored(which, block)
        if censored is None:
            return likelihood.terms(residuals, log_precision, slant, heft, with_mean=with_mean)

        terms = likelihood.terms(residuals, log_precision, slant, heft, with_mean=True)
        _, std, s, kappa = Law.from_natural(0.0, log_precision, slant, heft)
        at_limits = censored.deviations(residuals)
        of_censored = NIG.censored_terms(at_limits, censored, np.log(std), s, kappa)
        likelihood.to_natural(of_censored, std, s, kappa)
        terms[..., censored.rows] = of_censored
        return terms

    def scores_of_each(self, points: Floats) -> Floats:
        """Return the unweighted gradients (k, 4, n) of samples that have no regressors."""
        count, size = self.sample.values.shape
        scores = np.empty((count, self.layout.size, size))
        for group, block in _tiles(count, size):
            terms = self.terms(points[group], group, block)
            scores[group, :, block] = terms[likelihood.GRADIENT].swapaxes(0, 1)
        return scores

    def values(self, points: Floats) -> Floats:
        """Sum the standard law's log-density, which is cheaper than `terms`, of uncensored data."""
        laws = points[:, self.layout.law].T[:, :, None]
        shape, loc, scale = Law.from_natural(0.0, *laws).standard()
        x = (self.residuals(points) - loc) / scale
        logpdf = blockwise(lambda x, *fields: density.logpdf(x, Shape(*fields)), x, *shape)
        return self.sample.total * (self.sample.mean(logpdf) - np.log(scale[:, 0]))

    def with_laws(self, points: Floats, laws: Floats, which: Indices) -> Floats:
        """Append the laws to the mean's coefficients."""
        return np.concatenate([points[:, self.layout.mean], laws], axis=1)

    def coefficients(self, points: Floats) -> Floats:
        """Return those of the mean, which alone has regressors."""
        return self.sample.coefficients(points[:, self.layout.mean])

    def typical_law(self, points: Floats) -> Law:
        """Return the law that all errors share."""
        return Law.from_natural(0.0, *points[:, self.layout.law].T)

    def point_of(self, natural: Floats) -> Floats:
        """Standardise the mean's coefficients, followed by a log precision, slant and heft."""
        coefficients = self.sample.standard_coefficients(natural[self.layout.mean])
        law = Law.from_natural(0.0, *natural[self.layout.law])
        _, log_precision, slant, heft = law._replace(std=law.std / self.sample.unit).natural()
        return np.column_stack([coefficients, log_precision, slant, heft])
