"""A row of tests and scores for each model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
lazy from arch.univariate import traffic_light

from nigstats import _batches
from nigstats._types import Floats, Indices
from nigstats.risk.scoring import comparison, dynamic_quantile, shortfall
from nigstats.risk.scoring.counts import CountTests
from nigstats.risk.scoring.paths import Paths

type ScoreRow = dict[str, float | str]

# The simulated paths behind a p-value, by default.
N_MC_SAMPLES = 3999
# Fewer forecasts than this cannot be tested.
FEWEST_PERIODS = 2
_COLUMNS = (
    "days",
    "breaches",
    "expected",
    "kupiec_p",
    "independence_p",
    "conditional_p",
    "dq_p",
    "traffic_light",
    "worst_traffic_light",
    "es_z",
    "es_p",
    "es_ratio",
    "severity_p",
    "fz0",
    "quantile_loss",
    "dm_t",
    "dm_p",
)
# The Basel traffic light looks at a year.
_TRAFFIC_DAYS = 250
# A simulated statistic within this share of the observed one equals it but for rounding.
_TIE = 1e-6


def score_models(
    returns: Floats, forecasts: Floats, level: float, n_paths: int, seed: int
) -> list[ScoreRow]:
    """Test forecasts of shape (model, measure, day), on the days that all models have.

    The measures are the value at risk and the shortfall. A test that is not possible gives NaN.
    """
    is_shared = ~np.isnan(returns + forecasts[:, 0].sum(axis=0))
    loss = -returns[is_shared]
    forecasts = forecasts[..., is_shared]
    tail = 1 - level
    benchmark_var = forecasts[0, 0]
    models = [_ModelForecasts(loss, var, es, benchmark_var, tail) for var, es in forecasts]

    blank_row: ScoreRow = dict.fromkeys(_COLUMNS, np.nan)
    rows = [blank_row | model.counts() for model in models]
    if loss.size < FEWEST_PERIODS:
        return rows

    count_tests = CountTests(loss.size, tail)
    simulated_p_values = _simulated_p_values(models, n_paths, seed)
    for row, model, p_values in zip(rows, models, simulated_p_values, strict=True):
        row["kupiec_p"] = count_tests.kupiec(model.breached)
        row["independence_p"] = count_tests.independence(model.breached)
        row["conditional_p"] = count_tests.conditional(model.breached)
        row["quantile_loss"] = float(model.quantile_losses.mean())
        row.update(p_values)
        row.update(model.traffic_lights())
        row.update(model.shortfall_columns(n_paths, seed))
        # Both tests of the difference must reject; `comparison` says why.
        row["dm_t"], student_p = comparison.diebold_mariano(model.differences)
        row["dm_p"] = np.fmax(p_values.get("dm_p", np.nan), student_p)
    return rows


class _Draws(NamedTuple):
    """Paths of a true model's breaches, and for each breach an excess of mean 1."""

    paths: Paths
    excesses: Floats


class _SimulatedTest(NamedTuple):
    """A statistic that rejects when it is large, and its value on each drawn path."""

    observed: float | np.floating
    simulate: Callable[[_Draws], Floats]


class _ModelForecasts:
    """One model's forecasts, beside the losses and the value at risk that it is compared with."""

    def __init__(
        self, loss: Floats, var: Floats, es: Floats, benchmark_var: Floats, tail: float
    ) -> None:
        self.loss = loss
        self.var = var
        self.es = es
        self.tail = tail
        self.days = loss.size
        self.breached = loss > var
        self.quantile_losses = comparison.quantile_losses(loss, var, tail)
        self.gaps = var - benchmark_var
        benchmark_losses = comparison.quantile_losses(loss, benchmark_var, tail)
        self.differences = self.quantile_losses - benchmark_losses
        # A shortfall may be absent, or a gain, against which a loss has no ratio.
        self.has_shortfall = bool(np.all(es > 0))

    @property
    def es_ratios(self) -> Floats:
        """Loss over shortfall, on the days of a breach."""
        return self.loss[self.breached] / self.es[self.breached]

    def counts(self) -> ScoreRow:
        """Return the numbers of days and of breaches."""
        breaches = int(np.count_nonzero(self.breached))
        return {"days": self.days, "breaches": breaches, "expected": self.tail * self.days}

    def traffic_lights(self) -> dict[str, str]:
        """Return the zone of the last year, and that of the worst."""
        year = min(_TRAFFIC_DAYS, self.days)
        breaches_so_far = np.append(0, self.breached.cumsum())
        breaches_by_year = breaches_so_far[year:] - breaches_so_far[:-year]
        end_of_worst = year + int(np.argmax(breaches_by_year))

        def zone(end: int) -> str:
            returns = np.asarray(-self.loss[:end], np.float64)
            var = np.asarray(self.var[:end], np.float64)
            return traffic_light(returns, var, self.tail, year).zone

        return {"traffic_light": zone(self.days), "worst_traffic_light": zone(end_of_worst)}

    def shortfall_columns(self, n_paths: int, seed: int) -> dict[str, float]:
        """Return the figures of the shortfall, apart from `es_p`."""
        if not self.has_shortfall:
            return {}
        ratios = self.es_ratios
        var_over_es = (self.var / self.es)[self.breached]
        return {
            "es_z": 1 - float(ratios.sum()) / (self.tail * self.days),
            "es_ratio": float(ratios.mean()) if ratios.size else np.nan,
            "severity_p": shortfall.severity_p(ratios, var_over_es, n_paths, seed),
            "fz0": shortfall.fz0(self.loss, self.var, self.es, self.tail),
        }

    def simulated_tests(self) -> dict[str, _SimulatedTest]:
        """Return those tests that are possible, by their columns."""
        tests = {}
        if self.days >= dynamic_quantile.FEWEST_DAYS:
            path = Paths.observed(self.breached)
            observed = dynamic_quantile.statistic(path, self.var, self.tail).item()
            tests["dq_p"] = _SimulatedTest(observed, self._dynamic_quantile)
        if self.has_shortfall:
            tests["es_p"] = _SimulatedTest(self.es_ratios.sum(), self._sum_of_ratios)
        if self.gaps.any():
            tests["dm_p"] = _SimulatedTest(abs(self.differences.sum()), self._size_of_difference)
        return tests

    def _dynamic_quantile(self, draws: _Draws) -> Floats:
        return dynamic_quantile.statistic(draws.paths, self.var, self.tail)

    def _sum_of_ratios(self, draws: _Draws) -> Floats:
        return shortfall.simulated_sums(draws.paths, draws.excesses, self.var / self.es)

    def _size_of_difference(self, draws: _Draws) -> Floats:
        return abs(comparison.simulated_differences(draws.paths, self.gaps, self.tail))


def _simulated_p_values(
    models: Sequence[_ModelForecasts], n_paths: int, seed: int
) -> list[dict[str, float]]:
    """Return each model's p-values by their columns; all models share the paths."""
    tests = {
        (place, column): test
        for place, model in enumerate(models)
        for column, test in model.simulated_tests().items()
    }
    days = models[0].days
    tail = models[0].tail
    task = partial(_count_reaching, list(tests.values()), days, tail)
    path_size = round(tail * days)  # a path stores its breaches only
    parts = _batches.replicate(task, n_paths, path_size, rng=seed, workers=1, title="paths")
    counts = np.sum(list(parts), axis=0)

    p_values: list[dict[str, float]] = [{} for _ in models]
    for (place, column), count in zip(tests, counts, strict=True):
        p_values[place][column] = (1 + count) / (1 + n_paths)
    return p_values


def _count_reaching(
    tests: Sequence[_SimulatedTest], days: int, tail: float, n_paths: int, rng: np.random.Generator
) -> Indices:
    """Draw some paths, and count those on which each statistic reaches its observed value."""
    paths = Paths.simulated(n_paths, days, tail, rng)
    draws = _Draws(paths, shortfall.heavy_excesses(paths.breaches.nnz, rng))
    return np.array(
        [np.count_nonzero(test.simulate(draws) >= (1 - _TIE) * test.observed) for test in tests]
    )
