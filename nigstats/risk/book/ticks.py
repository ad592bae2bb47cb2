"""Find bad ticks: prices that are wrong by a large factor, for one quote.

The test is narrow, so that real prices almost never meet it. Nothing is corrected.
"""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd

from nigstats._types import Floats, Indices, Mask
from nigstats.risk.book import calendar
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.market import Market

# A bad tick multiplies or divides the price by about 3 or more.
_LEAST_JUMP = np.log(2.75)
# In logs, that is over this many of the asset's median moves, which spares a penny stock.
_TIMES_USUAL = 15
# The next move undoes all but this share of it.
_MOST_LEFT = 0.2


class BadTick(NamedTuple):
    """Where a price seems to be wrong."""

    asset: Hashable
    date: str


def find(market: Market, assets: pd.Index, steps: Floats, is_needed: Mask) -> list[BadTick]:
    """Return the bad ticks of the assets that are needed, given their steps on every row."""
    # Whether the steps are log or simple returns, no jump is smaller than a fall's simple return.
    least_step = -np.expm1(-_LEAST_JUMP)
    may_have_jumped = np.fmax.reduce(abs(steps), axis=0) > least_step
    found = []
    for column in np.flatnonzero(may_have_jumped & is_needed).tolist():
        log_returns = market.log_returns(steps[:, column])
        if log_returns is None:
            continue
        rows = np.flatnonzero(calendar.has_moved(log_returns))
        jumps = _doubtful_jumps(log_returns[rows])
        found += [BadTick(assets[column], date) for date in market.dates(rows[jumps]).astype(str)]
    return found


def message(market: Market, ticks: list[BadTick]) -> str:
    """Say where the bad ticks are, and what to do."""
    places = listed(f"{tick.asset} on {tick.date}" for tick in ticks)
    wrong = "that price" if market.has_prices else "that return and any next one"
    return (
        f"The {market.name} seem to hold a bad tick: {places}. The price jumps by a factor of "
        "about 3 or more, and no later one confirms it. If it is wrong, it distorts the risk and "
        f"the scenarios, so correct {wrong}, or use NaN."
    )


def _doubtful_jumps(moves: Floats) -> Indices:
    """Return the places of the huge log returns that the next undoes, or that have no next."""
    sizes = abs(moves)
    is_jump = sizes > max(_LEAST_JUMP, _TIMES_USUAL * np.median(sizes))
    is_undone = is_jump[:-1] & (abs(moves[:-1] + moves[1:]) < _MOST_LEFT * sizes[:-1])
    ends_with_new_jump = is_jump[-1] and not is_undone[-1]
    return np.flatnonzero(np.append(is_undone, ends_with_new_jump))
