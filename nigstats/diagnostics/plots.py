"""Pictures of a fit. Each takes `ax`, returns the figure and never calls `show`."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats._data import arrays, checks
from nigstats._report import canvas
from nigstats._types import Floats
from nigstats.diagnostics.ordered import Ordered

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Longer samples are thinned in the middle, where their points would only overprint.
_MOST_POINTS = 4000
_BAND = 0.95
_BAND_POINTS = 300
# A linear axis shows nothing of tails this thin, so they are cut if that frees much room.
_LINEAR_TAIL = 0.002
_MOST_BINS = 10_000
_PANELS = ("Density", "Density, log scale", "PP plot, as deviations", "QQ plot")


class Subject(NamedTuple):
    """A sample, the frozen laws that it should follow, and how to call and colour them."""

    sample: Ordered
    laws: Mapping[Any, Any]
    name: str
    label: str | None = None
    color: str | None = None

    def colour(self, ax: "Axes") -> str | None:
        """Return the one colour of an overlay's data and law, or None for the plain look."""
        if self.color is None and self.label is not None:
            return f"C{sum(line.get_gid() == 'subject' for line in ax.lines)}"
        return self.color

    def called(self, what: object) -> str:
        """Return a legend's entry."""
        return str(what) if self.label is None else f"{self.label}: {what}"


def plot_fits(
    data: ArrayLike,
    laws: Mapping[Any, Any],
    ax: "Axes | None" = None,
    log: bool = False,
    *,
    bins: int | ArrayLike | None = None,
    label: str | None = None,
    color: str | None = None,
) -> "Figure":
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
    return density(Subject(sample, laws, canvas.name_of(data), label, color), ax, log, bins)


def _edges(sample: Ordered, log: bool, bins: int | ArrayLike | None) -> Floats:
    if bins is not None and np.ndim(bins):
        edges = checks.finite(bins, "bins")
        if edges.ndim != 1 or edges.size < 2 or (np.diff(edges) <= 0).any():
            raise ValueError("bins must be a number, or at least two edges in rising order.")
        return edges
    if sample.values[0] == sample.values[-1]:
        raise ValueError("The data are constant, so have no histogram. Check the column.")
    low, high = sample.tame_range()
    if not log:
        skip = int(_LINEAR_TAIL * sample.size)
        inner = np.clip(sample.at([1 + skip, sample.size - skip]), low, high)
        low, high = inner if 0 < inner[1] - inner[0] < 0.7 * (high - low) else (low, high)
    if bins is None:
        return sample.edges(low, high)
    return np.linspace(low, high, checks.count(bins, "bins", most=_MOST_BINS) + 1)


def density(
    subject: Subject, ax: "Axes | None", log: bool, bins: int | ArrayLike | None
) -> "Figure":
    """See `plot_fits`."""
    sample, edges = subject.sample, _edges(subject.sample, log, bins)
    counts, (low, high) = sample.between(edges), edges[[0, -1]]
    if not counts.any():
        raise ValueError("No value lies within the bins. Check their units.")
    heights, hidden = counts / np.diff(edges) / sample.size, int(sample.size - counts.sum())

    ax = canvas.axes(ax)
    colour, overlay = subject.colour(ax), ax.has_data()
    note = subject.called(f"{hidden} value{'s' * (hidden > 1)} not shown") if hidden else None
    fill = {"color": "0.82"} if colour is None else {"color": colour, "alpha": 0.25}
    handles: list[Any] = [
        ax.stairs(heights, edges, fill=True, label=subject.called("data"), **fill)
    ]
    margin = 0.06 * (high - low)
    grid = np.union1d(
        np.linspace(low - margin, high + margin, 300),
        np.interp(np.arange(0, edges.size - 1, 0.125), np.arange(edges.size), edges),
    )
    peaks = [heights.max()]
    for (name, law), style in zip(subject.laws.items(), cycle(["-", "--", "-.", ":"])):
        curve = law.pdf(grid)
        handles += ax.plot(grid, curve, style, lw=1.6, color=colour, label=subject.called(name))
        peaks.append(min(curve.max(), 2 * peaks[0]))
    if subject.laws:
        handles[1].set_gid("subject")
    span = (heights[heights > 0].min() / 8, 4 * max(peaks)) if log else (0, 1.12 * max(peaks))
    if log and ax.get_yscale() != "log":
        ax.set_yscale("log")
    canvas.frame(ax, (grid[0], grid[-1]), span, overlay)
    ax.set_ylabel("density")
    ax.set_xlabel(subject.name, parse_math=False)
    canvas.legend(ax, handles, title=note)
    return canvas.figure_of(ax)


def _ranks(size: int, most: int) -> Floats:
    """Return at most about `most` ranks from 1 to size, ever denser towards both ends."""
    if size <= most:
        return np.arange(1.0, size + 1)
    ends = np.geomspace(1, size / 2, most // 4)
    return np.unique(np.rint(np.hstack([ends, size + 1 - ends, np.linspace(1, size, most // 2)])))


def _positions(ranks: Floats, size: int) -> Floats:
    """Return the medians of uniform order statistics, nearly."""
    return (ranks - 1 / 3) / (size + 1 / 3)


def _band(size: int) -> Floats:
    """Return positions, and the bounds within which a uniform order statistic should fall."""
    ranks = _ranks(size, _BAND_POINTS)
    bounds = special.betaincinv(ranks, size + 1 - ranks, [[(1 - _BAND) / 2], [(1 + _BAND) / 2]])
    return np.vstack([_positions(ranks, size), bounds])


def _with_band(
    subject: Subject, ax: "Axes", points: tuple[Floats, Floats], band: Floats, ideal: Floats
) -> list[Any]:
    colour, text = subject.colour(ax), subject.called(f"{_BAND:.0%} pointwise band")
    shade = ax.fill_between(*band, color=colour or "C0", alpha=0.2, linewidth=0, label=text)
    ax.plot(band[0, [0, -1]], ideal, color=colour or "C0", linewidth=1, gid="subject")
    style: dict[str, Any] = {
        "markersize": 3.5 if points[0].size < 300 else 2.7,
        "markeredgewidth": 0,
    }
    return [
        *ax.plot(*points, "o", color=colour or "0.15", label=subject.called("data"), **style),
        shade,
    ]


def pp(subject: Subject, ax: "Axes | None") -> "Figure":
    """Plot each value's fitted probability less its share of the sample."""
    (law,), sample, ax = subject.laws.values(), subject.sample, canvas.axes(ax)
    ranks, band = _ranks(sample.size, _MOST_POINTS), _band(sample.size)
    shares = _positions(ranks, sample.size)
    band[1:] -= band[0]
    handles = _with_band(
        subject, ax, (shares, law.cdf(sample.at(ranks)) - shares), band, np.zeros(2)
    )
    ax.set(xlim=(0, 1), xlabel="sample probability", ylabel="fitted less sample probability")
    ax.margins(y=0.25)
    canvas.legend(ax, handles, loc="upper left", ncols=2, columnspacing=1)
    return canvas.figure_of(ax)


def qq(subject: Subject, ax: "Axes | None") -> "Figure":
    """Plot the sorted values against the fitted quantiles; wild ones are pinned to the border."""
    (law,), sample, ax = subject.laws.values(), subject.sample, canvas.axes(ax)
    ranks, (low, high) = _ranks(sample.size, _MOST_POINTS), sample.tame_range()
    fitted, values = law.ppf(_positions(ranks, sample.size)), sample.at(ranks)
    tame, band = (values >= low) & (values <= high), law.ppf(_band(sample.size))
    colour, overlay = subject.colour(ax) or "C3", ax.has_data()
    handles = _with_band(subject, ax, (fitted[tame], values[tame]), band, band[0, [0, -1]])

    left, right = fitted[tame][[0, -1]]
    reach = np.clip(fitted[[0, -1]], 2 * left - right, 2 * right - left)
    canvas.frame(ax, _padded(*reach), _padded(min(low, left), max(high, right)), overlay)
    for wild, height, marker, extreme in (
        (values < low, 0, "v", values[0]),
        (values > high, 1, "^", values[-1]),
    ):
        if wild.any():
            count = int(
                sample.below(low)
                if not height
                else sample.size - sample.below(np.nextafter(high, np.inf))
            )
            text = (
                f"off the scale: {extreme:.3g}"
                if count == 1
                else f"{count} off the scale, to {extreme:.3g}"
            )
            places = np.clip(fitted[wild], *reach), np.full(wild.sum(), height)
            style: dict[str, Any] = {
                "transform": ax.get_xaxis_transform(),
                "clip_on": False,
                "zorder": 5,
            }
            handles += ax.plot(*places, marker, color=colour, label=subject.called(text), **style)
    ax.set_xlabel("fitted quantile")
    ax.set_ylabel(f"quantile of {subject.name}", parse_math=False)
    canvas.legend(ax, handles, loc="upper left")
    return canvas.figure_of(ax)


def _padded(low: float, high: float) -> tuple[float, float]:
    return low - 0.06 * (high - low), high + 0.06 * (high - low)


def panels(subject: Subject, fig: "Figure | None", bins: int | ArrayLike | None) -> "Figure":
    """Draw the density on both scales, and the PP and QQ plots, of one law."""
    fig = canvas.figure(fig, size=(9, 7))
    again = tuple(ax.get_title() for ax in fig.axes) == _PANELS
    axes = fig.axes if again else list(fig.subplots(2, 2).flat)
    density(subject, axes[0], False, bins)
    density(subject, axes[1], True, bins)
    pp(subject, axes[2])
    qq(subject, axes[3])
    for ax, title in zip(axes, _PANELS, strict=True):
        ax.set_title(title)
    return fig
