"""What a kind of model must supply: its parameters, its estimates and its derivatives."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from nigstats._data import checks
from nigstats._estimation.layout import slices_of
from nigstats._estimation.methods import Method
from nigstats._estimation.ridge import Ridge
from nigstats._estimation.sample import Data
from nigstats._types import Floats, Mask
from nigstats.diagnostics import statistics
from nigstats.distributions.base import DropIn
from nigstats.distributions.frozen import FrozenLaw
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.fisher import LinearPart, ScoringStep
from nigstats.models._family.linearization import MOMENTS
from nigstats.models._family.reference import Reference, intervals

# The numbers of the coefficients of the mean, of the scale and of the skew.
type Widths = tuple[int, int, int]

# The Hessian's errors nearly keep the size of a test from this many rows for each coefficient of
# the mean, and for each slope of the scale or the skew.
ROWS_FOR_MEAN = 40
_ROWS_FOR_SHAPE = 250


class Ordinary(NamedTuple):
    """Where a parameter of a law like the fitted one would usually lie."""

    centre: float = 0.0
    size: float = 1.0  # of its distance from the centre


def mean_design(data: Data) -> Floats:
    """Return the regressors of the mean, or a constant if there are none."""
    if data.mean is None:
        return np.ones((data.values.shape[1], 1))
    return data.mean


def as_scalar_or_row(argument: Floats) -> Floats:
    """Unpack one of `law_args` for one estimate; the distributions are faster with scalars."""
    return argument[0, 0] if argument.size == 1 else argument[0]


@dataclass(frozen=True)
class Family(ABC):
    """The mathematics of one kind of model.

    Its parameters are the coefficients of the mean, of the scale and of the skew, and then the
    law's own. Where a method takes k estimates at once, `params` has a row for each.
    """

    widths: Widths = (0, 0, 0)

    label: ClassVar[str]  # for legends only
    distribution: ClassVar[DropIn[Any]]
    # The other distributions that are limits of this one.
    limits: ClassVar[tuple[DropIn[Any], ...]] = ()
    # The law's parameters that cannot be negative, for which a test of 0 means nothing.
    positive: ClassVar[tuple[str, ...]]
    # Whether the law's parameters are in the data's units, as alpha and delta are. Those run off
    # to infinity on the edge, where kappa is simply 0.
    classical: ClassVar[bool] = True
    # Whether the coefficients are least squares', whose errors in short samples are known.
    least_squares: ClassVar[bool] = False
    # Whether censoring takes the likelihood of the law's parameters so far from a parabola that
    # their default intervals must come from its profile.
    profiles_censored_law: ClassVar[bool] = False
    # Whether its estimates have a formula, which no start or method changes.
    closed_form: ClassVar[bool] = False
    tests: ClassVar[tuple[statistics.Test, ...]] = statistics.TESTS

    # What each family must supply

    @property
    @abstractmethod
    def law_names(self) -> tuple[str, ...]:
        """The names of the law's parameters."""

    @abstractmethod
    def law_args(self, params: Floats, rows: Data) -> tuple[Floats, ...]:
        """Return scipy's arguments for the law of the values less the `linear_predictor`.

        For k estimates each argument is (k, 1), or (k, n) if it differs between the rows.
        """

    @abstractmethod
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        """Fit each sample, with some of the law's parameters fixed.

        Restrictions may have left the designs fewer columns than `widths` says.
        """

    @abstractmethod
    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        """Return each observation's log-density or, if it is censored, its log-probability."""

    @abstractmethod
    def scores(self, params: Floats, data: Data) -> Floats:
        """Return each observation's gradient, unweighted."""

    @abstractmethod
    def hessian(self, params: Floats, data: Data) -> Floats:
        """Return the Hessian of the log-likelihood."""

    @abstractmethod
    def linear_parts(self, params: Floats, data: Data) -> list[LinearPart]:
        """Return the parts of the rows' laws; those that have coefficients come first."""

    @abstractmethod
    def scoring_step(self, params: Floats, data: Data, *, on_edge: bool) -> ScoringStep:
        """Take one step of Fisher's scoring from parameters that need not be the maximum."""

    # Where the parameters are

    @cached_property
    def slices(self) -> list[slice]:
        """The positions of the three kinds of coefficients, and of the law's parameters."""
        return slices_of(*self.widths, len(self.law_names))

    @property
    def design_slices(self) -> list[slice]:
        return self.slices[:3]

    @property
    def mean_slice(self) -> slice:
        return self.slices[0]

    @property
    def scale_slice(self) -> slice:
        return self.slices[1]

    @property
    def skew_slice(self) -> slice:
        return self.slices[2]

    @property
    def law_slice(self) -> slice:
        return self.slices[3]

    @property
    def n_coefficients(self) -> int:
        return sum(self.widths)

    @property
    def n_params(self) -> int:
        return self.law_slice.stop

    @property
    def is_regression(self) -> bool:
        """Whether the mean has a design, so that the law is that of errors of mean zero."""
        return self.widths[0] > 0

    @property
    def is_positive(self) -> Mask:
        """Marks, among all parameters, those that cannot be negative."""
        marked = np.zeros(self.n_params, bool)
        marked[self.law_slice] = [name in self.positive for name in self.law_names]
        return marked

    def profiled(self, *, is_censored: bool) -> Mask:
        """Mark the parameters whose standard errors are too poor a guide for an interval."""
        marked = np.zeros(self.n_params, bool)
        marked[self.law_slice] = is_censored and self.profiles_censored_law
        return marked

    # The rows' laws

    def linear_predictor(self, params: Floats, rows: Data) -> Floats:
        """Return what the regressors add to each row's law, for k estimates."""
        if rows.mean is None:
            return np.zeros((len(params), 1))
        return params[:, self.mean_slice] @ rows.mean.T

    def means(self, params: Floats, rows: Data) -> Floats:
        """Return the mean of each row."""
        if self.is_regression:
            return self.linear_predictor(params[None], rows)[0]
        means = self.distribution.mean(*self.law_args(params[None], rows))
        return np.broadcast_to(means, rows.values.shape)[0].copy()

    def mean_jacobian(
        self, params: Floats, rows: Data, of_params: Floats, of_moments: Floats
    ) -> Floats:
        """Return the Jacobian of `means`, given those of the parameters and of the `MOMENTS`."""
        if rows.mean is None:
            return np.tile(of_moments[MOMENTS.index("mean")], (rows.values.size, 1))
        return rows.mean @ of_params[self.mean_slice]

    def row_scales(self, params: Floats, rows: Data) -> Floats | float:
        """Return each row's std, up to a factor that all share."""
        return 1.0

    def errors_and_args(self, params: Floats, data: Data) -> tuple[Floats, list[Floats]]:
        """Return the values less the `linear_predictor`, and scipy's arguments for their law."""
        errors = data.values - self.linear_predictor(params[None], data)
        return errors[0], [as_scalar_or_row(arg) for arg in self.law_args(params[None], data)]

    # What a family may refine

    @property
    def notes(self) -> list[str]:
        """What a summary should say of the parameters."""
        return []

    @property
    def rows_for_hessian(self) -> int:
        """The fewest rows with which a regression's tests keep their size by the Hessian alone."""
        mean, scale, skew = self.widths
        shape_slopes = max(scale - 1, 0) + max(skew - 1, 0)
        return ROWS_FOR_MEAN * mean + _ROWS_FOR_SHAPE * shape_slopes

    def check(self, values: Mapping[str, float]) -> None:
        """Raise unless these values of some of the law's parameters are valid."""
        for name in values.keys() & set(self.positive):
            checks.positive(values[name], name)

    def with_implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        """Return the law's fixed parameters with what they imply: a "skew" or a "kappa" of 0."""
        return dict(fixed)

    def ordinary_values(self, params: Floats) -> dict[str, Ordinary]:
        """Return values of the law's parameters that suit the data, even on a boundary."""
        return {}

    def with_implied_ends(self, bounds: Floats) -> Floats:
        """Return profile intervals with any ends opened that another's open end implies."""
        return bounds

    def ridge(self, estimate: Estimate, position: int) -> Ridge:
        """Return the ridge of one of the law's parameters, if `profiles_censored_law`."""
        raise NotImplementedError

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
        ends = [mean + stretch * (end - law.mean()) for end in law.interval(1 - alpha)]
        return np.column_stack(ends)
