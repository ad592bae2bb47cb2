"""What statsmodels promises of results, for every kind of them."""

import io
import pickle
import pickletools
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.censoring import clipped
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from statsmodels.iolib.summary2 import summary_col

import nigstats as ns

GROUPS = {"groups": np.arange(600) // 20}


def limited(model, table, **options):
    """Regress the returns within limits; the exponential model takes their sizes."""
    latent = abs(table.y) if model is ns.ExponentialModel else table.y
    values, marks = clipped(latent, -0.05, 0.05)
    return model.from_formula("y ~ x", table.assign(y=values), censored=marks, **options).fit()


KINDS = {
    "nig": lambda t: ns.NIGModel(t.x).fit(),
    "nig, Hessian": lambda t: ns.NIGModel(t.x).fit(cov_type="nonrobust"),
    "regression": lambda t: ns.NIGModel.from_formula("y ~ x + z", t).fit(),
    "short regression": lambda t: ns.NIGModel.from_formula("y ~ x + z", t[300:400]).fit(),
    "constrained": lambda t: ns.NIGModel.from_formula("y ~ x + z", t).fit_constrained("beta = 0"),
    "restricted": lambda t: ns.NIGModel.from_formula("y ~ x + g + z", t).fit_constrained(
        "x + z = 1.5"
    ),
    "weights": lambda t: ns.NIGModel(t.x, freq_weights=t.w).fit(),
    "scale and skew": lambda t: ns.NIGModel.from_formula("y ~ x", t, scale="~ g", skew="~ w").fit(),
    "scale": lambda t: ns.NIGModel.from_formula("y ~ x", t, scale="~ g").fit(),
    "normal": lambda t: ns.NormalModel(t.y).fit(),
    "clusters": lambda t: ns.NormalModel(t.y, t[["const", "x"]]).fit(
        cov_type="cluster", cov_kwds=GROUPS, use_t=True
    ),
    "normal, exact": lambda t: ns.NormalModel(t.y, t[["const", "x"]]).fit(
        cov_type="nonrobust", use_t=True
    ),
    "exponential": lambda t: ns.ExponentialModel(abs(t.y)).fit(),
    "exponential, rate": lambda t: ns.ExponentialModel(abs(t.y), convention="rate").fit(),
    "exponential regression": lambda t: ns.ExponentialModel(abs(t.y), t[["const", "x"]]).fit(),
    "normal scale": lambda t: ns.NormalModel.from_formula("y ~ x", t, scale="~ g").fit(),
    "censored": lambda t: limited(ns.NIGModel, t),
    "tobit": lambda t: limited(ns.NormalModel, t),
    "censored rate": lambda t: limited(ns.ExponentialModel, t, convention="rate"),
    "joint": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(),
    "joint, Hessian": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(cov_type="nonrobust"),
    "joint, jackknife": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(cov_type="jackknife"),
    "joint, symmetric": lambda t: ns.MultivariateNIGModel(t[["y", "x"]]).fit(symmetric=True),
}
# These are also tested as they come back from a file, with their data and without.
SAVED_KINDS = ["scale and skew", "restricted", "censored rate", "joint, symmetric"]
CASES = [
    *(pytest.param((kind, "fresh"), id=kind) for kind in KINDS),
    *(
        pytest.param((kind, state), id=f"{kind}, {state}")
        for kind in SAVED_KINDS
        for state in ("loaded", "loaded without data")
    ),
]
POSITIVE = "alpha|delta|kappa|sigma|^scale$|^rate$|zeta|y, y|x, x"


@pytest.fixture(params=CASES)
def results(request, table, tmp_path):
    kind, state = request.param
    fresh = KINDS[kind](table)
    if state == "fresh":
        return fresh
    fresh.save(tmp_path / "fit.pickle", remove_data=state == "loaded without data")
    return sm.load(tmp_path / "fit.pickle")


def free_rows(results, most=3):
    return np.eye(results.params.size)[results.bse.notna()][:most]


def test_errors_tests_and_intervals_agree(results, request):
    names, each = results.params.index, np.eye(results.params.size)
    covariance, tests = results.cov_params(), results.t_test(each)
    assert covariance.index.equals(names)
    assert covariance.columns.equals(names)
    assert_allclose(results.bse.fillna(0) ** 2, np.diag(covariance))
    assert_allclose(np.ravel(tests.sd), results.bse)

    positive = names.str.contains(POSITIVE)
    assert (results.conf_int()[positive] > 0).all(axis=None)
    # A censored NIG law's beta goes by the likelihood, not by its error.
    by_error = ~positive & ~((names == "beta") & (request.node.callspec.id == "censored"))
    assert results.pvalues[~by_error].isna().all()
    assert_allclose(np.ravel(tests.pvalue)[by_error], results.pvalues[by_error])
    assert_allclose(tests.conf_int(0.1)[by_error], results.conf_int(0.1)[by_error])
    terms = results.wald_test_terms().table["pvalue"]
    assert_allclose(terms, results.pvalues[terms.index], rtol=1e-6)


def test_summary_col_gives_no_stars_to_a_positive_parameter(results):
    names = results.params.index
    table = summary_col([results], stars=True).tables[0]
    assert not any("*" in table.loc[name].item() for name in names[names.str.contains(POSITIVE)])


def test_the_information_criteria_count_the_free_parameters(results, request):
    n_free = results.bse.count()
    if "restricted" in request.node.callspec.id:
        n_free -= 1  # x and z both have errors, but their sum is held
    is_joint = isinstance(results.model, ns.MultivariateNIGModel)
    n_values = 2 * results.nobs if is_joint else results.nobs
    assert results.df_resid == n_values - n_free
    assert_allclose(results.aic, 2 * n_free - 2 * results.llf)
    assert_allclose(results.bic, np.log(results.nobs) * n_free - 2 * results.llf)


@pytest.mark.parametrize("kind", KINDS)
def test_the_log_likelihood_is_the_models_at_the_estimates(table, kind):
    results = KINDS[kind](table)
    assert_allclose(results.model.loglike(results.params), results.llf, rtol=1e-12)
    assert_allclose(results.model.loglikeobs(results.params).sum(), results.llf, rtol=1e-12)


def test_cov_params_takes_statsmodels_arguments(results):
    whole = results.cov_params()
    matrix = whole.to_numpy()
    rows = free_rows(results)
    sums = rows.cumsum(axis=0)
    columns = rows.argmax(axis=1)
    assert_allclose(results.cov_params(column=columns[-1]), matrix[columns[-1], columns[-1]])
    assert_allclose(results.cov_params(column=columns), matrix[np.ix_(columns, columns)])
    assert_allclose(results.cov_params(rows[-1]), rows[-1] @ matrix @ rows[-1])
    assert_allclose(results.cov_params(rows), rows @ matrix @ rows.T)
    assert_allclose(results.cov_params(rows, other=sums[:1]), rows @ matrix @ sums[:1].T)
    assert_allclose(results.cov_params(rows, cov_p=3 * matrix), 3 * rows @ matrix @ rows.T)
    assert results.cov_params(scale=2).equals(2 * whole)
    with pytest.raises(ValueError, match="column goes without"):
        results.cov_params(rows, column=0)
    with pytest.raises(ValueError, match="other goes with"):
        results.cov_params(other=rows)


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


def test_the_delta_method_differentiates_a_function_of_labelled_parameters(results):
    name = results.bse.last_valid_index()
    estimate = results.params[name]
    cube = results.get_nlfun(lambda params: params[name] ** 3)
    assert_allclose(cube.predicted(), estimate**3)
    assert_allclose(cube.se_vectorized(), 3 * estimate**2 * results.bse[name], rtol=1e-6)


def test_use_t_can_be_set(results):
    rows = free_rows(results)
    tested = results.tvalues.notna()
    results.use_t = False
    assert_allclose(results.pvalues, 2 * stats.norm.sf(abs(results.tvalues)))
    bounds = stats.norm.interval(0.9, results.params[tested], results.bse[tested])
    assert_allclose(results.conf_int(0.1)[tested].T, bounds)
    assert results.wald_test(rows).distribution == "chi2"
    assert results.wald_test_terms().distribution == "chi2"
    by_argument = results.t_test(rows, use_t=True)

    results.use_t = True
    assert results.t_test(rows).df_denom == results.df_resid_inference
    assert_array_equal(results.t_test(rows).pvalue, by_argument.pvalue)
    assert results.t_test(rows, use_t=False).distribution == "norm"
    assert results.wald_test(rows).distribution == "F"
    assert results.wald_test_terms().distribution == "F"
    assert (results.conf_int(0.1).loc[tested, 1] > bounds[1]).all()


@pytest.mark.parametrize("use_t", [False, True])
def test_every_test_of_one_restriction_has_the_same_p_value(results, use_t):
    row = free_rows(results)[0]
    value = row @ (results.params + 2 * results.bse.fillna(0))
    expected = results.t_test((row, value), use_t=use_t).pvalue
    assert 0.04 < expected < 0.09
    assert_allclose(results.wald_test((row, value), use_f=use_t).pvalue, expected)
    results.use_t = use_t
    assert_allclose(results.wald_test((row, value)).pvalue, expected)
    delta = results.get_nlfun(lambda params: row @ params)
    assert_allclose(delta.wald_test(value)[1], expected, rtol=1e-5)
    ends = results.t_test(row).conf_int(alpha=float(expected))
    assert_allclose(ends[0, 1], value)


def test_a_summary_has_its_title_and_likelihood_in_every_format(results):
    summary = results.summary(title="Some title")
    for text in (summary.as_text(), summary.as_html(), summary.as_latex(), summary.as_csv()):
        assert "Some title" in text
        assert f"{results.llf:.3f}" in text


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
    modules = {
        name for _, name, _ in pickletools.genops(stream.getvalue()) if isinstance(name, str)
    }
    ours = {name for name in modules if name.startswith("nigstats")}
    assert "nigstats.models.wrapper" in ours
    assert not any("._" in name for name in ours)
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
