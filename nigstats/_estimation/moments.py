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


def _shape_moments(sample: Sample) -> tuple[Floats, Floats]:
    square = sample.values * sample.values
    return sample.mean(square * sample.values), sample.mean(square * square) - 3


def closed_form(likelihood: OneLaw) -> Floats:
    """Return the point with each sample's first four moments, or NaN where there is none."""
    law = Law.from_moments(0.0, 1.0, *_shape_moments(likelihood.sample))
    points, layout = likelihood.blank(), likelihood.layout
    points[:, layout.skew], points[:, layout.tail] = law.s[:, None], law.kappa[:, None]
    points[~(law.kappa > 0)] = np.nan
    return points


@np.errstate(all="ignore")
def with_fixed(chart: FixedChart, maximum: Floats) -> Floats:
    """Match as many moments of one sample as its chart has coordinates; NaN if none can."""
    rows, start = np.zeros(1, np.intp), chart.coordinates(maximum)[0]
    target = np.hstack([0.0, 1.0, *_shape_moments(chart.likelihood.sample)])
    orders = [0, 1, 2, 3]
    if "b" in chart.fixed and not chart.fixed["b"].any():
        # Symmetry settles the skewness, and with a fixed loc the mean.
        orders = [1, 3] if "loc" in chart.fixed else [0, 1, 3]
    orders = orders[: start.size]

    def point_at(coordinates: Floats) -> Floats:
        return np.hstack(chart.point(coordinates[:, None], rows))

    def mismatch(coordinates: Floats) -> Floats:
        return (Law.from_natural(*point_at(coordinates)).moments() - target)[orders]

    # From the maximum of the likelihood; if that is on the flat edge, from an ordinary law.
    ordinary = chart.starts(np.array([[0.0, 0.0, target[2] / 3, 1.0]]), rows)
    for guess in filter(lambda guess: np.isfinite(guess).all(), (start, ordinary[0])):
        found = optimize.least_squares(mismatch, guess, xtol=1e-15, ftol=1e-15, gtol=1e-15)
        if abs(found.fun).max() < _MATCHED:
            return point_at(found.x)[None]
    return np.full_like(maximum, np.nan)
