"""Where a search starts. A *shape* is a row of log precision, slant and heft."""

import functools

import numpy as np

from nigstats._core import parameters
from nigstats._estimation.layout import ALL
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import weighted_mean
from nigstats._types import Floats, Indices, Rows

# A sample's outline is its order statistics at this many steps: every value of a short sample.
STEPS = 60
_LEVELS = np.arange(STEPS + 1) / STEPS
# Beyond this 1 / gamma, outliers rule the moments, and quartiles make the better start.
_HEAVY = 20.0


@functools.lru_cache(maxsize=16)
def _ranks(size: int) -> Indices:
    return np.rint(_LEVELS * (size - 1)).astype(np.intp)


def outline(values: Floats, weights: Floats | None) -> Floats:
    """Return evenly spaced order statistics of each row, from its least to its greatest."""
    if weights is None:
        return np.sort(values, axis=1).take(_ranks(values.shape[1]), axis=1)
    ranks = np.rint(_LEVELS * (weights.sum(axis=1, keepdims=True) - 1))
    if weights.max() <= 1:  # only padding, which sorts last
        ordered = np.sort(np.where(weights > 0, values, np.inf), axis=1)
        return np.take_along_axis(ordered, ranks.astype(np.intp), axis=1)
    order = values.argsort(axis=1)
    reached = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    # Each row's counts go on from the last row's, so that one search serves them all.
    rows = np.arange(len(values))[:, None]
    before = rows * reached[:, -1].max()
    places = np.searchsorted((reached + before).ravel(), ranks + before, side="right")
    return values[rows, order.take(places, mode="clip")]


def quartile_range(outline: Floats) -> Floats:
    """Return the distance between each sample's quartiles."""
    return outline[:, 3 * STEPS // 4] - outline[:, STEPS // 4]


def peak(loc: Floats, scale: Floats) -> Floats:
    """Return the shape of the law of mean 0 and std 1 that has this loc and scale."""
    _, slant, heft = parameters.natural(1.0, -loc / scale, scale)
    return np.stack([np.zeros_like(slant), slant, heft], axis=-1)


class Residuals:
    """What some points leave of the data, scaled to a mean square of 1, to start shapes from."""

    def __init__(self, likelihood: Likelihood, points: Floats, rows: Indices | None = None) -> None:
        """Take a point for each of these samples, or without `rows` for each of all."""
        sample, among = likelihood.sample, ALL if rows is None else rows
        self._likelihood, self._rows = likelihood, np.arange(len(points)) if rows is None else rows
        # A start has its mean at the data's, which is 0 in standard units.
        self._points = points.copy()
        self._points[:, : int(sample.design.has_constant)] = 0.0
        self.weights = None if sample.weights is None else sample.weights[among]
        self.total, self.values, self._spread = sample.total[among], sample.values[among], None
        if self._points.any():  # else they are least squares' residuals, and scaled already
            self.values = likelihood.residuals(self._points, among)
            self.values /= likelihood.relative_scales(self._points, among)
            self._spread = np.sqrt(self._mean(self.values * self.values))
            self.values /= self._spread[:, None]
        self.outline = outline(self.values, self.weights)

    def at(self, points: Floats, rows: Indices) -> "Residuals":
        """Return what other points leave of some samples; a point that is NaN leaves it all."""
        return Residuals(self._likelihood, np.where(np.isfinite(points), points, 0.0), rows)

    def _mean(self, values: Floats) -> Floats:
        return weighted_mean(values, self.weights, self.total)

    def likely_shapes(self) -> Floats:
        """Match E|y| and E[y |y|], which heavy tails disturb far less than the kurtosis.

        The leading terms are Edgeworth's; the corrections in v were tuned on daily returns.
        """
        size = abs(self.values)
        v = np.maximum(8 / np.pi / self._mean(size) ** 2 - 4.0, 0.0)
        v *= 1.0 + 0.35 * v
        s = self._mean(size * self.values) * np.sqrt(np.pi / 2) * (1.0 + 0.4 * v)
        shapes = np.zeros((len(v), 3))
        shapes[:, 1], shapes[:, 2] = s, np.maximum(v - s * s, 0.05 + 0.1 * v)
        if (v > _HEAVY).any():
            robust = peak(self.outline[:, STEPS // 2], quartile_range(self.outline) / 2)
            shapes = np.where((v > _HEAVY)[:, None] & np.isfinite(robust), robust, shapes)
        return shapes

    def in_standard_units(self, shapes: Floats, which: Rows) -> Floats:
        """Undo the scaling, in shapes for some of these samples."""
        if self._spread is not None:
            spread = self._spread[which]
            shapes[:, 0] -= 2 * np.log(spread)
            shapes[:, 1] /= spread
            shapes[:, 2] /= spread * spread
        return shapes

    def starts(self, shapes: Floats) -> tuple[Floats, Indices]:
        """Return a point and its sample for each shape that is not NaN, of (k, starts, 3)."""
        which, among = np.nonzero(np.isfinite(shapes.sum(axis=2)))
        shapes, like = self.in_standard_units(shapes[which, among], which), self._points[which]
        means, rows = like[:, self._likelihood.layout.mean], self._rows[which]
        return self._likelihood.points(means, shapes, like, rows), rows


def first(likelihood: Likelihood) -> tuple[Floats, Residuals]:
    """Return a start for each sample, with least squares' slopes; NaN where there is none."""
    points = likelihood.blank()
    residuals, means = Residuals(likelihood, points), points[:, likelihood.layout.mean]
    shapes, rows = (
        residuals.in_standard_units(residuals.likely_shapes(), ALL),
        np.arange(len(points)),
    )
    return likelihood.points(means, shapes, points, rows), residuals
