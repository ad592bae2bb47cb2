"""Data as the user has them, and in the standard units where every search runs."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from nigstats._core.censoring import CensoredRows
from nigstats._estimation.layout import Predictor, of_samples
from nigstats._types import Floats, Mask, Rows

# A design spans the constant if the constant's projection on it falls short by less than this.
_SPAN_TOLERANCE = 1e-12
# Weights leave a design singular if they leave some direction less than this share of its length.
_LOST_DIRECTION = 1e-13
# Each round of imputing leaves about the censored share of the last one's error.
_IMPUTING_ROUNDS = 5
_GOLDEN_RATIO = (1 + np.sqrt(5)) / 2


class Data(NamedTuple):
    """k samples of n values, which share their regressors.

    Without regressors or weights, NaN marks an absent value, so samples may differ in length.
    """

    values: Floats  # (k, n)
    mean: Floats | None = None  # (n, p): the regressors of the mean; None for a constant
    weights: Floats | None = None  # (n,) or (k, n): how often each value was observed
    scale: Floats | None = None  # the regressors of log std, if each row has its own law
    skew: Floats | None = None  # those of the skewness, likewise
    scale_offset: Floats | float = 0.0  # what fixed coefficients add to log std
    skew_offset: Floats | float = 0.0
    censoring: Floats | None = None  # (n,): each value's extent, as `_core.censoring` defines it

    @property
    def counts(self) -> Floats:
        """The weights, which are ones if none were given."""
        return np.ones(self.values.shape[1]) if self.weights is None else self.weights

    @property
    def is_plain(self) -> bool:
        """Whether the values are all that there is: no regressors, weights or censoring."""
        return all(part is None for part in (self.mean, self.scale, self.weights, self.censoring))

    def bounds(self) -> tuple[Floats, Floats]:
        """Return the least and the greatest that each true value can be."""
        if self.censoring is None:
            return self.values, self.values
        other_ends = self.values + self.censoring
        return np.minimum(self.values, other_ends), np.maximum(self.values, other_ends)

    def reweighted(self, weights: Floats) -> Self:
        """Return the first sample once for each row of `weights`."""
        return self._replace(values=np.broadcast_to(self.values[0], weights.shape), weights=weights)

    def take(self, rows: Rows | Mask) -> Self:
        """Return some observations, of data that have no offsets."""

        def of_rows(array: Floats | None) -> Floats | None:
            return None if array is None else array[rows]

        return type(self)(
            values=self.values[:, rows],
            mean=of_rows(self.mean),
            weights=of_rows(self.weights),
            scale=of_rows(self.scale),
            skew=of_rows(self.skew),
            censoring=of_rows(self.censoring),
        )


def weighted_mean(values: Floats, weights: Floats | None, total: Floats | float) -> Floats:
    """Average along the last axis."""
    return (values.sum(axis=-1) if weights is None else np.vecdot(values, weights)) / total


class Design(NamedTuple):
    """A design matrix, recombined into columns that are orthonormal under each sample's weights."""

    columns: Floats  # (k or 1, p, n); NaN for a sample whose weights leave them collinear
    basis: Floats  # (k or 1, p, p): turns the columns' coefficients into the regressors'
    has_constant: bool  # whether the first column is 1

    @classmethod
    def constant(cls, size: int) -> Self:
        """Return a column of ones."""
        return cls(np.ones((1, 1, size)), np.ones((1, 1, 1)), has_constant=True)

    @classmethod
    def raw(cls, regressors: Floats) -> Self:
        """Wrap regressors as they are."""
        return cls(regressors.T[None], np.eye(regressors.shape[1])[None], has_constant=False)

    @classmethod
    def of(cls, regressors: Floats, weights: Floats | None) -> Self:
        """Orthonormalise regressors of full rank, with the constant first if they span it."""
        size, width = regressors.shape
        if not width:
            return cls(np.empty((1, 0, size)), np.empty((1, 0, 0)), has_constant=False)
        if width == 1 and (regressors == 1).all():
            return cls.constant(size)
        if weights is None:
            return cls._under_weights(regressors, np.ones(size))
        if weights.ndim == 1:
            return cls._under_weights(regressors, weights)
        # Rows that no sample uses may be needed for the rank, so each counts once more.
        pooled = cls._under_weights(regressors, weights.sum(axis=0) + 1.0)
        return pooled._for_each_sample(weights)

    @classmethod
    def _under_weights(cls, regressors: Floats, weights: Floats) -> Self:
        share = weights / weights.sum()
        basis = np.linalg.inv(np.linalg.qr(regressors * np.sqrt(share)[:, None], mode="r"))
        constant = share @ regressors @ basis  # the coefficients that fit a column of ones best
        misfit = regressors @ (basis @ constant) - 1
        has_constant = bool(share @ misfit**2 <= _SPAN_TOLERANCE)
        if has_constant:  # rotate the columns so that it is the first
            rotation = np.linalg.qr(constant[:, None], mode="complete").Q
            rotation[:, 0] = constant
            basis = basis @ rotation
        return cls((basis.T @ regressors.T)[None], basis[None], has_constant)

    def _for_each_sample(self, weights: Floats) -> Self:
        """Orthonormalise again for each row of weights, by a triangle: the constant stays first."""
        share = weights / weights.sum(axis=1, keepdims=True)
        gram = (self.columns * share[:, None]) @ self.columns.mT
        least_eigenvalue = np.linalg.eigvalsh(np.nan_to_num(gram))[:, 0]
        is_singular = ~(least_eigenvalue > _LOST_DIRECTION)
        gram[is_singular] = np.eye(gram.shape[1])
        inverse_root = np.linalg.inv(np.linalg.cholesky(gram))
        inverse_root[is_singular] = np.nan
        columns = inverse_root @ self.columns
        return type(self)(columns, self.basis @ inverse_root.mT, self.has_constant)

    @property
    def width(self) -> int:
        """The number of columns."""
        return self.columns.shape[1]

    @property
    def first_slope(self) -> int:
        """The place of the first column that is not the constant."""
        return 1 if self.has_constant else 0

    @property
    def has_slopes(self) -> bool:
        """Whether any column is not the constant."""
        return self.width > self.first_slope

    def to_regressors(self, coefficients: Floats) -> Floats:
        """Turn each sample's coefficients of the columns into those of the regressors."""
        return np.vecdot(self.basis, coefficients[:, None])

    def from_regressors(self, coefficients: Floats) -> Floats:
        """Invert `to_regressors`."""
        return np.linalg.solve(self.basis, coefficients[..., None])[..., 0]


@dataclass(frozen=True)
class Sample:
    """k samples of n values, as least-squares residuals with a mean square of 1.

    A censored value is imputed, so that starts can be guessed as from any sample. The likelihood
    itself goes back to the recorded limit.
    """

    values: Floats  # (k, n)
    weights: Floats | None  # (k, n); zero where a sample is padded
    total: Floats  # (k,): the number of observations
    design: Design  # of the mean
    origin: Floats  # (k, p): the least-squares coefficients of the regressors
    unit: Floats  # (k,): the root mean square of the residuals, in the data's units
    censoring: Floats | None = None  # (n,): as in the data, and in their units
    to_recorded: Floats | None = None  # (k, n): from the imputed values back to the recorded ones

    @classmethod
    def of(cls, data: Data) -> Self:
        """Standardise the data."""
        values, weights = _values_and_weights(data)
        count, size = values.shape
        total = np.full(count, float(size)) if weights is None else weights.sum(axis=1)

        design = Design.constant(size) if data.mean is None else Design.of(data.mean, data.weights)
        recorded = values
        if data.censoring is not None:
            values = _imputed(data, design, weights, total)
        to_recorded = None if data.censoring is None else recorded - values

        if data.mean is None:
            origin = weighted_mean(values, weights, total)[:, None]
            values = values - origin
        else:
            projection = _project(values, design, weights, total)
            values = values - Predictor(design.columns).at(projection)
            origin = design.to_regressors(projection)
        if weights is not None:
            values *= weights > 0  # an unused value must not set the unit

        # Two steps, so that no square overflows or underflows in extreme units.
        largest = abs(values).max(axis=1)
        values /= largest[:, None]
        spread = np.sqrt(weighted_mean(values * values, weights, total))
        values /= spread[:, None]
        unit = largest * spread
        if to_recorded is not None:
            to_recorded /= unit[:, None]
        return cls(values, weights, total, design, origin, unit, data.censoring, to_recorded)

    @classmethod
    def raw(cls, data: Data) -> Self:
        """Wrap one sample as it is, so that points are in the data's own terms."""
        design = Design.constant(data.values.size) if data.mean is None else Design.raw(data.mean)
        weights = None if data.weights is None else data.weights[None]
        total = data.counts.sum(keepdims=True)
        origin = np.zeros((1, design.width))
        return cls(data.values, weights, total, design, origin, np.ones(1), data.censoring)

    def take(self, which: Rows | Mask) -> Self:
        """Return some of the samples."""
        columns, basis, has_constant = self.design
        return replace(
            self,
            values=self.values[which],
            weights=None if self.weights is None else self.weights[which],
            total=self.total[which],
            design=Design(of_samples(columns, which), of_samples(basis, which), has_constant),
            origin=self.origin[which],
            unit=self.unit[which],
            to_recorded=None if self.to_recorded is None else self.to_recorded[which],
        )

    @property
    def seen_weights(self) -> Floats | None:
        """The weights, with zero for the censored values; None if all weights are 1."""
        if self.censoring is None:
            return self.weights
        weights = np.ones(self.values.shape) if self.weights is None else self.weights
        return np.where(self.censoring == 0, weights, 0.0)

    @property
    def seen_total(self) -> Floats:
        """The number of observations that are not censored."""
        weights = self.seen_weights
        return self.total if self.censoring is None or weights is None else weights.sum(axis=1)

    def censored(self, which: Rows, block: slice) -> CensoredRows | None:
        """Return the censored ones among some observations, or None if there are none."""
        if self.censoring is None:
            return None
        extents = self.censoring[block]
        rows = np.flatnonzero(extents)
        if not rows.size:
            return None
        to_recorded = 0.0 if self.to_recorded is None else self.to_recorded[which, block][:, rows]
        return CensoredRows(rows, extents[rows], self.unit[which, None], to_recorded)

    def mean(self, values: Floats) -> Floats:
        """Average an array of the samples' shape over each sample."""
        return weighted_mean(values, self.weights, self.total)

    def project(self, values: Floats, design: Design) -> Floats:
        """Return the least-squares coefficients of an array of the samples' shape."""
        values = np.broadcast_to(values, self.values.shape)
        return _project(values, design, self.weights, self.total)

    def coefficients(self, standard: Floats) -> Floats:
        """Express the mean's coefficients in the data's terms."""
        return self.origin + self.unit[:, None] * self.design.to_regressors(standard)

    def standard_coefficients(self, coefficients: Floats) -> Floats:
        """Invert `coefficients`."""
        return self.design.from_regressors(coefficients - self.origin) / self.unit[:, None]


def _values_and_weights(data: Data) -> tuple[Floats, Floats | None]:
    """Return the values with a weight for each, if they need any; an absent one weighs 0."""
    if data.weights is not None:
        return data.values, np.broadcast_to(data.weights, data.values.shape)
    is_absent = np.isnan(data.values)
    if not is_absent.any():
        return data.values, None
    return np.where(is_absent, 0.0, data.values), (~is_absent).astype(float)


def _imputed(data: Data, design: Design, weights: Floats | None, total: Floats) -> Floats:
    """Return the values with a likely one in the place of each censored value.

    Each round fits least squares, and draws the values beyond the limits from a logistic law of
    the errors. The draws are not random, but spread evenly by the golden ratio.
    """
    assert data.censoring is not None
    shares = np.arange(1, data.censoring.size + 1) * _GOLDEN_RATIO % 1
    lows, highs = _bounds_within_reach(data)
    values = lows + shares * (highs - lows)

    rows = np.flatnonzero(np.isinf(data.censoring))
    side = np.sign(data.censoring[rows])
    values[:, rows] = np.where(side > 0, lows[:, rows], highs[:, rows])
    log_share = np.log(shares[rows])
    log_rest = np.log1p(-shares[rows])
    for _ in range(_IMPUTING_ROUNDS):
        fitted = Predictor(design.columns).at(_project(values, design, weights, total))
        mean_size = weighted_mean(abs(values - fitted), weights, total)
        scale = mean_size[:, None] / np.log(4)  # the logistic law's, which has that mean size
        limit = side * (data.values[:, rows] - fitted[:, rows]) / scale
        beyond = np.logaddexp(limit, log_share) - log_rest
        values[:, rows] = fitted[:, rows] + side * scale * beyond
    return values


def _bounds_within_reach(data: Data) -> tuple[Floats, Floats]:
    """Return the bounds, cut to the range that the true values are known to span.

    A bound far beyond that says next to nothing, and must not set the unit.
    """
    lows, highs = data.bounds()
    lowest_high = highs.min(axis=1, keepdims=True)
    highest_low = lows.max(axis=1, keepdims=True)
    # If all rows overlap, the two are the other way round.
    least = np.minimum(lowest_high, highest_low)
    greatest = np.maximum(lowest_high, highest_low)
    return np.clip(lows, least, greatest), np.clip(highs, least, greatest)


def _project(values: Floats, design: Design, weights: Floats | None, total: Floats) -> Floats:
    weighted = values if weights is None else values * weights
    return np.vecdot(design.columns, weighted[:, None]) / total[:, None]
