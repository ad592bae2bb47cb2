"""Conversions between the forms of the parameters."""

import numpy as np
from helpers.laws import powers, shapes
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nigstats import norminvgauss as nig


@given(shapes(6, -5), st.floats(-10, 10), powers(-8, 8))
def test_conversions_round_trip(shape, shift, scale):
    law = nig(*shape, shift * scale, scale)
    mean, variance, skew, kurtosis = law.stats("mvsk")
    position = {"mean": mean, "std": np.sqrt(variance)}
    a, b = shape
    for again in (
        nig.from_classical(**vars(law.classical)),
        nig.from_moments(**position, skew=skew, excess_kurtosis=kurtosis),
        nig.from_shape(**position, zeta=np.sqrt((a - b) * (a + b)), rho=b / a),
    ):
        assert_allclose(np.divide(again.args[:2], a), [1, b / a], atol=1e-8)
        assert_allclose(np.divide(again.args[2:], scale), [shift, 1], atol=1e-7)
