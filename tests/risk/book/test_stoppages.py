"""Books whose main prices are late, or stop for a long time."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nigstats as ns

MAINLY_NASDAQ = {"nasdaq": 5e6, "sp500": 5e5}
LABELS = {
    "dates": lambda dates: dates,
    "zoned": lambda dates: dates.tz_localize("Asia/Tokyo"),
    "periods": lambda dates: dates.to_period("D"),
    "yyyymmdd": lambda dates: dates.strftime("%Y%m%d").astype(int),
    "python": lambda dates: pd.Index(dates.date),
    "none": lambda dates: pd.RangeIndex(len(dates)),
}
DATED = [name for name in LABELS if name != "none"]


@pytest.fixture
def crash(prices):
    return prices.loc["2004":"2008-10-15"].copy()


def var(book):
    return book.risk(0.99)["var"].item()


def without_nasdaq(prices, rows):
    return prices.assign(nasdaq=prices.nasdaq.drop(prices.index[rows]))


def relabelled(table, labels):
    return table.set_axis(LABELS[labels](table.index))


def notes(book):
    return " ".join(str(book.summary()).split())


class TestLatePrices:
    @pytest.mark.parametrize("late", [1, 4])
    @pytest.mark.parametrize("labels", LABELS)
    def test_the_main_holding_is_filled_and_shown_as_behind(self, crash, late, labels):
        crash = relabelled(crash, labels)
        flawed = without_nasdaq(crash, slice(-late, None))
        truth = var(ns.Portfolio(crash, MAINLY_NASDAQ))
        from_returns = ns.Portfolio.from_returns(flawed / flawed.shift() - 1, MAINLY_NASDAQ)
        for book in (ns.Portfolio(flawed, MAINLY_NASDAQ), from_returns):
            assert book.pnl.index[-1] == crash.index[-1]
            assert book.coverage["behind"].tolist() == [late, 0]
            assert_allclose(var(book), truth, rtol=0.2)
            assert "go on to" not in notes(book)

    @pytest.mark.parametrize("labels", LABELS)
    def test_a_coin_adds_no_last_weekend(self, rng, labels):
        days = pd.date_range(end="2023-07-02", periods=500)  # to a Sunday
        table = pd.DataFrame(np.exp(0.01 * rng.normal(size=(500, 2)).cumsum(axis=0)), days)
        table.loc[days.day_of_week > 4, 0] = np.nan
        table = relabelled(table, labels)
        assert ns.Portfolio(table, {0: 10, 1: 1}).pnl.index[-1] == table.index[-3]

    def test_rows_of_a_column_that_is_not_held_change_nothing(self, crash):
        late = without_nasdaq(crash, slice(-1, None))
        other = crash.sp500.shift(9, freq="h").rename("other")
        joined = pd.concat([late, other], axis=1, sort=True)
        assert ns.Portfolio(joined, MAINLY_NASDAQ).pnl.index[-1] == crash.index[-1]

    def test_a_weekly_holding_gets_no_mondays(self, crash):
        weekly = without_nasdaq(crash, crash.index.day_of_week != 4)
        book = ns.Portfolio(weekly.loc[:"2008-10-14"], MAINLY_NASDAQ)
        assert book.pnl.index[-1] == pd.Timestamp("2008-10-10")

    def test_the_summary_tells_of_rows_that_the_book_lacks(self, crash):
        late = without_nasdaq(crash, slice(-3, None))
        for book in (ns.Portfolio(late, {"nasdaq": 1}), ns.Portfolio(late.ffill(), MAINLY_NASDAQ)):
            assert book.pnl.index[-1] == crash.index[-4]
            assert "go on to 2008-10-15" in notes(book)
        assert "go on to" not in notes(ns.Portfolio(late[["nasdaq"]], {"nasdaq": 1}))


class TestAStoppageThatHasEnded:
    GAP = slice(-70, -5)

    @pytest.mark.parametrize("labels", LABELS)
    @pytest.mark.parametrize("repeats", [False, True])
    def test_other_columns_fill_it(self, crash, labels, repeats):
        crash = relabelled(crash, labels)
        flawed = without_nasdaq(crash, self.GAP)
        book = ns.Portfolio(flawed.ffill() if repeats else flawed, {"nasdaq": 1e6})
        truth = ns.Portfolio(crash, {"nasdaq": 1e6})
        assert book.pnl.index.equals(truth.pnl.index)
        assert book.coverage["filled"].item() == 66
        assert_allclose(var(book), var(truth), rtol=0.1)

    def test_a_coin_fills_it_on_weekdays_only(self, crash, rng):
        table = without_nasdaq(crash, self.GAP)[["nasdaq"]].asfreq("D")
        table["coin"] = np.exp(0.03 * rng.normal(size=len(table)).cumsum())
        days = ns.Portfolio(table, {"nasdaq": 1}).pnl.index
        assert days.day_of_week.max() == 4
        assert crash.index[1:].isin(days).all()

    @pytest.mark.parametrize("labels", LABELS)
    def test_without_them_its_return_is_shrunk_to_a_days(self, crash, labels):
        table = relabelled(without_nasdaq(crash, self.GAP)[["nasdaq"]], labels)
        whole = np.log(crash.nasdaq.iloc[-5] / crash.nasdaq.iloc[-71])
        for prices in [table, table.dropna()] if labels in DATED else [table]:
            book = ns.Portfolio(prices, {"nasdaq": 1})
            assert book.filled.index[book.filled.nasdaq].tolist() == [table.index[-5]]
            assert_allclose(np.log1p(book.pnl.iloc[-5]), whole / np.sqrt(66), rtol=0.02)

    def test_interest_across_it_is_shrunk_to_a_days(self, crash):
        table = crash.assign(deposit=1.0002 ** np.arange(len(crash))).drop(crash.index[self.GAP])
        book = ns.Portfolio(table, {"nasdaq": 1, "deposit": 1})
        assert_allclose(book.returns.deposit, 0.0002, rtol=0.05)

    def test_weekends_between_hourly_bars_are_none(self, crash):
        hours = pd.date_range("2020", periods=6 * len(crash), freq="h")
        hours = hours[(hours.day_of_week < 5) & (hours.hour < 7)][: len(crash)]
        assert not ns.Portfolio(crash.set_axis(hours), MAINLY_NASDAQ).filled.any(axis=None)


class TestALoneMonthlyFund:
    @pytest.fixture
    def table(self, prices):
        months = prices.index.to_period("M")
        return prices.assign(nasdaq=prices.nasdaq.groupby(months).tail(1))

    @pytest.mark.parametrize("today", ["2018-11-05", "2018-11-28"])
    def test_it_stays_monthly_all_month(self, table, today):
        table = table.loc[:today]
        expected = table.nasdaq.dropna().pct_change().iloc[1:]
        assert_allclose(ns.Portfolio(table, {"nasdaq": 1}).pnl, expected, atol=1e-14)

    def test_its_stoppage_is_filled_by_months(self, table):
        table.loc["2010":"2011", "nasdaq"] = np.nan
        days = ns.Portfolio(table, {"nasdaq": 1}).pnl.loc["2010":"2011"].index
        assert 23 <= len(days) <= 25


def test_holdings_that_never_trade_together_are_refused():
    table = pd.DataFrame(np.exp(np.tile([0, 0.01], 100)).repeat(5)[:, None] * np.ones(5))
    table = table.where(np.arange(1000)[:, None] % 5 == np.arange(5))
    with pytest.raises(ValueError, match="too few prices"):
        ns.Portfolio(table, dict.fromkeys(table, 1.0))


@pytest.mark.parametrize(("small", "last_day"), [(2e4, "2008-10-15"), (2e5, "2008-10-16")])
def test_only_a_sizeable_holding_carries_the_book_past_its_main_price(prices, small, last_day):
    late = prices.loc[:"2008-10-16"].iloc[-500:].copy()
    late.loc["2008-10-16", "sp500"] = np.nan
    book = ns.Portfolio(late, {"sp500": 1e6, "nasdaq": small})
    assert book.pnl.index[-1] == pd.Timestamp(last_day)
