"""The errors of rows that are indexed by a panel's members and dates."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, notes, quiet_edge
from numpy.testing import assert_allclose, assert_array_equal

import nigstats as ns

pytestmark = quiet_edge


def panel(rng, n_firms=60, n_years=10, firm_std=1.0, year_std=0.0):
    """Return two unrelated variables, each with effects of its firm and of its year."""

    def variable():
        firms = firm_std * rng.normal(size=(n_firms, 1))
        years = year_std * rng.normal(size=n_years)
        return (firms + years + ERRORS.rvs((n_firms, n_years), rng)).ravel()

    firms = [f"firm {number}" for number in range(n_firms)]
    index = pd.MultiIndex.from_product([firms, range(2000, 2000 + n_years)], names=["firm", "year"])
    return pd.DataFrame({"y": variable(), "x": variable()}, index)


def regression(data, **options):
    return ns.NIGModel.from_formula("y ~ x", data, **options)


def clustered_by(level, data):
    groups, _ = pd.factorize(data.index.get_level_values(level))
    return {"cov_type": "cluster", "cov_kwds": {"groups": groups}}


def test_grunfelds_firms_get_the_clustered_errors_of_least_squares():
    data = sm.datasets.grunfeld.load_pandas().data.set_index(["firm", "year"])
    formula = "np.log(invest) ~ np.log(value)"
    results = ns.NormalModel.from_formula(formula, data).fit()
    ols = sm.OLS.from_formula(formula, data).fit(**clustered_by("firm", data))
    assert results.cov_type == "panel"
    assert results.df_resid_inference == 10
    assert_allclose(results.bse.iloc[:2], ols.bse, rtol=0.01)
    assert "11 members" in notes(results)


def test_the_error_of_a_mean_is_that_of_the_firms_means(rng):
    data = panel(rng)
    results = ns.NIGModel(data.y).fit()
    expected = data.y.groupby("firm").mean().sem()
    assert_allclose(results.moments.loc["mean", "std_err"], expected, rtol=0.05)


def test_intervals_cover_where_the_hessians_do_not(rng):
    covered = []
    for _ in range(150):
        data = panel(rng, n_firms=30)
        model = ns.NormalModel(data.y, sm.add_constant(data.x))
        fits = model.fit(), model.fit(cov_type="nonrobust")
        covered.append([fit.pvalues["x"] > 0.05 for fit in fits])
    default, hessian = np.mean(covered, axis=0)
    assert 0.89 < default < 0.99
    assert hessian < 0.8


def test_independent_rows_keep_the_hessians_errors(rng):
    model = regression(panel(rng, firm_std=0.0))
    assert_array_equal(model.fit().bse, model.fit(cov_type="nonrobust").bse)
    assert "no sign" in notes(model.fit())


def test_effects_of_firms_and_of_years_add_up(rng):
    data = panel(rng, n_firms=200, n_years=8, year_std=0.5)
    model = ns.NormalModel(data.y)
    results = model.fit()
    by_firm, by_year = (model.fit(**clustered_by(level, data)).bse for level in ("firm", "year"))
    by_row = model.fit(cov_type="HC0").bse
    assert results.df_resid_inference == 7
    assert_allclose(results.bse["mu"] ** 2, (by_firm**2 + by_year**2 - by_row**2)["mu"], rtol=0.03)


def test_the_layout_of_the_labels_changes_nothing(rng):
    data = panel(rng)
    expected = regression(data).fit().bse
    firms, years = (data.index.get_level_values(level) for level in ("firm", "year"))
    indices = [
        [years, firms],
        [firms.str[-1].rename("industry"), firms, years],
        [firms.where(firms != "firm 0"), pd.to_datetime(years.astype(str)).rename(None)],
    ]
    for levels in indices:
        shuffled = data.set_axis(pd.MultiIndex.from_arrays(levels)).sample(frac=1, random_state=0)
        assert_allclose(regression(shuffled).fit().bse, expected, rtol=1e-6)


def test_a_few_members_are_compared_only_on_request(rng):
    model = regression(panel(rng, n_firms=5, n_years=60))
    assert model.fit().cov_type != "panel"
    assert "cov_type='panel'" in notes(model.fit())
    assert model.fit(cov_type="panel").df_resid_inference == 4


def test_years_and_months_are_no_panel(rng):
    data = panel(rng, n_firms=12)
    months = pd.factorize(data.index.get_level_values("firm"))[0] + 1
    data = data.reset_index().assign(month=months).set_index(["year", "month"])
    with pytest.raises(ValueError, match="indexed by member and date"):
        regression(data).fit(cov_type="panel")


@pytest.mark.parametrize("is_named", [False, True], ids=["chosen", "cluster"])
def test_the_bootstrap_draws_whole_members(rng, is_named):
    data = panel(rng)
    results = ns.NormalModel(data.y).fit(**clustered_by("firm", data) if is_named else {})
    _, by_member, _ = results.bootstrap(400, rng=0)
    _, by_row, _ = results.bootstrap(400, rng=0, block_size=1)
    assert_allclose(by_member[0], data.y.groupby("firm").mean().sem(), rtol=0.1)
    assert_allclose(by_row[0], data.y.sem(), rtol=0.1)


def test_risk_leaves_out_whole_members_even_after_loading(rng):
    data = panel(rng)
    model = ns.NIGModel(data.y)
    loaded = pickle.loads(pickle.dumps(model.fit()))
    assert_allclose(loaded.risk(), model.fit(**clustered_by("firm", data)).risk())


@pytest.mark.parametrize("is_named", [False, True], ids=["chosen", "cluster"])
def test_a_member_with_a_dummy_of_its_own_is_never_left_out(rng, is_named):
    data = panel(rng, n_firms=120)
    data["is_first"] = data.index.get_level_values("firm") == "firm 0"
    model = ns.NormalModel.from_formula("y ~ x + is_first", data)
    results = model.fit(**clustered_by("firm", data) if is_named else {})
    assert results.cov_type == ("cluster" if is_named else "panel")
    assert np.isfinite(results.bootstrap(30, rng=0)[2]).all()
    by_blocks = results.risk(exog=data.head(1), n_blocks=8)
    assert_allclose(results.risk(exog=data.head(1)), by_blocks, equal_nan=False)


def test_the_three_tests_agree(rng):
    model = regression(panel(rng, n_firms=200))
    results = model.fit()
    restricted = model.fit_constrained({"x": results.params["x"] + 2 * results.bse["x"]})
    assert_allclose(results.compare_lr_test(restricted).statistic, 4, rtol=0.15)
    assert_allclose(restricted.score_test().statistic, 4, rtol=0.25)
