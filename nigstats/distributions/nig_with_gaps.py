"""An array of NIG laws of which some are missing, as for a panel's series without a forecast."""

from functools import cached_property
from typing import Any

import numpy as np

from nigstats._types import Real, Values
from nigstats.distributions.bound import Bound
from nigstats.distributions.nig import FrozenNIG, norminvgauss


class NIGWithGaps(FrozenNIG):
    """NIG laws that answer NaN where their parameters are NaN, and do not raise."""

    def __init__(self, a: Real, b: Real, loc: Real, scale: Real) -> None:
        super().__init__(norminvgauss, a, b, loc, scale)

    @cached_property
    def _checked(self) -> Bound:
        return self._bound

    def rvs(self, size: int | tuple[int, ...] | None = None, random_state: Any = None) -> Values:
        """Return random draws."""
        a, b, loc, scale = self.args
        missing = np.isnan(scale)
        shapes = np.where(missing, 1.0, a), np.where(missing, 0.0, b)
        return loc + scale * self.dist.rvs(*shapes, size=size, random_state=random_state)
