"""Checks of what users pass in, shared by every public entry point."""

import operator
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import anywhere
from nigstats._data.arrays import floats
from nigstats._types import Floats


def require(condition: Any, rule: str, /, **values: Any) -> None:
    """Raise unless a condition holds everywhere, quoting the first values that break it."""
    broken = np.logical_not(condition)
    if anywhere(broken):
        first = np.argmax(broken)
        got = (f"{n}={np.broadcast_to(v, broken.shape).flat[first]:g}" for n, v in values.items())
        raise ValueError(f"{rule}; got {', '.join(got)}.")


def finite(value: ArrayLike, name: str) -> Any:
    """Return a finite number or array."""
    number = floats(value, name)[()]
    require(np.isfinite(number), f"{name} must be finite", **{name: number})
    return number


def positive(value: ArrayLike, name: str) -> Any:
    """Return a positive, finite number or array."""
    number = finite(value, name)
    require(number > 0, f"{name} must be positive", **{name: number})
    return number


def confidence(value: ArrayLike, name: str = "level") -> Any:
    """Return a confidence level, refusing a tail probability or a percentage in its place."""
    if isinstance(value, float) and 0.5 <= value < 1:
        return np.float64(value)
    level = floats(value, name)[()]
    rule = f"{name} must be a confidence level from 0.5 to below 1, such as 0.99 for the worst 1%"
    require((level >= 0.5) & (level < 1), rule, **{name: level})
    return level


def outside_share(confidence: ArrayLike) -> Floats:
    """Return the probability on each side of a central interval that holds `confidence`."""
    mass = floats(confidence, "confidence")
    rule = "confidence must be between 0 and 1 inclusive"
    require(~((mass < 0) | (mass > 1)), rule, confidence=mass)
    return (1 - mass) / 2


def significance(alpha: float) -> float:
    """Return statsmodels' `alpha`, one minus the coverage of an interval."""
    require(0 < alpha < 1, "alpha must lie between 0 and 1, such as 0.05 for 95%", alpha=alpha)
    return alpha


def count(value: Any, name: str, least: int = 1, most: float = np.inf) -> int:
    """Return a whole number."""
    if isinstance(value, bool) or not hasattr(value, "__index__") or not least <= value <= most:
        span = f"of at least {least}" if most == np.inf else f"from {least} to {most:,}"
        raise ValueError(f"{name} must be an integer {span}; got {value!r}.")
    return operator.index(value)


def option(value: Any, name: str, choices: Collection[Any]) -> Any:
    """Return one of the choices."""
    if value not in list(choices):
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
    return value
