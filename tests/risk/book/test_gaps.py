"""A book's calendar, and the returns that it fills."""

import numpy as np
import pandas as pd
import pytest
from arch.data import wti
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

PAIR = {"sp500": 1e6, "nasdaq": 1e6}
stopped_prices = pytest.mark.filterwarnings("ignore:The prices of .* stopped")


@pytest.fixture(scope="module")
def markets(prices):
    return prices.join(wti.load()["DCOILWTICO"].rename("oil"))


def one_factor(rng):
    """Return eight assets whose returns are one factor of std 1%, plus their own of 1%."""
    returns = 0.01 * (rng.normal(size=(1300, 1)) + rng.normal(size=(1300, 8)))
    return pd.DataFrame(np.exp(returns.cumsum(axis=0)))


@pytest.fixture
def factor(rng):
    return one_factor(rng)


@pytest.fixture(scope="module")
def moving(prices):
    """The days on which both indices move."""
    return prices[prices.diff().ne(0).all(axis=1)]


def shortfall(prices, holdings):
    return ns.Portfolio(prices, holdings).risk(0.975)["es"].item()


def hidden(prices, name, rows):
    flawed = prices.copy()
    flawed.iloc[rows, prices.columns.get_loc(name)] = np.nan
    return flawed


@st.composite
def flawed_asset(draw, days):
    """An asset's prices on all seven days of the week, or on some, with any stretches missing."""
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    calendar = pd.date_range(days[0], days[-1] + pd.Timedelta(days=draw(st.integers(0, 3))))
    calendar += pd.Timedelta(hours=draw(st.sampled_from([0, 0, 9])))
    asset = pd.Series(np.exp(0.01 * rng.standard_t(4, calendar.size).cumsum()), calendar)
    kept = rng.random(asset.size) < draw(st.sampled_from([1, 0.95, 0.2]))
    for _ in range(draw(st.integers(0, 3))):
        stop = asset.size - draw(st.sampled_from([0, 0, 1, 4, 100]))
        kept[max(stop - draw(st.integers(1, 900)), 0) : stop] = False
    start = draw(st.integers(30, asset.size - 70))
    kept[start : start + 60] = True  # enough to estimate it
    if draw(st.booleans()):
        kept[:start] = False
    return asset, asset[kept]


@stopped_prices
@given(data=st.data(), today=st.sampled_from(["2008-10-15", "2011-08-08", "2018-12-31"]))
def test_a_holding_changes_the_risk_only_in_proportion_to_its_own(markets, data, today):
    prices = markets.loc[:today].iloc[-500:]
    prices = hidden(prices, "nasdaq", slice(data.draw(st.sampled_from([470, 499, 500])), None))
    held = data.draw(st.sampled_from([{"sp500": 1e6}, PAIR | {"oil": 1e6}, PAIR | {"sp500": -1e6}]))
    whole, flawed = data.draw(flawed_asset(prices.index))
    joined = pd.concat([prices, flawed.rename("small")], axis=1, sort=True)
    if data.draw(st.booleans()):
        joined["small"] = joined["small"].ffill()

    alone = shortfall(prices, held)
    money = data.draw(st.sampled_from([-1, 1])) * 0.001 * alone / shortfall(whole, {"it": 1.0})
    assert_allclose(shortfall(joined, held | {"small": money}), alone, rtol=0.03)
    assert_allclose(shortfall(joined, held | {"small": 0}), alone, rtol=1e-9)


@pytest.mark.parametrize("column", [np.nan, 0.0, "gone", None])
def test_a_closed_position_needs_no_prices(markets, column):
    prices = markets if column is None else markets.assign(old=column)
    book = ns.Portfolio(prices, PAIR | {"old": 0})
    assert_allclose(book.contributions(), [*ns.Portfolio(markets, PAIR).contributions(), 0])
    assert book.coverage.loc["old", "observed"] == 0
    assert_allclose(book.stress({"sp500": -0.05}).loc["old"], [0, np.nan, 0])


class TestCalendar:
    def test_rows_filled_forward_leave_no_trace(self, prices):
        plain = ns.Portfolio(prices, PAIR)
        filled = ns.Portfolio(prices.asfreq("D").ffill(), PAIR)
        assert filled.returns.equals(plain.returns)
        assert not filled.filled.any(axis=None)

    @pytest.mark.parametrize(("coins", "has_weekends"), [(2e5, False), (1e6, True)])
    def test_weekends_count_only_if_a_quarter_of_the_book_trades(self, rng, coins, has_weekends):
        days = pd.date_range("2021-01-01", periods=500)
        prices = pd.DataFrame(np.exp(0.01 * rng.normal(size=(500, 2)).cumsum(axis=0)), days)
        prices.loc[days.day_of_week > 4, 0] = np.nan
        returns = ns.Portfolio(prices, {0: 1e6, 1: coins}).returns
        expected = prices[1] if has_weekends else prices.dropna()[1]
        assert_allclose(returns[1], expected.pct_change().iloc[1:])

    def test_a_deposit_that_accrues_on_weekends_adds_no_days(self, prices):
        daily = prices.iloc[-500:].asfreq("D")
        daily["deposit"] = 1.0001 ** np.arange(len(daily))
        book = ns.Portfolio(daily, PAIR | {"deposit": 1e9})
        assert book.returns.index.equals(prices.index[-499:])

    @pytest.mark.parametrize(("listed", "days"), [(100, 1250), (2000, 1999)])
    def test_the_history_starts_when_half_of_the_book_is_listed(self, moving, listed, days):
        young = hidden(moving, "nasdaq", slice(-listed))
        assert len(ns.Portfolio(young, {"sp500": 1, "nasdaq": 3}).returns) == days
        assert len(ns.Portfolio(young, {"sp500": 3, "nasdaq": 1}).returns) == len(moving) - 1

    def test_days_split_by_time_zones_are_refused_and_the_remedy_works(self, prices):
        zones = {"sp500": "America/New_York", "nasdaq": "Europe/London"}
        series = [prices[name].tz_localize(zone) for name, zone in zones.items()]
        joined = pd.concat(series, axis=1, sort=True)
        for table in (joined, joined.ffill()):
            with pytest.raises(ValueError, match=r"'nasdaq'\] are stamped at different hours"):
                ns.Portfolio(table, PAIR)
        mended = [one.set_axis(one.index.tz_localize(None).normalize()) for one in series]
        assert shortfall(pd.concat(mended, axis=1), PAIR) == shortfall(prices, PAIR)

    def test_hourly_bars_are_no_split_days(self, prices):
        hourly = prices.set_axis(pd.date_range("2020", periods=len(prices), freq="h"))
        assert shortfall(hourly, PAIR) == shortfall(prices, PAIR)


@stopped_prices
class TestFilling:
    @pytest.mark.parametrize(
        "rows",
        [slice(-400, None), slice(-400), slice(500, 900), np.arange(1300) % 10 > 0],
        ids=["stopped", "young", "halted", "sparse"],
    )
    def test_estimates_have_the_true_spread_and_correlation(self, rng, rows):
        parts = []
        for _ in range(10):
            book = ns.Portfolio(hidden(one_factor(rng), 0, rows), dict.fromkeys(range(8), 1.0))
            parts.append(book.returns[book.filled[0]])
        estimates = pd.concat(parts)
        assert_allclose(estimates[0].std(), 0.01 * np.sqrt(2), rtol=0.05)
        assert_allclose(estimates.corr().loc[0, 1:].mean(), 0.5, atol=0.04)

    def test_estimates_follow_a_storm(self, factor):
        returns = np.log(factor).diff().fillna(0)
        returns.iloc[-200:] *= 3
        prices = hidden(np.exp(returns.cumsum()), 0, slice(-200, None))
        estimates = ns.Portfolio(prices, dict.fromkeys(factor, 1.0)).returns[0].iloc[-150:]
        assert_allclose(estimates.std(), 0.03 * np.sqrt(2), rtol=0.15)

    def test_observed_returns_stay_and_a_gap_adds_up_to_its_move(self, markets):
        flawed = hidden(markets, "oil", slice(3000, 3060))
        book = ns.Portfolio(flawed, PAIR | {"oil": 1e6})
        observed = flawed.pct_change(fill_method=None).iloc[1:]
        assert book.filled.equals(observed.isna())
        assert_allclose(book.returns.mask(book.filled), observed, atol=1e-14)
        rebuilt = flawed.oil.iloc[0] * (1 + book.returns.oil).cumprod()
        assert_allclose(rebuilt.mask(flawed.oil.isna()), flawed.oil.iloc[1:])

    def test_five_unchanged_prices_are_a_halt_and_four_are_not(self, factor):
        for days, filled in ((4, 0), (5, 6)):
            prices = hidden(factor, 0, slice(600, 600 + days)).ffill()
            assert ns.Portfolio(prices, {0: 1, 1: 1}).coverage.loc[0, "filled"] == filled

    def test_a_jump_stays_on_the_day_of_reopening(self, factor):
        prices = hidden(factor, 0, slice(600, 610))
        prices.loc[610:, 0] *= 0.2
        returns = ns.Portfolio(prices, dict.fromkeys(factor, 1.0)).returns[0]
        assert returns[610] < -0.7
        assert returns.loc[600:609].min() > -0.07

    def test_a_late_price_does_not_break_a_hedge_in_a_crash(self, prices):
        crash = prices.loc[:"2008-10-15"]
        hedge = {"sp500": 1e6, "nasdaq": -1e6}
        late = hidden(crash, "nasdaq", slice(-3, None))
        truth = shortfall(crash, hedge)
        assert 0.7 < shortfall(late, hedge) / truth < 1.4

    def test_holidays_in_both_legs_do_not_loosen_a_tight_hedge(self, factor, rng):
        prices = factor[[0]].assign(twin=factor[0] * factor[1] ** 0.1)
        hedge = {0: 1, "twin": -1}
        flawed = prices.mask(rng.random(prices.shape) < 0.03)
        true, found = (ns.Portfolio(table, hedge).pnl.std() for table in (prices, flawed))
        assert_allclose(found, true, rtol=0.25)

    @pytest.mark.parametrize(
        "rows",
        [slice(-3, None), slice(-60), np.arange(1300) % 21 > 0],
        ids=["late", "young", "sparse"],
    )
    def test_a_deposits_gaps_add_no_risk(self, factor, rows):
        prices = factor.assign(deposit=1.0002 ** np.arange(1300))
        held = {0: 1, 1: 1, "deposit": 1000}
        assert_allclose(shortfall(hidden(prices, "deposit", rows), held), shortfall(prices, held))

    def test_a_listing_while_the_rest_is_halted(self, factor):
        prices = hidden(hidden(factor, 0, slice(1000, 1100)), 1, slice(1050))
        held = {0: 1, 1: 1}
        assert_allclose(shortfall(prices, held), shortfall(factor, held), rtol=0.15)

    def test_a_light_holding_does_not_fill_a_heavy_one_however_alike(self, factor):
        prices = hidden(factor, 0, slice(-30, None)).assign(twin=factor[0])
        held = {0: 1000} | dict.fromkeys(range(1, 8), 3)
        alone, beside = (ns.Portfolio(prices, held | {"twin": money}) for money in (0, 4))
        assert np.corrcoef(alone.returns[0][-30:], beside.returns[0][-30:])[0, 1] > 0.9

    def test_a_book_that_is_all_halted_follows_the_other_columns(self, prices):
        storm = prices.loc[:"2008-10-15"]
        halted = hidden(storm, "sp500", slice(-30, None)).ffill()
        alone = shortfall(halted, {"sp500": 1e6})
        assert alone > 3 * shortfall(storm.iloc[:-30], {"sp500": 1e6})
        assert_allclose(alone, shortfall(storm, {"sp500": 1e6}), rtol=0.35)
        assert_allclose(shortfall(halted, {"sp500": 1e6, "nasdaq": 1e3}), alone, rtol=0.003)

    def test_the_backtest_does_not_score_estimates(self, moving):
        young = hidden(moving, "nasdaq", slice(-400))
        backtest = ns.Portfolio(young, {"sp500": 1, "nasdaq": 3}).backtest()
        assert backtest.forecasts.dropna().index.equals(moving.index[-399:])
        assert backtest.reason.iloc[0] == "most of the book's returns are estimates"
        with pytest.raises(ValueError, match="nothing to backtest"):
            ns.Portfolio(young.iloc[:-370], {"sp500": 1, "nasdaq": 3}).backtest(horizon=60)


def test_coverage_and_the_warning_name_a_holding_that_stopped(prices):
    stopped = hidden(prices, "nasdaq", slice(-11, None)).ffill()
    with pytest.warns(EstimationWarning, match=r"\['nasdaq'\] stopped") as caught:
        book = ns.Portfolio(stopped, PAIR)
    assert [warning.filename for warning in caught] == [__file__]
    assert book.coverage.loc["nasdaq"].to_dict() == {
        "last_date": prices.index[-12],
        "last_price": pytest.approx(prices.nasdaq.iloc[-12]),
        "behind": 11,
        "observed": 5019,
        "filled": 11,
    }
    assert ns.Portfolio(stopped.iloc[:-1], PAIR).coverage["behind"].tolist() == [0, 10]


@pytest.mark.parametrize("other", ["stops with the book", "starts after it"])
def test_a_stopped_book_ignores_a_column_that_cannot_fill_it(prices, other):
    table = prices.iloc[-400:].copy()
    table.loc[table.index[-40:], "sp500"] = np.nan
    hidden = table.index[-40:] if other == "stops with the book" else table.index[:-40]
    table.loc[hidden, "nasdaq"] = np.nan
    book = ns.Portfolio(table, {"sp500": 1e6})
    expected = 1e6 * table["sp500"].dropna().pct_change()[1:]
    assert book.pnl.index.equals(expected.index)
    assert_allclose(book.pnl, expected, atol=1e-6)
