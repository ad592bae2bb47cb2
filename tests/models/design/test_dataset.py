"""The rows that a model keeps."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nigstats as ns


def test_missing_and_masked_rows(capm):
    holed = capm.copy()
    holed.iloc[3, 0] = holed.iloc[8, 1] = np.nan
    clean, groups = holed.dropna(), pd.Series(holed.index.month, holed.index)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    expected = ns.NIGModel(clean.asset, clean.market).fit(**options)
    masked = np.ma.masked_invalid(holed.to_numpy())
    for model in (
        ns.NIGModel(holed.asset, holed.market, missing="drop"),
        ns.NIGModel(holed.asset.astype("Float64"), holed.market.astype("Float64"), missing="drop"),
        ns.NIGModel(masked[:, 0], masked[:, 1]),
        ns.NIGModel.from_formula("asset ~ market - 1", holed, freq_weights=np.ones(1000)),
    ):
        assert_allclose(model.fit(**options).bse, expected.bse)
    with pytest.raises(ValueError, match="missing='drop'"):
        ns.NIGModel(holed.asset)


def test_the_callers_data_stay_their_own(capm):
    y, x = capm.asset.to_numpy(copy=True), capm[["market"]].copy()
    residuals = ns.NIGModel(y, x).fit().resid
    results = ns.NIGModel(y, x).fit()
    y[:] = 0
    x.iloc[:] = 0.0
    assert list(x.columns) == ["market"]
    assert_allclose(results.resid, residuals)
