"""Profile-likelihood intervals."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import PLAIN, quiet_edge
from numpy.testing import assert_allclose
from scipy import optimize, stats

import nigstats as ns

pytestmark = quiet_edge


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


def test_a_kappa_on_the_edge_gets_its_profile_interval(edge_sample):
    results = ns.NIGModel(edge_sample, exog_scale=np.ones(250)).fit(cov_type="nonrobust")
    assert results.params["kappa"] == 0
    lower, upper = results.conf_int().loc["kappa"]
    at_upper = results.model.fit_constrained({"kappa": upper})
    assert lower == 0
    assert_allclose(2 * (results.llf - at_upper.llf), stats.chi2.ppf(0.95, 1), rtol=1e-4)
    results.remove_data()
    assert results.conf_int().loc["kappa", 1] == upper


def test_a_profile_interval_under_a_large_design_effect(prices):
    returns = ns.returns(prices)
    recent = np.log(returns.sp500.abs().ewm(alpha=0.06).mean().shift().bfill()).rename("recent")
    model = ns.NIGModel(
        returns.nasdaq, sm.add_constant(returns.sp500), exog_scale=sm.add_constant(recent)
    )
    results = model.fit()
    assert results.bse["scale_const"] > 10 * model.fit(cov_type="nonrobust").bse["scale_const"]
    ends = results.conf_int(method="profile").loc["scale_const"]
    held = [model.fit_constrained({"scale_const": end}) for end in ends]
    assert_allclose([results.compare_lr_test(fit).pvalue for fit in held], 0.05, rtol=1e-4)
