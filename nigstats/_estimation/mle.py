"""The maximum-likelihood solver: every univariate NIG fit goes through `maximize`."""

from collections.abc import Mapping

import numpy as np

from nigstats._estimation import existence, heavy_tails, hindsight, newton, restarts, starts
from nigstats._estimation.coordinates import Chart, FixedChart, chart_of
from nigstats._estimation.existence import Status
from nigstats._estimation.likelihood import Likelihood
from nigstats._estimation.newton import Runs
from nigstats._estimation.row_laws import RowLaws, likelihood_of
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import NEGLIGIBLE, Solution
from nigstats._estimation.starts import Residuals
from nigstats._types import Floats, Indices, Mask

# New slopes leave new residuals, which may call for restarts of their own: at most this often.
_MOST_ROUNDS = 4
# A restart has found a new maximum if it adds this much to the log-likelihood of the old one.
_NEW_MAXIMUM = 1e-3
# Among runs of nearly one value, one that converged ranks first, and the best so far before others.
_CONVERGED_BONUS = NEGLIGIBLE
_INCUMBENT_BONUS = 1.1 * NEGLIGIBLE

# A law on the edge has no finite parameters, so one just inside is returned. The further inside it
# lies, the more digits a - |b| has, so it goes as far as this loss of log-likelihood and this
# kappa allow.
_EDGE_LOSS = 5e-7
_LARGEST_EDGE_KAPPA = 1e-8
# Under huge weights that loss would leave it no digits, so it may also lose this share.
_EDGE_SHARE = 5e-13

# A search that fails with the rows' values of s this far apart has run off.
_DIVERGED = 10.0
# So has one on censored data that fails with 1 / gamma above this.
_LARGEST_INVERSE_GAMMA = 100.0
# One that fails with delta below this share of the residuals' size has collapsed on some of them.
_SPIKE = 1e-6
# On censored data a run that is longer than this is on its way to a law without a mean.
_STEPS_BEFORE_HEAVY = 30


@np.errstate(all="ignore")
def maximize(
    data: Data,
    fixed: Mapping[str, float] = {},
    *,
    guess: Floats | None = None,
    most_steps: int = newton.MOST_STEPS,
    thorough: bool = True,
) -> Solution:
    """Fit each sample.

    For one law, `fixed` may hold a and b, or alpha and beta; scale; and, without regressors,
    loc. For a law for each row it may hold kappa. `guess` is one more start: a point in the
    data's own terms. Unless `thorough`, it is the only start, and a run that reaches a maximum is
    not restarted.
    """
    likelihood = likelihood_of(data, fixed)
    first, residuals = starts.first(likelihood)
    if guess is not None and not thorough:
        first = likelihood.point_of(guess)
        guess = None
    status = existence.check(likelihood, data, residuals.quantiles, fixed)
    chart = chart_of(likelihood, fixed)
    may_lack_mean = heavy_tails.applies(likelihood)
    if may_lack_mean:
        most_steps = min(most_steps, _STEPS_BEFORE_HEAVY)

    has_maximum = status == Status.OK
    first[~has_maximum] = np.nan

    # Without slopes or fixed values, the restarts do not depend on the first maximum.
    has_plain_restarts = thorough and not chart.fixed and not _residuals_move(likelihood)
    if has_plain_restarts:
        best = _search_with_restarts(chart, first, residuals, has_maximum, most_steps)
    else:
        best = chart.maximize(first, np.arange(len(first)), most_steps)
    if guess is not None:
        _keep_best(best, chart.maximize(likelihood.point_of(guess), best.which, most_steps))

    restarts_all = thorough and not has_plain_restarts
    is_pending = has_maximum if restarts_all else has_maximum & ~best.converged
    restarted = _restart(chart, best, np.flatnonzero(is_pending), residuals, most_steps)

    if may_lack_mean:
        chart, on_edge, lacks_mean = _end_with_heavy_tails(chart, best, has_maximum, fixed)
    else:
        on_edge = _is_on_edge(chart, best.point)
        _move_inside(chart, best, on_edge)
        lacks_mean = None

    status = np.where(has_maximum, _status_of_runs(likelihood, best), status)
    on_edge &= status == Status.OK.value
    return Solution(
        chart, best.point, best.value, status, best.steps, on_edge, restarted, lacks_mean
    )


def _residuals_move(likelihood: Likelihood) -> bool:
    """Tell whether the residuals, over their scales, differ from one point to another."""
    return likelihood.sample.design.has_slopes or isinstance(likelihood, RowLaws)


def _search_with_restarts(
    chart: Chart, first: Floats, residuals: Residuals, has_maximum: Mask, most_steps: int
) -> Runs:
    """Return each sample's best run, from its first start and from restarts in the same batch."""
    sample = chart.likelihood.sample
    quantiles = residuals.quantiles
    count = len(first)
    everyone = np.arange(count)
    is_doubtful = has_maximum & restarts.may_have_several_maxima(quantiles, sample.total)
    if not is_doubtful.any():
        return chart.maximize(first, everyone, most_steps)

    def race(which: Indices, is_restarted: Mask) -> Runs:
        groups = [starts.Starts(first[which], which), restarts.plain(residuals, is_restarted)]
        return chart.maximize(*starts.joined(groups), most_steps, restarting=True)

    waits = is_doubtful & hindsight.can_wait(sample, quantiles)
    cannot_wait = is_doubtful & ~waits
    if cannot_wait.any():
        runs = race(everyone, cannot_wait)
        best = Runs._make(field[:count].copy() for field in runs)
        _keep_best(best, runs)
    else:
        best = chart.maximize(first, everyone, most_steps)

    if waits.any():
        is_late = hindsight.needs_restarts(sample, quantiles, best, waits)
        if is_late.any():  # the first start runs again, as the restarts' coordinates come from it
            _keep_best(best, race(np.flatnonzero(is_late), is_late))
    return best


def _restart(
    chart: Chart, best: Runs, pending: Indices, residuals: Residuals, most_steps: int
) -> bool:
    """Improve the best runs of the pending samples in place, and tell whether any was restarted."""
    residuals_move = _residuals_move(chart.likelihood)
    restarted = False
    for _ in range(_MOST_ROUNDS):
        if not pending.size:
            break
        if residuals_move or pending.size != len(residuals.total):
            residuals = residuals.at(best.point[pending], pending)
        points, which = restarts.propose(chart, best, pending, residuals)
        if not which.size:
            break
        before = best.value[pending]
        _keep_best(best, chart.maximize(points, which, most_steps, restarting=True))
        restarted = True

        # A sample that has improved goes on if it has new residuals, or no maximum yet.
        converged = best.converged[pending]
        has_improved = best.value[pending] > np.where(converged, before + _NEW_MAXIMUM, before)
        pending = pending[has_improved & (residuals_move | ~converged)]
    return restarted


def _keep_best(best: Runs, others: Runs) -> None:
    """Overwrite, in `best`, each sample's run if another run of that sample beats it."""
    merit = np.where(others.converged, others.value + _CONVERGED_BONUS, others.value)
    to_beat = np.where(best.converged, best.value + _INCUMBENT_BONUS, best.value)
    order = np.lexsort((-merit, others.which))
    samples, firsts = np.unique(others.which[order], return_index=True)
    leaders = order[firsts]
    winners = leaders[merit[leaders] > to_beat[samples]]
    beaten = others.which[winners]
    for field, other_field in zip(best, others, strict=True):
        field[beaten] = other_field[winners]


def _end_with_heavy_tails(
    chart: Chart, best: Runs, has_maximum: Mask, fixed: Mapping[str, float]
) -> tuple[Chart, Mask, Mask]:
    """Let the runs go on, in place, whose laws may be losing their mean.

    Return the chart in which the first sample ended, which serves its errors; the samples that
    ended on either edge; and those whose law lacks a mean.
    """
    heavy_chart = heavy_tails.HeavyChart(chart.likelihood, fixed)
    was_on_edge = _is_on_edge(chart, best.point)
    went_on, lacks_mean = heavy_tails.go_on(heavy_chart, best, has_maximum)
    stayed_on_edge = was_on_edge & ~went_on
    _move_inside(chart, best, stayed_on_edge)
    return heavy_chart if went_on[0] else chart, stayed_on_edge | lacks_mean, lacks_mean


def _status_of_runs(likelihood: Likelihood, best: Runs) -> Indices:
    """Tell how each run ended."""
    status = np.where(best.converged, Status.OK.value, Status.NOT_CONVERGED.value)
    if isinstance(likelihood, RowLaws):
        layout = likelihood.layout
        skews = layout.predictors.skew.at(best.point[:, layout.skew])
        status[~best.converged & (np.ptp(skews, axis=1) > _DIVERGED)] = Status.SKEW_DIVERGES
        if likelihood.sample.censoring is not None:
            law = likelihood.typical_law(best.point)
            status[~best.converged & (law.kappa + law.s**2 > _LARGEST_INVERSE_GAMMA)] = (
                Status.STD_DIVERGES
            )
        least_scale = likelihood.relative_scales(best.point).min(axis=1)
        status[least_scale < existence.COLLAPSED] = Status.SCALE_COLLAPSES
    elif likelihood.sample.censoring is not None:
        # An exact fit of the seen rows is hidden before the search, by the imputed values.
        _, _, delta = likelihood.typical_law(best.point).standard()
        status[~best.converged & (delta < _SPIKE)] = Status.TIES
    return status


def _is_on_edge(chart: Chart, points: Floats) -> Mask:
    """Mark the points that lie on the edge, or as near to it as their chart can come."""
    tail = chart.likelihood.layout.tail
    if not isinstance(chart, FixedChart):
        return (points[:, tail] == 0).any(axis=1)
    if "a" in chart.fixed or "alpha" in chart.fixed:  # they are infinite on the edge
        return np.zeros(len(points), bool)
    # This chart puts the edge at infinity. Ask whether the likelihood would notice a move on to it.
    _, gradient, hessian = chart.likelihood.derivatives(points, np.arange(len(points)))
    heft = points[:, tail.start]
    slope = gradient[:, tail.start]
    curvature = hessian[:, tail.start, tail.start]
    return heft * (abs(slope) + heft * abs(curvature)) < NEGLIGIBLE


def _move_inside(chart: Chart, best: Runs, on_edge: Mask) -> None:
    """Give the points on the edge a tiny heft, in place, so that their laws have parameters."""
    likelihood = chart.likelihood
    # A fixed chart never quite reaches the edge, and `RowLaws` reports kappa itself.
    if chart.fixed or isinstance(likelihood, RowLaws) or not on_edge.any():
        return
    precision = np.exp(best.point[:, likelihood.layout.scale])
    loss = np.maximum(_EDGE_LOSS, _EDGE_SHARE * abs(best.value[:, None]))
    heft = np.minimum(loss / abs(best.gradient[:, -1:]), _LARGEST_EDGE_KAPPA * precision)
    best.point[on_edge, likelihood.layout.tail] = heft[on_edge]
