"""Strategies that draw laws from their whole domain."""

import numpy as np
from hypothesis import strategies as st

import nigstats as ns
from nigstats import norminvgauss as nig


def powers(low, high):
    return st.floats(low, high).map(lambda exponent: 10.0**exponent)


@st.composite
def shapes(draw, largest=9, narrowest=-10):
    a = draw(powers(-6, largest))
    gap = draw(st.floats(1e-3, 1) | powers(narrowest, 0))
    return a, a * (1 - gap) * draw(st.sampled_from([-1, 1]))


nigs = shapes().map(lambda shape: nig(*shape))
laws = nigs | nigs | st.sampled_from([ns.norm(), ns.expon()])
# Laws whose spread is not lost in the rounding of their mean.
plain_laws = shapes(4, -4).map(lambda shape: nig(*shape)) | st.sampled_from([ns.norm(), ns.expon()])
levels = st.floats(1e-3, 1 - 1e-3)
tails = levels | powers(-300, -1)


def condition(law, x):
    """Return how much rounding x magnifies in the smaller tail."""
    log_tail = np.minimum(law.logcdf(x), law.logsf(x))
    return 1 + abs(log_tail) + abs(x) * np.exp(law.logpdf(x) - log_tail)
