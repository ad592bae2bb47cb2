"""The log-likelihood of a sample whose rows differ in their scale and their skew."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nigstats._core import likelihood
from nigstats._core.parameters import Law
from nigstats._estimation.layout import ALL, CONSTANT, Layout, Predictor
from nigstats._estimation.likelihood import Likelihood, OneLaw
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._types import Floats, Indices, Rows

# A first guess of the scale's slopes comes from log(|residual| + this share of its mean).
_LOG_CUSHION = 0.3
# The cushion flattens those slopes by about this factor.
_FLATTENING = 0.7


class _Average(NamedTuple):
    """The mean over each sample of one part's values, as a linear function of a point."""

    place: slice
    slopes: Floats  # (k, p); for orthonormal columns, also the coefficients of a constant 1
    offset: Floats

    @classmethod
    def of(cls, sample: Sample, design: Design, place: slice, offset: Floats | None) -> Self:
        mean = np.zeros(len(sample.total)) if offset is None else sample.mean(offset)
        return cls(place, sample.project(np.ones(1), design), mean)

    def at(self, points: Floats, rows: Rows = ALL) -> Floats:
        return np.vecdot(points[:, self.place], self.slopes[rows]) + self.offset[rows]


class RowLaws(Likelihood):
    """Log std and s are linear in designs of their own. A point ends with kappa, if it is free.

    In standard units a design's constant absorbs the data's unit, so log std has an offset only
    where it has no constant, or fixed coefficients.
    """

    def __init__(self, sample: Sample, layout: Layout, scale: Design, skew: Design) -> None:
        super().__init__(sample, layout)
        self.scale, self.skew = scale, skew
        self._log_std = _Average.of(sample, scale, layout.scale, layout.predictors.scale.offset)
        self._s = _Average.of(sample, skew, layout.skew, layout.predictors.skew.offset)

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

    def relative_scales(self, points: Floats, rows: Rows = ALL) -> Floats:
        """See `Likelihood`."""
        log_std = self.layout.predictors.scale.at(points[:, self.layout.scale], rows)
        return np.exp(log_std - self._log_std.at(points, rows)[:, None])

    def blank(self) -> Floats:
        """See `Likelihood`."""
        points, sizes = super().blank(), abs(self.sample.values)
        logs = np.log(sizes + _LOG_CUSHION * self.sample.mean(sizes)[:, None])
        logs = (logs - self.sample.mean(logs)[:, None]) / _FLATTENING
        offset = self.layout.predictors.scale.offset
        target = logs if offset is None else logs - offset
        points[:, self.layout.scale] = self.sample.project(target, self.scale)
        return points

    def points(self, means: Floats, shapes: Floats, like: Floats, rows: Indices) -> Floats:
        """See `Likelihood`."""
        layout, points, law = self.layout, like.copy(), Law.from_natural(0.0, *shapes.T)
        points[:, layout.mean], points[:, layout.skew] = means, 0.0
        for average, wanted in ((self._log_std, np.log(law.std)), (self._s, law.s)):
            lack = wanted - average.at(points, rows)
            points[:, average.place] += lack[:, None] * average.slopes[rows]
        points[:, layout.tail] = law.kappa[:, None]
        return points

    def _unit_coefficients(self) -> Floats:
        """Return the scale's coefficients that stand for the data's unit."""
        return np.log(self.sample.unit)[:, None] * self._log_std.slopes * self.scale.has_constant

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
        found[0, layout.scale], found[1, layout.skew] = self._log_std.slopes[0], self._s.slopes[0]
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
        kappa = self.layout.predictors.tail.at(points[:, self.layout.tail], cut=slice(1))[:, 0]
        return Law(0.0, np.exp(self._log_std.at(points)), self._s.at(points), kappa)


def _offset(values: Floats | float, size: int) -> Floats | None:
    rows = np.atleast_2d(values)
    return np.broadcast_to(rows, (len(rows), size)) if rows.any() else None


def likelihood_of(data: Data, fixed: Mapping[str, float] = {}) -> OneLaw | RowLaws:
    """Standardise the data, and return the likelihood that their designs call for."""
    sample = Sample.of(data)
    return OneLaw.of(sample) if data.scale is None else RowLaws.of(sample, data, fixed.get("kappa"))
