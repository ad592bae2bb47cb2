"""The default errors of many plain NIG fits at once, as for rolling windows or a panel.

The tests and the covariances are those that `choice` applies to one fit without regressors.
"""

from functools import partial
from typing import NamedTuple, Self

import numpy as np

from nigstats._core.parameters import Law
from nigstats._data.dates import is_series
from nigstats._estimation import information
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.sample import Data, Sample
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Indices
from nigstats.models._covariance import choice, symptoms, widening
from nigstats.models._family.linearization import square_root


class Errors(NamedTuple):
    """A row for each sample."""

    bse: Floats  # of alpha, beta, mu and delta
    cov_type: np.ndarray  # None where there are no errors

    @classmethod
    def blank(cls, count: int) -> Self:
        """Return rows that have no errors."""
        return cls(np.full((count, 4), np.nan), np.full(count, None))

    def put(self, rows: Indices, part: Self) -> None:
        """Overwrite some rows."""
        self.bse[rows] = part.bse
        self.cov_type[rows] = part.cov_type


def without_gaps(samples: Floats) -> Floats:
    """Move each sample's NaN to its end."""
    absent = np.isnan(samples)
    if not absent.any():
        return samples
    return np.take_along_axis(samples, absent.argsort(axis=1, kind="stable"), axis=1)


def _solution(likelihood: OneLaw, params: Floats) -> Solution:
    """Rebuild maxima inside the family from their alpha, beta, mu and delta."""
    sample = likelihood.sample
    law = Law.from_classical(*params.T)
    mean = (law.mean - sample.origin[:, 0]) / sample.unit
    points = np.column_stack(law._replace(mean=mean, std=law.std / sample.unit).natural())
    count = len(points)
    return Solution(
        FreeChart(likelihood),
        points,
        value=np.zeros(count),  # which the errors do not need
        status=np.zeros(count, np.intp),
        steps=np.zeros(count, np.intp),
        on_edge=np.zeros(count, bool),
    )


def measure(samples: Floats, params: Floats, named: str | None) -> Errors:
    """Return the errors of samples in time order, where NaN marks an absent value.

    A sample without a maximum inside the family has NaN for its `params`, and gets no errors.
    """
    errors = Errors.blank(len(params))
    rows = np.flatnonzero(~np.isnan(params[:, 0]))
    if rows.size:
        errors.put(rows, _measure(without_gaps(samples[rows]), params[rows], named))
    return errors


@np.errstate(all="ignore")
def _measure(samples: Floats, params: Floats, named: str | None) -> Errors:
    likelihood = OneLaw.of(Sample.of(Data(samples)))
    solution = _solution(likelihood, params)
    root = square_root(information.covariances(solution))
    jacobian = information.Sensitivity.of(solution, regression=False).classical @ root
    identity = np.eye(root.shape[-1])
    covariance = np.tile(identity, (len(samples), 1, 1))
    if named == "nonrobust":
        bse = information.standard_errors(jacobian, covariance)
        return Errors(bse, np.full(len(samples), named))

    present = ~np.isnan(samples)
    counts = present.astype(float)
    influence = np.nan_to_num(root).mT @ likelihood.scores_of_each(solution.point)
    influence *= counts[:, None]
    is_dependent = is_series(samples)  # sorted values have no runs to compare
    if named is None:
        is_dependent &= symptoms.dependence(samples).found
    test_spread = partial(symptoms.wrong_spread, influence, counts, jacobian, identity)
    cov_type = choice.default_kinds(is_dependent, test_spread)

    by_rows = widening.between_rows(influence, counts)
    sandwich = cov_type == "sandwich"
    covariance[sandwich] = widening.at_least_hessian(by_rows[sandwich])
    blocks = cov_type == "blocks"
    lengths = present[blocks].sum(axis=1)
    by_runs = widening.between_runs(influence[blocks], lengths, widening.DEFAULT_BLOCKS)
    covariance[blocks] = widening.larger(by_rows[blocks], by_runs)
    return Errors(information.standard_errors(jacobian, covariance), cov_type)
