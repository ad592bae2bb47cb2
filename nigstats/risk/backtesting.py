"""Out-of-sample backtests of value at risk and expected shortfall."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._report import indices
from nigstats._types import Labelled, Seed
from nigstats.risk import plots
from nigstats.risk.engine.forecaster import (
    Forecaster,
    TailsName,
    VolatilityName,
)
from nigstats.risk.engine.replay import BacktestOptions, SeriesBacktest, replay
from nigstats.risk.engine.series import ReturnTable, given
from nigstats.risk.scoring import origin, table
from nigstats.risk.units import RETURNS, Units, periods_of, span_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Backtest:
    """The result of `backtest`.

    Rows are labelled by the first day of the period that they are for. A panel adds an outer level
    of columns for the series, and a list of levels one for the level.

    Attributes
    ----------
    level : float or ndarray
        The confidence level, or levels.
    horizon : int
        The days in a period.
    """

    def __init__(
        self,
        records: Sequence[SeriesBacktest],
        data: ReturnTable,
        options: BacktestOptions,
        forecaster: Forecaster,
        units: Units,
    ) -> None:
        self.level = options.level if np.ndim(options.level) else float(options.level)
        self.horizon = options.horizon
        self._records = records
        self._names = data.frame.columns if data.is_panel else None
        self._rows = data.frame.index
        self._models = forecaster.models
        self._title = forecaster.title
        self._units = units

    def __repr__(self) -> str:
        levels = np.ravel(self.level)
        unit = periods_of(period_name(self._rows), self.horizon)
        periods = sum(pd.isna(record.reason).sum() for record in self._records)
        counts = sum(self._breached(record).sum(axis=1) for record in self._records)
        percents, breaches, expected = (
            " and ".join(format(value, style) for value in np.ravel(values))
            for values, style in (
                (100 * levels, "g"),
                (counts, "d"),
                ((1 - levels) * periods, ".1f"),
            )
        )
        panel = "" if self._names is None else f" of {len(self._names)} series"
        return (
            f"<Backtest of the {percents}% value at risk{panel}: {breaches} breaches in {periods} "
            f"{unit}, {expected} expected>"
        )

    def _under_levels(self, inner: pd.Index) -> pd.Index:
        return (
            indices.crossed(pd.Index(self.level), inner, "level") if np.ndim(self.level) else inner
        )

    def _joined(self, part: Callable[[SeriesBacktest], Labelled]) -> Labelled:
        parts = list(map(part, self._records))
        if self._names is None:
            return parts[0]
        names = ["series"] if self._names.names == [None] else self._names.names
        return pd.concat(parts, axis=1, keys=self._names, names=names, sort=True)

    def forecasts_of(self, model: str) -> pd.DataFrame:
        """Return `forecasts` for any model that `summary` has a row for."""
        place = self._models.index(checks.option(model, "model", self._models))
        columns = self._under_levels(pd.Index(["var", "es"]))
        forecasts = self._joined(
            lambda record: pd.DataFrame(
                record.risk[place].T.reshape(-1, columns.size),
                record.returns.index,
                columns,
                copy=True,
            )
        )
        var = [record.risk[place, 0] for record in self._records]
        forecasts.attrs = origin.notes(np.ravel(self.level), self.horizon, self._rows, var)
        return forecasts

    @property
    def forecasts(self) -> pd.DataFrame:
        """`var` and `es`, as positive losses; NaN, and not tested, where `reason` says why."""
        return self.forecasts_of(self._models[0])

    @property
    def returns(self) -> Labelled:
        """What happened in each period."""
        return self._joined(lambda record: record.returns)

    @property
    def reason(self) -> Labelled:
        """None, or why a period has no forecast."""
        return self._joined(
            lambda record: pd.Series(record.reason, record.returns.index, object, "reason")
        )

    @staticmethod
    def _breached(record: SeriesBacktest) -> np.ndarray:
        return record.returns.to_numpy() < -record.risk[0, 0]

    @property
    def breaches(self) -> Labelled:
        """Whether each period's loss exceeded its value at risk."""

        def part(record: SeriesBacktest) -> Labelled:
            marks = pd.DataFrame(
                self._breached(record).T,
                record.returns.index,
                pd.Index(np.ravel(self.level), name="level"),
            )
            return marks if np.ndim(self.level) else marks.iloc[:, 0].rename("breach")

        return self._joined(part).eq(True)

    def summary(self, n_mc_samples: int = table.N_MC_SAMPLES, rng: Seed = 0) -> pd.DataFrame:
        """Test the forecasts beside baselines that share their windows and volatility.

        Returns
        -------
        DataFrame
            The table of `nigstats.evaluate`, by ([series,] [level,] model). The first model is
            that of `forecasts`: "nig-pareto", unless `tails="nig"`. Then come the plain "nig",
            "normal", "historical" and Student's "t".
        """
        count, seed = checks.count(n_mc_samples, "n_mc_samples"), _batches.draw_seed(rng)
        rows = [
            row
            for returns, risk, _ in self._records
            for place, level in enumerate(np.ravel(self.level))
            for row in table.rows(returns.to_numpy(), risk[:, :, place], level, count, seed)
        ]
        index = self._under_levels(pd.Index(self._models, name="model"))
        return pd.DataFrame(
            rows, index if self._names is None else indices.crossed(self._names, index, "series")
        )

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        series: Hashable = None,
        level: float | None = None,
        baseline: str | None = None,
    ) -> "Figure":
        """Plot the returns over the forecasts, and mark the breaches.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.
        series, level : optional
            Which to show, of a panel or of several levels; by default the first.
        baseline : str, optional
            Another model of `summary`, whose value at risk is drawn too.
        """
        names, levels = (
            [None] if self._names is None else list(self._names),
            list(np.ravel(self.level)),
        )
        returns, risk, _ = self._records[
            0 if series is None else names.index(checks.option(series, "series", names))
        ]
        place = (
            0
            if level is None
            else levels.index(checks.option(level, "level", list(map(float, levels))))
        )
        other = None
        if baseline is not None:
            other = (
                baseline,
                risk[
                    self._models.index(checks.option(baseline, "baseline", self._models)), 0, place
                ],
            )
        title = self._title
        if returns.name is not None:
            title = f"{returns.name}: {title}"
        if self.horizon > 1:
            title = f"{title}, {span_of(period_name(self._rows), self.horizon)}"
        var, es = risk[0, :, place]
        return plots.backtest(returns, var, es, levels[place], other, title, self._units, ax)


def backtest(
    returns: ArrayLike,
    level: ArrayLike = 0.99,
    *,
    ranges: ArrayLike | None = None,
    horizon: int = 1,
    volatility: VolatilityName = "blend",
    tails: TailsName = "pareto",
    window: int | None = 1000,
    min_nobs: int | None = None,
    step: int | None = None,
    decay: float | None = None,
    workers: Workers = 1,
) -> Backtest:
    """Forecast each period's value at risk and expected shortfall from the days before it.

    Parameters
    ----------
    returns : array_like
        One series, or a column for each. Dates in the index may run either way; gaps are left
        out.
    level : float or list of floats
        The confidence level, or several.
    horizon : int
        The days in a period, from 1 to 63. Periods do not overlap, and a period's return is the
        sum of its days', which suits log returns and profits.
    ranges, volatility, tails, window, decay
        As for `forecast`. Do not shift the ranges: a forecast uses those of earlier rows only.
    min_nobs : int, optional
        The days before the first forecast: 250, or `window` if that is less.
    step : int, optional
        The days between refits: 63 for "blend" and "gjr", 5 for "ewma" and 1 for None. Before day
        250, "blend" takes 5. The volatility is renewed daily.
    workers : int or map-like callable
        Processes (-1 for all cores), or a `map` such as an executor's.

    Returns
    -------
    Backtest
        With `forecasts`, `summary()` and `plot()`.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> print(ns.backtest(ns.returns(sp500.load()["Adj Close"])))
    <Backtest of the 99% value at risk: 56 breaches in 4780 days, 47.8 expected>
    """
    inputs = given(ranges=ranges)
    forecaster = Forecaster.from_options(volatility, tails, window, decay, inputs)
    plan = BacktestOptions.checked(level, horizon, min_nobs, step, forecaster.warm_up)
    data = ReturnTable.of(returns, inputs)
    records = replay(forecaster, data, plan, workers)
    return Backtest(records, data, plan, forecaster, RETURNS)
