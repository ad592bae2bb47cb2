"""Risk over several days."""

import numpy as np
import pytest
from helpers.forecasts import blend_by_hand
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def autocorrelation_by_hand(values):
    moves = values[values != 0]
    level = blend_by_hand(moves)[0][:-1]
    cap = np.where(np.arange(moves.size) < 20, 8 * np.median(abs(moves[:20])), 8 * level)
    capped = moves.clip(-cap, cap)
    products = squares = 0.0
    for day in range(moves.size - 1):
        a, b = capped[day : day + 2] / level[day]
        products = 0.999 * products + 2 * a * b
        squares = 0.999 * squares + a * a + b * b
    r = products / squares
    return np.clip(r**3 / (r**2 + 1 / min(moves.size - 1, 1000)), -0.45, 0.5)


def test_risk_follows_the_market_and_the_horizon(returns):
    calm, panic = (
        ns.forecast(returns[:day]).risk(0.99, [1, 9]) for day in ("2017-10-02", "2008-10-15")
    )
    assert calm["var"].iloc[0] < 0.013 < 0.12 < panic["var"].iloc[0]
    rho = autocorrelation_by_hand(returns[:"2008-10-15"].to_numpy())
    assert rho < -0.03
    assert panic["var"].iloc[1] < 0.8 * np.sqrt(9 + 16 * rho) * panic["var"].iloc[0]
    assert calm["var"].iloc[1] > 1.05 * np.sqrt(9) * calm["var"].iloc[0]


def test_volatility_reverts_by_hand(returns):
    moves = returns[returns != 0][:"2008-10-15"]
    std = np.sqrt((moves**2).ewm(alpha=0.06, adjust=False).mean())
    usual_ratio = stats.gmean(std[-1001:-1]) / std.iloc[-1]
    forecast = ns.forecast(moves, volatility="ewma")
    assert_allclose(forecast.usual_volatility, usual_ratio * forecast.volatility)
    risk = forecast.risk(0.99, [1, 26])
    root = np.sqrt(26 + 50 * autocorrelation_by_hand(moves.to_numpy()))
    assert_allclose(risk.iloc[1], usual_ratio**0.3 * root * risk.iloc[0])
    steady = ns.forecast(moves, volatility=None).risk(0.99, [1, 26])
    assert_allclose(steady.iloc[1], root * steady.iloc[0])


@pytest.mark.parametrize("size", [20, 200, 1500])
def test_the_autocorrelation_by_hand(returns, size):
    smoothed = returns.rolling(2).mean().to_numpy()[1 : size + 1].copy()
    smoothed[-3] = 0.5
    found = ns.forecast(np.insert(smoothed, 10, 0.0)).autocorrelation
    assert_allclose(found, autocorrelation_by_hand(smoothed))


@pytest.mark.parametrize("echo", [-0.5, 0, 0.5])
def test_a_horizon_allows_for_returns_that_follow_each_other(rng, echo):
    news = rng.standard_t(6, (3001, 8))
    panel = news[1:] + echo * news[:-1]
    true_growth = np.sqrt((10 * (1 + echo**2) + 18 * echo) / (1 + echo**2))
    es = ns.forecast(panel).risk(0.99, [1, 10])["es"].unstack()
    assert_allclose((es[10] / es[1]).mean(), true_growth, rtol=0.05)


def test_a_series_that_only_bounces_still_gains_risk_with_time(rng):
    bouncing = np.resize([1, -1], 500) * rng.uniform(0.5, 1.5, 500)
    assert ns.forecast(bouncing).autocorrelation == -0.45


def test_a_horizon_has_the_same_risk_alone_as_among_others(returns):
    forecast = ns.forecast(returns)
    among_others = forecast.risk(0.99, [1, 2, 3])
    for place, horizon in enumerate([1, 2, 3]):
        assert_allclose(forecast.risk(0.99, horizon).iloc[0], among_others.iloc[place])
    with pytest.raises(ValueError, match=r"from 1 to 63.*64"):
        forecast.risk(0.99, [10, 64])
