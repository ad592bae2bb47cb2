"""The blend's scale regression: its posterior mode, in each window.

The states here are a row of values, a row of ones and a row for each covariate. A point holds the
mean, the intercept and the slopes of log std, s and kappa.

A backtest that refits daily has windows that differ by a day or two. Each then starts so near to
its mode that one pass over its values nearly always confirms it, where the usual start needs six.
"""

from typing import Self

import numpy as np

from nigstats._estimation import newton
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.layout import Layout, Predictor
from nigstats._estimation.restarts import may_have_several_maxima
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data, Design, Sample
from nigstats._estimation.starts import quantile_grid
from nigstats._types import Floats, Indices, Mask
from nigstats.risk.volatility.windows import Windows, are_dense

# The places in a point.
MEAN = 0
INTERCEPT = 1
SLOPES = slice(2, -2)
SKEW = -2
KAPPA = -1

# Weak normal priors, which keep a short window's fit ordinary and off the edge of the NIG family.
# Those of the slopes and of the skew are centred on zero, so that a short position mirrors a long
# one. That of log kappa is centred on a usual tail weight.
_SLOPE_PRECISIONS = (50.0, 5.0, 5.0)  # of the direction, and of the ranges' two covariates
_SKEW_PRECISION = 1.0
_USUAL_KAPPA = 0.6
_LOG_KAPPA_PRECISION = 0.25

# Windows this far apart are fitted from the usual start. They guide those at the second distance,
# which guide all others.
_FAR_APART = 48
_NEAR = 6
# A step to a start is not trusted if its squared length in standard errors is more than this.
_LARGEST_GAIN = 20.0
# Nor is a point whose s or kappa lies beyond these, since such data may have several modes.
_LARGEST_SKEW = 1.0
_LARGEST_KAPPA = 5.0


def find_modes(windows: Windows) -> tuple[Floats, Mask]:
    """Return the mode of each window, and whether it was reached."""
    guesses = _guessed_modes(windows) if are_dense(windows.ends) else None
    modes, converged = _search(windows, guesses)
    if guesses is None:
        return modes, converged
    # A guess that led to no ordinary mode gives way to the usual start.
    is_sure = converged & _is_ordinary(modes)
    doubted = np.flatnonzero(~is_sure & _is_ordinary(guesses))
    if doubted.size:
        modes[doubted], converged[doubted] = _search(windows.take(doubted))
    return modes, converged


def _is_ordinary(points: Floats) -> Mask:
    """Mark the points whose shapes are like a market's; one that is NaN is not."""
    return (abs(points[:, SKEW]) < _LARGEST_SKEW) & (points[:, KAPPA] < _LARGEST_KAPPA)


def _search(windows: Windows, guesses: Floats | None = None) -> tuple[Floats, Mask]:
    """Run Newton's method from each guess that is ordinary, and otherwise from the usual start."""
    sample = Sample.of(Data(windows.padded(windows.states[0])))
    posterior = _Posterior.of_windows(sample, windows)
    # The search is in standard units: a point there, times `factor` plus `shift`, is one in levels.
    shape = (windows.ends.size, posterior.layout.size)
    factor = np.ones(shape)
    factor[:, MEAN] = sample.unit
    shift = np.zeros(shape)
    shift[:, MEAN] = sample.origin[:, 0]
    shift[:, INTERCEPT] = np.log(sample.unit)

    starts = np.zeros(shape)
    starts[:, KAPPA] = _USUAL_KAPPA
    if guesses is not None:
        starts = np.where(_is_ordinary(guesses)[:, None], (guesses - shift) / factor, starts)
    runs = FreeChart(posterior).maximize(starts, np.arange(len(starts)), newton.MOST_STEPS)
    return runs.point * factor + shift, runs.converged


def _guessed_modes(windows: Windows) -> Floats | None:
    """Return a point near each window's mode, which rests on no move after that window.

    It is NaN where there may be several modes, since `forecast` finds that of the usual start.
    If that holds for all windows, there are no guesses.
    """
    near, near_of_window = _guides(windows, _NEAR)
    is_doubtful = _may_have_several_modes(near)
    if is_doubtful.all():
        return None
    far, far_of_near = _guides(near, _FAR_APART)
    far_modes, _ = _search(far)
    near_points = _step_from_guides(near, far, far_modes, far_of_near)
    near_points[is_doubtful] = np.nan
    return _step_from_guides(windows, near, near_points, near_of_window)


def _may_have_several_modes(windows: Windows) -> Mask:
    """Mark the windows that are short, or whose values cluster."""
    values = windows.padded(windows.states[0])
    is_present = (~np.isnan(values)).astype(float)
    return may_have_several_maxima(quantile_grid(values, is_present), is_present.sum(axis=1))


def _guides(windows: Windows, distance: int) -> tuple[Windows, Indices]:
    """Return windows this far apart, and the last of them that ends no later than each window."""
    lags = (windows.ends - windows.ends.min()) % distance
    ends, firsts, guide_of_window = np.unique(
        windows.ends - lags, return_index=True, return_inverse=True
    )
    starts = np.maximum(windows.starts - lags, 0)[firsts]
    return Windows(windows.states, starts, ends), guide_of_window


def _step_from_guides(
    windows: Windows, guides: Windows, points: Floats, guide_of_window: Indices
) -> Floats:
    """Take one of Newton's steps for each window, from its guide's point; NaN if it is unsure.

    A window's derivatives there are its guide's, plus those of the few moves that have entered,
    less those of the moves that have left. The priors of the last two cancel.
    """
    of_guides = _derivatives(guides, points)
    guides = guides.take(guide_of_window)
    points = points[guide_of_window]
    # One batch holds the moves that have entered each window, and then those that have left it.
    changes = Windows(
        windows.states,
        starts=np.concatenate([guides.ends, guides.starts]),
        ends=np.concatenate([windows.ends, windows.starts]),
    )
    of_changes = _derivatives(changes, np.vstack([points, points]))
    count = len(points)
    _, gradient, hessian = (
        shared[guide_of_window] + changed[:count] - changed[count:]
        for shared, changed in zip(of_guides, of_changes, strict=True)
    )
    is_finite = np.isfinite(hessian).all(axis=(1, 2))
    hessian[~is_finite] = 0.0
    step, gain, is_concave = newton.ascent(gradient, hessian, room=None)

    stepped = points + step
    # Kappa moves in its log, in which the posterior is more nearly quadratic.
    stepped[:, KAPPA] = points[:, KAPPA] * np.exp(step[:, KAPPA] / points[:, KAPPA])
    stepped[~(is_finite & is_concave & (gain < _LARGEST_GAIN))] = np.nan
    return stepped


def _derivatives(windows: Windows, points: Floats) -> newton.Derivatives:
    """Differentiate in levels, and not in standard units, which differ among the windows."""
    values, is_present = windows.padded(windows.states[:2], fill=0.0)
    count, size = values.shape
    sample = Sample(
        values,
        weights=None if is_present.all() else is_present,
        total=windows.nobs.astype(float),
        design=Design.constant(size),
        origin=np.zeros((count, 1)),
        unit=np.ones(count),
    )
    return _Posterior.of_windows(sample, windows).derivatives(points, np.arange(count))


class _Posterior(RowLaws):
    """The scale regression's likelihood, times the priors."""

    @classmethod
    def of_windows(cls, sample: Sample, windows: Windows) -> Self:
        """Set the windows' covariates beside a sample of their values."""
        columns = windows.padded(windows.states[1:], fill=0.0).swapaxes(0, 1)
        layout = Layout(mean=Predictor(), scale=Predictor(columns))
        # The priors are on the covariates' own slopes, so the columns are not made orthonormal.
        identity = np.eye(columns.shape[1])[None]
        scale_design = Design(columns, basis=identity, has_constant=True)
        return cls(sample, layout, scale_design, sample.design)

    def derivatives(self, points: Floats, rows: Indices) -> newton.Derivatives:
        """Add the log of the priors to the log-likelihood, and to its gradient and Hessian."""
        value, gradient, hessian = super().derivatives(points, rows)

        slope_places = range(self.layout.size)[SLOPES]
        precisions = dict(zip(slope_places, _SLOPE_PRECISIONS, strict=False))
        precisions[SKEW] = _SKEW_PRECISION
        for place, precision in precisions.items():
            value = value - precision / 2 * points[:, place] ** 2
            gradient[:, place] -= precision * points[:, place]
            hessian[:, place, place] -= precision

        kappa = points[:, KAPPA]
        log_ratio = np.log(kappa / _USUAL_KAPPA)
        value -= _LOG_KAPPA_PRECISION / 2 * log_ratio**2
        gradient[:, KAPPA] -= _LOG_KAPPA_PRECISION * log_ratio / kappa
        hessian[:, KAPPA, KAPPA] -= _LOG_KAPPA_PRECISION * (1 - log_ratio) / kappa**2
        return value, gradient, hessian
