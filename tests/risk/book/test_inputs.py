"""Prices, changes and holdings as people keep them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from arch.data import default, wti
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

BOOK = {"nasdaq": 2e6, "sp500": -1e6, "oil": 5e5}


@pytest.fixture(scope="module")
def markets(prices):
    """Prices in cents, with oil's holidays."""
    return (100 * prices.join(wti.load()["DCOILWTICO"].rename("oil"))).round().iloc[-400:]


@pytest.fixture(scope="module")
def book(markets):
    return ns.Portfolio(markets, BOOK)


@pytest.mark.parametrize(
    "form",
    [
        lambda p: p[::-1],
        lambda p: p.astype("float32"),
        lambda p: p.astype("Int64"),
        lambda p: p * [1e-100, 1, 1e100],
        lambda p: p.to_period("D"),
        lambda p: p.set_axis(p.index.astype(str)),
        lambda p: p.assign(note="text", volume=0),
        lambda p: pl.DataFrame({name: p[name].to_numpy() for name in p}),
    ],
)
def test_any_form_of_the_prices_gives_the_same_book(markets, book, form):
    assert_allclose(ns.Portfolio(form(markets), BOOK).contributions(), book.contributions(), 1e-7)


@pytest.mark.parametrize("form", [np.ma.masked_invalid, np.ndarray.tolist])
def test_columns_without_names_go_by_number(markets, book, form):
    numbered = ns.Portfolio(form(markets[list(BOOK)].to_numpy()), dict(enumerate(BOOK.values())))
    assert_allclose(numbered.contributions(), book.contributions())


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_any_unit_of_money(markets, book, unit):
    scaled = ns.Portfolio(markets, unit * pd.Series(BOOK))
    assert_allclose(scaled.contributions(horizon=5) / unit, book.contributions(horizon=5), 1e-6)
    assert_allclose(scaled.dist.cov, book.dist.cov, rtol=1e-6)


def test_one_short_holding(prices):
    book = ns.Portfolio(prices.sp500, {"sp500": -100}, volatility="ewma")
    law = ns.forecast(ns.returns(prices.sp500, "simple"), volatility="ewma").dist
    assert_allclose(book.contributions(0.99, "var"), 100 * law.isf(0.01), rtol=1e-6)
    assert book.stress({"sp500": 0.1}).pnl.sum() == -10


def test_lots_are_summed(markets):
    lots = pd.Series([0.1, 5, 0.2, 7, -0.3], ["oil", "sp500", "oil", "sp500", "oil"])
    assert ns.Portfolio(markets, lots).holdings.to_dict() == {"oil": 0, "sp500": 12}


def test_a_trade_gives_a_new_book(markets, book):
    before = ns.Portfolio(markets, {"nasdaq": 3e6, "sp500": -1e6})
    after = before.trade({"nasdaq": -1e6, "oil": 5e5})
    assert after.contributions().equals(book.contributions())
    assert before.holdings.to_dict() == {"nasdaq": 3e6, "sp500": -1e6}


def test_neither_the_book_nor_the_callers_data_can_be_changed(markets, book):
    prices = markets.copy()
    money = pd.Series(BOOK)
    own = ns.Portfolio(prices, money)
    assert prices.equals(markets)
    prices.iloc[-1] = 1.0
    money.iloc[0] = 0.0
    for table in (own.returns, own.pnl, own.filled, own.dist.cov):
        table.iloc[-1] = table.iloc[0]
    holdings = own.holdings
    with pytest.raises(ValueError, match="read-only"):
        holdings["oil"] = 1.0
    with pytest.raises(AttributeError):
        own.holdings = money
    for found in (own, own.trade({})):
        assert found.contributions().equals(book.contributions())


class TestFromReturns:
    def test_simple_returns_give_the_book_of_their_prices(self, markets):
        prices = markets.dropna()
        options = {"volatility": "ewma", "decay": 0.9, "tails": "nig", "window": 200}
        found = ns.Portfolio.from_returns(prices.pct_change(), BOOK, **options)
        expected = ns.Portfolio(prices, BOOK, **options)
        assert_allclose(found.contributions(horizon=10), expected.contributions(horizon=10), 1e-6)
        assert found.pnl.index.equals(expected.pnl.index)

    def test_only_missing_changes_are_filled(self, markets):
        changes = ns.returns(markets, "simple")[list(BOOK)]
        book = ns.Portfolio.from_returns(changes, BOOK)
        assert book.filled.equals(changes.isna())
        assert_allclose(book.returns.mask(book.filled), changes, atol=1e-14)

    @pytest.mark.parametrize("days", [8, 60])
    @pytest.mark.parametrize("spans_the_gap", [True, False])
    def test_the_value_after_a_gap_does_not_loosen_a_hedge(self, prices, days, spans_the_gap):
        prices = prices.loc[:"2015-09-04"]
        prices = prices.assign(twin=prices.sp500 * prices.nasdaq**0.1)
        hedge = {"twin": 1e6, "sp500": -1e6}
        truth = ns.Portfolio(prices, hedge).risk()
        prices.loc[prices.index[-days - 6 : -6], "twin"] = np.nan
        earlier = prices.ffill() if spans_the_gap else prices
        changes = prices / earlier.shift() - 1
        assert_allclose(ns.Portfolio.from_returns(changes, hedge).risk(), truth, rtol=0.3)

    def test_a_jump_after_a_gap_is_kept_and_a_small_value_is_not_behind(self, prices):
        changes = prices.pct_change().iloc[-600:].copy()
        changes.iloc[-20:, 1] = np.nan
        held = dict.fromkeys(changes, 1.0)
        changes.iloc[-1, 1] = -0.7
        with pytest.warns(EstimationWarning, match="no later one confirms it"):
            assert ns.Portfolio.from_returns(changes, held).returns.iloc[-1, 1] < -0.5
        changes.iloc[-1, 1] = 0.001
        assert ns.Portfolio.from_returns(changes, held).coverage["behind"].tolist() == [0, 0]

    @pytest.mark.parametrize("period", ["W", "M"])
    def test_weekly_or_monthly_returns_are_spread_over_their_days(self, prices, period):
        fund = prices.nasdaq.groupby(prices.index.to_period(period)).tail(1).pct_change()
        changes = prices.pct_change().assign(nasdaq=fund)
        held = dict.fromkeys(prices, 1e6)
        book = ns.Portfolio.from_returns(changes, held)
        assert_allclose(book.risk(), ns.Portfolio(prices, held).risk(), rtol=0.15)
        assert_allclose(book.returns.nasdaq.loc["2018-12"].sum(), fund.loc["2018-12"].sum())

    def test_yields_in_any_unit(self):
        percent = default.load().diff().loc["1970":]
        dv01 = pd.Series({"AAA": 800.0, "BAA": -1200.0})
        in_points = ns.Portfolio.from_returns(100 * percent, dv01)
        in_percent = ns.Portfolio.from_returns(percent, 100 * dv01)
        assert_allclose(in_points.pnl, 100 * percent.loc[in_points.pnl.index] @ dv01, atol=1e-6)
        assert_allclose(in_points.risk(), in_percent.risk(), rtol=1e-6)
        fall = in_points.stress({"BAA": -50})
        assert_allclose(fall["pnl"], in_percent.stress({"BAA": -0.5})["pnl"], rtol=1e-6)
        assert fall.loc["AAA", "return"] < -20

    def test_a_halt_in_excess_returns_is_filled(self, markets):
        changes = markets.dropna().pct_change().iloc[-600:] - 8e-5
        halted = np.zeros(changes.shape, bool)
        halted[-9:, 1] = True
        found = ns.Portfolio.from_returns(changes.mask(halted, -8e-5), BOOK)
        expected = ns.Portfolio.from_returns(changes.mask(halted, 0.0), BOOK)
        assert found.filled.to_numpy().sum() == 9
        assert_allclose(found.risk(), expected.risk())

    def test_a_deposit_is_no_price(self, markets):
        changes = markets.dropna().pct_change().assign(deposit=1e-4).iloc[1:]
        book = ns.Portfolio.from_returns(changes, BOOK | {"deposit": 1e6})
        assert_allclose(book.contributions()["deposit"], -100)


def two_levels(prices):
    return pd.concat({"Open": prices, "Close": prices}, axis=1)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: ns.Portfolio(p, {"gold": 1}), r"no prices for \['gold'\].*\['sp500', 'nasdaq'"),
        (lambda p: ns.Portfolio(p, {"OIL ": 1}), "Is 'OIL ' the column 'oil'"),
        (lambda p: ns.Portfolio(p.assign(**{"7203": 1}), {7203: 1}), "Is 7203 the column '7203'"),
        (lambda p: ns.Portfolio(two_levels(p), BOOK), r"xs\('Close', axis=1, level=0\)"),
        (lambda p: ns.Portfolio(two_levels(p).swaplevel(axis=1), BOOK), r"level=1\)"),
        (lambda p: ns.Portfolio(pd.concat([p, p.oil], axis=1), BOOK), "two columns called 'oil'"),
        (
            lambda p: ns.Portfolio(pd.read_csv(io.StringIO(p.to_csv(sep=";")), index_col=0), BOOK),
            "separator",
        ),
        (lambda p: ns.Portfolio(p.assign(oil=np.nan), BOOK), r"too few prices for \['oil'\]"),
        (lambda p: ns.Portfolio(p.assign(oil=p.oil[-15:]), BOOK), r"\['oil'\].*proxy"),
        (lambda p: ns.Portfolio(p.assign(oil=p.oil[-2:]), BOOK), r"\['oil'\].*proxy"),
        (lambda p: ns.Portfolio(p.assign(oil=np.inf), BOOK), r"\['oil'\] hold infinite"),
        (lambda p: ns.Portfolio(p.assign(oil="n/a"), BOOK), "'oil' of prices holds text"),
        (lambda p: ns.Portfolio(p.assign(oil=1.0), {"oil": 1}), r"\['oil'\] are constant"),
        (
            lambda p: ns.Portfolio(p.assign(oil=3 * p.sp500), {"oil": 1, "sp500": -1}).risk(),
            r"\['oil', 'sp500'\] cancel",
        ),
        (lambda p: ns.Portfolio(ns.returns(p), {"oil": 1}), "column 'oil'.*from_returns"),
        (lambda p: ns.Portfolio.from_returns(p, BOOK), "'nasdaq' are nearly all positive"),
        (lambda p: ns.Portfolio.from_returns(p / 1e8, BOOK), "as prices and yields are"),
        (
            lambda p: ns.Portfolio.from_returns(
                p.pct_change(fill_method=None).assign(oil=p.oil), BOOK
            ),
            "'oil' are",
        ),
        (lambda p: ns.Portfolio(p.reset_index(), BOOK), "holds dates"),
        (lambda p: ns.Portfolio(p.oil.to_numpy(), BOOK), "a column for each asset"),
        (lambda p: ns.Portfolio(p, [1, 2, 3]), "must map"),
        (lambda p: ns.Portfolio(p, {"oil": 0}), "all zero"),
        (lambda p: ns.Portfolio(p, BOOK | {"oil": None}), r"\['oil'\] are missing"),
        (lambda p: ns.Portfolio(p, BOOK | {"oil": "1,000"}), "'oil' in holdings holds text"),
        (lambda p: ns.Portfolio(p, BOOK, window=5), "window must"),
        (lambda p: ns.Portfolio(p, BOOK).trade({"gold": 1}), r"no prices for \['gold'\]"),
        (lambda p: ns.Portfolio(p, BOOK).contributions(horizon=[1, 10]), "one horizon"),
        (lambda p: ns.Portfolio(p, BOOK).stress({"oil": -10}), r"\['oil'\].*simple returns"),
        (lambda p: ns.Portfolio(p, BOOK).stress({"oil": 10}), "Check the units"),
        (lambda p: ns.Portfolio(p, BOOK).stress({}), "scenario is empty"),
        (lambda p: ns.Portfolio(p, BOOK).stress(pd.Series(0.1, ["oil"] * 2)), "twice"),
        (lambda p: ns.Portfolio(p, {"oil": 1}).stress({"oil": 0, "gold": 0}), "no prices"),
    ],
)
def test_errors_name_the_cause(markets, call, message):
    with pytest.raises(ValueError, match=message):
        call(markets)
