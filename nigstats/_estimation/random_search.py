"""Random search: perturb every coordinate independently, and keep what raises the likelihood."""

import numpy as np

from nigstats._core.blocks import Floats
from nigstats._estimation.sample import Sample

PROPOSALS = 400
_FIRST_STEP = 0.3
# Rechenberg's rule: the step holds steady when one proposal in five succeeds.
_GROWTH = 1.5
_SHRINKAGE = _GROWTH**-0.25
# For daily returns the standard errors of log precision, slant and log heft are about these
# multiples of the mean's.
_SHAPE_STEPS = [2.5, 1.5, 3.5]


def climb(sample: Sample, points: Floats, proposals: int, rng: np.random.Generator) -> Floats:
    """Search from a point for each sample; the heft moves in its log, so stays positive."""
    values = sample.loglike(points)
    step = np.full((len(points), 1), _FIRST_STEP)
    relative = np.array([1.0] * sample.design.shape[1] + _SHAPE_STEPS)
    for _ in range(proposals):
        move = step * relative * rng.standard_normal(points.shape)
        trial = points + move
        trial[:, -1] = points[:, -1] * np.exp(move[:, -1])
        reached = sample.loglike(trial)
        better = reached > values
        points, values = np.where(better[:, None], trial, points), np.where(better, reached, values)
        step *= np.where(better, _GROWTH, _SHRINKAGE)[:, None]
    return points
