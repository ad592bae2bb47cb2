"""The maximum-likelihood solver, through `norminvgauss.fit`."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, stats
from statsmodels.tools import numdiff

import nigstats as ns
from nigstats import norminvgauss as nig
from nigstats._core import jet, likelihood
from nigstats._estimation import em, mle, starts
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.row_laws import likelihood_of
from nigstats._estimation.sample import Data

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")

SAMPLE = nig.ppf((np.arange(40) + 0.5) / 40, 2, 1)


def loglike(data, params):
    return nig.logpdf(data, *params).sum()


def simplex_best(data, fixed, guesses):
    """Return the best log-likelihood that a search sharing nothing with the solver finds."""

    def cost(free):
        a, b, loc, scale = np.exp(free[0]), free[1], free[2], np.exp(free[3])
        b = fixed.get("fb", fixed.get("fa", a) * np.tanh(b))
        a = fixed.get("fa", a + abs(b) * ("fb" in fixed))
        params = a, b, fixed.get("floc", loc), fixed.get("fscale", scale)
        return min(nig._penalized_nnlf(params, data), 1e300)

    options = {"xatol": 1e-6, "fatol": 1e-9, "maxfev": 1200}
    with np.errstate(all="ignore"):
        runs = [optimize.minimize(cost, x, method="Nelder-Mead", options=options) for x in guesses]
    return -min(run.fun for run in runs)


@st.composite
def samples(draw):
    """Draw a law, and a sample from it."""
    zeta, rho = 10 ** draw(st.floats(-1.5, 2)), draw(st.floats(-0.95, 0.95))
    law = nig.from_shape(mean=0, std=1, zeta=zeta, rho=rho)
    return law, law.rvs(draw(st.integers(20, 400)), random_state=draw(st.integers(0, 2**31)))


@given(samples())
def test_beats_the_truth_the_moments_and_the_best_normal(drawn):
    law, data = drawn
    rivals = [law.logpdf(data).sum(), stats.norm.logpdf(data, *stats.norm.fit(data)).sum()]
    if 3 * stats.kurtosis(data) > 5 * stats.skew(data) ** 2:
        rivals.append(loglike(data, nig.fit(data, method="MM")))
    assert loglike(data, nig.fit(data)) > max(rivals) - 1e-6


@given(samples())
def test_score_vanishes_or_points_out_of_the_edge(drawn):
    found = mle.maximize(Data(drawn[1][None]))
    point = found.point * [1, 1, 1, not found.on_edge[0]]
    _, (score,), (hessian,) = found.chart.likelihood.derivatives(point, np.array([0]))
    in_errors = score / np.sqrt(abs(hessian.diagonal()))
    assert abs(in_errors[:3]).max() < 2e-4
    assert in_errors[3] < 0 if found.on_edge[0] else abs(in_errors[3]) < 2e-4


@given(samples(), st.floats(-1e3, 1e3), st.floats(-150, 150), st.sampled_from([-1, 1]))
def test_shifting_scaling_mirroring_and_permuting(drawn, shift, exponent, sign):
    data, factor = drawn[1], sign * 10.0**exponent
    moved = np.random.default_rng(0).permutation(factor * (data + shift))
    law, other = nig(*nig.fit(data)), nig(*nig.fit(moved))
    q = np.array([0.05, 0.5, 0.95])
    assert_allclose(other.ppf(q[::sign]) / factor - shift, law.ppf(q), atol=1e-4 * data.std())


@given(samples())
def test_em_never_lowers_the_likelihood(drawn):
    one = likelihood_of(Data(drawn[1][None]))
    state, values = em._state(starts.first(one)[0][0], one.layout), []
    for _ in range(8):
        values.append(one.values(em._point(state)[None])[0])
        state = em._step(one.sample, state)
    assert np.diff(values).min() > -1e-9
    assert one.values(em.climb(one, em._point(state), 5)[0][None])[0] > values[-1] - 1e-9


@given(
    st.sampled_from(
        [{}, {"a": 2.0}, {"b": -1.0}, {"a": 2.0, "b": 1.0}, {"alpha": 3.0}, {"beta": 0.5}]
    ),
    st.sampled_from([{"loc": 0.3}, {"scale": 0.7}, {}]),
    st.lists(st.floats(-1, 1), min_size=4, max_size=4),
)
def test_coordinates_round_trip(shapes, others, numbers):
    chart = FixedChart(likelihood_of(Data(SAMPLE[None])), shapes | others)
    coordinates = np.array([numbers[: len(chart.names) + ("loc" not in others)]])
    point = np.column_stack(chart.point(coordinates.T, np.array([0])))
    assert_allclose(chart.coordinates(point), coordinates, atol=1e-9)


@pytest.mark.parametrize("operation", [np.add, np.subtract, np.multiply, np.divide])
def test_jets_take_either_side_of_a_ufunc(operation):
    x, y = jet.variables(np.array([[3.0, 5.0]]), curvature=True)
    for pick in (lambda x, y: (x, 2.0), lambda x, y: (np.array([2.0]), y), lambda *both: both):

        def plain(point, pick=pick):
            return np.ravel(operation(*pick(*point)))[0]

        found = operation(*pick(x, y))
        assert_allclose(found.value, plain([3.0, 5.0]))
        assert_allclose(
            found.gradient[:, 0], numdiff.approx_fprime(np.array([3.0, 5.0]), plain), atol=1e-6
        )
        assert_allclose(found.hessian[..., 0], numdiff.approx_hess([3.0, 5.0], plain), atol=1e-5)
    with pytest.raises(TypeError):
        np.cos(x)


def test_a_maximum_on_the_edge_beside_one_inside(returns):
    # Every short window must do as well as a search of the edge by itself.
    windows = np.lib.stride_tricks.sliding_window_view(returns.to_numpy(), 24)[::67]
    for window, reached in zip(windows, ns.fit_columns(windows.T).llf, strict=True):
        for side in (window, -window):
            gaps = side - side.min() + side.std() * np.geomspace(0.01, 100, 200)[:, None]
            mean = gaps.mean(axis=1, keepdims=True)
            shape = 1 / np.mean(1 / gaps - 1 / mean, axis=1, keepdims=True)
            assert (
                reached
                > stats.invgauss.logpdf(gaps, mean / shape, scale=shape).sum(axis=1).max() - 1e-6
            )


@given(st.floats(-3, 3), st.floats(-2, 2), st.floats(-0.3, 0.3), st.floats(0, 3))
def test_natural_derivatives_match_differences(x, log_precision, slant, heft):
    def terms(point):
        return likelihood.terms(np.array([x - point[0]]), *point[1:], with_mean=True)[:, 0]

    point = np.array([0, log_precision, slant, heft + 1e-7])
    for i, step in enumerate(1e-7 * np.eye(4)):
        slopes = (terms(point + step) - terms(point - step)) / 2e-7
        assert_allclose(terms(point)[likelihood.GRADIENT[i]], slopes[0], rtol=1e-5, atol=1e-6)
        hessian = terms(point)[likelihood.HESSIAN[i]]
        assert_allclose(hessian, slopes[likelihood.GRADIENT], rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize(
    ("start", "length", "best", "on_edge"),
    [
        (3353, 30, 96.48268235500737, False),
        (4025, 30, 95.77809105574072, True),
        (1916, 30, 120.71370975281813, False),
        (5, 60, 176.27608110450717, True),
        (1297, 250, 886.2019653429197, True),
        (2194, 1000, 2766.73686040751, False),
    ],
)
def test_reaches_recorded_suprema(returns, start, length, best, on_edge):
    data = returns.iloc[start : start + length]
    assert_allclose(loglike(data, nig.fit(data)), best, rtol=0, atol=1e-5)
    assert bool(ns.NIGModel(data).fit().boundary) == on_edge


@pytest.mark.parametrize("outlier", [1e2, 1e4, 1e7])
def test_one_huge_outlier(outlier):
    data = np.append(SAMPLE, outlier)
    assert loglike(data, nig.fit(data)) > simplex_best(data, {}, [[-1, 2, 0, 0]]) - 1e-5


def test_a_peak_on_a_cluster_beats_the_edge(rng):
    data = np.append(rng.normal(3, 0.02, 9), rng.normal(0, 1, 13))
    peaks = [[-2, 0, 3, -3], [0, 0, 1, 1]]
    assert loglike(data, nig.fit(data)) > simplex_best(data, {}, peaks) - 1e-5


@pytest.mark.parametrize(
    "fixed",
    [
        {"fa": 0.3},
        {"fb": 0},
        {"fb": -3},
        {"fb": 50},
        {"fscale": 0.01},
        {"fscale": 100},
        {"floc": 0.1},
        {"floc": -30},
        {"fa": 2, "fb": 1},
        {"fb": 1, "floc": 0.1, "fscale": 0.7},
    ],
    ids=str,
)
def test_fixed_parameters(fixed):
    found = dict(zip(("fa", "fb", "floc", "fscale"), nig.fit(SAMPLE, **fixed), strict=True))
    assert {name: found[name] for name in fixed} == fixed
    assert loglike(SAMPLE, found.values()) > simplex_best(SAMPLE, fixed, [[1, 0.5, 0, 0]]) - 1e-5


@pytest.mark.parametrize("fixed", [{}, {"fb": 0}, {"floc": 0}], ids=str)
@pytest.mark.parametrize(
    "data",
    [
        stats.CensoredData.right_censored(np.minimum(SAMPLE, 1.5), SAMPLE > 1.5),
        stats.CensoredData.left_censored(np.maximum(SAMPLE, 0), SAMPLE < 0),
        stats.CensoredData.interval_censored(
            np.floor(2 * SAMPLE) / 2, np.floor(2 * SAMPLE + 1) / 2
        ),
    ],
    ids=["right", "left", "interval"],
)
def test_censored(data, fixed):
    reached = -nig._penalized_nnlf(nig.fit(data, **fixed), data)
    assert reached > simplex_best(data, fixed, [[1, 0.5, 0, 0]]) - 1e-5


def test_censoring_can_hide_an_endless_tail():
    values = stats.t.ppf((np.arange(60) + 0.5) / 60, 2)
    data = stats.CensoredData(values[values < 1], right=np.full(40, 1.0))
    with pytest.warns(ns.BoundaryWarning, match="without a mean"):
        found = nig.fit(data)
    assert -nig._penalized_nnlf(found, data) > simplex_best(data, {}, [[0, 1, 0, 0]]) - 1e-5


@pytest.mark.parametrize("fixed", [{}, {"floc": 0.001}, {"fa": 1}, {"fa": 1, "fb": 0.2}], ids=str)
def test_method_of_moments(returns, fixed):
    law = nig(*nig.fit(returns, method="mM", **fixed))
    for order in range(1, 5 - len(fixed)):
        assert_allclose(law.moment(order), np.mean(returns**order), rtol=1e-6)


def test_guesses_aliases_and_optimizers():
    best = nig.fit(SAMPLE, fb=1)
    assert nig.fit(SAMPLE, f1=1) == nig.fit(SAMPLE, fix_b=1) == best
    assert_allclose(nig.fit(SAMPLE, 900, 1, loc=50, scale=1e-3, fb=1), best, rtol=1e-4)
    assert_allclose(nig.fit(SAMPLE, fb=1, optimizer="powell"), best, rtol=1e-2)
    with pytest.warns(optimize.OptimizeWarning, match="below the maximum"):
        idle = nig.fit(SAMPLE, 9, 1, loc=0, scale=1, optimizer=lambda f, x0, args, disp: x0)
    assert idle == (9, 1, 0, 1)


def test_the_edge_is_announced(edge_sample):
    with pytest.warns(ns.BoundaryWarning, match="inverse Gaussian") as caught:
        nig.fit(edge_sample)
    assert [warning.filename for warning in caught] == [__file__]


def test_a_supremum_beyond_double_precision_is_announced():
    with pytest.warns(ns.BoundaryWarning, match="double precision"):
        nig.fit([0.0, 0.1, 0.5, 1.3, 4.0, 1e9])


def test_data_as_users_hold_it():
    whole = np.round(100 * SAMPLE)
    masked = np.ma.masked_invalid(np.append(whole, [np.nan, np.inf]))
    forms = [list(whole), whole.astype(np.int16), whole.astype(np.float32), whole[:, None], masked]
    for data in [*forms, pd.Series(whole, dtype="Int64"), stats.CensoredData(whole)]:
        assert nig.fit(data) == nig.fit(whole)
    assert loglike(SAMPLE + 1e9, nig.fit(SAMPLE + 1e9)) > loglike(SAMPLE, nig.fit(SAMPLE)) - 1e-4


@pytest.mark.parametrize("fit", [nig.fit, lambda data: ns.NIGModel(data).fit(), ns.compare])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        ([0.1] * 10, "constant"),
        ([0, 1, 3], "too few"),
        ([1, 2, 3, 4, 7, np.nan], "non-finite"),
        ([1, 2, 3, 4, 7, np.inf], "non-finite"),
        (["1", "2", "x"], "text, such as 'x'"),
        (np.ones((9, 2)), "one column"),
        (pd.date_range("2020", periods=9), "dates"),
        ([0] * 5 + [-2, -1, 1, 3, 4], "half"),
        ([0] * 3 + [1, 2, 3, 4, 5, 6], "third"),
        ([9] * 40 + [*np.linspace(0, 8, 80)], "third"),
    ],
)
def test_unusable_data(fit, data, message):
    with pytest.raises(ValueError, match=message):
        fit(data)


@pytest.mark.parametrize(
    ("data", "options", "kind", "message"),
    [
        (SAMPLE, {"fa": 1, "fb": 2}, ValueError, "below a"),
        (SAMPLE, {"fscale": 1e-13}, stats.FitError, "double precision"),
        (SAMPLE, {"fscale": 0}, ValueError, "positive"),
        (SAMPLE, {"fa": 1, "f0": 1}, ValueError, "same parameter"),
        (SAMPLE, {"fa": 1, "fb": 0, "floc": 0, "fscale": 1}, ValueError, "All parameters"),
        (SAMPLE, {"falpha": 1}, TypeError, "Unknown"),
        (np.arange(20), {"method": "MM"}, ValueError, "moments"),
        (stats.CensoredData(right=[1, 2, 3]), {}, ValueError, "censored"),
        (stats.CensoredData([1, 1, 1], right=[0, 0.5]), {}, ValueError, "constant"),
    ],
)
def test_impossible_requests(data, options, kind, message):
    with pytest.raises(kind, match=message):
        nig.fit(data, **options)


@pytest.mark.parametrize("name", ["norm", "expon"])
@pytest.mark.parametrize("options", [{}, {"floc": -2}, {"fscale": 2}, {"method": "mm"}], ids=str)
def test_closed_form_fits_are_scipys(name, options):
    expected = getattr(stats, name).fit(SAMPLE, **options)
    assert_allclose(getattr(ns, name).fit(SAMPLE, **options), expected, rtol=1e-9)
