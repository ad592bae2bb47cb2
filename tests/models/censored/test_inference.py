"""Tests, intervals, risk, residuals and reports of censored fits."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from helpers.censoring import binned, clipped, latent, limited
from helpers.fits import ERRORS, PLAIN, notes, quiet_edge
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.tools.sm_exceptions import SpecificationWarning

import nigstats as ns

MODELS = {"nig": ns.NIGModel, "normal": ns.NormalModel, "wait": ns.ExponentialModel}
TABLES = {response: limited(response, size=400) for response in MODELS}
each_model = pytest.mark.parametrize("response", MODELS)


def regression(response, regressors="x", table=None, **options):
    table = TABLES[response] if table is None else table
    return MODELS[response].from_formula(f"y ~ {regressors}", table, censored=table.mark, **options)


def assert_ratio_test(full, special, df, on_edge=False):
    statistic = 2 * (full.llf - special.llf)
    freedoms = [df - 1, df] if on_edge else [df]
    expected = [statistic, stats.chi2.sf(statistic, freedoms).mean(), df]
    assert statistic > 0
    assert_allclose(full.compare_lr_test(special), expected, rtol=1e-6)


def test_tobit_lies_on_the_edge_of_the_censored_nig():
    tobit = regression("normal", table=TABLES["nig"]).fit(**PLAIN)
    assert_ratio_test(regression("nig").fit(**PLAIN), tobit, df=2, on_edge=True)


@pytest.mark.parametrize("is_censored", [False, True])
def test_a_normal_scale_regression_lies_on_the_edge_of_the_nigs(is_censored):
    table = TABLES["nig"]
    if not is_censored:
        table = table.assign(y=table.nig, mark=0)
    nig = regression("nig", table=table, scale="~ g").fit(**PLAIN)
    normal = regression("normal", table=table, scale="~ g").fit(**PLAIN)
    assert_ratio_test(nig, normal, df=2, on_edge=True)
    assert_ratio_test(normal, regression("normal", table=table).fit(**PLAIN), df=1)


@each_model
def test_a_plain_fit_lies_within_a_regression(response):
    table = TABLES[response]
    full = regression(response, "x + z").fit(**PLAIN)
    plain = MODELS[response](table.y, censored=table.mark).fit(**PLAIN)
    assert_ratio_test(full, plain, df=2)
    assert_ratio_test(full, regression(response).fit(**PLAIN), df=1)
    assert_allclose(full.llnull, plain.llf, rtol=1e-10)


@pytest.mark.parametrize("convention", ["scale", "rate"])
def test_either_convention_lies_within_a_regression_of_the_other(convention):
    full = regression("wait", "x + z", convention="rate").fit(**PLAIN)
    for regressors, df in (("1", 2), ("x", 1)):
        special = regression("wait", regressors, convention=convention).fit(**PLAIN)
        assert_ratio_test(full, special, df)


@pytest.mark.filterwarnings("ignore:The censored rows all lie at one end")
def test_fits_with_different_censoring_are_not_compared():
    table = TABLES["nig"]
    full = regression("nig").fit()
    for marks in (0, table.mark.clip(0), -table.mark):
        other = regression("normal", table=table.assign(mark=marks)).fit()
        with pytest.raises(ValueError, match="different data"):
            full.compare_lr_test(other)


@each_model
@pytest.mark.parametrize("cov_type", ["nonrobust", "HC0"])
def test_the_score_test_is_near_the_likelihood_ratio(response, cov_type):
    model = regression(response, "x + z")
    full = model.fit(cov_type=cov_type)
    held = model.fit_constrained({"z": full.params["z"] + 1.5 * full.bse["z"]}, cov_type=cov_type)
    score = held.score_test()
    assert score.df == 1
    assert_allclose(score.statistic, full.compare_lr_test(held).statistic, rtol=0.15)
    at_maximum = model.fit_constrained({"z": full.params["z"]}, cov_type=cov_type)
    assert at_maximum.score_test().statistic < 1e-8


@each_model
def test_a_profile_interval_ends_where_the_ratio_test_rejects(response):
    model = regression(response)
    results = model.fit(**PLAIN)
    intervals = results.conf_int(0.1, method="profile")
    for name in ("x", results.params.index[-1]):
        for end in intervals.loc[name]:
            loss = results.llf - model.fit_constrained({name: end}, **PLAIN).llf
            assert_allclose(2 * loss, stats.chi2.ppf(0.9, 1), rtol=2e-3)


@pytest.mark.parametrize(("convention", "power"), [("scale", 1), ("rate", -1)])
def test_the_profile_interval_of_running_waits_goes_by_the_events(convention, power):
    values, marks = clipped(latent(30).wait, high=1.5)
    model = ns.ExponentialModel(values, censored=marks, convention=convention)
    scales = model.fit(**PLAIN).conf_int(method="profile").to_numpy() ** power
    events = (marks == 0).sum()
    ratios = values.sum() / events / scales
    assert_allclose(2 * events * (ratios - 1 - np.log(ratios)), stats.chi2.ppf(0.95, 1), rtol=2e-3)
    assert ratios.min() < 1 < ratios.max()


@each_model
def test_the_bootstrap_resamples_rows_with_their_marks(response):
    results = regression(response).fit(cov_type="HC0")
    mean, std, replicates = results.bootstrap(100, rng=0)
    assert np.isfinite(replicates[:, :2]).all()
    assert_allclose(mean[:2], results.params[:2], atol=0.4 * results.bse[:2].max())
    assert_allclose(std[:2], results.bse[:2], rtol=0.25)


@pytest.mark.parametrize("response", ["nig", "normal"])
@pytest.mark.parametrize("options", [{}, {"scale": "~ g"}], ids=str)
def test_risk_and_predictions_are_of_the_values_before_censoring(response, options):
    results = regression(response, **options).fit(**PLAIN)
    rows = pd.DataFrame({"x": [-2.0, 0.5], "g": [0, 1]})
    design = np.column_stack([[1, 1], rows.x])
    laws = results.get_distribution(rows)
    assert_allclose(laws.mean(), design @ results.params[:2])

    risk = results.risk(0.99, exog=rows)
    assert_allclose(risk["var"], -laws.ppf(0.01))
    assert_allclose(risk["es"], laws.expected_shortfall(0.99))
    assert (risk["var"] > -results.model.endog.min()).all()
    assert (risk["var_lower"] < risk["var"]).all()
    assert (risk["var"] < risk["var_upper"]).all()

    prediction = results.get_prediction(rows).summary_frame()
    variances = np.diag(design @ results.cov_params().iloc[:2, :2] @ design.T)
    assert_allclose(prediction["mean"], laws.mean())
    assert_allclose(prediction["mean_se"], np.sqrt(variances))
    ends = prediction[["obs_ci_lower", "obs_ci_upper"]].T
    assert_allclose(ends, laws.interval(0.95), atol=0.05)


def test_losses_that_censoring_hides_are_still_risk():
    values, marks = clipped(latent().normal, low=0)
    results = ns.NormalModel(values, censored=marks).fit()
    assert_allclose(results.risk(0.99)["var"], -stats.norm.ppf(0.01, *results.params))


@each_model
def test_quantile_residuals_are_standard_normal(response):
    table = limited(response, size=3000)
    options = {} if response == "wait" else {"scale": "~ g"}
    results = regression(response, table=table, **options).fit(**PLAIN)
    residuals = results.resid_quantile
    at_recorded = stats.norm.ppf(results.get_distribution().cdf(table.y))
    assert stats.kstest(residuals, "norm").pvalue > 0.2
    assert_allclose(residuals.std(), 1, atol=0.03)
    assert_array_equal(np.sign((residuals - at_recorded).round(7)), table.mark)
    assert_array_equal(results.resid_quantile, residuals)


def test_the_quantile_residual_of_an_interval_lies_within_it():
    lows = np.floor(latent(1000).normal)
    results = ns.NormalModel(stats.CensoredData.interval_censored(lows, lows + 1)).fit()
    mu, sigma = results.params
    assert_array_equal(np.floor(mu + sigma * results.resid_quantile), np.sort(lows))
    assert stats.kstest(results.resid_quantile, "norm").pvalue > 0.05


@each_model
def test_plots_show_no_pile_at_the_limits(response):
    results = regression(response, freq_weights=TABLES[response].w).fit(**PLAIN)
    figure = results.plot_qq()
    (axes,) = figure.axes
    drawn = [line.get_xydata() for line in axes.lines]
    drawn += [points.get_offsets() for points in axes.collections]
    theory, sample = max(drawn, key=len).T
    assert "quantile residual" in (axes.get_xlabel() + axes.get_ylabel()).lower()
    assert_allclose(sample[abs(theory) < 2], theory[abs(theory) < 2], atol=0.3)
    assert len(results.plot_diagnostics().axes) == 4


@each_model
def test_tests_of_fit_are_refused_with_the_reason(response):
    with pytest.raises(ValueError, match="limit of every row"):
        regression(response).fit().goodness_of_fit()


def counts_in(results):
    pairs = re.findall(r"(\w+)-censored:\s+(\d+)", str(results.summary()))
    return {kind: int(count) for kind, count in pairs}


@each_model
def test_the_summary_counts_censored_observations(response):
    table = TABLES[response]
    results = regression(response, freq_weights=table.w).fit()
    by_mark = table.groupby("mark").w.sum()
    assert counts_in(results) == {"Left": by_mark[-1], "Right": by_mark[1]}
    assert "without censoring" in notes(results)
    assert not counts_in(MODELS[response](table[response]).fit())


def test_the_summary_counts_intervals():
    data = stats.CensoredData.interval_censored(*binned(latent(30).normal))
    assert counts_in(ns.NormalModel(data).fit()) == {"Interval": 20}


def test_the_summary_tells_a_changing_spread_from_the_effect_of_a_limit():
    table = latent(1000)
    errors = (table.normal - 0.3 - 0.8 * table.x) / np.exp(0.4 * table.g)
    for growth, note in ((0, "shows no dependence"), (0.4, "biases the slopes")):
        table["y"], table["mark"] = clipped(table.x + np.exp(growth * table.x) * errors, low=0)
        assert note in notes(regression("normal", table=table).fit())


@each_model
def test_a_loaded_fit_keeps_its_censoring(response):
    results = regression(response).fit()
    loaded = pickle.loads(pickle.dumps(results))
    assert_array_equal(loaded.model.censored, TABLES[response].mark)
    assert_array_equal(loaded.resid_quantile, results.resid_quantile)
    assert_allclose(loaded.model.fit().params, results.params)
    loaded.remove_data()
    assert loaded.model.censored is None
    assert counts_in(pickle.loads(pickle.dumps(loaded))) == counts_in(results)


@each_model
def test_a_loaded_fit_keeps_its_intervals(response):
    data = stats.CensoredData.interval_censored(*binned(TABLES[response][response]))
    results = MODELS[response](data).fit()
    loaded = pickle.loads(pickle.dumps(results))
    assert_allclose(loaded.model.loglike(loaded.params), results.llf, rtol=1e-10)
    assert str(loaded.summary()) == str(results.summary())
    with pytest.raises(ValueError, match="no order of rows"):
        loaded.get_robustcov_results("HAC", maxlags=2)


@quiet_edge
def test_default_errors_see_no_dependence_in_the_order_of_censored_data(rng):
    values = ERRORS.rvs(1500, rng)
    model = ns.NIGModel(stats.CensoredData.right_censored(np.minimum(values, 1.5), values > 1.5))
    assert_allclose(model.fit().bse, model.fit(**PLAIN).bse, rtol=0.3)


def test_rows_grouped_by_their_marks_are_no_time_series(rng):
    table = latent(600)
    table["y"], table["mark"] = clipped(table.normal, low=0)
    shuffled = table.sample(frac=1, random_state=rng)
    grouped = shuffled.sort_values("mark", kind="stable")
    expected, found = (regression("normal", table=rows).fit() for rows in (shuffled, grouped))
    assert found.cov_type == expected.cov_type != "blocks"
    assert_allclose(found.bse, expected.bse, rtol=1e-6)


def test_a_few_running_waits_at_the_end_leave_the_order_of_time(rng):
    waits = rng.exponential(np.repeat([1, 10, 1, 10], 50))
    assert ns.ExponentialModel(waits, censored=np.arange(200) >= 197).fit().cov_type == "blocks"


@pytest.mark.parametrize("side", [1, -1])
def test_marks_that_point_into_the_data_give_a_warning(side):
    values = side * np.maximum(latent().normal, 0)
    with pytest.warns(SpecificationWarning, match="their marks point to the other"):
        ns.NormalModel(values, censored=side * (values == 0)).fit()
    ns.NormalModel(values, censored=-side * (values == 0)).fit()
