"""The indices of the tables that the package returns."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._data import checks


def risk_cases(levels: ArrayLike, horizons: ArrayLike) -> pd.MultiIndex:
    """Check confidence levels and horizons, and return each pair of them."""
    checked = np.ravel(checks.confidence(levels, "levels"))
    if not (checked.size and checks.positive(np.ravel(horizons), "horizons").size):
        raise ValueError("levels and horizons must not be empty.")
    (levels, by_level), (horizons, by_horizon) = (
        np.unique(v, return_inverse=True) for v in (checked, np.ravel(horizons))
    )
    codes = by_level.repeat(by_horizon.size), np.tile(by_horizon, by_level.size)
    # As from_product, in a fifth of its time.
    return pd.MultiIndex(
        [levels, horizons], codes, names=["level", "horizon"], verify_integrity=False
    )


def crossed(outer: pd.Index, inner: pd.Index, name: str) -> pd.MultiIndex:
    """Return each label of `inner` under each of `outer`, by default called `name`."""
    slow, fast = outer.repeat(len(inner)), inner[np.tile(np.arange(len(inner)), len(outer))]
    levels = [index.get_level_values(i) for index in (slow, fast) for i in range(index.nlevels)]
    names = [name] if outer.names == [None] else outer.names
    return pd.MultiIndex.from_arrays(levels, names=[*names, *inner.names])
