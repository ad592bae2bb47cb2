"""Censored fits, against a general optimiser and numerical derivatives of their likelihood."""

import numpy as np
import pytest
from helpers.censoring import binned, bounds_of, clipped, latent, limited, loglikes
from helpers.fits import PLAIN, notes, quiet_edge
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools import numdiff

import nigstats as ns
from nigstats.models._covariance import widening

TABLES = {response: limited(response) for response in ("nig", "normal", "wait")}
MODELS = {"nig": ns.NIGModel, "normal": ns.NormalModel, "wait": ns.ExponentialModel}
X, G = latent()[["x", "g"]].to_numpy().T
LEVELS = (np.arange(200) + 0.5) / 200


def classical(alpha, beta, mu, delta):
    return ns.norminvgauss(alpha * delta, beta * delta, mu, delta)


def nig_regression(constant, slope, alpha, beta, delta):
    mu = constant + slope * X - delta * beta / np.sqrt(alpha**2 - beta**2)
    return classical(alpha, beta, mu, delta)


def nig_scale_skew(constant, slope, log_std, by_group, skew, skew_by_group, kappa):
    skewness = skew + skew_by_group * G
    return ns.norminvgauss.from_moments(
        mean=constant + slope * X,
        std=np.exp(log_std + by_group * G),
        skew=skewness,
        excess_kurtosis=3 * kappa + 5 / 3 * skewness**2,
    )


# The response, the formula's regressors, other arguments, each row's law, and a start.
CASES = {
    "nig": ("nig", None, {}, classical, [1, 0, 0, 1]),
    "nig regression": ("nig", "x", {}, nig_regression, [0, 1, 1, 0, 1]),
    "nig scale and skew": (
        "nig",
        "x",
        {"scale": "~ g", "skew": "~ g"},
        nig_scale_skew,
        [0, 1, 0, 0, 0, 0, 1],
    ),
    "normal": ("normal", None, {}, ns.norm, [0, 1]),
    "tobit": ("normal", "x", {}, lambda a, b, sigma: ns.norm(a + b * X, sigma), [0, 0, 1]),
    "tobit scale": (
        "normal",
        "x",
        {"scale": "~ x"},
        lambda a, b, c, d: ns.norm(a + b * X, np.exp(c + d * X)),
        [0, 0, 0, 0],
    ),
    "scale": ("wait", None, {}, lambda scale: ns.expon(0, scale), [1]),
    "rate": ("wait", None, {"convention": "rate"}, lambda rate: ns.expon(0, 1 / rate), [1]),
    "log scale": ("wait", "x", {}, lambda a, b: ns.expon(0, np.exp(a + b * X)), [0, 0]),
    "log rate": (
        "wait",
        "x",
        {"convention": "rate"},
        lambda a, b: ns.expon(0, np.exp(-a - b * X)),
        [0, 0],
    ),
}


def model_of(case, table=None, **others):
    response, regressors, options, _, _ = CASES[case]
    table = TABLES[response] if table is None else table
    model = MODELS[response]
    if regressors is None:
        return model(table.y, censored=table.mark, **options, **others)
    return model.from_formula(f"y ~ {regressors}", table, censored=table.mark, **options, **others)


def likelihood_of(case, bounds=None):
    """Return the function from the parameters to each row's log-likelihood, and a start."""
    response, _, _, law, start = CASES[case]
    if bounds is None:
        bounds = bounds_of(*TABLES[response][["y", "mark"]].to_numpy().T)
    return (lambda params: loglikes(law(*params), *bounds)), np.array(start, float)


@np.errstate(all="ignore")
def maximum(by_row, start):
    def cost(params):
        try:
            return np.nan_to_num(-by_row(params).mean(), nan=1e3, posinf=1e3)
        except ValueError:  # no law has these parameters
            return 1e3

    return optimize.minimize(cost, start, method="SLSQP", options={"ftol": 1e-13}).x


def assert_maximum(results, by_row, start, free=slice(None)):
    """Check the estimates, the likelihood, and the errors by the Hessian and by the sandwich."""
    params = np.asarray(results.params)[free]
    best = maximum(by_row, start)
    assert_allclose(params, best, rtol=1e-4, atol=1e-4)
    assert_allclose(results.llf, by_row(best).sum(), rtol=1e-9)

    hessian = numdiff.approx_hess3(params, lambda point: by_row(point).sum(), epsilon=3e-4)
    covariance = np.linalg.inv(-hessian)
    assert_allclose(np.asarray(results.bse)[free], np.sqrt(np.diag(covariance)), rtol=2e-4)
    influences = numdiff.approx_fprime(params, by_row, centered=True) @ covariance
    robust = np.asarray(results.get_robustcov_results("HC0").bse)[free]
    assert_allclose(robust, np.linalg.norm(influences, axis=0), rtol=2e-4)


@pytest.mark.parametrize("case", CASES)
def test_a_general_optimiser_agrees(case):
    assert_maximum(model_of(case).fit(**PLAIN), *likelihood_of(case))


@pytest.mark.parametrize("case", ["nig", "normal", "scale"])
def test_a_general_optimiser_agrees_on_intervals(case):
    response = CASES[case][0]
    table = TABLES[response]
    limits = bounds_of(table.y, table.mark)
    bounds = np.where(table.mark == 0, binned(table.y), limits)
    model = MODELS[response](stats.CensoredData.interval_censored(*bounds))
    by_row, start = likelihood_of(case, bounds)
    assert_maximum(model.fit(**PLAIN), by_row, start)
    assert_allclose(model.loglike(start), by_row(start).sum(), rtol=1e-10)


@pytest.mark.parametrize("case", CASES)
def test_the_models_derivatives_hold_away_from_the_maximum(case):
    model = model_of(case)
    by_row, start = likelihood_of(case)
    point = start + 0.2
    scores = numdiff.approx_fprime(point, by_row, centered=True)
    assert_allclose(model.loglikeobs(point), by_row(point), rtol=1e-9)
    assert_allclose(model.score_obs(point), scores, rtol=1e-5, atol=1e-7)
    assert_allclose(model.score(point), scores.sum(axis=0), rtol=1e-5)
    hessian = numdiff.approx_fprime(point, model.score, centered=True)
    assert_allclose(model.hessian(point), hessian, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize(
    ("case", "name", "value"),
    [
        ("nig", "beta", 0),
        ("nig", "mu", 0.2),
        ("nig", "alpha", 1.5),
        ("nig", "delta", 2.5),
        ("nig regression", "beta", 0),
        ("nig regression", "x", 1),
        ("nig scale and skew", "skew_g", 0),
        ("normal", "mu", 0.5),
        ("normal", "sigma", 2),
        ("tobit", "sigma", 2),
        ("tobit", "Intercept", 0.1),
        ("tobit scale", "scale_x", 0.3),
        ("log scale", "x", 0.3),
        ("log rate", "Intercept", -0.4),
    ],
)
def test_a_general_optimiser_agrees_under_a_restriction(case, name, value):
    results = model_of(case).fit_constrained({name: value}, **PLAIN)
    by_row, start = likelihood_of(case)
    held = results.params.index.get_loc(name)
    free = np.delete(np.arange(start.size), held)
    assert_allclose(results.params[name], value)
    assert_maximum(results, lambda rest: by_row(np.insert(rest, held, value)), start[free], free)


@pytest.mark.parametrize("case", ["normal", "scale", "rate", "log rate"])
def test_every_parameter_may_be_fixed(case):
    model = model_of(case)
    by_row, start = likelihood_of(case)
    point = start + 0.5
    results = model.fit_constrained(dict(zip(model.exog_names, point, strict=True)))
    assert_allclose(results.params, point)
    assert_allclose(results.llf, by_row(point).sum(), rtol=1e-10)
    assert results.bse.isna().all()


@pytest.mark.parametrize("case", ["nig regression", "tobit", "log rate"])
def test_a_restriction_may_relate_coefficients(case):
    results = model_of(case).fit_constrained("Intercept + x = 1", **PLAIN)
    by_row, start = likelihood_of(case)
    assert_maximum(results, lambda rest: by_row([1 - rest[0], *rest]), start[1:], slice(1, None))


@pytest.mark.parametrize("case", CASES)
def test_weights_are_repeated_rows(case):
    table = TABLES[CASES[case][0]]
    weights = np.arange(200) % 4
    weighted = model_of(case, freq_weights=weights).fit(cov_type="HC0")
    repeated = model_of(case, table.loc[table.index.repeat(weights)].reset_index())
    repeated = repeated.fit(cov_type="HC0")
    assert_allclose(weighted.params, repeated.params, rtol=1e-5, atol=1e-7)
    assert_allclose(weighted.bse, repeated.bse, rtol=1e-5)
    assert_allclose([weighted.llf, weighted.bic], [repeated.llf, repeated.bic], rtol=1e-11)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
@pytest.mark.parametrize("case", CASES)
def test_the_unit_changes_nothing(case, unit):
    table = TABLES[CASES[case][0]]
    plain = model_of(case).fit(**PLAIN)
    scaled = model_of(case, table.assign(y=unit * table.y)).fit(**PLAIN)
    assert_allclose(scaled.llf + (table.mark == 0).sum() * np.log(unit), plain.llf, rtol=1e-10)
    assert_allclose(scaled.resid_quantile, plain.resid_quantile, atol=1e-5)
    errors = scaled.get_prediction().se_mean
    assert_allclose(errors / unit, plain.get_prediction().se_mean, rtol=1e-4)


@pytest.mark.parametrize("unit", [1e-150, 1e150])
@pytest.mark.parametrize("response", MODELS)
def test_the_unit_of_intervals_changes_nothing(response, unit):
    lows, highs = binned(TABLES[response][response])
    plain, scaled = (
        MODELS[response](stats.CensoredData.interval_censored(size * lows, size * highs)).fit()
        for size in (1, unit)
    )
    assert_allclose(scaled.llf + (lows == highs).sum() * np.log(unit), plain.llf, rtol=1e-10)
    assert_allclose(scaled.dist.ppf([0.1, 0.9]) / unit, plain.dist.ppf([0.1, 0.9]), rtol=1e-5)


@pytest.mark.parametrize("side", [1, -1])
def test_the_supremum_may_be_an_inverse_gaussian_law(side):
    values, marks = clipped(stats.gamma.ppf(LEVELS, 4), high=6)
    with pytest.warns(ns.BoundaryWarning, match="inverse Gaussian"):
        results = ns.NIGModel(side * values, censored=side * marks).fit(**PLAIN)

    def by_row(params):
        mean, std, skewness = params
        s = skewness / 3
        law = stats.invgauss(s * s, mean - std / s, std / s**3)
        return loglikes(law, *bounds_of(values, marks))

    best = maximum(by_row, [4, 2, 1])
    assert results.boundary == "inverse_gaussian"
    assert_allclose(results.llf, by_row(best).sum(), rtol=1e-9)
    assert_allclose(results.moments.iloc[:3, 0], best * [side, 1, side], rtol=1e-4)
    assert results.moments.std_err.isna().all()
    assert "censored tails may be much heavier" in " ".join(str(results.summary()).split())


def test_the_supremum_may_be_a_normal_law():
    values, marks = clipped(stats.beta.ppf(LEVELS, 3, 3), 0.15, 0.85)
    with pytest.warns(ns.BoundaryWarning, match="normal law"):
        results = ns.NIGModel(values, censored=marks).fit()
    normal = ns.NormalModel(values, censored=marks).fit()
    assert results.boundary == "normal"
    assert_allclose(results.llf, normal.llf, atol=1e-6)
    assert_allclose([results.dist.mean(), results.dist.std()], normal.params, rtol=1e-6)


def endless(side=1, slope=0.0):
    """Return errors of which 40% lie far above the rest, and values cut off just above those."""
    errors = np.where(LEVELS < 0.6, stats.t.ppf(LEVELS / 0.6 * 0.78, 2), 100)
    values, marks = clipped(slope * X + errors, high=1.0)
    return side * values, side * marks


@pytest.mark.parametrize("side", [1, -1])
def test_a_censored_tail_may_have_no_mean(side):
    values, marks = endless(side)
    model = ns.NIGModel(values, censored=marks)
    with pytest.warns(ns.BoundaryWarning, match="without a mean"):
        results = model.fit()

    def by_row(params):
        log_rate, mu, log_delta = params
        a = np.exp(log_rate)
        law = ns.norminvgauss(a, side * a * (1 - 1e-14), mu, np.exp(log_delta))
        return loglikes(law, *bounds_of(values, marks))

    assert results.boundary == "no_mean"
    assert_allclose(results.llf, by_row(maximum(by_row, [-1, 0, 0])).sum(), rtol=1e-6)
    assert_allclose(model.loglike(results.params), results.llf, rtol=1e-7)
    assert_allclose(loglikes(results.dist, *bounds_of(values, marks)).sum(), results.llf, 1e-7)
    assert results.moments.iloc[:, 1].isna().all()
    assert "without a mean" in notes(results)
    with pytest.raises(ValueError, match="needs a law with a mean"):
        results.risk()


@quiet_edge
def test_slopes_hold_where_the_errors_have_no_mean():
    values, marks = endless(slope=0.3)
    model = ns.NIGModel.from_formula("y ~ x", latent().assign(y=values), censored=marks)
    results = model.fit(**PLAIN)

    def by_row(params):
        slope, log_rate, mu, log_delta = params
        a = np.exp(log_rate)
        law = ns.norminvgauss(a, a * (1 - 1e-14), mu + slope * X, np.exp(log_delta))
        return loglikes(law, *bounds_of(values, marks))

    best = maximum(by_row, [0, -1, 0, 0])
    hessian = numdiff.approx_hess3(best, lambda point: by_row(point).sum(), epsilon=1e-3)
    assert results.boundary == "no_mean"
    assert_allclose(results.llf, by_row(best).sum(), rtol=1e-6)
    assert_allclose(results.params["x"], best[0], atol=1e-4)
    assert_allclose(results.bse["x"], np.sqrt(np.linalg.inv(-hessian)[0, 0]), rtol=1e-2)
    assert np.isnan(results.bse["Intercept"])
    with pytest.raises(ValueError, match="needs a law with a mean"):
        model.fit_constrained("x = 0").score_test()


@pytest.mark.parametrize("fixed", [{"alpha": 0.02}, {"delta": 1.0}, {"mu": 0.0}])
def test_a_tail_may_lose_its_mean_under_a_restriction(fixed):
    values, marks = endless()
    with pytest.warns(ns.BoundaryWarning, match="without a mean"):
        results = ns.NIGModel(values, censored=marks).fit_constrained(fixed)

    def by_row(point):
        free = iter(point)
        alpha = fixed["alpha"] if "alpha" in fixed else np.exp(next(free))
        delta = fixed["delta"] if "delta" in fixed else np.exp(next(free))
        mu = fixed["mu"] if "mu" in fixed else next(free)
        law = ns.norminvgauss(alpha * delta, alpha * delta * (1 - 1e-14), mu, delta)
        return loglikes(law, *bounds_of(values, marks))

    assert_allclose(results.llf, by_row(maximum(by_row, [-1, 0])).sum(), rtol=1e-6)


@quiet_edge
@pytest.mark.parametrize("fixed", [{"alpha": 0.02}, {"alpha": 0.07}, {"beta": 0.11}])
def test_a_restricted_regression_without_a_mean_keeps_its_likelihood(fixed):
    values, marks = endless(slope=0.3)
    model = ns.NIGModel.from_formula("y ~ x", latent().assign(y=values), censored=marks)
    results = model.fit_constrained(fixed)
    (rate,) = fixed.values()  # without a mean, alpha is beta

    def by_row(params):
        slope, mu, log_delta = params
        a = rate * np.exp(log_delta)
        law = ns.norminvgauss(a, a * (1 - 1e-14), mu + slope * X, np.exp(log_delta))
        return loglikes(law, *bounds_of(values, marks))

    assert results.boundary == "no_mean"
    assert_allclose(results.llf, by_row(maximum(by_row, [0, 0, 0])).sum(), rtol=1e-6)


@quiet_edge
def test_slopes_keep_their_wider_errors_without_a_mean(rng):
    values, marks = endless(slope=0.3)
    table = latent().assign(y=values, mark=marks).sample(frac=1, random_state=rng)
    model = ns.NIGModel.from_formula("y ~ x", table, censored=table.mark)
    ratios = model.fit(cov_type="blocks").bse / model.fit(**PLAIN).bse
    assert np.isnan(ratios["Intercept"])
    assert 1 <= ratios["x"] < 1.5  # the rows are independent


def test_a_constant_without_an_error_leaves_the_slopes_their_jackknife(rng):
    jacobian = np.vstack([np.full(5, np.nan), rng.normal(size=(2, 5))])
    deviations = rng.normal(size=(30, 3))
    covariance = widening.covariance_of(deviations, jacobian)
    of_slopes = jacobian[1:] @ covariance @ jacobian[1:].T
    assert_allclose(of_slopes, deviations[:, 1:].T @ deviations[:, 1:])


def test_a_bad_price_in_a_regressor_does_not_hold_a_censored_fit(rng):
    values, marks = clipped(X + 0.1 * rng.standard_t(4, X.size), -1.5, 1.5)
    flawed = X.copy()
    flawed[np.flatnonzero(marks == 0)[:3]] = 300
    results = ns.NIGModel(values, np.column_stack([np.ones(X.size), flawed]), censored=marks).fit()
    assert abs(results.params[1] - 1) < 0.02
