import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # each core already has a process of tests

import matplotlib
import numpy as np
import pandas as pd
import pytest
from arch.data import nasdaq, sp500, vix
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
    """With the Hessian's errors, which other software reports."""
    return ns.NIGModel(returns).fit(cov_type="nonrobust")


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


@pytest.fixture(scope="session")
def prices():
    return pd.DataFrame({"sp500": sp500.load()["Adj Close"], "nasdaq": nasdaq.load()["Adj Close"]})


@pytest.fixture(scope="session")
def fear(returns):
    """Returns in percent, beside the VIX of the day before."""
    lagged = vix.load()["vix"].dropna().shift()
    return pd.concat({"r": 100 * returns, "vix": lagged}, axis=1, sort=True).dropna()


@pytest.fixture
def table(prices):
    """600 numbered rows: a response, a constant, two regressors, 12 groups and weights."""
    x, y = ns.returns(prices).iloc[:600].to_numpy().T
    rows = np.arange(600)
    columns = {"y": y, "const": 1.0, "x": x, "z": np.roll(x, 1), "g": rows % 12, "w": rows % 4 + 1}
    return pd.DataFrame(columns)


@pytest.fixture(scope="module")
def pair(prices):
    return ns.returns(prices)


@pytest.fixture(scope="module")
def joint(pair):
    return ns.MultivariateNIGModel(pair).fit()
