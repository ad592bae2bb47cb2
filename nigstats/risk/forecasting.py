"""Tomorrow's risk: `forecast`, and the `Forecast` that it returns."""

from collections.abc import Hashable, Iterator, KeysView, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal, cast, overload

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._batches import Workers
from nigstats._report import indices
from nigstats._report.tables import Grid, TableSummary, number
from nigstats._types import Floats, Labelled
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import FrozenNIG, norminvgauss
from nigstats.distributions.pareto_tailed import ParetoTailed
from nigstats.risk import plots
from nigstats.risk.engine.forecaster import Forecaster, TailsName
from nigstats.risk.engine.horizons import autocorrelations, check_horizons, growth
from nigstats.risk.engine.next_return import ForecastLaw, NextReturns, forecast_next
from nigstats.risk.engine.series import ReturnTable, passed_inputs
from nigstats.risk.units import RETURNS, Units
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.registry import VolatilityName

# A summary has rows for at most so many series, and names so many for each cause of no forecast.
_MOST_ROWS = 40
_MOST_NAMES = 9


class Forecast[Dist: ForecastLaw]:
    """The result of `forecast`. For a panel, it maps each series' name to that series' forecast."""

    _units: ClassVar[Units] = RETURNS

    def __init__(self, table: ReturnTable, next_returns: NextReturns, description: str) -> None:
        self._table = table._replace(inputs={})  # they have served, and would double its size
        self._next = next_returns
        self._description = description

    def __repr__(self) -> str:
        if self._table.is_panel:
            return f"<Forecast of {len(self)} series, {self.reason.count()} without one>"
        if self.reason is not None:
            return f"<No forecast: {self.reason}>"
        volatility = format(self.volatility, self._units.style(self.volatility))
        return f"<Forecast after {self._last_dates()[0]}: volatility {volatility}>"

    @property
    def dist(self) -> Dist:
        """The law of the next return; for a panel its parameters are arrays, in column order."""
        return cast(Dist, self._next.law)

    @property
    def volatility(self) -> Labelled:
        """The standard deviation of the next return, by its NIG law; a Series for a panel."""
        return self._by_series(self._next.volatility, "volatility")

    @property
    def usual_volatility(self) -> Labelled:
        """The geometric mean of `volatility` over the window, which long horizons move towards."""
        return self._by_series(self._next.volatility * self._next.usual_ratio, "usual_volatility")

    @property
    def autocorrelation(self) -> Labelled:
        """The correlation of successive returns that horizons allow for; a Series for a panel."""
        return self._by_series(self._autocorrelations, "autocorrelation")

    @property
    def reason(self) -> Labelled:
        """For each series of a panel: None, or why it has no forecast."""
        return self._by_series(self._next.reason, "reason")

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es`, as positive losses, by ([series,] level, horizon).

        A horizon h is the sum of that many returns, from 1 to 63. Its risk is the next return's
        times sqrt(h + 2 (h - 1) `autocorrelation`), with the volatility moved part of the way to
        `usual_volatility`. That keeps the heavy tail, which stands for the chance that volatility
        rises meanwhile.
        """
        index = indices.risk_cases(levels, horizons)
        level = index.get_level_values("level").to_numpy(float)[:, None]
        horizon = index.get_level_values("horizon").to_numpy(float)[:, None]
        check_horizons(horizon)

        law = self._next.law
        if isinstance(law, ParetoTailed):
            var = law.value_at_risk(level)
            es = law.expected_shortfall(level)
        else:  # one search for the quantile serves both
            var, es = var_and_es(norminvgauss, law.args, level)
        losses = np.stack([var, es], axis=-1)  # by case, series and measure
        if horizon.max() > 1:
            losses *= self._growth(horizon)[..., None]

        if self._table.is_panel:
            index = indices.crossed(self._names, index, "series")
        return pd.DataFrame(losses.swapaxes(0, 1).reshape(-1, 2), index, ["var", "es"])

    def summary(self) -> TableSummary:
        """Return a table of each series' volatility and risk, with notes."""
        headers = ["after", "fitted", "volatility", "var 97.5%", "es 97.5%", "var 99%", "es 99%"]
        risk = self.risk(levels=(0.975, 0.99)).to_numpy().reshape(len(self._names), -1)
        figures = np.column_stack([self._next.volatility, risk])
        style = self._units.style(typical=figures[0, 0])
        cells = [
            [date, f"{nobs:.0f}", *(number(figure, style) for figure in row)]
            for date, nobs, row in zip(self._last_dates(), self._next.nobs, figures, strict=True)
        ]
        stubs = ["returns" if name is None else name for name in self._names]
        grid = Grid(cells[:_MOST_ROWS], headers, stubs[:_MOST_ROWS])
        return TableSummary(f"Forecast of the next {self._units.noun}", [grid], self._notes())

    def plot(self, ax: Axes | None = None, level: float = 0.99) -> Figure:
        """Plot the latest returns beside the next one's law, or a panel's riskiest."""
        risk = self.risk(level)
        if self._table.is_panel:
            return plots.riskiest(risk.droplevel(["level", "horizon"]).dropna(), level, ax)
        if self.reason is not None:
            raise ValueError(f"There is no forecast to plot: {self.reason}.")
        var, es = risk.iloc[0]
        return plots.next_return(
            self._past_returns(), self.dist, var=var, es=es, level=level, units=self._units, ax=ax
        )

    def __getitem__(self, name: Hashable) -> Forecast[Dist]:
        place = self._places[name]
        if not self._table.is_panel:
            return self
        column = ReturnTable(self._table.frame.iloc[:, [place]], is_panel=False)
        return Forecast(column, self._next.select(place), self._description)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._places)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._places

    def __len__(self) -> int:
        # NumPy and pandas would unpack whatever has a length, as in `frame.apply(forecast)`.
        if not self._table.is_panel:
            raise TypeError("The forecast of one series has no length.")
        return len(self._names)

    def __bool__(self) -> bool:
        return True  # or else Python would ask `__len__`

    def keys(self) -> KeysView[Hashable]:
        """Return the series' names."""
        return self._places.keys()

    def values(self) -> Sequence[Forecast[Dist]]:
        """Return each series' forecast."""
        return [self[name] for name in self]

    def items(self) -> Sequence[tuple[Hashable, Forecast[Dist]]]:
        """Return each series' name with its forecast."""
        return [(name, self[name]) for name in self]

    @property
    def _names(self) -> pd.Index:
        return self._table.frame.columns

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self._names)}

    def _by_series(self, values: NDArray[Any], name: str) -> Labelled:
        """Return a Series for a panel, and otherwise the one value."""
        if self._table.is_panel:
            return pd.Series(values, self._names, dtype=values.dtype, name=name, copy=True)
        return values[0]

    @cached_property
    def _autocorrelations(self) -> Floats:
        latest = np.full(len(self._names), np.nan)
        for place, moves in enumerate(self._table.moves()):
            if moves.nobs >= FEWEST_MOVES:
                latest[place] = autocorrelations(moves.values)[moves.nobs]
        return latest

    def _growth(self, horizon: ArrayLike) -> Floats:
        """Return each series' risk over a horizon, over that of its next return."""
        return growth(horizon, self._autocorrelations, self._next.usual_ratio)

    def _past_returns(self) -> pd.Series:
        """Return what a picture of one series shows."""
        return self._table.frame.iloc[:, 0].dropna()

    def _last_dates(self) -> list[str]:
        """Return each series' `last_valid_index`, as text, without a loop over a wide panel."""
        newest_first = self._table.frame.iloc[::-1]
        first_valid = newest_first.notna().to_numpy().argmax(axis=0)
        return list(newest_first.index[first_valid].astype(str))

    def _notes(self) -> list[str]:
        """Return the notes under the summary."""
        notes = [
            self._description,
            "Risk is a positive loss, for a period in which the price moves.",
        ]
        n_series = len(self._names)
        if n_series > _MOST_ROWS:
            notes.append(f"The first {_MOST_ROWS} of {n_series} series are shown; risk() has all.")
        reasons = self._next.reason
        for reason in sorted(set(reasons) - {None}):
            names = self._names[reasons == reason]
            notes.append(f"No forecast for {list(names[:_MOST_NAMES])}: {reason}.")
        return notes


@overload
def forecast(
    returns: ArrayLike,
    *,
    ranges: ArrayLike | None = ...,
    volatility: VolatilityName = ...,
    tails: Literal["pareto"] = ...,
    window: int | None = ...,
    decay: float | None = ...,
    workers: Workers = ...,
) -> Forecast[ParetoTailed]: ...
@overload
def forecast(
    returns: ArrayLike,
    *,
    ranges: ArrayLike | None = ...,
    volatility: VolatilityName = ...,
    tails: Literal["nig"],
    window: int | None = ...,
    decay: float | None = ...,
    workers: Workers = ...,
) -> Forecast[FrozenNIG]: ...
def forecast(
    returns: ArrayLike,
    *,
    ranges: ArrayLike | None = None,
    volatility: VolatilityName = "blend",
    tails: TailsName = "pareto",
    window: int | None = 1000,
    decay: float | None = None,
    workers: Workers = 1,
) -> Forecast[ForecastLaw]:
    """Forecast the law of the return that follows the last one, from a fit to the latest days.

    Parameters
    ----------
    returns : array_like
        One series, or a column for each. Dates in the index may run either way. Gaps, returns of
        exactly zero and halts, which are runs of one small value, are left out.
    ranges : array_like, optional
        Each period's ``np.log(high / low)``, under that period's own date, for "blend". For a
        panel, a frame with the same columns. Gaps and zeros are allowed.
    volatility : {"blend", "ewma", "gjr", None}
        What scales the returns: a robust blend of three moving averages, tilted by the price's
        recent direction; RiskMetrics' average; arch's GJR-GARCH; or nothing.
    tails : {"pareto", "nig"}
        Whether the scaled returns' NIG law gets Pareto tails beyond its 10% quantiles.
    window : int or None
        The most returns to fit to; None for all.
    decay : float, optional
        The weight of yesterday's variance in "ewma"; 0.94 by default.
    workers : int or map-like callable
        Processes (-1 for all cores), or a `map` such as an executor's, to spread a panel over.

    Returns
    -------
    Forecast
        With `risk()`, `dist`, `volatility`, `summary()` and `plot()`. A panel's series that have
        no forecast get NaN, and the cause in `reason`.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> tomorrow = ns.forecast(ns.returns(sp500.load()["Adj Close"]))
    >>> print(f"{tomorrow.dist.value_at_risk(0.99):.3f}")
    0.040
    """
    inputs = passed_inputs(ranges=ranges)
    forecaster = Forecaster.from_options(volatility, tails, window, decay, tuple(inputs))
    table = ReturnTable.read(returns, inputs, forecaster.volatility.inputs)
    return Forecast(table, forecast_next(forecaster, table, workers), forecaster.description)
