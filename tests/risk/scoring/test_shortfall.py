"""Tests of the expected shortfall."""

import numpy as np
import pandas as pd
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def test_the_shortfall_tests_against_closed_forms():
    given = {"a": pd.DataFrame({"var": np.full(10, 2.0), "es": 3.0})}
    # Any two breaches add up to more than this one.
    row = ns.evaluate([-3.8, *[0] * 9], given, n_mc_samples=100_000).iloc[0]
    counts = stats.binom(10, 0.01)
    es_p = counts.pmf(1) * stats.genpareto(0.3, scale=0.7).sf(1.8) + counts.sf(1)
    assert_allclose(row.es_p, es_p, rtol=0.08)
    # The t of two exponential values is (least - 1) / (half their distance) + 1, and here 3.
    row = ns.evaluate([-4, -3.5, *[0] * 8], given, n_mc_samples=50_000).iloc[0]
    assert_allclose(row.severity_p, np.exp(-2) / 3, rtol=0.06)


def test_the_shortfall_tests_have_their_size_and_power(rng):
    law = ns.norminvgauss(1, -0.2)
    true = pd.DataFrame(
        {"var": np.full(2000, law.value_at_risk(0.95)), "es": law.expected_shortfall(0.95)}
    )
    models = {"true": true, "thin": true.assign(es=0.88 * true.es)}
    tables = [
        ns.evaluate(law.rvs(2000, rng), models, 0.95, n_mc_samples=99, rng=rng) for _ in range(60)
    ]
    means = pd.concat(tables).groupby("model")[["es_p", "severity_p", "dq_p"]].mean()
    assert_allclose(means.loc["true"], 0.5, atol=0.12)
    assert means.severity_p["thin"] < 0.02
    assert means.es_p["thin"] < 0.3
