"""Fits to rolling and expanding windows."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import quiet_edge
from matplotlib import dates
from numpy.testing import assert_allclose

import nigstats as ns


@quiet_edge
@pytest.mark.parametrize("options", [{"window": 60}, {"window": 130, "expanding": True}], ids=str)
# Nearly all calm windows lie on the edge, where there are no standard errors to compare.
@pytest.mark.parametrize("start", [1200, 2300], ids=["calm", "stormy"])
def test_each_window_equals_a_separate_fit(returns, options, start):
    data = returns.iloc[start : start + 300].copy()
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


def test_a_rolling_plot_spans_exactly_the_dates_of_its_estimates(returns):
    results = ns.RollingNIG(returns[:1500], 1000, step=100).fit()
    ends = dates.date2num(results.params.dropna().index[[0, -1]])
    for ax in results.plot().axes:
        assert_allclose(ax.get_xlim(), ends)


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
