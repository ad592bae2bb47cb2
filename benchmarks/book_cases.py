"""What is timed of portfolios."""

from functools import partial

import numpy as np
import pandas as pd
from cases import OIL, Case, gjr_forecast

import nigstats as ns

# The assets and the days of a small book, a usual one and one with ten times as many assets.
SIZES = [(2, 250), (20, 5000), (200, 5000)]
MISSING = 0.03


def _returns(n_assets, n_days, rng):
    """Return simple returns that share oil's as a factor, and so its spells of volatility."""
    factor = np.resize(OIL, n_days)
    loadings = rng.uniform(0.2, 1, n_assets)
    noise = rng.standard_t(4, (n_days, n_assets)) / 100
    dates = pd.bdate_range("2000-01-03", periods=n_days)
    return pd.DataFrame(np.expm1(np.outer(factor, loadings) + noise), dates)


def _book_calls(n_assets, n_days, rng):
    """Yield calls that each start from the table, beside arch's forecast of the profit alone."""
    returns = _returns(n_assets, n_days, rng)
    prices = (1 + returns).cumprod()
    holed = prices.mask(rng.random(prices.shape) < MISSING)
    holdings = pd.Series(rng.normal(size=n_assets))
    book = partial(ns.Portfolio, prices, holdings)
    held = book()
    calls = {
        "a book's risk: from prices, from returns, after a trade": [
            lambda: book().risk(),
            lambda: ns.Portfolio.from_returns(returns, holdings).risk(),
            lambda: held.trade({0: 1.0}).risk(),
        ],
        "its summary, contributions or stress test": [
            lambda: str(book().summary()),
            lambda: book().contributions(horizon=10),
            lambda: book().stress({0: -0.05}),
        ],
        "its risk, 3% of prices missing": [lambda: ns.Portfolio(holed, holdings).risk()],
    }
    book_returns = returns @ holdings / holdings.abs().sum()
    peer = {"arch's GJR": (partial(gjr_forecast, book_returns), 1)}
    for label, alike in calls.items():
        for call in alike:
            yield Case(label, n_assets, call, peer)


def books():
    rng = np.random.default_rng(0)
    for n_assets, n_days in SIZES:
        yield from _book_calls(n_assets, n_days, rng)
