"""Regressions on flawed prices and short samples, and fits that ties drive."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.sm_exceptions import EstimationWarning, InvalidTestWarning

import nigstats as ns

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")


def best_of_planes(y, design, planes):
    """Return the best likelihood of fits with the slopes held on these planes, then polished."""

    def cost(slopes):
        return -ns.NIGModel(y - design[:, 1:] @ slopes).fit().llf

    start = min(planes, key=cost)
    return -optimize.minimize(cost, start, method="Nelder-Mead", options={"fatol": 1e-6}).fun


@pytest.mark.parametrize("size", [60, 250, 2000])
@pytest.mark.parametrize("flaw", ["split", "bad print", "two slopes", "event"])
def test_flawed_regressors_reach_the_maximum(prices, rng, size, flaw):
    x, y = ns.returns(prices).to_numpy(copy=True)[3000 : 3000 + size].T
    planes, more = [[1.1], [0.0], [-0.9]], []
    if flaw == "split":
        x[7] -= np.log(10)
    elif flaw == "bad print":
        x[7:9] += np.log(100), -np.log(100)
    elif flaw == "two slopes":
        y -= 2 * x * (rng.random(size) < 0.45)
    else:
        y[7] -= 0.5
        planes, more = [[1.1, -0.5], [1.1, 0.0]], [np.isin(np.arange(size), [7, 30])]
    design = np.column_stack([np.ones(size), x, *more])
    results = ns.NIGModel(y, design).fit()
    assert results.llf > best_of_planes(y, design, np.array(planes)) - 1e-5
    assert_allclose(results.dist.logpdf(results.resid).sum(), results.llf, atol=1e-5)
    if flaw == "bad print":
        assert ns.NIGModel(y, design).fit_constrained({"beta": 0}).params[1] > 0.9


def test_a_fixed_beta_with_one_bad_print(returns):
    y = returns.to_numpy()[4914:4954].copy()
    y[9] = 5.0
    witness = stats.norminvgauss.logpdf(y, 5.0016 * 0.0031, -5 * 0.0031, 0.0014, 0.0031).sum()
    assert ns.NIGModel(y).fit_constrained({"beta": -5.0}).llf >= witness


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


def test_a_short_normal_regression_has_the_errors_of_ols(capm):
    ours, ols = (
        model.from_formula("asset ~ market", capm[:20]).fit() for model in (ns.NormalModel, sm.OLS)
    )
    assert_allclose(ours.conf_int()[:2], ols.conf_int())
    assert_allclose(ours.get_prediction().conf_int(), ols.get_prediction().conf_int())


def test_too_short_to_refit_or_resample(rng):
    results = ns.NIGModel(rng.normal(size=10), sm.add_constant(rng.normal(size=(10, 2)))).fit()
    with pytest.warns(EstimationWarning, match="too short"):
        assert np.isnan(results.bse).all()
    data = sm.datasets.scotland.load_pandas()
    with pytest.raises(ValueError, match="too short to bootstrap"):
        ns.NIGModel(data.endog, sm.add_constant(data.exog)).fit().bootstrap(20, rng=0)


def test_resamples_are_refitted_with_their_own_rows(capm):
    design = sm.add_constant(capm.market.to_numpy())
    y = capm.asset.to_numpy()
    fit = ns.NIGModel(y, design).fit().as_fit()
    rows = np.random.default_rng(1).integers(1000, size=(3, 1000))
    alone = [ns.NIGModel(y[chosen], design[chosen]).fit().params for chosen in rows]
    for each in (fit, fit.for_resamples()):
        assert_allclose(each.refit_rows(rows).params, alone, rtol=1e-4)


def test_a_block_bootstrap_sees_dependence(rng):
    smooth = np.convolve(rng.normal(size=3004), np.ones(5), "valid")
    results = ns.NormalModel(smooth).fit()
    plain, blocks = (results.bootstrap(400, rng=0, block_size=size)[1][0] for size in (1, 60))
    assert_allclose([plain, blocks], np.sqrt([5 / 3000, 25 / 3000]), rtol=0.15)


def stale(values, share):
    return values.mask(np.random.default_rng(0).random(len(values)) < share, 0.0)


@pytest.mark.parametrize("share", [0.3, 0.48])
def test_ties_that_drive_a_fit_are_announced(returns, capm, share):
    data = stale(returns[:2500], share)
    tied = (data == 0).mean()
    with pytest.warns(ns.TiesWarning, match=f"{tied:.0%} of the values.*!= 0") as caught:
        results = ns.NIGModel(data).fit()
    assert [warning.filename for warning in caught] == [__file__]
    assert results.tied_share == tied
    assert "tied" in str(results.summary())
    with pytest.raises(ValueError, match="tied"):
        results.risk()
    with pytest.warns(ns.TiesWarning):
        ns.norminvgauss.fit(data)
    with pytest.warns(ns.TiesWarning):
        ns.NIGModel(stale(capm.asset, share - 0.05), sm.add_constant(capm.market)).fit()

    panel = ns.fit_columns(pd.DataFrame({"stale": data, "clean": returns}))
    assert panel.tied_share.tolist() == [tied, 0]
    assert panel["var"].isna().tolist() == [True, False]
    rolling = ns.RollingNIG(data, 2500).fit()
    assert rolling.tied_share.iloc[-1] == tied
    assert rolling.risk().isna().all(axis=None)


@pytest.mark.parametrize("tick", [0.001, 0.0025, 0.005])
def test_tick_rounding_raises_no_alarm(returns, fitted, tick):
    rounded = ns.NIGModel(tick * (returns / tick).round()).fit()
    assert rounded.tied_share == 0
    assert_allclose(rounded.risk()["es"], fitted.risk()["es"], rtol=0.05)
    ticked = np.round(np.exp(returns.loc["2004":"2007"].cumsum()) / tick * 2)
    assert ns.NIGModel(ns.returns(ticked)).fit().tied_share == 0
