"""The maximum-likelihood solver: every univariate NIG fit in the package goes through `search`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nigstats._estimation import conclusion, existence, newton, restarts, starts
from nigstats._estimation.coordinates import Chart, chart_of
from nigstats._estimation.existence import Status
from nigstats._estimation.row_laws import RowLaws, likelihood_of
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import NEGLIGIBLE, Solution
from nigstats._types import Floats, Indices

# New slopes leave new residuals, which may call for restarts of their own: at most this often.
_MOST_ROUNDS = 4
_NEW_MAXIMUM = 1e-3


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
        first, guess = likelihood.point_of(guess), None
    status = existence.check(likelihood, data, residuals.outline, fixed)
    chart = chart_of(likelihood, fixed)
    return search(chart, first, residuals, status, guess, most_steps, thorough=thorough)


def search(
    chart: Chart,
    first: Floats,
    residuals: starts.Residuals,
    status: Indices,
    guess: Floats | None,
    most_steps: int,
    *,
    thorough: bool = True,
) -> Solution:
    """Climb from the first starts, and then from others wherever there is reason to doubt."""
    sound = status == Status.OK
    first[~sound] = np.nan
    # Restarts that do not depend on the first maximum run beside the first start.
    foreseeable = thorough and not (chart.fixed or _residuals_move(chart))
    best = _first_round(
        chart, first, restarts.foreseen(residuals, sound) if foreseeable else None, most_steps
    )
    if guess is not None:
        _keep_best(best, chart.maximize(chart.likelihood.point_of(guess), best.rows, most_steps))
    pending = np.flatnonzero(sound & ((thorough and not foreseeable) | ~best.converged))
    restarted = _restart(chart, best, pending, residuals, most_steps)
    return replace(conclusion.conclude(chart, best, status), restarted=restarted)


def _residuals_move(chart: Chart) -> bool:
    """Tell whether the residuals, over their scales, differ from one point to another."""
    return chart.likelihood.sample.design.has_slopes or isinstance(chart.likelihood, RowLaws)


def _first_round(
    chart: Chart, first: Floats, more: tuple[Floats, Indices] | None, most_steps: int
) -> newton.Climb:
    """Return each sample's best run, from its first start and from any more."""
    rows = np.arange(len(first))
    if more is None:
        return chart.maximize(first, rows, most_steps)
    runs = chart.maximize(
        np.vstack([first, more[0]]), np.append(rows, more[1]), most_steps, again=True
    )
    best = newton.Climb._make(field[: rows.size].copy() for field in runs)
    _keep_best(best, runs)
    return best


def _restart(
    chart: Chart, best: newton.Climb, pending: Indices, residuals: starts.Residuals, most_steps: int
) -> bool:
    """Improve the best runs of some samples in place, and tell whether any was restarted."""
    moving = _residuals_move(chart)
    for rounds in range(_MOST_ROUNDS):
        if not pending.size:
            return rounds > 0
        if moving or pending.size != len(residuals.total):
            residuals = residuals.at(best.point[pending], pending)
        points, owners = restarts.propose(chart, best, pending, residuals)
        if not owners.size:
            return rounds > 0
        before = best.value[pending]
        _keep_best(best, chart.maximize(points, owners, most_steps, again=True))
        higher = best.value[pending] > before + _NEW_MAXIMUM * best.converged[pending]
        pending = pending[higher & (moving | ~best.converged[pending])]
    return True


def _keep_best(best: newton.Climb, others: newton.Climb) -> None:
    """Overwrite, in `best`, each sample's run if another run of that sample beats it."""
    rows, merit = others.rows, others.value + NEGLIGIBLE * others.converged
    order = np.lexsort((-merit, rows))
    leaders = order[np.unique(rows[order], return_index=True)[1]]
    standing = best.value + 1.1 * NEGLIGIBLE * best.converged
    winners = leaders[merit[leaders] > standing[rows[leaders]]]
    for field, other in zip(best, others, strict=True):
        field[rows[winners]] = other[winners]
