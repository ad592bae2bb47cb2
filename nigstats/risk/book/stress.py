"""The returns to expect of some assets, on a day when others have given returns."""

import numpy as np
import pandas as pd

from nigstats._types import Floats, Mask
from nigstats.risk.book import amounts
from nigstats.risk.book.amounts import Amounts, listed
from nigstats.risk.book.history import History
from nigstats.risk.book.model import RIDGE, RiskModel

# History says nothing of a move beyond both of these multiples: of the asset's largest move, and of
# its standard deviation. The crash of 1987 was 50 standard deviations of the calmest year since.
_TIMES_LARGEST = 5
_TIMES_STD = 60


def read(scenario: Amounts, *, has_prices: bool) -> pd.Series:
    """Return one possible move for each of some assets."""
    moves = amounts.read(scenario, "scenario", "{'XOM': -0.1}")
    if moves.empty:
        raise ValueError("scenario is empty. Give some assets' returns, as in {'XOM': -0.1}.")
    if moves.index.has_duplicates:
        repeated = moves.index[moves.index.duplicated()]
        raise ValueError(f"scenario names {listed(repeated)} twice. Give each asset one move.")
    if has_prices and (moves < -1).any():
        raise ValueError(
            f"In the scenario, {listed(moves.index[moves < -1])} would fall by more than 100%. "
            "Give simple returns, such as -0.1 for a fall of 10%."
        )
    return moves


def expected_returns(model: RiskModel, history: History, scenario: pd.Series) -> pd.Series:
    """Fill the NaN of a scenario, which has every asset, by their regression on the others."""
    moves = scenario.to_numpy(copy=True)
    is_named = ~np.isnan(moves)
    is_extreme = _unprecedented(moves, history)
    if is_extreme.any():
        first = np.argmax(is_extreme)
        largest = abs(history.returns[:, first]).max()
        raise ValueError(
            f"The scenario for {listed(scenario.index[is_extreme])} is far beyond all history: it "
            f"asks for {moves[first]:.3g}, and the largest move was {largest:.3g}. So the past "
            "cannot tell what the others would do. Check the units, or give every holding's move, "
            "with 0 for none."
        )

    moves[~is_named] = _regression(model, moves, is_named)[~is_named]

    is_extreme = _unprecedented(moves, history) & (history.weights > 0)
    if is_extreme.any():
        if np.count_nonzero(is_named) == 1:
            advice = "Ask for a smaller move"
        else:
            advice = "That happens if it parts assets that always moved together. Name fewer assets"
        raise ValueError(
            f"The scenario for {listed(scenario.index[is_named])} would move "
            f"{listed(scenario.index[is_extreme])} far beyond all history. {advice}, or give those "
            "holdings' moves."
        )
    return pd.Series(moves, scenario.index)


def _regression(model: RiskModel, moves: Floats, is_named: Mask) -> Floats:
    """Return every asset's mean return, given the moves of the named ones.

    That is its return in the smallest mix of past days that gives those moves. So no covariance is
    inverted, and it may be singular.
    """
    means = model.means
    days = model.covariance.weighted_days
    stds = np.linalg.norm(days[:, is_named], axis=0)
    stds[stds == 0] = np.inf  # cash explains nothing
    past = days[:, is_named] / stds
    target = (moves - means)[is_named] / stds
    mix, *_ = np.linalg.lstsq(past.T, target, rcond=np.sqrt(RIDGE))
    return means + mix @ days


def _unprecedented(moves: Floats, history: History) -> Mask:
    largest = abs(history.returns).max(axis=0)
    std = history.returns.std(axis=0)
    return abs(moves) > np.maximum(_TIMES_LARGEST * largest, _TIMES_STD * std)
