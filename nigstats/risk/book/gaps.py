"""Estimate the returns that a holding lacks, from those of the others.

A missing return is its regression on the other holdings, plus one of the holding's own residuals;
without the residual, a gap would look calm. Where a gap has ended, its estimates add up to the
move that was seen across it.
"""

from typing import NamedTuple, Self

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.averages import FIT_CAP, robust_level

# A holding is regressed on its last two years of quotes.
_SAMPLE = 500
# It gets one peer for every so many quotes, up to a limit.
_QUOTES_PER_PEER = 30
_MOST_PEERS = 5
# Peers are sought among this many of the heaviest holdings, which keeps the time linear.
_POOL = 500
# A peer has at least this share of the holding's weight, so no small holding moves a large one.
_LIGHTEST_PEER = 0.01
# A peer whose own gaps are not yet filled must have traded on this share of the missing days.
_COVERAGE = 0.75
# Regressors that differ by less than this share of their size count as one.
_COLLINEAR = 1e-3
# What the others leave unexplained of a gap's move is spread over its days, up to this many
# standard deviations. Any more is a jump, and stays on the day on which it was seen.
_JUMP = 4.0


class Spans(NamedTuple):
    """The stretches of days from one quote of a holding to the next."""

    lengths: Indices
    stops: Indices  # the day after each
    totals: Floats

    @classmethod
    def of(cls, steps: Floats, lengths: Indices) -> Self:
        """Collect those of one holding, from the days on which they end."""
        ends = np.flatnonzero(lengths)
        return cls(lengths[ends], ends + 1, steps[ends])

    def take(self, which: Mask | slice) -> Self:
        """Return some of them."""
        return type(self)(self.lengths[which], self.stops[which], self.totals[which])

    def days(self) -> Indices:
        """Return all the days that they cover."""
        skipped = self.stops - self.lengths.cumsum()
        return np.arange(self.lengths.sum()) + skipped.repeat(self.lengths)

    def sums(self, values: Floats) -> Floats:
        """Sum daily values over each span, along their last axis."""
        firsts = self.lengths.cumsum() - self.lengths
        return np.add.reduceat(values[..., self.days()], firsts, axis=-1)

    def evenly(self, amounts: Floats) -> Floats:
        """Spread an amount over the days of each span."""
        return (amounts / self.lengths).repeat(self.lengths)


def fill(steps: Floats, lengths: Indices, weights: Floats, votes: Floats, accrues: Mask) -> Floats:
    """Return a step for every day and holding.

    `lengths` has the number of days that each given step covers, and 0 where there is none.
    """
    missing = lengths != 1
    if not missing.any():
        return steps
    heaviest = np.argsort(-weights, kind="stable")
    panel = _Panel(steps.T[heaviest], lengths.T[heaviest], weights[heaviest], votes[heaviest])
    # Voters go first, and among them the best observed, since the later lean on the earlier.
    order = np.lexsort((panel.missing.sum(axis=1), panel.weights == 0, panel.votes == 0))
    for holding in order:
        panel.finish(holding, accrues=accrues[heaviest[holding]])
    estimates = (panel.steps * panel.sizes[:, None])[np.argsort(heaviest)]
    return np.where(missing, estimates.T, steps)


class _Panel:
    """The holdings' steps while they are filled: a row each, heaviest first, of mean size 1."""

    def __init__(self, steps: Floats, lengths: Indices, weights: Floats, votes: Floats) -> None:
        self.weights = weights
        self.votes = votes
        self.missing = lengths != 1
        self.finished = ~self.missing.any(axis=1)
        quoted = lengths > 0
        self.is_current = quoted[:, -1]
        daily_sizes = np.where(quoted, abs(steps), 0.0) / np.sqrt(np.maximum(lengths, 1))
        self.sizes = daily_sizes.sum(axis=1) / quoted.sum(axis=1)
        self.volatility = _common_volatility(daily_sizes / self.sizes[:, None], quoted, votes)

        self.steps = np.where(self.missing, 0.0, steps / self.sizes[:, None])
        self.spans: dict[int, Spans] = {}
        for holding in np.flatnonzero(~self.finished).tolist():
            spans = Spans.of(steps[holding] / self.sizes[holding], lengths[holding])
            self.steps[holding, spans.days()] = spans.evenly(spans.totals)
            self.spans[holding] = spans
        self.shocks = _scaled(self.steps, self.volatility)
        # The voters that are finished, as one series.
        self.market = np.zeros(self.volatility.size)

    def finish(self, holding: int, *, accrues: bool) -> None:
        """Fill any gaps of a holding, and offer it to the later ones."""
        if not self.finished[holding]:
            if accrues:
                self._repeat_interest(holding)
            else:
                self._fill(holding)
            self.shocks[holding] = _scaled(self.steps[holding], self.volatility)
            self.finished[holding] = True
        self.market += self.votes[holding] / self.votes.max() * self.steps[holding]

    def _repeat_interest(self, holding: int) -> None:
        """Fill a deposit with its own steps, which follow neither the market nor its volatility."""
        spans = self.spans[holding]
        sample = spans.take(slice(-_SAMPLE, None))
        days = np.flatnonzero(self.missing[holding])
        steps = self.steps[holding]
        steps[days] = _replayed(sample.totals / sample.lengths, days.size)
        steps[spans.days()] += spans.evenly(spans.totals - spans.sums(steps))

    def _fill(self, holding: int) -> None:
        spans = self.spans[holding]
        sample = spans.take(slice(-_SAMPLE, None))
        peers = self._peers(holding, sample)
        # Until a peer is finished, its own gaps would pass for residuals of this holding.
        is_sound = sample.sums(self.missing[peers[~self.finished[peers]]].sum(axis=0)) == 0
        if np.count_nonzero(is_sound) >= _QUOTES_PER_PEER * peers.size:
            sample = sample.take(is_sound)
        market = self.market / (abs(self.market).mean() or 1.0)
        regressors = np.vstack([market, self.steps[peers]])
        slopes, residuals = self._regress(sample, regressors)

        days = np.flatnonzero(self.missing[holding])
        fitted = self.volatility * (slopes @ _scaled(regressors, self.volatility))
        noise = self.volatility[days] * _replayed(residuals, days.size)
        self.steps[holding, days] = fitted[days] + noise
        closed = spans.take(spans.lengths > 1)
        if closed.lengths.size:
            self._tie_to_quotes(self.steps[holding], closed, fitted, residuals.std())

    def _peers(self, holding: int, sample: Spans) -> Indices:
        """Return the holdings that move most with this one, of those that can speak for it."""
        pool = slice(_POOL)
        allowed = self.weights[pool] >= _LIGHTEST_PEER * self.weights[holding]
        if self.votes[holding]:
            allowed &= self.votes[pool] > 0
        informed = self.missing[pool, self.missing[holding]].mean(axis=1) <= 1 - _COVERAGE
        if not self.is_current[holding]:
            informed &= self.is_current[pool]
        candidates = np.flatnonzero(allowed & (self.finished[pool] | informed))

        days = slice(sample.stops[0] - sample.lengths[0], sample.stops[-1])
        shocks = self.shocks[pool, days]
        norms = np.sqrt(np.vecdot(shocks, shocks))
        closeness = abs(shocks @ self.shocks[holding, days]) / np.where(norms > 0, norms, np.inf)
        count = np.clip(sample.lengths.size // _QUOTES_PER_PEER, 1, _MOST_PEERS)
        return candidates[np.argsort(-closeness[candidates], kind="stable")[:count]]

    def _regress(self, sample: Spans, regressors: Floats) -> tuple[Floats, Floats]:
        """Return the slopes, and residuals of mean zero, in units of the common volatility."""
        scale = np.sqrt(sample.sums(self.volatility**2))
        design = _scaled(sample.sums(regressors), scale).T
        response = _scaled(sample.totals, scale)
        slopes, _, rank, _ = np.linalg.lstsq(design, response, rcond=_COLLINEAR)
        residuals = response - design @ slopes
        # Residuals are smaller than errors, by what the slopes and the mean have absorbed.
        correction = np.sqrt(residuals.size / (residuals.size - rank - 1))
        return slopes, correction * (residuals - residuals.mean())

    def _tie_to_quotes(self, steps: Floats, gaps: Spans, fitted: Floats, spread: float) -> None:
        """Adjust the steps in place, so that each gap's add up to the move across it."""
        unexplained = gaps.totals - gaps.sums(fitted)
        usual = _JUMP * spread * np.sqrt(gaps.sums(self.volatility**2))
        jumps = unexplained - unexplained.clip(-usual, usual)
        steps[gaps.days()] += gaps.evenly(gaps.totals - jumps - gaps.sums(steps))
        steps[gaps.stops - 1] += jumps


def _scaled(steps: Floats, scale: Floats) -> Floats:
    return (steps / scale).clip(-FIT_CAP, FIT_CAP)


def _common_volatility(sizes: Floats, quoted: Mask, votes: Floats) -> Floats:
    """Return the level of the voters' mean step, on each day."""
    total = votes @ sizes
    # No step is known on a listing's first day, if all the other voters are halted.
    known = total > 0
    level, _ = robust_level(total[known] / (votes @ quoted)[known])
    return level[np.append(0, known.cumsum()[:-1])]


def _replayed(values: Floats, count: int) -> Floats:
    """Repeat the values in turn, so that the latest fall on the latest missing days."""
    return values[np.arange(-count, 0) % values.size]
