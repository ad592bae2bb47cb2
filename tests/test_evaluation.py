"""The tests and scores of forecasts."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from arch import arch_model, univariate
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import InvalidTestWarning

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


def of_breaches(breached, var, level, **options):
    """Return the row of forecasts that were breached on these days."""
    outcome = np.where(breached, -2 * var, 0.0)
    return ns.evaluate(outcome, {"a": var}, level, **options).iloc[0]


def all_sequences(days, tail):
    sequences = np.array(list(itertools.product([0, 1], repeat=days)))
    return sequences, np.where(sequences, tail, 1 - tail).prod(axis=1)


def test_the_count_tests_against_every_sequence():
    sequences, chances = all_sequences(9, 0.2)
    var = np.full(9, 0.5)
    coverage = np.array([univariate.kupiec_pof(-row, var, 0.2).stat for row in sequences])
    markov = np.array([univariate.christoffersen_independence(-row, var).stat for row in sequences])
    for place in (0, 1, 3, 15, 146, 257, 341, 448, 511):
        alike = sequences.sum(axis=1) == sequences[place].sum()
        expected = [
            chances[coverage >= coverage[place] - 1e-9].sum(),
            np.mean(markov[alike] >= markov[place] - 1e-9) if place not in (0, 1, 511) else np.nan,
            chances[coverage + markov >= (coverage + markov)[place] - 1e-9].sum(),
        ]
        row = of_breaches(sequences[place], var, 0.8, n_mc_samples=1)
        assert_allclose(row[["kupiec_p", "independence_p", "conditional_p"]].tolist(), expected)


def test_with_many_breaches_the_count_tests_are_those_of_the_textbook(rng):
    breached = rng.random(8000) < 0.21
    outcome, var = -1.0 * breached, np.full(8000, 0.5)
    expected = [
        univariate.kupiec_pof(outcome, var, 0.2).pval,
        univariate.christoffersen_independence(outcome, var).pval,
        univariate.christoffersen_conditional_coverage(outcome, var, 0.2).pval,
    ]
    row = of_breaches(breached, var, 0.8, n_mc_samples=1)
    assert_allclose(row[["kupiec_p", "independence_p", "conditional_p"]].tolist(), expected, 0.08)


@pytest.mark.parametrize("slope", [0, 0.1])
def test_the_dynamic_quantile_test_against_every_sequence(slope):
    sequences, chances = all_sequences(13, 0.25)
    var = 1 + slope * np.sin(np.arange(13))
    surprises = sequences - 0.25
    regressors = np.broadcast_arrays(1, var[4:], *(surprises[:, lag : lag + 9] for lag in range(4)))
    design = np.stack(regressors, axis=-1)
    fitted = design @ np.linalg.pinv(design, 1e-10) @ surprises[:, 4:, None]
    explained = np.sum(fitted**2, axis=(1, 2))
    for place in (0, 7, 1170, 5461):
        exact = chances[explained >= explained[place] - 1e-9].sum()
        found = of_breaches(sequences[place], var, 0.75, n_mc_samples=20_000).dq_p
        assert_allclose(found, exact, atol=4 * np.sqrt(exact * (1 - exact) / 20_000) + 1e-4)


def test_the_shortfall_tests_against_closed_forms():
    given = {"a": pd.DataFrame({"var": np.full(10, 2.0), "es": 3.0})}
    # Any two breaches add up to more than this one.
    row = ns.evaluate([-3.8, *[0] * 9], given, n_mc_samples=100_000).iloc[0]
    counts = stats.binom(10, 0.01)
    es_p = counts.pmf(1) * stats.genpareto(0.3, scale=0.7).sf(1.8) + counts.sf(1)
    assert_allclose(row.es_p, es_p, rtol=0.08)
    # The t of two exponential values is (least - 1) / (half their distance) + 1, and here 3.
    row = ns.evaluate([-4, -3.5, *[0] * 8], given, n_mc_samples=50_000).iloc[0]
    assert_allclose(row.severity_p, np.exp(-2) / 3, rtol=0.06)


@pytest.mark.parametrize("days", [250, 1000])
def test_no_breach_at_all_is_only_so_much_evidence_against_the_higher_forecast(rng, days):
    table = ns.evaluate(
        rng.uniform(-1, 1, days), {"a": np.full(days, 2.0), "b": np.full(days, 2.1)}
    )
    counts = stats.binom(days, 0.01)
    exact = counts.pmf(0) + counts.sf(2 * counts.mean() - 1)
    assert_allclose(table.dm_p["b"], exact, atol=3 * np.sqrt(exact / 4000) + 3e-4)
    assert table[["independence_p", "severity_p"]].isna().all(axis=None)
    assert np.isnan(table.dm_p["a"])


def test_simulated_p_values_repeat_and_ignore_the_other_models(returns, backtest):
    alone = ns.evaluate(returns, {"ours": backtest.forecasts}).loc["ours", :"severity_p"]
    beside = ns.evaluate(returns, {"low": 0.9 * backtest.forecasts, "ours": backtest.forecasts})
    assert alone.equals(beside.loc["ours", :"severity_p"])
    assert ns.evaluate(returns, {"ours": backtest.forecasts}, rng=1).es_p.item() != alone.es_p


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


def test_forecasts_that_saw_their_own_day_are_noticed(returns, backtest):
    fit = arch_model(100 * returns, o=1).fit(disp="off")
    by_origin = {
        "arch": 0.025 * np.sqrt(fit.forecast(start=0).variance["h.1"]),
        "ewma": 2.6 * np.sqrt((returns**2).ewm(alpha=0.06).mean()),
        "historical": -returns.rolling(250).quantile(0.01),
        "ours": backtest.forecasts["var"].shift(-1),
    }
    for name, seen in by_origin.items():
        with pytest.warns(InvalidTestWarning, match=f"'{name}'.*own day"):
            ns.evaluate(returns, {name: seen}, n_mc_samples=1)
        ns.evaluate(returns, {name: seen.shift()}, n_mc_samples=1)  # a warning would be an error


def test_a_slow_forecast_of_clustered_returns_has_no_hindsight(rng):
    spells = np.repeat(np.where(rng.random(600) < 0.03, 8.0, 1.0), 10)
    outcome = pd.Series(spells * rng.normal(size=6000), pd.date_range("2000", periods=6000))
    slow = -outcome.rolling(250).quantile(0.01)
    assert ns.evaluate(outcome, {"a": slow.shift()}, n_mc_samples=1).days.item() == 5750
    with pytest.warns(InvalidTestWarning, match="own day"):
        ns.evaluate(outcome, {"a": slow}, n_mc_samples=1)
    hourly = outcome.set_axis(pd.date_range("2000", periods=6000, freq="h"))
    with pytest.warns(InvalidTestWarning, match="own hour"):
        ns.evaluate(hourly, {"a": slow.to_numpy()}, n_mc_samples=1)


def test_knowing_the_calendar_is_no_hindsight(rng):
    std = np.where(np.arange(3000) % 60, 1.0, 4.0)
    table = ns.evaluate(std * rng.normal(size=3000), {"a": 2.33 * std}, n_mc_samples=1)
    assert_allclose(table.breaches, 30, atol=12)
