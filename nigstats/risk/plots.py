"""Pictures of forecasts and backtests."""

import math

import numpy as np
import pandas as pd
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._report import canvas
from nigstats._types import Floats, Indices
from nigstats.risk.engine.next_return import ForecastLaw
from nigstats.risk.units import Units

_RECENT_DAYS = 250
# The picture of a forecast reaches down to at least this many times the shortfall.
_BELOW_SHORTFALL = 1.15
_MOST_BARS = 25
# A longer backtest shows the range of each few days' returns, where dots would only overprint.
_MOST_DOTS = 1500
# Returns beyond so many times this quantile of the shortfalls are pinned to the border, and the
# first few of them are labelled with their values.
_OFF_SCALE = 1.5
_HIGH_QUANTILE = 0.999
_MOST_LABELS = 9


def percent(level: float) -> str:
    """Write a confidence level as 97.5%."""
    return f"{100 * level:g}%"


def next_return(
    returns: pd.Series,
    law: ForecastLaw,
    *,
    var: float,
    es: float,
    level: float,
    units: Units,
    ax: Axes | None,
) -> Figure:
    """Plot the latest returns, and beside them the density of the next."""
    ax = canvas.axes(ax, size=(9, 4.2))
    recent = returns.iloc[-_RECENT_DAYS:]
    times = canvas.times(recent.index)
    ax.vlines(times, 0, recent, color="0.55", linewidth=1.2)
    canvas.shorten_dates(ax, times)
    ax.margins(x=0.01)
    ax.set_ylabel(canvas.name_of(returns, units.noun), parse_math=False)
    units.label_ticks(ax.yaxis)

    low = min(-_BELOW_SHORTFALL * es, recent.min())
    high = max(float(law.isf(1 - level)), recent.max())
    margin = 0.04 * (high - low)
    ax.set_ylim(low - margin, high + margin)
    side = _density_beside(ax, law, title=f"next {units.noun}'s law")

    def draw_risk(axes: Axes) -> list[Artist]:
        var_label = f"next {percent(level)} value at risk: {units.short(var)}"
        es_label = f"expected shortfall: {units.short(es)}"
        return [
            axes.axhline(-var, color="C1", label=var_label),
            axes.axhline(-es, color="C3", linestyle="--", label=es_label),
        ]

    draw_risk(side)
    canvas.legend(ax, draw_risk(ax), ncols=2, **canvas.ABOVE)
    return canvas.figure_of(ax)


def _density_beside(ax: Axes, law: ForecastLaw, title: str) -> Axes:
    """Draw a density on its side, in narrow axes to the right that share the vertical scale."""
    side = ax.inset_axes((1.01, 0, 0.2, 1), sharey=ax)
    bottom, top = ax.get_ylim()
    grid = np.linspace(bottom, top, 400)
    side.fill_betweenx(grid, law.pdf(grid), color="C0", alpha=0.35, linewidth=0)
    side.set(xticks=[], xlim=(0, None))
    side.set_title(title, fontsize="small")
    side.tick_params(left=False, labelleft=False)
    return side


def bar_axes(values: pd.Series, ax: Axes | None) -> Axes:
    """Return axes with a labelled row for each value, the first on top."""
    ax = canvas.axes(ax, size=(7, 1.3 + 0.24 * len(values)))
    ax.set_yticks(range(len(values)), [str(name) for name in values.index], parse_math=False)
    ax.set_ylim(len(values) - 0.4, -0.6)
    return ax


def riskiest(risk: pd.DataFrame, level: float, ax: Axes | None) -> Figure:
    """Plot the series of a panel that have the largest shortfall."""
    top = risk.nlargest(_MOST_BARS, "es")
    ax = bar_axes(top["es"], ax)
    places = range(len(top))
    handles = [
        ax.barh(places, top["var"], color="C0", zorder=2, label=f"{percent(level)} value at risk"),
        ax.barh(places, top["es"], color="C0", alpha=0.35, label="expected shortfall"),
    ]
    if len(top) < len(risk):
        ax.set_xlabel(f"next loss, for the riskiest {len(top)} of {len(risk)}")
    else:
        ax.set_xlabel("next loss")
    canvas.legend(ax, handles, ncols=2, **canvas.ABOVE)
    return canvas.figure_of(ax)


def backtest(
    returns: pd.Series,
    *,
    var: Floats,
    es: Floats,
    level: float,
    baseline: tuple[str, Floats] | None,
    title: str,
    units: Units,
    ax: Axes | None,
) -> Figure:
    """Plot returns over their forecasts, and mark the breaches.

    A `baseline` is the name and the value at risk of another model, to show in the place of `es`.
    """
    if np.isnan(var).all():
        raise ValueError("This series has no forecast to plot. See .reason for why.")
    ax = canvas.axes(ax, size=(10, 4.6))
    times = canvas.times(returns.index)
    values = returns.to_numpy()
    # Each point of a line stands for a group of days, which in a short backtest is one day.
    group_starts = np.arange(0, values.size, math.ceil(values.size / _MOST_DOTS))
    handles = [_draw_returns(ax, times, values, group_starts, units)]

    def draw_losses(
        losses: Floats, label: str, color: str, width: float, zorder: float = 2
    ) -> None:
        largest = np.fmax.reduceat(losses, group_starts)
        (line,) = ax.plot(
            times[group_starts], -largest, label=label, color=color, linewidth=width, zorder=zorder
        )
        handles.append(line)

    draw_losses(var, f"{percent(level)} value at risk", color="C0", width=0.9)
    if baseline is None:
        draw_losses(es, "expected shortfall", color="C9", width=0.5, zorder=1.5)
    else:
        name, baseline_var = baseline
        n_breaches = np.count_nonzero(values < -baseline_var)
        draw_losses(baseline_var, f"{name}: {n_breaches} breaches", color="C1", width=0.7)

    border = _OFF_SCALE * float(np.nanquantile(abs(es), _HIGH_QUANTILE))
    handles.append(_mark_breaches(ax, times, values, var=var, level=level, floor=-border))
    _label_off_scale(ax, times, values, floor=-border, units=units)

    canvas.shorten_dates(ax, times)
    ax.margins(x=0.01)
    limit = 1.06 * border  # with room for the pinned markers
    bottom, top = np.clip(ax.get_ylim(), -limit, limit)
    ax.set_ylim(bottom, top)
    ax.set_ylabel(units.noun)
    units.label_ticks(ax.yaxis)
    ax.set_title(title, loc="left", pad=22, parse_math=False)
    canvas.legend(ax, handles, ncols=4, **canvas.ABOVE)
    return canvas.figure_of(ax)


def _draw_returns(
    ax: Axes, times: pd.Index, values: Floats, group_starts: Indices, units: Units
) -> Artist:
    """Draw a dot for each return, or else a band from each group's lowest to its highest."""
    if group_starts.size == values.size:
        (dots,) = ax.plot(times, values, ".", color="0.6", markersize=2.5, label=units.noun)
        return dots
    low = np.minimum.reduceat(values, group_starts)
    high = np.maximum.reduceat(values, group_starts)
    label = f"{units.noun}s"
    return ax.fill_between(times[group_starts], low, high, color="0.75", linewidth=0, label=label)


def _mark_breaches(
    ax: Axes, times: pd.Index, values: Floats, *, var: Floats, level: float, floor: float
) -> Artist:
    """Mark the losses beyond the value at risk, with any below the floor pinned to it."""
    breached = values < -var
    expected = (1 - level) * np.count_nonzero(~np.isnan(var))
    label = f"{breached.sum()} breaches, {expected:.1f} expected"
    pinned = np.maximum(values[breached], floor)
    (markers,) = ax.plot(times[breached], pinned, "vC3", markersize=4, label=label)
    return markers


def _label_off_scale(
    ax: Axes, times: pd.Index, values: Floats, *, floor: float, units: Units
) -> None:
    """Write the values of the returns that lie below the floor."""
    for day in np.flatnonzero(values < floor)[:_MOST_LABELS].tolist():
        ax.annotate(
            units.short(values[day]),
            xy=(times[day], floor),
            xytext=(5, -2),
            textcoords="offset points",
            color="C3",
            fontsize="small",
        )
