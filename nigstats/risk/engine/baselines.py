"""The models in a backtest: the forecast's own law of the shocks, and the baselines beside it.

A model is a function of k windows of shocks and of confidence levels, of shape (m, 1). It returns
the next shock's value at risk and expected shortfall, each of shape (m, k).
"""

from collections.abc import Callable
from typing import Literal, get_args

import numpy as np
from scipy import special

from nigstats._estimation import student
from nigstats._estimation.sample import Data, Sample
from nigstats._types import Floats
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.risk.engine.shocks import Shocks

# 1 - 0.99 exceeds 0.01 by a rounding error, which must not add an observation to the tail.
_ROUNDING = 1e-9
# Student's degrees of freedom stay between these, so that the shortfall is finite and a fit ends.
_DF_RANGE = (2.0, 500.0)
_MOST_STEPS = 30


def _nig_pareto(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    law = shocks.pareto_tailed
    return law.value_at_risk(levels), law.expected_shortfall(levels)


def _nig(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    return var_and_es(norminvgauss, shocks.nig_params, levels)


def _normal(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    sample = Sample.of(Data(shocks.values))
    mean = sample.origin[:, 0]
    std = sample.unit
    return var_and_es(norm, (mean, std), levels)


def _historical(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    in_tail = (1 - levels) * shocks.nobs  # a number of shocks, which need not be whole
    lowest = np.nan_to_num(shocks.ordered[:, : int(in_tail.max()) + 1])
    n_windows, n_lowest = lowest.shape
    rank = np.ceil(in_tail * (1 - _ROUNDING)).astype(np.intp) - 1
    quantile = lowest[np.arange(n_windows), rank]
    # Taken as a mean excess, the shortfall of a tied tail cannot round to below its value at risk.
    excesses = (quantile[..., None] - lowest).clip(min=0)
    weights = np.clip(in_tail[..., None] - np.arange(n_lowest), 0, 1) / in_tail[..., None]
    return -quantile, np.vecdot(excesses, weights) - quantile


def _student(shocks: Shocks, levels: Floats) -> tuple[Floats, Floats]:
    values = shocks.values / shocks.std[:, None]
    mean = np.nansum(values, axis=1) / shocks.nobs
    start = student.Student(df=6.0, loc=mean, scale=np.sqrt(4 / 6))  # a variance of 1
    df, loc, scale, _ = student.fit(values, [start], _DF_RANGE, most_steps=_MOST_STEPS)
    t = special.stdtrit(df, levels)
    density_at_zero = special.poch(df / 2, 0.5) / np.sqrt(np.pi * df)
    density = density_at_zero * np.exp(-(df + 1) / 2 * np.log1p(t * t / df))
    mean_beyond = density * (df + t * t) / (df - 1) / (1 - levels)
    return (scale * t - loc) * shocks.std, (scale * mean_beyond - loc) * shocks.std


# In the order of a summary's rows.
BaselineName = Literal["nig", "normal", "historical", "t"]
BASELINES: tuple[BaselineName, ...] = get_args(BaselineName)

type ModelName = Literal["nig-pareto"] | BaselineName
MODELS: dict[ModelName, Callable[[Shocks, Floats], tuple[Floats, Floats]]] = {
    "nig-pareto": _nig_pareto,
    "nig": _nig,
    "normal": _normal,
    "historical": _historical,
    "t": _student,
}
