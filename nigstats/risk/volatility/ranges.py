"""What the range of each period's prices says about the next period's volatility.

A range, such as log(high / low), measures its own period's volatility far better than the size of
one return does. Its unit does not matter, since it is first put on the scale of the returns.
"""

import warnings

import numpy as np
import pandas as pd
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._types import Floats, Mask
from nigstats.risk.volatility.averages import (
    FEWEST_MOVES,
    LONG_RUN,
    blended_mean,
    robust_level,
    trailing_mean,
)

# The blend of mean ranges over about two years, a month and three days.
_WEIGHT_BY_DECAY = {LONG_RUN: 0.10, 0.96: 0.35, 0.7: 0.55}
# The log of the latest range over the level is kept within plus or minus this.
_LOG_RATIO_CAP = 1.0
# Ranges are a row early if they go with the next return's size by this much more than with their
# own, in correlation, and by this many standard errors.
_EARLY_MARGIN = 0.15
_EARLY_ERRORS = 4.0


def range_covariates(ranges: Floats, sizes: Floats, level: Floats) -> Floats:
    """Return the logs of the latest range and of a blend of ranges, each over the level.

    `sizes` are those of the moves, and `level` their usual size before each move and the next. Both
    covariates are zero until enough ranges have been seen, so a series with none is not affected.
    """
    covariates = np.zeros((2, level.size))
    rows = np.flatnonzero(_is_usable(ranges))
    if rows.size <= FEWEST_MOVES:
        return covariates

    _, capped = robust_level(ranges[rows])
    as_sizes = capped / trailing_mean(capped, LONG_RUN) * trailing_mean(sizes[rows], LONG_RUN)
    # A move's own size stands in for a range that is missing, or whose unit is not yet known.
    measures = sizes.copy()
    measures[rows[FEWEST_MOVES:]] = as_sizes[FEWEST_MOVES:]
    blend = blended_mean(measures, _WEIGHT_BY_DECAY)

    # Each row's range serves the move after it.
    covariates[0, 1:] = np.log(measures / level[1:]).clip(-_LOG_RATIO_CAP, _LOG_RATIO_CAP)
    covariates[1, 1:] = np.log(blend / level[1:])
    covariates[:, : rows[FEWEST_MOVES] + 1] = 0.0
    return covariates


def _is_usable(ranges: Floats) -> Mask:
    """Mark the real ranges. Price files fill a missing high with the low, or a low with zero."""
    return (ranges > 0) & np.isfinite(ranges)


def check_ranges(ranges: pd.DataFrame, returns: pd.DataFrame) -> None:
    """Raise unless these can be ranges, and warn if they are dated a row early."""
    values = ranges.to_numpy()
    negatives = np.count_nonzero(values < 0)
    if negatives:
        raise ValueError(
            f"ranges holds {negatives} negative values. Pass np.log(high / low), with NaN for any "
            "row whose high is below its low."
        )
    sizes = abs(returns.to_numpy())
    if not np.any(_is_usable(values) & ~np.isnan(sizes)):
        raise ValueError(
            "ranges has no positive value on any date of the returns. Give both the same kind of "
            "index, with the same time zone and hour."
        )
    if any(_is_early(values[:, series], sizes[:, series]) for series in range(sizes.shape[1])):
        warnings.warn(
            "The ranges go with the next row's return more than with their own, as if they had "
            "been shifted. Forecasts that see them are too good. Give each range its own date.",
            EstimationWarning,
            stacklevel=4,
        )


def _is_early(ranges: Floats, sizes: Floats) -> bool:
    """Tell whether the ranges go with the next return's size clearly more than with their own."""
    table = np.array([ranges[:-1], sizes[:-1], sizes[1:]])
    table = table[:, _is_usable(table).all(axis=0)]
    count = table.shape[1]
    if count <= FEWEST_MOVES:
        return False
    with np.errstate(invalid="ignore"):  # constant ranges have no correlation
        _, with_own, with_next = np.corrcoef(np.log(table))[0]
    standard_error = np.sqrt(2 / count)
    return bool(with_next - with_own > max(_EARLY_MARGIN, _EARLY_ERRORS * standard_error))
