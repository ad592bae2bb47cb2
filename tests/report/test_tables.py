"""Users' names stay text in every format of a summary."""

import csv
import io

import pytest

import nigstats as ns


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
