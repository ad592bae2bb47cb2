"""statsmodels' named covariances: HC0, HC1, HAC and clusters, with weights."""

import numpy as np
import pandas as pd
from statsmodels.stats import sandwich_covariance

from nigstats._types import Floats, Indices, Rows
from nigstats.models._covariance import widening
from nigstats.models._covariance.request import Request
from nigstats.models._family.linearization import Linearization


def covariance(request: Request, linear: Linearization, order: Rows, df_resid: int) -> Floats:
    """Return the sandwich that the request names; `order` puts the rows in time order."""
    influence, counts = linear.influence, linear.counts
    corrected = request.options.get("use_correction", request.kind in ("HC1", "cluster"))
    if request.groups is not None:
        return _clustered(linear, request.groups, df_resid if corrected else None)
    if request.kind == "HAC":
        kernel = request.options["kernel"]
        weights = sandwich_covariance.kernel_dict.get(kernel, kernel)(request.options["maxlags"])
        found = _hac(influence.T[order], counts[order], weights)
    else:
        found = widening.between_rows(influence, counts)
    return found * counts.sum() / df_resid if corrected else found


def _clustered(linear: Linearization, groups: Indices, df_resid: int | None) -> Floats:
    """Return the covariance for one or two rows of groups; `df_resid` asks for the correction."""

    def one_way(numbers: Indices) -> Floats:
        sums = [np.bincount(numbers, steps * linear.counts) for steps in linear.influence]
        found = np.inner(sums, sums)
        if df_resid is None:
            return found
        count = numbers.max() + 1
        return found * count / (count - 1) * (linear.counts.sum() - 1) / df_resid

    if len(groups) == 1:
        return one_way(groups[0])
    # Cameron, Gelbach and Miller: pairs of rows that share both groups are counted twice.
    first, second = groups
    both, _ = pd.factorize(first * (second.max() + 1) + second)
    return one_way(first) + one_way(second) - one_way(both)


def _hac(scores: Floats, runs: Floats, kernel: Floats) -> Floats:
    """Return the HAC sum for rows that each stand `runs` times in a row, without repeating them."""
    if (runs == 1).all():
        return sandwich_covariance.S_hac_simple(scores, kernel.size - 1, lambda _: kernel)
    # excess[m] is the sum of (lag - m) * kernel[lag] over the lags beyond m. Its second
    # differences are the kernel's sums over all pairs of observations from two runs.
    table = np.append(kernel[:0:-1].cumsum().cumsum()[::-1], 0.0)

    def excess(lag: Floats) -> Floats:
        return table[np.minimum(lag, table.size - 1).astype(np.intp)]

    within = runs * (2 * kernel.sum() - kernel[0]) - 2 * (table[0] - excess(runs))
    total = (scores.T * within) @ scores
    ends = runs.cumsum()
    for apart in range(1, min(kernel.size, len(runs))):
        early, late = runs[:-apart], runs[apart:]
        gap = ends[apart - 1 : -1] - ends[:-apart]
        pairs = excess(gap) - excess(gap + early) - excess(gap + late) + excess(gap + early + late)
        cross = (scores[:-apart].T * pairs) @ scores[apart:]
        total += cross + cross.T
    return total
