"""The log-likelihood of a sample: with one law for all rows, or with a law for each."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Self

import numpy as np

from nigstats._core import density, likelihood
from nigstats._core.blocks import BLOCK, blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._estimation.layout import ALL, CONSTANT, Layout, Predictor
from nigstats._estimation.newton import Derivatives
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._types import Floats, Indices, Rows

# A first guess of the scale's slopes comes from log(|residual| + this share of its mean).
_LOG_CUSHION = 0.3
# The cushion flattens those slopes by about this factor.
_FLATTENING = 0.7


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
        values, mean = self.sample.values[rows, cut], self.layout.predictors[0]
        return values - mean.at(points[:, self.layout.mean], rows, cut) if mean.width else values

    def relative_scales(self, points: Floats, rows: Rows = ALL) -> Floats | float:
        """Return each observation's std over that of `typical_law`."""
        return 1.0

    def _block(self, points: Floats, rows: Indices, cut: slice) -> Derivatives:
        # A single sample is selected by a slice, which copies nothing.
        among = ALL if len(self.sample.total) == len(rows) == 1 else rows
        terms = self.terms(points, among, cut)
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


class RowLaws(Likelihood):
    """Log std and s are linear in designs of their own. A point ends with kappa, if it is free.

    In standard units a design's constant absorbs the data's unit, so log std has an offset only
    where it has no constant, or fixed coefficients.
    """

    def __init__(self, sample: Sample, layout: Layout, scale: Design, skew: Design) -> None:
        super().__init__(sample, layout)
        self.scale, self.skew = scale, skew
        self._averages = sample.project(np.ones(1), scale), sample.project(np.ones(1), skew)
        scale_offset, skew_offset = (
            np.zeros(len(sample.total)) if offset is None else sample.mean(offset)
            for _, offset in layout.predictors[1:3]
        )
        self._average_offsets = scale_offset, skew_offset

    @classmethod
    def of(cls, sample: Sample, data: Data, kappa: float | None = None) -> Self:
        """Lay out the data's designs, with kappa fixed if it is given."""
        assert data.scale is not None and data.skew is not None  # noqa: PT018
        scale, skew = Design.of(data.scale, data.weights), Design.of(data.skew, data.weights)
        size = sample.values.shape[1]
        log_unit = 0.0 if scale.has_constant else np.log(sample.unit)[:, None]
        layout = Layout(
            Predictor(sample.design.columns),
            Predictor(scale.columns, _offset(data.scale_offset - log_unit, size)),
            Predictor(skew.columns, _offset(data.skew_offset / 3, size)),
            CONSTANT if kappa is None else Predictor(np.empty((1, 0, size)), _offset(kappa, size)),
        )
        return cls(sample, layout, scale, skew)

    @classmethod
    def raw(cls, data: Data) -> Self:
        """Wrap one sample as it is, so that a point is the model's parameters."""
        assert data.scale is not None and data.skew is not None  # noqa: PT018
        sample, scale, skew = Sample.raw(data), Design.raw(data.scale), Design.raw(data.skew / 3)
        designs = sample.design, scale, skew
        return cls(sample, Layout(*(Predictor(design.columns) for design in designs)), scale, skew)

    def terms(self, points: Floats, rows: Rows, cut: slice) -> Floats:
        """See `Likelihood`."""
        mean, *shape = self.layout.split(points, rows, cut)
        return likelihood.standardised_terms(self.sample.values[rows, cut] - mean, *shape)

    def values(self, points: Floats) -> Floats:
        """See `Likelihood`."""
        return self.derivatives(points, np.arange(len(points)))[0]

    def _average(self, part: int, points: Floats, rows: Rows) -> Floats:
        """Return the mean over each sample of log std (part 0) or of s (part 1)."""
        coefficients = points[:, (self.layout.scale, self.layout.skew)[part]]
        return (
            np.vecdot(coefficients, self._averages[part][rows]) + self._average_offsets[part][rows]
        )

    def relative_scales(self, points: Floats, rows: Rows = ALL) -> Floats:
        """See `Likelihood`."""
        log_std = self.layout.predictors[1].at(points[:, self.layout.scale], rows)
        return np.exp(log_std - self._average(0, points, rows)[:, None])

    def blank(self) -> Floats:
        """See `Likelihood`."""
        points, sizes = super().blank(), abs(self.sample.values)
        logs = np.log(sizes + _LOG_CUSHION * self.sample.mean(sizes)[:, None])
        logs = (logs - self.sample.mean(logs)[:, None]) / _FLATTENING
        offset = self.layout.predictors[1].offset
        target = logs if offset is None else logs - offset
        points[:, self.layout.scale] = self.sample.project(target, self.scale)
        return points

    def points(self, means: Floats, shapes: Floats, like: Floats, rows: Indices) -> Floats:
        """See `Likelihood`."""
        layout, points, law = self.layout, like.copy(), Law.from_natural(0.0, *shapes.T)
        points[:, layout.mean], points[:, layout.skew] = means, 0.0
        for part, (place, wanted) in enumerate(
            [(layout.scale, np.log(law.std)), (layout.skew, law.s)]
        ):
            lack = wanted - self._average(part, points, rows)
            points[:, place] += lack[:, None] * self._averages[part][rows]
        points[:, layout.tail] = law.kappa[:, None]
        return points

    def _unit_coefficients(self) -> Floats:
        """Return the scale's coefficients that stand for the data's unit."""
        return np.log(self.sample.unit)[:, None] * self._averages[0] * self.scale.has_constant

    def coefficients(self, points: Floats) -> Floats:
        """See `Likelihood`."""
        layout = self.layout
        mean = self.sample.coefficients(points[:, layout.mean])
        scale = self.scale.to_regressors(points[:, layout.scale] + self._unit_coefficients())
        return np.hstack([mean, scale, 3 * self.skew.to_regressors(points[:, layout.skew])])

    def coefficient_jacobian(self) -> Floats:
        """See `Likelihood`."""
        each, layout = np.eye(self.layout.size), self.layout
        shapes = (
            self.scale.basis[0] @ each[layout.scale],
            3 * self.skew.basis[0] @ each[layout.skew],
        )
        return np.vstack([super().coefficient_jacobian(), *shapes])

    def typical_jacobian(self) -> Floats:
        """Return the derivatives of the first `typical_law`'s log std, s and kappa by its point."""
        found, layout = np.zeros((3, self.layout.size)), self.layout
        found[0, layout.scale], found[1, layout.skew] = (average[0] for average in self._averages)
        found[2, layout.tail] = 1.0
        return found

    def point_of(self, params: Floats) -> Floats:
        """See `Likelihood`; the skew's coefficients are those of the skewness, 3 s."""
        layout, params = self.layout, np.tile(params, (len(self.sample.total), 1))
        mean = self.sample.standard_coefficients(params[:, layout.mean])
        scale = self.scale.from_regressors(params[:, layout.scale]) - self._unit_coefficients()
        skew = self.skew.from_regressors(params[:, layout.skew]) / 3
        return np.hstack([mean, scale, skew, params[:, layout.tail]])

    def typical_law(self, points: Floats) -> Law:
        """See `Likelihood`."""
        kappa = self.layout.predictors[3].at(points[:, self.layout.tail], cut=slice(1))[:, 0]
        return Law(0.0, np.exp(self._average(0, points, ALL)), self._average(1, points, ALL), kappa)


def _offset(values: Floats | float, size: int) -> Floats | None:
    rows = np.atleast_2d(values)
    return np.broadcast_to(rows, (len(rows), size)) if rows.any() else None


def likelihood_of(data: Data, fixed: Mapping[str, float] = {}) -> "OneLaw | RowLaws":
    """Standardise the data, and return the likelihood that their designs call for."""
    sample = Sample.of(data)
    return OneLaw.of(sample) if data.scale is None else RowLaws.of(sample, data, fixed.get("kappa"))
