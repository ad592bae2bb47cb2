"""NIG innovations inside arch."""

import numpy as np
import pandas as pd
import pytest
from arch import arch_model
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, stats

import nigstats as ns

SHAPE = [1.3, -0.4]


def model_of(data, **options):
    model = arch_model(data, **options)
    model.distribution = ns.NIGInnovations(seed=0)
    return model


@pytest.mark.parametrize(
    ("order", "params", "loglike"),
    [
        (0, [0.04540, 0.009673, 0.09927, 0.89719, 2.0594, -0.16380], -6817.087),
        (1, [0.01389, 0.015096, 0, 0.18954, 0.89529, 2.6035, -0.22172], -6721.671),
    ],
)
def test_agrees_with_rugarch(returns, order, params, loglike):
    # rugarch 1.5-6 starts the variance differently, which accounts for what is left.
    fit = model_of(100 * returns, o=order).fit(disp="off")
    assert_allclose(fit.params, params, rtol=0.01, atol=1e-6)
    assert_allclose(fit.loglikelihood, loglike, atol=0.5)
    assert np.isfinite(fit.std_err).all()


@pytest.mark.parametrize("options", [{}, {"o": 1}, {"o": 1, "vol": "EGARCH"}], ids=str)
def test_simulation_and_forecasts(returns, options):
    model = model_of(100 * returns, **options)
    fit = model.fit(disp="off")
    simulated = fit.forecast(horizon=5, method="simulation", simulations=40_000).variance
    steps = 1 if "vol" in options else 5  # EGARCH has no analytic forecast further out
    assert_allclose(fit.forecast(horizon=steps).variance, simulated.iloc[:, :steps], rtol=0.01)
    path = model.simulate(fit.params, 20_000)
    refit = model_of(path["data"], rescale=False, **options).fit(disp="off")
    assert_allclose(refit.params[-2:], fit.params[-2:], rtol=0.2)


def test_the_law_against_quadrature():
    law = ns.NIGInnovations()

    def pdf(x):
        return np.exp(law.loglikelihood(SHAPE, np.array([2 * x]), np.array([4.0]))) * 2

    assert_allclose([law.moment(n, SHAPE) for n in range(3)], [1, 0, 1], atol=1e-15)
    for order in range(5):
        for z in (-1.5, 0.0, 0.7):
            exact = integrate.quad(lambda x, n=order: x**n * pdf(x), -np.inf, z, epsabs=1e-12)[0]
            assert_allclose(law.partial_moment(order, z, SHAPE), exact, rtol=1e-7)
    assert_allclose(law.cdf(law.ppf([0.01, 0.6], SHAPE), SHAPE), [0.01, 0.6])
    assert_allclose(law.cdf(0.7, SHAPE), law.partial_moment(0, 0.7, SHAPE))


def test_draws_are_seeded_and_follow_the_law():
    first, second = (ns.NIGInnovations(seed=1).simulate(SHAPE)((5000, 2)) for _ in range(2))
    assert_array_equal(first, second)
    assert stats.kstest(first.ravel(), lambda x: ns.NIGInnovations().cdf(x, SHAPE)).pvalue > 0.01
    with pytest.raises(ValueError, match="rho must lie"):
        ns.NIGInnovations().simulate([1, 1.5])


def test_parameters_go_by_their_labels():
    law, labelled = ns.NIGInnovations(), pd.Series({"rho": -0.4, "zeta": 1.3})
    assert law.ppf(0.01, labelled) == law.ppf(0.01, SHAPE)
    assert law.loglikelihood(labelled, [0.1], [2.0]) == law.loglikelihood(SHAPE, [0.1], [2.0])
    with pytest.raises(ValueError, match="labelled by"):
        law.cdf(0.0, pd.Series({"eta": 8.0, "lambda": 0.1}))
    with pytest.raises(ValueError, match="from 0 to 1"):
        law.ppf(99, SHAPE)


@pytest.mark.parametrize(("zeta", "rho"), [(0.5, -0.4), (2.0, 0.5), (1.0, 0.0)])
def test_arch_starts_from_the_shape_of_scipys_fit(zeta, rho):
    a = zeta / np.sqrt(1 - rho**2)
    draws = stats.norminvgauss.rvs(a, rho * a, size=500, random_state=0)
    shocks = (draws - draws.mean()) / draws.std()
    a, b, _, _ = stats.norminvgauss.fit(shocks, a, rho * a)
    expected = [np.sqrt(a**2 - b**2), b / a]
    assert_allclose(ns.NIGInnovations().starting_values(shocks), expected, atol=2e-3)
