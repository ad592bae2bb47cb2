"""Saved results. Released versions wrote the files in stored/saved: never rewrite them."""

import io
import pickle
from pathlib import Path

import numpy as np
import pytest
import statsmodels.api as sm
from make_saved import build_all as build_kinds
from make_saved import said_of
from numpy.testing import assert_allclose
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns

SAVED = Path(__file__).parents[2] / "stored" / "saved"
# The samples are clustered, which the tests of fit warn of.
pytestmark = pytest.mark.filterwarnings("ignore:Large residuals follow")


def build_all(capm):
    """Return the results that each format's files hold, fitted to the last 200 days."""
    days = capm.iloc[-200:].reset_index(drop=True)
    y = days.asset.to_numpy()
    return {
        "nig": ns.NIGModel(y).fit(cov_type="HAC", cov_kwds={"maxlags": 3}),
        "regression": ns.NIGModel(y, sm.add_constant(days.market.to_numpy())).fit_constrained(
            {"beta": 0}, cov_type="nonrobust"
        ),
        "normal": ns.NormalModel(y, freq_weights=np.arange(200) % 3).fit(cov_type="nonrobust"),
        "exponential": ns.ExponentialModel(abs(y), convention="rate").fit(cov_type="nonrobust"),
    }


def assert_same(loaded, results):
    for name in ("params", "bse", "llf", "aic", "moments", "resid"):
        assert_allclose(getattr(loaded, name), getattr(results, name), rtol=1e-5, atol=1e-9)
    assert str(loaded.summary()).count("\n") == str(results.summary()).count("\n")
    assert_allclose(loaded.goodness_of_fit(9, 0), results.goodness_of_fit(9, 0), rtol=1e-4)


@pytest.mark.parametrize("name", ["nig", "regression", "normal", "exponential"])
def test_format_1_opens(capm, name):
    assert_same(sm.load(SAVED / f"{name}-1.pickle"), build_all(capm)[name])


def saved_kinds():
    return [
        pytest.param(*pair, id=f"{path.stem}-{name}")
        for path in sorted(SAVED.glob("kinds-*.pickle"))
        for name, pair in pickle.loads(path.read_bytes()).items()
    ]


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
@pytest.mark.parametrize(("stored", "said"), saved_kinds())
def test_every_kind_opens_whole(request, stored, said):
    loaded = pickle.loads(stored)
    if request.node.callspec.id == "kinds-1-constant":  # its law was then that of the errors
        said["quantile"] += said["params"][0]
        said["moments"][0] = said["params"][0], said["bse"][0]
    for results in (loaded, pickle.loads(pickle.dumps(loaded))):
        for name, value in said_of(results).items():
            assert_allclose(value, said[name], rtol=1e-7, atol=1e-12, err_msg=name)
        assert "Log-Likelihood" in str(results.summary())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "name", ["series", "frame", "constant", "fixed slope", "edge", "moments", "normal"]
)
def test_results_of_format_1_do_what_fresh_ones_do(name):
    loaded = pickle.loads(pickle.loads((SAVED / "kinds-1.pickle").read_bytes())[name][0])
    fresh, row = build_kinds()[name], {"exog": {"x": 0.01, "const": 1}}
    options = dict(row) if "x" in fresh.model.exog_names else {}
    options |= {"n_blocks": 8}
    assert_allclose(loaded.risk(**options), fresh.risk(**options), rtol=1e-4)
    assert_allclose(loaded.resid_quantile, fresh.resid_quantile, atol=1e-4)
    assert_allclose(*(v.get_robustcov_results().bse for v in (loaded, fresh)), rtol=1e-4)
    assert loaded.fixed_params == fresh.fixed_params
    loaded.remove_data()
    assert loaded.model.freq_weights is None


def test_save_after_from_formula(capm, tmp_path):
    results = ns.NIGModel.from_formula("asset ~ np.tanh(market)", capm).fit()
    results.save(tmp_path / "fit.pickle")
    loaded = type(results).load(tmp_path / "fit.pickle")
    assert_same(loaded, results)
    assert loaded.predict(capm[:3]).equals(results.predict(capm[:3]))


@pytest.mark.parametrize("regression", [False, True])
def test_remove_data(capm, regression):
    exog = capm[["market"]] if regression else None
    results = ns.NIGModel(capm.asset, exog, freq_weights=np.ones(1000)).fit()
    before, _, _ = str(results.summary()), results.resid, results.score_obsv
    stream = io.BytesIO()
    results.save(stream, remove_data=True)
    assert stream.tell() < 4000  # the data alone are 8,000 bytes
    loaded = pickle.loads(stream.getvalue())
    assert str(loaded.summary()) == before
    assert loaded.dist.ppf(0.01) < 0
    with pytest.raises(ValueError, match="remove_data"):
        loaded.plot_qq()


def test_saved_robust_errors_say_that_the_likelihood_ratio_lacks_them():
    loaded = sm.load(SAVED / "nig-1.pickle")
    fresh = loaded.model.fit(cov_type="HAC", cov_kwds={"maxlags": 3})
    symmetric = fresh.model.fit_constrained("beta = 0")
    with pytest.warns(InvalidTestWarning, match="get_robustcov_results"):
        assert_allclose(loaded.compare_lr_test(symmetric)[0], 2 * (fresh.llf - symmetric.llf), 1e-5)
    renewed = loaded.get_robustcov_results("HAC", maxlags=3)
    assert_allclose(renewed.compare_lr_test(symmetric), fresh.compare_lr_test(symmetric), 1e-5)


def test_a_later_format_is_refused(fitted, monkeypatch):
    monkeypatch.setattr("nigstats.models._storage.migrations.FORMAT", 99)
    stored = pickle.dumps(fitted)
    monkeypatch.undo()
    with pytest.raises(ValueError, match="later nigstats"):
        pickle.loads(stored)
