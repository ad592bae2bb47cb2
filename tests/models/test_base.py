"""What every model does: derivatives, weights, keywords and refusals."""

import tracemalloc

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import notes, quiet_edge
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.tools import numdiff

import nigstats as ns

MODELS = [ns.NIGModel, ns.NormalModel, ns.ExponentialModel]


@given(st.integers(0, 2**31), st.sampled_from(range(6)))
def test_analytic_derivatives_match_numerical_ones(seed, which):
    rng = np.random.default_rng(seed)
    y, x, weights = rng.exponential(size=30), rng.normal(size=(30, 2)), rng.integers(3, size=30)
    model = [
        ns.NIGModel(y, freq_weights=weights),
        ns.NIGModel(y, x),
        ns.NormalModel(y),
        ns.NormalModel(y, x, freq_weights=weights),
        ns.ExponentialModel(y, freq_weights=weights),
        ns.ExponentialModel(y, convention="rate"),
    ][which]
    params = rng.uniform(0.5, 1, model.nparams) + [name == "alpha" for name in model.exog_names]
    for exact, function in ((model.score_obs, model.loglikeobs), (model.hessian, model.score)):
        numerical = numdiff.approx_fprime(params, function, centered=True)
        assert_allclose(exact(params), numerical.reshape(-1, params.size), rtol=1e-5, atol=1e-6)


@quiet_edge
# Copies of two close extremes can make a pile, whether they come as weights or as rows.
@pytest.mark.filterwarnings("ignore:.*are piled at:nigstats.TiesWarning")
@given(st.integers(0, 2**31), st.sampled_from(MODELS), st.sampled_from(["HC1", "HAC", "cluster"]))
def test_weights_equal_repeated_rows(seed, model, cov_type):
    rng = np.random.default_rng(seed)
    y, weights = np.exp(rng.standard_t(5, 120) / 4), rng.integers(4, size=120)
    x = sm.add_constant(rng.normal(size=120)) if seed % 2 and model is not MODELS[2] else None
    rows = np.arange(120).repeat(weights)

    def fit(rows, **options):
        groups = {"groups": rows // 10} if cov_type == "cluster" else None
        data = y[rows], None if x is None else x[rows]
        return model(*data, **options).fit(cov_type=cov_type, cov_kwds=groups)

    weighted, repeated = fit(np.arange(120), freq_weights=weights), fit(rows)
    assert ("are piled at" in notes(weighted)) == ("are piled at" in notes(repeated))
    assert_allclose(weighted.bic, repeated.bic, atol=1e-5)
    assert_allclose(weighted.moments, repeated.moments, rtol=1e-3, atol=1e-6)


@pytest.mark.parametrize("factor", [10**6, 10**9, 10**12])
@quiet_edge
def test_huge_weights_reach_the_same_maximum(returns, factor):
    weights = np.arange(600) % 4 + 1
    for start in range(0, 4400, 220):
        window = returns.to_numpy()[start : start + 600]
        few, many = (ns.NIGModel(window, freq_weights=v).fit() for v in (weights, factor * weights))
        assert_allclose(many.dist.ppf([0.01, 0.99]), few.dist.ppf([0.01, 0.99]), rtol=1e-6)


def test_huge_weights_are_never_expanded(table):
    tracemalloc.start()
    model = ns.NIGModel(table.y, table[["const", "x"]], freq_weights=10**9 * table.w)
    results, robust = model.fit(), model.fit(cov_type="HAC", cov_kwds={"maxlags": 4})
    spread, risk = results.bootstrap(40, rng=0)[1], results.risk(exog=table[:1])
    results.plot_diagnostics()
    str(results.summary())
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1e8
    plain = model.fit(cov_type="HC0").bse
    assert_allclose(robust.bse, np.sqrt(5) * plain, rtol=1e-6)  # the Bartlett weights sum to 5
    assert_allclose(spread, plain, rtol=0.4)
    assert_allclose(risk.var_upper, risk["var"], rtol=1e-4)
    with pytest.raises(ValueError, match="too many to simulate"):
        results.goodness_of_fit()


def test_fit_takes_the_keywords_of_its_base_class(table):
    options = {
        "full_output": True,
        "retall": False,
        "callback": None,
        "skip_hessian": False,
        "disp": 0,
    }
    for kind in (ns.NIGModel, ns.NormalModel, ns.ExponentialModel):
        model = kind(table.y if kind is not ns.ExponentialModel else table.y.abs())
        best = model.fit()
        assert_allclose(
            model.fit(best.params, "bfgs", 500, **options).params, best.params, rtol=1e-4
        )
    seen = []
    ns.NIGModel(table.y).fit(method="bfgs", callback=seen.append)
    assert len(seen) > 3
    with pytest.raises(TypeError, match="call back"):
        ns.NIGModel(table.y).fit(callback=print)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda y, x: ns.NIGModel(y, np.column_stack([x, 2 * x])), "collinear: 'x2'"),
        (lambda y, x: ns.NIGModel(y, x.rename("beta")), "'beta' is used twice"),
        (lambda y, x: ns.NIGModel(x, x).fit(), "exact function"),
        (lambda y, x: ns.NormalModel(0 * y + 0.1).fit(), "constant"),
        (lambda y, x: ns.NIGModel(y, freq_weights=abs(x)), "whole numbers"),
        (lambda y, x: ns.NIGModel(y, freq_weights=(0 * x + 1)[::-1]), "different indices"),
        (lambda y, x: ns.NIGModel(y, weights=x), "unknown keywords"),
        (lambda y, x: ns.NIGModel(y).fit(covtype="HC0"), "unknown keywords"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="HC3"), "cov_type must be"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="HAC", cov_kwds={"lags": 3}), "maxlags"),
        (lambda y, x: ns.NIGModel(y).fit(cov_type="cluster"), "groups"),
        (lambda y, x: ns.NIGModel(y).fit(method="EM"), "method must be"),
        (lambda y, x: ns.NIGModel(y).fit([1, 2, 0, 1]), "below alpha"),
        (lambda y, x: ns.NIGModel(y, x).fit(method="em"), "constant in exog"),
        (lambda y, x: ns.NIGModel(np.arange(30)).fit(method="moments"), "No NIG law"),
        (lambda y, x: ns.NIGModel(y).fit_constrained({"b": 0}), "'beta'"),
        (lambda y, x: ns.ExponentialModel(y), "negative"),
        (lambda y, x: ns.ExponentialModel(abs(y), "rate"), "by keyword"),
    ],
)
def test_errors_name_the_cause(capm, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(capm.asset, capm.market)
