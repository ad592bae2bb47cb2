"""Fisher's expected information, which unlike the observed is positive at any parameters."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy import linalg, special

from nigstats._core import likelihood
from nigstats._core.censoring import CensoredRows, ErrorLaw
from nigstats._core.error_laws import NIG
from nigstats._core.parameters import Law
from nigstats._estimation.information import inverse
from nigstats._estimation.layout import slices_of
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Real
from nigstats.distributions.nig import norminvgauss
from nigstats.models._family.linearization import Linearization

# An expectation is a trapezoid sum over the law's quantiles at these standard normal values.
_NORMAL_NODES = np.linspace(-6.0, 6.0, 193)
# Where the rows differ in skew, each takes the information of the nearest of this many skews.
_SKEWS = 33


class LinearPart(NamedTuple):
    """One part of each row's law, such as its mean or its log std, which is linear in a design."""

    design: Floats  # (n, p)
    scores: Floats  # (n,): a coefficient's score is its column times these


class ScoringStep(NamedTuple):
    """The likelihood near any parameters, to second order, by the expected information."""

    step: Floats  # (q,): from those parameters to the maximum of this approximation
    linear: Linearization  # at that maximum; all NaN if the information is singular


def scoring_step(
    parts: Sequence[LinearPart], information: Floats, counts: Floats, jacobian: Floats
) -> ScoringStep:
    """Take one step of Fisher's scoring.

    `information` (n or 1, m, m) is each row's, by the m parts. `jacobian` holds the derivatives of
    the model's parameters by the parts' coefficients. The work is done on orthonormal columns, so
    that no regressor's origin or unit affects it.
    """
    factored = [np.linalg.qr(part.design) for part in parts]
    bases = [factors.Q for factors in factored]
    slices = slices_of(*(part.design.shape[1] for part in parts))
    covariance = inverse(_total_information(bases, slices, information, counts)[None])[0]

    def by_coordinates(by_parts: Floats) -> Floats:
        pairs = zip(bases, by_parts, strict=True)
        return np.hstack([basis * scores[:, None] for basis, scores in pairs])

    scores = np.array([part.scores for part in parts])
    step = covariance @ (counts @ by_coordinates(scores))

    # What the step explains is no noise, and would hide a false restriction from a robust test.
    moves = np.array([basis @ step[own] for basis, own in zip(bases, slices, strict=True)])
    unexplained = scores - np.vecdot(information, moves.T[:, None]).T

    to_coefficients = linalg.block_diag(*(np.linalg.inv(factors.R) for factors in factored))
    to_params = jacobian @ to_coefficients
    linear = Linearization.of(
        covariance=covariance,
        params=to_params,
        moments=np.empty((0, step.size)),
        scores=lambda: by_coordinates(unexplained),
        counts=counts,
    )
    return ScoringStep(to_params @ step, linear)


def _total_information(
    bases: Sequence[Floats], slices: Sequence[slice], information: Floats, counts: Floats
) -> Floats:
    size = slices[-1].stop
    total = np.empty((size, size))
    for one, other in product(range(len(bases)), repeat=2):
        weights = counts * information[:, one, other]
        total[slices[one], slices[other]] = (bases[one].T * weights) @ bases[other]
    return total


def unit_scores(
    law: ErrorLaw, z: Floats, scales: Real, data: Data, s: Real = 0.0, kappa: float = 0.0
) -> Floats:
    """Return the scores by the four parts, of these data's errors over their scales."""
    censored = None
    if data.censoring is not None:
        rows = np.flatnonzero(data.censoring)
        units = np.broadcast_to(scales, z.shape)[rows]
        censored = CensoredRows(rows, data.censoring[rows], units)
    return law.terms(z[None], 0.0, s, kappa, censored)[likelihood.GRADIENT, 0]


def outer_products(parts: Sequence[LinearPart]) -> Floats:
    """Estimate each row's information by the products of its scores.

    That stands in for Fisher's under censoring, which would need the limits of the seen rows too.
    """
    scores = np.column_stack([part.scores for part in parts])
    return scores[:, :, None] * scores[:, None]


def nig_parts(
    designs: Sequence[Floats], z: Floats, stds: Real, data: Data, s: Real, kappa: float
) -> list[LinearPart]:
    """Pair the designs of the mean, the log std and s with their scores, and add kappa's part.

    The residuals z and the mean's design are over each row's std; s is a third of the skewness.
    """
    kappa_design = np.ones((z.size, 1))
    scores = unit_scores(NIG, z, stds, data, s, kappa)
    return [LinearPart(*pair) for pair in zip([*designs, kappa_design], scores, strict=True)]


def nig_scoring_step(
    parts: list[LinearPart], s: Floats, kappa: float, data: Data, jacobian: Floats, *, on_edge: bool
) -> ScoringStep:
    """Take the step in those parts. On the edge kappa, the last of them, is held."""
    information = _nig_information(s, kappa) if data.censoring is None else outer_products(parts)
    if on_edge:
        return scoring_step(parts[:-1], information[:, :-1, :-1], data.counts, jacobian[:, :-1])
    return scoring_step(parts, information, data.counts, jacobian)


def _nig_information(s: Floats, kappa: float) -> Floats:
    """Return the information of rows with these values of s, by quadrature."""
    skews = np.unique(np.linspace(s.min(), s.max(), _SKEWS))
    laws = Law(0.0, 1.0, skews[:, None], kappa).inside()
    nodes = norminvgauss.ppf(special.ndtr(_NORMAL_NODES), *laws.scipy())
    weights = special.softmax(-(_NORMAL_NODES**2) / 2)
    scores = NIG.terms(nodes, 0.0, laws.s, laws.kappa)[likelihood.GRADIENT]
    information = np.einsum("asn,bsn,n->sab", scores, scores, weights)

    nearest_skew = np.rint(np.interp(s, skews, np.arange(skews.size))).astype(np.intp)
    return information[nearest_skew]
