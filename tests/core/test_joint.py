"""The joint density, against its definition as a mixture."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from helpers.joint import law_of, mixing_grid, mixture
from numpy.testing import assert_allclose
from scipy import special

pytestmark = quiet_edge


@pytest.mark.parametrize("size", [1, 2, 5, 50, 500])
def test_the_density_against_quadrature_of_the_mixture(size):
    law, parameters = law_of(0, size), mixture(0, size)
    points = law.rvs(3, 0).reshape(3, size) * [[1], [1], [6]]
    expected = [special.logsumexp(mixing_grid(x, **parameters)[1]) for x in points]
    assert_allclose(law.logpdf(points), expected, rtol=1e-10)
    assert_allclose(law.logpdf(np.asfortranarray(points)), expected, rtol=1e-10)
    assert law.pdf(np.full(size, np.inf)) == 0


@pytest.mark.parametrize("size", [2, 20, 21])
@pytest.mark.parametrize("place", [0, -1])
def test_a_wild_value_spoils_only_its_own_point(size, place):
    law = law_of(0, size)
    points = law.rvs(5, 0)
    ordinary = law.logpdf(points[-1])
    points[:4, place] = np.inf, -np.inf, 1e300, np.nan
    assert_allclose(law.logpdf(points), [-np.inf, -np.inf, -np.inf, np.nan, ordinary], rtol=1e-13)
