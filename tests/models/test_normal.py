"""The normal model, against OLS and closed forms."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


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


@quiet_edge
@pytest.mark.parametrize("size", [10, 300])
def test_the_normal_model_is_exact(rng, size):
    frame = pd.DataFrame(rng.normal(size=(size, 3)), columns=["y", "x", "z"])
    plain = ns.NormalModel(frame.y).fit()
    assert_allclose(plain.conf_int().loc["mu"], stats.ttest_1samp(frame.y, 0).confidence_interval())
    assert_allclose(plain.pvalues["mu"], stats.ttest_1samp(frame.y, 0).pvalue)
    squares = size * plain.params["sigma"] ** 2
    chi_squares = stats.chi2.ppf([0.975, 0.025], size - 1)
    assert_allclose(plain.conf_int().loc["sigma"], np.sqrt(squares / chi_squares))

    ours, ols = (
        ns.NormalModel.from_formula("y ~ x + z", frame).fit(),
        smf.ols("y ~ x + z", frame).fit(),
    )
    assert_allclose(ours.conf_int()[:3], ols.conf_int())
    assert_allclose(ours.pvalues[:3], ols.pvalues)
    assert_allclose(ours.t_test("x + z = 1").conf_int(), ols.t_test("x + z = 1").conf_int())
    assert_allclose(ours.f_test("x = 0, z = 0").pvalue, ols.f_pvalue)
    intervals = [fit.get_prediction().summary_frame().iloc[:, 2:] for fit in (ours, ols)]
    assert_allclose(*intervals)


@quiet_edge
def test_a_short_normal_regression_has_the_errors_of_ols(capm):
    ours, ols = (
        model.from_formula("asset ~ market", capm[:20]).fit() for model in (ns.NormalModel, sm.OLS)
    )
    assert_allclose(ours.conf_int()[:2], ols.conf_int())
    assert_allclose(ours.get_prediction().conf_int(), ols.get_prediction().conf_int())
