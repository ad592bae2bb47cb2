"""The log-probability of a censored value under each law of errors, and its derivatives."""

import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, special, stats

from nigstats._core.censoring import CensoredRows
from nigstats._core.error_laws import EXPONENTIAL, HEAVY_NIG, NIG, NORMAL
from nigstats._core.likelihood import GRADIENT, HESSIAN, VALUE

LOCATION = 0.1
LOG_SCALE = 0.2
SCALE = np.exp(LOG_SCALE)
# The NIG's shapes are s and kappa, and the heavy NIG's are the logs of its tails' rates.
LAWS = {
    "normal": (NORMAL, 0, 0),
    "exponential": (EXPONENTIAL, 0, 0),
    "nig": (NIG, 0.1, 0.5),
    "nig, skewed left": (NIG, -0.3, 2),
    "nig, nearly normal": (NIG, 0, 1e-3),
    "nig, near the edge": (NIG, 0.3, 1e-2),
    "nig, peaked": (NIG, 0, 1e4),
    "nig, peaked and skewed": (NIG, -5, 50),
    "heavy": (HEAVY_NIG, -3, 1),
    "heavy, all but without a mean": (HEAVY_NIG, -20, 0),
    "heavy, nearly Cauchy's": (HEAVY_NIG, -20, -22),
}
each_law = pytest.mark.parametrize(("law", "skew", "tail"), LAWS.values(), ids=LAWS)


@np.errstate(all="ignore")
def terms(law, point, values, extents):
    """Return the terms at a point, which is a location, a log scale and two shapes."""
    values, extents = np.broadcast_arrays(np.array(values, float, ndmin=1), np.array(extents))
    location, *others = np.array(point, float)
    rows = CensoredRows(np.arange(values.size), extents, np.ones((1, 1)))
    return law.terms(values[None] - location, *others, rows)[:, 0]


def log_probability(law, skew, tail, values, extents):
    return terms(law, [LOCATION, LOG_SCALE, skew, tail], values, extents)[VALUE]


def mixed_rows(law, size=24):
    values = LOCATION + stats.t.ppf((np.arange(size) + 0.5) / size, 3)
    extents = np.resize([np.inf, -np.inf, 0.3, 2.0, 1e-7], size)
    return (abs(values) + 2 * LOCATION if law is EXPONENTIAL else values), extents


def textbook_density(law, skew, tail):
    """Return the density of the standardized error."""
    if law is NORMAL:
        return stats.norm._pdf
    if law is EXPONENTIAL:
        return lambda z: np.exp(-z) if z >= 0 else 0.0
    if law is HEAVY_NIG:
        alpha = (np.exp(tail) + np.exp(skew)) / 2
        beta = (np.exp(tail) - np.exp(skew)) / 2
        mu = 0.0
        delta = 1.0
        upper_rate, lower_rate = np.exp([skew, tail])
    else:
        zeta = 1 / (tail + skew**2)
        rho = skew * np.sqrt(zeta)
        delta = np.sqrt(zeta * (1 - rho**2))
        alpha = np.sqrt(zeta) / (1 - rho**2)
        beta = rho * alpha
        mu = -rho * np.sqrt(zeta)
        upper_rate = alpha - beta
        lower_rate = alpha + beta

    def density(z):
        d = z - mu
        r = np.hypot(delta, d)
        # This is alpha r - beta d, without the cancellation far in a heavy tail.
        decay = abs(d) * (upper_rate if d > 0 else lower_rate) + alpha * delta**2 / (r + abs(d))
        exponent = delta * np.sqrt(upper_rate * lower_rate) - decay
        return alpha * delta / (np.pi * r) * special.k1e(alpha * r) * np.exp(exponent)

    return density


def integrated(density, value, extent):
    """Integrate over the log of the distance from the value, which suits any weight of tail."""
    start = (value - LOCATION) / SCALE
    last = min(np.log(abs(extent) / SCALE), 30.0)

    def integrand(log_distance):
        distance = np.exp(log_distance)
        return distance * density(start + np.sign(extent) * distance)

    breaks = np.log([abs(start)]) if 0 < abs(start) < np.exp(last) else None
    return integrate.quad(integrand, -45, last, points=breaks, epsabs=0, epsrel=1e-11, limit=400)[0]


@each_law
def test_probabilities_are_integrals_of_the_density(law, skew, tail):
    values, extents = mixed_rows(law, size=15)
    density = textbook_density(law, skew, tail)
    expected = [integrated(density, *row) for row in zip(values, extents, strict=True)]
    found = log_probability(law, skew, tail, values, extents)
    assert_allclose(found, np.log(expected), atol=1e-8, rtol=0)


@pytest.mark.parametrize(("skew", "tail"), [(0.1, 0.5), (-0.3, 2), (0, 100)])
@pytest.mark.parametrize("value", [-150, -40, 40, 150])
def test_far_tails_keep_their_digits(skew, tail, value):
    outwards = np.copysign(np.inf, value)
    density = textbook_density(NIG, skew, tail)
    extents = [outwards, 0.5, -outwards]
    beyond, within, rest = log_probability(NIG, skew, tail, value, extents)
    probability = integrated(density, value, outwards)
    assert_allclose(beyond, np.log(probability), rtol=1e-9)
    assert_allclose(within, np.log(integrated(density, value, 0.5)), rtol=1e-9)
    assert_allclose(rest, np.log1p(-probability), rtol=1e-8, atol=1e-15)


@pytest.mark.parametrize(("law", "tail"), [(NORMAL, 0), (NIG, 0), (NIG, 1e-20)])
@pytest.mark.parametrize("z", [-1000, -50, -1, 0, 3, 50, 1000])
def test_normal_tails_hold_beyond_underflow(law, tail, z):
    with mpmath.workdps(40):
        below = mpmath.ncdf(z)
        above = mpmath.ncdf(-z)
        within = above - mpmath.ncdf(-z - 1) if z > 0 else mpmath.ncdf(z + 1) - below
        expected = [float(mpmath.log(probability)) for probability in (below, above, within)]
    found = terms(law, [0, 0, 0, tail], z, [-np.inf, np.inf, 1])
    assert_allclose(found[VALUE], expected, rtol=1e-10, atol=1e-15)
    assert np.isfinite(found).all()


@pytest.mark.parametrize("s", [0.05, 0.3, -0.3, 1.0])
def test_the_edge_has_the_inverse_gaussian_laws_tails(s):
    law = stats.invgauss(s * s, loc=-1 / abs(s), scale=1 / abs(s) ** 3)
    z = law.ppf([1e-9, 0.01, 0.4, 0.7, 0.999, 1 - 1e-9])
    long_side = np.copysign(np.inf, s)
    for extent, expected in ((long_side, law.logsf(z)), (-long_side, law.logcdf(z))):
        found = terms(NIG, [0, 0, s, 0], np.sign(s) * z, extent)
        assert_allclose(found[VALUE], expected, rtol=1e-8, atol=1e-14)


def test_a_limit_beyond_the_edges_support_says_nothing():
    point = [0, 0, 0.5, 0]  # the support starts at -2
    assert_array_equal(terms(NIG, point, -3, np.inf), 0)
    assert_allclose(terms(NIG, point, -3, 2.5), terms(NIG, point, -0.5, -np.inf), rtol=1e-9)


def assert_derivatives(law, point, values, extents, steps):
    """Compare with one-sided differences of the second order, which may start on the edge."""
    found = terms(law, point, values, extents)
    for index, step in enumerate(np.diag(steps)):
        near, far = (terms(law, point + times * step, values, extents) for times in (1, 2))
        slopes = (4 * near - 3 * found - far) / (2 * steps[index])
        assert_allclose(found[GRADIENT[index]], slopes[VALUE], rtol=2e-5, atol=2e-6)
        assert_allclose(found[HESSIAN[index]], slopes[GRADIENT], rtol=2e-5, atol=2e-6)


@each_law
def test_derivatives_agree_with_differences(law, skew, tail):
    point = np.array([LOCATION, LOG_SCALE, skew, tail])
    steps = np.array([1e-5, 1e-5, 1e-6, 1e-6 * max(tail, 1)])
    assert_derivatives(law, point, *mixed_rows(law), steps)


@pytest.mark.parametrize("s", [0, 0.1, -0.2])
def test_derivatives_hold_on_the_edge(s):
    values = np.linspace(-2, 2, 10)
    extents = np.resize([np.inf, -np.inf, 0.3], 10)
    assert_derivatives(NIG, np.array([0, 0, s, 0]), values, extents, np.full(4, 1e-6))


@each_law
def test_a_narrow_interval_is_its_width_times_the_density(law, skew, tail):
    point = [LOCATION, LOG_SCALE, skew, tail]
    # These lie on both sides of the width at which the method changes.
    widths = np.array([1e-300, 1e-12, 1.1e-5, 1.3e-5, 1e-4])
    with np.errstate(all="ignore"):
        expected = law.terms(0.7 - LOCATION + widths[None] / 2, *np.array(point[1:], float))[:, 0]
    expected[VALUE] += np.log(widths)
    assert_allclose(terms(law, point, 0.7, widths), expected, rtol=1e-6, atol=1e-6)


@each_law
def test_many_points_get_what_few_do(law, skew, tail):
    point = [LOCATION, LOG_SCALE, skew, tail]
    values, extents = mixed_rows(law, size=300)
    parts = zip(np.split(values, 10), np.split(extents, 10), strict=True)
    few = np.hstack([terms(law, point, *part) for part in parts])
    assert_allclose(terms(law, point, values, extents), few, rtol=1e-7, atol=1e-7)


def test_rows_and_samples_may_have_laws_and_units_of_their_own(rng):
    values, extents = mixed_rows(NIG, size=50)
    log_scales = rng.uniform(-1, 1, (2, 50))
    skews = rng.uniform(-0.3, 0.3, (2, 50))
    tails = np.array([[0.5], [3.0]])
    units = np.array([[1.0], [7.0]])
    rows = np.arange(0, 50, 2)
    with np.errstate(all="ignore"):
        censored = CensoredRows(rows, extents[rows], units)
        found = NIG.terms(values / units, log_scales, skews, tails, censored)
        seen = NIG.terms(values / units, log_scales, skews, tails)
    assert_array_equal(found[..., 1::2], seen[..., 1::2])
    for sample, unit in enumerate(units[:, 0]):
        for row in rows:
            point = [0, log_scales[sample, row], skews[sample, row], tails[sample, 0]]
            alone = terms(NIG, point, values[row] / unit, extents[row] / unit)
            assert_allclose(found[:, sample, row], alone[:, 0], rtol=1e-7, atol=1e-8)
