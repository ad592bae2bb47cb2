"""Plots of a joint fit."""

import numpy as np
from helpers.fits import quiet_edge
from helpers.joint import law_of

import nigstats as ns

pytestmark = quiet_edge


def test_the_plot(rng):
    for ax in ns.MultivariateNIGModel(law_of(0, 4).rvs(3000, rng)).fit().plot_diagnostics().axes:
        fitted, seen = ax.lines[1].get_xydata()[150:-150].T
        assert abs(fitted - seen).max() < 0.05 * np.ptp(seen)
