"""The covariances that a fit gets only if it names them: statsmodels' HC0, HC1, HAC and clusters.

Unlike those that `choice` picks from, they can come out below the Hessian's.
"""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from statsmodels.stats import sandwich_covariance
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats._estimation.information import standard_errors
from nigstats._types import Floats, Indices, Mask
from nigstats.models._covariance import widening
from nigstats.models._covariance.evidence import Evidence
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.uncertainty import Uncertainty

# An error below this share of the Hessian's is the rounding of a zero: the scores that would
# measure it cancel, as within a cluster that has a dummy of its own.
_VANISHED = 1e-6


class Sandwich(NamedTuple):
    covariance: Floats  # in the coordinates of the evidence's `Linearization`
    robust_to: str  # ends the summary's sentence "Standard errors are robust to"
    df: int  # of Student's t, for those who ask for it


def _white(request: Request, evidence: Evidence) -> Sandwich:
    covariance = widening.between_rows(evidence.linear.influence, evidence.linear.counts)
    if request.kind == "HC1":
        covariance = covariance * evidence.nobs / evidence.df_resid
    return Sandwich(covariance, f"a misspecified law ({request.kind})", evidence.df_resid)


def _hac(request: Request, evidence: Evidence) -> Sandwich:
    order = evidence.time_order
    # A stacked panel's lags run within each member's rows, as in statsmodels.
    if order is None or evidence.repeats_dates():
        order = slice(None)
    kernel = request.options["kernel"]
    if not callable(kernel):
        kernel = sandwich_covariance.kernel_dict[kernel]
    lags = request.options["maxlags"]

    linear = evidence.linear
    covariance = _sum_over_lags(linear.influence.T[order], linear.counts[order], kernel(lags))
    if request.options.get("use_correction", False):
        covariance = covariance * evidence.nobs / evidence.df_resid
    return Sandwich(covariance, f"dependence over {lags} lags (HAC)", evidence.df_resid)


def _clustered(request: Request, evidence: Evidence) -> Sandwich:
    assert request.groups is not None
    linear = evidence.linear

    def one_way(clusters: Indices) -> Floats:
        sums = widening.cluster_sums(linear.influence * linear.counts, clusters)
        covariance = np.inner(sums, sums)
        if not request.options.get("use_correction", True):
            return covariance
        count = clusters.max() + 1
        return covariance * count / (count - 1) * (evidence.nobs - 1) / evidence.df_resid

    if len(request.groups) == 1:
        covariance = one_way(request.groups[0])
    else:
        # Cameron, Gelbach and Miller: pairs of rows that share both groups are counted twice.
        first, second = request.groups
        both, _ = pd.factorize(first * (second.max() + 1) + second)
        covariance = one_way(first) + one_way(second) - one_way(both)

    counts = [int(clusters.max()) + 1 for clusters in request.groups]
    within = " and within ".join(str(count) for count in counts)
    return Sandwich(covariance, f"dependence within {within} clusters", min(counts) - 1)


KINDS: dict[str, Callable[[Request, Evidence], Sandwich]] = {
    "HC0": _white,
    "HC1": _white,
    "HAC": _hac,
    "cluster": _clustered,
}


def measure(request: Request, evidence: Evidence) -> Uncertainty:
    """Return the errors of the kind that the request names."""
    kind = str(request.kind)
    linear = evidence.linear
    sandwich = KINDS[kind](request, evidence)
    covariance = sandwich.covariance if linear.has_errors else linear.identity
    uncertainty = Uncertainty(
        kind=kind,
        description=f"Standard errors are robust to {sandwich.robust_to}.",
        params=linear.params,
        moments=linear.moments,
        covariance=covariance,
        design_effects=covariance,
        df=sandwich.df,
        use_t=False,
    )

    def has_vanished(jacobian: Floats) -> Mask:
        by_hessian = standard_errors(jacobian, linear.identity)
        return (by_hessian > 0) & ~(uncertainty.errors(jacobian) >= _VANISHED * by_hessian)

    lost_params = has_vanished(linear.params)
    if lost_params.any():
        message = (
            f"The {kind} covariance gives some parameters no positive variance, so their errors "
            "are NaN. Use the Bartlett kernel, more clusters, or another cov_type."
        )
        warnings.warn(message, EstimationWarning, stacklevel=2)
    return uncertainty.without_errors_for(lost_params, has_vanished(linear.moments))


def _sum_over_lags(scores: Floats, repeats: Floats, kernel: Floats) -> Floats:
    """Return the HAC sum for rows that each stand `repeats` times in a row, without repeating them.

    That needs the kernel's sum over all pairs of observations from two such runs. It is a second
    difference of excess(m), the sum of (lag - m) * kernel[lag] over the lags beyond m.
    """
    if (repeats == 1).all():
        return sandwich_covariance.S_hac_simple(scores, kernel.size - 1, lambda _: kernel)
    from_last_lag = kernel[:0:-1]
    excesses = np.append(from_last_lag.cumsum().cumsum()[::-1], 0.0)

    def excess(lag: Floats) -> Floats:
        return excesses[np.minimum(lag, excesses.size - 1).astype(np.intp)]

    both_sides = 2 * kernel.sum() - kernel[0]
    within_run = repeats * both_sides - 2 * (excesses[0] - excess(repeats))
    total = (scores.T * within_run) @ scores

    ends = repeats.cumsum()
    for apart in range(1, min(kernel.size, len(repeats))):
        early = repeats[:-apart]
        late = repeats[apart:]
        gap = ends[apart - 1 : -1] - ends[:-apart]  # the observations between the two runs
        pairs = excess(gap) - excess(gap + early) - excess(gap + late) + excess(gap + early + late)
        cross = (scores[:-apart].T * pairs) @ scores[apart:]
        total += cross + cross.T
    return total
