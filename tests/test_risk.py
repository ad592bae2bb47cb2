"""Risk tables, rolling and panel fits, and backtests."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

quiet_edge = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")


def test_risk_table(returns, fitted, rng):
    table = fitted.risk(levels=[0.975, 0.99], horizons=[1, 10])
    assert table.index.tolist() == [(0.975, 1), (0.975, 10), (0.99, 1), (0.99, 10)]
    assert_allclose(table.loc[(0.99, 1), "var"], -fitted.dist.ppf(0.01))
    losses = -fitted.dist.rvs((200_000, 10), random_state=rng).sum(axis=1)
    var = np.quantile(losses, 0.975)
    assert_allclose(
        table.loc[(0.975, 10), ["var", "es"]], [var, losses[losses > var].mean()], 0.015
    )
    # A bootstrap of 60-day blocks gives 3.00% to 4.54%; independent days, 3.49% to 4.00%.
    assert table.loc[(0.99, 1), "var_lower"] < 0.031 < 0.045 < table.loc[(0.99, 1), "var_upper"]
    backwards = ns.NIGModel(100 * returns[::-1]).fit().risk([0.975, 0.99], [1, 10])
    assert_allclose(backwards, 100 * table, rtol=1e-6)


def test_risk_interval_is_the_textbook_one_for_independent_normal_data(rng):
    results = ns.NormalModel(rng.normal(size=4000)).fit()
    row, z = results.risk(0.99, n_blocks=1000).iloc[0], stats.norm.ppf(0.99)
    assert_allclose(row["var"], z * results.params[1] - results.params[0])
    assert_allclose(row.var_upper - row.var_lower, 2 * 1.96 * np.sqrt((1 + z * z / 2) / 4000), 0.1)


@quiet_edge
def test_risk_on_the_edge(edge_sample):
    table = ns.NIGModel(edge_sample).fit().risk(0.99, [1, 10])
    assert_allclose(table["var"], ns.NormalModel(edge_sample).fit().risk(0.99, [1, 10])["var"], 0.1)
    assert (table.var_lower < table["var"]).all()
    assert (table.es < table.es_upper).all()
    assert (table.var_upper < 1.7 * table["var"]).all()


@quiet_edge
@pytest.mark.parametrize("options", [{"window": 60}, {"window": 130, "expanding": True}], ids=str)
def test_each_window_equals_a_separate_fit(returns, options):
    data = returns.iloc[1200:1500].copy()
    data.iloc[[70, 71, 200]] = np.nan
    rolling = ns.RollingNIG(data, **options).fit()
    assert rolling.params.index.equals(data.index)
    first = 20 if "expanding" in options else 60
    assert rolling.llf.isna().tolist() == [True] * (first - 1) + [False] * (301 - first)
    for end in range(first, 301, 7):
        alone = ns.NIGModel(data.iloc[max(end - options["window"], 0) : end], missing="drop").fit()
        assert rolling.boundary.iloc[end - 1] == alone.boundary
        assert rolling.nobs.iloc[end - 1] == alone.nobs
        assert_allclose(rolling.llf.iloc[end - 1], alone.llf, rtol=0, atol=1e-6)
        assert_allclose(rolling.bse.iloc[end - 1], alone.bse, rtol=1e-4)
        assert_allclose(rolling.params.iloc[end - 1], alone.params, rtol=1e-4)
        assert_allclose(rolling.moments.iloc[end - 1], alone.moments.estimate, rtol=1e-4)


def test_windows_without_an_estimate_give_their_reason(returns):
    data = returns.iloc[:400].copy()
    data.iloc[100:200], data.iloc[300] = 0.0, np.nan
    rolling = ns.RollingNIG(data[::-1], 50, missing="skip", step=10).fit()
    assert rolling.reason.iloc[[0, 49, 50, 129, 199, 309]].tolist() == [
        "window not yet full",
        None,
        "between refits",
        "half of the values are tied",
        "constant data",
        "missing values",
    ]
    assert rolling.params.isna().all(axis=1).equals(rolling.reason.notna())
    assert len(rolling.plot().axes) == 4
    with pytest.raises(ValueError, match="missing"):
        ns.RollingNIG(data, 50, missing="raise")


@quiet_edge
def test_fit_columns(returns):
    panel = pd.DataFrame({"long": returns, "late": returns[-300:], "gappy": returns[::7]})
    panel = panel.assign(
        short=returns[:5], flat=1.0, none=np.nan, wild=returns.mask(returns < -0.09, -np.inf)
    )
    table = ns.fit_columns(panel)
    for name in ("long", "late", "gappy"):
        alone = ns.NIGModel(panel[name].dropna()).fit()
        assert_allclose(
            table.loc[name, "alpha":"delta_se"].astype(float), [*alone.params, *alone.bse], 1e-5
        )
    few = "too few observations"
    assert table.reason.tolist() == [None] * 3 + [few, "constant data", few, "infinite values"]
    assert table.llf.isna().equals(table.reason.notna())


def test_results_do_not_depend_on_the_workers(returns, fitted):
    panel = ns.norminvgauss.rvs(1, 0, size=(2000, 150), random_state=0)

    def everything(workers):
        return [
            ns.RollingNIG(returns, 1000, step=10).fit(workers=workers).params,
            ns.fit_columns(panel, workers=workers),
            ns.backtest(returns, step=20, workers=workers).forecasts,
            fitted.goodness_of_fit(60, 0, workers=workers),
            pd.DataFrame(fitted.bootstrap(60, rng=0, workers=workers)[2]),
        ]

    alone, in_processes = everything(1), everything(2)
    with ThreadPoolExecutor(2) as pool:
        mapped = everything(pool.map)
    for first, second, third in zip(alone, in_processes, mapped, strict=True):
        assert first.equals(second)
        assert first.equals(third)


@pytest.mark.parametrize("terminal", [True, False])
def test_a_slow_job_shows_a_bar_on_a_terminal_only(fitted, monkeypatch, terminal):
    stream = io.StringIO()
    stream.isatty = lambda: terminal
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr("nigstats._batches._SECONDS_BEFORE_BAR", 0)
    fitted.bootstrap(30, rng=0)
    assert ("bootstrap" in stream.getvalue()) == terminal


def test_the_default_backtest_passes(returns):
    backtest = ns.backtest(returns)
    summary = backtest.summary()
    assert backtest.forecasts.index.equals(returns.index[250:])
    assert summary.loc["nig", "breaches"] == backtest.breaches.sum()
    assert summary.loc["nig", ["kupiec_p", "es_p"]].min() > 0.1
    assert summary.loc["normal", ["kupiec_p", "es_p"]].max() < 0.01
    assert len(backtest.plot().axes[0].lines[-1].get_xdata()) == backtest.breaches.sum()
    assert_allclose(ns.backtest(1e4 * returns[::-1]).forecasts, 1e4 * backtest.forecasts, 1e-6)


def test_forecasts_by_hand(returns):
    data = returns.iloc[:700]
    variance = [np.mean(data.iloc[:250] ** 2)]
    for value in data.iloc[:-1]:
        variance.append(0.94 * variance[-1] + 0.06 * value**2)
    scaled = data / np.sqrt(variance)
    law = ns.NIGModel(scaled.iloc[199:699]).fit().dist
    expected = np.sqrt(variance[-1]) * np.array(
        [law.value_at_risk(0.99), law.expected_shortfall(0.99)]
    )
    assert_allclose(ns.backtest(data, window=500, step=1).forecasts.iloc[-1], expected, rtol=1e-6)


def test_baselines_by_hand(returns):
    summary = ns.backtest(returns, volatility=None, window=300).summary(9)
    past = returns.shift().rolling(300)
    for model, quantile in (
        ("normal", past.mean() + stats.norm.ppf(0.01) * past.std(ddof=0)),
        ("historical", past.quantile(2 / 299, interpolation="nearest")),
    ):
        early = ns.backtest(returns[:300], volatility=None, window=300).summary(9)
        assert summary.breaches[model] - early.breaches[model] == (returns < quantile).sum()


def test_the_shortfall_test_has_its_size(rng):
    def pvalues():
        data = ns.norminvgauss.rvs(2, 0, size=2600, random_state=rng)
        backtest = ns.backtest(data, 0.95, volatility=None, window=2000, min_nobs=2000, step=600)
        return backtest.summary(99, rng).es_p[["nig", "historical"]]

    assert_allclose(np.mean([pvalues() for _ in range(60)], axis=0), 0.5, atol=0.12)


@pytest.mark.parametrize("volatility", ["ewma", "gjr", None])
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


def test_gjr_backtest(returns):
    backtest = ns.backtest(returns, volatility="gjr", window=None, min_nobs=1000, step=1000)
    assert backtest.summary(99).loc["nig", "kupiec_p"] > 0.05


def test_stale_stretches_leave_gaps(returns):
    data = returns.iloc[:600].mask(np.isin(np.arange(600), np.arange(300, 400)), 0.0)
    with pytest.warns(EstimationWarning, match="no forecast"):
        backtest = ns.backtest(data, volatility=None, window=100)
    assert backtest.summary(9).days["nig"] == backtest.forecasts["var"].count() < 500


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: ns.backtest(r, 0.01), "such as 0.99"),
        (lambda r: ns.backtest(r[:100]), "too few"),
        (lambda r: ns.backtest(np.exp(r.cumsum())), "prices"),
        (lambda r: ns.backtest(r, volatility="garch"), "volatility must be"),
        (lambda r: ns.backtest(r.sample(frac=1, random_state=0)), "neither direction"),
        (lambda r: ns.RollingNIG(r[:100], 250), "Lower window"),
        (lambda r: ns.RollingNIG(r, 250.5), "integer"),
        (lambda r: ns.RollingNIG(r, 250).fit(workers=0), "workers"),
        (ns.fit_columns, "NIGModel"),
        (lambda r: ns.NormalModel(r).fit().risk(horizons=0), "horizons"),
        (lambda r: ns.ExponentialModel(abs(r)).fit().risk(), "NIG and normal"),
    ],
)
def test_errors_name_the_cause(returns, call, message):
    with pytest.raises(ValueError, match=message):
        call(returns)


def quantile_loss(outcome, var, tail=0.01):
    return np.mean((tail - (outcome < -var)) * (outcome + var))


def test_gjr_forecasts_and_baselines_by_hand(returns):
    data = returns.iloc[3000:3700]
    backtest = ns.backtest(data, volatility="gjr", min_nobs=600, step=100)
    model = arch_model(100 * data, o=1)
    model.distribution = ns.NIGInnovations()
    fit = model.fit(last_obs=600, disp="off")
    ahead = fit.forecast(start=599)
    mean, std = (v.to_numpy()[:-1, 0] / 100 for v in (ahead.mean, np.sqrt(ahead.variance)))
    law = ns.norminvgauss.from_shape(mean=mean, std=std, **fit.params[-2:])
    assert_allclose(backtest.forecasts["var"], -law.ppf(0.01), rtol=2e-3)
    assert_allclose(backtest.forecasts["es"], law.expected_shortfall(0.99), rtol=2e-3)

    shocks, losses = fit.std_resid.dropna(), backtest.summary(9).quantile_loss
    for name, quantile in (
        ("normal", shocks.mean() + stats.norm.ppf(0.01) * shocks.std(ddof=0)),
        ("historical", np.sort(shocks)[5]),
    ):
        expected = quantile_loss(data.iloc[600:], -(mean + std * quantile))
        assert_allclose(losses[name], expected, rtol=2e-3)
