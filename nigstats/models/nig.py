"""The NIG model, and its mathematics without and with regressors of the scale and the skew."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Unpack

import numpy as np
from numpy.typing import ArrayLike
from scipy import linalg

from nigstats._core import jet
from nigstats._core.error_laws import HEAVY_NIG
from nigstats._core.likelihood import VALUE
from nigstats._core.parameters import Law
from nigstats._data import checks
from nigstats._estimation import information
from nigstats._estimation.layout import ALL
from nigstats._estimation.likelihood import OneLaw
from nigstats._estimation.methods import Method
from nigstats._estimation.ridge import Ridge
from nigstats._estimation.row_laws import RowLaws
from nigstats._estimation.sample import Data, Sample
from nigstats._estimation.solution import Solution
from nigstats._types import Floats, Real
from nigstats.distributions.nig import FrozenNIG, norminvgauss
from nigstats.distributions.normal import norm
from nigstats.models._design.columns import Missing, Response
from nigstats.models._design.formulas import FromFormula
from nigstats.models._family import fisher
from nigstats.models._family.base import Family, Ordinary, Widths, mean_design
from nigstats.models._family.estimate import Estimate, SearchedEstimate
from nigstats.models._family.fisher import LinearPart, ScoringStep
from nigstats.models._family.linearization import Linearization
from nigstats.models._family.reference import Reference, root_intervals
from nigstats.models.base import UnivariateModel

_CLASSICAL = ("alpha", "beta", "mu", "delta")
# The power of the data's unit in each of those.
_POWERS_OF_UNIT = np.array([[-1], [-1], [1], [1]])
# The solver knows two of them by scipy's names.
_SCIPY_NAMES = {"mu": "loc", "delta": "scale"}
# Below this |beta| / alpha, rounding the parameters costs no likelihood.
_CLEAR_OF_EDGE = 0.999
# Below this share of a regressor's other coefficients, one is the rounding of a zero.
_ROUNDING = 1e-9
# A likelihood holds a batch of samples, and this selects from a batch of one.
_ONLY_SAMPLE = np.zeros(1, np.intp)


class NIGModel(UnivariateModel[FrozenNIG]):
    """The NIG law, or a regression with NIG errors of mean zero.

    The parameters are alpha, beta, mu and delta; or the coefficients, alpha, beta and delta. With
    `exog_scale` or `exog_skew` they are the coefficients of the mean, scale_<name>, skew_<name>
    and kappa, and a design that is left out is a constant.

    Parameters
    ----------
    endog : array_like or scipy.stats.CensoredData
        The observations, in any units. `CensoredData` may hold intervals. It has no order of rows,
        so it takes no other argument that goes by rows.
    exog : array_like, optional
        Regressors of the mean. No constant is added, as in OLS; `from_formula` adds one.
    exog_scale, exog_skew : array_like, optional
        Regressors of the log of the std, and of the skewness. No constant is added.
    censored : array_like, optional
        For each row: 0 if its value was seen, 1 or True if the true value is at least the recorded
        one, and -1 if it is at most that. The fit then describes the values before censoring.
    freq_weights : array_like, optional
        How many times each row was observed.
    missing : {"none", "drop", "raise"}
        "drop" leaves out rows with NaN; otherwise they are an error. Masked rows are left out.
    hasconst : bool, optional
        Whether `exog` spans a constant, if it should not be detected.
    **from_formula
        What `from_formula` passes on; not for users.

    Examples
    --------
    >>> import nigstats as ns
    >>> from arch.data import sp500
    >>> results = ns.NIGModel(ns.returns(sp500.load()["Adj Close"])).fit()
    >>> print(f"{results.params['alpha']:.2f} +- {results.bse['alpha']:.2f}")
    53.73 +- 12.76
    """

    def __init__(
        self,
        endog: Response,
        exog: ArrayLike | None = None,
        *,
        exog_scale: ArrayLike | None = None,
        exog_skew: ArrayLike | None = None,
        censored: ArrayLike | None = None,
        freq_weights: ArrayLike | None = None,
        missing: Missing = "none",
        hasconst: bool | None = None,
        **from_formula: Unpack[FromFormula],
    ) -> None:
        arguments = {
            "endog": endog,
            "exog": exog,
            "exog_scale": exog_scale,
            "exog_skew": exog_skew,
            "censored": censored,
            "freq_weights": freq_weights,
        }
        super().__init__(arguments, missing, hasconst, from_formula)

    def _make_family(self, widths: Widths) -> Family:
        _, scale_width, _ = widths
        return _ScaleSkewFamily(widths) if scale_width else _OneLawFamily(widths)


@dataclass(frozen=True)
class _OneLawFamily(Family):
    """All errors share one law, in its classical parameters.

    In a regression mu is not a parameter: it is whatever gives the errors a mean of zero.
    """

    label = "NIG"
    distribution = norminvgauss
    limits = (norm,)
    positive = ("alpha", "delta")
    profiles_censored_law = True

    @property
    def law_names(self) -> tuple[str, ...]:
        return ("alpha", "beta", "delta") if self.is_regression else _CLASSICAL

    @property
    def _among_classical(self) -> list[int]:
        """The positions of the law's parameters among the four classical ones."""
        return [_CLASSICAL.index(name) for name in self.law_names]

    def _law(self, params: Real) -> Law:
        """Return the law of the errors, or of the values if there are no regressors; takes jets."""
        named = dict(zip(self.law_names, params[self.law_slice], strict=True))
        return Law.from_classical(named["alpha"], named["beta"], named.get("mu"), named["delta"])

    def _point(self, params: Real) -> list[Real]:
        """Return the solver's point, in the data's units; takes jets."""
        mean, *shape = self._law(params).natural()
        if self.is_regression:
            return [*params[self.mean_slice], *shape]
        return [mean, *shape]

    @np.errstate(all="ignore")
    def law_args(self, params: Floats, rows: Data) -> tuple[Floats, ...]:
        law = self._law(params[0] if len(params) == 1 else params.T)  # scalars are faster
        return tuple(np.reshape(arg, (-1, 1)) for arg in law.scipy())

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        fixed = {_SCIPY_NAMES.get(name, name): value for name, value in fixed.items()}
        guess = None if start is None else np.array(self._point(start))
        solution = method.solve(data, fixed, guess)

        if self.is_regression:
            alpha, beta, _, delta = solution.error_law.rounded_classical()
            # Near the edge, the last digit of a fixed value matters to the constant.
            alpha[:] = fixed.get("alpha", alpha)
            beta[:] = fixed.get("beta", beta)
            coefficients = _coefficients_for_rounded_law(solution, alpha, beta, delta)
            params = np.column_stack([coefficients, alpha, beta, delta])
        else:
            alpha, beta, mu, delta = solution.law.rounded_classical()
            params = np.column_stack([alpha, beta, mu, delta])
        return SearchedEstimate(
            params=params,
            status=solution.status,
            loglike=float(solution.loglike[0]),
            steps=int(solution.steps[0]),
            attained=not solution.on_edge[0] and abs(beta[0]) < _CLEAR_OF_EDGE * alpha[0],
            linearize=partial(self._linearize, solution, data),
            solution=solution,
            data=data,
            fixed=fixed,
        )

    @np.errstate(all="ignore")
    def _linearize(self, solution: Solution, data: Data) -> Linearization:
        sensitivity = information.Sensitivity.of(solution, regression=self.is_regression)
        params = sensitivity.classical[0, self._among_classical]
        if self.is_regression:
            params = np.vstack([solution.likelihood.coefficient_jacobian(), params])
            if solution.boundary[0] == "no_mean":
                params[np.flatnonzero(_constant_of(solution)[0])] = np.nan
        return _linearization(solution, params, sensitivity.moments[0], data.counts)

    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        errors, args = self.errors_and_args(params, data)
        loglikes = norminvgauss.logpdf(errors, *args)
        if data.censoring is not None:
            # These coordinates keep their digits even if the law has all but lost its mean.
            a, b, loc, scale = args
            censored = Sample.raw(data).censored(ALL, ALL)
            assert censored is not None
            d = errors[None, censored.rows] - loc
            terms = HEAVY_NIG.censored_terms(
                d, censored, np.log(scale), np.log(a - b), np.log(a + b)
            )
            loglikes[censored.rows] = terms[VALUE, 0]
        return loglikes

    def scores(self, params: Floats, data: Data) -> Floats:
        point = self._point(jet.variables(params[None], curvature=False))
        by_point = OneLaw.of(Sample.raw(data)).scores(jet.values(point)[0])
        return by_point @ jet.jacobian(point)[0]

    def hessian(self, params: Floats, data: Data) -> Floats:
        point = self._point(jet.variables(params[None], curvature=True))
        likelihood = OneLaw.of(Sample.raw(data))
        _, gradient, hessian = likelihood.derivatives(jet.values(point), _ONLY_SAMPLE)
        _, by_params = jet.pull_back(point, gradient, hessian)
        return by_params[0]

    def linear_parts(self, params: Floats, data: Data) -> list[LinearPart]:
        """Return the mean, log std, s and kappa."""
        law = self._law(params)
        residuals = data.values[0] - self.linear_predictor(params[None], data)[0] - law.mean
        constant = np.ones((residuals.size, 1))
        designs = [mean_design(data) / law.std, constant, constant]
        return fisher.nig_parts(designs, residuals / law.std, law.std, data, law.s, law.kappa)

    def scoring_step(self, params: Floats, data: Data, *, on_edge: bool) -> ScoringStep:
        law = self._law(params)
        return fisher.nig_scoring_step(
            self.linear_parts(params, data),
            s=np.full(1, law.s),
            kappa=law.kappa,
            data=data,
            jacobian=self._jacobian_by_parts(law),
            on_edge=on_edge,
        )

    def _jacobian_by_parts(self, law: Law) -> Floats:
        """Differentiate the parameters by the mean or its coefficients, log std, s and kappa."""
        # At a std of 1 nothing overflows; the units are put back afterwards.
        standard = np.array([[0.0, 0.0, law.s, law.kappa]])
        mean, log_std, s, kappa = jet.variables(standard, curvature=False)
        jacobian = jet.jacobian(Law(mean, np.exp(log_std), s, kappa).classical())[0]
        jacobian[:, 1:] *= law.std**_POWERS_OF_UNIT
        if not self.is_regression:
            return jacobian
        return linalg.block_diag(np.eye(self.widths[0]), jacobian[self._among_classical, 1:])

    def check(self, values: Mapping[str, float]) -> None:
        super().check(values)
        if "alpha" in values:
            alpha = values["alpha"]
            beta = values.get("beta", 0.0)
            checks.require(abs(beta) < alpha, "|beta| must be below alpha", alpha=alpha, beta=beta)

    def with_implied(self, fixed: Mapping[str, float]) -> dict[str, float]:
        implied = dict(fixed)
        if implied.get("beta") == 0:
            implied["skew"] = implied.pop("beta")
        return implied

    def ordinary_values(self, params: Floats) -> dict[str, Ordinary]:
        """Go by the quartiles, since the std is infinite on one boundary and delta 0 on another."""
        lower, median, upper = norminvgauss.ppf([0.25, 0.5, 0.75], *self._law(params).scipy())
        width = upper - lower
        return {
            "alpha": Ordinary(size=1 / width),
            "beta": Ordinary(size=1 / width),
            "mu": Ordinary(centre=median, size=width),
            "delta": Ordinary(size=width),
        }

    def with_implied_ends(self, bounds: Floats) -> Floats:
        """Open the ends that are open in any limit of the family that the intervals reach.

        A parameter's own profile can dip on the way there, which stops its search too soon.
        """
        bounds = bounds.copy()
        ends = dict(zip(self.law_names, bounds[self.law_slice], strict=True))  # views of rows
        is_free = {name: not np.isnan(pair).any() for name, pair in ends.items()}
        # The normal law is the limit for any beta, if mu can make up for it.
        has_any_beta = is_free["beta"] and is_free.get("mu", True)
        if has_any_beta and np.isinf(ends["delta"][1]):
            for name in ends.keys() & {"beta", "mu"}:
                ends[name][:] = -np.inf, np.inf
        # On the rest of the edge, alpha and |beta| are infinite and delta is 0.
        if np.isinf(ends["beta"]).any() or (has_any_beta and np.isinf(ends["alpha"][1])):
            ends["alpha"][1] = np.inf
            if is_free["delta"]:
                ends["delta"][0] = 0.0
        return bounds

    def ridge(self, estimate: Estimate, position: int) -> Ridge:
        assert isinstance(estimate, SearchedEstimate)
        name = self.law_names[position - self.n_coefficients]
        value = estimate.params[0, position]
        return Ridge(estimate.solution, estimate.fixed, _SCIPY_NAMES.get(name, name), value)

    def intervals(
        self, params: Floats, errors: Floats, reference: Reference, alpha: float
    ) -> Floats:
        """Return the parameters' 1 - alpha intervals; the law's alpha has a scale of its own."""
        bounds = super().intervals(params, errors, reference, alpha)
        first = self.law_slice.start
        bounds[first] = root_intervals(params[first], reference.critical(alpha) * errors[first])
        return bounds


@dataclass(frozen=True)
class _ScaleSkewFamily(Family):
    """The log std and the skewness have regressors, so each row has a law of its own.

    The rows share kappa = (excess kurtosis - 5/3 skewness**2) / 3, which is 0 on the edge.
    """

    label = "NIG"
    distribution = norminvgauss
    limits = (norm,)
    positive = ("kappa",)
    classical = False

    @property
    def law_names(self) -> tuple[str, ...]:
        return ("kappa",)

    @property
    def notes(self) -> list[str]:
        return [
            "scale_ terms add up to the log of the std, and skew_ terms to the skewness. kappa is "
            "(excess kurtosis - 5/3 skewness^2) / 3."
        ]

    def row_scales(self, params: Floats, rows: Data) -> Floats:
        assert rows.scale is not None
        return np.exp(rows.scale @ params[self.scale_slice])

    @np.errstate(all="ignore")
    def law_args(self, params: Floats, rows: Data) -> tuple[Floats, ...]:
        assert rows.scale is not None
        assert rows.skew is not None
        std = np.exp(params[:, self.scale_slice] @ rows.scale.T)
        skewness = params[:, self.skew_slice] @ rows.skew.T
        return Law(0.0, std, skewness / 3, params[:, self.law_slice]).inside().scipy()

    def loglikeobs(self, params: Floats, data: Data) -> Floats:
        """Return each observation's log-density, which is exact on the edge too."""
        kappa = params[self.law_slice]
        return np.where(kappa >= 0, RowLaws.raw(data).logpdf(params), -np.inf)

    @np.errstate(all="ignore")
    def estimate(
        self, data: Data, fixed: Mapping[str, float], method: Method, start: Floats | None
    ) -> Estimate:
        solution = method.solve(data, fixed, start)
        kappa = solution.likelihood.typical_law(solution.point).kappa
        kappas = np.broadcast_to(kappa, len(solution.point))
        return SearchedEstimate(
            params=np.column_stack([solution.coefficients, kappas]),
            status=solution.status,
            loglike=float(solution.loglike[0]),
            steps=int(solution.steps[0]),
            attained=True,
            linearize=partial(self._linearize, solution, data),
            solution=solution,
            data=data,
            fixed=fixed,
        )

    @np.errstate(all="ignore")
    def _linearize(self, solution: Solution, data: Data) -> Linearization:
        likelihood = solution.likelihood
        assert isinstance(likelihood, RowLaws)
        d_log_std, d_s, d_kappa = likelihood.typical_jacobian()
        if solution.on_edge[0]:
            d_kappa = np.full_like(d_kappa, np.nan)
        params = np.vstack([likelihood.coefficient_jacobian(), d_kappa])

        # The moments are an average row's error's: 0, std, 3 s and 3 kappa + 15 s**2.
        std = solution.error_law.std[0]
        s = likelihood.typical_law(solution.point).s[0]
        moments = [np.zeros_like(d_s), std * d_log_std, 3 * d_s, 3 * d_kappa + 30 * s * d_s]
        return _linearization(solution, params, np.array(moments), data.counts)

    def scores(self, params: Floats, data: Data) -> Floats:
        return RowLaws.raw(data).scores(params)

    def hessian(self, params: Floats, data: Data) -> Floats:
        _, _, hessian = RowLaws.raw(data).derivatives(params[None], _ONLY_SAMPLE)
        return hessian[0]

    def linear_parts(self, params: Floats, data: Data) -> list[LinearPart]:
        """Return the mean, log std, skewness and kappa."""
        assert data.mean is not None
        assert data.scale is not None
        assert data.skew is not None
        stds = self.row_scales(params, data)
        residuals = (data.values[0] - data.mean @ params[self.mean_slice]) / stds
        s = data.skew @ params[self.skew_slice] / 3
        designs = [data.mean / stds[:, None], data.scale, data.skew / 3]
        return fisher.nig_parts(designs, residuals, stds, data, s, kappa=params[-1])

    def scoring_step(self, params: Floats, data: Data, *, on_edge: bool) -> ScoringStep:
        parts = self.linear_parts(params, data)
        _, _, skew, _ = parts
        return fisher.nig_scoring_step(
            parts,
            s=skew.design @ params[self.skew_slice],
            kappa=params[-1],
            data=data,
            jacobian=np.eye(params.size),  # the parts' coefficients are the parameters
            on_edge=on_edge,
        )

    def check(self, values: Mapping[str, float]) -> None:
        kappa = values.get("kappa", 0.0)
        checks.require(kappa >= 0, "kappa must not be negative", kappa=kappa)


def _constant_of(solution: Solution) -> Floats:
    """Return each sample's coefficients of the regressors that add up to a column of ones."""
    basis = solution.likelihood.sample.design.basis
    constant = basis[:, :, 0]
    return np.where(abs(constant) > _ROUNDING * abs(basis).max(axis=2), constant, 0.0)


def _coefficients_for_rounded_law(
    solution: Solution, alpha: Floats, beta: Floats, delta: Floats
) -> Floats:
    """Return the coefficients, with the constant moved to make up for rounding alpha and beta.

    That is needed only on the edge, for a law whose far tail sets its mean. The rounding then moves
    the mean noticeably, and so would move mu, which the errors' mean of zero implies.
    """
    if not (solution.on_edge.any() and solution.likelihood.sample.design.has_constant):
        return solution.coefficients
    _, _, mu, _ = solution.error_law.classical()
    _, _, implied_mu, _ = Law.from_classical(alpha, beta, None, delta).classical()
    shift = np.where(solution.on_edge & solution.error_law.is_nearly_levy, mu - implied_mu, 0.0)
    return solution.coefficients + shift[:, None] * _constant_of(solution)


def _linearization(
    solution: Solution, params: Floats, moments: Floats, counts: Floats
) -> Linearization:
    """Linearize a solution, given the Jacobians of its parameters and moments by its point."""
    curvature = information.Curvature.of(solution)
    return Linearization.of(
        covariance=curvature.covariance,
        params=params @ curvature.point,
        moments=moments @ curvature.point,
        scores=lambda: curvature.scores,
        counts=counts,
    )
