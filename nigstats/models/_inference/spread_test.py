"""The result of a test, and the test of whether a regression's spread varies."""

import numpy as np
from scipy import special

from nigstats._types import Floats
from nigstats.models.hypotheses import ChiSquareTest

# A column that the others leave less than this share of adds nothing to them.
_COLLINEAR = 1e-8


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
    slopes, _, rank, _ = np.linalg.lstsq(design, response, rcond=_COLLINEAR)
    statistic = counts.sum() * np.sum((design @ slopes) ** 2) / (response @ response)
    return ChiSquareTest(float(statistic), float(special.chdtrc(rank, statistic)), int(rank))
