"""The tests and scores of forecasts."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


@pytest.fixture(scope="module")
def backtest(returns):
    return ns.backtest(returns)


def test_the_table_by_hand(returns, backtest):
    (var, es), loss = backtest.forecasts.to_numpy().T, -backtest.returns.to_numpy()
    flat = pd.Series(0.03, returns.index)
    table = ns.evaluate(returns[::-1], {"ours": backtest.forecasts, "flat": flat})
    hit, row = loss > var, table.loc["ours"]
    count, size = hit.sum(), hit.size
    ratio = 2 * (
        stats.binom.logpmf(count, size, count / size) - stats.binom.logpmf(count, size, 0.01)
    )
    pairs = pd.crosstab(hit[:-1], hit[1:])
    markov = stats.chi2_contingency(pairs, correction=False, lambda_="log-likelihood")
    lags, surprise = sm.tsa.lagmat(hit - 0.01, 4, trim="both", original="sep")
    explained = (
        sm.OLS(surprise, sm.add_constant(np.column_stack([lags, var[4:]]))).fit().fittedvalues
    )
    expected = {
        "days": size,
        "breaches": count,
        "kupiec_p": stats.chi2.sf(ratio, 1),
        "independence_p": markov.pvalue,
        "dq_p": stats.chi2.sf(explained @ explained / 0.0099, 6),
        "es_ratio": np.mean((loss / es)[hit]),
        "severity_p": stats.ttest_1samp((loss / es)[hit], 1, alternative="greater").pvalue,
        "es_z": 1 - np.sum((loss / es)[hit]) / (0.01 * size),
        "fz0": np.mean(hit * (loss - var) / (0.01 * es) + var / es + np.log(es) - 1),
        "quantile_loss": np.mean(np.where(hit, 0.99 * (loss - var), 0.01 * (var - loss))),
    }
    assert_allclose(row[list(expected)].astype(float), list(expected.values()), rtol=1e-7)
    pd.testing.assert_series_equal(row, backtest.summary().iloc[0], check_names=False)

    worse = ((loss > 0.03) - 0.01) * (loss - 0.03) - (hit - 0.01) * (loss - var)
    test = sm.OLS(worse, np.ones(size)).fit(cov_type="HAC", cov_kwds={"maxlags": 16}, use_t=True)
    assert_allclose(
        table.loc["flat", ["dm_t", "dm_p"]].astype(float), [test.tvalues[0], test.pvalues[0]]
    )
    assert table.loc["flat", ["es_z", "es_p", "es_ratio", "severity_p", "fz0"]].isna().all()


@pytest.mark.parametrize(
    ("early", "late", "zones"), [(10, 4, ["green", "red"]), (0, 5, ["yellow", "yellow"])]
)
def test_traffic_lights(early, late, zones):
    outcome = np.tile([0.5, -0.5], 400)
    outcome[:early] = outcome[800 - late :] = -2
    row = ns.evaluate(outcome, {"flat": np.ones(800)}).iloc[0]
    assert [row.traffic_light, row.worst_traffic_light] == zones


def test_the_shortfall_tests_have_their_size_and_power(rng):
    law = ns.norminvgauss(1, -0.2)
    true = pd.DataFrame(
        {"var": np.full(2000, law.value_at_risk(0.95)), "es": law.expected_shortfall(0.95)}
    )
    models = {"true": true, "thin": true.assign(es=0.88 * true.es)}
    tables = [
        ns.evaluate(law.rvs(2000, rng), models, 0.95, n_mc_samples=99, rng=rng) for _ in range(60)
    ]
    means = pd.concat(tables).groupby("model")[["es_p", "severity_p", "dq_p"]].mean()
    assert_allclose(means.loc["true"], 0.5, atol=0.12)
    assert means.severity_p["thin"] < 0.02
    assert means.es_p["thin"] < 0.3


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
        (lambda f: {"a": f["var"].to_numpy()}, "no dates"),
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
