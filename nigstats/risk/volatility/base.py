"""What every volatility does, and the simplest one.

A move is mean + scale * shock. A volatility gives the mean and the scale in these steps:

1. `filter` passes once over a series, and returns its *states*: whatever the next steps need,
   with a column for each move and one for the next.
2. `fit` estimates any parameters, and the NIG law of the shocks, from windows of those columns.
3. `shocks` applies each window's parameters to its own moves, and `mean_and_scale` to those that it
   is to forecast.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Mask
from nigstats.risk.volatility.averages import capped_for_fit
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.windows import Targets, Windows

# For each window, series or period: None, or a few words on why it has no forecast.
type Reasons = NDArray[np.object_]
# By the keyword of each dated input, a function that raises or warns if its values are wrong. That
# gets the input and the returns, as two frames with the same rows and columns.
type InputChecks = Mapping[str, Callable[[pd.DataFrame, pd.DataFrame], None]]

_REASON_BY_STATUS = np.array(
    [None if status is Status.OK else status.reason for status in Status], object
)


class VolatilityFit(NamedTuple):
    """What a volatility makes of k windows."""

    law: Law  # the NIG law of each window's shocks
    params: Floats  # (k, any): whatever `shocks` and `mean_and_scale` need
    usual_scale: Floats  # the geometric mean of each window's scales
    reason: Reasons


class Volatility(ABC):
    """A way to scale the moves."""

    # The days between a backtest's refits, by default.
    step: ClassVar[int]
    # The same in a backtest's first year, when each day adds much to a window; None for `step`.
    early_step: ClassVar[int | None] = None
    # About how many plain NIG fits one of its own costs, so that chunks of work take like times.
    cost: ClassVar[int] = 1
    # The dated inputs that it can use. Those that the user passes arrive in `Moves.inputs`.
    inputs: ClassVar[InputChecks] = {}

    @abstractmethod
    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the states, as rows with a column for each move and one for the next.

        Beyond the first `warm_up` moves, a move's mean and scale must follow from earlier moves and
        their inputs alone.
        """

    @abstractmethod
    def fit(self, windows: Windows) -> VolatilityFit:
        """Fit each window, from its own columns alone."""

    @abstractmethod
    def shocks(self, params: Floats, windows: Windows) -> Floats:
        """Return each window's moves less their mean, over their scale, as `padded` cuts them."""

    @abstractmethod
    def mean_and_scale(
        self, params: Floats, windows: Windows, targets: Targets
    ) -> tuple[Floats, Floats]:
        """Return the mean and the scale of each target, given each window's parameters."""


class FixedVolatility(Volatility):
    """A volatility with no parameters to fit. Its `filter` returns the shocks and their scale."""

    def fit(self, windows: Windows) -> VolatilityFit:
        """Fit an NIG law to each window's shocks."""
        shocks, scale = windows.states
        solution = mle.maximize(Data(windows.padded(shocks)))
        return VolatilityFit(
            law=solution.law,
            params=np.empty((windows.ends.size, 0)),
            usual_scale=np.exp(windows.means(np.log(scale))),
            reason=_REASON_BY_STATUS[solution.status],
        )

    def shocks(self, params: Floats, windows: Windows) -> Floats:
        """Cut the filter's shocks into the windows."""
        shocks, _ = windows.states
        return windows.padded(shocks)

    def mean_and_scale(
        self, params: Floats, windows: Windows, targets: Targets
    ) -> tuple[Floats, Floats]:
        """Return a mean of zero, since the shocks' law has its own, and the filter's scale."""
        _, scale = windows.states[:, targets.columns]
        return np.zeros(scale.size), scale


class Constant(FixedVolatility):
    """No scaling: the shocks are the moves themselves."""

    step = 1

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the capped moves, and a scale of 1."""
        shocks = capped_for_fit(moves.values)
        return np.array([shocks, np.ones(shocks.size)])


def reasons_where(failed: Mask, reason: str) -> Reasons:
    """Return this reason wherever something failed, and None elsewhere."""
    reasons = np.full(failed.shape, None, object)
    reasons[failed] = reason
    return reasons
