"""The laws that are fitted to the shocks, and the baselines."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def test_pareto_tails_recover_a_power_law(rng):
    truth = stats.genpareto(0.2)
    draws = truth.rvs(100_000, random_state=rng) * rng.choice([-1, 1], 100_000)
    law = ns.forecast(draws, volatility=None, window=None).dist
    assert_allclose([law.lower.shape, law.upper.shape], 0.2, atol=0.04)
    assert_allclose(law.value_at_risk(0.99), truth.isf(0.02), rtol=0.03)
    assert_allclose(
        law.expected_shortfall(0.99), truth.expect(lb=truth.isf(0.02), conditional=True), rtol=0.04
    )


def test_baselines_by_hand(returns):
    moves = returns[returns != 0][:1500]
    backtest, past = (
        ns.backtest(moves, volatility=None, window=300, min_nobs=300),
        moves.shift().rolling(300),
    )
    for model, quantile in (
        ("normal", past.mean() + stats.norm.ppf(0.01) * past.std(ddof=0)),
        ("historical", past.quantile(2 / 299, interpolation="nearest")),
    ):
        assert_allclose(backtest.forecasts_of(model)["var"], -quantile[300:])


@pytest.mark.parametrize("size", [36, 60, 120])
def test_a_short_history_is_breached_as_often_as_it_should_be(rng, size):
    truth = stats.t(5)
    law = ns.forecast(truth.rvs((size, 1000), random_state=rng)).dist
    assert_allclose(np.nanmean(truth.cdf(law.ppf(0.01))), 0.012, atol=0.0025)


def test_a_short_history_s_law_is_widened_about_its_mean(returns):
    data = returns[2400:2450] + 0.003
    fitted = ns.NIGModel(data).fit().dist
    q = [0.01, 0.5, 0.9]
    expected = fitted.mean() + 1.16 * (fitted.ppf(q) - fitted.mean())
    assert_allclose(ns.forecast(data, volatility=None, tails="nig").dist.ppf(q), expected, 1e-5)
    deciles = np.sort(data)[[[4, 5], [44, 45]]].mean(axis=1)
    joints = fitted.mean() + 1.16 * (deciles - fitted.mean())
    forecast = ns.forecast(data, volatility=None)
    assert_allclose(forecast.dist.ppf([0.1, 0.9]), joints, 1e-5)
    assert_allclose(forecast.volatility, 1.16 * fitted.std(), 1e-5)
