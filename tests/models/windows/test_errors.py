"""The standard errors of rolling and per-column fits."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize("cov_type", [None, "nonrobust", "blocks"])
def test_rolling_and_panel_errors_are_those_of_single_fits(returns, cov_type):
    data = returns[:3000].mask(np.arange(3000) % 97 == 0)
    rolling = ns.RollingNIG(data, 400, step=200).fit(cov_type=cov_type)
    assert "_errors" not in vars(rolling)
    days = rolling.bse.dropna().index
    assert "_errors" in vars(rolling)
    windows = {day: data[:day][-400:] for day in days}
    panel = ns.fit_columns(pd.DataFrame(windows), cov_type=cov_type)
    for day, window in windows.items():
        alone = ns.NIGModel(window.dropna()).fit(cov_type=cov_type)
        assert rolling.cov_type[day] == panel.cov_type[day] == alone.cov_type
        assert_allclose(rolling.bse.loc[day], alone.bse, rtol=1e-5)
        assert_allclose(panel.filter(like="_se").loc[day], alone.bse, rtol=1e-5)
        assert_allclose(rolling.conf_int().loc[day], np.ravel(alone.conf_int()), rtol=1e-4)


def test_a_column_with_the_wrong_spread_gets_the_sandwich(rng):
    values = rng.normal(size=(5000, 3)) * np.where(rng.random((5000, 3)) < 0.005, 30, 1)
    fits = [ns.NIGModel(column).fit() for column in values.T]
    panel = ns.fit_columns(values)
    assert panel.cov_type.tolist() == [fit.cov_type for fit in fits]
    assert "sandwich" in set(panel.cov_type)
    assert_allclose(panel.filter(like="_se"), [fit.bse for fit in fits], rtol=1e-4)
