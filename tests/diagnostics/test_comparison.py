"""The comparison of the NIG with rival laws."""

import numpy as np
import pytest
from helpers.fits import quiet_edge
from numpy.testing import assert_allclose
from scipy import optimize, stats

import nigstats as ns

pytestmark = quiet_edge


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_compare_in_any_units(returns, unit):
    table = ns.compare(returns * unit)
    assert list(table.index) == ["nig", "johnsonsu", "t", "normal"]
    for name, law in (("t", stats.t), ("johnsonsu", stats.johnsonsu)):
        by_scipy = law.logpdf(100 * returns, *law.fit(100 * returns)).sum() + 5030 * np.log(
            100 / unit
        )
        assert -1e-6 < table.llf[name] - by_scipy < 1e-3
        assert_allclose(law.logpdf(returns * unit, *table.args[name]).sum(), table.llf[name])
    assert_allclose(table.aic, 2 * np.array([4, 4, 3, 2]) - 2 * table.llf)


def test_a_rival_cannot_win_by_a_spike_on_ties(returns):
    with pytest.warns(ns.TiesWarning):
        table = ns.compare(np.round(100 * returns))
    assert table.llf.max() < table.llf["normal"] + 1000
    assert table.delta_aic.iloc[0] == 0


def test_rivals_reach_their_limits(rng):
    light = ns.compare(rng.uniform(size=300)).llf
    assert light.min() > light["normal"] - 1e-5
    skewed = rng.lognormal(size=300)
    lognormal = stats.lognorm.logpdf(skewed, *stats.lognorm.fit(skewed)).sum()
    assert ns.compare(skewed).llf["johnsonsu"] > lognormal - 1e-5


def test_compare_regressions(capm):
    table = ns.compare(capm.asset, capm[["market"]].assign(const=1.0))
    assert table.n_params.to_dict() == {"nig": 5, "johnsonsu": 5, "t": 4, "normal": 3}
    for name, model in (("nig", ns.NIGModel), ("normal", ns.NormalModel)):
        fit = model.from_formula("asset ~ market", capm).fit()
        assert_allclose([table.aic[name], *table.slopes[name]], [fit.aic, fit.params["market"]])
    for name in ("t", "johnsonsu"):
        law, best = getattr(stats, name), np.array([*table.slopes[name], *table.args[name]])

        def cost(relative, law=law, best=best):
            slope, *args = best * relative
            return -law.logpdf(capm.asset - slope * capm.market, *args).sum()

        assert_allclose(-cost(1), table.llf[name])
        assert (
            optimize.minimize(cost, np.ones(best.size), method="Nelder-Mead").fun > cost(1) - 1e-4
        )
