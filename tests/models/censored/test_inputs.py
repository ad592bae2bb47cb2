"""How rows are marked as censored, and the samples that have no estimate."""

import numpy as np
import pandas as pd
import pytest
from helpers.censoring import bounds_of, limited
from helpers.fits import ERRORS, PLAIN
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import nigstats as ns

MODELS = {"nig": ns.NIGModel, "normal": ns.NormalModel, "wait": ns.ExponentialModel}
each_model = pytest.mark.parametrize("response", MODELS)
TABLE = limited("normal")
DESIGN = TABLE[["const", "x"]]


def assert_same_fit(model, expected):
    found = model.fit(**PLAIN)
    expected = expected.fit(**PLAIN)
    assert found.nobs == expected.nobs
    assert_allclose(found.llf, expected.llf, rtol=1e-11)
    assert_allclose(found.params, expected.params, rtol=1e-5)
    assert_allclose(found.bse, expected.bse, rtol=1e-5)


def from_arrays(model, table):
    return model(table.y.to_numpy(), table[["const", "x"]].to_numpy(), censored=list(table.mark))


@pytest.mark.parametrize("dtype", [bool, "boolean", "Int8", "Float64", np.uint8, float, object])
def test_marks_may_have_any_type(dtype):
    above = TABLE.mark > 0
    assert_array_equal(ns.NormalModel(TABLE.y, censored=above.astype(dtype)).censored, above)


@pytest.mark.parametrize("kind", ["masked", "nullable", "nan"])
def test_a_row_without_a_mark_is_missing(kind):
    gaps = TABLE.index % 7 == 0
    marks = {
        "masked": np.ma.array(TABLE.mark, mask=gaps),
        "nullable": TABLE.mark.astype("Int64").mask(gaps),
        "nan": TABLE.mark.mask(gaps),
    }[kind]
    model = ns.NormalModel(TABLE.y, DESIGN, censored=marks, missing="drop")
    assert_same_fit(model, from_arrays(ns.NormalModel, TABLE[~gaps]))
    if kind != "masked":
        with pytest.raises(ValueError, match="censored"):
            ns.NormalModel(TABLE.y, DESIGN, censored=marks)


def test_marks_with_other_labels_are_refused():
    with pytest.raises(ValueError, match="censored and endog have different indices"):
        ns.NormalModel(TABLE.y, censored=TABLE.mark[::-1])
    with pytest.raises(ValueError, match="censored and the data have different indices"):
        ns.NormalModel.from_formula("y ~ x", TABLE, censored=TABLE.mark[:100])


@each_model
@pytest.mark.parametrize("labelled", [True, False])
def test_marks_follow_a_formulas_gaps_and_subset(response, labelled):
    table = limited(response)
    table.index = pd.date_range("2020", periods=200)
    table.loc[table.index[::9], "x"] = np.nan
    marks = table.mark[::-1] if labelled else table.mark.to_numpy()
    model = MODELS[response].from_formula("y ~ x", table, subset=table.z > 0.1, censored=marks)
    kept = table[table.z > 0.1].dropna()
    assert_same_fit(model, from_arrays(MODELS[response], kept))
    assert model.fit().resid_quantile.index.equals(kept.index)


def test_marks_follow_the_gaps_of_the_scales_formula():
    table = TABLE.assign(z=TABLE.z.mask(TABLE.index % 9 == 0))
    kept = table.dropna()
    model = ns.NormalModel.from_formula("y ~ x", table, scale="~ z", censored=list(table.mark))
    designs = {"exog": kept[["const", "x"]], "exog_scale": kept[["const", "z"]]}
    assert_same_fit(model, ns.NormalModel(kept.y, **designs, censored=kept.mark))


@each_model
def test_censored_data_is_the_same_as_marks(response):
    table = limited(response)
    data = stats.CensoredData.interval_censored(*bounds_of(table.y, table.mark))
    assert_same_fit(MODELS[response](data), MODELS[response](table.y, censored=table.mark))


@each_model
def test_marks_of_zero_change_nothing(response):
    values = limited(response)[response]
    plain = MODELS[response](values).fit(**PLAIN)
    for model in (
        MODELS[response](values, censored=np.zeros(200)),
        MODELS[response](stats.CensoredData(values)),
    ):
        assert model.censored is None
        assert_allclose(model.fit(**PLAIN).conf_int(), plain.conf_int(), rtol=1e-6)


def test_the_model_keeps_its_own_marks():
    marks = TABLE.mark.to_numpy(float, copy=True)
    model = ns.NormalModel(TABLE.y, censored=marks)
    marks[:] = 0
    assert_array_equal(model.censored, TABLE.mark)


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        (True, "a mark for each row"),
        ("mark", "a mark for each row"),
        (2 * TABLE.mark, "must be 0 for a seen value"),
        (TABLE.mark / 2, "must be 0 for a seen value"),
        (np.where(TABLE.mark, np.inf, 0), "censored"),
        (np.zeros(199), "censored"),
        (np.zeros((200, 2)), "censored"),
        (np.where(TABLE.mark, "right", "seen"), "censored"),
    ],
)
def test_bad_marks_are_refused(marks, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ns.NormalModel(TABLE.y, censored=marks)


@pytest.mark.parametrize("keyword", ["exog", "exog_scale", "censored", "freq_weights"])
def test_censored_data_takes_nothing_that_goes_by_rows(keyword):
    data = stats.CensoredData.right_censored(TABLE.y, TABLE.mark > 0)
    with pytest.raises(ValueError, match=f"no order of rows, so it cannot go with {keyword}"):
        ns.NIGModel(data, **{keyword: TABLE.const})


@pytest.mark.parametrize(
    ("kind", "options"), [("HAC", {"maxlags": 2}), ("cluster", {"groups": np.arange(200) % 20})]
)
def test_censored_data_has_no_errors_that_go_by_rows(kind, options):
    model = ns.NormalModel(stats.CensoredData.right_censored(TABLE.y, TABLE.mark > 0))
    with pytest.raises(ValueError, match="no order of rows"):
        model.fit(cov_type=kind, cov_kwds=options)


@pytest.mark.parametrize("method", ["em", "bfgs"])
def test_only_newtons_method_takes_censoring(method):
    with pytest.raises(ValueError, match="only the default method"):
        ns.NIGModel(TABLE.y, censored=TABLE.mark).fit(method=method)


def test_a_wait_cannot_be_at_most_zero():
    with pytest.raises(ValueError, match="at most 0 has no probability"):
        ns.ExponentialModel([0, 1, 2], censored=[-1, 0, 0])
    assert_allclose(ns.ExponentialModel([0, 1, 2], censored=[1, 0, 0]).fit().params, 1.5, rtol=1e-5)


def test_the_convention_is_not_taken_for_regressors():
    with pytest.raises(ValueError, match="convention='rate'"):
        ns.ExponentialModel([1, 2], "rate")


@each_model
def test_something_must_be_seen(response):
    values = np.arange(1.0, 41)
    for arguments in (
        {"endog": values, "censored": np.ones(40)},
        {"endog": values, "censored": values > 20, "freq_weights": values > 20},
        {"endog": stats.CensoredData(right=values)},
        {"endog": stats.CensoredData(left=values)},
    ):
        with pytest.raises(ValueError, match="nothing was seen"):
            MODELS[response](**arguments).fit()


@each_model
def test_a_dummy_needs_a_row_that_was_seen(response):
    table = limited(response)
    table["dummy"] = (table.mark > 0) & (table.g == 1)
    with pytest.raises(ValueError, match="rows are all censored"):
        MODELS[response].from_formula("y ~ x + dummy", table, censored=table.mark).fit()


@pytest.mark.parametrize("model", [ns.NIGModel, ns.NormalModel])
def test_a_dummy_of_the_scale_needs_a_row_that_was_seen(model):
    table = TABLE.assign(dummy=TABLE.mark > 0)
    with pytest.raises(ValueError, match="rows are all censored"):
        model.from_formula("y ~ x", table, scale="~ dummy", censored=table.mark).fit()


@pytest.mark.parametrize("model", [ns.NormalModel])
def test_an_exact_fit_within_the_limits_has_no_estimate(model):
    line = 1 + 2 * TABLE.x
    with pytest.raises(ValueError, match=r"exact function|fitted exactly"):
        model(np.minimum(line, 2), DESIGN, censored=line > 2).fit()


@pytest.mark.parametrize("model", [ns.NIGModel, ns.NormalModel])
def test_one_seen_value_that_every_limit_allows_has_no_estimate(model):
    data = stats.CensoredData(np.full(20, 3.0), right=np.linspace(0, 2, 20))
    with pytest.raises(ValueError, match="no estimate exists"):
        model(data).fit()


def test_a_limit_that_excludes_the_one_seen_value_gives_an_estimate():
    data = stats.CensoredData(np.full(5, 3.0), right=[4.0, 5.0])
    assert_allclose(ns.NormalModel(data).fit().params, stats.norm.fit(data), rtol=1e-4)


@pytest.mark.parametrize("model", [ns.NIGModel, ns.NormalModel])
def test_intervals_that_all_overlap_have_no_estimate(model):
    lows = np.linspace(0, 1, 30)
    with pytest.raises(ValueError, match="one point lies in all of their intervals"):
        model(stats.CensoredData.interval_censored(lows, lows + 2)).fit()


def test_waits_in_one_interval_have_an_estimate_unless_it_starts_at_zero():
    results = ns.ExponentialModel(stats.CensoredData(interval=[[1, 2]] * 9)).fit()
    assert_allclose(results.params, 1 / np.log(2))
    with pytest.raises(ValueError, match="one point lies in all of their intervals"):
        ns.ExponentialModel(stats.CensoredData(interval=[[0, 1], [0, 2]] * 5)).fit()


def test_the_scale_cannot_single_out_tied_rows():
    table = TABLE.assign(y=np.where(TABLE.g, 1.0, TABLE.normal))
    with pytest.raises(ValueError, match="tied or fitted exactly"):
        ns.NormalModel.from_formula("y ~ 1", table, scale="~ g").fit()


def test_a_pile_names_censoring_which_cures_it():
    law = ns.norminvgauss.from_moments(mean=0, std=4.5, skew=-0.5, excess_kurtosis=5)
    free = law.ppf((np.arange(2500) + 0.5) / 2500)
    held = free.clip(-10, 10)
    with pytest.warns(ns.TiesWarning, match="censored="):
        plain = ns.NIGModel(held).fit()
    cured = ns.NIGModel(held, censored=np.sign(free - held)).fit()
    assert plain.dist.stats("k") < 3
    assert_allclose(cured.dist.stats("sk"), law.stats("sk"), rtol=0.01)
    assert_allclose(cured.risk(0.99)["var"], law.value_at_risk(0.99), rtol=0.01)


def test_a_cap_that_leaves_no_estimate_names_censoring_which_cures_it():
    free = ERRORS.ppf((np.arange(500) + 0.5) / 500)
    capped = np.minimum(free, 0.25)
    with pytest.raises(ValueError, match="censored="):
        ns.NIGModel(capped).fit()
    cured = ns.NIGModel(capped, censored=free > capped).fit()
    assert cured.tied_share == 0
    assert_allclose(cured.dist.ppf([0.01, 0.5]), ERRORS.ppf([0.01, 0.5]), atol=0.03)


@each_model
@pytest.mark.parametrize("far", [1e9, 1e30, 1e300])
def test_a_far_bound_is_as_good_as_none(response, far):
    values = limited(response)[response]
    model = MODELS[response]
    for bounded, unbounded in (
        (stats.CensoredData(values, left=[far]), values),
        (stats.CensoredData(values, interval=[[1, far]]), stats.CensoredData(values, right=[1])),
    ):
        assert_allclose(model(bounded).fit().params, model(unbounded).fit().params, rtol=1e-4)


def test_an_exact_nig_fit_within_the_limits_has_no_estimate():
    line = 1 + 2 * TABLE.x
    with pytest.raises(ValueError, match=r"exact function|fitted exactly"):
        ns.NIGModel(np.minimum(line, 2), DESIGN, censored=line > 2).fit()


def test_rows_that_share_a_limit_may_come_in_any_order():
    def fit(regressors, table):
        model = ns.NormalModel.from_formula(f"y ~ {regressors}", table, censored=table.mark)
        return model.fit(**PLAIN)

    full = fit("x + z", TABLE)
    expected = full.compare_lr_test(fit("x", TABLE))
    assert_allclose(full.compare_lr_test(fit("x", TABLE[::-1])), expected, rtol=1e-6)


def test_censored_data_has_no_blocks_to_resample():
    results = ns.NormalModel(stats.CensoredData.right_censored(TABLE.y, TABLE.mark > 0)).fit()
    with pytest.raises(ValueError, match="no order"):
        results.bootstrap(20, block_size=10)


@pytest.mark.parametrize("response", ["nig", "normal"])
def test_a_far_lower_end_leaves_the_upper_one_its_digits(response):
    values = limited(response)[response]
    bounded = MODELS[response](stats.CensoredData(values, interval=[[-1e20, 1.25]]))
    assert_same_fit(bounded, MODELS[response](stats.CensoredData(values, left=[1.25])))


def test_a_call_without_censoring_says_so():
    data = stats.CensoredData(TABLE.y, right=[1])
    for call in (ns.compare, ns.forecast, ns.RollingNIG):
        with pytest.raises(ValueError, match="takes no CensoredData"):
            call(data)


def test_a_formula_that_the_model_lacks_is_named_as_it_was_given():
    with pytest.raises(TypeError, match="NormalModel takes no skew= formula"):
        ns.NormalModel.from_formula("y ~ x", TABLE, skew="~ z")
