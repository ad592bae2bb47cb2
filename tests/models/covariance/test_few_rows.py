"""Errors of coefficients that rest on few rows."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, notes, quiet_edge
from numpy.testing import assert_allclose
from scipy import linalg, stats
from statsmodels.tools.sm_exceptions import EstimationWarning, InvalidTestWarning

import nigstats as ns

pytestmark = quiet_edge


def test_short_regressions_keep_their_size(rng):
    rejected, widths = [], []
    for _ in range(120):
        y, design = rng.standard_t(4, 30), sm.add_constant(rng.normal(size=(30, 3)))
        results = ns.NIGModel(y, design).fit()
        rejected.append(
            [
                fit.pvalues[1:4] < 0.05
                for fit in (results, results.get_robustcov_results("nonrobust"))
            ]
        )
        widths.append(results.bse[1:4] / sm.OLS(y, design).fit().bse[1:])
    default, hessian = np.mean(rejected, axis=(0, 2))
    assert 0.01 < default < 0.08 < 0.12 < hessian
    assert 0.9 < np.median(widths) < 1.5
    assert "jackknife" in str(results.summary())


def test_the_short_errors_are_the_larger_of_two(capm):
    days = capm.iloc[:39]
    model = ns.NIGModel(days.asset, days.market)
    left_out = [
        ns.NIGModel(rest.asset, rest.market).fit().params["market"]
        for day in days.index
        for rest in [days.drop(day)]
    ]
    results = model.fit()
    jackknife = np.sqrt(38 * np.var(left_out) + (np.mean(left_out) - results.params["market"]) ** 2)
    assert jackknife > model.fit(cov_type="nonrobust").bse["market"]
    assert_allclose(results.bse["market"], jackknife, rtol=1e-4)
    assert_allclose(results.pvalues["market"], 2 * stats.t.sf(results.tvalues["market"], 35))
    with pytest.warns(InvalidTestWarning, match="short"):
        ns.NIGModel(days.asset[:19], days.market[:19]).fit_constrained({"market": 1}).score_test()


def test_too_short_to_refit_or_resample(rng):
    results = ns.NIGModel(rng.normal(size=10), sm.add_constant(rng.normal(size=(10, 2)))).fit()
    with pytest.warns(EstimationWarning, match="too short"):
        assert np.isnan(results.bse).all()
    data = sm.datasets.scotland.load_pandas()
    with pytest.raises(ValueError, match="too short to bootstrap"):
        ns.NIGModel(data.endog, sm.add_constant(data.exog)).fit().bootstrap(20, rng=0)


def test_an_events_dummy_is_as_uncertain_as_one_error(rng):
    design = np.column_stack([np.ones(1000), np.arange(1000) == 7])
    results = ns.NIGModel(ERRORS.rvs(1000, rng), design).fit()
    assert results.cov_type == "leverage"
    assert "rests on a few rows" in notes(results)
    assert_allclose(1.96 * results.bse[1], np.quantile(abs(results.resid), 0.95), rtol=0.01)
    plain = results.model.fit(cov_type="nonrobust")
    held = results.model.fit_constrained({"x1": 0})
    ratios = [fit.compare_lr_test(held).statistic for fit in (plain, results)]
    assert_allclose(ratios[0] / ratios[1], 2, rtol=0.02)


def test_a_short_regression_gets_the_larger_of_two_errors_in_each_direction(rng):
    x = sm.add_constant(rng.uniform(-1, 1, 60))
    y = x @ [1, 2] + rng.standard_t(4, 60)
    model = ns.NIGModel(y, x)
    results = model.fit(cov_type="small-sample")
    hessian = model.fit(cov_type="nonrobust").cov_params()[:2, :2]
    refits = np.array(
        [ns.NIGModel(np.delete(y, k), np.delete(x, k, 0)).fit().params[:2] for k in range(60)]
    )
    offset = results.params[:2] - refits.mean(axis=0)
    jackknife = 59 * np.cov(refits.T, ddof=0) + np.outer(offset, offset)

    ratios, axes = linalg.eigh(jackknife, hessian)
    assert ratios[0] < 0.99 < 1.01 < ratios[1]
    root = hessian @ axes
    assert_allclose(results.cov_params()[:2, :2], root * np.maximum(ratios, 1) @ root.T, rtol=1e-4)
