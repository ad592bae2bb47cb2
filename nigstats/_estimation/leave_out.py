"""Where a maximum moves when a few rows are left out.

Without a few rows, the derivatives at the maximum are the whole sample's less those rows'. So the
first Newton step of each refit needs no pass over the data, and for most it is the only step.
"""

import numpy as np

from nigstats._estimation import newton
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.layout import ALL, FIRST
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Indices

# A step of a fifth of a standard error ends a refit. It is right to a few percent, and those
# errors, which take either sign, all but cancel in a jackknife's variance.
_LAST_STEP = newton.LastStep(gain=0.04, length=0.1)
_MOST_STEPS = 8
# Without rows that hold this much leverage in a design, the maximum may be another, or none.
_HIGH_LEVERAGE = 0.3
# A search of more steps than this began far from its maximum, and a refit's might end at another.
_EASY_SEARCH = 6


def applies(solution: Solution) -> bool:
    """Tell whether the refits of one sample can be trusted to lie near its maximum."""
    is_free = isinstance(solution.chart, FreeChart)
    return is_free and not solution.restarted and solution.steps[0] <= _EASY_SEARCH


class LeaveOut:
    """Refits of one sample, from a solution to which this module `applies`."""

    @np.errstate(all="ignore")
    def __init__(self, solution: Solution) -> None:
        self._likelihood = solution.likelihood
        self._point = solution.point
        self._terms = self._likelihood.terms(self._point, FIRST, ALL)
        weights = self._likelihood.sample.weights
        self._counts = 1.0 if weights is None else weights
        self._whole = self._likelihood.layout.summed(self._terms * self._counts, FIRST, ALL)

    @np.errstate(all="ignore")
    def coefficients(self, left_out: Floats) -> Floats:
        """Return the coefficients for each row of `left_out`, which counts the values to drop.

        They are NaN where the rest has no maximum nearby, and needs a search of its own.
        """
        count = len(left_out)
        rest = self._likelihood.reweighted(self._counts - left_out)
        rows, counts = _nonzero_of_each(left_out)
        of_rows = rest.layout.of_rows(rows)

        dropped = of_rows.summed(self._terms[:, 0, rows] * counts, ALL, ALL)
        value, gradient, hessian = (
            whole - part for whole, part in zip(self._whole, dropped, strict=True)
        )
        for columns, _ in of_rows.predictors:
            if columns is not None:
                leverage = np.einsum("kpm,kpm,km->k", columns, columns, counts) / rest.sample.total
                value[leverage > _HIGH_LEVERAGE] = np.nan  # no run starts from there

        runs = newton.maximize(
            rest.derivatives,
            self._point.repeat(count, axis=0),
            np.arange(count),
            bounded=rest.layout.predictors.tail.width > 0,
            most_steps=_MOST_STEPS,
            last_step=_LAST_STEP,
            at_starts=(value, gradient, hessian),
        )
        return self._likelihood.coefficients(np.where(runs.converged[:, None], runs.point, np.nan))


def _nonzero_of_each(left_out: Floats) -> tuple[Indices, Floats]:
    """Return the observations that each row counts, and their counts; zeros pad the shorter."""
    parts, observations = np.divmod(np.flatnonzero(left_out > 0), left_out.shape[1])
    places = np.arange(parts.size) - np.searchsorted(parts, parts)  # within each part
    rows = np.zeros((len(left_out), places.max() + 1), np.intp)
    counts = np.zeros(rows.shape)
    rows[parts, places] = observations
    counts[parts, places] = left_out[parts, observations]
    return rows, counts
