"""Which rows count as halted."""

import itertools

import numpy as np
import pytest

from nigstats.risk.book import calendar


@pytest.mark.parametrize("rows", [1, 4, 5, 11])
def test_a_halt_is_a_run_of_five_still_rows_or_more(rows):
    moved = np.array(list(itertools.product([False, True], repeat=rows))).T
    for column, found in zip(moved.T, calendar.halted(moved).T, strict=True):
        runs = [list(run) for _, run in itertools.groupby(column)]
        assert found.tolist() == [not move and len(run) >= 5 for run in runs for move in run]
