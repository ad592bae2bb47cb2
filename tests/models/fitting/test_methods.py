"""The methods of fitting other than the default."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import ConvergenceWarning

import nigstats as ns


@pytest.mark.parametrize("method", ["em", "random-search", "bfgs", "nm", "lbfgs", "powell", "ncg"])
def test_other_methods_reach_the_maximum(capm, method):
    for model in (ns.NIGModel(capm.asset), ns.NIGModel.from_formula("asset ~ market", capm)):
        best, other = model.fit(), model.fit(method=method, rng=0, maxiter=2000)
        assert other.mle_retvals["converged"]
        assert abs((other.params - best.params) / best.bse).max() < 0.01
        assert_allclose(other.bse, best.bse)


def test_estimates_short_of_the_maximum_say_so(returns, fitted):
    model = ns.NIGModel(returns)
    moments = model.fit(method="moments")
    sample = [returns.mean(), returns.std(ddof=0), stats.skew(returns), stats.kurtosis(returns)]
    assert_allclose(moments.moments["estimate"], sample)
    searched = model.fit(moments.params, "random-search", 30, rng=1)
    assert_allclose(model.fit(method="random-search", maxiter=30, rng=1).params, searched.params)
    assert moments.llf < searched.llf < fitted.llf
    assert_allclose(model.fit(searched.params[::-1]).params, fitted.params, rtol=1e-6)
    with pytest.warns(ConvergenceWarning, match="below the maximum"):
        stopped = model.fit(method="em", maxiter=1)
    with pytest.warns(ConvergenceWarning, match="did not reach"):
        hurried = ns.NIGModel(np.append(returns[:99], 1e4)).fit(maxiter=1)
    for results in (moments, searched, stopped, hurried):
        assert np.isnan(results.bse).all()
        assert not results.mle_retvals["converged"]
    assert "below the maximum" in " ".join(str(moments.summary()).split())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("method", ["newton", "em", "random-search", "bfgs"])
def test_edge_estimates_serve_as_starts(edge_sample, method):
    best = ns.NIGModel(edge_sample).fit()
    assert ns.NIGModel(edge_sample).fit(best.params, method, rng=0).llf > best.llf - 1e-5
