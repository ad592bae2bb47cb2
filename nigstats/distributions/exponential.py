"""The exponential law."""

from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.stats import CensoredData

from nigstats._core.blocks import blockwise, select
from nigstats._core.sampling import Random
from nigstats._data import checks
from nigstats._types import Floats, Real
from nigstats.distributions._scipy_private import ShapeInfo
from nigstats.distributions.base import DropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.distributions.keywords import FitKwargs

# Below this x the mean of (0, x) is x / 2 to the last digit, and its formula would underflow.
_FLAT = 1e-17


def _clipped(x: Real) -> Real:
    """Move x, which may be complex, up into the support."""
    return select(x.real < 0, 0.0, x)


def _logcdf(x: Real) -> Real:
    # Each form keeps its digits on one side of the median.
    above_median = np.log1p(-np.exp(-x))
    below_median = np.log(-np.expm1(-_clipped(x)))
    return select(x.real > np.log(2), above_median, below_median)


def _mean_below(x: Real) -> Real:
    is_flat = (x >= 0) & (x < _FLAT)
    return select(is_flat, x / 2, special.gammainc(2, x) / -np.expm1(-x))


def _estimate(
    values: Floats, mean: float, loc: float | None = None, scale: float | None = None
) -> tuple[float, float]:
    """Return the maximum-likelihood loc and scale, of which one may be fixed."""
    least = values[values.argmin()]  # quicker than min()
    if loc is None:
        loc = least
    elif least < loc:
        raise ValueError(f"The data reach down to {least:g}, below floc={loc:g}. Lower floc.")
    if scale is None:
        scale = mean - loc
    return loc, scale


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

    def fit(
        self, data: ArrayLike | CensoredData, *args: float, **kwds: Unpack[FitKwargs]
    ) -> tuple[float, float]:
        """Return the maximum-likelihood loc and scale.

        The keywords are scipy's: `floc` or `fscale` fixes a parameter, and `method` is "MLE" or
        "MM". The guesses `loc` and `scale`, and `optimizer`, serve "MM" and censored data only.
        """
        return self._fit_in_closed_form(_estimate, data, args, kwds)

    def _shape_info(self) -> list[ShapeInfo]:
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
        return blockwise(lambda x: 0.0 - _clipped(x), x)  # a bare minus would give -0.0

    def _ppf(self, q: Real) -> Real:
        return blockwise(lambda q: select(q < 0, np.nan, -np.log1p(-q)), q)

    def _isf(self, q: Real) -> Real:
        return blockwise(lambda q: select(q > 1, np.nan, 0.0 - np.log(q)), q)  # never -0.0

    def _rvs(self, *, size: tuple[int, ...], random_state: Random) -> Real:
        return random_state.standard_exponential(size)

    def _stats(self) -> tuple[float, ...]:
        return 1.0, 1.0, 2.0, 6.0

    def _entropy(self) -> float:
        return 1.0

    def _mean_below(self, x: Real) -> Real:
        return blockwise(_mean_below, x)

    def _mean_above(self, x: Real) -> Real:
        return blockwise(lambda x: _clipped(x) + 1.0, x)

    def _mean_distance(self, x: Real) -> Real:
        return blockwise(lambda x: abs(x) - 1.0 + 2 * self._sf(x), x)

    def _mean_difference(self) -> float:
        return 1.0

    def _cumulants(self, order: int, scale: Real) -> list[Real]:
        cumulants = [scale]  # the nth is (n - 1)! scale**n
        for n in range(1, order):
            cumulants.append(cumulants[-1] * n * scale)
        return cumulants[:order]

    def _log_mgf(self, t: Real) -> Real:
        return -special.log1p(-t)


expon: Exponential = Exponential(a=0.0, name="expon")
