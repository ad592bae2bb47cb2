"""Turn the best run of each sample into a solution: inside the family, on its edge, or failed."""

import numpy as np

from nigstats._estimation.coordinates import Chart, FixedChart
from nigstats._estimation.existence import Status
from nigstats._estimation.newton import Climb
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.solution import NEGLIGIBLE, Solution
from nigstats._types import Floats, Indices, Mask

# A law on the edge has no finite parameters. The further inside its stand-in lies, the more
# digits a - |b| has, so it goes as far as this loss of log-likelihood and this kappa allow.
_EDGE_LOSS = 5e-7
_LARGEST_EDGE_KAPPA = 1e-8
# Under huge weights that loss would leave it no digits, so it may also lose this share.
_EDGE_SHARE = 5e-13
# A search that ends with some row's std below this share of the typical one has run off. So has
# one that fails with some row's s this far from the typical one.
_COLLAPSED = 1e-9
_DIVERGED = 10.0


def conclude(chart: Chart, best: Climb, status: Indices) -> Solution:
    """Mark the runs that failed, and those that ended on the edge."""
    likelihood, point, tail = chart.likelihood, best.point, chart.likelihood.layout.tail
    failure = ~best.converged * int(Status.NOT_CONVERGED)
    if isinstance(chart, FixedChart):
        on_edge = _near_edge(chart, point) & (not chart.fixed.keys() & {"a", "alpha"})
    else:
        on_edge = (point[:, tail] == 0).any(axis=1)
    if isinstance(likelihood, RowLaws):
        skews = likelihood.layout.predictors.skew.at(point[:, likelihood.layout.skew])
        failure[~best.converged & (np.ptp(skews, axis=1) > _DIVERGED)] = Status.SKEW_DIVERGES
        failure[likelihood.relative_scales(point).min(axis=1) < _COLLAPSED] = Status.SCALE_COLLAPSES
    elif on_edge.any() and not chart.fixed:
        precision = np.exp(point[:, likelihood.layout.scale])
        loss = np.maximum(_EDGE_LOSS, _EDGE_SHARE * abs(best.value[:, None]))
        inside = np.minimum(loss / abs(best.gradient[:, -1:]), _LARGEST_EDGE_KAPPA * precision)
        point[on_edge, tail] = inside[on_edge]
    status = np.where(status, status, failure)
    return Solution(chart, point, best.value, status, best.steps, on_edge & (status == 0))


def _near_edge(chart: FixedChart, point: Floats) -> Mask:
    """Mark the points whose likelihood would not notice a move on to the edge."""
    _, gradient, hessian = chart.likelihood.derivatives(point, np.arange(len(point)))
    tail = chart.likelihood.layout.tail.start
    heft = point[:, tail]
    return heft * (abs(gradient[:, tail]) + heft * abs(hessian[:, tail, tail])) < NEGLIGIBLE
