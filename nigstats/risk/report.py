"""A backtest's forecasts, their tests and their picture."""

from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from nigstats import _batches
from nigstats._data import checks
from nigstats._data.dates import period_name
from nigstats._report import indices
from nigstats._types import Floats, Labelled, Seed
from nigstats.risk import origin, plots
from nigstats.risk.forecaster import Forecaster
from nigstats.risk.scoring import table
from nigstats.risk.series import Returns
from nigstats.risk.units import Units, periods_of, span_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Record(NamedTuple):
    """What happened to one series, and what was forecast."""

    returns: pd.Series
    risk: Floats  # by model, measure (var, es), level and period
    reason: np.ndarray


class Backtest:
    """The result of `backtest`.

    Rows are labelled by the first day of the period that they are for. A panel adds an outer level
    of columns for the series, and a list of levels one for the level.

    Attributes
    ----------
    level : float or ndarray
        The confidence level, or levels.
    horizon : int
        The days in a period.
    """

    def __init__(
        self,
        records: Sequence[Record],
        data: Returns,
        level: Labelled,
        horizon: int,
        forecaster: Forecaster,
        units: Units,
    ) -> None:
        self.level, self.horizon = level if np.ndim(level) else float(level), horizon
        self._records = records
        self._names = data.frame.columns if data.is_panel else None
        self._rows = data.frame.index
        self._models = forecaster.models
        self._title = forecaster.title
        self._units = units

    def __repr__(self) -> str:
        levels = np.ravel(self.level)
        unit = periods_of(period_name(self._rows), self.horizon)
        periods = sum(pd.isna(record.reason).sum() for record in self._records)
        counts = sum(self._breached(record).sum(axis=1) for record in self._records)
        percents, breaches, expected = (
            " and ".join(format(value, style) for value in np.ravel(values))
            for values, style in (
                (100 * levels, "g"),
                (counts, "d"),
                ((1 - levels) * periods, ".1f"),
            )
        )
        panel = "" if self._names is None else f" of {len(self._names)} series"
        return (
            f"<Backtest of the {percents}% value at risk{panel}: {breaches} breaches in {periods} "
            f"{unit}, {expected} expected>"
        )

    def _under_levels(self, inner: pd.Index) -> pd.Index:
        return (
            indices.crossed(pd.Index(self.level), inner, "level") if np.ndim(self.level) else inner
        )

    def _joined(self, part: Callable[[Record], Labelled]) -> Labelled:
        parts = list(map(part, self._records))
        if self._names is None:
            return parts[0]
        names = ["series"] if self._names.names == [None] else self._names.names
        return pd.concat(parts, axis=1, keys=self._names, names=names, sort=True)

    def forecasts_of(self, model: str) -> pd.DataFrame:
        """Return `forecasts` for any model that `summary` has a row for."""
        place = self._models.index(checks.option(model, "model", self._models))
        columns = self._under_levels(pd.Index(["var", "es"]))
        forecasts = self._joined(
            lambda record: pd.DataFrame(
                record.risk[place].T.reshape(-1, columns.size),
                record.returns.index,
                columns,
                copy=True,
            )
        )
        var = [record.risk[place, 0] for record in self._records]
        forecasts.attrs = origin.notes(np.ravel(self.level), self.horizon, self._rows, var)
        return forecasts

    @property
    def forecasts(self) -> pd.DataFrame:
        """`var` and `es`, as positive losses; NaN, and not tested, where `reason` says why."""
        return self.forecasts_of(self._models[0])

    @property
    def returns(self) -> Labelled:
        """What happened in each period."""
        return self._joined(lambda record: record.returns)

    @property
    def reason(self) -> Labelled:
        """None, or why a period has no forecast."""
        return self._joined(
            lambda record: pd.Series(record.reason, record.returns.index, object, "reason")
        )

    @staticmethod
    def _breached(record: Record) -> np.ndarray:
        return record.returns.to_numpy() < -record.risk[0, 0]

    @property
    def breaches(self) -> Labelled:
        """Whether each period's loss exceeded its value at risk."""

        def part(record: Record) -> Labelled:
            marks = pd.DataFrame(
                self._breached(record).T,
                record.returns.index,
                pd.Index(np.ravel(self.level), name="level"),
            )
            return marks if np.ndim(self.level) else marks.iloc[:, 0].rename("breach")

        return self._joined(part).eq(True)

    def summary(self, n_mc_samples: int = table.N_MC_SAMPLES, rng: Seed = 0) -> pd.DataFrame:
        """Test the forecasts beside baselines that share their windows and volatility.

        Returns
        -------
        DataFrame
            The table of `nigstats.evaluate`, by ([series,] [level,] model). The first model is
            that of `forecasts`: "nig-pareto", unless `tails="nig"`. Then come the plain "nig",
            "normal", "historical" and Student's "t".
        """
        count, seed = checks.count(n_mc_samples, "n_mc_samples"), _batches.draw_seed(rng)
        rows = [
            row
            for returns, risk, _ in self._records
            for place, level in enumerate(np.ravel(self.level))
            for row in table.rows(returns.to_numpy(), risk[:, :, place], level, count, seed)
        ]
        index = self._under_levels(pd.Index(self._models, name="model"))
        return pd.DataFrame(
            rows, index if self._names is None else indices.crossed(self._names, index, "series")
        )

    def plot(
        self,
        ax: "Axes | None" = None,
        *,
        series: Hashable = None,
        level: float | None = None,
        baseline: str | None = None,
    ) -> "Figure":
        """Plot the returns over the forecasts, and mark the breaches.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw.
        series, level : optional
            Which to show, of a panel or of several levels; by default the first.
        baseline : str, optional
            Another model of `summary`, whose value at risk is drawn too.
        """
        names, levels = (
            [None] if self._names is None else list(self._names),
            list(np.ravel(self.level)),
        )
        returns, risk, _ = self._records[
            0 if series is None else names.index(checks.option(series, "series", names))
        ]
        place = (
            0
            if level is None
            else levels.index(checks.option(level, "level", list(map(float, levels))))
        )
        other = None
        if baseline is not None:
            other = (
                baseline,
                risk[
                    self._models.index(checks.option(baseline, "baseline", self._models)), 0, place
                ],
            )
        title = self._title
        if returns.name is not None:
            title = f"{returns.name}: {title}"
        if self.horizon > 1:
            title = f"{title}, {span_of(period_name(self._rows), self.horizon)}"
        var, es = risk[0, :, place]
        return plots.backtest(returns, var, es, levels[place], other, title, self._units, ax)
