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
_LOWEST_AUTOCORRELATION = -0.45
_HIGHEST_AUTOCORRELATION = 0.5


def check_horizons(horizons: Floats) -> None:
    """Raise unless the rule can be trusted with these."""
    is_valid = (horizons >= 1) & (horizons <= LONGEST_HORIZON) & (horizons % 1 == 0)
    rule = f"A horizon must be a whole number of periods from 1 to {LONGEST_HORIZON}"
    checks.require(is_valid, rule, horizon=horizons)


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


def autocorrelations(moves: Floats) -> Floats:
    """Return the correlation of successive moves, as known before each move and the next."""
    level, capped = robust_level(moves)
    first, second = _successive_pairs(capped, level)
    raw = trailing_mean(2 * first * second, _DECAY) / trailing_mean(first**2 + second**2, _DECAY)
    # An estimate within its standard error of zero is mostly noise, and is mostly dropped.
    n_pairs = np.arange(1, moves.size)
    sampling_variance = 1 / np.minimum(n_pairs, _MEMORY)
    shrunk = raw**3 / (raw**2 + sampling_variance)
    bounded = shrunk.clip(_LOWEST_AUTOCORRELATION, _HIGHEST_AUTOCORRELATION)
    return np.concatenate([[0.0, 0.0], bounded])  # no pair precedes the first two moves


def autocorrelation_parts(parts: Floats) -> Floats:
    """Share out the latest autocorrelation of a series among the rows that sum to its moves."""
    moves = parts.sum(axis=0)
    level, capped = robust_level(moves)
    capped_parts = parts * (capped / moves)
    first, second = _successive_pairs(capped_parts, level)
    weights = _DECAY ** np.arange(moves.size - 1)[::-1]
    # Each part's products with the whole series' next move, and with its previous one.
    leading = first @ (weights * second.sum(axis=0))
    lagging = second @ (weights * first.sum(axis=0))
    products = leading + lagging
    if products.sum() == 0:
        return np.zeros(len(parts))
    return autocorrelations(moves)[-1] * products / products.sum()


def _successive_pairs(values: Floats, level: Floats) -> tuple[Floats, Floats]:
    """Return each value and the next, both over the level of the first.

    The second's own level has reacted to the first, and would pull their correlation to zero.
    """
    level_of_first = level[:-2]
    return values[..., :-1] / level_of_first, values[..., 1:] / level_of_first
