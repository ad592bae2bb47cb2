"""What statsmodels, multiprocessing and type checkers expect; and limits on absurd requests."""

import subprocess
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from mypy import api as mypy
from numpy.testing import assert_allclose

import nigstats as ns

COLUMNS = ["const", "x", "z"]


@pytest.fixture
def results(table):
    return ns.NIGModel(table.y, table[COLUMNS]).fit()


def test_cov_params_takes_its_arguments(results):
    whole = results.cov_params()
    assert results.cov_params(column=1) == pytest.approx(whole.loc["x", "x"], rel=1e-13)
    assert_allclose(results.cov_params(np.eye(6)[:2]), whole.iloc[:2, :2])
    assert_allclose(results.cov_params(column=[1, 2]), whole.iloc[1:3, 1:3])
    assert results.cov_params(scale=2).equals(2 * whole)


def test_use_t_can_be_set(results):
    results.use_t = True
    again = results.model.fit(use_t=True)
    assert results.pvalues.equals(again.pvalues)
    assert results.conf_int().equals(again.conf_int())


def test_statsmodels_sandwiches_take_the_results(results, table):
    def own(kind, **options):
        return results.get_robustcov_results(kind, **options).cov_params()

    assert_allclose(
        sm.stats.cov_hac(results, nlags=3), own("HAC", maxlags=3, use_correction=True), 1e-4
    )
    assert_allclose(sm.stats.cov_white_simple(results), own("HC1"), 1e-4)
    assert_allclose(
        sm.stats.cov_cluster(results, table.g.to_numpy()), own("cluster", groups=table.g), 1e-4
    )


@pytest.mark.parametrize("use_t", [False, True])
def test_terms_and_pairs(table, use_t):
    results = ns.NIGModel.from_formula("y ~ C(g % 3) + x + z", table).fit_constrained(
        {"z": 0}, use_t=use_t
    )
    terms = results.wald_test_terms().table
    assert_allclose(terms.loc["x", "statistic"], results.tvalues["x"] ** 2)
    assert np.isnan(terms.loc["z", "pvalue"])
    pairs = results.t_test_pairwise("C(g % 3)").result_frame
    assert_allclose(pairs["coef"].iloc[0], results.params.iloc[1])
    assert_allclose(results.f_test("x = 0").statistic, results.tvalues["x"] ** 2)


def test_fit_takes_the_keywords_of_its_base_class(table):
    options = {
        "full_output": True,
        "retall": False,
        "callback": None,
        "skip_hessian": False,
        "disp": 0,
    }
    for kind in (ns.NIGModel, ns.NormalModel, ns.ExponentialModel):
        model = kind(table.y if kind is not ns.ExponentialModel else table.y.abs())
        best = model.fit()
        assert_allclose(
            model.fit(best.params, "bfgs", 500, **options).params, best.params, rtol=1e-4
        )
    seen = []
    ns.NIGModel(table.y).fit(method="bfgs", callback=seen.append)
    assert len(seen) > 3
    with pytest.raises(TypeError, match="call back"):
        ns.NIGModel(table.y).fit(callback=print)


def test_a_prediction_has_the_names_of_ols(table):
    theirs, ours = (
        m(table.y, table[COLUMNS]).fit(cov_type="nonrobust", use_t=True).get_prediction()
        for m in (sm.OLS, ns.NormalModel)
    )
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))
    assert ours.dist is theirs.dist
    for name in ("predicted", "se", "se_obs", "var_pred", "var_pred_mean", "var_resid", "df"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=0.006)


@pytest.mark.parametrize("joint", [False, True])
def test_inherited_names_work_or_say_what_to_use(results, table, joint):
    results = ns.MultivariateNIGModel(table[["y", "x"]]).fit() if joint else results
    model, params = results.model, results.params
    for name in dir(results):
        getattr(results, name) if name[0] != "_" else None
    assert_allclose(results.bsejac, np.sqrt(np.linalg.inv(-results.hessv).diagonal()), rtol=0.5)
    assert_allclose(model.information(params), -model.hessian(params))
    assert_allclose(model.nloglike(params), -results.llf)
    assert_allclose(np.mean(results.predict(), axis=0), model.endog.mean(axis=0))
    for name in ("expandparams", "reduceparams", "hessian_factor"):
        with pytest.raises(NotImplementedError, match=r"\(\)"):
            getattr(model, name)(params)


def test_a_serial_job_leaves_the_process_alone():
    script = (
        "import multiprocessing, sys, nigstats as ns;"
        "sys.stderr = type('Bare', (), {'write': len, 'flush': int})();"
        "ns.fit_columns(ns.norminvgauss.rvs(1, 0, size=(99, 2), random_state=0));"
        "sys.exit(multiprocessing.get_start_method(allow_none=True) is not None)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_random_state_is_a_seed(fitted):
    first, second = (fitted.bootstrap(3, rng=np.random.RandomState(0))[2] for _ in range(2))
    assert_allclose(first, second, rtol=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.dist.moment(10**9), "order"),
        (lambda fit: ns.NIGInnovations().partial_moment(10**9, 0, [1, 0]), "n must be"),
        (lambda fit: fit.model.fit(cov_type="HAC", cov_kwds={"maxlags": 10**9}), "maxlags"),
        (lambda fit: fit.goodness_of_fit(9, bins=10**17), "bins"),
        (lambda fit: fit.plot_density(bins=10**17), "bins"),
        (lambda fit: fit.bootstrap(9, block_size=10**9), "block_size"),
    ],
)
def test_absurd_requests_are_refused(fitted, call, message):
    with pytest.raises(ValueError, match=message):
        call(fitted)


@pytest.mark.parametrize("factor", [10**6, 10**9, 10**12])
@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
def test_huge_weights_reach_the_same_maximum(returns, factor):
    weights = np.arange(600) % 4 + 1
    for start in range(0, 4400, 220):
        window = returns.to_numpy()[start : start + 600]
        few, many = (ns.NIGModel(window, freq_weights=v).fit() for v in (weights, factor * weights))
        assert_allclose(many.dist.ppf([0.01, 0.99]), few.dist.ppf([0.01, 0.99]), rtol=1e-6)


def test_huge_weights_are_never_expanded(table):
    tracemalloc.start()
    model = ns.NIGModel(table.y, table[["const", "x"]], freq_weights=10**9 * table.w)
    results, robust = model.fit(), model.fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    spread, risk = results.bootstrap(40, rng=0)[1], results.risk(exog=table[:1])
    results.plot_diagnostics()
    str(results.summary())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8
    plain = model.fit(cov_type="HC0").bse
    assert_allclose(robust.bse, np.sqrt(5) * plain, rtol=1e-6)  # the Bartlett weights sum to 5
    assert_allclose(spread, plain, rtol=0.4)
    assert_allclose(risk.var_upper, risk["var"], rtol=1e-4)
    with pytest.raises(ValueError, match="too many to simulate"):
        results.goodness_of_fit()


def test_a_type_checker_flags_mistakes_and_nothing_else(tmp_path):
    script = Path(__file__).with_name("typed_script.py")
    options = [
        "--config-file=",
        "--follow-imports=silent",
        "--ignore-missing-imports",
        "--warn-unused-ignores",
    ]
    report, _, status = mypy.run([*options, f"--cache-dir={tmp_path}", str(script)])
    assert status == 0, report
