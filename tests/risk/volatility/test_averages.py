"""Moving averages of the returns' sizes, against daily loops."""

import numpy as np
import pytest
from helpers.forecasts import blend_by_hand
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns
from nigstats.risk.volatility.averages import median, robust_level


def test_the_level_is_that_of_a_daily_loop(returns):
    moves = returns.to_numpy()[:900].copy()
    moves[[3, 400, 401, 402]], moves[600:] = [0.7, 2.3, -2.3, 1.0], 1000 * moves[600:]
    assert_allclose(robust_level(moves)[0], blend_by_hand(moves)[0], rtol=1e-12)


@pytest.mark.parametrize("size", [1, 2, 19, 20])
def test_the_median_is_numpy_s(returns, size):
    values = returns.to_numpy()[:size]
    assert median(values) == np.median(values)


def test_ewma_by_hand(returns):
    data = returns.iloc[:700]
    variance = [np.mean(data.iloc[:250] ** 2)]
    for value in data.iloc[:-1]:
        variance.append(0.9 * variance[-1] + 0.1 * value**2)
    shocks, scale = (data / np.sqrt(variance)).iloc[199:699], np.sqrt(variance[-1])
    backtest = ns.backtest(data, volatility="ewma", tails="nig", decay=0.9, window=500, step=1)
    laws = {
        "nig": ns.NIGModel(shocks).fit().dist,
        "normal": stats.norm(shocks.mean(), shocks.std(ddof=0)),
        "t": stats.t(*stats.t.fit(shocks)),
    }
    for name, law in laws.items():
        expected = -scale * np.array(
            [law.ppf(0.01), law.expect(ub=law.ppf(0.01), conditional=True)]
        )
        assert_allclose(backtest.forecasts_of(name).iloc[-1], expected, rtol=1e-4)
    worst = -scale * np.sort(shocks)[:5]
    assert_allclose(backtest.forecasts_of("historical").iloc[-1], [worst[-1], worst.mean()])
    assert backtest.forecasts.equals(backtest.forecasts_of("nig"))
