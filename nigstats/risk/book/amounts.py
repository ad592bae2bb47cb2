"""Read the numbers that a user gives by asset: holdings, trades and scenarios."""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from nigstats._data import arrays

# With Hashable for its keys, a checker would refuse a dict[str, float].
type Amounts = Mapping[Any, float] | pd.Series

_MOST_LISTED = 10
# Lots that cancel to within this share of the largest close a position. The doubles of 0.1, 0.2
# and -0.3 do not cancel exactly.
_ROUNDING = 1e-12


def listed(names: Iterable[Hashable]) -> str:
    """Write the first few names as a list, for a message."""
    plain = [name.item() if isinstance(name, np.generic) else name for name in names]
    if len(plain) <= _MOST_LISTED:
        return str(plain)
    return f"{plain[:_MOST_LISTED]} and {len(plain) - _MOST_LISTED} more"


def read(amounts: Amounts, name: str, example: str) -> pd.Series:
    """Return finite numbers by asset, in the order given."""
    if not isinstance(amounts, Mapping | pd.Series):
        raise ValueError(
            f"{name} must map assets to numbers, as the dict {example} or a Series does; got a "
            f"{type(amounts).__name__}."
        )
    series = amounts if isinstance(amounts, pd.Series) else pd.Series(dict(amounts))
    if not pd.api.types.is_numeric_dtype(series):
        for asset, amount in series.items():
            arrays.floats(amount, f"{asset!r} in {name}")  # for its error, which names the asset
    assets = pd.Index(list(series.index))
    numbers = pd.Series(arrays.floats(series, name), assets, copy=True)
    is_invalid = ~np.isfinite(numbers.to_numpy())
    if is_invalid.any():
        raise ValueError(
            f"In {name}, the numbers for {listed(assets[is_invalid])} are missing or "
            "infinite. Correct them, or drop those entries."
        )
    return numbers


def net_holdings(lots: pd.Series) -> pd.Series:
    """Return one amount for each asset, in the order of their first lots; not all may be zero."""
    holdings = lots if lots.index.is_unique else _summed(lots)
    if not holdings.any():
        raise ValueError("The holdings are empty or all zero, so the book has no risk.")
    return holdings


def _summed(lots: pd.Series) -> pd.Series:
    all_levels = list(range(lots.index.nlevels))
    by_asset = lots.groupby(level=all_levels, sort=False, dropna=False)
    net = by_asset.sum()
    is_closed = net.abs() < _ROUNDING * by_asset.max().abs()
    return net.mask(is_closed, 0.0)
