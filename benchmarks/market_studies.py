"""The studies of real markets behind the manual's claims.

    python benchmarks/market_studies.py [calibration] [far] [periods] [flaws] [ties] [books]

Each prints its tables, and rewrites those that the manual has.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import markets
import numpy as np
import pandas as pd
from arch import arch_model
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

LEVELS = [0.975, 0.99]
FORMER = "EWMA, NIG"
TESTS = {
    "kupiec_p": "Kupiec",
    "independence_p": "independence",
    "dq_p": "DQ",
    "severity_p": "severity",
}
warnings.simplefilter("ignore")


def each(task, jobs):
    with ProcessPoolExecutor() as pool:
        return list(pool.map(task, jobs))


def skew_t_forecasts(returns):
    """Return arch's GJR forecasts with skew t errors by level, on a backtest's schedule."""
    scale, parts = returns.std(), {level: [] for level in LEVELS}
    for end in range(250, returns.size, 63):
        start = max(end - 1000, 0)
        stretch = returns[start : end + 63] / scale
        fit = arch_model(stretch[: end - start], o=1, dist="skewt").fit(
            disp="off", show_warning=False
        )
        model = arch_model(stretch, o=1, dist="skewt")
        mean, std = (
            fit.params["mu"],
            model.fix(fit.params).conditional_volatility[end - start :, None],
        )
        for level in LEVELS:
            # The shortfall is the mean of the quantiles, which a cube of the level spreads out.
            roots = (np.arange(400) + 0.5) / 400
            quantiles = model.distribution.ppf(
                (1 - level) * np.append(1, roots**3), fit.params[-2:]
            )
            shocks = np.array([quantiles[0], np.mean(3 * roots**2 * quantiles[1:])])
            parts[level].append(-scale * (mean + std * shocks))
    days = pd.RangeIndex(250, returns.size)
    return {
        level: pd.DataFrame(np.vstack(v)[: days.size], days, ["var", "es"])
        for level, v in parts.items()
    }


def one_side(job):
    name, side, returns = job
    default = ns.backtest(returns, LEVELS)
    theirs = {
        "default": default.forecasts,
        "default volatility, NIG": default.forecasts_of("nig"),
        "default volatility, historical": default.forecasts_of("historical"),
        FORMER: ns.backtest(returns, LEVELS, volatility="ewma", tails="nig").forecasts,
        "historical simulation": ns.backtest(returns, LEVELS, volatility=None, step=5).forecasts_of(
            "historical"
        ),
        "arch's GJR, skew t": skew_t_forecasts(returns),
    }
    tables = []
    for level in LEVELS:
        forecasts = {key: frames[level] for key, frames in theirs.items()}
        table = ns.evaluate(pd.Series(returns), forecasts, level)
        table["loss"] = table.quantile_loss / table.quantile_loss[FORMER]
        tables.append(table.assign(series=name, side=side, level=level))
    return pd.concat(tables).reset_index()


def scores(table):
    """Return the share that passes each test, of the cases that allow it, and two medians."""
    passes = [f"{(table[test].dropna() > 0.05).mean():.0%}" for test in TESTS]
    return [*passes, f"{table.es_ratio.median():.3f}", f"{table.loss.median():.3f}"]


def groups():
    return {
        "Stocks and indices": markets.stocks_and_indices(),
        "Other markets": markets.other_markets(),
    }


def calibration():
    rows = []
    header = [*TESTS.values(), "loss / ES", "quantile loss"]
    for group, series in groups().items():
        jobs = [
            (name, side, side * values.to_numpy())
            for name, values in series.items()
            for side in (1, -1)
        ]
        table = pd.concat(each(one_side, jobs))
        title = f"{group} ({len(series)})"
        rows += [
            [title, model, *scores(part)] for model, part in table.groupby("model", sort=False)
        ]
        if series is markets.stocks_and_indices():
            by_series(table)
    publish(EVIDENCE, "forecast_one_day", markdown(["Series", "Model", *header], rows))


def far_breaches(returns):
    """Return breaches over expected: at 99.9%, and at 99% over ten days by each of two rules."""
    daily = ns.backtest(returns, [0.99, 0.999])
    ten = ns.backtest(returns, 0.99, horizon=10)
    by_root = np.sqrt(10) * daily.forecasts[0.99, "var"][ten.returns.index]
    rates = daily.breaches[0.999].mean(), ten.breaches.mean(), (ten.returns < -by_root).mean()
    return np.divide(rates, [0.001, 0.01, 0.01])


def far():
    smoothed = {
        name: (0.7 * values + 0.3 * values.shift()).dropna()
        for name, values in markets.stocks_and_indices().items()
    }
    rows = []
    for group, series in (groups() | {"Stocks and indices, smoothed": smoothed}).items():
        jobs = [side * values.to_numpy() for values in series.values() for side in (1, -1)]
        rates = np.mean(each(far_breaches, jobs), axis=0)
        rows.append([f"{group} ({len(series)})", *(f"{rate:.2f}" for rate in rates)])
    header = ["Series", "99.9%, one day", "99%, ten days", "the same by √10"]
    publish(EVIDENCE, "forecast_far", markdown(header, rows))


def by_series(table):
    def cell(row):
        failed = [name for test, name in TESTS.items() if row[test] <= 0.05]
        return f"{row.breaches}" + (f" ({', '.join(failed)})" if failed else "")

    models = ["default", "historical simulation", "arch's GJR, skew t"]
    long = table.query("side == 1 and level == 0.99").groupby("series", sort=False)
    rows = [
        [
            name,
            f"{part.expected.iloc[0]:.0f}",
            *(cell(part.set_index("model").loc[model]) for model in models),
        ]
        for name, part in long
    ]
    show(markdown(["Series", "expected", *models], rows))


def longer_period(first, returns):
    frames = {
        name: ns.backtest(returns, LEVELS, volatility=name, min_nobs=first).forecasts
        for name in ("ewma", "blend")
    }
    tables = [
        ns.evaluate(returns, {name: frame[level] for name, frame in frames.items()}, level)
        for level in LEVELS
    ]
    return pd.concat(t.assign(loss=t.quantile_loss / t.quantile_loss["ewma"]) for t in tables)


def periods():
    rows, series = [], markets.stocks_and_indices() | markets.other_markets()
    for title, days, first in (("weeks", 5, 250), ("months", 21, 100)):
        sums = [
            v.to_numpy()[: v.size // days * days].reshape(-1, days).sum(axis=1)
            for v in series.values()
        ]
        jobs = [side * values for values in sums if values.size > first + 100 for side in (1, -1)]
        table = pd.concat(each(partial(longer_period, first), jobs))
        for name, part in table.groupby("model"):
            rate = part.breaches.sum() / part.expected.sum()
            rows.append(
                [f"{title} ({len(jobs) // 2})", f'`"{name}"`', f"{rate:.2f}", *scores(part)]
            )
    header = [
        "Series",
        "volatility",
        "breaches / expected",
        *TESTS.values(),
        "loss / ES",
        "quantile loss",
    ]
    show(markdown(header, rows))


def after_a_split(volatility, returns):
    dirty = returns - np.log(2) * (np.arange(returns.size) == 3000)
    risk = [
        [
            ns.forecast(v[: 3000 + days], volatility=volatility).risk(0.99).iloc[0]
            for days in (1, 20, 500)
        ]
        for v in (dirty, returns)
    ]
    return np.divide(*risk)


def flaws():
    series, rows = [v.to_numpy() for v in markets.stocks_and_indices().values()], []
    for volatility in ("blend", "ewma", "gjr", None):
        ratios = np.median(each(partial(after_a_split, volatility), series), axis=0)
        rows.append([f"`{volatility!r}`", *(f"{var:.2f}, {es:.2f}" for var, es in ratios)])
    publish(
        EVIDENCE,
        "forecast_split",
        markdown(["volatility", "after 1 day", "20 days", "500 days"], rows),
    )


def ties():
    rng, rows = np.random.default_rng(0), []
    for size in (250, 2500):
        series = (v.to_numpy() for v in markets.stocks_and_indices().values())
        real = np.array([v[i : i + size] for v in series for i in range(0, v.size - size, size)]).T
        clean = real[:, (real == 0).mean(axis=0) < 0.04]
        rounded = [np.round(clean / clean.std(axis=0) / tick) for tick in (0.25, 0.5)]
        stale = [clean * (rng.random(clean.shape) > share) for share in (0.1, 0.2, 2 / 7)]
        alarms = [(ns.fit_columns(v).tied_share > 0).mean() for v in (real, *rounded, *stale)]
        rows.append([size, *(f"{share:.0%}" for share in alarms)])
    header = [
        "n",
        "as they are",
        "ticks of 0.25 std",
        "of 0.5 std",
        "10% stale",
        "20% stale",
        "weekends filled",
    ]
    publish(EVIDENCE, "fit_ties", markdown(header, rows))


def static_and_optimised(returns, weights):
    """Return the static law's 99% value at risk of each book, and two strategies' returns."""
    var, strategies = [], []
    for end in range(1000, len(returns), 20):
        past, ahead = returns[end - 1000 : end], returns[end : end + 20]
        law = ns.MultivariateNIGModel(past).fit().dist
        var += [[law.portfolio(w).value_at_risk(0.99) for w in weights]] * len(ahead)
        least_variance = np.linalg.solve(np.cov(past.T), np.ones(past.shape[1]))
        best = law.min_es(0.975)
        promised = np.full(len(ahead), law.portfolio(best).expected_shortfall(0.975))
        strategies.append([ahead @ best, ahead @ least_variance / least_variance.sum(), promised])
    return np.array(var), np.hstack(strategies)


def books():
    prices, rng = markets.stock_prices(), np.random.default_rng(0)
    hedged = rng.normal(size=20)
    holdings = {
        "equal weights": np.ones(20),
        "random long": rng.dirichlet(np.ones(20)),
        "long/short": hedged - hedged.mean(),
    }
    returns = ns.returns(prices, "simple").to_numpy()
    static, (least_es, least_variance, promised) = static_and_optimised(returns, holdings.values())
    rows = []
    for (name, money), var in zip(holdings.items(), static.T, strict=True):
        row = (
            ns.Portfolio(prices, pd.Series(money, prices.columns)).backtest(0.99).summary().iloc[0]
        )
        beyond = np.mean(returns[1000:] @ money < -var)
        pvalues = (f"{row[test]:.2f}" for test in TESTS)
        rows.append(
            [
                name,
                f"{row.breaches / row.days:.2%}",
                *pvalues,
                f"{row.es_ratio:.2f}",
                f"{beyond:.2%}",
            ]
        )
    header = [
        "Book",
        "breaches",
        *(f"{name} p" for name in TESTS.values()),
        "loss / ES",
        "joint fit's breaches",
    ]
    show(markdown(header, rows))

    realised = [f"{-np.sort(v)[: v.size // 40].mean():.2%}" for v in (least_es, least_variance)]
    rows = [
        ["least shortfall", f"{promised.mean():.2%}", realised[0]],
        ["least variance", "", realised[1]],
    ]
    show(
        markdown(["Weights", "97.5% shortfall, promised", "realised"], rows),
    )


if __name__ == "__main__":
    studies = {study.__name__: study for study in (calibration, far, periods, flaws, ties, books)}
    for name in sys.argv[1:] or studies:
        studies[name]()
