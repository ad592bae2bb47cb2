"""One-day forecasts from past returns alone: a volatility, times a law of the scaled returns."""

import warnings
from typing import Any, NamedTuple

import numpy as np
from arch import arch_model
from scipy import signal

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.existence import Status
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.risk.estimates import Windows
from nigstats.risk.innovations import NIGInnovations

# A window's own tail is kept as this many quantiles, to simulate from.
TAIL_POINTS = 32


class Laws(NamedTuple):
    """What some windows say of the next scaled return; a row for each, NaN if it says nothing."""

    nig: Floats  # a, b, loc, scale
    normal: Floats  # mean, std
    historical: Floats  # the quantile, the mean below it, then TAIL_POINTS quantiles below it


def ewma_volatility(values: Floats, decay: float, burn_in: int) -> Floats:
    """Return each day's volatility from the days before it; `burn_in` days give the first."""
    unit = abs(values[:burn_in]).max()
    if not unit:
        raise ValueError(f"The first {burn_in} returns are all zero. Drop those stale days.")
    squares = (values / unit) ** 2
    first = squares[:burn_in].mean()
    later, _ = signal.lfilter([1 - decay], [1, -decay], squares[:-1], zi=[decay * first])
    # After years of stale prices the variance would underflow.
    return unit * np.sqrt(np.maximum(np.append(first, later), np.finfo(float).tiny))


def _historical(samples: Floats, tail: float) -> Floats:
    """Return the empirical law's part of `Laws`, for rows in which NaN marks a gap."""
    depth = tail * np.count_nonzero(~np.isnan(samples), axis=1)[:, None]
    deepest = int(depth.max())
    worst = np.nan_to_num(np.sort(np.partition(samples, deepest)[:, : deepest + 1]))
    shares = np.append(1.0, (np.arange(TAIL_POINTS) + 0.5) / TAIL_POINTS)
    # 1 - 0.99 exceeds 0.01 by a rounding error, which must not add an observation to the tail.
    ranks = np.ceil(depth * shares * (1 - 1e-9)).astype(np.intp) - 1
    quantiles = np.take_along_axis(worst, ranks, axis=1)
    mean = np.vecdot(worst, np.clip(depth - np.arange(worst.shape[1]), 0, 1) / depth)
    return np.insert(quantiles, 1, mean, axis=1)


@np.errstate(all="ignore")
def from_windows(tail: float, windows: Windows) -> Laws:
    """Fit the three laws to each window of scaled returns."""
    matrix = windows.matrix()
    found = mle.maximize(Data(matrix))
    nig = np.column_stack(found.law.scipy())
    normal = np.column_stack(
        [found.chart.likelihood.sample.origin, found.chart.likelihood.sample.unit]
    )
    laws = Laws(nig, normal, _historical(matrix, tail))
    for part in laws:
        part[found.status != Status.OK] = np.nan
    return laws


@np.errstate(all="ignore")
def from_gjr(tail: float, job: tuple[Floats, int]) -> tuple[Laws, Floats, Floats]:
    """Fit GJR-GARCH to the first `size` values, and filter on through the rest.

    Return the laws, and the mean and the volatility of each later day.
    """
    values, size = job
    ahead = values.size - size
    unit = values[:size].std()  # arch's optimiser wants a variance near 1
    if not unit > 0:
        return _no_fit(ahead)
    model: Any = arch_model(values[:size] / unit, o=1, rescale=False)
    model.distribution = NIGInnovations()
    with warnings.catch_warnings():  # arch changes the filters as it fits
        fit = model.fit(disp="off", show_warning=False)
    if fit.convergence_flag:
        return _no_fit(ahead)

    mean, *dynamics, zeta, rho = fit.params
    resids, variance = values / unit - mean, np.empty(values.size)
    # arch's own bounds on the variance would look at the later days.
    bounds = np.tile([np.finfo(float).tiny, np.inf], (values.size, 1))
    backcast = model.volatility.backcast(resids[:size])
    model.volatility.compute_variance(np.array(dynamics), resids, variance, backcast, bounds)
    scaled = resids[:size] / np.sqrt(variance[:size])
    laws = Laws(
        np.array([Law.from_shape(0.0, 1.0, np.float64(zeta), np.float64(rho)).scipy()], float),
        np.array([[scaled.mean(), scaled.std()]]),
        _historical(scaled[None], tail),
    )
    return laws, np.full(ahead, mean * unit), unit * np.sqrt(variance[size:])


def _no_fit(days: int) -> tuple[Laws, Floats, Floats]:
    laws = Laws(*(np.full((1, width), np.nan) for width in (4, 2, 2 + TAIL_POINTS)))
    return laws, np.full(days, np.nan), np.full(days, np.nan)
