"""The names that every model inherits from statsmodels, where its own versions would fail."""

from collections.abc import Callable
from typing import NoReturn

from numpy.typing import ArrayLike

from nigstats._data import alignment
from nigstats._types import Floats
from nigstats.models._statsmodels.hosts import GenericLikelihoodModel


class BaseModel(GenericLikelihoodModel):
    """A model with a solver of its own."""

    hessian: Callable[..., Floats]

    def _vector(self, params: ArrayLike, name: str = "params") -> Floats:
        """Return one value for each parameter; a Series goes by its labels."""
        return alignment.by_labels(params, self.exog_names, name)

    def _drop_data(self) -> None:
        """Drop the copies of the data which statsmodels' `remove_data` would leave."""
        self.data.ynames = self.endog_names  # which it would otherwise read from them
        self.data.orig_endog = self.data.orig_exog = None
        self.data._cache.pop("row_labels", None)

    def initialize(self) -> None:
        """Do nothing: the constructor counts the degrees of freedom."""

    def information(self, params: ArrayLike) -> Floats:
        """Return the observed information, which is minus the Hessian."""
        return -self.hessian(params)

    def hessian_factor(
        self, params: ArrayLike, scale: float | None = None, observed: bool = True
    ) -> NoReturn:
        """Refuse: these models have more than one index for each row."""
        raise NotImplementedError("This model has no single Hessian factor. Use hessian().")

    def expandparams(self, params: ArrayLike) -> NoReturn:
        """Refuse: `params` always has its full length."""
        raise NotImplementedError(
            "params always has its full length. Hold some by fit_constrained(), or in a joint "
            "model by fit(symmetric=True)."
        )

    reduceparams = expandparams
