"""Amounts that are mistaken for returns."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def test_amounts_that_are_never_negative_have_no_risk(rng):
    losses = np.append(0, rng.gamma(9, size=500))
    with pytest.raises(ValueError, match="their negatives"):
        ns.NormalModel(losses).fit().risk()
    with pytest.raises(ValueError, match="their negatives"):
        ns.NormalModel(losses, sm.add_constant(np.arange(501))).fit().risk(exog=[1, 0])
    with pytest.raises(ValueError, match="their negatives"):
        ns.RollingNIG(losses, 500).fit().risk()
    table = ns.fit_columns(np.column_stack([losses, -losses]))
    assert np.isnan(table["var"][0])
    assert_allclose(table["var"][1], stats.gamma.ppf(0.99, 9), rtol=0.06)
