"""Gather what the errors of a univariate fit are judged by."""

from functools import partial

import numpy as np

from nigstats._types import Floats
from nigstats.models._inference import few_rows, symptoms, widening
from nigstats.models._inference.choice import Evidence
from nigstats.models._inference.linearization import Linearization
from nigstats.models._inference.symptoms import Dependence
from nigstats.models.estimator import Fit


def dependence(fit: Fit) -> Dependence:
    """Test whether a fit's residuals depend on those before them."""
    if fit.time_order is None:
        return symptoms.INDEPENDENT
    return symptoms.dependence(fit.residuals[fit.time_order])


def gather(fit: Fit, linear: Linearization, *, has_regressors: bool) -> Evidence:
    """Return the evidence on a fit at its maximum."""
    return Evidence(
        linear=linear,
        df_resid=fit.nobs - fit.estimator.restrictions.free.size,
        time_order=fit.time_order,
        dependence=partial(dependence, fit),
        repeats_dates=fit.repeats_dates,
        closed_form=fit.estimator.family.closed_form,
        df_least_squares=fit.df_least_squares,
        is_short=has_regressors and few_rows.is_short(fit.nobs, fit.estimator.family),
        small_sample=partial(few_rows.small_sample, fit, linear),
        leverage=lambda: few_rows.leverage(fit, linear) if has_regressors else None,
        shifts=lambda: _shifts(fit, linear) if has_regressors else None,
    )


def _shifts(fit: Fit, linear: Linearization) -> Floats:
    """Split each design's scores into its columns and one score a row, and shift them apart."""
    family, data, order = fit.estimator.family, fit.data, fit.time_order
    assert data.mean is not None
    scores = family.scores(fit.params, data)
    # A row's known scale stays with its regressors, not with its residual.
    mean = data.mean / np.reshape(family.row_scales(fit.params, data), (-1, 1))
    parts = []
    for design, place in zip((mean, data.scale, data.skew), family.slices, strict=False):
        if design is None or (design == design[0]).all():
            continue
        units = abs(design).max(axis=0)
        columns = design / units
        squares = np.einsum("np,np->n", columns, columns)
        products = np.einsum("np,np->n", scores[:, place] / units, columns)
        row_scores = products / np.maximum(squares, np.finfo(float).tiny)
        parts.append((design[order], linear.params[place], row_scores[order]))
    return widening.between_shifts(parts)
