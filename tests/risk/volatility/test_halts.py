"""Halts in trading, and bad prices."""

import numpy as np
import pytest
from helpers.forecasts import VOLATILITIES
from numpy.testing import assert_allclose

import nigstats as ns


@pytest.mark.parametrize("volatility", VOLATILITIES)
def test_dirty_prices(returns, volatility):
    clean = returns.to_numpy()[:1500]
    expected = ns.forecast(clean, volatility=volatility).risk()
    halted = np.insert(clean, [900] * 200 + [1500] * 30, 0.0)
    assert ns.forecast(halted, volatility=volatility).risk().equals(expected)
    for flaw in ([-np.log(2), 0], [np.log(100), -np.log(100)]):
        dirty = clean.copy()
        dirty[1200:1202] += flaw
        ratios = ns.forecast(dirty, volatility=volatility).risk() / expected
        assert ratios["var"].between(0.9, 1.35).all()
        assert ratios["es"].between(0.9, 1.45).all()


HALTED_VALUES = {
    "one rate": np.full(60, -8e-5),
    "a rate that steps": np.repeat([-8e-5, -1.6e-4, -1.2e-4], 20),
    "a rate that creeps": np.linspace(-8e-5, -9e-5, 60),
}


@pytest.mark.parametrize("volatility", ["blend", "ewma", None])
@pytest.mark.parametrize("halt", HALTED_VALUES.values(), ids=HALTED_VALUES)
def test_a_halt_in_excess_returns(returns, volatility, halt):
    before, after = np.split(returns.to_numpy()[:700] - 8e-5, [600])
    expected = ns.forecast(before, volatility=volatility).risk(0.99, [1, 10])
    during = ns.forecast(np.append(before, halt), volatility=volatility).risk(0.99, [1, 10])
    assert_allclose(during, expected, rtol=1e-9)
    options = {"volatility": volatility, "min_nobs": 600, "step": 200}
    halted = ns.backtest(np.hstack([before, halt, after]), **options).forecasts["var"].to_numpy()
    clean = ns.backtest(np.hstack([before, after]), **options).forecasts["var"].to_numpy()
    assert_allclose(halted[3:61], clean[0])
    assert_allclose(halted[65:], clean[5:], rtol=0.06)


def test_a_halt_is_known_from_earlier_days_alone(returns):
    data = np.append(returns[:300], np.full(6, -8e-5))
    backtest = ns.backtest(data, min_nobs=299, step=1).forecasts
    for day in range(299, 306):
        assert_allclose(backtest.loc[day], ns.forecast(data[:day]).risk(0.99).iloc[0], rtol=1e-7)


def test_what_is_and_is_not_a_halt(returns):
    data = returns.to_numpy()[:400]
    expected = ns.forecast(data).volatility
    assert_allclose(ns.forecast(np.append([-8e-5] * 300, data)).volatility, expected, rtol=0.02)
    delisted = np.append(data, np.repeat([-8e-5, -2e-4], 2000))
    assert ns.forecast(delisted).volatility == expected
    assert ns.forecast(np.append(data, [-0.05] * 4)).volatility > 3 * expected  # at a price limit
    pegged = np.hstack([data, [1e-4, 1e-4], data / 100])
    assert ns.forecast(pegged).volatility < expected / 4
    ticks = np.append(np.round(data / 1.5e-3), [1] * 5)
    nearly = ticks * np.resize([1.015, 0.985], 405)
    assert_allclose(ns.forecast(ticks).volatility, ns.forecast(nearly).volatility, rtol=0.02)
