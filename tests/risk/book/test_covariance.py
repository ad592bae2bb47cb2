"""The days and the weights that enter a book's covariance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import nigstats as ns


@pytest.mark.parametrize("window", [60, 250])
@pytest.mark.parametrize("decay", [None, 0.99])
def test_a_books_correlation_is_that_of_its_own_window_and_decay(rng, window, decay):
    changes = pd.DataFrame(rng.standard_normal((600, 2)) @ [[1, 0.5], [0, 1]], columns=["a", "b"])
    options = {"volatility": "ewma" if decay else None, "decay": decay, "window": window}
    book = ns.Portfolio.from_returns(changes, {"a": 2, "b": 1}, tails="nig", **options)
    days = changes.to_numpy()[-window:]
    expected = days.T * (decay or 1.0) ** np.arange(window)[::-1] @ days
    cov = np.asarray(book.dist.cov)
    assert_allclose(cov / cov[0, 0], expected / expected[0, 0], rtol=1e-8)
    assert_allclose(book.risk(), ns.forecast(changes @ [2, 1], tails="nig", **options).risk())


def test_one_wild_return_enters_a_books_covariance_as_eight_usual_ones(rng):
    changes = pd.DataFrame({"a": rng.standard_normal(300), "b": rng.choice([-1.0, 1.0], 300)})
    changes.loc[200, "b"] = 50
    book = ns.Portfolio.from_returns(changes, {"a": 10, "b": 1}, volatility=None)
    days = changes.clip(-8, 8).to_numpy()
    cov, expected = np.asarray(book.dist.cov), days.T @ days
    assert_allclose(cov / cov[0, 0], expected / expected[0, 0], rtol=1e-8)
