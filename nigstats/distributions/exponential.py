"""The exponential law."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from nigstats._core.blocks import blockwise, select
from nigstats._data import checks
from nigstats._types import Floats, Real
from nigstats.distributions import keywords
from nigstats.distributions.base import DropIn
from nigstats.distributions.frozen import FrozenLaw

# Below this x the mean of (0, x) is x / 2 to the last digit, and its formula would underflow.
_FLAT = 1e-17


def _clipped(x: Real) -> Real:
    return select(x.real < 0, 0.0, x)


def _logcdf(x: Real) -> Real:
    return select(x.real > np.log(2), np.log1p(-np.exp(-x)), np.log(-np.expm1(-_clipped(x))))


def _mean_below(x: Real) -> Real:
    return select((x >= 0) & (x < _FLAT), x / 2, special.gammainc(2, x) / -np.expm1(-x))


def _estimate(
    values: Floats, mean: Real, loc: Real = None, scale: Real = None
) -> tuple[Real, Real]:
    least = values[values.argmin()]
    loc = least if loc is None else loc
    if least < loc:
        raise ValueError(f"The data reach down to {least:g}, below floc={loc:g}. Lower floc.")
    return loc, scale or mean - loc


class Exponential(DropIn[FrozenLaw]):
    """The exponential law: a drop-in for `scipy.stats.expon`, whose scale is the mean.

    Examples
    --------
    >>> from nigstats import expon
    >>> print(expon.from_rate(rate=0.2).mean())
    5.0
    """

    def from_scale(self, *, scale: ArrayLike) -> FrozenLaw:
        """Return the frozen law on (0, inf) with this mean."""
        return self(0.0, checks.positive(scale, "scale"))

    def from_rate(self, *, rate: ArrayLike) -> FrozenLaw:
        """Return the frozen law on (0, inf) with this rate, the reciprocal of its mean."""
        return self.from_scale(scale=1 / checks.positive(rate, "rate"))

    def fit(self, data: Any, *args: Any, **kwds: Any) -> tuple[float, float]:
        """Return the maximum-likelihood loc and scale, with scipy's keywords."""
        return keywords.closed_form_fit(self, _estimate, data, args, kwds)

    def _shape_info(self) -> list[Any]:
        return []

    def _pdf(self, x: Real) -> Real:
        return np.exp(self._logpdf(x))

    def _logpdf(self, x: Real) -> Real:
        return blockwise(lambda x: select(x.real < 0, -np.inf, -x), x)

    def _cdf(self, x: Real) -> Real:
        return blockwise(lambda x: -np.expm1(-_clipped(x)), x)

    def _logcdf(self, x: Real) -> Real:
        return blockwise(_logcdf, x)

    def _sf(self, x: Real) -> Real:
        return blockwise(lambda x: np.exp(-_clipped(x)), x)

    def _logsf(self, x: Real) -> Real:
        return blockwise(lambda x: 0.0 - _clipped(x), x)

    def _ppf(self, q: Real) -> Real:
        return blockwise(lambda q: select(q < 0, np.nan, -np.log1p(-q)), q)

    def _isf(self, q: Real) -> Real:
        return blockwise(lambda q: select(q > 1, np.nan, 0.0 - np.log(q)), q)

    def _rvs(self, size: Any = None, random_state: Any = None) -> Real:
        return random_state.standard_exponential(size)

    def _stats(self) -> tuple[float, ...]:
        return 1.0, 1.0, 2.0, 6.0

    def _entropy(self) -> float:
        return 1.0

    def _mean_below(self, x: Real) -> Real:
        return blockwise(_mean_below, x)

    def _mean_above(self, x: Real) -> Real:
        return blockwise(lambda x: _clipped(x) + 1.0, x)

    def _cumulants(self, order: int, scale: Real) -> list[Real]:
        found = [scale]
        for n in range(1, order):
            found.append(found[-1] * n * scale)
        return found[:order]

    def _log_mgf(self, t: Real) -> Real:
        return -special.log1p(-t)


expon: Exponential = Exponential(a=0.0, name="expon")
