"""Look for other slopes that fit most rows well.

A heavy-tailed likelihood has a maximum for each plane that passes near many rows. Least squares
may start on the wrong one: a single bad price in a regressor pulls its plane through that row.
Cauchy's likelihood has maxima near the same planes and is far cheaper to maximise, by reweighted
least squares. So it is searched from many starts, to find where the NIG's is worth a run.

The present residuals are what is regressed, so a *plane* is a change to the mean's coefficients.
"""

import functools
import math
from typing import NamedTuple

import numpy as np

from nigstats._core.blocks import BLOCK
from nigstats._estimation.layout import of_samples
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import Sample
from nigstats._estimation.starts import Starts, joined
from nigstats._types import Floats, Indices, Mask, Rows


class _Effort(NamedTuple):
    """How hard to look."""

    starts: int
    rounds: int  # of reweighting
    apart: float  # two planes differ if they lie this many of Cauchy's scales apart at some row
    margin: float  # a plane is worth a run if its log-likelihood is within this of the best
    margin_per_row: float  # and this much more


# For ordinary samples, and for suspect ones.
_QUICK = _Effort(starts=6, rounds=3, apart=2.5, margin=1.0, margin_per_row=0.0)
_THOROUGH = _Effort(starts=48, rounds=8, apart=1.0, margin=5.0, margin_per_row=0.02)
# A sample is suspect if one row has this much leverage, and this many times the average.
_HIGH_LEVERAGE = 0.15
_TIMES_AVERAGE = 5.0
# Samples well beyond this many rows, or this many for each coefficient, are thinned to that.
_MOST_ROWS = 300
_ROWS_PER_COEFFICIENT = 12
_WELL_BEYOND = 1.5
# The std of the logs of a start's random weights. It is large, so that a few rows set its plane.
_LOG_SPREAD = 4.0
# The share of the rows whose leverage a start mutes.
_MUTED_SHARE = 0.75
_MOST_PLANES = 8
_RIDGE = 1e-13
_WEIGHTS_AT_ONCE = 4 * BLOCK


def other_planes(
    likelihood: Likelihood, points: Floats, which: Indices, is_doubtful: Mask
) -> Starts:
    """Return copies of these samples' points, with other slopes that are worth a run."""
    points = np.where(np.isfinite(points), points, 0.0)
    is_suspect = is_doubtful | has_leverage(likelihood.sample, which)
    size = min(likelihood.sample.values.shape[1], _MOST_ROWS)
    groups = []
    for is_chosen, effort in ((~is_suspect, _QUICK), (is_suspect, _THOROUGH)):
        chosen = np.flatnonzero(is_chosen)
        at_once = max(_WEIGHTS_AT_ONCE // (effort.starts * size), 1)
        for start in range(0, chosen.size, at_once):
            places = chosen[start : start + at_once]
            groups.append(_best_planes(likelihood, points[places], which[places], effort))
    return joined(groups)


def has_leverage(sample: Sample, which: Rows) -> Mask:
    """Mark the samples in which one row could pull a plane through itself."""
    lengths = _squared_lengths(of_samples(sample.design.columns, which))
    if sample.weights is not None:
        lengths = lengths * (sample.weights[which] > 0)  # an unused row pulls nothing
    limit = np.maximum(_HIGH_LEVERAGE * sample.total[which], _TIMES_AVERAGE * sample.design.width)
    return lengths.max(axis=1) > limit


def _squared_lengths(columns: Floats) -> Floats:
    """Return each row's leverage, times the number of rows."""
    return np.einsum("kpn,kpn->kn", columns, columns)


def _best_planes(likelihood: Likelihood, points: Floats, which: Indices, effort: _Effort) -> Starts:
    """Return points on the best planes that differ from each other and from the present ones."""
    sample = likelihood.sample
    values, columns, weights = _thinned_regression(likelihood, points, which)
    planes, square_scale, mean_logpdf = _cauchy_regressions(values, columns, weights, effort)
    best_first = np.arange(len(which))[:, None], np.argsort(-mean_logpdf, axis=1)
    planes = planes[best_first]
    square_scale = square_scale[best_first]
    mean_logpdf = mean_logpdf[best_first]

    # A slope's variance is 2 / n of Cauchy's squared scale; this allows twice its std.
    kept = values.shape[1]
    noise = 8 * (sample.design.width + 1) * (1 / kept - 1 / sample.values.shape[1])
    slopes = slice(sample.design.first_slope, None)
    is_new = _is_distinct(planes[..., slopes], square_scale, columns[:, slopes], effort, noise)

    margin = effort.margin_per_row + effort.margin / np.minimum(sample.total[which, None], kept)
    is_worthy = is_new & (mean_logpdf > mean_logpdf[:, :1] - margin)
    places, ranks = np.nonzero(is_worthy & (is_worthy.cumsum(axis=1) <= _MOST_PLANES))
    moved = points[places]
    moved[:, likelihood.layout.mean] += planes[places, ranks]
    return Starts(moved, which[places])


def _thinned_regression(
    likelihood: Likelihood, points: Floats, which: Indices
) -> tuple[Floats, Floats, Floats]:
    """Return some rows' residuals and regressors, each over the row's scale, and their weights."""
    sample = likelihood.sample
    columns = of_samples(sample.design.columns, which)
    kept, stands_for = _rows_to_keep(_squared_lengths(columns).max(axis=0), sample.design.width)
    scales = likelihood.relative_scales(points, which)
    values = (_residuals(likelihood, points, which) / scales)[:, kept]
    columns = columns[:, :, kept]
    if not isinstance(scales, float):
        columns = columns / scales[:, None, kept]
    counts = np.ones((len(which), 1)) if sample.weights is None else sample.weights[which][:, kept]
    return values, columns, stands_for * counts


def _residuals(likelihood: Likelihood, points: Floats, which: Indices) -> Floats:
    """Return the residuals, with the values beyond limits imputed about the present plane.

    They were imputed about least squares' plane, and would otherwise always point back to that.
    """
    sample = likelihood.sample
    residuals = likelihood.residuals(points, which)
    if sample.censoring is None or sample.to_recorded is None:
        return residuals
    at_limits = residuals + sample.to_recorded[which]
    imputed_errors = sample.values[which]
    residuals = np.where(
        sample.censoring == np.inf, np.maximum(imputed_errors, at_limits), residuals
    )
    residuals = np.where(
        sample.censoring == -np.inf, np.minimum(imputed_errors, at_limits), residuals
    )
    return residuals


def _rows_to_keep(leverage: Floats, width: int) -> tuple[Indices, Floats]:
    """Return evenly spaced rows and those of most leverage, and how many each stands for."""
    size = leverage.size
    most = max(_MOST_ROWS, _ROWS_PER_COEFFICIENT * width)
    if size <= _WELL_BEYOND * most:
        return np.arange(size), np.ones(size)
    stands_for = np.zeros(size)
    stands_for[np.linspace(0, size - 1, most).astype(np.intp)] = size / most
    a_fifth = math.ceil(most / 5)
    stands_for[np.argpartition(leverage, -a_fifth)[-a_fifth:]] = 1.0
    kept = np.flatnonzero(stands_for)
    return kept, stands_for[kept]


@functools.lru_cache(maxsize=8)
def _random_weights(count: int, size: int) -> tuple[Floats, Mask]:
    """Return each start's weights for the rows, and the rows whose leverage it mutes.

    The first start is least squares without leverage. The seed is fixed, so fits are repeatable.
    """
    rng = np.random.default_rng(0)
    weights = np.exp(_LOG_SPREAD * rng.standard_normal((count, size)))
    is_muted = rng.random((count, size)) < _MUTED_SHARE
    weights[0] = 1.0
    is_muted[0] = True
    return weights, is_muted


def _cauchy_regressions(
    values: Floats, columns: Floats, counts: Floats, effort: _Effort
) -> tuple[Floats, Floats, Floats]:
    """Return planes (k, starts, p), with the square of Cauchy's scale and its mean log-density."""
    share = (counts / counts.sum(axis=1, keepdims=True))[:, None]
    random, is_muted = _random_weights(effort.starts, values.shape[1])
    lengths = _squared_lengths(columns)[:, None]
    weights = share * np.where(is_muted, random / (1.0 + lengths) ** 3, random)
    ridge = _RIDGE * np.eye(columns.shape[1])
    products = (columns * values[:, None]).mT

    next_square_scale = None
    for _ in range(effort.rounds + 1):
        # Weighted least squares.
        weights /= weights.sum(axis=2, keepdims=True)
        grams = (weights[:, :, None] * columns[:, None]) @ columns.mT[:, None]
        # A row of tiny scale has huge columns, whose rounding would swallow a ridge of fixed size.
        grams += ridge * (1.0 + grams)
        planes = np.linalg.solve(grams, (weights @ products)[..., None])[..., 0]
        squares = values[:, None] - planes @ columns
        squares *= squares

        # Each row's new weight is its density, over that at the peak.
        if next_square_scale is None:  # the geometric mean of |error| is Cauchy's scale
            next_square_scale = np.exp(np.vecdot(np.log(squares + _RIDGE), share))[..., None]
        square_scale = next_square_scale
        closeness = square_scale / (squares + square_scale)
        weights = closeness * share

        # At the best scale the mean closeness is one half; it grows about as the scale does.
        mean = np.vecdot(closeness, share)[..., None]
        next_square_scale = np.maximum(square_scale * ((1.0 - mean) / mean) ** 1.5, _RIDGE)

    mean_logpdf = np.vecdot(np.log(closeness), share) - np.log(square_scale[..., 0]) / 2
    return planes, square_scale[..., 0], mean_logpdf


def _is_distinct(
    slopes: Floats, square_scale: Floats, columns: Floats, effort: _Effort, noise: float
) -> Mask:
    """Mark the planes whose slopes lie apart from the present ones, 0, and from all before them.

    `noise` is the squared distance, in Cauchy's scales, by which thinning alone may move a plane.
    """
    present = np.zeros_like(slopes[:, :1])
    gaps = slopes[:, :, None] - np.concatenate([present, slopes], axis=1)[:, None]
    least = effort.apart**2 / _squared_lengths(columns).max(axis=1)[:, None, None]
    is_near = np.vecdot(gaps, gaps) < square_scale[..., None] * (least + noise)
    return ~np.tril(is_near).any(axis=2)
