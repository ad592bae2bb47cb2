"""The law that an estimate's error, over its standard error, is referred to."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nigstats._data import checks
from nigstats._types import Floats, Mask

# An estimate that is nearly 0 would have an endless interval in the log. So beyond this reach in
# the log, the upper end grows only in proportion to the error.
_LONGEST_LOG_REACH = 3.0


class Reference(NamedTuple):
    """Student's t times a factor, or with infinite degrees of freedom the normal law."""

    df: float = np.inf
    # The normal model's errors have the divisor n, where Student's statistic has n - p.
    factor: float = 1.0
    # The number of observations, if they are taken as independent draws from the fitted law. The
    # normal and exponential models then have exact intervals.
    exact_nobs: int | None = None

    def critical(self, alpha: float) -> float:
        """Return the half-width of a 1 - alpha interval, in standard errors."""
        tail = checks.significance(alpha) / 2
        quantile = special.ndtri(tail) if np.isinf(self.df) else special.stdtrit(self.df, tail)
        return float(-quantile * self.factor)

    def pvalues(self, statistics: Floats) -> Floats:
        """Return two-sided p-values."""
        lower = -abs(statistics) / self.factor
        return 2 * (special.ndtr(lower) if np.isinf(self.df) else special.stdtr(self.df, lower))


@np.errstate(all="ignore")
def intervals(estimates: Floats, reach: Floats, positive: Mask | bool = False) -> Floats:
    """Return the ends of intervals along a new last axis, given their half-widths.

    The error of a positive parameter grows with its estimate, so a symmetric interval would lie
    too low. Its interval is symmetric in the log instead.
    """
    log_reach = reach / estimates
    lower = np.where(positive, estimates * np.exp(-log_reach), estimates - reach)
    stretch = special.exprel(np.minimum(log_reach, _LONGEST_LOG_REACH))
    upper = estimates + np.where(positive, stretch, 1.0) * reach
    return np.stack([lower, upper], axis=-1)


@np.errstate(all="ignore")
def root_intervals(estimates: Floats, reach: Floats) -> Floats:
    """Return intervals that are symmetric in the square root, which suits alpha.

    Its estimate is too high if a sample misses the wildest days, so the log would lean too far up.
    """
    roots = np.sqrt(estimates)
    root_reach = reach / (2 * roots)
    return np.stack([np.maximum(roots - root_reach, 0.0), roots + root_reach], axis=-1) ** 2


def chi_square_tail(statistic: float, df: float, df_denom: float = np.inf) -> float:
    """Return the p-value of a chi-square statistic whose variance has `df_denom` of freedom."""
    if np.isinf(df_denom):
        return float(special.chdtrc(df, statistic))
    return float(special.fdtrc(df, df_denom, statistic / df))
