"""Maximum likelihood for a law without shapes, whose location and log scale are linear in designs.

That is the normal or the exponential law wherever it has no closed form: with censoring, or with
regressors of the scale. One run of Newton's method is enough for these.
"""

import numpy as np

from nigstats._core.censoring import ErrorLaw
from nigstats._estimation import existence, newton
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.existence import Status
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data, Sample
from nigstats._estimation.solution import Solution
from nigstats._estimation.starts import Residuals
from nigstats._types import Floats, Indices


@np.errstate(all="ignore")
def maximize(data: Data, law: ErrorLaw, most_steps: int = newton.MOST_STEPS) -> Solution:
    """Fit each sample. The data have all three designs; that of the skew has no columns."""
    likelihood = RowLaws.of(Sample.of(data), data, kappa=0.0, law=law)
    status = _status_before_search(likelihood, data)
    start = _start(likelihood)
    start[status != Status.OK] = np.nan

    chart = FreeChart(likelihood)
    runs = chart.maximize(start, np.arange(len(start)), most_steps)
    status = np.where(status == Status.OK, _status_of_runs(likelihood, runs), status)
    on_edge = np.zeros(len(start), bool)
    return Solution(chart, runs.point, runs.value, status, runs.steps, on_edge)


def _start(likelihood: RowLaws) -> Floats:
    """Return least squares' mean, with a scale that suits the sizes of the residuals."""
    points = likelihood.rough_points()
    unit_laws = np.zeros((len(points), 3))
    laws = Residuals(likelihood, points).in_standard_units(unit_laws, slice(None))
    return likelihood.with_laws(points, laws, np.arange(len(points)))


def _status_before_search(likelihood: RowLaws, data: Data) -> Indices:
    status = np.zeros(len(data.values), np.intp)
    status[existence.exactly_fitted(likelihood.sample, data)] = Status.CONSTANT
    if data.censoring is not None:
        if likelihood.scale.width:
            spike = None if likelihood.sample.design.width else 0.0
            status[existence.all_overlap(likelihood.sample, data, spike)] = Status.ONE_INTERVAL
        status[existence.rests_on_limits(likelihood)] = Status.RESTS_ON_LIMITS
    status[existence.lost_a_column(likelihood)] = Status.COLLINEAR
    return status


def _status_of_runs(likelihood: RowLaws, runs: newton.Runs) -> Indices:
    status = np.where(runs.converged, Status.OK, Status.NOT_CONVERGED)
    status[likelihood.typical_law(runs.point).std < existence.COLLAPSED] = Status.CONSTANT
    least_scale = likelihood.relative_scales(runs.point).min(axis=1)
    status[least_scale < existence.COLLAPSED] = Status.SCALE_COLLAPSES
    return status
