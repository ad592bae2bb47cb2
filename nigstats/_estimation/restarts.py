"""Further starts, for the samples whose likelihood may have a higher maximum elsewhere.

As in `starts`, a law is a row of log precision, slant and heft. Arrays of them have the shape
(samples, laws, 3), with NaN where a sample does not need one.
"""

import numpy as np

from nigstats._core import likelihood
from nigstats._estimation import slopes, starts
from nigstats._estimation.coordinates import Chart
from nigstats._estimation.information import inverse
from nigstats._estimation.newton import Runs
from nigstats._estimation.starts import SLICES, Residuals, Starts
from nigstats._types import Floats, Indices, Mask

# Other maxima were seen in short samples of any kind, and in longer ones only with a cluster,
# two modes or a hard end. Their densest third is then narrow against their interquartile range;
# for an NIG law of moderate skew that ratio is about 0.6.
SHORT = 100
_CLUSTERED = 0.42
_THIRD = SLICES // 3
# With parameters fixed, they were seen only where the score statistic against the fixed values is
# more than this for each observation.
_MILD_CONFLICT = 0.1

# Peaks are tried on the densest half, third and fifth of a sample. Their scale is at least this
# share of the interquartile range.
_SPANS = np.array([SLICES // 2, SLICES // 3, SLICES // 5])
_LEAST_PEAK = 1e-3
# In a very short sample any few neighbours can carry a peak, so a narrow one is tried in the
# middle of each tenth.
_VERY_SHORT = 50
_TENTHS = slice(SLICES // 20, None, SLICES // 10)
_NARROW_PEAK = 0.03
# A law on the edge is tried whose support ends beyond the extreme value, by this share of the
# stretch that holds the nearest third of the sample.
_BEYOND_END = 0.3

# With parameters fixed the skew may have to take either sign, or almost vanish, and the law
# may have to be far narrower than the data.
_CONSTRAINED_LAWS = np.array(
    [[0, 0.3, 0.1], [0, -0.3, 0.1], [0, 0.02, 1e-4], [0, -0.02, 1e-4], [6, 0, 400]]
)
_PLAINLY_HEAVY = 1.0  # a kappa, for an excess kurtosis of 3 or more
_STRONG_SKEWS = np.array([-6.0, 6.0])  # loc - mean, in scales or stds, whichever is larger


def plain(residuals: Residuals, is_wanted: Mask) -> Starts:
    """Return these samples' restarts, for free fits without slopes."""
    return residuals.starts(np.where(is_wanted[:, None, None], _other_laws(residuals), np.nan))


def propose(chart: Chart, best: Runs, which: Indices, residuals: Residuals) -> Starts:
    """Return more starts for these samples, given what their best points leave of them."""
    points = best.point[which]
    failed = ~best.converged[which]
    is_doubtful = may_have_several_maxima(residuals.quantiles, residuals.total) | failed
    is_constrained = _fixes_more_than_symmetry(chart)
    if is_constrained:
        is_doubtful |= ~_is_near_free_maximum(chart, points, which)

    # A run that stalled may go on from where it stands, with fresh coordinates.
    stalled = failed & np.isfinite(points).all(axis=1)
    groups = [Starts(points[stalled], which[stalled])]
    if is_doubtful.any():
        laws = _other_laws(residuals)
        if is_constrained:
            laws = np.hstack([laws, np.tile(_CONSTRAINED_LAWS, (len(which), 1, 1))])
        laws[~is_doubtful] = np.nan
        groups.append(residuals.starts(laws))
    if "scale" in chart.fixed:
        groups.append(residuals.starts(_skewed_laws(residuals, chart.fixed["scale"][which])))
    if chart.likelihood.sample.design.has_slopes:
        planes = slopes.other_planes(chart.likelihood, points, which, is_doubtful)
        if planes.which.size:
            groups.append(_starts_on_planes(residuals.at(planes.points, planes.which)))
    return starts.joined(groups)


def may_have_several_maxima(quantiles: Floats, total: Floats | int) -> Mask:
    """Mark the samples that are short or clustered, from their `quantile_grid` and length."""
    return (total <= SHORT) | is_clustered(quantiles, _CLUSTERED)


def is_clustered(quantiles: Floats, ratio: float) -> Mask:
    """Mark the samples whose densest third spans less than this share of their quartile range."""
    return densest_width(quantiles, _THIRD) < ratio * starts.quartile_range(quantiles)


def densest_width(quantiles: Floats, span: int) -> Floats:
    """Return the width of the densest stretch of so many slices."""
    return (quantiles[:, span:] - quantiles[:, :-span]).min(axis=1)


def _fixes_more_than_symmetry(chart: Chart) -> bool:
    return any(name not in ("b", "beta") or value.any() for name, value in chart.fixed.items())


def _is_near_free_maximum(chart: Chart, points: Floats, which: Indices) -> Mask:
    """Mark the constrained maxima that lie on the slope of one well-defined free maximum."""
    _, gradient, hessian = chart.likelihood.derivatives(points, which)
    covariance = inverse(-hessian)
    score_statistic = np.vecdot(gradient, np.vecdot(covariance, gradient[:, None]))
    is_mild = score_statistic < _MILD_CONFLICT * chart.likelihood.sample.total[which]
    tail = chart.likelihood.layout.tail.start
    is_clear_of_edge = points[:, tail] ** 2 > covariance[:, tail, tail]  # by a standard error
    return is_mild & is_clear_of_edge


def _densest_stretches(quantiles: Floats, spans: Indices) -> tuple[Floats, Floats]:
    """Return the middle and the half-width of the densest stretch of so many slices."""
    lefts = np.minimum(np.arange(SLICES), SLICES - spans[:, None])
    widths = quantiles[:, lefts + spans[:, None]] - quantiles[:, lefts]
    middles = np.take_along_axis(quantiles, widths.argmin(axis=2) + spans // 2, axis=1)
    least = _LEAST_PEAK * starts.quartile_range(quantiles)[:, None]
    return middles, np.maximum(widths.min(axis=2) / 2, least)


def _peaked_laws(residuals: Residuals) -> Floats:
    """Return laws that put their peak on a cluster of the values."""
    quantiles = residuals.quantiles
    locs, scales = _densest_stretches(quantiles, _SPANS)
    is_very_short = residuals.total <= _VERY_SHORT
    if is_very_short.any():
        tenths = quantiles[:, _TENTHS]
        narrow = np.where(is_very_short, _NARROW_PEAK * starts.quartile_range(quantiles), np.nan)
        locs = np.hstack([locs, tenths])
        scales = np.hstack([scales, narrow[:, None].repeat(tenths.shape[1], axis=1)])
    return starts.peaked_law(locs, scales)


def _edge_laws(quantiles: Floats) -> Floats:
    """Return two laws on the edge, which end below the least value and above the greatest."""
    extremes = quantiles[:, [0, SLICES]]
    ends = extremes - _BEYOND_END * (quantiles[:, [_THIRD, 2 * _THIRD]] - extremes)
    laws = np.zeros((len(quantiles), 2, 3))
    laws[..., 1] = -1 / ends  # the slant
    return laws


def _other_laws(residuals: Residuals) -> Floats:
    """Return the laws that a doubtful sample is restarted from."""
    laws = np.hstack([_peaked_laws(residuals), _edge_laws(residuals.quantiles)])
    # Give each the precision that would be best for it on the edge, where that has a closed form.
    d = residuals.quantiles[:, None]
    slant = laws[..., 1:2]
    heft = laws[..., 2:]
    _, p_plus_r = likelihood.radius(1 + slant * d, heft * d * d)
    laws[..., 0] = -np.log(2 * np.mean(d * d / p_plus_r, axis=2))
    return laws


def _skewed_laws(residuals: Residuals, scale: Floats) -> Floats:
    """Return two laws with this fixed scale, which suits a strong skew as well as a weak one.

    They are light-tailed, and may hold maxima of their own unless the data plainly are not.
    """
    _, _, kappa = residuals.likely_laws().T
    scale = np.where(kappa < _PLAINLY_HEAVY, scale, np.nan)[:, None]
    return starts.peaked_law(np.maximum(scale, 1.0) * _STRONG_SKEWS, scale)


def _starts_on_planes(residuals: Residuals) -> Starts:
    """Return two starts for each plane: its likely law, and one peaked on its densest half."""
    peaked = starts.peaked_law(*_densest_stretches(residuals.quantiles, _SPANS[:1]))
    return residuals.starts(np.hstack([residuals.likely_laws()[:, None], peaked]))
