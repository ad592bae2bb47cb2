"""The tables and notes of a summary."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, notes, quiet_edge
from scipy import stats
from statsmodels.iolib.summary2 import summary_col

import nigstats as ns


def test_summaries(returns, fitted, capm):
    text = str(fitted.summary())
    assert all(part in text for part in ("0.0002524", "nonrobust", "15747.532"))
    assert "(3.1948)" in str(summary_col([fitted, ns.NormalModel(returns).fit()]))
    odd = ns.NormalModel(capm.asset.rename("<b>"), capm.market.rename("a,<i>")).fit().summary()
    assert "<b>" in odd.as_text()
    assert "<b>" not in odd.as_html()
    assert "a,&lt;i&gt;" in odd.as_html()
    assert '\n"a,<i>"' in odd.as_csv()
    assert "tabular" in odd.as_latex()


@quiet_edge
def test_the_summary_of_a_regression(rng):
    size = 3000
    x = rng.normal(size=size)
    errors = ns.norminvgauss.from_shape(mean=0, std=1, zeta=1, rho=-0.5).rvs(size, rng)
    even, uneven = (
        ns.NIGModel(errors * spread, sm.add_constant(x)).fit().summary()
        for spread in (1, np.exp(x / 4))
    )
    assert "no dependence" in " ".join(str(even).split())
    assert "exog_scale" in str(uneven)
    coefficients, law = (
        [[cell.data for cell in row] for row in grid] for grid in uneven.tables[1:3]
    )
    assert [row[0] for row in coefficients[1:]] == ["const", "x1"]
    assert [(row[0], row[4] == "-") for row in law[1:]] == [
        ("alpha", True),
        ("beta", False),
        ("delta", True),
    ]

    sizes = np.log1p(abs(errors - errors.mean()) / abs(errors - errors.mean()).mean())
    held = ns.NormalModel(errors, sm.add_constant(x)).fit_constrained({"x1": 0})
    koenker = (
        size
        * sm.OLS(sizes, sm.add_constant(np.column_stack([x, abs(x - x.mean())]))).fit().rsquared
    )
    assert f"chi2(2) = {koenker:.1f}, p = {stats.chi2.sf(koenker, 2):.3f}" in " ".join(
        str(held.summary()).split()
    )


@quiet_edge
def test_a_dummy_for_each_firm_is_said_to_overstate_the_kurtosis(rng):
    design = np.column_stack([rng.normal(size=150), np.eye(30).repeat(5, axis=0)])
    y = ERRORS.rvs(150, rng)
    many, one = (ns.NIGModel(y, x).fit(cov_type="nonrobust") for x in (design, design[:, :1]))
    assert "every 4.8 rows" in notes(many)
    assert "kurtosis" not in notes(one)


@pytest.mark.parametrize("name", ["NormalModel", "NIGModel"])
def test_only_the_nigs_slopes_are_said_to_be_biased_by_an_uneven_spread(rng, name):
    x = rng.uniform(0, 2, 500)
    y = x + np.exp(x) * rng.standard_t(5, 500)
    text = " ".join(str(getattr(ns, name)(y, sm.add_constant(x)).fit().summary()).split())
    assert "spread depends on the regressors" in text
    assert ("biases the slopes" in text) == (name == "NIGModel")
    assert ("To model it, use exog_scale" in text) == (name == "NormalModel")


def test_the_notes_name_the_errors_for_a_panel_and_a_cross_section(rng):
    dates = pd.date_range("2001", periods=10, freq="YS")
    index = pd.MultiIndex.from_product([range(100), dates])
    panel = pd.DataFrame(rng.normal(size=(1000, 2)), index, ["y", "x"])
    panel["y"] += rng.normal(size=100).repeat(10)
    assert "100 members" in notes(ns.NormalModel.from_formula("y ~ x", panel).fit())
    by_date = notes(ns.NormalModel.from_formula("y ~ x", panel.droplevel(0)).fit())
    assert "as in a panel" in by_date
    assert "no sign" not in by_date
    undated = ns.NormalModel.from_formula("y ~ x", panel.reset_index(drop=True))
    assert "not that of time" in notes(undated.fit())
    assert "not that of time" not in notes(undated.fit(cov_type="blocks"))
