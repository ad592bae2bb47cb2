"""Expectations by quadrature."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nigstats as ns
from nigstats import norminvgauss as nig


def test_expect_in_any_units_and_far_out():
    assert_allclose(nig(2, 1, scale=1e-6).expect(), 1e-6 / np.sqrt(3), rtol=1e-10)
    assert_allclose(nig.expect(np.square, (1, 0), lb=-100, ub=100, conditional=True), 1, rtol=1e-10)
    assert abs(nig(1, 0).expect()) < 1e-12
    for law in (nig(1, 0.5), nig(1e-5, 0), ns.norm(), ns.expon()):
        far = law.isf(1e-50)
        assert_allclose(law.expect(lb=far, conditional=True), law.mean_above(far), rtol=1e-9)
        assert_allclose(law.expect(lambda x: 1, lb=2, ub=1), law.cdf(1) - law.cdf(2), rtol=1e-9)


@pytest.mark.parametrize(
    ("law", "t"), [(ns.expon(), 0.99), (nig(1, 0.001), 1.0), (nig(1, 0), -2.0)]
)
def test_expect_refuses_an_integrand_that_has_not_died_out(law, t):
    with pytest.raises(ValueError, match="mgf"):
        law.expect(lambda x: np.exp(t * x))
    assert_allclose(law.expect(lambda x: np.exp(t / 3 * x)), law.mgf(t / 3), rtol=1e-9)


def test_expect_takes_quads_keywords_in_the_units_of_x():
    law = ns.norm(0.3, 0.5)
    assert_allclose(law.expect(lambda x: 1, weight="cos", wvar=2), law.cf(2).real, rtol=1e-9)
    assert_allclose(
        law.expect(lambda x: 1, weight="sin", wvar=2, limit=5), law.cf(2).imag, rtol=1e-9
    )
    by_weight = law.expect(lambda x: 1, lb=-1, ub=2, weight="alg", wvar=(1, 2))
    assert_allclose(by_weight, law.expect(lambda x: (x + 1) * (2 - x) ** 2, lb=-1, ub=2))


def test_expect_takes_a_function_that_is_false():
    assert_allclose(ns.norm.expect(np.poly1d([3.0])), 3)
