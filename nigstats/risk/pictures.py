"""Pictures of forecasts, backtests, books and rolling fits."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from nigstats._types import Floats
from nigstats.diagnostics import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_RECENT_DAYS = 250
_MOST_BARS = 25
# A longer backtest shows the range of each few days' returns, where dots would only overprint.
_MOST_DOTS = 1500
# Returns beyond this many times the usual largest shortfall are pinned to the border.
_OFF_SCALE = 1.5
# Near the edge the parameters run off to infinity; a plot's range leaves out this share of them.
_OFF_AXES = 0.03
_ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "borderaxespad": 0.1,
    "columnspacing": 1.2,
}


def _percent(level: float) -> str:
    return f"{100 * level:g}%"


def next_return(
    returns: pd.Series, law: Any, var: float, es: float, level: float, ax: "Axes | None"
) -> "Figure":
    """Plot the latest returns, and beside them the density of the next."""
    ax, recent = canvas.axes(ax, size=(9, 4.2)), returns.iloc[-_RECENT_DAYS:]
    times = canvas.times(recent.index)
    ax.vlines(times, 0, recent, color="0.55", linewidth=1.2)
    ax.margins(x=0.01)
    ax.set_ylabel(canvas.name_of(returns, "return"), parse_math=False)
    low, high = min(-1.15 * es, recent.min()), max(law.isf(1 - level), recent.max())
    ax.set_ylim(low - 0.04 * (high - low), high + 0.04 * (high - low))

    side, grid = ax.inset_axes((1.01, 0, 0.2, 1), sharey=ax), np.linspace(*ax.get_ylim(), 400)
    side.fill_betweenx(grid, law.pdf(grid), color="C0", alpha=0.35, linewidth=0)
    side.set(xticks=[], xlim=(0, None))
    side.set_title("next return's law", fontsize="small")
    side.tick_params(left=False, labelleft=False)
    for axes in (side, ax):
        handles = [
            axes.axhline(
                -var, color="C1", label=f"next {_percent(level)} value at risk: {var:.3g}"
            ),
            axes.axhline(-es, color="C3", ls="--", label=f"expected shortfall: {es:.3g}"),
        ]
    canvas.legend(ax, handles, ncols=2, **_ABOVE)
    return canvas.figure_of(ax)


def _bars(values: pd.Series, ax: "Axes | None") -> "Axes":
    ax = canvas.axes(ax, size=(7, 1.3 + 0.24 * len(values)))
    ax.set_yticks(range(len(values)), list(map(str, values.index)), parse_math=False)
    ax.set_ylim(len(values) - 0.4, -0.6)
    return ax


def riskiest(risk: pd.DataFrame, level: float, ax: "Axes | None") -> "Figure":
    """Plot the series of a panel that have the largest shortfall."""
    top = risk.nlargest(_MOST_BARS, "es")
    ax, places = _bars(top["es"], ax), range(len(top))
    handles = [
        ax.barh(places, top["var"], color="C0", zorder=2, label=f"{_percent(level)} value at risk"),
        ax.barh(places, top["es"], color="C0", alpha=0.35, label="expected shortfall"),
    ]
    ax.set_xlabel(
        "next loss"
        + (f", for the riskiest {len(top)} of {len(risk)}" if len(top) < len(risk) else "")
    )
    canvas.legend(ax, handles, ncols=2, **_ABOVE)
    return canvas.figure_of(ax)


def contributions(parts: pd.Series, what: str, level: float, ax: "Axes | None") -> "Figure":
    """Plot what each holding adds to a book's risk; hedges point left."""
    shown = parts.iloc[np.argsort(-parts.abs().to_numpy())[:_MOST_BARS]].sort_values(
        ascending=False
    )
    if rest := len(parts) - len(shown):
        shown = pd.Series([*shown, parts.sum() - shown.sum()], [*shown.index, f"{rest} others"])
    ax, total = _bars(shown, ax), parts.sum()
    bars = ax.barh(range(len(shown)), shown, color=np.where(shown < 0, "C2", "C3"))
    ax.bar_label(bars, [f"{part / total:.0%}" for part in shown], padding=3, fontsize="small")
    ax.axvline(0, color="0.2", linewidth=0.8)
    ax.use_sticky_edges = shown.min() >= 0
    ax.margins(x=0.1)
    style = ",.0f" if abs(total) >= 100 else ".3g"
    ax.xaxis.set_major_formatter(f"{{x:{style}}}")
    ax.set(xlabel="contribution", title=f"Next {_percent(level)} {what}: {total:{style}}")
    return canvas.figure_of(ax)


def backtest(
    returns: pd.Series,
    var: Floats,
    es: Floats,
    level: float,
    baseline: tuple[str, Floats] | None,
    title: str,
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
            times, values, ".", color="0.6", markersize=2.5, label="return"
        )
    else:
        low, high = (extreme.reduceat(values, firsts) for extreme in (np.minimum, np.maximum))
        handles = [
            ax.fill_between(times[firsts], low, high, color="0.75", linewidth=0, label="returns")
        ]

    def line(losses: Floats, **style: Any) -> list[Any]:
        return ax.plot(times[firsts], -np.fmax.reduceat(losses, firsts), **style)

    handles += line(var, color="C0", linewidth=0.9, label=f"{_percent(level)} value at risk")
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
            f"{values[day]:.3g}",
            (times[day], -reach),
            (5, -2),
            textcoords="offset points",
            color="C3",
            fontsize="small",
        )
    ax.margins(x=0.01)
    ax.set_ylim(*np.clip(ax.get_ylim(), -1.06 * reach, 1.06 * reach))
    ax.set_ylabel("return")
    ax.set_title(title, loc="left", pad=22, parse_math=False)
    canvas.legend(ax, handles, ncols=4, **_ABOVE)
    return canvas.figure_of(ax)


def rolling(
    curves: pd.DataFrame,
    edge: pd.Series,
    intervals: pd.DataFrame | None,
    alpha: float,
    fig: "Figure | None",
) -> "Figure":
    """Plot each column with its median and any interval, and shade the windows on the edge."""
    fig, times = canvas.figure(fig, size=(8, 8)), canvas.times(curves.index)
    axes = fig.subplots(curves.shape[1], sharex=True)
    for ax, (name, values) in zip(axes, curves.items(), strict=True):
        handles = [
            *ax.plot(times, values, color="C0", linewidth=1, label="estimate"),
            ax.axhline(values.median(), color="0.2", ls="--", linewidth=0.8, label="median"),
        ]
        if intervals is not None:
            label, (lower, upper) = f"{1 - alpha:.0%} interval", intervals[name].T.to_numpy()
            handles.append(
                ax.fill_between(times, lower, upper, alpha=0.25, linewidth=0, label=label)
            )
            low, high = values.quantile([_OFF_AXES, 1 - _OFF_AXES])
            if high > low:
                margin = (high - low + np.nanmedian(upper - lower)) / 4
                ax.set_ylim(max(low - margin, np.nanmin(lower)), high + margin)
        if edge.any():
            span = {"transform": ax.get_xaxis_transform(), "color": "0.88", "zorder": 0}
            handles.append(ax.fill_between(times, 0, 1, edge, label="on the edge", **span))
        ax.set_ylabel(name)
        ax.margins(x=0)
    canvas.legend(axes[0], handles, ncols=4, **_ABOVE)
    fig.align_ylabels()
    return fig
