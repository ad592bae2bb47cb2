"""Pictures of a fit. Each takes `ax`, returns the figure and never calls `show`."""

from collections.abc import Mapping
from itertools import cycle
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats import _inputs
from nigstats._core.blocks import Floats, Indices
from nigstats.diagnostics import canvas

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# Longer samples are thinned in the middle, where their points would only overprint.
_MOST_POINTS = 4000
_BAND = 0.95
_BAND_POINTS = 300
# A linear axis shows nothing of tails this thin, so they are cut if that frees much room.
_LINEAR_TAIL = 0.002
_MOST_BINS = 150
_FEWEST_IN_BIN = 3


def _tame_range(ordered: Floats) -> tuple[float, float]:
    """Return the range without wild values, which would squeeze the rest into a line."""
    skip = min(max(ordered.size // 100, 2), (ordered.size - 1) // 4)
    low, high = ordered[skip], ordered[-1 - skip]
    tame = ordered[(ordered >= low - 2 * (high - low)) & (ordered <= high + 2 * (high - low))]
    return (tame[0], tame[-1]) if high > low else (ordered[0], ordered[-1])


def _edges(ordered: Floats, low: float, high: float) -> Floats:
    """Return bins of Freedman and Diaconis's width at the median, widening in the tails."""
    left, centre, right = np.quantile(ordered, [0.25, 0.5, 0.75])
    spread = 1.5 * (right - left) or (high - low) / 4
    ends = np.arcsinh((np.array([low, high]) - centre) / spread)
    count = int(np.clip(np.ceil(np.ptp(ends) * ordered.size ** (1 / 3)), 1, _MOST_BINS))
    edges = centre + spread * np.sinh(np.linspace(ends[0], ends[1], count + 1))
    edges[[0, -1]] = low, high
    # Merge sparse bins, from each end inwards: on a log axis, single values would mislead.
    below = np.searchsorted(ordered, edges)
    below[-1] = np.searchsorted(ordered, high, side="right")
    middle = int(np.searchsorted(edges, centre).clip(0, count))
    kept = [0, count]
    for end, inwards in ((0, range(1, middle)), (count, range(count - 1, middle - 1, -1))):
        reached = below[end]
        for edge in inwards:
            if abs(below[edge] - reached) >= max(_FEWEST_IN_BIN, ordered.size**0.25):
                kept.append(edge)
                reached = below[edge]
    return edges[np.unique(kept)]


def plot_fits(
    data: ArrayLike, laws: Mapping[Any, Any], ax: "Axes | None" = None, log: bool = False
) -> "Figure":
    """Lay densities over one histogram, whose bins widen in the tails.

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

    Returns
    -------
    Figure
        Values too far out to share the axes with the rest are counted in a note.
    """
    if not isinstance(laws, Mapping) or not all(hasattr(law, "pdf") for law in laws.values()):
        raise ValueError("laws must map names to frozen distributions: {'NIG': results.dist}.")
    return density(_inputs.observations(data), laws, canvas.name_of(data), ax, log)


def density(
    values: Floats, laws: Mapping[Any, Any], name: str, ax: "Axes | None", log: bool
) -> "Figure":
    """See `plot_fits`."""
    ordered = np.sort(values)
    if ordered[0] == ordered[-1]:
        raise ValueError("The data are constant, so have no histogram. Check the column.")
    low, high = _tame_range(ordered)
    if not log:
        skip = int(_LINEAR_TAIL * ordered.size)
        inner = max(low, ordered[skip]), min(high, ordered[-1 - skip])
        low, high = inner if 0 < inner[1] - inner[0] < 0.7 * (high - low) else (low, high)
    edges = _edges(ordered, low, high)
    heights = np.histogram(ordered, edges)[0] / np.diff(edges) / ordered.size

    ax = canvas.axes(ax)
    handles: list[Any] = [ax.stairs(heights, edges, fill=True, color="0.82", label="data")]
    margin = 0.06 * (high - low)
    grid = np.union1d(
        np.linspace(low - margin, high + margin, 300),
        np.interp(np.arange(0, edges.size - 1, 0.125), np.arange(edges.size), edges),
    )
    peaks = [heights.max()]
    for (label, law), style in zip(laws.items(), cycle(["-", "--", "-.", ":"])):
        curve = law.pdf(grid)
        handles += ax.plot(grid, curve, style, linewidth=1.6, label=str(label))
        peaks.append(min(curve.max(), 2 * peaks[0]))
    if log:
        ax.set(yscale="log", ylim=(heights[heights > 0].min() / 8, 4 * max(peaks)))
    else:
        ax.set_ylim(0, 1.12 * max(peaks))
    ax.set(xlim=grid[[0, -1]], ylabel="density")
    ax.set_xlabel(name, parse_math=False)
    canvas.legend(ax, handles, title=_beyond(ordered, low, high))
    return canvas.figure_of(ax)


def _beyond(ordered: Floats, low: float, high: float) -> str | None:
    hidden = ordered[(ordered < low) | (ordered > high)]
    if hidden.size == 1:
        return f"1 value not shown: {hidden[0]:.3g}"
    return f"{hidden.size} values not shown" if hidden.size else None


def _ranks(size: int, most: int) -> Indices:
    """Return at most about `most` ranks from 1 to size, ever denser towards both ends."""
    if size <= most:
        return np.arange(1, size + 1)
    ends = np.geomspace(1, size / 2, most // 4)
    ranks = np.concatenate([ends, size + 1 - ends, np.linspace(1, size, most // 2)])
    return np.unique(np.rint(ranks).astype(np.intp))


def _positions(ranks: Indices, size: int) -> Floats:
    """Return the medians of uniform order statistics, nearly."""
    return (ranks - 1 / 3) / (size + 1 / 3)


def _band(size: int) -> Floats:
    """Return positions, and the bounds within which a uniform order statistic should fall."""
    ranks = _ranks(size, _BAND_POINTS)
    bounds = special.betaincinv(ranks, size + 1 - ranks, [[(1 - _BAND) / 2], [(1 + _BAND) / 2]])
    return np.vstack([_positions(ranks, size), bounds])


def _against_diagonal(ax: "Axes", x: Floats, y: Floats, band: Floats, note: str | None) -> None:
    label = f"{_BAND:.0%} pointwise band"
    shade = ax.fill_between(*band, color="C0", alpha=0.25, linewidth=0, label=label)
    ax.plot(band[0, [0, -1]], band[0, [0, -1]], color="C0", linewidth=1)
    size = 3.5 if x.size < 300 else 2.7
    (points,) = ax.plot(x, y, "o", color="0.15", markersize=size, markeredgewidth=0, label="data")
    canvas.legend(ax, [points, shade], title=note, loc="upper left")


def pp(values: Floats, law: Any, ax: "Axes | None") -> "Figure":
    """Plot the fitted probability of each value against its share of the sample."""
    ax, ranks = canvas.axes(ax), _ranks(values.size, _MOST_POINTS)
    fitted = law.cdf(np.sort(values)[ranks - 1])
    _against_diagonal(ax, _positions(ranks, values.size), fitted, _band(values.size), None)
    ax.set(xlim=(0, 1), ylim=(0, 1), xlabel="sample probability", ylabel="fitted probability")
    return canvas.figure_of(ax)


def qq(values: Floats, law: Any, name: str, ax: "Axes | None") -> "Figure":
    """Plot the sorted values against the fitted quantiles."""
    ax, ranks, ordered = canvas.axes(ax), _ranks(values.size, _MOST_POINTS), np.sort(values)
    fitted = law.ppf(_positions(ranks, values.size))
    low, high = _tame_range(ordered)
    note = _beyond(ordered, low, high)
    _against_diagonal(ax, fitted, ordered[ranks - 1], law.ppf(_band(values.size)), note)
    shown = fitted[(ordered[ranks - 1] >= low) & (ordered[ranks - 1] <= high)]
    ax.set(xlim=_padded(shown[0], shown[-1]), xlabel="fitted quantile")
    ax.set_ylim(*_padded(min(low, shown[0]), max(high, shown[-1])))
    ax.set_ylabel(f"quantile of {name}", parse_math=False)
    return canvas.figure_of(ax)


def _padded(low: float, high: float) -> tuple[float, float]:
    return low - 0.06 * (high - low), high + 0.06 * (high - low)


def panels(values: Floats, laws: Mapping[str, Any], name: str, fig: "Figure | None") -> "Figure":
    """Draw the density on both scales, and the PP and QQ plots, of one named law."""
    (law,) = laws.values()
    fig = canvas.figure(fig, size=(9, 7))
    axes = fig.subplots(2, 2).ravel()
    density(values, laws, name, axes[0], log=False)
    density(values, laws, name, axes[1], log=True)
    pp(values, law, axes[2])
    qq(values, law, name, axes[3])
    for ax, title in zip(
        axes, ("Density", "Density, log scale", "PP plot", "QQ plot"), strict=True
    ):
        ax.set_title(title)
    return fig
