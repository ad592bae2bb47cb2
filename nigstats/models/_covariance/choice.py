"""Which covariance a fit gets, and why.

Unless the user names one, the first of these that applies is taken. Each is at least as large as
those below it.

============ ================================================================================
panel        The rows of each firm, or other member of a panel, depend on each other.
blocks       The residuals depend on those before them.
sandwich     The rows move some parameter more than the fitted law says they would.
small-sample A regression has few rows for each coefficient.
leverage     Some coefficient rests on a few rows.
nonrobust    None of those: the Hessian's covariance stands.
============ ================================================================================
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._types import Floats, Mask
from nigstats.models._covariance import descriptions, named, symptoms, widening
from nigstats.models._covariance.evidence import Evidence
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.uncertainty import Uncertainty

# The likelihood ratio of a dummy for one row averages twice the chi-square's if the tails are
# exponential, however sharp the peak is. So leverage widens a likelihood ratio no more than that.
_MOST_LEVERAGE_EFFECT = 2.0
# The kinds that do not take the rows to follow the fitted law.
_ROBUST_KINDS = ("sandwich", "blocks")
# Fewer members are taken as the whole population of interest, and not as a sample of members.
_FEWEST_MEMBERS = 8


@np.errstate(all="ignore")
def measure(request: Request, evidence: Evidence) -> Uncertainty:
    """Return the errors that were asked for, or those that the data call for."""
    if request.kind in named.KINDS:
        return named.measure(request, evidence)
    if request.kind == "nonrobust":
        return _by_the_hessian(request, evidence)
    if not evidence.linear.has_errors:  # the kind still guides the bootstrap and `risk`
        kind = request.kind or ("blocks" if evidence.dependence.found else "nonrobust")
        return _by_the_hessian(Request(kind), evidence)

    few_rows = _for_few_rows(request.kind, evidence)
    kind = request.kind or _choose(evidence, few_rows)
    if kind == "panel":
        uncertainty = _for_panel(request, evidence, few_rows)
    elif kind == "nonrobust":
        uncertainty = _by_the_hessian(request, evidence)
    else:
        uncertainty = _widened(kind, request, evidence, few_rows)
    return uncertainty if request.kind else _with_advice(uncertainty, evidence)


def _with_advice(chosen: Uncertainty, evidence: Evidence) -> Uncertainty:
    """Say what to do instead, if the rows may not be the time series that they are taken for."""
    if _is_untested_panel(evidence):
        advice = descriptions.FOR_PANEL
    elif chosen.kind == "blocks" and evidence.may_be_cross_section():
        advice = descriptions.FOR_CROSS_SECTION
    else:
        return chosen
    return replace(chosen, description=f"{chosen.description} {advice}")


def _is_untested_panel(evidence: Evidence) -> bool:
    return evidence.repeats_dates() and evidence.n_members < _FEWEST_MEMBERS


def default_kinds(
    is_dependent: Mask, test_spread: Callable[[], Mask], otherwise: str = "nonrobust"
) -> np.ndarray:
    """Return the default cov_type of one sample, or of each of many."""
    if is_dependent.all():  # as is usual for returns, and then the spread needs no test
        return np.full(is_dependent.shape, "blocks")
    return np.where(is_dependent, "blocks", np.where(test_spread(), "sandwich", otherwise))


def _by_the_hessian(request: Request, evidence: Evidence) -> Uncertainty:
    linear = evidence.linear
    nobs = evidence.nobs
    exact_df = evidence.df_least_squares
    is_checked = request.kind is None and not _is_untested_panel(evidence)
    return Uncertainty(
        kind=request.kind or "nonrobust",
        description=descriptions.hessian(is_checked=is_checked),
        params=linear.params,
        moments=linear.moments,
        covariance=linear.identity,
        design_effects=linear.identity,
        df=exact_df or evidence.df_resid,
        use_t=request.kind is None and exact_df > 0,
        t_factor=np.sqrt(nobs / exact_df) if exact_df else 1.0,
        exact_nobs=nobs,
    )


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


def _for_few_rows(asked_for: str | None, evidence: Evidence) -> _FewRows:
    identity = evidence.linear.identity
    covariance = design_effects = identity
    has_leverage = False
    leverage = evidence.leverage()
    if leverage is not None:
        covariance = widening.at_least_hessian(leverage)
        design_effects = widening.at_least_hessian(leverage, _MOST_LEVERAGE_EFFECT)
        has_leverage = not np.array_equal(covariance, identity)

    is_short = asked_for == "small-sample" or (evidence.is_short and asked_for != "leverage")
    if is_short:
        small_sample = evidence.small_sample()
        if small_sample is None:
            warnings.warn(descriptions.TOO_SHORT, EstimationWarning, stacklevel=2)
            covariance = covariance * np.nan
        else:
            covariance = widening.larger(covariance, small_sample)
    return _FewRows(covariance, design_effects, is_short, has_leverage)


def _choose(evidence: Evidence, few_rows: _FewRows) -> str:
    if evidence.n_members >= _FEWEST_MEMBERS and evidence.depends_within_members():
        return "panel"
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
        shifts = evidence.shifts()
        if shifts is not None:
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
    t_factor = 1.0
    if kind == "blocks":
        df = request.n_blocks - 1
        use_t = True
    elif evidence.df_least_squares:
        df = evidence.df_least_squares
        use_t = True
        if not few_rows.is_short:  # a short sample's errors have the divisor n - p already
            t_factor = np.sqrt(evidence.nobs / df)
    else:
        df = evidence.df_resid
        use_t = few_rows.is_short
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
        exact_nobs=None if kind in _ROBUST_KINDS else evidence.nobs,
    )


def _for_panel(request: Request, evidence: Evidence, few_rows: _FewRows) -> Uncertainty:
    """Add what the rows of one member share to errors that allow for all else."""
    assert evidence.members is not None
    has_blocks = bool(evidence.dependence.found)
    other_kind = "blocks" if has_blocks else "sandwich"
    covariance, design_effects = _covariances(other_kind, request.n_blocks, evidence, few_rows)
    linear = evidence.linear
    shared = widening.within_members(evidence.centred_influence, linear.counts, evidence.members)

    n_groups = min(evidence.n_members, request.n_blocks) if has_blocks else evidence.n_members
    description = descriptions.panel(
        chosen=request.kind is None,
        n_members=evidence.n_members,
        n_blocks=request.n_blocks if has_blocks else None,
        df=n_groups - 1,
    )
    return Uncertainty(
        kind="panel",
        description=description,
        params=linear.params,
        moments=linear.moments,
        covariance=widening.larger(covariance, covariance + shared),
        design_effects=widening.larger(design_effects, design_effects + shared),
        df=n_groups - 1,
        use_t=True,
    )
