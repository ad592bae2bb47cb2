"""Tell prices, and other values that show no losses, from returns."""

import numpy as np

from nigstats._types import Floats

# Values look like prices if this share is positive, and their steps are below this share of
# their quartile range.
_MOSTLY = 0.95
_SMALL_STEP = 0.5
LIKE_PRICES = (
    "are nearly all positive, as prices are, so they show no losses to measure. Pass "
    "nigstats.returns(prices)."
)
LACK_LOSSES = (
    "are nearly all positive, so they show no losses to measure. If they are prices, pass "
    "nigstats.returns(prices); if they are the sizes of losses, pass their negatives."
)


def are_prices(values: Floats, *, ordered: bool = True) -> bool:
    """Tell prices from returns: nearly all are positive, and each lies near the one before."""
    if not np.count_nonzero(values > 0) > _MOSTLY * values.size:
        return False
    low, high = np.quantile(values, [0.25, 0.75])
    # For independent values the median step is about 0.7 of the quartile range.
    return (
        not ordered
        or values.size < 2
        or bool(np.median(abs(np.diff(values))) <= _SMALL_STEP * (high - low))
    )


def refuse_prices(values: Floats, name: str, *, ordered: bool = True) -> None:
    """Raise if values that should be returns look like prices."""
    if are_prices(values, ordered=ordered):
        raise ValueError(f"{name} {LIKE_PRICES}")


def lack_losses(values: Floats, *, is_series: bool = True) -> bool:
    """Tell values that cannot be gains and losses: prices, or amounts that are never negative."""
    return bool(values.size and values.min() >= 0) or are_prices(values, ordered=is_series)
