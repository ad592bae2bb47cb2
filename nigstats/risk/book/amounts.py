"""Read the numbers that a user gives by asset: holdings, trades and scenarios."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from nigstats._data import arrays

Amounts: TypeAlias = Mapping[Any, float] | pd.Series

_MOST_NAMED = 10


def listed(names: Iterable[Hashable]) -> str:
    """Write the first few names as a list, for a message."""
    every = [name.item() if isinstance(name, np.generic) else name for name in names]
    if len(every) <= _MOST_NAMED:
        return str(every)
    return f"{every[:_MOST_NAMED]} and {len(every) - _MOST_NAMED} more"


def read(amounts: Amounts, name: str, example: str) -> pd.Series:
    """Return finite numbers by asset, in the order given."""
    if not isinstance(amounts, Mapping | pd.Series):
        raise ValueError(
            f"{name} must map assets to numbers, as the dict {example} or a Series does; got a "
            f"{type(amounts).__name__}."
        )
    given = pd.Series(amounts if isinstance(amounts, pd.Series) else dict(amounts))
    if not pd.api.types.is_numeric_dtype(given):
        for asset, amount in given.items():
            arrays.floats(amount, f"{asset!r} in {name}")
    numbers = pd.Series(arrays.floats(given, name), pd.Index(list(given.index)), copy=True)
    if (unknown := ~np.isfinite(numbers)).any():
        raise ValueError(
            f"In {name}, the numbers for {listed(numbers.index[unknown])} are missing or "
            "infinite. Correct them, or drop those entries."
        )
    return numbers


def summed(lots: pd.Series) -> pd.Series:
    """Return one amount for each asset, in the order of their first lots."""
    if lots.index.is_unique:
        return lots
    by_asset = lots.groupby(level=list(range(lots.index.nlevels)), sort=False, dropna=False)
    net = by_asset.sum()
    # Lots such as 0.1, 0.2 and -0.3 close a position, though their doubles do not cancel.
    closed = net.abs() < 1e-12 * by_asset.max().abs()
    return net.mask(closed, 0.0)
