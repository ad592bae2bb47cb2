"""The NIG law as the innovation distribution of arch's volatility models."""

import functools
from collections.abc import Callable

import numpy as np
from arch.univariate import Distribution
from numpy.typing import ArrayLike, NDArray

from nigstats._core import density
from nigstats._core.blocks import blockwise
from nigstats._core.parameters import Law
from nigstats._core.shape import Shape
from nigstats._data import alignment, arrays, checks
from nigstats._estimation import mle
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Real, Seed, Values
from nigstats.distributions.nig import FrozenNIG, norminvgauss

Float64Array = NDArray[np.float64]  # as arch declares its arrays

# From an excess kurtosis of 300 to one of 0.003, and nearly any skew.
_ZETA_BOUNDS = (0.01, 1000.0)
_RHO_BOUNDS = (-0.999, 0.999)
# Starts further out than this leave arch's optimiser on a plateau.
_ZETA_START_BOUNDS = (0.1, 20.0)
_RHO_START_BOUNDS = (-0.7, 0.7)
# The highest order that `partial_moment` takes.
_HIGHEST_MOMENT = 1000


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

    def __init__(self, *, seed: Seed = None) -> None:
        super().__init__(seed=seed)  # type: ignore[arg-type]  # arch takes NumPy's integers too
        self._name = "Standardized NIG"
        self.num_params = 2

    def _shapes(self, parameters: ArrayLike | None) -> Floats:
        return alignment.by_labels(parameters, self.parameter_names(), "parameters")

    def _law(self, parameters: ArrayLike | None) -> FrozenNIG:
        zeta, rho = self._shapes(parameters)
        return norminvgauss.from_shape(mean=0.0, std=1.0, zeta=zeta, rho=rho)

    def parameter_names(self) -> list[str]:
        """Return the names, in order."""
        return ["zeta", "rho"]

    def bounds(self, resids: ArrayLike) -> list[tuple[float, float]]:
        """Return the range of each parameter in a fit."""
        return [_ZETA_BOUNDS, _RHO_BOUNDS]

    def constraints(self) -> tuple[Float64Array, Float64Array]:
        """Return the bounds as a matrix A and a vector c, with A @ parameters >= c."""
        lowest_zeta, highest_zeta = _ZETA_BOUNDS
        lowest_rho, highest_rho = _RHO_BOUNDS
        matrix = np.array([[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]])
        return matrix, np.array([lowest_zeta, -highest_zeta, lowest_rho, -highest_rho])

    @np.errstate(all="ignore")
    def starting_values(self, std_resid: ArrayLike) -> Float64Array:
        """Return the shapes of a plain fit to the standardised residuals."""
        solution = mle.maximize(Data(np.asarray(std_resid, float)[None]))
        _, _, s, kappa = solution.error_law
        # If that fit fails, the start is zeta = 1 and rho = 0.
        zeta = np.nan_to_num(1 / (kappa + s * s), nan=1.0)
        rho = np.nan_to_num(s * np.sqrt(zeta))
        return np.concatenate([zeta.clip(*_ZETA_START_BOUNDS), rho.clip(*_RHO_START_BOUNDS)])

    @np.errstate(all="ignore")
    def loglikelihood(
        self, parameters: ArrayLike, resids: ArrayLike, sigma2: ArrayLike, individual: bool = False
    ) -> Values:
        """Return the log-likelihood of residuals with these variances, or each one's."""
        zeta, rho = self._shapes(parameters)
        shape, shift, scale = _standard(zeta, rho)

        def kernel(resid: Real, variance: Real) -> Real:
            # In place, since an optimiser calls this hundreds of times.
            unit = np.sqrt(variance)
            unit *= scale
            x = resid / unit
            x -= shift
            return density.logpdf(x, shape, unit)

        terms = blockwise(kernel, resids, sigma2)
        return terms if individual else terms.sum()

    def simulate(self, parameters: ArrayLike) -> Callable[[int | tuple[int, ...]], Float64Array]:
        """Return a function that draws innovations of a given size."""
        self._law(parameters)  # raises now, not at the first draw, if they are invalid
        self._parameters = np.array(self._shapes(parameters), float)
        return self._simulator

    def _simulator(self, size: int | tuple[int, ...]) -> Float64Array:
        return self._law(self._parameters).rvs(size, self.generator)

    def cdf(self, resids: ArrayLike, parameters: ArrayLike | None = None) -> Values:
        """Return the probability of an innovation at or below each value."""
        return self._law(parameters).cdf(resids)

    def ppf(self, pits: ArrayLike, parameters: ArrayLike | None = None) -> Values:
        """Return the quantiles at these probabilities."""
        shares = arrays.floats(pits, "pits")
        is_out_of_range = (shares < 0) | (shares > 1)  # NaN passes, as in scipy
        checks.require(~is_out_of_range, "pits must lie from 0 to 1", pits=shares)
        return self._law(parameters).ppf(shares)

    def moment(self, n: int, parameters: ArrayLike | None = None) -> float:
        """Return E[X**n]; as in arch, NaN for a negative n."""
        if n < 0:
            return np.nan
        return float(self._law(parameters).moment(n))

    def partial_moment(self, n: int, z: float = 0.0, parameters: ArrayLike | None = None) -> float:
        """Return E[X**n; X <= z]; as in arch, NaN for a negative n."""
        if n < 0:
            return np.nan
        order = checks.count(n, "n", least=0, most=_HIGHEST_MOMENT)
        return float(self._law(parameters).expect(lambda x: x**order, ub=z))
