"""Tail probabilities and tail means over the whole domain."""

import numpy as np
from helpers.laws import condition, laws, levels, plain_laws, shapes, tails
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate

from nigstats import norminvgauss as nig


@given(plain_laws, levels, levels)
def test_cdf_is_the_integral_of_the_pdf(law, p, q):
    low, high = np.arcsinh(law.ppf([p, q]))
    area, _ = integrate.fixed_quad(lambda u: law.pdf(np.sinh(u)) * np.cosh(u), low, high, n=200)
    assert_allclose(area, q - p, atol=1e-10)


@given(laws, st.lists(st.floats(allow_nan=False), min_size=1, max_size=20))
def test_cdf_is_monotone_bounded_and_complements_sf(law, anywhere):
    x = np.sort([*anywhere, *law.ppf(np.linspace(0, 1, 21))])
    cdf, sf = law.cdf(x), law.sf(x)
    assert np.all((cdf >= 0) & (cdf <= 1))
    assert np.all(np.diff(cdf) >= -1e-14)
    assert_allclose(cdf + sf, 1, rtol=1e-15)
    assert_allclose(np.exp(law.logcdf(x)), cdf, rtol=1e-12, atol=1e-300)
    assert_allclose(np.exp(law.logsf(x)), sf, rtol=1e-12, atol=1e-300)
    assert_allclose(np.exp(law.logpdf(x)), law.pdf(x), rtol=1e-12, atol=1e-300)


@given(shapes(), tails)
def test_reflection(shape, q):
    law, mirror = nig(*shape), nig(shape[0], -shape[1])
    x = law.ppf(q)
    tolerance = 1e-13 * condition(law, x)
    assert abs(mirror.logsf(-x) - law.logcdf(x)) < tolerance
    assert abs(law.logcdf(-mirror.isf(q)) - np.log(q)) < tolerance
    assert mirror.pdf(-x) == law.pdf(x)


@given(plain_laws, levels)
def test_tail_means_average_to_the_mean(law, q):
    x = law.ppf(q)
    below, above = q * law.mean_below(x), (1 - q) * law.mean_above(x)
    assert abs(below + above - law.mean()) < 1e-10 * (abs(below) + abs(above))
    assert law.mean_below(x) < x < law.mean_above(x)
