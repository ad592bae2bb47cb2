"""The warning of bad ticks. Any warning that is not expected fails a test."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

PAIR = {"sp500": 1e6, "nasdaq": 1e6}
DAY = "2018-12-20"


def with_tick(prices, factor, days=DAY):
    flawed = prices.copy()
    flawed.loc[days, "sp500"] *= factor
    return flawed


@pytest.mark.parametrize("day", [DAY, "2018-12-28", "2018-12-31"])  # the last two days too
@pytest.mark.parametrize("factor", [3, 100, 1 / 3, 0.01])
def test_a_bad_tick_is_named(prices, factor, day):
    flawed = with_tick(prices, factor, day)
    for make, table in [(ns.Portfolio, flawed), (ns.Portfolio.from_returns, flawed.pct_change())]:
        with pytest.warns(EstimationWarning, match=rf"\['sp500 on {day}'\].*NaN") as caught:
            make(table, PAIR)
        assert [warning.filename for warning in caught] == [__file__]


def test_a_tick_in_a_scenarios_asset_is_named_and_the_remedy_works(prices):
    scenario = {"sp500": -0.1}
    book = ns.Portfolio(with_tick(prices, 10), {"nasdaq": 1, "sp500": 0})
    with pytest.warns(EstimationWarning, match=f"sp500 on {DAY}") as caught:
        book.stress(scenario)
    assert [warning.filename for warning in caught] == [__file__]
    mended, clean = (ns.Portfolio(p, {"nasdaq": 1}) for p in (with_tick(prices, np.nan), prices))
    assert_allclose(mended.stress(scenario), clean.stress(scenario), rtol=0.03)


def test_a_collapse_that_lasts_is_believed(prices):
    book = ns.Portfolio(with_tick(prices, 0.1, slice(DAY, None)), PAIR)
    assert book.returns.loc[DAY, "sp500"] < -0.9


def test_a_penny_stock_may_bounce(rng):
    penny = pd.Series(rng.choice([0.01, 0.02, 0.03, 0.04], 500))
    assert ns.Portfolio(penny, {"penny": 1}).returns.max().item() == pytest.approx(3)


def test_changes_in_other_units_are_not_read_as_returns(rng):
    points = pd.Series(0.05 * rng.normal(size=500))
    points[[100, 300, 301]] = [-1.5, 3.0, -0.75]
    assert_allclose(ns.Portfolio.from_returns(points, {"yield": 1}).pnl, points, atol=1e-12)
