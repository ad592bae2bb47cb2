"""A row of tests and scores for each model."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from arch.univariate import traffic_light

from nigstats import _batches
from nigstats._types import Floats
from nigstats.risk.scoring import comparison, dynamic_quantile, shortfall
from nigstats.risk.scoring.counts import CountTests
from nigstats.risk.scoring.paths import Paths

# The simulated paths behind a p-value, by default.
N_MC_SAMPLES = 3999
# Fewer forecasts than this cannot be tested.
FEWEST_PERIODS = 2
COLUMNS = (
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


class _Draws(NamedTuple):
    """Paths of a true model's breaches, and for each breach an excess of mean 1."""

    paths: Paths
    excesses: Floats


class _SimulatedTest(NamedTuple):
    """A statistic that rejects when it is large, and its value on each drawn path."""

    observed: float
    simulate: Callable[[_Draws], Floats]


class _Model:
    """One model's forecasts, beside the losses and the first model's value at risk."""

    def __init__(self, loss: Floats, var: Floats, es: Floats, first: Floats, tail: float) -> None:
        self.loss = loss
        self.var = var
        self.es = es
        self.tail = tail
        self.breached = loss > var
        self.scores = comparison.quantile_losses(loss, var, tail)
        self.gaps = var - first
        self.differences = self.scores - comparison.quantile_losses(loss, first, tail)
        # A shortfall may be absent, or a gain, against which a loss has no ratio.
        self.has_shortfall = bool(es.min() > 0)

    @property
    def ratios(self) -> Floats:
        """Loss over shortfall, on the days of a breach."""
        return self.loss[self.breached] / self.es[self.breached]

    def simulated_tests(self) -> dict[str, _SimulatedTest]:
        """Return those tests that are possible, by their columns."""
        tests = {}
        if self.loss.size >= dynamic_quantile.FEWEST_DAYS:
            observed = dynamic_quantile.statistic(
                Paths.observed(self.breached), self.var, self.tail
            )
            tests["dq_p"] = _SimulatedTest(observed.item(), self._dynamic_quantile)
        if self.has_shortfall:
            tests["es_p"] = _SimulatedTest(self.ratios.sum(), self._sum_of_ratios)
        if self.gaps.any():
            tests["dm_p"] = _SimulatedTest(abs(self.differences.sum()), self._size_of_difference)
        return tests

    def _dynamic_quantile(self, draws: _Draws) -> Floats:
        return dynamic_quantile.statistic(draws.paths, self.var, self.tail)

    def _sum_of_ratios(self, draws: _Draws) -> Floats:
        return shortfall.simulated_sums(draws.paths, draws.excesses, self.var / self.es)

    def _size_of_difference(self, draws: _Draws) -> Floats:
        return abs(comparison.simulated_differences(draws.paths, self.gaps, self.tail))

    def traffic_lights(self) -> dict[str, str]:
        """Return the zone of the last year, and that of the worst."""
        days = min(_TRAFFIC_DAYS, self.loss.size)
        so_far = np.append(0, self.breached.cumsum())
        worst_end = days + np.argmax(so_far[days:] - so_far[:-days])
        ends = {"traffic_light": self.loss.size, "worst_traffic_light": worst_end}
        return {
            name: traffic_light(-self.loss[:end], self.var[:end], self.tail, days).zone
            for name, end in ends.items()
        }

    def shortfall_columns(self, count: int, seed: int) -> dict[str, float]:
        """Return the figures of the shortfall, apart from `es_p`."""
        if not self.has_shortfall:
            return {}
        ratios = self.ratios
        var_share = (self.var / self.es)[self.breached]
        return {
            "es_z": 1 - ratios.sum() / (self.tail * self.loss.size),
            "es_ratio": ratios.mean() if ratios.size else np.nan,
            "severity_p": shortfall.severity_p(ratios, var_share, count, seed),
            "fz0": shortfall.fz0(self.loss, self.var, self.es, self.tail),
        }


def _count_reaching(
    tests: Sequence[_SimulatedTest], days: int, tail: float, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Draw some paths, and count those on which each statistic reaches its observed value."""
    paths = Paths.simulated(count, days, tail, rng)
    draws = _Draws(paths, shortfall.heavy_excesses(paths.breaches.nnz, rng))
    return np.array(
        [np.count_nonzero(test.simulate(draws) >= (1 - _TIE) * test.observed) for test in tests]
    )


def _simulated_p_values(models: Sequence[_Model], count: int, seed: int) -> list[dict[str, float]]:
    """Return each model's p-values by their columns; all models share the paths."""
    by_model = [model.simulated_tests() for model in models]
    tests = [test for own in by_model for test in own.values()]
    days = models[0].loss.size
    tail = models[0].tail
    task = partial(_count_reaching, tests, days, tail)
    parts = _batches.replicate(task, count, round(tail * days), rng=seed, workers=1, title="paths")
    p_values = iter((1 + np.sum(list(parts), axis=0)) / (1 + count))
    return [{name: next(p_values) for name in own} for own in by_model]


def score_models(
    outcome: Floats, forecasts: Floats, level: float, count: int, seed: int
) -> list[dict[str, Any]]:
    """Test forecasts of shape (model, measure, day), on the days that all models have."""
    known = ~np.isnan(outcome + forecasts[:, 0].sum(axis=0))
    loss = -outcome[known]
    forecasts = forecasts[..., known]
    tail = 1 - level
    found: list[dict[str, Any]] = [dict.fromkeys(COLUMNS, np.nan) for _ in forecasts]
    for row, (var, _) in zip(found, forecasts, strict=True):
        row.update(days=loss.size, breaches=np.count_nonzero(loss > var), expected=tail * loss.size)
    if loss.size < FEWEST_PERIODS:
        return found

    models = [_Model(loss, var, es, forecasts[0, 0], tail) for var, es in forecasts]
    counts = CountTests(loss.size, tail)
    simulated = _simulated_p_values(models, count, seed)
    for row, model, p_values in zip(found, models, simulated, strict=True):
        row["kupiec_p"] = counts.kupiec(model.breached)
        row["independence_p"] = counts.independence(model.breached)
        row["conditional_p"] = counts.conditional(model.breached)
        row["quantile_loss"] = model.scores.mean()
        row.update(p_values)
        row.update(model.traffic_lights())
        row.update(model.shortfall_columns(count, seed))
        row["dm_t"], by_student = comparison.diebold_mariano(model.differences)
        row["dm_p"] = np.fmax(row["dm_p"], by_student)
    return found
