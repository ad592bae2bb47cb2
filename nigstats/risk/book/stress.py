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
    given = ~np.isnan(moves)
    if (beyond := _unprecedented(moves, history)).any():
        place = np.argmax(beyond)
        raise ValueError(
            f"The scenario for {listed(scenario.index[beyond])} is far beyond all history: it "
            f"asks for {moves[place]:.3g}, and the largest move was "
            f"{abs(history.returns[:, place]).max():.3g}. So the past cannot tell what the others "
            "would do. Check the units, or give every holding's move, with 0 for none."
        )

    mean = model.accruals + model.drifts
    days = model.covariance.weighted_days
    stds = np.linalg.norm(days[:, given], axis=0)
    stds[stds == 0] = np.inf  # cash explains nothing
    # The least mix of past days that gives the scenario also gives the others' regression on it.
    mix, *_ = np.linalg.lstsq(
        (days[:, given] / stds).T, (moves - mean)[given] / stds, rcond=np.sqrt(RIDGE)
    )
    moves[~given] = (mean + mix @ days)[~given]

    if (beyond := _unprecedented(moves, history) & (history.weights > 0)).any():
        raise ValueError(
            f"The scenario for {listed(scenario.index[given])} would move "
            f"{listed(scenario.index[beyond])} far beyond all history, as happens if it parts "
            "assets that always moved together. Name fewer assets, or give those holdings' moves."
        )
    return pd.Series(moves, scenario.index)


def _unprecedented(moves: Floats, history: History) -> Mask:
    largest = abs(history.returns).max(axis=0)
    std = history.returns.std(axis=0)
    return abs(moves) > np.maximum(_TIMES_LARGEST * largest, _TIMES_STD * std)
