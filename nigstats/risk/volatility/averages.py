"""Moving averages of the returns' sizes, which one bad price cannot spoil.

The *level* of a move is its usual absolute size, as judged from the moves before it.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np
from scipy import signal

from nigstats._types import Floats, Indices

# The fewest moves to fit to. So many also give the level its first value.
FEWEST_MOVES = 20
# The decay of a mean over about two years of days.
LONG_RUN = 0.998
# The level blends mean absolute moves over about two years, a month and two days.
_WEIGHT_BY_DECAY = {LONG_RUN: 0.25, 0.96: 0.55, 0.5: 0.2}
# A move enters the level as at most this many levels, so one bad price lifts it for days only.
_LEVEL_CAP = 8.0
# It enters any fit as at most this many: about 12 std, which hardly a real day in 10,000 exceeds.
FIT_CAP = 15.0
# The log of a weight that is lost in rounding beside 1.
_LOG_NEGLIGIBLE = -40


def trailing_mean(values: Floats, decay: float) -> Floats:
    """Return the mean up to each value, with weights 1, decay, decay**2 and so on into the past."""
    means = signal.lfilter([1 - decay], [1, -decay], values)
    total_weights = _early_total_weights(decay)[: values.size]
    means[: total_weights.size] /= total_weights
    return means


@cache
def _early_total_weights(decay: float) -> Floats:
    """Return 1 - decay**n, the filter's total weight after n values, until that rounds to 1."""
    counts = np.arange(1, int(_LOG_NEGLIGIBLE / np.log(decay)) + 1)
    return -np.expm1(counts * np.log(decay))


def blended_mean(values: Floats, weight_by_decay: Mapping[float, float]) -> Floats:
    """Return a weighted sum of trailing means."""
    terms = (weight * trailing_mean(values, decay) for decay, weight in weight_by_decay.items())
    return np.asarray(sum(terms))


def median(values: Floats | Indices) -> float:
    """Return the median of a few values, in a fifth of NumPy's time; a book takes thousands."""
    ordered = np.sort(values)
    return float(ordered[(values.size - 1) // 2] + ordered[values.size // 2]) / 2


def robust_level(moves: Floats) -> tuple[Floats, Floats]:
    """Return the level of each move and of the next, and the moves as capped for the level."""
    sizes = abs(moves)
    # The first moves have no level before them, so their own median caps them.
    first_sizes = sizes[:FEWEST_MOVES]
    first_sizes = np.minimum(first_sizes, _LEVEL_CAP * median(first_sizes))
    sizes[:FEWEST_MOVES] = first_sizes
    level = np.empty(moves.size + 1)
    level[:FEWEST_MOVES] = first_sizes.mean()

    # The cap depends on the level, which depends on earlier caps. Each pass settles at least the
    # first move that was wrong, and a few passes settle them all.
    previous = sizes
    while True:
        level[FEWEST_MOVES:] = blended_mean(previous, _WEIGHT_BY_DECAY)[FEWEST_MOVES - 1 :]
        capped = np.minimum(sizes, _LEVEL_CAP * level[:-1])
        capped[:FEWEST_MOVES] = first_sizes
        if np.array_equal(capped, previous):
            return level, np.copysign(capped, moves)
        previous = capped


def capped_for_fit(moves: Floats) -> Floats:
    """Return the moves within `FIT_CAP` levels, followed by NaN for the next."""
    level, _ = robust_level(moves)
    cap = FIT_CAP * level[:-1]
    return np.append(np.clip(moves, -cap, cap), np.nan)
