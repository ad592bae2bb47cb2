"""The method of moments."""

import numpy as np
from scipy import optimize

from nigstats._core.parameters import Law
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.sample import Sample
from nigstats._types import Floats

# Moments in standard units that differ by less than this have been matched.
_MATCHED = 1e-8
_TOLERANCE = 1e-15
# The places in `Law.moments`.
_MEAN, _STD, _SKEWNESS, _KURTOSIS = range(4)


def _skewness_and_kurtosis(sample: Sample) -> tuple[Floats, Floats]:
    """Return them, the kurtosis as an excess; in standard units the std is 1."""
    square = sample.values * sample.values
    return sample.mean(square * sample.values), sample.mean(square * square) - 3


def closed_form(likelihood: OneLaw) -> Floats:
    """Return the point with each sample's first four moments, or NaN where there is none."""
    law = Law.from_moments(0.0, 1.0, *_skewness_and_kurtosis(likelihood.sample))
    points = likelihood.rough_points()
    # At a std of 1, the slant is s and the heft is kappa.
    points[:, likelihood.layout.skew] = law.s[:, None]
    points[:, likelihood.layout.tail] = law.kappa[:, None]
    points[~(law.kappa > 0)] = np.nan
    return points


def _informative_moments(chart: FixedChart) -> list[int]:
    """Return the moments that the fixed values leave open, lowest first."""
    is_symmetric = "b" in chart.fixed and not chart.fixed["b"].any()
    if not is_symmetric:
        return [_MEAN, _STD, _SKEWNESS, _KURTOSIS]
    return [_STD, _KURTOSIS] if "loc" in chart.fixed else [_MEAN, _STD, _KURTOSIS]


@np.errstate(all="ignore")
def with_fixed(chart: FixedChart, maximum: Floats) -> Floats:
    """Match as many moments of one sample as its chart has coordinates; NaN if none can."""
    which = np.zeros(1, np.intp)
    target = np.hstack([0.0, 1.0, *_skewness_and_kurtosis(chart.likelihood.sample)])
    # Start from the maximum of the likelihood; if that is on the flat edge, from an ordinary law.
    at_maximum = chart.coordinates(maximum)[0]
    ordinary = chart.starts(np.array([[0.0, 0.0, target[_SKEWNESS] / 3, 1.0]]), which)[0]
    matched = _informative_moments(chart)[: at_maximum.size]

    def point_at(coordinates: Floats) -> Floats:
        return np.hstack(chart.point(coordinates[:, None], which))

    def mismatch(coordinates: Floats) -> Floats:
        return (Law.from_natural(*point_at(coordinates)).moments() - target)[matched]

    for start in (at_maximum, ordinary):
        if not np.isfinite(start).all():
            continue
        result = optimize.least_squares(
            mismatch, start, xtol=_TOLERANCE, ftol=_TOLERANCE, gtol=_TOLERANCE
        )
        if abs(result.fun).max() < _MATCHED:
            return point_at(result.x)[None]
    return np.full_like(maximum, np.nan)
