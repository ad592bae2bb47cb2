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

    def _limit(self, default: int) -> int:
        """Return `maxiter`, or the method's own limit if none was given."""
        return self.maxiter if self.maxiter else default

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
        """Search by Newton's method, with restarts if `thorough`."""
        steps = self._limit(newton.MOST_STEPS)
        return mle.maximize(data, fixed, guess=guess, most_steps=steps, thorough=self.thorough)


def _one_law(data: Data) -> OneLaw:
    if data.scale is not None:
        raise ValueError(
            "With exog_scale or exog_skew, only the default method is offered. Use it."
        )
    if data.censoring is not None:
        raise ValueError("With censored data, only the default method is offered. Use it.")
    return OneLaw.of(Sample.of(data))


def _solution(likelihood: OneLaw, points: Floats, status: Indices, steps: Indices) -> Solution:
    """Return the solution of a method that cannot reach the edge."""
    values = likelihood.values(points)
    on_edge = np.zeros(len(points), bool)
    return Solution(FreeChart(likelihood), points, values, status, steps, on_edge)


@dataclass(frozen=True)
class MethodOfMoments(Method):
    """The law with the first four moments of the least-squares residuals."""

    seeks_maximum = needs_maximum = False

    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """Match the moments in closed form; a guess is of no use."""
        likelihood = _one_law(data)
        points = moments.closed_form(likelihood)
        status = np.where(np.isnan(points).any(axis=1), Status.NO_MOMENTS, Status.OK)
        status[existence.exactly_fitted(likelihood.sample, data)] = Status.CONSTANT
        return _solution(likelihood, points, status, steps=np.zeros(len(points), np.intp))


@dataclass(frozen=True)
class Iterative(Method):
    """A method that improves on the guess, else on the moment estimate, else on a robust start."""

    @abstractmethod
    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """Return a better point for each sample, and the iterations that it took."""

    def solve(self, data: Data, fixed: Mapping[str, float], guess: Floats | None) -> Solution:
        """Choose a start for each sample, and improve on it."""
        likelihood = _one_law(data)
        points = moments.closed_form(likelihood) if guess is None else likelihood.point_of(guess)
        if np.isnan(points).any():
            robust, _ = starts.first(likelihood)
            points = np.where(np.isnan(points), robust, points)
        points, steps = self.improve(likelihood, points)
        status = np.where(likelihood.sample.unit > 0, Status.OK, Status.CONSTANT)
        return _solution(likelihood, points, status, steps)


@dataclass(frozen=True)
class OneAtATime(Iterative):
    """An iterative method that cannot take a batch."""

    @abstractmethod
    def improve_one(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        """Return a better point for a likelihood of one sample, and the iterations made."""

    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """Improve each sample that has a start, in turn."""
        steps = np.zeros(len(points), np.intp)
        for place in np.flatnonzero(np.isfinite(points).all(axis=1)):
            one = OneLaw.of(likelihood.sample.take(slice(place, place + 1)))
            points[place], steps[place] = self.improve_one(one, points[place])
        return points, steps


@dataclass(frozen=True)
class EM(OneAtATime):
    """Karlis's EM algorithm."""

    def improve_one(self, likelihood: OneLaw, point: Floats) -> tuple[Floats, int]:
        """Make at most `maxiter` accelerated cycles."""
        if not likelihood.sample.design.has_constant:
            raise ValueError("EM needs a constant in exog. Add one, or use the default method.")
        return em.maximize(likelihood, point, self._limit(em.MOST_CYCLES))


@dataclass(frozen=True)
class RandomSearch(Iterative):
    """`maxiter` random proposals."""

    seed: int | None = None
    seeks_maximum = False

    def improve(self, likelihood: OneLaw, points: Floats) -> tuple[Floats, Indices]:
        """Make every proposal; this search has no test of convergence."""
        proposals = self._limit(random_search.PROPOSALS)
        rng = np.random.default_rng(self.seed)
        points = random_search.maximize(likelihood, points, proposals, rng)
        return points, np.full(len(points), proposals)

    def reseeded(self, rng: np.random.Generator) -> Self:
        """Return the same search with a new seed."""
        return replace(self, seed=int(rng.integers(2**63)))
