"""The NIG model and its regression, inside the domain and on its edge."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import R_ERRORS, R_PARAMS, R_SANDWICH, quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns


def test_sp500_as_in_r(returns, fitted):
    assert list(fitted.params.index) == list(fitted.bse.index) == ["alpha", "beta", "mu", "delta"]
    assert_allclose(fitted.params, R_PARAMS, rtol=1e-6)
    assert_allclose(fitted.bse, R_ERRORS, rtol=1e-5)
    assert_allclose(fitted.llf, 15747.531616, rtol=0, atol=1e-6)
    assert_allclose(fitted.aic, 8 - 2 * fitted.llf)
    assert_allclose(fitted.bic, 4 * np.log(5030) - 2 * fitted.llf)
    assert_allclose(list(vars(fitted.dist.classical).values()), fitted.params, rtol=1e-13)
    assert_allclose(ns.NIGModel(returns).fit(cov_type="HC0").bse, R_SANDWICH, rtol=1e-5)
    assert_allclose(fitted.bsejhj, R_SANDWICH, rtol=1e-5)


def test_symmetry_test_as_in_r(returns, fitted):
    symmetric = ns.NIGModel(returns).fit_constrained({"beta": 0})
    assert_allclose(symmetric.params, [52.77082, 0, 0.000560837, 0.00767595], rtol=1e-6)
    assert_allclose(fitted.compare_lr_test(symmetric), [12.098275, 0.00050468, 1], rtol=1e-5)
    assert_allclose(symmetric.aic, 6 - 2 * 15741.482478)
    assert symmetric.fixed_params == ["beta"]
    assert symmetric.bse.isna().tolist() == [False, True, False, False]
    assert np.isfinite(symmetric.t_test("mu = 0").pvalue)
    assert np.isnan(symmetric.t_test("beta = 1").pvalue)
    assert "Fixed, not estimated: beta" in str(symmetric.summary())


def test_regression_has_mean_zero_errors_and_predicts(capm):
    results = ns.NIGModel.from_formula("asset ~ market", capm).fit()
    assert list(results.params.index) == ["Intercept", "market", "alpha", "beta", "delta"]
    assert abs(results.dist.mean()) < 1e-15
    assert abs(results.resid.mean()) < 1e-15
    assert_allclose(results.dist.logpdf(results.resid).sum(), results.llf)
    pd.testing.assert_series_equal(results.predict(capm), results.fittedvalues)

    frame = results.get_prediction(capm).summary_frame(alpha=0.1)
    assert frame.index.equals(capm.index)
    assert_allclose(frame["mean_se"].iloc[0], results.t_test([1, capm.market.iloc[0], 0, 0, 0]).sd)
    assert 0.88 < capm.asset.between(frame.obs_ci_lower, frame.obs_ci_upper).mean() < 0.92

    design = sm.add_constant(capm[["market"]])
    from_frame = ns.NIGModel(capm.asset, design).fit()
    assert_allclose(from_frame.params, results.params)
    assert_allclose(from_frame.predict(design[["market", "const"]]), results.fittedvalues)
    assert_allclose(ns.NIGModel(list(capm.asset), design.to_numpy()).fit().params, results.params)


def test_regression_without_a_constant_or_in_awkward_units(capm):
    bare = ns.NIGModel(capm.asset, capm.market).fit()
    same = ns.NIGModel.from_formula("asset ~ market", capm).fit_constrained({"Intercept": 0})
    assert_allclose([bare.llf, bare.aic], [same.llf, 8 - 2 * same.llf])
    shifted = ns.NIGModel.from_formula("asset ~ I(1e9 * market + 1e11)", capm).fit()
    assert_allclose(shifted.llf, ns.NIGModel.from_formula("asset ~ market", capm).fit().llf)


@quiet_edge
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


def test_the_edge(edge_sample):
    with pytest.warns(ns.BoundaryWarning) as caught:
        results = ns.NIGModel(edge_sample).fit()
    assert [warning.filename for warning in caught] == [__file__]
    assert results.boundary == "inverse_gaussian"
    assert np.isfinite(results.params).all()
    assert results.bse.isna().all()
    assert np.isnan(results.t_test("beta = 0").pvalue)
    mean, std, skew, _ = results.moments.itertuples(index=False)
    assert_allclose(mean, [edge_sample.mean(), std.estimate / np.sqrt(250)], rtol=1e-6)
    assert_allclose(std.std_err, std.estimate / np.sqrt(500), rtol=0.05)
    assert np.isnan(skew.std_err)
    assert "edge" in str(results.summary())
    rebuilt = ns.norminvgauss.from_classical(**results.params)
    assert_allclose(rebuilt.logpdf(edge_sample).sum(), results.llf, atol=1e-6, rtol=0)


@pytest.mark.parametrize("fixed", [{}, {"beta": 0}, {"mu": 0}], ids=str)
def test_the_normal_edge(fixed):
    data = np.linspace(-1, 1, 41)
    with pytest.warns(ns.BoundaryWarning, match="normal law"):
        results = ns.NIGModel(data).fit_constrained(fixed)
    assert results.boundary == "normal"
    normal = ns.NormalModel(data).fit()
    assert_allclose(results.llf, normal.llf, atol=1e-5)
    assert_allclose(results.moments.iloc[1], normal.moments.iloc[1], rtol=1e-4)


def test_coefficients_keep_their_errors_on_the_edge(rng):
    x = sm.add_constant(rng.normal(size=200))
    y = x @ [1, 2] + rng.uniform(size=200)
    with pytest.warns(ns.BoundaryWarning):
        results = ns.NIGModel(y, x).fit()
    assert_allclose(results.bse[:2], sm.OLS(y, x).fit().bse, rtol=0.1)
    assert results.wald_test("const = 0, x1 = 0").pvalue < 1e-9
