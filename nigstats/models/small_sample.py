"""Standard errors for regressions with few rows.

With few rows for each coefficient, an NIG fit passes its plane through a handful of them and puts
a sharp peak there. The curvature of that peak says far too little of how much the plane would move
in another sample, but refits that each leave out a row do show it.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg

from nigstats._estimation.methods import Newton
from nigstats._types import Floats
from nigstats.models.estimator import Fit
from nigstats.models.family import Family, Inference

# The Hessian's errors nearly keep the size of a test from this many rows for each coefficient of
# the mean, and for each slope of the scale or the skew. The likelihood ratio needs fewer.
_ROWS_FOR_MEAN, _ROWS_FOR_SHAPE = 40, 250
_ROWS_FOR_RATIO = 20
# Longer samples leave out every so-manyth row at once, so that the cost stays linear.
_MOST_REFITS = 128
# If fewer of the refits than this have an estimate, the sample is too short to have errors.
_LEAST_SHARE = 0.75


def is_short(nobs: int, family: Family) -> bool:
    """Tell whether a regression has too few rows for the Hessian's errors."""
    mean, *shapes = family.widths
    return nobs < _ROWS_FOR_MEAN * mean + _ROWS_FOR_SHAPE * sum(max(n - 1, 0) for n in shapes)


def is_very_short(nobs: int, family: Family) -> bool:
    """Tell whether it has too few even for the likelihood-ratio test."""
    return nobs < _ROWS_FOR_RATIO * sum(family.widths) and not family.least_squares


def description(family: Family) -> str:
    """Return a sentence for the summary."""
    source = (
        "those of least squares"
        if family.least_squares
        else "the larger of the Hessian's and a leave-one-out jackknife's"
    )
    return (
        f"The sample is short, so the coefficients' standard errors are {source}. They assume "
        "independent observations."
    )


def _jackknife(fit: Fit) -> Floats:
    """Return deviations D of the coefficients, scaled so that D.T @ D is their covariance."""
    groups, ends = min(fit.nobs, _MOST_REFITS), np.append(0, fit.data.counts.cumsum())
    # The observations are dealt to the groups in turn, a weighted row's one by one.
    left_out = np.diff((ends + np.arange(groups)[:, None]) // groups, axis=1)
    # One climb from least squares lands on whichever maximum is near, as chance would in a new
    # sample; searching each refit for its best maximum costs ten times as much for no gain.
    quick = replace(
        fit, estimator=replace(fit.estimator.reference(), method=Newton(thorough=False))
    )
    refits = quick.refit_without(left_out)[:, fit.estimator.free_coefficients]
    refits = refits[~np.isnan(refits).any(axis=1)]
    if len(refits) < _LEAST_SHARE * groups:
        return np.full((1, refits.shape[1]), np.nan)
    # If the estimate stands on a sharp peak that the refits pass by, its distance counts too.
    centre = refits.mean(axis=0)
    apart = fit.params[fit.estimator.free_coefficients] - centre
    return np.vstack([(refits - centre) * np.sqrt((groups - 1) / len(refits)), apart])


def widened(inference: Inference, fit: Fit) -> Floats:
    """Return the covariance of the inference's coordinates, wider in the coefficients."""
    covariance, free = inference.covariance, fit.estimator.free_coefficients
    if not free.size or np.isnan(covariance).any():
        return covariance
    units = abs(inference.params[free]).max(axis=1)
    jacobian = inference.params[free] / units[:, None]
    # In these coordinates the Hessian's covariance of the coefficients is the identity.
    root = np.linalg.cholesky(jacobian @ covariance @ jacobian.T)
    reach = linalg.solve_triangular(root, jacobian @ covariance, lower=True)
    if fit.estimator.family.least_squares:
        return covariance + reach.T @ reach * free.size / (fit.nobs - free.size)
    if np.isnan(deviations := _jackknife(fit)).any():
        return covariance * np.nan
    deviations = linalg.solve_triangular(root, (deviations / units).T, lower=True)
    ratios, axes = np.linalg.eigh(deviations @ deviations.T)
    reach = axes.T @ reach
    return covariance + (reach.T * np.maximum(ratios - 1, 0.0)) @ reach
