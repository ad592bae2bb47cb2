"""Further starts, for the samples whose likelihood may have a higher maximum elsewhere."""

import numpy as np

from nigstats._estimation import slopes, starts
from nigstats._estimation.coordinates import Chart
from nigstats._estimation.information import inverse
from nigstats._estimation.newton import Climb
from nigstats._estimation.starts import STEPS, Errors
from nigstats._types import Floats, Indices, Mask

# Other maxima were seen in short samples of any kind, and in longer ones only with a cluster,
# two modes or a hard end. Their densest third is then narrow against their interquartile range;
# for an NIG law of moderate skew that ratio is about 0.6.
_VERY_SHORT = 50
_SHORT = 100
_CLUSTERED = 0.42
# With parameters fixed, they were seen only where that costs each observation more than this.
_MILD_STRAIN = 0.1
_PLAINLY_HEAVY = 1.0  # a kappa, for an excess kurtosis of 3 or more
# With parameters fixed the skew may have to take either sign, or almost vanish, and the law
# may have to be far narrower than the data.
_CONSTRAINED = np.array(
    [[0, 0.3, 0.1], [0, -0.3, 0.1], [0, 0.02, 1e-4], [0, -0.02, 1e-4], [6, 0, 400]]
)


def _many_peaked(errors: Errors) -> Mask:
    outline, third = errors.outline, STEPS // 3
    densest = (outline[:, third:] - outline[:, :-third]).min(axis=1)
    return (errors.total <= _SHORT) | (densest < _CLUSTERED * starts.quartile_range(outline))


def _at_ease(chart: Chart, points: Floats, rows: Indices) -> Mask:
    """Mark the constrained maxima that lie on the slope of one well-defined free maximum."""
    likelihood = chart.likelihood
    _, gradient, hessian = likelihood.derivatives(points, rows)
    covariance, tail = inverse(-hessian), likelihood.layout.tail.start
    strain = np.vecdot(gradient, np.vecdot(covariance, gradient[:, None]))  # the score statistic
    clear_of_edge = points[:, tail] ** 2 > covariance[:, tail, tail]
    return (strain < _MILD_STRAIN * likelihood.sample.total[rows]) & clear_of_edge


def _peaks(outline: Floats, spans: list[int]) -> list[Floats]:
    """Return a shape that peaks on the densest stretch of each of these lengths."""
    rows, spread, shapes = np.arange(len(outline)), starts.quartile_range(outline), []
    for span in spans:
        widths = outline[:, span:] - outline[:, :-span]
        left = widths.argmin(axis=1)
        scale = np.maximum(widths[rows, left] / 2, 1e-3 * spread)
        shapes.append(starts.peak(outline[rows, left + span // 2], scale))
    return shapes


def _other_shapes(errors: Errors) -> Floats:
    """Return shapes of (k, starts, 3); NaN where a sample does not need one."""
    outline = errors.outline
    shapes = _peaks(outline, [STEPS // 2, STEPS // 3, STEPS // 5])
    for end, inner in ((0, STEPS // 3), (-1, -1 - STEPS // 3)):  # the two edges
        slant = -1 / (outline[:, end] - 0.3 * (outline[:, inner] - outline[:, end]))
        precision = 1 / (outline**2 / (1 + slant[:, None] * outline)).mean(axis=1)
        shapes.append(np.column_stack([np.log(precision), slant, np.zeros_like(slant)]))
    # In a very short sample any few neighbours can carry a peak.
    scale = np.where(errors.total <= _VERY_SHORT, 0.03 * starts.quartile_range(outline), np.nan)
    anywhere = starts.peak(outline[:, 3 :: STEPS // 10], scale[:, None])
    return np.concatenate([np.stack(shapes, axis=1), anywhere], axis=1)


def propose(chart: Chart, best: Climb, rows: Indices, errors: Errors) -> tuple[Floats, Indices]:
    """Return more starts and their samples, given what the best points leave of these samples."""
    points, fixed = best.point[rows], chart.fixed
    doubtful = _many_peaked(errors) | ~best.converged[rows]
    lopsided = any(name not in ("b", "beta") or value.any() for name, value in fixed.items())
    if lopsided:
        doubtful |= ~_at_ease(chart, points, rows)

    # A run that stalled may go on from where it stands, with fresh coordinates.
    stalled = ~best.converged[rows] & np.isfinite(points).all(axis=1)
    found = [(points[stalled], rows[stalled])]
    if doubtful.any():
        shapes = np.hstack([_other_shapes(errors), np.tile(_CONSTRAINED, (len(rows), lopsided, 1))])
        shapes[~doubtful] = np.nan
        found.append(errors.starts(shapes))
    if "scale" in fixed:
        # One scale suits a strong skew of either sign as well as a weak one. The strongly skewed
        # laws are light-tailed, and may hold maxima of their own unless the data plainly are not.
        scale = np.where(
            errors.likely_shapes()[:, 2] < _PLAINLY_HEAVY, fixed["scale"][rows], np.nan
        )
        locs = np.maximum(scale, 1.0)[:, None] * [-6.0, 6.0]
        found.append(errors.starts(starts.peak(locs, scale[:, None])))
    if chart.likelihood.sample.design.has_slopes:
        others, owners = slopes.scout(chart.likelihood, points, rows, doubtful)
        if owners.size:
            left = errors.at(others, owners)
            shapes = np.stack([left.likely_shapes(), *_peaks(left.outline, [STEPS // 2])], axis=1)
            found.append(left.starts(shapes))
    more, samples = zip(*found, strict=True)
    return np.concatenate(more), np.concatenate(samples)
