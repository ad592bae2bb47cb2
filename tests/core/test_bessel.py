"""The Bessel functions and their derivatives, against mpmath."""

import mpmath
import mpmath as mp
import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose

from nigstats._core import bessel


@pytest.mark.parametrize("w", np.geomspace(1e-9, 1e15, 25) * 1.37)
def test_bessel_table(w):
    def log_b(w):
        # besselk is slow for middling arguments, where the asymptotic series is exact enough.
        if w < 0.02:
            return mp.log(
                sum(mp.rf(1.5, k) * mp.rf(-0.5, k) * (-w / 2) ** k / mp.fac(k) for k in range(90))
            )
        return mp.log(mp.besselk(1, 1 / w) * mp.sqrt(2 / (mp.pi * w))) + 1 / w

    with mp.workdps(50):
        exact = [float(mp.diff(log_b, mp.mpf(w), order, h=w * 1e-8)) for order in range(3)]
    value, slope, curvature = bessel.scaled_k1_derivatives(np.array([w]))
    assert_allclose(np.log(value), exact[0], rtol=1e-15, atol=1e-15)
    assert_allclose(slope, exact[1], rtol=1e-11)
    assert_allclose(curvature, exact[2], rtol=1e-7)


@quiet_edge
@pytest.mark.parametrize("dimension", [1, 2, 3, 20, 501])
@pytest.mark.parametrize("w", [1e-3, 0.3, 1e4, 1e16])
def test_bessel_against_mpmath(dimension, w):
    def log_b(w):
        return (
            mpmath.log(
                mpmath.besselk(mpmath.mpf(dimension + 1) / 2, 1 / w)
                * mpmath.sqrt(2 / (w * mpmath.pi))
            )
            + 1 / w
        )

    with mpmath.workdps(60):
        step = mpmath.mpf(w) / 10**15
        low, middle, high = (log_b(w + k * step) for k in (-1, 0, 1))
        expected = [
            float(v)
            for v in (middle, (high - low) / (2 * step), (high - 2 * middle + low) / step**2)
        ]
    found = np.ravel(bessel.log_derivatives(np.array([w]), dimension))
    assert (abs(found / expected - 1) < [1e-12, 1e-10, 1e-6]).all()
    assert_allclose(bessel.log_value(np.array([w]), dimension), expected[0], rtol=1e-12)
