"""The picture of rolling fits."""

import numpy as np
import pandas as pd
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._report import canvas
from nigstats._types import Floats

# Near the edge the parameters run off to infinity. The axes leave out this share at each end.
_OFF_AXES = 0.03


def rolling(
    curves: pd.DataFrame,
    on_edge: pd.Series,
    fig: Figure | None,
    *,
    bounds: pd.DataFrame | None = None,
    alpha: float = 0.05,
) -> Figure:
    """Plot each column with its median and any 1 - alpha `bounds`; shade windows on the edge."""
    fig = canvas.figure(fig, size=(8, 8))
    times = canvas.times(curves.index)
    axes = fig.subplots(curves.shape[1], sharex=True)
    for ax, (name, curve) in zip(axes, curves.items(), strict=True):
        (line,) = ax.plot(times, curve, color="C0", linewidth=1, label="estimate")
        median = ax.axhline(curve.median(), color="0.2", ls="--", linewidth=0.8, label="median")
        handles: list[Artist] = [line, median]
        if bounds is not None:
            lower, upper = bounds[name].to_numpy().T
            label = f"{1 - alpha:.0%} interval"
            band = ax.fill_between(times, lower, upper, alpha=0.25, linewidth=0, label=label)
            handles.append(band)
            _zoom_to_bulk(ax, curve, lower, upper)
        if on_edge.any():
            full_height = ax.get_xaxis_transform()
            shade = ax.fill_between(
                times,
                y1=0,
                y2=1,
                where=on_edge,
                transform=full_height,
                color="0.88",
                zorder=0,
                label="on the edge",
            )
            handles.append(shade)
        ax.set_ylabel(name)
        ax.margins(x=0)
    canvas.shorten_dates(axes[-1], times)
    canvas.legend(axes[0], handles, ncols=4, **canvas.ABOVE)
    fig.align_ylabels()
    return fig


def _zoom_to_bulk(ax: Axes, curve: pd.Series, lower: Floats, upper: Floats) -> None:
    """Show all but the extremes of a curve, with some room for its intervals."""
    low, high = curve.quantile([_OFF_AXES, 1 - _OFF_AXES])
    if high > low:
        usual_width = float(np.nanmedian(upper - lower))
        margin = (high - low + usual_width) / 4
        ax.set_ylim(max(low - margin, float(np.nanmin(lower))), high + margin)
