"""Fits with fixed parameters or linear restrictions."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import notes, quiet_edge
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import ConvergenceWarning

import nigstats as ns


@pytest.fixture
def scale_regression(prices):
    returns = ns.returns(prices)[:700]
    recent = np.log(returns.sp500.abs().ewm(alpha=0.06).mean().shift().bfill()).rename("recent")
    return ns.NIGModel(
        returns.nasdaq, sm.add_constant(returns.sp500), exog_scale=sm.add_constant(recent)
    )


@quiet_edge
@pytest.mark.parametrize("kind", [ns.NIGModel, ns.NormalModel])
def test_linear_restrictions_are_a_smaller_model(table, kind):
    held = kind.from_formula("y ~ x + z + g", table).fit_constrained("x + z = 1, 2 * g = 0.0002")
    smaller = kind.from_formula("I(y - z - g / 1e4) ~ I(x - z)", table).fit()
    assert_allclose(
        [held.llf, held.aic, held.df_resid, held.df_model],
        [smaller.llf, smaller.aic, smaller.df_resid, 1],
    )
    slope, error = smaller.params.iloc[1], smaller.bse.iloc[1]
    assert_allclose(held.params[["x", "z", "g"]], [slope, 1 - slope, 1e-4], rtol=1e-6)
    assert_allclose(held.bse[["x", "z", "g"]], [error, error, np.nan], rtol=1e-5)
    assert held.fixed_params == ["g"]
    assert np.isnan(held.t_test("x + z = 0").pvalue)
    assert held.model.fit().compare_lr_test(held).df == 2


@quiet_edge
@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ("x = alpha", "one design"),
        ("alpha + beta = 50", "one design"),
        ("x = 1, 2 * x = 3", "contradict"),
        ("x * z = 1", "linear in"),
        ("nothing = 1", "linear in"),
        ("delta = -1", "positive"),
    ],
)
def test_restrictions_that_cannot_be_met(table, constraints, message):
    with pytest.raises(ValueError, match=message):
        ns.NIGModel.from_formula("y ~ x + z", table).fit_constrained(constraints)


@pytest.mark.parametrize("fixed", [{"scale_const": -700}, {"scale_recent": 300}], ids=str)
def test_an_absurd_fixed_scale_is_blamed_for_the_failure(scale_regression, fixed):
    with pytest.raises(ValueError, match="fixed values lie so far from the data"):
        scale_regression.fit_constrained(fixed)


def test_a_tiny_fixed_slope_is_tested_as_zero_is(scale_regression):
    full = scale_regression.fit()
    tests = [full.compare_lr_test(full.model.fit_constrained({"sp500": b})) for b in (0, 1e-13)]
    assert_allclose(*tests, rtol=1e-6)


def test_an_absurd_sigma_ends_in_plain_words(capm):
    model = ns.NormalModel(capm.asset, sm.add_constant(capm.market))
    with pytest.warns(ConvergenceWarning, match="do not suit the data's units"):
        held = model.fit_constrained({"sigma": 1e-300})
    assert held.bse.isna().all()
    assert "did not reach a maximum" in notes(held)

    held = model.fit_constrained({"sigma": 1e-100})
    assert_allclose(held.params[:2], model.fit().params[:2])
    assert held.pseudo_rsquared() == -np.inf
    with pytest.raises(ValueError, match="too far from the data for a score test"):
        held.score_test()
