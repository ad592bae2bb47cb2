"""The standard errors of the joint model."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import signal, special, stats

import nigstats as ns

pytestmark = quiet_edge


def test_errors_are_a_block_jackknife_made_on_demand(pair):
    rows = pair[:800]
    results = ns.MultivariateNIGModel(rows).fit(cov_type="jackknife")
    assert "_uncertainty" not in vars(results._results)
    refits = pd.DataFrame(
        ns.MultivariateNIGModel(rows.drop(rows.index[k : k + 100])).fit().params
        for k in range(0, 800, 100)
    )
    refits["zeta"] = results.params["zeta"] * np.log(refits["zeta"])
    assert_allclose(results.cov_params(), 7 * refits.cov(ddof=0), rtol=1e-3)
    assert "_uncertainty" in vars(results._results)
    assert_allclose(results.bse, np.sqrt(7 * refits.var(ddof=0)), rtol=1e-4)
    name = "rho[sp500]"
    assert_allclose(
        results.conf_int().loc[name],
        stats.t.interval(0.95, 7, results.params[name], results.bse[name]),
    )
    assert_allclose(
        [test(f"{name} = 0").pvalue for test in (results.t_test, results.wald_test)],
        results.pvalues[name],
    )
    rho = results.params[2:4]
    hotelling = rho @ np.linalg.solve(results.cov_params().iloc[2:4, 2:4], rho)
    assert_allclose(results.wald_test(np.eye(8)[2:4]).pvalue, stats.f.sf(hotelling * 6 / 14, 2, 6))


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_joint_errors_are_those_of_the_numerical_hessian(rng, symmetric):
    units = np.arange(1, 9)
    law = ns.multivariate_nig(cov=(0.5 + np.eye(8)) * units * units[:, None], zeta=1, rho=-0.3)
    model = ns.MultivariateNIGModel(law.rvs(400, rng))
    results = model.fit(symmetric=symmetric)
    assert results.cov_type == "nonrobust"
    free = ~np.isnan(results.bse)
    expected = np.linalg.inv(-model.hessian(results.params)[free][:, free])
    errors = np.sqrt(expected.diagonal())
    gaps = results.cov_params()[free][:, free] - expected
    assert abs(gaps / errors / errors[:, None]).max() < 1e-5


def test_which_errors_many_columns_get(rng):
    values = ns.multivariate_nig(cov=0.5 + np.eye(20), zeta=1.5, rho=-0.1).rvs(600, rng)
    one_smoothed = values.copy()
    one_smoothed[:, 7] = signal.lfilter([1], [1, -0.3], values[:, 7])
    for rows, kind, why in [
        (values, "nonrobust", "no sign"),
        (values[values[:, 3].argsort()], "nonrobust", "no sign"),
        (values[:400], "jackknife", "so few rows"),
        (values * np.repeat([1, 2, 1], 200)[:, None], "jackknife", "volatility clustering"),
        (one_smoothed, "jackknife", "autocorrelation"),
        (rng.standard_t(7, (600, 20)), "sandwich", "spread"),
    ]:
        results = ns.MultivariateNIGModel(rows).fit()
        assert results.cov_type == kind
        assert why in results.cov_kwds["description"]
    assert ns.MultivariateNIGModel(values).fit(cov_type="blocks").cov_type == "blocks"


def test_forty_columns_have_the_hessians_errors(rng):
    values = ns.multivariate_nig(cov=0.5 + np.eye(40), zeta=1.5).rvs(900, rng)
    results = ns.MultivariateNIGModel(values).fit(cov_type="nonrobust")
    # The fitted mean is the sample's, whose error is known.
    assert_allclose(results.bse[:40], np.sqrt(results.dist.cov.diagonal() / 900), rtol=1e-4)


def test_the_symmetry_of_many_columns_allows_for_dependence(rng):
    lean = signal.lfilter([0.02], [1, -0.99], rng.normal(size=(1600, 8)), axis=0)
    mixing = rng.wald(1, 1, (1600, 1))
    noise = np.sqrt(mixing) * rng.normal(size=(1600, 8))
    for values, widened in ((noise, False), (noise + lean * (mixing - 1) + 2 * lean, True)):
        model = ns.MultivariateNIGModel(values)
        full, symmetric = model.fit(cov_type="jackknife"), model.fit(symmetric=True)
        test = full.compare_lr_test(symmetric)
        assert (2 * (full.llf - symmetric.llf) / test.statistic > 1.5) == widened
        full.remove_data()
        assert full.compare_lr_test(symmetric) == test


def test_the_jackknifes_test_of_symmetry_divides_by_the_design_effect_of_the_runs(rng):
    skews = np.repeat([1.5, 1.5, 0, 0, 1.5, 0, 1.5, 0], 100)[:, None] * [1, -1]
    mixing = rng.wald(1, 1, (800, 1))
    rows = skews * (mixing - 1) + np.sqrt(mixing) * rng.standard_normal((800, 2))
    model = ns.MultivariateNIGModel(rows)
    results, symmetric = model.fit(cov_type="jackknife"), model.fit(symmetric=True)

    law = results.dist
    z = np.linalg.solve(np.linalg.cholesky(law.cov), (rows - np.asarray(law.mean)).T).T
    zeta = np.asarray(results.params)[4]
    q = np.sqrt(zeta * (zeta + (z**2).sum(axis=1, keepdims=True)))
    score_of_mean = z * special.kv(2.5, q) / special.kv(1.5, q) / q
    influence = z - score_of_mean * (z * score_of_mean).sum() / (score_of_mean**2).sum()
    runs = influence.reshape(8, 100, 2).sum(axis=1)
    effect = 8 * runs.var(axis=0, ddof=1).sum() / (800 * influence.var(axis=0).sum())
    assert effect > 2

    statistic = 2 * (results.llf - symmetric.llf) / effect
    expected = [statistic, stats.f.sf(statistic / 2, 2, 2 * 7), 2]
    assert_allclose(results.compare_lr_test(symmetric), expected, rtol=1e-8)
