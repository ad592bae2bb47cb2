"""RiskMetrics' volatility."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from nigstats._types import Floats
from nigstats.risk.volatility.averages import tamed
from nigstats.risk.volatility.base import Constant
from nigstats.risk.volatility.moves import Moves


@dataclass(frozen=True)
class EWMA(Constant):
    """RiskMetrics' exponentially weighted variance, which starts at that of the warm-up."""

    decay: float = 0.94
    step = 5

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the rows of the shocks and of their scale."""
        values = tamed(moves.values)
        unit = abs(values[:warm_up]).max()
        squares = (values[:-1] / unit) ** 2
        first = squares[:warm_up].mean()
        later, _ = signal.lfilter(
            [1 - self.decay], [1, -self.decay], squares, zi=[self.decay * first]
        )
        scale = unit * np.sqrt(np.append(first, later))
        return np.array([values / scale, scale])
