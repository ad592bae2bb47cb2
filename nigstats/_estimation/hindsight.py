"""Whether a short sample needs restarts, judged by its first maximum.

Restarts treble the cost of a fit, and fewer than one short sample in a hundred needs them. So a
sample without a plain cluster *waits*: it is restarted only if its first maximum shows one of the
signs below. Their thresholds were set on a million real and simulated samples, to lose no maximum.

All of this is for one law without slopes or fixed parameters.
"""

import numpy as np

from nigstats._core import likelihood
from nigstats._core.blocks import BLOCK
from nigstats._core.parameters import Law
from nigstats._estimation import restarts
from nigstats._estimation.newton import Runs
from nigstats._estimation.sample import Sample, weighted_mean
from nigstats._estimation.starts import SLICES
from nigstats._types import Floats, Indices, Mask

_FEWEST_TO_WAIT = 30
# Chance often makes a short sample look clustered, but seldom to this degree.
_PLAINLY_CLUSTERED = 0.28

# A run of more steps than this has crept along a flat ridge.
_SLOW = 7
# A law has a hard end, where a few values can carry a peak, if |s| is above the first of these and
# kappa is below the second times s**2.
_STRONG_SKEW = 0.5
_NEAR_EDGE = 0.4

# From a maximum on the edge, the mean log-density falls as kappa rises. If it falls more slowly
# than this times |s|, it may soon rise again.
_WEAK_FALL = 0.15
# If it falls faster than this, the sample is flat or has two modes, and either end may be hard.
_STEEP_FALL = 0.17
# A sample whose densest half spans fewer stds than this may prefer a peak; a normal one spans 1.35.
_PEAKED = 0.85

# A maximum inside is compared with some laws on the edge. Under each, the extreme value lies such a
# share of the way from the mean to the support's end. The likelihood changes fastest near 1.
_SHARES_OF_SUPPORT = -np.expm1(-0.8 * np.sinh(np.linspace(0.02, 2.9, 64)))
# The best of them falls short of the edge's best log-likelihood by up to half of this.
_SCAN_MARGIN = 0.01
_SCANS_AT_ONCE = 4 * BLOCK // (_SHARES_OF_SUPPORT.size * restarts.SHORT)


def can_wait(sample: Sample, quantiles: Floats) -> Mask:
    """Mark the short samples whose first maximum will show whether they need restarts."""
    if sample.censoring is not None:
        return np.zeros(len(quantiles), bool)
    has_size = (sample.total >= _FEWEST_TO_WAIT) & (sample.total <= restarts.SHORT)
    return has_size & ~restarts.is_clustered(quantiles, _PLAINLY_CLUSTERED)


def needs_restarts(sample: Sample, quantiles: Floats, first: Runs, has_waited: Mask) -> Mask:
    """Mark the samples that have waited, and whose first run leaves room for a higher maximum."""
    _, std, s, kappa = Law.from_natural(0.0, *first.point[:, -3:].T)
    has_hard_end = (abs(s) > _STRONG_SKEW) & (kappa < _NEAR_EDGE * s * s)
    is_doubtful = has_hard_end | (first.steps > _SLOW) | ~first.converged

    on_edge = kappa == 0
    if on_edge.any():
        fall = -first.gradient[:, -1] / (sample.total * std * std)
        has_odd_fall = (fall < _WEAK_FALL * abs(s)) | (fall > _STEEP_FALL)
        is_peaked = restarts.densest_width(quantiles, SLICES // 2) < _PEAKED
        is_doubtful |= on_edge & (has_odd_fall | is_peaked)

    inside = np.flatnonzero(has_waited & ~on_edge & ~is_doubtful)
    for start in range(0, inside.size, _SCANS_AT_ONCE):
        which = inside[start : start + _SCANS_AT_ONCE]
        lead_over_edge = first.value[which] - _best_on_edge(sample, quantiles, which)
        is_doubtful[which] = lead_over_edge < _SCAN_MARGIN
    return has_waited & is_doubtful


def _best_on_edge(sample: Sample, quantiles: Floats, which: Indices) -> Floats:
    """Return the highest log-likelihood among laws on the edge with the sample's side of skew."""
    d = sample.values[which, None]
    weights = None if sample.weights is None else sample.weights[which, None]
    total = sample.total[which, None]
    square = d * d
    is_skewed_up = weighted_mean(square * d, weights, total) > 0
    extreme = np.where(is_skewed_up, quantiles[which, :1], quantiles[which, -1:])
    slants = -_SHARES_OF_SUPPORT / extreme

    # On the edge R is P, and B is 1. The best precision makes the mean exponent one half.
    inverse_p = 1 / (1 + slants[..., None] * d)
    log_precision = -np.log(weighted_mean(square * inverse_p, weights, total))
    typical_inverse_p = np.exp(weighted_mean(np.log(inverse_p), weights, total))
    mean_logpdf = likelihood.log_density(0.5, 0.0, typical_inverse_p, log_precision, dimension=1)
    return (total * mean_logpdf).max(axis=1)
