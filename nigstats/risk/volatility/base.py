"""What scales the returns: each volatility is an object that filters, fits and looks ahead."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.risk.volatility.averages import tamed
from nigstats.risk.volatility.moves import Moves

_REASONS = np.array([status.reason or None for status in Status], object)


class VolatilityFit(NamedTuple):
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
    # The dated inputs beside the returns that it can use, by their keywords.
    inputs: ClassVar[tuple[str, ...]] = ()

    @abstractmethod
    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return rows of what `fit` and `ahead` need, with a column for each move and the next.

        Beyond the first `warm_up`, a move's mean and scale must follow from earlier moves and their
        inputs alone.
        """

    @abstractmethod
    def fit(self, windows: Floats) -> VolatilityFit:
        """Fit windows of those columns, of shape (rows, k, n), with NaN before a short one."""

    @abstractmethod
    def ahead(self, params: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Return the mean and the scale at each column of a stretch from the window on."""


@dataclass(frozen=True)
class Constant(Volatility):
    """No scaling: the law of the moves themselves."""

    step = 1

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the rows of the shocks and of their scale, which is 1."""
        shocks = tamed(moves.values)
        return np.array([shocks, np.ones(shocks.size)])

    def fit(self, windows: Floats) -> VolatilityFit:
        """Fit an NIG law to the shocks; the scale has no parameters."""
        found = mle.maximize(Data(windows[0]))
        return VolatilityFit(
            windows[0], found.law, np.empty((found.status.size, 0)), _REASONS[found.status]
        )

    def ahead(self, params: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Return the filter's scale, and no mean beside that of the shocks' law."""
        scale = states[1]
        return np.zeros(scale.size), scale
