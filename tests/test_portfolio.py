"""A book in money."""

import numpy as np
import pandas as pd
import pytest
from arch.data import wti
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

BOOK = {"nasdaq": 2e6, "sp500": -1e6, "oil": 5e5}


@pytest.fixture(scope="module")
def markets(prices):
    return prices.join(wti.load()["DCOILWTICO"].rename("oil"))


def test_profit_and_risk(markets):
    before = markets.copy()
    book = ns.Portfolio(markets[::-1], BOOK)
    profit = markets.dropna().pct_change().dropna()[list(BOOK)] @ list(BOOK.values())
    pd.testing.assert_series_equal(book.pnl, profit, check_names=False)
    assert_allclose(
        book.risk([0.99], [1, 10]), ns.forecast(profit).risk([0.99], [1, 10]), rtol=1e-6
    )
    assert_allclose(book.backtest(0.99).forecasts, ns.backtest(profit).forecasts, rtol=1e-6)
    assert book.backtest().summary(9).kupiec_p.iloc[0] > 0.05
    for measure in ("var", "es"):
        parts = book.contributions(0.99, measure)
        assert_allclose(parts.sum(), book.risk(0.99)[measure])
        assert np.sign(parts).to_dict() == {"nasdaq": 1, "sp500": -1, "oil": 1}
    widths = [bar.get_width() for bar in book.plot_contributions().axes[0].patches]
    assert_allclose(widths, book.contributions().sort_values(ascending=False))
    assert markets.equals(before)


def test_one_short_holding(prices):
    book = ns.Portfolio(prices.sp500, {"sp500": -100})
    law = ns.forecast(ns.returns(prices.sp500, "simple")).dist
    assert_allclose(book.contributions(0.99, "var"), 100 * law.isf(0.01), rtol=1e-6)
    assert book.stress({"sp500": 0.1}).pnl.sum() == -10


def test_contributions_and_stress_reflect_todays_volatilities(rng):
    law = ns.multivariate_nig(cov=1e-4 * np.array([[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]]), zeta=9)
    moves = (
        law.rvs(3000, rng) * np.where(np.arange(3000) < 1000, [[1], [1], [1]], [[1], [3], [1]]).T
    )
    prices = pd.DataFrame(np.cumprod(1 + moves, axis=0), columns=list("abc"))
    book = ns.Portfolio(prices, {"b": 1, "c": 1})
    assert_allclose(book.contributions()["b"] / book.contributions().sum(), 0.9, atol=0.07)
    assert_allclose(
        ns.Portfolio(prices[:1000], {"b": 1, "c": 1}).contributions(),
        ns.Portfolio(prices[:1000], {"b": 1, "c": 1}).risk(0.975).es.item() / 2,
        rtol=0.5,
    )
    stress = book.stress({"a": -0.05})
    assert_allclose(stress["return"], [-0.09, 0], atol=0.03)
    assert_allclose(stress.pnl, stress["return"])


def test_a_storm_of_the_last_month_moves_the_shares(rng):
    moves = pd.DataFrame(0.01 * rng.standard_t(8, (1000, 2)))
    moves.iloc[-20:, 0] *= 3
    blend = ((0.002, 0.25), (0.04, 0.55), (0.5, 0.2))
    level = sum(weight * moves.abs().ewm(alpha=alpha).mean() for alpha, weight in blend)
    book = ns.Portfolio((1 + moves).cumprod(), {0: 1, 1: 1})
    today = level.iloc[-1] * (moves / level.shift())[20:].std()
    assert_allclose(np.sqrt(np.diag(book.dist.cov)), today, rtol=0.03)


def test_rows_filled_forward_leave_no_trace(markets):
    clean = markets.dropna()
    plain, filled = (ns.Portfolio(v, BOOK) for v in (clean, clean.asfreq("D").ffill()))
    assert_allclose(filled.contributions(), plain.contributions())


def test_a_late_asset_is_named(markets):
    with pytest.warns(EstimationWarning, match="mostly in 'oil'") as caught:
        book = ns.Portfolio(markets.assign(oil=markets.oil[-700:]), BOOK)
    assert [warning.filename for warning in caught] == [__file__]
    assert book.returns.index[0] == markets.index[-699]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p: ns.Portfolio(p, {"gold": 1, "oil": 1}), r"no prices for \['gold'\]"),
        (lambda p: ns.Portfolio(p.assign(oil=np.nan), BOOK), r"no prices for \['oil'\]"),
        (lambda p: ns.Portfolio(p.assign(oil=p.oil[:4000]), BOOK), r"\['oil'\] end long before"),
        (lambda p: ns.Portfolio(p.assign(oil=1.0), BOOK).contributions(), "'oil' is constant"),
        (
            lambda p: ns.Portfolio(p.assign(oil=2 * p.sp500), BOOK).contributions(),
            "'sp500', 'oil' are collinear",
        ),
        (lambda p: ns.Portfolio(ns.returns(p), BOOK), "returns already"),
        (lambda p: ns.Portfolio(p.reset_index(), BOOK), "holds dates"),
        (lambda p: ns.Portfolio(p, [1, 2, 3]), "must map"),
        (lambda p: ns.Portfolio(p, {"oil": 0}), "all zero"),
        (lambda p: ns.Portfolio(p, BOOK).stress({"oil": -10}), "simple returns"),
        (lambda p: ns.Portfolio(p, BOOK).stress({"gold": -0.1}), "no prices"),
    ],
)
def test_errors_name_the_cause(markets, call, message):
    with pytest.raises(ValueError, match=message):
        call(markets)


def test_a_halt_does_not_hide_a_correlation(prices):
    halted = prices.copy()
    halted.iloc[-900:-300, 1] = halted.iloc[-900, 1]
    halted.iloc[-300:, 1] *= halted.iloc[-301, 1] / prices.iloc[-301, 1]
    found, clean = (
        ns.Portfolio(v, {"sp500": 1, "nasdaq": 1}).stress({"sp500": -0.05})
        for v in (halted, prices)
    )
    assert_allclose(found["return"], clean["return"], rtol=0.05)
