"""Standard errors for coefficients that rest on few rows.

An NIG fit passes its plane through a handful of rows and puts a sharp peak there. The curvature of
that peak says far too little of how much the plane would move in another sample. That happens to
all coefficients of a short regression, and in a long one to a dummy that marks a few days.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from nigstats._estimation.leave_out import LeaveOut
from nigstats._estimation.methods import Newton
from nigstats._types import Floats
from nigstats.models._covariance import jackknife, widening
from nigstats.models._family.base import Family
from nigstats.models._family.linearization import Linearization
from nigstats.models._fitting.estimator import AtOnlyMaximum
from nigstats.models._fitting.fit import Fit

# The likelihood ratio keeps its size from this many rows for each coefficient.
_ROWS_FOR_RATIO = 20
# Longer samples are dealt to this many parts, which are left out in turn, to keep the cost linear.
_MOST_REFITS = 128
# If fewer of the refits than this have an estimate, the sample is too short to have errors.
_LEAST_SHARE = 0.75
# A row is looked at from this leverage, which each of ten days that share a dummy has.
_HIGH_LEVERAGE = 0.0999
# Up to this many rows cannot outvote a wild one, so their fit is no better than their mean.
_ROWS_WITHOUT_VOTE = 3
# The residuals' spread is that of the normal law that has their 95% range.
_RANGE = 0.95
_NORMAL_RANGE = 1.96


def is_short(nobs: int, family: Family) -> bool:
    """Tell whether a regression has too few rows for the Hessian's errors."""
    return nobs < family.rows_for_hessian


def is_very_short(nobs: int, family: Family) -> bool:
    """Tell whether it has too few even for the likelihood-ratio test."""
    return nobs < _ROWS_FOR_RATIO * family.n_coefficients and not family.least_squares


def small_sample(fit: Fit, linear: Linearization) -> Floats | None:
    """Return the coefficients' covariance in a short regression; None if it is too short."""
    free = fit.estimator.free_coefficients
    if not free.size:
        return linear.identity
    jacobian = linear.params[free]
    if fit.family.least_squares:
        unbiased = np.sqrt(fit.nobs / fit.df_least_squares) if fit.df_least_squares else 1.0
        return widening.covariance_of(unbiased * jacobian.T, jacobian)
    deviations = _jackknife_deviations(fit, linear)
    return None if deviations is None else widening.covariance_of(deviations, jacobian)


def _jackknife_deviations(fit: Fit, linear: Linearization) -> Floats | None:
    """Return deviations D of the coefficients, scaled so that D.T @ D is their covariance."""
    deletion = jackknife.dealt_in_turn(fit.data.counts, min(fit.nobs, _MOST_REFITS))
    if isinstance(linear, AtOnlyMaximum):
        refit = partial(_follow_maximum, fit, LeaveOut(linear.solution))
    else:
        refit = partial(_search_afresh, fit)
    refits = deletion.for_each(refit, fit.cost)
    refits = refits[~np.isnan(refits).any(axis=1)]
    if len(refits) < _LEAST_SHARE * deletion.n_parts:
        return None
    # If the estimate stands on a sharp peak that the refits pass by, its distance counts too.
    distance = fit.params[fit.estimator.free_coefficients] - refits.mean(axis=0)
    return np.vstack([deletion.deviations(refits), distance])


def _search_afresh(fit: Fit, left_out: Floats) -> Floats:
    """Return the free coefficients without each part; NaN where the rest has no estimate."""
    # One search from least squares lands on whichever maximum is near, as chance would in a new
    # sample; seeking each refit's best maximum costs ten times as much for no gain.
    one_search = replace(fit.estimator.reference(), method=Newton(thorough=False))
    estimate = replace(fit, estimator=one_search).refit_without(left_out)
    return estimate.params_or_nan[:, fit.estimator.free_coefficients]


def _follow_maximum(fit: Fit, leave_out: LeaveOut, left_out: Floats) -> Floats:
    """Return the same from the fit's only maximum, and search afresh only where that is lost."""
    refits = leave_out.coefficients(left_out)
    is_lost = np.isnan(refits).any(axis=1)
    if is_lost.any():
        refits[is_lost] = _search_afresh(fit, left_out[is_lost])
    return refits


def leverage(fit: Fit, linear: Linearization) -> Floats | None:
    """Return what rows of high leverage add to least squares' covariance; None if there are none.

    A coefficient that rests on such rows is at least as uncertain as their errors make it.
    """
    family = fit.family
    restrictions = fit.restrictions
    if family.least_squares or not fit.has_regressors:
        return None
    free = restrictions.free[restrictions.free_in(family.mean_slice)]
    if not free.size:
        return None
    counts = fit.data.counts
    design = restrictions.reduce(fit.data, family).mean
    assert design is not None
    row_weights = np.sqrt(counts) / family.row_scales(fit.params, fit.data)
    columns, triangle = np.linalg.qr(design * row_weights[:, None])
    leverages = np.vecdot(columns, columns) / counts
    high = leverages > _HIGH_LEVERAGE
    if not high.any():
        return None
    residuals = fit.residuals
    if fit.data.censoring is not None:  # the mean of a censored tail may be far from the data
        residuals = residuals - np.median(residuals)
    sizes = abs(residuals)
    spread = np.quantile(sizes, _RANGE, weights=counts, method="inverted_cdf") / _NORMAL_RANGE
    # A row passes on this share of its error's variance to the fit.
    shares = np.minimum(_ROWS_WITHOUT_VOTE * leverages[high], 1.0)
    deviations = np.linalg.solve(triangle, columns[high].T * np.sqrt(shares)).T * spread
    return widening.covariance_of(deviations, linear.params[free])
