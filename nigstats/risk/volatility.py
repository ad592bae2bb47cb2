"""What scales the returns: each volatility is an object that filters, fits and looks ahead.

All of them see only the *moves*, the returns that are not zero. A halt or a holiday filled forward
so leaves no trace, and a forecast is that of a day on which the price moves.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import signal

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Indices

# The fewest moves to fit to. The first of these also seed the level.
FEWEST_MOVES = 20
# The level blends mean absolute moves over about two years, a month and two days.
_BLEND = ((0.998, 0.25), (0.96, 0.55), (0.5, 0.2))
# A move enters the level as at most this many levels, so one bad price lifts it for days only.
_LEVEL_CAP = 8.0
# It enters any fit as at most this many: about 12 std, which hardly a real day in 10,000 exceeds.
FIT_CAP = 15.0
_REASONS = np.array([status.reason or None for status in Status], object)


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


def robust_level(moves: Floats) -> tuple[Floats, Floats]:
    """Return the usual size of each move and the next, from those before; and capped moves."""
    sizes, level = abs(moves), np.empty(moves.size + 1)
    first = sizes[:FEWEST_MOVES]
    np.minimum(first, _LEVEL_CAP * np.median(first), out=first)
    level[:FEWEST_MOVES], capped = first.mean(), sizes
    # The cap depends on the level, which depends on earlier caps. Each pass settles at least the
    # first move that was wrong, and a few passes settle them all.
    while True:
        blend = sum(weight * trailing_mean(capped, decay) for decay, weight in _BLEND)
        level[FEWEST_MOVES:] = np.asarray(blend)[FEWEST_MOVES - 1 :]
        before, capped = capped, np.minimum(sizes, _LEVEL_CAP * level[:-1])
        capped[:FEWEST_MOVES] = first
        if np.array_equal(before, capped):
            return level, np.copysign(capped, moves)


def tamed(moves: Floats) -> Floats:
    """Return the moves within `FIT_CAP`, followed by NaN for the next."""
    reach = FIT_CAP * robust_level(moves)[0][:-1]
    return np.append(np.clip(moves, -reach, reach), np.nan)


class Fitted(NamedTuple):
    """What a volatility makes of k windows."""

    shocks: Floats  # (k, n): the moves less their mean, over their scale; NaN where there is none
    law: Law  # the NIG law of the shocks
    params: Floats  # (k, any): whatever `ahead` needs
    reason: np.ndarray  # None, or why a window has no fit


class Volatility(ABC):
    """A way to scale the moves."""

    # The days between a backtest's refits, by default.
    step: ClassVar[int]
    # The same while a short warm-up leaves the window so young that each day adds much to it.
    early_step: ClassVar[int | None] = None
    # About how many plain fits one of its own costs, so that chunks take like times.
    cost: ClassVar[int] = 1

    @abstractmethod
    def filter(self, moves: Floats, warm_up: int) -> Floats:
        """Return rows of what `fit` and `ahead` need, with a column for each move and the next.

        No column but the first `warm_up` may depend on a later move.
        """

    @abstractmethod
    def fit(self, windows: Floats) -> Fitted:
        """Fit windows of those columns, of shape (rows, k, n), with NaN before a short one."""

    @abstractmethod
    def ahead(self, params: Floats, states: Floats, days: Indices) -> tuple[Floats, Floats]:
        """Return the mean and the scale at some columns of a stretch from the window on."""


@dataclass(frozen=True)
class Constant(Volatility):
    """No scaling: the law of the moves themselves."""

    step = 1

    def filter(self, moves: Floats, warm_up: int) -> Floats:
        """See `Volatility`; the rows are the shocks and the scale."""
        return np.array([tamed(moves), np.ones(moves.size + 1)])

    def fit(self, windows: Floats) -> Fitted:
        """See `Volatility`."""
        found = mle.maximize(Data(windows[0]))
        return Fitted(
            windows[0], found.law, np.empty((found.status.size, 0)), _REASONS[found.status]
        )

    def ahead(self, params: Floats, states: Floats, days: Indices) -> tuple[Floats, Floats]:
        """See `Volatility`."""
        return np.zeros(days.size), states[1, days]


@dataclass(frozen=True)
class EWMA(Constant):
    """RiskMetrics' exponentially weighted variance, which starts at that of the warm-up."""

    decay: float = 0.94
    step = 5

    def filter(self, moves: Floats, warm_up: int) -> Floats:
        """See `Constant`."""
        values = tamed(moves)
        unit = abs(values[:warm_up]).max()
        squares = (values[:-1] / unit) ** 2
        first = squares[:warm_up].mean()
        later, _ = signal.lfilter(
            [1 - self.decay], [1, -self.decay], squares, zi=[self.decay * first]
        )
        scale = unit * np.sqrt(np.append(first, later))
        return np.array([values / scale, scale])
