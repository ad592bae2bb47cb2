"""The NIG law as the innovation distribution of arch's volatility models."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from arch.univariate import Distribution
from numpy.typing import NDArray

from nigstats._core import density
from nigstats._core.blocks import blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._data import alignment, arrays, checks
from nigstats._estimation import mle
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Real
from nigstats.distributions.nig import FrozenNIG, norminvgauss

Float64Array = NDArray[np.float64]  # as arch declares its arrays

# From an excess kurtosis of 300 to one of 0.003, and all but the last of the skew.
_ZETA = (0.01, 1000.0)
_RHO = (-0.999, 0.999)
# Starts further out than this leave arch's optimiser on a plateau.
_START_ZETA = (0.1, 20.0)
_START_RHO = (-0.7, 0.7)


@functools.lru_cache(maxsize=4)  # most of an optimiser's steps move only the volatility
def _standard(zeta: float, rho: float) -> tuple[Shape, Real, Real]:
    """Return the shape, loc / scale and scale of the law with mean 0 and variance 1."""
    shape, loc, scale = Law.from_shape(0.0, 1.0, zeta, rho).standard()
    return shape, loc / scale, scale


class NIGInnovations(Distribution):
    """The NIG law with mean 0 and variance 1, for arch.

    Its parameters are zeta and rho, rugarch's shape and skew.

    Parameters
    ----------
    seed : int, Generator or RandomState, optional
        The source of simulated innovations.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch import arch_model
    >>> from arch.data import sp500
    >>> model = arch_model(100 * ns.returns(sp500.load()["Adj Close"]), o=1)
    >>> model.distribution = ns.NIGInnovations()
    >>> model.fit(disp="off").params[["zeta", "rho"]].round(1).tolist()
    [2.6, -0.2]
    """

    def __init__(self, *, seed: Any = None) -> None:
        super().__init__(seed=seed)
        self._name = "Standardized NIG"
        self.num_params = 2

    def _shapes(self, parameters: Any) -> Floats:
        return alignment.by_labels(parameters, self.parameter_names(), "parameters")

    def _law(self, parameters: Any) -> FrozenNIG:
        zeta, rho = self._shapes(parameters)
        return norminvgauss.from_shape(mean=0.0, std=1.0, zeta=zeta, rho=rho)

    def parameter_names(self) -> list[str]:
        """Return the names, in order."""
        return ["zeta", "rho"]

    def bounds(self, resids: Any) -> list[tuple[float, float]]:
        """Return the range of each parameter in a fit."""
        return [_ZETA, _RHO]

    def constraints(self) -> tuple[Float64Array, Float64Array]:
        """Return the bounds as a matrix A and a vector c, with A @ parameters >= c."""
        signs = np.array([1.0, -1.0])
        return np.kron(np.eye(2), signs[:, None]), (np.array([_ZETA, _RHO]) * signs).ravel()

    @np.errstate(all="ignore")
    def starting_values(self, std_resid: Any) -> Any:
        """Return the shapes of a plain fit to the standardised residuals."""
        _, _, s, kappa = mle.maximize(Data(np.asarray(std_resid, float)[None])).error_law
        zeta = np.nan_to_num(1 / (kappa + s * s), nan=1.0)
        rho = np.nan_to_num(s * np.sqrt(zeta))
        return np.concatenate([zeta.clip(*_START_ZETA), rho.clip(*_START_RHO)])

    @np.errstate(all="ignore")
    def loglikelihood(
        self, parameters: Any, resids: Any, sigma2: Any, individual: bool = False
    ) -> Any:
        """Return the log-likelihood of residuals with these variances, or each one's."""
        shape, shift, scale = _standard(*self._shapes(parameters))

        def kernel(resid: Real, variance: Real) -> Real:
            unit = np.sqrt(variance)
            unit *= scale
            x = resid / unit
            x -= shift
            return density.logpdf(x, shape, unit)

        terms = blockwise(kernel, resids, sigma2)
        return terms if individual else terms.sum()

    def simulate(self, parameters: Any) -> Callable[[int | tuple[int, ...]], Float64Array]:
        """Return a function that draws innovations of a given size."""
        self._law(parameters)
        self._parameters = np.array(self._shapes(parameters), float)
        return self._simulator

    def _simulator(self, size: int | tuple[int, ...]) -> Float64Array:
        return self._law(self._parameters).rvs(size, self.generator)

    def cdf(self, resids: Any, parameters: Any = None) -> Any:
        """Return the probability of an innovation at or below each value."""
        return self._law(parameters).cdf(resids)

    def ppf(self, pits: Any, parameters: Any = None) -> Any:
        """Return the quantiles at these probabilities."""
        shares = arrays.floats(pits, "pits")
        checks.require(~((shares < 0) | (shares > 1)), "pits must lie from 0 to 1", pits=shares)
        return self._law(parameters).ppf(shares)

    def moment(self, n: int, parameters: Any = None) -> float:
        """Return E[X**n]; as in arch, NaN for a negative n."""
        return float(self._law(parameters).moment(n)) if n >= 0 else np.nan

    def partial_moment(self, n: int, z: float = 0.0, parameters: Any = None) -> float:
        """Return E[X**n; X <= z]; as in arch, NaN for a negative n."""
        if n < 0:
            return np.nan
        order = checks.count(n, "n", least=0, most=1000)
        return float(self._law(parameters).expect(lambda x: x**order, ub=z))
