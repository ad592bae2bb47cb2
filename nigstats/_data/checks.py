"""Checks of single arguments. Each raises a ValueError, or returns the value to compute with.

A number comes back as a NumPy scalar, and an array as an array.
"""

import operator
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import anywhere
from nigstats._data.arrays import floats
from nigstats._types import Floats, Mask


def require(condition: bool | np.bool_ | Mask, rule: str, /, **values: ArrayLike) -> None:
    """Raise unless a condition holds everywhere, quoting the first values that break it."""
    broken = np.logical_not(condition)
    if anywhere(broken):
        first = np.argmax(broken)
        quoted = (
            f"{name}={np.broadcast_to(value, broken.shape).flat[first]:g}"
            for name, value in values.items()
        )
        raise ValueError(f"{rule}; got {', '.join(quoted)}.")


def finite(value: ArrayLike, name: str) -> Any:
    """Return a finite number or array."""
    number = floats(value, name)[()]  # [()] turns an array without axes into a scalar
    require(np.isfinite(number), f"{name} must be finite", **{name: number})
    return number


def positive(value: ArrayLike, name: str) -> Any:
    """Return a positive, finite number or array."""
    number = finite(value, name)
    require(number > 0, f"{name} must be positive", **{name: number})
    return number


def confidence(value: ArrayLike, name: str = "level") -> Any:
    """Return a confidence level, refusing a tail probability or a percentage in its place."""
    if isinstance(value, float) and 0.5 <= value < 1:  # the usual case, without any array
        return np.float64(value)
    level = floats(value, name)[()]
    rule = f"{name} must be a confidence level from 0.5 to below 1, such as 0.99 for the worst 1%"
    require((level >= 0.5) & (level < 1), rule, **{name: level})
    return level


def outside_share(confidence: ArrayLike) -> Floats:
    """Return the probability on each side of a central interval that holds `confidence`."""
    inside = floats(confidence, "confidence")
    is_out_of_range = (inside < 0) | (inside > 1)  # NaN passes, as in scipy
    require(~is_out_of_range, "confidence must be between 0 and 1 inclusive", confidence=inside)
    return (1 - inside) / 2


def significance(alpha: float) -> float:
    """Return statsmodels' `alpha`, one minus the coverage of an interval."""
    require(0 < alpha < 1, "alpha must lie between 0 and 1, such as 0.05 for 95%", alpha=alpha)
    return alpha


def count(value: Any, name: str, least: int = 1, most: float = np.inf) -> int:
    """Return a whole number from `least` to `most`."""
    is_integer = hasattr(value, "__index__") and not isinstance(value, bool)
    if not (is_integer and least <= value <= most):
        span = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be an integer {span}; got {value!r}.")
    return operator.index(value)


def option[Option](value: Option, name: str, choices: Collection[object]) -> Option:
    """Return a value that is one of the choices."""
    if value not in list(choices):  # a dict would raise TypeError for an unhashable value
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value
