"""Errors of functions of the parameters."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from statsmodels.tools import numdiff

import nigstats as ns


@quiet_edge
@pytest.mark.parametrize("unit", [1, 1e-9])
def test_functions_of_the_parameters(returns, edge_sample, unit):
    results = ns.NIGModel(unit * returns).fit()
    ratio, (alpha, beta, *_) = (
        results.get_nlfun(lambda p: abs(p["beta"]) / p["alpha"]),
        results.params,
    )
    slope = np.array([beta / alpha**2, -1 / alpha, 0, 0])
    assert_allclose(
        [ratio.predicted(), ratio.var()],
        [-beta / alpha, slope @ results.cov_params() @ slope],
        rtol=1e-7,
    )
    assert_allclose(
        results.get_nlfun(lambda p: p[["beta", "mu"]]).conf_int(), results.conf_int()[1:3]
    )
    assert np.isnan(
        ns.NIGModel(edge_sample).fit().get_nlfun(lambda p: p["beta"] / p["alpha"]).var()
    )


def test_moment_errors_follow_the_delta_method(fitted):
    def moments(relative):
        law = ns.norminvgauss.from_classical(**(fitted.params * relative))
        return np.array([law.mean(), law.std(), *law.stats("sk")])

    jacobian = numdiff.approx_fprime(np.ones(4), moments, centered=True) / fitted.params.to_numpy()
    errors = np.sqrt((jacobian @ fitted.cov_params().to_numpy() @ jacobian.T).diagonal())
    assert_allclose(fitted.moments, np.column_stack([moments(1), errors]), rtol=1e-6)


def test_an_extra_variance_widens_an_interval_in_quadrature(fitted):
    beta = fitted.get_nlfun(lambda p: p["beta"])
    widths = np.diff([beta.conf_int(), beta.conf_int(var_extra=3 * beta.var())]).ravel()
    assert_allclose(widths[1], 2 * widths[0])
