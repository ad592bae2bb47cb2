"""A backtest's forecasts, their tests and their picture."""

import warnings
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from arch import univariate
from statsmodels.tools.sm_exceptions import EstimationWarning

from nigstats import _batches, _inputs
from nigstats._types import Floats, Indices, Seed
from nigstats.diagnostics import canvas
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.risk.forecasts import TAIL_POINTS, Laws

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FITTED = {"nig": norminvgauss, "normal": norm}
# The Basel traffic light looks at the last year.
_TRAFFIC_DAYS = 250


class Backtest:
    """The result of `backtest`.

    Attributes
    ----------
    forecasts : DataFrame
        The NIG's `var` and `es`, as positive losses, labelled by the day that they are for.
        NaN after a window that has no estimate; the tests leave such days out.
    returns : Series
        What happened on those days.
    level : float
        The confidence level.
    """

    def __init__(
        self,
        returns: pd.Series,
        level: float,
        laws: Laws,
        in_force: Indices,
        mean: Floats,
        scale: Floats,
    ) -> None:
        self.returns, self.level = returns, level
        self._days = np.flatnonzero(~np.isnan(laws.nig[in_force, 0]))
        if self._days.size < 2:
            raise ValueError(
                "No window has an estimate, as when half of the returns are tied. Drop stale "
                "prices, or use returns over a longer period."
            )
        if lost := len(returns) - self._days.size:
            message = f"{lost} days have no forecast, since their windows have no estimate."
            warnings.warn(message, EstimationWarning, stacklevel=3)
        self._laws = laws
        self._in_force, self._mean, self._scale = (v[self._days] for v in (in_force, mean, scale))
        table = np.full((len(returns), 2), np.nan)
        table[self._days] = np.column_stack(self._forecast("nig"))
        self.forecasts = pd.DataFrame(table, returns.index, ["var", "es"])

    def __repr__(self) -> str:
        days = self._days.size
        return (
            f"<Backtest of the {100 * self.level:g}% value at risk: {self.breaches.sum()} "
            f"breaches in {days} days, {(1 - self.level) * days:.1f} expected>"
        )

    @property
    def breaches(self) -> pd.Series:
        """Whether each day's loss exceeded its value at risk."""
        return (self.returns < -self.forecasts["var"]).rename("breach")

    def _forecast(self, model: str) -> tuple[Floats, Floats]:
        """Return a model's value at risk and expected shortfall for the days that have them."""
        rows = getattr(self._laws, model)[self._in_force].T
        if model in _FITTED:
            quantile = _FITTED[model].isf(self.level, *rows)
            rows = quantile, _FITTED[model].mean_below(quantile, *rows)
        return -(self._mean + self._scale * rows[0]), -(self._mean + self._scale * rows[1])

    def _tail_losses(self, model: str, days: Indices, shares: Floats) -> Floats:
        """Return a model's losses on some days, at these shares of its tail's probability."""
        table, rows = getattr(self._laws, model), self._in_force[days]
        if model in _FITTED:
            scaled = _FITTED[model].ppf((1 - self.level) * shares, *table[rows].T)
        else:
            # The stored quantiles are shifted to have the window's exact tail mean.
            shift = table[:, 1] - table[:, 2:].mean(axis=1)
            scaled = table[rows, 1 + np.ceil(TAIL_POINTS * shares).astype(np.intp)] + shift[rows]
        return -(self._mean[days] + self._scale[days] * scaled)

    def _simulated_z(self, model: str, es: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Draw Acerbi and Szekely's statistic under a model's forecasts; only breaches enter it."""
        cells, tail = count * es.size, 1 - self.level
        breaches = rng.choice(cells, rng.binomial(cells, tail), replace=False)
        paths, days = np.divmod(breaches, es.size)
        losses = self._tail_losses(model, days, 1 - rng.random(days.size))
        return 1 - np.bincount(paths, losses / es[days], count) / (tail * es.size)

    def _tests(self, model: str, count: int, rng: np.random.Generator) -> dict[str, Any]:
        (var, es), tail = self._forecast(model), 1 - self.level
        outcome = self.returns.to_numpy()[self._days]
        breached = outcome < -var
        z = 1 + np.sum(outcome[breached] / es[breached]) / (tail * es.size)
        # A path costs as much as its breaches, at about ten ordinary values each.
        simulated = _batches.replicate(
            lambda paths, generator: np.sum(self._simulated_z(model, es, paths, generator) <= z),
            count,
            round(10 * tail * es.size),
            rng=rng,
            workers=1,
            title=model,
        )
        both = univariate.christoffersen_conditional_coverage(outcome, var, tail)
        return {
            "days": outcome.size,
            "breaches": int(breached.sum()),
            "expected": tail * outcome.size,
            "kupiec_p": univariate.kupiec_pof(outcome, var, tail).pval,
            "independence_p": univariate.christoffersen_independence(outcome, var).pval,
            "conditional_p": both.pval,
            "traffic_light": univariate.traffic_light(
                outcome, var, tail, min(_TRAFFIC_DAYS, outcome.size)
            ).zone,
            "es_z": z,
            "es_p": (1 + sum(simulated)) / (1 + count),
            "quantile_loss": np.mean((tail - breached) * (outcome + var)),
        }

    def summary(self, n_mc_samples: int = 999, rng: Seed = 0) -> pd.DataFrame:
        """Test the NIG's forecasts beside two baselines that share its windows and volatility.

        Returns
        -------
        DataFrame
            Rows nig, normal and historical. Columns: `days`, `breaches` and the number
            `expected`; the p-values of Kupiec's test and of Christoffersen's two; the Basel
            `traffic_light` of the last 250 days; Acerbi and Szekely's second statistic `es_z`,
            negative if the shortfall was understated, with its one-sided p-value from
            `n_mc_samples` paths; and the mean `quantile_loss`.
        """
        count, generator = _inputs.count(n_mc_samples, "n_mc_samples"), np.random.default_rng(rng)
        rows = [self._tests(model, count, generator) for model in Laws._fields]
        return pd.DataFrame(rows, pd.Index(Laws._fields, name="model"))

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Plot the returns over the forecasts, and mark the breaches."""
        ax, times = canvas.axes(ax, size=(9, 4.2)), canvas.times(self.returns.index)
        breached, percent = self.breaches.to_numpy(), f"{100 * self.level:g}%"
        counts = f"{breached.sum()} breaches, {(1 - self.level) * self._days.size:.1f} expected"
        handles = [
            *ax.plot(times, self.returns, ".", color="0.6", markersize=1.5, label="return"),
            *ax.plot(
                times, -self.forecasts["var"], linewidth=0.9, label=f"{percent} value at risk"
            ),
            *ax.plot(
                times, -self.forecasts["es"], "C9", lw=0.5, zorder=1, label="expected shortfall"
            ),
            *ax.plot(times[breached], self.returns[breached], "vC3", markersize=4, label=counts),
        ]
        ax.margins(x=0.01)
        ax.set_ylabel("return")
        canvas.legend(ax, handles, ncols=4, loc="lower left", bbox_to_anchor=(0, 1))
        return canvas.figure_of(ax)
