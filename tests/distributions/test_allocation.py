"""The weights with the least expected shortfall."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from helpers.joint import law_of
from numpy.testing import assert_allclose
from scipy import optimize

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize(
    "bounds",
    [None, (0, 1), (-0.05, 0.3), (None, 0.25), ([0.4, 0, 0, 0, 0, 0], [0.4, 1, 1, 1, 1, 1])],
    ids=str,
)
def test_least_shortfall_against_a_plain_search(bounds):
    law = law_of(2, 6)

    def shortfall(weights):
        return law.portfolio(weights).expected_shortfall(0.95)

    lower, upper = (
        limit if end is None else end
        for end, limit in zip(bounds or (None, None), (-9, 9), strict=True)
    )
    budget = optimize.LinearConstraint(np.ones(6), 1, 1)
    plain = optimize.minimize(
        shortfall,
        np.full(6, 1 / 6),
        bounds=optimize.Bounds(lower, upper),
        constraints=budget,
        tol=1e-12,
    )
    assert_allclose(law.min_es(0.95, bounds), plain.x, atol=1e-5)


def test_a_pair_of_bounds_for_each_variable_is_not_transposed(joint):
    law = joint.dist
    for pairs in ([(0, 0.2), (0.3, 1)], [(0, 1), (0, 1)], [(0, None), (0, None)]):
        with pytest.raises(ValueError, match="Name the variables"):
            law.min_es(bounds=pairs)
    named = {"sp500": 0, "nasdaq": 0.3}, {"sp500": 0.2, "nasdaq": 1}
    assert_allclose(law.min_es(bounds=named), [0.2, 0.8])
    assert_allclose(law.min_es(bounds=([0, 0], [1, 1])), [1, 0])


def test_bounds_may_be_an_array_of_two_rows():
    weights = ns.multivariate_nig([0, 0, 0], zeta=1).min_es(bounds=np.transpose([(0, 1)] * 3))
    assert_allclose(weights, 1 / 3, rtol=1e-5)
