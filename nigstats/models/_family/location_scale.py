"""What the normal and the exponential models share: a law with a location and a scale only."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np

from nigstats._core.censoring import ErrorLaw
from nigstats._estimation import information, location_scale, newton
from nigstats._estimation.methods import Method
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data
from nigstats._estimation.solution import Solution
from nigstats._types import Floats
from nigstats.models._family import fisher
from nigstats.models._family.base import Family, mean_design
from nigstats.models._family.estimate import Estimate
from nigstats.models._family.fisher import LinearPart, ScoringStep
from nigstats.models._family.linearization import MOMENTS, Linearization


@dataclass(frozen=True)
class LocationScaleFamily(Family):
    """A law whose location and log scale are linear in designs, fitted by Newton's method.

    A part without a design has a parameter of the law instead: "mu" for the location, if the law
    has one, and the *spread* for the scale, such as sigma. The solver's *coefficients* are the
    parameters, but with the log of any spread.
    """

    error_law: ClassVar[ErrorLaw]
    has_location: ClassVar[bool]
    # Fisher's information of one uncensored value at a scale of 1, by the location and log scale.
    unit_information: ClassVar[tuple[float, float]]

    @property
    def spread_name(self) -> str:
        raise NotImplementedError

    @property
    def power(self) -> float:
        """The spread, or the exponential of the scale's predictor, is the scale to this power."""
        return 1.0

    @property
    def _has_spread(self) -> bool:
        return self.widths[1] == 0

    @property
    def law_names(self) -> tuple[str, ...]:
        names = []
        if self.has_location and not self.is_regression:
            names.append("mu")
        if self._has_spread:
            names.append(self.spread_name)
        return tuple(names)

    def law_args(self, params: Floats, rows: Data) -> tuple[Floats, ...]:
        if rows.scale is None:
            scale = params[:, -1:] ** self.power
        else:
            scale = np.exp(self.power * params[:, self.scale_slice] @ rows.scale.T)
        loc = params[:, :1] if "mu" in self.law_names else np.zeros((len(params), 1))
        return loc, scale

    def row_scales(self, params: Floats, rows: Data) -> Floats | float:
        if rows.scale is None:
            return 1.0
        _, scale = self.law_args(params[None], rows)
        return scale[0]

    # The likelihood at any parameters

    def _with_all_designs(self, data: Data) -> Data:
        """Return the data as the solver takes them, with a design for each part."""
        size = data.values.shape[1]
        no_columns = np.empty((size, 0))
        scale = np.ones((size, 1)) if data.scale is None else data.scale
        return data._replace(
            mean=mean_design(data) if self.has_location else no_columns,
            scale=self.power * scale,
            scale_offset=self.power * data.scale_offset,
            skew=no_columns,
        )

    def _likelihood(self, data: Data) -> RowLaws:
        return RowLaws.raw(self._with_all_designs(data), self.error_law, with_tail=False)

    def _coefficients(self, params: Floats) -> tuple[Floats, Floats]:
        """Return the solver's coefficients, and the derivative of each by its parameter."""
        coefficients = params.copy()
        slopes = np.ones(params.size)
        if self._has_spread:
            coefficients[-1] = np.log(params[-1])
            slopes[-1] = 1 / params[-1]
        return coefficients, slopes

    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        coefficients, _ = self._coefficients(params)
        return self._likelihood(data).logpdf(coefficients)

    def scores(self, params: Floats, data: Data) -> Floats:
        coefficients, slopes = self._coefficients(params)
        return self._likelihood(data).scores(coefficients) * slopes

    def hessian(self, params: Floats, data: Data) -> Floats:
        coefficients, slopes = self._coefficients(params)
        scores, hessian = self._likelihood(data).scores_and_hessian(coefficients)
        if self._has_spread:  # the log is curved too
            hessian[-1, -1] -= data.counts @ scores[:, -1]
        return hessian * slopes * slopes[:, None]

    def linear_parts(self, params: Floats, data: Data) -> list[LinearPart]:
        """Return the location and the log scale."""
        errors, (loc, scale) = self.errors_and_args(params, data)
        z = (errors - loc) / scale
        by_location, by_log_scale, _, _ = fisher.unit_scores(self.error_law, z, scale, data)
        general = self._with_all_designs(data)
        assert general.mean is not None
        assert general.scale is not None
        scale_design = general.scale / params[-1] if self._has_spread else general.scale
        return [
            LinearPart(general.mean / np.reshape(scale, (-1, 1)), by_location),
            LinearPart(scale_design, by_log_scale),
        ]

    def scoring_step(self, params: Floats, data: Data, *, on_edge: bool) -> ScoringStep:
        parts = self.linear_parts(params, data)
        if data.censoring is None:
            information = np.diag(self.unit_information)[None]
        else:
            information = fisher.outer_products(parts)
        return fisher.scoring_step(parts, information, data.counts, np.eye(params.size))

    # The estimate

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        if not method.is_reference:
            raise ValueError(
                "With censoring or regressors of the scale, only the default method is offered. "
                "Use it."
            )
        most_steps = newton.MOST_STEPS if method.maxiter is None else method.maxiter
        solution = location_scale.maximize(self._holding(fixed, data), self.error_law, most_steps)
        params = self._with_fixed_rows(solution.coefficients.T, fixed).T
        if self._has_spread:
            params[:, -1] = np.exp(params[:, -1])
        return Estimate(
            params=params,
            status=solution.status,
            loglike=float(solution.loglike[0]),
            attained=True,
            steps=int(solution.steps[0]),
            linearize=partial(self._linearize_solution, solution, params[0], fixed, data),
        )

    def _holding(self, fixed: Mapping[str, float], data: Data) -> Data:
        """Return the solver's data, in which a fixed parameter is an offset without a column."""
        general = self._with_all_designs(data)
        no_columns = np.empty((data.values.shape[1], 0))
        if "mu" in fixed:
            general = general._replace(values=data.values - fixed["mu"], mean=no_columns)
        if self.spread_name in fixed:
            log_scale = self.power * np.log(fixed[self.spread_name])
            general = general._replace(scale=no_columns, scale_offset=log_scale)
        return general

    def _with_fixed_rows(self, rows: Floats, fixed: Mapping[str, float]) -> Floats:
        """Add zeros for the law's fixed parameters, whose values the restrictions fill in."""
        zeros = np.zeros((1, rows.shape[1]))
        if "mu" in fixed:
            rows = np.vstack([zeros, rows])
        if self.spread_name in fixed:
            rows = np.vstack([rows, zeros])
        return rows

    @np.errstate(all="ignore")
    def _linearize_solution(
        self, solution: Solution, params: Floats, fixed: Mapping[str, float], data: Data
    ) -> Linearization:
        likelihood = solution.likelihood
        assert isinstance(likelihood, RowLaws)
        jacobian = self._with_fixed_rows(likelihood.coefficient_jacobian(), fixed)
        if self._has_spread:
            jacobian[-1] *= params[-1]

        # The moments are an average row's. Both laws' std is their scale.
        d_log_scale, _, _ = likelihood.typical_jacobian()
        d_scale = solution.error_law.std[0] * d_log_scale
        moments = np.zeros((len(MOMENTS), d_scale.size))
        moments[MOMENTS.index("std")] = d_scale
        if not self.has_location:
            moments[MOMENTS.index("mean")] = self.distribution.mean() * d_scale
        elif not self.is_regression:
            moments[MOMENTS.index("mean")] = jacobian[0]

        curvature = information.Curvature.of(solution)
        return Linearization.of(
            covariance=curvature.covariance,
            params=jacobian,
            moments=moments,
            scores=lambda: curvature.scores,
            counts=data.counts,
        )
