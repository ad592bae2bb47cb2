"""Figures, axes and legends; matplotlib loads with the first of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# The options that put a legend above its axes.
ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "borderaxespad": 0.1,
    "columnspacing": 1.2,
}


def figure(fig: "Figure | None", size: tuple[float, float] | None = None) -> "Figure":
    """Return the caller's figure, or a new one."""
    if fig is not None:
        return fig
    from matplotlib import pyplot  # noqa: PLC0415

    return pyplot.figure(figsize=size, layout="constrained")


def axes(ax: "Axes | None", size: tuple[float, float] | None = None) -> "Axes":
    """Return the caller's axes, or those of a new figure."""
    return figure(None, size).subplots() if ax is None else ax


def figure_of(ax: "Axes") -> Any:
    """Return the whole figure, even from axes in a subfigure."""
    return ax.get_figure(root=True)


def legend(ax: "Axes", handles: Sequence[Any], title: str | None = None, **options: Any) -> None:
    """Add entries to the legend, and print them as they are, with any dollar or underscore."""
    labels = [handle.get_label() for handle in handles]
    if (earlier := ax.get_legend()) is not None:
        handles = [*earlier.legend_handles, *handles]
        labels = [*(text.get_text() for text in earlier.get_texts()), *labels]
        title = "\n".join(filter(None, [earlier.get_title().get_text(), title]))
    style: dict[str, Any] = {
        "frameon": False,
        "fontsize": "small",
        "title_fontsize": "small",
        "alignment": "left",
    }
    box = ax.legend(handles, labels, title=title, **style | options)
    for text in (*box.get_texts(), box.get_title()):
        text.set_parse_math(False)


def frame(ax: "Axes", x: tuple[float, float], y: tuple[float, float], overlay: bool) -> None:
    """Set the limits; an overlay only widens them."""
    if overlay:
        x, y = (
            (min(new[0], old[0]), max(new[1], old[1]))
            for new, old in ((x, ax.get_xlim()), (y, ax.get_ylim()))
        )
    ax.set(xlim=x, ylim=y)


def name_of(data: Any, default: str = "value") -> str:
    """Return a pandas column's name, for an axis."""
    name = data.columns[0] if hasattr(data, "columns") else getattr(data, "name", None)
    return default if name is None or name == "" else str(name)


def times(index: pd.Index) -> Any:
    """Return an index as matplotlib can plot it."""
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index


def shorten_dates(ax: "Axes", times: pd.Index) -> None:
    """Write at each tick only what differs from the last, since whole dates would overprint."""
    from matplotlib.dates import ConciseDateFormatter  # noqa: PLC0415

    if isinstance(times, pd.DatetimeIndex):
        ax.xaxis.set_major_formatter(ConciseDateFormatter(ax.xaxis.get_major_locator(), times.tz))
