"""Plots of a joint fit."""

import numpy as np
from helpers.fits import quiet_edge
from helpers.joint import law_of

import nigstats as ns

pytestmark = quiet_edge


def test_the_plot(rng):
    figure = ns.MultivariateNIGModel(law_of(0, 4).rvs(3000, rng)).fit().plot_diagnostics()
    assert len(figure.axes) == 2
    for ax in figure.axes:
        fitted, seen = ax.lines[1].get_xydata()[150:-150].T
        assert abs(fitted - seen).max() < 0.05 * np.ptp(seen)
