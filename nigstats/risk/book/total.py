"""The forecast and the backtest of a book's profit.

They are those of any series, but for three things that a book knows: its covariance, the interest
that it accrues, and that it cannot lose more than it holds.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._types import Floats
from nigstats.risk.book.covariance import Covariance
from nigstats.risk.engine.forecaster import Forecaster
from nigstats.risk.engine.horizons import autocorrelations
from nigstats.risk.engine.replay import BacktestOptions, SeriesBacktest
from nigstats.risk.engine.series import ReturnTable
from nigstats.risk.forecasting import Forecast, next_laws
from nigstats.risk.units import MONEY
from nigstats.risk.volatility.blend import Blend
from nigstats.risk.volatility.moves import Moves

# The mean size of a daily return, over its standard deviation. The blend's priors assume the first.
_MEAN_SIZE = 0.75
# A backtest scores a period only if no more than this share of the book's returns are estimates.
_MOST_FILLED = 0.5
_MOSTLY_FILLED = "most of the book's returns are estimates"


class Limit(NamedTuple):
    """The most that a book can lose: all of its long holdings, and its short ones' loss."""

    long: float
    short_share: float  # of the book's weight; that much of a loss has no bound

    def apply(self, losses: Floats) -> Floats:
        """Return the losses, cut to what is possible."""
        return np.minimum(losses, self.long + self.short_share * losses.clip(min=0))


NO_LIMIT = Limit(np.inf, 0.0)


class Profit(NamedTuple):
    """What today's holdings would have made on each day, in two parts."""

    surprises: pd.Series
    accruals: Floats  # on each day, and the next
    limit: Limit

    def total(self) -> pd.Series:
        """Return the sum of the parts."""
        return self.surprises + self.accruals[:-1]


@dataclass(frozen=True)
class _BlendWithLevel(Blend):
    """The default volatility, with the level that the covariance gives."""

    level: Floats

    def level_and_capped(self, moves: Moves) -> tuple[Floats, Floats]:
        return self.level, super().level_and_capped(moves)[1]


def with_covariance(forecaster: Forecaster, covariance: Covariance, first: int) -> Forecaster:
    """Return a forecaster for the profit's moves from `first` on.

    Only the default changes: the others' volatility of the profit already is their covariance's,
    or is fitted to the profit itself.
    """
    if not isinstance(forecaster.volatility, Blend):
        return forecaster
    level = _MEAN_SIZE * covariance.profit_std(first)
    return replace(forecaster, volatility=_BlendWithLevel(level))


class _Profits(ReturnTable):
    """A book's profits. Its holdings' halts have been filled, so only zeros are no moves."""

    def moves(self) -> Iterator[Moves]:
        for values in self.columns():
            moved = values != 0
            yield Moves(values[moved], {}, np.append(0, moved.cumsum()))


def as_table(profits: pd.Series) -> ReturnTable:
    """Wrap profits unchecked: a deposit's are all positive, and yet no prices."""
    return _Profits(profits.to_frame(), is_panel=False)


class ProfitForecast(Forecast):
    """The forecast of a book's next profit."""

    _units = MONEY

    def __init__(self, profit: Profit, forecaster: Forecaster) -> None:
        laws = next_laws(forecaster, as_table(profit.surprises), shift=profit.accruals[-1])
        super().__init__(as_table(profit.total()), laws, forecaster.description)
        self._profit = profit

    @cached_property
    def _autocorrelations(self) -> Floats:
        surprises = self._profit.surprises.to_numpy()
        return autocorrelations(surprises[surprises != 0])[-1:]

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es` in money, as positive losses, by (level, horizon)."""
        table = super().risk(levels, horizons)
        losses = table.to_numpy()
        if accrual := self._profit.accruals[-1]:
            # Interest grows with the horizon itself, not as the risk does.
            horizon = table.index.get_level_values("horizon").to_numpy(float)[:, None]
            losses = losses - accrual * (horizon - self._growth(horizon))
        return pd.DataFrame(self._profit.limit.apply(losses), table.index, table.columns)


def with_interest_and_limit(
    record: SeriesBacktest, profit: Profit, plan: BacktestOptions, filled_share: Floats
) -> SeriesBacktest:
    """Turn the backtest of the surprises into that of the profit."""
    accruals = plan.periods(profit.accruals[:-1])
    risk = profit.limit.apply(record.risk - plan.horizon * accruals[:, 0])
    unscored = plan.periods(filled_share).mean(axis=1) > _MOST_FILLED
    risk[..., unscored] = np.nan
    reason = np.where(unscored, _MOSTLY_FILLED, record.reason)
    if np.count_nonzero(pd.isna(reason)) < 2:
        raise ValueError(
            f"There is nothing to backtest: in nearly every period, {_MOSTLY_FILLED}. Give the "
            "large holdings with few prices a proxy; book.coverage shows them."
        )
    return SeriesBacktest(record.returns + accruals.sum(axis=1), risk, reason)
