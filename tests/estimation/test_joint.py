"""The joint solver's restarts, against a plain search."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special

import nigstats as ns


def minus_loglike(params, rows):
    """Of two columns: a normal law mixed by an inverse Gaussian with mean 1 and this shape."""
    centre, skew, shape = params[:2], params[2:4], np.exp(params[4])
    root = np.array([[np.exp(params[5]), 0], [params[7], np.exp(params[6])]])
    z = np.linalg.solve(root, (rows - centre).T)
    chi, psi = shape + (z**2).sum(axis=0), shape + skew @ skew
    q = np.sqrt(chi * psi)
    constant = shape + np.log(shape / (2 * np.pi**3)) / 2 - params[5] - params[6]
    return -np.sum(constant + skew @ z + np.log((psi / chi) ** 0.75 * special.kve(1.5, q)) - q)


@pytest.mark.parametrize("seed", [1, 119])
def test_a_short_joint_fit_passes_by_the_edge_for_a_higher_maximum(seed):
    rows = np.random.default_rng(seed).standard_t(3, (12, 2))
    starts = np.random.default_rng(0).normal(0, 0.5, (3, 8))
    searches = [
        optimize.minimize(minus_loglike, start, (rows,), bounds=[(-5, 5)] * 8) for start in starts
    ]
    results = ns.MultivariateNIGModel(rows).fit()
    assert results.boundary is None
    assert_allclose(results.llf, -min(search.fun for search in searches), atol=1e-4)
