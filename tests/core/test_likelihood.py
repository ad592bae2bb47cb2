"""The derivatives of one observation's log-likelihood."""

import numpy as np
from helpers.fits import quiet_edge
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nigstats._core import likelihood

pytestmark = quiet_edge


@given(st.floats(-3, 3), st.floats(-2, 2), st.floats(-0.3, 0.3), st.floats(0, 3))
def test_natural_derivatives_match_differences(x, log_precision, slant, heft):
    def terms(point):
        return likelihood.terms(np.array([x - point[0]]), *point[1:], with_mean=True)[:, 0]

    point = np.array([0, log_precision, slant, heft + 1e-7])
    for i, step in enumerate(1e-7 * np.eye(4)):
        slopes = (terms(point + step) - terms(point - step)) / 2e-7
        assert_allclose(terms(point)[likelihood.GRADIENT[i]], slopes[0], rtol=1e-5, atol=1e-6)
        hessian = terms(point)[likelihood.HESSIAN[i]]
        assert_allclose(hessian, slopes[likelihood.GRADIENT], rtol=1e-5, atol=1e-6)
