"""How a model is fitted, apart from its data, so that batches of replicates are fitted alike."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from nigstats._core.blocks import Floats, Indices, Real


def mean_design(endog: Floats, exog: Floats | None) -> Floats:
    """Return the regressors, or the constant that stands in for them."""
    return np.ones((endog.size, 1)) if exog is None else exog


class Inference(NamedTuple):
    """What standard errors need, in whichever c coordinates suit the family."""

    covariance: Floats  # (c, c): the inverse of the observed information
    params: Floats  # (q, c): the parameters' Jacobian; a row of NaN where there is no error
    moments: Floats  # (4, c): likewise for the mean, std, skewness and excess kurtosis
    scores: Callable[[], Floats]  # (n, c), unweighted


class Fit(NamedTuple):
    """Estimates for k samples, and more about the first."""

    params: Floats  # (k, q)
    status: Indices
    boundary: list[str | None]
    steps: int = 0
    supremum: float = -np.inf  # of the log-likelihood, if a search found it
    inference: Callable[[], Inference] | None = None
    attained: bool = False  # whether `params`, though rounded, surely attain the supremum


class Family(Protocol):
    """The mathematics of one kind of model. Its *own* parameters follow any coefficients."""

    @property
    def label(self) -> str:
        """The law's name in a legend."""

    @property
    def law(self) -> Any:
        """The distribution."""

    @property
    def names(self) -> tuple[str, ...]:
        """The own parameters."""

    def check(self, given: Mapping[str, float]) -> None:
        """Raise unless some own parameters, given by name, are valid."""

    def args(self, own: Floats) -> tuple[Real, ...]:
        """Return the law's scipy arguments; the own parameters lie along the first axis."""

    def estimate(
        self,
        data: Floats,
        design: Floats | None,
        weights: Floats | None,
        fixed: Mapping[str, float],
        **options: Any,
    ) -> Fit:
        """Fit each row of `data`, with some own parameters fixed."""

    def scores(self, params: Floats, endog: Floats, exog: Floats | None) -> Floats:
        """Return each observation's gradient."""

    def hessian(
        self, params: Floats, endog: Floats, exog: Floats | None, weights: Floats | None
    ) -> Floats:
        """Return the Hessian of the log-likelihood."""


@dataclass(frozen=True)
class Estimator:
    """A family, the parameters held fixed, and the options of the fit."""

    family: Family
    names: tuple[str, ...]
    fixed: Mapping[str, float] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    def split(self, params: Floats) -> tuple[Floats, tuple[Real, ...]]:
        """Return the coefficients, and the law's scipy arguments, of rows of parameters."""
        size = len(self.names) - len(self.family.names)
        return params[..., :size], self.family.args(params[..., size:].T)

    def __call__(
        self, data: Floats, design: Floats | None, weights: Floats | None = None, **more: Any
    ) -> Fit:
        """Fit each row of `data`."""
        options = {**self.options, **more}
        if not self.fixed:
            return self.family.estimate(data, design, weights, {}, **options)
        count, held = len(data), np.array([name in self.fixed for name in self.names])
        params = np.tile([self.fixed.get(name, np.nan) for name in self.names], (count, 1))
        if held.all():
            scores = np.empty((data.shape[1], 0))
            nothing = Inference(
                np.eye(0), np.empty((held.size, 0)), np.empty((4, 0)), lambda: scores
            )
            return Fit(params, np.zeros(count, np.intp), [None] * count, inference=lambda: nothing)

        # A fixed coefficient is an offset, and its column leaves the design.
        searched = np.ones(held.size, bool)
        if design is not None:
            offsets = np.flatnonzero(held[: design.shape[1]])
            data = data - design[:, offsets] @ params[0, offsets]
            design, searched[offsets] = np.delete(design, offsets, axis=1), False
        own = {name: value for name, value in self.fixed.items() if name in self.family.names}
        fit = self.family.estimate(data, design, weights, own, **options)
        params[:, ~held] = fit.params[:, ~held[searched]]

        def inference() -> Inference:
            assert fit.inference is not None
            found = fit.inference()
            jacobian = np.zeros((held.size, len(found.covariance)))
            jacobian[~held] = found.params[~held[searched]]
            return found._replace(params=jacobian)

        return fit._replace(params=params, inference=inference)
