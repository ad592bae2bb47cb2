"""The risk table of a fit, and its intervals."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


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


@quiet_edge
def test_risk_leaves_out_what_the_errors_take_as_independent(returns, rng):
    index = ns.NormalModel(returns).fit()
    assert index.risk().equals(index.risk(n_blocks=8))

    z = stats.norm.ppf(0.99)
    row = ns.NormalModel(rng.normal(size=4000)).fit().risk(0.99).iloc[0]
    assert_allclose(row.var_upper - row.var_lower, 2 * 2.02 * np.sqrt((1 + z * z / 2) / 4000), 0.25)

    data, groups = returns.to_numpy()[:800], np.arange(800) // 100
    by_runs = ns.NormalModel(data).fit().risk()
    shuffle = rng.permutation(800)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups[shuffle]}}
    assert_allclose(ns.NormalModel(data[shuffle]).fit(**options).risk(), by_runs)


@quiet_edge
def test_the_risk_of_a_regression_is_the_responses(capm):
    results = ns.NIGModel.from_formula("asset ~ market", capm).fit()
    shift = results.params["Intercept"] - 0.05 * results.params["market"]
    found = results.risk(0.99, [1, 2], exog={"market": -0.05})["var"]
    assert_allclose(
        found, results.dist.horizon([1, 2]).value_at_risk(0.99) - shift * np.array([1, 2])
    )


def test_risk_has_no_interval_if_a_part_of_the_data_has_no_estimate():
    values = np.zeros(80)
    values[40:43] = -1, 2, -3
    results = ns.NormalModel(values).fit(cov_type="nonrobust")
    with pytest.warns(EstimationWarning, match="no estimate by itself") as caught:
        row = results.risk(0.99, n_blocks=8).iloc[0]
    assert caught[0].filename == __file__
    assert_allclose(row["var"], -stats.norm.ppf(0.01, values.mean(), values.std()))
    assert row[["var_lower", "var_upper"]].isna().all()
