"""The test, in a regression's summary, of whether the spread varies with the regressors."""

import numpy as np
from scipy import special

from nigstats._types import Floats
from nigstats.models._design.dataset import Dataset
from nigstats.models.hypotheses import ChiSquareTest

# A column that the others leave less than this share of adds no degree of freedom.
_RANK_TOLERANCE = 1e-8


@np.errstate(all="ignore")
def on_mean_regressors(dataset: Dataset, residuals: Floats) -> ChiSquareTest | None:
    """Test whether the residuals' sizes depend on the regressors, or on their distance from usual.

    This is Koenker's form of Breusch and Pagan's test, on the log of the sizes, which heavy tails
    cannot swamp as they do the squares. Residuals without a spread have no test.
    """
    data = dataset.observations
    assert data.mean is not None
    sizes = abs(residuals[dataset.in_use])
    if not 0 < sizes.sum() < np.inf:
        return None
    nobs = data.counts.sum()
    shares = data.counts / nobs
    log_sizes = np.log1p(sizes / (shares @ sizes))

    regressors = data.mean[:, ~dataset.designs["exog"].constant]
    deviations = regressors - shares @ regressors
    deviations /= abs(deviations).max(axis=0)

    def centred_and_weighted(columns: Floats) -> Floats:
        return (columns - shares @ columns) * np.sqrt(shares)[:, None]

    response = centred_and_weighted(log_sizes[:, None])[:, 0]
    design = centred_and_weighted(np.hstack([deviations, abs(deviations)]))
    slopes, _, rank, _ = np.linalg.lstsq(design, response, rcond=_RANK_TOLERANCE)
    r_squared = np.sum((design @ slopes) ** 2) / (response @ response)
    statistic = float(nobs * r_squared)
    return ChiSquareTest(statistic, float(special.chdtrc(rank, statistic)), int(rank))
