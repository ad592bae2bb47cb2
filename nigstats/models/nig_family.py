"""The mathematics of the NIG model whose errors share one law, in its classical parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from nigstats._core import jet
from nigstats._core.parameters import Law
from nigstats._data import checks
from nigstats._estimation import information, ties
from nigstats._estimation.layout import ALL
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.methods import Method
from nigstats._estimation.sample import Data, Sample
from nigstats._estimation.slopes import has_leverage
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Real
from nigstats.distributions.nig import norminvgauss
from nigstats.distributions.normal import norm
from nigstats.models._family import fisher
from nigstats.models._family.base import Args, Estimate, Expansion, Family, Part, mean_design
from nigstats.models._family.linearization import Inference
from nigstats.models._family.reference import Reference, root_intervals

# Below this |beta| / alpha, rounding the parameters costs no likelihood.
_CLEAR_OF_EDGE = 0.999
_SCIPY_NAMES = {"mu": "loc", "delta": "scale"}
_CLASSICAL = ("alpha", "beta", "mu", "delta")


def estimate_of(
    found: Solution,
    data: Data,
    fixed: Mapping[str, float],
    params: Floats,
    attained: bool,
    jacobians: Callable[[], tuple[Floats, Floats]],
) -> Estimate:
    """Wrap a solution, given the Jacobians of its parameters and moments by its point."""
    likelihood = found.chart.likelihood

    @np.errstate(all="ignore")
    def inference() -> Inference:
        covariance, point, scores = information.Curvature.of(found)
        by_params, by_moments = jacobians()
        return Inference(covariance, by_params @ point, by_moments @ point, lambda: scores)

    def has_one_maximum() -> bool:
        return not (found.restarted or has_leverage(likelihood.sample, ALL).any())

    return Estimate(
        params=params,
        status=found.status,
        boundary=found.boundary,
        inference=inference,
        steps=int(found.steps[0]),
        supremum=float(found.loglike[0]),
        attained=attained,
        has_one_maximum=has_one_maximum,
        tied_share=lambda: float(ties.driving(data, found, fixed)[0]),
        piled_share=lambda: float(ties.piled(data.values, data.weights)[0]),
        std_ratio=lambda: float(found.std_ratio[0]),
    )


@dataclass(frozen=True)
class NIGFamily(Family):
    """In a regression mu is not a parameter: it gives the errors mean zero."""

    label = "NIG"
    distribution = norminvgauss
    limits = (norm,)
    positive = ("alpha", "delta")

    @property
    def names(self) -> tuple[str, ...]:
        """See `Family`."""
        return ("alpha", "beta", "delta") if self.regression else _CLASSICAL

    def check(self, given: Mapping[str, float]) -> None:
        """See `Family`."""
        super().check(given)
        if "alpha" in given:
            alpha, beta = given["alpha"], given.get("beta", 0.0)
            checks.require(abs(beta) < alpha, "|beta| must be below alpha", alpha=alpha, beta=beta)

    def implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        """See `Family`."""
        return {
            "skew" if (name, value) == ("beta", 0) else name: value for name, value in fixed.items()
        }

    def units(self, params: Floats, data: Data) -> dict[str | None, float]:
        """See `Family`."""
        law = self._law(params)
        return {
            "alpha": 1 / law.std,
            "beta": 1 / law.std,
            "mu": law.std + abs(law.mean),
            "delta": law.std,
        }

    def _law(self, params: Real) -> Law:
        """Return the law of the errors, or of the values if there are no regressors; takes jets."""
        own = dict(zip(self.names, params[self.own], strict=True))
        return Law.from_classical(own["alpha"], own["beta"], own.get("mu"), own["delta"])

    def _point(self, params: Real) -> list[Real]:
        """Return the point in the data's own terms; takes jets."""
        mean, *shape = self._law(params).natural()
        return [*(params[self.mean] if self.regression else [mean]), *shape]

    @np.errstate(all="ignore")
    def args(self, params: Floats, rows: Data) -> Args:
        """See `Family`."""
        law = self._law(params[0] if len(params) == 1 else params.T)  # scalars are faster
        return tuple(np.reshape(arg, (-1, 1)) for arg in law.scipy())

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        """See `Family`."""
        fixed = {_SCIPY_NAMES.get(name, name): value for name, value in fixed.items()}
        found = method.solve(data, fixed, None if start is None else np.array(self._point(start)))
        law = found.error_law if self.regression else found.law
        alpha, beta, _, _ = classical = law.rounded_classical()
        own = [_CLASSICAL.index(name) for name in self.names]
        params = np.column_stack(
            [found.coefficients] * self.regression + [classical[i] for i in own]
        )

        def jacobians() -> tuple[Floats, Floats]:
            by_classical, by_moments = information.Sensitivity.of(found, regression=self.regression)
            by_coefficients = [found.chart.likelihood.coefficient_jacobian()] * self.regression
            return np.vstack([*by_coefficients, by_classical[0, own]]), by_moments[0]

        attained = not found.on_edge[0] and abs(beta[0]) < _CLEAR_OF_EDGE * alpha[0]
        return estimate_of(found, data, fixed, params, attained, jacobians)

    def scores(self, params: Floats, data: Data) -> Floats:
        """See `Family`."""
        point = self._point(jet.variables(params[None], curvature=False))
        return OneLaw.of(Sample.raw(data)).scores(jet.values(point)[0]) @ jet.jacobian(point)[0]

    def hessian(self, params: Floats, data: Data) -> Floats:
        """See `Family`."""
        point = self._point(jet.variables(params[None], curvature=True))
        _, *found = OneLaw.of(Sample.raw(data)).derivatives(jet.values(point), np.zeros(1, np.intp))
        return jet.pull_back(point, *found)[1][0]

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        """Return the parameters' 1 - alpha intervals; the law's alpha has a scale of its own."""
        bounds = super().intervals(params, errors, reference, alpha)
        first = self.own.start
        bounds[first] = root_intervals(params[first], reference.critical(alpha) * errors[first])
        return bounds

    def parts(self, params: Floats, data: Data) -> list[Part]:
        """Return the mean, log std, s and kappa."""
        law = self._law(params)
        residuals = data.values[0] - self.means(params[None], data)[0] - law.mean
        constant = np.ones((residuals.size, 1))
        designs = [mean_design(data) / law.std, constant, constant]
        return fisher.nig_parts(designs, residuals / law.std, law.s, law.kappa)

    def expansion(self, params: Floats, data: Data, *, on_edge: bool) -> Expansion:
        """Expand in those parts, and differentiate the classical parameters by them."""
        law = self._law(params)
        # At a std of 1 nothing overflows; the units are put back afterwards.
        standard = np.array([[0.0, 0.0, law.s, law.kappa]])
        mean, log_std, s, kappa = jet.variables(standard, curvature=False)
        jacobian = jet.jacobian(Law(mean, np.exp(log_std), s, kappa).classical())[0]
        jacobian[:, 1:] *= law.std ** np.array([[-1], [-1], [1], [1]])
        if self.regression:
            own = jacobian[[_CLASSICAL.index(name) for name in self.names], 1:]
            jacobian = linalg.block_diag(np.eye(self.widths[0]), own)
        parts, skews = self.parts(params, data), np.full(1, law.s)
        return fisher.nig_expansion(parts, skews, law.kappa, data.counts, jacobian, on_edge=on_edge)
