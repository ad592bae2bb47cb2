"""Yesterday's forecasts against what happened: `backtest`, and the `Backtest` that it returns."""

from collections.abc import Hashable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._report import indices
from nigstats._types import Labelled, Seed
from nigstats.risk import plots
from nigstats.risk.engine.baselines import ModelName
from nigstats.risk.engine.forecaster import Forecaster, TailsName
from nigstats.risk.engine.replay import BacktestOptions, SeriesBacktest, replay
from nigstats.risk.engine.series import ReturnTable, passed_inputs
from nigstats.risk.scoring import origin
from nigstats.risk.scoring.table import N_MC_SAMPLES, score_models
from nigstats.risk.units import RETURNS, Units, periods_of, span_of
from nigstats.risk.volatility.registry import VolatilityName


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
        by_series: Sequence[SeriesBacktest],
        table: ReturnTable,
        options: BacktestOptions,
        forecaster: Forecaster,
        units: Units,
    ) -> None:
        self.level: Labelled = options.levels if options.has_level_axis else options.levels.item()
        self.horizon = options.horizon
        self._levels = options.levels
        self._has_level_axis = options.has_level_axis
        self._by_series = by_series
        self._names = table.frame.columns if table.is_panel else None
        self._dates = table.frame.index
        self._models = forecaster.models
        self._title = forecaster.title
        self._units = units

    def __repr__(self) -> str:
        n_periods = sum(np.count_nonzero(pd.isna(one.reason)) for one in self._by_series)
        counts = np.sum([one.breached().sum(axis=1) for one in self._by_series], axis=0)
        percents = " and ".join(f"{100 * level:g}" for level in self._levels)
        breaches = " and ".join(str(count) for count in counts)
        expected = " and ".join(f"{(1 - level) * n_periods:.1f}" for level in self._levels)
        of_panel = "" if self._names is None else f" of {len(self._names)} series"
        periods = periods_of(period_name(self._dates), self.horizon)
        return (
            f"<Backtest of the {percents}% value at risk{of_panel}: {breaches} breaches in "
            f"{n_periods} {periods}, {expected} expected>"
        )

    @property
    def forecasts(self) -> pd.DataFrame:
        """`var` and `es`, as positive losses; NaN, and not tested, where `reason` says why."""
        return self.forecasts_of(self._models[0])

    def forecasts_of(self, model: ModelName) -> pd.DataFrame:
        """Return `forecasts` for any model that `summary` has a row for."""
        model_place = _place(model, "model", self._models)
        columns = self._under_levels(pd.Index(["var", "es"]))
        frames = []
        for one in self._by_series:
            by_period = one.risk_of(model_place).T.reshape(-1, columns.size)
            frames.append(pd.DataFrame(by_period, one.returns.index, columns, copy=True))
        forecasts = self._side_by_side(frames)
        var = [one.risk_of(model_place)[0] for one in self._by_series]
        origin.write_notes(forecasts, self._levels, self.horizon, self._dates, var)
        return forecasts

    @property
    def returns(self) -> Labelled:
        """What happened in each period."""
        return self._side_by_side([one.returns for one in self._by_series])

    @property
    def reason(self) -> Labelled:
        """None, or why a period has no forecast."""
        reasons = [
            pd.Series(one.reason, one.returns.index, dtype=object, name="reason")
            for one in self._by_series
        ]
        return self._side_by_side(reasons)

    @property
    def breaches(self) -> Labelled:
        """Whether each period's loss exceeded its value at risk."""
        marks = self._side_by_side([self._breaches_of(one) for one in self._by_series])
        return marks.eq(True)  # the NaN in a panel's gaps become False

    def summary(self, n_mc_samples: int = N_MC_SAMPLES, rng: Seed = 0) -> pd.DataFrame:
        """Test the forecasts beside baselines that share their windows and volatility.

        Returns
        -------
        DataFrame
            The table of `nigstats.evaluate`, by `([series,] [level,] model)`. The first model is
            that of `forecasts`: "nig-pareto", unless `tails="nig"`. Then come the plain "nig",
            "normal", "historical" and Student's "t".
        """
        n_paths = checks.count(n_mc_samples, "n_mc_samples")
        seed = _batches.draw_seed(rng)
        rows = []
        for one in self._by_series:
            risks = np.array([one.risk_of(place) for place in range(len(self._models))])
            for level_place, level in enumerate(self._levels):
                forecasts = risks[:, :, level_place]
                rows += score_models(one.returns.to_numpy(), forecasts, level, n_paths, seed)
        index = self._under_levels(pd.Index(self._models, name="model"))
        if self._names is not None:
            index = indices.crossed(self._names, index, "series")
        return pd.DataFrame(rows, index)

    def plot(
        self,
        ax: Axes | None = None,
        *,
        series: Hashable = None,
        level: float | None = None,
        baseline: ModelName | None = None,
    ) -> Figure:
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
        names = [None] if self._names is None else list(self._names)
        series_place = 0 if series is None else _place(series, "series", names)
        level_place = 0 if level is None else _place(level, "level", self._levels.tolist())
        one = self._by_series[series_place]
        var, es = one.risk[:, level_place]

        named_baseline = None
        if baseline is not None:
            model_place = _place(baseline, "baseline", self._models)
            baseline_var, _ = one.risk_of(model_place)[:, level_place]
            named_baseline = (baseline, baseline_var)
        title = self._title
        if one.returns.name is not None:
            title = f"{one.returns.name}: {title}"
        if self.horizon > 1:
            title = f"{title}, {span_of(period_name(self._dates), self.horizon)}"
        return plots.backtest(
            one.returns,
            var=var,
            es=es,
            level=self._levels[level_place],
            baseline=named_baseline,
            title=title,
            units=self._units,
            ax=ax,
        )

    def _breaches_of(self, one: SeriesBacktest) -> pd.Series | pd.DataFrame:
        breached = one.breached()
        if self._has_level_axis:
            return pd.DataFrame(breached.T, one.returns.index, pd.Index(self._levels, name="level"))
        return pd.Series(breached[0], one.returns.index, name="breach")

    def _under_levels(self, labels: pd.Index) -> pd.Index:
        """Repeat some labels under each level, if the levels came as a list."""
        if self._has_level_axis:
            return indices.crossed(pd.Index(self._levels), labels, "level")
        return labels

    def _side_by_side(self, parts: Sequence[pd.Series | pd.DataFrame]) -> Labelled:
        """Join a table for each series under their names, if they are a panel."""
        if self._names is None:
            return parts[0]
        axis_names = ["series"] if self._names.names == [None] else self._names.names
        return pd.concat(parts, axis=1, keys=self._names, names=axis_names, sort=True)


def _place(choice: Hashable, name: str, choices: Sequence[Hashable]) -> int:
    """Return the place of an argument among its choices, or raise."""
    return choices.index(checks.option(choice, name, choices))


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
    inputs = passed_inputs(ranges=ranges)
    forecaster = Forecaster.from_options(volatility, tails, window, decay, tuple(inputs))
    options = BacktestOptions.checked(level, horizon, min_nobs, step, warm_up=forecaster.warm_up)
    table = ReturnTable.read(returns, inputs, forecaster.volatility.inputs)
    by_series = replay(forecaster, table, options, workers)
    return Backtest(by_series, table, options, forecaster, RETURNS)
