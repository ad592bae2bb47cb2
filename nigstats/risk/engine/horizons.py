"""From the risk of one period to that of several, for `forecast`, `backtest` and books alike.

Two things move it away from the square root of the horizon. If each return is correlated with the
one before by rho, and with no earlier one, the sum of h returns has h + 2 (h - 1) rho times the
variance of one. And over a longer time, today's volatility gives way to the usual one.
"""

import numpy as np
from numpy.typing import ArrayLike

from nigstats._data import checks
from nigstats._types import Floats
from nigstats.risk.volatility.averages import robust_level, trailing_mean

# The rule was tried up to a quarter.
LONGEST_HORIZON = 63
# A horizon's volatility is a weighted geometric mean of today's and the usual one. The usual one's
# weight rises towards this.
_MOST_REVERSION = 0.6
# It is halfway there after about this many periods.
_REVERSION_TIME = 24
# The autocorrelation is a mean over about this many days.
_MEMORY = 1000
_DECAY = 1 - 1 / _MEMORY
# A correlation with the day before alone cannot pass 0.5, and at -0.5 a sum's risk would not grow.
_LOWEST = -0.45
_HIGHEST = 0.5


def check_horizons(horizons: Floats) -> None:
    """Raise unless the rule can be trusted with these."""
    rule = f"A horizon must be a whole number of periods from 1 to {LONGEST_HORIZON}"
    checks.require(
        (horizons >= 1) & (horizons <= LONGEST_HORIZON) & (horizons % 1 == 0),
        rule,
        horizon=horizons,
    )


def growth(horizon: ArrayLike, autocorrelation: ArrayLike, usual_ratio: ArrayLike) -> Floats:
    """Return the risk of a sum of returns, over that of the first.

    `usual_ratio` is the usual volatility over that of the first return.
    """
    periods = np.asarray(horizon)
    weight = _MOST_REVERSION * (periods - 1) / (periods + _REVERSION_TIME)
    return np.power(usual_ratio, weight) * np.sqrt(variance_ratio(periods, autocorrelation))


def variance_ratio(horizon: ArrayLike, autocorrelation: ArrayLike) -> Floats:
    """Return the variance of a sum of returns over that of one, at a steady volatility."""
    periods = np.asarray(horizon)
    return periods + 2 * (periods - 1) * np.asarray(autocorrelation)


def _pairs(values: Floats, level: Floats) -> tuple[Floats, Floats]:
    """Return each value and the next, both over the level of the first.

    The second's own level has reacted to the first, and would pull their correlation to zero.
    """
    return values[..., :-1] / level[:-2], values[..., 1:] / level[:-2]


def autocorrelations(moves: Floats) -> Floats:
    """Return the correlation of successive moves, as known before each move and the next."""
    level, capped = robust_level(moves)
    first, second = _pairs(capped, level)
    raw = trailing_mean(2 * first * second, _DECAY) / trailing_mean(first**2 + second**2, _DECAY)
    # An estimate within its standard error of zero is mostly noise, and is mostly dropped.
    noise = 1 / np.minimum(np.arange(1, moves.size), _MEMORY)
    shrunk = raw**3 / (raw**2 + noise)
    return np.concatenate([[0.0, 0.0], shrunk.clip(_LOWEST, _HIGHEST)])


def autocorrelation_parts(parts: Floats) -> Floats:
    """Share out the latest autocorrelation of a series among the rows that sum to its moves."""
    moves = parts.sum(axis=0)
    level, capped = robust_level(moves)
    first, second = _pairs(parts * (capped / moves), level)
    weights = _DECAY ** np.arange(moves.size - 1)[::-1]
    products = first @ (weights * second.sum(axis=0)) + second @ (weights * first.sum(axis=0))
    if not products.sum():
        return np.zeros(len(parts))
    return autocorrelations(moves)[-1] * products / products.sum()
