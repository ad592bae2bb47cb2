"""Figures, axes and legends; matplotlib loads with the first of them."""

from collections.abc import Sequence
from typing import Any, cast

import pandas as pd
lazy from matplotlib import pyplot
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.container import Container
lazy from matplotlib.dates import ConciseDateFormatter
lazy from matplotlib.figure import Figure

# The options that put a legend above its axes.
ABOVE: dict[str, Any] = {
    "loc": "lower left",
    "bbox_to_anchor": (0, 1),
    "borderaxespad": 0.1,
    "columnspacing": 1.2,
}
_LEGEND_STYLE: dict[str, Any] = {
    "frameon": False,
    "fontsize": "small",
    "title_fontsize": "small",
    "alignment": "left",
}


def figure(fig: Figure | None, size: tuple[float, float] | None = None) -> Figure:
    """Return the caller's figure, or a new one."""
    if fig is not None:
        return fig
    return pyplot.figure(figsize=size, layout="constrained")


def axes(ax: Axes | None, size: tuple[float, float] | None = None) -> Axes:
    """Return the caller's axes, or those of a new figure."""
    return figure(None, size).subplots() if ax is None else ax


def figure_of(ax: Axes) -> Figure:
    """Return the whole figure, even from axes in a subfigure."""
    return cast("Figure", ax.get_figure(root=True))


def legend(
    ax: Axes, handles: Sequence[Artist | Container], title: str | None = None, **options: Any
) -> None:
    """Add entries to the legend, and print them as they are, with any dollar or underscore."""
    labels = [str(handle.get_label()) for handle in handles]
    earlier = ax.get_legend()
    if earlier is not None:
        handles = [*cast("list[Artist]", earlier.legend_handles), *handles]
        labels = [text.get_text() for text in earlier.get_texts()] + labels
        titles = (earlier.get_title().get_text(), title)
        title = "\n".join(text for text in titles if text)
    box = ax.legend(handles, labels, title=title, **(_LEGEND_STYLE | options))
    for text in (*box.get_texts(), box.get_title()):
        text.set_parse_math(False)


def set_limits(
    ax: Axes, x: tuple[float, float], y: tuple[float, float], *, only_widen: bool
) -> None:
    """Set the limits of both axes; an overlay should only widen them."""
    if only_widen:
        x = _spanning(x, ax.get_xlim())
        y = _spanning(y, ax.get_ylim())
    ax.set(xlim=x, ylim=y)


def _spanning(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    return min(first[0], second[0]), max(first[1], second[1])


def name_of(data: object, default: str = "value") -> str:
    """Return the name of a series, or of a frame's first column, for an axis."""
    name = data.columns[0] if hasattr(data, "columns") else getattr(data, "name", None)
    if name is None or name == "":
        return default
    return str(name)


def times(index: pd.Index) -> pd.Index:
    """Return an index as matplotlib can plot it."""
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index


def shorten_dates(ax: Axes, times: pd.Index) -> None:
    """Write at each tick only what differs from the last, since whole dates would overprint."""
    if isinstance(times, pd.DatetimeIndex):
        locator = ax.xaxis.get_major_locator()
        ax.xaxis.set_major_formatter(ConciseDateFormatter(locator, times.tz))
