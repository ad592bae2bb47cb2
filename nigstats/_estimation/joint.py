"""Maximum likelihood for the joint NIG law.

The fitted mean is the sample's or, without skew, a weighted one. Each pass takes a Newton step in
the slant, the overall scale and kappa, and then sets the covariance to a weighted one, as EM would.
Both raise the likelihood.
"""

from typing import NamedTuple

import numpy as np

from nigstats._core import joint, likelihood
from nigstats._core.joint import JointLaw
from nigstats._estimation import mle, newton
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
_SHORT, _SPARE_ROWS = 3, 50
_RESTARTS = 4
# A row whose weight grows beyond this is drawing the law into a spike.
_SPIKE = 1e10


class JointSolution(NamedTuple):
    """Where a search ended."""

    law: JointLaw
    loglike: float
    converged: bool
    passes: int
    boundary: Boundary


class _Pass:
    """The likelihood of deviations that have been whitened by the present covariance."""

    def __init__(self, z: Floats, symmetric: bool) -> None:
        self.dimension = len(z)
        self.lengths, self.toward = joint.directions(z)
        self.layout = Layout(
            Predictor(z[None, :0]), skew=Predictor(self.toward[None, : 0 if symmetric else None])
        )

    def terms(self, point: Floats) -> Floats:
        _, log_precision, slant, heft = self.layout.split(point[None])
        return likelihood.terms(
            self.lengths[None],
            log_precision.item(),
            slant,
            heft.item(),
            with_mean=False,
            dimension=self.dimension,
        )

    def step(self, point: Floats) -> tuple[Floats, Floats, float]:
        """Return a point no worse than this one, its terms, and the gain that was promised."""
        terms = self.terms(point)
        value, gradient, hessian = self.layout.summed(terms, ALL, ALL)
        if not np.isfinite(value + hessian.sum()):
            return point, terms, np.nan
        (step,), (gain,), _ = newton.ascent(gradient, hessian, point[self.layout.tail])
        step /= max((abs(step) / (1.0 + abs(point))).max(), 1.0)
        for _ in range(_MOST_HALVINGS):
            trial = self.terms(point + step)
            if trial[likelihood.VALUE].sum() > value - _UNCHECKED_GAIN * (gain < _UNCHECKED_GAIN):
                return point + step, trial, gain
            step /= 2
        return point, terms, gain


def _climb(deviations: Floats, start: JointLaw, symmetric: bool) -> JointSolution:
    (dimension, size), (mean, root, slant, kappa) = deviations.shape, start
    z, converged, passes = joint.whiten(root, deviations), False, 0
    while not converged and passes < _MOST_PASSES:
        present, passes = _Pass(z, symmetric), passes + 1
        layout = present.layout
        point, terms, gain = present.step(
            np.hstack([0.0, slant[: layout.predictors.skew.width], kappa])
        )
        (log_precision,), (heft,) = point[layout.scale], point[layout.tail]
        weights = joint.precisions(terms[:, 0], present.lengths, heft, dimension) * np.exp(
            -log_precision
        )
        if not (np.isfinite(gain) and weights.max() < _SPIKE):
            break
        if symmetric:
            shift = z @ weights / weights.sum()
            z, mean = z - shift[:, None], mean + root @ shift
            gain += weights.sum() * shift @ shift
        weighted = z * np.sqrt(np.maximum(weights, 0.0) / size)
        change = np.linalg.cholesky(scatter := weighted @ weighted.T)
        gain += size / 2 * np.sum((scatter * np.exp(log_precision) - np.eye(dimension)) ** 2)
        z, root, kappa = np.linalg.inv(change) @ z, root @ change, heft * np.exp(-log_precision)
        slant = slant if symmetric else point[layout.skew] @ change
        converged = gain < _LAST_GAIN * dimension**2

    law, boundary = JointLaw(mean, root, slant, kappa), None
    if kappa == 0:
        boundary = "normal" if size * slant @ slant < NEGLIGIBLE else "inverse_gaussian"
    loglike = law.logpdf(deviations.T + start.mean).sum()
    return JointSolution(law, np.fmax(loglike, -np.inf), bool(converged), passes, boundary)  # type: ignore[arg-type]


def _of_one_column(values: Floats, symmetric: bool) -> JointSolution:
    found = mle.maximize(Data(values.T), {"b": 0.0} if symmetric else {})
    mean, std, s, kappa = found.law
    law = JointLaw(mean, std[:, None], s, 0.0 if found.on_edge[0] else kappa[0])
    return JointSolution(
        law, found.loglike[0], not found.status[0], found.steps[0], found.boundary[0]
    )


@np.errstate(all="ignore")
def maximize(
    values: Floats, *, symmetric: bool = False, start: JointLaw | None = None
) -> JointSolution:
    """Fit rows whose covariance has full rank. From a `start`, climb to the nearest maximum."""
    size, dimension = values.shape
    if dimension == 1:
        return _of_one_column(values, symmetric)
    mean = values.mean(axis=0)
    deviations = np.ascontiguousarray((values - mean).T)
    if start is not None:  # inside the edge, where every row has a density
        return _climb(
            deviations, start._replace(mean=mean, kappa=max(start.kappa, 1e-3)), symmetric
        )
    first = _first(deviations, mean)
    best = _climb(deviations, first, symmetric)
    if not best.converged or size < _SHORT * dimension * (1 + bool(best.boundary)) + _SPARE_ROWS:
        # Other maxima lean towards one of the rows that lie furthest out.
        lengths, toward = joint.directions(joint.whiten(first.root, deviations))
        for row in np.argsort(-lengths)[:_RESTARTS]:
            other = _climb(
                deviations, first._replace(slant=0.5 * toward[:, row], kappa=0.1), symmetric
            )
            if other.converged and (
                other.loglike > best.loglike + NEGLIGIBLE or not best.converged
            ):
                best = other
    return best


def _first(deviations: Floats, mean: Floats) -> JointLaw:
    """Return the symmetric law with the sample's covariance, and a kappa from its lengths."""
    dimension, size = deviations.shape
    units = abs(deviations).max(axis=1, keepdims=True)
    scaled = deviations / units
    root = units * np.linalg.cholesky(scaled @ scaled.T / size)
    squares = joint.directions(joint.whiten(root, deviations))[0] ** 2
    mardia = np.mean(squares**2) / (dimension * (dimension + 2)) - 1
    return JointLaw(mean, root, np.zeros(dimension), np.clip(mardia, 0.01, 3.0))
