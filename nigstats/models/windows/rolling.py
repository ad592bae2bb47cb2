"""NIG fits over rolling or expanding windows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
lazy from matplotlib.figure import Figure

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import arrays, checks, frames, price_levels
from nigstats._report import indices
from nigstats._types import Floats, Indices, Mask
from nigstats.models._covariance.request import checked_kind
from nigstats.models._covariance.widening import DEFAULT_BLOCKS
from nigstats.models._family.reference import Reference, intervals, root_intervals
from nigstats.models.windows import _errors, _estimates, _plots
from nigstats.models.windows._errors import Errors
from nigstats.models.windows._estimates import BatchCovType, BatchEstimates

MissingRule = Literal["drop", "skip", "raise"]

_SHORTEST_WINDOW = 4  # a value for each parameter


@dataclass(frozen=True, repr=False)
class RollingNIGResults:
    """A row for each row of the data, oldest first, labelled by the window's last day.

    Attributes
    ----------
    params : DataFrame
        alpha, beta, mu and delta.
    moments : DataFrame
        The fitted law's mean, std, skew and excess_kurtosis.
    llf, nobs : Series
        The log-likelihood, and the number of values in the window.
    boundary : Series
        None, "normal" or "inverse_gaussian".
    reason : Series
        None, or why the row has no estimate.
    tied_share : Series
        The share of the window's values that are tied, if they drive its fit; otherwise 0.
    piled_share : Series
        The share that is piled up at a limit, such as a daily price limit; otherwise 0.
    """

    params: pd.DataFrame
    moments: pd.DataFrame
    llf: pd.Series
    nobs: pd.Series
    boundary: pd.Series
    reason: pd.Series
    tied_share: pd.Series
    piled_share: pd.Series
    # What the standard errors need, since they are computed only when they are used.
    _values: Floats
    _window: int
    _named_kind: str | None  # the `cov_type` that was asked for

    def __repr__(self) -> str:
        fitted = self.llf.count()
        on_edge = self.boundary.count()
        return f"<RollingNIGResults: {len(self.llf)} rows, {fitted} fitted, {on_edge} on the edge>"

    @property
    def _lacks_losses(self) -> bool:
        return price_levels.lack_losses(self._values[~np.isnan(self._values)])

    @cached_property
    def _errors(self) -> Errors:
        params = self.params.to_numpy()
        has_errors = self.llf.notna() & self.boundary.isna()
        chunks = _batches.chunked(np.flatnonzero(has_errors), self._window)
        stretches = _stretches(self._values, chunks, self._window)
        errors = Errors.blank(len(params))
        for rows, stretch in zip(chunks, stretches, strict=True):
            errors.put(rows, _errors.measure(stretch.windows(), params[rows], self._named_kind))
        return errors

    @property
    def bse(self) -> pd.DataFrame:
        """The standard errors, which are computed when first used; NaN on the edge."""
        return pd.DataFrame(self._errors.bse, self.params.index, self.params.columns, copy=True)

    @property
    def cov_type(self) -> pd.Series:
        """The kind of each window's standard errors, or None if it has none."""
        kinds = self._errors.cov_type
        return pd.Series(kinds, self.params.index, dtype=object, name="cov_type", copy=True)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return 1 - alpha intervals, with columns (parameter, "lower" or "upper")."""
        bse, cov_type = self._errors
        student = Reference(DEFAULT_BLOCKS - 1).critical(alpha)
        normal = Reference().critical(alpha)
        half_widths = np.where(cov_type == "blocks", student, normal)[:, None] * bse
        params = self.params.to_numpy()
        bounds = intervals(params, half_widths, self.params.columns == "delta")
        # The first parameter, the law's own alpha, has its interval on the scale of its root.
        bounds[:, 0] = root_intervals(params[:, 0], half_widths[:, 0])
        columns = pd.MultiIndex.from_product([self.params.columns, ["lower", "upper"]])
        return pd.DataFrame(bounds.reshape(len(bounds), -1), self.params.index, columns)

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return each window's `var` and `es` by (day, level, horizon), as a fit's `risk` does.

        A row includes its own day, so it is a forecast for the next one at best. It is NaN if
        the window has no estimate, or if ties drive its fit.
        """
        if self._lacks_losses:
            raise ValueError(f"The data {price_levels.LACK_LOSSES}")
        cases = indices.risk_cases(levels, horizons)
        risk = _estimates.risk(self.params.to_numpy(), self.tied_share.to_numpy(), cases)
        index = indices.crossed(self.llf.index, cases, "row")
        return pd.DataFrame(risk.reshape(-1, 2), index, ["var", "es"])

    def plot(
        self, fig: Figure | None = None, alpha: float = 0.05, *, params: bool = False
    ) -> Figure:
        """Plot the fitted laws' std, 99% value at risk, skew and kurtosis; shade any on the edge.

        With `params`, plot alpha, beta, mu and delta instead, with their 1 - alpha intervals.
        They are infinite on the edge, and run off the axes near it.
        """
        fitted = self.llf.notna().to_numpy()
        if not fitted.any():
            raise ValueError("No window has an estimate to plot. See .reason for why.")
        on_edge = self.boundary[fitted].notna()
        if params:
            curves = self.params[fitted].mask(on_edge, axis=0)
            bounds = self.conf_int(alpha)[fitted]
            return _plots.rolling(curves, on_edge, fig, bounds=bounds, alpha=alpha)
        moments = self.moments.loc[fitted, ["std", "skew", "excess_kurtosis"]]
        curves = moments.set_axis(["volatility", "skew", "excess kurtosis"], axis=1)
        if not self._lacks_losses:
            curves.insert(1, "99% value at risk", self.risk(0.99)["var"].to_numpy()[fitted])
        return _plots.rolling(curves, on_edge, fig)


class RollingNIG:
    """Fit the NIG law to each window of a series, as `RollingOLS` fits a regression.

    The arguments are kept as attributes of the same names, with any defaults filled in.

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
        missing: MissingRule = "drop",
        expanding: bool = False,
        step: int = 1,
    ) -> None:
        self.endog = frames.time_series(endog, "endog")
        if window is None:
            window = len(self.endog)
        self.window = checks.count(window, "window", least=_SHORTEST_WINDOW)
        if min_nobs is None:
            min_nobs = min(_estimates.DEFAULT_MIN_NOBS, self.window)
        self.min_nobs = checks.count(min_nobs, "min_nobs")
        self.missing = checks.option(missing, "missing", get_args(MissingRule))
        self.expanding = expanding
        self.step = checks.count(step, "step")
        if self.min_nobs > self.window:
            raise ValueError(f"min_nobs={self.min_nobs} exceeds window={self.window}. Lower it.")
        self._first_length = self.min_nobs if expanding else self.window
        if self._first_length > len(self.endog):
            raise ValueError(
                f"The first window needs {self._first_length} rows, but endog has "
                f"{len(self.endog)}. Lower window or min_nobs."
            )
        if missing == "raise":
            arrays.refuse_missing(self.endog.to_numpy(), "endog", "Use missing='drop' or 'skip'")

    def fit(
        self, *, cov_type: BatchCovType | None = None, workers: Workers = 1
    ) -> RollingNIGResults:
        """Fit every window.

        Parameters
        ----------
        cov_type : {"nonrobust", "blocks"}, optional
            The kind of standard errors. By default each window's data choose, as in
            `NIGModel.fit`.
        workers : int or map-like callable
            Processes (-1 for all cores), or a `map` such as an executor's.
        """
        kind = checked_kind(cov_type, get_args(BatchCovType))
        values = self.endog.to_numpy()
        estimates = BatchEstimates.blank(values.size, reason="between refits")
        first_row = self._first_length - 1
        estimates.reason[:first_row] = "window not yet full"
        rows = np.arange(first_row, values.size, self.step)  # the last of each window
        if self.missing == "skip":
            has_gap = _windows_with_gaps(values, rows, self.window)
            estimates.reason[rows[has_gap]] = "missing values"
            rows = rows[~has_gap]

        chunks = _batches.chunked(rows, self.window)
        stretches = _stretches(values, chunks, self.window)
        task = partial(_fit_stretch, self.min_nobs)
        parts = _batches.run(task, stretches, len(chunks), workers, "windows")
        for chunk, part in zip(chunks, parts, strict=True):
            estimates.put(chunk, part)

        index = self.endog.index
        return RollingNIGResults(
            params=estimates.params_frame(index),
            moments=estimates.moments_frame(index),
            llf=estimates.series("llf", index),
            nobs=estimates.series("nobs", index),
            boundary=estimates.series("boundary", index),
            reason=estimates.series("reason", index),
            tied_share=estimates.series("tied_share", index),
            piled_share=estimates.series("piled_share", index),
            _values=values.copy(),
            _window=self.window,
            _named_kind=kind,
        )


class _Stretch(NamedTuple):
    """The part of a series that holds some windows; they overlap, so it is far less to send."""

    values: Floats
    stops: Indices  # one past each window's last value
    window: int

    def windows(self) -> Floats:
        """Return a row for each window; one that the series cannot fill starts with NaN."""
        length = min(self.window, self.stops[-1])
        padded = np.concatenate([np.full(length, np.nan), self.values])
        return sliding_window_view(padded, length)[self.stops]


def _stretches(values: Floats, chunks: Sequence[Indices], window: int) -> Iterator[_Stretch]:
    """Yield, for each chunk of rows, the stretch that holds the windows that end on them."""
    for rows in chunks:
        stops = rows + 1
        start = max(stops[0] - window, 0)
        yield _Stretch(values[start : stops[-1]], stops - start, window)


def _fit_stretch(min_nobs: int, stretch: _Stretch) -> BatchEstimates:
    return _estimates.estimate(stretch.windows(), min_nobs)


def _windows_with_gaps(values: Floats, rows: Indices, window: int) -> Mask:
    """Mark which of the windows that end on these rows hold a NaN."""
    gaps_before = np.append(0, np.isnan(values).cumsum())
    stops = rows + 1
    starts = np.maximum(stops - window, 0)
    return gaps_before[stops] > gaps_before[starts]
