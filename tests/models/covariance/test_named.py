"""Cluster and HAC covariances."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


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


@quiet_edge
def test_two_way_clusters_as_in_statsmodels(table):
    table["month"] = table.index // 20
    for groups in (table[["g", "month"]], table[["g", "month"]].to_numpy()):
        for corrected in (True, False):
            options = {"groups": groups, "use_correction": corrected}
            ours, ols = (
                model.from_formula("y ~ x", table).fit(cov_type="cluster", cov_kwds=dict(options))
                for model in (ns.NormalModel, sm.OLS)
            )
            sigma_counts = np.sqrt(598 / 597) if corrected else 1
            assert_allclose(ours.bse[:2], sigma_counts * ols.bse)
            assert ours.df_resid_inference == ols.df_resid_inference == 11


@quiet_edge
def test_a_variance_that_is_not_positive_is_no_zero_error(returns, table):
    with pytest.warns(EstimationWarning, match="no positive variance"):
        results = ns.NIGModel(returns.loc["2007"]).fit(
            cov_type="HAC", cov_kwds={"maxlags": 20, "kernel": "uniform"}
        )
    assert np.isnan(results.bse["alpha"])
    assert np.isnan(results.t_test("alpha = 50").pvalue)
    with pytest.warns(EstimationWarning, match="no positive variance"):
        means = ns.NormalModel.from_formula("y ~ C(g)", table).fit(
            cov_type="cluster", cov_kwds={"groups": table.g}
        )
    assert means.bse[:12].isna().all()


@pytest.mark.parametrize("kernel", ["bartlett", "uniform"])
def test_each_named_kernel_is_that_of_statsmodels(table, kernel):
    data = table["y"], table[["const", "x"]]
    options = {"maxlags": 5, "kernel": kernel, "use_correction": False}
    ours = ns.NormalModel(*data).fit(cov_type="HAC", cov_kwds=options)
    theirs = sm.OLS(*data).fit(cov_type="HAC", cov_kwds=dict(options))
    assert_allclose(ours.bse[:2], theirs.bse, rtol=1e-8)


def test_an_unknown_kernel_is_refused_by_naming_the_known_ones(table):
    with pytest.raises(ValueError, match=r"kernel.*bartlett"):
        ns.NormalModel(table["y"]).fit(cov_type="HAC", cov_kwds={"kernel": "parzen"})
