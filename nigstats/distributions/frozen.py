"""A law with its parameters bound."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from nigstats._core.blocks import Real
from nigstats.distributions._scipy_private import parse, rv_continuous_frozen, twin


class FrozenLaw(rv_continuous_frozen):
    """scipy's frozen distribution, with tail means, risk measures and generating functions."""

    def __init__(self, dist: Any, *args: Any, **kwds: Any) -> None:
        parse(dist, args, kwds)  # raises on a wrong signature
        self.args, self.kwds, self.dist = args, kwds, twin(dist)
        self.a, self.b = dist.a, dist.b  # the ends of the support, as in scipy

    def __repr__(self) -> str:
        values = parse(self.dist, self.args, self.kwds)
        pairs = zip(self.dist.parameter_names, values, strict=True)
        listed = ", ".join(f"{name}={np.asarray(value)}" for name, value in pairs)
        return f"nigstats.{self.dist.name}({listed})"

    def mean_below(self, x: ArrayLike) -> Real:
        """Return E[X | X <= x]."""
        return self.dist.mean_below(x, *self.args, **self.kwds)

    def mean_above(self, x: ArrayLike) -> Real:
        """Return E[X | X > x]."""
        return self.dist.mean_above(x, *self.args, **self.kwds)

    def value_at_risk(self, level: ArrayLike) -> Real:
        """Return the loss, -X, that is exceeded with probability 1 - level."""
        return self.dist.value_at_risk(level, *self.args, **self.kwds)

    def expected_shortfall(self, level: ArrayLike) -> Real:
        """Return the mean loss, -X, beyond the value at risk."""
        return self.dist.expected_shortfall(level, *self.args, **self.kwds)

    def cf(self, t: ArrayLike) -> Real:
        """Return the characteristic function E[exp(i t X)]."""
        return self.dist.cf(t, *self.args, **self.kwds)

    def mgf(self, t: ArrayLike) -> Real:
        """Return E[exp(t X)], which is infinite where the integral diverges."""
        return self.dist.mgf(t, *self.args, **self.kwds)


class FrozenSummable(FrozenLaw):
    """A frozen law whose family holds the sums of its independent copies."""

    def horizon(self, t: ArrayLike) -> Any:
        """Return the law of a sum of t independent copies, for any t > 0."""
        return self.dist.horizon(t, *self.args, **self.kwds)
