"""A book's total, shares, stress and joint law, against values worked out day by day."""

import numpy as np
import pandas as pd
import pytest
from arch.data import wti
from numpy.testing import assert_allclose
from scipy import optimize

import nigstats as ns
from nigstats.risk.volatility.averages import robust_level

BOOK = pd.Series({"nasdaq": 2e6, "sp500": -1e6, "oil": 5e5})
PAIR = pd.Series({"sp500": 1e6, "nasdaq": 1e6})


@pytest.fixture(scope="module")
def markets(prices):
    """Three markets, on days on which all of them move."""
    table = prices.join(wti.load()["DCOILWTICO"].rename("oil")).dropna()[BOOK.index]
    return table[table.diff().ne(0).all(axis=1)].iloc[-1300:]


def walk(returns):
    return (1 + pd.DataFrame(returns)).cumprod()


def shortfall(book, horizon=1):
    return book.risk(0.975, horizon)["es"].item()


class ByHand:
    """The default covariance as the manual states it, a matrix at a time."""

    def __init__(self, prices, holdings, window):
        self.window = window
        self.returns = prices.pct_change().iloc[1:].to_numpy()
        levels, capped = zip(*map(robust_level, self.returns.T), strict=True)
        self.levels = np.transpose(levels)
        profits = holdings.to_numpy() @ capped
        self.capped = np.transpose(capped * (robust_level(profits)[1] / profits))

    def days(self, today):
        past = slice(max(today - self.window, 0), today)
        return self.capped[past] * np.sqrt(self.levels[today] / self.levels[past])

    def cov(self, today, two_days=0.10):
        days = self.days(today)
        age = np.arange(len(days))[::-1]
        blend = ((0.998, 0.25), (0.96, 0.65), (0.6, two_days))
        weights = sum(share * decay**age / np.sum(decay**age) for decay, share in blend)
        return days.T @ (weights[:, None] * days)


def shares_beyond_the_mean(book):
    """Return the shares of the loss beyond the mean, which are those of the covariance."""
    beyond = book.contributions() + book.holdings * book.dist.mean
    return beyond / beyond.sum()


def test_after_a_storm_a_horizon_scales_each_contribution_alike(rng):
    noise = rng.normal(size=1500)
    noise[-8:] *= 5
    changes = noise[:, None] + [0.7, -0.7]
    book = ns.Portfolio.from_returns(changes, {0: 1, 1: 1})
    growth = shortfall(book, 60) / shortfall(book)
    assert growth < 0.7 * np.sqrt(60)
    assert_allclose(book.contributions(horizon=60), growth * book.contributions(), rtol=0.04)


class TestByHand:
    @pytest.mark.parametrize("window", [100, 1000])
    def test_the_total(self, markets, window):
        prices = markets.iloc[-300:]
        hand = ByHand(prices, BOOK, window)
        money = BOOK.to_numpy()
        profits = hand.returns @ money
        level = 0.75 * np.sqrt([money @ hand.cov(max(day, 20)) @ money for day in range(300)])
        recent = pd.Series(robust_level(profits)[1]).ewm(alpha=0.15).mean()
        direction = np.append(0, recent) / level

        def law(point, direction):
            mean, b0, b1, s, log_kappa = point
            return ns.norminvgauss.from_moments(
                mean=mean,
                std=np.exp(b0 + b1 * direction),
                skew=3 * s,
                excess_kurtosis=3 * np.exp(log_kappa) + 15 * s * s,
            )

        def cost(point):
            penalty = 25 * point[2] ** 2 + point[3] ** 2 / 2 + (point[4] - np.log(0.6)) ** 2 / 8
            return penalty - law(point, direction[:-1]).logpdf(profits / level[:-1])[-window:].sum()

        best = law(optimize.minimize(cost, np.zeros(5)).x, direction[-1])
        widening = 1.06 if window == 100 else 1
        losses = np.array([best.value_at_risk(0.99), best.expected_shortfall(0.99)])
        expected = level[-1] * (widening * (losses + best.mean()) - best.mean())
        book = ns.Portfolio(prices, BOOK, tails="nig", window=window)
        assert_allclose(book.risk(0.99).iloc[0], expected, rtol=1e-4)
        assert_allclose(book.pnl, profits)

    @pytest.mark.parametrize("window", [30, 1000])
    def test_shares_and_stress_with_a_bad_price_and_a_stale_one(self, markets, window):
        prices = markets.copy()
        prices.iloc[-10:, 2] *= 3
        prices.iloc[-4, 1] = 1.0001 * prices.iloc[-5, 1]
        money = pd.Series([2e6, -2.3e6, 1e5], BOOK.index)
        hand = ByHand(prices, money, window)
        cov = hand.cov(len(prices) - 1, two_days=0)
        book = ns.Portfolio(prices, money, window=window)

        betas = cov @ money / (money @ cov @ money)
        days = hand.days(len(prices) - 1)
        t = days.mean(axis=0) / (days.std(axis=0) / np.sqrt(window))
        means = days.mean(axis=0) * t**2 / (t**2 + 16)
        means += betas * (book.forecast.dist.mean() - means @ money)
        beyond_mean = shortfall(book) + book.forecast.dist.mean()
        assert_allclose(book.contributions(), money * (betas * beyond_mean - means))

        moves = np.array([-0.05, 0.02])
        expected = means[0] + cov[0, 1:] @ np.linalg.solve(cov[1:, 1:], moves - means[1:])
        table = book.stress({"oil": 0.02, "sp500": -0.05})
        assert_allclose(table["return"], [expected, *moves])
        assert_allclose(table["pnl"], money * table["return"])

    @pytest.mark.parametrize(
        ("options", "decay"),
        [({"volatility": None}, 1), ({"volatility": "ewma", "decay": 0.9}, 0.9)],
    )
    def test_other_volatilities(self, markets, options, decay):
        book = ns.Portfolio(markets, BOOK, window=150, tails="nig", **options)
        returns = markets.pct_change().iloc[1:]
        plain = ns.forecast(returns @ BOOK, window=150, tails="nig", **options)
        assert_allclose(book.risk(horizons=[1, 10]), plain.risk(horizons=[1, 10]), rtol=1e-6)
        days = pd.DataFrame(ByHand(markets, BOOK, 150).capped[-150:], columns=BOOK.index)
        cov = days.T @ days.mul(decay ** np.arange(150)[::-1], axis=0)
        assert_allclose(shares_beyond_the_mean(book), BOOK * (cov @ BOOK) / (BOOK @ cov @ BOOK))

    def test_gjr_gives_the_total_and_the_default_the_shares(self, markets):
        book = ns.Portfolio(markets, BOOK, volatility="gjr")
        assert_allclose(book.risk(), ns.forecast(book.pnl, volatility="gjr").risk(), rtol=1e-3)
        default = ns.Portfolio(markets, BOOK)
        assert_allclose(shares_beyond_the_mean(book), shares_beyond_the_mean(default))


@pytest.mark.parametrize("options", [{}, {"volatility": None, "window": 300}, {"tails": "nig"}])
def test_risk_contributions_stress_and_dist_agree(markets, options):
    held = BOOK.to_dict() | {"cash": 1e6, "twin": 3e5, "deposit": 1e7}
    prices = markets.assign(cash=1.0, twin=markets.oil, deposit=1.0002 ** np.arange(1300))
    book = ns.Portfolio(prices, held, **options)
    law = book.dist.portfolio(held)
    assert_allclose(law.expected_shortfall(0.975), shortfall(book))
    assert_allclose(law.mean(), book.forecast.dist.mean())
    risk = book.risk(0.99).iloc[0]
    assert_allclose([law.value_at_risk(0.99), law.expected_shortfall(0.99)], risk, rtol=0.04)
    assert_allclose(book.dist.contributions(held), book.contributions(), atol=0.01)
    assert_allclose(book.contributions(0.99, "var", horizon=5).sum(), book.risk(0.99, 5)["var"])
    given = book.dist.conditional({"sp500": -0.06}).mean
    assert_allclose(book.stress({"sp500": -0.06})["return"][given.index], given, atol=1e-9)
    assert_allclose(book.dist.min_es(bounds=(0, 0.5))[["cash", "deposit"]], 0.5, atol=1e-3)


def test_the_backtest_repeats_the_forecast(markets):
    prices = markets.assign(deposit=1.0002 ** np.arange(1300))
    held = BOOK.to_dict() | {"deposit": 1e8}
    backtest = ns.Portfolio(prices, held, window=400).backtest([0.9, 0.99], horizon=5, step=300)
    for day in (250, 1150):
        then = ns.Portfolio(prices.iloc[: day + 1], held, window=400)
        row = backtest.forecasts.loc[prices.index[day + 1]]
        assert_allclose(row, then.risk([0.9, 0.99], 5).stack(), rtol=1e-6)
    profits = prices.pct_change() @ pd.Series(held)
    assert_allclose(backtest.returns.iloc[0], profits.iloc[251:256].sum())


def test_the_backtest_keeps_the_books_options_unless_told(markets):
    options = {"volatility": "ewma", "decay": 0.8, "tails": "nig", "window": 300}
    book = ns.Portfolio(markets.iloc[-400:], BOOK, **options)
    assert_allclose(book.backtest().forecasts, ns.backtest(book.pnl, **options).forecasts, 1e-6)
    constant = ns.backtest(book.pnl, volatility=None, tails="nig", window=300, step=50)
    assert_allclose(book.backtest(volatility=None, step=50).forecasts, constant.forecasts, 1e-6)
    assert book.trade({"oil": 0}).risk().equals(book.risk())


class TestShares:
    def test_cash_changes_nothing(self, markets):
        plain = ns.Portfolio(markets, PAIR)
        book = ns.Portfolio(markets.assign(cash=1), PAIR.to_dict() | {"cash": -5e6})
        assert_allclose(book.contributions(), [*plain.contributions(), 0])
        assert book.stress({"sp500": -0.05}).loc["cash", "pnl"] == 0

    @pytest.mark.parametrize("deposit", [1e7, 1e10])
    @pytest.mark.parametrize("horizon", [1, 10])
    def test_a_deposit_only_takes_its_interest_off(self, markets, deposit, horizon):
        plain = ns.Portfolio(markets, PAIR).contributions(horizon=horizon)
        prices = markets.assign(deposit=1.0002 ** np.arange(1300))
        book = ns.Portfolio(prices, PAIR.to_dict() | {"deposit": deposit})
        interest = 0.0002 * horizon * deposit
        assert_allclose(book.contributions(horizon=horizon), [*plain, -interest], rtol=1e-6)

    def test_steady_funds_that_gain_on_a_bad_day_do_not_turn_a_stocks_sign(self, rng):
        returns = np.column_stack([rng.normal(0, 3e-3, 1000), rng.normal(8e-4, 1e-3, (1000, 30))])
        book = ns.Portfolio(walk(returns), dict.fromkeys(range(31), 1.0), volatility=None)
        assert shortfall(book) < 0 < book.contributions()[0]

    def test_a_run_of_limit_moves_is_no_interest(self, markets):
        listing = pd.Series(1.1 ** np.arange(25), markets.index[-25:])
        book = ns.Portfolio(markets.assign(new=listing), {"sp500": 1e6, "new": 1e6})
        assert book.contributions()["new"] > 0

    def test_holdings_on_one_proxy_share_alike_even_with_gaps(self, markets, rng):
        proxy = markets.oil.mask(rng.random(1300) < 0.05)
        prices = markets.assign(oil=proxy, new=proxy)
        whole = ns.Portfolio(prices, {"sp500": 1e6, "oil": 3e6}).contributions()
        parts = ns.Portfolio(prices, {"sp500": 1e6, "oil": 2e6, "new": 1e6}).contributions()
        assert_allclose(parts, [whole["sp500"], *whole["oil"] * np.array([2, 1]) / 3], rtol=1e-3)

    def test_more_assets_than_days(self, rng):
        betas = np.repeat([0.5, 1.5], 50)
        returns = 0.01 * (rng.normal(size=(60, 1)) * betas + 0.3 * rng.normal(size=(60, 100)))
        book = ns.Portfolio(walk(returns), dict.fromkeys(range(100), 1.0))
        assert_allclose(book.contributions()[50:].sum() / shortfall(book), 0.75, atol=0.02)
        assert_allclose(book.dist.contributions(book.holdings), book.contributions(), rtol=1e-6)
        scenario = dict.fromkeys(range(50), -0.01) | dict.fromkeys(range(50, 99), -0.03)
        assert_allclose(book.stress(scenario).loc[99, "return"], -0.03, atol=0.01)

    def test_a_smoothed_fund_weighs_more_over_ten_days(self, rng):
        news = 0.01 * rng.normal(size=(3001, 2))
        returns = {"stock": news[1:, 0], "fund": (news[1:, 1] + news[:-1, 1]) / np.sqrt(2)}
        book = ns.Portfolio(walk(returns), {"stock": 1, "fund": 1}, volatility=None)
        daily, longer = (book.contributions(horizon=h) / shortfall(book, h) for h in (1, 10))
        assert_allclose([daily["fund"], longer["fund"]], [10 / 20, 19 / 29], atol=0.04)


class TestExtremes:
    @pytest.fixture
    def coin(self, rng):
        moves = np.expm1(0.05 * rng.standard_t(3, (500, 2)))
        moves[-14:-10, 0] = moves[-4:, 0] = [0.26, 0.3, 0.5, 1.0]
        return walk(moves).assign(cash=1.0)

    def test_a_long_book_loses_at_most_what_it_has_at_risk(self, coin):
        book = ns.Portfolio(coin, {0: 1e6, "cash": 1e6})
        assert book.risk(0.99, 10).iloc[0].tolist() == [1e6, 1e6]
        assert_allclose(book.contributions(horizon=10), [1e6, 0])
        assert book.backtest(horizon=10, min_nobs=249).forecasts.max(axis=None) == 1e6
        assert_allclose(shortfall(book.trade({1: -1.0}), 10), 1e6, rtol=1e-4)

    def test_short_books_and_changes_have_no_limit(self, coin):
        assert shortfall(ns.Portfolio(coin, {0: -1e6}), 10) > 2e6
        assert shortfall(ns.Portfolio.from_returns(coin.pct_change(), {0: 1e6}), 10) > 2e6

    def test_no_stressed_price_falls_below_zero(self, markets):
        geared = walk(6 * markets.sp500.pct_change().fillna(0))
        book = ns.Portfolio(markets.assign(geared=geared), {"geared": 100})
        assert_allclose(book.stress({"sp500": -0.1})["return"], -0.6, rtol=0.02)
        assert book.stress({"sp500": -0.2})["pnl"].item() == -100

    def test_a_crash_can_be_asked_of_the_calmest_year(self, prices):
        book = ns.Portfolio(prices.loc["2017"], {"nasdaq": 1e6})
        assert -0.35 < book.stress({"sp500": -0.205})["return"].item() < -0.17

    def test_a_broken_peg_is_refused_unless_every_move_is_given(self, rng):
        returns = rng.standard_t(5, (1000, 2)) * [0.05, 0.001]
        book = ns.Portfolio(walk(returns).set_axis(["coin", "peg"], axis=1), {"coin": 1, "peg": 1})
        with pytest.raises(ValueError, match=r"\['peg'\] is far beyond.*every holding's move"):
            book.stress({"peg": -0.12})
        assert book.stress({"peg": -0.12, "coin": 0})["pnl"].tolist() == [0, -0.12]

    def test_a_scenario_that_parts_twins_is_refused(self, markets, rng):
        prices = markets.assign(twin=markets.sp500 * np.exp(1e-5 * rng.normal(size=1300)))
        with pytest.raises(ValueError, match=r"would move \['nasdaq'\] far beyond"):
            ns.Portfolio(prices, PAIR).stress({"sp500": -0.1, "twin": 0})

    def test_a_scenario_of_one_asset_is_not_told_to_name_fewer(self, rng):
        calm = 0.01 * rng.normal(size=1000)
        wild = calm.copy()
        wild[10] = 0.3
        book = ns.Portfolio(walk({"calm": calm, "wild": wild}), {"calm": 1})
        with pytest.raises(ValueError, match=r"\['calm'\] far beyond.*Ask for a smaller move"):
            book.stress({"wild": -1})


def test_a_stress_may_name_an_asset_that_is_not_held(markets):
    book = ns.Portfolio(markets, PAIR)
    nearly = ns.Portfolio(markets, PAIR.to_dict() | {"oil": 1e-3}).stress({"oil": -0.2})
    assert_allclose(book.stress({"oil": -0.2}), nearly.iloc[:2], rtol=1e-6)


class TestWhatIsShown:
    @pytest.fixture
    def wide(self, rng):
        returns = 0.01 * (rng.normal(size=(120, 1)) + rng.normal(size=(120, 200)))
        prices = walk(returns).add_prefix("$a_{")
        return ns.Portfolio(prices, pd.Series(rng.normal(1e6, 2e6, 200), prices.columns))

    def test_the_summary(self, markets):
        prices = markets.assign(oil=markets.oil[:-3], cash=1.0)
        book = ns.Portfolio(prices, BOOK.to_dict() | {"cash": 1e5}, window=500)
        lines = [" ".join(line.split()) for line in str(book.summary()).splitlines()]
        var, es = book.risk(0.99, 10).iloc[0]
        part = book.contributions()["sp500"]
        assert f"99%, 10 days {var:,.0f} {es:,.0f}" in lines
        assert f"sp500 -1,000,000 {part:,.0f} {part / shortfall(book):.1%}" in lines
        assert f"oil {markets.index[-4]:%Y-%m-%d} {markets.oil.iloc[-4]} 3 1296 3" in lines
        assert "[2] volatility='blend', tails='pareto', window=500." in lines
        assert lines[-1].endswith("cash, for never moving: ['cash'].")

    def test_a_wide_books_summary_adds_up(self, wide):
        rows = [line.split() for line in str(wide.summary()).splitlines()]
        parts = [float(row[-2].replace(",", "")) for row in rows if row and row[-1].endswith("%")]
        assert len(parts) == 11
        assert_allclose(sum(parts), shortfall(wide), atol=6)

    def test_the_largest_contributions_are_plotted_and_the_rest_summed(self, wide):
        figure = wide.plot_contributions(0.99, "var", horizon=10)
        figure.canvas.draw()
        (ax,) = figure.axes
        parts = wide.contributions(0.99, "var", horizon=10)
        top = parts[parts.abs().nlargest(25).index].sort_values(ascending=False)
        assert_allclose([bar.get_width() for bar in ax.patches], top)
        assert [label.get_text() for label in ax.get_yticklabels()] == list(top.index)
        assert ax.get_title() == f"Next 10 periods' 99% value at risk: {parts.sum() / 1e6:.3g}m"
        hedges = parts.drop(top.index).loc[lambda part: part < 0]
        described = f"{hedges.sum() / 1e6:.3g}m ({hedges.sum() / parts.sum():.1%})"
        assert f"other hedges ({len(hedges)}): {described}" in ax.get_xlabel()

    def test_every_plot_has_money_on_its_axis(self, markets):
        book = ns.Portfolio(markets, 1000 * BOOK)
        axes = [
            book.plot_contributions().axes[0].xaxis,
            book.forecast.plot().axes[0].yaxis,
            book.backtest().plot().axes[0].yaxis,
        ]
        for axis in axes:
            ticks = axis.get_major_formatter().format_ticks([-1.125e9, -0.0, 0.25, 5e4, 2e7])
            assert ticks == ["-1.125bn", "0", "0.25", "50k", "20m"]
        assert axes[2].get_label_text() == "profit"

    def test_weights_keep_their_digits(self, markets):
        book = ns.Portfolio(markets, {"sp500": 0.25, "oil": -0.15})
        assert "net 0.1 and gross 0.4;" in repr(book)
        assert f"{shortfall(book):.4g}" in str(book.summary())


def test_a_horizons_contributions_do_not_depend_on_the_units_of_a_change(rng):
    news = rng.standard_t(6, (1001, 2))
    changes = pd.DataFrame(news[1:] + [0.6, 0.0] * news[:-1], columns=["smoothed", "liquid"])
    plain = ns.Portfolio.from_returns(changes, {"smoothed": 1e4, "liquid": 1e4})
    scaled = ns.Portfolio.from_returns(changes * [0.01, 1], {"smoothed": 1e6, "liquid": 1e4})
    assert_allclose(scaled.contributions(horizon=10), plain.contributions(horizon=10), rtol=1e-6)
