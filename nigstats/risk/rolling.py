"""NIG fits over rolling or expanding windows."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import special

from nigstats import _batches, _dates, _inputs
from nigstats._batches import Workers
from nigstats.diagnostics import canvas
from nigstats.risk import estimates
from nigstats.risk.estimates import Estimates, Windows

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Near the edge the parameters run off to infinity; a plot's range leaves out this share of them.
_OFF_SCALE = 0.03


@dataclass(frozen=True, repr=False)
class RollingNIGResults:
    """A row for each row of the data, oldest first, labelled by the window's last day.

    Attributes
    ----------
    params, bse : DataFrame
        alpha, beta, mu and delta, and their standard errors, which are NaN on the edge.
    moments : DataFrame
        The fitted law's mean, std, skew and excess_kurtosis.
    llf, nobs : Series
        The log-likelihood, and the number of values in the window.
    boundary : Series
        None, "normal" or "inverse_gaussian".
    reason : Series
        None, or why the row has no estimate.
    """

    params: pd.DataFrame
    bse: pd.DataFrame
    moments: pd.DataFrame
    llf: pd.Series
    nobs: pd.Series
    boundary: pd.Series
    reason: pd.Series
    tied_share: pd.Series

    def __repr__(self) -> str:
        fitted, edge = self.llf.count(), self.boundary.count()
        return f"<RollingNIGResults: {len(self.llf)} rows, {fitted} fitted, {edge} on the edge>"

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return 1 - alpha intervals, with columns (parameter, "lower" or "upper")."""
        reach = -special.ndtri(_inputs.significance(alpha) / 2) * self.bse
        both = pd.concat({"lower": self.params - reach, "upper": self.params + reach}, axis=1)
        return both.swaplevel(axis=1)[list(self.params)]

    def plot(self, fig: "Figure | None" = None, alpha: float = 0.05) -> "Figure":
        """Plot each parameter with its interval and its median, and shade windows on the edge."""
        fitted = self.llf.notna().to_numpy()
        if not fitted.any():
            raise ValueError("No window has an estimate to plot. See .reason for why.")
        edge, intervals = self.boundary[fitted].notna(), self.conf_int(alpha)[fitted]
        times = canvas.times(edge.index)
        fig = canvas.figure(fig, size=(8, 8))
        for ax, name in zip(fig.subplots(4, sharex=True), self.params, strict=True):
            values, (lower, upper) = self.params[name][fitted].mask(edge), intervals[name].T.values
            label = f"{1 - alpha:.0%} interval"
            handles = [
                *ax.plot(times, values, color="C0", linewidth=1, label="estimate"),
                ax.fill_between(times, lower, upper, alpha=0.25, linewidth=0, label=label),
                ax.axhline(values.median(), color="0.2", ls="--", linewidth=0.8, label="median"),
            ]
            if edge.any():
                span = {"transform": ax.get_xaxis_transform(), "color": "0.88", "zorder": 0}
                handles.append(ax.fill_between(times, 0, 1, edge, label="on the edge", **span))
            low, high = values.quantile([_OFF_SCALE, 1 - _OFF_SCALE])
            if high > low:
                margin = (high - low) / 4 + self.bse[name].median()
                floor = 0 if name in ("alpha", "delta") else -np.inf
                ax.set_ylim(max(low - margin, floor), high + margin)
            ax.set_ylabel(rf"$\{name}$")
            ax.margins(x=0)
        canvas.legend(fig.axes[-4], handles, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
        fig.align_ylabels()
        return fig


def _fit_chunk(min_nobs: int, windows: Windows) -> Estimates:
    return estimates.estimate(windows.matrix(), min_nobs)


class RollingNIG:
    """Fit the NIG law to each window of a series, as `RollingOLS` fits a regression.

    Parameters
    ----------
    endog : array_like
        The series. Dates in its index may run either way.
    window : int, optional
        The rows in a window; all of them by default.
    min_nobs : int, optional
        The fewest values to fit: 20 by default, or `window` if that is less.
    missing : {"drop", "skip", "raise"}
        Whether a window with NaN is fitted without it, has no estimate, or is an error.
    expanding : bool
        Whether to start at `min_nobs` rows and grow until the window is full.
    step : int
        Fit every this many rows; the rows between are NaN.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> returns = ns.returns(sp500.load()["Adj Close"])
    >>> print(ns.RollingNIG(returns, window=250, step=250).fit())
    <RollingNIGResults: 5030 rows, 20 fitted, 3 on the edge>
    """

    def __init__(
        self,
        endog: ArrayLike,
        window: int | None = None,
        *,
        min_nobs: int | None = None,
        missing: Literal["drop", "skip", "raise"] = "drop",
        expanding: bool = False,
        step: int = 1,
    ) -> None:
        self.endog = _dates.time_series(endog, "endog")
        self.window = _inputs.count(len(self.endog) if window is None else window, "window", 4)
        least = min(estimates.DEFAULT_MIN_NOBS, self.window) if min_nobs is None else min_nobs
        self.min_nobs = _inputs.count(least, "min_nobs")
        self.missing = _inputs.option(missing, "missing", ("drop", "skip", "raise"))
        self.expanding, self.step = expanding, _inputs.count(step, "step")
        if self.min_nobs > self.window:
            raise ValueError(f"min_nobs={self.min_nobs} exceeds window={self.window}. Lower it.")
        self._first = self.min_nobs if expanding else self.window
        if self._first > len(self.endog):
            raise ValueError(
                f"The first window needs {self._first} rows, but endog has {len(self.endog)}. "
                "Lower window or min_nobs."
            )
        if missing == "raise":
            _inputs.refuse_missing(self.endog.to_numpy(), "endog", "Use missing='drop' or 'skip'")

    def fit(self, *, workers: Workers = 1) -> RollingNIGResults:
        """Fit every window; `workers` is a number of processes or a map-like callable."""
        values = self.endog.to_numpy()
        table = Estimates.blank(values.size, "between refits")
        table.reason[: self._first - 1] = "window not yet full"
        ends = np.arange(self._first, values.size + 1, self.step)
        if self.missing == "skip":
            gaps = np.append(0, np.isnan(values).cumsum())
            spoilt = gaps[ends] > gaps[np.maximum(ends - self.window, 0)]
            table.reason[ends[spoilt] - 1], ends = "missing values", ends[~spoilt]

        chunks = _batches.chunked(ends, self.window)
        windows = estimates.windows(values, chunks, self.window)
        task = partial(_fit_chunk, self.min_nobs)
        parts = _batches.run(task, windows, len(chunks), workers, "windows")
        for chunk, part in zip(chunks, parts, strict=True):
            table.put(chunk - 1, part)
        return RollingNIGResults(**table.labelled(self.endog.index))
