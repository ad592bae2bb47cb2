"""Safeguarded Newton ascent, over a batch of small problems at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nigstats._types import Floats, Indices, Mask

# The value, gradient and Hessian of some of the problems, given their points and their numbers.
Derivatives = tuple[Floats, Floats, Floats]
Objective = Callable[[Floats, Indices], Derivatives]

# A step's `gain` is its squared length in standard errors, and twice what it adds to the value.
# The search ends with a negligible gain, or with one short step, taken unchecked, after which
# quadratic convergence leaves about 1e-6 of a standard error.
_NEGLIGIBLE_GAIN = 1e-8
_LAST_GAIN = 1e-5
_LONGEST_LAST_STEP = 1e-3
# Under huge weights the value's own rounding hides larger gains: those up to this share of it.
_ROUNDING = 1e-13
# A step that promised no more than this, and failed, was lost in the rounding of the sum.
_STALLED_GAIN = 1e-6
_SHORTEST_STEP = 1e-9
# Most coordinates are logarithms, whose quadratic model is not to be trusted further.
_LONGEST_STEP = 2.0
# Curvatures are eigenvalues of a matrix with a unit diagonal; smaller ones are rounding.
_FLATTEST = 1e-13
MOST_STEPS = 200
# A run has joined a higher one if its next point is within this squared distance of that run's,
# in standard errors. It is hopeless if this many times what it promises would still leave it
# this far behind.
_JOINED = 0.5
_HOPE, _MARGIN = 4.0, 0.5


class Climb(NamedTuple):
    """Where each run ended."""

    rows: Indices  # the sample that it was for
    point: Floats
    value: Floats
    gradient: Floats
    converged: Mask
    steps: Indices


def ascent(gradient: Floats, hessian: Floats, room: Floats | None) -> tuple[Floats, Floats, Mask]:
    """Return an uphill step, twice the gain that it promises, and whether the model is concave.

    `room` is how far the last coordinate may fall.
    """
    if room is not None and not room.all():
        # On the bound and pushed outwards: solve for the other coordinates alone.
        held = (room == 0) & (gradient[:, -1] <= 0)
        gradient, hessian = gradient.copy(), hessian.copy()
        gradient[held, -1] = hessian[held, -1] = hessian[held, :, -1] = 0.0
        hessian[held, -1, -1] = -1.0

    scale = (abs(hessian.diagonal(axis1=1, axis2=2)) + 1e-100)[:, :, None] ** -0.5
    curvature, axes = np.linalg.eigh(hessian * scale * scale.mT)
    axes *= scale
    slope = (gradient[:, None, :] @ axes)[:, 0]
    stiffness = np.maximum(abs(curvature), _FLATTEST)
    along = slope / stiffness
    concave = curvature[:, -1] < _FLATTEST
    if not concave.all():
        # Leave a saddle or a plateau briskly, even where its slope is zero.
        brisk = np.copysign(np.maximum(abs(along), 0.5 / np.sqrt(stiffness)), slope)
        along = np.where(curvature < _FLATTEST, along, brisk)
    step = (axes @ along[:, :, None])[:, :, 0]

    if room is not None and (crossing := step[:, -1] < -room).any():
        # Stop the last coordinate on its bound, and let the others make the best of that.
        column = (axes @ (axes[:, -1] / stiffness)[:, :, None])[:, :, 0]
        step -= column * (crossing * (step[:, -1] + room) / column[:, -1])[:, None]
        step[crossing, -1] = -room[crossing]
    return step, np.vecdot(gradient, step), concave


def _usable(value: Floats, hessian: Floats) -> Mask:
    return np.isfinite(value + hessian.sum(axis=(1, 2)))


def _beaten(
    found: Climb, rows: Indices, value: Floats, trial: Floats, hessian: Floats, gain: Floats
) -> Mask:
    """Mark the runs that, if their ground is concave, will not beat the best of their sample."""
    found.value[rows], found.point[rows] = value, trial
    order = np.lexsort((-found.value, found.rows))
    leaders = order[np.searchsorted(found.rows[order], found.rows[rows])]
    gap, behind = found.point[leaders] - trial, found.value[leaders] - value
    # The bound may hold a maximum of its own, however near it is to another.
    joined = (np.vecdot(gap, np.vecdot(hessian, gap[:, None])) > -_JOINED) & (
        abs(gap[:, -1]) < trial[:, -1] / 2
    )
    return (leaders != rows) & (joined | (behind > _HOPE * gain / 2 + _MARGIN))


def maximize(
    objective: Objective,
    start: Floats,
    samples: Indices,
    *,
    bounded: bool,
    racing: bool = False,
    most_steps: int = MOST_STEPS,
) -> Climb:
    """Climb from each row of `start`; if `bounded`, the last coordinate stays at or above 0.

    `samples` names the sample that each start belongs to. If `racing`, the runs of one sample
    share their coordinates, and those that cannot win are dropped with the value -inf.
    """
    count = len(start)
    found = Climb(
        rows=samples,
        point=start.copy(),
        value=np.full(count, -np.inf),
        gradient=np.zeros(start.shape),
        converged=np.zeros(count, bool),
        steps=np.zeros(count, np.intp),
    )
    rows, point, length = np.arange(count), start, np.ones(count)
    value, gradient, hessian = objective(point, rows)
    if not (usable := _usable(value, hessian)).all():
        rows, point, length = rows[usable], point[usable], length[usable]
        value, gradient, hessian = value[usable], gradient[usable], hessian[usable]

    for steps in range(most_steps + 1 if rows.size else 0):
        step, gain, concave = ascent(gradient, hessian, point[:, -1] if bounded else None)
        reach = (abs(step) / (_LONGEST_STEP + 0.5 * abs(point))).max(axis=1)
        trial = point + step * (length / np.maximum(reach, 1.0))[:, None]

        beaten = concave & _beaten(found, rows, value, trial, hessian, gain) if racing else None
        seen = gain - _ROUNDING * abs(value)
        ending = steps == most_steps or seen.min() < _LAST_GAIN or length.min() < _SHORTEST_STEP
        if ending or (beaten is not None and beaten.any()):
            last = concave & (seen < _LAST_GAIN) & (reach < _LONGEST_LAST_STEP)
            flat = concave & (gain < np.where(length < 1, _STALLED_GAIN, _NEGLIGIBLE_GAIN))
            arrived = last | flat
            found.point[rows] = point + step * last[:, None]
            found.value[rows], found.gradient[rows] = value + gain / 2 * last, gradient
            found.converged[rows], found.steps[rows] = arrived, steps
            going = ~arrived & (length >= _SHORTEST_STEP)
            if beaten is not None:
                found.value[rows[beaten & going]] = -np.inf
                going &= ~beaten
            if steps == most_steps or not going.any():
                break
            rows, point, length, trial = rows[going], point[going], length[going], trial[going]
            value, gradient, hessian = value[going], gradient[going], hessian[going]

        new_value, new_gradient, new_hessian = objective(trial, rows)
        better = (new_value > value) & _usable(new_value, new_hessian)
        if better.all():
            point, value, gradient, hessian = trial, new_value, new_gradient, new_hessian
            length.fill(1.0)
        else:
            point = np.where(better[:, None], trial, point)
            value = np.where(better, new_value, value)
            gradient[better], hessian[better] = new_gradient[better], new_hessian[better]
            length = np.where(better, 1.0, length / 4)
    return found
