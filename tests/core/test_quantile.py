"""Quantiles over the whole domain, for short arrays and long ones."""

import numpy as np
from helpers.laws import condition, laws, shapes, tails
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nigstats import norminvgauss as nig


@given(laws, tails)
def test_quantiles_invert(law, q):
    for inverse, forward in ((law.ppf, law.logcdf), (law.isf, law.logsf)):
        x = inverse(q)
        assert abs(forward(x) - np.log(q)) < 1e-13 * condition(law, x)


@given(st.lists(st.tuples(shapes(), tails), min_size=2, max_size=8))
def test_an_element_does_not_depend_on_its_neighbours(rows):
    a, b = np.array([shape for shape, _ in rows] + [(1, 2), (1, 0)]).T
    q = np.array([q for _, q in rows] + [0.5, np.nan])
    x, law = nig.ppf(q, a, b), nig(a[0], b[0])
    tolerance = 1e-13 * condition(law, x[0])
    assert abs(law.logcdf(x[0]) - np.log(q[0])) < tolerance
    assert abs(nig.logcdf(x, a, b)[0] - law.logcdf(x[0])) < tolerance
    assert np.isnan(x[-2:]).all()


@given(shapes())
def test_a_long_array_agrees_with_short_ones(shape):
    law = nig(*shape)
    q = np.random.default_rng(0).random(20_000)
    q[:6] = 0, 1, np.nan, 0.5, 1e-200, -1
    x = law.ppf(q)
    assert_allclose(x[:6], law.ppf(q[:6]), rtol=1e-12, atol=1e-14 * (x[q > 0.6].min() - x[3]))
    x, q = x[6:], q[6:]
    long_x = np.append(x, [np.inf, -np.inf, np.nan, 0, 1, 2])
    tolerance = 1e-13 * condition(law, x[:500])
    assert np.all(abs(law.logcdf(x[:500]) - np.log(q[:500])) < tolerance)
    for name in ("cdf", "sf", "logcdf", "logsf"):
        long, short = getattr(law, name)(long_x), getattr(law, name)(long_x[:500])
        assert np.all(abs(long[:500] / short - 1) < tolerance)
        assert_allclose(long[-6:-3], getattr(law, name)(long_x[-6:-3]))


def test_millions_of_quantiles(rng):
    law, q = nig(0.4, -0.1), rng.random(4_000_000)
    assert_allclose(law.cdf(law.ppf(q)[:10_000]), q[:10_000], rtol=1e-13)
