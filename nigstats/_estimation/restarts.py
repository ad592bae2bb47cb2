"""Further starts, for the samples whose likelihood may have a higher maximum elsewhere."""

import numpy as np

from nigstats._core import likelihood
from nigstats._estimation import slopes, starts
from nigstats._estimation.coordinates import Chart
from nigstats._estimation.information import inverse
from nigstats._estimation.newton import Climb
from nigstats._estimation.starts import STEPS, Residuals
from nigstats._types import Floats, Indices, Mask

# Other maxima were seen in short samples of any kind, and in longer ones only with a cluster,
# two modes or a hard end. Their densest third is then narrow against their interquartile range;
# for an NIG law of moderate skew that ratio is about 0.6.
_VERY_SHORT = 50
_SHORT = 100
_CLUSTERED = 0.42
# With parameters fixed, they were seen only where that costs each observation more than this.
_MILD_STRAIN = 0.1
_SPANS = np.array([STEPS // 2, STEPS // 3, STEPS // 5])
_PLAINLY_HEAVY = 1.0  # a kappa, for an excess kurtosis of 3 or more
# With parameters fixed the skew may have to take either sign, or almost vanish, and the law
# may have to be far narrower than the data.
_CONSTRAINED = np.array(
    [[0, 0.3, 0.1], [0, -0.3, 0.1], [0, 0.02, 1e-4], [0, -0.02, 1e-4], [6, 0, 400]]
)


def _many_peaked(residuals: Residuals) -> Mask:
    outline, third = residuals.outline, STEPS // 3
    densest = (outline[:, third:] - outline[:, :-third]).min(axis=1)
    return (residuals.total <= _SHORT) | (densest < _CLUSTERED * starts.quartile_range(outline))


def _at_ease(chart: Chart, points: Floats, rows: Indices) -> Mask:
    """Mark the constrained maxima that lie on the slope of one well-defined free maximum."""
    _, gradient, hessian = chart.likelihood.derivatives(points, rows)
    covariance, tail = inverse(-hessian), chart.likelihood.layout.tail.start
    strain = np.vecdot(gradient, np.vecdot(covariance, gradient[:, None]))  # the score statistic
    clear_of_edge = points[:, tail] ** 2 > covariance[:, tail, tail]
    return (strain < _MILD_STRAIN * chart.likelihood.sample.total[rows]) & clear_of_edge


def _peaks(outline: Floats, spans: Indices) -> tuple[Floats, Floats]:
    """Return the middle and the half-width of the densest stretch of each of these lengths."""
    lefts = np.minimum(np.arange(STEPS), STEPS - spans[:, None])
    widths = outline[:, lefts + spans[:, None]] - outline[:, lefts]
    middles = np.take_along_axis(outline, widths.argmin(axis=2) + spans // 2, axis=1)
    return middles, np.maximum(
        widths.min(axis=2) / 2, 1e-3 * starts.quartile_range(outline)[:, None]
    )


def _other_shapes(residuals: Residuals) -> Floats:
    """Return shapes of (k, starts, 3); NaN where a sample does not need one."""
    outline, (locs, scales) = residuals.outline, _peaks(residuals.outline, _SPANS)
    if (very_short := residuals.total <= _VERY_SHORT).any():  # any few neighbours can carry a peak
        anywhere = outline[:, 3 :: STEPS // 10]
        narrow = np.where(very_short, 0.03 * starts.quartile_range(outline), np.nan)[:, None]
        locs, scales = np.hstack([locs, anywhere]), np.hstack([scales, narrow + 0 * anywhere])
    # The two edges, with the support ending a little beyond the least or the greatest value.
    edges, ends = np.zeros((len(outline), 2, 3)), outline[:, [0, STEPS]]
    edges[..., 1] = -1 / (ends - 0.3 * (outline[:, [STEPS // 3, 2 * STEPS // 3]] - ends))
    shapes = np.hstack([starts.peak(locs, scales), edges])
    # Give each the precision that would be best for it on the edge, where that has a closed form.
    d = outline[:, None]
    _, total = likelihood.radius(1 + shapes[..., 1:2] * d, shapes[..., 2:] * d * d)
    shapes[..., 0] = -np.log(2 * np.mean(d * d / total, axis=2))
    return shapes


def foreseen(residuals: Residuals, sound: Mask) -> tuple[Floats, Indices] | None:
    """Return the restarts of free fits without slopes, which need not wait for the first climb."""
    doubtful = sound & _many_peaked(residuals)
    if not doubtful.any():
        return None
    return residuals.starts(np.where(doubtful[:, None, None], _other_shapes(residuals), np.nan))


def propose(
    chart: Chart, best: Climb, rows: Indices, residuals: Residuals
) -> tuple[Floats, Indices]:
    """Return more starts and their samples, given what the best points leave of these samples."""
    points, fixed = best.point[rows], chart.fixed
    doubtful = _many_peaked(residuals) | ~best.converged[rows]
    lopsided = any(name not in ("b", "beta") or value.any() for name, value in fixed.items())
    if lopsided:
        doubtful |= ~_at_ease(chart, points, rows)

    # A run that stalled may go on from where it stands, with fresh coordinates.
    stalled = ~best.converged[rows] & np.isfinite(points).all(axis=1)
    found = [(points[stalled], rows[stalled])]
    if doubtful.any():
        shapes = np.hstack(
            [_other_shapes(residuals), np.tile(_CONSTRAINED, (len(rows), lopsided, 1))]
        )
        shapes[~doubtful] = np.nan
        found.append(residuals.starts(shapes))
    if "scale" in fixed:
        # One scale suits a strong skew of either sign as well as a weak one. The strongly skewed
        # laws are light-tailed, and may hold maxima of their own unless the data plainly are not.
        scale = np.where(
            residuals.likely_shapes()[:, 2] < _PLAINLY_HEAVY, fixed["scale"][rows], np.nan
        )
        locs = np.maximum(scale, 1.0)[:, None] * [-6.0, 6.0]
        found.append(residuals.starts(starts.peak(locs, scale[:, None])))
    if chart.likelihood.sample.design.has_slopes:
        others, owners = slopes.scout(chart.likelihood, points, rows, doubtful)
        if owners.size:
            left = residuals.at(others, owners)
            shapes = np.hstack(
                [left.likely_shapes()[:, None], starts.peak(*_peaks(left.outline, _SPANS[:1]))]
            )
            found.append(left.starts(shapes))
    more, samples = zip(*found, strict=True)
    return np.concatenate(more), np.concatenate(samples)
