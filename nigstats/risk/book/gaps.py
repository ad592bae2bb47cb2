"""Estimate the returns that a holding lacks, from those of the others.

A missing return is its regression on the other holdings, plus one of the holding's own residuals;
without the residual, a gap would look calm. Where a gap has ended, its estimates add up to the
move that was seen across it.

The regressors are the sum of the holdings that are already complete, and a few *peers*: the
holdings that move most like this one. All are taken over the common volatility of the day, so that
a residual from a calm year can stand for one in a storm.
"""

from typing import NamedTuple, Self

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.averages import FIT_CAP, robust_level

# A holding is regressed on its last two years of quotes.
_RECENT_QUOTES = 500
# It gets one peer for every so many quotes, up to a limit.
_QUOTES_PER_PEER = 30
_MOST_PEERS = 5
# Peers are sought among this many of the heaviest holdings, which keeps the time linear.
_POOL_SIZE = 500
# A peer has at least this share of the holding's weight, so no small holding moves a large one.
_LIGHTEST_PEER = 0.01
# A peer whose own gaps are not yet filled must have traded on this share of the missing days.
_LEAST_COVERAGE = 0.75
# Regressors that differ by less than this share of their size count as one.
_COLLINEAR = 1e-3
# What the others leave unexplained of a gap's move is spread over its days, up to this many
# standard deviations. Any more is a jump, and stays on the day on which it was seen.
_JUMP_STDS = 4.0


def fill(
    steps: Floats, lengths: Indices, *, weights: Floats, votes: Floats, accrues: Mask
) -> Floats:
    """Return a step for every day and holding.

    `lengths` has the number of days that each given step covers, and 0 where there is none.
    """
    missing = lengths != 1
    if not missing.any():
        return steps
    by_weight = np.argsort(-weights, kind="stable")
    filler = _Filler(steps.T[by_weight], lengths.T[by_weight], weights[by_weight], votes[by_weight])
    for holding in filler.order():
        filler.complete(holding, accrues=accrues[by_weight[holding]])
    estimates = filler.steps * filler.units[:, None]
    in_given_order = estimates[np.argsort(by_weight)]
    return np.where(missing, in_given_order.T, steps)


class _Spans(NamedTuple):
    """The runs of days from one quote of a holding to the next. One of several days is a gap."""

    lengths: Indices
    stops: Indices  # the day after each
    totals: Floats  # the step that was seen across each

    @classmethod
    def from_steps(cls, steps: Floats, lengths: Indices) -> Self:
        last_days = np.flatnonzero(lengths)
        return cls(lengths[last_days], last_days + 1, steps[last_days])

    def take(self, which: Mask | slice) -> Self:
        return type(self)(self.lengths[which], self.stops[which], self.totals[which])

    def recent(self) -> Self:
        return self.take(slice(-_RECENT_QUOTES, None))

    def days(self) -> Indices:
        """Return all the days that they cover."""
        uncovered_before = self.stops - self.lengths.cumsum()
        return np.arange(self.lengths.sum()) + uncovered_before.repeat(self.lengths)

    def sums(self, values: Floats | Indices) -> Floats:
        """Sum daily values over each span, along their last axis."""
        starts = self.lengths.cumsum() - self.lengths
        return np.add.reduceat(values[..., self.days()], starts, axis=-1)

    def spread(self, amounts: Floats) -> Floats:
        """Spread an amount evenly over the days of each span."""
        return (amounts / self.lengths).repeat(self.lengths)


class _Filler:
    """The holdings' steps while they are filled: a row for each, heaviest first.

    Each row of `steps` is in its holding's `units`, which give it a mean size of 1. Until it is
    complete, a gap holds equal parts of the move across it, or zeros if it has not ended.
    """

    def __init__(self, steps: Floats, lengths: Indices, weights: Floats, votes: Floats) -> None:
        self.weights = weights
        self.votes = votes
        self.missing = lengths != 1
        self.is_complete = ~self.missing.any(axis=1)
        is_quoted = lengths > 0
        self.is_up_to_date = is_quoted[:, -1]
        daily_sizes = np.where(is_quoted, abs(steps), 0.0) / np.sqrt(np.maximum(lengths, 1))
        self.units = daily_sizes.sum(axis=1) / is_quoted.sum(axis=1)
        self.volatility = _common_volatility(daily_sizes / self.units[:, None], is_quoted, votes)

        self.steps = np.where(self.missing, 0.0, steps / self.units[:, None])
        self.spans: dict[int, _Spans] = {}
        for holding in np.flatnonzero(~self.is_complete).tolist():
            spans = _Spans.from_steps(steps[holding] / self.units[holding], lengths[holding])
            self.steps[holding, spans.days()] = spans.spread(spans.totals)
            self.spans[holding] = spans
        self.shocks = _standardized(self.steps, self.volatility)
        # The steps of the voters that have been completed, summed by their votes.
        self.common_steps = np.zeros(self.volatility.size)

    def order(self) -> Indices:
        """Return the holdings in the order to complete them, since the later lean on the earlier.

        Voters go first, then the others that have weight; within each group, the best observed.
        """
        missing_days = self.missing.sum(axis=1)
        return np.lexsort((missing_days, self.weights == 0, self.votes == 0))

    def complete(self, holding: int, *, accrues: bool) -> None:
        """Fill any gaps of a holding, and offer it to the later ones as a regressor."""
        if not self.is_complete[holding]:
            if accrues:
                self._fill_with_interest(holding)
            else:
                self._fill_by_regression(holding)
            self.shocks[holding] = _standardized(self.steps[holding], self.volatility)
            self.is_complete[holding] = True
        self.common_steps += self.votes[holding] / self.votes.max() * self.steps[holding]

    def _fill_with_interest(self, holding: int) -> None:
        """Fill a deposit with its own steps, which follow neither the market nor its volatility."""
        spans = self.spans[holding]
        sample = spans.recent()
        days = np.flatnonzero(self.missing[holding])
        steps = self.steps[holding]
        steps[days] = _recycled(sample.totals / sample.lengths, days.size)
        steps[spans.days()] += spans.spread(spans.totals - spans.sums(steps))

    def _fill_by_regression(self, holding: int) -> None:
        spans = self.spans[holding]
        sample = spans.recent()
        peers = self._peers(holding, sample)
        sample = self._without_gaps_of(peers, sample)
        regressors = np.vstack([_of_unit_size(self.common_steps), self.steps[peers]])
        slopes, residuals = self._regress(sample, regressors)

        days = np.flatnonzero(self.missing[holding])
        fitted = self.volatility * (slopes @ _standardized(regressors, self.volatility))
        noise = self.volatility[days] * _recycled(residuals, days.size)
        self.steps[holding, days] = fitted[days] + noise
        ended_gaps = spans.take(spans.lengths > 1)
        if ended_gaps.lengths.size:
            self._match_quotes(self.steps[holding], ended_gaps, fitted, float(residuals.std()))

    def _peers(self, holding: int, sample: _Spans) -> Indices:
        """Return the holdings that move most with this one over the sample."""
        candidates = self._possible_peers(holding)
        days = slice(sample.stops[0] - sample.lengths[0], sample.stops[-1])
        shocks = self.shocks[:_POOL_SIZE, days]
        norms = np.sqrt(np.vecdot(shocks, shocks))
        # The size of each correlation, up to a common factor; 0 for a holding that never moved.
        closeness = abs(shocks @ self.shocks[holding, days]) / np.where(norms > 0, norms, np.inf)
        closest_first = np.argsort(-closeness[candidates], kind="stable")
        count = np.clip(sample.lengths.size // _QUOTES_PER_PEER, 1, _MOST_PEERS)
        return candidates[closest_first[:count]]

    def _possible_peers(self, holding: int) -> Indices:
        """Return the holdings that are heavy enough, and are known when this one is not."""
        pool = slice(_POOL_SIZE)
        is_heavy = self.weights[pool] >= _LIGHTEST_PEER * self.weights[holding]
        if self.votes[holding] > 0:
            is_heavy &= self.votes[pool] > 0
        share_also_missing = self.missing[pool, self.missing[holding]].mean(axis=1)
        covers_gaps = share_also_missing <= 1 - _LEAST_COVERAGE
        if not self.is_up_to_date[holding]:
            covers_gaps &= self.is_up_to_date[pool]
        return np.flatnonzero(is_heavy & (self.is_complete[pool] | covers_gaps))

    def _without_gaps_of(self, peers: Indices, sample: _Spans) -> _Spans:
        """Drop the spans in which a peer has an unfilled gap, unless too few would be left.

        Such a gap would pass for a residual of the holding.
        """
        incomplete = peers[~self.is_complete[peers]]
        gaps_by_day = self.missing[incomplete].sum(axis=0)
        is_sound = sample.sums(gaps_by_day) == 0
        if np.count_nonzero(is_sound) < _QUOTES_PER_PEER * peers.size:
            return sample
        return sample.take(is_sound)

    def _regress(self, sample: _Spans, regressors: Floats) -> tuple[Floats, Floats]:
        """Return the slopes, and residuals of mean zero, in units of the common volatility."""
        volatility = self._volatility_over(sample)
        design = _standardized(sample.sums(regressors), volatility).T
        response = _standardized(sample.totals, volatility)
        slopes, _, rank, _ = np.linalg.lstsq(design, response, rcond=_COLLINEAR)
        residuals = response - design @ slopes
        # Residuals are smaller than errors, by what the slopes and the mean have absorbed.
        correction = np.sqrt(residuals.size / (residuals.size - rank - 1))
        return slopes, correction * (residuals - residuals.mean())

    def _match_quotes(
        self, steps: Floats, gaps: _Spans, fitted: Floats, residual_std: float
    ) -> None:
        """Adjust the steps in place, so that each gap's add up to the move across it."""
        unexplained = gaps.totals - gaps.sums(fitted)
        limit = _JUMP_STDS * residual_std * self._volatility_over(gaps)
        jumps = unexplained - unexplained.clip(-limit, limit)
        steps[gaps.days()] += gaps.spread(gaps.totals - jumps - gaps.sums(steps))
        steps[gaps.stops - 1] += jumps

    def _volatility_over(self, spans: _Spans) -> Floats:
        return np.sqrt(spans.sums(self.volatility**2))


def _common_volatility(sizes: Floats, is_quoted: Mask, votes: Floats) -> Floats:
    """Return the usual size of the voters' steps on each day, judged from the days before."""
    total_sizes = votes @ sizes
    # No step is known on a listing's first day, if all the other voters are halted.
    is_known = total_sizes > 0
    mean_sizes = total_sizes[is_known] / (votes @ is_quoted)[is_known]
    level, _ = robust_level(mean_sizes)
    known_before = np.append(0, is_known.cumsum()[:-1])
    return level[known_before]


def _standardized(steps: Floats, volatility: Floats) -> Floats:
    """Return steps over their volatility, capped so that no wild one sets a slope."""
    return (steps / volatility).clip(-FIT_CAP, FIT_CAP)


def _of_unit_size(steps: Floats) -> Floats:
    """Return steps with a mean size of 1, unless they are all zero."""
    size = abs(steps).mean()
    return steps / size if size > 0 else steps


def _recycled(values: Floats, count: int) -> Floats:
    """Repeat the values in turn, so that the latest fall on the latest missing days."""
    return values[np.arange(-count, 0) % values.size]
