"""Newton's step."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from nigstats._estimation import newton


@pytest.mark.parametrize("has_saddle", [False, True])
def test_a_step_does_not_depend_on_its_batch(rng, has_saddle):
    roots = rng.normal(size=(40, 5, 8))
    hessian = -roots @ roots.mT
    if has_saddle:
        hessian[0, 0, 0] = 1.0
    gradient = rng.normal(size=(40, 5))
    room = np.tile([0.0, 0.05, 100.0, 100.0], 10)

    step, _, is_concave = newton.ascent(gradient, hessian, room)
    assert is_concave.sum() == 40 - has_saddle
    is_free = room == 100
    exact = np.linalg.solve(-hessian, gradient[..., None])[..., 0]
    assert_allclose(step[is_free], exact[is_free], rtol=1e-9)
    for run in np.arange(40)[:, None]:
        alone, _, _ = newton.ascent(gradient[run], hessian[run], room[run])
        assert_allclose(step[run], alone, atol=1e-10)
