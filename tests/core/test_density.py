"""The density's total and its limits."""

from helpers.laws import levels, plain_laws
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from nigstats import norminvgauss as nig


@given(plain_laws)
def test_pdf_integrates_to_one(law):
    assert_allclose(law.expect(lambda x: 1.0), 1, rtol=1e-9)


@given(levels, st.floats(-0.9, 0.9))
def test_normal_and_cauchy_limits(q, rho):
    near_normal = nig.from_shape(mean=0, std=1, zeta=1e14, rho=rho)
    assert_allclose(near_normal.ppf(q), stats.norm.ppf(q), atol=1e-6)
    assert_allclose(nig.cdf(stats.cauchy.ppf(q), 1e-12, 1e-12 * rho), q, atol=1e-10)
