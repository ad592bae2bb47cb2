"""Samples to fit, and checks of a fit that several areas share."""

import numpy as np
import pytest
from hypothesis import strategies as st
from scipy import optimize

import nigstats as ns
from nigstats import norminvgauss as nig

# The S&P 500's fit by ghyp 1.6.5; the errors are from a separate Newton solver.
R_PARAMS = [53.731252, -5.793197, 0.00097611658, 0.00769252493]
R_ERRORS = [3.19482, 1.69346, 1.70034e-4, 2.52440e-4]
R_SANDWICH = [3.33214, 1.70266, 1.66227e-4, 2.68603e-4]
SAMPLE = nig.ppf((np.arange(40) + 0.5) / 40, 2, 1)
ERRORS = ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5)
COLUMNS = ["const", "x", "z"]
PLAIN = {"cov_type": "nonrobust"}
quiet_edge = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
seeds = st.integers(0, 2**31)


@st.composite
def samples(draw):
    """Draw a law, and a sample from it."""
    zeta, rho = 10 ** draw(st.floats(-1.5, 2)), draw(st.floats(-0.95, 0.95))
    law = nig.from_shape(mean=0, std=1, zeta=zeta, rho=rho)
    return law, law.rvs(draw(st.integers(20, 400)), random_state=draw(st.integers(0, 2**31)))


def loglike(data, params):
    return nig.logpdf(data, *params).sum()


def simplex_best(data, fixed, guesses):
    """Return the best log-likelihood that a search sharing nothing with the solver finds."""

    def cost(free):
        a, b, loc, scale = np.exp(free[0]), free[1], free[2], np.exp(free[3])
        b = fixed.get("fb", fixed.get("fa", a) * np.tanh(b))
        a = fixed.get("fa", a + abs(b) * ("fb" in fixed))
        params = a, b, fixed.get("floc", loc), fixed.get("fscale", scale)
        return min(nig._penalized_nnlf(params, data), 1e300)

    options = {"xatol": 1e-6, "fatol": 1e-9, "maxfev": 1200}
    with np.errstate(all="ignore"):
        runs = [optimize.minimize(cost, x, method="Nelder-Mead", options=options) for x in guesses]
    return -min(run.fun for run in runs)


def notes(results):
    return " ".join(str(results.summary()).split("Notes:")[1].split())
