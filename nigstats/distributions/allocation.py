"""The risk of a portfolio under the joint law, its gradient, and the weights that minimise it."""

from typing import Any

import numpy as np
from scipy import linalg, optimize

from nigstats._core.joint import JointLaw, whiten
from nigstats._core.parameters import Law
from nigstats._types import Floats
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss

MEASURES = ("var", "es")
# The risk's slope by rho comes from five points in atanh(rho), this far apart.
_STEP = 2e-3
_OFFSETS, _STENCIL = _STEP * np.arange(-2, 3), np.array([1, -8, 0, 8, -1]) / (12 * _STEP)
_LARGEST_RHO = 1 - 1e-10
# A search whose weights have this many times the least std has found a gain without risk.
_RUNAWAY = 1e4
# The search within bounds gives each variable this share of the mean variance, when it sets its
# scales: those of cash, or of the gap between two copies of one asset, would be lost in rounding.
_LEAST_VARIANCE = 1e-6
_SEARCH = {"ftol": 1e-15, "maxiter": 1000}


def _standard_risk(rho: float, zeta: float, level: float, measure: str) -> tuple[float, float]:
    """Return the risk of the law with mean 0 and std 1, and its derivative by rho."""
    rho = np.clip(rho, -_LARGEST_RHO, _LARGEST_RHO)
    args = (
        Law.from_shape(0.0, 1.0, zeta, np.tanh(np.arctanh(rho) + _OFFSETS)).representable().scipy()
    )
    risks = var_and_es(norminvgauss, args, level)[MEASURES.index(measure)]
    return risks[2], _STENCIL @ (risks - risks[2]) / ((1 - rho) * (1 + rho))


def _risk(
    exposure: Floats, mean: Floats, skew: Floats, zeta: float, level: float, measure: str
) -> tuple[float, Floats]:
    """Return the risk, and its gradient, of an exposure to uncorrelated variables of std 1."""
    std = linalg.norm(exposure)
    direction = exposure / std
    standard, slope = _standard_risk(rho := direction @ skew, zeta, level, measure)
    return std * standard - exposure @ mean, standard * direction + slope * (
        skew - rho * direction
    ) - mean


def _whitened(law: JointLaw) -> tuple[Floats, Floats]:
    return whiten(law.root, law.mean), law.slant * np.sqrt(law.zeta)


def contributions(law: JointLaw, weights: Floats, level: float, measure: str) -> Floats:
    """Return each weight times the risk's derivative by it; these sum to the risk."""
    return weights * (
        law.root @ _risk(weights @ law.root, *_whitened(law), law.zeta, level, measure)[1]
    )


@np.errstate(all="ignore")
def least_shortfall(law: JointLaw, level: float, lower: Floats, upper: Floats) -> Floats:
    """Return the weights that sum to 1 and have the least shortfall, within bounds."""
    if lower.sum() > 1 + 1e-12 or upper.sum() < 1 - 1e-12 or (lower > upper).any():
        raise ValueError("No weights within the bounds sum to 1. Widen the bounds.")
    (mean, skew), ones = _whitened(law), whiten(law.root, np.ones(law.mean.size))
    unit = 1 / linalg.norm(ones)  # the least std that any weights have
    # The risk depends on three directions only, and any part outside them just adds variance.
    axes = np.linalg.qr(np.column_stack([ones, mean, skew])).Q[:, 1:]

    def free(place: Floats) -> tuple[float, Floats]:
        if linalg.norm(place) > _RUNAWAY:
            raise StopIteration
        risk, gradient = _risk(unit * ones + axes @ place, mean, skew, law.zeta, level, "es")
        return risk, gradient @ axes

    try:
        place = np.zeros(axes.shape[1])
        place = (
            optimize.minimize(free, place, jac=True, method="BFGS", options={"gtol": 1e-8}).x
            if place.size
            else place
        )
        weights = unit * linalg.solve_triangular(law.root.T, unit * ones + axes @ place)
        if ((lower <= weights) & (weights <= upper)).all():
            return weights
    except StopIteration:
        weights = np.full(mean.size, np.nan)
    if np.isfinite([lower, upper]).any():
        cov = law.root @ law.root.T
        scales = np.linalg.cholesky(
            cov + _LEAST_VARIANCE * cov.diagonal().mean() * np.eye(len(cov))
        )
        unit = 1 / linalg.norm(whiten(scales, np.ones(len(cov))))
        weights = _within_bounds(law, level, lower, upper, scales, unit)
    if not linalg.norm(weights @ law.root, check_finite=False) < _RUNAWAY * unit:
        raise ValueError(
            "The shortfall has no minimum: under this law, some long and short positions gain even "
            "in their worst cases, as a fit to few rows can imply. Give bounds, or fit more rows."
        )
    return weights


def _within_bounds(
    law: JointLaw, level: float, lower: Floats, upper: Floats, scales: Floats, unit: float
) -> Floats:
    """Search in whitened weights, where the risk is nearly round and the bounds are planes."""
    (mean, skew), size = _whitened(law), law.mean.size
    to_weights = unit * whiten(scales, np.eye(size)).T
    to_exposure = law.root.T @ to_weights / unit

    def risk(place: Floats) -> tuple[float, Floats]:
        value, gradient = _risk(to_exposure @ place, mean, skew, law.zeta, level, "es")
        return value, gradient @ to_exposure

    limits: list[Any] = [optimize.LinearConstraint(to_weights.sum(axis=0), 1, 1)]
    pinned = lower == upper
    # With all weights above their lower bounds, most upper ones cannot bind.
    binding = np.where(~pinned & (upper >= 1 - (lower.sum() - lower)), np.inf, upper)
    for rows in (pinned, ~pinned & np.isfinite([lower, binding]).any(axis=0)):
        limits += [optimize.LinearConstraint(to_weights[rows], lower[rows], binding[rows])] * bool(
            rows.any()
        )
    found = optimize.minimize(
        risk,
        np.full(size, 1 / size) @ scales / unit,
        jac=True,
        method="SLSQP",
        constraints=limits,
        options=_SEARCH,
    )
    weights = np.clip(to_weights @ found.x, lower, upper)
    for bound in (lower, upper):  # a weight that is on its bound but for rounding
        weights = np.where(abs(weights - bound) < 1e-10, bound, weights)
    if abs(weights.sum() - 1) > 1e-7 and abs(weights).max() < _RUNAWAY:
        raise ValueError(
            f"The search for the least shortfall failed: {found.message}. Check the bounds."
        )
    return weights
