"""Restrictions, tests and intervals, and inference that must refuse."""

from functools import partial

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
PLAIN = {"cov_type": "nonrobust"}


@pytest.mark.parametrize("kind", [ns.NIGModel, ns.NormalModel])
def test_linear_restrictions_are_a_smaller_model(table, kind):
    held = kind.from_formula("y ~ x + z + g", table).fit_constrained("x + z = 1, 2 * g = 0.0002")
    smaller = kind.from_formula("I(y - z - g / 1e4) ~ I(x - z)", table).fit()
    assert_allclose(
        [held.llf, held.aic, held.df_resid, held.df_model],
        [smaller.llf, smaller.aic, smaller.df_resid, 1],
    )
    slope, error = smaller.params.iloc[1], smaller.bse.iloc[1]
    assert_allclose(held.params[["x", "z", "g"]], [slope, 1 - slope, 1e-4], rtol=1e-6)
    assert_allclose(held.bse[["x", "z", "g"]], [error, error, np.nan], rtol=1e-5)
    assert held.fixed_params == ["g"]
    assert np.isnan(held.t_test("x + z = 0").pvalue)
    assert held.model.fit().compare_lr_test(held).df == 2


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


def test_a_score_test_on_the_edge(rng):
    x = sm.add_constant(rng.normal(size=400))
    model = ns.NIGModel(rng.uniform(size=400), x)
    held = model.fit_constrained("x1 = 0")
    assert held.boundary
    assert_allclose(
        held.score_test().statistic, model.fit().compare_lr_test(held).statistic, rtol=0.05
    )


def test_profile_intervals(returns, rng):
    model = ns.NIGModel(returns.loc["2008":"2009"])
    results = model.fit(**PLAIN)
    for name, ends in results.conf_int(0.1, method="profile").iterrows():
        falls = [2 * (results.llf - model.fit_constrained({name: end}).llf) for end in ends]
        assert_allclose(falls, stats.chi2.ppf(0.9, 1), rtol=1e-4)
        assert ends[0] < results.params[name] < ends[1]

    waits = rng.exponential(size=8)
    ends = [
        optimize.brentq(lambda t: 16 * (np.log(t) + 1 / t - 1) - 1.959964**2, *v)
        for v in ((0.01, 1), (1, 99))
    ]
    assert_allclose(
        ns.ExponentialModel(waits).fit().conf_int(method="profile")[0],
        waits.mean() * np.array(ends),
        rtol=1e-5,
    )


@pytest.mark.parametrize(("year", "on_edge"), [("2004", True), ("2003", False)])
def test_profile_intervals_are_open_where_the_edge_lies_inside(returns, year, on_edge):
    results = ns.NIGModel(returns.loc[year]).fit(**PLAIN)
    assert bool(results.boundary) == on_edge
    lower, upper = results.conf_int(0.01, method="profile").loc["alpha"]
    assert upper == np.inf
    assert_allclose(
        2 * (results.llf - results.model.fit_constrained({"alpha": lower}).llf), 6.6349, rtol=1e-4
    )


@pytest.mark.parametrize("unit", [1, 1e-9])
def test_functions_of_the_parameters(returns, edge_sample, unit):
    results = ns.NIGModel(unit * returns).fit()
    ratio, (alpha, beta, *_) = (
        results.get_nlfun(lambda p: abs(p["beta"]) / p["alpha"]),
        results.params,
    )
    slope = np.array([beta / alpha**2, -1 / alpha, 0, 0])
    assert_allclose(
        [ratio.predicted(), ratio.var()],
        [-beta / alpha, slope @ results.cov_params() @ slope],
        rtol=1e-7,
    )
    assert_allclose(
        results.get_nlfun(lambda p: p[["beta", "mu"]]).conf_int(), results.conf_int()[1:3]
    )
    assert np.isnan(
        ns.NIGModel(edge_sample).fit().get_nlfun(lambda p: p["beta"] / p["alpha"]).var()
    )


def test_residuals_and_the_null_model(table):
    results, ols = ns.NormalModel.from_formula("y ~ x", table).fit(), smf.ols("y ~ x", table).fit()
    assert_allclose(results.resid_pearson, ols.resid / np.sqrt(ols.ssr / 600))
    assert_allclose(results.resid_quantile, results.resid_pearson, atol=1e-12)
    assert_allclose(results.pseudo_rsquared(), ols.rsquared)
    assert_allclose(results.pseudo_rsquared("mcf"), 1 - ols.llf / smf.ols("y ~ 1", table).fit().llf)
    assert ns.NormalModel(np.append(np.zeros(2500), 1)).fit().resid_quantile[-1] == pytest.approx(
        50
    )
    nig = ns.NIGModel.from_formula("y ~ x", table, freq_weights=table.w).fit()
    assert_allclose(nig.llnull, ns.NIGModel(table.y, freq_weights=table.w).fit().llf)
    robust = nig.get_robustcov_results("HAC", maxlags=3)
    assert robust.bse.equals(nig.model.fit(cov_type="HAC", cov_kwds={"maxlags": 3}).bse)
    assert nig.cov_type == "sandwich"


def test_a_variance_that_is_not_positive_is_no_zero_error(returns, table):
    with pytest.warns(EstimationWarning, match="no positive variance"):
        results = ns.NIGModel(returns.loc["2007"]).fit(
            cov_type="HAC", cov_kwds={"maxlags": 20, "kernel": "uniform"}
        )
    assert np.isnan(results.bse["alpha"])
    assert np.isnan(results.t_test("alpha = 50").pvalue)
    with pytest.warns(EstimationWarning, match="no positive variance"):
        means = ns.NormalModel.from_formula("y ~ C(g)", table).fit(
            cov_type="cluster", cov_kwds={"groups": table.g}
        )
    assert means.bse[:12].isna().all()


@pytest.mark.parametrize(
    ("full", "restricted", "nested"),
    [
        ({"formula": "y ~ x + z"}, {"formula": "y ~ I(x - z)"}, True),
        ({"formula": "y ~ x + z"}, {"formula": "y ~ x", "hold": "x = 1"}, True),
        (
            {"formula": "y ~ x", "hold": "beta = 0"},
            {"formula": "y ~ x", "kind": ns.NormalModel},
            True,
        ),
        ({"formula": "y ~ x", "scale": "~ z"}, {"formula": "y ~ x", "hold": "beta = 0"}, True),
        ({"formula": "y ~ z + g"}, {"formula": "y ~ x"}, False),
        ({"formula": "y ~ x + z", "hold": "x = 1.6"}, {"formula": "y ~ x", "hold": "x = 1"}, False),
        ({"formula": "y ~ x + z", "hold": "beta = 0"}, {"formula": "y ~ 1"}, False),
        ({"formula": "y ~ x + z", "hold": "alpha = 150"}, {"formula": "y ~ 1"}, False),
        ({"formula": "y ~ x + z + g"}, {"formula": "y ~ 1", "scale": "~ z"}, False),
        ({"formula": "y ~ x", "scale": "~ z + g"}, {"formula": "y ~ 1", "skew": "~ z"}, False),
    ],
)
def test_the_likelihood_ratio_needs_nested_fits(table, full, restricted, nested):
    def fit(formula, kind=ns.NIGModel, hold=None, **more):
        return kind.from_formula(formula, table, **more).fit_constrained(hold or {}, **PLAIN)

    full, restricted = fit(**full), fit(**restricted)
    if nested:
        assert_allclose(full.compare_lr_test(restricted).statistic, 2 * (full.llf - restricted.llf))
    else:
        with pytest.raises(ValueError, match="special case"):
            full.compare_lr_test(restricted)


def test_the_likelihood_ratio_needs_the_same_weights(table):
    full = ns.NIGModel.from_formula("y ~ x", table, freq_weights=table.w).fit()
    backwards = table[::-1]
    assert full.compare_lr_test(ns.NIGModel(backwards.y, freq_weights=backwards.w).fit()).df == 1
    with pytest.raises(ValueError, match="weights"):
        full.compare_lr_test(ns.NIGModel(table.y, freq_weights=backwards.w.to_numpy()).fit())


@pytest.mark.parametrize("kind", [ns.NIGModel, ns.NormalModel])
def test_a_constant_alone_is_the_plain_law(table, kind):
    shifted = table.assign(y=table.y + 0.01)
    plain = kind(shifted.y).fit()
    for results in (
        kind.from_formula("y ~ 1", shifted).fit(),
        kind(shifted.y, 2 * shifted.const).fit(),
    ):
        assert_allclose(results.risk(), plain.risk(), rtol=1e-5)
        assert_allclose(results.dist.ppf([0.01, 0.5]), plain.dist.ppf([0.01, 0.5]), rtol=1e-5)
        assert_allclose(results.moments, plain.moments, rtol=1e-4)


@pytest.mark.parametrize("convention", ["scale", "rate"])
def test_waiting_times_have_exact_intervals(convention):
    results = ns.ExponentialModel([1, 4, 10], convention=convention).fit()
    rates = stats.chi2.ppf([0.025, 0.975], 6) / 30
    assert_allclose(results.conf_int()[0], rates if convention == "rate" else 1 / rates[::-1])
    row = results.get_prediction().summary_frame().iloc[0]
    assert_allclose(row[2:], [*(1 / rates[::-1]), *(5 * stats.f.ppf([0.025, 0.975], 2, 6))])


def test_the_summary_of_a_regression(table, rng):
    size = 3000
    x = rng.normal(size=size)
    errors = ns.norminvgauss.from_shape(mean=0, std=1, zeta=1, rho=-0.5).rvs(size, rng)
    even, uneven = (
        ns.NIGModel(errors * spread, sm.add_constant(x)).fit().summary()
        for spread in (1, np.exp(x / 4))
    )
    assert "no dependence" in " ".join(str(even).split())
    assert "exog_scale" in str(uneven)
    coefficients, law = (
        [[cell.data for cell in row] for row in grid] for grid in uneven.tables[1:3]
    )
    assert [row[0] for row in coefficients[1:]] == ["const", "x1"]
    assert [(row[0], row[4] == "-") for row in law[1:]] == [
        ("alpha", True),
        ("beta", False),
        ("delta", True),
    ]

    sizes = np.log1p(abs(errors - errors.mean()) / abs(errors - errors.mean()).mean())
    held = ns.NormalModel(errors, sm.add_constant(x)).fit_constrained({"x1": 0})
    koenker = (
        size
        * sm.OLS(sizes, sm.add_constant(np.column_stack([x, abs(x - x.mean())]))).fit().rsquared
    )
    assert f"chi2(2) = {koenker:.1f}, p = {stats.chi2.sf(koenker, 2):.3f}" in " ".join(
        str(held.summary()).split()
    )


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ("x = alpha", "one design"),
        ("alpha + beta = 50", "one design"),
        ("x = 1, 2 * x = 3", "contradict"),
        ("x * z = 1", "linear in"),
        ("nothing = 1", "linear in"),
        ("delta = -1", "positive"),
    ],
)
def test_restrictions_that_cannot_be_met(table, constraints, message):
    with pytest.raises(ValueError, match=message):
        ns.NIGModel.from_formula("y ~ x + z", table).fit_constrained(constraints)
