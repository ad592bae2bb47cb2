"""Moving averages of the returns' sizes, which one bad price cannot spoil."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from scipy import signal

from nigstats._types import Floats

# The fewest moves to fit to. The first of these also seed the level.
FEWEST_MOVES = 20
# The decay of a mean over about two years of days.
LONG_RUN = 0.998
# The level blends mean absolute moves over about two years, a month and two days.
_BLEND = ((LONG_RUN, 0.25), (0.96, 0.55), (0.5, 0.2))
# A move enters the level as at most this many levels, so one bad price lifts it for days only.
_LEVEL_CAP = 8.0
# It enters any fit as at most this many: about 12 std, which hardly a real day in 10,000 exceeds.
FIT_CAP = 15.0


def trailing_mean(values: Floats, decay: float) -> Floats:
    """Return the mean up to each value, with weights 1, decay, decay**2 and so on into the past."""
    sums = signal.lfilter([1 - decay], [1, -decay], values)
    masses = _early_masses(decay)[: values.size]
    sums[: masses.size] /= masses
    return sums


@cache
def _early_masses(decay: float) -> Floats:
    """Return the sums of a trailing mean's weights, for as long as they differ from 1."""
    counts = np.arange(1, int(-40 / np.log(decay)) + 1)
    return -np.expm1(counts * np.log(decay))


def blended_mean(values: Floats, blend: Iterable[tuple[float, float]]) -> Floats:
    """Return a weighted sum of trailing means, given each one's decay and weight."""
    return np.asarray(sum(weight * trailing_mean(values, decay) for decay, weight in blend))


def robust_level(moves: Floats) -> tuple[Floats, Floats]:
    """Return the usual size of each move and the next, from those before; and capped moves."""
    sizes, level = abs(moves), np.empty(moves.size + 1)
    first = sizes[:FEWEST_MOVES]
    np.minimum(first, _LEVEL_CAP * np.median(first), out=first)
    level[:FEWEST_MOVES], capped = first.mean(), sizes
    # The cap depends on the level, which depends on earlier caps. Each pass settles at least the
    # first move that was wrong, and a few passes settle them all.
    while True:
        level[FEWEST_MOVES:] = blended_mean(capped, _BLEND)[FEWEST_MOVES - 1 :]
        before, capped = capped, np.minimum(sizes, _LEVEL_CAP * level[:-1])
        capped[:FEWEST_MOVES] = first
        if np.array_equal(before, capped):
            return level, np.copysign(capped, moves)


def tamed(moves: Floats) -> Floats:
    """Return the moves within `FIT_CAP`, followed by NaN for the next."""
    reach = FIT_CAP * robust_level(moves)[0][:-1]
    return np.append(np.clip(moves, -reach, reach), np.nan)
