"""The log-likelihood of a sample whose rows differ in their scale and their skew."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np

from nigstats._core.censoring import ErrorLaw
from nigstats._core.error_laws import NIG
from nigstats._core.parameters import Law
from nigstats._estimation.layout import ALL, CONSTANT, FIRST, Layout, Predictor
from nigstats._estimation.likelihood import Likelihood, OneLaw
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._types import Floats, Indices, Rows

# A first guess of the scale's slopes comes from log(|residual| + this share of its mean).
_LOG_CUSHION = 0.3
# The cushion flattens those slopes by about this factor.
_FLATTENING = 0.7
# The user's coefficients are those of the skewness, and a point's are those of s.
_SKEWNESS_PER_S = 3


class _Average(NamedTuple):
    """The mean over each sample of one part's values, as a linear function of a point."""

    place: slice  # of the part's coefficients in a point
    slopes: Floats  # (k, p); for orthonormal columns, also the coefficients of a constant 1
    offset: Floats

    @classmethod
    def of(cls, sample: Sample, design: Design, place: slice, offset: Floats | None) -> Self:
        mean_offset = np.zeros(len(sample.total)) if offset is None else sample.mean(offset)
        return cls(place, sample.project(np.ones(1), design), mean_offset)

    def at(self, points: Floats, which: Rows = ALL) -> Floats:
        return np.vecdot(points[:, self.place], self.slopes[which]) + self.offset[which]

    def move_to(self, target: Floats, points: Floats, which: Rows) -> None:
        """Add a constant to the part, in place, so that its average is the target."""
        shift = target - self.at(points, which)
        points[:, self.place] += shift[:, None] * self.slopes[which]


class RowLaws(Likelihood):
    """Log std and s are linear in designs of their own. A point ends with kappa, if it is free.

    The errors' law is the NIG unless another is given, which then has no skew and no kappa.

    In standard units a design's constant absorbs the data's unit, so log std has an offset only
    where it has no constant, or fixed coefficients.
    """

    def __init__(
        self, sample: Sample, layout: Layout, scale: Design, skew: Design, law: ErrorLaw = NIG
    ) -> None:
        super().__init__(sample, layout)
        self.law = law
        self.scale = scale
        self.skew = skew
        self._log_std = _Average.of(sample, scale, layout.scale, layout.predictors.scale.offset)
        self._s = _Average.of(sample, skew, layout.skew, layout.predictors.skew.offset)

    @classmethod
    def of(
        cls, sample: Sample, data: Data, kappa: float | None = None, law: ErrorLaw = NIG
    ) -> Self:
        """Lay out the data's designs, with kappa fixed if it is given."""
        assert data.scale is not None and data.skew is not None  # noqa: PT018
        scale = Design.of(data.scale, data.weights)
        skew = Design.of(data.skew, data.weights)
        size = sample.values.shape[1]
        log_unit = 0.0 if scale.has_constant else np.log(sample.unit)[:, None]
        # A fixed kappa is an offset without any coefficient.
        no_columns = np.empty((1, 0, size))
        # One skew for all rows is the usual case, and is faster without its column of ones.
        skew_columns = None if skew.has_constant and not skew.has_slopes else skew.columns
        layout = Layout(
            mean=Predictor(sample.design.columns),
            scale=Predictor(scale.columns, _offset(data.scale_offset - log_unit, size)),
            skew=Predictor(skew_columns, _offset(data.skew_offset / _SKEWNESS_PER_S, size)),
            tail=CONSTANT if kappa is None else Predictor(no_columns, _offset(kappa, size)),
        )
        return cls(sample, layout, scale, skew, law)

    @classmethod
    def raw(cls, data: Data, law: ErrorLaw = NIG, *, with_tail: bool = True) -> Self:
        """Wrap one sample as it is, so that a point is the model's parameters."""
        assert data.scale is not None and data.skew is not None  # noqa: PT018
        sample = Sample.raw(data)
        scale = Design.raw(data.scale)
        skew = Design.raw(data.skew / _SKEWNESS_PER_S)
        layout = Layout(
            mean=Predictor(sample.design.columns),
            scale=Predictor(scale.columns),
            skew=Predictor(skew.columns),
            tail=CONSTANT if with_tail else Predictor(np.empty((1, 0, data.values.size))),
        )
        return cls(sample, layout, scale, skew, law)

    def terms(self, points: Floats, which: Rows, block: slice) -> Floats:
        """Return the terms by each row's mean, log std, s and kappa."""
        mean, log_std, s, kappa = self.layout.split(points, which, block)
        residuals = self.sample.values[which, block] - mean
        return self.law.terms(residuals, log_std, s, kappa, self.sample.censored(which, block))

    def values(self, points: Floats) -> Floats:
        """Take them from `derivatives`; no search needs them faster."""
        values, _, _ = self.derivatives(points, np.arange(len(points)))
        return values

    def relative_scales(self, points: Floats, which: Rows = ALL) -> Floats:
        """Return each observation's std over the geometric mean of them all."""
        log_std = self.layout.predictors.scale.at(points[:, self.layout.scale], which)
        return np.exp(log_std - self._log_std.at(points, which)[:, None])

    def rough_points(self) -> Floats:
        """Guess the scale's slopes by regressing the logs of the residuals' sizes."""
        sizes = abs(self.sample.values)
        logs = np.log(sizes + _LOG_CUSHION * self.sample.mean(sizes)[:, None])
        logs = (logs - self.sample.mean(logs)[:, None]) / _FLATTENING
        offset = self.layout.predictors.scale.offset
        target = logs if offset is None else logs - offset
        points = super().rough_points()
        points[:, self.layout.scale] = self.sample.project(target, self.scale)
        return points

    def with_laws(self, points: Floats, laws: Floats, which: Indices) -> Floats:
        """Keep the slopes of the mean and of the scale, and give all rows one skew."""
        law = Law.from_natural(0.0, *laws.T)
        points = points.copy()
        points[:, self.layout.skew] = 0.0
        self._log_std.move_to(np.log(law.std), points, which)
        self._s.move_to(law.s, points, which)
        points[:, self.layout.tail] = law.kappa[:, None]
        return points

    def _unit_coefficients(self) -> Floats | float:
        """Return the scale's coefficients that stand for the data's unit."""
        if not self.scale.has_constant:
            return 0.0  # its offset holds the unit
        return np.log(self.sample.unit)[:, None] * self._log_std.slopes

    def coefficients(self, points: Floats) -> Floats:
        """Return those of the mean, of log std and of the skewness."""
        layout = self.layout
        mean = self.sample.coefficients(points[:, layout.mean])
        scale = self.scale.to_regressors(points[:, layout.scale] + self._unit_coefficients())
        skew = _SKEWNESS_PER_S * self.skew.to_regressors(points[:, layout.skew])
        return np.hstack([mean, scale, skew])

    def coefficient_jacobian(self) -> Floats:
        """Stack the rows of the mean, of log std and of the skewness."""
        identity = np.eye(self.layout.size)
        of_scale = self.scale.basis[0] @ identity[self.layout.scale]
        of_skew = _SKEWNESS_PER_S * self.skew.basis[0] @ identity[self.layout.skew]
        return np.vstack([super().coefficient_jacobian(), of_scale, of_skew])

    def typical_jacobian(self) -> Floats:
        """Return the derivatives of the first `typical_law`'s log std, s and kappa by its point."""
        jacobian = np.zeros((3, self.layout.size))
        of_log_std, of_s, of_kappa = jacobian
        of_log_std[self.layout.scale] = self._log_std.slopes[0]
        of_s[self.layout.skew] = self._s.slopes[0]
        of_kappa[self.layout.tail] = 1.0
        return jacobian

    def point_of(self, params: Floats) -> Floats:
        """Standardise the `coefficients`, followed by kappa if it is free."""
        layout = self.layout
        params = np.tile(params, (len(self.sample.total), 1))
        mean = self.sample.standard_coefficients(params[:, layout.mean])
        scale = self.scale.from_regressors(params[:, layout.scale]) - self._unit_coefficients()
        skew = self.skew.from_regressors(params[:, layout.skew]) / _SKEWNESS_PER_S
        return np.hstack([mean, scale, skew, params[:, layout.tail]])

    def typical_law(self, points: Floats) -> Law:
        """Return the law with the rows' average log std and average s."""
        kappa = self.layout.predictors.tail.at(points[:, self.layout.tail], block=FIRST)[:, 0]
        return Law(0.0, np.exp(self._log_std.at(points)), self._s.at(points), kappa)


def _offset(values: Floats | float, size: int) -> Floats | None:
    """Return an offset as a `Predictor` takes it: (k or 1, size), or None if it is zero."""
    offset = np.atleast_2d(values)
    return np.broadcast_to(offset, (len(offset), size)) if offset.any() else None


def likelihood_of(data: Data, fixed: Mapping[str, float] = {}) -> OneLaw | RowLaws:
    """Standardise the data, and return the likelihood that their designs call for."""
    sample = Sample.of(data)
    if data.scale is None:
        return OneLaw.of(sample)
    return RowLaws.of(sample, data, fixed.get("kappa"))
