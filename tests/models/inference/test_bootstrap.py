"""The bootstrap of rows and of blocks."""

import numpy as np
import pytest
from helpers.fits import R_SANDWICH, quiet_edge
from numpy.testing import assert_allclose, assert_array_equal

import nigstats as ns


def test_bootstrap(returns, fitted):
    mean, std, replicates = fitted.bootstrap(200, rng=0)
    assert replicates.shape == (200, 4)
    assert_allclose(std, R_SANDWICH, rtol=0.15)
    assert abs((mean - fitted.params) / fitted.bse).max() < 0.3
    with pytest.warns(ns.BoundaryWarning, match="percentiles"):
        assert np.isnan(ns.NIGModel(returns[-60:]).fit().bootstrap(50, rng=0)[1]).all()


@quiet_edge
def test_a_block_bootstrap_sees_dependence(rng):
    smooth = np.convolve(rng.normal(size=3004), np.ones(5), "valid")
    results = ns.NormalModel(smooth).fit()
    plain, blocks = (results.bootstrap(400, rng=0, block_size=size)[1][0] for size in (1, 60))
    assert_allclose([plain, blocks], np.sqrt([5 / 3000, 25 / 3000]), rtol=0.15)


@quiet_edge
def test_the_bootstrap_follows_the_errors(returns):
    results = ns.NormalModel(returns).fit()
    by_blocks = results.bootstrap(200, rng=0)[1]
    assert_array_equal(by_blocks, results.bootstrap(200, rng=0, block_size=5030 // 8)[1])
    assert_allclose(by_blocks[1], results.bse["sigma"], rtol=0.4)


@pytest.mark.parametrize("count", [1, 2, 3, 10])
def test_the_bootstraps_mean_and_std_are_those_of_its_replicates(fitted, count):
    mean, std, replicates = fitted.bootstrap(count, rng=0)
    assert replicates.shape == (count, 4)
    assert_allclose(mean, replicates.mean(axis=0))
    assert_allclose(std, replicates.std(axis=0) if count > 1 else np.full(4, np.nan))
