"""Tests that come from the likelihood: the ratio, the score, and whether the spread varies."""

from typing import NamedTuple

import numpy as np
from scipy import special

from nigstats._estimation.information import inverse
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.models.covariance import Covariance
from nigstats.models.estimator import Estimator, Fit
from nigstats.models.family import mean_design

# A column lies in a span if no more than this share of its length is outside.
_OUTSIDE = 1e-8
_NOT_NESTED = (
    "The argument must be a special case of this model, with fewer free parameters: call "
    "full.compare_lr_test(restricted). Compare other models by their AIC."
)


class ChiSquareTest(NamedTuple):
    """A statistic, its p-value and its degrees of freedom."""

    statistic: float
    pvalue: float
    df: int


def chi_square(statistic: float, df: int) -> ChiSquareTest:
    """Refer a statistic to the chi-square law."""
    return ChiSquareTest(float(statistic), float(special.chdtrc(df, statistic)), int(df))


def _held(estimator: Estimator) -> dict[str, float]:
    return estimator.family.implied(estimator.restrictions.own(estimator.family))


def _spans(estimator: Estimator, data: Data) -> list[tuple[Floats, Floats]]:
    """Return the columns and the offset that give the mean, the log std and the skewness."""
    reduced, constant = (
        estimator.restrictions.reduce(data, estimator.family),
        np.ones((data.values.size, 1)),
    )
    skew = constant[:, : "skew" not in _held(estimator)] if reduced.skew is None else reduced.skew
    return [
        (mean_design(reduced), (data.values - reduced.values)[0]),
        (
            constant if reduced.scale is None else reduced.scale,
            reduced.scale_offset + 0 * constant[:, 0],
        ),
        (skew, reduced.skew_offset + 0 * constant[:, 0]),
    ]


def _within(inner: Floats, outer: Floats) -> bool:
    """Tell whether some columns lie in the span of others."""
    inner = inner / abs(inner).max(axis=0, initial=np.finfo(float).tiny)
    basis = np.linalg.qr(outer).Q
    left = inner - basis @ (basis.T @ inner)
    return bool(np.linalg.norm(left) <= _OUTSIDE * np.linalg.norm(inner))


def check_nested(full: Fit, restricted: Fit) -> None:
    """Raise unless both fits are to the same data, and the one's designs hold the other's."""
    mine, theirs = full.data, restricted.data
    if not np.array_equal(mine.values, theirs.values):  # the rows may be in another order
        mine, theirs = (
            data.take(np.lexsort((data.counts, data.values[0]))) for data in (mine, theirs)
        )
    if not (
        np.array_equal(mine.values, theirs.values) and np.array_equal(mine.counts, theirs.counts)
    ):
        raise ValueError(
            "The two fits are to different data or weights. Fit both to the same rows."
        )
    pairs = zip(_spans(full.estimator, mine), _spans(restricted.estimator, theirs), strict=True)
    for (outer, outer_offset), (inner, inner_offset) in pairs:
        shift = inner_offset - outer_offset
        shift *= not np.allclose(
            inner_offset, outer_offset, _OUTSIDE, _OUTSIDE * abs(outer_offset).max()
        )
        if not _within(np.column_stack([inner, shift]), outer):
            raise ValueError(f"The models are not nested. {_NOT_NESTED}")


def likelihood_ratio(full: Estimator, restricted: Estimator, gain: float) -> ChiSquareTest:
    """Test by the gain in log-likelihood; raise unless the one's law can be the other's."""
    family, mine, theirs = full.family, _held(full), _held(restricted)
    df = full.restrictions.free.size - restricted.restrictions.free.size
    mine.pop("skew", None)  # that is a matter of the designs
    related = restricted.family.distribution in (family.distribution, *family.limits)
    if not related or df <= 0 or not mine.items() <= theirs.items() or gain < -1e-4:
        raise ValueError(_NOT_NESTED)
    statistic = max(2 * gain, 0.0)
    # On the edge, half of the samples would put kappa below 0 and so gain nothing from it.
    at_edge = bool(family.limits) and theirs.get("kappa") == 0 and "kappa" not in mine
    tails = [special.chdtrc(k, statistic) if k else 0.0 for k in (df, df - at_edge)]
    return ChiSquareTest(statistic, float(np.mean(tails)) if statistic else 1.0, df)


@np.errstate(all="ignore")
def score(fit: Fit, sandwich: Covariance | None, *, on_edge: bool) -> ChiSquareTest:
    """Test a fit's restrictions by the slope of the unrestricted likelihood at its estimate."""
    family, matrix, data = fit.estimator.family, fit.estimator.restrictions.matrix, fit.data
    # On the edge the law's own parameters have no finite curvature, so they are held.
    moved = slice(family.own.start if on_edge else None)
    if on_edge and matrix[:, family.own].any():
        raise ValueError(
            "On the edge, a score test of the law's parameters fails. Use compare_lr_test."
        )
    scores, matrix = family.scores(fit.params, data)[:, moved], matrix[:, moved]
    bread = inverse(-family.hessian(fit.params, data)[None, moved, moved])[0]
    if np.isnan(bread).any():  # far from the free maximum the likelihood need not be concave
        bread = inverse(((scores.T * data.counts) @ scores)[None])[0]
    effect = matrix @ bread
    step = effect @ (data.counts @ scores)
    if sandwich is None:
        covariance = effect @ matrix.T
    else:
        covariance = (
            effect @ sandwich.meat(scores, data.weights, fit.nobs - fit.params.size) @ effect.T
        )
    return chi_square(step @ inverse(covariance[None])[0] @ step, len(matrix))


def spread(sizes: Floats, regressors: Floats, counts: Floats) -> ChiSquareTest:
    """Test whether the residuals' sizes depend on the regressors, or on their distance from usual.

    This is Koenker's form of Breusch and Pagan's test, on the log of the sizes, which heavy tails
    cannot swamp as they do the squares.
    """
    share = counts / counts.sum()
    response = np.log1p(sizes / (share @ sizes))
    scaled = regressors - share @ regressors
    scaled /= abs(scaled).max(axis=0)
    columns = np.column_stack([response, scaled, abs(scaled)])
    columns = (columns - share @ columns) * np.sqrt(share)[:, None]
    response, design = columns[:, 0], columns[:, 1:]
    slopes, _, rank, _ = np.linalg.lstsq(design, response, rcond=_OUTSIDE)
    return chi_square(counts.sum() * np.sum((design @ slopes) ** 2) / (response @ response), rank)
