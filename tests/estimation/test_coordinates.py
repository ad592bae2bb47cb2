"""The solver's coordinates when parameters are fixed."""

import numpy as np
import pytest
from helpers.fits import SAMPLE, loglike, quiet_edge, simplex_best
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from nigstats import norminvgauss as nig
from nigstats._estimation.coordinates import FixedChart
from nigstats._estimation.row_laws import likelihood_of
from nigstats._estimation.sample import Data

pytestmark = quiet_edge


@given(
    st.sampled_from(
        [{}, {"a": 2.0}, {"b": -1.0}, {"a": 2.0, "b": 1.0}, {"alpha": 3.0}, {"beta": 0.5}]
    ),
    st.sampled_from([{"loc": 0.3}, {"scale": 0.7}, {}]),
    st.lists(st.floats(-1, 1), min_size=4, max_size=4),
)
def test_coordinates_round_trip(shapes, others, numbers):
    chart = FixedChart(likelihood_of(Data(SAMPLE[None])), shapes | others)
    coordinates = np.array([numbers[: len(chart.names) + ("loc" not in others)]])
    point = np.column_stack(chart.point(coordinates.T, np.array([0])))
    assert_allclose(chart.coordinates(point), coordinates, atol=1e-9)


@pytest.mark.parametrize(
    "fixed",
    [
        {"fa": 0.3},
        {"fb": 0},
        {"fb": -3},
        {"fb": 50},
        {"fscale": 0.01},
        {"fscale": 100},
        {"floc": 0.1},
        {"floc": -30},
        {"fa": 2, "fb": 1},
        {"fb": 1, "floc": 0.1, "fscale": 0.7},
    ],
    ids=str,
)
def test_fixed_parameters(fixed):
    found = dict(zip(("fa", "fb", "floc", "fscale"), nig.fit(SAMPLE, **fixed), strict=True))
    assert {name: found[name] for name in fixed} == fixed
    assert loglike(SAMPLE, found.values()) > simplex_best(SAMPLE, fixed, [[1, 0.5, 0, 0]]) - 1e-5
