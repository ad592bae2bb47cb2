"""The EM algorithm."""

import numpy as np
from helpers.fits import quiet_edge, samples
from hypothesis import given

from nigstats._estimation import em, starts
from nigstats._estimation.row_laws import likelihood_of
from nigstats._estimation.sample import Data

pytestmark = quiet_edge


@given(samples())
def test_em_never_lowers_the_likelihood(drawn):
    one = likelihood_of(Data(drawn[1][None]))
    state, values = em._state(starts.first(one)[0][0], one.layout), []
    for _ in range(8):
        values.append(one.values(em._point(state)[None])[0])
        state = em._step(one.sample, state)
    assert np.diff(values).min() > -1e-9
    assert one.values(em.maximize(one, em._point(state), 5)[0][None])[0] > values[-1] - 1e-9
