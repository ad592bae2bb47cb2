"""Tests of the number and the order of breaches."""

import itertools

import numpy as np
import pytest
from arch import univariate
from helpers.forecasts import all_sequences, of_breaches
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns


def test_the_count_tests_against_every_sequence():
    sequences, chances = all_sequences(9, 0.2)
    var = np.full(9, 0.5)
    coverage = np.array([univariate.kupiec_pof(-row, var, 0.2).stat for row in sequences])
    markov = np.array([univariate.christoffersen_independence(-row, var).stat for row in sequences])
    for place in (0, 1, 3, 15, 146, 257, 341, 448, 511):
        alike = sequences.sum(axis=1) == sequences[place].sum()
        expected = [
            chances[coverage >= coverage[place] - 1e-9].sum(),
            np.mean(markov[alike] >= markov[place] - 1e-9) if place not in (0, 1, 511) else np.nan,
            chances[coverage + markov >= (coverage + markov)[place] - 1e-9].sum(),
        ]
        row = of_breaches(sequences[place], var, 0.8, n_mc_samples=1)
        assert_allclose(row[["kupiec_p", "independence_p", "conditional_p"]].tolist(), expected)


def test_with_many_breaches_the_count_tests_are_those_of_the_textbook(rng):
    breached = rng.random(8000) < 0.21
    outcome, var = -1.0 * breached, np.full(8000, 0.5)
    expected = [
        univariate.kupiec_pof(outcome, var, 0.2).pval,
        univariate.christoffersen_independence(outcome, var).pval,
        univariate.christoffersen_conditional_coverage(outcome, var, 0.2).pval,
    ]
    row = of_breaches(breached, var, 0.8, n_mc_samples=1)
    assert_allclose(row[["kupiec_p", "independence_p", "conditional_p"]].tolist(), expected, 0.08)


@pytest.mark.parametrize(
    ("early", "late", "zones"), [(10, 4, ["green", "red"]), (0, 5, ["yellow", "yellow"])]
)
def test_traffic_lights(early, late, zones):
    outcome = np.tile([0.5, -0.5], 400)
    outcome[:early] = outcome[800 - late :] = -2
    row = ns.evaluate(outcome, {"flat": np.ones(800)}).iloc[0]
    assert [row.traffic_light, row.worst_traffic_light] == zones


def test_the_conditional_p_value_is_the_chance_of_all_sequences_that_are_as_extreme():
    def best(breached):
        return stats.bernoulli.logpmf(breached, breached.mean()).sum() if breached.size else 0.0

    sequences = np.array(list(itertools.product([0, 1], repeat=7)))
    logs = stats.bernoulli.logpmf(sequences, 0.1).sum(axis=1)
    markov = [best(s[1:][s[:-1] == 0]) + best(s[1:][s[:-1] == 1]) for s in sequences]
    ratios = np.array([best(s) - best(s[1:]) for s in sequences]) + markov - logs
    for place in [0b0010000, 0b0011000, 0b1010100, 0b0000111]:
        outcome = 0.01 - 0.04 * sequences[place] + 1e-4 * np.arange(7)
        table = ns.evaluate(outcome, {"flat": np.full(7, 0.02)}, 0.9, n_mc_samples=100)
        expected = np.exp(logs)[ratios >= ratios[place] - 1e-9].sum()
        assert_allclose(table["conditional_p"], expected)
