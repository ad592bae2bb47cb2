"""A book's total, its shares and its joint law, all from one covariance."""

from functools import cached_property

import numpy as np
import pandas as pd
from scipy import linalg

from nigstats._core.joint import JointLaw
from nigstats._core.parameters import Law
from nigstats._types import Floats
from nigstats.distributions.base import var_and_es
from nigstats.distributions.nig import norminvgauss
from nigstats.risk.book import total
from nigstats.risk.book.amounts import listed
from nigstats.risk.book.covariance import Covariance, Weighting
from nigstats.risk.book.history import History
from nigstats.risk.engine.forecaster import Forecaster
from nigstats.risk.engine.horizons import autocorrelation_parts, growth, variance_ratio
from nigstats.risk.volatility.averages import FEWEST_MOVES

# A profit below this share of the holdings' own gains and losses is rounding in a perfect hedge.
_ROUNDING = 1e-9
# The joint law has the book's shortfall at the first level, and the shape that best fits both.
_LEVELS = np.array([0.975, 0.99])
_ZETAS = np.geomspace(0.05, 200, 60)
# Each asset gets this share of its variance to itself, so that the joint law has a density.
RIDGE = 1e-10


class RiskModel:
    """The forecast of the holdings' next returns, and of the profit that they add up to."""

    def __init__(
        self, history: History, holdings: pd.Series, forecaster: Forecaster, *, has_prices: bool
    ) -> None:
        self._forecaster = forecaster
        self._exposures = holdings.to_numpy()
        self.accruals = history.accruals[-1]
        surprises = history.returns - history.accruals[:-1]
        profits = surprises @ self._exposures
        moved = abs(profits) > _ROUNDING * (abs(surprises) @ abs(self._exposures))
        if np.count_nonzero(moved) < FEWEST_MOVES:
            raise ValueError(
                f"The holdings {listed(holdings.index[history.weights > 0])} cancel on nearly "
                "every row, so their risk cannot be estimated. A proxy cannot be hedged by the "
                "asset that it was copied from."
            )
        self._surprises = surprises[moved]
        self.profit = total.Profit(
            pd.Series(np.where(moved, profits, 0.0), history.dates, name="profit"),
            history.accruals @ self._exposures,
            _limit(self._exposures, history.weights) if has_prices else total.NO_LIMIT,
        )

    @cached_property
    def covariance(self) -> Covariance:
        """The covariance of the returns, apart from what they accrue."""
        weighting = Weighting.of(self._forecaster, len(self._surprises))
        return Covariance(self._surprises, self._exposures, weighting)

    @cached_property
    def forecast(self) -> total.ProfitForecast:
        """The forecast of the next profit."""
        days = len(self._surprises)
        first = days - (self._forecaster.window or days)
        forecaster = total.with_covariance(self._forecaster, self.covariance, first)
        return total.ProfitForecast(self.profit, forecaster)

    @cached_property
    def drifts(self) -> Floats:
        """Each asset's mean return beyond its accrual, made to add up to the forecast's mean."""
        means = self.covariance.mean()
        unexplained = self.forecast.dist.mean() - (self.accruals + means) @ self._exposures
        return means + unexplained * self.covariance.betas()

    def contributions(self, risk: float, horizon: int) -> Floats:
        """Share out a risk figure among the holdings.

        The loss beyond the mean goes by their covariances with the profit. Each then keeps its own
        mean, since a deposit's interest could otherwise turn the sign of every share.
        """
        shares = self._exposures * self.covariance.betas()
        factor = 1.0
        if horizon > 1:
            lagged = autocorrelation_parts((self._surprises * self._exposures).T)
            variances = horizon * shares + 2 * (horizon - 1) * lagged
            shares = variances / variance_ratio(horizon, lagged.sum())
            usual_ratio = self.forecast.usual_volatility / self.forecast.volatility
            factor = float(growth(horizon, lagged.sum(), usual_ratio))
        gains = self._exposures * (factor * self.drifts + horizon * self.accruals)
        return shares * (risk + gains.sum()) - gains

    @cached_property
    def joint_law(self) -> JointLaw:
        """The symmetric NIG law with this covariance whose book has the forecast's losses.

        Without skew, its conditional means and its contributions are those of the covariance.
        """
        mean = self.accruals + self.drifts
        losses = self.forecast.risk(_LEVELS).to_numpy().T + mean @ self._exposures
        zeta, std = _matching_shape(losses)
        days = self.covariance.weighted_days
        root = _root(days) * (std / linalg.norm(days @ self._exposures))
        return JointLaw.from_shape(mean, root, zeta, np.zeros(mean.size))


def _limit(exposures: Floats, weights: Floats) -> total.Limit:
    at_risk = exposures[(exposures > 0) & (weights > 0)]
    return total.Limit(at_risk.sum(), weights[exposures < 0].sum() / weights.sum())


def _matching_shape(losses: Floats) -> tuple[float, float]:
    """Return zeta and the std of the symmetric law nearest to losses by (var or es, level)."""
    candidates = Law.from_shape(0.0, 1.0, _ZETAS[:, None], 0.0).scipy()
    standard = np.stack(var_and_es(norminvgauss, candidates, _LEVELS), axis=1)
    stds = losses[1, 0] / standard[:, 1, 0]
    misfits = abs(stds[:, None, None] * standard - losses).max(axis=(1, 2))
    best = np.argmin(misfits)
    return _ZETAS[best], stds[best]


def _root(days: Floats) -> Floats:
    """Return the Cholesky factor of X'X, with a trace of variance for whatever has none."""
    stds = np.linalg.norm(days, axis=0)
    stds[stds == 0] = RIDGE * stds[stds > 0].min()
    standard = days / stds
    correlation = standard.T @ standard + RIDGE * np.eye(stds.size)
    return stds[:, None] * np.linalg.cholesky(correlation)
