"""The picture of a book's contributions."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nigstats._report import canvas
from nigstats.risk import plots
from nigstats.risk.units import MONEY

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_BARS = 25


def largest(parts: pd.Series, count: int) -> tuple[pd.Series, pd.Series]:
    """Split contributions into the largest of either sign, in falling order, and the rest."""
    order = np.argsort(-parts.abs().to_numpy(), kind="stable")
    return parts.iloc[order[:count]].sort_values(ascending=False), parts.iloc[order[count:]]


def contributions(parts: pd.Series, title: str, ax: "Axes | None") -> "Figure":
    """Plot what the largest holdings add to a book's risk; hedges point left."""
    shown, rest = largest(parts, _MOST_BARS)
    total = parts.sum()

    def described(part: float) -> str:
        if total <= 0:  # shares of a gain would read as their opposites
            return MONEY.short(part)
        style = "z.0%" if rest.empty else "z.1%"
        return f"{MONEY.short(part)} ({part / total:{style}})"

    ax = plots.bar_axes(shown, ax)
    bars = ax.barh(range(len(shown)), shown, color=np.where(shown < 0, "C0", "C3"))
    ax.bar_label(bars, list(map(described, shown)), padding=3, fontsize="small")
    ax.axvline(0, color="0.2", linewidth=0.8)
    ax.use_sticky_edges = shown.min() >= 0
    ax.margins(x=0.3)
    MONEY.label_ticks(ax.xaxis)
    ax.set_title(f"{title}: {MONEY.short(total)}")

    # One bar for all the others would dwarf those that are shown.
    label = "contribution, in money"
    if not rest.empty:
        groups = {"other holdings": rest[rest > 0], "other hedges": rest[rest < 0]}
        others = [
            f"{kind} ({len(group)}): {described(group.sum())}"
            for kind, group in groups.items()
            if len(group)
        ]
        label += f", of the largest {len(shown)} of {len(parts)} holdings"
        label += f"\n{'; '.join(others) or 'the others add nothing'}"
    ax.set_xlabel(label)
    return canvas.figure_of(ax)
