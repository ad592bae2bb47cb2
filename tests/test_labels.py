"""Labelled input goes by its labels or is refused, and users' text stays text."""

import csv
import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import nigstats as ns

COLUMNS = ["const", "x", "z"]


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


def test_a_formula_reads_rows_columns_and_gaps(table):
    results = ns.NIGModel.from_formula("y ~ np.tanh(x)", table).fit()
    for new in (table.iloc[5], table.x[5:6], {"x": table.x[5]}, {"x": [table.x[5]]}):
        assert_allclose(results.predict(new), results.fittedvalues[5:6])
    holed = table[:3].assign(x=[table.x[0], np.nan, table.x[2]]).set_axis([7, 7, 7])
    assert_allclose(results.predict(holed), results.fittedvalues[:3] * [1, np.nan, 1])
    assert results.risk(0.99, exog=holed)["var"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("name", ["rule", "condition", 1, 0, "my slope", "a=b"])
def test_any_name_works(table, name):
    design = table[["const", "x"]].rename(columns={"x": name})
    model = ns.NIGModel(table.y, design)
    held = model.fit_constrained({name: 1.5})
    assert (held.params[name], held.fixed_params) == (1.5, [name])
    assert_allclose(held.predict(design.iloc[:, ::-1]), held.fittedvalues)
    assert model.fit(held.params[::-1]).compare_lr_test(held).df == 1
    assert str(name) in str(held.summary())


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


def test_cluster_groups(table):
    def errors(model, data, groups):
        return model("y ~ x", data).fit(cov_type="cluster", cov_kwds={"groups": groups}).bse[:2]

    ours = ns.NormalModel.from_formula
    expected, shuffled = (
        errors(smf.ols, table, table.g) * np.sqrt(598 / 597),
        table.sort_values("g"),
    )
    paired = table.set_index([table.g.to_numpy(), table.index])
    longer = pd.concat([table.g, table.g.set_axis(table.index + 600)])[::-1]
    for data, groups in (
        (shuffled, shuffled.g),
        (shuffled, list(shuffled.g)),
        (paired, paired.g),
        (paired, table.g),
        (table, longer),
    ):
        assert_allclose(errors(ours, data, groups), expected)
    with pytest.raises(ValueError, match=r"groups.*by position"):
        errors(ours, shuffled, shuffled.g.reset_index(drop=True))


@pytest.mark.parametrize("name", ["=1+1", "@cmd", "-x", 'a,"b"\nc'])
def test_csv_keeps_names_as_text(table, name):
    design = table[["const", "x"]].rename(columns={"x": name})
    text = (
        ns.NIGModel(table.y.rename(name), design)
        .fit_constrained({name: -1})
        .summary(title=name)
        .as_csv()
    )
    cells = [cell for row in csv.reader(io.StringIO(text)) for cell in row]
    assert cells.count(name if name[0] == "a" else f"'{name}") == 3
    assert "-1.00000" in cells
    assert not [cell for cell in cells if cell.startswith(("=", "@", "-x"))]


def test_latex_keeps_names_as_text(table):
    name = r"\input{a}_50% ~^"
    design = table[["const", "x"]].rename(columns={"x": name})
    text = ns.NIGModel(table.y, design).fit_constrained({name: 1}).summary().as_latex()
    assert text.count(r"\textbackslash{}input\{a\}\_50\% \textasciitilde{}\textasciicircum{}") == 2
    assert r"\input" not in text
