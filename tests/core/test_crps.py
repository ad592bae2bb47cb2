"""The continuous ranked probability score, of every kind of frozen law."""

import pickle
import tracemalloc

import mpmath
import numpy as np
import pandas as pd
import pytest
from helpers.laws import levels, plain_laws
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import nigstats as ns
from nigstats import norminvgauss as nig
from nigstats._core import crps
from nigstats._core.shape import Shape
from nigstats.distributions.pareto_tailed import moved

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

NODES, WEIGHTS = special.roots_sh_legendre(24)


def by_definition(law, y, kinks=()):
    """Integrate cdf**2 below y and sf**2 above it, in pieces that widen away from the median."""
    width = law.isf(0.25) - law.ppf(0.25)
    grid = law.median() + width / 20 * np.sinh(np.arange(-45, 45, 0.25))
    knots = np.unique([*grid, *kinks, y])
    widths = np.diff(knots)
    x = knots[:-1] + NODES[:, None] * widths
    return WEIGHTS @ np.where(x < y, law.cdf(x), law.sf(x)) ** 2 @ widths


@pytest.fixture(scope="module", params=["nig", "norm", "expon", "pareto"])
def law(request, returns):
    if request.param == "pareto":
        return ns.forecast(100 * returns[:500]).dist
    return {"nig": nig(1.5, 0.5), "norm": ns.norm(), "expon": ns.expon()}[request.param]


@pytest.mark.parametrize(
    ("a", "gap"),
    [(1e-8, 1), (1e-8, 1e-4), (0.4, 0.9), (1, 1e-6), (18, 0.5), (1e5, 1e-10), (1e8, 1e-15)],
)
@pytest.mark.parametrize("sign", [-1, 1])
def test_nig_against_the_defining_integral(a, gap, sign):
    law = nig(a, sign * a * (1 - gap))
    y = [*law.ppf([1e-100, 0.1, 0.5]), law.isf(1e-6)]
    assert_allclose(law.crps(y), [by_definition(law, value) for value in y], rtol=1e-11)


@pytest.mark.parametrize(("a", "b"), [(1e-8, 0), (0.5, -0.3), (1e4, 1e4 - 1e-6)])
def test_mean_difference_against_the_characteristic_function(a, b):
    def integrand(t):
        log_cf = mpmath.sqrt(a * a - b * b) - mpmath.sqrt(a * a - mpmath.mpc(b, t) ** 2)
        return -mpmath.expm1(2 * log_cf.real) / t**2

    ours = crps.nig_mean_difference(Shape.of(np.float64(a), np.float64(b)))
    with mpmath.workdps(50):
        a, b = mpmath.mpf(a), mpmath.mpf(b)
        cuts = [0, *np.logspace(-12, 4, 17)]
        head = mpmath.quad(integrand, cuts, method="gauss-legendre", maxdegree=4)
        truth = 2 / mpmath.pi * (head + 1 / cuts[-1])  # beyond the last cut, cf is 0
    assert_allclose(ours, float(truth), rtol=1e-13)


@pytest.mark.parametrize(("a", "b"), [(0.4, -0.05), (5, 4), (1e-3, 5e-4), (1e4, -9e3)])
def test_many_outcomes_score_as_a_few_do(a, b, rng):
    law = ns.norminvgauss(a, b)
    outcomes = np.append(law.rvs(30_000, rng), [-1e9, 1e300, np.inf, np.nan])
    in_small_groups = np.concatenate([law.crps(group) for group in np.array_split(outcomes, 4)])
    assert_allclose(law.crps(outcomes), in_small_groups, rtol=1e-11)


def test_closed_forms_and_the_normal_limit():
    y = np.array([-1e9, -40, -3, -0.2, 0, 1e-20, 0.7, 5, 800])
    normal = y * (2 * stats.norm.cdf(y) - 1) + 2 * stats.norm.pdf(y) - 1 / np.sqrt(np.pi)
    assert_allclose(ns.norm().crps(y), normal, rtol=1e-14)
    assert_allclose(nig(1e20, 0, 0, 1e10).crps(y), normal, rtol=1e-13)
    assert_allclose(ns.expon().crps(y), abs(y) + 2 * stats.expon.sf(y) - 1.5, rtol=1e-14)


@pytest.mark.parametrize("size", [20, 3000])
def test_pareto_tailed_against_the_defining_integral(returns, size):
    law = ns.forecast(returns[:size]).dist
    joints = [law.lower.start, law.upper.start]
    y = [*law.ppf([1e-12, 0.01, 0.3, 0.6, 0.99, 1 - 1e-12]), *joints]
    assert_allclose(law.crps(y), [by_definition(law, value, joints) for value in y], rtol=1e-12)


@given(plain_laws, levels, st.floats(-5, 5), st.integers(-300, 290))
def test_the_score_has_the_units_of_the_outcome(law, q, shift, exponent):
    unit = 10.0**exponent
    y = law.ppf(q)
    in_units = law.dist(*law.args, loc=shift * unit, scale=unit)
    assert_allclose(in_units.crps((y + shift) * unit), unit * law.crps(y), rtol=1e-10)


@pytest.mark.parametrize("unit", [1e-300, 1e300])
def test_extreme_units(returns, unit):
    law = ns.forecast(returns[:500]).dist
    y = np.array([-0.5, 0.001, 0.03])
    assert_allclose(moved(law, 0, unit).crps(unit * y), unit * law.crps(y), rtol=1e-12)
    for narrow in (moved(law, 0, 1e-300), nig(1, 0.5, 0, 1e-300), ns.expon(0, 1e-300)):
        assert_allclose(narrow.crps([-1e300, 1e300]), 1e300)


def test_the_true_law_scores_best(rng):
    truth = nig(1, 0.5)
    y = truth.rvs(20_000, rng)
    rivals = [nig(1, 0.5, 0.1), nig(1, 0.5, 0, 1.3), nig(1, 0), ns.norm(truth.mean(), truth.std())]
    assert truth.crps(y).mean() < min(rival.crps(y).mean() for rival in rivals)


def test_outcomes_as_users_hold_them(law):
    expected = [law.crps(1.0), np.nan, law.crps(-2)]
    assert isinstance(expected[0], float)
    for y in (
        [1, None, -2],
        np.float32([1, np.nan, -2]),
        np.ma.array([1, 0, -2], mask=[0, 1, 0]),
        pd.Series([1, None, -2], dtype="Int64"),
    ):
        assert_allclose(law.crps(y), expected, rtol=1e-13)
    assert_array_equal(law.crps([-np.inf, np.inf]), np.inf)
    assert law.crps(np.empty((0, 2))).shape == (0, 2)
    assert pickle.loads(pickle.dumps(law)).crps(1.0) == expected[0]
    with pytest.raises(ValueError, match="y holds text"):
        law.crps(["one"])


def test_arrays_of_laws_broadcast_and_invalid_ones_raise():
    steepness = [1e-3, 1, 50]
    y = np.array([[-1.0], [2.0]])
    one_by_one = np.hstack([nig(a, a / 2, 0.1, 2).crps(y) for a in steepness])
    assert_allclose(nig(steepness, np.divide(steepness, 2), 0.1, 2).crps(y), one_by_one, rtol=1e-13)
    assert nig([], []).crps(0).shape == (0,)
    with pytest.raises(ValueError, match="must be below a"):
        nig(1, 2).crps(0)
    with pytest.raises(ValueError, match="scale"):
        ns.norm(0, -1).crps(0)


@pytest.mark.parametrize("options", [{}, {"tails": "nig"}])
def test_a_panel_s_gaps_give_nan(returns, options):
    panel = pd.DataFrame({"whole": returns[:300], "short": returns[:5]})
    forecast = ns.forecast(panel, **options)
    y = np.array([[-0.05], [0.001], [np.inf]])
    scores = forecast.dist.crps(y)
    assert_allclose(scores[:, :1], forecast["whole"].dist.crps(y), rtol=1e-12)
    assert np.isnan(scores[:, 1]).all()


def test_many_outcomes_share_one_mean_difference_and_little_memory(monkeypatch, rng):
    shapes = []
    kernel = crps.nig_mean_difference

    def counted(shape):
        shapes.append(shape)
        return kernel(shape)

    monkeypatch.setattr(crps, "nig_mean_difference", counted)
    y = rng.normal(size=500_000)
    tracemalloc.start()
    nig(1, 0.5).crps(y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert [np.size(shape.a) for shape in shapes] == [1]
    assert peak < 3 * y.nbytes
