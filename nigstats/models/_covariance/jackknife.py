"""The jackknife: refits that each leave out one part of the observations.

A `Deletion` says what the parts are. The errors of short regressions, those of joint fits and the
intervals of `risk` differ only in that.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from nigstats import _batches
from nigstats._types import Floats, Indices
from nigstats.models._fitting.fit import Fit

# Keeps a start that is a whole number, but for rounding, from moving to the next row.
_ROUNDING = 1e-9


class Deletion(NamedTuple):
    """A plan of the parts to leave out."""

    n_parts: int
    share: float  # of the observations, that one part holds
    # For some parts' numbers, a row for each that counts the observations to leave out.
    left_out: Callable[[Indices], Floats]

    def refit(self, fit: Fit) -> Floats:
        """Return the parameters without each part; NaN where the rest has no estimate."""
        return self.for_each(lambda left_out: fit.refit_without(left_out).params_or_nan, fit.cost)

    def for_each(self, refit: Callable[[Floats], Floats], cost: int) -> Floats:
        """Stack what a function makes of the rows of `left_out`, in chunks that suit its cost."""
        chunks = _batches.chunked(np.arange(self.n_parts), cost)
        return np.vstack([refit(self.left_out(parts)) for parts in chunks])

    def deviations(self, refits: Floats) -> Floats:
        """Return D for a row of values from each refit, such that D.T @ D is their covariance."""
        inflation = 1 / self.share - 1
        return (refits - refits.mean(axis=0)) * np.sqrt(inflation / len(refits))


def of_runs(n_rows: int, n_parts: int) -> Deletion:
    """Leave out equally long runs of consecutive rows, which together cover the series."""
    length = round(n_rows / n_parts)
    last_start = n_rows - length
    # The starts are rounded away from the middle, so that reversing the rows changes nothing.
    exact = np.linspace(0, last_start, n_parts)
    is_early = exact < last_start / 2
    starts = np.where(is_early, np.floor(exact + _ROUNDING), np.ceil(exact - _ROUNDING))

    def left_out(parts: Indices) -> Floats:
        into_run = np.arange(n_rows) - starts[parts, None]
        return np.where((into_run >= 0) & (into_run < length), 1.0, 0.0)

    return Deletion(n_parts, length / n_rows, left_out)


def dealt_in_turn(counts: Floats, n_parts: int) -> Deletion:
    """Deal the observations to the parts like cards, those of a weighted row one by one."""
    dealt_before = np.append(0, counts.cumsum()).astype(np.int64)  # divide faster than floats

    def left_out(parts: Indices) -> Floats:
        held_by_part = (dealt_before + parts[:, None]) // n_parts
        return np.diff(held_by_part, axis=1).astype(float)

    return Deletion(n_parts, 1 / n_parts, left_out)


def dealt_at_random(values: Floats, counts: Floats, n_parts: int) -> Deletion:
    """Deal the observations to the parts at random, with a fixed seed."""
    order = np.argsort(values)  # so that the rows' own order changes nothing
    chances = np.full(n_parts, 1 / n_parts)
    dealt = np.empty((n_parts, values.size))
    dealt[:, order] = np.random.default_rng(0).multinomial(counts[order].astype(int), chances).T
    return Deletion(n_parts, 1 / n_parts, lambda parts: dealt[parts])


def of_clusters(clusters: Indices, counts: Floats, most_parts: int) -> Deletion:
    """Deal whole clusters, which are numbered from 0, to the parts in turn."""
    n_parts = min(int(clusters.max()) + 1, most_parts)

    def left_out(parts: Indices) -> Floats:
        return np.where(clusters % n_parts == parts[:, None], counts, 0.0)

    return Deletion(n_parts, 1 / n_parts, left_out)
