"""What the three laws share: a fast route to scipy's hooks, and the methods that scipy lacks."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Unpack, cast

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import CensoredData

from nigstats._core.blocks import NAN, anywhere, blockwise, select
from nigstats._core.moments import raw_moment
from nigstats._data import arrays, checks
from nigstats._types import Real, Values
from nigstats.distributions import expectation, keywords
from nigstats.distributions._scipy_private import censored_parts, parse, parse_rvs, parse_stats
from nigstats.distributions.frozen import FrozenLaw, FrozenSummable
from nigstats.distributions.hosts import rv_continuous
from nigstats.distributions.keywords import ParameterKwargs, QuadKwargs, RvsKwargs, StatsKwargs
from nigstats.distributions.pointwise import Pointwise, rescaled

# Beyond this order, the binomial coefficients of a moment overflow.
_HIGHEST_ORDER = 1000


class DropIn[Frozen: FrozenLaw](rv_continuous):
    """An `rv_continuous` whose hooks are right for every argument, NaN and infinities included.

    The public methods can therefore skip scipy's masking and copying, which costs more than the
    functions themselves. As in scipy, they take the shapes, `loc` and `scale` by position or name.
    For invalid parameters, scipy's methods give NaN, and those that scipy lacks raise.
    """

    # A subclass writes scipy's hooks, and these six, for its standard law.
    _mean_below: Callable[..., Real]  # (x, *shapes)
    _mean_above: Callable[..., Real]  # (x, *shapes)
    _mean_distance: Callable[..., Real]  # (x, *shapes): E|X - x|
    _mean_difference: Callable[..., Real]  # (*shapes): E|X - X'|, for two independent draws
    _log_mgf: Callable[..., Real]  # (t, *shapes), for real or imaginary t
    _cumulants: Callable[..., list[Real]]  # (order, scale, *shapes): those up to that order

    _frozen_class: ClassVar[type[FrozenLaw]] = FrozenLaw

    def freeze(self, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Frozen:
        """Bind the parameters."""
        return cast(Frozen, self._frozen_class(self, *args, **kwds))

    __call__ = freeze

    def pdf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the density."""
        return self._pointwise(args, kwds).density("pdf", x)

    def logpdf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the log of the density."""
        return self._pointwise(args, kwds).density("logpdf", x)

    def cdf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return P(X <= x)."""
        return self._pointwise(args, kwds).probability("cdf", x)

    def logcdf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return log P(X <= x)."""
        return self._pointwise(args, kwds).probability("logcdf", x)

    def sf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return P(X > x)."""
        return self._pointwise(args, kwds).probability("sf", x)

    def logsf(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return log P(X > x)."""
        return self._pointwise(args, kwds).probability("logsf", x)

    def ppf(self, q: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the x with P(X <= x) = q."""
        return self._pointwise(args, kwds).quantile("ppf", q)

    def isf(self, q: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the x with P(X > x) = q."""
        return self._pointwise(args, kwds).quantile("isf", q)

    def rvs(self, *args: ArrayLike, **kwds: Unpack[RvsKwargs]) -> Values:
        """Return random draws; for a given `size` and `random_state` they are scipy's own."""
        shapes, loc, scale, size, generator = parse_rvs(self, args, kwds)
        if anywhere(~self._is_valid(loc, scale, *shapes)):
            return super().rvs(*args, **kwds)  # scipy's error, or its point mass for scale 0
        draws = np.asarray(self._rvs(*shapes, size=size, random_state=generator))
        return rescaled(draws, loc, scale)

    def interval(
        self, confidence: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]
    ) -> tuple[Values, Values]:
        """Return the interval with this probability and equal tails."""
        tail = checks.outside_share(confidence)
        return self.ppf(tail, *args, **kwds), self.isf(tail, *args, **kwds)

    @np.errstate(all="ignore")
    def stats(self, *args: ArrayLike, **kwds: Unpack[StatsKwargs]) -> Any:
        """Return those of the mean, variance, skewness and excess kurtosis in `moments="mvsk"`."""
        parameters, letters = parse_stats(self, args, kwds)
        *shapes, loc, scale = self._parameters(parameters, {})
        mean, variance, skew, kurtosis = self._stats(*shapes)
        moments = {"m": loc + scale * mean, "v": variance * scale * scale, "s": skew, "k": kurtosis}
        is_valid = self._is_valid(loc, scale, *shapes)
        wanted = [
            select(is_valid, np.asarray(value, float)[()], NAN)
            for letter, value in moments.items()
            if letter in letters
        ]
        return wanted[0] if len(wanted) == 1 else tuple(wanted)

    def moment(self, order: int, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return E[X**order], in closed form."""
        rule = f"order must be an integer from 0 to {_HIGHEST_ORDER}"
        checks.require(0 <= order <= _HIGHEST_ORDER and order % 1 == 0, rule, order=order)

        def formula(loc: Real, scale: Real, *shapes: Real) -> Real:
            cumulants = self._cumulants(int(order), scale, *shapes)
            if cumulants:  # a shift moves the first one only
                cumulants[0] = cumulants[0] + loc
            return raw_moment(cumulants)

        return self._where_valid(formula, args, kwds)

    def entropy(self, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the differential entropy."""

        def formula(loc: Real, scale: Real, *shapes: Real) -> Real:
            return self._entropy(*shapes) + np.log(scale)

        return self._where_valid(formula, args, kwds)

    def expect(
        self,
        func: Callable[[float], float] | None = None,
        args: tuple[float, ...] = (),
        loc: float = 0,
        scale: float = 1,
        lb: float | None = None,
        ub: float | None = None,
        conditional: bool = False,
        **kwds: Unpack[QuadKwargs],
    ) -> float:
        """Return the integral of func(x) times the density from lb to ub, in any units.

        If `conditional`, divide by the probability of that range. `kwds` go to `quad`, in
        the units of x.
        """
        parameters = self._parameters((*args, loc, scale), {})
        return expectation.integrate(
            self, parameters, func, lb=lb, ub=ub, conditional=conditional, quad_options=kwds
        )

    def mean_below(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return E[X | X <= x]."""
        return self._checked(args, kwds).tail_mean("mean_below", x)

    def mean_above(self, x: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return E[X | X > x]."""
        return self._checked(args, kwds).tail_mean("mean_above", x)

    def value_at_risk(
        self, level: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]
    ) -> Values:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return self._checked(args, kwds).value_at_risk(level)

    def expected_shortfall(
        self, level: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]
    ) -> Values:
        """Return the mean loss, -X, beyond the value at risk."""
        _, es = self._checked(args, kwds).var_and_es(level)
        return es

    def cf(self, t: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return the characteristic function E[exp(i t X)]."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(1j * t * loc + self._log_mgf(1j * t * scale, *shapes))
            return select(np.isinf(t * scale), 0j, value)

        *shapes, loc, scale = self._checked_parameters(args, kwds)
        return blockwise(kernel, arrays.numeric(t, "t"), loc, scale, *shapes, dtype=complex)

    def mgf(self, t: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Values:
        """Return E[exp(t X)], which is infinite where the integral diverges."""

        def kernel(t: Real, loc: Real, scale: Real, *shapes: Real) -> Real:
            value = np.exp(t * loc + self._log_mgf(t * scale, *shapes))
            diverges = np.isnan(value) & ~np.isnan(t)
            return select(diverges, np.inf, value)

        *shapes, loc, scale = self._checked_parameters(args, kwds)
        return blockwise(kernel, arrays.numeric(t, "t"), loc, scale, *shapes)

    @property
    def _parameter_names(self) -> list[str]:
        shapes = self.shapes.split(", ") if self.shapes else []
        return [*shapes, "loc", "scale"]

    def _parameters(self, args: Sequence[object], kwds: Mapping[str, object]) -> list[Real]:
        """Return the parameters as doubles, with NaN for a scale that is not positive."""
        values = [arrays.floats(value, "a parameter")[()] for value in parse(self, args, kwds)]
        scale = values[-1]
        if anywhere(scale <= 0):
            values[-1] = select(scale > 0, scale, NAN)
        return values

    def _checked_parameters(self, args: Sequence[object], kwds: Mapping[str, object]) -> list[Real]:
        """Return the parameters as doubles, or raise and name the broken condition."""
        *shapes, loc, scale = parse(self, args, kwds)
        loc = checks.finite(loc, "loc")
        scale = checks.positive(scale, "scale")
        return [*self._valid_shapes(*shapes), loc, scale]

    def _valid_shapes(self, *shapes: ArrayLike) -> tuple[Real, ...]:
        """Return the shapes as doubles, or raise; a law that has shapes overrides this."""
        return shapes

    def _is_valid(self, loc: Real, scale: Real, *shapes: Real) -> Real:
        is_valid = (scale > 0) & ~np.isnan(loc)
        return is_valid & self._argcheck(*shapes) if shapes else is_valid

    def _pointwise(self, args: Sequence[object], kwds: Mapping[str, object]) -> Pointwise:
        return Pointwise(self, self._parameters(args, kwds))

    def _checked(self, args: Sequence[object], kwds: Mapping[str, object]) -> Pointwise:
        return Pointwise(self, self._checked_parameters(args, kwds))

    def _where_valid(
        self, formula: Callable[..., Real], args: Sequence[object], kwds: Mapping[str, object]
    ) -> Real:
        """Evaluate formula(loc, scale, *shapes), with NaN where the parameters are invalid."""

        def kernel(*parameters: Real) -> Real:
            return select(self._is_valid(*parameters), formula(*parameters), NAN)

        *shapes, loc, scale = self._parameters(args, kwds)
        return blockwise(kernel, loc, scale, *shapes)

    def _hook(self, name: str) -> Callable[..., Real]:
        """Return a function of x and the shapes for the standard law, by the name of its method."""
        return getattr(self, f"_{name}")

    def _scalar_kernel(self, name: str, shapes: Sequence[Real]) -> Callable[[Real], Real]:
        """Return a hook as a function of x alone; a law may prepare its scalar shapes here."""
        hook = self._hook(name)
        return lambda x: hook(x, *shapes)

    def _munp(self, n: int, *shapes: Real, **named_shapes: Real) -> Real:
        # scipy's hook for the raw moments, which its generic `fit` and `make_distribution` call.
        return self.moment(n, *shapes, **named_shapes)

    @np.errstate(invalid="ignore")
    def _fit_in_closed_form(
        self,
        estimate: Callable[..., tuple[float, float]],
        data: ArrayLike | CensoredData,
        args: Sequence[float],
        kwds: Mapping[str, object],
    ) -> tuple[float, float]:
        """Fit a law without shapes by estimate(values, their mean, **fixed).

        Censored data and the method of moments are left to scipy's search.
        """
        request = keywords.read(self, args, kwds) if args or kwds else keywords.PLAIN
        if isinstance(data, CensoredData):
            if data.num_censored():
                loc, scale = super().fit(data, **kwds)
                return loc, scale
            data, _ = censored_parts(data)

        values = arrays.floats(data, "data").ravel()
        total = values.sum()
        # A finite sum shows that the values are clean, and saves a pass over them.
        if not (values.size and math.isfinite(total)):
            values = arrays.observations(np.ravel(data))
            total = values.sum()

        if request.by_moments:
            loc, scale = super().fit(values, **kwds)
            return loc, scale
        return estimate(values, total / values.size, **request.fixed)


class SummableDropIn[Frozen: FrozenLaw](DropIn[Frozen]):
    """A law whose family holds the sums of its independent copies."""

    _frozen_class: ClassVar[type[FrozenLaw]] = FrozenSummable
    _summed: Callable[..., tuple[Real, ...]]  # (t, *shapes, loc, scale): the sum's parameters

    def horizon(self, t: ArrayLike, *args: ArrayLike, **kwds: Unpack[ParameterKwargs]) -> Frozen:
        """Return the frozen law of a sum of t independent copies, for any t > 0."""
        copies = checks.positive(t, "t")
        parameters = self._checked_parameters(args, kwds)
        return self(*self._summed(copies, *parameters))


def var_and_es(
    law: DropIn[Any], parameters: Sequence[Real], level: ArrayLike
) -> tuple[Values, Values]:
    """Return the value at risk and the expected shortfall, which are NaN for NaN parameters."""
    return law._pointwise(parameters, {}).var_and_es(level)
