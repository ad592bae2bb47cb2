"""Safeguarded Newton ascent, for a batch of small problems at once.

A *run* is the search from one start. A step's *gain* is its squared length in standard errors
(Newton's decrement), which is twice what it promises to add to the value.
"""

import contextlib
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nigstats._types import Floats, Indices, Mask

Derivatives = tuple[Floats, Floats, Floats]  # values (k,), gradients (k, p), Hessians (k, p, p)
# It gets the points of the runs that are still going, and those runs' places among the starts.
Objective = Callable[[Floats, Indices], Derivatives]

MOST_STEPS = 200

# A run converges with a negligible gain, or with a `LastStep`.
_NEGLIGIBLE_GAIN = 1e-8
# Under huge weights the value's own rounding hides larger gains: those up to this share of it.
_ROUNDING = 1e-13
# A step that promised no more than this, and failed, was lost in the rounding of the sum.
_STALLED_GAIN = 1e-6

# Most coordinates are logarithms, whose quadratic model is not to be trusted further than this,
# plus half of their size.
_TRUST_RADIUS = 2.0
# A step that fails is cut by this factor. The run gives up when only the least fraction is left.
_BACKTRACKING = 4
_LEAST_FRACTION = 1e-9
# Curvatures are eigenvalues of a matrix with a unit diagonal; smaller ones are rounding.
_FLATTEST = 1e-13
_LEAST_DIAGONAL = 1e-100
_MANY_RUNS = 8

# A run has joined a higher one if its next point is within this squared distance of that run's,
# in standard errors.
_JOINED = 0.5
# It is hopeless if this many times what its step promises would still leave it the margin behind.
_OPTIMISM = 4.0
_MARGIN = 0.5


class LastStep(NamedTuple):
    """The limits within which a step is taken unchecked, and ends its run."""

    gain: float
    length: float  # as a share of the trust radius


# After such a step, quadratic convergence leaves about 1e-6 of a standard error.
_EXACT = LastStep(gain=1e-5, length=1e-3)


class Runs(NamedTuple):
    """Where each run ended."""

    which: Indices  # the sample that it was for
    point: Floats
    value: Floats
    gradient: Floats
    converged: Mask
    steps: Indices


@dataclass(slots=True)
class _Active:
    """The state of the runs that are still going."""

    places: Indices  # among all runs
    point: Floats
    value: Floats
    gradient: Floats
    hessian: Floats
    fraction: Floats  # of Newton's step, to try next

    def keep(self, mask: Mask) -> None:
        """Drop the other runs."""
        self.places = self.places[mask]
        self.point = self.point[mask]
        self.value = self.value[mask]
        self.gradient = self.gradient[mask]
        self.hessian = self.hessian[mask]
        self.fraction = self.fraction[mask]

    def try_points(self, objective: Objective, trial: Floats) -> None:
        """Move the runs that their trial points improve, and shorten the others' next steps."""
        value, gradient, hessian = objective(trial, self.places)
        is_better = (value > self.value) & _is_finite(value, hessian)
        if is_better.all():  # the usual case, which needs no copying
            self.point = trial
            self.value = value
            self.gradient = gradient
            self.hessian = hessian
            self.fraction.fill(1.0)
        else:
            self.point = np.where(is_better[:, None], trial, self.point)
            self.value = np.where(is_better, value, self.value)
            self.gradient[is_better] = gradient[is_better]
            self.hessian[is_better] = hessian[is_better]
            self.fraction = np.where(is_better, 1.0, self.fraction / _BACKTRACKING)


def maximize(
    objective: Objective,
    starts: Floats,
    which: Indices,
    *,
    bounded: bool,
    prune: bool = False,
    most_steps: int = MOST_STEPS,
    last_step: LastStep = _EXACT,
    at_starts: Derivatives | None = None,
) -> Runs:
    """Make a run from each row of `starts`, for the sample that `which` names.

    If `bounded`, the last coordinate stays at or above 0. With `prune`, a run that cannot beat the
    best of its sample is dropped; the runs of one sample must then share their coordinates. A
    dropped run has the value -inf, as has one whose start is not finite. `at_starts` is the
    objective there, if the caller knows it; it is overwritten.
    """
    count = len(starts)
    runs = Runs(
        which=which,
        point=starts.copy(),
        value=np.full(count, -np.inf),
        gradient=np.zeros(starts.shape),
        converged=np.zeros(count, bool),
        steps=np.zeros(count, np.intp),
    )
    places = np.arange(count)
    if at_starts is None:
        at_starts = objective(starts, places)
    active = _Active(places, starts, *at_starts, fraction=np.ones(count))
    can_start = _is_finite(active.value, active.hessian)
    if not can_start.all():
        active.keep(can_start)
    if not active.places.size:
        return runs

    for steps in range(most_steps + 1):
        room = active.point[:, -1] if bounded else None
        step, gain, is_concave = ascent(active.gradient, active.hessian, room)
        length = (abs(step) / (_TRUST_RADIUS + 0.5 * abs(active.point))).max(axis=1)
        trial = active.point + step * (active.fraction / np.maximum(length, 1.0))[:, None]

        is_beaten = is_concave & _cannot_win(runs, active, trial, gain) if prune else None
        visible_gain = gain - _ROUNDING * abs(active.value)
        some_may_end = (
            steps == most_steps
            or visible_gain.min(axis=0) < last_step.gain
            or active.fraction.min(axis=0) < _LEAST_FRACTION
            or (is_beaten is not None and is_beaten.any())
        )
        if some_may_end:  # on most steps none can, and this bookkeeping is saved
            is_short = (visible_gain < last_step.gain) & (length < last_step.length)
            is_last_step = is_concave & is_short
            least_gain = np.where(active.fraction < 1, _STALLED_GAIN, _NEGLIGIBLE_GAIN)
            converged = is_last_step | (is_concave & (gain < least_gain))

            runs.point[active.places] = active.point + np.where(is_last_step[:, None], step, 0.0)
            runs.value[active.places] = active.value + np.where(is_last_step, gain / 2, 0.0)
            runs.gradient[active.places] = active.gradient
            runs.converged[active.places] = converged
            runs.steps[active.places] = steps

            goes_on = ~converged & (active.fraction >= _LEAST_FRACTION)
            if is_beaten is not None:
                runs.value[active.places[is_beaten & goes_on]] = -np.inf
                goes_on &= ~is_beaten
            if steps == most_steps or not goes_on.any():
                break
            active.keep(goes_on)
            trial = trial[goes_on]

        active.try_points(objective, trial)
    return runs


def ascent(gradient: Floats, hessian: Floats, room: Floats | None) -> tuple[Floats, Floats, Mask]:
    """Return an uphill step, its gain, and whether the quadratic model is concave.

    `room` is how far the last coordinate may fall.
    """
    if room is not None and not room.all():
        # On the bound and pushed outwards: solve for the other coordinates alone.
        is_held = (room == 0) & (gradient[:, -1] <= 0)
        gradient = gradient.copy()
        hessian = hessian.copy()
        gradient[is_held, -1] = hessian[is_held, -1] = hessian[is_held, :, -1] = 0.0
        hessian[is_held, -1, -1] = -1.0

    # Newton's step along each axis of the Hessian, scaled to a unit diagonal. Taking
    # every curvature as negative makes it go uphill.
    scale = (abs(hessian.diagonal(axis1=1, axis2=2)) + _LEAST_DIAGONAL)[:, :, None] ** -0.5
    curvature, axes = _diagonalized(hessian * scale * scale.mT)
    axes *= scale
    slope = (gradient[:, None, :] @ axes)[:, 0]
    abs_curvature = np.maximum(abs(curvature), _FLATTEST)
    along_axes = slope / abs_curvature

    is_concave = curvature[:, -1] < _FLATTEST
    if not is_concave.all():
        # Leave a saddle or a plateau by half a standard error at least, even if its slope is zero.
        escape = np.copysign(np.maximum(abs(along_axes), 0.5 / np.sqrt(abs_curvature)), slope)
        along_axes = np.where(curvature < _FLATTEST, along_axes, escape)
    step = (axes @ along_axes[:, :, None])[:, :, 0]

    if room is not None:
        crosses = step[:, -1] < -room
        if crosses.any():
            # Stop the last coordinate on its bound. The others make the best of that by moving
            # along the last column of the inverse Hessian.
            column = (axes @ (axes[:, -1] / abs_curvature)[:, :, None])[:, :, 0]
            overshoot = np.where(crosses, step[:, -1] + room, 0.0)
            step -= column * (overshoot / column[:, -1])[:, None]
            step[crosses, -1] = -room[crosses]
    return step, np.vecdot(gradient, step), is_concave


def _diagonalized(hessian: Floats) -> tuple[Floats, Floats]:
    """Return rising curvatures, and the axes, as columns, along which the Hessians are diagonal."""
    if len(hessian) >= _MANY_RUNS:
        # If all are concave, any such axes give one step, and Cholesky's take a third of the time.
        with contextlib.suppress(np.linalg.LinAlgError):
            axes = np.linalg.inv(np.linalg.cholesky(-hessian)).mT
            if abs(axes).max() < _FLATTEST**-0.5:
                return np.full(hessian.shape[:2], -1.0), axes
    return np.linalg.eigh(hessian)


def _is_finite(value: Floats, hessian: Floats) -> Mask:
    return np.isfinite(value + hessian.sum(axis=(1, 2)))


def _cannot_win(runs: Runs, active: _Active, trial: Floats, gain: Floats) -> Mask:
    """Mark the active runs that, if their model is concave, will not beat their sample's best.

    This enters their progress in `runs`, to rank them among those that have ended.
    """
    runs.value[active.places] = active.value
    runs.point[active.places] = trial
    order = np.lexsort((-runs.value, runs.which))
    leaders = order[np.searchsorted(runs.which[order], runs.which[active.places])]

    gap = runs.point[leaders] - trial
    is_near = np.vecdot(gap, np.vecdot(active.hessian, gap[:, None])) > -_JOINED
    # The bound may hold a maximum of its own, however near it is to another.
    has_joined = is_near & (abs(gap[:, -1]) < trial[:, -1] / 2)
    is_hopeless = runs.value[leaders] - active.value > _OPTIMISM * gain / 2 + _MARGIN
    return (leaders != active.places) & (has_joined | is_hopeless)
