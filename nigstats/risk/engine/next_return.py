"""The law of the return that follows each series' last."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._types import Floats, Indices
from nigstats.distributions.nig import FrozenNIG, NIGWithGaps, norminvgauss
from nigstats.distributions.pareto_tailed import ParetoTail, ParetoTailed, moved
from nigstats.risk.engine.forecaster import TOO_FEW_MOVES, Forecaster
from nigstats.risk.engine.series import ReturnTable
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.base import Reasons
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.windows import Targets, Windows

type ForecastLaw = ParetoTailed | FrozenNIG


class NextReturns(NamedTuple):
    """The forecasts of some series' next returns, with NaN where `reason` says why.

    Each array has an entry for each series. The law's parameters are such arrays too for a panel,
    and scalars for a single series.
    """

    law: ForecastLaw
    volatility: Floats
    usual_ratio: Floats  # the usual volatility over `volatility`
    nobs: Floats  # the moves in the estimation window
    reason: Reasons

    def select(self, place: int) -> NextReturns:
        """Return the forecast of one series, whose law has scalar parameters."""
        return NextReturns(
            law=_merge_laws([self.law], lambda arrays: arrays[0][place]),
            volatility=self.volatility[[place]],
            usual_ratio=self.usual_ratio[[place]],
            nobs=self.nobs[[place]],
            reason=self.reason[[place]],
        )


def forecast_next(
    forecaster: Forecaster, table: ReturnTable, workers: Workers = 1, shift: float = 0.0
) -> NextReturns:
    """Forecast each series' next move plus `shift`, which is a book's interest.

    A series without a forecast is an error, unless it is in a panel where others are long enough.
    """
    series = table.moves()
    counts = np.array([moves.nobs for moves in series])
    long_enough = np.flatnonzero(counts >= FEWEST_MOVES)
    if not long_enough.size:
        raise ValueError(
            f"There is no forecast: {TOO_FEW_MOVES}, apart from halts. Pass a longer series."
        )
    chunks = _batches.chunked(long_enough, forecaster.volatility.cost * int(counts.max()))
    jobs = ([series[place] for place in chunk] for chunk in chunks)
    task = partial(_forecast_chunk, forecaster, shift)
    parts = list(_batches.run(task, jobs, len(chunks), workers, "series"))

    if table.is_panel:
        return _gather(parts, long_enough, n_series=counts.size)
    forecast = parts[0].select(0)
    (reason,) = forecast.reason
    if reason is not None:
        raise ValueError(f"There is no forecast: {reason}. Look for stale or bad prices.")
    return forecast


def _forecast_chunk(forecaster: Forecaster, shift: float, series: Sequence[Moves]) -> NextReturns:
    """Fit the last window of each series, all in one batch."""
    stretches = []
    for moves in series:
        states = forecaster.filter(moves, forecaster.warm_up)
        start = moves.nobs - forecaster.window_length(moves.nobs)
        stretches.append(states[:, start : moves.nobs + 1])
    windows = Windows.side_by_side(stretches)
    targets = Targets(columns=windows.ends, windows=np.arange(len(series)))
    forecasts, shocks = forecaster.forecast_windows(windows, targets)
    mean = forecasts.mean + shift
    scale = np.where(pd.isna(forecasts.reason), forecasts.scale, np.nan)

    law: ForecastLaw
    if forecaster.tails == "pareto":
        law = moved(shocks.pareto_tailed, mean, scale)
    else:
        a, b, shock_loc, shock_scale = shocks.nig_params
        law = _nig_law(a, b, mean + scale * shock_loc, scale * shock_scale)
    nobs = shocks.nobs.astype(float)
    return NextReturns(law, scale * shocks.std, forecasts.usual_ratio, nobs, forecasts.reason)


def _gather(parts: Sequence[NextReturns], places: Indices, n_series: int) -> NextReturns:
    """Put the chunks' forecasts at their places in a panel, whose other series are too short."""

    def in_panel(arrays: Sequence[Floats]) -> Floats:
        values = np.full(n_series, np.nan)
        values[places] = np.concatenate(arrays)
        values.flags.writeable = False  # users get the law itself, and not a copy
        return values

    reason = np.full(n_series, TOO_FEW_MOVES, object)
    reason[places] = np.concatenate([part.reason for part in parts])
    return NextReturns(
        law=_merge_laws([part.law for part in parts], in_panel),
        volatility=in_panel([part.volatility for part in parts]),
        usual_ratio=in_panel([part.usual_ratio for part in parts]),
        nobs=in_panel([part.nobs for part in parts]),
        reason=reason,
    )


def _merge_laws(
    laws: Sequence[ForecastLaw], merge: Callable[[Sequence[Floats]], Floats]
) -> ForecastLaw:
    """Return a law of the same kind as `laws`, with `merge` applied to each parameter.

    `merge` gets that parameter's array from each of the laws, and returns the new law's.
    """

    def merge_each(groups: Sequence[Sequence[Floats]]) -> tuple[Floats, ...]:
        return tuple(merge(arrays) for arrays in zip(*groups, strict=True))

    tailed = [law for law in laws if isinstance(law, ParetoTailed)]
    if tailed:
        return ParetoTailed(
            body=merge_each([law.body for law in tailed]),
            share=merge([law.share for law in tailed]),
            lower=ParetoTail(*merge_each([law.lower for law in tailed])),
            upper=ParetoTail(*merge_each([law.upper for law in tailed])),
        )
    return _nig_law(*merge_each([law.args for law in laws if isinstance(law, FrozenNIG)]))


def _nig_law(a: Floats, b: Floats, loc: Floats, scale: Floats) -> FrozenNIG:
    """Return the NIG laws, of which those with a scale of NaN are missing."""
    if np.isnan(scale).any():
        return NIGWithGaps(a, b, loc, scale)
    return norminvgauss(a, b, loc, scale)
