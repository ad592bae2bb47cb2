"""The names that every model inherits from statsmodels, where its own versions would fail."""

from collections.abc import Callable
from typing import Any, NoReturn

from numpy.typing import ArrayLike

from nigstats._types import Floats
from nigstats.models._statsmodels.hosts import GenericLikelihoodModel


class SelfFittingModel(GenericLikelihoodModel):
    """A model with a solver of its own."""

    hessian: Callable[..., Floats]

    def initialize(self) -> None:
        """Do nothing: the constructor counts the degrees of freedom."""

    def information(self, params: ArrayLike) -> Floats:
        """Return the observed information, which is minus the Hessian."""
        return -self.hessian(params)

    def hessian_factor(self, *args: Any, **kwds: Any) -> NoReturn:
        """Refuse: these models have more than one index for each row."""
        raise NotImplementedError("This model has no single Hessian factor. Use hessian().")

    def expandparams(self, params: ArrayLike) -> NoReturn:
        """Refuse: `params` always has its full length."""
        raise NotImplementedError(
            "params always has its full length. Hold some by fit_constrained(), or in a joint "
            "model by fit(symmetric=True)."
        )

    reduceparams = expandparams
