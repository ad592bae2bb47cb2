"""Replay history: forecast each past period from the days before it."""

import warnings
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._types import Floats, Indices, Labelled
from nigstats.risk.engine.forecaster import (
    TOO_FEW,
    WARM_UP,
    EstimationWindow,
    Forecaster,
)
from nigstats.risk.engine.horizons import autocorrelations, check_horizons, growth
from nigstats.risk.engine.series import ReturnTable
from nigstats.risk.engine.shocks import MODELS
from nigstats.risk.units import periods_of
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.moves import Moves


class SeriesBacktest(NamedTuple):
    """What happened to one series, and what was forecast."""

    returns: pd.Series
    risk: Floats  # by model, measure (var, es), level and period
    reason: np.ndarray


class BacktestOptions(NamedTuple):
    """What a backtest forecasts, from which day, and how often it refits."""

    level: Labelled  # one, or an array of several
    horizon: int
    first: int
    step: int | None

    @classmethod
    def checked(
        cls, level: ArrayLike, horizon: int, min_nobs: int | None, step: int | None, warm_up: int
    ) -> Self:
        """Check the arguments of `backtest`."""
        levels = np.ravel(checks.confidence(level))
        if not 0 < np.unique(levels).size == levels.size:
            raise ValueError("level must be one confidence level, or a list of different ones.")
        horizon = checks.count(horizon, "horizon")
        check_horizons(np.array(horizon))
        first = warm_up if min_nobs is None else checks.count(min_nobs, "min_nobs", FEWEST_MOVES)
        step = None if step is None else checks.count(step, "step")
        return cls(levels if np.ndim(level) else levels[0], horizon, first, step)

    def periods(self, values: Floats) -> Floats:
        """Return a row for each period that is forecast, with the values of its days."""
        count = max(values.size - self.first, 0) // self.horizon
        return values[self.first :][: count * self.horizon].reshape(count, self.horizon)


class _Schedule:
    """The periods of one series, and the windows that forecast them."""

    def __init__(self, forecaster: Forecaster, moves: Moves, plan: BacktestOptions) -> None:
        _, horizon, first, step = plan
        self._forecaster = forecaster
        self._moves = moves
        self._plan = plan
        size = moves.known.size - 1
        self.starts = np.arange(first, size - horizon + 1, horizon)
        refits = self.starts - (self.starts - first) % (step or forecaster.volatility.step)
        if step is None and (early_step := forecaster.volatility.early_step):
            early = np.minimum(self.starts, WARM_UP)
            refits = np.maximum(refits, early - (early - first) % early_step)
        self.covered = np.minimum(moves.known[refits], moves.known[self.starts]) >= FEWEST_MOVES
        self._days = moves.known[self.starts[self.covered]]
        refits, bounds = np.unique(refits[self.covered], return_index=True)
        self._ends = moves.known[refits]
        self._bounds = np.append(bounds, self._days.size)
        length = min(forecaster.window or size, size)
        self.chunks = _batches.chunked(np.arange(refits.size), forecaster.volatility.cost * length)

    def growth(self, usual_ratio: Floats) -> Floats:
        """Return each covered period's risk over that of its first day."""
        if self._plan.horizon == 1:
            return np.ones(self._days.size)
        autocorrelation = autocorrelations(self._moves.values)[self._days]
        return growth(self._plan.horizon, autocorrelation, usual_ratio)

    def jobs(self) -> Iterator[list[EstimationWindow]]:
        """Yield the windows of each chunk."""
        if self.chunks:
            states = self._forecaster.filter(self._moves, self._plan.first)
        for chunk in self.chunks:
            days: list[Indices] = [self._days[self._bounds[i] : self._bounds[i + 1]] for i in chunk]
            yield list(map(partial(self._forecaster.cut, states), self._ends[chunk], days))


class _FirstDays(NamedTuple):
    """The forecasts of some periods' first days, which are the last axis."""

    risk: Floats  # by model, measure and level
    usual_ratio: Floats
    reason: np.ndarray  # None, or why a day has no forecast


@np.errstate(all="ignore")
def _forecasts(
    forecaster: Forecaster, levels: Floats, windows: Sequence[EstimationWindow]
) -> _FirstDays:
    shocks, reason, mean, scale, usual_ratio = forecaster.look_ahead(windows)
    in_force = np.arange(len(windows)).repeat([window.days.size for window in windows])
    risk = np.array([MODELS[model](shocks, levels[:, None]) for model in forecaster.models])
    risk[..., pd.notna(reason)] = np.nan
    return _FirstDays(risk[..., in_force] * scale - mean, usual_ratio, reason[in_force])


def replay(
    forecaster: Forecaster, data: ReturnTable, plan: BacktestOptions, workers: Workers
) -> list[SeriesBacktest]:
    """Forecast each period of each series from the days before it."""
    levels = np.ravel(plan.level)
    series = list(data.columns())
    if (longest := max(map(len, series))) < plan.first + 2 * plan.horizon:
        raise ValueError(
            f"There are {longest} returns, too few to fit to {plan.first} and forecast two more "
            "periods. Pass a longer series, or lower min_nobs."
        )

    schedules = [_Schedule(forecaster, moves, plan) for moves in data.moves()]
    jobs = (job for schedule in schedules for job in schedule.jobs())
    total = sum(len(schedule.chunks) for schedule in schedules)
    parts = iter(
        list(_batches.run(partial(_forecasts, forecaster, levels), jobs, total, workers, "refits"))
    )
    records = []
    for (name, column), values, schedule in zip(data.frame.items(), series, schedules, strict=True):
        risk = np.full((len(forecaster.models), 2, levels.size, schedule.starts.size), np.nan)
        reason = np.full(schedule.starts.size, TOO_FEW, object)
        if schedule.chunks:
            fields = zip(*islice(parts, len(schedule.chunks)), strict=True)
            found = _FirstDays(*(np.concatenate(field, axis=-1) for field in fields))
            risk[..., schedule.covered] = schedule.growth(found.usual_ratio) * found.risk
            reason[schedule.covered] = found.reason
        sums = plan.periods(values).sum(axis=1)
        days = column.index[column.notna().to_numpy()][schedule.starts]
        records.append(SeriesBacktest(pd.Series(sums, days, name=name), risk, reason))

    _announce_gaps(records, data.frame.index, plan.horizon)
    return records


def _announce_gaps(records: list[SeriesBacktest], rows: pd.Index, horizon: int) -> None:
    reasons = np.concatenate([record.reason for record in records])
    lost = reasons[pd.notna(reasons)]
    short = sum(not record.reason.size for record in records)
    if reasons.size - lost.size < 2:
        raise ValueError(
            f"No window has an estimate: {lost[-1]}. Drop stale prices, or use longer periods."
        )
    if lost.size:
        periods = periods_of(period_name(rows), horizon)
        message = f"{lost.size} {periods} have no forecast ({lost[0]}); see .reason."
        warnings.warn(message, EstimationWarning, stacklevel=4)
    if short:
        message = f"{short} series have no forecast, since they end within min_nobs returns."
        warnings.warn(message, EstimationWarning, stacklevel=4)
