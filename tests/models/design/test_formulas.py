"""Models from formulas."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import ERRORS
from numpy.testing import assert_allclose

import nigstats as ns


def test_a_formula_reads_rows_columns_and_gaps(table):
    results = ns.NIGModel.from_formula("y ~ np.tanh(x)", table).fit()
    for new in (table.iloc[5], table.x[5:6], {"x": table.x[5]}, {"x": [table.x[5]]}):
        assert_allclose(results.predict(new), results.fittedvalues[5:6])
    holed = table[:3].assign(x=[table.x[0], np.nan, table.x[2]]).set_axis([7, 7, 7])
    assert_allclose(results.predict(holed), results.fittedvalues[:3] * [1, np.nan, 1])
    assert results.risk(0.99, exog=holed)["var"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("labels", ["numbers", "repeated", "pairs"])
@pytest.mark.parametrize("as_array", [False, True])
def test_weights_with_a_subset_and_gaps(table, labels, as_array):
    table.loc[[3, 50], "x"], table.loc[[50, 77], "z"], table.loc[90, "w"] = np.nan, np.nan, np.nan
    kept = table[table.g > 0].dropna()
    repeated = ns.NIGModel.from_formula(
        "y ~ x", kept.loc[kept.index.repeat(kept.w)], scale="~ z"
    ).fit(cov_type="sandwich")
    if labels != "numbers":
        table = table.set_index(
            table.index // 5 if labels == "repeated" else [table.g.to_numpy(), table.index]
        )
    weights = table.w.to_numpy() if as_array else table.w
    model = ns.NIGModel.from_formula("y ~ x", table, table.g > 0, scale="~ z", freq_weights=weights)
    assert_allclose(model.fit().llf, repeated.llf)
    assert_allclose(model.fit(cov_type="sandwich").bse, repeated.bse, rtol=1e-4)


def test_a_tilde_does_not_cut_off_a_formula(rng):
    frame = pd.DataFrame({"y": ERRORS.rvs(900, rng), "v": rng.normal(size=900)})
    frame["calm"] = rng.random(900) < 0.5
    for terms in ("~ v + I(~calm)", "v + I(~calm)", "y ~ v + I(~calm)"):
        model = ns.NIGModel.from_formula("I(y * ~calm + y) ~ 1", frame, scale=terms)
        assert_allclose(model.exog_scale, np.column_stack([np.ones(900), ~frame.calm, frame.v]))
    for terms in ("~ v + ~calm", "v + ~calm"):
        with pytest.raises(ValueError, match=r"I\(~column\)"):
            ns.NIGModel.from_formula("y ~ 1", frame, skew=terms)


@pytest.mark.parametrize("part", ["scale", "skew"])
def test_an_infinite_term_of_a_further_formula_is_refused_by_its_designs_name(table, part):
    table.loc[7, "z"] = np.inf
    with pytest.raises(ValueError, match=f"exog_{part}"):
        ns.NIGModel.from_formula("y ~ x", table, **{part: "~ z"})


def test_nullable_columns_with_gaps_give_the_fit_of_plain_ones(rng):
    plain = pd.DataFrame(
        {
            "y": rng.normal(size=300),
            "count": rng.integers(9, size=300).astype(float),
            "kind": rng.choice(["a", "b"], 300),
        }
    )
    plain.loc[::13, "count"] = plain.loc[::17, "kind"] = plain.loc[::19, "y"] = np.nan
    nullable = plain.convert_dtypes()
    before = nullable.copy()
    expected, found = (
        ns.NormalModel.from_formula("y ~ count + kind", table, scale="~ count").fit()
        for table in (plain, nullable)
    )
    assert found.nobs == len(plain.dropna())
    pd.testing.assert_series_equal(found.params, expected.params)
    pd.testing.assert_series_equal(found.predict(nullable), expected.predict(plain))
    pd.testing.assert_frame_equal(nullable, before)
