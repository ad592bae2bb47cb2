"""NIG fits over rolling or expanding windows."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._data import arrays, checks, frames, price_levels
from nigstats._report import indices
from nigstats._types import Floats
from nigstats.models._covariance.request import checked_kind
from nigstats.models._covariance.widening import DEFAULT_BLOCKS
from nigstats.models._family.reference import Reference, intervals, root_intervals
from nigstats.models.windows import _errors, _estimates, _plots
from nigstats.models.windows._errors import Errors
from nigstats.models.windows._estimates import FitTable, Windows

if TYPE_CHECKING:
    from matplotlib.figure import Figure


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
    _values: Floats
    _window: int
    _named_kind: str | None

    def __repr__(self) -> str:
        fitted, edge = self.llf.count(), self.boundary.count()
        return f"<RollingNIGResults: {len(self.llf)} rows, {fitted} fitted, {edge} on the edge>"

    @property
    def _lacks_losses(self) -> bool:
        return price_levels.lack_losses(self._values[~np.isnan(self._values)])

    @cached_property
    def _errors(self) -> Errors:
        params = self.params.to_numpy()
        has_errors = self.llf.notna() & self.boundary.isna()
        chunks = _batches.chunked(np.flatnonzero(has_errors) + 1, self._window)
        windows = _estimates.windows(self._values, chunks, self._window)
        errors = Errors.blank(len(params))
        for ends, chunk in zip(chunks, windows, strict=True):
            errors.put(
                ends - 1, _errors.measure(chunk.matrix(), params[ends - 1], self._named_kind)
            )
        return errors

    @property
    def bse(self) -> pd.DataFrame:
        """The standard errors, which are computed when first used; NaN on the edge."""
        return pd.DataFrame(self._errors.bse, self.params.index, self.params.columns, copy=True)

    @property
    def cov_type(self) -> pd.Series:
        """The kind of each window's standard errors, or None if it has none."""
        return pd.Series(self._errors.cov_type, self.params.index, object, "cov_type", copy=True)

    def conf_int(self, alpha: float = 0.05) -> pd.DataFrame:
        """Return 1 - alpha intervals, with columns (parameter, "lower" or "upper")."""
        bse, cov_type = self._errors
        by_blocks = Reference(DEFAULT_BLOCKS - 1).critical(alpha)
        critical = np.where(cov_type == "blocks", by_blocks, Reference().critical(alpha))
        params, reach = self.params.to_numpy(), critical[:, None] * bse
        bounds = intervals(params, reach, self.params.columns == "delta")
        bounds[:, 0] = root_intervals(params[:, 0], reach[:, 0])  # alpha's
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
        table = _estimates.risk(self.params.to_numpy(), self.tied_share.to_numpy(), cases)
        return pd.DataFrame(
            table.reshape(-1, 2), indices.crossed(self.llf.index, cases, "row"), ["var", "es"]
        )

    def plot(
        self, fig: "Figure | None" = None, alpha: float = 0.05, *, params: bool = False
    ) -> "Figure":
        """Plot the fitted laws' std, 99% value at risk, skew and kurtosis; shade any on the edge.

        With `params`, plot alpha, beta, mu and delta instead, with their 1 - alpha intervals.
        They are infinite on the edge, and run off the axes near it.
        """
        fitted = self.llf.notna().to_numpy()
        if not fitted.any():
            raise ValueError("No window has an estimate to plot. See .reason for why.")
        edge = self.boundary[fitted].notna()
        if params:
            inside = self.params[fitted].mask(edge, axis=0)
            return _plots.rolling(inside, edge, self.conf_int(alpha)[fitted], alpha, fig)
        moments = self.moments[fitted]
        curves = moments.set_axis(["mean", "volatility", "skew", "excess kurtosis"], axis=1).iloc[
            :, 1:
        ]
        if not self._lacks_losses:
            curves.insert(1, "99% value at risk", self.risk(0.99)["var"].to_numpy()[fitted])
        return _plots.rolling(curves, edge, None, alpha, fig)


def _fit_chunk(min_nobs: int, windows: Windows) -> FitTable:
    return _estimates.estimate(windows.matrix(), min_nobs)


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
        self.endog = frames.time_series(endog, "endog")
        self.window = checks.count(len(self.endog) if window is None else window, "window", 4)
        least = min(_estimates.DEFAULT_MIN_NOBS, self.window) if min_nobs is None else min_nobs
        self.min_nobs = checks.count(least, "min_nobs")
        self.missing = checks.option(missing, "missing", ("drop", "skip", "raise"))
        self.expanding, self.step = expanding, checks.count(step, "step")
        if self.min_nobs > self.window:
            raise ValueError(f"min_nobs={self.min_nobs} exceeds window={self.window}. Lower it.")
        self._first = self.min_nobs if expanding else self.window
        if self._first > len(self.endog):
            raise ValueError(
                f"The first window needs {self._first} rows, but endog has {len(self.endog)}. "
                "Lower window or min_nobs."
            )
        if missing == "raise":
            arrays.refuse_missing(self.endog.to_numpy(), "endog", "Use missing='drop' or 'skip'")

    def fit(
        self, *, cov_type: Literal["nonrobust", "blocks"] | None = None, workers: Workers = 1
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
        kind = checked_kind(cov_type, _errors.KINDS)
        values = self.endog.to_numpy()
        table = FitTable.blank(values.size, "between refits")
        table.reason[: self._first - 1] = "window not yet full"
        ends = np.arange(self._first, values.size + 1, self.step)
        if self.missing == "skip":
            gaps = np.append(0, np.isnan(values).cumsum())
            spoilt = gaps[ends] > gaps[np.maximum(ends - self.window, 0)]
            table.reason[ends[spoilt] - 1], ends = "missing values", ends[~spoilt]

        chunks = _batches.chunked(ends, self.window)
        windows = _estimates.windows(values, chunks, self.window)
        task = partial(_fit_chunk, self.min_nobs)
        parts = _batches.run(task, windows, len(chunks), workers, "windows")
        for chunk, part in zip(chunks, parts, strict=True):
            table.put(chunk - 1, part)
        fields = table.labelled(self.endog.index)
        return RollingNIGResults(
            **fields, _values=values.copy(), _window=self.window, _named_kind=kind
        )
