"""What becomes of the rows on which the vote finds no day, because prices are lacking.

- If the main holdings' last prices are late, the holdings that do have prices supply the days.
- In a *stoppage*, no voter trades for many days. Any other columns that go on, the *bystanders*,
  then supply the days, and the news from which the holdings are filled.
- A stoppage without bystanders leaves one step across many days, which must be shrunk to one's.
"""

import numpy as np

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.book import calendar
from nigstats.risk.book.calendar import LONGEST_HOLIDAY
from nigstats.risk.book.market import Market

# A late day needs this share of the weight to move. With less, the day would be nearly all guessed,
# and one small price could shift the risk by a quarter.
_LEAST_NEWS = 0.05
# A weekday is one of the book's if this share of its recent rows are days. That is above the 5/7
# which stocks have of undated rows beside a coin.
_NEARLY_ALWAYS = 0.75
_RECENT_ROWS = 500
_WEEKDAYS = 7
# From the day before the longest holiday to the day after it.
_LONGEST_SPACING = LONGEST_HOLIDAY + 1
# The same in days of the calendar. So no night or weekend is a stoppage, however short the bars.
_LONGEST_CLOSURE = 15


def with_late_days(
    market: Market, days: Indices, quotes: Floats, moved: Mask, votes: Floats
) -> Indices:
    """Add the last rows that are days by the vote of those holdings which have a quote."""
    rows = np.arange(days[-1] + 1, len(quotes))
    if not rows.size:
        return days
    moving_weight = moved[rows] @ votes
    quoted_weight = np.isfinite(quotes[rows]) @ votes
    has_news = moving_weight >= _LEAST_NEWS * votes.sum()
    rows = rows[has_news & calendar.has_quorum(moving_weight, quoted_weight)]
    # Rows that only a negligible holding brings must not count against a weekday.
    is_usual = _usual_weekdays(market, days, counted=moved @ votes > 0)
    return np.append(days, rows[is_usual[_weekdays(market, rows)]])


def find(days: Indices, n_rows: int) -> list[range]:
    """Return the rows of each stoppage, be it between two days or after the last."""
    bounds = np.append(days, n_rows)
    is_long = _is_stoppage(np.diff(bounds))
    return [range(bounds[day] + 1, bounds[day + 1]) for day in np.flatnonzero(is_long)]


def days_within(market: Market, days: Indices, stoppages: list[range], moved: Mask) -> Indices:
    """Return the days that bystanders, which `moved` so, supply at the book's own frequency."""
    their_days = calendar.book_days(moved, votes=np.ones(moved.shape[1]))
    is_usual = _usual_weekdays(market, days, counted=np.ones(len(moved), bool))
    spacing = int(np.median(np.diff(days)))
    added = np.empty(0, np.intp)
    for stoppage in stoppages:
        rows = their_days[(their_days >= stoppage.start) & (their_days < stoppage.stop)]
        if is_usual.any():
            rows = rows[is_usual[_weekdays(market, rows)]]
        else:
            # As for a monthly fund: take the first row of each such period.
            whole_periods = (rows - stoppage.start + 1) // spacing
            periods, first_rows = np.unique(whole_periods, return_index=True)
            rows = rows[first_rows[periods > 0]]
        if rows.size > LONGEST_HOLIDAY:
            added = np.append(added, rows)
    return added


def days_spanned(market: Market, days: Indices) -> Floats:
    """Return how many usual days each day stands for: 1, unless it ends a stoppage."""
    times = market.times(days)
    if times is None:
        spacings = np.diff(days)
        is_long = _is_stoppage(spacings)
    else:
        spacings = np.diff(times.to_numpy()) / np.timedelta64(1, "D")
        is_long = _is_stoppage(spacings, longest_closure=_LONGEST_CLOSURE)
    spanned = np.ones(days.size)
    if is_long.any():
        spanned[1:][is_long] = spacings[is_long] / spacings[~is_long].mean()
    return spanned


def _is_stoppage(spacings: Floats | Indices, longest_closure: int = _LONGEST_SPACING) -> Mask:
    """Mark the spacings of days that are long, both in themselves and beside the usual one."""
    is_long = spacings > longest_closure
    if is_long.any():
        is_long &= spacings > _LONGEST_SPACING * np.median(spacings)
    return is_long


def _usual_weekdays(market: Market, days: Indices, counted: Mask) -> Mask:
    """Mark the weekdays whose `counted` rows are nearly always days, outside the stoppages."""
    spacings = np.diff(days)
    rows = np.arange(days[0] + 1, days[-1] + 1)
    is_stopped = np.repeat(_is_stoppage(spacings), spacings)
    rows = rows[counted[rows] & ~is_stopped][-_RECENT_ROWS:]
    weekdays = _weekdays(market, rows)
    n_rows = np.bincount(weekdays, minlength=_WEEKDAYS)
    n_days = np.bincount(weekdays[np.isin(rows, days)], minlength=_WEEKDAYS)
    return n_days > _NEARLY_ALWAYS * n_rows


def _weekdays(market: Market, rows: Indices) -> Indices:
    """Return each row's weekday. Rows without dates all count as the same one."""
    times = market.times(rows)
    return np.zeros(rows.size, np.intp) if times is None else times.day_of_week.to_numpy(np.intp)
