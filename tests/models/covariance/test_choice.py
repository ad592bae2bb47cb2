"""The standard errors that the data choose, and their values."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, notes, quiet_edge
from numpy.testing import assert_allclose, assert_array_equal
from scipy import linalg, signal, stats

import nigstats as ns

pytestmark = quiet_edge


def larger(first, second):
    ratios, axes = linalg.eigh(second, first)
    back = np.linalg.inv(axes)
    return back.T @ np.diag(np.maximum(ratios, 1)) @ back


def by_hand(model, params, n_blocks=8):
    """Return the Hessian's, the sandwich's and the blocks' covariance, from the model's scores."""
    hessian = np.linalg.inv(-model.hessian(params))
    steps = model.score_obs(params) @ hessian
    sums = steps.reshape(n_blocks, -1, len(params)).sum(axis=1)
    sandwich = larger(hessian, steps.T @ steps)
    return hessian, sandwich, larger(sandwich, n_blocks * np.atleast_2d(np.cov(sums.T)))


@pytest.mark.parametrize("kind", [ns.NIGModel, ns.NormalModel, ns.MultivariateNIGModel])
def test_clustered_returns_get_blocks(prices, kind):
    returns = 100 * ns.returns(prices)[-4000:]
    model = kind(returns if kind is ns.MultivariateNIGModel else returns.sp500)
    results = model.fit()
    hessian, sandwich, blocks = by_hand(model, results.params)
    assert (results.cov_type, results.use_t, results.df_resid_inference) == ("blocks", True, 7)
    assert "volatility clustering" in notes(results)
    for name, covariance in [("nonrobust", hessian), ("sandwich", sandwich), ("blocks", blocks)]:
        assert_allclose(model.fit(cov_type=name).bse ** 2, covariance.diagonal(), rtol=1e-4)
    assert_allclose(results.cov_params(), blocks, rtol=1e-3)


def test_the_number_of_blocks_and_rows_on_their_borders(returns):
    model = ns.NIGModel(100 * returns[-1000:])
    results = model.fit(cov_type="blocks", cov_kwds={"n_blocks": 20})
    assert_allclose(results.cov_params(), by_hand(model, results.params, 20)[2], rtol=1e-6)
    assert results.df_resid_inference == 19

    waits = abs(returns.to_numpy()[-1003:])
    run_means = waits.repeat(8).reshape(8, -1).mean(axis=1)
    assert_allclose(ns.ExponentialModel(waits).fit().bse, stats.sem(run_means))


def test_independent_data_keep_the_hessians_errors(rng):
    design = sm.add_constant(rng.normal(size=600))
    joint = ns.multivariate_nig(cov=0.5 + np.eye(2), zeta=1.5, rho=-0.1)
    builders = [
        lambda: ns.NIGModel(ERRORS.rvs(60, rng)),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng)),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng), design),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng), exog_scale=design),
        lambda: ns.NormalModel(rng.normal(size=600), design),
        lambda: ns.ExponentialModel(rng.exponential(size=100)),
        lambda: ns.MultivariateNIGModel(joint.rvs(600, rng)),
    ]
    for build in builders:
        models = [build() for _ in range(30)]
        kept = [model for model in models if model.fit().cov_type == "nonrobust"]
        assert len(kept) >= 27
        assert_array_equal(kept[0].fit().bse, kept[0].fit(cov_type="nonrobust").bse)
        assert "no sign" in notes(kept[0].fit())


def test_smoothed_returns_get_blocks(rng):
    smoothed = signal.lfilter([1], [1, -0.3], rng.normal(size=240))
    results = ns.NormalModel(smoothed).fit()
    assert results.cov_type == "blocks"
    assert "autocorrelation" in notes(results)


def test_one_wild_value_does_not_hide_clustering(returns):
    assert ns.NormalModel(returns.mask(np.arange(5030) == 99, 1e6)).fit().cov_type == "blocks"


def test_a_spread_that_the_model_lacks_gets_the_sandwich(rng):
    market = ERRORS.rvs(2000, rng)
    stock = market + np.sqrt(0.5 + 0.5 * market**2) * rng.standard_t(5, 2000)
    bursts = rng.gamma(0.3, size=160)
    for model in (ns.NIGModel(stock, sm.add_constant(market)), ns.ExponentialModel(bursts)):
        results = model.fit()
        assert results.cov_type == "sandwich"
        assert_allclose(results.cov_params(), by_hand(model, results.params)[1], rtol=1e-6)


def test_rows_without_an_order_are_not_called_clustered(rng):
    values = np.sort(ERRORS.rvs(500, rng))
    for model in (ns.NIGModel(values), ns.NIGModel(values[::5], freq_weights=np.full(100, 5))):
        assert model.fit().cov_type == "nonrobust"
        with pytest.raises(ValueError, match="no order in time"):
            model.fit(cov_type="blocks")
    assert ns.fit_columns(values[:, None])["cov_type"].item() == "nonrobust"


def test_on_the_edge_the_moments_get_the_errors(edge_sample):
    values = edge_sample.to_numpy()[:248]
    results = ns.NIGModel(values).fit(cov_type="blocks")
    assert results.boundary
    assert results.df_resid_inference == 7
    plain = results.model.fit(cov_type="nonrobust").moments.std_err
    run_means = values.reshape(8, -1).mean(axis=1)
    assert results.moments.std_err["mean"] >= max(stats.sem(run_means), plain["mean"])
    assert results.moments.std_err["std"] > 1.01 * plain["std"]


def test_many_waits_of_zero_are_not_called_clustered(rng):
    waits = rng.exponential(size=(20, 200)) * (rng.random((20, 200)) < 0.4)
    assert sum(ns.ExponentialModel(row).fit().cov_type == "sandwich" for row in waits) >= 18


def test_an_estimate_without_errors_still_has_a_kind_for_its_bootstrap(returns, rng):
    model = ns.NIGModel(returns)
    assert model.fit(method="moments").cov_type == "blocks"
    assert model.fit(method="moments", cov_type="sandwich").cov_type == "sandwich"
    assert ns.NIGModel(rng.standard_t(8, 500)).fit(method="moments").cov_type == "nonrobust"
