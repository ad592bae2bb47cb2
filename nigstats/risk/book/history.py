"""A return for every holding on every day of the book, and which of them are estimates."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.book import calendar, gaps, interest, stoppages, ticks
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.market import Market
from nigstats.risk.volatility.averages import FEWEST_MOVES

# The vote of one of the `_bystanders`, as a share of the least holding's. So it counts only while
# the whole book is halted.
_BYSTANDER_VOTE = 1e-6


@dataclass(frozen=True)
class History:
    """The book's days. The last axis of each array holds the holdings."""

    dates: pd.Index
    returns: Floats
    filled: Mask  # which returns are estimates
    accruals: Floats  # the interest that is expected on each day and the next; zero for most assets
    weights: Floats
    is_unknown: Mask  # a holding of zero that has too few prices; its returns are zero
    days_behind: Indices  # since each holding was last seen
    last_dates: pd.Index
    last_quotes: Floats
    n_later_rows: int  # of the table, after the book's last day
    bad_ticks: list[ticks.BadTick]  # of the assets that are needed

    @classmethod
    def from_market(cls, market: Market, holdings: pd.Series, needed: pd.Index) -> Self:
        """Complete the returns. Only a holding that is not `needed` may have too few prices."""
        assets = holdings.index
        is_needed = assets.isin(needed)
        paths = _AssetPaths.from_quotes(_quotes(market, assets, is_needed))
        quote_counts = np.isfinite(paths.quotes).sum(axis=0)
        is_cash = ~paths.moved.any(axis=0) & (quote_counts > FEWEST_MOVES)
        _refuse_unknown(market, assets[is_needed & ~is_cash & ~_moves_enough(paths.moved)])
        bad_ticks = ticks.find(market, assets, paths.steps, is_needed)

        # From here on, the holdings' columns may be followed by those of bystanders.
        paths, weights, votes, days = _elect_days(market, holdings, paths)
        in_book = slice(assets.size)
        steps, waits = paths.on_days(days, votes)
        lengths = market.lengths(steps, waits)
        moved = calendar.has_moved(steps)
        is_risky = _moves_enough(moved)
        is_unknown = ~is_risky[in_book] & ~is_cash
        _refuse_unknown(market, assets[is_needed & is_unknown])

        accrues = interest.accruing(steps, lengths)
        completed = np.zeros(steps.shape, order="F")
        completed[:, is_risky] = gaps.fill(
            steps[:, is_risky],
            lengths[:, is_risky],
            weights=weights[is_risky],
            votes=votes[is_risky],
            accrues=accrues[is_risky],
        )
        is_estimate = lengths != 1
        spanned = stoppages.days_spanned(market, days)
        for day in np.flatnonzero(spanned > 1):
            # Interest grows with time, and risk with its square root.
            completed[day] /= np.where(accrues, spanned[day], np.sqrt(spanned[day]))
            is_estimate[day] = True
        returns = market.returns(completed[:, in_book])
        filled = (is_estimate & is_risky)[:, in_book] | is_unknown

        days_behind = np.argmax(waits[::-1, in_book] > 0, axis=0)
        last_rows = days[-1 - days_behind]
        first = calendar.first_day(moved, votes)
        return cls(
            dates=market.dates(days[first:]),
            returns=returns[first:],
            filled=filled[first:],
            accruals=interest.expected(returns, accrues[in_book])[first:],
            weights=weights[in_book],
            is_unknown=is_unknown,
            days_behind=days_behind,
            last_dates=market.dates(last_rows),
            last_quotes=paths.carried[last_rows, np.arange(assets.size)],
            n_later_rows=len(paths.quotes) - 1 - int(days[-1]),
            bad_ticks=bad_ticks,
        )

    def filled_share(self) -> Floats:
        """Return the share of the book's weight whose return is an estimate, on each day."""
        return self.filled @ (self.weights / self.weights.sum())


class _AssetPaths(NamedTuple):
    """Some assets' paths on every row of the table, whether or not it is a day of the book."""

    quotes: Floats
    carried: Floats  # with each quote repeated until the next
    steps: Floats  # from the row before: 0 without a quote, and NaN until the listing
    moved: Mask

    @classmethod
    def from_quotes(cls, quotes: Floats) -> Self:
        carried = pd.DataFrame(quotes).ffill().to_numpy()
        steps = np.diff(carried, axis=0, prepend=np.nan)
        return cls(quotes, carried, steps, calendar.has_moved(steps))

    def on_days(self, days: Indices, votes: Floats) -> tuple[Floats, Indices]:
        """Return each day's step, and the days since the one before it, or 0 if it is unseen."""
        # The first day starts at the previous quote of its heaviest mover.
        leader = np.argmax(votes * self.moved[days[0]])
        start = np.flatnonzero(np.isfinite(self.quotes[: days[0], leader]))[-1]
        rows = np.append(start, days)

        steps = np.diff(self.carried[rows], axis=0)
        quotes_so_far = np.isfinite(self.quotes).cumsum(axis=0)[rows]
        is_quoted = np.diff(quotes_so_far, axis=0) > 0
        is_listed = np.isfinite(steps)
        is_seen = is_quoted & is_listed & ~calendar.halted(calendar.has_moved(steps))
        if is_seen.all():
            return steps, is_seen.astype(np.intp)
        # A step reaches back to the last day that was seen, but not beyond the listing.
        day_numbers = np.arange(1, rows.size)[:, None]
        last_seen = np.maximum.accumulate(np.where(is_seen | ~is_listed, day_numbers, 0), axis=0)
        return steps, np.where(is_seen, np.diff(last_seen, axis=0, prepend=0), 0)


def _quotes(market: Market, assets: pd.Index, is_needed: Mask) -> Floats:
    needed = market.paths(assets[is_needed])
    if is_needed.all():
        return needed
    quotes = np.empty((len(needed), assets.size))
    quotes[:, is_needed] = needed
    quotes[:, ~is_needed] = market.optional_paths(assets[~is_needed])
    return quotes


def _elect_days(
    market: Market, holdings: pd.Series, paths: _AssetPaths
) -> tuple[_AssetPaths, Floats, Floats, Indices]:
    """Return the paths, weights and votes, with those of any bystanders, and the book's days."""
    weights = _weights(market, holdings, paths.steps)
    votes = calendar.votes_of(weights)
    is_voter = votes > 0
    voters = holdings.index[is_voter]
    days = calendar.book_days(paths.moved, votes)
    if not days.size:
        _refuse_unknown(market, voters)
    calendar.refuse_split_days(market.dates(days), paths.moved[days][:, is_voter], voters)

    days = stoppages.with_late_days(market, days, paths.quotes, paths.moved, votes)

    bystanders, added_days = _bystanders(market, voters, days, n_rows=len(paths.quotes))
    if added_days.size:
        paths = _AssetPaths.from_quotes(np.hstack([paths.quotes, bystanders]))
        slight_votes = np.full(bystanders.shape[1], _BYSTANDER_VOTE * votes[is_voter].min())
        weights = np.append(weights, slight_votes)
        votes = np.append(votes, slight_votes)
        days = np.union1d(days, added_days)
    return paths, weights, votes, days


def _weights(market: Market, holdings: pd.Series, steps: Floats) -> Floats:
    """Return each holding's money times the usual size of its moves."""
    money = abs(holdings.to_numpy())
    held = money > 0
    weights = np.zeros(money.size)
    weights[held] = money[held] * calendar.usual_sizes(steps[:, held])
    if not weights.any():
        raise ValueError(
            f"The {market.name} of {listed(holdings.index[held])} are constant, so the book has "
            "no risk. Add a holding that moves."
        )
    return weights


def _bystanders(
    market: Market, voters: pd.Index, days: Indices, n_rows: int
) -> tuple[Floats, Indices]:
    """Return the quotes of any columns that traded while all the voters stopped, and their days.

    They are the only news of the market from then, whether they are held or not.
    """
    nothing = np.empty((n_rows, 0)), np.empty(0, np.intp)
    stopped = stoppages.find(days, n_rows)
    if not stopped:
        return nothing
    columns = market.numeric_columns().columns
    quotes = market.optional_paths(columns[~columns.isin(voters)])
    moved = _AssetPaths.from_quotes(quotes).moved
    went_on = moved[np.concatenate(stopped)].sum(axis=0) > calendar.LONGEST_HOLIDAY
    overlaps = _moves_enough(moved[days])
    is_bystander = went_on & overlaps
    if not is_bystander.any():
        return nothing
    added_days = stoppages.days_within(market, days, stopped, moved[:, is_bystander])
    return quotes[:, is_bystander], added_days


def _moves_enough(moved: Mask) -> Mask:
    return moved.sum(axis=0) >= FEWEST_MOVES


def _refuse_unknown(market: Market, unknown: pd.Index) -> None:
    if len(unknown):
        raise ValueError(
            f"There are too few {market.name} for {listed(unknown)}: an estimate needs "
            f"{FEWEST_MOVES} moves on the book's dates. Use a similar asset as a proxy, as with "
            f"{market.name}[{unknown.tolist()[0]!r}] = {market.name}['similar asset'], or pass a "
            "longer history."
        )
