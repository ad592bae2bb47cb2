"""The default volatility: a robust level, tilted by the recent direction of the price.

    move = level * (mean + exp(b0 + b1 * direction) * error),    error ~ NIG(mean 0, std 1)

That is a scale regression with one covariate. b1 is the leverage effect: negative for stocks,
whose volatility rises after falls, and near zero for gold or currencies. The days' ranges, if they
are given, add two more covariates.
"""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nigstats._core.parameters import Law
from nigstats._estimation.existence import Status
from nigstats._types import Floats
from nigstats.risk.volatility.averages import FIT_CAP, robust_level, trailing_mean
from nigstats.risk.volatility.base import InputChecks, Volatility, VolatilityFit, reasons_where
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.ranges import check_ranges, range_covariates
from nigstats.risk.volatility.scale_regression import (
    INTERCEPT,
    KAPPA,
    MEAN,
    SKEW,
    SLOPES,
    find_modes,
)
from nigstats.risk.volatility.windows import Targets, Windows

# The rows of the states.
_IN_LEVELS = 0  # each move over its level
_LEVEL = 1
_COVARIATES = slice(2, None)
# The direction is the mean move of about the last week, in levels.
_DIRECTION_DECAY = 0.85


@dataclass(frozen=True)
class Blend(Volatility):
    """Its parameters are a point of the scale regression, whose mean is in levels."""

    step = 63
    early_step = 5
    inputs: ClassVar[InputChecks] = {"ranges": check_ranges}

    # The level of each move and the next, if something knows it better than the moves themselves
    # do, as the covariance of a book's holdings does.
    known_level: Floats | None = None

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the rows of the moves in levels, of the level, and of each covariate."""
        level, capped = robust_level(moves.values)
        if self.known_level is not None:
            level = self.known_level
        in_levels = np.append(moves.values, np.nan) / level
        direction = np.append(0.0, trailing_mean(capped, _DIRECTION_DECAY)) / level
        states = [in_levels, level, direction]
        if "ranges" in moves.inputs:
            states.extend(range_covariates(moves.inputs["ranges"], abs(capped), level))
        return np.array(states)

    def fit(self, windows: Windows) -> VolatilityFit:
        """Fit the scale regression of every window at once."""
        in_levels, covariates = _regression_data(windows.states)
        regression = np.vstack([in_levels, np.ones(in_levels.size), covariates])
        modes, converged = find_modes(windows._replace(states=regression))

        std = np.exp(modes[:, INTERCEPT])
        usual_log_level = windows.means(np.log(windows.states[_LEVEL]))
        usual_log_tilt = np.vecdot(modes[:, SLOPES], windows.means(covariates).T)
        return VolatilityFit(
            law=Law(mean=0.0, std=std, s=modes[:, SKEW], kappa=modes[:, KAPPA]),
            params=modes,
            usual_scale=np.exp(usual_log_level + usual_log_tilt),
            reason=reasons_where(~converged, Status.NOT_CONVERGED.reason),
        )

    def shocks(self, params: Floats, windows: Windows) -> Floats:
        """Take the mean and the tilt out of the moves in levels."""
        in_levels, covariates = _regression_data(windows.states)
        log_tilts = np.einsum("kp,pkn->kn", params[:, SLOPES], windows.padded(covariates))
        return (windows.padded(in_levels) - params[:, MEAN, None]) * np.exp(-log_tilts)

    def mean_and_scale(
        self, params: Floats, windows: Windows, targets: Targets
    ) -> tuple[Floats, Floats]:
        """Tilt each target's level by its covariates."""
        modes = params[targets.windows]
        states = windows.states[:, targets.columns]
        level = states[_LEVEL]
        log_tilts = np.vecdot(modes[:, SLOPES], states[_COVARIATES].T)
        return modes[:, MEAN] * level, level * np.exp(log_tilts)


def _regression_data(states: Floats) -> tuple[Floats, Floats]:
    """Return the capped moves in levels, and the covariates."""
    return states[_IN_LEVELS].clip(-FIT_CAP, FIT_CAP), np.nan_to_num(states[_COVARIATES])
