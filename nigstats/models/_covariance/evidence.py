"""What the errors of a fit are judged by: the facts that `choice` asks of any kind of fit."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nigstats._types import Floats, Indices, Mask, Rows
from nigstats.models._covariance import few_rows, symptoms, widening
from nigstats.models._covariance.symptoms import Dependence
from nigstats.models._family.linearization import Linearization
from nigstats.models._family.residuals import quantile_residuals
from nigstats.models._fitting.fit import Fit


@dataclass(frozen=True, kw_only=True)
class Evidence(ABC):
    """Each kind of fit has a subclass.

    The costly parts are methods, which are called only if they are needed. Covariances are in the
    coordinates of `linear`.
    """

    linear: Linearization
    df_resid: int  # the observations less the free parameters
    time_order: Rows | None  # None if the rows have no order
    closed_form: bool = False  # whether the last parameter is a normal or exponential spread
    df_least_squares: int = 0  # those of Student's t, in a model in which that is exact
    is_short: bool = False  # whether it is a regression with few rows for each coefficient

    @property
    @abstractmethod
    def dependence(self) -> Dependence:
        """How the rows depend on those before them."""

    @property
    def nobs(self) -> int:
        return int(self.linear.counts.sum())

    def has_wrong_spread(self, covariance: Floats) -> Mask:
        """Tell whether the rows move some parameter clearly more than a covariance says."""
        return symptoms.wrong_spread(
            self.linear.influence,
            self.linear.counts,
            self.linear.reported,
            covariance,
            closed_form=self.closed_form,
        )

    def repeats_dates(self) -> bool:
        """Tell whether several rows share a date, as in a stacked panel."""
        return False

    @property
    def members(self) -> Indices | None:
        """The number of each row's member, if the labels show a panel."""
        return None

    @property
    def n_members(self) -> int:
        return 0 if self.members is None else int(self.members.max()) + 1

    @cached_property
    def centred_influence(self) -> Floats:
        """The influences less their mean, which is not zero under a restriction that is false."""
        influence = self.linear.influence
        return influence - (influence @ self.linear.counts)[:, None] / self.nobs

    def depends_within_members(self) -> bool:
        """Tell whether the rows of each member tend to move some estimate the same way."""
        assert self.members is not None
        # Members that differ in their means move the law's mean clearly, but no one parameter.
        jacobian = np.vstack([self.linear.moments, self.linear.params])
        return symptoms.dependence_within_members(
            self.centred_influence, self.linear.counts, jacobian, self.members
        )

    def may_be_cross_section(self) -> bool:
        """Tell whether it is a regression whose rows have no dates."""
        return False

    def influence_for_runs(self) -> Floats:
        """Return the influences that are summed over runs of rows, in order of time."""
        return self.linear.influence[:, self.time_order]

    def small_sample(self) -> Floats | None:
        """Return a short regression's covariance; None if it is too short to have one."""
        return None

    def leverage(self) -> Floats | None:
        """Return the covariance that rows of high leverage give; None if there are none."""
        return None

    def shifts(self) -> Floats | None:
        """Return that over shifts of the residuals along the regressors; None without those."""
        return None


@dataclass(frozen=True, kw_only=True)
class FitEvidence(Evidence):
    """The evidence on a univariate fit."""

    fit: Fit

    @classmethod
    def at_maximum(cls, fit: Fit, linear: Linearization) -> Self:
        return cls(
            fit=fit,
            linear=linear,
            df_resid=fit.nobs - fit.restrictions.free.size,
            time_order=fit.time_order,
            closed_form=fit.family.closed_form,
            df_least_squares=fit.df_least_squares,
            is_short=fit.has_regressors and few_rows.is_short(fit.nobs, fit.family),
        )

    @cached_property
    def dependence(self) -> Dependence:
        return dependence_of(self.fit)

    def repeats_dates(self) -> bool:
        return self.fit.dates is not None and self.fit.dates.has_duplicates

    @property
    def members(self) -> Indices | None:
        return self.fit.members

    def may_be_cross_section(self) -> bool:
        return self.fit.has_regressors and self.fit.dates is None

    def small_sample(self) -> Floats | None:
        return few_rows.small_sample(self.fit, self.linear)

    def leverage(self) -> Floats | None:
        return few_rows.leverage(self.fit, self.linear)

    def shifts(self) -> Floats | None:
        return shifts_of(self.fit, self.linear)


def dependence_of(fit: Fit) -> Dependence:
    """Test whether a fit's residuals depend on those before them."""
    if fit.time_order is None:
        return symptoms.INDEPENDENT
    residuals = fit.residuals
    if fit.has_regressors and fit.data.censoring is not None:
        # The distance to a limit follows the regressors, and would pass for dependence.
        residuals = quantile_residuals(fit.family, fit.params, fit.data)
    return symptoms.dependence(residuals[fit.time_order])


def shifts_of(fit: Fit, linear: Linearization) -> Floats | None:
    """Shift the rows' scores against each design that is more than a constant."""
    if not fit.has_regressors:
        return None
    parts = fit.family.linear_parts(fit.params, fit.data)
    shifted = []
    for part, coefficients in zip(parts, fit.family.design_slices, strict=False):
        jacobian = linear.params[coefficients]
        # Shifts do not move the constant, whose row is NaN if the law lacks a mean.
        jacobian = np.where(np.isnan(jacobian), 0.0, jacobian)
        if len(jacobian) and (part.design != part.design[0]).any():
            shifted.append((part.design[fit.time_order], jacobian, part.scores[fit.time_order]))
    return widening.between_shifts(shifted) if shifted else None
