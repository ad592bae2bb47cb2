import os

import matplotlib
import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500
from hypothesis import HealthCheck, settings
from matplotlib import pyplot

import nigstats as ns

matplotlib.use("Agg")

# NIGSTATS_EXAMPLES=4000 runs the properties at a hundred times their usual budget.
settings.register_profile(
    "seeded",
    max_examples=int(os.environ.get("NIGSTATS_EXAMPLES", "40")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def returns():
    return ns.returns(sp500.load()["Adj Close"])


@pytest.fixture(scope="session")
def fitted(returns):
    return ns.NIGModel(returns).fit()


@pytest.fixture(scope="session")
def edge_sample(returns):
    """A calm year, whose supremum is a mirrored inverse Gaussian law."""
    return returns.iloc[1297:1547]


@pytest.fixture(scope="session")
def capm(returns):
    asset = ns.returns(nasdaq.load()["Adj Close"])
    return pd.DataFrame({"asset": asset, "market": returns}).iloc[-1000:]


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")
