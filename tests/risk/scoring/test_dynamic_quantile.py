"""The dynamic quantile test."""

import numpy as np
import pytest
from helpers.forecasts import all_sequences, of_breaches
from numpy.testing import assert_allclose


@pytest.mark.parametrize("slope", [0, 0.1])
def test_the_dynamic_quantile_test_against_every_sequence(slope):
    sequences, chances = all_sequences(13, 0.25)
    var = 1 + slope * np.sin(np.arange(13))
    surprises = sequences - 0.25
    regressors = np.broadcast_arrays(1, var[4:], *(surprises[:, lag : lag + 9] for lag in range(4)))
    design = np.stack(regressors, axis=-1)
    fitted = design @ np.linalg.pinv(design, 1e-10) @ surprises[:, 4:, None]
    explained = np.sum(fitted**2, axis=(1, 2))
    for place in (0, 7, 1170, 5461):
        exact = chances[explained >= explained[place] - 1e-9].sum()
        found = of_breaches(sequences[place], var, 0.75, n_mc_samples=20_000).dq_p
        assert_allclose(found, exact, atol=4 * np.sqrt(exact * (1 - exact) / 20_000) + 1e-4)
