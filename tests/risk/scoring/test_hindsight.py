"""The warning of forecasts that saw their own day."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns


def test_forecasts_that_saw_their_own_day_are_noticed(returns, backtest):
    fit = arch_model(100 * returns, o=1).fit(disp="off")
    by_origin = {
        "arch": 0.025 * np.sqrt(fit.forecast(start=0).variance["h.1"]),
        "ewma": 2.6 * np.sqrt((returns**2).ewm(alpha=0.06).mean()),
        "historical": -returns.rolling(250).quantile(0.01),
        "ours": backtest.forecasts["var"].shift(-1),
    }
    for name, seen in by_origin.items():
        with pytest.warns(InvalidTestWarning, match=f"'{name}'.*own day"):
            ns.evaluate(returns, {name: seen}, n_mc_samples=1)
        ns.evaluate(returns, {name: seen.shift()}, n_mc_samples=1)  # a warning would be an error


def test_a_slow_forecast_of_clustered_returns_has_no_hindsight(rng):
    spells = np.repeat(np.where(rng.random(600) < 0.03, 8.0, 1.0), 10)
    outcome = pd.Series(spells * rng.normal(size=6000), pd.date_range("2000", periods=6000))
    slow = -outcome.rolling(250).quantile(0.01)
    assert ns.evaluate(outcome, {"a": slow.shift()}, n_mc_samples=1).days.item() == 5750
    with pytest.warns(InvalidTestWarning, match="own day"):
        ns.evaluate(outcome, {"a": slow}, n_mc_samples=1)
    hourly = outcome.set_axis(pd.date_range("2000", periods=6000, freq="h"))
    with pytest.warns(InvalidTestWarning, match="own hour"):
        ns.evaluate(hourly, {"a": slow.to_numpy()}, n_mc_samples=1)


def test_knowing_the_calendar_is_no_hindsight(rng):
    std = np.where(np.arange(3000) % 60, 1.0, 4.0)
    table = ns.evaluate(std * rng.normal(size=3000), {"a": 2.33 * std}, n_mc_samples=1)
    assert_allclose(table.breaches, 30, atol=12)
