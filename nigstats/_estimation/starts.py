"""Start values: rows of log precision, slant and heft for standardised samples."""

import numpy as np

from nigstats._core import parameters
from nigstats._core.blocks import Floats, Mask
from nigstats._estimation.sample import Sample

# A sample's outline is its order statistics at these levels: every value of a short sample.
_STEPS = 60
_LEVELS = np.arange(_STEPS + 1) / _STEPS

# Rival maxima were seen in short samples of any kind, and in longer ones only with a cluster,
# two modes or a hard end. Their densest third is then narrow against their interquartile range;
# for an NIG law of moderate skew that ratio is about 0.6.
_VERY_SHORT = 50
_SHORT = 100
_CLUSTERED = 0.42
# Beyond this 1 / gamma, outliers rule the moments, and quartiles make the better start.
_HEAVY = 20.0
# With parameters fixed the skew may have to take either sign, or almost vanish, and the law
# may have to be far narrower than the data.
_CONSTRAINED = np.array(
    [[0, 0.3, 0.1], [0, -0.3, 0.1], [0, 0.02, 1e-4], [0, -0.02, 1e-4], [6, 0, 400]]
)


def outline(values: Floats, weights: Floats | None) -> Floats:
    """Return evenly spaced order statistics of each row, from its least to its greatest."""
    if weights is None:
        ranks = np.rint(_LEVELS * (values.shape[1] - 1)).astype(np.intp)
        return np.sort(values, axis=1)[:, ranks]
    ranks = np.rint(_LEVELS * (weights.sum(axis=1, keepdims=True) - 1))
    if weights.max() <= 1:  # only padding, which sorts last
        ordered = np.sort(np.where(weights > 0, values, np.inf), axis=1)
        return np.take_along_axis(ordered, ranks.astype(np.intp), axis=1)
    order = values.argsort(axis=1)
    reached = np.take_along_axis(weights, order, axis=1).cumsum(axis=1)
    places = [np.searchsorted(*pair, side="right") for pair in zip(reached, ranks, strict=True)]
    return np.take_along_axis(values, np.take_along_axis(order, np.array(places), axis=1), axis=1)


def _quartile_range(outline: Floats) -> Floats:
    return outline[:, 3 * _STEPS // 4] - outline[:, _STEPS // 4]


def _peak(loc: Floats, scale: Floats) -> Floats:
    """Return the law of mean 0 and std 1 that has this loc and scale."""
    _, slant, heft = parameters.natural(1.0, -loc / scale, scale)
    return np.stack([np.zeros_like(slant), slant, heft], axis=-1)


def first(sample: Sample, outline: Floats) -> Floats:
    """Match E|y| and E[y |y|], which heavy tails disturb far less than the kurtosis.

    The leading terms are Edgeworth's; the corrections in v were tuned on daily returns.
    """
    size = abs(sample.values)
    v = np.maximum(8 / np.pi / sample.mean(size) ** 2 - 4.0, 0.0)
    v *= 1.0 + 0.35 * v
    s = sample.mean(size * sample.values) * np.sqrt(np.pi / 2) * (1.0 + 0.4 * v)
    start = np.zeros((len(v), 3))
    start[:, 1], start[:, 2] = s, np.maximum(v - s * s, 0.05 + 0.1 * v)
    if v.max() > _HEAVY:
        robust = _peak(outline[:, _STEPS // 2], _quartile_range(outline) / 2)
        start = np.where((v > _HEAVY)[:, None] & np.isfinite(robust), robust, start)
    return start


def doubtful(outline: Floats, total: Floats) -> Mask:
    """Mark the samples whose likelihood may have more than one maximum."""
    third = _STEPS // 3
    densest = (outline[:, third:] - outline[:, :-third]).min(axis=1)
    return (total <= _SHORT) | (densest < _CLUSTERED * _quartile_range(outline))


def rivals(outline: Floats, total: Floats, constrained: bool) -> Floats:
    """Return further starts, with shape (k, starts, 3); NaN where a sample does not need one."""
    rows, spread = np.arange(len(outline)), _quartile_range(outline)
    starts = []
    for span in (_STEPS // 2, _STEPS // 3, _STEPS // 5):  # peaks on the densest stretches
        widths = outline[:, span:] - outline[:, :-span]
        left = widths.argmin(axis=1)
        scale = np.maximum(widths[rows, left] / 2, 1e-3 * spread)
        starts.append(_peak(outline[rows, left + span // 2], scale))
    for end, inner in ((0, _STEPS // 3), (-1, -1 - _STEPS // 3)):  # the two edges
        slant = -1 / (outline[:, end] - 0.3 * (outline[:, inner] - outline[:, end]))
        precision = 1 / (outline**2 / (1 + slant[:, None] * outline)).mean(axis=1)
        starts.append(np.column_stack([np.log(precision), slant, np.zeros_like(slant)]))
    # In a very short sample any few neighbours can carry a peak.
    scale = np.where(total <= _VERY_SHORT, 0.03 * spread, np.nan)
    anywhere = _peak(outline[:, 3 :: _STEPS // 10], scale[:, None])
    more = np.tile(_CONSTRAINED, (len(outline), int(constrained), 1))
    return np.concatenate([np.stack(starts, axis=1), anywhere, more], axis=1)


def either_side(scale: Floats) -> Floats:
    """Return laws of this scale with a skew near 1/2 of either sign, with shape (k, 2, 3)."""
    return _peak(np.maximum(scale, 1.0)[:, None] * [-6.0, 6.0], scale[:, None])
