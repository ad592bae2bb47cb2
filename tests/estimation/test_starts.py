"""The summary of a sample that starts are guessed from."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nigstats._estimation import starts


@pytest.mark.parametrize("totals", [[90] * 3, [70] * 3, [90, 80, 70], [900] * 3])
def test_weights_count_as_repeated_values(rng, totals):
    values = rng.normal(size=(3, 90))
    counts = rng.multinomial(totals, np.full(90, 1 / 90))
    for grid, row, repeats in zip(
        starts.quantile_grid(values, counts * 1.0), values, counts, strict=True
    ):
        levels = np.arange(starts.SLICES + 1) / starts.SLICES
        assert_array_equal(grid, np.quantile(row.repeat(repeats), levels, method="nearest"))
