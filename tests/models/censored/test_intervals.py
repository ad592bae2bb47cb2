"""The default intervals of a censored NIG law's parameters, which follow the likelihood."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from helpers.censoring import bounds_of, clipped, limited, loglikes
from helpers.fits import PLAIN, notes, quiet_edge
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns

pytestmark = quiet_edge
LAW = ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5)
CRITICAL = stats.chi2.ppf(0.95, 1)


def hidden_tail(seed, size=250):
    """Return a model of values whose lowest 40% are censored."""
    values = LAW.rvs(size, random_state=np.random.default_rng([77, seed]))
    recorded, marks = clipped(values, low=LAW.ppf(0.4))
    return ns.NIGModel(pd.Series(recorded), censored=marks), recorded, marks


@cache
def plain_fit(seed):
    """Return the fit of `hidden_tail`, which tests share since its intervals take seconds."""
    return hidden_tail(seed)[0].fit(**PLAIN)


def deviances(results, name, ends, **held):
    fits = [results.model.fit_constrained({**held, name: end}, **PLAIN) for end in ends]
    return [2 * (results.llf - fit.llf) for fit in fits]


def test_betas_ends_are_where_a_general_optimiser_loses_the_critical_value():
    model, recorded, marks = hidden_tail(0, size=1500)
    results = model.fit(**PLAIN)
    alpha, _, mu, delta = results.params

    def loss(free, beta):
        log_gap, mu, log_delta = free
        law = ns.norminvgauss.from_classical(
            alpha=abs(beta) + np.exp(log_gap), beta=beta, mu=mu, delta=np.exp(log_delta)
        )
        return results.llf - loglikes(law, *bounds_of(recorded, marks)).sum()

    start = [np.log(alpha / 2), mu, np.log(delta)]
    for end in results.conf_int().loc["beta"]:
        least = optimize.minimize(loss, start, args=(end,), method="Nelder-Mead")
        assert_allclose(2 * least.fun, CRITICAL, rtol=1e-3)


@pytest.mark.parametrize(("seed", "boundary"), [(0, None), (4, "inverse_gaussian"), (8, "no_mean")])
def test_each_closed_end_is_where_a_whole_search_rejects(seed, boundary):
    results = plain_fit(seed)
    assert results.boundary == boundary
    intervals = results.conf_int()
    assert intervals.notna().all(axis=None)
    for name in ("alpha", "mu", "delta"):
        closed = [end for end in intervals.loc[name] if 0 < abs(end) < np.inf]
        assert closed
        assert_allclose(deviances(results, name, closed), CRITICAL, rtol=1e-3)


def test_delta_reaches_zero_past_a_dip_in_its_profile():
    results = hidden_tail(9)[0].fit(**PLAIN)
    (near_edge,) = deviances(results, "delta", [1e-3])
    assert near_edge < CRITICAL
    intervals = results.conf_int()
    assert intervals.loc["beta", 1] == np.inf
    assert intervals.loc["delta", 0] == 0


def test_a_symmetric_law_keeps_delta_from_zero():
    results = hidden_tail(9)[0].fit_constrained({"beta": 0}, **PLAIN)
    intervals = results.conf_int()
    assert intervals.loc["beta"].isna().all()
    assert_allclose(
        deviances(results, "delta", intervals.loc["delta"], beta=0), CRITICAL, rtol=1e-3
    )


@pytest.mark.parametrize("formula", ["y ~ x", "y ~ x + g - 1"])
def test_a_regressions_coefficients_keep_their_wald_intervals(formula):
    table = limited("nig", size=400)
    results = ns.NIGModel.from_formula(formula, table, censored=table.mark).fit(**PLAIN)
    default = results.conf_int()
    wald = results.conf_int(method="wald")
    reach = stats.norm.ppf(0.975) * results.bse
    assert_allclose(wald.loc["beta"], results.params["beta"] + reach["beta"] * np.array([-1, 1]))
    assert_array_equal(default.iloc[:2], wald.iloc[:2])
    assert_allclose(deviances(results, "beta", default.loc["beta"]), CRITICAL, rtol=1e-3)
    assert results.pvalues.isna().tolist() == [False, False, True, True, True]
    assert "profile likelihood" in notes(results)


def test_the_intervals_outlast_the_data():
    results = hidden_tail(0)[0].fit()
    expected = results.model.fit().conf_int()
    results.remove_data()
    loaded = pickle.loads(pickle.dumps(results))
    assert_array_equal(loaded.conf_int(), expected)
    with pytest.warns(EstimationWarning, match=r"conf_int\(0.1\) before remove_data"):
        assert loaded.conf_int(0.1).isna().all(axis=None)


@pytest.mark.parametrize("seed", [4, 8], ids=["on the edge", "without a mean"])
def test_clusters_of_copies_count_once_on_a_boundary(seed):
    _, recorded, marks = hidden_tail(seed)
    rows = np.arange(recorded.size).repeat(10)
    copied = ns.NIGModel(pd.Series(recorded[rows]), censored=marks[rows])
    clustered = copied.fit(cov_type="cluster", cov_kwds={"groups": rows})
    assert clustered.boundary
    assert clustered.moments["std_err"].isna().all()
    held = {"mu": plain_fit(seed).conf_int().loc["mu", 1]}
    # The sandwich's largest ratio to the Hessian stands for all, and is a little above ten.
    test = clustered.compare_lr_test(copied.fit_constrained(held))
    assert 0.6 * CRITICAL < test.statistic < 1.05 * CRITICAL


def test_a_normal_limit_opens_every_end_that_it_can(returns):
    values = returns.loc["2004"].to_numpy()[:120]
    recorded, marks = clipped(values, *np.quantile(values, [0.05, 0.95]))
    results = ns.NIGModel(recorded, censored=marks).fit(**PLAIN)
    assert 2 * (results.llf - ns.NormalModel(recorded, censored=marks).fit().llf) < CRITICAL
    alpha, *others = results.conf_int()
    assert alpha[1] == np.inf
    assert_array_equal(others, [[-np.inf, np.inf], [-np.inf, np.inf], [0, np.inf]])
