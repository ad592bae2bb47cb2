"""Fisher's expected information, which unlike the observed is positive at any parameters."""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import linalg, special

from nigstats._core import likelihood
from nigstats._core.parameters import Law
from nigstats._estimation.information import inverse
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats, Real
from nigstats.distributions.nig import norminvgauss
from nigstats.models._family.base import Expansion, Part
from nigstats.models._family.linearization import Inference

# An expectation is a trapezoid sum over the law's quantiles at these standard normal scores.
_NORMAL_SCORES = np.linspace(-6.0, 6.0, 193)
# Where the rows differ in skew, each takes the information of the nearest of this many skews.
_SKEWS = 33


def expansion(
    parts: Sequence[Part], information: Floats, counts: Floats, jacobian: Floats
) -> Expansion:
    """Expand the likelihood, in coordinates that no regressor's origin or unit affects.

    `information` (n or 1, m, m) is each row's, by the m parts. `jacobian` holds the derivatives of
    the model's parameters by the parts' coefficients.
    """
    columns, triangles = zip(*(np.linalg.qr(part.design) for part in parts), strict=True)
    scores = np.array([part.scores for part in parts])
    places = slices_of(*(part.design.shape[1] for part in parts))
    total = np.empty((places[-1].stop,) * 2)
    for one, other in product(range(len(parts)), repeat=2):
        weights = counts * information[:, one, other]
        total[places[one], places[other]] = (columns[one].T * weights) @ columns[other]
    covariance = inverse(total[None])[0]

    def by_coordinates(by_parts: Floats) -> Floats:
        return np.hstack([part * row[:, None] for part, row in zip(columns, by_parts, strict=True)])

    step = covariance @ (counts @ by_coordinates(scores))
    # What the step explains is no noise, and would hide a false restriction from a robust test.
    moves = np.array([part @ step[place] for part, place in zip(columns, places, strict=True)])
    left_over = scores - np.vecdot(information, moves.T[:, None]).T

    by_params = jacobian @ linalg.block_diag(*map(np.linalg.inv, triangles))
    no_moments = np.empty((0, step.size))
    inference = Inference(covariance, by_params, no_moments, lambda: by_coordinates(left_over))
    return Expansion(by_params @ step, inference)


def nig_parts(designs: Sequence[Floats], residuals: Floats, s: Real, kappa: float) -> list[Part]:
    """Pair the designs of the mean, the log std and s with their scores, and add kappa's part.

    The residuals and the mean's design are over each row's std; s is a third of the skewness.
    """
    scores = likelihood.standardised_terms(residuals, 0.0, s, kappa)[likelihood.GRADIENT]
    return list(map(Part, [*designs, np.ones((residuals.size, 1))], scores))


def nig_expansion(
    parts: list[Part], s: Floats, kappa: float, counts: Floats, jacobian: Floats, *, on_edge: bool
) -> Expansion:
    """Expand in those parts; on the edge kappa is held."""
    information = _nig_information(s, kappa)
    if on_edge:
        return expansion(parts[:-1], information[:, :-1, :-1], counts, jacobian[:, :-1])
    return expansion(parts, information, counts, jacobian)


def _nig_information(s: Floats, kappa: float) -> Floats:
    """Return the information of rows with these values of s, by quadrature."""
    skews = np.unique(np.linspace(s.min(), s.max(), _SKEWS))
    nearest = np.rint(np.interp(s, skews, np.arange(skews.size))).astype(np.intp)
    laws = Law(0.0, 1.0, skews[:, None], kappa).inside()
    nodes = norminvgauss.ppf(special.ndtr(_NORMAL_SCORES), *laws.scipy())
    weights = special.softmax(-(_NORMAL_SCORES**2) / 2)
    at_nodes = likelihood.standardised_terms(nodes, 0.0, laws.s, laws.kappa)[likelihood.GRADIENT]
    information = np.einsum("asn,bsn,n->sab", at_nodes, at_nodes, weights)
    return information[nearest]
