"""Figures, axes and legends; matplotlib loads with the first of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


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


def legend(ax: "Axes", handles: Sequence[Any], **options: Any) -> None:
    """Add a legend that prints labels as they are, with any dollar or leading underscore."""
    labels = [handle.get_label() for handle in handles]
    style: dict[str, Any] = {
        "frameon": False,
        "fontsize": "small",
        "title_fontsize": "small",
        "alignment": "left",
    }
    for text in ax.legend(handles, labels, **style | options).get_texts():
        text.set_parse_math(False)


def name_of(data: Any) -> str:
    """Return a pandas column's name, for an axis."""
    name = data.columns[0] if isinstance(data, pd.DataFrame) else getattr(data, "name", None)
    return "value" if name is None else str(name)


def times(index: pd.Index) -> Any:
    """Return an index as matplotlib can plot it."""
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
