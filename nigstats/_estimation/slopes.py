"""Scout for other slopes that fit most rows well.

A heavy-tailed likelihood has a maximum for each plane that passes near many rows. Least squares
may start on the wrong one: a single bad price in a regressor pulls its plane through that row.
Cauchy's likelihood has maxima near the same planes and is far cheaper to climb, by reweighted
least squares, so it is climbed from many starts to find where the NIG's is worth climbing.
"""

import functools

import numpy as np

from nigstats._core.blocks import BLOCK
from nigstats._estimation.layout import of_rows
from nigstats._estimation.likelihood import Likelihood
from nigstats._types import Floats, Indices, Mask

# The starts, and the reweightings of each, for ordinary samples and for suspect ones.
_QUICK = 6, 3
_THOROUGH = 48, 8
# A sample is suspect if one row has this much leverage, and this many times the average.
_HIGH_LEVERAGE = 0.15
_TIMES_AVERAGE = 5.0
# Longer samples are thinned to about this many rows, or this many for each coefficient.
_MOST_ROWS = 300
_ROWS_EACH = 12
# The std of the logs of a start's random weights. It is large, so that a few rows set its plane.
_LOG_SPREAD = 4.0
# Two planes differ if they lie this many of Cauchy's scales apart at some row.
_APART = 1.0
# A plane is worth a climb if its log-likelihood is within this of the best, plus this a row.
_MARGIN, _MARGIN_EACH = 5.0, 0.02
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
    reach = np.vecdot(columns, columns, axis=1)[:, None]  # a row's leverage, times their number
    pull = share * np.where(muted, lots / (1.0 + reach) ** 3, lots)
    both, width = (
        np.concatenate(
            [np.broadcast_to(columns, (len(values), *columns.shape[1:])), values[:, None]], axis=1
        ),
        columns.shape[1],
    )
    ridge, square = _RIDGE * np.eye(width), None
    for _ in range(rounds + 1):
        pull /= pull.sum(axis=2, keepdims=True)
        sums = (pull[:, :, None] * columns[:, None]) @ both.mT[:, None]
        planes = np.linalg.solve(sums[..., :width] + ridge, sums[..., width:])[..., 0]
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


def _promising(
    likelihood: Likelihood, points: Floats, rows: Indices, effort: tuple[int, int]
) -> tuple[Floats, Indices]:
    """Return points on the best planes that differ from each other and from the present ones."""
    sample, design = likelihood.sample, likelihood.sample.design
    columns = of_rows(design.columns, rows)
    kept, stands_for = _thinned(np.vecdot(columns, columns, axis=1).max(axis=0), design.width)
    scales = likelihood.relative_scales(points, rows)
    values, columns = (likelihood.residuals(points, rows) / scales)[:, kept], columns[:, :, kept]
    if not isinstance(scales, float):
        columns = columns / scales[:, None, kept]
    weights = stands_for * (
        np.ones((len(rows), 1)) if sample.weights is None else sample.weights[rows][:, kept]
    )
    planes, square, fit = _climb(values, columns, weights, *effort)

    order = np.argsort(-fit, axis=1)
    fit, square = (np.take_along_axis(v, order, axis=1) for v in (fit, square))
    planes = np.take_along_axis(planes, order[:, :, None], axis=1)
    # The present plane, 0, is put first. A constant only tells the median from the mean.
    tilts = np.concatenate([0 * planes[:, :1], planes], axis=1)[..., int(design.has_constant) :]
    gaps = tilts[:, 1:, None] - tilts[:, None]
    slopes = columns[:, int(design.has_constant) :]
    least = _APART**2 / np.vecdot(slopes, slopes, axis=1).max(axis=1)[:, None, None]
    noise = 8 * (design.width + 1) * max(1 / kept.size - 1 / sample.values.shape[1], 0.0)
    near = np.vecdot(gaps, gaps) < square[..., None] * (least + noise)
    new = ~(near & np.tri(*near.shape[1:], dtype=bool)).any(axis=2)
    new &= fit > fit[:, :1] - _MARGIN_EACH - _MARGIN / np.minimum(
        sample.total[rows, None], kept.size
    )
    which, among = np.nonzero(new & (new.cumsum(axis=1) <= _MOST_PLANES))
    found = points[which]
    found[:, likelihood.layout.mean] += planes[which, among]
    return found, rows[which]


def scout(
    likelihood: Likelihood, points: Floats, rows: Indices, doubtful: Mask
) -> tuple[Floats, Indices]:
    """Return copies of these samples' points with other slopes, and the sample of each."""
    sample, columns = likelihood.sample, of_rows(likelihood.sample.design.columns, rows)
    points = np.where(np.isfinite(points), points, 0.0)
    leverage = np.vecdot(columns, columns, axis=1)
    if sample.weights is not None:
        leverage = leverage * (sample.weights[rows] > 0)
    limit = np.maximum(_HIGH_LEVERAGE * sample.total[rows], _TIMES_AVERAGE * sample.design.width)
    suspect = doubtful | (leverage.max(axis=1) > limit)

    found = [(points[:0], rows[:0])]
    size = min(sample.values.shape[1], _MOST_ROWS)
    for chosen, effort in ((~suspect, _QUICK), (suspect, _THOROUGH)):
        places, height = np.flatnonzero(chosen), max(4 * BLOCK // (effort[0] * size), 1)
        for top in range(0, places.size, height):
            band = places[top : top + height]
            found.append(_promising(likelihood, points[band], rows[band], effort))
    others, owners = zip(*found, strict=True)
    return np.concatenate(others), np.concatenate(owners)
