"""The errors of a joint fit.

With a few columns they are chosen as any model's are. With many, or on the edge, the Hessian is
too large or does not exist, so the runs of rows are left out in turn and the law is refitted.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from statsmodels.tools import numdiff
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._core import joint as kernels
from nigstats._core import likelihood
from nigstats._core.joint import JointLaw
from nigstats._estimation import joint
from nigstats._estimation.information import inverse
from nigstats._types import Boundary, Floats, Rows
from nigstats.models._inference import choice, descriptions, symptoms, widening
from nigstats.models._inference.linearization import Linearization
from nigstats.models._inference.request import Request
from nigstats.models._inference.risk_intervals import runs
from nigstats.models._inference.symptoms import Dependence
from nigstats.models._inference.uncertainty import Uncertainty
from nigstats.models.family import Inference
from nigstats.models.joint_parameters import JointParameters

KINDS = ("nonrobust", "sandwich", "blocks", "jackknife")
# The Hessian's cost grows as the fourth power of the columns. It is the default's basis up to
# the first number of them, and is computed on request up to the second.
_USUAL_COLUMNS, MOST_COLUMNS = 6, 30
# With fewer rows than this for each parameter, the Hessian's errors are too small.
_ROWS_FOR_HESSIAN = 15
_STEP = 1e-6


@dataclass(frozen=True)
class JointFit:
    """Some rows, and the law that was fitted to them."""

    values: Floats
    time_order: Rows
    law: JointLaw
    symmetric: bool
    converged: bool
    boundary: Boundary

    @property
    def places(self) -> JointParameters:
        """The places of the parameters."""
        return JointParameters(self.values.shape[1])

    @cached_property
    def whitened(self) -> Floats:
        """The rows as uncorrelated variables of mean 0 and std 1, a row for each variable."""
        return kernels.whiten(self.law.root, (self.values - self.law.mean).T)


@np.errstate(all="ignore")
def measure(fit: JointFit, request: Request) -> Uncertainty:
    """Return the errors that were asked for, or those that the data call for."""
    size, width = fit.values.shape
    n_params = fit.places.cov.stop
    needs_hessian = request.kind in ("nonrobust", "sandwich")
    suits_hessian = width <= _USUAL_COLUMNS and size >= _ROWS_FOR_HESSIAN * n_params
    if request.kind == "jackknife" or not (needs_hessian or suits_hessian):
        return _jackknife(fit, request.n_blocks)
    linear = _linearize(fit)
    if np.isnan(linear.params).any() and not needs_hessian:
        return _jackknife(fit, request.n_blocks)
    df_resid = fit.values.size - n_params
    evidence = choice.Evidence(linear, df_resid, fit.time_order, lambda: _dependence(fit))
    return choice.measure(request, evidence)


def _dependence(fit: JointFit) -> Dependence:
    """Test the rows' distances from the mean for clustering, and their sums for autocorrelation."""
    distances = np.linalg.norm(fit.whitened, axis=0)
    sums = fit.values @ (1 / fit.law.std)
    return symptoms.dependence(sums[fit.time_order], distances[fit.time_order])


def _linearize(fit: JointFit) -> Linearization:
    """Take the Hessian of the whitened rows' law, which no unit or correlation can spoil."""
    places, law, counts = fit.places, fit.law, np.ones(len(fit.values))
    rows = fit.whitened.T
    point = places.of(law._replace(mean=np.zeros(places.dimension), root=np.eye(places.dimension)))
    free = ~places.held(fit.symmetric)
    if fit.boundary or not fit.converged:
        return Linearization.undefined(point.size, counts)
    covariance = inverse(-places.hessian(point, rows)[np.ix_(free, free)][None])[0]
    if np.isnan(covariance).any():
        return Linearization.undefined(point.size, counts)

    def unwhitened(params: Floats) -> Floats:
        white = places.law(params)
        assert white is not None  # the Hessian took longer steps
        return places.of(white._replace(mean=law.root @ white.mean, root=law.root @ white.root))

    jacobian = numdiff.approx_fprime(point, unwhitened, _STEP * np.maximum(point, 1), centered=True)
    inference = Inference(
        covariance,
        jacobian[:, free],
        np.empty((0, len(covariance))),
        lambda: places.scores(point, rows)[:, free],
    )
    return Linearization.of(inference, counts)


def _jackknife(fit: JointFit, n_blocks: int) -> Uncertainty:
    places, size = fit.places, len(fit.values)
    starts, length = runs(size, n_blocks)
    refits = _refits(fit, starts, length)
    # zeta's error is taken in its log, where the refits are nearly symmetric.
    refits[:, places.zeta] = fit.law.zeta * np.log(refits[:, places.zeta])
    if fit.boundary == "normal":
        refits[:, places.rho.start : places.zeta.stop] = np.nan
    deviations = (refits - refits.mean(axis=0)) * np.sqrt((size / length - 1) / n_blocks)
    return Uncertainty(
        kind="jackknife",
        description=descriptions.jackknife(n_blocks),
        params=deviations.T,
        moments=np.empty((0, n_blocks)),
        covariance=np.eye(n_blocks),
        design_effects=None,
        df=n_blocks - 1,
        use_t=True,
    )


def _refits(fit: JointFit, starts: np.ndarray, length: int) -> Floats:
    """Return the parameters without each run of rows; all are NaN if one run is indispensable."""
    places, values = fit.places, fit.values[fit.time_order]
    nothing = np.full((starts.size, places.cov.stop), np.nan)
    if not fit.converged:
        return nothing
    refits = []
    for start in starts:
        rest = np.delete(values, slice(start, start + length), axis=0)
        has_rows = len(rest) > places.dimension + 2
        found = joint.maximize(rest, symmetric=fit.symmetric, start=fit.law) if has_rows else None
        if found is None or not found.converged:
            message = "Part of the data has no estimate by itself, so the errors are NaN."
            warnings.warn(f"{message} Raise n_blocks.", EstimationWarning, stacklevel=2)
            return nothing
        refits.append(places.of(found.law))
    return np.array(refits)


@np.errstate(all="ignore")
def design_effect_of_skew(fit: JointFit, n_blocks: int) -> float:
    """Return how much runs of rows widen the errors of the rhos on average, without a Hessian.

    Under symmetry the skew's score is the whitened row z, and the mean's is z times its
    precision. What is left of the first after the second is the row's influence on the skew.
    """
    z, width = fit.whitened, fit.places.dimension
    lengths, _ = kernels.directions(z)
    heft = 1 / fit.law.zeta
    terms = likelihood.terms(lengths, 0.0, 0.0, heft, with_mean=False, dimension=width)
    by_mean = z * kernels.precisions(terms, lengths, heft, width)
    influence = z - by_mean * (np.vdot(z, by_mean) / np.vdot(by_mean, by_mean))
    influence -= influence.mean(axis=1, keepdims=True)
    in_order = influence[:, fit.time_order]
    by_runs = widening.between_runs(in_order, np.array(lengths.size), n_blocks)
    return float(np.fmax(np.trace(by_runs) / np.vdot(influence, influence), 1.0))
