"""Replay history: forecast each past period from the days before it."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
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
from nigstats.risk.engine.baselines import MODELS
from nigstats.risk.engine.forecaster import TOO_FEW_MOVES, WARM_UP, Forecaster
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


class SeriesBacktest(NamedTuple):
    """What happened to one series in each period, and what was forecast."""

    returns: pd.Series
    risk: Floats  # by model, measure (var, es), level and period; the first model is the forecast's
    reason: Reasons

    @property
    def var(self) -> Floats:
        """The value at risk, by model, level and period."""
        return self.risk[:, 0]

    def breached(self) -> Mask:
        """Mark the losses beyond the first model's value at risk, by level and period."""
        return self.returns.to_numpy() < -self.var[0]


class _OneDayRisks(NamedTuple):
    """The forecasts for some periods' first days, which are the last axis."""

    risk: Floats  # by model, measure and level
    usual_ratio: Floats
    reason: Reasons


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

    def backtest(self, returns: pd.Series, parts: Sequence[_OneDayRisks]) -> SeriesBacktest:
        """Set each period's return beside its forecast, given the results of the chunks."""
        n_periods = self._first_rows.size
        shape = (len(self._forecaster.models), 2, self._options.levels.size, n_periods)
        risk = np.full(shape, np.nan)
        reason = np.full(n_periods, TOO_FEW_MOVES, object)
        if parts:
            one_day_risk = np.concatenate([part.risk for part in parts], axis=-1)
            usual_ratio = np.concatenate([part.usual_ratio for part in parts])
            risk[..., self._has_window] = self._growth(usual_ratio) * one_day_risk
            reason[self._has_window] = np.concatenate([part.reason for part in parts])

        present = returns.notna().to_numpy()
        sums = self._options.by_period(returns.to_numpy()[present]).sum(axis=1)
        first_days = returns.index[present][self._first_rows]
        return SeriesBacktest(pd.Series(sums, first_days, name=returns.name), risk, reason)

    def _growth(self, usual_ratio: Floats) -> Floats:
        """Return the risk of each period that has a window, over that of its first day."""
        if self._options.horizon == 1:
            return np.ones(self._targets.size)
        autocorrelation = autocorrelations(self._moves.values)[self._targets]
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


@np.errstate(all="ignore")
def _forecast_chunk(
    forecaster: Forecaster, levels: Floats, job: tuple[Windows, Targets]
) -> _OneDayRisks:
    """Fit some windows in one batch, and return every model's risk at their targets."""
    windows, targets = job
    shocks, reason, mean, scale, usual_ratio = forecaster.forecast_windows(windows, targets)
    shock_risk = np.array([MODELS[model](shocks, levels[:, None]) for model in forecaster.models])
    shock_risk[..., pd.notna(reason)] = np.nan
    risk = shock_risk[..., targets.windows] * scale - mean
    return _OneDayRisks(risk, usual_ratio, reason[targets.windows])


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
