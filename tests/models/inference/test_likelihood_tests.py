"""The likelihood-ratio and score tests."""

from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers.fits import ERRORS, PLAIN, quiet_edge
from numpy.testing import assert_allclose
from scipy import integrate, signal, stats

import nigstats as ns


def clustered(size, rng):
    """Draw returns whose log volatility has a persistence of 0.98."""
    log_std = signal.lfilter([0.1], [1, -0.98], rng.normal(size=size + 300))[300:]
    return np.exp(log_std) * rng.standard_t(8, size)


def test_likelihood_ratio_guards(returns, fitted):
    normal = ns.NormalModel(returns[:300]).fit()
    statistic, pvalue, df = ns.NIGModel(returns[:300]).fit().compare_lr_test(normal)
    assert_allclose([pvalue, df], [stats.chi2.sf(statistic, [1, 2]).mean(), 2])
    with pytest.raises(ValueError, match="different data"):
        fitted.compare_lr_test(ns.NormalModel(100 * returns).fit())
    with pytest.raises(ValueError, match="special case"):
        ns.NormalModel(returns).fit().compare_lr_test(fitted)


@quiet_edge
@pytest.mark.parametrize("rows", [slice(500, 1000), slice(300, 400)], ids=["half", "a tenth"])
def test_a_change_of_scale_keeps_its_size_under_clustering(rng, rows):
    design = np.column_stack([np.ones(1000), np.zeros(1000)])
    design[rows, 1] = 1
    pvalues = []
    for _ in range(60):
        model = ns.NIGModel(clustered(1000, rng), exog_scale=design)
        full, held = model.fit(), model.fit_constrained({"scale_x1": 0})
        naive = model.fit(cov_type="nonrobust")
        tests = full.t_test("scale_x1 = 0"), full.compare_lr_test(held), held.score_test()
        pvalues.append([test.pvalue for test in tests] + [naive.pvalues[2]])
    *sizes, naive_size = np.mean(np.array(pvalues) < 0.05, axis=0)
    assert max(sizes) < 0.16
    assert naive_size > 0.4

    model = ns.NIGModel(clustered(1000, rng) * (1 + 7 * design[:, 1]), exog_scale=design)
    assert model.fit().pvalues[2] < 0.05
    assert model.fit_constrained({"scale_x1": 0}).score_test().pvalue < 0.05


@quiet_edge
@pytest.mark.parametrize("options", [{}, {"cov_type": "HAC"}], ids=str)
@pytest.mark.parametrize("held", [{"beta": 0}, {"delta": 0.006}, {"market": 1.05}], ids=str)
def test_the_likelihood_ratio_is_scaled_as_the_errors_are(capm, options, held):
    model = ns.NIGModel.from_formula("asset ~ market", capm)
    full, restricted = model.fit(**options), model.fit_constrained(held)
    (name,) = held
    effect = (full.bse[name] / model.fit(cov_type="nonrobust").bse[name]) ** 2
    statistic = 2 * (full.llf - restricted.llf) / effect
    law = stats.f(1, 7) if full.use_t else stats.chi2(1)
    assert_allclose(full.compare_lr_test(restricted), [statistic, law.sf(statistic), 1])
    ends = full.conf_int(method="profile").loc[name]
    at_ends = [full.compare_lr_test(model.fit_constrained({name: end})).pvalue for end in ends]
    assert_allclose(at_ends, 0.05, rtol=1e-4)


@quiet_edge
@pytest.mark.parametrize("scale", [0.005, 0.02])
def test_a_score_test_takes_the_rows_to_scatter_as_much_as_the_null_says(returns, scale):
    waits = abs(returns.to_numpy()[:4000])
    scores = waits / scale - 1  # their variance is 1 under the null
    design_effect = stats.sem(scores.reshape(8, -1).mean(axis=1)) ** 2 / (scores.var() / 4000)
    expected = 4000 * scores.mean() ** 2 / (design_effect * max(scores.var(), 1))
    held = ns.ExponentialModel(waits).fit_constrained({"scale": scale})
    assert_allclose(held.score_test(), [expected, stats.f.sf(expected, 1, 7), 1])


@quiet_edge
def test_the_score_test_uses_the_expected_information(rng):
    model = ns.NIGModel(ERRORS.rvs(300, rng))
    held = model.fit_constrained("beta = 0", cov_type="nonrobust")

    def outer(x):
        score = ns.NIGModel([x]).score_obs(held.params)[0]
        return np.outer(score, score) * held.dist.pdf(x)

    information = 300 * integrate.quad_vec(outer, -40, 40, epsrel=1e-7)[0]
    slope = model.score(held.params)
    expected = slope @ np.linalg.solve(information, slope)
    assert_allclose(held.score_test().statistic, expected, rtol=1e-4)
    in_moments = ns.NIGModel(model.endog, exog_scale=np.ones(300))
    same = in_moments.fit_constrained("skew_const = 0", cov_type="nonrobust")
    assert_allclose(same.score_test().statistic, expected, rtol=1e-4)

    waits = ns.ExponentialModel([1, 4, 10], convention="rate").fit_constrained("rate = 0.5")
    assert_allclose(waits.score_test().statistic, 3 * (5 * 0.5 - 1) ** 2)


@quiet_edge
def test_restrictions_and_the_score_test_as_in_glm(table):
    hold = partial(ns.NormalModel.from_formula("y ~ x + z", table).fit_constrained, **PLAIN)
    ours = hold("x = 1.6, z = 0")
    glm = smf.glm("y ~ x + z", table).fit_constrained("x = 1.6, z = 0")
    assert_allclose(ours.params[:3], glm.params, atol=1e-12)
    # With sigma known, the statistic is the fall in the sum of squares over sigma squared.
    known = hold("x = 1.6, z = 0, sigma = 0.02")
    fall = (np.sum(known.resid**2) - smf.ols("y ~ x + z", table).fit().ssr) / 0.02**2
    assert_allclose(hold("sigma = 0.02").compare_lr_test(known).statistic, fall)
    # The score test is n times the R-squared of the restricted residuals on all regressors.
    expected = 600 * fall * 0.02**2 / np.sum(known.resid**2)
    assert_allclose(ours.score_test(), [expected, stats.chi2.sf(expected, 2), 2])


@quiet_edge
@pytest.mark.parametrize(
    "options",
    [
        PLAIN,
        {},
        {"cov_type": "HAC"},
        {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(5030) // 20}},
    ],
    ids=["plain", "default", "HAC", "cluster"],
)
def test_score_and_wald_tests_agree_near_the_maximum(returns, options):
    model = ns.NIGModel(returns)
    wald = model.fit(**options).wald_test("beta = -5.75").statistic
    assert_allclose(
        model.fit_constrained("beta = -5.75", **options).score_test().statistic, wald, rtol=0.02
    )


@quiet_edge
def test_a_score_test_on_the_edge(rng):
    x = sm.add_constant(rng.normal(size=400))
    model = ns.NIGModel(rng.uniform(size=400), x)
    held = model.fit_constrained("x1 = 0")
    assert held.boundary
    assert_allclose(
        held.score_test().statistic, model.fit().compare_lr_test(held).statistic, rtol=0.05
    )


@quiet_edge
def test_the_score_test_stays_near_the_likelihood_ratio_where_the_likelihood_is_flat():
    rng = np.random.default_rng(35)
    x, y = rng.standard_normal(250), ns.norminvgauss.rvs(10, 0, size=250, random_state=rng)
    model = ns.NIGModel(y, exog_skew=sm.add_constant(x))
    held = model.fit_constrained("skew_x1 = 0", cov_type="nonrobust")
    assert_allclose(held.score_test().statistic, 2 * (model.fit().llf - held.llf), rtol=0.5)
