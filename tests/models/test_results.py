"""The members that results inherit from statsmodels, and their residuals."""

import numpy as np
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers.fits import COLUMNS, quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns


@pytest.fixture
def results(table):
    return ns.NIGModel(table.y, table[COLUMNS]).fit()


def test_setting_use_t_is_like_fitting_with_it(results):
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


@pytest.mark.parametrize("joint", [False, True])
def test_inherited_names_work_or_say_what_to_use(results, table, joint):
    results = ns.MultivariateNIGModel(table[["y", "x"]]).fit() if joint else results
    model, params = results.model, results.params
    for name in dir(results):
        if not name.startswith("_"):
            getattr(results, name)  # it must not raise
    assert_allclose(results.bsejac, np.sqrt(np.linalg.inv(-results.hessv).diagonal()), rtol=0.5)
    assert_allclose(model.information(params), -model.hessian(params))
    assert_allclose(model.nloglike(params), -results.llf)
    assert_allclose(np.mean(results.predict(), axis=0), model.endog.mean(axis=0))
    for name in ("expandparams", "reduceparams", "hessian_factor"):
        with pytest.raises(NotImplementedError, match=r"\(\)"):
            getattr(model, name)(params)


@quiet_edge
def test_residuals_and_the_null_model(table):
    results, ols = ns.NormalModel.from_formula("y ~ x", table).fit(), smf.ols("y ~ x", table).fit()
    assert_allclose(results.resid_pearson, ols.resid / np.sqrt(ols.ssr / 600))
    assert_allclose(results.resid_quantile, results.resid_pearson, atol=1e-12)
    assert_allclose(results.pseudo_rsquared(), ols.rsquared)
    assert_allclose(results.pseudo_rsquared("mcf"), 1 - ols.llf / smf.ols("y ~ 1", table).fit().llf)
    assert ns.NormalModel(np.append(np.zeros(2500), 1)).fit().resid_quantile[-1] == pytest.approx(
        50
    )
    nig = ns.NIGModel.from_formula("y ~ x", table, freq_weights=table.w).fit()
    assert_allclose(nig.llnull, ns.NIGModel(table.y, freq_weights=table.w).fit().llf)
    robust = nig.get_robustcov_results("HAC", maxlags=3)
    assert robust.bse.equals(nig.model.fit(cov_type="HAC", cov_kwds={"maxlags": 3}).bse)
    assert nig.cov_type == "sandwich"
