"""A backtest's rows, and how often they are breached."""

import itertools
import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from arch.data import wti
from helpers.forecasts import VOLATILITIES
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


@pytest.mark.parametrize("volatility", VOLATILITIES)
@pytest.mark.parametrize("tails", ["pareto", "nig"])
def test_a_forecast_is_the_backtests_row_on_a_refit_day(returns, volatility, tails):
    options = {"volatility": volatility, "tails": tails, "window": 300}
    backtest = ns.backtest(returns[:700], [0.9, 0.99], horizon=5, step=200, **options)
    for day in (250, 650):
        risk = ns.forecast(returns[:day], **options).risk([0.9, 0.99], 5)
        assert_allclose(backtest.forecasts.loc[returns.index[day]], risk.stack(), rtol=1e-7)
        assert_allclose(backtest.returns[returns.index[day]], returns[day : day + 5].sum())
    assert len(backtest.forecasts) == 90


@pytest.fixture(scope="module", params=VOLATILITIES)
def short_backtest(request, returns):
    """Some returns, a function that backtests such data, and its forecasts for those returns."""
    step = 60 if request.param == "gjr" else 9
    backtest = partial(ns.backtest, volatility=request.param, window=80, min_nobs=60, step=step)
    data = returns.iloc[2300:2420]
    return data, backtest, backtest(data).forecasts


@given(day=st.integers(60, 119), shock=st.floats(-1e3, 1e3))
def test_no_forecast_depends_on_its_own_day_or_a_later_one(short_backtest, day, shock):
    data, backtest, forecasts = short_backtest
    changed = pd.concat(
        [data.iloc[:day], shock * data.iloc[day:] - 0.01 * np.sin(data.iloc[day:] * 1e4)]
    )
    before = forecasts[: data.index[day]]
    after = backtest(changed).forecasts[: data.index[day]]
    assert_allclose(after, before, rtol=1e-12)


@pytest.mark.parametrize(
    ("step", "name"), [("h", "hours"), ("B", "days"), ("MS", "months"), ("5min", "periods")]
)
def test_periods_go_by_their_name(returns, step, name):
    series = returns[:400].set_axis(pd.date_range("1990", periods=400, freq=step))
    assert f"in 150 {name}," in repr(ns.backtest(series))
    backtest = ns.backtest(series, horizon=2)
    assert f"of 2 {name}," in repr(backtest)
    figure = backtest.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_title("left").endswith(f", 2 {name}")
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in itertools.pairwise(boxes))


def test_a_day_without_a_forecast_has_its_reason(returns):
    data = returns[:600].mask(np.arange(600) < 300, 0.0)
    with pytest.warns(EstimationWarning, match="126 days have no forecast") as caught:
        backtest = ns.backtest(data)
    assert caught[0].filename == __file__
    assert backtest.reason.notna().equals(backtest.forecasts["var"].isna())
    assert backtest.reason.iloc[0] == "fewer than 20 returns are not zero"
    assert backtest.summary(9).days.tolist() == [224] * 5


def test_a_young_window_is_refitted_often(returns):
    row = ns.backtest(returns[:300], min_nobs=60).forecasts.iloc[10]
    assert_allclose(row, ns.forecast(returns[:70]).risk(0.99).iloc[0], rtol=1e-7)


def test_calibration_on_three_markets(prices):
    panel = ns.returns(prices.join(wti.load(), how="outer"))
    table = pd.concat(ns.backtest(side * panel, [0.975, 0.99]).summary(9) for side in (1, -1))
    means = (
        table.assign(rate=table.breaches / table.expected).groupby("model").mean(numeric_only=True)
    )
    assert_allclose(means.loc["nig-pareto", ["rate", "es_ratio"]], [1, 1], atol=0.1)
    assert abs(means.es_ratio["nig-pareto"] - 1) < 0.02
    assert means.es_ratio["normal"] > 1.08


def test_baselines_are_the_same_after_a_pickle_and_a_change_to_the_input(returns):
    data = returns[:400].copy()
    expected = ns.backtest(data, horizon=2).forecasts_of("t")
    backtest = ns.backtest(data, horizon=2)
    data.iloc[:] = 0.0
    assert pickle.loads(pickle.dumps(backtest)).forecasts_of("t").equals(expected)
