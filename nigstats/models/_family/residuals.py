"""Quantile residuals: each value's fitted cdf, as a quantile of the standard normal law."""

import numpy as np
from scipy import special

from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.models._family.base import Family

# Beyond this log of the cdf, a value is so high that only its survival function has the digits.
_UPPER_TAIL = -1e-3
# A plot draws a residual for each observation that a censored row counts, up to this many.
_MOST_DRAWS = 1000


@np.errstate(all="ignore")
def quantile_residuals(family: Family, params: Floats, data: Data) -> Floats:
    """Return residuals that are standard normal if the model holds.

    A censored row's is drawn from that law, within the range that its limits allow, as Dunn and
    Smyth (1996) do for counts. The seed is fixed.
    """
    residuals = _normal_scores(family, params, data)
    if data.censoring is None:
        return residuals
    rows = np.flatnonzero(data.censoring)
    recorded = residuals[rows]
    other_ends = data.censoring[rows]  # an infinite end is its own normal score
    is_interval = np.isfinite(other_ends)
    if is_interval.any():
        intervals = data.take(rows[is_interval])
        at_other_ends = intervals._replace(values=intervals.values + other_ends[is_interval])
        other_ends[is_interval] = _normal_scores(family, params, at_other_ends)

    # The draws are evenly spread, so that they add no misfit of their own. They are dealt out by
    # rank, so that the order of the rows changes nothing.
    shuffled = (np.random.default_rng(0).permutation(rows.size) + 0.5) / rows.size
    shares = np.empty(rows.size)
    shares[np.argsort(recorded, kind="stable")] = shuffled
    residuals[rows] = _normal_between(recorded, other_ends, shares)
    return residuals


def weighted_quantile_residuals(
    family: Family, params: Floats, data: Data
) -> tuple[Floats, Floats]:
    """Return residuals and their weights, for a plot. A censored row is shared among its draws."""
    draws = np.where(data.censoring == 0, 1, np.minimum(data.counts, _MOST_DRAWS)).astype(np.intp)
    rows = np.arange(draws.size).repeat(draws)
    weights = (data.counts / draws)[rows]
    return quantile_residuals(family, params, data.take(rows)), weights


def _normal_scores(family: Family, params: Floats, data: Data) -> Floats:
    errors, args = family.errors_and_args(params, data)
    logcdf = family.distribution.logcdf(errors, *args)
    scores = special.ndtri_exp(logcdf)
    high = np.flatnonzero(logcdf >= _UPPER_TAIL)
    if high.size:
        errors, args = family.errors_and_args(params, data.take(high))
        scores[high] = -special.ndtri_exp(family.distribution.logsf(errors, *args))
    return scores


def _normal_between(one_end: Floats, other_end: Floats, shares: Floats) -> Floats:
    """Return the standard normal quantiles that lie these shares of the way between two ends."""
    # The work is done in the lower tail, where probabilities keep their digits.
    sign = np.where(one_end + other_end > 0, -1.0, 1.0)
    log_level = np.logaddexp(
        special.log_ndtr(sign * one_end) + np.log1p(-shares),
        special.log_ndtr(sign * other_end) + np.log(shares),
    )
    return sign * special.ndtri_exp(log_level)
