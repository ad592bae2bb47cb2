"""The GJR volatility, against arch."""

import warnings

import numpy as np
import pytest
from arch import arch_model
from arch.univariate.base import ARCHModel
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import EstimationWarning

import nigstats as ns


def test_gjr_by_hand(returns):
    data = returns.iloc[3000:3700]
    backtest = ns.backtest(data, volatility="gjr", tails="nig", min_nobs=600, step=100)
    model = arch_model(100 * data, o=1)
    model.distribution = ns.NIGInnovations()
    fit = model.fit(last_obs=600, disp="off")
    ahead = fit.forecast(start=599)
    mean, std = (v.to_numpy()[:-1, 0] / 100 for v in (ahead.mean, np.sqrt(ahead.variance)))
    law = ns.norminvgauss.from_shape(mean=mean, std=std, **fit.params[-2:])
    assert_allclose(backtest.forecasts.T, [-law.ppf(0.01), law.expected_shortfall(0.99)], rtol=2e-3)
    shocks = fit.std_resid.dropna()
    for name, quantile in (
        ("normal", shocks.mean() + stats.norm.ppf(0.01) * shocks.std(ddof=0)),
        ("historical", np.sort(shocks)[5]),
    ):
        assert_allclose(backtest.forecasts_of(name)["var"], -(mean + std * quantile), rtol=2e-3)


@pytest.mark.parametrize("failures", [1, 3])
def test_a_failed_gjr_fit_is_tried_again_and_never_used(returns, monkeypatch, failures):
    data, calls, fit = returns[:520], [], ARCHModel.fit
    options = {"volatility": "gjr", "min_nobs": 500, "step": 10}
    clean = ns.backtest(data, **options).forecasts

    def sabotaged(self, **options):  # far below the maximum, with a flag of success
        found = fit(self, **options)
        calls.append(found)
        found._loglikelihood -= 1000 * (len(calls) <= failures)
        return found

    monkeypatch.setattr(ARCHModel, "fit", sabotaged)
    with warnings.catch_warnings(action="ignore", category=EstimationWarning):
        backtest = ns.backtest(data, **options)
    lost = 10 * (failures == 3)
    assert backtest.reason.tolist() == ["the GJR fit failed"] * lost + [None] * (20 - lost)
    assert_allclose(backtest.forecasts, clean.mask(backtest.reason.notna(), axis=0), rtol=0.01)
