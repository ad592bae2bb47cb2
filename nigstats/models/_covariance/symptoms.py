"""Tests of whether the Hessian's standard errors can be trusted.

They hold for independent rows from the fitted law. Each function takes one sample, or many along
leading axes, in which case a short sample is padded at its end.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from nigstats._types import Floats, Indices, Mask
from nigstats.models._covariance.widening import cluster_sums

# A symptom counts if it lies this many standard errors above chance. Together the tests then fire
# on about 2% of samples that are independent draws from the law.
_THRESHOLD = 2.6
# Autocorrelation of the residuals themselves is rare in returns, so it needs more evidence.
_AUTOCORRELATION_THRESHOLD = 3.1
# Spells of volatility last for weeks; smoothed or stale prices echo for a period or two.
_CLUSTERING_LAGS = 20
_AUTOCORRELATION_LAGS = 2
# Residuals are capped at this many median sizes, so that a few wild ones cannot hide a pattern.
_CAP = 4.0
# A shorter series cannot show dependence, and could not be cut into runs.
_FEWEST_ROWS = 32
# Under heavy tails one row can make a sandwich variance both large and uncertain. So the standard
# error of its log counts as at most this.
_LARGEST_NOISE = 0.35
# In a short sample it may be as much as this over the root of the rows.
_LARGEST_NOISE_OF_A_ROW = 7.0
# For the spread of a normal or exponential law it is known: this over the root of the rows.
_CLOSED_FORM_NOISE = 3.0
# An NIG fit's Hessian is itself noisy, since the few rows at the peak make most of it. So there
# the log must stand out by more standard errors.
_NIG_THRESHOLD = 3.1
# It must also exceed this over the root of the rows, of which there must be enough.
_NIG_LEAST_EXCESS = 7.5
_NIG_FEWEST_ROWS = 100
# The test of a panel's members fires on at most this share of independent samples.
_MEMBERS_SIGNIFICANCE = 0.02


class Dependence(NamedTuple):
    """How the rows of each sample depend on those before them."""

    clustered: Mask  # large residuals follow large ones
    autocorrelated: Mask  # residuals follow those of their own sign; may go untested if clustered

    @property
    def found(self) -> Mask:
        """Whether there is dependence of either kind."""
        return self.clustered | self.autocorrelated


INDEPENDENT = Dependence(np.array(False), np.array(False))


def _median(values: Floats, lengths: Indices) -> Floats:
    """Return the medians of samples that are padded with NaN, far faster than `nanmedian`."""
    middle = np.concatenate([(lengths - 1) // 2, lengths // 2], axis=-1)
    sample_starts = np.arange(0, values.size, values.shape[-1]).reshape(lengths.shape)
    return np.sort(values).take(sample_starts + middle).sum(axis=-1, keepdims=True) / 2


def _capped(sizes: Floats, lengths: Indices) -> Floats:
    median = np.maximum(_median(sizes, lengths), np.finfo(float).tiny)
    return np.minimum(sizes / median, _CAP)


def _persistence(values: Floats, lengths: Indices, lags: int) -> Floats:
    """Return a weighted sum of the first autocorrelations, in standard errors above chance.

    The weights are Bartlett's, which fall in a line to zero. The sum then follows from the
    variance of moving sums, in one pass for all lags.
    """
    width = lags + 1
    present = ~np.isnan(values)
    mean = np.sum(values, axis=-1, keepdims=True, where=present) / lengths
    # Zeros at both ends let the first and the last values enter as many sums as the others.
    padded = np.zeros((*values.shape[:-1], values.shape[-1] + 2 * width))
    np.subtract(values, mean, out=padded[..., width:-width], where=present)
    totals = padded.cumsum(axis=-1)
    moving_sums = totals[..., width:] - totals[..., :-width]
    variance_ratio = np.vecdot(moving_sums, moving_sums) / (width * np.vecdot(padded, padded))
    weighted_sum = (variance_ratio - 1) / 2

    # The sum's mean and standard error for independent values.
    lag = np.arange(1, width)
    weights = 1 - lag / width
    pairs = np.maximum(lengths - lag, 0)
    chance = -(pairs / lengths / (lengths - 1)) @ weights
    error = np.sqrt((pairs / lengths**2) @ weights**2)
    return (weighted_sum - chance) / error


def _among(tests: int, threshold: float) -> float:
    """Raise a threshold so that chance passes it about as seldom in several tests as in one."""
    return math.sqrt(threshold**2 + 2 * math.log(tests))


@np.errstate(all="ignore")
def dependence(residuals: Floats, sizes: Floats | None = None, *, tests: int = 1) -> Dependence:
    """Test residuals in time order; `sizes` stand for their absolute values in a joint fit.

    If any of several `tests` is to count, each needs more evidence.
    """
    lengths = np.count_nonzero(~np.isnan(residuals), axis=-1, keepdims=True)
    centred = np.subtract(residuals, _median(residuals, lengths))
    capped_residuals = _capped(abs(centred), lengths)
    capped_sizes = capped_residuals if sizes is None else _capped(sizes, lengths)

    long_enough = lengths[..., 0] >= _FEWEST_ROWS
    clustering = _persistence(capped_sizes, lengths, _CLUSTERING_LAGS)
    clustered = long_enough & (clustering > _among(tests, _THRESHOLD))
    if clustered.all():  # as is usual for returns, and then nothing more needs asking
        return Dependence(clustered, autocorrelated=~clustered)
    signed = np.copysign(capped_residuals, centred)
    autocorrelation = _persistence(signed, lengths, _AUTOCORRELATION_LAGS)
    autocorrelated = long_enough & (autocorrelation > _among(tests, _AUTOCORRELATION_THRESHOLD))
    return Dependence(clustered, autocorrelated)


@np.errstate(all="ignore")
def wrong_spread(
    influence: Floats,
    counts: Floats,
    jacobian: Floats,
    covariance: Floats,
    *,
    closed_form: bool = False,
) -> Mask:
    """Tell whether the rows move some parameter clearly more than `covariance` says they do.

    In a `closed_form` model the last parameter is the law's spread.
    """
    directions = jacobian / abs(jacobian).max(axis=-1, keepdims=True)
    squares = np.square(directions @ influence)
    counts = counts[..., None, :]
    nobs = counts.sum(axis=-1)
    observed = np.vecdot(squares, counts)
    assumed = np.vecdot(directions @ covariance, directions)
    excess = np.log(observed / assumed)

    # The noise is the standard error of that log.
    noise = np.sqrt(np.vecdot(squares * squares, counts) / observed**2 - 1 / nobs)
    largest_noise = np.maximum(_LARGEST_NOISE, _LARGEST_NOISE_OF_A_ROW / np.sqrt(nobs))
    noise = np.minimum(noise, largest_noise)
    if closed_form:
        noise[..., -1:] = _CLOSED_FORM_NOISE / np.sqrt(nobs)
        return (excess > _THRESHOLD * noise).any(axis=-1)
    needed = np.maximum(_NIG_THRESHOLD * noise, _NIG_LEAST_EXCESS / np.sqrt(nobs))
    return ((excess > needed) & (nobs >= _NIG_FEWEST_ROWS)).any(axis=-1)


@np.errstate(all="ignore")
def wrong_spread_together(influence: Floats) -> Mask:
    """Tell whether the rows of one sample move several parameters too much on average.

    `influence` is in each parameter's standard errors. The average is far less noisy than each
    parameter's own figure, so it shows a mild excess that all of them share.
    """
    squares = np.square(influence).mean(axis=0)
    observed = squares.sum()
    noise = np.sqrt(squares @ squares / observed**2 - 1 / squares.size)
    return np.log(observed) > _THRESHOLD * noise


@np.errstate(all="ignore")
def dependence_within_members(
    influence: Floats, counts: Floats, jacobian: Floats, members: Indices
) -> bool:
    """Tell whether the rows of each member of a panel tend to move some parameter the same way."""
    directions = jacobian / abs(jacobian).max(axis=1, keepdims=True)
    steps = directions @ influence
    squares = steps * steps
    member_steps = cluster_sums(steps * counts, members)
    member_squares = cluster_sums(squares * counts, members)
    total = member_squares.sum(axis=1)
    variance_ratio = np.vecdot(member_steps, member_steps) / total

    # If the signs of the steps are independent, that ratio has a mean of 1 and this variance.
    pairs = np.vecdot(member_squares, member_squares) - (squares * squares) @ counts
    variance = 2 * pairs / total**2
    df = 2 / variance  # of the chi-square law that matches both
    pvalues = special.chdtrc(df, variance_ratio * df)
    n_tests = np.count_nonzero(~np.isnan(pvalues))
    return bool((pvalues * n_tests < _MEMBERS_SIGNIFICANCE).any())
