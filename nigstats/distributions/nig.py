"""The Normal Inverse Gaussian law."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core import density, moments, parameters, quantile, sampling, tails
from nigstats._core.blocks import blockwise
from nigstats._core.shape import Shape
from nigstats._data import checks
from nigstats._types import Real, Values
from nigstats.distributions import nig_fit
from nigstats.distributions._scipy_private import ShapeInfo
from nigstats.distributions.base import SummableDropIn
from nigstats.distributions.frozen import FrozenSummable
from nigstats.distributions.pointwise import Pointwise


@dataclass(frozen=True, kw_only=True)
class Classical:
    """Barndorff-Nielsen's parameters; not a tuple, lest they be unpacked into scipy's order."""

    alpha: Values
    beta: Values
    mu: Values
    delta: Values


class FrozenNIG(FrozenSummable):
    """An NIG law with its parameters bound."""

    @property
    def classical(self) -> Classical:
        """The parameters alpha, beta, mu and delta."""
        (a, b), loc, scale = self._checked.shapes, self._checked.loc, self._checked.scale
        return Classical(alpha=a / scale, beta=b / scale, mu=loc, delta=scale)


class NIGWithGaps(FrozenNIG):
    """NIG laws that answer NaN where their parameters are NaN, and do not raise."""

    def __init__(self, a: Real, b: Real, loc: Real, scale: Real) -> None:
        super().__init__(norminvgauss, a, b, loc, scale)

    @cached_property
    def _checked(self) -> Pointwise:
        return self._pointwise

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Values:
        """Return random draws."""
        a, b, loc, scale = self.args
        missing = np.isnan(scale)
        shapes = np.where(missing, 1.0, a), np.where(missing, 0.0, b)
        return loc + scale * self.dist.rvs(*shapes, size=size, random_state=random_state)


# For each of scipy's methods: its kernel, and what that takes after x and the shape.
_KERNELS: dict[str, tuple[Callable[..., Real], tuple[float, ...]]] = {
    "pdf": (density.pdf, ()),
    "logpdf": (density.logpdf, ()),
    "cdf": (tails.probability, (-1.0, False)),
    "logcdf": (tails.probability, (-1.0, True)),
    "sf": (tails.probability, (1.0, False)),
    "logsf": (tails.probability, (1.0, True)),
    "ppf": (quantile.quantile, (-1.0,)),
    "isf": (quantile.quantile, (1.0,)),
    "mean_below": (tails.conditional_mean, (-1.0,)),
    "mean_above": (tails.conditional_mean, (1.0,)),
}


def _apply(name: str, x: Real, a: Real, b: Real) -> Real:
    kernel, more = _KERNELS[name]
    return blockwise(lambda x, a, b: kernel(x, Shape.of(a, b), *more), x, a, b)


class NormalInverseGaussian(SummableDropIn[FrozenNIG]):
    """The Normal Inverse Gaussian law: a drop-in for `scipy.stats.norminvgauss`.

    The parameters are scipy's: a = alpha * delta, b = beta * delta, loc = mu and scale = delta,
    with ``|b| < a``. Other conventions enter through the keyword-only constructors.

    Examples
    --------
    >>> from nigstats import norminvgauss
    >>> print(f"{norminvgauss.cdf(-30, 1, 0.5):.12e}")
    1.061304178911e-22
    >>> law = norminvgauss.from_classical(alpha=53.7, beta=-5.8, mu=0.00098, delta=0.0077)
    >>> print(f"{law.expected_shortfall(0.975):.6f}")
    0.038833
    """

    _frozen = FrozenNIG

    def from_classical(
        self, *, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, delta: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with Barndorff-Nielsen's parameters."""
        steep, skew = checks.positive(alpha, "alpha"), checks.finite(beta, "beta")
        checks.require(abs(skew) < steep, "|beta| must be below alpha", alpha=steep, beta=skew)
        scale = checks.positive(delta, "delta")
        return self._checked(steep * scale, skew * scale, checks.finite(mu, "mu"), scale)

    def from_moments(
        self, *, mean: ArrayLike, std: ArrayLike, skew: ArrayLike, excess_kurtosis: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with these moments, which needs 3 excess_kurtosis > 5 skew**2."""
        shapes = {"skew": skew, "excess_kurtosis": excess_kurtosis}
        shapes = {name: checks.finite(value, name) for name, value in shapes.items()}
        law = parameters.Law.from_moments(
            checks.finite(mean, "mean"), checks.positive(std, "std"), **shapes
        )
        checks.require(
            law.kappa > 0, "An NIG law needs 3 * excess_kurtosis > 5 * skew**2", **shapes
        )
        return self._checked(*law.representable().scipy())

    def from_shape(
        self, *, mean: ArrayLike, std: ArrayLike, zeta: ArrayLike, rho: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with rugarch's shape (zeta) and skew (rho)."""
        skew = checks.finite(rho, "rho")
        checks.require(abs(skew) < 1, "rho must lie strictly between -1 and 1", rho=skew)
        position = checks.finite(mean, "mean"), checks.positive(std, "std")
        law = parameters.Law.from_shape(*position, checks.positive(zeta, "zeta"), skew)
        return self._checked(*law.representable().scipy())

    def _checked(self, *args: Real) -> FrozenNIG:
        return self(*self._valid_parameters(args, {}))

    def fit(self, data: Any, *args: Any, **kwds: Any) -> tuple[float, float, float, float]:
        """Return the maximum-likelihood a, b, loc and scale; no start values are needed.

        Parameters
        ----------
        data : array_like or scipy.stats.CensoredData
            One sample, in any units. Masked values are left out.
        *args, **kwds
            As in scipy: guesses (the shapes by position, `loc`, `scale`), fixed values (`fa`,
            `fb`, `floc`, `fscale` and their aliases), `method` ("MLE" or "MM") and `optimizer`.
            Guesses add a start to the search. An `optimizer` has the last word, starting from
            the guesses or else from the maximum.

        Raises
        ------
        ValueError
            If the data are unusable or no estimate exists.
        scipy.stats.FitError
            If the search does not converge.

        Warns
        -----
        BoundaryWarning
            If the supremum lies on the edge of the family.
        TiesWarning
            If tied values drive the fit.
        """
        return nig_fit.fit(self, data, args, kwds)

    def _scalar_kernel(self, name: str, shapes: Sequence[Real]) -> Callable[[Real], Real]:
        """See `DropIn`."""
        (function, more), shape = _KERNELS[name], Shape.of(*shapes)
        return lambda x: function(x, shape, *more)

    def _fitstart(self, data: Any, args: Any = None) -> tuple[float, ...]:
        return nig_fit.start(data)

    def _valid_shapes(self, *shapes: Any) -> tuple[Real, ...]:
        a, b = checks.positive(shapes[0], "a"), checks.finite(shapes[1], "b")
        checks.require(abs(b) < a, "|b| must be below a", a=a, b=b)
        return a, b

    def _argcheck(self, a: Real, b: Real) -> Real:
        return (np.abs(b) < a) & (a < np.inf)

    def _shape_info(self) -> list[Any]:
        ranges = {"a": (0, np.inf), "b": (-np.inf, np.inf)}
        return [ShapeInfo(name, False, ends, (False, False)) for name, ends in ranges.items()]

    def _pdf(self, x: Real, a: Real, b: Real) -> Real:
        return _apply("pdf", x, a, b)

    def _logpdf(self, x: Real, a: Real, b: Real) -> Real:
        return _apply("logpdf", x, a, b)

    def _cdf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=-1.0, log=False)

    def _logcdf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=-1.0, log=True)

    def _sf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=1.0, log=False)

    def _logsf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=1.0, log=True)

    def _ppf(self, q: Real, a: Real, b: Real) -> Real:
        return quantile.quantiles(q, a, b, side=-1.0)

    def _isf(self, q: Real, a: Real, b: Real) -> Real:
        return quantile.quantiles(q, a, b, side=1.0)

    def _mean_below(self, x: Real, a: Real, b: Real) -> Real:
        return _apply("mean_below", x, a, b)

    def _mean_above(self, x: Real, a: Real, b: Real) -> Real:
        return _apply("mean_above", x, a, b)

    def _rvs(self, a: Real, b: Real, size: Any = None, random_state: Any = None) -> Real:
        return sampling.draw(a, b, size, random_state)

    @np.errstate(all="ignore")
    def _stats(self, a: Real, b: Real) -> tuple[Real, ...]:
        return moments.summary(Shape.of(np.asarray(a, float)[()], np.asarray(b, float)[()]))

    def _entropy(self, a: Real, b: Real) -> Real:
        return blockwise(lambda a, b: moments.entropy(Shape.of(a, b)), a, b)

    def _cumulants(self, order: int, scale: Real, a: Real, b: Real) -> list[Real]:
        return moments.cumulants(order, Shape.of(a, b), scale)

    def _log_mgf(self, t: Real, a: Real, b: Real) -> Real:
        return moments.log_generating(t, Shape.of(a, b))

    def _summed(self, t: Real, *args: Real) -> tuple[Real, ...]:
        return parameters.summed(t, *args)


norminvgauss: NormalInverseGaussian = NormalInverseGaussian(name="norminvgauss")
