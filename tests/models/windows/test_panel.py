"""A fit for each column."""

import numpy as np
import pandas as pd
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns


@quiet_edge
def test_fit_columns(returns):
    panel = pd.DataFrame({"long": returns, "late": returns[-300:], "gappy": returns[::7]})
    panel = panel.assign(
        short=returns[:5], flat=1.0, none=np.nan, wild=returns.mask(returns < -0.09, -np.inf)
    )
    table = ns.fit_columns(panel)
    for name in ("long", "late", "gappy"):
        alone = ns.NIGModel(panel[name].dropna()).fit()
        assert_allclose(
            table.loc[name, "alpha":"delta_se"].astype(float), [*alone.params, *alone.bse], 1e-5
        )
    few = "too few observations"
    assert table.reason.tolist() == [None] * 3 + [few, "constant data", few, "infinite values"]
    assert table.llf.isna().equals(table.reason.notna())
