"""Standard errors and intervals, with fixed parameters and in any units."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


@pytest.mark.parametrize("unit", [1e-100, 1e-5, 1e40])
@pytest.mark.parametrize("cov_type", [None, "nonrobust"])
def test_errors_and_tests_in_any_units(returns, unit, cov_type):
    fitted = ns.NIGModel(returns).fit(cov_type=cov_type)
    scaled = ns.NIGModel(returns * unit).fit(cov_type=cov_type)
    assert_allclose(scaled.bse * [unit, unit, 1 / unit, 1 / unit], fitted.bse, rtol=1e-8)
    joint = [results.wald_test("beta = 0, mu = 0").statistic for results in (scaled, fitted)]
    assert_allclose(*joint, rtol=1e-8)


@pytest.mark.parametrize(
    "fixed",
    [
        {},
        {"beta": -3},
        {"alpha": 150},
        {"delta": 0.005},
        {"market": 1, "beta": 0},
        {"Intercept": 0},
    ],
    ids=str,
)
def test_covariances_come_from_the_free_block(capm, fixed):
    model = ns.NIGModel.from_formula("asset ~ market", capm)
    results = model.fit_constrained(fixed, cov_type="nonrobust")
    free = ~results.params.index.isin(fixed)
    bread = np.linalg.inv(-model.hessian(results.params)[np.ix_(free, free)])
    scores = model.score_obs(results.params)[:, free]
    assert abs(scores.sum(axis=0) * results.bse[free]).max() < 1e-4
    assert_allclose(results.bse[free] ** 2, bread.diagonal(), rtol=1e-5)
    robust = model.fit_constrained(fixed, cov_type="HC0").bse[free]
    assert_allclose(robust**2, (bread @ scores.T @ scores @ bread).diagonal(), rtol=1e-5)


def test_errors_whose_squares_overflow(returns):
    fitted = ns.NIGModel(returns).fit()
    assert_allclose(ns.NIGModel(returns * 1e200).fit().bse / fitted.bse, [1e-200] * 2 + [1e200] * 2)


@quiet_edge
@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_regressions_errors_and_score_test_in_any_units(capm, unit):
    def said(scale):
        model = ns.NIGModel(scale * capm.asset, sm.add_constant(capm.market))
        held = model.fit_constrained({"market": 1.1 * scale})
        return [*model.fit().bse[:2] / scale, held.score_test().statistic]

    assert_allclose(said(unit), said(1), rtol=1e-6)


@quiet_edge
def test_positive_parameters_have_intervals_that_lean_upwards(returns, rng):
    results = ns.NIGModel(returns).fit()
    reach = stats.t.ppf(0.975, 7) * results.bse / results.params
    relative = results.conf_int().div(results.params, axis=0)
    sides = np.array([-1, 1])
    assert_allclose(relative.loc["delta"], np.exp(sides * reach["delta"]))
    assert_allclose(relative.loc["alpha"], (1 + sides * reach["alpha"] / 2) ** 2)
    # An estimate near zero gets no endless interval.
    near_normal = (
        ns.NIGModel(y, exog_scale=np.ones(300)).fit() for y in rng.normal(size=(40, 300))
    )
    inside = min((fit for fit in near_normal if not fit.boundary), key=lambda fit: fit.params[-1])
    assert inside.params[-1] < inside.bse[-1] / 3
    assert inside.conf_int()[-1, 1] < 13 * inside.bse[-1]
