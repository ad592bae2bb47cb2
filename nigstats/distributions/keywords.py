"""The keywords of scipy's `fit`."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from nigstats._data import arrays, checks
from nigstats.distributions._scipy_private import censored_parts
from nigstats.distributions.base import DropIn


class FitKeywords(NamedTuple):
    """What a call of `fit` asks for; parameters go by name."""

    fixed: dict[str, float]
    guesses: dict[str, float]
    by_moments: bool
    optimizer: Any


PLAIN = FitKeywords({}, {}, by_moments=False, optimizer=None)


def read(law: DropIn[Any], args: tuple[Any, ...], kwds: dict[str, Any]) -> FitKeywords:
    """Sort and check the arguments that follow the data."""
    names, kwds = law._parameter_names, dict(kwds)
    if len(args) > law.numargs:
        raise TypeError("Too many input arguments: give guesses for loc and scale by keyword.")
    guesses = dict(zip(names, args, strict=False))
    guesses |= {name: kwds.pop(name) for name in ("loc", "scale") if name in kwds}

    fixed = {}
    for place, name in enumerate(names):
        aliases = [f"f{name}", f"f{place}", f"fix_{name}"] if place < law.numargs else [f"f{name}"]
        given = {key: value for key in aliases if (value := kwds.pop(key, None)) is not None}
        if len(given) > 1:
            raise ValueError(f"{' and '.join(given)} fix the same parameter. Give one of them.")
        for key, value in given.items():
            check = checks.positive if name in ("a", "scale") else checks.finite
            fixed[name] = check(value, key).item()
    if len(fixed) == len(names):
        raise ValueError("All parameters fixed. There is nothing to optimize.")

    method = checks.option(kwds.pop("method", "mle").lower(), "method", ("mle", "mm"))
    optimizer = kwds.pop("optimizer", None)
    if kwds:
        raise TypeError(f"Unknown arguments: {kwds}. Fix a parameter with f{', f'.join(names)}.")
    return FitKeywords(fixed, guesses, method == "mm", optimizer)


@np.errstate(invalid="ignore")
def closed_form_fit(
    law: DropIn[Any],
    estimate: Callable[..., Any],
    data: Any,
    args: tuple[Any, ...],
    kwds: dict[str, Any],
) -> tuple[float, float]:
    """Fit a law without shapes by estimate(values, their mean, **fixed), else by scipy's search."""
    request = read(law, args, kwds) if args or kwds else PLAIN
    if isinstance(data, stats.CensoredData):
        if data.num_censored():
            return stats.rv_continuous.fit(law, data, **kwds)
        data = censored_parts(data)[0]
    values = arrays.floats(data, "data").ravel()
    # A finite sum shows that the values are clean, and saves a pass over them.
    if not (values.size and math.isfinite(total := values.sum())):
        values = arrays.observations(np.ravel(data))
        total = values.sum()
    if request.by_moments:
        return stats.rv_continuous.fit(law, values, **kwds)
    return estimate(values, total / values.size, **request.fixed)
