"""The Normal Inverse Gaussian law."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import CensoredData

from nigstats._core import crps, density, moments, parameters, quantile, sampling, tails
from nigstats._core.blocks import blockwise
from nigstats._core.shape import Shape
from nigstats._data import checks
from nigstats._types import Real, Seed, Size, Values
from nigstats.distributions import nig_fit
from nigstats.distributions._scipy_private import ShapeInfo
from nigstats.distributions.base import SummableDropIn
from nigstats.distributions.frozen import FrozenSummable
from nigstats.distributions.keywords import NIGFitKwargs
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
        law = self._checked
        a, b = law.shapes
        return Classical(alpha=a / law.scale, beta=b / law.scale, mu=law.loc, delta=law.scale)


class NIGWithGaps(FrozenNIG):
    """An array of NIG laws of which some are missing, as for a panel's series without a forecast.

    Where the parameters are NaN, the risk measures and the draws are NaN, and do not raise.
    """

    def __init__(self, a: Real, b: Real, loc: Real, scale: Real) -> None:
        super().__init__(norminvgauss, a, b, loc, scale)

    @cached_property
    def _checked(self) -> Pointwise:
        return self._pointwise

    def rvs(self, size: Size = None, random_state: Seed = None) -> Values:
        """Return random draws."""
        a, b, loc, scale = self.args
        # Any valid shapes will do for a missing law, whose draws its scale turns into NaN.
        is_missing = np.isnan(scale)
        a = np.where(is_missing, 1.0, a)
        b = np.where(is_missing, 0.0, b)
        return loc + scale * self.dist.rvs(a, b, size=size, random_state=random_state)


# The side of x on which a tail lies.
_BELOW = -1.0
_ABOVE = 1.0
# For each method: its kernel, and that kernel's arguments after x and the shape. These are the side
# and, for a probability, whether to take its log.
_KERNELS: dict[str, tuple[Callable[..., Real], tuple[float, ...]]] = {
    "pdf": (density.pdf, ()),
    "logpdf": (density.logpdf, ()),
    "cdf": (tails.probability, (_BELOW, False)),
    "logcdf": (tails.probability, (_BELOW, True)),
    "sf": (tails.probability, (_ABOVE, False)),
    "logsf": (tails.probability, (_ABOVE, True)),
    "ppf": (quantile.quantile, (_BELOW,)),
    "isf": (quantile.quantile, (_ABOVE,)),
    "mean_below": (tails.conditional_mean, (_BELOW,)),
    "mean_above": (tails.conditional_mean, (_ABOVE,)),
}


def _in_blocks(name: str, x: Real, a: Real, b: Real) -> Real:
    """Apply a method's kernel to arrays of any size."""
    kernel, options = _KERNELS[name]
    return blockwise(lambda x, a, b: kernel(x, Shape.of(a, b), *options), x, a, b)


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

    _frozen_class = FrozenNIG

    def from_classical(
        self, *, alpha: ArrayLike, beta: ArrayLike, mu: ArrayLike, delta: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with Barndorff-Nielsen's parameters."""
        steepness = checks.positive(alpha, "alpha")
        asymmetry = checks.finite(beta, "beta")
        rule = "|beta| must be below alpha"
        checks.require(abs(asymmetry) < steepness, rule, alpha=steepness, beta=asymmetry)
        scale = checks.positive(delta, "delta")
        loc = checks.finite(mu, "mu")
        return self._freeze_checked(steepness * scale, asymmetry * scale, loc, scale)

    def from_moments(
        self, *, mean: ArrayLike, std: ArrayLike, skew: ArrayLike, excess_kurtosis: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with these moments, which needs 3 excess_kurtosis > 5 skew**2."""
        skew = checks.finite(skew, "skew")
        excess_kurtosis = checks.finite(excess_kurtosis, "excess_kurtosis")
        mean = checks.finite(mean, "mean")
        std = checks.positive(std, "std")
        law = parameters.Law.from_moments(mean, std, skew, excess_kurtosis)
        rule = "An NIG law needs 3 * excess_kurtosis > 5 * skew**2"
        checks.require(law.kappa > 0, rule, skew=skew, excess_kurtosis=excess_kurtosis)
        return self._freeze_checked(*law.representable().scipy())

    def from_shape(
        self, *, mean: ArrayLike, std: ArrayLike, zeta: ArrayLike, rho: ArrayLike
    ) -> FrozenNIG:
        """Return the frozen law with rugarch's shape (zeta) and skew (rho)."""
        rho = checks.finite(rho, "rho")
        checks.require(np.abs(rho) < 1, "rho must lie strictly between -1 and 1", rho=rho)
        mean = checks.finite(mean, "mean")
        std = checks.positive(std, "std")
        zeta = checks.positive(zeta, "zeta")
        law = parameters.Law.from_shape(mean, std, zeta, rho)
        return self._freeze_checked(*law.representable().scipy())

    def fit(
        self, data: ArrayLike | CensoredData, *args: float, **kwds: Unpack[NIGFitKwargs]
    ) -> tuple[float, float, float, float]:
        """Return the maximum-likelihood a, b, loc and scale; no start values are needed.

        Parameters
        ----------
        data : array_like or scipy.stats.CensoredData
            One sample, in any units. Masked values are left out.
        *args : float, optional
            Guesses of a and b. With those of `loc` and `scale`, they add a start to the search.
        loc, scale : float, optional
            Guesses of these two.
        fa, fb, floc, fscale : float, optional
            Fixed values. As in scipy, `f0` and `fix_a` also fix a, and `f1` and `fix_b` fix b.
        method : {"MLE", "MM"}
            Maximum likelihood, or the method of moments.
        optimizer : callable, optional
            As in scipy. It has the last word, starting from the guesses or else from the maximum.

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
        a, b, loc, scale = nig_fit.fit(self, data, args, dict(kwds))
        return a, b, loc, scale

    def _freeze_checked(self, a: Real, b: Real, loc: Real, scale: Real) -> FrozenNIG:
        """Freeze converted parameters, which overflow or rounding may have made invalid."""
        return self(*self._checked_parameters((a, b, loc, scale), {}))

    def _scalar_kernel(self, name: str, shapes: Sequence[Real]) -> Callable[[Real], Real]:
        kernel, options = _KERNELS[name]
        shape = Shape.of(*shapes)
        return lambda x: kernel(x, shape, *options)

    def _fitstart(self, data: ArrayLike | CensoredData, args: object = None) -> tuple[float, ...]:
        return nig_fit.start(data)

    def _valid_shapes(self, *shapes: ArrayLike) -> tuple[Real, ...]:
        a = checks.positive(shapes[0], "a")
        b = checks.finite(shapes[1], "b")
        checks.require(abs(b) < a, "|b| must be below a", a=a, b=b)
        return a, b

    def _argcheck(self, a: Real, b: Real) -> Real:
        return (np.abs(b) < a) & (a < np.inf)

    def _shape_info(self) -> list[ShapeInfo]:
        return [
            ShapeInfo("a", domain=(0, np.inf), inclusive=(False, False)),
            ShapeInfo("b", domain=(-np.inf, np.inf), inclusive=(False, False)),
        ]

    def _pdf(self, x: Real, a: Real, b: Real) -> Real:
        return _in_blocks("pdf", x, a, b)

    def _logpdf(self, x: Real, a: Real, b: Real) -> Real:
        return _in_blocks("logpdf", x, a, b)

    def _cdf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=_BELOW, log=False)

    def _logcdf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=_BELOW, log=True)

    def _sf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=_ABOVE, log=False)

    def _logsf(self, x: Real, a: Real, b: Real) -> Real:
        return tails.probabilities(x, a, b, side=_ABOVE, log=True)

    def _ppf(self, q: Real, a: Real, b: Real) -> Real:
        return quantile.quantiles(q, a, b, side=_BELOW)

    def _isf(self, q: Real, a: Real, b: Real) -> Real:
        return quantile.quantiles(q, a, b, side=_ABOVE)

    def _mean_below(self, x: Real, a: Real, b: Real) -> Real:
        return _in_blocks("mean_below", x, a, b)

    def _mean_above(self, x: Real, a: Real, b: Real) -> Real:
        return _in_blocks("mean_above", x, a, b)

    def _mean_distance(self, x: Real, a: Real, b: Real) -> Real:
        return tails.mean_distances(x, a, b)

    def _mean_difference(self, a: Real, b: Real) -> Real:
        return blockwise(lambda a, b: crps.nig_mean_difference(Shape.of(a, b)), a, b)

    def _rvs(
        self, a: Real, b: Real, *, size: tuple[int, ...], random_state: sampling.Random
    ) -> Real:
        return sampling.draw(a, b, size, random_state)

    @np.errstate(all="ignore")
    def _stats(self, a: Real, b: Real) -> tuple[Real, ...]:
        # scipy's own callers may pass integers or single precision.
        a = np.asarray(a, float)[()]
        b = np.asarray(b, float)[()]
        return moments.summary(Shape.of(a, b))

    def _entropy(self, a: Real, b: Real) -> Real:
        return blockwise(lambda a, b: moments.entropy(Shape.of(a, b)), a, b)

    def _cumulants(self, order: int, scale: Real, a: Real, b: Real) -> list[Real]:
        return moments.cumulants(order, Shape.of(a, b), scale)

    def _log_mgf(self, t: Real, a: Real, b: Real) -> Real:
        return moments.log_generating(t, Shape.of(a, b))

    def _summed(self, t: Real, a: Real, b: Real, loc: Real, scale: Real) -> tuple[Real, ...]:
        return parameters.summed(t, a, b, loc, scale)


norminvgauss: NormalInverseGaussian = NormalInverseGaussian(name="norminvgauss")
