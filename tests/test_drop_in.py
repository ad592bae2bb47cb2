"""The distributions as scipy's users call them."""

import pickle
import subprocess
import sys
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize, stats

import nigstats as ns
from nigstats import norminvgauss as nig

FUNCTIONS = ["pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"]
every_law = pytest.mark.parametrize(
    ("name", "shapes"), [("norminvgauss", (1.5, 0.5)), ("norm", ()), ("expon", ())]
)


@every_law
@pytest.mark.parametrize("method", FUNCTIONS)
def test_broadcasts_like_scipy(name, shapes, method):
    x, loc, scale = [[[-0.5]], [[0.0]], [[0.3]], [[1.0]]], [[0], [-1]], [2, -1, 0, np.nan]
    with np.errstate(all="ignore"):
        # One point at a time, since some versions of scipy mix up the elements of an array.
        expected = np.vectorize(getattr(getattr(stats, name), method))(x, *shapes, loc, scale)
    law = getattr(ns, name)
    assert_allclose(getattr(law, method)(x, *shapes, loc, scale), expected, rtol=1e-7)
    assert_allclose(getattr(law(*shapes, scale=scale, loc=loc), method)(x), expected, rtol=1e-7)
    assert type(getattr(law, method)(0.3, *shapes)) is np.float64
    assert getattr(law, method)([0.3], *shapes).shape == (1,)
    assert getattr(law, method)(np.empty((0, 2)), *shapes).shape == (0, 2)


@every_law
def test_summaries_like_scipy(name, shapes):
    ours, theirs = (getattr(module, name)(*shapes, 1, 2) for module in (ns, stats))
    for method, args in [("stats", ["mvsk"]), ("moment", [3]), ("interval", [0.9]), ("expect", [])]:
        assert_allclose(getattr(ours, method)(*args), getattr(theirs, method)(*args), rtol=1e-7)
    for method in ("mean", "var", "std", "median", "entropy", "support"):
        assert_allclose(getattr(ours, method)(), getattr(theirs, method)(), rtol=1e-7)
    assert (ours.a, ours.b) == (theirs.a, theirs.b)


@pytest.mark.parametrize("method", FUNCTIONS)
@pytest.mark.parametrize("x", [0, 0.3, 1, np.inf])
def test_invalid_shapes_give_nan_for_their_elements(method, x):
    found = getattr(nig, method)(x, [1, 1, 0, -1, np.nan, np.inf, 1], [1, 2, 0, 0, 0, 0, 0])
    assert np.isnan(found[:-1]).all()
    assert_allclose(found[-1], getattr(nig, method)(x, 1, 0))
    assert np.isnan(getattr(nig, method)(np.full(20_000, x), 1, 2)).all()


def test_invalid_shapes_have_no_summaries():
    for found in (*nig.stats([1, 1], [2, 0], moments="mvsk"), nig.entropy(1, [2, 0])):
        assert_array_equal(np.isnan(found), [True, False])


@every_law
@pytest.mark.parametrize("seed", [int, np.random.RandomState, np.random.default_rng])
@pytest.mark.parametrize("size", [None, 5, (3, 2)])
def test_seeded_draws_are_scipys(name, shapes, seed, size):
    ours, theirs = (
        getattr(module, name).rvs(*shapes, 1, 2, size=size, random_state=seed(7))
        for module in (ns, stats)
    )
    assert_array_equal(ours, theirs, strict=True)


@pytest.mark.parametrize("shape", [(1e-8, 0), (1, 1 - 1e-14), (9e-6, 4e-6)])
def test_draws_where_scipys_sampler_fails(shape):
    draws = nig.rvs(*shape, size=100_000, random_state=0)
    assert stats.kstest(draws, nig(*shape).cdf).pvalue > 0.01


def test_a_failing_shape_leaves_the_other_draws_alone():
    with np.errstate(invalid="ignore"):
        theirs = stats.norminvgauss.rvs([1e-9, 1], 0, size=(50, 2), random_state=0)
    assert_array_equal(nig.rvs([1e-9, 1], 0, size=(50, 2), random_state=0)[:, 1], theirs[:, 1])


@every_law
@pytest.mark.parametrize(
    "x",
    [
        [0.25, None, 1],
        np.array([0.25, np.nan, 1], np.float32),
        np.ma.masked_equal([0.25, 9, 1], 9),
        pd.Series([0.25, None, 1], dtype="Float64"),
    ],
)
def test_data_as_users_hold_it(name, shapes, x):
    law = getattr(ns, name)(*shapes)
    for method in (law.cdf, law.ppf, law.logpdf, law.mean_above, law.cf):
        assert_array_equal(method(x), method(np.array([0.25, np.nan, 1])))


@every_law
def test_arguments_are_not_changed(name, shapes):
    x = np.array([0.2, 0.7])
    x.flags.writeable = False
    law = getattr(ns, name)(*shapes, loc=x, scale=x)
    for method in (*FUNCTIONS, "mean_below", "mgf"):
        assert getattr(law, method)(x + 0.1).shape == getattr(law, method)(x).shape == (2,)


@every_law
def test_pickle_and_random_state(name, shapes):
    law = getattr(ns, name)(*shapes, 1, 2)
    law.random_state = 3
    copy = pickle.loads(pickle.dumps(law))
    assert_array_equal(copy.rvs(4), law.rvs(4))
    assert copy.value_at_risk(0.99) == law.value_at_risk(0.99)
    assert getattr(ns, name).random_state is not law.random_state


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
def test_scipys_own_tools():
    data = nig.rvs(1.5, 0.5, size=200, random_state=0)
    best = nig.fit(data, floc=0, fscale=1)
    search = partial(optimize.differential_evolution, rng=0, tol=1e-8)
    bounded = stats.fit(nig, data, {"a": (0.1, 5), "b": (-3, 3)}, optimizer=search)
    assert_allclose(bounded.params, best, rtol=1e-3)
    assert stats.goodness_of_fit(nig, data, n_mc_samples=19, rng=0).pvalue > 0.05
    assert stats.probplot(data, (1.5, 0.5), nig)[1][2] > 0.98
    modern = stats.make_distribution(nig)(a=1.5, b=0.5)
    assert_allclose(modern.ccdf(30.0), nig.sf(30, 1.5, 0.5), rtol=1e-12)
    assert_allclose(modern.icdf(1e-20), nig.ppf(1e-20, 1.5, 0.5), rtol=1e-10)
    assert_allclose(modern.moment(5), nig.moment(5, 1.5, 0.5))


def test_expect_in_any_units_and_far_out():
    assert_allclose(nig(2, 1, scale=1e-6).expect(), 1e-6 / np.sqrt(3), rtol=1e-10)
    assert_allclose(nig.expect(np.square, (1, 0), lb=-100, ub=100, conditional=True), 1, rtol=1e-10)
    assert abs(nig(1, 0).expect()) < 1e-12
    for law in (nig(1, 0.5), nig(1e-5, 0), ns.norm(), ns.expon()):
        far = law.isf(1e-50)
        assert_allclose(law.expect(lb=far, conditional=True), law.mean_above(far), rtol=1e-9)
        assert_allclose(law.expect(lambda x: 1, lb=2, ub=1), law.cdf(1) - law.cdf(2), rtol=1e-9)


def test_generating_functions_at_their_limits():
    assert_allclose(nig.mgf([-2.5, -1.5, 0, 0.6], 1, 0.5), [np.inf, np.exp(0.75**0.5), 1, np.inf])
    assert_array_equal(ns.expon.mgf([0.5, 1, 2]), [2, np.inf, np.inf])
    assert_array_equal(nig.cf([0, np.inf], 1, 0.5), [1, 0])


def test_scale_conventions():
    assert ns.norm.from_std(mean=40, std=10).var() == 100
    assert ns.norm.from_variance(mean=40, variance=100).std() == 10
    assert ns.expon.from_scale(scale=5).mean() == ns.expon.from_rate(rate=0.2).mean() == 5
    with pytest.raises(TypeError):
        ns.expon.from_rate(0.2)
    with pytest.raises(TypeError):
        nig(*nig(1, 0).classical)


def test_horizon_keeps_the_mean_on_the_edge():
    law = nig.from_shape(mean=0.001, std=0.01, zeta=50, rho=1 - 1e-13)
    assert_allclose(law.horizon(10).mean(), 0.01, atol=1e-5)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nig.from_classical(alpha=1, beta=2, mu=0, delta=1), "beta. must be below alpha"),
        (lambda: nig.from_classical(alpha=1, beta=0, mu=0, delta=[1, -3]), "delta=-3"),
        (lambda: nig.from_moments(mean=0, std=1, skew=1, excess_kurtosis=1), "5 . skew"),
        (lambda: nig.from_shape(mean=0, std=1, zeta=1, rho=1), "rho must lie"),
        (lambda: nig.from_shape(mean=np.nan, std=1, zeta=1, rho=0), "mean must be finite"),
        (lambda: ns.norm.from_variance(mean=0, variance=0), "variance must be positive"),
        (lambda: nig.value_at_risk(0.01, 1, 0), "such as 0.99"),
        (lambda: ns.norm.expected_shortfall(99), "such as 0.99"),
        (lambda: nig.expected_shortfall(0.99, 1, 2), "b. must be below a"),
        (lambda: ns.expon.mean_above(1, scale=-1), "scale must be positive"),
        (lambda: nig(1, 0).horizon(0), "t must be positive"),
        (lambda: nig.cdf("1", 1, 0), "text"),
        (lambda: nig.moment(1.5, 1, 0), "integer"),
    ],
)
def test_errors_name_the_broken_condition(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize("method", ["logpdf", "cdf", "ppf", "mean_below"])
def test_memory_stays_near_the_size_of_the_input(method):
    x = np.random.default_rng(0).random(10**6)
    tracemalloc.start()
    getattr(nig, method)(x, 1, 0.5, 0.1, 2)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 4 * x.nbytes


def test_the_distributions_load_no_heavy_library():
    code = (
        "import sys; from nigstats import norminvgauss as d\n"
        "d.cdf(0, *d.fit(d.rvs(1, 0, size=500, random_state=0)))\n"
        "print({'pandas', 'statsmodels', 'arch', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.parametrize(
    ("law", "t"), [(ns.expon(), 0.99), (nig(1, 0.001), 1.0), (nig(1, 0), -2.0)]
)
def test_expect_refuses_an_integrand_that_has_not_died_out(law, t):
    with pytest.raises(ValueError, match="mgf"):
        law.expect(lambda x: np.exp(t * x))
    assert_allclose(law.expect(lambda x: np.exp(t / 3 * x)), law.mgf(t / 3), rtol=1e-9)


def test_expect_takes_quads_keywords_in_the_units_of_x():
    law = ns.norm(0.3, 0.5)
    assert_allclose(law.expect(lambda x: 1, weight="cos", wvar=2), law.cf(2).real, rtol=1e-9)
    assert_allclose(
        law.expect(lambda x: 1, weight="sin", wvar=2, limit=5), law.cf(2).imag, rtol=1e-9
    )
    by_weight = law.expect(lambda x: 1, lb=-1, ub=2, weight="alg", wvar=(1, 2))
    assert_allclose(by_weight, law.expect(lambda x: (x + 1) * (2 - x) ** 2, lb=-1, ub=2))


@pytest.mark.parametrize("law", [nig(2, -1, 0.1, 3), ns.norm(1, 2), ns.expon(1, 2)])
def test_one_number_takes_a_short_cut_to_the_same_value(law):
    names = [
        "pdf",
        "logpdf",
        "cdf",
        "logcdf",
        "sf",
        "logsf",
        "mean_below",
        "mean_above",
        "ppf",
        "isf",
    ]
    for name in names:
        for x in (0.7, 0, 1, 3, -np.inf, np.inf, np.nan):
            assert_allclose(getattr(law, name)(x), getattr(law, name)([x, 0.5])[0], rtol=1e-13)
    assert pickle.loads(pickle.dumps(law)).value_at_risk(0.9) == law.value_at_risk(0.9)


def test_millions_of_quantiles(rng):
    law, q = nig(0.4, -0.1), rng.random(4_000_000)
    assert_allclose(law.cdf(law.ppf(q)[:10_000]), q[:10_000], rtol=1e-13)
