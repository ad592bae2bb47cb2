"""A book's total, its contributions and its joint law, all from one covariance."""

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
# The shapes that are tried, from very heavy tails to nearly normal ones.
_ZETAS = np.geomspace(0.05, 200, 60)
# Each asset gets this share of its variance to itself, so that the joint law has a density.
RIDGE = 1e-10


class RiskModel:
    """The forecast of the holdings' next returns, and of the profit that they add up to.

    A return is its *accrual*, the interest that is known in advance, plus a *surprise*.
    """

    def __init__(
        self, history: History, holdings: pd.Series, forecaster: Forecaster, *, has_prices: bool
    ) -> None:
        self._forecaster = forecaster
        self._exposures = holdings.to_numpy()
        self._accruals = history.accruals[-1]
        surprises = history.returns - history.accruals[:-1]
        profits = surprises @ self._exposures
        gross_profits = abs(surprises) @ abs(self._exposures)
        moved = abs(profits) > _ROUNDING * gross_profits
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
        weighting = Weighting.from_forecaster(self._forecaster, len(self._surprises))
        return Covariance(self._surprises, self._exposures, weighting)

    @cached_property
    def forecast(self) -> total.ProfitForecast:
        """The forecast of the next profit."""
        window = self._forecaster.window
        first = 0 if window is None else len(self._surprises) - window
        forecaster = total.with_covariance(self._forecaster, self.covariance, first)
        return total.ProfitForecast(self.profit, forecaster)

    @cached_property
    def _drifts(self) -> Floats:
        """Each asset's mean return beyond its accrual, made to add up to the forecast's mean."""
        means = self.covariance.shrunk_means()
        unexplained = self.forecast.dist.mean() - (self._accruals + means) @ self._exposures
        return means + unexplained * self.covariance.betas()

    @property
    def means(self) -> Floats:
        """Each asset's expected next return."""
        return self._accruals + self._drifts

    def contributions(self, risk: float, horizon: int) -> Floats:
        """Share out a risk figure among the holdings.

        The loss beyond the mean goes by their covariances with the profit. Each then keeps its own
        mean, since a deposit's interest could otherwise turn the sign of every share.
        """
        shares = self._exposures * self.covariance.betas()
        risk_growth = 1.0
        if horizon > 1:
            # Each holding has its part in the profit's autocorrelation, and so in a sum's variance.
            lagged_shares = autocorrelation_parts((self._surprises * self._exposures).T)
            autocorrelation = lagged_shares.sum()
            variances = horizon * shares + 2 * (horizon - 1) * lagged_shares
            shares = variances / variance_ratio(horizon, autocorrelation)
            usual_ratio = self.forecast.usual_volatility / self.forecast.volatility
            risk_growth = float(growth(horizon, autocorrelation, usual_ratio))
        # As in the forecast, a drift grows as the risk does, and interest with the horizon itself.
        mean_profits = self._exposures * (risk_growth * self._drifts + horizon * self._accruals)
        loss_beyond_mean = risk + mean_profits.sum()
        return shares * loss_beyond_mean - mean_profits

    @cached_property
    def joint_law(self) -> JointLaw:
        """The symmetric NIG law with this covariance whose book has the forecast's losses.

        Without skew, its conditional means and its contributions are those of the covariance.
        """
        means = self.means
        losses_beyond_mean = self.forecast.risk(_LEVELS).to_numpy().T + means @ self._exposures
        zeta, profit_std = _matching_shape(losses_beyond_mean)
        days = self.covariance.weighted_days
        root = _cholesky(days) * (profit_std / linalg.norm(days @ self._exposures))
        return JointLaw.from_shape(means, root, zeta, np.zeros(means.size))


def _limit(exposures: Floats, weights: Floats) -> total.Limit:
    is_risky_long = (exposures > 0) & (weights > 0)
    short_share = weights[exposures < 0].sum() / weights.sum()
    return total.Limit(long=float(exposures[is_risky_long].sum()), short_share=float(short_share))


def _matching_shape(losses: Floats) -> tuple[float, float]:
    """Return zeta and the std of the symmetric law nearest to losses by (var or es, level)."""
    candidates = Law.from_shape(0.0, 1.0, _ZETAS[:, None], 0.0).scipy()
    # By (shape, var or es, level), for a std of 1.
    unit_losses = np.stack(var_and_es(norminvgauss, candidates, _LEVELS), axis=1)
    stds = losses[1, 0] / unit_losses[:, 1, 0]  # these match the first level's shortfall
    misfits = abs(stds[:, None, None] * unit_losses - losses).max(axis=(1, 2))
    best = np.argmin(misfits)
    return _ZETAS[best], stds[best]


def _cholesky(days: Floats) -> Floats:
    """Return the Cholesky factor of X'X, with a trace of variance for whatever has none."""
    stds = np.linalg.norm(days, axis=0)
    stds[stds == 0] = RIDGE * stds[stds > 0].min()
    standardized = days / stds
    correlation = standardized.T @ standardized + RIDGE * np.eye(stds.size)
    return stds[:, None] * np.linalg.cholesky(correlation)
