"""Random search: perturb every coordinate independently, and keep what raises the likelihood."""

import numpy as np

from nigstats._estimation.likelihood import OneLaw
from nigstats._types import Floats

PROPOSALS = 400
_FIRST_STEP = 0.3
# Rechenberg's rule: the step holds steady when one proposal in five succeeds.
_GROWTH = 1.5
_SHRINKAGE = _GROWTH**-0.25
# For daily returns the standard errors of the mean, log precision, slant and log heft stand
# about in these ratios.
_RELATIVE_STEPS = np.array([1.0, 2.5, 1.5, 3.5])


def maximize(
    likelihood: OneLaw, points: Floats, proposals: int, rng: np.random.Generator
) -> Floats:
    """Search from a point for each sample; the heft moves in its log, so stays positive."""
    tail = likelihood.layout.tail
    relative = _RELATIVE_STEPS[likelihood.layout.parts]
    step = np.full((len(points), 1), _FIRST_STEP)
    values = likelihood.values(points)
    for _ in range(proposals):
        move = step * relative * rng.standard_normal(points.shape)
        trial = points + move
        trial[:, tail] = points[:, tail] * np.exp(move[:, tail])
        trial_values = likelihood.values(trial)

        is_better = trial_values > values
        points = np.where(is_better[:, None], trial, points)
        values = np.where(is_better, trial_values, values)
        step *= np.where(is_better, _GROWTH, _SHRINKAGE)[:, None]
    return points
