"""The joint law and its model."""

import io

import mpmath
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, special, stats
from statsmodels.tools import numdiff
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns
from nigstats._core import bessel

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
seeds = st.integers(0, 2**31)


def mixture(seed, size):
    """Return ghyp's parameters of a random law."""
    rng = np.random.default_rng(seed)
    factors = rng.normal(size=(size, 2))
    sigma = factors @ factors.T + np.diag(rng.uniform(0.3, 2, size))
    shapes = {
        "alpha_bar": 10 ** rng.uniform(-0.5, 1),
        "gamma": rng.normal(size=size) / size**0.5 / 2,
    }
    return {"mu": rng.normal(size=size) / 30, "sigma": sigma, **shapes}


def law_of(seed, size):
    return ns.multivariate_nig.from_mixture(**mixture(seed, size))


def mixing_grid(x, alpha_bar, mu, sigma, gamma):
    """Return values of W, and the log of their density with x, times the rule's weight."""
    w, deviation = np.exp(np.linspace(-9, 9, 6001)), x - mu
    square, cross, skew = (
        u @ np.linalg.solve(sigma, v)
        for u, v in ((deviation,) * 2, (deviation, gamma), (gamma,) * 2)
    )
    normal = (
        -(
            square / w
            - 2 * cross
            + skew * w
            + len(x) * np.log(2 * np.pi * w)
            + np.linalg.slogdet(sigma)[1]
        )
        / 2
    )
    return w, normal + stats.invgauss.logpdf(w, 1 / alpha_bar, scale=alpha_bar) + np.log(0.003 * w)


@pytest.fixture(scope="module")
def pair(prices):
    return ns.returns(prices)


@pytest.fixture(scope="module")
def joint(pair):
    return ns.MultivariateNIGModel(pair).fit()


@pytest.mark.parametrize("dimension", [1, 2, 3, 20, 501])
@pytest.mark.parametrize("w", [1e-3, 0.3, 1e4])
def test_bessel_against_mpmath(dimension, w):
    def log_b(w):
        return (
            mpmath.log(
                mpmath.besselk(mpmath.mpf(dimension + 1) / 2, 1 / w)
                * mpmath.sqrt(2 / (w * mpmath.pi))
            )
            + 1 / w
        )

    with mpmath.workdps(60):
        step = mpmath.mpf(w) / 10**15
        low, middle, high = (log_b(w + k * step) for k in (-1, 0, 1))
        expected = [
            float(v)
            for v in (middle, (high - low) / (2 * step), (high - 2 * middle + low) / step**2)
        ]
    found = np.ravel(bessel.log_derivatives(np.array([w]), dimension))
    assert (abs(found / expected - 1) < [1e-12, 1e-10, 1e-6]).all()


@pytest.mark.parametrize("size", [1, 2, 5, 50, 500])
def test_the_density_against_quadrature_of_the_mixture(size):
    law, parameters = law_of(0, size), mixture(0, size)
    points = law.rvs(3, 0).reshape(3, size) * [[1], [1], [6]]
    expected = [special.logsumexp(mixing_grid(x, **parameters)[1]) for x in points]
    assert_allclose(law.logpdf(points), expected, rtol=1e-10)
    assert law.pdf(np.full(size, np.inf)) == 0


@given(seeds, st.integers(1, 6))
def test_margins_and_portfolios_are_nig(seed, size):
    law, weights = law_of(seed, size), np.random.default_rng(seed).normal(size=size)
    zeta, mu, gamma, sigma = map(mixture(seed, size).get, ("alpha_bar", "mu", "gamma", "sigma"))

    def expected(weights):
        variance = weights @ sigma @ weights
        beta = weights @ gamma / variance
        alpha, delta = np.sqrt(zeta / variance + beta**2), np.sqrt(zeta * variance)
        return stats.norminvgauss(alpha * delta, beta * delta, weights @ mu, delta)

    x, last = np.array([-3.0, 0.2, 5.0]), expected(np.eye(size)[-1])
    assert_allclose(law.portfolio(weights).pdf(x), expected(weights).pdf(x), rtol=1e-9, atol=1e-300)
    assert_allclose(law.marginal(-1).pdf(x), last.pdf(x), rtol=1e-9)
    assert_allclose([moment[-1] for moment in law.stats("mvsk")], last.stats("mvsk"))
    same = ns.multivariate_nig(mean=law.mean, cov=law.cov, zeta=law.zeta, rho=law.rho)
    assert_allclose(same.logpdf(weights), law.logpdf(weights))
    for measure, total in (
        ("var", law.portfolio(weights).value_at_risk),
        ("es", law.portfolio(weights).expected_shortfall),
    ):
        assert_allclose(law.contributions(weights, 0.99, measure).sum(), total(0.99), rtol=1e-9)


def test_draws_and_contributions_against_simulation(rng):
    parameters, weights = mixture(3, 3), np.array([1.0, -0.5, 2.0])
    law, zeta = ns.multivariate_nig.from_mixture(**parameters), parameters["alpha_bar"]
    w = rng.wald(1, zeta, (10**6, 1))
    by_hand = (
        parameters["mu"]
        + w * parameters["gamma"]
        + np.sqrt(w) * rng.multivariate_normal(np.zeros(3), parameters["sigma"], 10**6)
    )
    for draws in (by_hand, law.rvs(10**6, rng)):
        losses = -(draws * weights)[np.argsort(draws @ weights)]
        total = law.portfolio(weights).expected_shortfall(0.975)
        assert_allclose(law.contributions(weights), losses[:25_000].mean(axis=0), atol=0.01 * total)
        assert_allclose(
            law.contributions(weights, measure="var"),
            losses[20_000:30_000].mean(axis=0),
            atol=0.01 * total,
        )
        assert_allclose(np.cov(draws.T), law.cov, atol=0.01 * law.cov.max())
    assert [law.rvs(size).shape for size in (1, 4, (4, 2))] == [(3,), (4, 3), (4, 2, 3)]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_conditional_moments_against_quadrature(count):
    parameters, x = mixture(1, 5), np.array([-4.0, 1.0, 0.5])[:count]
    zeta, mu, gamma, sigma = map(parameters.get, ("alpha_bar", "mu", "gamma", "sigma"))
    w, logs = mixing_grid(x, zeta, mu[:count], sigma[:count, :count], gamma[:count])
    slopes, posterior = (
        np.linalg.solve(sigma[:count, :count], sigma[:count, count:]),
        special.softmax(logs),
    )
    means = (
        mu[count:]
        + np.outer(w, gamma[count:])
        + (x - mu[:count] - np.outer(w, gamma[:count])) @ slopes
    )
    cov = posterior @ w * (sigma[count:, count:] - sigma[count:, :count] @ slopes) + np.cov(
        means.T, aweights=posterior, ddof=0
    )
    found = law_of(1, 5).conditional(dict(enumerate(x)))
    assert_allclose(found.mean, posterior @ means, rtol=1e-9)
    assert_allclose(found.cov, cov, rtol=1e-9)


@pytest.mark.parametrize(
    "bounds",
    [None, (0, 1), (-0.05, 0.3), (None, 0.25), ([0.4, 0, 0, 0, 0, 0], [0.4, 1, 1, 1, 1, 1])],
    ids=str,
)
def test_least_shortfall_against_a_plain_search(bounds):
    law = law_of(2, 6)

    def shortfall(weights):
        return law.portfolio(weights).expected_shortfall(0.95)

    lower, upper = (
        limit if end is None else end
        for end, limit in zip(bounds or (None, None), (-9, 9), strict=True)
    )
    budget = optimize.LinearConstraint(np.ones(6), 1, 1)
    plain = optimize.minimize(
        shortfall,
        np.full(6, 1 / 6),
        bounds=optimize.Bounds(lower, upper),
        constraints=budget,
        tol=1e-12,
    )
    assert_allclose(law.min_es(0.95, bounds), plain.x, atol=1e-5)


def test_the_edge_of_the_law():
    # One variable is a shifted inverse Gaussian, and the other is normal given it.
    law = ns.multivariate_nig(mean=[1, 0], cov=[0.5, 1], zeta=2, rho=[1, 0])
    w, x = stats.invgauss(0.5, scale=2), np.array([[0.3, 0.1], [2.0, -1.0]])
    assert_allclose(
        law.pdf(x), w.pdf(x[:, 0]) * stats.norm.pdf(x[:, 1], 0, np.sqrt(x[:, 0])), rtol=1e-9
    )
    assert law.pdf([-0.5, 0]) < 1e-300
    assert stats.kstest(law.rvs(3000, 0)[:, 0], w.cdf).pvalue > 0.01
    assert_allclose(law.conditional({0: 3.0}).cov, [[3.0]])
    assert_allclose(
        law.contributions([-1, 0]), [integrate.quad(w.isf, 0, 0.025)[0] / 0.025, 0], rtol=1e-6
    )


def test_recorded_values(pair, joint):
    law, equal = joint.dist, {"nasdaq": 0.5, "sp500": 0.5}
    assert_allclose(joint.llf, 34641.71353668, rtol=0, atol=1e-6)
    assert_allclose(
        joint.params[:5],
        [1.418605932e-4, 2.187457335e-4, -0.1223413015, -0.1463644293, 0.3248970944],
        rtol=1e-6,
    )
    std = np.array([0.01283323798, 0.01644219220])
    assert_allclose(law.cov, np.outer(std, std) * (0.9070575612 ** (1 - np.eye(2))), rtol=1e-6)
    assert_allclose(law.logpdf([[0, 0], [-0.05, -0.06]]), [8.869153086, 2.221759612], rtol=1e-6)
    assert_allclose(law.portfolio(equal).value_at_risk(0.99), 0.04555342551, rtol=1e-6)
    assert_allclose(law.contributions(equal), [0.02068999139, 0.02715555766], rtol=1e-6)
    assert_allclose(law.min_es(), [1.625938, -0.625938], rtol=1e-6)
    assert_allclose(law.portfolio(law.min_es()).expected_shortfall(0.975), 0.04002903128, rtol=1e-6)
    assert law.min_es(bounds=(0, 1)).to_dict() == {"sp500": 1, "nasdaq": 0}
    mean, cov = law.conditional({"sp500": -0.05})
    assert_allclose(
        [mean["nasdaq"], cov.loc["nasdaq", "nasdaq"]], [-0.05941455307, 2.81517013e-4], rtol=1e-6
    )
    assert_allclose(
        [law.logpdf(pair[["nasdaq", "sp500"]]).sum(), joint.aic], [joint.llf, 16 - 2 * joint.llf]
    )

    with pytest.warns(ns.BoundaryWarning):
        edge = ns.MultivariateNIGModel(pair["2003-04-24":"2004-04-20"]).fit()
    assert edge.boundary == "inverse_gaussian"
    assert_allclose([edge.llf, edge.model.loglike(edge.params)], 1807.362133, rtol=0, atol=1e-6)


@pytest.mark.parametrize("symmetric", [False, True])
def test_one_column_is_the_univariate_model(returns, symmetric):
    ours = ns.MultivariateNIGModel(returns).fit(symmetric=symmetric)
    theirs = ns.NIGModel(returns).fit_constrained({"beta": 0} if symmetric else {})
    assert_allclose([ours.llf, ours.aic], [theirs.llf, theirs.aic])
    assert_allclose(ours.dist.pdf(returns), theirs.dist.pdf(returns), rtol=1e-6)


@given(seeds, st.integers(2, 6), st.booleans(), st.floats(-100, 100))
def test_the_fit_is_a_maximum_and_affine_equivariant(seed, size, symmetric, exponent):
    rng, unit = np.random.default_rng(seed), 10**exponent
    values, change = (
        law_of(seed, size).rvs(300, rng),
        np.linalg.qr(rng.normal(size=(size, size))).Q * rng.uniform(0.1, 9, size),
    )
    first, second = (
        ns.MultivariateNIGModel(v).fit(symmetric=symmetric)
        for v in (values, unit * (values @ change + 5))
    )
    assert first.mle_retvals["converged"]
    log_det = np.linalg.slogdet(change)[1] + size * np.log(unit)
    assert_allclose(
        second.dist.logpdf(second.model.endog) + log_det, first.dist.logpdf(values), atol=1e-4
    )
    free = [not (symmetric and name.startswith("rho")) for name in first.model.exog_names]
    assert first.boundary or abs(first.model.score(first.params))[free].max() < 1e-3


def test_the_score_matches_differences(rng):
    model = ns.MultivariateNIGModel(law_of(0, 3).rvs(50, rng))
    params = model.parameters.of(law_of(1, 3)._law)
    assert_allclose(
        model.score_obs(params),
        numdiff.approx_fprime(params, model.loglikeobs, centered=True),
        1e-5,
        1e-7,
    )
    assert_allclose(model.hessian(params), numdiff.approx_hess(params, model.loglike), 1e-3, 1e-3)
    assert model.loglike(-params) == -np.inf


def test_light_tails_end_at_the_normal_law(rng):
    values = rng.uniform(-1, 1, (200, 3))
    values = np.vstack([values, -values])
    results = ns.MultivariateNIGModel(values).fit()
    assert results.boundary == "normal"
    assert_allclose(
        results.llf, stats.multivariate_normal.logpdf(values, cov=np.cov(values.T, ddof=0)).sum()
    )


def test_errors_are_a_block_jackknife_made_on_demand(pair):
    rows = pair[:800]
    results = ns.MultivariateNIGModel(rows).fit(cov_type="jackknife")
    assert "_uncertainty" not in vars(results._results)
    refits = pd.DataFrame(
        ns.MultivariateNIGModel(rows.drop(rows.index[k : k + 100])).fit().params
        for k in range(0, 800, 100)
    )
    refits["zeta"] = results.params["zeta"] * np.log(refits["zeta"])
    assert_allclose(results.cov_params(), 7 * refits.cov(ddof=0), rtol=1e-3)
    assert_allclose(results.bse, np.sqrt(7 * refits.var(ddof=0)), rtol=1e-4)
    name = "rho[sp500]"
    assert_allclose(
        results.conf_int().loc[name],
        stats.t.interval(0.95, 7, results.params[name], results.bse[name]),
    )
    assert_allclose(
        [test(f"{name} = 0").pvalue for test in (results.t_test, results.wald_test)],
        results.pvalues[name],
    )
    rho = results.params[2:4]
    hotelling = rho @ np.linalg.solve(results.cov_params().iloc[2:4, 2:4], rho)
    assert_allclose(results.wald_test(np.eye(8)[2:4]).pvalue, stats.f.sf(hotelling * 6 / 14, 2, 6))


def test_a_function_of_the_parameters(joint):
    variance = "cov[sp500, sp500]"
    std = joint.get_nlfun(lambda p: p[variance] ** 0.5)
    assert_allclose(std.se_vectorized(), joint.bse[variance] / (2 * std.predicted()), rtol=1e-7)


def test_symmetry(joint):
    symmetric = joint.model.fit(symmetric=True)
    assert symmetric.params.filter(like="rho").eq(0).all()
    assert symmetric.bse.isna().sum() == 2
    gain = 2 * (joint.llf - symmetric.llf)
    plain = joint.model.fit(cov_type="nonrobust")
    assert_allclose(plain.compare_lr_test(symmetric), [gain, np.exp(-gain / 2), 2])
    with pytest.raises(ValueError, match="special case"):
        symmetric.compare_lr_test(joint)


@pytest.mark.parametrize("remove_data", [False, True])
def test_a_hundred_assets_stay_readable_and_can_be_saved(remove_data):
    results, stream = (
        ns.MultivariateNIGModel(pd.DataFrame(law_of(0, 100).rvs(900, 0))).fit(),
        io.BytesIO(),
    )
    results.save(stream, remove_data)
    stream.seek(0)
    loaded = sm.load(stream)
    assert loaded.params.equals(results.params)
    assert_allclose(loaded.dist.cov, results.dist.cov)
    assert str(loaded.summary()).count("\n") < 50


def test_the_plot(rng):
    for ax in ns.MultivariateNIGModel(law_of(0, 4).rvs(3000, rng)).fit().plot_diagnostics().axes:
        fitted, seen = ax.lines[1].get_xydata()[150:-150].T
        assert abs(fitted - seen).max() < 0.05 * np.ptp(seen)


def test_real_panels(pair):
    late = pair.assign(late=pair.sp500.shift()[-900:])
    with pytest.raises(ValueError, match=r"900 of the 5030.*'late'.*missing='drop'"):
        ns.MultivariateNIGModel(late)
    with pytest.warns(EstimationWarning, match="900 of the 5030.*'late'") as caught:
        results = ns.MultivariateNIGModel(late, missing="drop").fit()
    assert [warning.filename for warning in caught] == [__file__]
    assert results.days.equals(pair.index[-900:])
    assert "4130 of 5030 rows had gaps" in str(results.summary())
    with pytest.warns(ns.TiesWarning, match="'nasdaq' are tied"):
        ns.MultivariateNIGModel(pair.assign(nasdaq=pair.nasdaq * (np.arange(5030) % 3 > 0)))
    with pytest.warns(ns.TiesWarning, match="identical"):
        ns.MultivariateNIGModel(pair.mul(np.arange(5030) % 7 > 0, axis=0))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r, d: ns.MultivariateNIGModel(r[:4]), "4 rows are too few for 2 columns"),
        (lambda r, d: ns.MultivariateNIGModel(r.assign(cash=0.01)), "'cash' are constant"),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(a=r.sp500**2, b=2 * r.nasdaq)),
            "'nasdaq', 'b' are collinear",
        ),
        (lambda r, d: ns.MultivariateNIGModel(r.mul(np.arange(5030) % 5 > 1, axis=0)), "identical"),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(nasdaq=r.nasdaq * (r.nasdaq > 0.01))),
            "'nasdaq' are mostly tied",
        ),
        (
            lambda r, d: ns.MultivariateNIGModel(r.assign(none=np.nan), missing="drop"),
            "no values in the columns 'none'",
        ),
        (
            lambda r, d: ns.multivariate_nig([0, 0], [[1, 0.9], [0.9, 1]], zeta=1, rho=[0.5, -0.5]),
            "shrink rho",
        ),
        (lambda r, d: ns.multivariate_nig([0, 0], [[1, 2], [2, 1]], zeta=1), "positive definite"),
        (lambda r, d: ns.multivariate_nig([0, 0], [[1, 0], [0.5, 1]], zeta=1), "symmetric"),
        (lambda r, d: ns.multivariate_nig([9, 0], np.eye(2), zeta=1).min_es(), "no minimum"),
        (lambda r, d: d.portfolio({"dow": 1}), "labelled by"),
        (lambda r, d: d.conditional({"dow": 0.1}), "'sp500', 'nasdaq'"),
        (lambda r, d: d.logpdf([0, 0, 0]), "2 variables"),
        (lambda r, d: d.min_es(bounds=(0, 0.4)), "Widen"),
    ],
)
def test_errors_name_the_cause(pair, joint, call, message):
    with pytest.raises(ValueError, match=message):
        call(pair, joint.dist)


def test_the_law_takes_and_returns_what_scipy_s_do():
    cov = stats.Covariance.from_diagonal([1, 2])
    ours, theirs = ns.multivariate_nig(None, cov, zeta=1), stats.multivariate_normal([0, 0], [1, 2])
    assert_allclose(ours.cov, theirs.cov)
    for size in (None, 1, 3, (1, 3), [2, 3], 0):
        assert np.shape(ours.rvs(size)) == np.shape(theirs.rvs(size))
    for shape in ((2,), (1, 2), (3, 2), (1, 3, 2), (4, 3, 2)):
        assert np.shape(ours.pdf(np.zeros(shape))) == np.shape(theirs.pdf(np.zeros(shape)))
    ours.random_state = 3
    assert_allclose(ours.rvs(2), ours.rvs(2, random_state=3))
    unfrozen = type(ns.multivariate_nig)()
    unfrozen.random_state = 3
    assert_allclose(unfrozen.rvs(None, cov, zeta=1, size=2), ours.rvs(2, random_state=3))


def test_a_mask_is_not_read_as_positions():
    law = ns.multivariate_nig({"a": 10, "b": 20, "c": 30}, zeta=1)
    masks = [True, False, True], np.array([1, 0, 1], bool), (law.mean != 20)[["b", "a", "c"]]
    for mask in masks:
        assert law.marginal(mask).mean.to_dict() == {"a": 10, "c": 30}
    for call in (lambda: law.marginal([True, False]), lambda: law.marginal(True)):
        with pytest.raises(ValueError, match="'a', 'b', 'c'"):
            call()


def test_a_pair_of_bounds_for_each_variable_is_not_transposed(joint):
    law = joint.dist
    for pairs in ([(0, 0.2), (0.3, 1)], [(0, 1), (0, 1)], [(0, None), (0, None)]):
        with pytest.raises(ValueError, match="Name the variables"):
            law.min_es(bounds=pairs)
    named = {"sp500": 0, "nasdaq": 0.3}, {"sp500": 0.2, "nasdaq": 1}
    assert_allclose(law.min_es(bounds=named), [0.2, 0.8])
    assert_allclose(law.min_es(bounds=([0, 0], [1, 1])), [1, 0])
