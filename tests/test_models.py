"""The models and their results, against R, OLS and statsmodels' expectations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.iolib.summary2 import summary_col
from statsmodels.tools import numdiff
from statsmodels.tools.sm_exceptions import ConvergenceWarning

import nigstats as ns

MODELS = [ns.NIGModel, ns.NormalModel, ns.ExponentialModel]
# ghyp 1.6.5; the errors are from a separate Newton solver.
R_PARAMS = [53.731252, -5.793197, 0.00097611658, 0.00769252493]
R_ERRORS = [3.19482, 1.69346, 1.70034e-4, 2.52440e-4]
R_SANDWICH = [3.33214, 1.70266, 1.66227e-4, 2.68603e-4]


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


@pytest.mark.parametrize("unit", [1e-100, 1e-5, 1e40])
@pytest.mark.parametrize("cov_type", [None, "nonrobust"])
def test_errors_and_tests_in_any_units(returns, unit, cov_type):
    fitted = ns.NIGModel(returns).fit(cov_type=cov_type)
    scaled = ns.NIGModel(returns * unit).fit(cov_type=cov_type)
    assert_allclose(scaled.bse * [unit, unit, 1 / unit, 1 / unit], fitted.bse, rtol=1e-8)
    joint = [results.wald_test("beta = 0, mu = 0").statistic for results in (scaled, fitted)]
    assert_allclose(*joint, rtol=1e-8)


@pytest.mark.parametrize(
    "fixed",
    [
        {},
        {"beta": -3},
        {"alpha": 150},
        {"delta": 0.005},
        {"market": 1, "beta": 0},
        {"Intercept": 0},
    ],
    ids=str,
)
def test_covariances_come_from_the_free_block(capm, fixed):
    model = ns.NIGModel.from_formula("asset ~ market", capm)
    results = model.fit_constrained(fixed, cov_type="nonrobust")
    free = ~results.params.index.isin(fixed)
    bread = np.linalg.inv(-model.hessian(results.params)[np.ix_(free, free)])
    scores = model.score_obs(results.params)[:, free]
    assert abs(scores.sum(axis=0) * results.bse[free]).max() < 1e-4
    assert_allclose(results.bse[free] ** 2, bread.diagonal(), rtol=1e-5)
    robust = model.fit_constrained(fixed, cov_type="HC0").bse[free]
    assert_allclose(robust**2, (bread @ scores.T @ scores @ bread).diagonal(), rtol=1e-5)


def test_errors_whose_squares_overflow(returns):
    fitted = ns.NIGModel(returns).fit()
    assert_allclose(ns.NIGModel(returns * 1e200).fit().bse / fitted.bse, [1e-200] * 2 + [1e200] * 2)


def test_moment_errors_follow_the_delta_method(fitted):
    def moments(relative):
        law = ns.norminvgauss.from_classical(**(fitted.params * relative))
        return np.array([law.mean(), law.std(), *law.stats("sk")])

    jacobian = numdiff.approx_fprime(np.ones(4), moments, centered=True) / fitted.params.to_numpy()
    errors = np.sqrt((jacobian @ fitted.cov_params().to_numpy() @ jacobian.T).diagonal())
    assert_allclose(fitted.moments, np.column_stack([moments(1), errors]), rtol=1e-6)


@given(st.integers(0, 2**31), st.sampled_from(range(6)))
def test_analytic_derivatives_match_numerical_ones(seed, which):
    rng = np.random.default_rng(seed)
    y, x, weights = rng.exponential(size=30), rng.normal(size=(30, 2)), rng.integers(3, size=30)
    model = [
        ns.NIGModel(y, freq_weights=weights),
        ns.NIGModel(y, x),
        ns.NormalModel(y),
        ns.NormalModel(y, x, freq_weights=weights),
        ns.ExponentialModel(y, freq_weights=weights),
        ns.ExponentialModel(y, convention="rate"),
    ][which]
    params = rng.uniform(0.5, 1, model.nparams) + [name == "alpha" for name in model.exog_names]
    for exact, function in ((model.score_obs, model.loglikeobs), (model.hessian, model.score)):
        numerical = numdiff.approx_fprime(params, function, centered=True)
        assert_allclose(exact(params), numerical.reshape(-1, params.size), rtol=1e-5, atol=1e-6)


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
@given(st.integers(0, 2**31), st.sampled_from(MODELS), st.sampled_from(["HC1", "HAC", "cluster"]))
def test_weights_equal_repeated_rows(seed, model, cov_type):
    rng = np.random.default_rng(seed)
    y, weights = np.exp(rng.standard_t(5, 120) / 4), rng.integers(4, size=120)
    x = sm.add_constant(rng.normal(size=120)) if seed % 2 and model is not MODELS[2] else None
    rows = np.arange(120).repeat(weights)

    def fit(rows, **options):
        groups = {"groups": rows // 10} if cov_type == "cluster" else None
        data = y[rows], None if x is None else x[rows]
        return model(*data, **options).fit(cov_type=cov_type, cov_kwds=groups)

    weighted, repeated = fit(np.arange(120), freq_weights=weights), fit(rows)
    assert_allclose(weighted.bic, repeated.bic, atol=1e-5)
    assert_allclose(weighted.moments, repeated.moments, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize(
    "options",
    [
        {"cov_type": "HC0"},
        {"cov_type": "HAC", "cov_kwds": {"maxlags": 7}},
        {"cov_type": "HAC", "cov_kwds": {"maxlags": 3, "kernel": "uniform"}},
        {"cov_type": "cluster", "cov_kwds": {"groups": np.arange(1000) // 50}},
        {"cov_type": "HC1"},
    ],
    ids=lambda options: options["cov_type"],
)
def test_normal_regression_is_ols(capm, options):
    ols = sm.OLS.from_formula("asset ~ market", capm).fit(**options)
    ours = ns.NormalModel.from_formula("asset ~ market", capm).fit(**options)
    # Small-sample corrections count sigma too.
    correction = np.sqrt(998 / 997) if options["cov_type"] in ("HC1", "cluster") else 1
    assert_allclose(ours.params[:2], ols.params, rtol=1e-10)
    assert_allclose(ours.bse[:2], ols.bse * correction, rtol=1e-9)
    assert_allclose([ours.llf, ours.aic, ours.df_model], [ols.llf, ols.aic + 2, ols.df_model])
    pd.testing.assert_series_equal(ours.resid, ols.resid)


def test_closed_forms(rng):
    waits = rng.exponential(5, 400)
    mean, std = waits.mean(), waits.std()
    normal = ns.NormalModel(waits).fit(cov_type="nonrobust")
    assert_allclose([*normal.params, *normal.bse], [mean, std, std / 20, std / np.sqrt(800)])
    known_mean = ns.NormalModel(waits).fit_constrained({"mu": 0})
    assert_allclose(known_mean.params, [0, np.sqrt(np.mean(waits**2))])
    assert_allclose(
        ns.NormalModel(waits).fit_constrained({"sigma": 2}, cov_type="nonrobust").bse, [0.1, np.nan]
    )
    for convention, value in (("scale", mean), ("rate", 1 / mean)):
        results = ns.ExponentialModel(waits, convention=convention).fit()
        assert_allclose([*results.params, *results.bse], [value, value / 20])
        assert_allclose(results.llf, stats.expon.logpdf(waits, scale=mean).sum())
        assert f"\n{convention} " in str(results.summary())
    given_law = ns.ExponentialModel(waits).fit_constrained({"scale": 5})
    assert_allclose(given_law.aic, -2 * stats.expon.logpdf(waits, scale=5).sum())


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


@pytest.mark.parametrize("method", ["em", "random-search", "bfgs", "nm", "lbfgs", "powell", "ncg"])
def test_other_methods_reach_the_maximum(capm, method):
    for model in (ns.NIGModel(capm.asset), ns.NIGModel.from_formula("asset ~ market", capm)):
        best, other = model.fit(), model.fit(method=method, rng=0, maxiter=2000)
        assert other.mle_retvals["converged"]
        assert abs((other.params - best.params) / best.bse).max() < 0.01
        assert_allclose(other.bse, best.bse)


def test_estimates_short_of_the_maximum_say_so(returns, fitted):
    model = ns.NIGModel(returns)
    moments = model.fit(method="moments")
    sample = [returns.mean(), returns.std(ddof=0), stats.skew(returns), stats.kurtosis(returns)]
    assert_allclose(moments.moments["estimate"], sample)
    searched = model.fit(moments.params, "random-search", 30, rng=1)
    assert_allclose(model.fit(method="random-search", maxiter=30, rng=1).params, searched.params)
    assert moments.llf < searched.llf < fitted.llf
    assert_allclose(model.fit(searched.params[::-1]).params, fitted.params, rtol=1e-6)
    with pytest.warns(ConvergenceWarning, match="below the maximum"):
        stopped = model.fit(method="em", maxiter=1)
    with pytest.warns(ConvergenceWarning, match="did not reach"):
        hurried = ns.NIGModel(np.append(returns[:99], 1e4)).fit(maxiter=1)
    for results in (moments, searched, stopped, hurried):
        assert np.isnan(results.bse).all()
        assert not results.mle_retvals["converged"]
    assert "below the maximum" in " ".join(str(moments.summary()).split())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["newton", "em", "random-search", "bfgs"])
def test_edge_estimates_serve_as_starts(edge_sample, method):
    best = ns.NIGModel(edge_sample).fit()
    assert ns.NIGModel(edge_sample).fit(best.params, method, rng=0).llf > best.llf - 1e-5


def test_likelihood_ratio_guards(returns, fitted):
    normal = ns.NormalModel(returns[:300]).fit()
    statistic, pvalue, df = ns.NIGModel(returns[:300]).fit().compare_lr_test(normal)
    assert_allclose([pvalue, df], [stats.chi2.sf(statistic, [1, 2]).mean(), 2])
    with pytest.raises(ValueError, match="different data"):
        fitted.compare_lr_test(ns.NormalModel(100 * returns).fit())
    with pytest.raises(ValueError, match="special case"):
        ns.NormalModel(returns).fit().compare_lr_test(fitted)


def test_bootstrap(returns, fitted):
    mean, std, replicates = fitted.bootstrap(200, rng=0)
    assert replicates.shape == (200, 4)
    assert_allclose(std, R_SANDWICH, rtol=0.15)
    assert abs((mean - fitted.params) / fitted.bse).max() < 0.3
    with pytest.warns(ns.BoundaryWarning, match="percentiles"):
        assert np.isnan(ns.NIGModel(returns[-60:]).fit().bootstrap(50, rng=0)[1]).all()


def test_missing_and_masked_rows(capm):
    holed = capm.copy()
    holed.iloc[3, 0] = holed.iloc[8, 1] = np.nan
    clean, groups = holed.dropna(), pd.Series(holed.index.month, holed.index)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    expected = ns.NIGModel(clean.asset, clean.market).fit(**options)
    masked = np.ma.masked_invalid(holed.to_numpy())
    for model in (
        ns.NIGModel(holed.asset, holed.market, missing="drop"),
        ns.NIGModel(holed.asset.astype("Float64"), holed.market.astype("Float64"), missing="drop"),
        ns.NIGModel(masked[:, 0], masked[:, 1]),
        ns.NIGModel.from_formula("asset ~ market - 1", holed, freq_weights=np.ones(1000)),
    ):
        assert_allclose(model.fit(**options).bse, expected.bse)
    with pytest.raises(ValueError, match="missing='drop'"):
        ns.NIGModel(holed.asset)


def test_the_callers_data_stay_their_own(capm):
    y, x = capm.asset.to_numpy(copy=True), capm[["market"]].copy()
    results = ns.NIGModel(y, x).fit()
    residuals = results.resid.copy()
    y[:] = 0
    assert list(x.columns) == ["market"]
    assert_allclose(results.resid, residuals)


def test_summaries(returns, fitted, capm):
    text = str(fitted.summary())
    assert all(part in text for part in ("0.0002524", "nonrobust", "15747.532"))
    assert "(3.1948)" in str(summary_col([fitted, ns.NormalModel(returns).fit()]))
    odd = ns.NormalModel(capm.asset.rename("<b>"), capm.market.rename("a,<i>")).fit().summary()
    assert "<b>" in odd.as_text()
    assert "<b>" not in odd.as_html()
    assert "a,&lt;i&gt;" in odd.as_html()
    assert '\n"a,<i>"' in odd.as_csv()
    assert "tabular" in odd.as_latex()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y, x: ns.NIGModel(y, np.column_stack([x, 2 * x])), "collinear: 'x2'"),
        (lambda y, x: ns.NIGModel(y, x.rename("beta")), "'beta' is used twice"),
        (lambda y, x: ns.NIGModel(x, x).fit(), "exact function"),
        (lambda y, x: ns.NormalModel(0 * y + 0.1).fit(), "constant"),
        (lambda y, x: ns.NIGModel(y, freq_weights=abs(x)), "whole numbers"),
        (lambda y, x: ns.NIGModel(y, freq_weights=(0 * x + 1)[::-1]), "different indices"),
        (lambda y, x: ns.NIGModel(y, weights=x), "unknown keywords"),
        (lambda y, x: ns.NIGModel(y).fit(covtype="HC0"), "unknown keywords"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="HC3"), "cov_type must be"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="HAC", cov_kwds={"lags": 3}), "maxlags"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="cluster"), "groups"),
        (lambda y, x: ns.NIGModel(y).fit(method="EM"), "method must be"),
        (lambda y, x: ns.NIGModel(y).fit([1, 2, 0, 1]), "below alpha"),
        (lambda y, x: ns.NIGModel(y, x).fit(method="em"), "constant in exog"),
        (lambda y, x: ns.NIGModel(np.arange(30)).fit(method="moments"), "No NIG law"),
        (lambda y, x: ns.NIGModel(y).fit_constrained({"b": 0}), "'beta'"),
        (lambda y, x: ns.ExponentialModel(y), "negative"),
        (lambda y, x: ns.ExponentialModel(abs(y), x), "no regressors"),
    ],
)
def test_errors_name_the_cause(capm, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(capm.asset, capm.market)
