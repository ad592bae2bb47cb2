"""Forecasts and backtests, against values worked out day by day."""

import itertools
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from arch.data import wti
from arch.univariate.base import ARCHModel
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns
from nigstats.risk.volatility.averages import robust_level

VOLATILITIES = ["blend", "ewma", "gjr", None]


def blend_by_hand(moves):
    """Return each day's level and direction, and the next day's, by a plain loop."""
    first = np.minimum(abs(moves[:20]), 8 * np.median(abs(moves[:20])))
    decays, sums, weights = np.array([0.998, 0.96, 0.5, 0.85]), np.zeros(4), np.zeros(4)
    levels, directions = [], []
    for day, move in enumerate([*moves, 0.0]):
        means = sums / np.maximum(weights, 1)
        levels.append(first.mean() if day < 20 else means[:3] @ [0.25, 0.55, 0.2])
        directions.append(means[3] / levels[-1])
        size = first[day] if day < 20 else min(abs(move), 8 * levels[-1])
        sums, weights = (
            decays * sums + [size, size, size, np.sign(move) * size],
            decays * weights + 1,
        )
    return np.array(levels), np.array(directions)


def autocorrelation_by_hand(values):
    moves = values[values != 0]
    level = blend_by_hand(moves)[0][:-1]
    cap = np.where(np.arange(moves.size) < 20, 8 * np.median(abs(moves[:20])), 8 * level)
    capped = moves.clip(-cap, cap)
    products = squares = 0.0
    for day in range(moves.size - 1):
        a, b = capped[day : day + 2] / level[day]
        products = 0.999 * products + 2 * a * b
        squares = 0.999 * squares + a * a + b * b
    r = products / squares
    return np.clip(r**3 / (r**2 + 1 / min(moves.size - 1, 1000)), -0.45, 0.5)


def test_the_level_is_that_of_a_daily_loop(returns):
    moves = returns.to_numpy()[:900].copy()
    moves[[3, 400, 401, 402]], moves[600:] = [0.7, 2.3, -2.3, 1.0], 1000 * moves[600:]
    assert_allclose(robust_level(moves)[0], blend_by_hand(moves)[0], rtol=1e-12)


def test_the_default_forecast_by_hand(returns):
    moves = returns.to_numpy()[:700]
    level, direction = blend_by_hand(moves)
    relative, past = (moves / level[:-1])[-500:], direction[-501:-1]

    def law(point, direction):
        mean, b0, b1, s, log_kappa = point
        excess = 3 * np.exp(log_kappa) + 15 * s * s
        return ns.norminvgauss.from_moments(
            mean=mean, std=np.exp(b0 + b1 * direction), skew=3 * s, excess_kurtosis=excess
        )

    def cost(point):
        return (
            25 * point[2] ** 2
            + point[3] ** 2 / 2
            + (point[4] - np.log(0.6)) ** 2 / 8
            - law(point, past).logpdf(relative).sum()
        )

    best = optimize.minimize(cost, np.zeros(5)).x
    plain = ns.forecast(moves, tails="nig", window=500)
    assert_allclose(
        plain.dist.ppf([0.01, 0.9]),
        level[-1] * law(best, direction[-1]).ppf([0.01, 0.9]),
        rtol=1e-4,
    )
    assert_allclose(plain.volatility, level[-1] * law(best, direction[-1]).std(), rtol=1e-4)

    # The tails start at the deciles of the shocks.
    shocks = np.sort((relative - best[0]) * np.exp(best[2] * (direction[-1] - past))) + best[0]
    joints = level[-1] * np.array([shocks[49:51].mean(), shocks[449:451].mean()])
    assert_allclose(ns.forecast(moves, window=500).dist.ppf([0.1, 0.9]), joints, rtol=1e-4)


def test_pareto_tails_recover_a_power_law(rng):
    truth = stats.genpareto(0.2)
    draws = truth.rvs(100_000, random_state=rng) * rng.choice([-1, 1], 100_000)
    law = ns.forecast(draws, volatility=None, window=None).dist
    assert_allclose([law.lower.shape, law.upper.shape], 0.2, atol=0.04)
    assert_allclose(law.value_at_risk(0.99), truth.isf(0.02), rtol=0.03)
    assert_allclose(
        law.expected_shortfall(0.99), truth.expect(lb=truth.isf(0.02), conditional=True), rtol=0.04
    )


@pytest.mark.parametrize("size", [20, 60, 3000])
def test_the_law_is_proper(returns, size):
    law = ns.forecast(returns[:size]).dist
    joints = [law.lower.start, law.upper.start]
    q = np.sort([*np.linspace(0.001, 0.999, 99), law.share - 1e-12, law.share + 1e-12, 1e-9])
    x = law.ppf(q)
    assert (np.diff(x) >= 0).all()
    assert_allclose([law.cdf(x), 1 - law.sf(x)], [q, q], atol=1e-12)
    assert_allclose(law.isf(1 - q[1:]), x[1:], atol=1e-12)
    assert_allclose(law.pdf(np.add(joints, 1e-12)), law.pdf(np.subtract(joints, 1e-12)), rtol=1e-6)
    assert law.ppf([0, 1]).tolist() == [-np.inf, np.inf]
    assert np.isnan(law.ppf([-0.1, 1.1, np.nan])).all()
    assert_allclose(integrate.quad(law.pdf, x[1], x[-1], points=joints)[0], 0.998)
    for level in (0.5, 0.85, 0.975, 0.9999):
        mean = integrate.quad(law.ppf, 0, 1 - level, points=[min(law.share, 1 - level)], epsabs=0)[
            0
        ] / (1 - level)
        assert_allclose(law.expected_shortfall(level), -mean, rtol=1e-6)
    assert_allclose(
        law.mean(), integrate.quad(law.ppf, 0, 1, points=[law.share, 1 - law.share])[0], atol=1e-8
    )
    assert stats.kstest(law.rvs(4000, 0), law.cdf).pvalue > 0.01


def test_the_law_has_a_frozen_law_s_methods(returns):
    law = ns.forecast(100 * returns[:1500]).dist
    joints = [law.lower.start, law.upper.start]

    def integral(function, low=-np.inf, high=np.inf):
        cuts = np.clip([low, *joints, high], low, high)
        return sum(
            integrate.quad(lambda x: function(x) * law.pdf(x), *ends, epsabs=1e-10)[0]
            for ends in itertools.pairwise(cuts)
        )

    mean = integral(lambda x: x)
    variance, third, fourth = (integral(lambda x, k=k: (x - mean) ** k) for k in (2, 3, 4))
    moments = [mean, variance, third / variance**1.5, fourth / variance**2 - 3]
    assert_allclose(law.stats("mvsk"), moments, rtol=1e-5)
    assert_allclose([law.std() ** 2, law.moment(2)], [variance, variance + mean**2], rtol=1e-7)
    assert_allclose(law.entropy(), -integral(law.logpdf), rtol=1e-7)
    assert_allclose(law.expect(np.cos, -3, 0.5), integral(np.cos, -3, 0.5), rtol=1e-7)
    assert_allclose(law.expect(), mean, rtol=1e-6)
    for x in (-4.0, 0.1, 3.0):
        assert_allclose(law.mean_below(x), integral(lambda v: v, high=x) / law.cdf(x), rtol=1e-5)
        assert_allclose(law.mean_above(x), law.expect(lb=x, conditional=True), rtol=1e-5)
    x = np.array([-1e6, -2, 0, 2, 1e6])
    assert_allclose(np.exp([law.logcdf(x), law.logsf(x)]), [law.cdf(x), law.sf(x)])
    assert_allclose(law.logcdf(1e6), -law.sf(1e6))
    assert_allclose(law.cdf(law.interval(0.9)), [0.05, 0.95])
    assert law.support() == (-np.inf, np.inf)


def test_moments_that_a_power_tail_lacks(returns):
    law = ns.forecast(returns).dist
    lower, upper = (tail._replace(shape=np.float64(0.4)) for tail in (law.lower, law.upper))
    assert replace(law, lower=lower).stats("sk") == (-np.inf, np.inf)
    both = replace(law, lower=lower, upper=upper)
    assert_allclose(both.var(), both.expect(lambda x: (x - both.mean()) ** 2), rtol=1e-6)
    assert np.isnan(both.moment(3))


@pytest.mark.parametrize("tails", ["pareto", "nig"])
def test_a_panel_is_a_mapping_with_nan_for_a_lost_series(returns, tails):
    panel = pd.DataFrame({"a": returns[:400], "lost": returns[:5], "b": returns[:400]})
    forecast = ns.forecast(panel, tails=tails)
    assert list(forecast) == ["a", "lost", "b"]
    assert "a" in forecast
    assert 0 not in forecast
    law = forecast.dist
    alone = [one.dist.expected_shortfall(0.99) for one in forecast.values()]
    assert_allclose(law.expected_shortfall(0.99), alone)
    for values in (alone, law.value_at_risk(0.99), law.std(), law.mean_below(0), law.rvs()):
        assert np.isnan(values).tolist() == [False, True, False]
    assert repr(forecast["lost"]) == "<No forecast: fewer than 20 returns are not zero>"
    draws = law.rvs((500, 3), random_state=0)
    assert abs(stats.spearmanr(draws[:, 0], draws[:, 2]).statistic) < 0.12
    for size in (500, (500, 1)):
        with pytest.raises(ValueError, match="size"):
            law.rvs(size)


def test_pandas_and_numpy_hold_a_forecast_whole(returns):
    panel = pd.DataFrame({"a": returns[:300], "b": -returns[:300]})
    each = panel.apply(ns.forecast)
    assert_allclose([one.volatility for one in each], ns.forecast(panel).volatility)
    assert np.array(each.tolist()).shape == (2,)
    assert len(ns.forecast(panel)) == len(dict(ns.forecast(panel).items())) == 2


def test_ewma_by_hand(returns):
    data = returns.iloc[:700]
    variance = [np.mean(data.iloc[:250] ** 2)]
    for value in data.iloc[:-1]:
        variance.append(0.9 * variance[-1] + 0.1 * value**2)
    shocks, scale = (data / np.sqrt(variance)).iloc[199:699], np.sqrt(variance[-1])
    backtest = ns.backtest(data, volatility="ewma", tails="nig", decay=0.9, window=500, step=1)
    laws = {
        "nig": ns.NIGModel(shocks).fit().dist,
        "normal": stats.norm(shocks.mean(), shocks.std(ddof=0)),
        "t": stats.t(*stats.t.fit(shocks)),
    }
    for name, law in laws.items():
        expected = -scale * np.array(
            [law.ppf(0.01), law.expect(ub=law.ppf(0.01), conditional=True)]
        )
        assert_allclose(backtest.forecasts_of(name).iloc[-1], expected, rtol=1e-4)
    worst = -scale * np.sort(shocks)[:5]
    assert_allclose(backtest.forecasts_of("historical").iloc[-1], [worst[-1], worst.mean()])
    assert backtest.forecasts.equals(backtest.forecasts_of("nig"))


def test_baselines_by_hand(returns):
    moves = returns[returns != 0][:1500]
    backtest, past = (
        ns.backtest(moves, volatility=None, window=300, min_nobs=300),
        moves.shift().rolling(300),
    )
    for model, quantile in (
        ("normal", past.mean() + stats.norm.ppf(0.01) * past.std(ddof=0)),
        ("historical", past.quantile(2 / 299, interpolation="nearest")),
    ):
        assert_allclose(backtest.forecasts_of(model)["var"], -quantile[300:])


def test_gjr_by_hand(returns):
    data = returns.iloc[3000:3700]
    backtest = ns.backtest(data, volatility="gjr", tails="nig", min_nobs=600, step=100)
    model = arch_model(100 * data, o=1)
    model.distribution = ns.NIGInnovations()
    fit = model.fit(last_obs=600, disp="off")
    ahead = fit.forecast(start=599)
    mean, std = (v.to_numpy()[:-1, 0] / 100 for v in (ahead.mean, np.sqrt(ahead.variance)))
    law = ns.norminvgauss.from_shape(mean=mean, std=std, **fit.params[-2:])
    assert_allclose(backtest.forecasts.T, [-law.ppf(0.01), law.expected_shortfall(0.99)], rtol=2e-3)
    shocks = fit.std_resid.dropna()
    for name, quantile in (
        ("normal", shocks.mean() + stats.norm.ppf(0.01) * shocks.std(ddof=0)),
        ("historical", np.sort(shocks)[5]),
    ):
        assert_allclose(backtest.forecasts_of(name)["var"], -(mean + std * quantile), rtol=2e-3)


@pytest.mark.parametrize("failures", [1, 3])
def test_a_failed_gjr_fit_is_tried_again_and_never_used(returns, monkeypatch, failures):
    data, calls, fit = returns[:520], [], ARCHModel.fit
    options = {"volatility": "gjr", "min_nobs": 500, "step": 10}
    clean = ns.backtest(data, **options).forecasts

    def sabotaged(self, **options):  # far below the maximum, with a flag of success
        found = fit(self, **options)
        calls.append(found)
        found._loglikelihood -= 1000 * (len(calls) <= failures)
        return found

    monkeypatch.setattr(ARCHModel, "fit", sabotaged)
    with warnings.catch_warnings(action="ignore", category=EstimationWarning):
        backtest = ns.backtest(data, **options)
    lost = 10 * (failures == 3)
    assert backtest.reason.tolist() == ["the GJR fit failed"] * lost + [None] * (20 - lost)
    assert_allclose(backtest.forecasts, clean.mask(backtest.reason.notna(), axis=0), rtol=0.01)


@pytest.mark.parametrize("volatility", VOLATILITIES)
@pytest.mark.parametrize("tails", ["pareto", "nig"])
def test_a_forecast_is_the_backtests_row_on_a_refit_day(returns, volatility, tails):
    options = {"volatility": volatility, "tails": tails, "window": 300}
    backtest = ns.backtest(returns[:700], [0.9, 0.99], horizon=5, step=200, **options)
    for day in (250, 650):
        risk = ns.forecast(returns[:day], **options).risk([0.9, 0.99], 5)
        assert_allclose(backtest.forecasts.loc[returns.index[day]], risk.stack(), rtol=1e-7)
        assert_allclose(backtest.returns[returns.index[day]], returns[day : day + 5].sum())
    assert len(backtest.forecasts) == 90


@pytest.mark.parametrize("volatility", VOLATILITIES)
@given(day=st.integers(60, 119), shock=st.floats(-1e3, 1e3))
def test_no_forecast_depends_on_its_own_day_or_a_later_one(returns, volatility, day, shock):
    data = returns.iloc[2300:2420]
    changed = pd.concat(
        [data.iloc[:day], shock * data.iloc[day:] - 0.01 * np.sin(data.iloc[day:] * 1e4)]
    )
    options = {
        "volatility": volatility,
        "window": 80,
        "min_nobs": 60,
        "step": 60 if volatility == "gjr" else 9,
    }
    before, after = (
        ns.backtest(x, **options).forecasts[: data.index[day]] for x in (data, changed)
    )
    assert_allclose(after, before, rtol=1e-12)


@pytest.mark.parametrize("volatility", ["blend", "ewma", None])
@pytest.mark.parametrize("unit", [1e-200, 100, -1e200])
def test_units_order_and_side(returns, volatility, unit):
    law = ns.forecast(returns, volatility=volatility).dist
    other = ns.forecast(unit * returns[::-1], volatility=volatility).dist
    q = np.array([0.01, 0.3, 0.7, 0.99])
    assert_allclose(other.ppf(q[:: int(np.sign(unit))]) / unit, law.ppf(q), rtol=1e-5)


def test_risk_follows_the_market_and_the_horizon(returns):
    calm, panic = (
        ns.forecast(returns[:day]).risk(0.99, [1, 9]) for day in ("2017-10-02", "2008-10-15")
    )
    assert calm["var"].iloc[0] < 0.013 < 0.12 < panic["var"].iloc[0]
    rho = autocorrelation_by_hand(returns[:"2008-10-15"].to_numpy())
    assert rho < -0.03
    assert panic["var"].iloc[1] < 0.8 * np.sqrt(9 + 16 * rho) * panic["var"].iloc[0]
    assert calm["var"].iloc[1] > 1.05 * np.sqrt(9) * calm["var"].iloc[0]


def test_volatility_reverts_by_hand(returns):
    moves = returns[returns != 0][:"2008-10-15"]
    std = np.sqrt((moves**2).ewm(alpha=0.06, adjust=False).mean())
    usual_ratio = stats.gmean(std[-1001:-1]) / std.iloc[-1]
    forecast = ns.forecast(moves, volatility="ewma")
    assert_allclose(forecast.usual_volatility, usual_ratio * forecast.volatility)
    risk = forecast.risk(0.99, [1, 26])
    root = np.sqrt(26 + 50 * autocorrelation_by_hand(moves.to_numpy()))
    assert_allclose(risk.iloc[1], usual_ratio**0.3 * root * risk.iloc[0])
    steady = ns.forecast(moves, volatility=None).risk(0.99, [1, 26])
    assert_allclose(steady.iloc[1], root * steady.iloc[0])


@pytest.mark.parametrize("size", [36, 60, 120])
def test_a_short_history_is_breached_as_often_as_it_should_be(rng, size):
    truth = stats.t(5)
    law = ns.forecast(truth.rvs((size, 1000), random_state=rng)).dist
    assert_allclose(np.nanmean(truth.cdf(law.ppf(0.01))), 0.012, atol=0.0025)


def test_a_short_history_s_law_is_widened_about_its_mean(returns):
    data = returns[2400:2450] + 0.003
    fitted = ns.NIGModel(data).fit().dist
    q = [0.01, 0.5, 0.9]
    expected = fitted.mean() + 1.16 * (fitted.ppf(q) - fitted.mean())
    assert_allclose(ns.forecast(data, volatility=None, tails="nig").dist.ppf(q), expected, 1e-5)
    deciles = np.sort(data)[[[4, 5], [44, 45]]].mean(axis=1)
    joints = fitted.mean() + 1.16 * (deciles - fitted.mean())
    forecast = ns.forecast(data, volatility=None)
    assert_allclose(forecast.dist.ppf([0.1, 0.9]), joints, 1e-5)
    assert_allclose(forecast.volatility, 1.16 * fitted.std(), 1e-5)


@pytest.mark.parametrize("size", [20, 200, 1500])
def test_the_autocorrelation_by_hand(returns, size):
    smoothed = returns.rolling(2).mean().to_numpy()[1 : size + 1].copy()
    smoothed[-3] = 0.5
    found = ns.forecast(np.insert(smoothed, 10, 0.0)).autocorrelation
    assert_allclose(found, autocorrelation_by_hand(smoothed))


@pytest.mark.parametrize("echo", [-0.5, 0, 0.5])
def test_a_horizon_allows_for_returns_that_follow_each_other(rng, echo):
    news = rng.standard_t(6, (3001, 8))
    panel = news[1:] + echo * news[:-1]
    true_growth = np.sqrt((10 * (1 + echo**2) + 18 * echo) / (1 + echo**2))
    es = ns.forecast(panel).risk(0.99, [1, 10])["es"].unstack()
    assert_allclose((es[10] / es[1]).mean(), true_growth, rtol=0.05)


def test_a_series_that_only_bounces_still_gains_risk_with_time(rng):
    bouncing = np.resize([1, -1], 500) * rng.uniform(0.5, 1.5, 500)
    assert ns.forecast(bouncing).autocorrelation == -0.45


@pytest.mark.parametrize("volatility", VOLATILITIES)
def test_dirty_prices(returns, volatility):
    clean = returns.to_numpy()[:1500]
    expected = ns.forecast(clean, volatility=volatility).risk()
    halted = np.insert(clean, [900] * 200 + [1500] * 30, 0.0)
    assert ns.forecast(halted, volatility=volatility).risk().equals(expected)
    for flaw in ([-np.log(2), 0], [np.log(100), -np.log(100)]):
        dirty = clean.copy()
        dirty[1200:1202] += flaw
        ratios = ns.forecast(dirty, volatility=volatility).risk() / expected
        assert ratios["var"].between(0.9, 1.35).all()
        assert ratios["es"].between(0.9, 1.45).all()


HALTED_VALUES = {
    "one rate": np.full(60, -8e-5),
    "a rate that steps": np.repeat([-8e-5, -1.6e-4, -1.2e-4], 20),
    "a rate that creeps": np.linspace(-8e-5, -9e-5, 60),
}


@pytest.mark.parametrize("volatility", ["blend", "ewma", None])
@pytest.mark.parametrize("halt", HALTED_VALUES.values(), ids=HALTED_VALUES)
def test_a_halt_in_excess_returns(returns, volatility, halt):
    before, after = np.split(returns.to_numpy()[:700] - 8e-5, [600])
    expected = ns.forecast(before, volatility=volatility).risk(0.99, [1, 10])
    during = ns.forecast(np.append(before, halt), volatility=volatility).risk(0.99, [1, 10])
    assert_allclose(during, expected, rtol=1e-9)
    options = {"volatility": volatility, "min_nobs": 600, "step": 200}
    halted = ns.backtest(np.hstack([before, halt, after]), **options).forecasts["var"].to_numpy()
    clean = ns.backtest(np.hstack([before, after]), **options).forecasts["var"].to_numpy()
    assert_allclose(halted[3:61], clean[0])
    assert_allclose(halted[65:], clean[5:], rtol=0.06)


def test_a_halt_is_known_from_earlier_days_alone(returns):
    data = np.append(returns[:300], np.full(6, -8e-5))
    backtest = ns.backtest(data, min_nobs=299, step=1).forecasts
    for day in range(299, 306):
        assert_allclose(backtest.loc[day], ns.forecast(data[:day]).risk(0.99).iloc[0], rtol=1e-7)


def test_what_is_and_is_not_a_halt(returns):
    data = returns.to_numpy()[:400]
    expected = ns.forecast(data).volatility
    assert_allclose(ns.forecast(np.append([-8e-5] * 300, data)).volatility, expected, rtol=0.02)
    delisted = np.append(data, np.repeat([-8e-5, -2e-4], 2000))
    assert ns.forecast(delisted).volatility == expected
    assert ns.forecast(np.append(data, [-0.05] * 4)).volatility > 3 * expected  # at a price limit
    pegged = np.hstack([data, [1e-4, 1e-4], data / 100])
    assert ns.forecast(pegged).volatility < expected / 4
    ticks = np.append(np.round(data / 1.5e-3), [1] * 5)
    nearly = ticks * np.resize([1.015, 0.985], 405)
    assert_allclose(ns.forecast(ticks).volatility, ns.forecast(nearly).volatility, rtol=0.02)


@pytest.mark.parametrize(
    ("step", "name"), [("h", "hours"), ("B", "days"), ("MS", "months"), ("5min", "periods")]
)
def test_periods_go_by_their_name(returns, step, name):
    series = returns[:400].set_axis(pd.date_range("1990", periods=400, freq=step))
    assert f"in 150 {name}," in repr(ns.backtest(series))
    backtest = ns.backtest(series, horizon=2)
    assert f"of 2 {name}," in repr(backtest)
    figure = backtest.plot()
    figure.canvas.draw()
    assert figure.axes[0].get_title("left").endswith(f", 2 {name}")
    boxes = [label.get_window_extent() for label in figure.axes[0].get_xticklabels()]
    assert not any(left.overlaps(right) for left, right in itertools.pairwise(boxes))


def test_a_day_without_a_forecast_has_its_reason(returns):
    data = returns[:600].mask(np.arange(600) < 300, 0.0)
    with pytest.warns(EstimationWarning, match="126 days have no forecast"):
        backtest = ns.backtest(data)
    assert backtest.reason.notna().equals(backtest.forecasts["var"].isna())
    assert backtest.reason.iloc[0] == "fewer than 20 returns are not zero"
    assert backtest.summary(9).days.tolist() == [224] * 5


def test_a_young_window_is_refitted_often(returns):
    row = ns.backtest(returns[:300], min_nobs=60).forecasts.iloc[10]
    assert_allclose(row, ns.forecast(returns[:70]).risk(0.99).iloc[0], rtol=1e-7)


def test_calibration_on_three_markets(prices):
    panel = ns.returns(prices.join(wti.load(), how="outer"))
    table = pd.concat(ns.backtest(side * panel, [0.975, 0.99]).summary(9) for side in (1, -1))
    means = (
        table.assign(rate=table.breaches / table.expected).groupby("model").mean(numeric_only=True)
    )
    assert_allclose(means.loc["nig-pareto", ["rate", "es_ratio"]], [1, 1], atol=0.1)
    assert abs(means.es_ratio["nig-pareto"] - 1) < 0.02
    assert means.es_ratio["normal"] > 1.08


def test_a_panel(returns):
    panel = pd.DataFrame({"all": returns[:900], "late": 2 * returns[300:900], "$few$": returns[:5]})
    forecast = ns.forecast(panel[::-1])
    assert forecast.reason.tolist() == [None, None, "fewer than 20 returns are not zero"]
    risk = forecast.risk(horizons=[1, 10])
    assert risk.index.names == ["series", "level", "horizon"]
    assert risk.loc["$few$"].isna().all(axis=None)
    with pytest.warns(EstimationWarning, match="1 series"):
        backtest = ns.backtest(panel, [0.975, 0.99])
    summary = backtest.summary(9)
    assert summary.index.names == ["series", "level", "model"]
    for place, name in enumerate(["all", "late"]):
        alone = ns.forecast(panel[name])
        assert_allclose(risk.loc[name], alone.risk(horizons=[1, 10]), rtol=1e-7)
        assert_allclose(
            [forecast.volatility[name], forecast[name].volatility], alone.volatility, rtol=1e-7
        )
        assert_allclose(forecast.dist.cdf(0.01)[place], alone.dist.cdf(0.01), rtol=1e-7)
        single = ns.backtest(panel[name], 0.99)
        assert backtest.forecasts[name][0.99].dropna().equals(single.forecasts)
        assert backtest.breaches[name, 0.99].sum() == single.breaches.sum()
        pd.testing.assert_frame_equal(
            summary.loc[name].loc[0.99], single.summary(9), check_dtype=False
        )
    assert f"{risk['es'].iloc[0]:#.4g}" in str(forecast.summary())
    assert [bar.get_width() for bar in forecast.plot().axes[0].patches[:2]] == risk["var"].iloc[
        [6, 2]
    ].tolist()


def test_plots(returns):
    named = returns.rename(r"$\bad{ $")
    forecast, backtest = ns.forecast(named), ns.backtest(named, [0.975, 0.99])
    assert forecast.plot().axes[0].lines[0].get_ydata()[0] == -forecast.risk(0.99)["var"].item()
    figure = backtest.plot(level=0.99, baseline="normal")
    figure.canvas.draw()
    ax, counts = figure.axes[0], backtest.summary(9).breaches[0.99]
    assert ax.get_title("left") == r"$\bad{ $: nig-pareto, blend volatility"
    assert len(ax.lines[-1].get_xdata()) == counts.iloc[0]
    assert ax.lines[1].get_label() == f"normal: {counts['normal']} breaches"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: ns.backtest(r, 0.01), "such as 0.99"),
        (lambda r: ns.backtest(r, [0.99, 0.99]), "different"),
        (lambda r: ns.backtest(r[:100]), "too few"),
        (lambda r: ns.backtest(np.exp(r.cumsum()).mask(r > 0.1, -5)), "prices"),
        (lambda r: ns.forecast(pd.DataFrame({"r": r, "gross": 1 + r})), "'gross'.*prices"),
        (lambda r: ns.backtest(r, volatility="garch"), "volatility must be"),
        (lambda r: ns.backtest(r, decay=0.9), "decay belongs"),
        (lambda r: ns.backtest(r, horizon=64), "1 to 63"),
        (lambda r: ns.backtest(r).forecasts_of("vendor"), "'historical'"),
        (lambda r: ns.backtest(0 * r), "not zero"),
        (lambda r: ns.backtest(r.sample(frac=1, random_state=0)), "neither direction"),
        (lambda r: ns.forecast(r).risk(horizons=0.5), "whole number"),
        (lambda r: ns.forecast(r[:19]), "longer series"),
        (lambda r: ns.forecast(np.sign(r), volatility=None), "stale or bad"),
    ],
)
def test_errors_name_the_cause(returns, call, message):
    with pytest.raises(ValueError, match=message):
        call(returns)
