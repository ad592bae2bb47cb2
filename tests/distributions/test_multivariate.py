"""The joint law."""

import numpy as np
import pytest
from helpers.fits import quiet_edge, seeds
from helpers.joint import law_of, mixing_grid, mixture
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, special, stats

import nigstats as ns

pytestmark = quiet_edge


@given(seeds, st.integers(1, 6))
def test_margins_and_portfolios_are_nig(seed, size):
    law, weights = law_of(seed, size), np.random.default_rng(seed).normal(size=size)
    zeta, mu, gamma, sigma = map(mixture(seed, size).get, ("alpha_bar", "mu", "gamma", "sigma"))

    def expected(weights):
        variance = weights @ sigma @ weights
        beta = weights @ gamma / variance
        alpha, delta = np.sqrt(zeta / variance + beta**2), np.sqrt(zeta * variance)
        return stats.norminvgauss(alpha * delta, beta * delta, weights @ mu, delta)

    x, last = np.array([-3.0, 0.2, 5.0]), expected(np.eye(size)[-1])
    assert_allclose(law.portfolio(weights).pdf(x), expected(weights).pdf(x), rtol=1e-9, atol=1e-300)
    assert_allclose(law.marginal(-1).pdf(x), last.pdf(x), rtol=1e-9)
    assert_allclose([moment[-1] for moment in law.stats("mvsk")], last.stats("mvsk"))
    same = ns.multivariate_nig(mean=law.mean, cov=law.cov, zeta=law.zeta, rho=law.rho)
    assert_allclose(same.logpdf(weights), law.logpdf(weights))
    for measure, total in (
        ("var", law.portfolio(weights).value_at_risk),
        ("es", law.portfolio(weights).expected_shortfall),
    ):
        assert_allclose(law.contributions(weights, 0.99, measure).sum(), total(0.99), rtol=1e-9)


def test_draws_and_contributions_against_simulation(rng):
    parameters, weights = mixture(3, 3), np.array([1.0, -0.5, 2.0])
    law, zeta = ns.multivariate_nig.from_mixture(**parameters), parameters["alpha_bar"]
    w = rng.wald(1, zeta, (10**6, 1))
    by_hand = (
        parameters["mu"]
        + w * parameters["gamma"]
        + np.sqrt(w) * rng.multivariate_normal(np.zeros(3), parameters["sigma"], 10**6)
    )
    for draws in (by_hand, law.rvs(10**6, rng)):
        losses = -(draws * weights)[np.argsort(draws @ weights)]
        total = law.portfolio(weights).expected_shortfall(0.975)
        assert_allclose(law.contributions(weights), losses[:25_000].mean(axis=0), atol=0.01 * total)
        assert_allclose(
            law.contributions(weights, measure="var"),
            losses[20_000:30_000].mean(axis=0),
            atol=0.01 * total,
        )
        assert_allclose(np.cov(draws.T), law.cov, atol=0.01 * law.cov.max())
    assert [law.rvs(size).shape for size in (1, 4, (4, 2))] == [(3,), (4, 3), (4, 2, 3)]


@pytest.mark.parametrize("count", [1, 2, 3])
def test_conditional_moments_against_quadrature(count):
    parameters, x = mixture(1, 5), np.array([-4.0, 1.0, 0.5])[:count]
    zeta, mu, gamma, sigma = map(parameters.get, ("alpha_bar", "mu", "gamma", "sigma"))
    w, logs = mixing_grid(x, zeta, mu[:count], sigma[:count, :count], gamma[:count])
    slopes, posterior = (
        np.linalg.solve(sigma[:count, :count], sigma[:count, count:]),
        special.softmax(logs),
    )
    means = (
        mu[count:]
        + np.outer(w, gamma[count:])
        + (x - mu[:count] - np.outer(w, gamma[:count])) @ slopes
    )
    cov = posterior @ w * (sigma[count:, count:] - sigma[count:, :count] @ slopes) + np.cov(
        means.T, aweights=posterior, ddof=0
    )
    found = law_of(1, 5).conditional(dict(enumerate(x)))
    assert_allclose(found.mean, posterior @ means, rtol=1e-9)
    assert_allclose(found.cov, cov, rtol=1e-9)


def test_the_edge_of_the_law():
    # One variable is a shifted inverse Gaussian, and the other is normal given it.
    law = ns.multivariate_nig(mean=[1, 0], cov=[0.5, 1], zeta=2, rho=[1, 0])
    w, x = stats.invgauss(0.5, scale=2), np.array([[0.3, 0.1], [2.0, -1.0]])
    assert_allclose(
        law.pdf(x), w.pdf(x[:, 0]) * stats.norm.pdf(x[:, 1], 0, np.sqrt(x[:, 0])), rtol=1e-9
    )
    assert law.pdf([-0.5, 0]) < 1e-300
    assert stats.kstest(law.rvs(3000, 0)[:, 0], w.cdf).pvalue > 0.01
    assert_allclose(law.conditional({0: 3.0}).cov, [[3.0]])
    assert_allclose(
        law.contributions([-1, 0]), [integrate.quad(w.isf, 0, 0.025)[0] / 0.025, 0], rtol=1e-6
    )


def test_the_law_takes_and_returns_what_scipy_s_do():
    cov = stats.Covariance.from_diagonal([1, 2])
    ours, theirs = ns.multivariate_nig(None, cov, zeta=1), stats.multivariate_normal([0, 0], [1, 2])
    assert_allclose(ours.cov, theirs.cov)
    for size in (None, 1, 3, (1, 3), [2, 3], 0):
        assert np.shape(ours.rvs(size)) == np.shape(theirs.rvs(size))
    for shape in ((2,), (1, 2), (3, 2), (1, 3, 2), (4, 3, 2)):
        assert np.shape(ours.pdf(np.zeros(shape))) == np.shape(theirs.pdf(np.zeros(shape)))
    ours.random_state = 3
    assert_allclose(ours.rvs(2), ours.rvs(2, random_state=3))
    unfrozen = type(ns.multivariate_nig)()
    unfrozen.random_state = 3
    assert_allclose(unfrozen.rvs(None, cov, zeta=1, size=2), ours.rvs(2, random_state=3))


def test_a_mask_is_not_read_as_positions():
    law = ns.multivariate_nig({"a": 10, "b": 20, "c": 30}, zeta=1)
    masks = [True, False, True], np.array([1, 0, 1], bool), (law.mean != 20)[["b", "a", "c"]]
    for mask in masks:
        assert law.marginal(mask).mean.to_dict() == {"a": 10, "c": 30}
    for call in (lambda: law.marginal([True, False]), lambda: law.marginal(True)):
        with pytest.raises(ValueError, match="'a', 'b', 'c'"):
            call()
