"""Refits of resampled rows."""

import numpy as np
import statsmodels.api as sm
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns

pytestmark = quiet_edge


def test_resamples_are_refitted_with_their_own_rows(capm):
    design = sm.add_constant(capm.market.to_numpy())
    y = capm.asset.to_numpy()
    fit = ns.NIGModel(y, design).fit()._as_fit()
    rows = np.random.default_rng(1).integers(1000, size=(3, 1000))
    alone = [ns.NIGModel(y[chosen], design[chosen]).fit().params for chosen in rows]
    for each in (fit, fit.for_resamples()):
        assert_allclose(each.refit_rows(rows).params, alone, rtol=1e-4)
