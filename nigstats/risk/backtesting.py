"""Out-of-sample backtests of one-day value at risk and expected shortfall."""

from functools import partial
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nigstats import _batches, _dates, _inputs
from nigstats._batches import Workers
from nigstats._types import Floats, Indices
from nigstats.risk import estimates, forecasts
from nigstats.risk.forecasts import Laws
from nigstats.risk.report import Backtest

# Days between refits. Scaled returns change their law slowly, and their volatility is renewed
# daily in any case; a GARCH fit takes some hundred times as long as a plain one.
_STEPS = {"ewma": 5, "gjr": 63, None: 1}
_MIN_NOBS = 250


def backtest(
    returns: ArrayLike,
    level: float = 0.99,
    *,
    volatility: Literal["ewma", "gjr"] | None = "ewma",
    window: int | None = 1000,
    min_nobs: int | None = None,
    step: int | None = None,
    decay: float = 0.94,
    workers: Workers = 1,
) -> Backtest:
    """Forecast each day's value at risk and expected shortfall from the days before it.

    Parameters
    ----------
    returns : array_like
        One series of returns. Dates in its index may run either way; gaps are left out.
    level : float
        The confidence level.
    volatility : {"ewma", "gjr", None}
        What scales the returns before the NIG is fitted: an exponentially weighted volatility,
        a GJR-GARCH model fitted by arch together with the NIG, or nothing.
    window : int or None
        The most days to fit to; None for all so far.
    min_nobs : int, optional
        The days before the first forecast: 250, or `window` if that is less.
    step : int, optional
        The days between refits: 5 for "ewma", 63 for "gjr" and 1 for None. The volatility is
        renewed daily.
    decay : float
        The weight of yesterday's variance in "ewma".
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
    <Backtest of the 99% value at risk: 47 breaches in 4780 days, 47.8 expected>
    """
    level = _inputs.confidence(level).item()
    _inputs.option(volatility, "volatility", _STEPS)
    _inputs.require(0 < decay < 1, "decay must lie between 0 and 1, such as 0.94", decay=decay)
    series = _dates.time_series(returns, "returns").dropna()
    values, least = series.to_numpy(), estimates.DEFAULT_MIN_NOBS
    window = (
        max(values.size, _MIN_NOBS) if window is None else _inputs.count(window, "window", least)
    )
    first = _inputs.count(
        min(_MIN_NOBS, window) if min_nobs is None else min_nobs, "min_nobs", least
    )
    step = _inputs.count(_STEPS[volatility] if step is None else step, "step")
    if values.size < first + 2:
        raise ValueError(
            f"returns has {values.size} values, too few to fit to {first} and forecast two more. "
            "Pass a longer series, or lower min_nobs."
        )
    if values.min() > 0:
        raise ValueError("returns are all positive, as prices are. Pass nigstats.returns(prices).")

    ends = np.arange(first, values.size, step)
    if volatility == "gjr":
        laws, mean, scale = _with_gjr(values, ends, window, step, 1 - level, workers)
    else:
        scale = (
            forecasts.ewma_volatility(values, decay, first) if volatility else np.ones(values.size)
        )
        laws = _with_scaling(values / scale, ends, window, 1 - level, workers)
        mean, scale = np.zeros(values.size - first), scale[first:]
    in_force = np.arange(values.size - first) // step
    return Backtest(series.iloc[first:], level, laws, in_force, mean, scale)


def _with_scaling(
    scaled: Floats, ends: Indices, window: int, tail: float, workers: Workers
) -> Laws:
    chunks = _batches.chunked(ends, window)
    windows = estimates.windows(scaled, chunks, window)
    task = partial(forecasts.from_windows, tail)
    parts = _batches.run(task, windows, len(chunks), workers, "windows")
    return Laws(*map(np.vstack, zip(*parts, strict=True)))


def _with_gjr(
    values: Floats, ends: Indices, window: int, step: int, tail: float, workers: Workers
) -> tuple[Laws, Floats, Floats]:
    jobs = ((values[max(end - window, 0) : end + step], min(end, window)) for end in ends)
    parts = _batches.run(partial(forecasts.from_gjr, tail), jobs, ends.size, workers, "GJR fits")
    laws, means, scales = zip(*parts, strict=True)
    return Laws(*map(np.vstack, zip(*laws, strict=True))), np.hstack(means), np.hstack(scales)
