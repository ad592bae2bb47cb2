"""Gather what the errors of a univariate fit are judged by."""

from dataclasses import dataclass
from functools import cached_property

from nigstats._types import Floats
from nigstats.models._covariance import few_rows, symptoms, widening
from nigstats.models._covariance.choice import Evidence
from nigstats.models._covariance.symptoms import Dependence
from nigstats.models._family.linearization import Linearization
from nigstats.models._fitting.fit import Fit


def dependence(fit: Fit) -> Dependence:
    """Test whether a fit's residuals depend on those before them."""
    if fit.time_order is None:
        return symptoms.INDEPENDENT
    return symptoms.dependence(fit.residuals[fit.time_order])


def shifts(fit: Fit, linear: Linearization) -> Floats | None:
    """Shift the rows' scores against each design that is more than a constant."""
    family = fit.estimator.family
    parts = family.linear_parts(fit.params, fit.data)
    shifted = []
    for part, place, width in zip(parts, family.slices, family.widths, strict=False):
        if width and (part.design != part.design[0]).any():
            design = part.design[fit.time_order]
            scores = part.scores[fit.time_order]
            shifted.append((design, linear.params[place], scores))
    return widening.between_shifts(shifted) if shifted else None


@dataclass(frozen=True, kw_only=True)
class FitEvidence(Evidence):
    """The evidence on a univariate fit."""

    fit: Fit
    has_regressors: bool

    @cached_property
    def dependence(self) -> Dependence:
        """How the residuals depend on those before them."""
        return dependence(self.fit)

    def repeats_dates(self) -> bool:
        """Tell whether the rows have dates, and some are the same."""
        return self.fit.dates is not None and self.fit.dates.has_duplicates

    def small_sample(self) -> Floats | None:
        """Refit without each row, or use the formula of least squares."""
        return few_rows.small_sample(self.fit, self.linear)

    def leverage(self) -> Floats | None:
        """Look for rows of high leverage in the mean's design."""
        return few_rows.leverage(self.fit, self.linear) if self.has_regressors else None

    def shifts(self) -> Floats | None:
        """Shift the residuals along the regressors, if there are any."""
        return shifts(self.fit, self.linear) if self.has_regressors else None


def gather(fit: Fit, linear: Linearization, *, has_regressors: bool) -> FitEvidence:
    """Return the evidence on a fit at its maximum."""
    family = fit.estimator.family
    return FitEvidence(
        fit=fit,
        has_regressors=has_regressors,
        linear=linear,
        df_resid=fit.nobs - fit.estimator.restrictions.free.size,
        time_order=fit.time_order,
        closed_form=family.closed_form,
        df_least_squares=fit.df_least_squares,
        is_short=has_regressors and few_rows.is_short(fit.nobs, family),
    )
