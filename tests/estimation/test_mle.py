"""The maximum-likelihood solver."""

import numpy as np
import pytest
from helpers.fits import loglike, quiet_edge, samples
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns
from nigstats import norminvgauss as nig
from nigstats._estimation import mle
from nigstats._estimation.sample import Data

pytestmark = quiet_edge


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
