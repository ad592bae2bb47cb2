"""The ways to estimate, each an object with `solve`."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from nigstats._estimation import em, existence, mle, moments, newton, random_search, starts
from nigstats._estimation.coordinates import FreeChart
from nigstats._estimation.existence import Status
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.sample import Data, Sample
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Indices


@dataclass(frozen=True)
class Method(ABC):
    """A way to estimate. Its fields are the options that `fit` passes on."""

    maxiter: int | None = None

    # Whether its estimate is the supremum, by which those of the other methods are judged.
    is_reference: ClassVar[bool] = False
    # Whether it is meant to reach the maximum, so that falling short deserves a warning.
    seeks_maximum: ClassVar[bool] = True
    # Whether it has an estimate only if the likelihood is bounded.
    needs_maximum: ClassVar[bool] = True

    @abstractmethod
    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """Estimate from each sample."""

    def reseeded(self, rng: np.random.Generator) -> Self:
        """Return the method with any random numbers drawn afresh."""
        return self


@dataclass(frozen=True)
class Newton(Method):
    """The supremum of the likelihood; see `mle.maximize`."""

    thorough: bool = True
    is_reference = True

    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """See `Method`."""
        steps = self.maxiter or newton.MOST_STEPS
        return mle.maximize(data, fixed, guess=guess, most_steps=steps, thorough=self.thorough)


def _one_law(data: Data) -> OneLaw:
    if data.scale is not None:
        raise ValueError(
            "With exog_scale or exog_skew, only the default method is offered. Use it."
        )
    return OneLaw.of(Sample.of(data))


def _solution(likelihood: OneLaw, points: Floats, status: Indices, steps: Indices) -> Solution:
    inside = np.zeros(len(points), bool)
    return Solution(FreeChart(likelihood), points, likelihood.values(points), status, steps, inside)


@dataclass(frozen=True)
class MethodOfMoments(Method):
    """The law with the first four moments of the least-squares residuals."""

    seeks_maximum = needs_maximum = False

    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """See `Method`."""
        likelihood = _one_law(data)
        points = moments.closed_form(likelihood)
        status = np.where(np.isnan(points).any(axis=1), Status.NO_MOMENTS, Status.OK)
        status[existence.exactly_fitted(likelihood.sample, data)] = Status.CONSTANT
        return _solution(likelihood, points, status, np.zeros(len(points), np.intp))


@dataclass(frozen=True)
class Iterative(Method):
    """A method that improves on the guess, else on the moment estimate, else on a robust start."""

    @abstractmethod
    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """Return a better point for each sample, and the iterations that it took."""

    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """See `Method`."""
        likelihood = _one_law(data)
        points = moments.closed_form(likelihood) if guess is None else likelihood.point_of(guess)
        if np.isnan(points).any():
            points = np.where(np.isnan(points), starts.first(likelihood)[0], points)
        points, steps = self.improve(likelihood, points)
        status = np.where(likelihood.sample.unit > 0, Status.OK, Status.CONSTANT)
        return _solution(likelihood, points, status, steps)


@dataclass(frozen=True)
class OneAtATime(Iterative):
    """An iterative method that cannot take a batch."""

    @abstractmethod
    def climb(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        """Return a better point for a likelihood of one sample, and the iterations made."""

    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """See `Iterative`."""
        steps = np.zeros(len(points), np.intp)
        for row in np.flatnonzero(np.isfinite(points).all(axis=1)):
            one = OneLaw.of(likelihood.sample.take(slice(row, row + 1)))
            points[row], steps[row] = self.climb(one, points[row])
        return points, steps


@dataclass(frozen=True)
class EM(OneAtATime):
    """Karlis's EM algorithm."""

    def climb(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        """See `OneAtATime`."""
        if not likelihood.sample.design.has_constant:
            raise ValueError("EM needs a constant in exog. Add one, or use the default method.")
        return em.climb(likelihood, point, self.maxiter or em.MOST_CYCLES)


@dataclass(frozen=True)
class RandomSearch(Iterative):
    """`maxiter` random proposals."""

    seed: int | None = None
    seeks_maximum = False

    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """See `Iterative`."""
        proposals, rng = self.maxiter or random_search.PROPOSALS, np.random.default_rng(self.seed)
        return random_search.climb(likelihood, points, proposals, rng), np.full(
            len(points), proposals
        )

    def reseeded(self, rng: np.random.Generator) -> Self:
        """See `Method`."""
        return replace(self, seed=int(rng.integers(2**63)))
