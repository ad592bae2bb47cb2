import pytest

import nigstats as ns


@pytest.fixture(scope="module")
def backtest(returns):
    return ns.backtest(returns)
