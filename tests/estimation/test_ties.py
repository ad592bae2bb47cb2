"""Fits that tied values drive."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns


def stale(values, share):
    return values.mask(np.random.default_rng(0).random(len(values)) < share, 0.0)


@quiet_edge
@pytest.mark.parametrize("share", [0.3, 0.48])
def test_ties_that_drive_a_fit_are_announced(returns, capm, share):
    data = stale(returns[:2500], share)
    tied = (data == 0).mean()
    with pytest.warns(ns.TiesWarning, match=f"{tied:.0%} of the values.*!= 0") as caught:
        results = ns.NIGModel(data).fit()
    assert [warning.filename for warning in caught] == [__file__]
    assert results.tied_share == tied
    assert "tied" in str(results.summary())
    with pytest.raises(ValueError, match="tied"):
        results.risk()
    with pytest.warns(ns.TiesWarning):
        ns.norminvgauss.fit(data)
    with pytest.warns(ns.TiesWarning):
        ns.NIGModel(stale(capm.asset, share - 0.05), sm.add_constant(capm.market)).fit()

    panel = ns.fit_columns(pd.DataFrame({"stale": data, "clean": returns}))
    assert panel.tied_share.tolist() == [tied, 0]
    assert panel["var"].isna().tolist() == [True, False]
    rolling = ns.RollingNIG(data, 2500).fit()
    assert rolling.tied_share.iloc[-1] == tied
    assert rolling.risk().isna().all(axis=None)


@quiet_edge
@pytest.mark.parametrize("tick", [0.001, 0.0025, 0.005])
def test_tick_rounding_raises_no_alarm(returns, fitted, tick):
    rounded = ns.NIGModel(tick * (returns / tick).round()).fit()
    assert rounded.tied_share == 0
    assert_allclose(rounded.risk()["es"], fitted.risk()["es"], rtol=0.05)
    ticked = np.round(np.exp(returns.loc["2004":"2007"].cumsum()) / tick * 2)
    assert ns.NIGModel(ns.returns(ticked)).fit().tied_share == 0


@pytest.mark.parametrize("tick", [0, 0.04])
def test_a_pile_at_price_limits_is_named(rng, tick):
    free = 4.5 * ERRORS.rvs(2500, rng)
    limit = 10 + tick * rng.uniform(-1, 1, 2500)  # a limit price is rounded to a tick
    held = free.clip(-limit, limit)
    share = np.mean(held != free)
    for call in (ns.NIGModel(held).fit, lambda: ns.norminvgauss.fit(held)):
        with pytest.warns(ns.TiesWarning, match="price limit"):
            call()
    both = np.column_stack([held, free.round()])
    assert_allclose(ns.fit_columns(both)["piled_share"], [share, 0], atol=0.003)
    assert_allclose(ns.RollingNIG(held).fit().piled_share.iloc[-1], share, atol=0.003)
    with pytest.warns(ns.TiesWarning, match="columns 0 pile up"):
        ns.MultivariateNIGModel(np.column_stack([held, rng.standard_t(4, 2500)]))
