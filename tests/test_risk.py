"""Risk tables, and rolling and panel fits."""

import io
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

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


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_results_do_not_depend_on_the_workers(returns, fitted):
    panel = ns.norminvgauss.rvs(1, 0, size=(2000, 150), random_state=0)

    def everything(workers):
        return [
            ns.RollingNIG(returns, 1000, step=10).fit(workers=workers).params,
            ns.fit_columns(panel, workers=workers),
            ns.backtest(returns, step=20, workers=workers).forecasts,
            ns.forecast(panel, workers=workers).risk(),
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


def test_rolling_and_panel_risk(returns):
    data = returns.iloc[2300:2600]
    rolling, alone = ns.RollingNIG(data, 250).fit(), ns.NIGModel(data[-250:]).fit()
    expected = alone.risk([0.975, 0.99], [1, 10])[["var", "es"]]
    table = rolling.risk([0.975, 0.99], [1, 10])
    assert table.index.names == ["Date", "level", "horizon"]
    assert_allclose(table.loc[data.index[-1]], expected, rtol=1e-6)
    assert table.loc[data.index[248]].isna().all(axis=None)
    assert_allclose(rolling.plot().axes[1].lines[0].get_ydata()[-1], expected.loc[(0.99, 1), "var"])
    assert_allclose(
        rolling.plot(params=True).axes[0].lines[0].get_ydata()[-1], alone.params["alpha"], 1e-5
    )
    reach = rolling.conf_int(0.1).iloc[-1].unstack()
    assert_allclose(reach.loc[alone.params.index], alone.conf_int(0.1), rtol=1e-4)

    panel = ns.fit_columns(
        pd.DataFrame({"r": data[-250:], "price": np.exp(data.cumsum())}), level=0.975
    )
    assert_allclose(
        panel.loc["r", ["var", "es"]].astype(float), expected.loc[(0.975, 1)], rtol=1e-6
    )
    assert np.isnan(panel.loc["price", "var"])


def test_risk_intervals_by_hand(returns):
    data, z = returns.to_numpy()[:800], stats.norm.ppf(0.99)
    refits = [
        z * rest.std() - rest.mean()
        for k in range(8)
        for rest in [np.delete(data, slice(100 * k, 100 * k + 100))]
    ]
    reach = stats.t.ppf(0.975, 7) * np.sqrt(7) * np.std(refits) / (z * data.std())
    expected = z * data.std() * np.exp(reach * np.array([0, -0.875, 1.5])) - data.mean()
    assert_allclose(ns.NormalModel(data).fit().risk(0.99).iloc[0, :3], expected)


@pytest.mark.parametrize("times", [1, 10**6])
def test_a_frequency_table_has_no_order_in_time(returns, times):
    counts = returns.round(3).value_counts().sort_index() * times
    row = ns.NormalModel(counts.index, freq_weights=counts.to_numpy()).fit().risk(0.99).iloc[0]
    # The delta method, with the sample's own third and fourth moments.
    z, values = stats.norm.ppf(0.99), returns.round(3)
    variance = 1 + z * z * (stats.kurtosis(values) + 2) / 4 - z * stats.skew(values)
    width = 2 * 1.96 * values.std() * np.sqrt(variance / counts.sum())
    assert_allclose(row.var_upper - row.var_lower, width, rtol=0.3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: ns.RollingNIG(r[:100], 250), "Lower window"),
        (lambda r: ns.RollingNIG(r, 250.5), "integer"),
        (lambda r: ns.RollingNIG(r, 250).fit(workers=0), "workers"),
        (ns.fit_columns, "NIGModel"),
        (lambda r: ns.NormalModel(np.exp(r.cumsum())).fit().risk(), "prices"),
        (lambda r: ns.RollingNIG(np.exp(r.cumsum()), 999, step=999).fit().risk(), "prices"),
        (lambda r: ns.NormalModel(r[1:], r.to_numpy()[:-1]).fit().risk(), "exog="),
        (lambda r: ns.NormalModel(r).fit().risk(horizons=0), "horizons"),
        (lambda r: ns.ExponentialModel(abs(r)).fit().risk(), "NIG and normal"),
    ],
)
def test_errors_name_the_cause(returns, call, message):
    with pytest.raises(ValueError, match=message):
        call(returns)
