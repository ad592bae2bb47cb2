"""The normal law."""

import math
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import special
from scipy.linalg import blas
from scipy.stats import CensoredData

from nigstats._core.blocks import blockwise
from nigstats._core.sampling import Random
from nigstats._data import checks
from nigstats._types import Floats, Real
from nigstats.distributions._scipy_private import ShapeInfo
from nigstats.distributions.base import SummableDropIn
from nigstats.distributions.frozen import FrozenSummable
from nigstats.distributions.keywords import FitKwargs

_LOG_ROOT_2PI = np.log(np.sqrt(2 * np.pi))
# A sum of squares below this may have lost terms to underflow.
_LEAST_SAFE_SQUARES = 1e-250


def _mean_above(x: Real) -> Real:
    """Return pdf(x) / sf(x), in a form in which neither underflows."""
    return np.sqrt(2 / np.pi) / special.erfcx(x / np.sqrt(2))


def _estimate(
    values: Floats, mean: float, loc: float | None = None, scale: float | None = None
) -> tuple[float, float]:
    """Return the maximum-likelihood loc and scale, of which one may be fixed."""
    if loc is None:
        loc = mean
    if scale is None:
        deviations: Real = values - loc
        squares = np.vdot(deviations, deviations)
        # In extreme units the squares leave the range of doubles; BLAS's slower norm rescales.
        is_in_range = _LEAST_SAFE_SQUARES < squares < math.inf
        length = math.sqrt(squares) if is_in_range else blas.dnrm2(deviations)
        scale = np.float64(length / math.sqrt(values.size))
    return loc, scale


class Normal(SummableDropIn[FrozenSummable]):
    """The normal law: a drop-in for `scipy.stats.norm`, whose scale is the standard deviation.

    Examples
    --------
    >>> from nigstats import norm
    >>> print(norm.from_variance(mean=40, variance=100).std())
    10.0
    """

    def from_std(self, *, mean: ArrayLike, std: ArrayLike) -> FrozenSummable:
        """Return the frozen law with this mean and standard deviation."""
        return self(checks.finite(mean, "mean"), checks.positive(std, "std"))

    def from_variance(self, *, mean: ArrayLike, variance: ArrayLike) -> FrozenSummable:
        """Return the frozen law with this mean and variance."""
        return self.from_std(mean=mean, std=np.sqrt(checks.positive(variance, "variance")))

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
        return np.exp(-0.5 * x * x) / np.sqrt(2 * np.pi)

    def _logpdf(self, x: Real) -> Real:
        return -0.5 * x * x - _LOG_ROOT_2PI

    def _cdf(self, x: Real) -> Real:
        return special.ndtr(x)

    def _logcdf(self, x: Real) -> Real:
        return special.log_ndtr(x)

    def _sf(self, x: Real) -> Real:
        return special.ndtr(-x)

    def _logsf(self, x: Real) -> Real:
        return special.log_ndtr(-x)

    def _ppf(self, q: Real) -> Real:
        return special.ndtri(q, dtype=float)

    def _isf(self, q: Real) -> Real:
        return -self._ppf(q)

    def _rvs(self, *, size: tuple[int, ...], random_state: Random) -> Real:
        return random_state.standard_normal(size)

    def _stats(self) -> tuple[float, ...]:
        return 0.0, 1.0, 0.0, 0.0

    def _entropy(self) -> float:
        return _LOG_ROOT_2PI + 0.5

    def _mean_below(self, x: Real) -> Real:
        return blockwise(lambda x: -_mean_above(-x), x)

    def _mean_above(self, x: Real) -> Real:
        return blockwise(_mean_above, x)

    def _mean_distance(self, x: Real) -> Real:
        return blockwise(lambda x: x * special.erf(x / math.sqrt(2)) + 2 * self._pdf(x), x)

    def _mean_difference(self) -> float:
        return 2 / math.sqrt(math.pi)

    def _cumulants(self, order: int, scale: Real) -> list[Real]:
        return [scale * scale if n == 2 else 0.0 for n in range(1, order + 1)]

    def _log_mgf(self, t: Real) -> Real:
        return t * t / 2

    def _summed(self, t: Real, loc: Real, scale: Real) -> tuple[Real, ...]:
        return t * loc, np.sqrt(t) * scale


norm: Normal = Normal(name="norm")
