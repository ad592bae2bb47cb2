"""The forecast of one series or of a panel."""

import numpy as np
import pandas as pd
import pytest
from helpers.forecasts import blend_by_hand
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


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


@pytest.mark.parametrize("volatility", ["blend", "ewma", None])
@pytest.mark.parametrize("unit", [1e-200, 100, -1e200])
def test_units_order_and_side(returns, volatility, unit):
    law = ns.forecast(returns, volatility=volatility).dist
    other = ns.forecast(unit * returns[::-1], volatility=volatility).dist
    q = np.array([0.01, 0.3, 0.7, 0.99])
    assert_allclose(other.ppf(q[:: int(np.sign(unit))]) / unit, law.ppf(q), rtol=1e-5)


def test_a_panel(returns):
    panel = pd.DataFrame({"all": returns[:900], "late": 2 * returns[300:900], "$few$": returns[:5]})
    forecast = ns.forecast(panel[::-1])
    assert forecast.reason.tolist() == [None, None, "fewer than 20 returns are not zero"]
    risk = forecast.risk(horizons=[1, 10])
    assert risk.index.names == ["series", "level", "horizon"]
    assert risk.loc["$few$"].isna().all(axis=None)
    with pytest.warns(EstimationWarning, match="1 series") as caught:
        backtest = ns.backtest(panel, [0.975, 0.99])
    assert caught[0].filename == __file__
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


def test_a_forecast_names_the_last_day_that_its_own_series_has(returns):
    recent, missing = returns[-300:], {"whole": 0, "late": 1, "stopped": 7}
    panel = pd.DataFrame({name: recent[: 300 - days] for name, days in missing.items()})
    forecast = ns.forecast(panel)
    rows = [line.split()[:2] for line in str(forecast.summary()).splitlines()]
    for name, column in panel.items():
        day = f"{column.last_valid_index():%Y-%m-%d}"
        assert [name, day] in rows
        assert f"after {day}" in repr(forecast[name])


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
