"""A law with its parameters bound."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from nigstats._types import Values
from nigstats.distributions._scipy_private import parse, quick_copy
from nigstats.distributions.hosts import rv_continuous_frozen
from nigstats.distributions.pointwise import Pointwise

if TYPE_CHECKING:
    from nigstats.distributions.base import DropIn, SummableDropIn


class FrozenLaw(rv_continuous_frozen):
    """scipy's frozen distribution, with tail means, risk measures, a score, cf and mgf."""

    dist: DropIn[Any]

    # The quotes let inspect.signature work, although this name exists for type checkers only.
    def __init__(self, dist: "DropIn[Any]", *args: ArrayLike, **kwds: object) -> None:  # noqa: UP037
        # scipy's own constructor builds the distribution anew, which is far slower.
        parse(dist, args, kwds)  # raises on a wrong signature
        self.args = args
        self.kwds = kwds
        self.dist = quick_copy(dist)
        # As in scipy, these are the ends of the support, and not the NIG law's shapes.
        self.a = dist.a
        self.b = dist.b

    def __repr__(self) -> str:
        values = parse(self.dist, self.args, self.kwds)
        pairs = zip(self.dist._parameter_names, values, strict=True)
        listed = ", ".join(f"{name}={np.asarray(value)}" for name, value in pairs)
        return f"nigstats.{self.dist.name}({listed})"

    def __getstate__(self) -> dict[str, object]:
        # The caches below hold closures, which cannot be pickled.
        return {
            name: value for name, value in vars(self).items() if not isinstance(value, Pointwise)
        }

    @cached_property
    def _pointwise(self) -> Pointwise:
        return self.dist._pointwise(self.args, self.kwds)

    @cached_property
    def _checked(self) -> Pointwise:
        return self.dist._checked(self.args, self.kwds)

    def pdf(self, x: ArrayLike) -> Values:
        """Return the density."""
        return self._pointwise.density("pdf", x)

    def logpdf(self, x: ArrayLike) -> Values:
        """Return the log of the density."""
        return self._pointwise.density("logpdf", x)

    def cdf(self, x: ArrayLike) -> Values:
        """Return P(X <= x)."""
        return self._pointwise.probability("cdf", x)

    def logcdf(self, x: ArrayLike) -> Values:
        """Return log P(X <= x)."""
        return self._pointwise.probability("logcdf", x)

    def sf(self, x: ArrayLike) -> Values:
        """Return P(X > x)."""
        return self._pointwise.probability("sf", x)

    def logsf(self, x: ArrayLike) -> Values:
        """Return log P(X > x)."""
        return self._pointwise.probability("logsf", x)

    def ppf(self, q: ArrayLike) -> Values:
        """Return the x with P(X <= x) = q."""
        return self._pointwise.quantile("ppf", q)

    def isf(self, q: ArrayLike) -> Values:
        """Return the x with P(X > x) = q."""
        return self._pointwise.quantile("isf", q)

    def mean_below(self, x: ArrayLike) -> Values:
        """Return E[X | X <= x]."""
        return self._checked.tail_mean("mean_below", x)

    def mean_above(self, x: ArrayLike) -> Values:
        """Return E[X | X > x]."""
        return self._checked.tail_mean("mean_above", x)

    def value_at_risk(self, level: ArrayLike) -> Values:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return self._checked.value_at_risk(level)

    def expected_shortfall(self, level: ArrayLike) -> Values:
        """Return the mean loss, -X, beyond the value at risk."""
        _, es = self._checked.var_and_es(level)
        return es

    def crps(self, y: ArrayLike) -> Values:
        """Return the continuous ranked probability score of the outcome y; lower is better.

        It is the integral over x of (cdf(x) - [y <= x])**2, or E|X - y| - E|X - X'| / 2 for two
        independent draws. It has the units of y, and extends the absolute error to a whole law.
        """
        return self._checked.crps(y)

    def cf(self, t: ArrayLike) -> Values:
        """Return the characteristic function E[exp(i t X)]."""
        return self.dist.cf(t, *self.args, **self.kwds)

    def mgf(self, t: ArrayLike) -> Values:
        """Return E[exp(t X)], which is infinite where the integral diverges."""
        return self.dist.mgf(t, *self.args, **self.kwds)


class FrozenSummable(FrozenLaw):
    """A frozen law whose family holds the sums of its independent copies."""

    dist: SummableDropIn[Any]

    def horizon(self, t: ArrayLike) -> Self:
        """Return the law of a sum of t independent copies, for any t > 0."""
        return self.dist.horizon(t, *self.args, **self.kwds)
