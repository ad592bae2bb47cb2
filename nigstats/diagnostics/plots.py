"""Pictures of a fit. Each takes `ax`, returns the figure and never calls `show`."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from nigstats._data import arrays, checks
from nigstats._report import canvas
from nigstats._types import Floats
from nigstats.diagnostics.ordered import Ordered

# Longer samples are thinned in the middle, where their points would only overprint.
_MOST_POINTS = 4000
# From this many points on, the markers are smaller.
_MANY_POINTS = 300
_BAND_COVERAGE = 0.95
_BAND_POINTS = 300
# A linear axis shows nothing of tails this thin, so they are cut if less than the second share of
# the range is then left.
_LINEAR_TAIL = 0.002
_WORTH_CUTTING = 0.7
_MOST_BINS = 10_000
_CURVE_POINTS = 300
_CURVE_POINTS_PER_BIN = 8
# The room beyond each end of a range, as a share of it.
_MARGIN = 0.06
_LINE_STYLES = ("-", "--", "-.", ":")
_PANELS = ("Density", "Density, log scale", "PP plot, as deviations", "QQ plot")
# Marks one line of each subject on the axes, so that an overlay can take the next colour.
_SUBJECT_ID = "subject"


class Subject(NamedTuple):
    """What is plotted: a sample, the frozen laws that it should follow, and the variable's name.

    A `label` or a `color` tells it from others on the same axes.
    """

    sample: Ordered
    laws: Mapping[Any, Any]
    name: str
    label: str | None = None
    color: str | None = None

    def color_on(self, ax: Axes) -> str | None:
        """Return the one colour of an overlay's data and law, or None for the plain look."""
        if self.color is None and self.label is not None:
            earlier = [line for line in ax.lines if line.get_gid() == _SUBJECT_ID]
            return f"C{len(earlier)}"
        return self.color

    def legend_entry(self, what: object) -> str:
        """Return a text for the legend, after any label."""
        return str(what) if self.label is None else f"{self.label}: {what}"


def plot_fits(
    data: ArrayLike,
    laws: Mapping[Any, Any],
    ax: Axes | None = None,
    log: bool = False,
    *,
    bins: int | ArrayLike | None = None,
    label: str | None = None,
    color: str | None = None,
) -> Figure:
    """Lay densities over one histogram.

    Parameters
    ----------
    data : array_like
        One sample.
    laws : mapping
        Frozen distributions, this package's or scipy's, by their names in the legend.
    ax : Axes, optional
        Where to draw; a new figure by default.
    log : bool
        Whether the density's axis is logarithmic, which shows the tails.
    bins : int or array_like, optional
        A number of equal bins, or their edges. By default they widen in the tails.
    label, color : str, optional
        The sample's name and colour, to tell it from others on the same axes.

    Returns
    -------
    Figure
        Values too far out to share the axes with the rest are counted in the legend.
    """
    if not isinstance(laws, Mapping) or not all(hasattr(law, "pdf") for law in laws.values()):
        raise ValueError("laws must map names to frozen distributions: {'NIG': results.dist}.")
    sample = Ordered.of(arrays.observations(data))
    subject = Subject(sample, laws, canvas.name_of(data), label, color)
    return density(subject, ax, log, bins)


def panels(subject: Subject, fig: Figure | None, bins: int | ArrayLike | None) -> Figure:
    """Draw the density on both scales, and the PP and QQ plots, of one law."""
    fig = canvas.figure(fig, size=(9, 7))
    is_overlay = tuple(ax.get_title() for ax in fig.axes) == _PANELS
    axes = fig.axes if is_overlay else list(fig.subplots(2, 2).flat)
    density(subject, axes[0], log=False, bins=bins)
    density(subject, axes[1], log=True, bins=bins)
    pp(subject, axes[2])
    qq(subject, axes[3])
    for ax, title in zip(axes, _PANELS, strict=True):
        ax.set_title(title)
    return fig


def density(subject: Subject, ax: Axes | None, log: bool, bins: int | ArrayLike | None) -> Figure:
    """Lay the laws' densities over the sample's histogram."""
    sample = subject.sample
    edges = _edges(sample, log, bins)
    counts = sample.between(edges)
    if not counts.any():
        raise ValueError("No value lies within the bins. Check their units.")
    heights = counts / np.diff(edges) / sample.size

    ax = canvas.axes(ax)
    is_overlay = ax.has_data()
    color = subject.color_on(ax)
    fill = {"color": "0.82"} if color is None else {"color": color, "alpha": 0.25}
    bars = ax.stairs(heights, edges, fill=True, label=subject.legend_entry("data"), **fill)

    grid = _curve_grid(edges)
    tallest_bar = heights.max()
    top = tallest_bar
    lines = []
    for (name, law), style in zip(subject.laws.items(), cycle(_LINE_STYLES)):
        curve = law.pdf(grid)
        lines += ax.plot(grid, curve, style, lw=1.6, color=color, label=subject.legend_entry(name))
        top = max(top, min(curve.max(), 2 * tallest_bar))  # a spike must not flatten the bars
    if lines:
        lines[0].set_gid(_SUBJECT_ID)

    if log and ax.get_yscale() != "log":
        ax.set_yscale("log")
    shortest_bar = heights[heights > 0].min()
    y_limits = (shortest_bar / 8, 4 * top) if log else (0, 1.12 * top)
    canvas.set_limits(ax, (grid[0], grid[-1]), y_limits, only_widen=is_overlay)
    ax.set_ylabel("density")
    ax.set_xlabel(subject.name, parse_math=False)
    n_hidden = int(sample.size - counts.sum())
    canvas.legend(ax, [bars, *lines], title=_hidden_note(subject, n_hidden))
    return canvas.figure_of(ax)


def _edges(sample: Ordered, log: bool, bins: int | ArrayLike | None) -> Floats:
    """Return the edges of the histogram's bins."""
    if bins is not None and np.ndim(bins):
        edges = checks.finite(bins, "bins")
        if edges.ndim != 1 or edges.size < 2 or (np.diff(edges) <= 0).any():
            raise ValueError("bins must be a number, or at least two edges in rising order.")
        return edges
    if sample.values[0] == sample.values[-1]:
        raise ValueError("The data are constant, so have no histogram. Check the column.")

    low, high = sample.range_without_outliers()
    if not log:
        in_tail = int(_LINEAR_TAIL * sample.size)
        cut_low, cut_high = np.clip(sample.at([1 + in_tail, sample.size - in_tail]), low, high)
        if 0 < cut_high - cut_low < _WORTH_CUTTING * (high - low):
            low, high = cut_low, cut_high
    if bins is None:
        return sample.edges(low, high)
    n_bins = checks.count(bins, "bins", most=_MOST_BINS)
    return np.linspace(low, high, n_bins + 1)


def _curve_grid(edges: Floats) -> Floats:
    """Return where to draw the densities: evenly, and more closely where the bins are narrow."""
    low, high = _with_margins(edges[0], edges[-1])
    fractional_bins = np.arange(0, edges.size - 1, 1 / _CURVE_POINTS_PER_BIN)
    within_bins = np.interp(fractional_bins, np.arange(edges.size), edges)
    return np.union1d(np.linspace(low, high, _CURVE_POINTS), within_bins)


def _hidden_note(subject: Subject, n_hidden: int) -> str | None:
    if not n_hidden:
        return None
    noun = "value" if n_hidden == 1 else "values"
    return subject.legend_entry(f"{n_hidden} {noun} not shown")


def pp(subject: Subject, ax: Axes | None) -> Figure:
    """Plot each value's fitted probability less its share of the sample."""
    (law,) = subject.laws.values()
    sample = subject.sample
    ranks = _thinned_ranks(sample.size, _MOST_POINTS)
    positions = _plotting_positions(ranks, sample.size)
    deviations = law.cdf(sample.at(ranks)) - positions
    band = _uniform_band(sample.size)
    band[1:] -= band[0]  # its bounds become deviations too

    ax = canvas.axes(ax)
    handles = _draw_with_band(subject, ax, positions, deviations, band, ideal=np.zeros(2))
    ax.set(xlim=(0, 1), xlabel="sample probability", ylabel="fitted less sample probability")
    ax.margins(y=0.25)
    canvas.legend(ax, handles, loc="upper left", ncols=2, columnspacing=1)
    return canvas.figure_of(ax)


def qq(subject: Subject, ax: Axes | None) -> Figure:
    """Plot the sorted values against the fitted quantiles; outliers are pinned to the border."""
    (law,) = subject.laws.values()
    sample = subject.sample
    ranks = _thinned_ranks(sample.size, _MOST_POINTS)
    values = sample.at(ranks)
    fitted = law.ppf(_plotting_positions(ranks, sample.size))
    band = law.ppf(_uniform_band(sample.size))
    low, high = sample.range_without_outliers()
    is_shown = (values >= low) & (values <= high)

    ax = canvas.axes(ax)
    is_overlay = ax.has_data()
    outlier_color = subject.color_on(ax) or "C3"
    diagonal = band[0, [0, -1]]
    handles = _draw_with_band(subject, ax, fitted[is_shown], values[is_shown], band, diagonal)

    # The outliers' quantiles may widen the x axis by its own width on either side, at most.
    left, right = fitted[is_shown][[0, -1]]
    x_low, x_high = np.clip(fitted[[0, -1]], 2 * left - right, 2 * right - left)
    y_limits = _with_margins(min(low, left), max(high, right))
    canvas.set_limits(ax, _with_margins(x_low, x_high), y_limits, only_widen=is_overlay)

    pinned = np.clip(fitted, x_low, x_high)
    if values[0] < low:
        label = _outlier_note(subject, int(sample.below(low)), extreme=values[0])
        handles += _pin(ax, pinned[values < low], label, outlier_color, at_top=False)
    if values[-1] > high:
        label = _outlier_note(subject, int(sample.size - sample.up_to(high)), extreme=values[-1])
        handles += _pin(ax, pinned[values > high], label, outlier_color, at_top=True)

    ax.set_xlabel("fitted quantile")
    ax.set_ylabel(f"quantile of {subject.name}", parse_math=False)
    canvas.legend(ax, handles, loc="upper left")
    return canvas.figure_of(ax)


def _outlier_note(subject: Subject, count: int, extreme: float) -> str:
    if count == 1:
        return subject.legend_entry(f"off the scale: {extreme:.3g}")
    return subject.legend_entry(f"{count} off the scale, to {extreme:.3g}")


def _pin(ax: Axes, x: Floats, label: str, color: str, *, at_top: bool) -> Sequence[Artist]:
    """Draw arrowheads on the top or the bottom border."""
    height, marker = (1, "^") if at_top else (0, "v")
    return ax.plot(
        x,
        np.full(x.size, height),
        marker,
        color=color,
        label=label,
        transform=ax.get_xaxis_transform(),
        clip_on=False,
        zorder=5,
    )


def _thinned_ranks(size: int, most: int) -> Floats:
    """Return at most about `most` ranks from 1 to size, ever denser towards both ends."""
    if size <= most:
        return np.arange(1.0, size + 1)
    lowest = np.geomspace(1, size / 2, most // 4)
    highest = size + 1 - lowest
    even = np.linspace(1, size, most // 2)
    return np.unique(np.rint(np.hstack([lowest, highest, even])))


def _plotting_positions(ranks: Floats, size: int) -> Floats:
    """Return the medians of uniform order statistics, nearly."""
    return (ranks - 1 / 3) / (size + 1 / 3)


def _uniform_band(size: int) -> Floats:
    """Return three rows: plotting positions, and the bounds of their uniform order statistics."""
    ranks = _thinned_ranks(size, _BAND_POINTS)
    lower = special.betaincinv(ranks, size + 1 - ranks, (1 - _BAND_COVERAGE) / 2)
    upper = special.betaincinv(ranks, size + 1 - ranks, (1 + _BAND_COVERAGE) / 2)
    return np.vstack([_plotting_positions(ranks, size), lower, upper])


def _draw_with_band(
    subject: Subject, ax: Axes, x: Floats, y: Floats, band: Floats, ideal: Floats
) -> list[Artist]:
    """Draw points, their band, and the line of a perfect fit, whose end heights are `ideal`."""
    color = subject.color_on(ax)
    law_color = color or "C0"
    band_x, lower, upper = band
    label = subject.legend_entry(f"{_BAND_COVERAGE:.0%} pointwise band")
    shade = ax.fill_between(
        band_x, lower, upper, color=law_color, alpha=0.2, linewidth=0, label=label
    )
    ax.plot(band_x[[0, -1]], ideal, color=law_color, linewidth=1, gid=_SUBJECT_ID)
    (points,) = ax.plot(
        x,
        y,
        "o",
        color=color or "0.15",
        label=subject.legend_entry("data"),
        markersize=3.5 if x.size < _MANY_POINTS else 2.7,
        markeredgewidth=0,
    )
    return [points, shade]


def _with_margins(low: float, high: float) -> tuple[float, float]:
    margin = _MARGIN * (high - low)
    return low - margin, high + margin
