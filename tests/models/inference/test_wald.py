"""Wald tests of several restrictions, and of terms."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import ERRORS, notes, quiet_edge
from numpy.testing import assert_allclose
from scipy import linalg, stats

import nigstats as ns


@quiet_edge
def test_a_joint_test_has_more_freedom_where_blocks_add_little(returns):
    frame = pd.DataFrame({"r": returns, "day": returns.index.day_of_week})
    weekdays = ns.NIGModel.from_formula("r ~ C(day)", frame).fit()
    rows = np.eye(8)[1:5]
    covariances = [
        fit.cov_params(rows) for fit in (weekdays.model.fit(cov_type="nonrobust"), weekdays)
    ]
    rough_share = 1 - linalg.eigvalsh(*covariances).mean()
    test = weekdays.wald_test(rows)
    assert 7 < test.df_denom == min(round(7 / rough_share**2), 28)
    gaps = rows @ weekdays.params
    assert_allclose(test.statistic, gaps @ np.linalg.solve(covariances[1], gaps) / 4)


@quiet_edge
def test_a_joint_test_is_hotellings_where_blocks_add_much(returns):
    results = ns.NIGModel(returns).fit()
    rows, values = np.eye(4)[[0, 3]], np.array([70, 0.01])
    gaps = rows @ results.params - values
    t_squared = gaps @ np.linalg.solve(results.cov_params(rows), gaps)
    test = results.wald_test((rows, values))
    freedom = test.df_denom + 1
    assert 7 <= freedom <= 9
    expected = stats.f.sf(t_squared * (freedom - 1) / (2 * freedom), 2, freedom - 1)
    assert_allclose(test.pvalue, expected)


@pytest.mark.parametrize("use_t", [False, True])
def test_terms_and_pairs(table, use_t):
    results = ns.NIGModel.from_formula("y ~ C(g % 3) + x + z", table).fit_constrained(
        {"z": 0}, use_t=use_t
    )
    terms = results.wald_test_terms().table
    assert_allclose(terms.loc["x", "statistic"], results.tvalues["x"] ** 2)
    assert np.isnan(terms.loc["z", "pvalue"])
    pairs = results.t_test_pairwise("C(g % 3)").result_frame
    assert_allclose(pairs["coef"].iloc[0], results.params.iloc[1])
    assert_allclose(results.f_test("x = 0").statistic, results.tvalues["x"] ** 2)


def test_the_terms_of_every_design_are_tested():
    frame = pd.DataFrame({"g": np.repeat(list("abc"), 400), "x": np.arange(1200) % 7})
    frame["y"] = ERRORS.rvs(1200, 0) * np.repeat([1, 2, 4], 400)
    results = ns.NIGModel.from_formula("y ~ g", frame, scale="~ g", skew="~ x").fit()
    table = results.wald_test_terms(combine_terms=["g"]).table
    designs = ["Intercept", "g", "scale_Intercept", "scale_g", "skew_Intercept", "skew_x"]
    assert list(table.index) == [*designs, "g"]
    assert table.df_constraint.tolist() == [1, 2, 1, 2, 1, 1, 4]
    direct = results.wald_test(np.eye(9)[4:6])
    assert_allclose(table.loc["scale_g", "statistic"], direct.statistic)
    assert list(results.wald_test_terms(skip_single=True).table.index) == ["g", "scale_g"]
    assert "Beyond what the scale's terms describe" in notes(results)
