"""The constructors and fits of the normal and exponential laws."""

import pytest
from helpers.fits import SAMPLE, quiet_edge
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns
from nigstats import norminvgauss as nig


def test_scale_conventions():
    assert ns.norm.from_std(mean=40, std=10).var() == 100
    assert ns.norm.from_variance(mean=40, variance=100).std() == 10
    assert ns.expon.from_scale(scale=5).mean() == ns.expon.from_rate(rate=0.2).mean() == 5
    with pytest.raises(TypeError):
        ns.expon.from_rate(0.2)
    with pytest.raises(TypeError):
        nig(*nig(1, 0).classical)


@quiet_edge
@pytest.mark.parametrize("name", ["norm", "expon"])
@pytest.mark.parametrize("options", [{}, {"floc": -2}, {"fscale": 2}, {"method": "mm"}], ids=str)
def test_closed_form_fits_are_scipys(name, options):
    expected = getattr(stats, name).fit(SAMPLE, **options)
    assert_allclose(getattr(ns, name).fit(SAMPLE, **options), expected, rtol=1e-9)
