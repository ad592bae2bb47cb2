"""How the forecasts fare on short histories, horizons and ranges, and how true their tests are.

    python benchmarks/forecast_studies.py [short] [horizons] [ranges] [sizes] [power] [lights]

Each study is seeded. It prints its table, and rewrites it if the manual has it.
The first three need real series: pip install ".[studies]".
"""

from studies import repeat  # isort: skip - it limits BLAS to one thread

import sys

import markets
import numpy as np
import pandas as pd
from market_studies import LEVELS, each
from numpy.lib.stride_tricks import sliding_window_view
from scipy import optimize, stats
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

NIG = ns.norminvgauss.from_shape(mean=0, std=1, zeta=1.5, rho=-0.15)
LAWS = {
    "normal": stats.norm(),
    "NIG": NIG,
    "t, 5 df": stats.t(5, scale=0.6**0.5),
    "t, 3 df": stats.t(3, scale=3**-0.5),
}
P_VALUES = ["kupiec_p", "independence_p", "conditional_p", "dq_p", "es_p", "severity_p", "dm_p"]


def real_series():
    return [v.to_numpy() for v in (markets.stocks_and_indices() | markets.other_markets()).values()]


def real_breaches(days, size, rng):
    """Forecast from stretches of sums of so many days; return the breach rate of both sides."""
    sums = [v[: v.size // days * days].reshape(-1, days).sum(axis=1) for v in real_series()]
    stretches = np.vstack([sliding_window_view(v, size + 1) for v in sums if v.size > size])
    stretches = rng.permutation(stretches)[:20_000]
    low, high = ns.forecast(stretches[:, :-1].T).dist.interval(0.98)
    outside = (stretches[:, -1] < low) | (stretches[:, -1] > high)
    return outside[~np.isnan(low)].mean() / 2


def short():
    sizes = (24, 36, 60, 120, 250)
    rng = np.random.default_rng(0)
    rates = {}
    for name, law in LAWS.items():
        forecasts = (ns.forecast(law.rvs((size, 5000), random_state=rng)) for size in sizes)
        rates[name] = [np.nanmean(law.cdf(each_one.dist.ppf(0.01))) for each_one in forecasts]
    for name, days in (("real days", 1), ("real months", 21)):
        rates[name] = [real_breaches(days, size, rng) for size in sizes]
    rows = [[name, *(f"{rate / 0.01:.2f}" for rate in row)] for name, row in rates.items()]
    publish(
        EVIDENCE,
        "forecast_little_history",
        markdown(["Returns", *(f"n = {n}" for n in sizes)], rows),
    )


def by_fifths(job):
    """Return each period's breach by the default and by √h, and the fifth of its volatility."""
    returns, horizon = job
    daily = ns.backtest(returns).forecasts["var"]
    fifths = pd.qcut(daily / daily.rolling(1000, min_periods=1).median(), 5, labels=False)
    # Periods that start on different days average out the luck of where they fall.
    parts = []
    for first in range(250, 250 + horizon, max(horizon // 5, 1)):
        backtest = ns.backtest(returns, horizon=horizon, min_nobs=first)
        starts = backtest.returns.index
        by_root = backtest.returns < -np.sqrt(horizon) * daily[starts]
        columns = {"default": backtest.breaches, "root": by_root, "fifth": fifths[starts]}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts)


def horizons():
    rows = []
    for horizon in (1, 5, 10, 21, 63):
        jobs = [(side * values, horizon) for values in real_series() for side in (1, -1)]
        table = pd.concat(each(by_fifths, jobs))
        parts = table[table.fifth == 0], table[table.fifth == 4], table
        rows.append([horizon, *(f"{v.default.mean():.2%} ({v.root.mean():.2%})" for v in parts)])
    header = ["Days", "calmest fifth", "most turbulent fifth", "all"]
    publish(EVIDENCE, "forecast_horizons", markdown(header, rows))


def losses_with_ranges(job):
    """Return the mean change in the quantile loss for each kind of ranges, and the breach rate."""
    returns, true = job
    rng = np.random.default_rng(0)
    kinds = {
        "none": None,
        "true": true,
        "gaps": true.mask(rng.random(true.size) < 0.3),
        "shuffled": pd.Series(rng.permutation(true), true.index),
    }
    tables = []
    for side in (1, -1):
        forecasts = {
            kind: ns.backtest(side * returns, LEVELS, ranges=given).forecasts
            for kind, given in kinds.items()
        }
        tables += [ns.evaluate(side * returns, forecasts, level) for level in LEVELS]
    changes = np.mean([v.quantile_loss / v.quantile_loss["none"] - 1 for v in tables], axis=0)
    return changes[1:], np.mean([(v.breaches / v.expected)["true"] for v in tables])


def ranges():
    series = markets.with_ranges()
    rows = [
        [name, *(f"{change:+.1%}".replace("-", "−") for change in changes), f"{rate:.2f}"]
        for name, (changes, rate) in zip(
            series, each(losses_with_ranges, series.values()), strict=True
        )
    ]
    header = ["Series", "with ranges", "30% missing", "shuffled", "breaches / expected"]
    show(markdown(header, rows))


def garch_with_std(law, days, rng):
    """Draw GARCH(1, 1) returns of persistence 0.98, and each one's true standard deviation."""
    shocks = law.rvs(days + 250, random_state=rng)
    variances = [1.0]
    for shock in shocks[:-1].tolist():
        variances.append(0.02 + (0.08 * shock**2 + 0.90) * variances[-1])
    std = np.sqrt(variances[250:])
    return std * shocks[250:], std


def true_risk(law, level):
    var = -law.ppf(1 - level)
    return var, -law.expect(ub=-var, conditional=True)


def equally_good(law, level):
    """Return a value at risk that is 10% too low, and the higher one that has its mean loss."""

    def mean_loss(var):
        return (1 - level) * var + law.expect(lambda x: -x - var, ub=-var)

    best = -law.ppf(1 - level)
    least = mean_loss(0.9 * best)
    return 0.9 * best, optimize.brentq(lambda var: mean_loss(var) - least, best, 2 * best)


def true_p_values(law, days, level, risk, rivals, rng):
    returns, std = garch_with_std(law, days, rng)
    true = pd.DataFrame(np.outer(std, risk), columns=["var", "es"])
    table = ns.evaluate(
        returns, {"low": rivals[0] * std, "high": rivals[1] * std, "true": true}, level
    )
    return [*table.loc["true", P_VALUES[:-1]], table.dm_p["high"]]


def sizes():
    rows = []
    for days in (250, 1000, 5000):
        for level in LEVELS:
            rates = []
            for law in (LAWS["normal"], NIG, LAWS["t, 3 df"]):
                settings = law, days, level, true_risk(law, level), equally_good(law, level)
                found = repeat(2000, true_p_values, *settings)
                rates.append([(found <= nominal).mean(axis=0) for nominal in (0.05, 0.002)])
            cells = (f"{100 * a:.1f} ({100 * b:.1f})" for a, b in np.max(rates, axis=0).T)
            rows.append([f"{days:,}", f"{level:.1%}", *cells])
    header = ["Days", "Level", *(f"`{name}`" for name in P_VALUES)]
    show(markdown(header, rows))


def false_p_values(days, risk, rng):
    returns, std = garch_with_std(NIG, days, rng)
    true = pd.DataFrame(np.outer(std, risk), columns=["var", "es"])
    models = {
        "true": true,
        "low": 0.8 * true,
        "flat": np.full(days, 1.1 * risk[0]),
        "thin": true.assign(es=0.87 * true.es),
    }
    table = ns.evaluate(returns, models)
    cells = ("low", "kupiec_p"), ("low", "dm_p"), ("flat", "dq_p"), ("thin", "severity_p")
    return [table.loc[cell] <= 0.05 for cell in cells]


def power():
    risk = true_risk(NIG, 0.99)
    faults = (
        ("Value at risk 20% too low", "`kupiec_p`"),
        ("The same, against the true model", "`dm_p`"),
        ("A constant value at risk", "`dq_p`"),
        ("Shortfall 13% too low", "`severity_p`"),
    )
    lengths = (250, 1000, 5000)
    found = np.array([repeat(1000, false_p_values, days, risk).mean(axis=0) for days in lengths])
    rows = [
        [*fault, *(f"{share:.0%}" for share in shares)]
        for fault, shares in zip(faults, found.T, strict=True)
    ]
    header = ["Fault", "Test", *(f"{days:,} days" for days in lengths)]
    publish(EVIDENCE, "backtest_power", markdown(header, rows))


def worst_light(days, rng):
    var = np.full(days, stats.norm.ppf(0.99))
    table = ns.evaluate(rng.normal(size=days), {"true": var}, n_mc_samples=1)
    return [table.worst_traffic_light.item() == zone for zone in ("green", "yellow", "red")]


def lights():
    rows = [
        [f"{days:,}", *(f"{share:.1%}" for share in repeat(5000, worst_light, days).mean(axis=0))]
        for days in (250, 1000, 5000)
    ]
    show(markdown(["Days", "green", "yellow", "red"], rows))


if __name__ == "__main__":
    studies = {study.__name__: study for study in (short, horizons, ranges, sizes, power, lights)}
    for name in sys.argv[1:] or studies:
        studies[name]()
