"""The risk of a portfolio under the joint law, its gradient, and the weights that minimise it.

An exposure is weights @ law.root: the portfolio's loadings on the whitened variables, which are
uncorrelated and have std 1. Its length is the portfolio's std.
"""

from typing import Literal, get_args

import numpy as np
from scipy import linalg, optimize

from nigstats._core.joint import JointLaw, whiten
from nigstats._core.parameters import Law
from nigstats._types import Floats
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss

Measure = Literal["var", "es"]
MEASURES = get_args(Measure)

# The risk's slope by rho comes from five points in atanh(rho), this far apart.
_STEP = 2e-3
_OFFSETS = _STEP * np.arange(-2, 3)
_STENCIL = np.array([1, -8, 0, 8, -1]) / (12 * _STEP)
_LARGEST_RHO = 1 - 1e-10
# A search whose weights have this many times the least std has found a gain without risk.
_RUNAWAY = 1e4
# The search within bounds gives each variable this share of the mean variance, when it sets its
# scales: those of cash, or of the gap between two copies of one asset, would be lost in rounding.
_LEAST_VARIANCE = 1e-6
# What rounding may do to the sum of the bounds, to a weight on its bound, and to the weights' sum.
_BOUNDS_SUM_ROUNDING = 1e-12
_WEIGHT_ROUNDING = 1e-10
_WEIGHTS_SUM_ROUNDING = 1e-7


class _ExposureRisk:
    """One risk measure under one law, as a function of the exposure."""

    def __init__(self, law: JointLaw, level: float, measure: Measure) -> None:
        self.mean = whiten(law.root, law.mean)
        self.skew = law.slant * np.sqrt(law.zeta)  # times an exposure's direction, its rho
        self._zeta = law.zeta
        self._level = level
        self._measure = measure

    def with_gradient(self, exposure: Floats) -> tuple[float, Floats]:
        std = linalg.norm(exposure)
        direction = exposure / std
        rho = float(direction @ self.skew)
        standard, by_rho = self._standard(rho)
        risk = std * standard - exposure @ self.mean
        gradient = standard * direction + by_rho * (self.skew - rho * direction) - self.mean
        return float(risk), gradient

    def _standard(self, rho: float) -> tuple[float, float]:
        """Return the risk of the NIG law with mean 0 and std 1, and its derivative by rho."""
        rho = np.clip(rho, -_LARGEST_RHO, _LARGEST_RHO)
        nearby = Law.from_shape(0.0, 1.0, self._zeta, np.tanh(np.arctanh(rho) + _OFFSETS))
        var, es = var_and_es(norminvgauss, nearby.representable().scipy(), self._level)
        risks = var if self._measure == "var" else es
        at_rho = risks[2]
        by_atanh = _STENCIL @ (risks - at_rho)
        return at_rho, by_atanh / ((1 - rho) * (1 + rho))


def contributions(law: JointLaw, weights: Floats, level: float, measure: Measure) -> Floats:
    """Return each weight times the risk's derivative by it; these sum to the risk."""
    _, gradient = _ExposureRisk(law, level, measure).with_gradient(weights @ law.root)
    return weights * (law.root @ gradient)


@np.errstate(all="ignore")
def least_shortfall(law: JointLaw, level: float, lower: Floats, upper: Floats) -> Floats:
    """Return the weights that sum to 1 and have the least shortfall, within bounds."""
    misses_one = lower.sum() > 1 + _BOUNDS_SUM_ROUNDING or upper.sum() < 1 - _BOUNDS_SUM_ROUNDING
    if misses_one or (lower > upper).any():
        raise ValueError("No weights within the bounds sum to 1. Widen the bounds.")

    shortfall = _ExposureRisk(law, level, "es")
    root = law.root
    weights = _free_minimum(shortfall, root)
    if ((lower <= weights) & (weights <= upper)).all():
        return weights

    if np.isfinite(lower).any() or np.isfinite(upper).any():
        root = _padded_root(law)
        weights = _bounded_minimum(shortfall, law, root, lower, upper)
    std = linalg.norm(weights @ law.root, check_finite=False)
    if not std < _RUNAWAY * _least_std(root):
        raise ValueError(
            "The shortfall has no minimum: under this law, some long and short positions gain even "
            "in their worst cases, as a fit to few rows can imply. Give bounds, or fit more rows."
        )
    return weights


def _least_std(root: Floats) -> float:
    """Return the least std of any weights that sum to 1, given a covariance's Cholesky factor."""
    return 1 / float(linalg.norm(whiten(root, np.ones(len(root)))))


def _padded_root(law: JointLaw) -> Floats:
    """Return the Cholesky factor of the covariance, with a little added to each variance."""
    cov = law.root @ law.root.T
    padding = _LEAST_VARIANCE * cov.diagonal().mean()
    return np.linalg.cholesky(cov + padding * np.eye(len(cov)))


class _RunawayError(Exception):
    """Ends a search for a minimum that does not exist."""


def _free_minimum(shortfall: _ExposureRisk, root: Floats) -> Floats:
    """Return the best weights without bounds, or NaN if there are none.

    The search starts from the portfolio of least variance, and takes that one's std as its unit.
    """
    ones = whiten(root, np.ones(len(root)))
    least_std = 1 / linalg.norm(ones)
    start = least_std * ones
    # The risk depends on three directions only, and any part outside them just adds variance. The
    # sum of the weights fixes the first, which leaves two axes to search.
    axes = np.linalg.qr(np.column_stack([ones, shortfall.mean, shortfall.skew])).Q[:, 1:]

    def objective(step: Floats) -> tuple[float, Floats]:
        if linalg.norm(step) > _RUNAWAY:
            raise _RunawayError
        risk, gradient = shortfall.with_gradient(start + axes @ step)
        return risk, gradient @ axes

    step = np.zeros(axes.shape[1])
    if step.size:  # one variable leaves no choice
        try:
            search = optimize.minimize(
                objective, step, jac=True, method="BFGS", options={"gtol": 1e-8}
            )
        except _RunawayError:
            return np.full(len(root), np.nan)
        step = search.x
    return least_std * linalg.solve_triangular(root.T, start + axes @ step)


def _bounded_minimum(
    shortfall: _ExposureRisk, law: JointLaw, padded_root: Floats, lower: Floats, upper: Floats
) -> Floats:
    """Search in whitened weights, where the risk is nearly round and the bounds are planes."""
    size = law.mean.size
    least_std = _least_std(padded_root)
    to_weights = least_std * whiten(padded_root, np.eye(size)).T
    to_exposure = law.root.T @ to_weights / least_std

    def objective(point: Floats) -> tuple[float, Floats]:
        risk, gradient = shortfall.with_gradient(to_exposure @ point)
        return risk, gradient @ to_exposure

    equal_weights = np.full(size, 1 / size)
    search = optimize.minimize(
        objective,
        equal_weights @ padded_root / least_std,
        jac=True,
        method="SLSQP",
        constraints=_constraints(to_weights, lower, upper),
        options={"ftol": 1e-15, "maxiter": 1000},
    )
    weights = np.clip(to_weights @ search.x, lower, upper)
    for bound in (lower, upper):
        weights = np.where(abs(weights - bound) < _WEIGHT_ROUNDING, bound, weights)
    # Weights that ran away get the caller's message instead.
    if abs(weights.sum() - 1) > _WEIGHTS_SUM_ROUNDING and abs(weights).max() < _RUNAWAY:
        raise ValueError(
            f"The search for the least shortfall failed: {search.message}. Check the bounds."
        )
    return weights


def _constraints(
    to_weights: Floats, lower: Floats, upper: Floats
) -> list[optimize.LinearConstraint]:
    """Return the constraints that to_weights @ point sums to 1 and lies within the bounds."""
    is_pinned = lower == upper
    # With all weights above their lower bounds, most upper ones cannot bind.
    most_possible = 1 - (lower.sum() - lower)
    upper = np.where(~is_pinned & (upper >= most_possible), np.inf, upper)
    is_bounded = ~is_pinned & (np.isfinite(lower) | np.isfinite(upper))

    constraints = [optimize.LinearConstraint(to_weights.sum(axis=0), 1, 1)]
    for rows in (is_pinned, is_bounded):  # SLSQP wants equalities and inequalities apart
        if rows.any():
            constraints.append(
                optimize.LinearConstraint(to_weights[rows], lower[rows], upper[rows])
            )
    return constraints
