"""GJR-GARCH(1, 1) with NIG innovations, fitted by arch."""

import threading
from typing import NamedTuple

import numpy as np
lazy from arch import arch_model
lazy from arch.univariate import GARCH

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.risk.volatility.averages import capped_for_fit
from nigstats.risk.volatility.base import Volatility, VolatilityFit, reasons_where
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.windows import Targets, Windows
lazy from nigstats.risk.innovations import NIGInnovations

# Where arch's own start fails: mu, omega, alpha, gamma, beta, zeta and rho, for a variance of 1.
_OTHER_STARTS = [(0, 0.04, 0.04, 0.06, 0.89, 1.5, 0), (0, 0.6, 0.05, 0.0, 0.35, 0.7, 0)]
# A constant variance is a special case, so a fit further than this below its likelihood has
# failed, whatever arch's flag says. The slack allows for the bounds on zeta and rho.
_SLACK = 3.0
# arch swaps the process's warning filters while it fits, which two threads must not do at once.
_ARCH_FIT = threading.Lock()


class _GarchParams(NamedTuple):
    """One window's parameters, in arch's names. They are those of the moves over `unit`."""

    unit: float  # the std of the moves, since arch wants a variance near 1
    backcast: float  # the variance before the first move
    mu: float
    omega: float
    alpha: float
    gamma: float
    beta: float

    def resids_and_stds(self, moves: Floats) -> tuple[Floats, Floats]:
        """Return each move's residual, and that residual's std as the moves before it predict."""
        resids = np.asarray(moves / self.unit - self.mu, np.float64)
        dynamics = np.array([self.omega, self.alpha, self.gamma, self.beta])
        # arch's own bounds on the variance would look at the later days.
        bounds = np.tile([np.finfo(float).tiny, np.inf], (resids.size, 1))
        variances = np.empty(resids.size)
        GARCH(o=1).compute_variance(dynamics, resids, variances, self.backcast, bounds)
        return resids, np.sqrt(variances)


class GJR(Volatility):
    """Its one state is the capped move, since the variance depends on each window's parameters."""

    step = 63
    cost = 100

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the one row of the capped moves."""
        return capped_for_fit(moves.values)[None]

    def fit(self, windows: Windows) -> VolatilityFit:
        """Fit each window in turn."""
        (moves,) = windows.states
        count = windows.ends.size
        params = np.full((count, len(_GarchParams._fields)), np.nan)
        usual_scale, zeta, rho = np.full((3, count), np.nan)
        for row, (start, end) in enumerate(zip(windows.starts, windows.ends, strict=True)):
            estimates = _fit_window(moves[start:end])
            if estimates is None:
                continue
            garch, zeta[row], rho[row] = estimates
            _, stds = garch.resids_and_stds(moves[start:end])
            params[row] = garch
            usual_scale[row] = garch.unit * np.exp(np.log(stds).mean())
        law = Law.from_shape(mean=0.0, std=1.0, zeta=zeta, rho=rho)
        reason = reasons_where(np.isnan(zeta), "the GJR fit failed")
        return VolatilityFit(law, params, usual_scale, reason)

    def shocks(self, params: Floats, windows: Windows) -> Floats:
        """Run the variance through each window. One whose fit failed has NaN throughout."""
        (moves,) = windows.states
        shocks = windows.padded(moves)
        for row, nobs in enumerate(windows.nobs):
            resids, stds = _GarchParams(*params[row]).resids_and_stds(shocks[row, -nobs:])
            shocks[row, -nobs:] = resids / stds
        return shocks

    def mean_and_scale(
        self, params: Floats, windows: Windows, targets: Targets
    ) -> tuple[Floats, Floats]:
        """Run the variance on from each window's start to its targets."""
        (moves,) = windows.states
        mean, scale = np.empty((2, targets.columns.size))
        for row, start in enumerate(windows.starts):
            garch = _GarchParams(*params[row])
            is_own = targets.windows == row
            columns = targets.columns[is_own]
            _, stds = garch.resids_and_stds(moves[start : columns.max() + 1])
            mean[is_own] = garch.mu * garch.unit
            scale[is_own] = garch.unit * stds[columns - start]
        return mean, scale


def _fit_window(moves: Floats) -> tuple[_GarchParams, float, float] | None:
    """Return the parameters, and the shocks' zeta and rho; or None if the fit fails."""
    unit = (moves / moves[0]).std() * abs(moves[0])  # the ratios' squares cannot overflow
    if not unit > 0:
        return None
    standard = moves / unit
    estimates = _maximize(standard)
    if estimates is None:
        return None
    mu, omega, alpha, gamma, beta, zeta, rho = estimates
    backcast = float(GARCH(o=1).backcast(standard - mu))
    return _GarchParams(unit, backcast, mu, omega, alpha, gamma, beta), zeta, rho


def _maximize(values: Floats) -> Floats | None:
    """Return arch's estimates for values of variance 1, or None if no start reaches a maximum."""
    model = arch_model(values, o=1, rescale=False)
    model.distribution = NIGInnovations()
    constant_variance = mle.maximize(Data(values[None]))
    least_loglike = np.nan_to_num(constant_variance.loglike[0], nan=np.inf) - _SLACK
    for start in (None, *np.array(_OTHER_STARTS)):
        with _ARCH_FIT, np.errstate(all="ignore"):
            fit = model.fit(disp="off", show_warning=False, starting_values=start)
        has_converged = fit.convergence_flag == 0
        if has_converged and fit.loglikelihood > least_loglike:
            return fit.params.to_numpy()
    return None
