"""Automatic derivatives, against differences."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from statsmodels.tools import numdiff

from nigstats._core import jet

pytestmark = quiet_edge


@pytest.mark.parametrize("operation", [np.add, np.subtract, np.multiply, np.divide])
def test_jets_take_either_side_of_a_ufunc(operation):
    x, y = jet.variables(np.array([[3.0, 5.0]]), curvature=True)
    for pick in (lambda x, y: (x, 2.0), lambda x, y: (np.array([2.0]), y), lambda *both: both):

        def plain(point, pick=pick):
            return np.ravel(operation(*pick(*point)))[0]

        found = operation(*pick(x, y))
        assert_allclose(found.value, plain([3.0, 5.0]))
        assert_allclose(
            found.gradient[:, 0], numdiff.approx_fprime(np.array([3.0, 5.0]), plain), atol=1e-6
        )
        assert_allclose(found.hessian[..., 0], numdiff.approx_hess([3.0, 5.0], plain), atol=1e-5)
    with pytest.raises(TypeError):
        np.cos(x)
