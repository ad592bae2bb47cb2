"""What the three laws share: a fast route to scipy's hooks, and the methods that scipy lacks."""

from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import NAN, anywhere, blockwise, select
from nigstats._core.moments import raw_moment
from nigstats._data import arrays, checks
from nigstats._types import Real, Values
from nigstats.distributions import expectation
from nigstats.distributions._scipy_private import parse, parse_rvs, parse_stats
from nigstats.distributions.frozen import FrozenLaw, FrozenSummable
from nigstats.distributions.hosts import rv_continuous
from nigstats.distributions.pointwise import Pointwise, rescaled

Frozen = TypeVar("Frozen", bound=FrozenLaw)

# Beyond this order, the binomial coefficients of a moment overflow.
_HIGHEST_ORDER = 1000


class DropIn(rv_continuous, Generic[Frozen]):
    """An `rv_continuous` whose hooks are right for every argument, NaN and infinities included.

    The public methods can therefore skip scipy's masking and copying, which costs more than the
    functions themselves. Subclasses write scipy's hooks, and `_mean_below`, `_mean_above`,
    `_cumulants` and `_log_mgf`.
    """

    _frozen: ClassVar[type[FrozenLaw]] = FrozenLaw
    _cumulants: Callable[..., list[Real]]
    _log_mgf: Callable[..., Real]

    @property
    def _parameter_names(self) -> list[str]:
        """The shapes, loc and scale."""
        return [*(self.shapes.split(", ") if self.shapes else []), "loc", "scale"]

    def freeze(self, *args: Any, **kwds: Any) -> Frozen:
        """Bind the parameters."""
        return cast(Frozen, self._frozen(self, *args, **kwds))

    __call__ = freeze

    def _hook(self, name: str) -> Callable[..., Real]:
        """Return a function of the standard law, by the name of its method."""
        return getattr(self, f"_{name}")

    def _scalar_kernel(self, name: str, shapes: Sequence[Real]) -> Callable[[Real], Real]:
        """Return `hook` for scalar shapes, with whatever they imply worked out in advance."""
        hook = self._hook(name)
        return lambda x: hook(x, *shapes)

    def _pointwise(self, args: Any, kwds: Any, *, checked: bool = False) -> Pointwise:
        """Parse a method's parameters; if `checked`, raise for invalid ones."""
        return Pointwise(
            self, (self._valid_parameters if checked else self._parameters)(args, kwds)
        )

    def _parameters(self, args: Any, kwds: Any) -> list[Real]:
        """Return the parameters as doubles, with NaN for a scale that is not positive."""
        values = [arrays.floats(v, "a parameter")[()] for v in parse(self, args, kwds)]
        if anywhere(values[-1] <= 0):
            values[-1] = select(values[-1] > 0, values[-1], NAN)
        return values

    def _valid_parameters(self, args: Any, kwds: Any) -> list[Real]:
        """Return the parameters as doubles, or raise and name the broken condition."""
        *shapes, loc, scale = parse(self, args, kwds)
        checked = checks.finite(loc, "loc"), checks.positive(scale, "scale")
        return [*self._valid_shapes(*shapes), *checked]

    def _valid_shapes(self, *shapes: Any) -> tuple[Real, ...]:
        return shapes

    def pdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the density."""
        return self._pointwise(args, kwds).density("pdf", x)

    def logpdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the log of the density."""
        return self._pointwise(args, kwds).density("logpdf", x)

    def cdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return P(X <= x)."""
        return self._pointwise(args, kwds).probability("cdf", x)

    def logcdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return log P(X <= x)."""
        return self._pointwise(args, kwds).probability("logcdf", x)

    def sf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return P(X > x)."""
        return self._pointwise(args, kwds).probability("sf", x)

    def logsf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return log P(X > x)."""
        return self._pointwise(args, kwds).probability("logsf", x)

    def ppf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the x with P(X <= x) = q."""
        return self._pointwise(args, kwds).quantile("ppf", q)

    def isf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the x with P(X > x) = q."""
        return self._pointwise(args, kwds).quantile("isf", q)

    def rvs(self, *args: Any, **kwds: Any) -> Values:
        """Return random draws; for a given `size` and `random_state` they are scipy's own."""
        shapes, loc, scale, size, generator = parse_rvs(self, args, kwds)
        if anywhere(~self._valid(loc, scale, *shapes)):
            return super().rvs(*args, **kwds)  # scipy's error, or its point mass for scale 0
        draws = np.asarray(self._rvs(*shapes, size=size, random_state=generator))
        return rescaled(draws, loc, scale)

    def interval(self, confidence: ArrayLike, *args: Any, **kwds: Any) -> tuple[Values, Values]:
        """Return the interval with this probability and equal tails."""
        tail = checks.outside_share(confidence)
        return self.ppf(tail, *args, **kwds), self.isf(tail, *args, **kwds)

    def _valid(self, loc: Real, scale: Real, *shapes: Real) -> Real:
        valid = (scale > 0) & ~np.isnan(loc)
        return valid & self._argcheck(*shapes) if shapes else valid

    def _of_parameters(self, formula: Callable[..., Real], args: Any, kwds: Any) -> Real:
        """Evaluate formula(loc, scale, *shapes), with NaN where the parameters are invalid."""
        *shapes, loc, scale = self._parameters(args, kwds)
        return blockwise(lambda *v: select(self._valid(*v), formula(*v), NAN), loc, scale, *shapes)

    @np.errstate(all="ignore")
    def stats(self, *args: Any, **kwds: Any) -> Any:
        """Return those of the mean, variance, skewness and excess kurtosis in `moments="mvsk"`."""
        parameters, letters = parse_stats(self, args, kwds)
        *shapes, loc, scale = self._parameters(parameters, {})
        mean, variance, *higher = self._stats(*shapes)
        four = zip("mvsk", (loc + scale * mean, variance * scale * scale, *higher), strict=True)
        valid = self._valid(loc, scale, *shapes)
        wanted = [np.asarray(value, float)[()] for letter, value in four if letter in letters]
        found = [select(valid, value, NAN) for value in wanted]
        return found[0] if len(found) == 1 else tuple(found)

    def moment(self, order: int, *args: Any, **kwds: Any) -> Values:
        """Return E[X**order], in closed form."""
        rule = f"order must be an integer from 0 to {_HIGHEST_ORDER}"
        checks.require(0 <= order <= _HIGHEST_ORDER and order % 1 == 0, rule, order=order)

        def formula(loc: Real, scale: Real, *shapes: Real) -> Real:
            cumulants = self._cumulants(int(order), scale, *shapes)
            return raw_moment([first + loc for first in cumulants[:1]] + cumulants[1:])

        return self._of_parameters(formula, args, kwds)

    def _munp(self, n: int, *shapes: Real, **named: Real) -> Real:
        return self.moment(n, *shapes, **named)

    def entropy(self, *args: Any, **kwds: Any) -> Values:
        """Return the differential entropy."""
        return self._of_parameters(
            lambda loc, scale, *shapes: self._entropy(*shapes) + np.log(scale), args, kwds
        )

    def expect(
        self,
        func: Callable[[float], float] | None = None,
        args: tuple[float, ...] = (),
        loc: float = 0,
        scale: float = 1,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **kwds: Any,
    ) -> float:
        """Return the integral of func(x) times the density from lb to ub, in any units.

        If `conditional`, divide by the probability of that range. `kwds` go to `quad`, in
        the units of x.
        """
        *shapes, loc, scale = self._parameters((*args, loc, scale), {})
        return expectation.integrate(self, shapes, loc, scale, func, (lb, ub), conditional, kwds)

    def mean_below(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return E[X | X <= x]."""
        return self._pointwise(args, kwds, checked=True).tail_mean("mean_below", x)

    def mean_above(self, x: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return E[X | X > x]."""
        return self._pointwise(args, kwds, checked=True).tail_mean("mean_above", x)

    def value_at_risk(self, level: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return self._pointwise(args, kwds, checked=True).value_at_risk(level)

    def expected_shortfall(self, level: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the mean loss, -X, beyond the value at risk."""
        return self._pointwise(args, kwds, checked=True).var_and_es(level)[1]

    def cf(self, t: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return the characteristic function E[exp(i t X)]."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(1j * t * loc + self._log_mgf(1j * t * scale, *shapes))
            return select(np.isinf(t * scale), 0j, value)

        *shapes, loc, scale = self._valid_parameters(args, kwds)
        return blockwise(kernel, arrays.numeric(t, "t"), loc, scale, *shapes, dtype=complex)

    def mgf(self, t: ArrayLike, *args: Any, **kwds: Any) -> Values:
        """Return E[exp(t X)], which is infinite where the integral diverges."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(t * loc + self._log_mgf(t * scale, *shapes))
            return select(np.isnan(value) & ~np.isnan(t), np.inf, value)

        *shapes, loc, scale = self._valid_parameters(args, kwds)
        return blockwise(kernel, arrays.numeric(t, "t"), loc, scale, *shapes)


class SummableDropIn(DropIn[Frozen]):
    """A law whose family holds the sums of its independent copies; subclasses write `_summed`."""

    _frozen: ClassVar[type[FrozenLaw]] = FrozenSummable
    _summed: Callable[..., tuple[Real, ...]]

    def horizon(self, t: ArrayLike, *args: Any, **kwds: Any) -> Frozen:
        """Return the frozen law of a sum of t independent copies, for any t > 0."""
        return self(*self._summed(checks.positive(t, "t"), *self._valid_parameters(args, kwds)))


def var_and_es(
    law: DropIn[Any], parameters: Sequence[Real], level: ArrayLike
) -> tuple[Values, Values]:
    """Return the value at risk and the expected shortfall, which are NaN for NaN parameters."""
    return law._pointwise(parameters, {}).var_and_es(level)
