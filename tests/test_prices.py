"""Returns from prices as users hold them."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from helpers.prices import DAYS, PRICES, SIMPLE, from_csv
from numpy.testing import assert_allclose

import nigstats as ns


def test_each_return_is_dated_by_its_later_day():
    expected = pd.Series(SIMPLE, DAYS[1:], name="close")
    pd.testing.assert_series_equal(ns.returns(PRICES, kind="simple"), expected)
    pd.testing.assert_series_equal(ns.returns(PRICES), np.log1p(expected))


@pytest.mark.parametrize(
    "prices",
    [
        [100, 110, 99, 198],
        np.array([100, 110, 99, 198], np.uint8),
        np.array([100, 110, 99, 198], np.float32),
        np.ma.masked_equal([100, -1, 110, 99, 198], -1),
        pd.Series([None, 100, 110, None, 99, 198], dtype="Int64"),
        pd.Series([100, 110, 99, 198], index=[3, 0, 1, 7]),  # row numbers, after sort_values
    ],
)
def test_containers(prices):
    assert_allclose(ns.returns(prices, "simple"), SIMPLE, rtol=1e-15)


def test_holidays_lose_no_return_and_columns_keep_their_gaps():
    rows = ["2024-01-02,100,", "2024-01-03,,", "2024-01-04,110,50", ",,", "2024-01-05,,55"]
    text = "\n".join(["Date,a,Time Warner", *rows, "2024-01-08,99,55"])
    frame = from_csv(text, index_col="Date")
    before = frame.copy()
    found = ns.returns(frame, "simple")
    assert_allclose(found, [[0.1, np.nan], [np.nan, 0.1], [-0.1, 0]])
    assert list(found.index.day) == [4, 5, 8]
    assert frame.equals(before)


def test_small_moves_and_collapses_keep_their_digits():
    assert_allclose(
        ns.returns([2.0**40, 2.0**40 + 1, 1e-9]), [2.0**-40, np.log(1e-9 / 2**40)], 1e-12
    )


@pytest.mark.parametrize(
    ("prices", "message"),
    [
        (PRICES.set_axis(DAYS.strftime("%d/%m/%Y")), "pd.to_datetime"),
        (PRICES.iloc[[0, 2, 1, 3]], "day and month were swapped"),
        (PRICES.set_axis([2023, 2022, 2021, 2020]), "counts down"),
        (PRICES.iloc[[0, 1, 1, 2]], "repeated"),
        (PRICES.set_axis(DAYS.insert(1, pd.NaT)[:4]), "no date"),
        (PRICES.reset_index(), "index"),
        (from_csv("day,p\n20240102,1\n20240103,2\n"), "holds dates"),
        (from_csv("Date,p\n2024-01-02,1\n2024-01-03,2\n"), "index_col='Date'"),
        (from_csv("p\n$273.36\n$274.00\n"), r"Column 'p'.*'\$273.36'.*Reading price files"),
        (from_csv('p\n"4,697.24"\n"4,700.00"\n'), "'4,697.24'"),
        (from_csv("p\n1.5\n.\n1.6\n"), r"such as '\.'"),
        (pd.Series(["100,7", "99"], name="Kurs"), "Column 'Kurs'.*'100,7'"),
        (pd.DataFrame({"Year": [2003, 2002, 2001], "p": [1.5, 2, 3]}), "holds dates"),
        (pl.DataFrame({"day": DAYS.date.tolist(), "p": list(PRICES)}), "holds dates"),
        (PRICES.where(PRICES > 99, 0), "positive.*2024-01-12"),
        ([0.01, -0.02], "returns already"),
        ([1, np.inf], "infinite"),
        ([1.0], "two"),
        ([], "empty"),
        (from_csv("day;p\n2024-01-02;1\n", index_col=0), "no columns.*'2024-01-02;1'.*separator"),
        (PRICES.to_frame().stack(), "MultiIndex"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused(prices, message):
    with pytest.raises(ValueError, match=message):
        ns.returns(prices)


EXPORTS = {
    "yfinance": "Price,Close,Volume\nTicker,A,A\nDate,,\n2024-01-10,1000.5,7\n2024-01-11,1100.55,9",
    "Semicolons": "Datum;Kurs\n10.01.2024;1.000,5\n11.01.2024;1.100,55",
    "Commas between": 'Date,p\n2024-01-10,"1,000.5"\n2024-01-11,"1,100.55"',
    "A dot": "Date,p\n2024-01-09,1000.5\n2024-01-10,.\n2024-01-11,1100.55",
    "each date and ticker": "Date,Ticker,Close\n2024-01-10,A,1000.5\n2024-01-11,A,1100.55",
    "and Volume": "Date,Adj Close,Volume\n2024-01-10,1000.5,7\n2024-01-11,1100.55,9",
}


@pytest.mark.parametrize("kind", EXPORTS)
def test_the_manuals_calls_read_their_files(kind):
    page = (Path(__file__).parents[1] / "docs" / "index.md").read_text("utf-8")
    call = re.search(rf"{kind}.*\| `(pd.read_csv.*?)`", page)[1].replace(
        "(file", "(file, index_col=0, parse_dates=True"
    )
    found = ns.returns(eval(call, {"pd": pd, "file": io.StringIO(EXPORTS[kind])}), "simple")
    assert_allclose(np.ravel(found), [0.1])
    assert list(found.index) == [DAYS[1]]
