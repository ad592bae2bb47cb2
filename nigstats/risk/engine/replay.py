"""Replay history: forecast each past period from the days before it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._types import Floats, Indices, Mask
from nigstats.risk.engine.forecaster import TOO_FEW_MOVES, WARM_UP, Forecaster, WindowForecasts
from nigstats.risk.engine.horizons import autocorrelations, check_horizons, growth
from nigstats.risk.engine.series import ReturnTable
from nigstats.risk.scoring.table import FEWEST_PERIODS
from nigstats.risk.units import periods_of
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.base import Reasons, Volatility
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.windows import Targets, Windows, are_dense


class BacktestOptions(NamedTuple):
    """What a backtest forecasts, from which day, and how often it refits."""

    levels: Floats
    has_level_axis: bool  # whether the levels came as a list, even of one
    horizon: int
    min_nobs: int
    step: int | None  # None for the volatility's own

    @classmethod
    def checked(
        cls, level: ArrayLike, horizon: int, min_nobs: int | None, step: int | None, warm_up: int
    ) -> Self:
        """Check the arguments of `backtest`; `warm_up` is the default of `min_nobs`."""
        levels = np.ravel(checks.confidence(level))
        if levels.size == 0 or np.unique(levels).size < levels.size:
            raise ValueError("level must be one confidence level, or a list of different ones.")
        horizon = checks.count(horizon, "horizon")
        check_horizons(np.array(horizon, float))
        if min_nobs is None:
            min_nobs = warm_up
        min_nobs = checks.count(min_nobs, "min_nobs", least=FEWEST_MOVES)
        if step is not None:
            step = checks.count(step, "step")
        return cls(levels, np.ndim(level) > 0, horizon, min_nobs, step)

    def by_period(self, daily: Floats) -> Floats:
        """Return a row for each whole period that is forecast, with the values of its days."""
        later = daily[self.min_nobs :]
        n_periods = later.size // self.horizon
        return later[: n_periods * self.horizon].reshape(n_periods, self.horizon)


@dataclass(frozen=True)
class SeriesBacktest:
    """What happened to one series in each period, and what was forecast."""

    returns: pd.Series
    risk: Floats  # of the forecaster's own model, by measure (var, es), level and period
    reason: Reasons
    # The baselines are fitted only if they are asked for. This returns their risks, by model.
    fit_baselines: Callable[[], Floats]

    def risk_of(self, model_place: int) -> Floats:
        """Return `risk` for one of the forecaster's `models`."""
        return self.risk if model_place == 0 else self._baseline_risks[model_place - 1]

    def breached(self) -> Mask:
        """Mark the losses beyond the value at risk, by level and period."""
        var, _ = self.risk
        return self.returns.to_numpy() < -var

    @cached_property
    def _baseline_risks(self) -> Floats:
        return self.fit_baselines()


class _Chunk(NamedTuple):
    """The forecasts for some periods' first days."""

    forecasts: WindowForecasts
    risk: Floats  # by measure, level and period


def replay(
    forecaster: Forecaster, table: ReturnTable, options: BacktestOptions, workers: Workers
) -> list[SeriesBacktest]:
    """Forecast each period of each series from the days before it."""
    series = table.moves()
    longest = max(moves.n_returns for moves in series)
    if longest < options.min_nobs + FEWEST_PERIODS * options.horizon:
        raise ValueError(
            f"There are {longest} returns, too few to fit to {options.min_nobs} and forecast two "
            "more periods. Pass a longer series, or lower min_nobs."
        )

    # The chunks of all series go through one pool of workers, and come back in order.
    schedules = [_Schedule(forecaster, moves, options) for moves in series]
    jobs = (job for schedule in schedules for job in schedule.jobs())
    n_jobs = sum(len(schedule.chunks) for schedule in schedules)
    task = partial(_forecast_chunk, forecaster, options.levels)
    parts = list(_batches.run(task, jobs, n_jobs, workers, "refits"))

    backtests = []
    remaining_parts = iter(parts)
    for (_, returns), schedule in zip(table.frame.items(), schedules, strict=True):
        series_parts = [next(remaining_parts) for _ in schedule.chunks]
        backtests.append(schedule.backtest(returns, series_parts))
    _report_missing_forecasts(backtests, table.frame.index, options.horizon)
    return backtests


class _Schedule:
    """The periods of one series, and the estimation windows that forecast them.

    A *row* counts the series' returns, without its gaps. A *column* of the volatility's states
    counts only its moves.
    """

    def __init__(self, forecaster: Forecaster, moves: Moves, options: BacktestOptions) -> None:
        self._forecaster = forecaster
        self._moves = moves
        self._options = options

        column_at_row = moves.count_before
        last_start = moves.n_returns - options.horizon
        self._first_rows = np.arange(options.min_nobs, last_start + 1, options.horizon)
        refit_rows = _latest_refits(self._first_rows, forecaster.volatility, options)
        available = np.minimum(column_at_row[refit_rows], column_at_row[self._first_rows])
        self._has_window = available >= FEWEST_MOVES
        self._targets = column_at_row[self._first_rows[self._has_window]]

        # Each refit makes one window, whose targets are those up to the next refit.
        window_rows, self._window_of_target = np.unique(
            refit_rows[self._has_window], return_inverse=True
        )
        self._window_ends = column_at_row[window_rows]
        self._longest = forecaster.window_length(moves.n_returns)
        window_cost = forecaster.volatility.cost * self._longest
        if are_dense(self._window_ends):  # they share much of their work
            window_cost //= 2
        self.chunks = _batches.chunked(np.arange(window_rows.size), window_cost)

    def jobs(self) -> Iterator[tuple[Windows, Targets]]:
        """Yield the windows and the targets of each chunk, with only the states that they need."""
        if not self.chunks:
            return
        states = self._forecaster.filter(self._moves, warm_up=self._options.min_nobs)
        for chunk in self.chunks:
            ends = self._window_ends[chunk]
            starts = np.maximum(ends - self._longest, 0)
            in_chunk = slice(*np.searchsorted(self._window_of_target, [chunk[0], chunk[-1] + 1]))
            columns = self._targets[in_chunk]

            first = starts.min()
            last = max(ends.max(), columns.max())
            windows = Windows(states[:, first : last + 1], starts - first, ends - first)
            yield windows, Targets(columns - first, self._window_of_target[in_chunk] - chunk[0])

    def backtest(self, returns: pd.Series, parts: Sequence[_Chunk]) -> SeriesBacktest:
        """Set each period's return beside its forecast, given the results of the chunks."""
        forecasts = [part.forecasts for part in parts]
        (risk,) = self._by_period(forecasts, [part.risk[None] for part in parts], n_models=1)
        reason = np.full(self._first_rows.size, TOO_FEW_MOVES, object)
        if parts:
            reason[self._has_window] = np.concatenate([chunk.reason for chunk in forecasts])

        present = returns.notna().to_numpy()
        sums = self._options.by_period(returns.to_numpy()[present]).sum(axis=1)
        first_days = returns.index[present][self._first_rows]
        happened = pd.Series(sums, first_days, name=returns.name)
        return SeriesBacktest(happened, risk, reason, partial(self._fit_baselines, forecasts))

    def _fit_baselines(self, forecasts: Sequence[WindowForecasts]) -> Floats:
        """Return the risk by baseline, measure, level and period."""
        _, *baselines = self._forecaster.models
        by_chunk = []
        for chunk in forecasts:
            shocks = self._forecaster.shocks(chunk.windows, chunk.fit)
            risks = [chunk.risk(model, shocks, self._options.levels) for model in baselines]
            by_chunk.append(np.array(risks))
        return self._by_period(forecasts, by_chunk, n_models=len(baselines))

    def _by_period(
        self, forecasts: Sequence[WindowForecasts], one_day_risks: Sequence[Floats], n_models: int
    ) -> Floats:
        """Join the chunks' risks, and grow them to the horizon. Other periods have NaN."""
        risk = np.full((n_models, 2, self._options.levels.size, self._first_rows.size), np.nan)
        if forecasts:
            one_day_risk = np.concatenate(one_day_risks, axis=-1)
            risk[..., self._has_window] = self._growth(forecasts) * one_day_risk
        return risk

    def _growth(self, forecasts: Sequence[WindowForecasts]) -> Floats:
        """Return the risk of each period that has a window, over that of its first day."""
        if self._options.horizon == 1:
            return np.ones(self._targets.size)
        autocorrelation = autocorrelations(self._moves.values)[self._targets]
        usual_ratio = np.concatenate([chunk.usual_ratio for chunk in forecasts])
        return growth(self._options.horizon, autocorrelation, usual_ratio)


def _latest_refits(rows: Indices, volatility: Volatility, options: BacktestOptions) -> Indices:
    """Return the row of the latest refit at or before each of these rows."""

    def latest(rows: Indices, step: int) -> Indices:
        return rows - (rows - options.min_nobs) % step

    if options.step is not None:
        return latest(rows, options.step)
    refits = latest(rows, volatility.step)
    if volatility.early_step is None:
        return refits
    early_refits = latest(np.minimum(rows, WARM_UP), volatility.early_step)
    return np.maximum(refits, early_refits)


def _forecast_chunk(forecaster: Forecaster, levels: Floats, job: tuple[Windows, Targets]) -> _Chunk:
    """Fit some windows in one batch, and forecast the risk at their targets."""
    forecasts, shocks = forecaster.forecast_windows(*job)
    return _Chunk(forecasts, forecasts.risk(forecaster.model, shocks, levels))


def _report_missing_forecasts(
    backtests: Sequence[SeriesBacktest], dates: pd.Index, horizon: int
) -> None:
    """Warn of periods and series that have no forecast, or raise if too few periods have one."""
    reasons = np.concatenate([backtest.reason for backtest in backtests])
    failures = reasons[pd.notna(reasons)]
    if reasons.size - failures.size < FEWEST_PERIODS:
        raise ValueError(
            f"No window has an estimate: {failures[-1]}. Drop stale prices, or use longer periods."
        )
    if failures.size:
        periods = periods_of(period_name(dates), horizon)
        message = f"{failures.size} {periods} have no forecast ({failures[0]}); see .reason."
        warnings.warn(message, EstimationWarning, stacklevel=4)
    n_short = np.count_nonzero([backtest.returns.empty for backtest in backtests])
    if n_short:
        message = f"{n_short} series have no forecast, since they end within min_nobs returns."
        warnings.warn(message, EstimationWarning, stacklevel=4)
