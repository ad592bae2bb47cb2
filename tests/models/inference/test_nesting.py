"""Whether one fit is a special case of another."""

import pytest
from helpers.fits import PLAIN, quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize(
    ("full", "restricted", "nested"),
    [
        ({"formula": "y ~ x + z"}, {"formula": "y ~ I(x - z)"}, True),
        ({"formula": "y ~ x + z"}, {"formula": "y ~ x", "hold": "x = 1"}, True),
        (
            {"formula": "y ~ x", "hold": "beta = 0"},
            {"formula": "y ~ x", "kind": ns.NormalModel},
            True,
        ),
        ({"formula": "y ~ x", "scale": "~ z"}, {"formula": "y ~ x", "hold": "beta = 0"}, True),
        ({"formula": "y ~ z + g"}, {"formula": "y ~ x"}, False),
        ({"formula": "y ~ x + z", "hold": "x = 1.6"}, {"formula": "y ~ x", "hold": "x = 1"}, False),
        ({"formula": "y ~ x + z", "hold": "beta = 0"}, {"formula": "y ~ 1"}, False),
        ({"formula": "y ~ x + z", "hold": "alpha = 150"}, {"formula": "y ~ 1"}, False),
        ({"formula": "y ~ x + z + g"}, {"formula": "y ~ 1", "scale": "~ z"}, False),
        ({"formula": "y ~ x", "scale": "~ z + g"}, {"formula": "y ~ 1", "skew": "~ z"}, False),
    ],
)
def test_the_likelihood_ratio_needs_nested_fits(table, full, restricted, nested):
    def fit(formula, kind=ns.NIGModel, hold=None, **more):
        return kind.from_formula(formula, table, **more).fit_constrained(hold or {}, **PLAIN)

    full, restricted = fit(**full), fit(**restricted)
    if nested:
        assert_allclose(full.compare_lr_test(restricted).statistic, 2 * (full.llf - restricted.llf))
    else:
        with pytest.raises(ValueError, match="special case"):
            full.compare_lr_test(restricted)


def test_the_likelihood_ratio_needs_the_same_weights(table):
    full = ns.NIGModel.from_formula("y ~ x", table, freq_weights=table.w).fit()
    backwards = table[::-1]
    assert full.compare_lr_test(ns.NIGModel(backwards.y, freq_weights=backwards.w).fit()).df == 1
    with pytest.raises(ValueError, match="weights"):
        full.compare_lr_test(ns.NIGModel(table.y, freq_weights=backwards.w.to_numpy()).fit())


def test_a_smaller_model_is_tested_as_the_same_restrictions_are(table):
    def fit(formula, **more):
        return ns.NIGModel.from_formula(formula, table, **more).fit()

    full = fit("y ~ x + z", scale="~ g")
    for smaller, held in [
        (fit("y ~ I(x - z)", scale="~ g"), "x + z = 0"),
        (fit("y ~ x"), "z = 0, scale_g = 0"),
    ]:
        expected = full.compare_lr_test(full.model.fit_constrained(held))
        assert_allclose(full.compare_lr_test(smaller), expected, rtol=1e-5)
    full.remove_data()
    assert_allclose(full.compare_lr_test(smaller), expected, rtol=1e-5)
