"""Tables of other libraries than pandas."""

import numpy as np
import pandas as pd
import polars as pl
from numpy.testing import assert_allclose

import nigstats as ns


def test_polars_gives_what_pandas_gives(table):
    prices = np.exp(table[["y", "x"]].cumsum())
    twin = pl.DataFrame(prices.to_dict("list"))
    pd.testing.assert_frame_equal(ns.returns(twin), ns.returns(prices))
    assert ns.returns(twin["x"]).name == "x"
    frame = pl.DataFrame(table.to_dict("list"))
    ours = ns.NIGModel(frame["y"], frame[["const", "x"]]).fit()
    theirs = ns.NIGModel(table.y, table[["const", "x"]]).fit()
    assert str(ours.summary()) == str(theirs.summary())
    assert_allclose(ours.predict(frame[["x", "const"]]), theirs.fittedvalues)
    assert_allclose(ns.NIGModel.from_formula("y ~ x", frame).fit().params, theirs.params)
    assert list(ns.fit_columns(frame[["y", "x"]]).index) == ["y", "x"]
