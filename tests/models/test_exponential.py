"""The exponential model."""

import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize("convention", ["scale", "rate"])
def test_waiting_times_have_exact_intervals(convention):
    results = ns.ExponentialModel([1, 4, 10], convention=convention).fit()
    rates = stats.chi2.ppf([0.025, 0.975], 6) / 30
    assert_allclose(results.conf_int()[0], rates if convention == "rate" else 1 / rates[::-1])
    row = results.get_prediction().summary_frame().iloc[0]
    assert_allclose(row[2:], [*(1 / rates[::-1]), *(5 * stats.f.ppf([0.025, 0.975], 2, 6))])
