"""Where a search starts. Here a *law* of the errors is a row of log precision, slant and heft."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from nigstats._core import parameters
from nigstats._estimation.layout import ALL
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import weighted_mean
from nigstats._types import Floats, Indices, Rows

# A sample is summarised by the quantiles that cut it into this many equal slices. They include its
# extremes and, if it is short, every value.
SLICES = 60
MEDIAN = SLICES // 2  # its place among them
_LEVELS = np.arange(SLICES + 1) / SLICES
# Beyond this 1 / gamma, outliers rule the moments, and quartiles make the better start.
_HEAVY = 20.0


class Starts(NamedTuple):
    """Points to make runs from; a sample may have any number of them."""

    points: Floats
    which: Indices  # the sample of each


def joined(groups: Sequence[Starts]) -> Starts:
    """Put several groups of starts into one."""
    points = np.concatenate([group.points for group in groups])
    return Starts(points, np.concatenate([group.which for group in groups]))


@functools.lru_cache(maxsize=16)
def _ranks(size: int) -> Indices:
    return np.rint(_LEVELS * (size - 1)).astype(np.intp)


def quantile_grid(values: Floats, weights: Floats | None) -> Floats:
    """Return SLICES + 1 evenly spaced order statistics of each row, from least to greatest."""
    if weights is None:
        return np.sort(values, axis=1).take(_ranks(values.shape[1]), axis=1)
    totals = weights.sum(axis=1)
    ranks = np.rint(_LEVELS * (totals[:, None] - 1))
    if np.max(weights) <= 1:  # the weights only mark absent values, which can sort last
        ordered = np.sort(np.where(weights > 0, values, np.inf), axis=1)
        return np.take_along_axis(ordered, ranks.astype(np.intp), axis=1)

    if np.all(totals == totals[0]) and totals[0] <= values.shape[1]:  # as in resamples
        # Sorting the repeated values is far faster than finding their order.
        repeated = np.repeat(values.ravel(), weights.astype(np.intp).ravel())
        return quantile_grid(repeated.reshape(len(values), -1), None)

    order = values.argsort(axis=1)
    cumulative = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    # Each sample's counts are lifted above the last one's, so that one search serves them all.
    which = np.arange(len(values))[:, None]
    lift = which * np.max(cumulative[:, -1])
    places = np.searchsorted((cumulative + lift).ravel(), ranks + lift, side="right")
    return values[which, order.take(places, mode="clip")]


def quartile_range(quantiles: Floats) -> Floats:
    """Return the distance between each sample's quartiles, from its `quantile_grid`."""
    return quantiles[:, 3 * SLICES // 4] - quantiles[:, SLICES // 4]


def peaked_law(loc: Floats, scale: Floats) -> Floats:
    """Return the law of mean 0 and std 1 whose peak has this loc and scale."""
    _, slant, heft = parameters.natural(gamma=1.0, m=-loc / scale, scale=scale)
    return np.stack([np.zeros_like(slant), slant, heft], axis=-1)


class Residuals:
    """What some points leave of the data, scaled to a mean square of 1, to guess laws from."""

    def __init__(
        self, likelihood: Likelihood, points: Floats, which: Indices | None = None
    ) -> None:
        """Take a point for each of these samples, or without `which` for each of all."""
        sample = likelihood.sample
        selected = ALL if which is None else which  # a slice copies nothing
        self._likelihood = likelihood
        self._which = np.arange(len(points)) if which is None else which
        self._points = points.copy()
        # A start has its mean at the data's, which is 0 in standard units.
        self._points[:, : sample.design.first_slope] = 0.0

        self.weights = None if sample.weights is None else sample.weights[selected]
        self.total = sample.total[selected]
        self._spread = None
        if self._points.any():
            residuals = likelihood.residuals(self._points, selected)  # maybe the sample's own array
            self.values = residuals / likelihood.relative_scales(self._points, selected)
            self._spread = np.sqrt(self._mean(self.values * self.values))
            self.values /= self._spread[:, None]
        else:  # least squares' residuals, which are scaled already
            self.values = sample.values[selected]
        self.quantiles = quantile_grid(self.values, self.weights)

    def at(self, points: Floats, which: Indices) -> Residuals:
        """Return what other points leave of some samples; a point that is NaN leaves it all."""
        return Residuals(self._likelihood, np.where(np.isfinite(points), points, 0.0), which)

    def _mean(self, values: Floats) -> Floats:
        return weighted_mean(values, self.weights, self.total)

    def likely_laws(self) -> Floats:
        """Match E|y| and E[y |y|], which heavy tails disturb far less than the kurtosis.

        The leading terms are Edgeworth's. The corrections to them, and the least kappa, were tuned
        on daily returns. At a std of 1, the slant is s and the heft is kappa.
        """
        size = abs(self.values)
        inverse_gamma = np.maximum(8 / np.pi / self._mean(size) ** 2 - 4.0, 0.0)
        inverse_gamma *= 1.0 + 0.35 * inverse_gamma
        s = self._mean(size * self.values) * np.sqrt(np.pi / 2) * (1.0 + 0.4 * inverse_gamma)
        least_kappa = 0.05 + 0.1 * inverse_gamma

        laws = np.zeros((len(s), 3))
        laws[:, 1] = s
        laws[:, 2] = np.maximum(inverse_gamma - s * s, least_kappa)
        is_heavy = inverse_gamma > _HEAVY
        if is_heavy.any():  # as for Cauchy's law, whose quartiles are loc ± scale
            robust = peaked_law(self.quantiles[:, MEDIAN], quartile_range(self.quantiles) / 2)
            laws = np.where(is_heavy[:, None] & np.isfinite(robust), robust, laws)
        return laws

    def in_standard_units(self, laws: Floats, places: Rows) -> Floats:
        """Undo the scaling, in place, in laws for some of these residuals."""
        if self._spread is not None:
            spread = self._spread[places]
            log_precision, slant, heft = laws.T
            log_precision -= 2 * np.log(spread)
            slant /= spread
            heft /= spread * spread
        return laws

    def starts(self, laws: Floats) -> Starts:
        """Return a start for each law that is not NaN, of an array (samples, laws, 3)."""
        is_wanted = np.isfinite(laws.sum(axis=2))
        places, _ = np.nonzero(is_wanted)
        laws = self.in_standard_units(laws[is_wanted], places)
        which = self._which[places]
        return Starts(self._likelihood.with_laws(self._points[places], laws, which), which)


def first(likelihood: Likelihood) -> tuple[Floats, Residuals]:
    """Return a start for each sample, with least squares' slopes; NaN where there is none."""
    points = likelihood.rough_points()
    residuals = Residuals(likelihood, points)
    laws = residuals.in_standard_units(residuals.likely_laws(), ALL)
    return likelihood.with_laws(points, laws, np.arange(len(points))), residuals
