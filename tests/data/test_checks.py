"""Limits on counts and orders."""

import pytest

import nigstats as ns


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: fit.dist.moment(10**9), "order"),
        (lambda fit: ns.NIGInnovations().partial_moment(10**9, 0, [1, 0]), "n must be"),
        (lambda fit: fit.model.fit(cov_type="HAC", cov_kwds={"maxlags": 10**9}), "maxlags"),
        (lambda fit: fit.goodness_of_fit(9, bins=10**17), "bins"),
        (lambda fit: fit.plot_density(bins=10**17), "bins"),
        (lambda fit: fit.bootstrap(9, block_size=10**9), "block_size"),
    ],
)
def test_absurd_requests_are_refused(fitted, call, message):
    with pytest.raises(ValueError, match=message):
        call(fitted)
