"""Which covariance a fit gets, and why.

Unless the user names one, the first of these that applies is taken. Each is at least as large as
those below it.

============ ================================================================================
blocks       The residuals depend on those before them.
sandwich     The rows move some parameter more than the fitted law says they would.
small-sample A regression has few rows for each coefficient.
leverage     Some coefficient rests on a few rows.
nonrobust    None of those: the Hessian's covariance stands.
============ ================================================================================
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._estimation.information import standard_errors
from nigstats._types import Floats, Mask, Rows
from nigstats.models._covariance import descriptions, named, symptoms, widening
from nigstats.models._covariance.request import STATSMODELS_KINDS, Request
from nigstats.models._covariance.symptoms import Dependence
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.linearization import Linearization

# A sandwich's error below this share of the Hessian's is the rounding of a zero: the scores that
# would measure it cancel, as within a cluster that has a dummy of its own.
_VANISHED = 1e-6
# The likelihood ratio of a dummy for one row averages twice the chi-square's if the tails are
# exponential, however sharp the peak is. So leverage widens a likelihood ratio no more than that.
_MOST_LEVERAGE_EFFECT = 2.0
# The kinds that do not take the rows to follow the fitted law.
_ROBUST_KINDS = ("sandwich", "blocks")


@dataclass(frozen=True, kw_only=True)
class Evidence(ABC):
    """What a fit's errors are judged by. Each kind of fit has a subclass.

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

    def has_wrong_spread(self, covariance: Floats) -> Mask:
        """Tell whether the rows move some parameter clearly more than a covariance says."""
        linear = self.linear
        return symptoms.wrong_spread(
            linear.influence,
            linear.counts,
            linear.reported,
            covariance,
            closed_form=self.closed_form,
        )

    def repeats_dates(self) -> bool:
        """Tell whether several rows share a date, as in a stacked panel."""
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


@np.errstate(all="ignore")
def measure(request: Request, evidence: Evidence) -> Uncertainty:
    """Return the errors that were asked for, or those that the data call for."""
    if request.kind in STATSMODELS_KINDS:
        return _as_in_statsmodels(request, evidence)
    if request.kind == "nonrobust":
        return _by_the_hessian(request, evidence)
    if not evidence.linear.has_errors:  # the kind still guides the bootstrap and `risk`
        is_dependent = request.kind is None and evidence.dependence.found
        kind = "blocks" if is_dependent else request.kind or "nonrobust"
        return _by_the_hessian(Request(kind), evidence)

    few_rows = _for_few_rows(request.kind, evidence)
    kind = request.kind or _choose(evidence, few_rows)
    if kind == "nonrobust":
        return _by_the_hessian(request, evidence)
    return _widened(kind, request, evidence, few_rows)


def default_kinds(
    is_dependent: Mask, test_spread: Callable[[], Mask], otherwise: str = "nonrobust"
) -> np.ndarray:
    """Return the default cov_type of one sample, or of each of many."""
    if is_dependent.all():  # as is usual for returns, and then the spread needs no test
        return np.full(is_dependent.shape, "blocks")
    return np.where(is_dependent, "blocks", np.where(test_spread(), "sandwich", otherwise))


def _by_the_hessian(request: Request, evidence: Evidence) -> Uncertainty:
    linear = evidence.linear
    nobs = int(linear.counts.sum())
    exact_df = evidence.df_least_squares
    return Uncertainty(
        kind=request.kind or "nonrobust",
        description=descriptions.hessian(chosen=request.kind is None),
        params=linear.params,
        moments=linear.moments,
        covariance=linear.identity,
        design_effects=linear.identity,
        df=exact_df or evidence.df_resid,
        use_t=request.kind is None and exact_df > 0,
        t_factor=np.sqrt(nobs / exact_df) if exact_df else 1.0,
        exact_nobs=nobs,
    )


def _as_in_statsmodels(request: Request, evidence: Evidence) -> Uncertainty:
    linear = evidence.linear
    covariance = linear.identity
    if linear.has_errors:
        # A stacked panel's lags run within each member's rows, as in statsmodels.
        order = None if evidence.repeats_dates() else evidence.time_order
        order = slice(None) if order is None else order
        covariance = named.covariance(request, linear, order, evidence.df_resid)
    groups = request.groups
    found = Uncertainty(
        kind=str(request.kind),
        description=descriptions.named_sandwich(request),
        params=linear.params,
        moments=linear.moments,
        covariance=covariance,
        design_effects=covariance,
        df=evidence.df_resid if groups is None else int(groups.max(axis=1).min()),
        use_t=False,
    )

    def is_lost(jacobian: Floats) -> np.ndarray:
        by_hessian = standard_errors(jacobian, linear.identity)
        return (by_hessian > 0) & ~(found.errors(jacobian) >= _VANISHED * by_hessian)

    lost = is_lost(linear.params)
    if lost.any():
        warnings.warn(descriptions.no_variance(found.kind), EstimationWarning, stacklevel=2)
    return found.without_errors_for(lost, is_lost(linear.moments))


class _FewRows(NamedTuple):
    """What a regression's errors allow for coefficients that rest on few rows."""

    covariance: Floats  # NaN if the sample is too short to have errors
    design_effects: Floats
    is_short: bool
    has_leverage: bool

    @property
    def kind(self) -> str:
        """The cov_type that allows for this, and for nothing else."""
        if self.is_short:
            return "small-sample"
        return "leverage" if self.has_leverage else "nonrobust"


def _for_few_rows(named: str | None, evidence: Evidence) -> _FewRows:
    covariance = design_effects = identity = evidence.linear.identity
    has_leverage = False
    if (leverage := evidence.leverage()) is not None:
        covariance = widening.at_least_hessian(leverage)
        design_effects = widening.at_least_hessian(leverage, _MOST_LEVERAGE_EFFECT)
        has_leverage = not np.array_equal(covariance, identity)

    is_short = named == "small-sample" or (evidence.is_short and named != "leverage")
    if is_short:
        small_sample = evidence.small_sample()
        if small_sample is None:
            warnings.warn(descriptions.TOO_SHORT, EstimationWarning, stacklevel=2)
            covariance = covariance * np.nan
        else:
            covariance = widening.larger(covariance, small_sample)
    return _FewRows(covariance, design_effects, is_short, has_leverage)


def _choose(evidence: Evidence, few_rows: _FewRows) -> str:
    test_spread = partial(evidence.has_wrong_spread, few_rows.covariance)
    return default_kinds(evidence.dependence.found, test_spread, few_rows.kind).item()


def _covariances(
    kind: str, n_blocks: int, evidence: Evidence, few_rows: _FewRows
) -> tuple[Floats, Floats]:
    """Return the covariance of this kind, and its design effects."""
    if kind not in _ROBUST_KINDS:
        return few_rows.covariance, few_rows.design_effects
    linear = evidence.linear
    robust = widening.between_rows(linear.influence, linear.counts)
    if kind == "sandwich":
        robust = widening.at_least_hessian(robust)
    else:
        if (shifts := evidence.shifts()) is not None:
            robust = widening.larger(robust, shifts)
        length = np.array(linear.counts.size)
        runs = widening.between_runs(evidence.influence_for_runs(), length, n_blocks)
        robust = widening.larger(robust, runs)
    if few_rows.kind == "nonrobust":
        return robust, robust
    covariance = widening.larger(robust, few_rows.covariance)
    return covariance, widening.larger(robust, few_rows.design_effects)


def _widened(kind: str, request: Request, evidence: Evidence, few_rows: _FewRows) -> Uncertainty:
    """Return errors of a kind that is never below the Hessian's."""
    covariance, design_effects = _covariances(kind, request.n_blocks, evidence, few_rows)
    is_chosen = request.kind is None
    description = descriptions.widened(
        kind,
        chosen=is_chosen,
        dependence=evidence.dependence if is_chosen else symptoms.INDEPENDENT,
        n_blocks=request.n_blocks,
        is_short=few_rows.is_short,
        has_leverage=few_rows.has_leverage,
        least_squares=evidence.df_least_squares > 0,
    )
    nobs = int(evidence.linear.counts.sum())
    if kind == "blocks":
        df, use_t, t_factor = request.n_blocks - 1, True, 1.0
    elif evidence.df_least_squares:
        df, use_t = evidence.df_least_squares, True
        # A short sample's errors have the divisor n - p already.
        t_factor = 1.0 if few_rows.is_short else np.sqrt(nobs / df)
    else:
        df, use_t, t_factor = evidence.df_resid, few_rows.is_short, 1.0
    return Uncertainty(
        kind=kind,
        description=description,
        params=evidence.linear.params,
        moments=evidence.linear.moments,
        covariance=covariance,
        design_effects=design_effects,
        df=df,
        use_t=use_t,
        t_factor=t_factor,
        exact_nobs=None if kind in _ROBUST_KINDS else nobs,
    )
