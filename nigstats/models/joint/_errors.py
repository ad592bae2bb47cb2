"""The errors of a joint fit.

The tests that guide any model's errors tell whether the Hessian's can stand. Where they cannot, a
few columns get the usual blocks. Many columns, few rows and the edge get a jackknife instead: the
runs of rows are left out in turn, and the law is refitted.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._core import joint as kernels
from nigstats._core import likelihood
from nigstats._core.joint import JointLaw
from nigstats._data.dates import is_series, order_of
from nigstats._estimation import joint
from nigstats._estimation.information import standard_errors
from nigstats._estimation.joint_information import JointDerivatives
from nigstats._types import Boundary, Floats, Mask, Rows
from nigstats.models._covariance import choice, descriptions, jackknife, symptoms, widening
from nigstats.models._covariance.evidence import Evidence
from nigstats.models._covariance.jackknife import Deletion
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.symptoms import Dependence
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.linearization import Linearization
from nigstats.models.joint._parameters import JointParameters

JointCovType = Literal["nonrobust", "sandwich", "blocks", "jackknife"]
# The kinds for which the jackknife never stands in.
_HESSIAN_KINDS = ("nonrobust", "sandwich")
# The Hessian has a row for each pair of columns, so the cost of its inverse grows as their sixth
# power. Up to this many columns the errors take well under a second.
_USUAL_COLUMNS = 50
# On request it is computed up to this many, where it takes seconds and a gigabyte.
_MOST_COLUMNS = 100
# A few runs of rows cannot measure the covariance of many parameters, so blocks add their noise to
# the Hessian's variance. Beyond this many columns, that makes the intervals of the means and the
# rhos over half as wide again as the jackknife's.
_COLUMNS_FOR_BLOCKS = 6
# With fewer rows than this for each column, and for two more, the Hessian's errors of zeta or of
# the rhos are too small.
_ROWS_FOR_HESSIAN = 20
# The columns' own tests for dependence come on top of the whole's, so each counts as this many.
_TESTS_FOR_COLUMN = 10


@dataclass(frozen=True)
class JointFit:
    """Some rows, and the law that was fitted to them."""

    values: Floats
    dates: pd.Index | None
    law: JointLaw
    symmetric: bool
    converged: bool
    boundary: Boundary

    @property
    def parameters(self) -> JointParameters:
        return JointParameters(self.values.shape[1])

    @cached_property
    def time_order(self) -> Rows:
        """What puts the rows in order of time."""
        return order_of(self.dates)

    @cached_property
    def whitened(self) -> Floats:
        """The rows as uncorrelated variables of mean 0 and std 1, a row for each variable."""
        return kernels.whiten(self.law.root, (self.values - self.law.mean).T)

    @cached_property
    def dependence(self) -> Dependence:
        """Whether the rows depend on those before them, as a whole or in any one column."""
        if self.dates is None and not is_series(self.values.T).all():
            return symptoms.INDEPENDENT  # rows that were sorted by a column have no order in time
        distances = np.linalg.norm(self.whitened, axis=0)
        sums = self.values @ (1 / self.law.std)
        whole = symptoms.dependence(sums[self.time_order], distances[self.time_order])
        width = self.parameters.dimension
        if whole.found or width == 1:
            return whole
        columns = np.ascontiguousarray(self.values[self.time_order].T)
        each = symptoms.dependence(columns, tests=_TESTS_FOR_COLUMN * width)
        return Dependence(np.array(each.clustered.any()), np.array(each.autocorrelated.any()))


class _Maximum(NamedTuple):
    """The likelihood's derivatives at a maximum inside the family."""

    derivatives: JointDerivatives
    # The Hessian's covariance is axes.T @ axes, so these rows are a `Linearization`'s coordinates.
    axes: Floats

    def linearize(self) -> Linearization:
        return Linearization(
            params=self.derivatives.jacobian() @ self.axes.T,
            moments=np.empty((0, len(self.axes))),
            counts=np.ones(self.derivatives.z.shape[1]),
            compute_influence=partial(self.derivatives.scores_along, self.axes),
        )


def _maximum(fit: JointFit) -> _Maximum | None:
    """Return None unless the fit is a maximum inside the family."""
    if fit.boundary or not fit.converged:
        return None
    derivatives = JointDerivatives(fit.law, fit.whitened)
    free = ~fit.parameters.held(fit.symmetric)  # the slant has the places of rho
    try:
        triangle = linalg.cholesky(-derivatives.hessian()[free][:, free], lower=True)
    except ValueError:  # it is not finite, or not positive definite
        return None
    axes = np.zeros((len(triangle), free.size))
    axes[:, free], _ = linalg.lapack.dtrtri(triangle, lower=True)
    return _Maximum(derivatives, axes)


@dataclass(frozen=True, kw_only=True)
class _JointEvidence(Evidence):
    fit: JointFit
    maximum: _Maximum | None

    @property
    def dependence(self) -> Dependence:
        return self.fit.dependence

    def has_wrong_spread(self, covariance: Floats) -> Mask:
        """Test the margins' parameters, each by itself and the variances together.

        The covariances show little more, and their influences would take most time and memory.
        """
        assert self.maximum is not None
        parameters = self.fit.parameters
        margins = np.append(np.arange(parameters.cov.start), parameters.variances)
        is_free = ~parameters.held(self.fit.symmetric)
        jacobian = self.linear.params[margins[is_free[margins]]]
        in_errors = jacobian / standard_errors(jacobian, covariance)[:, None]
        influence = self.maximum.derivatives.scores_along(in_errors @ self.maximum.axes)
        identity = np.eye(len(influence))
        in_one = symptoms.wrong_spread(influence, self.linear.counts, identity, identity)
        if parameters.dimension == 1:
            return in_one
        on_variances = influence[-parameters.dimension :]
        return in_one | symptoms.wrong_spread_together(on_variances)


def check_feasible(kind: str | None, width: int) -> None:
    """Raise if this kind of errors cannot be computed for so many columns."""
    if kind in _HESSIAN_KINDS and width > _MOST_COLUMNS:
        raise ValueError(
            f"cov_type={kind!r} needs the Hessian, which is too large beyond {_MOST_COLUMNS} "
            "columns. Leave it out."
        )


@np.errstate(all="ignore")
def measure(fit: JointFit, request: Request) -> Uncertainty:
    """Return the errors that were asked for, or those that the data call for."""
    reason = _reason_for_jackknife(fit, request.kind)
    if reason is not None:
        return _jackknife(fit, request.n_blocks, reason)
    held = fit.parameters.held(fit.symmetric)
    maximum = _maximum(fit)
    if maximum is not None:
        linear = maximum.linearize()
    elif request.kind in _HESSIAN_KINDS:
        linear = Linearization.undefined(held.size, np.ones(len(fit.values)))
    else:
        return _jackknife(fit, request.n_blocks, descriptions.NO_HESSIAN)
    evidence = _JointEvidence(
        fit=fit,
        maximum=maximum,
        linear=linear,
        df_resid=fit.values.size - int(np.count_nonzero(~held)),
        time_order=fit.time_order,
    )
    return choice.measure(request, evidence)


def _reason_for_jackknife(fit: JointFit, named: str | None) -> str | None:
    """Say why the errors are not to start from the Hessian; None if they are."""
    size, width = fit.values.shape
    if named == "jackknife":
        return ""  # it needs no reason
    if named in _HESSIAN_KINDS:
        return None
    if width > _USUAL_COLUMNS:
        return descriptions.TOO_MANY_COLUMNS
    if named == "blocks":
        return None
    if size < _ROWS_FOR_HESSIAN * (width + 2):
        return descriptions.TOO_FEW_ROWS
    if width > _COLUMNS_FOR_BLOCKS and fit.dependence.found:
        return descriptions.not_independent(fit.dependence)
    return None


def _jackknife(fit: JointFit, n_blocks: int, reason: str) -> Uncertainty:
    parameters = fit.parameters
    deletion = jackknife.of_runs(len(fit.values), n_blocks)
    refits = _refits(fit, deletion)
    # zeta's error is taken in its log, where the refits are nearly symmetric.
    refits[:, parameters.zeta] = fit.law.zeta * np.log(refits[:, parameters.zeta])
    if fit.boundary == "normal":
        refits[:, parameters.rho] = refits[:, parameters.zeta] = np.nan
    return Uncertainty(
        kind="jackknife",
        description=f"{reason} {descriptions.jackknife(n_blocks)}".lstrip(),
        params=deletion.deviations(refits).T,
        moments=np.empty((0, n_blocks)),
        covariance=np.eye(n_blocks),
        design_effects=None,
        df=n_blocks - 1,
        use_t=True,
    )


def _refits(fit: JointFit, deletion: Deletion) -> Floats:
    """Return the parameters without each run of rows; all are NaN if one run is indispensable."""
    parameters = fit.parameters
    values = fit.values[fit.time_order]
    nothing = np.full((deletion.n_parts, parameters.size), np.nan)
    if not fit.converged:
        return nothing
    refits = []
    for part in range(deletion.n_parts):
        (left_out,) = deletion.left_out(np.array([part]))
        rest = values[left_out == 0]
        solution = None
        if len(rest) > parameters.dimension + 2:
            solution = joint.maximize(rest, symmetric=fit.symmetric, start=fit.law)
        if solution is None or not solution.converged:
            message = "Part of the data has no estimate by itself, so the errors are NaN."
            warnings.warn(f"{message} Raise n_blocks.", EstimationWarning, stacklevel=2)
            return nothing
        refits.append(parameters.of(solution.law))
    return np.array(refits)


@np.errstate(all="ignore")
def design_effect_of_skew(fit: JointFit, n_blocks: int) -> float:
    """Return how much runs of rows widen the errors of the rhos on average, without a Hessian.

    Under symmetry the skew's score is the whitened row z, and the mean's is z times its
    precision. What is left of the first after the second is the row's influence on the skew.
    """
    z = fit.whitened
    width = len(z)
    lengths, _ = kernels.directions(z)
    heft = 1 / fit.law.zeta
    terms = likelihood.terms(lengths, 0.0, 0.0, heft, with_mean=False, dimension=width)
    by_mean = z * kernels.precisions(terms, lengths, heft, width)
    influence = z - by_mean * (np.vdot(z, by_mean) / np.vdot(by_mean, by_mean))
    influence -= influence.mean(axis=1, keepdims=True)
    in_order = influence[:, fit.time_order]
    by_runs = widening.between_runs(in_order, np.array(lengths.size), n_blocks)
    return float(np.fmax(np.trace(by_runs) / np.vdot(influence, influence), 1.0))
