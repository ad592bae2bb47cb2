"""Pictures of forecasts and backtests."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nigstats._report import canvas
from nigstats._report.canvas import shorten_dates
from nigstats._types import Floats
from nigstats.risk.units import Units

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RECENT_DAYS = 250
_MOST_BARS = 25
# A longer backtest shows the range of each few days' returns, where dots would only overprint.
_MOST_DOTS = 1500
# Returns beyond this many times the usual largest shortfall are pinned to the border.
_OFF_SCALE = 1.5


def percent(level: float) -> str:
    """Write a confidence level as 97.5%."""
    return f"{100 * level:g}%"


def next_return(
    returns: pd.Series,
    law: Any,
    var: float,
    es: float,
    level: float,
    units: Units,
    ax: "Axes | None",
) -> "Figure":
    """Plot the latest returns, and beside them the density of the next."""
    ax, recent = canvas.axes(ax, size=(9, 4.2)), returns.iloc[-_RECENT_DAYS:]
    times = canvas.times(recent.index)
    ax.vlines(times, 0, recent, color="0.55", linewidth=1.2)
    shorten_dates(ax, times)
    ax.margins(x=0.01)
    ax.set_ylabel(canvas.name_of(returns, units.noun), parse_math=False)
    units.label_ticks(ax.yaxis)
    low, high = min(-1.15 * es, recent.min()), max(law.isf(1 - level), recent.max())
    ax.set_ylim(low - 0.04 * (high - low), high + 0.04 * (high - low))

    side, grid = ax.inset_axes((1.01, 0, 0.2, 1), sharey=ax), np.linspace(*ax.get_ylim(), 400)
    side.fill_betweenx(grid, law.pdf(grid), color="C0", alpha=0.35, linewidth=0)
    side.set(xticks=[], xlim=(0, None))
    side.set_title(f"next {units.noun}'s law", fontsize="small")
    side.tick_params(left=False, labelleft=False)
    for axes in (side, ax):
        handles = [
            axes.axhline(
                -var, color="C1", label=f"next {percent(level)} value at risk: {units.short(var)}"
            ),
            axes.axhline(-es, color="C3", ls="--", label=f"expected shortfall: {units.short(es)}"),
        ]
    canvas.legend(ax, handles, ncols=2, **canvas.ABOVE)
    return canvas.figure_of(ax)


def bar_axes(values: pd.Series, ax: "Axes | None") -> "Axes":
    """Return axes with a labelled row for each value, the first on top."""
    ax = canvas.axes(ax, size=(7, 1.3 + 0.24 * len(values)))
    ax.set_yticks(range(len(values)), list(map(str, values.index)), parse_math=False)
    ax.set_ylim(len(values) - 0.4, -0.6)
    return ax


def riskiest(risk: pd.DataFrame, level: float, ax: "Axes | None") -> "Figure":
    """Plot the series of a panel that have the largest shortfall."""
    top = risk.nlargest(_MOST_BARS, "es")
    ax, places = bar_axes(top["es"], ax), range(len(top))
    handles = [
        ax.barh(places, top["var"], color="C0", zorder=2, label=f"{percent(level)} value at risk"),
        ax.barh(places, top["es"], color="C0", alpha=0.35, label="expected shortfall"),
    ]
    ax.set_xlabel(
        "next loss"
        + (f", for the riskiest {len(top)} of {len(risk)}" if len(top) < len(risk) else "")
    )
    canvas.legend(ax, handles, ncols=2, **canvas.ABOVE)
    return canvas.figure_of(ax)


def backtest(
    returns: pd.Series,
    var: Floats,
    es: Floats,
    level: float,
    baseline: tuple[str, Floats] | None,
    title: str,
    units: Units,
    ax: "Axes | None",
) -> "Figure":
    """Plot returns over their forecasts, and mark the breaches."""
    if np.isnan(var).all():
        raise ValueError("This series has no forecast to plot. See .reason for why.")
    ax, times, values = (
        canvas.axes(ax, size=(10, 4.6)),
        canvas.times(returns.index),
        returns.to_numpy(),
    )
    breached, reach = values < -var, _OFF_SCALE * np.nanquantile(abs(es), 0.999)
    firsts = np.arange(0, values.size, -(-values.size // _MOST_DOTS))
    if firsts.size == values.size:
        handles: list[Any] = ax.plot(
            times, values, ".", color="0.6", markersize=2.5, label=units.noun
        )
    else:
        low, high = (extreme.reduceat(values, firsts) for extreme in (np.minimum, np.maximum))
        handles = [
            ax.fill_between(
                times[firsts], low, high, color="0.75", linewidth=0, label=f"{units.noun}s"
            )
        ]

    def line(losses: Floats, **style: Any) -> list[Any]:
        return ax.plot(times[firsts], -np.fmax.reduceat(losses, firsts), **style)

    handles += line(var, color="C0", linewidth=0.9, label=f"{percent(level)} value at risk")
    if baseline is None:
        handles += line(es, color="C9", linewidth=0.5, zorder=1.5, label="expected shortfall")
    else:
        count = np.sum(values < -baseline[1])
        handles += line(
            baseline[1], color="C1", linewidth=0.7, label=f"{baseline[0]}: {count} breaches"
        )
    counts = (
        f"{breached.sum()} breaches, {(1 - level) * np.count_nonzero(~np.isnan(var)):.1f} expected"
    )
    pinned = np.maximum(values, -reach)
    handles += ax.plot(times[breached], pinned[breached], "vC3", markersize=4, label=counts)
    for day in np.flatnonzero(values < -reach)[:9]:
        ax.annotate(
            units.short(values[day]),
            (times[day], -reach),
            (5, -2),
            textcoords="offset points",
            color="C3",
            fontsize="small",
        )
    shorten_dates(ax, times)
    ax.margins(x=0.01)
    ax.set_ylim(*np.clip(ax.get_ylim(), -1.06 * reach, 1.06 * reach))
    ax.set_ylabel(units.noun)
    units.label_ticks(ax.yaxis)
    ax.set_title(title, loc="left", pad=22, parse_math=False)
    canvas.legend(ax, handles, ncols=4, **canvas.ABOVE)
    return canvas.figure_of(ax)
