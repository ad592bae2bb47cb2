"""The simulated p-values of the tests of fit."""

import tracemalloc

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns

pytestmark = quiet_edge


def test_pvalues_allow_for_estimation(rng):
    data = rng.standard_t(9, 150)
    ours = ns.NormalModel(data).fit().goodness_of_fit(9999, 0)["pvalue"]
    theirs = stats.goodness_of_fit(stats.norm, data, statistic="ad", rng=0).pvalue
    assert_allclose(ours["anderson_darling"], theirs, atol=0.03)


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_pvalues_are_uniform_under_the_law_and_small_under_another(rng):
    def pvalues(data):
        return ns.NIGModel(data).fit().goodness_of_fit(39, rng)["pvalue"]

    true = [pvalues(ns.norminvgauss.rvs(1, 0.3, size=150, random_state=rng)) for _ in range(80)]
    assert_allclose(np.mean(true, axis=0), 0.52, atol=0.1)
    assert pvalues(rng.laplace(size=3000)).iloc[:3].max() <= 0.05


def test_replicates_are_fitted_as_the_original_was(rng):
    # Under a law that is given, not fitted, the classical p-value is the right one.
    data = rng.normal(size=100)
    given = ns.NormalModel(data).fit_constrained({"mu": 0, "sigma": 1}).goodness_of_fit(4999, 0)
    classical = stats.kstest(data, "norm").pvalue
    assert_allclose(given.loc["kolmogorov_smirnov", "pvalue"], classical, atol=0.03)


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_every_kind_of_fit_can_be_tested(capm):
    regression = ns.NIGModel.from_formula("asset ~ market", capm)
    for results in (
        regression.fit(),
        regression.fit_constrained({"market": 1, "beta": 0}),
        regression.fit(method="moments"),
        regression.fit(method="random-search", maxiter=5, rng=0),
    ):
        table = results.goodness_of_fit(19, 0)
        expected = stats.kstest(results.resid, results.dist.cdf).statistic
        assert_allclose(table.loc["kolmogorov_smirnov", "statistic"], expected)
        assert table.equals(results.goodness_of_fit(19, 0))


@pytest.mark.filterwarnings("ignore:Large residuals follow")
def test_memory_does_not_grow_with_the_replicates(returns):
    results, peaks = ns.NormalModel(returns).fit(), []
    for count in (60, 600):
        tracemalloc.start()
        results.goodness_of_fit(count, 0)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.2 * peaks[0]


def test_the_tests_of_fit_say_that_they_cannot_allow_for_clustering(returns):
    with pytest.warns(InvalidTestWarning, match="clustering"):
        ns.NIGModel(returns[-1000:]).fit(cov_type="nonrobust").goodness_of_fit(9, 0)
