"""What must hold for every law, over its whole domain."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, stats

import nigstats as ns
from nigstats import norminvgauss as nig


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@st.composite
def shapes(draw, largest=9, narrowest=-10):
    a = draw(powers(-6, largest))
    gap = draw(st.floats(1e-3, 1) | powers(narrowest, 0))
    return a, a * (1 - gap) * draw(st.sampled_from([-1, 1]))


nigs = shapes().map(lambda shape: nig(*shape))
laws = nigs | nigs | st.sampled_from([ns.norm(), ns.expon()])
# Laws whose spread is not lost in the rounding of their mean.
plain_laws = shapes(4, -4).map(lambda shape: nig(*shape)) | st.sampled_from([ns.norm(), ns.expon()])
levels = st.floats(1e-3, 1 - 1e-3)
tails = levels | powers(-300, -1)


def condition(law, x):
    """Return how much rounding x magnifies in the smaller tail."""
    log_tail = np.minimum(law.logcdf(x), law.logsf(x))
    return 1 + abs(log_tail) + abs(x) * np.exp(law.logpdf(x) - log_tail)


@given(plain_laws)
def test_pdf_integrates_to_one(law):
    assert_allclose(law.expect(lambda x: 1.0), 1, rtol=1e-9)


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


@given(laws, tails)
def test_quantiles_invert(law, q):
    for inverse, forward in ((law.ppf, law.logcdf), (law.isf, law.logsf)):
        x = inverse(q)
        assert abs(forward(x) - np.log(q)) < 1e-13 * condition(law, x)


@given(shapes(), tails)
def test_reflection(shape, q):
    law, mirror = nig(*shape), nig(shape[0], -shape[1])
    x = law.ppf(q)
    tolerance = 1e-13 * condition(law, x)
    assert abs(mirror.logsf(-x) - law.logcdf(x)) < tolerance
    assert abs(law.logcdf(-mirror.isf(q)) - np.log(q)) < tolerance
    assert mirror.pdf(-x) == law.pdf(x)


@given(plain_laws, levels, st.floats(-100, 100), st.integers(-200, 200))
def test_location_and_scale(law, q, shift, exponent):
    scale, x = 2.0**exponent, law.ppf(q)
    moved = law.dist(*law.args, loc=shift * scale, scale=scale)
    assert_allclose(moved.ppf(q), scale * (shift + x), rtol=1e-15)
    assert_allclose(moved.cdf(scale * (shift + x)), q, rtol=1e-8)
    assert_allclose(moved.pdf(scale * (shift + x)) * scale, law.pdf(x), rtol=1e-8)
    assert_allclose(moved.entropy() - np.log(scale), law.entropy(), atol=1e-12)
    assert_allclose(moved.expected_shortfall(0.9), scale * (law.expected_shortfall(0.9) - shift))


@given(plain_laws, levels)
def test_tail_means_average_to_the_mean(law, q):
    x = law.ppf(q)
    below, above = q * law.mean_below(x), (1 - q) * law.mean_above(x)
    assert abs(below + above - law.mean()) < 1e-10 * (abs(below) + abs(above))
    assert law.mean_below(x) < x < law.mean_above(x)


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


@given(shapes(4, -4).map(lambda s: nig(*s, 0.3)) | st.just(ns.norm(0.3)), powers(-2, 2), levels)
def test_horizon_is_a_power_of_the_cf(law, t, frequency):
    u = frequency / (law.isf(0.25) - law.ppf(0.25)) / max(t, 1)
    turns = np.linspace(0, u, 2 + int(min(abs(law.median()) * u, 1e5)) * 2 + 50)
    cf = law.cf(turns)
    log_cf = np.log(abs(cf[-1])) + 1j * np.unwrap(np.angle(cf))[-1]
    assert_allclose(law.horizon(t).cf(u), np.exp(t * log_cf), rtol=1e-7)


@given(levels, st.floats(-0.9, 0.9))
def test_normal_and_cauchy_limits(q, rho):
    near_normal = nig.from_shape(mean=0, std=1, zeta=1e14, rho=rho)
    assert_allclose(near_normal.ppf(q), stats.norm.ppf(q), atol=1e-6)
    assert_allclose(nig.cdf(stats.cauchy.ppf(q), 1e-12, 1e-12 * rho), q, atol=1e-10)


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


@pytest.mark.parametrize(
    "law", [nig(1.5, -0.7, 0.2, 2), nig(40, 39), ns.norm(1, 2), ns.expon(1, 2)]
)
def test_closed_forms_against_quadrature(law):
    low, high = law.ppf(1e-60), law.isf(1e-60)

    def mean_of(function, end=high):
        points = law.ppf([0.001, 0.1, 0.3])
        return integrate.quad(
            lambda x: function(x) * law.pdf(x), low, end, points=points, limit=200
        )[0]

    for order in range(8):
        assert_allclose(law.moment(order), mean_of(lambda x, n=order: x**n), rtol=1e-9)
    assert_allclose(law.entropy(), -mean_of(law.logpdf), rtol=1e-9)
    assert_allclose(law.mgf(0.1), mean_of(lambda x: np.exp(0.1 * x)), rtol=1e-9)
    assert_allclose(law.cf(1), mean_of(np.cos) + 1j * mean_of(np.sin), rtol=1e-8)
    assert_allclose(law.mean_below(law.median()), 2 * mean_of(lambda x: x, law.median()), rtol=1e-9)
