"""Predictions and the laws of new rows."""

import pytest
import statsmodels.api as sm
from helpers.fits import COLUMNS, quiet_edge
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


def test_a_prediction_has_the_names_of_ols(table):
    theirs, ours = (
        m(table.y, table[COLUMNS]).fit(cov_type="nonrobust", use_t=True).get_prediction()
        for m in (sm.OLS, ns.NormalModel)
    )
    assert {name for name in dir(theirs) if name[0] != "_"} <= set(dir(ours))
    assert ours.dist is theirs.dist
    for name in ("predicted", "se", "se_obs", "var_pred", "var_pred_mean", "var_resid", "df"):
        assert_allclose(getattr(ours, name), getattr(theirs, name), rtol=0.006)


@quiet_edge
def test_a_skew_that_rules_out_a_recession_is_named():
    macro = sm.datasets.macrodata.load_pandas().data
    macro["ahead"] = 400 * ns.returns(macro.realgdp).shift(-1)
    macro = macro.assign(now=macro.ahead.shift()).dropna()
    both = "~ tbilrate + now"
    results = ns.NIGModel.from_formula("ahead ~ now", macro[:82], scale=both, skew=both).fit()
    results.remove_data()
    for call in (results.get_distribution, results.get_prediction):
        with pytest.warns(EstimationWarning, match="rules out values 3 stds below"):
            call(macro.iloc[[82]])
    inside = ns.NIGModel.from_formula("ahead ~ now", macro, skew="~ tbilrate").fit()
    assert inside.get_distribution(macro.tail(1)).cdf(-8) > 1e-4
