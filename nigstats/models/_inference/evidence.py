"""Gather what the errors of a univariate fit are judged by."""

from functools import partial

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
        repeats_dates=lambda: fit.dates is not None and fit.dates.has_duplicates,
        closed_form=fit.estimator.family.closed_form,
        df_least_squares=fit.df_least_squares,
        is_short=has_regressors and few_rows.is_short(fit.nobs, fit.estimator.family),
        small_sample=partial(few_rows.small_sample, fit, linear),
        leverage=lambda: few_rows.leverage(fit, linear) if has_regressors else None,
        shifts=lambda: _shifts(fit, linear) if has_regressors else None,
    )


def _shifts(fit: Fit, linear: Linearization) -> Floats:
    """Shift the rows' scores against each design that is more than a constant."""
    family, order = fit.estimator.family, fit.time_order
    parts = family.parts(fit.params, fit.data)
    shifted = [
        (design[order], linear.params[place], scores[order])
        for (design, scores), place, width in zip(parts, family.slices, family.widths, strict=False)
        if width and (design != design[0]).any()
    ]
    return widening.between_shifts(shifted) if shifted else linear.identity
