"""Whether two models' values at risk have the same mean quantile loss.

On each day the losses differ by gap * (tail - share), where `gap` lies between the two values at
risk and `share` is the part of it that the day's loss passed. Most days have a share of zero, so a
sample with few breaches shows almost none of the variance, and Diebold and Mariano's t explodes.

If the models are equally good, the share has the mean `tail`. It lies between 0 and 1, so it varies
at most as a true model's breach does, and simulated breaches give a second p-value. That one knows
nothing of spells in which either model is the better, which the t allows for. So both must reject.
"""

import numpy as np
from scipy import special
from statsmodels.stats.sandwich_covariance import S_hac_simple

from nigstats._types import Floats
from nigstats.risk.scoring.paths import Paths


def quantile_losses(loss: Floats, var: Floats, tail: float) -> Floats:
    """Return each day's score of the value at risk; lower is better."""
    return np.where(loss > var, 1 - tail, -tail) * (loss - var)


def diebold_mariano(differences: Floats) -> tuple[float, float]:
    """Return the t statistic of a mean of zero, by Newey and West's variance, and its p-value."""
    if np.ptp(differences) == 0:
        return np.nan, np.nan
    scaled = differences / abs(differences).max()  # so that no square overflows
    lags = int(scaled.size ** (1 / 3))
    variance_of_sum = S_hac_simple(scaled - scaled.mean(), lags).item()
    statistic = scaled.sum() / np.sqrt(variance_of_sum)
    return statistic, 2 * special.stdtr(scaled.size - 1, -abs(statistic))


def simulated_differences(paths: Paths, gaps: Floats, tail: float) -> Floats:
    """Return each path's sum of the differences of two equally good models' losses."""
    return tail * gaps.sum() - paths.breaches @ gaps
