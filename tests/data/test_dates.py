"""Dates in any form and order."""

import datetime

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import quiet_edge
from helpers.prices import DAYS, PRICES, SIMPLE, from_csv
from numpy.testing import assert_allclose

import nigstats as ns


@pytest.mark.parametrize(
    "index",
    [
        DAYS,
        DAYS.tz_localize("UTC"),
        DAYS.to_period("D"),
        DAYS.date,
        DAYS.strftime("%Y-%m-%d"),
        DAYS.strftime("%Y/%m/%d 16:00"),
        DAYS.strftime("%Y%m%d").astype(int),
        pd.Index([45301, 45302, 45303, 45323], name="Date"),
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_dates_may_run_either_way(index, order):
    prices = PRICES.set_axis(index).iloc[::order]
    assert_allclose(ns.returns(prices, "simple"), SIMPLE)
    assert_allclose(ns.returns(prices.to_frame(), "simple")["close"], SIMPLE)


@pytest.mark.parametrize("zone", ["Europe/Berlin", "Asia/Tokyo", "America/New_York"])
@pytest.mark.parametrize("parse", [False, True])
@pytest.mark.filterwarnings("ignore:.*mixed time zones")
def test_offsets_keep_their_day(prices, zone, parse):
    year = prices.sp500.iloc[:300]
    read = from_csv(year.tz_localize(zone)[::-1].to_csv(), index_col=0, parse_dates=parse)
    found = ns.returns(read)
    assert list(found.index.date) == list(year.index.date[1:])
    assert_allclose(found.iloc[:, 0], ns.returns(year))


def test_the_hour_that_summer_time_repeats():
    hours = pd.date_range("2024-10-27 00:00", periods=4, freq="40min", tz="UTC")
    text = hours.tz_convert("Europe/Berlin").astype(str)
    assert_allclose(ns.returns(PRICES.set_axis(text), "simple"), SIMPLE)


@pytest.mark.parametrize("zone", [None, datetime.UTC])
def test_a_live_last_row(zone):
    live = datetime.datetime(2024, 2, 1, 9, 30, tzinfo=zone)
    assert_allclose(ns.returns(PRICES.set_axis([*DAYS.date[:3], live]), "simple"), SIMPLE)


def test_a_ticker_named_like_a_date():
    assert_allclose(
        ns.returns(PRICES.to_frame("YEAR") + 0.5, "simple")["YEAR"], (PRICES + 0.5).pct_change()[1:]
    )


@quiet_edge
@pytest.mark.parametrize(
    "relabel",
    [
        lambda dates: dates,
        lambda dates: dates.to_period("D"),
        lambda dates: dates.strftime("%Y-%m-%d"),
        lambda dates: pd.Index(dates.date),
        lambda dates: dates.strftime("%Y%m%d").astype(int),
        lambda dates: pd.MultiIndex.from_product([["index"], dates]),
    ],
    ids=["stamps", "periods", "text", "dates", "numbers", "pairs"],
)
def test_dates_give_the_order_whatever_the_rows_do(capm, relabel):
    def said(frame):
        model = ns.NIGModel(frame.asset, sm.add_constant(frame.market))
        plain = ns.NIGModel(frame.asset).fit()
        return np.hstack(
            [
                model.fit().bse,
                model.fit(cov_type="HAC").bse,
                plain.risk(0.99).iloc[0],
                ns.fit_columns(frame)["alpha_se"],
                ns.MultivariateNIGModel(frame).fit(cov_type="jackknife").bse,
            ]
        )

    frame = capm.set_axis(relabel(capm.index))[-500:]
    expected = said(capm[-500:].reset_index(drop=True))
    for other in (frame[::-1], frame.sample(frac=1, random_state=0), frame.sort_values("asset")):
        assert_allclose(said(other), expected, rtol=1e-4)
