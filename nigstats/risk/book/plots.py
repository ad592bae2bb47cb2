"""The picture of a book's contributions."""

from collections.abc import Callable

import numpy as np
import pandas as pd
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._report import canvas
from nigstats.risk import plots
from nigstats.risk.units import MONEY

_MOST_BARS = 25


def split_largest(parts: pd.Series, count: int) -> tuple[pd.Series, pd.Series]:
    """Split contributions into the largest of either sign, in falling order, and the rest."""
    order = np.argsort(-parts.abs().to_numpy(), kind="stable")
    largest = parts.iloc[order[:count]]
    rest = parts.iloc[order[count:]]
    return largest.sort_values(ascending=False), rest


def contributions(parts: pd.Series, title: str, ax: Axes | None) -> Figure:
    """Plot what the largest holdings add to a book's risk; hedges point left."""
    shown, rest = split_largest(parts, _MOST_BARS)
    total = parts.sum()

    def describe(part: float) -> str:
        if total <= 0:  # shares of a gain would read as their opposites
            return MONEY.short(part)
        style = "z.0%" if rest.empty else "z.1%"
        return f"{MONEY.short(part)} ({part / total:{style}})"

    ax = plots.bar_axes(shown, ax)
    colors = np.where(shown < 0, "C0", "C3")
    bars = ax.barh(range(len(shown)), shown, color=colors)
    ax.bar_label(bars, [describe(part) for part in shown], padding=3, fontsize="small")
    ax.axvline(0, color="0.2", linewidth=0.8)
    ax.use_sticky_edges = shown.min() >= 0
    ax.margins(x=0.3)
    MONEY.label_ticks(ax.xaxis)
    ax.set_title(f"{title}: {MONEY.short(total)}")

    # One bar for all the others would dwarf those that are shown.
    label = "contribution, in money"
    if not rest.empty:
        label += f", of the largest {len(shown)} of {len(parts)} holdings"
        label += f"\n{_sums_of_rest(rest, describe)}"
    ax.set_xlabel(label)
    return canvas.figure_of(ax)


def _sums_of_rest(rest: pd.Series, describe: Callable[[float], str]) -> str:
    groups = {"other holdings": rest[rest > 0], "other hedges": rest[rest < 0]}
    sums = [
        f"{name} ({len(group)}): {describe(group.sum())}"
        for name, group in groups.items()
        if not group.empty
    ]
    return "; ".join(sums) if sums else "the others add nothing"
