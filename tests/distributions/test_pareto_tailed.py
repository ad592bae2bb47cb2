"""The forecast's law: a NIG with Pareto tails."""

import itertools
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import integrate, stats

import nigstats as ns


@pytest.mark.parametrize("size", [20, 60, 3000])
def test_the_law_is_proper(returns, size):
    law = ns.forecast(returns[:size]).dist
    joints = [law.lower.start, law.upper.start]
    q = np.sort([*np.linspace(0.001, 0.999, 99), law.share - 1e-12, law.share + 1e-12, 1e-9])
    x = law.ppf(q)
    assert (np.diff(x) >= 0).all()
    assert_allclose([law.cdf(x), 1 - law.sf(x)], [q, q], atol=1e-12)
    assert_allclose(law.isf(1 - q[1:]), x[1:], atol=1e-12)
    assert_allclose(law.pdf(np.add(joints, 1e-12)), law.pdf(np.subtract(joints, 1e-12)), rtol=1e-6)
    assert law.ppf([0, 1]).tolist() == [-np.inf, np.inf]
    assert np.isnan(law.ppf([-0.1, 1.1, np.nan])).all()
    assert_allclose(integrate.quad(law.pdf, x[1], x[-1], points=joints)[0], 0.998)
    for level in (0.5, 0.85, 0.975, 0.9999):
        mean = integrate.quad(law.ppf, 0, 1 - level, points=[min(law.share, 1 - level)], epsabs=0)[
            0
        ] / (1 - level)
        assert_allclose(law.expected_shortfall(level), -mean, rtol=1e-6)
    assert_allclose(
        law.mean(), integrate.quad(law.ppf, 0, 1, points=[law.share, 1 - law.share])[0], atol=1e-8
    )
    assert stats.kstest(law.rvs(4000, 0), law.cdf).pvalue > 0.01


def test_the_law_has_a_frozen_law_s_methods(returns):
    law = ns.forecast(100 * returns[:1500]).dist
    joints = [law.lower.start, law.upper.start]

    def integral(function, low=-np.inf, high=np.inf):
        cuts = np.clip([low, *joints, high], low, high)
        return sum(
            integrate.quad(lambda x: function(x) * law.pdf(x), *ends, epsabs=1e-10)[0]
            for ends in itertools.pairwise(cuts)
        )

    mean = integral(lambda x: x)
    variance, third, fourth = (integral(lambda x, k=k: (x - mean) ** k) for k in (2, 3, 4))
    moments = [mean, variance, third / variance**1.5, fourth / variance**2 - 3]
    assert_allclose(law.stats("mvsk"), moments, rtol=1e-5)
    assert_allclose([law.std() ** 2, law.moment(2)], [variance, variance + mean**2], rtol=1e-7)
    assert_allclose(law.entropy(), -integral(law.logpdf), rtol=1e-7)
    assert_allclose(law.expect(np.cos, -3, 0.5), integral(np.cos, -3, 0.5), rtol=1e-7)
    assert_allclose(law.expect(), mean, rtol=1e-6)
    for x in (-4.0, 0.1, 3.0):
        assert_allclose(law.mean_below(x), integral(lambda v: v, high=x) / law.cdf(x), rtol=1e-5)
        assert_allclose(law.mean_above(x), law.expect(lb=x, conditional=True), rtol=1e-5)
    x = np.array([-1e6, -2, 0, 2, 1e6])
    assert_allclose(np.exp([law.logcdf(x), law.logsf(x)]), [law.cdf(x), law.sf(x)])
    assert_allclose(law.logcdf(1e6), -law.sf(1e6))
    assert_allclose(law.cdf(law.interval(0.9)), [0.05, 0.95])
    assert law.support() == (-np.inf, np.inf)


def test_many_tail_means_take_memory_in_proportion(returns):
    law = ns.forecast(returns).dist
    x = law.rvs(50_000, 0)
    tracemalloc.start()
    below = law.mean_below(x)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 40 * x.nbytes
    assert_allclose(below * law.cdf(x) + law.mean_above(x) * law.sf(x), law.mean(), atol=1e-13)


def test_moments_that_a_power_tail_lacks(returns):
    law = ns.forecast(returns).dist
    lower, upper = (tail._replace(shape=np.float64(0.4)) for tail in (law.lower, law.upper))
    assert replace(law, lower=lower).stats("sk") == (-np.inf, np.inf)
    both = replace(law, lower=lower, upper=upper)
    assert_allclose(both.var(), both.expect(lambda x: (x - both.mean()) ** 2), rtol=1e-6)
    assert np.isnan(both.moment(3))
