"""RiskMetrics' volatility: an exponentially weighted moving average of the squared moves."""

from dataclasses import dataclass

import numpy as np
from scipy import signal

from nigstats._types import Floats
from nigstats.risk.volatility.averages import capped_for_fit
from nigstats.risk.volatility.base import FixedVolatility
from nigstats.risk.volatility.moves import Moves


@dataclass(frozen=True)
class EWMA(FixedVolatility):
    """The next variance is decay * variance + (1 - decay) * move**2."""

    step = 5

    decay: float = 0.94

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the shocks and their scale. The first variance is that of the warm-up."""
        values = capped_for_fit(moves.values)
        unit = abs(values[:warm_up]).max()  # so that no square overflows
        squares = (values[:-1] / unit) ** 2
        first_variance = squares[:warm_up].mean()
        later_variances, _ = signal.lfilter(
            [1 - self.decay], [1, -self.decay], squares, zi=[self.decay * first_variance]
        )
        scale = unit * np.sqrt(np.append(first_variance, later_variances))
        return np.array([values / scale, scale])
