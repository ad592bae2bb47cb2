"""What a user is told of a fit on the edge."""

import pytest
from helpers.fits import notes, quiet_edge
from scipy import stats

import nigstats as ns
from nigstats import norminvgauss as nig


@quiet_edge
def test_the_edge_is_announced(edge_sample):
    with pytest.warns(ns.BoundaryWarning, match="inverse Gaussian") as caught:
        nig.fit(edge_sample)
    assert [warning.filename for warning in caught] == [__file__]


@quiet_edge
def test_a_supremum_beyond_double_precision_is_announced():
    with pytest.warns(ns.BoundaryWarning, match="double precision"):
        nig.fit([0.0, 0.1, 0.5, 1.3, 4.0, 1e9])


def test_the_edge_tells_a_heavy_tail_from_light_ones(edge_sample):
    losses = stats.pareto.rvs(1.5, size=2000, random_state=0)
    with pytest.warns(ns.BoundaryWarning, match="heavier than any NIG"):
        results = ns.NIGModel(losses).fit()
    assert f"std is {losses.std() / results.dist.std():.2f} times" in notes(results)
    with pytest.warns(ns.BoundaryWarning, match="heavier than any NIG"):
        ns.norminvgauss.fit(-losses)
    with pytest.warns(ns.BoundaryWarning, match="ends on one side.*A longer sample"):
        ns.NIGModel(edge_sample).fit()
