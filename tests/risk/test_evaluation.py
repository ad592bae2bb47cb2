"""The table that scores forecasts, and the forecasts that it takes."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def test_the_table_by_hand(returns, backtest):
    (var, es), loss = backtest.forecasts.to_numpy().T, -backtest.returns.to_numpy()
    flat = pd.Series(0.03, returns.index)
    table = ns.evaluate(returns[::-1], {"ours": backtest.forecasts, "flat": flat})
    hit, row = loss > var, table.loc["ours"]
    count, size = hit.sum(), hit.size
    counts = np.arange(200)
    best = stats.binom.logpmf(counts, size, counts / size)
    ratios = best - stats.binom.logpmf(counts, size, 0.01)
    expected = {
        "days": size,
        "breaches": count,
        "kupiec_p": stats.binom.pmf(counts, size, 0.01)[ratios >= ratios[count]].sum(),
        "es_ratio": np.mean((loss / es)[hit]),
        "es_z": 1 - np.sum((loss / es)[hit]) / (0.01 * size),
        "fz0": np.mean(hit * (loss - var) / (0.01 * es) + var / es + np.log(es) - 1),
        "quantile_loss": np.mean(np.where(hit, 0.99 * (loss - var), 0.01 * (var - loss))),
    }
    assert_allclose(row[list(expected)].astype(float), list(expected.values()), rtol=1e-7)
    pd.testing.assert_series_equal(row, backtest.summary().iloc[0], check_names=False)

    worse = ((loss > 0.03) - 0.01) * (loss - 0.03) - (hit - 0.01) * (loss - var)
    test = sm.OLS(worse, np.ones(size)).fit(cov_type="HAC", cov_kwds={"maxlags": 16}, use_t=True)
    assert_allclose(table.dm_t["flat"], test.tvalues[0])
    assert_allclose(table.dm_p["flat"], test.pvalues[0])
    assert table.loc["flat", ["es_z", "es_p", "es_ratio", "severity_p", "fz0"]].isna().all()


def test_simulated_p_values_repeat_and_ignore_the_other_models(returns, backtest):
    alone = ns.evaluate(returns, {"ours": backtest.forecasts}).loc["ours", :"severity_p"]
    beside = ns.evaluate(returns, {"low": 0.9 * backtest.forecasts, "ours": backtest.forecasts})
    assert alone.equals(beside.loc["ours", :"severity_p"])
    assert ns.evaluate(returns, {"ours": backtest.forecasts}, rng=1).es_p.item() != alone.es_p


def test_a_shortfall_that_is_a_gain_passes_no_test(rng):
    cash = np.append(rng.normal(2e-4, 1e-5, 499), -0.01)
    assert (
        ns.backtest(cash, volatility=None).summary(9)[["es_p", "severity_p"]].isna().all(axis=None)
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: {"a": -f}, "positive losses"),
        (lambda f: {"a": f.rename(columns=str.upper)}, "column 'var'"),
        (lambda f: {"a": f.reset_index(drop=True)}, "indices"),
        (lambda f: {"a": f["var"].to_numpy()}, "no dates on the forecasts 'a'"),
        (lambda f: f, "must map names"),
    ],
)
def test_errors_name_the_cause(returns, backtest, change, message):
    with pytest.raises(ValueError, match=message):
        ns.evaluate(returns, change(backtest.forecasts))


def test_a_backtests_level_and_horizon_must_match(returns, backtest):
    with pytest.raises(ValueError, match=r"level \[0.99\]"):
        ns.evaluate(returns, {"ours": backtest.forecasts}, 0.975)
    weekly = ns.backtest(returns, horizon=5)
    with pytest.raises(ValueError, match="for 5 days"):
        ns.evaluate(returns, {"ours": weekly.forecasts})
    assert (
        ns.evaluate(weekly.returns, {"ours": weekly.forecasts}).breaches.item()
        == weekly.breaches.sum()
    )


def test_a_tied_tail_has_its_value_at_risk_as_shortfall(rng):
    limited = (0.01 * rng.standard_t(5, 1000)).clip(-0.021)  # as under an exchange's daily limit
    forecasts = ns.backtest(limited, volatility=None, step=7).forecasts_of("historical")
    assert (forecasts == 0.021).all(axis=None)
    rounded = forecasts.assign(es=np.nextafter(0.021, 0))
    assert ns.evaluate(limited, {"ours": forecasts, "theirs": rounded}).breaches.eq(0).all()


@pytest.mark.parametrize("volatility", ["blend", "ewma", None])
def test_one_level_of_several_is_known_by_its_values(returns, volatility):
    forecasts = ns.backtest(returns[:900], [0.975, 0.99], volatility=volatility).forecasts
    right = ns.evaluate(returns, {"a": forecasts[0.99]}, 0.99, n_mc_samples=9)
    assert right.equals(ns.evaluate(returns, {"a": forecasts}, 0.99, n_mc_samples=9))
    lower = forecasts[0.975]
    for wrong in (lower, 1.1 * lower["var"], lower.tail(30), forecasts.xs(0.975, axis=1)[::-1]):
        with pytest.raises(ValueError, match=r"level \[0.975\], not for 0.99"):
            ns.evaluate(returns, {"a": wrong}, 0.99)
    with pytest.raises(ValueError, match=r"level \[0.975, 0.99\]"):
        ns.evaluate(returns, {"a": forecasts}, 0.95)
    assert json.loads(json.dumps(forecasts.attrs)) == forecasts.attrs  # as Parquet stores them


def test_rows_without_dates(returns, backtest):
    values = returns.to_numpy()
    forecasts = ns.backtest(values).forecasts
    tested = values[250:]
    pairs = [
        (values, forecasts),
        (pd.Series(values), forecasts),
        (pd.Series(values)[250:], forecasts),
        (tested, forecasts),
        (tested.tolist(), forecasts["var"]),
        (pd.Series(tested), forecasts),
        (tested, backtest.forecasts),
        (backtest.returns[::-1], forecasts["var"].to_numpy()[::-1]),
    ]
    for outcome, given in pairs:
        assert ns.evaluate(outcome, {"a": given}, n_mc_samples=1).breaches.item() == 56
    with pytest.raises(ValueError, match="4930 returns and 4780 rows"):
        ns.evaluate(values[100:], {"a": forecasts})
    with pytest.raises(ValueError, match="5030 returns and 4780 rows"):
        ns.evaluate(values, {"a": forecasts.reset_index(drop=True)})
    with pytest.raises(ValueError, match="newest first"):
        ns.evaluate(tested[::-1], {"a": backtest.forecasts[::-1]})


@pytest.mark.parametrize(
    "forecasts",
    [{"var": -0.02}, {"var": -0.02, "es": -0.01}, {"var": 0.02, "es": 0.01}],
    ids=["var as a return", "both as gains", "es below var"],
)
def test_each_sign_of_a_forecast_that_is_no_loss_is_refused_by_itself(returns, forecasts):
    with pytest.raises(ValueError, match="positive losses"):
        ns.evaluate(returns, {"vendor": pd.DataFrame(forecasts, returns.index)})


@pytest.mark.parametrize("level", [0.75, 0.9])
def test_a_value_at_risk_may_rightly_be_a_gain(rng, level):
    growth = stats.norm(3, 2)
    outcome = growth.rvs(400, random_state=rng)
    quantile = growth.ppf(1 - level)
    table = ns.evaluate(outcome, {"a": np.full(400, -quantile)}, level, n_mc_samples=1)
    assert quantile > 0
    assert table.breaches.item() == np.count_nonzero(outcome < quantile)


@pytest.mark.parametrize("level", [0.75, 0.95, 0.99])
def test_quantiles_of_the_return_are_refused_at_any_level(returns, level):
    quantiles = returns.shift().rolling(250).quantile(1 - level)
    with pytest.raises(ValueError, match="Change their sign"):
        ns.evaluate(returns, {"a": quantiles}, level)


def test_labels_that_do_not_match_are_shown(returns):
    stamped = pd.Series(0.03, returns.index + pd.Timedelta(hours=17))
    with pytest.raises(ValueError, match=r"returns have .*01-05 00:00.*'a' have .*01-05 17:00"):
        ns.evaluate(returns, {"a": stamped})


def test_a_whole_backtest_is_told_to_give_its_forecasts(returns, backtest):
    with pytest.raises(ValueError, match=r"Pass its \.forecasts"):
        ns.evaluate(returns, {"a": backtest})


def test_the_advice_on_hindsight_suits_a_file_with_the_newest_first(returns):
    seen = (2.33 * returns.rolling(20).std())[::-1]
    with pytest.warns(UserWarning, match=r"\.sort_index\(\)\.shift\(1\)"):
        ns.evaluate(returns, {"a": seen}, n_mc_samples=1)
    table = ns.evaluate(returns, {"a": seen.sort_index().shift(1)}, n_mc_samples=1)
    assert table.breaches.item() == (returns < -2.33 * returns.shift().rolling(20).std()).sum()
