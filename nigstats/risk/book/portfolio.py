"""A book of positions in money."""

import warnings
from enum import Enum
from functools import cached_property
from typing import Final, Self, TypedDict

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import EstimationWarning
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._report.tables import TableSummary
from nigstats._types import Floats, Mask
from nigstats.distributions.allocation import MEASURES, Measure
from nigstats.distributions.multivariate import FrozenMultivariateNIG
from nigstats.risk.backtesting import Backtest
from nigstats.risk.book import amounts, plots, stress, summary, ticks, total
from nigstats.risk.book.amounts import Amounts
from nigstats.risk.book.calendar import LONGEST_HOLIDAY
from nigstats.risk.book.history import History
from nigstats.risk.book.market import Changes, Market, Prices
from nigstats.risk.book.model import RiskModel
from nigstats.risk.engine.forecaster import Forecaster, TailsName
from nigstats.risk.engine.next_return import ForecastLaw
from nigstats.risk.engine.replay import BacktestOptions, replay
from nigstats.risk.forecasting import Forecast
from nigstats.risk.plots import percent
from nigstats.risk.units import MONEY, span_of
from nigstats.risk.volatility.registry import VolatilityName


class _ForecastOptions(TypedDict):
    """The options that a book shares with `forecast`."""

    volatility: VolatilityName
    tails: TailsName
    window: int | None
    decay: float | None


class _Default(Enum):
    """Stands for the book's own choice of an option. None cannot, since it is a choice too."""

    AS_BOOK = "as the book"

    def __repr__(self) -> str:
        return f"<{self.value}>"


_AS_BOOK: Final = _Default.AS_BOOK


class Portfolio:
    """Positions in money, long or short, and the risk of their next profit or loss.

    A book cannot be changed; `trade` gives a new one.

    Parameters
    ----------
    prices : DataFrame
        A column for each asset, adjusted for splits and dividends and in one currency. Leave
        missing prices as NaN: the returns that they hide are estimated from the other holdings.
        A constant price is cash. `stress` and `trade` may name columns that are not held.
    holdings : mapping or Series
        The money in each asset today; negative for a short position. Lots of one asset are summed.
    volatility, tails, window, decay
        As for `forecast`. The covariance follows them too.

    Examples
    --------
    >>> import nigstats as ns
    >>> import pandas as pd
    >>> from arch.data import nasdaq, sp500
    >>> prices = pd.DataFrame({"a": sp500.load()["Adj Close"], "b": nasdaq.load()["Adj Close"]})
    >>> ns.Portfolio(prices, {"a": -100, "b": 200})
    <Portfolio of 2 holdings, net 100 and gross 300; 5030 returns from 1999-01-05 to 2018-12-31>
    """

    def __init__(
        self,
        prices: ArrayLike,
        holdings: Amounts,
        *,
        volatility: VolatilityName = "blend",
        tails: TailsName = "pareto",
        window: int | None = 1000,
        decay: float | None = None,
    ) -> None:
        money = amounts.net_holdings(amounts.read(holdings, "holdings", "{'AAPL': 2e6}"))
        options = _ForecastOptions(volatility=volatility, tails=tails, window=window, decay=decay)
        self._open(Prices(prices, money.index), money, options)

    @classmethod
    def from_returns(
        cls,
        changes: ArrayLike,
        exposures: Amounts,
        *,
        volatility: VolatilityName = "blend",
        tails: TailsName = "pareto",
        window: int | None = 1000,
        decay: float | None = None,
    ) -> Self:
        """Return the book whose profit on each day is `changes @ exposures`.

        Parameters
        ----------
        changes : DataFrame
            Simple returns, or changes of yields or of anything else, in any units. NaN is
            filled, and so is a halt: five zeros in a row, or five of one small value. A value is
            one day's, unless its column is mostly gaps, or it follows four missing days or more.
            In the first case it covers its gap; in the second it does if it is large, and is
            otherwise filled too. Since they need not be returns, no loss or scenario is limited
            to 100%.
        exposures : mapping or Series
            The profit for a change of 1: money for returns, and minus the DV01 for a bond whose
            yield is in basis points.
        volatility, tails, window, decay
            As for `forecast`.
        """
        money = amounts.net_holdings(amounts.read(exposures, "exposures", "{'10y': -850}"))
        options = _ForecastOptions(volatility=volatility, tails=tails, window=window, decay=decay)
        book = cls.__new__(cls)
        book._open(Changes(changes, money.index), money, options)
        return book

    def trade(self, trades: Amounts) -> Self:
        """Return a new book with these amounts added to the holdings; a sale is negative."""
        added = amounts.read(trades, "trades", "{'AAPL': -5e5}")
        lots = self._holdings if added.empty else pd.concat([self._holdings, added])
        book = type(self).__new__(type(self))
        book._open(self._market, amounts.net_holdings(lots), self._options)
        return book

    def __repr__(self) -> str:
        dates = self._history.dates
        first, last = dates[[0, -1]].astype(str)
        count = "1 holding" if self._holdings.size == 1 else f"{self._holdings.size} holdings"
        net = MONEY.short(self._holdings.sum())
        gross = MONEY.short(self._holdings.abs().sum())
        return (
            f"<Portfolio of {count}, net {net} and gross {gross}; {len(dates)} returns from "
            f"{first} to {last}>"
        )

    @property
    def holdings(self) -> pd.Series:
        """The money in each asset, read-only."""
        money = self._holdings.to_numpy(copy=True)
        money.flags.writeable = False
        return pd.Series(money, self._holdings.index.copy(), name="holding", copy=False)

    @property
    def returns(self) -> pd.DataFrame:
        """Each holding's simple return on each day of the book, observed or `filled`."""
        return self._by_day(self._history.returns)

    @property
    def filled(self) -> pd.DataFrame:
        """Which `returns` are estimates. A missing price hides two: its own and the next."""
        return self._by_day(self._history.filled)

    @property
    def coverage(self) -> pd.DataFrame:
        """What is known of each holding.

        The columns are its `last_date` and `last_price`, the days by which that is `behind` the
        book, and the numbers of its `returns` that were `observed` and `filled`. A book from
        returns has no `last_price`.
        """
        history = self._history
        table = pd.DataFrame(index=self._holdings.index)
        table["last_date"] = history.last_dates
        if self._market.has_prices:
            table["last_price"] = np.exp(history.last_quotes)
        table["behind"] = history.days_behind
        table = table[~history.is_unknown].reindex(table.index)  # blanks the unknown holdings
        filled = history.filled.sum(axis=0)
        table["observed"] = len(history.dates) - filled
        table["filled"] = filled
        return table

    @property
    def pnl(self) -> pd.Series:
        """The profit that today's holdings would have made on each past day."""
        profits = self._history.returns @ self._holdings.to_numpy()
        return pd.Series(profits, self._history.dates, name="profit")

    @property
    def forecast(self) -> Forecast[ForecastLaw]:
        """The forecast of the next profit."""
        return self._model.forecast

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es` in money, by (level, horizon); see `Forecast.risk`.

        A book of long holdings never loses more than it holds.
        """
        return self.forecast.risk(levels, horizons)

    def contributions(
        self, level: float = 0.975, measure: Measure = "es", *, horizon: int = 1
    ) -> pd.Series:
        """Return what each holding adds to `risk`, in money; a hedge's is negative."""
        checks.option(measure, "measure", MEASURES)
        if np.ndim(level) or np.ndim(horizon):
            raise ValueError("contributions takes one level and one horizon. Call it for each.")
        risk = self.risk(level, horizon)[measure].item()
        parts = self._model.contributions(risk, horizon)
        return pd.Series(_without_negative_zeros(parts), self._holdings.index, name=measure)

    @property
    def dist(self) -> FrozenMultivariateNIG:
        """The joint NIG law of the holdings' next returns.

        It has the covariance behind `contributions` and `stress`, and the scale and shape that
        give the book the losses of `risk`. It is symmetric, so its gains mirror those losses.
        """
        return FrozenMultivariateNIG(self._model.joint_law, self._holdings.index)

    def stress(self, scenario: Amounts) -> pd.DataFrame:
        """Return what the book can expect on a day when some assets have these simple returns.

        The assets need not be held. A move far beyond all that its asset ever did is refused,
        unless the scenario names every holding, since it says nothing of the others.

        Returns
        -------
        DataFrame
            For each holding: its `holding`, its `return`, which is as given or else its mean
            under `dist` given the scenario, and their product `pnl`.
        """
        named = stress.read(scenario, has_prices=self._market.has_prices)
        holdings = self._holdings
        outsiders = named.index[~named.index.isin(holdings.index)]
        if not outsiders.empty:
            self._market.paths(outsiders)  # a misspelt name is an error, even if it is not needed
        moves = named.reindex(holdings.index)
        is_unnamed = moves.isna().to_numpy()
        is_risky = self._history.returns.any(axis=0)
        is_held = holdings.to_numpy() != 0
        if np.any(is_unnamed & is_risky & is_held):
            moves = self._expected_returns(named, outsiders)
        else:
            moves = moves.mask(is_unnamed & ~is_risky, 0.0)
        table = holdings.to_frame("holding")
        table["return"] = moves.mask(self._history.is_unknown).to_numpy()
        profits = (holdings * table["return"]).fillna(0.0)
        table["pnl"] = _without_negative_zeros(profits.to_numpy())
        return table

    def backtest(
        self,
        level: ArrayLike = 0.99,
        *,
        horizon: int = 1,
        min_nobs: int | None = None,
        step: int | None = None,
        workers: Workers = 1,
        volatility: VolatilityName | _Default = _AS_BOOK,
        tails: TailsName | _Default = _AS_BOOK,
        window: int | _Default | None = _AS_BOOK,
        decay: float | _Default | None = _AS_BOOK,
    ) -> Backtest:
        """Backtest the forecasts of `pnl`; the arguments are those of `nigstats.backtest`.

        `volatility`, `tails`, `window` and `decay` are the book's unless they are given. Filled
        returns draw on later prices, so a period in which most of the book is filled is not scored.
        """
        options = self._options.copy()
        if volatility is not _AS_BOOK:
            options["volatility"] = volatility
            options["decay"] = None  # the book's decay goes with its own volatility
        if tails is not _AS_BOOK:
            options["tails"] = tails
        if window is not _AS_BOOK:
            options["window"] = window
        if decay is not _AS_BOOK:
            options["decay"] = decay
        forecaster = Forecaster.from_options(**options)

        schedule = BacktestOptions.checked(level, horizon, min_nobs, step, forecaster.warm_up)
        model = self._model_of(self._history, self._holdings, forecaster)
        forecaster = total.with_covariance(forecaster, model.covariance, first=0)
        surprises = total.as_table(model.profit.surprises)
        (of_surprises,) = replay(forecaster, surprises, schedule, workers)
        filled_share = self._history.filled_share()
        of_profits = total.with_interest_and_limit(
            of_surprises, model.profit, schedule, filled_share
        )
        return Backtest([of_profits], surprises, schedule, forecaster, MONEY)

    def summary(self, level: float = 0.975) -> TableSummary:
        """Return a page with the total risk, the largest contributions, and what was filled."""
        contributions = self.contributions(level)
        return summary.page(
            self._holdings,
            risk=self.risk(sorted({level, 0.975, 0.99}), horizons=[1, 10]),
            contributions=contributions,
            level=level,
            returns=self.returns,
            coverage=self.coverage,
            later_date=self._market.last_move(self._history.n_later_rows),
            settings=self._forecaster.description,
        )

    def plot_contributions(
        self,
        level: float = 0.975,
        measure: Measure = "es",
        ax: Axes | None = None,
        *,
        horizon: int = 1,
    ) -> Figure:
        """Plot the largest `contributions`, and give the sums of any others."""
        parts = self.contributions(level, measure, horizon=horizon)
        name = "expected shortfall" if measure == "es" else "value at risk"
        period = period_name(self._history.dates)
        ahead = f"Next {period}'s" if horizon == 1 else f"Next {span_of(period, horizon)}'"
        return plots.contributions(parts, f"{ahead} {percent(level)} {name}", ax)

    def _open(self, market: Market, holdings: pd.Series, options: _ForecastOptions) -> None:
        """Set up a book from checked input; every way of making one ends here."""
        self._market = market
        self._holdings = holdings
        self._options = options
        self._forecaster = Forecaster.from_options(**options)
        is_held = holdings.to_numpy() != 0
        self._history = History.from_market(market, holdings, needed=holdings.index[is_held])
        self._warn_of_bad_ticks(self._history.bad_ticks)
        has_stopped = is_held & (self._history.days_behind > LONGEST_HOLIDAY)
        if has_stopped.any():
            period = period_name(self._history.dates)
            warnings.warn(
                f"The {market.name} of {amounts.listed(holdings.index[has_stopped])} stopped more "
                f"than {LONGEST_HOLIDAY} {period}s before the book's last {period}, and their "
                "returns since are estimates; see coverage. Update them, or drop any holding that "
                "is gone.",
                EstimationWarning,
                stacklevel=3,
            )

    def _warn_of_bad_ticks(self, bad_ticks: list[ticks.BadTick]) -> None:
        if bad_ticks:
            warnings.warn(ticks.message(self._market, bad_ticks), EstimationWarning, stacklevel=4)

    def _by_day(self, values: Floats | Mask) -> pd.DataFrame:
        return pd.DataFrame(values, self._history.dates, self._holdings.index, copy=True)

    @cached_property
    def _model(self) -> RiskModel:
        return self._model_of(self._history, self._holdings, self._forecaster)

    def _model_of(self, history: History, holdings: pd.Series, forecaster: Forecaster) -> RiskModel:
        return RiskModel(history, holdings, forecaster, has_prices=self._market.has_prices)

    def _expected_returns(self, named: pd.Series, outsiders: pd.Index) -> pd.Series:
        """Return the holdings' mean returns in a scenario, which also names the `outsiders`."""
        holdings = self._holdings
        held = holdings.index[holdings != 0]
        if named.index.isin(held).all():
            history = self._history
            model = self._model
        else:
            # The other assets join the book as holdings of zero, whose history is needed too.
            holdings = holdings.reindex(holdings.index.append(outsiders), fill_value=0.0)
            history = History.from_market(self._market, holdings, needed=held.append(named.index))
            self._warn_of_bad_ticks([tick for tick in history.bad_ticks if tick.asset not in held])
            model = self._model_of(history, holdings, self._forecaster)
        moves = stress.expected_returns(model, history, named.reindex(holdings.index))
        moves = moves.iloc[: self._holdings.size]
        return moves.clip(lower=-1) if self._market.has_prices else moves


def _without_negative_zeros(money: Floats) -> Floats:
    """Turn -0.0, which cash gives, into 0.0."""
    return money + 0.0
