"""The default volatility: a robust level, tilted by the recent direction of the price.

    move = level * (mean + exp(b0 + b1 * direction) * error),    error ~ NIG(mean 0, std 1)

That is a scale regression with one covariate. b1 is the leverage effect: negative for stocks,
whose volatility rises after falls, and near zero for gold or currencies.
"""

from dataclasses import dataclass

import numpy as np

from nigstats._core.parameters import Law
from nigstats._estimation import newton
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.existence import Status
from nigstats._estimation.layout import Layout, Predictor
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._types import Floats, Indices
from nigstats.risk.volatility import FIT_CAP, Fitted, Volatility, robust_level, trailing_mean

# The direction is the mean move of about the last week, in levels.
_DIRECTION_DECAY = 0.85
# Weak normal priors, which keep a short window's fit ordinary and off the edge. Those of b1 and of
# the skew are centred on zero, so that a short position mirrors a long one.
_TILT_PRECISION, _SKEW_PRECISION = 50.0, 1.0
_USUAL_KAPPA, _LOG_KAPPA_PRECISION = 0.6, 0.25


class _Posterior(RowLaws):
    """The scale regression's likelihood, times the priors."""

    def derivatives(self, points: Floats, rows: Indices) -> newton.Derivatives:
        value, gradient, hessian = super().derivatives(points, rows)
        tilt, skew, tail = (
            self.layout.scale.stop - 1,
            self.layout.skew.start,
            self.layout.tail.start,
        )
        for place, precision in ((tilt, _TILT_PRECISION), (skew, _SKEW_PRECISION)):
            value = value - precision / 2 * points[:, place] ** 2
            gradient[:, place] -= precision * points[:, place]
            hessian[:, place, place] -= precision
        kappa = points[:, tail]
        unusual = np.log(kappa / _USUAL_KAPPA)
        value -= _LOG_KAPPA_PRECISION / 2 * unusual**2
        gradient[:, tail] -= _LOG_KAPPA_PRECISION * unusual / kappa
        hessian[:, tail, tail] -= _LOG_KAPPA_PRECISION * (1 - unusual) / kappa**2
        return value, gradient, hessian


@dataclass(frozen=True)
class Blend(Volatility):
    """See the module."""

    step, early_step = 63, 5

    def level_and_capped(self, moves: Floats) -> tuple[Floats, Floats]:
        """Return the usual size of each move and the next, and the moves within the cap."""
        return robust_level(moves)

    def filter(self, moves: Floats, warm_up: int) -> Floats:
        """See `Volatility`; the rows are the moves in levels, the direction and the level."""
        level, capped = self.level_and_capped(moves)
        recent = np.append(0.0, trailing_mean(capped, _DIRECTION_DECAY))
        return np.array([np.append(moves, np.nan) / level, recent / level, level])

    def fit(self, windows: Floats) -> Fitted:
        """See `Volatility`."""
        relative, direction = windows[0].clip(-FIT_CAP, FIT_CAP), windows[1]
        sample = Sample.of(Data(relative))
        columns = np.stack([np.ones(direction.shape), np.nan_to_num(direction)], axis=1)
        layout = Layout(Predictor(), Predictor(columns))
        posterior = _Posterior(
            sample, layout, Design(columns, np.eye(2)[None], True), sample.design
        )
        start = np.zeros((len(columns), layout.size))
        start[:, layout.tail] = _USUAL_KAPPA
        found = FreeChart(posterior).climb(start, np.arange(len(start)), newton.MOST_STEPS)

        (mean,), (log_std, tilt), (s,), (kappa,) = (
            found.point[:, place].T for place in layout.slices
        )
        mean, std = sample.origin[:, 0] + sample.unit * mean, sample.unit * np.exp(log_std)
        shocks = (relative - mean[:, None]) * np.exp(-tilt[:, None] * direction)
        reason = np.where(found.converged, None, Status.NOT_CONVERGED.reason)  # type: ignore[call-overload]
        return Fitted(shocks, Law(0.0, std, s, kappa), np.column_stack([mean, tilt]), reason)

    def ahead(self, params: Floats, states: Floats, days: Indices) -> tuple[Floats, Floats]:
        """See `Volatility`."""
        (mean, tilt), (_, direction, level) = params, states[:, days]
        return mean * level, level * np.exp(tilt * direction)
