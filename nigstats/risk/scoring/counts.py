"""Exact tests of how many breaches there are, and of how many follow one another."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special, stats

from nigstats._types import Floats, Mask, Real

# Statistics this close are equal but for rounding.
_TIE = 1e-9
# The joint test leaves out counts beyond this many standard deviations and this many more. They
# have less than 1e-14 of the probability.
_REACH = 8
_SPARE = 12


class _Pattern(NamedTuple):
    """All that Christoffersen's tests see of a sequence of breaches; fields may be arrays."""

    days: int
    breaches: Real
    repeats: Real  # the breaches on the day after another
    first: Real  # 1 if the first day is a breach, and otherwise 0
    last: Real

    @classmethod
    def of(cls, breached: Mask) -> Self:
        repeats = np.count_nonzero(breached[1:] & breached[:-1])
        breaches = np.count_nonzero(breached)
        return cls(breached.size, breaches, repeats, int(breached[0]), int(breached[-1]))

    @classmethod
    def all_with(cls, days: int, breaches: Real, repeats: Real) -> tuple[Self, Floats]:
        """Return the possible patterns with these counts, and their `log_ways`."""
        ends = np.array([0, 1])
        grid = breaches[..., None, None], repeats[..., None, None], ends[:, None], ends
        fields = np.broadcast_arrays(*grid)
        log_ways = cls(days, *fields).log_ways()
        possible = log_ways > -np.inf
        return cls(days, *(field[possible] for field in fields)), log_ways[possible]

    def log_ways(self) -> Real:
        """Return the log of the number of sequences that have this pattern."""
        runs = self.breaches - self.repeats
        quiet_runs = runs + 1 - self.first - self.last
        quiet_days = self.days - self.breaches
        return _log_splits(self.breaches, runs) + _log_splits(quiet_days, quiet_runs)

    def independence(self) -> Real:
        """Return the likelihood ratio of a Markov chain to independent days."""
        later_breaches = self.breaches - self.first
        days_after_one = self.breaches - self.last
        other_days = self.days - 1 - days_after_one
        markov = _best_loglike(self.repeats, days_after_one)
        markov = markov + _best_loglike(later_breaches - self.repeats, other_days)
        return 2 * (markov - _best_loglike(later_breaches, self.days - 1))


def _log_splits(days: Real, runs: Real) -> Real:
    """Return the log of the number of ways to cut some days into so many runs."""
    possible = (runs >= 1) & (runs <= days)
    cuts = np.where(possible, runs - 1, 0)
    places = np.where(possible, days - 1, 0)
    log_ways = -np.log1p(places) - special.betaln(cuts + 1, places - cuts + 1)
    return np.where(possible | ((days == 0) & (runs == 0)), log_ways, -np.inf)


def _loglike(breaches: Real, days: Real, chance: Real) -> Real:
    """Return the log of the probability of one sequence with so many breaches."""
    return special.xlogy(breaches, chance) + special.xlog1py(days - breaches, -chance)


def _best_loglike(breaches: Real, days: Real) -> Real:
    return _loglike(breaches, days, breaches / np.maximum(days, 1))


def _coverage(breaches: Real, days: int, tail: float) -> Real:
    """Return Kupiec's likelihood ratio."""
    return 2 * (_best_loglike(breaches, days) - _loglike(breaches, days, tail))


def _chance_of_reaching(observed: Real, statistics: Floats, chances: Floats) -> float:
    return min(float(chances[statistics >= observed - _TIE].sum()), 1.0)


def _likely_counts(mean: Real) -> Real:
    """Return the counts that can matter, along a new last axis; some may be negative."""
    reach = int(_REACH * np.sqrt(np.max(mean))) + _SPARE
    return np.rint(mean)[..., None] + np.arange(-reach, reach + 1)


class CountTests:
    """Kupiec's and Christoffersen's tests, for forecasts of so many days."""

    def __init__(self, days: int, tail: float) -> None:
        self._days = days
        self._tail = tail
        counts = np.arange(days + 1)
        self._coverage_law = _coverage(counts, days, tail), stats.binom.pmf(counts, days, tail)

        breaches = _likely_counts(np.float64(days * tail))
        breaches = breaches[(breaches >= 0) & (breaches <= days)]
        repeats = _likely_counts(breaches**2 / days)
        patterns, log_ways = _Pattern.all_with(days, breaches[:, None], repeats)
        chances = np.exp(log_ways + _loglike(patterns.breaches, days, tail))
        self._joint_law = self._joint(patterns), chances

    def _joint(self, pattern: _Pattern) -> Real:
        return _coverage(pattern.breaches, self._days, self._tail) + pattern.independence()

    def kupiec(self, breached: Mask) -> float:
        """Return the p-value of the number of breaches."""
        observed = _coverage(np.count_nonzero(breached), self._days, self._tail)
        return _chance_of_reaching(observed, *self._coverage_law)

    def independence(self, breached: Mask) -> float:
        """Return the p-value of their order, given their number, whether or not that is right."""
        observed = _Pattern.of(breached)
        if min(observed.breaches, self._days - observed.breaches) < 2:
            return np.nan
        repeats = np.arange(observed.breaches)
        patterns, log_ways = _Pattern.all_with(self._days, np.array(observed.breaches), repeats)
        chances = special.softmax(log_ways)
        return _chance_of_reaching(observed.independence(), patterns.independence(), chances)

    def conditional(self, breached: Mask) -> float:
        """Return the p-value of their number and their order together."""
        return _chance_of_reaching(self._joint(_Pattern.of(breached)), *self._joint_law)
