"""The indices of the tables that the package returns."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import checks


def risk_cases(levels: ArrayLike, horizons: ArrayLike) -> pd.MultiIndex:
    """Check confidence levels and horizons, and return each pair of them."""
    levels = np.ravel(checks.confidence(levels, "levels"))
    horizons = np.ravel(horizons)  # whole numbers stay whole in the index
    if not (levels.size and checks.positive(horizons, "horizons").size):
        raise ValueError("levels and horizons must not be empty.")

    # As MultiIndex.from_product, in a fifth of its time. pandas-stubs wrongly refuses arrays here.
    distinct_levels, level_codes = np.unique(levels, return_inverse=True)
    distinct_horizons, horizon_codes = np.unique(horizons, return_inverse=True)
    distinct: Any = [distinct_levels, distinct_horizons]
    codes: Any = [level_codes.repeat(horizons.size), np.tile(horizon_codes, levels.size)]
    return pd.MultiIndex(distinct, codes, names=["level", "horizon"], verify_integrity=False)


def crossed(outer: pd.Index, inner: pd.Index, name: str) -> pd.MultiIndex:
    """Return each label of `inner` under each of `outer`, which is called `name` if unnamed."""
    repeated = outer.repeat(len(inner))
    tiled = inner[np.tile(np.arange(len(inner)), len(outer))]
    outer_names = [name] if outer.names == [None] else outer.names
    return pd.MultiIndex.from_arrays(
        _level_values(repeated) + _level_values(tiled), names=[*outer_names, *inner.names]
    )


def _level_values(index: pd.Index) -> list[pd.Index]:
    return [index.get_level_values(level) for level in range(index.nlevels)]
