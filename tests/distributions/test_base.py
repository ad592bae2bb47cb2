"""Every distribution as scipy's users call it."""

import pickle
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from helpers.fits import quiet_edge
from helpers.laws import levels, plain_laws
from hypothesis import given
from hypothesis import strategies as st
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


@quiet_edge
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


@given(plain_laws, levels, st.floats(-100, 100), st.integers(-200, 200))
def test_location_and_scale(law, q, shift, exponent):
    scale, x = 2.0**exponent, law.ppf(q)
    moved = law.dist(*law.args, loc=shift * scale, scale=scale)
    assert_allclose(moved.ppf(q), scale * (shift + x), rtol=1e-15)
    assert_allclose(moved.cdf(scale * (shift + x)), q, rtol=1e-8)
    assert_allclose(moved.pdf(scale * (shift + x)) * scale, law.pdf(x), rtol=1e-8)
    assert_allclose(moved.entropy() - np.log(scale), law.entropy(), atol=1e-12)
    assert_allclose(moved.expected_shortfall(0.9), scale * (law.expected_shortfall(0.9) - shift))
