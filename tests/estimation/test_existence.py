"""Samples that have no estimate."""

import numpy as np
import pandas as pd
import pytest
from helpers.fits import quiet_edge

import nigstats as ns
from nigstats import norminvgauss as nig

pytestmark = quiet_edge


@pytest.mark.parametrize("fit", [nig.fit, lambda data: ns.NIGModel(data).fit(), ns.compare])
@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([], "empty"),
        ([0.1] * 10, "constant"),
        ([0, 1, 3], "too few"),
        ([1, 2, 3, 4, 7, np.nan], "non-finite"),
        ([1, 2, 3, 4, 7, np.inf], "non-finite"),
        (["1", "2", "x"], "text, such as 'x'"),
        (np.ones((9, 2)), "one column"),
        (pd.date_range("2020", periods=9), "dates"),
        ([0] * 5 + [-2, -1, 1, 3, 4], "half"),
        ([0] * 3 + [1, 2, 3, 4, 5, 6], "third"),
        ([9] * 40 + [*np.linspace(0, 8, 80)], "third"),
    ],
)
def test_unusable_data(fit, data, message):
    with pytest.raises(ValueError, match=message):
        fit(data)
