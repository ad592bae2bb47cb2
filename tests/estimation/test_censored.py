"""Fits to censored samples."""

import numpy as np
import pytest
from helpers.fits import SAMPLE, quiet_edge, simplex_best
from scipy import stats

import nigstats as ns
from nigstats import norminvgauss as nig

pytestmark = quiet_edge


@pytest.mark.parametrize("fixed", [{}, {"fb": 0}, {"floc": 0}], ids=str)
@pytest.mark.parametrize(
    "data",
    [
        stats.CensoredData.right_censored(np.minimum(SAMPLE, 1.5), SAMPLE > 1.5),
        stats.CensoredData.left_censored(np.maximum(SAMPLE, 0), SAMPLE < 0),
        stats.CensoredData.interval_censored(
            np.floor(2 * SAMPLE) / 2, np.floor(2 * SAMPLE + 1) / 2
        ),
    ],
    ids=["right", "left", "interval"],
)
def test_censored(data, fixed):
    reached = -nig._penalized_nnlf(nig.fit(data, **fixed), data)
    assert reached > simplex_best(data, fixed, [[1, 0.5, 0, 0]]) - 1e-5


def test_censoring_can_hide_an_endless_tail():
    values = stats.t.ppf((np.arange(60) + 0.5) / 60, 2)
    data = stats.CensoredData(values[values < 1], right=np.full(40, 1.0))
    with pytest.warns(ns.BoundaryWarning, match="without a mean"):
        found = nig.fit(data)
    assert -nig._penalized_nnlf(found, data) > simplex_best(data, {}, [[0, 1, 0, 0]]) - 1e-5
