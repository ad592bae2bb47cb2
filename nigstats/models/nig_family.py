"""The mathematics of the NIG model, in its classical parameters."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from nigstats import _inputs
from nigstats._core import jet
from nigstats._core.blocks import Floats, Real
from nigstats._core.parameters import Law
from nigstats._estimation import mle, newton
from nigstats._estimation.sample import Sample
from nigstats._estimation.solution import Solution
from nigstats.distributions.nig import norminvgauss
from nigstats.models import nig_methods
from nigstats.models.estimator import Fit, Inference, mean_design

# Below this |beta| / alpha, rounding the parameters costs no likelihood.
_CLEAR_OF_EDGE = 0.999
_SCIPY_NAMES = {"mu": "loc", "delta": "scale"}


@dataclass(frozen=True)
class NIGFamily:
    """See `Family`. In a regression mu is not a parameter: it gives the errors mean zero."""

    regression: bool
    label = "NIG"
    law = norminvgauss

    @property
    def names(self) -> tuple[str, ...]:
        """The own parameters."""
        return ("alpha", "beta", "delta") if self.regression else ("alpha", "beta", "mu", "delta")

    def check(self, given: Mapping[str, float]) -> None:
        """Raise unless some own parameters are valid."""
        _inputs.positive(given.get("delta", 1.0), "delta")
        if "alpha" in given:
            alpha, beta = _inputs.positive(given["alpha"], "alpha"), given.get("beta", 0.0)
            _inputs.require(abs(beta) < alpha, "|beta| must be below alpha", alpha=alpha, beta=beta)

    def _law(self, own: Any) -> Law:
        return Law.from_classical(own[0], own[1], None if self.regression else own[2], own[-1])

    @np.errstate(all="ignore")
    def args(self, own: Floats) -> tuple[Real, ...]:
        """Return a, b, loc and scale."""
        return self._law(own).scipy()

    def _split(self, params: Any) -> tuple[list[Real], Law]:
        """Return the mean's coefficients and the law; takes jets."""
        size = len(params) - len(self.names)
        law = self._law(params[size:])
        return list(params[:size]) or [law.mean], law

    @np.errstate(all="ignore")
    def estimate(
        self,
        data: Floats,
        design: Floats | None,
        weights: Floats | None,
        fixed: Mapping[str, float],
        **options: Any,
    ) -> Fit:
        """Fit each row; `options` may hold a `start`, `maxiter`, and a `method` with its own."""
        guess = None
        if (start := options.pop("start", None)) is not None:
            coefficients, law = self._split(np.asarray(start))
            guess = np.array(coefficients), law
        if "method" in options:
            found = nig_methods.estimate(Sample.of(data, design, weights), guess, **options)
        else:
            found = mle.maximize(
                data,
                design,
                weights,
                fixed={_SCIPY_NAMES.get(name, name): value for name, value in fixed.items()},
                guess=guess,
                most_steps=options.get("maxiter", newton.MOST_STEPS),
            )
        law = found.errors if self.regression else found.law
        alpha, beta, mu, delta = law.rounded_classical()
        head, own = ([found.coefficients], [delta]) if self.regression else ([], [mu, delta])
        return Fit(
            params=np.column_stack([*head, alpha, beta, *own]),
            status=found.status,
            boundary=found.boundary,
            steps=int(found.steps[0]),
            supremum=float(found.loglike[0]),
            inference=lambda: self._infer(found),
            attained=not found.on_edge[0] and abs(beta[0]) < _CLEAR_OF_EDGE * alpha[0],
        )

    def _infer(self, found: Solution) -> Inference:
        covariance, point, coefficients, classical, moments = (
            field[0] for field in found.curvature(regression=self.regression)
        )
        params = np.vstack([coefficients, classical[[0, 1, 3]]]) if self.regression else classical
        scores = np.errstate(all="ignore")(lambda: found.sample.scores(found.point[0]) @ point)
        return Inference(covariance, params, moments, scores)

    def _point(self, params: Floats, curvature: bool) -> list[jet.Jet]:
        coefficients, law = self._split(jet.variables(params[None], curvature=curvature))
        return [*coefficients, *law.natural()[1:]]

    def scores(self, params: Floats, endog: Floats, exog: Floats | None) -> Floats:
        """Return each observation's gradient."""
        point = self._point(params, curvature=False)
        sample = Sample.raw(endog, mean_design(endog, exog), None)
        return sample.scores(jet.values(point)[0]) @ jet.jacobian(point)[0]

    def hessian(
        self, params: Floats, endog: Floats, exog: Floats | None, weights: Floats | None
    ) -> Floats:
        """Return the Hessian of the log-likelihood."""
        point = self._point(params, curvature=True)
        sample = Sample.raw(endog, mean_design(endog, exog), weights)
        _, *derivatives = sample.derivatives(jet.values(point), np.zeros(1, np.intp))
        return jet.pull_back(point, *derivatives)[1][0]
