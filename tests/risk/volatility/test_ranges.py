"""Forecasts that know each day's high and low."""

from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from arch.data import sp500
from numpy.testing import assert_allclose
from scipy import optimize
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns
from nigstats.risk.volatility.averages import robust_level
from nigstats.risk.volatility.base import Constant
from nigstats.risk.volatility.ranges import check_ranges
from nigstats.risk.volatility.registry import VOLATILITIES


@pytest.fixture(scope="module")
def ranges():
    table = sp500.load()
    return np.log(table["High"] / table["Low"])


def risk(returns, ranges=None):
    return ns.forecast(returns, ranges=ranges).risk()


def test_the_forecast_by_hand(returns, ranges):
    moves = returns[:500]
    given = ranges[moves.index].mask(np.arange(500) % 7 == 3)
    level, capped = robust_level(moves.to_numpy())
    capped = pd.Series(capped, moves.index)

    def mean(values, decay):
        return values.ewm(alpha=1 - decay).mean()

    seen = given.dropna()
    in_units = seen * mean(capped[seen.index].abs(), 0.998) / mean(seen, 0.998)
    u = in_units[20:].combine_first(capped.abs())
    blend = 0.10 * mean(u, 0.998) + 0.35 * mean(u, 0.96) + 0.55 * mean(u, 0.7)
    by_ranges = np.column_stack([np.log(u / level[1:]).clip(-1, 1), np.log(blend / level[1:])])
    by_ranges[moves.index < seen.index[20]] = 0
    covariates = np.column_stack([mean(capped, 0.85) / level[1:], by_ranges])
    covariates = np.vstack([np.zeros(3), covariates])

    def law(point, covariates):
        mean, b0, *slopes, s, log_kappa = point
        excess = 3 * np.exp(log_kappa) + 15 * s * s
        std = np.exp(b0 + covariates @ slopes)
        return ns.norminvgauss.from_moments(mean=mean, std=std, skew=3 * s, excess_kurtosis=excess)

    def cost(point):
        penalty = point[2:6] ** 2 @ [25, 2.5, 2.5, 0.5] + (point[6] - np.log(0.6)) ** 2 / 8
        return penalty - law(point, covariates[:-1]).logpdf(moves / level[:-1]).sum()

    best = law(optimize.minimize(cost, np.zeros(7)).x, covariates[-1])
    found = ns.forecast(moves, ranges=given, tails="nig").dist
    assert_allclose(found.ppf([0.01, 0.9]), level[-1] * best.ppf([0.01, 0.9]), rtol=1e-4)


def test_true_ranges_help_and_shuffled_ones_hardly_harm(returns, ranges, rng):
    shuffled = pd.Series(rng.permutation(ranges), ranges.index)
    forecasts = {
        name: ns.backtest(returns, 0.975, ranges=given).forecasts
        for name, given in {"none": None, "true": ranges, "shuffled": shuffled}.items()
    }
    loss = ns.evaluate(returns, forecasts, 0.975, n_mc_samples=1).quantile_loss
    assert loss["true"] < 0.99 * loss["none"]
    assert_allclose(loss["shuffled"], loss["none"], rtol=0.01)


def test_a_row_is_forecast_from_earlier_ranges_alone(returns, ranges):
    data = returns[:400]
    backtest = ns.backtest(data, ranges=ranges, step=50).forecasts
    day = data.index[300]
    assert_allclose(backtest.loc[day], risk(data[:300], ranges).loc[0.99].iloc[0], rtol=1e-7)
    changed = ns.backtest(data, ranges=ranges.mask(ranges.index >= day, 0.2), step=50).forecasts
    assert_allclose(changed[:day], backtest[:day], rtol=1e-12)
    assert changed["var"].iloc[51] > 1.2 * backtest["var"].iloc[51]


def test_ranges_as_users_hold_them(returns, ranges):
    data = returns[:600]
    own = ranges[data.index]
    expected = risk(data, ranges)
    pairs = [
        (data, 1e4 * ranges[::-1]),
        (data, ranges.astype("Float64").to_frame("hl")),
        (data, ranges.set_axis(ranges.index.date)),
        (data[::-1], own.to_numpy()[::-1]),
        (data.tolist(), own.astype("float32")),
    ]
    for pair in pairs:
        assert_allclose(risk(*pair), expected, rtol=1e-5)
    lost = np.arange(600) % 9 == 0
    with_gaps = risk(data, own[~lost])
    for filler in (np.nan, 0.0, np.inf):
        assert_allclose(risk(data, own.mask(lost, filler)), with_gaps)
    assert_allclose(risk(data, np.ma.array(own, mask=lost)), with_gaps)


def test_a_bad_low_has_a_bounded_effect(returns, ranges):
    bad, worse = (ranges.mask(ranges.index == "2018-12-03", size) for size in (1.0, 1000.0))
    assert_allclose(risk(returns, worse), risk(returns, bad))
    change = risk(returns, bad) / risk(returns, ranges) - 1
    assert 0 < change.abs().max(axis=None) < 0.05


def test_a_panel_matches_its_ranges_by_name(returns, ranges):
    panel = pd.DataFrame({"a": returns[:700], "late": returns[200:700], "fund": returns[:700]})
    given = pd.DataFrame({"fund": np.nan, "other": -1.0, "late": ranges, "a": ranges})
    found = risk(panel, given)
    assert_allclose(found.loc["a"], risk(panel["a"], ranges), rtol=1e-7)
    assert_allclose(found.loc["late"], risk(panel["late"], given), rtol=1e-7)
    assert_allclose(found.loc["fund"], risk(panel["fund"]), rtol=1e-6)
    late = ns.backtest(panel, ranges=given).forecasts["late"].dropna()
    assert_allclose(late, ns.backtest(panel["late"], ranges=ranges).forecasts, rtol=1e-7)


def test_a_new_volatility_gets_its_dated_input(returns, ranges, monkeypatch):
    class LastRange(Constant):
        inputs: ClassVar = {"ranges": check_ranges}

        def filter(self, moves, warm_up):
            scale = np.append(0.01, moves.inputs["ranges"])
            return np.array([np.append(moves.values, np.nan) / scale, scale])

    monkeypatch.setitem(VOLATILITIES, "last range", LastRange)
    data = returns[1:400]
    found = ns.forecast(data, ranges=ranges, volatility="last range", window=300).risk()
    shocks = (data / ranges.shift()).dropna()[-300:]
    plain = ns.forecast(shocks, volatility=None).risk()
    assert_allclose(found, ranges[data.index[-1]] * plain, rtol=1e-6)


def test_tomorrow_s_range_is_noticed(returns, ranges):
    with pytest.warns(EstimationWarning, match="shifted"):
        ns.backtest(returns[:1500], ranges=ranges.shift(-1))


def test_shifted_ranges_are_noticed_even_if_they_are_noisy(returns, rng):
    moves = returns[returns != 0]
    sizes = np.log(moves.abs())
    logs = sizes.shift(-1) + 5 * rng.standard_normal(sizes.size)
    assert 0.15 < logs.corr(sizes.shift(-1)) - logs.corr(sizes) < 0.25
    with pytest.warns(EstimationWarning, match="shifted"):
        ns.forecast(moves, ranges=np.exp(logs))
    ns.forecast(moves, ranges=np.exp(logs).shift())


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r, x: ns.forecast(r, ranges=-x), "negative"),
        (lambda r, x: ns.forecast(r[:300], ranges=x[400:]), "on any date"),
        (lambda r, x: ns.forecast(r, ranges=x.tz_localize("UTC")), "time zone"),
        (lambda r, x: ns.forecast(r, ranges=x.reset_index(drop=True)), "on any date"),
        (lambda r, x: ns.forecast(r, ranges=x.to_numpy()), "5030 returns and 5031 rows"),
        (lambda r, x: ns.forecast(r, ranges=pd.DataFrame({"h": x, "l": x})), "one column"),
        (lambda r, x: ns.forecast(pd.DataFrame({"a": r, "b": r}), ranges=x), "each of the 2"),
        (lambda r, x: ns.forecast(pd.DataFrame({"a": r, "b": r}), ranges=x.to_frame("a")), "'b'"),
        (lambda r, x: ns.backtest(r, ranges=x, volatility="ewma"), "volatility='blend'"),
    ],
)
def test_errors_name_the_cause(returns, ranges, call, message):
    with pytest.raises(ValueError, match=message):
        call(returns, ranges)
