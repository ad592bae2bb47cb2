"""The NIG's own constructors and methods."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nigstats as ns
from nigstats import norminvgauss as nig


def test_horizon_keeps_the_mean_on_the_edge():
    law = nig.from_shape(mean=0.001, std=0.01, zeta=50, rho=1 - 1e-13)
    assert_allclose(law.horizon(10).mean(), 0.01, atol=1e-5)


@pytest.mark.parametrize("shape", [(1,), (1, 1)])
def test_a_law_of_one_row_keeps_its_shape(shape):
    one = np.ones(shape)
    law = ns.norminvgauss.from_moments(mean=one, std=2 * one, skew=one, excess_kurtosis=5 * one)
    assert_allclose(law.stats("mvsk"), np.multiply.outer([1.0, 4, 1, 5], one), strict=True)
