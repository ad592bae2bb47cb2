"""What statsmodels promises of results, for every kind of them."""

import io
import pickle
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.iolib.summary2 import summary_col

import nigstats as ns

GROUPS = {"groups": np.arange(600) // 20}
KINDS = {
    "nig": lambda t: ns.NIGModel(t.x).fit(),
    "nig, Hessian": lambda t: ns.NIGModel(t.x).fit(cov_type="nonrobust"),
    "regression": lambda t: ns.NIGModel.from_formula("y ~ x + z", t).fit(),
    "short regression": lambda t: ns.NIGModel.from_formula("y ~ x + z", t[300:400]).fit(),
    "constrained": lambda t: ns.NIGModel.from_formula("y ~ x + z", t).fit_constrained("beta = 0"),
    "scale": lambda t: ns.NIGModel.from_formula("y ~ x", t, scale="~ g").fit(),
    "clusters": lambda t: ns.NormalModel(t.y, t[["const", "x"]]).fit(
        cov_type="cluster", cov_kwds=GROUPS, use_t=True
    ),
    "normal, exact": lambda t: ns.NormalModel(t.y, t[["const", "x"]]).fit(
        cov_type="nonrobust", use_t=True
    ),
    "exponential": lambda t: ns.ExponentialModel(abs(t.y)).fit(),
    "joint": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(),
    "joint, Hessian": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(cov_type="nonrobust"),
    "joint, jackknife": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(cov_type="jackknife"),
    "joint, symmetric": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(symmetric=True),
}
POSITIVE = "alpha|delta|kappa|sigma|^scale$|zeta|y, y|x, x"


@pytest.fixture(params=KINDS)
def results(request, table):
    return KINDS[request.param](table)


def free_rows(results, most=3):
    return np.eye(results.params.size)[results.bse.notna()][:most]


def test_errors_tests_and_intervals_agree(results):
    names, each = results.params.index, np.eye(results.params.size)
    covariance, tests = results.cov_params(), results.t_test(each)
    assert covariance.index.equals(names)
    assert covariance.columns.equals(names)
    assert_allclose(results.bse.fillna(0) ** 2, np.diag(covariance))
    assert_allclose(np.ravel(tests.sd), results.bse)
    assert_allclose(results.aic, 2 * results.bse.count() - 2 * results.llf)

    positive = names.str.contains(POSITIVE)
    assert results.pvalues[positive].isna().all()
    assert (results.conf_int()[positive] > 0).all(axis=None)
    assert_allclose(np.ravel(tests.pvalue)[~positive], results.pvalues[~positive])
    assert_allclose(tests.conf_int(0.1)[~positive], results.conf_int(0.1)[~positive])
    terms = results.wald_test_terms().table["pvalue"]
    assert_allclose(terms, results.pvalues[terms.index], rtol=1e-6)
    table = summary_col([results], stars=True).tables[0]
    assert not any("*" in table.loc[name].item() for name in names[positive])


def test_wald_tests_take_statsmodels_arguments(results):
    rows = free_rows(results)
    values = rows @ (results.params + results.bse.fillna(0))
    gaps = rows @ results.params - values
    statistic = gaps @ np.linalg.solve(results.cov_params(rows), gaps)

    by_position = results.wald_test((rows, values), None, None, False)
    assert by_position.distribution == "chi2"
    assert_allclose(by_position.pvalue, stats.chi2.sf(statistic, len(rows)))
    assert results.wald_test(rows, None, None, True).distribution == "F"
    assert results.f_test(rows).distribution == "F"
    assert results.wald_test(rows, scalar=False).statistic.shape == (1, 1)
    one = rows[:1], values[:1]
    assert_allclose(results.wald_test(one).pvalue, results.t_test(one).pvalue)
    doubled = results.wald_test((rows, values), 2 * results.normalized_cov_params, use_f=False)
    assert_allclose(doubled.statistic, statistic / 2, rtol=1e-6)
    with pytest.raises(TypeError):
        results.wald_test(rows, usef=False)


def test_the_delta_method_has_the_fits_errors_and_freedom(results):
    rows = free_rows(results)
    values = rows @ (results.params + results.bse.fillna(0))
    delta = results.get_nlfun(lambda params: rows @ params)
    assert_allclose(delta.cov(), results.cov_params(rows), rtol=1e-6)
    assert_allclose(delta.conf_int(), results.t_test(rows).conf_int(), rtol=1e-6)
    assert_allclose(delta.wald_test(values)[1], results.wald_test((rows, values)).pvalue, 1e-5)
    assert str(delta.summary()) == str(results.t_test(rows).summary())


def test_use_t_can_be_set(results):
    results.use_t = False
    assert_allclose(results.pvalues, 2 * stats.norm.sf(abs(results.tvalues)))
    results.use_t = True
    assert results.t_test(free_rows(results)).df_denom == results.df_resid_inference


def test_a_held_parameter_has_no_test(table):
    for kind, name in (("constrained", "beta"), ("joint, symmetric", "rho[x]")):
        results = KINDS[kind](table)
        assert np.isnan(results.t_test(f"{name} = 0.1").pvalue)
        with pytest.raises(ValueError, match="no standard error"):
            results.wald_test(f"{name} = 0.1")


@pytest.mark.parametrize("remove_data", [False, True])
def test_saving_keeps_what_the_results_say(results, remove_data):
    def said(fit):
        spread = fit.dist.cov if hasattr(fit.dist, "cov") else fit.dist.std()
        return np.hstack([fit.bse, np.ravel(fit.conf_int()), np.ravel(spread)])

    expected, summary, stream = said(results), str(results.summary()), io.BytesIO()
    results.save(stream, remove_data=remove_data)
    assert b"_inference." not in stream.getvalue()  # no private class is named
    loaded = pickle.loads(stream.getvalue())
    assert_array_equal(said(loaded), expected)
    assert str(loaded.summary()) == summary


@pytest.fixture
def restless_threads():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def test_threads_can_read_one_result(results, restless_threads):
    gate = threading.Barrier(4)

    def read(_):
        gate.wait()
        return str(results.summary())

    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(read, range(4)))) == 1


def test_neither_the_package_nor_what_it_inherits_swaps_the_warning_filters(table, monkeypatch):
    callers, enter = set(), warnings.catch_warnings.__enter__

    def watched(self):
        callers.add(sys._getframe(1).f_globals["__name__"].split(".")[0])
        return enter(self)

    fits = [build(table) for name, build in KINDS.items()]
    monkeypatch.setattr(warnings.catch_warnings, "__enter__", watched)
    for fit in fits:
        fit.summary()
        fit.wald_test_terms()
    ns.compare(table.y)
    ns.forecast(table.y, volatility="gjr")
    assert not callers & {"nigstats", "statsmodels"}


def test_fits_in_threads_leave_the_warning_filters_alone(table, restless_threads):
    values, design = table.y.to_numpy(), table[["const", "x"]].to_numpy()

    def summary(_):
        return ns.NIGModel(values, design).fit().summary()

    before = list(warnings.filters)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(summary, range(40)))
    assert warnings.filters == before


@pytest.mark.parametrize("joint", [False, True])
def test_another_fit_of_the_model_may_remove_the_data_first(table, joint):
    def both():
        if joint:
            model = ns.MultivariateNIGModel(table[["y", "x"]])
            return model.fit(), model.fit(symmetric=True)
        model = ns.NIGModel.from_formula("y ~ x + z", table)
        return model.fit(), model.fit_constrained("z = 0")

    (full, held), (kept, kept_held) = both(), both()
    held.remove_data()
    assert_array_equal(full.bse, kept.bse)
    assert_allclose(full.compare_lr_test(held), kept.compare_lr_test(kept_held))
    full.remove_data()
    full.remove_data()
    assert_array_equal(pickle.loads(pickle.dumps(full)).bse, kept.bse)
