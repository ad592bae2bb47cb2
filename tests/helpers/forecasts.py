"""Forecasts and breaches, worked out the slow way."""

import itertools

import numpy as np

import nigstats as ns

VOLATILITIES = ["blend", "ewma", "gjr", None]


def blend_by_hand(moves):
    """Return each day's level and direction, and the next day's, by a plain loop."""
    first = np.minimum(abs(moves[:20]), 8 * np.median(abs(moves[:20])))
    decays, sums, weights = np.array([0.998, 0.96, 0.5, 0.85]), np.zeros(4), np.zeros(4)
    levels, directions = [], []
    for day, move in enumerate([*moves, 0.0]):
        means = sums / np.maximum(weights, 1)
        levels.append(first.mean() if day < 20 else means[:3] @ [0.25, 0.55, 0.2])
        directions.append(means[3] / levels[-1])
        size = first[day] if day < 20 else min(abs(move), 8 * levels[-1])
        sums, weights = (
            decays * sums + [size, size, size, np.sign(move) * size],
            decays * weights + 1,
        )
    return np.array(levels), np.array(directions)


def of_breaches(breached, var, level, **options):
    """Return the row of forecasts that were breached on these days."""
    outcome = np.where(breached, -2 * var, 0.0)
    return ns.evaluate(outcome, {"a": var}, level, **options).iloc[0]


def all_sequences(days, tail):
    sequences = np.array(list(itertools.product([0, 1], repeat=days)))
    return sequences, np.where(sequences, tail, 1 - tail).prod(axis=1)
