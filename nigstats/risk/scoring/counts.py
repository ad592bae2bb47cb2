"""Exact tests of how many breaches there are, and of how many follow one another."""

from typing import NamedTuple, Self

import numpy as np
from scipy import special, stats

from nigstats._types import Floats, Mask, Real

# Statistics this close are equal but for rounding.
_TIE = 1e-9
# The joint test leaves out counts further from their mean than so many standard deviations plus so
# many more. They have less than 1e-14 of the probability.
_REACH_IN_STDS = 8
_EXTRA_REACH = 12


class _Pattern(NamedTuple):
    """All that Christoffersen's tests see of a sequence of breaches; fields may be arrays."""

    days: int
    breaches: Real
    repeats: Real  # the breaches on the day after another
    first: Real  # 1 if the first day is a breach, and otherwise 0
    last: Real

    @classmethod
    def observed(cls, breached: Mask) -> Self:
        """Return the pattern of one sequence."""
        return cls(
            days=breached.size,
            breaches=np.count_nonzero(breached),
            repeats=np.count_nonzero(breached[1:] & breached[:-1]),
            first=int(breached[0]),
            last=int(breached[-1]),
        )

    @classmethod
    def all_with(cls, days: int, breaches: Real, repeats: Real) -> tuple[Self, Floats]:
        """Return the possible patterns with these counts, and their `log_ways`."""
        # The first day and the last each get an axis, with a breach and without.
        first = np.array([[0], [1]])
        last = np.array([0, 1])
        fields = np.broadcast_arrays(
            breaches[..., None, None], repeats[..., None, None], first, last
        )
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
        after_breach = _best_loglike(self.repeats, days_after_one)
        after_quiet_day = _best_loglike(later_breaches - self.repeats, other_days)
        independent = _best_loglike(later_breaches, self.days - 1)
        return 2 * (after_breach + after_quiet_day - independent)


def _log_splits(days: Real, runs: Real) -> Real:
    """Return the log of the number of ways to cut some days into so many runs."""
    possible = (runs >= 1) & (runs <= days)
    cuts = np.where(possible, runs - 1, 0)
    places = np.where(possible, days - 1, 0)
    log_choices = -np.log1p(places) - special.betaln(cuts + 1, places - cuts + 1)
    is_empty = (days == 0) & (runs == 0)  # which can be had in one way
    return np.where(possible | is_empty, log_choices, -np.inf)


def _loglike(breaches: Real, days: Real, chance: Real) -> Real:
    """Return the log of the probability of one sequence with so many breaches."""
    return special.xlogy(breaches, chance) + special.xlog1py(days - breaches, -chance)


def _best_loglike(breaches: Real, days: Real) -> Real:
    """Return `_loglike` at the observed rate of breaches."""
    return _loglike(breaches, days, breaches / np.maximum(days, 1))


def _coverage(breaches: Real, days: int, tail: float) -> Real:
    """Return Kupiec's likelihood ratio."""
    return 2 * (_best_loglike(breaches, days) - _loglike(breaches, days, tail))


def _chance_of_reaching(observed: Real, statistics: Floats, chances: Floats) -> float:
    """Return the p-value of a statistic, given the values that it can take and their chances."""
    return min(float(chances[statistics >= observed - _TIE].sum()), 1.0)


def _likely_counts(mean: Real) -> Real:
    """Return the likely counts of a Poisson law, on a new last axis, even negative ones."""
    reach = int(_REACH_IN_STDS * np.sqrt(np.max(mean))) + _EXTRA_REACH
    return np.rint(mean)[..., None] + np.arange(-reach, reach + 1)


class CountTests:
    """Kupiec's and Christoffersen's tests, for forecasts of so many days."""

    def __init__(self, days: int, tail: float) -> None:
        self._days = days
        self._tail = tail

        # Each statistic's law is the values that it can take, and their chances.
        counts = np.arange(days + 1)
        self._coverage_values = _coverage(counts, days, tail)
        self._coverage_chances = stats.binom.pmf(counts, days, tail)

        breaches = _likely_counts(np.float64(days * tail))
        breaches = breaches[(breaches >= 0) & (breaches <= days)]
        repeats = _likely_counts(breaches**2 / days)
        patterns, log_ways = _Pattern.all_with(days, breaches[:, None], repeats)
        self._joint_values = self._joint(patterns)
        self._joint_chances = np.exp(log_ways + _loglike(patterns.breaches, days, tail))

    def _joint(self, pattern: _Pattern) -> Real:
        """Return Christoffersen's likelihood ratio of conditional coverage."""
        return _coverage(pattern.breaches, self._days, self._tail) + pattern.independence()

    def kupiec(self, breached: Mask) -> float:
        """Return the p-value of the number of breaches."""
        observed = _coverage(np.count_nonzero(breached), self._days, self._tail)
        return _chance_of_reaching(observed, self._coverage_values, self._coverage_chances)

    def independence(self, breached: Mask) -> float:
        """Return the p-value of their order, given their number, whether or not that is right."""
        observed = _Pattern.observed(breached)
        quiet_days = self._days - observed.breaches
        if observed.breaches < 2 or quiet_days < 2:  # one day alone has no order to test
            return np.nan
        repeats = np.arange(observed.breaches)
        patterns, log_ways = _Pattern.all_with(self._days, np.array(observed.breaches), repeats)
        chances = special.softmax(log_ways)
        return _chance_of_reaching(observed.independence(), patterns.independence(), chances)

    def conditional(self, breached: Mask) -> float:
        """Return the p-value of their number and their order together."""
        observed = self._joint(_Pattern.observed(breached))
        return _chance_of_reaching(observed, self._joint_values, self._joint_chances)
