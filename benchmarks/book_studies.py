"""The studies of books behind the manual's claims, on skfolio's 20 US stocks.

    python benchmarks/book_studies.py [gaps] [small] [clean] [late] [agreement]

Each prints its table, and rewrites it if the manual has it.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import warnings

import markets
import numpy as np
import pandas as pd
from skfolio import datasets
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

HISTORY = 1300
LONG = [7, 1, 1, 1, 1, 1, 1, 1]
HEDGED = [7, -1, -1, -1, -1, -1, -1, -1]
warnings.simplefilter("ignore")


def stocks():
    return markets.stock_prices().loc["1997":]


def sampled_books(money, count=100):
    """Yield the prices of random stocks up to evenly spaced days, with these holdings."""
    prices = stocks()
    rng = np.random.default_rng(0)
    for end in np.linspace(HISTORY, len(prices), count).astype(int):
        names = rng.choice(prices.columns, len(money), replace=False)
        yield prices[names].iloc[end - HISTORY : end], pd.Series(money, names, dtype=float)


def shortfall(prices, holdings):
    return ns.Portfolio(prices, holdings).risk(0.975)["es"].item()


def without(rows, *, repeat=False):
    """Return a function that hides these rows of the first column."""

    def hide(prices):
        flawed = prices.copy()
        flawed.iloc[rows, 0] = np.nan
        return flawed.ffill() if repeat else flawed

    return hide


def with_holidays(prices):
    return prices.mask(np.random.default_rng(0).random(prices.shape) < 0.03)


FLAWS = {
    "Its last price is missing": without(slice(-1, None)),
    "Its last 3 prices are missing": without(slice(-3, None)),
    "Its last 3 prices are repeats": without(slice(-3, None), repeat=True),
    "Halted for 20 days": without(slice(-20, None), repeat=True),
    "Halted for 60 days": without(slice(-60, None), repeat=True),
    "Listed for 60 days": without(slice(-60)),
    "Listed for 25 days": without(slice(-25)),
    "Priced every 21st day": without(np.arange(HISTORY)[::-1] % 21 > 0),
    "Every stock lacks 3% of its prices": with_holidays,
}


def spread(ratios):
    low, median, high = np.quantile(ratios, [0.05, 0.5, 0.95])
    return f"{median:.2f} ({low:.2f} to {high:.2f})"


def gaps():
    columns = []
    for money in (LONG, HEDGED):
        ratios = [
            np.divide([shortfall(flaw(prices), held) for flaw in FLAWS.values()], truth)
            for prices, held in sampled_books(money)
            for truth in [shortfall(prices, held)]
        ]
        columns.append(map(spread, np.transpose(ratios)))
    header = ["The large holding", "long book", "hedged book"]
    publish(EVIDENCE, "book_gaps", markdown(header, zip(FLAWS, *columns, strict=True)))


def small():
    """Add a holding with 0.1% of the book's risk and each of the flaws."""
    rows = []
    for title, money in (("long", LONG), ("hedged", HEDGED)):
        changes = []
        for prices, held in sampled_books([0, *money]):
            added = held.index[0]
            total = shortfall(prices, held)
            held[added] = 0.001 * total / shortfall(prices, {added: 1.0})
            for flaw in FLAWS.values():
                flawed = flaw(prices)
                changes.append(shortfall(flawed, held) / shortfall(flawed, held.drop(added)) - 1)
        rows.append([title, len(changes), f"{np.max(np.abs(changes)):.2%}"])
    show(markdown(["Book", "cases", "largest change of the total"], rows))


def clean():
    """Backtest random books, beside the forecast of their profit as one series."""
    prices = stocks()
    rng = np.random.default_rng(0)
    tables = []
    for number in range(40):
        names = rng.choice(prices.columns, (16, 5, 2)[number % 3], replace=False)
        signs = np.resize([1, -1] if number % 2 else [1], names.size)
        book = ns.Portfolio(prices, pd.Series(signs * rng.uniform(0.5, 2, names.size), names))
        for level in (0.975, 0.99):
            forecasts = {
                "`Portfolio`": book.backtest(level).forecasts,
                "`forecast` of its profit": ns.backtest(book.pnl, level).forecasts,
            }
            table = ns.evaluate(book.pnl, forecasts, level)
            tables.append(table.assign(loss=table.quantile_loss / table.quantile_loss.iloc[1]))
    tests = ["kupiec_p", "independence_p", "dq_p", "severity_p"]
    rows = [
        [
            model,
            f"{table.breaches.sum() / table.expected.sum():.2f}",
            *(f"{(table[test] > 0.05).mean():.0%}" for test in tests),
            f"{table.loss.mean():.3f}",
        ]
        for model, table in pd.concat(tables).groupby("model", sort=False)
    ]
    passes = ["Kupiec", "independence", "DQ", "severity"]
    show(
        markdown(["", "breaches / expected", *passes, "quantile loss"], rows),
    )


def ten_day_breaches(prices, held):
    """Return the 99% breaches over expected: of the book's rule, and of the square root of ten."""
    book = ns.Portfolio(prices, held)
    ten = book.backtest(0.99, horizon=10)
    by_root = np.sqrt(10) * book.backtest(0.99).forecasts["var"][ten.returns.index]
    return ten.breaches.mean() / 0.01, (ten.returns < -by_root).mean() / 0.01


def late():
    """Price half of each book a day late, as an eastern market follows a western one."""
    rows = []
    for title, side in (("long", 1), ("hedged by its late half", -1)):
        rng = np.random.default_rng(0)
        rates = []
        for _ in range(20):
            prices = stocks()[rng.choice(stocks().columns, 16, replace=False)]
            held = pd.Series(np.repeat([1.0, side], 8), prices.columns)
            lagged = pd.concat([prices.iloc[:, :8], prices.iloc[:, 8:].shift()], axis=1).dropna()
            rates.append([*ten_day_breaches(lagged, held), ten_day_breaches(prices, held)[0]])
        rows.append([title, *(f"{rate:.2f}" for rate in np.mean(rates, axis=0))])
    header = ["Book", "half priced late", "the same by √10", "all priced on time"]
    publish(EVIDENCE, "book_late", markdown(header, rows))


def trade_gap(prices, held):
    """Return how far the effects of 10% trades are from the contributions, as a share of them."""
    parts = ns.Portfolio(prices, held).contributions()
    effects = [
        (shortfall(prices, held * (1 + step)) - shortfall(prices, held * (1 - step))) / 0.2
        for step in 0.1 * np.eye(held.size)
    ]
    return (parts - effects).abs().sum() / parts.abs().sum()


def crash_ratios():
    """Return the stress loss and that by 250-day betas, over the real one, on the worst days."""
    index = datasets.load_sp500_index().iloc[:, 0]
    prices = stocks().assign(index=index)
    moves = prices.pct_change()
    held = dict.fromkeys(stocks(), 1.0)
    profits = moves[list(held)].sum(axis=1)
    stressed = by_betas = real = 0.0
    for day in HISTORY + np.argsort(moves["index"].to_numpy()[HISTORY:])[:50]:
        fall = moves["index"].iloc[day]
        book = ns.Portfolio(prices.iloc[day - HISTORY : day], held)
        stressed += book.stress({"index": fall})["pnl"].sum()
        past = moves["index"].iloc[day - 250 : day]
        by_betas += fall * (past @ profits[past.index]) / (past @ past)
        real += profits.iloc[day]
    return stressed / real, by_betas / real


def agreement():
    joint = []
    for prices, held in sampled_books(LONG):
        book = ns.Portfolio(prices, held)
        law = book.dist.portfolio(held)
        figures = [law.value_at_risk(0.99), law.expected_shortfall(0.99), law.std()]
        joint.append(np.divide(figures, [*book.risk(0.99).iloc[0], book.forecast.volatility]))
    var, es, std = map(spread, np.transpose(joint))
    long, hedged = (
        spread([trade_gap(*book) for book in sampled_books(money, 40)]) for money in (LONG, HEDGED)
    )
    stressed, by_betas = crash_ratios()
    rows = [
        ["`dist`'s 99% value at risk, over that of `risk`", var],
        ["The same for the 99% shortfall", es],
        ["`dist`'s standard deviation of the profit, over `forecast.volatility`", std],
        ["Gap between trades of ±10% and the contributions, as a share of them: long", long],
        ["The same, hedged", hedged],
        [
            "`stress` over the real loss of all 20 stocks, on the index's 50 worst days",
            f"{stressed:.2f}",
        ],
        ["The same by least-squares betas of 250 days", f"{by_betas:.2f}"],
    ]
    publish(EVIDENCE, "book_agreement", markdown(["Figure", "Value"], rows))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (gaps, small, clean, late, agreement)}
    for name in sys.argv[1:] or studies:
        studies[name]()
