"""The method of moments."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose

from nigstats import norminvgauss as nig

pytestmark = quiet_edge


@pytest.mark.parametrize("fixed", [{}, {"floc": 0.001}, {"fa": 1}, {"fa": 1, "fb": 0.2}], ids=str)
def test_method_of_moments(returns, fixed):
    law = nig(*nig.fit(returns, method="mM", **fixed))
    for order in range(1, 5 - len(fixed)):
        assert_allclose(law.moment(order), np.mean(returns**order), rtol=1e-6)
