"""Samples whose likelihood has several maxima."""

import numpy as np
import pytest
from helpers.fits import SAMPLE, loglike, quiet_edge, simplex_best
from numpy.testing import assert_allclose
from scipy import optimize, stats

import nigstats as ns
from nigstats import norminvgauss as nig

pytestmark = quiet_edge


def best_of_planes(y, design, planes):
    """Return the best likelihood of fits with the slopes held on these planes, then polished."""

    def cost(slopes):
        return -ns.NIGModel(y - design[:, 1:] @ slopes).fit().llf

    start = min(planes, key=cost)
    return -optimize.minimize(cost, start, method="Nelder-Mead", options={"fatol": 1e-6}).fun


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


@pytest.mark.parametrize("outlier", [1e2, 1e4, 1e7])
def test_one_huge_outlier(outlier):
    data = np.append(SAMPLE, outlier)
    assert loglike(data, nig.fit(data)) > simplex_best(data, {}, [[-1, 2, 0, 0]]) - 1e-5


def test_a_peak_on_a_cluster_beats_the_edge(rng):
    data = np.append(rng.normal(3, 0.02, 9), rng.normal(0, 1, 13))
    peaks = [[-2, 0, 3, -3], [0, 0, 1, 1]]
    assert loglike(data, nig.fit(data)) > simplex_best(data, {}, peaks) - 1e-5


@pytest.mark.parametrize("size", [60, 250, 2000])
@pytest.mark.parametrize("flaw", ["split", "bad print", "two slopes", "event"])
def test_flawed_regressors_reach_the_maximum(prices, rng, size, flaw):
    x, y = ns.returns(prices).to_numpy(copy=True)[3000 : 3000 + size].T
    planes, more = [[1.1], [0.0], [-0.9]], []
    if flaw == "split":
        x[7] -= np.log(10)
    elif flaw == "bad print":
        x[7:9] += np.log(100), -np.log(100)
    elif flaw == "two slopes":
        y -= 2 * x * (rng.random(size) < 0.45)
    else:
        y[7] -= 0.5
        planes, more = [[1.1, -0.5], [1.1, 0.0]], [np.isin(np.arange(size), [7, 30])]
    design = np.column_stack([np.ones(size), x, *more])
    results = ns.NIGModel(y, design).fit()
    assert results.llf > best_of_planes(y, design, np.array(planes)) - 1e-5
    assert_allclose(results.dist.logpdf(results.resid).sum(), results.llf, atol=1e-5)
    if flaw == "bad print":
        assert ns.NIGModel(y, design).fit_constrained({"beta": 0}).params[1] > 0.9


def test_a_fixed_beta_with_one_bad_print(returns):
    y = returns.to_numpy()[4914:4954].copy()
    y[9] = 5.0
    witness = stats.norminvgauss.logpdf(y, 5.0016 * 0.0031, -5 * 0.0031, 0.0014, 0.0031).sum()
    assert ns.NIGModel(y).fit_constrained({"beta": -5.0}).llf >= witness
