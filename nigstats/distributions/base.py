"""What the three laws share: a fast route to scipy's hooks, and the methods that scipy lacks."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from nigstats import _inputs
from nigstats._core.blocks import NAN, Real, anywhere, blockwise, select
from nigstats._core.moments import raw_moment
from nigstats.distributions import expectation
from nigstats.distributions._scipy_private import parse, parse_rvs, parse_stats
from nigstats.distributions.frozen import FrozenLaw, FrozenSummable

_quiet = np.errstate(all="ignore")


def _in_place(operation: np.ufunc, values: Real, operand: Real) -> Real:
    """Apply an operation, reusing the memory of `values` unless broadcasting must enlarge it."""
    reusable = values.ndim and (not operand.ndim or operand.shape == values.shape)
    return operation(values, operand, out=values) if reusable else operation(values, operand)


def _rescaled(values: Real, loc: Real, scale: Real) -> Real:
    return _in_place(np.add, _in_place(np.multiply, values, scale), loc)


def _points(x: ArrayLike) -> Real:
    # scipy's norm and expon take complex x, for complex-step differentiation.
    return np.asarray(x) if np.iscomplexobj(x) else _inputs.numeric(x, "x")


def _standardised(x: ArrayLike, loc: Real, scale: Real) -> Real:
    points = _points(x)
    shifted = np.subtract(points, loc, dtype=complex if points.dtype.kind == "c" else float)
    return _in_place(np.divide, shifted, scale)


class DropIn(stats.rv_continuous):
    """An `rv_continuous` whose hooks are right for every argument, NaN and infinities included.

    The public methods can therefore skip scipy's masking and copying, which costs more than the
    functions themselves. Subclasses write scipy's hooks, and `_mean_below`, `_mean_above`,
    `_cumulants` and `_log_mgf`.
    """

    _frozen: ClassVar[type[FrozenLaw]] = FrozenLaw

    @property
    def parameter_names(self) -> list[str]:
        """The shapes, loc and scale."""
        return [*(self.shapes.split(", ") if self.shapes else []), "loc", "scale"]

    def freeze(self, *args: Any, **kwds: Any) -> Any:
        """Bind the parameters."""
        return self._frozen(self, *args, **kwds)

    def _parameters(self, args: Any, kwds: Any) -> list[Real]:
        """Return the parameters as doubles, with NaN for a scale that is not positive."""
        values = [_inputs.floats(v, "a parameter")[()] for v in parse(self, args, kwds)]
        if anywhere(values[-1] <= 0):
            values[-1] = select(values[-1] > 0, values[-1], NAN)
        return values

    def _valid_parameters(self, args: Any, kwds: Any) -> list[Real]:
        """Return the parameters as doubles, or raise and name the broken condition."""
        *shapes, loc, scale = parse(self, args, kwds)
        checked = _inputs.finite(loc, "loc"), _inputs.positive(scale, "scale")
        return [*self._valid_shapes(*shapes), *checked]

    def _valid_shapes(self, *shapes: Any) -> tuple[Real, ...]:
        return shapes

    @_quiet
    def _probability(self, hook: Callable[..., Real], x: ArrayLike, args: Any, kwds: Any) -> Real:
        *shapes, loc, scale = self._parameters(args, kwds)
        return hook(_standardised(x, loc, scale), *shapes)

    @_quiet
    def _quantile(self, hook: Callable[..., Real], q: ArrayLike, args: Any, kwds: Any) -> Real:
        *shapes, loc, scale = self._parameters(args, kwds)
        return _rescaled(hook(_inputs.numeric(q, "q"), *shapes), loc, scale)

    def _density(self, log: bool, x: ArrayLike, args: Any, kwds: Any) -> Real:
        # The density is so cheap that standardising it block by block, in the cache, pays.
        def kernel(x: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            standard = x - loc
            standard /= scale
            if log:
                return self._logpdf(standard, *shapes) - np.log(scale)
            return self._pdf(standard, *shapes) / scale

        *shapes, loc, scale = self._parameters(args, kwds)
        return blockwise(kernel, _points(x)[()], loc, scale, *shapes)

    def pdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the density."""
        return self._density(False, x, args, kwds)

    def logpdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the log of the density."""
        return self._density(True, x, args, kwds)

    def cdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return P(X <= x)."""
        return self._probability(self._cdf, x, args, kwds)

    def logcdf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return log P(X <= x)."""
        return self._probability(self._logcdf, x, args, kwds)

    def sf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return P(X > x)."""
        return self._probability(self._sf, x, args, kwds)

    def logsf(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return log P(X > x)."""
        return self._probability(self._logsf, x, args, kwds)

    def ppf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the x with P(X <= x) = q."""
        return self._quantile(self._ppf, q, args, kwds)

    def isf(self, q: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the x with P(X > x) = q."""
        return self._quantile(self._isf, q, args, kwds)

    def rvs(self, *args: Any, **kwds: Any) -> Real:
        """Return random draws; for a given `size` and `random_state` they are scipy's own."""
        shapes, loc, scale, size, generator = parse_rvs(self, args, kwds)
        if anywhere(~self._valid(loc, scale, *shapes)):
            return super().rvs(*args, **kwds)  # scipy's error, or its point mass for scale 0
        draws = np.asarray(self._rvs(*shapes, size=size, random_state=generator))
        return _rescaled(draws, loc, scale)

    def interval(self, confidence: ArrayLike, *args: Any, **kwds: Any) -> tuple[Real, Real]:
        """Return the interval with this probability and equal tails."""
        mass = _inputs.floats(confidence, "confidence")
        rule = "confidence must be between 0 and 1 inclusive"
        _inputs.require(~((mass < 0) | (mass > 1)), rule, confidence=mass)
        tail = (1 - mass) / 2
        return self.ppf(tail, *args, **kwds), self.isf(tail, *args, **kwds)

    def _valid(self, loc: Real, scale: Real, *shapes: Real) -> Real:
        valid = (scale > 0) & ~np.isnan(loc)
        return valid & self._argcheck(*shapes) if shapes else valid

    def _of_parameters(self, formula: Callable[..., Real], args: Any, kwds: Any) -> Real:
        """Evaluate formula(loc, scale, *shapes), with NaN where the parameters are invalid."""
        *shapes, loc, scale = self._parameters(args, kwds)
        return blockwise(lambda *v: select(self._valid(*v), formula(*v), NAN), loc, scale, *shapes)

    @_quiet
    def stats(self, *args: Any, **kwds: Any) -> Real:
        """Return those of the mean, variance, skewness and excess kurtosis in `moments="mvsk"`."""
        parameters, letters = parse_stats(self, args, kwds)
        *shapes, loc, scale = self._parameters(parameters, {})
        mean, variance, *higher = self._stats(*shapes)
        four = zip("mvsk", (loc + scale * mean, variance * scale * scale, *higher), strict=True)
        valid = self._valid(loc, scale, *shapes)
        found = [select(valid, np.float64(value), NAN) for c, value in four if c in letters]
        return found[0] if len(found) == 1 else tuple(found)

    def moment(self, order: int, *args: Any, **kwds: Any) -> Real:
        """Return E[X**order], in closed form."""
        rule = "order must be a non-negative integer"
        _inputs.require(order >= 0 and order % 1 == 0, rule, order=order)

        def formula(loc: Real, scale: Real, *shapes: Real) -> Real:
            cumulants = self._cumulants(int(order), scale, *shapes)
            return raw_moment([first + loc for first in cumulants[:1]] + cumulants[1:])

        return self._of_parameters(formula, args, kwds)

    def _munp(self, n: int, *shapes: Real, **named: Real) -> Real:
        return self.moment(n, *shapes, **named)

    def entropy(self, *args: Any, **kwds: Any) -> Real:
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
    ) -> Real:
        """Return the integral of func(x) times the density from lb to ub, in any units.

        If `conditional`, divide by the probability of that range. `kwds` go to `quad`.
        """
        *shapes, loc, scale = self._parameters((*args, loc, scale), {})
        return expectation.integrate(self, shapes, loc, scale, func, (lb, ub), conditional, kwds)

    @_quiet
    def _tail_mean(self, hook: Callable[..., Real], x: ArrayLike, args: Any, kwds: Any) -> Real:
        *shapes, loc, scale = self._valid_parameters(args, kwds)
        return _rescaled(hook(_standardised(x, loc, scale), *shapes), loc, scale)

    def mean_below(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return E[X | X <= x]."""
        return self._tail_mean(self._mean_below, x, args, kwds)

    def mean_above(self, x: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return E[X | X > x]."""
        return self._tail_mean(self._mean_above, x, args, kwds)

    def value_at_risk(self, level: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return -self.isf(_inputs.confidence(level), *self._valid_parameters(args, kwds))

    @_quiet
    def expected_shortfall(self, level: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the mean loss, -X, beyond the value at risk."""
        *shapes, loc, scale = self._valid_parameters(args, kwds)
        standard = self._mean_below(self._isf(_inputs.confidence(level), *shapes), *shapes)
        return _rescaled(standard, -loc, -scale)

    def cf(self, t: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return the characteristic function E[exp(i t X)]."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(1j * t * loc + self._log_mgf(1j * t * scale, *shapes))
            return select(np.isinf(t * scale), 0j, value)

        *shapes, loc, scale = self._valid_parameters(args, kwds)
        return blockwise(kernel, _inputs.numeric(t, "t"), loc, scale, *shapes, dtype=complex)

    def mgf(self, t: ArrayLike, *args: Any, **kwds: Any) -> Real:
        """Return E[exp(t X)], which is infinite where the integral diverges."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(t * loc + self._log_mgf(t * scale, *shapes))
            return select(np.isnan(value) & ~np.isnan(t), np.inf, value)

        *shapes, loc, scale = self._valid_parameters(args, kwds)
        return blockwise(kernel, _inputs.numeric(t, "t"), loc, scale, *shapes)


class SummableDropIn(DropIn):
    """A law whose family holds the sums of its independent copies; subclasses write `_summed`."""

    _frozen: ClassVar[type[FrozenLaw]] = FrozenSummable

    def horizon(self, t: ArrayLike, *args: Any, **kwds: Any) -> Any:
        """Return the frozen law of a sum of t independent copies, for any t > 0."""
        return self(*self._summed(_inputs.positive(t, "t"), *self._valid_parameters(args, kwds)))
