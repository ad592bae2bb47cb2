"""GJR-GARCH(1, 1) with NIG innovations, fitted by arch."""

import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
from arch import arch_model
from arch.univariate import GARCH

from nigstats._core.parameters import Law
from nigstats._estimation import mle
from nigstats._estimation.sample import Data
from nigstats._types import Floats
from nigstats.risk.innovations import NIGInnovations
from nigstats.risk.volatility.averages import tamed
from nigstats.risk.volatility.base import Volatility, VolatilityFit
from nigstats.risk.volatility.moves import Moves

# Where arch's own start fails: mu, omega, alpha, gamma, beta, zeta and rho, for a variance of 1.
_OTHER_STARTS = [(0, 0.04, 0.04, 0.06, 0.89, 1.5, 0), (0, 0.6, 0.05, 0.0, 0.35, 0.7, 0)]
# A constant variance is a special case, so a fit further than this below its likelihood has
# failed, whatever arch's flag says. The slack allows for the bounds on zeta and rho.
_SLACK = 3.0
# arch swaps the process's warning filters while it fits, which two threads must not do at once.
_ARCH_FIT = threading.Lock()


def _variances(dynamics: Floats, resids: Floats, backcast: float) -> Floats:
    # arch's own bounds on the variance would look at the later days.
    bounds, found = np.tile([np.finfo(float).tiny, np.inf], (resids.size, 1)), np.empty(resids.size)
    GARCH(o=1).compute_variance(dynamics.astype(float), resids, found, backcast, bounds)
    return found


def _maximum(values: Floats) -> Floats | None:
    """Return the parameters for values of variance 1, or None if no start reaches a maximum."""
    model: Any = arch_model(values, o=1, rescale=False)
    model.distribution = NIGInnovations()
    floor = np.nan_to_num(mle.maximize(Data(values[None])).loglike[0], nan=np.inf) - _SLACK
    for start in (None, *map(np.array, _OTHER_STARTS)):
        with _ARCH_FIT, np.errstate(all="ignore"):
            fit = model.fit(disp="off", show_warning=False, starting_values=start)
        if not fit.convergence_flag and fit.loglikelihood > floor:
            return fit.params.to_numpy()
    return None


@dataclass(frozen=True)
class GJR(Volatility):
    """Its parameters are the unit, the first variance, the mean and arch's other four."""

    step = 63
    cost = 100

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the one row of the moves, within the cap."""
        return tamed(moves.values)[None]

    def fit(self, windows: Floats) -> VolatilityFit:
        """Fit each window in turn."""
        shocks, count = np.full(windows[0].shape, np.nan), len(windows[0])
        params, shapes = np.full((count, 7), np.nan), np.full((2, count), np.nan)
        for row, window in enumerate(windows[0]):
            values = window[~np.isnan(window)]
            unit = (values / values[0]).std() * abs(values[0])  # arch wants a variance near 1
            if not unit > 0 or (found := _maximum(values / unit)) is None:
                continue
            resids, shapes[:, row] = values / unit - found[0], found[5:]
            backcast = float(GARCH(o=1).backcast(resids))
            params[row] = unit, backcast, *found[:5]
            shocks[row, -values.size :] = resids / np.sqrt(_variances(found[1:5], resids, backcast))
        reason = np.array([None, "the GJR fit failed"])[np.isnan(shapes[0]).astype(np.intp)]
        return VolatilityFit(shocks, Law.from_shape(0.0, 1.0, *shapes), params, reason)

    def ahead(self, params: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Run the variance on from the window's start."""
        unit, backcast, mean = params[:3]
        variances = _variances(params[3:], states[0] / unit - mean, backcast)
        return np.full(variances.size, mean * unit), unit * np.sqrt(variances)
