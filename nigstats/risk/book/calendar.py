"""Which rows of the table are the book's days.

The holdings vote, each with its weight: its money times the usual size of its moves. So a market
that holds little of the risk can neither add days to the book nor take them away.
"""

from functools import reduce

import numpy as np
import pandas as pd

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.book.amounts import listed
from nigstats.risk.volatility.averages import median

# A price that is missing or unchanged for this many rows is taken as halted.
_SHORTEST_HALT = 5
# A price that is more rows than this behind has stopped: no market takes so long a holiday.
LONGEST_HOLIDAY = 10
# A holding's weight comes from its last year of moves.
_RECENT_MOVES = 250
# Each counts as at most this many median moves.
_WEIGHT_CAP = 8.0
# The smallest holdings, which together have less than this share of the weight, have no vote.
_NEGLIGIBLE = 0.01
# A row is a day of the book if this share of the weight that is not halted moves on it.
_QUORUM = 0.25
# However young its holdings are, a book keeps this many days if any of them has so many.
_LEAST_HISTORY = 1250
# Rows closer than this belong to one day, even across a change to summer time.
_WITHIN_A_DAY = pd.Timedelta(hours=22, minutes=30)
# Days are split if more than this share of the rows are that close to the one before.
_MOST_CLOSE_ROWS = 0.05


def has_moved(steps: Floats) -> Mask:
    """Mark the steps that are neither missing nor zero."""
    return abs(steps) > 0


def halted(moved: Mask) -> Mask:
    """Mark, in each column, the rows of any run without a move that counts as a halt."""
    # Each slice is that of the runs' possible first rows, moved on by so many rows.
    n_first_rows = max(len(moved) - _SHORTEST_HALT + 1, 0)
    shifts = [slice(row, row + n_first_rows) for row in range(_SHORTEST_HALT)]
    starts_halt = ~reduce(np.logical_or, [moved[rows] for rows in shifts])
    is_halted = np.zeros_like(moved)
    for rows in shifts:
        is_halted[rows] |= starts_halt
    return is_halted


def usual_sizes(steps: Floats) -> Floats:
    """Return the usual size of each column's recent moves, per row and apart from any accrual."""
    moved = has_moved(steps)
    # A row on which nothing moves, such as a weekend, takes no time.
    clock = moved.any(axis=1).cumsum()
    sizes = np.zeros(steps.shape[1])
    for asset in np.flatnonzero(moved.sum(axis=0) > 1):
        rows = np.flatnonzero(moved[:, asset])[-_RECENT_MOVES:]
        moves = steps[rows, asset]
        cap = _WEIGHT_CAP * median(abs(moves))
        deviations = np.minimum(abs(moves - median(moves)), cap)
        rows_per_move = median(np.diff(clock[rows]))
        sizes[asset] = deviations.mean() / np.sqrt(rows_per_move)
    return sizes


def votes_of(weights: Floats) -> Floats:
    """Return the weights, with zero for the negligible holdings."""
    ascending = np.sort(weights)
    is_enough = ascending.cumsum() >= _NEGLIGIBLE * ascending.sum()
    least_voter = ascending[np.argmax(is_enough)]
    return np.where(weights >= least_voter, weights, 0.0)


def book_days(moved: Mask, votes: Floats) -> Indices:
    """Return the rows on which enough of the book moves; any other row merges into the next."""
    is_voter = votes > 0
    voter_moved = moved[:, is_voter]
    rows = np.flatnonzero(voter_moved.any(axis=1))
    is_moving = voter_moved[rows]
    moving_weight = is_moving @ votes[is_voter]
    trading_weight = ~halted(is_moving) @ votes[is_voter]
    return rows[has_quorum(moving_weight, trading_weight)]


def has_quorum(moving_weight: Floats, voting_weight: Floats) -> Mask:
    """Mark the rows on which enough of the weight moves."""
    return moving_weight >= _QUORUM * voting_weight


def first_day(moved: Mask, votes: Floats) -> int:
    """Return the day by which half of the weight is listed, unless that leaves too few days."""
    listing_days = moved.argmax(axis=0)
    half_listed = int(np.quantile(listing_days, 0.5, weights=votes, method="inverted_cdf"))
    latest_start = max(len(moved) - _LEAST_HISTORY, 0)
    return min(half_listed, latest_start)


def refuse_split_days(times: pd.Index, moved: Mask, assets: pd.Index) -> None:
    """Raise if daily prices were joined on different hours, so that each day has several rows."""
    if not isinstance(times, pd.DatetimeIndex) or not _several_a_day(times):
        return
    if any(_several_a_day(times[column]) for column in moved.T):
        return  # the bars themselves are shorter than a day
    by_hour = {
        times[column][-1].strftime("%H:%M"): asset
        for asset, column in zip(assets, moved.T, strict=True)
        if column.any()
    }
    raise ValueError(
        f"The assets {listed(by_hour.values())} are stamped at different hours, "
        f"{listed(by_hour)}, so each day is split over several rows. Before joining the series, "
        "give each its local dates, without time zone or hour: "
        "series.index = series.index.tz_localize(None).normalize()."
    )


def _several_a_day(times: pd.DatetimeIndex) -> bool:
    is_close = times[1:] - times[:-1] < _WITHIN_A_DAY
    return bool(np.count_nonzero(is_close) > _MOST_CLOSE_ROWS * is_close.size)
