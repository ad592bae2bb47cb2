"""Scout for other slopes that fit most rows well.

A heavy-tailed likelihood has a maximum for each plane that passes near many rows. Least squares
may start on the wrong one: a single bad price in a regressor pulls its plane through that row.
Cauchy's likelihood has maxima near the same planes and is far cheaper to climb, by reweighted
least squares, so it is climbed from many starts to find where the NIG's is worth climbing.
"""

import functools
from typing import NamedTuple

import numpy as np

from nigstats._core.blocks import BLOCK
from nigstats._estimation.layout import of_rows
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.sample import Sample
from nigstats._types import Floats, Indices, Mask, Rows


class _Effort(NamedTuple):
    starts: int
    rounds: int  # of reweighting
    apart: float  # two planes differ if they lie this many of Cauchy's scales apart at some row
    margin: float  # a plane is worth a climb if its log-likelihood is within this of the best
    margin_each: float  # plus this for each row


# For ordinary samples, and for suspect ones.
_QUICK = _Effort(6, 3, 2.5, 1.0, 0.0)
_THOROUGH = _Effort(48, 8, 1.0, 5.0, 0.02)
# A sample is suspect if one row has this much leverage, and this many times the average.
_HIGH_LEVERAGE = 0.15
_TIMES_AVERAGE = 5.0
# Longer samples are thinned to about this many rows, or this many for each coefficient.
_MOST_ROWS = 300
_ROWS_EACH = 12
# The std of the logs of a start's random weights. It is large, so that a few rows set its plane.
_LOG_SPREAD = 4.0
_MOST_PLANES = 8
_RIDGE = 1e-13


@functools.lru_cache(maxsize=8)
def _lots(count: int, size: int) -> tuple[Floats, Mask]:
    """Return each start's weights for the rows, and the rows whose leverage it takes away.

    The first start is least squares without leverage. The seed is fixed, so fits are repeatable.
    """
    rng = np.random.default_rng(0)
    weights = np.exp(_LOG_SPREAD * rng.standard_normal((count, size)))
    muted = rng.random((count, size)) < 0.75
    weights[0], muted[0] = 1.0, True
    return weights, muted


def _squared_lengths(columns: Floats) -> Floats:
    """Return each row's leverage, times the number of rows."""
    return np.einsum("kpn,kpn->kn", columns, columns)


def _thinned(leverage: Floats, width: int) -> tuple[Indices, Floats]:
    """Return some rows, all of high leverage among them, and how many each stands for."""
    size, most = leverage.size, max(_MOST_ROWS, _ROWS_EACH * width)
    if size <= 1.5 * most:
        return np.arange(size), np.ones(size)
    stands_for = np.zeros(size)
    stands_for[np.linspace(0, size - 1, most).astype(np.intp)] = size / most
    stands_for[np.argpartition(leverage, -most // 5)[-most // 5 :]] = 1.0
    kept = np.flatnonzero(stands_for)
    return kept, stands_for[kept]


def _climb(
    values: Floats, columns: Floats, weights: Floats, count: int, rounds: int
) -> tuple[Floats, Floats, Floats]:
    """Return planes (k, count, p), with the square of Cauchy's scale and its mean log-density."""
    share = (weights / weights.sum(axis=1, keepdims=True))[:, None]
    lots, muted = _lots(count, values.shape[1])
    reach = _squared_lengths(columns)[:, None]
    pull = share * np.where(muted, lots / (1.0 + reach) ** 3, lots)
    ridge = _RIDGE * np.eye(columns.shape[1])
    targets = (columns * values[:, None]).mT
    square = None
    for _ in range(rounds + 1):
        pull /= pull.sum(axis=2, keepdims=True)
        grams = (pull[:, :, None] * columns[:, None]) @ columns.mT[:, None]
        # A row of tiny scale has huge columns, whose rounding would swallow a ridge of fixed size.
        grams += ridge * (1.0 + grams)
        planes = np.linalg.solve(grams, (pull @ targets)[..., None])[..., 0]
        errors = values[:, None] - planes @ columns
        errors *= errors
        if square is None:  # the geometric mean of |error| is Cauchy's scale
            square = np.exp(np.vecdot(np.log(errors + _RIDGE), share))[..., None]
        closeness = square / (errors + square)
        # At the best scale the mean closeness is one half; it grows about as the scale does.
        mean = np.vecdot(closeness, share)[..., None]
        last, square = square, np.maximum(square * ((1.0 - mean) / mean) ** 1.5, _RIDGE)
        pull = closeness * share
    return planes, last[..., 0], np.vecdot(np.log(closeness), share) - np.log(last[..., 0]) / 2


def _distinct(planes: Floats, square: Floats, slopes: Floats, apart: float, noise: float) -> Mask:
    """Mark the planes that lie apart from the present one, 0, and from all before them.

    `slopes` are the columns that are not constant, and `noise` is the squared distance, in
    Cauchy's scales, by which thinning alone may move a plane.
    """
    tilts = planes[..., planes.shape[2] - slopes.shape[1] :]
    gaps = tilts[:, :, None] - np.concatenate([0 * tilts[:, :1], tilts], axis=1)[:, None]
    least = apart**2 / _squared_lengths(slopes).max(axis=1)[:, None, None]
    near = np.vecdot(gaps, gaps) < square[..., None] * (least + noise)
    return np.count_nonzero(np.tril(near), axis=2) == 0


def _promising(
    likelihood: Likelihood, points: Floats, rows: Indices, effort: _Effort
) -> tuple[Floats, Indices]:
    """Return points on the best planes that differ from each other and from the present ones."""
    sample, design = likelihood.sample, likelihood.sample.design
    columns = of_rows(design.columns, rows)
    kept, stands_for = _thinned(_squared_lengths(columns).max(axis=0), design.width)
    scales = likelihood.relative_scales(points, rows)
    values, columns = (likelihood.residuals(points, rows) / scales)[:, kept], columns[:, :, kept]
    if not isinstance(scales, float):
        columns = columns / scales[:, None, kept]
    counts = np.ones((len(rows), 1)) if sample.weights is None else sample.weights[rows][:, kept]
    planes, square, fit = _climb(values, columns, stands_for * counts, effort.starts, effort.rounds)
    best_first = np.arange(len(rows))[:, None], np.argsort(-fit, axis=1)
    planes, square, fit = planes[best_first], square[best_first], fit[best_first]

    # A slope's variance is 2 / n of Cauchy's squared scale; this allows twice its std.
    noise = 8 * (design.width + 1) * (1 / kept.size - 1 / sample.values.shape[1])
    new = _distinct(planes, square, columns[:, int(design.has_constant) :], effort.apart, noise)
    margin = effort.margin_each + effort.margin / np.minimum(sample.total[rows, None], kept.size)
    new &= fit > fit[:, :1] - margin
    which, among = np.nonzero(new & (new.cumsum(axis=1) <= _MOST_PLANES))
    found = points[which]
    found[:, likelihood.layout.mean] += planes[which, among]
    return found, rows[which]


def has_leverage(sample: Sample, rows: Rows) -> Mask:
    """Mark the samples in which one row could pull a plane through itself."""
    leverage = _squared_lengths(of_rows(sample.design.columns, rows))
    if sample.weights is not None:
        leverage = leverage * (sample.weights[rows] > 0)
    limit = np.maximum(_HIGH_LEVERAGE * sample.total[rows], _TIMES_AVERAGE * sample.design.width)
    return leverage.max(axis=1) > limit


def scout(
    likelihood: Likelihood, points: Floats, rows: Indices, doubtful: Mask
) -> tuple[Floats, Indices]:
    """Return copies of these samples' points with other slopes, and the sample of each."""
    sample, points = likelihood.sample, np.where(np.isfinite(points), points, 0.0)
    suspect = doubtful | has_leverage(sample, rows)
    found = [(points[:0], rows[:0])]
    size = min(sample.values.shape[1], _MOST_ROWS)
    for chosen, effort in ((~suspect, _QUICK), (suspect, _THOROUGH)):
        places, height = np.flatnonzero(chosen), max(4 * BLOCK // (effort.starts * size), 1)
        for top in range(0, places.size, height):
            band = places[top : top + height]
            found.append(_promising(likelihood, points[band], rows[band], effort))
    others, owners = zip(*found, strict=True)
    return np.concatenate(others), np.concatenate(owners)
