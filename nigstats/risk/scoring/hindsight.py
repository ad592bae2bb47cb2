"""Tell forecasts that have seen the return that they are said to forecast.

An honest value at risk rises after a large move. One that is dated a row early rises *with* it.
"""

import numpy as np
from scipy import stats

from nigstats._types import Floats

# On the days when a true model's forecast rises, the move's size over the forecast has a mean rank
# of 1/2. A forecast is suspect if its mean rank is above this figure, and also so many standard
# errors above 1/2.
_SUSPECT_RANK = 0.7
_SUSPECT_ERRORS = 4.0


def has_seen_own_day(returns: Floats, var: Floats) -> bool:
    """Tell whether the value at risk rises mostly on the very days of large moves."""
    usable = (var > 0) & (abs(returns) > 0)
    sizes = abs(returns[usable]) / var[usable]
    rises = np.maximum(np.diff(np.log(var[usable])), 0.0)
    if not rises.any():
        return False
    weights = rises / rises.sum()
    ranks = (stats.rankdata(sizes) - 0.5) / sizes.size
    on_the_day = weights @ ranks[1:]
    # Large moves cluster, so a slow but honest forecast also rises on wild days, after wilder ones.
    day_before = weights @ ranks[:-1]
    standard_error = np.sqrt(weights @ weights / 12)  # a uniform rank has the variance 1/12
    highest_honest = max(_SUSPECT_RANK, 0.5 + _SUSPECT_ERRORS * standard_error, day_before)
    return bool(on_the_day > highest_honest)
