"""A book of positions in money."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import ndimage

from nigstats import _dates, _inputs
from nigstats._estimation import joint
from nigstats.distributions.allocation import MEASURES
from nigstats.distributions.multivariate import FrozenMultivariateNIG
from nigstats.models import panel_data
from nigstats.prices import returns as returns_of
from nigstats.risk import pictures
from nigstats.risk.backtesting import backtest
from nigstats.risk.forecaster import Forecaster, TailsName, VolatilityName
from nigstats.risk.forecasting import Forecast, forecast
from nigstats.risk.report import Backtest
from nigstats.risk.volatility import FEWEST_MOVES, FIT_CAP, robust_level

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# An asset whose last price is more rows than this behind the book's has stopped trading.
_LONGEST_HOLIDAY = 10
# The joint law is fitted to at least this many days for each asset, where there are so many.
_DAYS_EACH = 5
# A price that stands still this long is halted, and says nothing of how it moves with the others.
_HALT = 10


def _common_returns(prices: pd.DataFrame, names: list[Any]) -> pd.DataFrame:
    """Return simple returns between the days on which all of these assets have a price."""
    if lacking := [
        name for name in names if name not in prices.columns or prices[name].isna().all()
    ]:
        raise ValueError(
            f"There are no prices for {lacking[:20]}. Add them, or drop those holdings."
        )
    frame = _dates.panel(prices[names], "prices").dropna(how="all")
    if ended := list(frame.columns[frame.iloc[-_LONGEST_HOLIDAY - 1 :].isna().all()]):
        raise ValueError(
            f"The prices of {ended[:20]} end long before the others. Update them, or drop those "
            "holdings."
        )
    common = panel_data.complete_rows(frame, "prices", drop=True, stacklevel=3)
    return returns_of(frame[common], "simple")


class Portfolio:
    """Positions in money, long or short, and the risk of their next profit or loss.

    Parameters
    ----------
    prices : DataFrame
        A column for each asset, adjusted for splits and dividends and in one currency. Columns
        that are not held are ignored, but `stress` may name them.
    holdings : mapping or Series
        The money in each asset today; negative for a short position.
    volatility, tails, window, decay
        As for `forecast`.

    Attributes
    ----------
    holdings : Series
        As given.
    returns : DataFrame
        The simple returns that are used: those between days on which every holding has a price.
        It warns if that leaves out most of the history.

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
        holdings: Mapping[Any, float] | pd.Series,
        *,
        volatility: VolatilityName = "blend",
        tails: TailsName = "pareto",
        window: int | None = 1000,
        decay: float | None = None,
    ) -> None:
        if not isinstance(holdings, Mapping | pd.Series):
            raise ValueError(
                "holdings must map the columns of prices to money, as in {'AAPL': 2e6}."
            )
        names, prices = list(holdings.keys()), _inputs.from_polars(prices)
        money = _inputs.finite(_inputs.by_labels(holdings, names, "holdings"), "holdings")
        if not money.any():
            raise ValueError("holdings are empty or all zero, so the book has no risk.")
        if isinstance(prices, pd.Series):
            prices = prices.to_frame(names[0] if prices.name is None else prices.name)
        self._prices = (
            prices.copy()
            if isinstance(prices, pd.DataFrame)
            else _dates.numbers(prices, "prices").copy()
        )
        _dates.refuse_date_columns(self._prices, "prices")
        self.returns = _common_returns(self._prices, names)
        self.holdings = pd.Series(money, self.returns.columns, name="holding")
        self._options: dict[str, Any] = {
            "volatility": volatility,
            "tails": tails,
            "window": window,
            "decay": decay,
        }
        Forecaster.of(**self._options)

    def __repr__(self) -> str:
        (first, last), money = self.returns.index[[0, -1]].astype(str), self.holdings
        return (
            f"<Portfolio of {money.size} holding{'s' * (money.size > 1)}, net {money.sum():,.0f} "
            "and gross "
            f"{money.abs().sum():,.0f}; {len(self.returns)} returns from {first} to {last}>"
        )

    @property
    def pnl(self) -> pd.Series:
        """The profit that today's holdings would have made on each past day."""
        return (self.returns @ self.holdings).rename("profit")

    @cached_property
    def forecast(self) -> Forecast:
        """The forecast of the next profit, from `pnl` alone."""
        return forecast(self.pnl, **self._options)

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es` in money, by (level, horizon); see `Forecast.risk`."""
        return self.forecast.risk(levels, horizons)

    def backtest(self, level: ArrayLike = 0.99, **options: Any) -> Backtest:
        """Backtest the forecasts of `pnl`; the options are those of `nigstats.backtest`."""
        own: dict[str, Any] = self._options | ({"decay": None} if "volatility" in options else {})
        return backtest(self.pnl, level, **own | options)

    def _joint_law(self, returns: pd.DataFrame) -> FrozenMultivariateNIG:
        """Fit the joint law to returns over their volatilities, and scale it by today's."""
        values = returns.to_numpy()
        values = values[values.any(axis=1)]  # without the days that were filled forward
        scaled, today = np.zeros(values.shape), np.empty(values.shape[1])
        for place, column in enumerate(values.T):
            if np.count_nonzero(moves := column != 0) < FEWEST_MOVES:
                raise ValueError(
                    f"The price of {returns.columns[place]!r} is constant, or moved on too few "
                    "days. Drop that holding."
                )
            level, _ = robust_level(column[moves])
            scaled[moves, place], today[place] = (
                (column[moves] / level[:-1]).clip(-FIT_CAP, FIT_CAP),
                level[-1],
            )
        scaled = scaled[~ndimage.binary_opening(values == 0, np.ones((_HALT, 1))).any(axis=1)]
        scaled = scaled[-max(self._options["window"] or len(scaled), _DAYS_EACH * today.size) :]
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            panel_data.check(scaled, returns.columns)
        found = joint.maximize(scaled)
        if not found.converged:
            raise ValueError(
                "The holdings' joint law has no estimate. Look for prices that are stale on most "
                "days."
            )
        law = found.law._replace(mean=today * found.law.mean, root=today[:, None] * found.law.root)
        return FrozenMultivariateNIG(law, returns.columns)

    @cached_property
    def dist(self) -> FrozenMultivariateNIG:
        """The joint law of the holdings' next returns, at today's volatilities.

        It is good for shares and scenarios, but understates the book's total risk.
        """
        return self._joint_law(self.returns)

    def contributions(
        self, level: float = 0.975, measure: Literal["es", "var"] = "es"
    ) -> pd.Series:
        """Return what each holding adds to tomorrow's risk, in money; a hedge's is negative.

        The shares are those under `dist`, and the total is that of `risk`.
        """
        total = self.risk(float(level))[_inputs.option(measure, "measure", MEASURES)].item()
        if self.holdings.size == 1:
            return pd.Series(total, self.holdings.index, name=measure)
        parts = self.dist.contributions(self.holdings, level, measure)
        return (parts * (total / parts.sum())).rename(measure)

    def stress(self, scenario: Mapping[Any, float] | pd.Series) -> pd.DataFrame:
        """Return what the book can expect on a day when some assets have these simple returns.

        Returns
        -------
        DataFrame
            For each holding: its `holding`, its `return`, which is as given or else its mean
            under `dist` given the scenario, and their product `pnl`.
        """
        if not isinstance(scenario, Mapping | pd.Series) or not len(scenario):
            raise ValueError("scenario must map assets to simple returns, as in {'XOM': -0.1}.")
        names = list(scenario.keys())
        moves = _inputs.finite(_inputs.by_labels(scenario, names, "scenario"), "scenario")
        _inputs.require(
            moves >= -1,
            "A scenario holds simple returns, such as -0.1 for a fall of 10%",
            got=moves,
        )
        found, held = dict(zip(names, moves, strict=True)), list(self.holdings.index)
        if not found.keys() >= set(held):
            others = [name for name in names if name not in held]
            law = (
                self._joint_law(_common_returns(self._prices, held + others))
                if others
                else self.dist
            )
            found |= law.conditional(found).mean.clip(lower=-1).to_dict()
        table = self.holdings.to_frame()
        table["return"] = [found[name] for name in held]
        return table.assign(pnl=table["holding"] * table["return"])

    def plot_contributions(
        self, level: float = 0.975, measure: Literal["es", "var"] = "es", ax: "Axes | None" = None
    ) -> "Figure":
        """Plot `contributions`, largest first."""
        what = "expected shortfall" if measure == "es" else "value at risk"
        return pictures.contributions(self.contributions(level, measure), what, level, ax)
