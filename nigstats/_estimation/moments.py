"""The method of moments."""

import numpy as np
from scipy import optimize

from nigstats._core.blocks import Floats
from nigstats._core.parameters import Law
from nigstats._estimation.sample import Sample
from nigstats._estimation.solution import Solution

# Moments in standard units that differ by less than this have been matched.
_MATCHED = 1e-8


def _shape_moments(sample: Sample) -> tuple[Floats, Floats]:
    square = sample.values * sample.values
    return sample.mean(square * sample.values), sample.mean(square * square) - 3


def closed_form(sample: Sample) -> Floats:
    """Return the point with each sample's first four moments, or NaN where there is none."""
    law = Law.from_moments(0.0, 1.0, *_shape_moments(sample))
    points = np.zeros((len(law.s), sample.design.shape[1] + 3))
    points[:, -2], points[:, -1] = law.s, law.kappa
    points[~(law.kappa > 0)] = np.nan
    return points


@np.errstate(all="ignore")
def with_fixed(start: Solution) -> Floats:
    """Match as many moments of one sample as its chart has coordinates; NaN if none can."""
    chart, rows = start.chart, np.zeros(1, np.intp)
    assert chart is not None and start.coordinates is not None  # noqa: PT018
    target = np.hstack([0.0, 1.0, *_shape_moments(start.sample)])
    orders = [0, 1, 2, 3]
    if "b" in chart.fixed and not chart.fixed["b"].any():
        # Symmetry settles the skewness, and with a fixed loc the mean.
        orders = [1, 3] if "loc" in chart.fixed else [0, 1, 3]
    orders = orders[: start.coordinates.size]

    def point_at(coordinates: Floats) -> Floats:
        return np.hstack(chart.point(coordinates[:, None], rows))

    def mismatch(coordinates: Floats) -> Floats:
        return (Law.from_natural(*point_at(coordinates)).moments() - target)[orders]

    # From the maximum of the likelihood; if that is on the flat edge, from an ordinary law.
    ordinary = chart.coordinates(np.array([[0.0, 0.0, target[2] / 3, 1.0]]), rows)
    for guess in (start.coordinates[0], ordinary[0]):
        found = optimize.least_squares(mismatch, guess, xtol=1e-15, ftol=1e-15, gtol=1e-15)
        if abs(found.fun).max() < _MATCHED:
            return point_at(found.x)[None]
    return np.full_like(start.point, np.nan)
