"""The names and origins of regressors, in a fit and in new rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import COLUMNS
from numpy.testing import assert_allclose

import nigstats as ns


def test_new_rows_go_by_their_labels(table):
    results = ns.NIGModel(table.y, table[COLUMNS]).fit()
    row, expected = table.iloc[5][["z", "x", "const"]], results.fittedvalues[5]
    for new in (row, row.to_dict(), table[5:6], table[COLUMNS].to_numpy()[5]):
        assert_allclose(results.predict(new), [expected])
        assert_allclose(results.get_prediction(new).predicted, [expected])
        assert_allclose(results.get_distribution(new).mean(), [expected])
    for wrong in (table[["const", "x", "g"]], table.x, row.set_axis(["a", "b", "c"])):
        with pytest.raises(ValueError, match="lack the columns"):
            results.predict(wrong)
    with pytest.raises(ValueError, match="labelled by"):
        results.model.loglike(results.params.rename({"x": "w"}))

    single = ns.NIGModel(table.y, table.x).fit()
    pd.testing.assert_series_equal(single.predict(table.x[:3]), single.fittedvalues[:3])
    with pytest.raises(ValueError, match="lack the columns"):
        single.predict(table.z)


@pytest.mark.parametrize("name", ["rule", "condition", 1, 0, "my slope", "a=b"])
def test_any_name_works(table, name):
    design = table[["const", "x"]].rename(columns={"x": name})
    model = ns.NIGModel(table.y, design)
    held = model.fit_constrained({name: 1.5})
    assert (held.params[name], held.fixed_params) == (1.5, [name])
    assert_allclose(held.predict(design.iloc[:, ::-1]), held.fittedvalues)
    assert model.fit(held.params[::-1]).compare_lr_test(held).df == 1
    assert str(name) in str(held.summary())


@pytest.mark.parametrize("formula", [None, "y ~ market", "y ~ np.tanh(market)"])
def test_one_frame_does_not_serve_two_columns_of_one_name(rng, formula):
    market = pd.Series(rng.normal(size=800), name="market")
    y = market + np.exp(0.5 * market.abs()) * rng.standard_t(5, 800)
    frame, scale = sm.add_constant(market), sm.add_constant(market.abs())
    if formula is None:
        model = ns.NIGModel(y, frame, exog_scale=scale)
    else:
        model = ns.NIGModel.from_formula(formula, frame.assign(y=y), exog_scale=scale)
    results, row = model.fit(), [market.argmin()]
    expected = results.dist.std()[row]
    results.remove_data()
    with pytest.raises(ValueError, match=r"'market' of exog_scale.*by keyword"):
        results.get_distribution(frame.iloc[row])
    law = results.get_distribution(frame.iloc[row], exog_scale=scale.iloc[row])
    assert_allclose(law.std(), expected)


@pytest.mark.parametrize("every", [1, 4], ids=["long", "short"])
def test_nothing_depends_on_a_regressors_origin(rng, every):
    t = np.linspace(0, 1, 1000)[::every]
    y = np.exp(3 * (t - 0.5) ** 2 + 0.5 * t) * rng.standard_t(4, t.size)

    def said(year):
        frame = pd.DataFrame({"y": y, "year": year, "square": year**2})
        model = ns.NIGModel.from_formula("y ~ year", frame, scale="~ year + square")
        full, held = model.fit(), model.fit_constrained("scale_square = 0")
        return [
            full.bse["scale_square"],
            full.get_prediction().se[0],
            full.wald_test("scale_year = 0, scale_square = 0").statistic,
            full.compare_lr_test(held).statistic,
            held.score_test().statistic,
        ]

    assert_allclose(said(2015 + 2 * t), said(2 * t), rtol=1e-3)
