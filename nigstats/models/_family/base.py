"""What a kind of model must supply: its parameters, its estimates and its derivatives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nigstats._data import checks
from nigstats._estimation.layout import slices_of
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data
from nigstats._types import Boundary, Floats, Indices, Mask
from nigstats.diagnostics import statistics
from nigstats.distributions.base import DropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models._family.linearization import Inference
from nigstats.models._family.reference import Reference, intervals

# A law's arguments, in scipy's order.
Args = tuple[Floats, ...]


class Part(NamedTuple):
    """One part of each row's law, such as its mean or its log std, which is linear in a design."""

    design: Floats  # (n, p)
    scores: Floats  # (n,): a coefficient's score is its column times these


class Expansion(NamedTuple):
    """The likelihood near any parameters, to second order, by the expected information."""

    step: Floats  # (q,): from those parameters to the maximum of this approximation
    inference: Inference  # at that maximum


class Estimate(NamedTuple):
    """Parameters for k samples, and more about the first."""

    params: Floats  # (k, q)
    status: Indices
    boundary: list[Boundary]
    inference: Callable[[], Inference]
    steps: int = 0
    supremum: float = -np.inf  # of the log-likelihood, if a search found it
    attained: bool = False  # whether `params`, though rounded, surely attain the supremum
    # Whether nothing hints at a second maximum, so that a resample's lies next to this one.
    has_one_maximum: Callable[[], bool] = lambda: False
    tied_share: Callable[[], float] = lambda: 0.0  # see `ties.driving`
    piled_share: Callable[[], float] = lambda: 0.0  # see `ties.piled`
    std_ratio: Callable[[], float] = lambda: 1.0  # see `Solution.std_ratio`


def mean_design(data: Data) -> Floats:
    """Return the regressors, or the constant that stands in for them."""
    return np.ones((data.values.shape[1], 1)) if data.mean is None else data.mean


@dataclass(frozen=True)
class Family(ABC):
    """The mathematics of one kind of model.

    Its parameters are the coefficients of the mean, of the scale and of the skew, and then its
    *own*. `slices` has their places.
    """

    widths: tuple[int, int, int] = (0, 0, 0)

    label: ClassVar[str]  # for legends only
    distribution: ClassVar[DropIn[Any]]
    # The other distributions that are limits of this one.
    limits: ClassVar[tuple[DropIn[Any], ...]] = ()
    # The own parameters that cannot be negative, for which a test of 0 means nothing.
    positive: ClassVar[tuple[str, ...]]
    # Whether the own parameters run off to infinity on the edge.
    classical: ClassVar[bool] = True
    # Whether the coefficients are least squares', whose errors in short samples are known.
    least_squares: ClassVar[bool] = False
    # Whether its estimates have a formula, which no start or method changes.
    closed_form: ClassVar[bool] = False
    tests: ClassVar[tuple[statistics.Test, ...]] = statistics.TESTS

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The own parameters."""

    @property
    def slices(self) -> list[slice]:
        """The places of the three groups of coefficients, and of the own parameters."""
        return slices_of(*self.widths, len(self.names))

    @property
    def mean(self) -> slice:
        """The place of the mean's coefficients."""
        return self.slices[0]

    @property
    def own(self) -> slice:
        """The place of the own parameters."""
        return self.slices[3]

    @property
    def regression(self) -> bool:
        """Whether the mean has a design, so that the law is that of errors of mean zero."""
        return self.widths[0] > 0

    @property
    def is_positive(self) -> Mask:
        """Marks, among all parameters, those that cannot be negative."""
        own = [name in self.positive for name in self.names]
        return np.array([False] * self.own.start + own)

    @property
    def notes(self) -> list[str]:
        """What a summary should say of the parameters."""
        return []

    def check(self, given: Mapping[str, float]) -> None:
        """Raise unless some own parameters, given by name, are valid."""
        for name in given.keys() & set(self.positive):
            checks.positive(given[name], name)

    def implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        """Return fixed own parameters with what they imply: a "skew" or a "kappa" of 0."""
        return dict(fixed)

    def units(self, params: Floats, data: Data) -> dict[str | None, float]:
        """Return ordinary sizes of the own parameters, for where their estimates are extreme."""
        return {}

    def means(self, params: Floats, rows: Data) -> Floats:
        """Return what the regressors add to each row's law, for each row of `params`."""
        return (
            np.zeros((len(params), 1)) if rows.mean is None else params[:, self.mean] @ rows.mean.T
        )

    def row_scales(self, params: Floats, rows: Data) -> Floats | float:
        """Return each row's std, up to a factor that all share."""
        return 1.0

    @abstractmethod
    def args(self, params: Floats, rows: Data) -> Args:
        """Return the law of the values less `means`; each argument is (k, 1) or (k, n)."""

    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        """Return each observation's log-density."""
        args = (arg[0, 0] if arg.size == 1 else arg[0] for arg in self.args(params[None], data))
        return self.distribution.logpdf((data.values - self.means(params[None], data))[0], *args)

    @abstractmethod
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        """Fit each sample, with some own parameters fixed; its designs may have lost columns."""

    @abstractmethod
    def scores(self, params: Floats, data: Data) -> Floats:
        """Return each observation's gradient, unweighted."""

    @abstractmethod
    def hessian(self, params: Floats, data: Data) -> Floats:
        """Return the Hessian of the log-likelihood."""

    @abstractmethod
    def parts(self, params: Floats, data: Data) -> list[Part]:
        """Return the parts of the rows' laws; those that have coefficients come first."""

    @abstractmethod
    def expansion(self, params: Floats, data: Data, *, on_edge: bool) -> Expansion:
        """Expand the likelihood around parameters that need not be its maximum."""

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        """Return the parameters' 1 - alpha intervals."""
        return intervals(params, reference.critical(alpha) * errors, self.is_positive)

    def mean_intervals(
        self, mean: Floats, error: Floats, reference: Reference, alpha: float
    ) -> Floats:
        """Return 1 - alpha intervals for predicted means."""
        return intervals(mean, reference.critical(alpha) * error)

    @np.errstate(all="ignore")
    def value_intervals(
        self, mean: Floats, error: Floats, law: FrozenLaw, reference: Reference, alpha: float
    ) -> Floats:
        """Return 1 - alpha intervals for new values: the law, widened by the mean's error."""
        stretch = np.hypot(error / law.std(), 1.0)
        return np.column_stack(
            [mean + stretch * (end - law.mean()) for end in law.interval(1 - alpha)]
        )
