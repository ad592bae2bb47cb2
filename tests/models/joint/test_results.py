"""The results of a joint fit."""

import io

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.fits import quiet_edge
from helpers.joint import law_of
from numpy.testing import assert_allclose

import nigstats as ns

pytestmark = quiet_edge


def test_a_function_of_the_parameters(joint):
    variance = "cov[sp500, sp500]"
    std = joint.get_nlfun(lambda p: p[variance] ** 0.5)
    assert_allclose(std.se_vectorized(), joint.bse[variance] / (2 * std.predicted()), rtol=1e-7)


def test_symmetry(joint):
    symmetric = joint.model.fit(symmetric=True)
    assert symmetric.params.filter(like="rho").eq(0).all()
    assert symmetric.bse.isna().sum() == 2
    gain = 2 * (joint.llf - symmetric.llf)
    plain = joint.model.fit(cov_type="nonrobust")
    assert_allclose(plain.compare_lr_test(symmetric), [gain, np.exp(-gain / 2), 2])
    with pytest.raises(ValueError, match="special case"):
        symmetric.compare_lr_test(joint)


@pytest.mark.parametrize("remove_data", [False, True])
def test_a_hundred_assets_stay_readable_and_can_be_saved(remove_data):
    results, stream = (
        ns.MultivariateNIGModel(pd.DataFrame(law_of(0, 100).rvs(900, 0))).fit(),
        io.BytesIO(),
    )
    results.save(stream, remove_data)
    stream.seek(0)
    loaded = sm.load(stream)
    assert loaded.params.equals(results.params)
    assert_allclose(loaded.dist.cov, results.dist.cov)
    assert str(loaded.summary()).count("\n") < 50


@pytest.mark.parametrize("cov_type", ["nonrobust", "jackknife"])
def test_the_joint_summary_prints_each_estimate_with_its_own_error(prices, cov_type):
    results = ns.MultivariateNIGModel(100 * ns.returns(prices)[:800]).fit(cov_type=cov_type)
    params, bse = results.params, results.bse
    lines = [line.split() for line in str(results.summary(alpha=0.1)).splitlines()]
    printed = {words[0]: words[1:] for words in lines if words}
    for name in prices:
        mean, variance, rho = f"mean[{name}]", f"cov[{name}, {name}]", f"rho[{name}]"
        std = np.sqrt(params[variance])
        by_delta_method = bse[variance] / (2 * std)
        expected = [params[mean], bse[mean], std, by_delta_method, params[rho], bse[rho]]
        assert_allclose(np.array(printed[name], float), expected, rtol=5e-3)
    expected = [params["zeta"], bse["zeta"], *results.conf_int(0.1).loc["zeta"]]
    assert_allclose(np.array(printed["zeta"], float), expected, rtol=5e-4)
