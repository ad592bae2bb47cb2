"""The test of one forecast's loss against another's."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


@pytest.mark.parametrize("days", [250, 1000])
def test_no_breach_at_all_is_only_so_much_evidence_against_the_higher_forecast(rng, days):
    table = ns.evaluate(
        rng.uniform(-1, 1, days), {"a": np.full(days, 2.0), "b": np.full(days, 2.1)}
    )
    counts = stats.binom(days, 0.01)
    exact = counts.pmf(0) + counts.sf(2 * counts.mean() - 1)
    assert_allclose(table.dm_p["b"], exact, atol=3 * np.sqrt(exact / 4000) + 3e-4)
    assert table[["independence_p", "severity_p"]].isna().all(axis=None)
    assert np.isnan(table.dm_p["a"])
