"""The forecast and the backtest of a book's profit.

They are those of any series, but for three things that a book knows: its covariance, the interest
that it accrues, and that it cannot lose more than it holds.
"""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats._types import Floats, Mask
from nigstats.risk.book.covariance import Covariance
from nigstats.risk.engine.forecaster import Forecaster
from nigstats.risk.engine.next_return import ForecastLaw, forecast_next
from nigstats.risk.engine.replay import BacktestOptions, SeriesBacktest
from nigstats.risk.engine.series import ReturnTable
from nigstats.risk.forecasting import Forecast
from nigstats.risk.scoring.table import FEWEST_PERIODS
from nigstats.risk.units import MONEY
from nigstats.risk.volatility.blend import Blend

# A daily return's mean absolute size over its standard deviation. It turns a std into a level,
# which the blend's priors assume.
_MEAN_SIZE = 0.75
# A backtest scores a period only if no more than this share of the book's returns are estimates.
_MOST_FILLED = 0.5
_MOSTLY_FILLED = "most of the book's returns are estimates"


class Limit(NamedTuple):
    """The most that a book can lose: all of its long holdings, and its short ones' loss."""

    long: float  # the money in long holdings
    short_share: float  # of the book's weight; that much of a loss has no bound

    def apply(self, losses: Floats) -> Floats:
        """Return the losses, cut to what is possible."""
        return np.minimum(losses, self.long + self.short_share * losses.clip(min=0))


NO_LIMIT = Limit(long=np.inf, short_share=0.0)


class Profit(NamedTuple):
    """What today's holdings would have made on each day, in two parts."""

    surprises: pd.Series  # the profit apart from interest
    accruals: Floats  # the interest on each day, and on the next
    limit: Limit

    @property
    def past_accruals(self) -> Floats:
        """The interest on the days of the surprises."""
        return self.accruals[:-1]

    @property
    def next_accrual(self) -> float:
        """The interest on the day after them."""
        return self.accruals[-1]


class ProfitForecast(Forecast[ForecastLaw]):
    """The forecast of a book's next profit."""

    _units = MONEY

    def __init__(self, profit: Profit, forecaster: Forecaster) -> None:
        table = as_table(profit.surprises)
        next_profit = forecast_next(forecaster, table, shift=profit.next_accrual)
        super().__init__(table, next_profit, forecaster.description)
        self._profit = profit

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es` in money, as positive losses, by (level, horizon)."""
        table = super().risk(levels, horizons)
        losses = table.to_numpy()
        if self._profit.next_accrual != 0:
            # Interest grows with the horizon itself, not as the risk does.
            horizon = table.index.get_level_values("horizon").to_numpy(float)[:, None]
            losses = losses - self._profit.next_accrual * (horizon - self._growth(horizon))
        return pd.DataFrame(self._profit.limit.apply(losses), table.index, table.columns)

    def _past_returns(self) -> pd.Series:
        return self._profit.surprises + self._profit.past_accruals


def with_covariance(forecaster: Forecaster, covariance: Covariance, first: int) -> Forecaster:
    """Return a forecaster whose level comes from the covariance, for the moves from `first` on.

    Only the default volatility changes. Each of the others either equals its own covariance's
    already, or is fitted to the profit itself.
    """
    if not isinstance(forecaster.volatility, Blend):
        return forecaster
    level = _MEAN_SIZE * covariance.profit_std(first)
    return replace(forecaster, volatility=Blend(known_level=level))


def as_table(profits: pd.Series) -> ReturnTable:
    """Wrap a book's profits as returns.

    They are not checked, since a deposit's are all positive and yet no prices. Nor are they
    searched for halts, since those of the holdings have been filled.
    """
    return ReturnTable(profits.to_frame(), is_panel=False, may_have_halts=False)


def with_interest_and_limit(
    surprises: SeriesBacktest, profit: Profit, options: BacktestOptions, filled_share: Floats
) -> SeriesBacktest:
    """Turn the backtest of the surprises into that of the profit.

    `filled_share` is the share of the book whose return is an estimate, on each day.
    """
    accruals = options.by_period(profit.past_accruals)
    # A forecast knows the interest of its period's first day only.
    expected_interest = options.horizon * accruals[:, 0]
    is_mostly_filled = options.by_period(filled_share).mean(axis=1) > _MOST_FILLED
    adjustment = _Adjustment(expected_interest, profit.limit, is_mostly_filled)
    reason = np.where(is_mostly_filled, _MOSTLY_FILLED, surprises.reason)
    if np.count_nonzero(pd.isna(reason)) < FEWEST_PERIODS:
        raise ValueError(
            f"There is nothing to backtest: in nearly every period, {_MOSTLY_FILLED}. Give the "
            "large holdings with few prices a proxy; book.coverage shows them."
        )
    return SeriesBacktest(
        surprises.returns + accruals.sum(axis=1),
        adjustment.apply(surprises.risk),
        reason,
        fit_baselines=partial(adjustment.apply_to_baselines, surprises),
    )


class _Adjustment(NamedTuple):
    """What turns the surprises' risk in each period into the profit's."""

    expected_interest: Floats
    limit: Limit
    is_unscored: Mask

    def apply(self, risk: Floats) -> Floats:
        return np.where(self.is_unscored, np.nan, self.limit.apply(risk - self.expected_interest))

    def apply_to_baselines(self, surprises: SeriesBacktest) -> Floats:
        return self.apply(surprises.fit_baselines())
