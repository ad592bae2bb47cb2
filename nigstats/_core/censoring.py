"""The likelihood of an observation that may be censored, for any law with a location and a scale.

A censored observation contributes the log-probability of the set in which it is known to lie. Its
*extent* says which: the true value lies between the recorded one and that plus the extent. So the
extent is 0 for a value that was seen, inf or -inf beyond a limit, or else an interval's width,
which is negative if its upper end is the recorded one.

A law supplies its density and its tails, and the rest follows here. A tail's derivatives by the
location and by the scale need no integral, since those only move the point where the tail starts.

Arrays are laid out as `likelihood.terms` are, by the location, the log scale and two shapes. In
*ratios*, the first row is the log of a probability P, and the others are P's derivatives over P.
"""

from abc import ABC, abstractmethod
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from nigstats._core import likelihood
from nigstats._core.likelihood import GRADIENT, HESSIAN, SHAPE_ROWS, VALUE
from nigstats._types import Floats, Indices, Real

# The probability of an interval narrower than this, in scales, is a difference that cancels. Its
# width times the density in its middle is then exact to ten digits.
_NARROW = 1e-5
# Beyond a point with a log-density below this, a tail holds no probability in double precision.
_LOG_OF_NOTHING = -745.0
# Some write 1e300 for no limit at all, whose square would overflow.
_FARTHEST = 1e100


class CensoredRows(NamedTuple):
    """The censored ones among some observations of k samples."""

    rows: Indices
    extents: Floats  # (m,): in the data's units
    unit: Real  # (k, 1): the samples' units, in which the deviations are given
    to_recorded: Real = 0.0  # (k, m): what to add to deviations that were imputed

    def deviations(self, d: Floats) -> Floats:
        """Select the deviations of these observations' recorded values."""
        return d[:, self.rows] + self.to_recorded

    def take(self, part: Real) -> Real:
        """Select these observations from a part of their laws, unless all share it."""
        return _columns(part, self.rows)


def _columns(part: Real, columns: Indices) -> Real:
    is_shared = np.ndim(part) == 0 or part.shape[-1] == 1
    return part if is_shared else part[..., columns]


class ErrorLaw(ABC):
    """A law of errors, with a skew and a tail parameter that it may ignore."""

    @abstractmethod
    def unit_terms(self, z: Floats, skew: Real, tail: Real) -> Floats:
        """Return the terms at a location of 0 and a scale of 1; the scale's rows are not read."""

    @abstractmethod
    def outer_tail(
        self, z: Floats, log_density: Floats, skew: Real, tail: Real
    ) -> tuple[Real, Floats]:
        """Return a side of each z, 1 or -1, and the tail on that side over the density at z.

        That is Mills's ratio, and comes first on a new axis. A law with shapes stacks on it the
        tail's five derivatives by them, over the density too. The side must be one on which the
        tail keeps its digits.
        """

    def terms(
        self,
        d: Floats,
        log_scale: Real,
        skew: Real,
        tail: Real,
        censored: CensoredRows | None = None,
    ) -> Floats:
        """Return the log-likelihood of each deviation from the location, with its derivatives."""
        per_scale = np.exp(-log_scale)
        z = d * per_scale
        terms = self.unit_terms(z, skew, tail)
        likelihood.add_scale(terms, z, log_scale, per_scale)
        if censored is not None:
            parts = (censored.take(part) for part in (log_scale, skew, tail))
            terms[..., censored.rows] = self.censored_terms(
                censored.deviations(d), censored, *parts
            )
        return terms

    def censored_terms(
        self, d: Floats, censored: CensoredRows, log_scale: Real, skew: Real, tail: Real
    ) -> Floats:
        """Return `terms` of the censored observations alone."""
        per_scale = np.exp(-log_scale)
        z = d * per_scale
        ratios = self._beyond(z, np.sign(censored.extents), skew, tail)
        widths = censored.extents / censored.unit
        intervals = np.flatnonzero(np.isfinite(censored.extents))
        if intervals.size:
            other_ends = z + widths * per_scale
            ratios[..., intervals] = self._between(
                np.minimum(z, other_ends)[:, intervals],
                np.maximum(z, other_ends)[:, intervals],
                _columns(skew, intervals),
                _columns(tail, intervals),
            )
        terms = _as_log_derivatives(ratios)
        likelihood.rescale_mean_rows(terms, per_scale)

        is_narrow = abs(widths) * per_scale < _NARROW
        if is_narrow.any():
            in_middle = self.terms(d + widths / 2, log_scale, skew, tail)
            in_middle[VALUE] += np.log(abs(widths))
            terms = np.where(is_narrow, in_middle, terms)
        return terms

    def _beyond(self, z: Floats, direction: Real, skew: Real, tail: Real) -> Floats:
        """Return the ratios of the probability above z (direction 1) or below it (-1)."""
        z = np.clip(z, -_FARTHEST, _FARTHEST)
        density = self.unit_terms(z, skew, tail)
        side, over_density = self.outer_tail(z, density[VALUE], skew, tail)
        mills = over_density[0]
        log_tail = density[VALUE] + np.log(mills)

        # Moving the location carries the density at z into the tail; the scale does z times that.
        by_location = side / mills
        scores = density[GRADIENT]
        scores[1] = z * scores[0] - 1
        ratios = np.zeros_like(density)
        ratios[GRADIENT[0]] = by_location
        ratios[GRADIENT[1]] = z * by_location
        ratios[HESSIAN[0]] = by_location * scores
        ratios[HESSIAN[1, 1:]] = z * by_location * scores[1:]
        if len(over_density) > 1:
            ratios[SHAPE_ROWS] = over_density[1:] / mills

        # On the other side lies the complement, whose derivatives are minus the tail's.
        is_tail = side == direction
        complement = -np.expm1(log_tail)
        ratios *= np.where(is_tail, 1.0, -np.exp(log_tail) / complement)
        ratios[VALUE] = np.where(is_tail, log_tail, np.log(complement))
        is_certain = ~is_tail & (density[VALUE] < _LOG_OF_NOTHING)
        ratios[:, is_certain] = 0.0
        return ratios

    def _between(self, low: Floats, high: Floats, skew: Real, tail: Real) -> Floats:
        """Return the ratios of an interval's probability, as a difference of the nearer tails."""
        is_upper = low + high > 0
        direction = np.where(is_upper, 1.0, -1.0)
        inner = self._beyond(np.where(is_upper, low, high), direction, skew, tail)
        outer = self._beyond(np.where(is_upper, high, low), direction, skew, tail)
        # An outer end beyond the law's support has NaN for its tail, which is empty.
        log_share = np.nan_to_num(outer[VALUE], nan=-np.inf) - inner[VALUE]
        share = np.exp(log_share)
        remainder = -np.expm1(log_share)
        ratios = (inner - np.where(share > 0, share * outer, 0.0)) / remainder
        ratios[VALUE] = inner[VALUE] + np.log(remainder)
        return ratios


def _as_log_derivatives(ratios: Floats) -> Floats:
    """Turn ratios into the derivatives of log P, in place; only the second ones differ."""
    for one, other in combinations_with_replacement(range(len(GRADIENT)), 2):
        ratios[HESSIAN[one, other]] -= ratios[GRADIENT[one]] * ratios[GRADIENT[other]]
    return ratios
