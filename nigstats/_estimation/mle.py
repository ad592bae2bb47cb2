"""The maximum-likelihood solver: every NIG fit in the package goes through `maximize`."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from nigstats._core.blocks import Floats, Indices, Mask
from nigstats._core.parameters import Law
from nigstats._estimation import existence, newton, starts
from nigstats._estimation.charts import FixedChart, climb_free
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Sample
from nigstats._estimation.solution import NEGLIGIBLE, Solution, inverse

# A law on the edge has no finite parameters. The further inside its stand-in lies, the more
# digits a - |b| has, so it goes as far as this loss of log-likelihood and this kappa allow.
_EDGE_LOSS = 5e-7
_LARGEST_EDGE_KAPPA = 1e-8
# Rival maxima were seen only where fixed parameters cost each observation more than this.
_MILD_STRAIN = 0.1
_PLAINLY_HEAVY = 1.0  # the start's kappa, for an excess kurtosis of 3 or more


def _keep_best(best: newton.Maxima, rivals: newton.Maxima, rows: Indices) -> None:
    """Overwrite, in `best`, each row that one of its rivals beats."""
    merit = rivals.value + NEGLIGIBLE * rivals.converged
    order = np.lexsort((-merit, rows))
    leaders = order[np.unique(rows[order], return_index=True)[1]]
    standing = best.value + 1.1 * NEGLIGIBLE * best.converged
    winners = leaders[merit[leaders] > standing[rows[leaders]]]
    for field, rival in zip(best, rivals, strict=True):
        field[rows[winners]] = rival[winners]


@np.errstate(all="ignore")
def maximize(
    data: Floats,
    design: Floats | None = None,
    weights: Floats | None = None,
    *,
    fixed: Mapping[str, float] = {},
    guess: tuple[Floats, Law] | None = None,
    most_steps: int = newton.MOST_STEPS,
) -> Solution:
    """Fit each row of `data`; see `Sample.of` for the first three arguments.

    `fixed` may hold a and b, or alpha and beta; scale; and, without a design, loc. `guess` is
    one more start: the mean's coefficients and the errors' law.
    """
    sample = Sample.of(data, design, weights)
    outline = starts.outline(sample.values, sample.weights)
    status = existence.check(sample, data, outline, design is not None, fixed)
    # With beta free, the likelihood equations make the residuals sum to zero, as least squares
    # has done already. A constant's coefficient is then known, and the search leaves it out.
    known = int(sample.has_constant and not fixed)
    return search(
        sample, outline, status, fixed=fixed, guess=guess, known=known, most_steps=most_steps
    )


def search(
    sample: Sample,
    outline: Floats,
    status: Indices,
    *,
    fixed: Mapping[str, float],
    guess: tuple[Floats, Law] | None,
    known: int,
    most_steps: int = newton.MOST_STEPS,
) -> Solution:
    """Climb from one start, then from rival starts where there is reason to doubt the result."""
    count, size = len(status), sample.design.shape[1]
    chart = FixedChart.of(sample, fixed) if fixed else None
    climb = partial(chart.climb if chart else partial(climb_free, sample), most_steps=most_steps)
    rows = np.arange(count)

    def points_of(found: newton.Maxima) -> Floats:
        if chart:
            return np.column_stack(chart.point(found.point.T, rows))
        return np.concatenate([np.zeros((count, known)), found.point], axis=1)

    start = np.zeros((count, size - known + 3))
    start[:, -3:] = first = starts.first(sample, outline)
    start[status != Status.OK] = np.nan
    best = climb(start, rows)
    point = points_of(best)

    if size > 1 or not sample.has_constant:
        outline = starts.outline(sample.residuals(point, rows), sample.weights)
    doubtful = starts.doubtful(outline, sample.total) | ~best.converged
    lopsided = any(name not in ("b", "beta") or value for name, value in fixed.items())
    if lopsided:
        doubtful |= ~_at_ease(sample, point)
    # The shapes of one scale form a circle. Its far sides are light-tailed, and unless the
    # data are plainly not, may hold maxima of their own.
    circling = "scale" in fixed and first[:, -1] < _PLAINLY_HEAVY
    again = np.flatnonzero((status == Status.OK) & (doubtful | circling | (guess is not None)))
    if again.size:
        shapes = starts.rivals(outline[again], sample.total[again], lopsided)
        shapes[~doubtful[again]] = np.nan
        if "scale" in fixed:
            shapes = np.hstack([shapes, starts.either_side(fixed["scale"] / sample.unit[again])])
        # Each rival keeps the slopes found so far, and the first is a restart from where it stands.
        rivals = np.repeat(point[again, None], 1 + shapes.shape[1], axis=1)
        rivals[:, 1:, -3:] = shapes
        rivals[:, 1:, : int(sample.has_constant)] = 0.0
        if guess is not None:
            rivals = np.hstack([rivals, sample.standard_point(*guess)[again, None]])
        usable = np.isfinite(rivals).all(axis=2)
        owners = again[np.nonzero(usable)[0]]
        _keep_best(best, climb(rivals[usable][:, known:], owners), owners)
        point = points_of(best)

    if chart:
        on_edge = _near_edge(sample, point) & (not fixed.keys() & {"a", "alpha"})
    elif (on_edge := point[:, -1] == 0).any():
        inside = _LARGEST_EDGE_KAPPA * np.exp(point[:, -3])
        point[on_edge, -1] = np.minimum(_EDGE_LOSS / abs(best.gradient[:, -1]), inside)[on_edge]
    status = np.where((status == Status.OK) & ~best.converged, Status.NOT_CONVERGED, status)
    on_edge &= status == Status.OK
    return Solution(sample, point, best.value, status, best.steps, on_edge, chart, best.point)


def _at_ease(sample: Sample, point: Floats) -> Mask:
    """Mark the constrained maxima that lie on the slope of one well-defined free maximum."""
    _, gradient, hessian = sample.derivatives(point, np.arange(len(point)))
    covariance = inverse(-hessian)
    strain = np.vecdot(gradient, np.vecdot(covariance, gradient[:, None]))  # the score statistic
    clear_of_edge = point[:, -1] ** 2 > covariance[:, -1, -1]
    return (strain < _MILD_STRAIN * sample.total) & clear_of_edge


def _near_edge(sample: Sample, point: Floats) -> Mask:
    """Mark the points whose likelihood would not notice a move on to the edge."""
    _, gradient, hessian = sample.derivatives(point, np.arange(len(point)))
    heft = point[:, -1]
    return heft * (abs(gradient[:, -1]) + heft * abs(hessian[:, -1, -1])) < NEGLIGIBLE
