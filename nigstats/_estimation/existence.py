"""Whether an estimate exists, and what to tell the user when it does not."""

from collections.abc import Mapping
from enum import IntEnum

import numpy as np

from nigstats._estimation import starts
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import Data, Sample, weighted_mean
from nigstats._types import Floats, Indices, Mask, Real

# Residuals this small against the data are the rounding errors of an exact fit.
_ROUNDING = 1e-14


class Status(IntEnum):
    """How the fit of one sample ended."""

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

    @property
    def ran_off(self) -> bool:
        """Whether a search was made, and ended where the rows' laws differ beyond all reason."""
        return self in (Status.SCALE_COLLAPSES, Status.SKEW_DIVERGES)

    @property
    def reason(self) -> str:
        """A few words for a table."""
        return _TEXTS[self][0]

    @property
    def explanation(self) -> str:
        """The cause and the remedy, for an error message."""
        return _TEXTS[self][1]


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
        "prices and other repeated values, or use returns over a longer period.",
    ),
    Status.TIES_AT_END: (
        "a third of the values are tied at an end",
        f"At least a third of the values are tied at the minimum or the maximum, {_UNBOUNDED}. "
        "If they are capped, pass scipy.stats.CensoredData to norminvgauss.fit; else drop them.",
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
        f"exog_scale can single out rows that are tied or fitted exactly, {_UNBOUNDED}. Drop "
        "those rows, or the column of the scale's design that marks them.",
    ),
    Status.SKEW_DIVERGES: (
        "the skew diverges",
        "exog_skew can single out rows whose skewness grows without bound, so no estimate exists. "
        "Look for wild values; else drop a column of the skew's design, or use a longer sample.",
    ),
}


def collapse(at: Real, above: Real, below: Real, fixed: Mapping[str, float]) -> Indices:
    """Judge a law that collapses on a value, given the counts at, above and below that value.

    As the scale goes to 0, each value at the spike gains -log(scale). Each other value loses as
    much in a Cauchy tail, or half as much in the single tail of a Levy law.
    """
    status = np.zeros(at.shape, np.intp)
    if not fixed.keys() & {"a", "scale"}:
        b = fixed.get("b")
        if not fixed.keys() & {"alpha", "beta"} and b != 0:
            lowest = (below == 0) & (b is None or b > 0)
            highest = (above == 0) & (b is None or b < 0)
            status[(lowest | highest) & (2 * at >= above + below)] = Status.TIES_AT_END
        if not b:
            status[at >= above + below] = Status.TIES
    status[above + below == 0] = Status.CONSTANT
    return status


def check(
    likelihood: Likelihood, data: Data, outline: Floats, fixed: Mapping[str, float]
) -> Indices:
    """Find the samples whose likelihood is unbounded, given the outline of their residuals."""
    sample, values, regression = likelihood.sample, data.values, data.mean is not None
    status = np.zeros(len(values), np.intp)
    if regression:
        tied: Real = np.full(len(values), sample.design.has_constant)
    else:  # a heavy tie shows as a run in the outline
        tied = ~(outline[:, 2:] > outline[:, :-2]).all(axis=1)
    if tied.any():
        weights = None if sample.weights is None else sample.weights[tied]
        middle = outline.shape[1] // 2
        spikes = starts.outline(values[tied], weights)[:, [0, middle - 1, middle + 1, -1], None]
        spikes = np.full_like(spikes, fixed["loc"]) if "loc" in fixed else spikes
        weights = None if weights is None else weights[:, None]
        at, above, below = (
            weighted_mean(compare(values[tied, None], spikes), weights, 1)
            for compare in (np.equal, np.greater, np.less)
        )
        status[tied] = worst(collapse(at, above, below, fixed))
    if regression or tied.any():
        status[exactly_fitted(sample, data)] = Status.CONSTANT
    for columns, _ in likelihood.layout.predictors if regression else ():
        if columns is not None and len(columns) > 1:
            status[np.isnan(columns[:, :, 0]).any(axis=1)] = Status.COLLINEAR
    # Any p points lie on a plane of p regressors, and are a tie for the law to collapse on.
    fewest = sample.design.width * (1 if fixed.keys() & {"a", "scale"} else 3)
    status[sample.total <= fewest] = Status.TOO_FEW
    return status


def exactly_fitted(sample: Sample, data: Data) -> Mask:
    """Mark the samples whose least-squares residuals are nothing but rounding."""
    values = data.values if data.weights is None else np.where(data.weights, data.values, np.nan)
    if data.mean is not None:
        return ~(sample.unit > _ROUNDING * np.fmax.reduce(abs(values), axis=1))
    return ~(np.fmax.reduce(values, axis=1) > np.fmin.reduce(values, axis=1))


def worst(status: Indices) -> Indices:
    """Return the most basic fault along the last axis, or OK."""
    return np.where(status, status, len(Status)).min(axis=-1) % len(Status)
