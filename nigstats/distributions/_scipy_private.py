"""Every private scipy name that the package uses, other than the documented subclass hooks."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats
from scipy._lib._util import check_random_state
from scipy.stats._distn_infrastructure import _ShapeInfo as ShapeInfo
from scipy.stats._distn_infrastructure import rv_continuous_frozen

from nigstats._types import Floats

if TYPE_CHECKING:
    from nigstats.distributions.hosts import rv_continuous

__all__ = [
    "ShapeInfo",
    "censored_parts",
    "check_random_state",
    "loglike",
    "parse",
    "parse_rvs",
    "parse_stats",
    "quick_copy",
    "rv_continuous_frozen",
    "values_and_extents",
]


def parse(
    law: rv_continuous, args: Sequence[object], kwds: Mapping[str, object]
) -> tuple[Any, ...]:
    """Return the shapes, loc and scale among a method's arguments, in that order."""
    shapes, loc, scale = law._parse_args(*args, **kwds)
    return (*shapes, loc, scale)


def parse_stats(
    law: rv_continuous, args: Sequence[object], kwds: Mapping[str, object]
) -> tuple[tuple[Any, ...], str]:
    """Return the parameters of a call of `stats`, and the letters of the moments asked for."""
    shapes, loc, scale, moments = law._parse_args_stats(*args, **kwds)
    return (*shapes, loc, scale), moments


def parse_rvs(
    law: rv_continuous, args: Sequence[object], kwds: Mapping[str, Any]
) -> tuple[Any, ...]:
    """Return the shapes as one tuple, loc, scale, the size and the generator of a call of `rvs`."""
    others = dict(kwds)
    seed = others.pop("random_state", None)
    generator = law.random_state if seed is None else check_random_state(seed)
    return (*law._parse_args_rvs(*args, **others), generator)


def loglike(
    law: rv_continuous, params: Sequence[float], data: Floats | stats.CensoredData
) -> float:
    """Return the log-likelihood of exact or censored data."""
    return -law._penalized_nnlf(params, data)


def quick_copy[Distribution: rv_continuous](law: Distribution) -> Distribution:
    """Copy a law so that it has its own random state, in a hundredth of the constructor's time."""
    copy = object.__new__(type(law))
    copy.__dict__.update(law.__dict__)
    copy.random_state = law._ctor_param["seed"]
    return copy


def censored_parts(data: stats.CensoredData) -> tuple[Floats, Floats]:
    """Return the exact values, and the others as intervals of shape (m, 2)."""
    left = np.column_stack([np.full(len(data._left), -np.inf), data._left])
    right = np.column_stack([data._right, np.full(len(data._right), np.inf)])
    return data._uncensored.astype(float), np.vstack([left, right, data._interval])


def values_and_extents(data: stats.CensoredData) -> tuple[Floats, Floats]:
    """Return a value for each observation, and its extent as `_core.censoring` defines it."""
    exact, intervals = censored_parts(data)
    low, high = intervals.T
    # The end that is nearer to 0 is the recorded one, or a far end would take its digits.
    is_high_nearer = abs(high) < abs(low)
    near = np.where(is_high_nearer, high, low)
    far = np.where(is_high_nearer, low, high)
    values = np.concatenate([exact, near])
    extents = np.concatenate([np.zeros(exact.size), far - near])
    return values, extents
