"""The statistics of the tests of fit."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize("model", [ns.NIGModel, ns.NormalModel, ns.ExponentialModel])
def test_statistics_are_scipys(rng, model):
    data = rng.gamma(3, size=200)
    results = model(data).fit()
    found, law = results.goodness_of_fit(9, 0, bins=8)["statistic"], results.dist
    known = dict(zip(law.dist._parameter_names, law.args, strict=True))
    anderson = stats.goodness_of_fit(law.dist, data, known_params=known, n_mc_samples=2)
    counts, _ = np.histogram(law.cdf(data), np.linspace(0, 1, 9))
    tests = [anderson, stats.cramervonmises(data, law.cdf), stats.kstest(data, law.cdf)]
    tests += [stats.chisquare(counts), *[stats.jarque_bera(data)] * (model is ns.NormalModel)]
    assert_allclose(found, [test.statistic for test in tests], rtol=1e-9)


def test_a_wild_outlier_keeps_the_statistics_finite(rng):
    table = ns.NormalModel(np.append(rng.normal(size=3000), 1e9)).fit().goodness_of_fit(9, 0)
    assert np.isfinite(table["statistic"]).all()
