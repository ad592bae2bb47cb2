"""The default volatility: a robust level, tilted by the recent direction of the price.

    move = level * (mean + exp(b0 + b1 * direction) * error),    error ~ NIG(mean 0, std 1)

That is a scale regression with one covariate. b1 is the leverage effect: negative for stocks,
whose volatility rises after falls, and near zero for gold or currencies. The days' ranges, if they
are given, add two more covariates.
"""

from dataclasses import dataclass
from typing import ClassVar, Self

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
from nigstats.risk.volatility.base import InputChecks, Volatility, VolatilityFit, reasons_where
from nigstats.risk.volatility.moves import Moves
from nigstats.risk.volatility.ranges import check_ranges, range_covariates

# The rows of the states.
_IN_LEVELS = 0  # each move over its level
_LEVEL = 1
_COVARIATES = slice(2, None)
# The direction is the mean move of about the last week, in levels.
_DIRECTION_DECAY = 0.85
# Weak normal priors, which keep a short window's fit ordinary and off the edge of the NIG family.
# Those of the slopes and of the skew are centred on zero, so that a short position mirrors a long
# one. That of log kappa is centred on a usual tail weight.
_SLOPE_PRECISIONS = (50.0, 5.0, 5.0)  # of the direction, and of the ranges' two covariates
_SKEW_PRECISION = 1.0
_USUAL_KAPPA = 0.6
_LOG_KAPPA_PRECISION = 0.25


@dataclass(frozen=True)
class Blend(Volatility):
    """Its parameters are the mean, in levels, and a slope for each covariate."""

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

    def fit(self, windows: Floats) -> VolatilityFit:
        """Fit the scale regression of every window at once."""
        in_levels = windows[_IN_LEVELS].clip(-FIT_CAP, FIT_CAP)
        covariates = np.nan_to_num(windows[_COVARIATES])
        posterior = _ScalePosterior.from_covariates(in_levels, covariates)
        sample = posterior.sample
        layout = posterior.layout

        start = np.zeros((len(in_levels), layout.size))
        start[:, layout.tail] = _USUAL_KAPPA
        mode = FreeChart(posterior).maximize(start, np.arange(len(start)), newton.MOST_STEPS)

        point = mode.point
        mean = sample.origin[:, 0] + sample.unit * point[:, layout.mean.start]
        intercept = point[:, layout.scale.start]
        slopes = point[:, layout.scale][:, 1:]
        log_tilts = np.einsum("kp,pkn->kn", slopes, covariates)
        law = Law(
            mean=0.0,
            std=sample.unit * np.exp(intercept),
            s=point[:, layout.skew.start],
            kappa=point[:, layout.tail.start],
        )
        return VolatilityFit(
            shocks=(in_levels - mean[:, None]) * np.exp(-log_tilts),
            law=law,
            params=np.column_stack([mean, slopes]),
            reason=reasons_where(~mode.converged, Status.NOT_CONVERGED.reason),
        )

    def mean_and_scale(self, params: Floats, states: Floats) -> tuple[Floats, Floats]:
        """Tilt each day's level by its covariates."""
        mean_in_levels = params[0]
        slopes = params[1:]
        level = states[_LEVEL]
        log_tilts = slopes @ states[_COVARIATES]
        return mean_in_levels * level, level * np.exp(log_tilts)


class _ScalePosterior(RowLaws):
    """The scale regression's likelihood, times the priors."""

    @classmethod
    def from_covariates(cls, values: Floats, covariates: Floats) -> Self:
        """Set up (k, n) values whose log std is linear in covariates of shape (p, k, n)."""
        sample = Sample.of(Data(values))
        columns = np.stack([np.ones(values.shape), *covariates], axis=1)
        layout = Layout(mean=Predictor(), scale=Predictor(columns))
        # The priors are on the covariates' own slopes, so the columns are not made orthonormal.
        identity = np.eye(columns.shape[1])[None]
        scale_design = Design(columns, basis=identity, has_constant=True)
        return cls(sample, layout, scale_design, sample.design)

    def derivatives(self, points: Floats, rows: Indices) -> newton.Derivatives:
        """Add the log of the priors to the log-likelihood, and to its gradient and Hessian."""
        value, gradient, hessian = super().derivatives(points, rows)

        slope_places = range(self.layout.scale.start + 1, self.layout.scale.stop)
        precisions = dict(zip(slope_places, _SLOPE_PRECISIONS, strict=False))
        precisions[self.layout.skew.start] = _SKEW_PRECISION
        for place, precision in precisions.items():
            value = value - precision / 2 * points[:, place] ** 2
            gradient[:, place] -= precision * points[:, place]
            hessian[:, place, place] -= precision

        place = self.layout.tail.start
        kappa = points[:, place]
        log_ratio = np.log(kappa / _USUAL_KAPPA)
        value -= _LOG_KAPPA_PRECISION / 2 * log_ratio**2
        gradient[:, place] -= _LOG_KAPPA_PRECISION * log_ratio / kappa
        hessian[:, place, place] -= _LOG_KAPPA_PRECISION * (1 - log_ratio) / kappa**2
        return value, gradient, hessian
