"""The picture of rolling fits."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from nigstats._report import canvas
from nigstats._report.canvas import shorten_dates

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Near the edge the parameters run off to infinity; a plot's range leaves out this share of them.
_OFF_AXES = 0.03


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
    shorten_dates(axes[-1], times)
    canvas.legend(axes[0], handles, ncols=4, **canvas.ABOVE)
    fig.align_ylabels()
    return fig
