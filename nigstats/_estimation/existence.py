"""Whether an estimate exists, and what to tell the user when it does not."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from nigstats._estimation import starts
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import Data, Sample
from nigstats._types import Floats, Indices, Mask, Real

# Residuals this small against the data are the rounding errors of an exact fit.
_ROUNDING = 1e-14
# Any p points lie on a plane of p regressors, and are a tie for the law to collapse on. A tie of a
# third of the values is enough for that, unless a or the scale is fixed.
_ROWS_PER_COEFFICIENT = 3
# A search that ends with some row's std below this share of the typical one has run off.
COLLAPSED = 1e-9
# A direction of a design is not seen if the rows that were seen hold less than this share of it.
_UNSEEN = 1e-10


class Status(IntEnum):
    """How the fit of one sample ended. Fast paths give NumPy the `value`, a plain int."""

    OK = 0
    NOT_CONVERGED = 1
    TOO_FEW = 2
    CONSTANT = 3
    TIES = 4
    TIES_AT_END = 5
    ONE_INTERVAL = 6
    NO_MOMENTS = 7
    COLLINEAR = 8
    SCALE_COLLAPSES = 9
    SKEW_DIVERGES = 10
    RESTS_ON_LIMITS = 11
    STD_DIVERGES = 12

    @property
    def ran_off(self) -> bool:
        """Whether a search was made, and ended at laws that are beyond all reason."""
        return self in (Status.SCALE_COLLAPSES, Status.SKEW_DIVERGES, Status.STD_DIVERGES)

    @property
    def reason(self) -> str:
        """A few words for a table."""
        reason, _ = _TEXTS[self]
        return reason

    @property
    def explanation(self) -> str:
        """The cause and the remedy, for an error message."""
        _, explanation = _TEXTS[self]
        return explanation


_UNBOUNDED = "so the likelihood is unbounded and no estimate exists"
_TEXTS = {
    Status.OK: ("", ""),
    Status.NOT_CONVERGED: (
        "not converged",
        "The search did not reach a maximum. Look for values that are many orders of magnitude "
        "out of line, and for fixed parameters that do not suit the data's units.",
    ),
    Status.TOO_FEW: (
        "too few observations",
        f"There are too few observations, {_UNBOUNDED}. An NIG fit needs more than three for "
        "each coefficient of the mean, and in practice some dozens.",
    ),
    Status.CONSTANT: (
        "constant data",
        f"The data are constant, or an exact function of the regressors, {_UNBOUNDED}. "
        "Check that the right column was passed.",
    ),
    Status.TIES: (
        "half of the values are tied",
        f"At least half of the values are tied, or fitted exactly, {_UNBOUNDED}. Drop stale "
        "prices and other repeated values, or use returns over a longer period. If the values stop "
        "at a limit, mark them with censored=.",
    ),
    Status.TIES_AT_END: (
        "a third of the values are tied at an end",
        f"At least a third of the values are tied at the minimum or the maximum, {_UNBOUNDED}. "
        "If they are capped, mark them with a model's censored= (-1 at a lower limit, 1 at an "
        "upper one), or pass scipy.stats.CensoredData; else drop them.",
    ),
    Status.ONE_INTERVAL: (
        "all values are censored alike",
        "Every value is censored, and one point lies in all of their intervals, so no estimate "
        "exists. The data must hold exact values, or intervals that lie apart.",
    ),
    Status.NO_MOMENTS: (
        "no law has these moments",
        "No NIG law has the sample's moments: that needs 3 * excess kurtosis > 5 * skewness**2, "
        "and any fixed parameters to suit them. Use maximum likelihood, the default method.",
    ),
    Status.COLLINEAR: (
        "collinear regressors",
        "The regressors are collinear on the rows in use. Drop one of them.",
    ),
    Status.SCALE_COLLAPSES: (
        "the scale collapses",
        "The scale's design (exog_scale, or an exponential model's exog) can single out rows that "
        f"are tied or fitted exactly, {_UNBOUNDED}. Drop those rows, or that column.",
    ),
    Status.RESTS_ON_LIMITS: (
        "a coefficient rests on censored rows",
        "The regressors are collinear on the rows that were seen, as a dummy is whose rows are all "
        "censored. Limits alone cannot settle its coefficient. Drop that column, or merge its "
        "group with another.",
    ),
    Status.STD_DIVERGES: (
        "the std diverges",
        "The likelihood rises as the censored tails grow too heavy for the law to have a std, so "
        "regressions of the std and of the skewness have no estimate. Drop exog_scale and "
        "exog_skew, or use a longer sample.",
    ),
    Status.SKEW_DIVERGES: (
        "the skew diverges",
        "exog_skew can single out rows whose skewness grows without bound, so no estimate exists. "
        "Look for wild values; else drop a column of the skew's design, or use a longer sample.",
    ),
}


def check(
    likelihood: Likelihood, data: Data, quantiles: Floats, fixed: Mapping[str, float]
) -> Indices:
    """Find the samples whose likelihood is unbounded, given their residuals' `quantile_grid`."""
    sample = likelihood.sample
    is_regression = data.mean is not None
    status = np.zeros(len(data.values), np.intp)

    is_censored = data.censoring is not None

    # Ties are sought in the values themselves, which a regression can fit if it has a constant.
    if is_regression or is_censored:
        may_be_tied: Real = np.full(len(status), sample.design.has_constant)
    else:  # a large tie shows as three equal quantiles
        may_be_tied = ~(quantiles[:, 2:] > quantiles[:, :-2]).all(axis=1)
    if is_censored:
        may_be_tied &= sample.seen_total > 0
    any_tied = may_be_tied.any()
    if any_tied:
        suspects = data._replace(values=data.values[may_be_tied])
        status[may_be_tied] = _status_of_ties(suspects, sample.take(may_be_tied), fixed)
    if is_regression or any_tied:
        status[exactly_fitted(sample, data)] = Status.CONSTANT

    counted = sample.total
    if is_censored and is_regression:
        status[rests_on_limits(likelihood)] = Status.RESTS_ON_LIMITS
        counted = sample.seen_total
    if is_regression:
        status[lost_a_column(likelihood)] = Status.COLLINEAR
    rows_each = _ROWS_PER_COEFFICIENT if _can_collapse(fixed) else 1
    status[counted <= sample.design.width * rows_each] = Status.TOO_FEW
    if is_censored:
        status[all_overlap(sample, data)] = Status.ONE_INTERVAL
    return status


def lost_a_column(likelihood: Likelihood) -> Mask:
    """Mark the samples whose weights leave some design collinear."""
    marked = np.zeros(len(likelihood.sample.total), bool)
    for columns, _ in likelihood.layout.predictors:
        # Only a sample with weights of its own has columns of its own, which may be NaN.
        if columns is not None and len(columns) > 1:
            marked |= np.isnan(columns[:, :, 0]).any(axis=1)
    return marked


def rests_on_limits(likelihood: Likelihood) -> Mask:
    """Mark the samples in which some coefficient touches no row that is bounded on both sides."""
    sample = likelihood.sample
    assert sample.censoring is not None
    weights = np.ones(sample.values.shape) if sample.weights is None else sample.weights
    shares = np.where(np.isfinite(sample.censoring), weights, 0.0) / sample.total[:, None]
    marked = np.zeros(len(shares), bool)
    for columns, _ in likelihood.layout.predictors:
        if columns is not None and columns.size:
            gram = (columns * shares[:, None]) @ columns.mT  # the identity, were all rows bounded
            marked |= np.linalg.eigvalsh(np.nan_to_num(gram))[:, 0] < _UNSEEN
    return marked


def all_overlap(sample: Sample, data: Data, spike: float | None = None) -> Mask:
    """Mark the samples without a seen value whose intervals all hold one point, or this one."""
    lows, highs = data.bounds()
    is_used = True if sample.weights is None else sample.weights > 0
    highest_low = np.max(lows, axis=1, where=is_used, initial=-np.inf)
    lowest_high = np.min(highs, axis=1, where=is_used, initial=np.inf)
    if spike is None:
        return (sample.seen_total == 0) & (highest_low <= lowest_high)
    return (sample.seen_total == 0) & (highest_low <= spike) & (spike <= lowest_high)


def _can_collapse(fixed: Mapping[str, float]) -> bool:
    """Tell whether the law is free to become a spike with a heavy tail."""
    return "a" not in fixed and "scale" not in fixed


def _status_of_ties(data: Data, sample: Sample, fixed: Mapping[str, float]) -> Indices:
    """Judge a collapse on each value that could hold a large enough tie.

    It costs nothing in a censored row whose limits allow that value.
    """
    # A third at either end includes an extreme, and a half anywhere a neighbour of the median.
    places = [0, starts.MEDIAN - 1, starts.MEDIAN + 1, -1]
    spikes = starts.quantile_grid(data.values, sample.seen_weights)[:, places, None]
    if "loc" in fixed:
        spikes = np.full_like(spikes, fixed["loc"])

    def count(is_counted: Mask, weights: Floats | None) -> Real:
        if weights is None:
            return is_counted.sum(axis=2)
        return np.vecdot(is_counted, weights[:, None])

    lows, highs = data.bounds()
    at = count(data.values[:, None] == spikes, sample.seen_weights)
    above = count(lows[:, None] > spikes, sample.weights)
    below = count(highs[:, None] < spikes, sample.weights)
    return _first_fault(_collapse(at, above, below, fixed))


def _collapse(at: Real, above: Real, below: Real, fixed: Mapping[str, float]) -> Indices:
    """Judge a law that collapses on a value, given the counts at, above and below that value.

    As the scale goes to 0, each value at the spike gains -log(scale). Each other value loses as
    much in a Cauchy tail, or half as much in the single tail of a Levy law.
    """
    status = np.zeros(at.shape, np.intp)
    others = above + below
    if _can_collapse(fixed):
        b = fixed.get("b")
        # The Levy limit needs the full skew, towards the other values.
        if "alpha" not in fixed and "beta" not in fixed and b != 0:
            is_lowest = (below == 0) & (b is None or b > 0)
            is_highest = (above == 0) & (b is None or b < 0)
            status[(is_lowest | is_highest) & (2 * at >= others)] = Status.TIES_AT_END
        # The Cauchy limit needs a, and so b, to vanish.
        if b is None or b == 0:
            status[at >= others] = Status.TIES
    status[others == 0] = Status.CONSTANT
    return status


def exactly_fitted(sample: Sample, data: Data) -> Mask:
    """Mark the samples whose least-squares residuals are nothing but rounding."""
    values = data.values if data.weights is None else np.where(data.weights, data.values, np.nan)
    # The comparisons are negated so that NaN, from a sample without values, is marked too.
    if data.mean is not None:
        if data.censoring is not None:  # a far limit adds no rounding
            values = np.where(data.censoring, 0.0, values)
        return ~(sample.unit > _ROUNDING * np.fmax.reduce(abs(values), axis=1))
    return ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def _first_fault(status: Indices) -> Indices:
    """Return the most basic fault along the last axis, which has the lowest code; else OK."""
    is_fault = status != Status.OK.value
    lowest = status.min(axis=-1, where=is_fault, initial=len(Status))
    return np.where(is_fault.any(axis=-1), lowest, Status.OK.value)
