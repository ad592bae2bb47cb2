"""The likelihood-ratio and score tests, which allow for whatever the standard errors do."""

from dataclasses import dataclass, replace

import numpy as np

from nigstats._types import Floats
from nigstats.models._covariance import choice, evidence, named, widening
from nigstats.models._covariance.evidence import FitEvidence
from nigstats.models._covariance.request import Request
from nigstats.models._covariance.uncertainty import Uncertainty
from nigstats.models._family.linearization import Linearization
from nigstats.models._family.reference import chi_square_tail
from nigstats.models._fitting.fit import Fit
from nigstats.models._inference import wald
from nigstats.models.hypotheses import ChiSquareTest

# Scores that scatter less than this share of the information are mostly rounding, as a dummy's for
# one row are, and are scaled up no further.
_LEAST_SCATTER = 0.01
_TOO_FAR = (
    "The restricted fit lies too far from the data for a score test. Check that the fixed values "
    "suit the data's units, or use compare_lr_test."
)


def likelihood_ratio(
    gain: float, df: int, design_effects: Floats, df_denom: float, *, at_edge: bool = False
) -> ChiSquareTest:
    """Test by a gain in log-likelihood, with Rao and Scott's correction.

    Under the null, twice the gain is a sum of chi-squares, each times the design effect of one
    tested direction. It is divided by their mean, and unequal effects cost degrees of freedom.
    """
    mean_effect = design_effects.mean()
    if not mean_effect > 0:  # as a sandwich without a positive variance has
        return ChiSquareTest(np.nan, np.nan, df)
    statistic = float(max(2 * gain, 0.0) / mean_effect)
    if statistic == 0:
        return ChiSquareTest(0.0, 1.0, df)
    evenness = float(mean_effect**2 / np.mean(design_effects**2))

    def tail(freedom: int) -> float:
        if freedom == 0:
            return 0.0
        return chi_square_tail(evenness * statistic, evenness * freedom, df_denom)

    # On the edge, half of the samples would put kappa below 0 and so gain nothing from it.
    pvalue = (tail(df) + tail(df - 1)) / 2 if at_edge else tail(df)
    return ChiSquareTest(statistic, pvalue, df)


def df_of_variance(uncertainty: Uncertainty, jacobian: Floats, use_t: bool) -> float:
    """Return the degrees of freedom of the design effects: infinite unless they are estimated."""
    are_estimated = uncertainty.exact_nobs is None
    return uncertainty.df_of(jacobian) if use_t and are_estimated else np.inf


@dataclass(frozen=True, kw_only=True)
class _ScoreEvidence(FitEvidence):
    """The evidence on a step of Fisher's scoring; `linear` has only the tested combinations."""

    of_all_params: Linearization

    def leverage(self) -> None:
        """No fitted peak enters this test, so it needs no allowance for few rows."""

    def shifts(self) -> Floats | None:
        """Shift every design, whether it is tested or not."""
        return evidence.shifts_of(self.fit, self.of_all_params)

    def influence_for_runs(self) -> Floats:
        """Scale the influences up wherever they scatter less than the restricted law says.

        That law is not fitted to the sample. One that happens to miss the storms has scores that
        are off centre and also too alike, so its runs would understate how samples differ.
        """
        scatter = widening.between_rows(self.linear.influence, self.linear.counts)
        ratios, axes = widening.principal_axes(scatter)
        stretch = np.clip(ratios, _LEAST_SCATTER, 1.0) ** -0.5
        return (axes * stretch) @ axes.T @ super().influence_for_runs()


@np.errstate(all="ignore")
def score(fit: Fit, request: Request, use_t: bool | None, *, on_edge: bool) -> ChiSquareTest:
    """Test a fit's restrictions by the slope of the unrestricted likelihood at its estimate.

    This is Wald's test of the step that Fisher's scoring would take from there.
    """
    family = fit.family
    matrix = fit.restrictions.matrix
    if on_edge and matrix[:, family.law_slice].any():
        raise ValueError(
            "On the edge, a score test of the law's parameters fails. Use compare_lr_test."
        )
    step, linear = family.scoring_step(fit.params, fit.data, on_edge=on_edge)
    if np.isnan(linear.params).all():
        raise ValueError(_TOO_FAR)
    # The law's parameters may have no derivatives on the edge, but there they are not tested.
    tested = matrix @ np.nan_to_num(linear.params)

    is_spread_tested_last = bool(matrix[-1, -1])
    score_evidence = _ScoreEvidence(
        fit=fit,
        linear=replace(linear, params=tested),
        of_all_params=linear,
        df_resid=fit.nobs - fit.params.size,
        time_order=fit.time_order,
        closed_form=family.closed_form and is_spread_tested_last,
    )
    if request.kind in ("small-sample", "leverage"):  # these mend a fitted peak, and here is none
        request = Request("nonrobust")
    uncertainty = choice.measure(request, score_evidence)

    gaps = matrix @ np.nan_to_num(step)
    statistic, df = wald.statistic(uncertainty, uncertainty.params, gaps)
    if np.isnan(statistic) and request.kind not in named.KINDS:
        raise ValueError(_TOO_FAR)
    if use_t is None:
        use_t = uncertainty.use_t
    use_f = use_t and uncertainty.exact_nobs is None
    test = wald.joint_test(statistic, df, uncertainty, uncertainty.params, use_f)
    return ChiSquareTest(statistic, float(test.pvalue), df)
