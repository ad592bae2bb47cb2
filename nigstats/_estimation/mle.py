"""The maximum-likelihood solver: every univariate NIG fit in the package goes through `search`."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nigstats._estimation import existence, newton, restarts, starts, verdict
from nigstats._estimation.coordinates import Chart, chart_of
from nigstats._estimation.existence import Status
from nigstats._estimation.likelihood import RowLaws, likelihood_of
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
    first, errors = starts.first(likelihood)
    if guess is not None and not thorough:
        first, guess = likelihood.point_of(guess), None
    status = existence.check(likelihood, data, errors.outline, fixed)
    chart = chart_of(likelihood, fixed)
    return search(chart, first, errors, status, guess, most_steps, thorough=thorough)


def search(
    chart: Chart,
    first: Floats,
    errors: starts.Errors,
    status: Indices,
    guess: Floats | None,
    most_steps: int,
    *,
    thorough: bool = True,
) -> Solution:
    """Climb from the first starts, and then from others wherever there is reason to doubt."""
    likelihood, rows = chart.likelihood, np.arange(len(first))
    sound = status == Status.OK
    first[~sound] = np.nan
    varied = likelihood.sample.design.has_slopes or isinstance(likelihood, RowLaws)
    foreseeable = thorough and not (varied or chart.fixed)
    if foreseeable and (more := restarts.foreseen(errors, sound)):
        points, owners = np.vstack([first, more[0]]), np.append(rows, more[1])
        runs = chart.climb(points, owners, most_steps, again=True)
        best = newton.Climb._make(field[: rows.size].copy() for field in runs)
        _keep_best(best, runs)
    else:
        best = chart.climb(first, rows, most_steps)
    if guess is not None:
        _keep_best(best, chart.climb(likelihood.point_of(guess), rows, most_steps))

    pending = rows[sound & ((thorough and not foreseeable) | ~best.converged)]
    restarted = False
    for _ in range(_MOST_ROUNDS):
        if not pending.size:
            break
        if varied or pending.size != len(errors.total):
            errors = errors.at(best.point[pending], pending)
        points, owners = restarts.propose(chart, best, pending, errors)
        if not owners.size:
            break
        before, restarted = best.value.copy(), True
        _keep_best(best, chart.climb(points, owners, most_steps, again=True))
        moved = best.value[pending] > before[pending] + _NEW_MAXIMUM * best.converged[pending]
        pending = pending[moved & (varied | ~best.converged[pending])]
    return replace(verdict.conclude(chart, best, status), restarted=restarted)


def _keep_best(best: newton.Climb, others: newton.Climb) -> None:
    """Overwrite, in `best`, each sample's run if another run of that sample beats it."""
    rows, merit = others.rows, others.value + NEGLIGIBLE * others.converged
    order = np.lexsort((-merit, rows))
    leaders = order[np.unique(rows[order], return_index=True)[1]]
    standing = best.value + 1.1 * NEGLIGIBLE * best.converged
    winners = leaders[merit[leaders] > standing[rows[leaders]]]
    for field, other in zip(best, others, strict=True):
        field[rows[winners]] = other[winners]
