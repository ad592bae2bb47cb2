"""Refits from a maximum, against fits of the rows that are left."""

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import ERRORS, quiet_edge
from numpy.testing import assert_allclose

import nigstats as ns
from nigstats._estimation import leave_out, mle
from nigstats._estimation.sample import Data
from nigstats.models._covariance import jackknife

pytestmark = quiet_edge


@pytest.mark.parametrize("form", ["one law", "scale", "skew", "weights", "edge"])
def test_refits_are_those_of_the_other_rows(capm, rng, form):
    y = capm.asset.to_numpy()[:200]
    design = sm.add_constant(capm.market.to_numpy()[:200])
    if form == "edge":
        y = rng.random(200)
    counts = rng.integers(3, size=200) * 1.0 if form == "weights" else np.ones(200)
    data = Data(y[None], design, counts if form == "weights" else None)
    if form != "one law":
        data = data._replace(scale=design, skew=design if form == "skew" else design[:, :1])
    solution = mle.maximize(data)
    assert leave_out.applies(solution)
    assert solution.on_edge[0] or form != "edge"

    left_out = jackknife.dealt_in_turn(counts, 128).left_out(np.arange(128))
    refits = leave_out.LeaveOut(solution).coefficients(left_out)
    exact = mle.maximize(data.reweighted(counts - left_out)).coefficients
    assert_allclose(refits.std(axis=0), exact.std(axis=0), rtol=0.01)
    assert (abs(refits - exact) < 0.25 * exact.std(axis=0)).all()


def test_a_row_of_high_leverage_is_left_to_a_search_of_its_own(rng):
    design = sm.add_constant(rng.normal(size=150))
    design[0, 1] = 15
    solution = mle.maximize(Data(ERRORS.rvs((1, 150), rng), design))
    refits = leave_out.LeaveOut(solution).coefficients(np.eye(150)[:5])
    assert np.isnan(refits[:, 0]).tolist() == [True, False, False, False, False]


@pytest.mark.parametrize("held", [None, {"kappa": 0.5}, "x1 + x2 = 1", {"scale_x1": 0.1}])
def test_errors_are_those_of_fresh_searches(rng, monkeypatch, held):
    design = sm.add_constant(rng.normal(size=(250, 2)))
    design[0, 1] = 12
    model = ns.NIGModel(design[:, 1] + ERRORS.rvs(250, rng), design, exog_scale=design[:, :2])

    def errors():
        return (model.fit() if held is None else model.fit_constrained(held)).bse

    followed = errors()
    monkeypatch.setattr(leave_out, "applies", lambda solution: False)
    afresh = errors()
    assert not np.array_equal(followed, afresh, equal_nan=True)
    assert_allclose(followed, afresh, rtol=0.01)
