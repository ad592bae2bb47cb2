"""Which rows of the table are the book's days.

The holdings vote, each with its *weight*: its money times the usual size of its moves. So a market
that holds little of the risk can neither add days to the book nor take them away.
"""

import numpy as np
import pandas as pd
from scipy import ndimage

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.book.amounts import listed

# A price that is missing or unchanged for this many rows is taken as halted.
_HALT = 5
# A price that is more rows than this behind has stopped: no market takes so long a holiday.
LONGEST_HOLIDAY = 10
# A holding's weight is that of its last year of moves, each of at most this many median moves.
_RECENT_MOVES = 250
_WEIGHT_CAP = 8.0
# The smallest holdings, which together have less than this share of the weight, have no vote.
_NEGLIGIBLE = 0.01
# A row is a day of the book if this share of the weight that is not halted moves on it.
_QUORUM = 0.25
# However young its holdings are, a book keeps this many days if any of them has so many.
_LEAST_HISTORY = 1250
# Rows closer than this belong to one day, even across a change to summer time.
_WITHIN_A_DAY = pd.Timedelta(hours=22, minutes=30)
_SELDOM = 0.05


def has_moved(steps: Floats) -> Mask:
    """Mark the steps that are neither missing nor zero."""
    return abs(steps) > 0


def halted(moved: Mask) -> Mask:
    """Mark, in each column, the rows of any run without a move that counts as a halt."""
    return ndimage.binary_opening(~moved, np.ones((_HALT, 1), bool))


def usual_sizes(steps: Floats) -> Floats:
    """Return the usual size of each column's recent moves, per row and apart from any accrual."""
    moved = has_moved(steps)
    row_numbers = moved.any(axis=1).cumsum()
    sizes = np.zeros(steps.shape[1])
    for place in np.flatnonzero(moved.sum(axis=0) > 1):
        rows = np.flatnonzero(moved[:, place])[-_RECENT_MOVES:]
        moves = steps[rows, place]
        spacing = np.median(np.diff(row_numbers[rows]))
        deviations = np.minimum(abs(moves - np.median(moves)), _WEIGHT_CAP * np.median(abs(moves)))
        sizes[place] = deviations.mean() / np.sqrt(spacing)
    return sizes


def votes_of(weights: Floats) -> Floats:
    """Return the weights, with zero for the negligible holdings."""
    rising = np.sort(weights)
    least = rising[np.argmax(rising.cumsum() >= _NEGLIGIBLE * rising.sum())]
    return np.where(weights >= least, weights, 0.0)


def book_days(moved: Mask, votes: Floats) -> Indices:
    """Return the rows on which enough of the book moves; any other row merges into the next."""
    voters = moved[:, votes > 0]
    weights = votes[votes > 0]
    rows = np.flatnonzero(voters.any(axis=1))
    moving = voters[rows]
    trading = ~halted(moving)
    return rows[moving @ weights >= _QUORUM * (trading @ weights)]


def first_day(moved: Mask, votes: Floats) -> int:
    """Return the day by which half of the weight is listed, unless that leaves too few days."""
    listings = moved.argmax(axis=0)
    median = np.quantile(listings, 0.5, weights=votes, method="inverted_cdf")
    return max(min(int(median), len(moved) - _LEAST_HISTORY), 0)


def refuse_split_days(times: pd.Index, moved: Mask, assets: pd.Index) -> None:
    """Raise if daily prices were joined on different hours, so that each day has several rows."""

    def splits_days(stamps: pd.Index) -> bool:
        close = stamps[1:] - stamps[:-1] < _WITHIN_A_DAY
        return np.count_nonzero(close) > _SELDOM * close.size

    if not isinstance(times, pd.DatetimeIndex) or not splits_days(times):
        return
    if any(splits_days(times[column]) for column in moved.T):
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
