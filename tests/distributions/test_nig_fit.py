"""The arguments of `norminvgauss.fit`."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import SAMPLE, loglike, quiet_edge
from numpy.testing import assert_allclose
from scipy import optimize, stats

from nigstats import norminvgauss as nig

pytestmark = quiet_edge


def test_guesses_aliases_and_optimizers():
    best = nig.fit(SAMPLE, fb=1)
    assert nig.fit(SAMPLE, f1=1) == nig.fit(SAMPLE, fix_b=1) == best
    assert_allclose(nig.fit(SAMPLE, 900, 1, loc=50, scale=1e-3, fb=1), best, rtol=1e-4)
    assert_allclose(nig.fit(SAMPLE, fb=1, optimizer="powell"), best, rtol=1e-2)
    with pytest.warns(optimize.OptimizeWarning, match="below the maximum"):
        idle = nig.fit(SAMPLE, 9, 1, loc=0, scale=1, optimizer=lambda f, x0, args, disp: x0)
    assert idle == (9, 1, 0, 1)


def test_data_as_users_hold_it():
    whole = np.round(100 * SAMPLE)
    masked = np.ma.masked_invalid(np.append(whole, [np.nan, np.inf]))
    forms = [list(whole), whole.astype(np.int16), whole.astype(np.float32), whole[:, None], masked]
    for data in [*forms, pd.Series(whole, dtype="Int64"), stats.CensoredData(whole)]:
        assert nig.fit(data) == nig.fit(whole)
    assert loglike(SAMPLE + 1e9, nig.fit(SAMPLE + 1e9)) > loglike(SAMPLE, nig.fit(SAMPLE)) - 1e-4


@pytest.mark.parametrize(
    ("data", "options", "kind", "message"),
    [
        (SAMPLE, {"fa": 1, "fb": 2}, ValueError, "below a"),
        (SAMPLE, {"fscale": 1e-13}, stats.FitError, "double precision"),
        (SAMPLE, {"fscale": 0}, ValueError, "positive"),
        (SAMPLE, {"fa": 1, "f0": 1}, ValueError, "same parameter"),
        (SAMPLE, {"fa": 1, "fb": 0, "floc": 0, "fscale": 1}, ValueError, "All parameters"),
        (SAMPLE, {"falpha": 1}, TypeError, "Unknown"),
        (np.arange(20), {"method": "MM"}, ValueError, "moments"),
        (stats.CensoredData(right=[1, 2, 3]), {}, ValueError, "censored"),
        (stats.CensoredData([1, 1, 1], right=[0, 0.5]), {}, ValueError, "constant"),
    ],
)
def test_impossible_requests(data, options, kind, message):
    with pytest.raises(kind, match=message):
        nig.fit(data, **options)
