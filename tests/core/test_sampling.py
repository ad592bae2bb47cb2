"""Random draws."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import stats

from nigstats import norminvgauss as nig


@pytest.mark.parametrize("shape", [(1e-8, 0), (1, 1 - 1e-14), (9e-6, 4e-6)])
def test_draws_where_scipys_sampler_fails(shape):
    draws = nig.rvs(*shape, size=100_000, random_state=0)
    assert stats.kstest(draws, nig(*shape).cdf).pvalue > 0.01


def test_a_failing_shape_leaves_the_other_draws_alone():
    with np.errstate(invalid="ignore"):
        theirs = stats.norminvgauss.rvs([1e-9, 1], 0, size=(50, 2), random_state=0)
    assert_array_equal(nig.rvs([1e-9, 1], 0, size=(50, 2), random_state=0)[:, 1], theirs[:, 1])
