"""Tomorrow's risk."""

from collections.abc import Hashable, Iterator, KeysView, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from nigstats import _batches
from nigstats._batches import Workers
from nigstats._report import indices
from nigstats._report.tables import Grid, TableSummary, number
from nigstats._types import Floats, Labelled
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import FrozenNIG, NIGWithGaps, norminvgauss
from nigstats.distributions.pareto_tailed import ParetoTail, ParetoTailed, moved
from nigstats.risk import plots
from nigstats.risk.engine.forecaster import TOO_FEW, Forecaster, TailsName, VolatilityName
from nigstats.risk.engine.horizons import autocorrelations, check_horizons, growth
from nigstats.risk.engine.series import ReturnTable, given
from nigstats.risk.units import RETURNS, Units
from nigstats.risk.volatility.averages import FEWEST_MOVES
from nigstats.risk.volatility.moves import Moves

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_NIG = ["a", "b", "loc", "scale"]
_LOWER, _UPPER = ([f"{side}_{name}" for name in ParetoTail._fields] for side in ("lower", "upper"))
_MOST_ROWS = 40


def _last_days(
    forecaster: Forecaster, shift: float, series: Sequence[Moves]
) -> dict[str, np.ndarray]:
    """Return the next return's law for each of some series, as named columns."""
    windows = []
    for moves in series:
        states = forecaster.filter(moves, forecaster.warm_up)
        windows.append(forecaster.cut(states, moves.end, np.array([moves.end])))
    shocks, reason, mean, scale, usual_ratio = forecaster.look_ahead(windows)
    mean = mean + shift
    scale = np.where(pd.isna(reason), scale, np.nan)
    a, b, loc, spread = shocks.nig
    found = dict(zip(_NIG, (a, b, mean + scale * loc, scale * spread), strict=True))
    if forecaster.model != "nig":
        law = moved(shocks.pareto_tailed, mean, scale)
        found |= dict(
            zip(["share", *_LOWER, *_UPPER], [law.share, *law.lower, *law.upper], strict=True)
        )
    return found | {
        "volatility": scale * shocks.std,
        "usual_ratio": usual_ratio,
        "nobs": shocks.sizes,
        "reason": reason,
    }


class Forecast:
    """The result of `forecast`. For a panel, it maps each series' name to that series' forecast."""

    _units: ClassVar[Units] = RETURNS

    def __init__(self, returns: ReturnTable, laws: pd.DataFrame, settings: str) -> None:
        self._returns, self._laws, self._settings = returns, laws, settings

    def __repr__(self) -> str:
        if self._returns.is_panel:
            return f"<Forecast of {len(self._laws)} series, {self.reason.count()} without one>"
        if self.reason:
            return f"<No forecast: {self.reason}>"
        volatility = format(self.volatility, self._units.style(self.volatility))
        return f"<Forecast after {self._last_days()[0]}: volatility {volatility}>"

    @cached_property
    def _places(self) -> dict[Hashable, int]:
        return {name: place for place, name in enumerate(self._returns.frame.columns)}

    def __getitem__(self, name: Hashable) -> "Forecast":
        place = self._places[name]
        if not self._returns.is_panel:
            return self
        one = ReturnTable(self._returns.frame.iloc[:, [place]], is_panel=False)
        return Forecast(one, self._laws.iloc[[place]], self._settings)

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self._places)

    def __contains__(self, name: Hashable) -> bool:
        return name in self._places

    def __len__(self) -> int:
        # NumPy and pandas would unpack whatever has a length, as in `frame.apply(forecast)`.
        if not self._returns.is_panel:
            raise TypeError("The forecast of one series has no length.")
        return len(self._laws)

    def __bool__(self) -> bool:
        return True

    def keys(self) -> KeysView[Hashable]:
        """Return the series' names."""
        return self._places.keys()

    def values(self) -> list["Forecast"]:
        """Return each series' forecast."""
        return [self[name] for name in self]

    def items(self) -> list[tuple[Hashable, "Forecast"]]:
        """Return each series' name with its forecast."""
        return [(name, self[name]) for name in self]

    def _column(self, name: str) -> Any:
        return self._laws[name] if self._returns.is_panel else self._laws[name].iloc[0]

    def _numbers(self, names: list[str]) -> tuple[Any, ...]:
        return tuple(np.array(self._column(name))[()] for name in names)

    def _last_days(self) -> list[str]:
        frame = self._returns.frame
        return list(frame.index[-1 - frame.notna().to_numpy()[::-1].argmax(axis=0)].astype(str))

    @property
    def volatility(self) -> Labelled:
        """The standard deviation of the next return, by its NIG law; a Series for a panel."""
        return self._column("volatility")

    @property
    def usual_volatility(self) -> Labelled:
        """The geometric mean of `volatility` over the window, which long horizons move towards."""
        usual = self.volatility * self._column("usual_ratio")
        return usual.rename("usual_volatility") if self._returns.is_panel else usual

    @property
    def reason(self) -> Labelled:
        """For each series of a panel: None, or why it has no forecast."""
        return self._column("reason")

    @cached_property
    def _autocorrelations(self) -> Floats:
        found = np.full(len(self._laws), np.nan)
        for place, moves in enumerate(self._returns.moves()):
            if moves.end >= FEWEST_MOVES:
                found[place] = autocorrelations(moves.values)[moves.end]
        return found

    def _growth(self, horizon: ArrayLike) -> Floats:
        """Return each series' risk over a horizon, over that of its next return."""
        return growth(horizon, self._autocorrelations, self._laws["usual_ratio"].to_numpy())

    @property
    def autocorrelation(self) -> Labelled:
        """The correlation of successive returns that horizons allow for; a Series for a panel."""
        if self._returns.is_panel:
            return pd.Series(
                self._autocorrelations, self._laws.index, name="autocorrelation", copy=True
            )
        return self._autocorrelations[0]

    @property
    def dist(self) -> ParetoTailed | FrozenNIG:
        """The law of the next return; for a panel its parameters are arrays, in column order."""
        nig = self._numbers(_NIG)
        if "share" not in self._laws:
            return NIGWithGaps(*nig) if self._laws["reason"].any() else norminvgauss(*nig)
        (share,), lower, upper = map(self._numbers, (["share"], _LOWER, _UPPER))
        return ParetoTailed(nig, share, ParetoTail(*lower), ParetoTail(*upper))

    def risk(self, levels: ArrayLike = (0.975, 0.99), horizons: ArrayLike = (1,)) -> pd.DataFrame:
        """Return `var` and `es`, as positive losses, by ([series,] level, horizon).

        A horizon h is the sum of that many returns, from 1 to 63. Its risk is the next return's
        times sqrt(h + 2 (h - 1) `autocorrelation`), with the volatility moved part of the way to
        `usual_volatility`. That keeps the heavy tail, which stands for the chance that volatility
        rises meanwhile.
        """
        cases, law = indices.risk_cases(levels, horizons), self.dist
        level, horizon = (cases.get_level_values(i).to_numpy(float)[:, None] for i in range(2))
        check_horizons(horizon)
        if isinstance(law, ParetoTailed):
            var, es = law.value_at_risk(level), law.expected_shortfall(level)
        else:  # one search for the quantile serves both
            var, es = var_and_es(norminvgauss, law.args, level)
        index = (
            indices.crossed(self._laws.index, cases, "series") if self._returns.is_panel else cases
        )
        table = np.stack([var, es], axis=-1)
        if horizon.max() > 1:
            table *= self._growth(horizon)[..., None]
        return pd.DataFrame(table.swapaxes(0, 1).reshape(-1, 2), index, ["var", "es"])

    def summary(self) -> TableSummary:
        """Return a table of each series' volatility and risk, with notes."""
        risk, laws = self.risk().to_numpy().reshape(-1, 4), self._laws
        numbers = np.column_stack([laws["volatility"], risk])
        style = self._units.style(typical=numbers[0, 0])
        cells = [
            [day, f"{nobs:.0f}", *(number(value, style) for value in row)]
            for day, nobs, row in zip(self._last_days(), laws["nobs"], numbers, strict=True)
        ]
        headers = ["after", "fitted", "volatility", "var 97.5%", "es 97.5%", "var 99%", "es 99%"]
        stubs = ["returns" if name is None else name for name in self._returns.frame.columns]
        notes = [self._settings, "Risk is a positive loss, for a period in which the price moves."]
        if len(cells) > _MOST_ROWS:
            notes.append(
                f"The first {_MOST_ROWS} of {len(cells)} series are shown; risk() has all."
            )
        lost = laws["reason"].dropna()
        notes += [
            f"No forecast for {list(names[:9])}: {why}."
            for why, names in lost.groupby(lost).groups.items()
        ]
        grid = Grid(cells[:_MOST_ROWS], headers, stubs[:_MOST_ROWS])
        return TableSummary(f"Forecast of the next {self._units.noun}", [grid], notes)

    def plot(self, ax: "Axes | None" = None, level: float = 0.99) -> "Figure":
        """Plot the latest returns beside the next one's law, or a panel's riskiest."""
        risk = self.risk(level)
        if self._returns.is_panel:
            return plots.riskiest(risk.droplevel(["level", "horizon"]).dropna(), level, ax)
        if self.reason:
            raise ValueError(f"There is no forecast to plot: {self.reason}.")
        returns, (var, es) = self._returns.frame.iloc[:, 0].dropna(), risk.iloc[0]
        return plots.next_return(returns, self.dist, var, es, level, self._units, ax)


def forecast(
    returns: ArrayLike,
    *,
    ranges: ArrayLike | None = None,
    volatility: VolatilityName = "blend",
    tails: TailsName = "pareto",
    window: int | None = 1000,
    decay: float | None = None,
    workers: Workers = 1,
) -> Forecast:
    """Forecast the law of the return that follows the last one, from a fit to the latest days.

    Parameters
    ----------
    returns : array_like
        One series, or a column for each. Dates in the index may run either way. Gaps, returns of
        exactly zero and halts, which are runs of one small value, are left out.
    ranges : array_like, optional
        Each period's ``np.log(high / low)``, under that period's own date, for "blend". For a
        panel, a frame with the same columns. Gaps and zeros are allowed.
    volatility : {"blend", "ewma", "gjr", None}
        What scales the returns: a robust blend of three moving averages, tilted by the price's
        recent direction; RiskMetrics' average; arch's GJR-GARCH; or nothing.
    tails : {"pareto", "nig"}
        Whether the scaled returns' NIG law gets Pareto tails beyond its 10% quantiles.
    window : int or None
        The most returns to fit to; None for all.
    decay : float, optional
        The weight of yesterday's variance in "ewma"; 0.94 by default.
    workers : int or map-like callable
        Processes (-1 for all cores), or a `map` such as an executor's, to spread a panel over.

    Returns
    -------
    Forecast
        With `risk()`, `dist`, `volatility`, `summary()` and `plot()`. A panel's series that have
        no forecast get NaN, and the cause in `reason`.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> tomorrow = ns.forecast(ns.returns(sp500.load()["Adj Close"]))
    >>> print(f"{tomorrow.dist.value_at_risk(0.99):.3f}")
    0.040
    """
    inputs = given(ranges=ranges)
    forecaster = Forecaster.from_options(volatility, tails, window, decay, inputs)
    data = ReturnTable.of(returns, inputs)
    laws = next_laws(forecaster, data, workers)
    return Forecast(ReturnTable(data.frame, data.is_panel), laws, forecaster.description)


def next_laws(
    forecaster: Forecaster, data: ReturnTable, workers: Workers = 1, shift: float = 0.0
) -> pd.DataFrame:
    """Return a row for each series, with the law of its next return plus `shift`."""
    series = list(data.moves())
    enough = np.flatnonzero([moves.end >= FEWEST_MOVES for moves in series])
    if not enough.size:
        raise ValueError(
            f"There is no forecast: {TOO_FEW}, apart from halts. Pass a longer series."
        )
    longest = max(moves.end for moves in series)
    chunks = _batches.chunked(enough, forecaster.volatility.cost * longest)
    jobs = ([series[place] for place in chunk] for chunk in chunks)
    parts = list(
        _batches.run(partial(_last_days, forecaster, shift), jobs, len(chunks), workers, "series")
    )

    columns: dict[str, Any] = {}
    for name in parts[0]:
        columns[name] = (
            np.full(len(series), TOO_FEW, object)
            if name == "reason"
            else np.full(len(series), np.nan)
        )
        columns[name][enough] = np.concatenate([part[name] for part in parts])
    reasons = columns.pop("reason")
    if not data.is_panel and reasons[0]:
        raise ValueError(f"There is no forecast: {reasons[0]}. Look for stale or bad prices.")
    laws = pd.DataFrame(np.column_stack([*columns.values()]), data.frame.columns, list(columns))
    laws["reason"] = pd.Series(reasons, laws.index, object)
    return laws
