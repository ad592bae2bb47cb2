"""Maximum likelihood for the joint NIG law.

The fitted mean is the sample's or, without skew, a weighted one. Each *pass* takes a Newton step
in the slant, the overall scale and kappa, and then sets the covariance to a weighted one, as EM
would. Both raise the likelihood. Arrays of deviations have a column for each row of the data.
"""

from typing import NamedTuple

import numpy as np

from nigstats._core import joint, likelihood
from nigstats._core.joint import JointLaw
from nigstats._estimation import mle, newton
from nigstats._estimation.existence import Status
from nigstats._estimation.layout import ALL, Layout, Predictor
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import NEGLIGIBLE
from nigstats._types import Boundary, Floats

_MOST_PASSES = 500
# A pass's gain is its squared length in standard errors. Below this for each variable, it is the
# last; below the second figure it is lost in rounding, and taken unchecked.
_LAST_GAIN = 1e-12
_UNCHECKED_GAIN = 1e-6
_MOST_HALVINGS = 30
# The likelihood was seen to have several maxima with fewer rows than this for each variable (and a
# few dozen more), or twice as many if the first maximum is on the edge.
_SHORT = 3
_SPARE_ROWS = 50
# Other maxima lean towards one of the rows that lie furthest out, so restarts do.
_RESTARTS = 4
_RESTART_SLANT = 0.5
_RESTART_KAPPA = 0.1
# A start lies inside the edge, where every row has a density.
_LEAST_START_KAPPA = 1e-3
_FIRST_KAPPA_RANGE = (0.01, 3.0)
# A row whose weight grows beyond this is drawing the law into a spike.
_SPIKE = 1e10


class JointSolution(NamedTuple):
    """Where a search ended."""

    law: JointLaw
    loglike: float
    converged: bool
    passes: int
    boundary: Boundary


@np.errstate(all="ignore")
def maximize(
    values: Floats, *, symmetric: bool = False, start: JointLaw | None = None
) -> JointSolution:
    """Fit rows whose covariance has full rank. From a `start`, go to the nearest maximum."""
    size, dimension = values.shape
    if dimension == 1:
        return _of_one_column(values, symmetric)
    mean = values.mean(axis=0)
    deviations = np.ascontiguousarray((values - mean).T)
    if start is not None:
        start = start._replace(mean=mean, kappa=max(start.kappa, _LEAST_START_KAPPA))
        return _run(deviations, start, symmetric)

    first = _first_start(deviations, mean)
    best = _run(deviations, first, symmetric)
    rows_per_variable = _SHORT if best.boundary is None else 2 * _SHORT
    if best.converged and size >= rows_per_variable * dimension + _SPARE_ROWS:
        return best

    lengths, unit_vectors = joint.directions(joint.whiten(first.root, deviations))
    for row in np.argsort(-lengths)[:_RESTARTS]:
        start = first._replace(slant=_RESTART_SLANT * unit_vectors[:, row], kappa=_RESTART_KAPPA)
        other = _run(deviations, start, symmetric)
        is_higher = other.loglike > best.loglike + NEGLIGIBLE
        if other.converged and (is_higher or not best.converged):
            best = other
    return best


def _of_one_column(values: Floats, symmetric: bool) -> JointSolution:
    solution = mle.maximize(Data(values.T), {"b": 0.0} if symmetric else {})
    mean, std, s, kappa = solution.law
    return JointSolution(
        law=JointLaw(mean, std[:, None], s, 0.0 if solution.on_edge[0] else kappa[0]),
        loglike=solution.loglike[0],
        converged=bool(solution.status[0] == Status.OK),
        passes=solution.steps[0],
        boundary=solution.boundary[0],
    )


def _first_start(deviations: Floats, mean: Floats) -> JointLaw:
    """Return the symmetric law with the sample's covariance, and Mardia's kurtosis."""
    dimension, size = deviations.shape
    units = abs(deviations).max(axis=1, keepdims=True)  # so that no square overflows
    scaled = deviations / units
    root = units * np.linalg.cholesky(scaled @ scaled.T / size)
    lengths, _ = joint.directions(joint.whiten(root, deviations))
    squares = lengths**2
    kappa = np.mean(squares**2) / (dimension * (dimension + 2)) - 1
    return JointLaw(mean, root, np.zeros(dimension), np.clip(kappa, *_FIRST_KAPPA_RANGE))


def _run(deviations: Floats, start: JointLaw, symmetric: bool) -> JointSolution:
    """Make passes from one start, until they gain nothing."""
    dimension, size = deviations.shape
    mean, root, slant, kappa = start
    z = joint.whiten(root, deviations)
    converged = False
    passes = 0
    while not converged and passes < _MOST_PASSES:
        passes += 1
        step = _WhitenedLikelihood(z, symmetric).newton_step(slant, kappa)
        if not (np.isfinite(step.gain) and np.max(step.weights) < _SPIKE):
            break
        gain = step.gain

        if symmetric:  # the mean is a weighted one
            shift = z @ step.weights / step.weights.sum()
            z = z - shift[:, None]
            mean = mean + root @ shift
            gain += step.weights.sum() * shift @ shift

        # The weighted covariance, by which everything is whitened anew.
        weighted = z * np.sqrt(np.maximum(step.weights, 0.0) / size)
        scatter = weighted @ weighted.T
        gain += size / 2 * np.sum((scatter * np.exp(step.log_precision) - np.eye(dimension)) ** 2)
        change = np.linalg.cholesky(scatter)
        z = np.linalg.inv(change) @ z
        root = root @ change
        kappa = step.heft * np.exp(-step.log_precision)
        if not symmetric:
            slant = step.slant @ change
        converged = bool(gain < _LAST_GAIN * dimension**2)

    law = JointLaw(mean, root, slant, kappa)
    boundary: Boundary = None
    if kappa == 0:
        boundary = "normal" if size * slant @ slant < NEGLIGIBLE else "inverse_gaussian"
    loglike = np.fmax(law.logpdf(deviations.T + start.mean).sum(), -np.inf)  # never NaN
    return JointSolution(law, float(loglike), converged, passes, boundary)


class _NewtonStep(NamedTuple):
    """The law of the whitened deviations after a step."""

    log_precision: float
    slant: Floats  # empty for a symmetric law
    heft: float
    weights: Floats  # of the rows, for the next covariance: E[1 / W | row], over the precision
    gain: float  # as promised; NaN if no step could be made


class _WhitenedLikelihood:
    """The likelihood of whitened deviations, by an overall log precision, the slant and the heft.

    It is that of one variable, the length, whose skew has the row's direction as its regressors.
    """

    def __init__(self, z: Floats, symmetric: bool) -> None:
        self._dimension = len(z)
        self._lengths, unit_vectors = joint.directions(z)
        no_columns = Predictor(z[None, :0])
        skew = no_columns if symmetric else Predictor(unit_vectors[None])
        self._layout = Layout(mean=no_columns, skew=skew)

    def newton_step(self, slant: Floats, kappa: float) -> _NewtonStep:
        """Improve on the law that has this slant and kappa, and a unit covariance."""
        layout = self._layout
        start = np.hstack([0.0, slant[: layout.predictors.skew.width], kappa])
        point, terms, gain = self._improved(start)
        (log_precision,) = point[layout.scale]
        (heft,) = point[layout.tail]
        precisions = joint.precisions(terms[:, 0], self._lengths, heft, self._dimension)
        weights = precisions * np.exp(-log_precision)
        return _NewtonStep(log_precision, point[layout.skew], heft, weights, gain)

    def _terms(self, point: Floats) -> Floats:
        _, log_precision, slant, heft = self._layout.split(point[None])
        return likelihood.terms(
            self._lengths[None],
            log_precision.item(),
            slant,
            heft.item(),
            with_mean=False,
            dimension=self._dimension,
        )

    def _improved(self, point: Floats) -> tuple[Floats, Floats, float]:
        """Return a point no worse than this one, its terms, and the gain that was promised."""
        terms = self._terms(point)
        value, gradient, hessian = self._layout.summed(terms, ALL, ALL)
        if not np.isfinite(value + hessian.sum()):
            return point, terms, np.nan
        (step,), (gain,), _ = newton.ascent(gradient, hessian, room=point[self._layout.tail])
        # No coordinate moves by more than 1 plus its own size.
        step /= max((abs(step) / (1.0 + abs(point))).max(axis=0), 1.0)
        to_beat = value - _UNCHECKED_GAIN if gain < _UNCHECKED_GAIN else value
        for _ in range(_MOST_HALVINGS):
            trial_terms = self._terms(point + step)
            if trial_terms[likelihood.VALUE].sum() > to_beat:
                return point + step, trial_terms, gain
            step /= 2
        return point, terms, gain
