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
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._estimation.information import standard_errors
from nigstats._types import Floats, Rows
from nigstats.models._inference import descriptions, sandwiches, symptoms, widening
from nigstats.models._inference.linearization import Linearization
from nigstats.models._inference.request import STATSMODELS_KINDS, Request
from nigstats.models._inference.symptoms import Dependence
from nigstats.models._inference.uncertainty import Uncertainty

# A sandwich's error below this share of the Hessian's is the rounding of a zero: the scores that
# would measure it cancel, as within a cluster that has a dummy of its own.
_VANISHED = 1e-6
# The likelihood ratio of a dummy for one row averages twice the chi-square's if the tails are
# exponential, however sharp the peak is. So leverage widens a likelihood ratio no more than that.
_MOST_LEVERAGE_EFFECT = 2.0


def _none() -> None:
    return None


@dataclass(frozen=True)
class Evidence:
    """What a fit's errors are judged by. The costly parts are computed only if they are needed."""

    linear: Linearization
    df_resid: int  # the observations less the free parameters
    time_order: Rows | None  # None if the rows have no order
    dependence: Callable[[], Dependence]
    repeats_dates: Callable[[], bool] = lambda: False  # as a stacked panel does
    closed_form: bool = False  # whether the last parameter is a normal or exponential spread
    df_least_squares: int = 0  # those of Student's t, in a model in which that is exact
    # What only regressions have: see `few_rows` and `widening.between_shifts`.
    is_short: bool = False
    small_sample: Callable[[], Floats | None] = _none
    leverage: Callable[[], Floats | None] = _none
    shifts: Callable[[], Floats | None] = _none


@np.errstate(all="ignore")
def measure(request: Request, evidence: Evidence) -> Uncertainty:
    """Return the errors that were asked for, or those that the data call for."""
    if request.kind in STATSMODELS_KINDS:
        return _as_in_statsmodels(request, evidence)
    if request.kind == "nonrobust":
        return _by_the_hessian(request, evidence)
    if not evidence.linear.has_errors:  # the kind still guides the bootstrap and `risk`
        is_dependent = request.kind is None and evidence.dependence().found
        kind = "blocks" if is_dependent else request.kind or "nonrobust"
        return _by_the_hessian(Request(kind), evidence)
    return _widened(request, evidence)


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
        covariance = sandwiches.covariance(request, linear, order, evidence.df_resid)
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


def _for_few_rows(named: str | None, evidence: Evidence) -> _FewRows:
    covariance = design_effects = identity = evidence.linear.identity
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


def _choose(evidence: Evidence, dependence: Dependence, few_rows: _FewRows) -> str:
    linear = evidence.linear
    if dependence.found:
        return "blocks"
    if symptoms.wrong_spread(
        linear.influence,
        linear.counts,
        linear.reported,
        few_rows.covariance,
        closed_form=evidence.closed_form,
    ):
        return "sandwich"
    if few_rows.is_short:
        return "small-sample"
    return "leverage" if few_rows.has_leverage else "nonrobust"


def _widened(request: Request, evidence: Evidence) -> Uncertainty:
    linear, is_chosen = evidence.linear, request.kind is None
    few_rows = _for_few_rows(request.kind, evidence)
    dependence = evidence.dependence() if is_chosen else symptoms.INDEPENDENT
    kind = request.kind or _choose(evidence, dependence, few_rows)
    if kind == "nonrobust":
        return _by_the_hessian(request, evidence)

    covariance, design_effects, is_short, has_leverage = few_rows
    is_robust = kind in ("sandwich", "blocks")
    if is_robust:
        robust = _robust(kind, request.n_blocks, evidence)
        design_effects = widening.larger(robust, design_effects) if has_leverage else robust
        if not (is_short or has_leverage):
            covariance = robust
        elif not np.isnan(covariance).any():
            covariance = widening.larger(robust, covariance)

    nobs, exact_df = int(linear.counts.sum()), evidence.df_least_squares
    has_divisor_n = exact_df > 0 and not is_short and kind != "blocks"
    return Uncertainty(
        kind=kind,
        description=descriptions.widened(
            kind,
            chosen=is_chosen,
            dependence=dependence,
            n_blocks=request.n_blocks,
            is_short=is_short,
            has_leverage=has_leverage,
            least_squares=exact_df > 0,
        ),
        params=linear.params,
        moments=linear.moments,
        covariance=covariance,
        design_effects=design_effects,
        df=request.n_blocks - 1 if kind == "blocks" else exact_df or evidence.df_resid,
        use_t=kind == "blocks" or is_short or exact_df > 0,
        t_factor=np.sqrt(nobs / exact_df) if has_divisor_n else 1.0,
        exact_nobs=None if is_robust else nobs,
    )


def _robust(kind: str, n_blocks: int, evidence: Evidence) -> Floats:
    linear = evidence.linear
    covariance = widening.sandwich(linear.influence, linear.counts)
    if kind == "sandwich":
        return covariance
    if (shifts := evidence.shifts()) is not None:
        covariance = widening.larger(covariance, shifts)
    in_order = linear.influence[:, evidence.time_order]
    runs = widening.between_runs(in_order, np.array(linear.counts.size), n_blocks)
    return widening.larger(covariance, runs)
