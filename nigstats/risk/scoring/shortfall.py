"""Statistics of the losses beyond the value at risk, and their laws under a true model.

A forecast gives only the mean of a loss's excess over the value at risk. So each test draws the
excesses from a law under which it rejects about as often as it does under any that returns have.
"""

from functools import partial

import numpy as np

from nigstats import _batches
from nigstats._types import Floats
from nigstats.risk.scoring.paths import Paths

# The heavier the tail, the more a sum of losses varies. This is about Student's with 3 df.
_HEAVY_SHAPE = 0.3


def heavy_excesses(count: int, rng: np.random.Generator) -> Floats:
    """Draw generalised Pareto values with a mean of 1."""
    return rng.pareto(1 / _HEAVY_SHAPE, count) * (1 / _HEAVY_SHAPE - 1)


def simulated_sums(paths: Paths, excesses: Floats, var_over_es: Floats) -> Floats:
    """Return each path's sum of loss over shortfall, on the days of its breaches.

    `excesses` holds one of `heavy_excesses` for each breach.
    """
    return paths.breaches @ var_over_es + paths.with_values(excesses) @ (1 - var_over_es)


def severity_p(ratios: Floats, var_over_es: Floats, n_paths: int, seed: int) -> float:
    """Test that the breaches' losses over their shortfalls have a mean of at most 1.

    The statistic is McNeil and Frey's t. It is skewed to the left, as the losses are to the right,
    so Student's law would hardly ever reject. A light tail skews it least, so its excesses are
    drawn as exponential.
    """
    if ratios.size < 2 or np.ptp(ratios) == 0:
        return np.nan
    observed = _t_statistic(ratios - 1)
    mean_excesses = 1 - var_over_es  # beyond the value at risk, as a share of the shortfall
    task = partial(_count_reaching, observed, mean_excesses)
    reached = _batches.replicate(task, n_paths, ratios.size, rng=seed, workers=1, title="paths")
    return (1 + sum(reached)) / (1 + n_paths)


def _count_reaching(
    observed: Floats, mean_excesses: Floats, n_paths: int, rng: np.random.Generator
) -> int:
    """Draw the breaches' excesses, and count the paths whose t reaches the observed one."""
    errors = mean_excesses * (rng.standard_exponential((n_paths, mean_excesses.size)) - 1)
    return int(np.count_nonzero(_t_statistic(errors) >= observed))


@np.errstate(invalid="ignore")  # a shortfall that equals its value at risk allows no error
def _t_statistic(errors: Floats) -> Floats:
    return errors.mean(axis=-1) / errors.std(axis=-1, ddof=1) * np.sqrt(errors.shape[-1])


def fz0(loss: Floats, var: Floats, es: Floats, tail: float) -> float:
    """Return Patton, Ziegel and Chen's mean score of both measures."""
    excess = np.maximum(loss - var, 0.0)
    return float(np.mean((excess / tail + var) / es + np.log(es) - 1))
