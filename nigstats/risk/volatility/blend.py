"""The default volatility: a robust level, tilted by the recent direction of the price.

    move = level * (mean + exp(b0 + b1 * direction) * error),    error ~ NIG(mean 0, std 1)

That is a scale regression with one covariate. b1 is the leverage effect: negative for stocks,
whose volatility rises after falls, and near zero for gold or currencies. The days' ranges, if they
are given, add two more covariates.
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
from nigstats.risk.volatility.averages import FIT_CAP, robust_level, trailing_mean
from nigstats.risk.volatility.base import Volatility, VolatilityFit
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.ranges import range_covariates

# The direction is the mean move of about the last week, in levels.
_DIRECTION_DECAY = 0.85
# Weak normal priors, which keep a short window's fit ordinary and off the edge. Those of the slopes
# and of the skew are centred on zero, so that a short position mirrors a long one.
_SLOPE_PRECISIONS = (50.0, 5.0, 5.0)  # of the direction, and of the ranges' two covariates
_SKEW_PRECISION = 1.0
_USUAL_KAPPA = 0.6
_LOG_KAPPA_PRECISION = 0.25


class _Posterior(RowLaws):
    """The scale regression's likelihood, times the priors."""

    def derivatives(self, points: Floats, rows: Indices) -> newton.Derivatives:
        value, gradient, hessian = super().derivatives(points, rows)
        slopes = range(self.layout.scale.start + 1, self.layout.scale.stop)
        precisions = dict(zip(slopes, _SLOPE_PRECISIONS, strict=False))
        precisions[self.layout.skew.start] = _SKEW_PRECISION
        for place, precision in precisions.items():
            value = value - precision / 2 * points[:, place] ** 2
            gradient[:, place] -= precision * points[:, place]
            hessian[:, place, place] -= precision
        tail = self.layout.tail.start
        kappa = points[:, tail]
        unusual = np.log(kappa / _USUAL_KAPPA)
        value -= _LOG_KAPPA_PRECISION / 2 * unusual**2
        gradient[:, tail] -= _LOG_KAPPA_PRECISION * unusual / kappa
        hessian[:, tail, tail] -= _LOG_KAPPA_PRECISION * (1 - unusual) / kappa**2
        return value, gradient, hessian


@dataclass(frozen=True)
class Blend(Volatility):
    """Its parameters are the mean, in levels, and a slope for each covariate."""

    step = 63
    early_step = 5
    inputs = ("ranges",)

    def level_and_capped(self, moves: Moves) -> tuple[Floats, Floats]:
        """Return the usual size of each move and the next, and the moves within the cap."""
        return robust_level(moves.values)

    def filter(self, moves: Moves, warm_up: int) -> Floats:
        """Return the rows of the moves in levels, of the level, and of each covariate."""
        level, capped = self.level_and_capped(moves)
        relative = np.append(moves.values, np.nan) / level
        direction = np.append(0.0, trailing_mean(capped, _DIRECTION_DECAY)) / level
        rows = [relative, level, direction]
        if "ranges" in moves.inputs:
            rows.extend(range_covariates(moves.inputs["ranges"], abs(capped), level))
        return np.array(rows)

    def fit(self, windows: Floats) -> VolatilityFit:
        """Fit the scale regression of every window at once."""
        relative = windows[0].clip(-FIT_CAP, FIT_CAP)
        covariates = np.nan_to_num(windows[2:])
        sample = Sample.of(Data(relative))
        columns = np.stack([np.ones(relative.shape), *covariates], axis=1)
        layout = Layout(Predictor(), Predictor(columns))
        design = Design(columns, np.eye(columns.shape[1])[None], True)
        posterior = _Posterior(sample, layout, design, sample.design)
        start = np.zeros((len(columns), layout.size))
        start[:, layout.tail] = _USUAL_KAPPA
        found = FreeChart(posterior).maximize(start, np.arange(len(start)), newton.MOST_STEPS)

        point = found.point
        mean = sample.origin[:, 0] + sample.unit * point[:, layout.mean.start]
        std = sample.unit * np.exp(point[:, layout.scale.start])
        slopes = point[:, layout.scale][:, 1:]
        tilts = np.einsum("kp,pkn->kn", slopes, covariates)
        shocks = (relative - mean[:, None]) * np.exp(-tilts)
        law = Law(0.0, std, point[:, layout.skew.start], point[:, layout.tail.start])
        reason = np.where(found.converged, None, Status.NOT_CONVERGED.reason)  # type: ignore[call-overload]
        return VolatilityFit(shocks, law, np.column_stack([mean, slopes]), reason)

    def ahead(self, params: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Tilt each day's level by its covariates."""
        level = states[1]
        tilts = params[1:] @ states[2:]
        return params[0] * level, level * np.exp(tilts)
