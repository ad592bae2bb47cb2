"""Fisher's expected information, which unlike the observed is positive away from the maximum too.

A row's law has a few *parts*, such as its mean and its log std, and each is linear in a design.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
from scipy import linalg, special

from nigstats._core import likelihood
from nigstats._core.parameters import Law
from nigstats._estimation.information import inverse
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats
from nigstats.distributions.nig import norminvgauss
from nigstats.models.family import Inference

# An expectation is a trapezoid sum over the law's quantiles at these standard normal scores.
_NORMAL_SCORES = np.linspace(-6.0, 6.0, 193)
# Where the rows differ in skew, each takes the information of the nearest of this many skews.
_SKEWS = 33


def expansion(
    designs: Sequence[Floats], scores: Floats, information: Floats, counts: Floats, jacobian: Floats
) -> Inference:
    """Expand the likelihood, in coordinates that no regressor's origin or unit affects.

    `scores` (m, n) and `information` (n or 1, m, m) are each row's, by the m parts. `jacobian`
    holds the derivatives of the model's parameters by the designs' coefficients.
    """
    columns, triangles = zip(*map(np.linalg.qr, designs), strict=True)
    places = slices_of(*(design.shape[1] for design in designs))
    total = np.empty((places[-1].stop,) * 2)
    for one, other in product(range(len(designs)), repeat=2):
        weights = counts * information[:, one, other]
        total[places[one], places[other]] = (columns[one].T * weights) @ columns[other]
    to_coefficients = linalg.block_diag(*map(np.linalg.inv, triangles))
    by_row = np.hstack([part * row[:, None] for part, row in zip(columns, scores, strict=True)])
    no_moments = np.empty((0, len(total)))
    return Inference(
        inverse(total[None])[0], jacobian @ to_coefficients, no_moments, lambda: by_row
    )


def nig_parts(residuals: Floats, s: Floats, kappa: float) -> tuple[Floats, Floats]:
    """Return the scores and the information of NIG rows, by their mean, log std, s and kappa.

    The residuals, and the mean, are in units of each row's std. A third of the skewness is s.
    """
    scores = likelihood.standardised_terms(residuals, 0.0, s, kappa)[likelihood.GRADIENT]

    skews = np.unique(np.linspace(s.min(), s.max(), _SKEWS))
    nearest = np.rint(np.interp(s, skews, np.arange(skews.size))).astype(np.intp)
    laws = Law(0.0, 1.0, skews[:, None], kappa).inside()
    nodes = norminvgauss.ppf(special.ndtr(_NORMAL_SCORES), *laws.scipy())
    weights = special.softmax(-(_NORMAL_SCORES**2) / 2)
    at_nodes = likelihood.standardised_terms(nodes, 0.0, laws.s, laws.kappa)[likelihood.GRADIENT]
    information = np.einsum("asn,bsn,n->sab", at_nodes, at_nodes, weights)
    return scores, information[nearest]
