"""Moments, entropy and generating functions."""

import numpy as np
import pytest
from helpers.laws import levels, powers, shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate

import nigstats as ns
from nigstats import norminvgauss as nig


@given(shapes(4, -4).map(lambda s: nig(*s, 0.3)) | st.just(ns.norm(0.3)), powers(-2, 2), levels)
def test_horizon_is_a_power_of_the_cf(law, t, frequency):
    u = frequency / (law.isf(0.25) - law.ppf(0.25)) / max(t, 1)
    turns = np.linspace(0, u, 2 + int(min(abs(law.median()) * u, 1e5)) * 2 + 50)
    cf = law.cf(turns)
    log_cf = np.log(abs(cf[-1])) + 1j * np.unwrap(np.angle(cf))[-1]
    assert_allclose(law.horizon(t).cf(u), np.exp(t * log_cf), rtol=1e-7)


@pytest.mark.parametrize(
    "law", [nig(1.5, -0.7, 0.2, 2), nig(40, 39), ns.norm(1, 2), ns.expon(1, 2)]
)
def test_closed_forms_against_quadrature(law):
    low, high = law.ppf(1e-60), law.isf(1e-60)

    def mean_of(function, end=high):
        points = law.ppf([0.001, 0.1, 0.3])
        return integrate.quad(
            lambda x: function(x) * law.pdf(x), low, end, points=points, limit=200
        )[0]

    for order in range(8):
        assert_allclose(law.moment(order), mean_of(lambda x, n=order: x**n), rtol=1e-9)
    assert_allclose(law.entropy(), -mean_of(law.logpdf), rtol=1e-9)
    assert_allclose(law.mgf(0.1), mean_of(lambda x: np.exp(0.1 * x)), rtol=1e-9)
    assert_allclose(law.cf(1), mean_of(np.cos) + 1j * mean_of(np.sin), rtol=1e-8)
    assert_allclose(law.mean_below(law.median()), 2 * mean_of(lambda x: x, law.median()), rtol=1e-9)


def test_generating_functions_at_their_limits():
    assert_allclose(nig.mgf([-2.5, -1.5, 0, 0.6], 1, 0.5), [np.inf, np.exp(0.75**0.5), 1, np.inf])
    assert_array_equal(ns.expon.mgf([0.5, 1, 2]), [2, np.inf, np.inf])
    assert_array_equal(nig.cf([0, np.inf], 1, 0.5), [1, 0])
