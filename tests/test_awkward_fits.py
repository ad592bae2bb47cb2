"""Designs and samples on which a fit could state a wrong number, or mislead in words."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools.sm_exceptions import ConvergenceWarning, EstimationWarning

import nigstats as ns

ERRORS = ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5)


def notes(results):
    return " ".join(str(results.summary()).split("Notes:")[1].split())


@pytest.mark.parametrize("formula", [None, "y ~ market", "y ~ np.tanh(market)"])
def test_one_frame_does_not_serve_two_columns_of_one_name(rng, formula):
    market = pd.Series(rng.normal(size=800), name="market")
    y = market + np.exp(0.5 * market.abs()) * rng.standard_t(5, 800)
    frame, scale = sm.add_constant(market), sm.add_constant(market.abs())
    if formula is None:
        model = ns.NIGModel(y, frame, exog_scale=scale)
    else:
        model = ns.NIGModel.from_formula(formula, frame.assign(y=y), exog_scale=scale)
    results, row = model.fit(), [market.argmin()]
    expected = results.dist.std()[row]
    results.remove_data()
    with pytest.raises(ValueError, match=r"'market' of exog_scale.*by keyword"):
        results.get_distribution(frame.iloc[row])
    law = results.get_distribution(frame.iloc[row], exog_scale=scale.iloc[row])
    assert_allclose(law.std(), expected)


def test_a_tilde_does_not_cut_off_a_formula(rng):
    frame = pd.DataFrame({"y": ERRORS.rvs(900, rng), "v": rng.normal(size=900)})
    frame["calm"] = rng.random(900) < 0.5
    for terms in ("~ v + I(~calm)", "v + I(~calm)", "y ~ v + I(~calm)"):
        model = ns.NIGModel.from_formula("I(y * ~calm + y) ~ 1", frame, scale=terms)
        assert_allclose(model.exog_scale, np.column_stack([np.ones(900), ~frame.calm, frame.v]))
    for terms in ("~ v + ~calm", "v + ~calm"):
        with pytest.raises(ValueError, match=r"I\(~column\)"):
            ns.NIGModel.from_formula("y ~ 1", frame, skew=terms)


@pytest.mark.parametrize("every", [1, 4], ids=["long", "short"])
def test_nothing_depends_on_a_regressors_origin(rng, every):
    t = np.linspace(0, 1, 1000)[::every]
    y = np.exp(3 * (t - 0.5) ** 2 + 0.5 * t) * rng.standard_t(4, t.size)

    def said(year):
        frame = pd.DataFrame({"y": y, "year": year, "square": year**2})
        model = ns.NIGModel.from_formula("y ~ year", frame, scale="~ year + square")
        full, held = model.fit(), model.fit_constrained("scale_square = 0")
        return [
            full.bse["scale_square"],
            full.get_prediction().se[0],
            full.wald_test("scale_year = 0, scale_square = 0").statistic,
            full.compare_lr_test(held).statistic,
            held.score_test().statistic,
        ]

    assert_allclose(said(2015 + 2 * t), said(2 * t), rtol=1e-3)


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
def test_the_score_test_stays_near_the_likelihood_ratio_where_the_likelihood_is_flat():
    rng = np.random.default_rng(35)
    x, y = rng.standard_normal(250), ns.norminvgauss.rvs(10, 0, size=250, random_state=rng)
    model = ns.NIGModel(y, exog_skew=sm.add_constant(x))
    held = model.fit_constrained("skew_x1 = 0", cov_type="nonrobust")
    assert_allclose(held.score_test().statistic, 2 * (model.fit().llf - held.llf), rtol=0.5)


def test_amounts_that_are_never_negative_have_no_risk(rng):
    losses = np.append(0, rng.gamma(9, size=500))
    with pytest.raises(ValueError, match="their negatives"):
        ns.NormalModel(losses).fit().risk()
    with pytest.raises(ValueError, match="their negatives"):
        ns.NormalModel(losses, sm.add_constant(np.arange(501))).fit().risk(exog=[1, 0])
    with pytest.raises(ValueError, match="their negatives"):
        ns.RollingNIG(losses, 500).fit().risk()
    table = ns.fit_columns(np.column_stack([losses, -losses]))
    assert np.isnan(table["var"][0])
    assert_allclose(table["var"][1], stats.gamma.ppf(0.99, 9), rtol=0.06)


def test_expect_takes_a_function_that_is_false():
    assert_allclose(ns.norm.expect(np.poly1d([3.0])), 3)


def test_the_edge_tells_a_heavy_tail_from_light_ones(edge_sample):
    losses = stats.pareto.rvs(1.5, size=2000, random_state=0)
    with pytest.warns(ns.BoundaryWarning, match="heavier than any NIG"):
        results = ns.NIGModel(losses).fit()
    assert f"std is {losses.std() / results.dist.std():.2f} times" in notes(results)
    with pytest.warns(ns.BoundaryWarning, match="heavier than any NIG"):
        ns.norminvgauss.fit(-losses)
    with pytest.warns(ns.BoundaryWarning, match="ends on one side.*A longer sample"):
        ns.NIGModel(edge_sample).fit()


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
def test_a_skew_that_rules_out_a_recession_is_named():
    macro = sm.datasets.macrodata.load_pandas().data
    macro["ahead"] = 400 * ns.returns(macro.realgdp).shift(-1)
    macro = macro.assign(now=macro.ahead.shift()).dropna()
    both = "~ tbilrate + now"
    results = ns.NIGModel.from_formula("ahead ~ now", macro[:82], scale=both, skew=both).fit()
    results.remove_data()
    for call in (results.get_distribution, results.get_prediction):
        with pytest.warns(EstimationWarning, match="rules out values 3 stds below"):
            call(macro.iloc[[82]])
    inside = ns.NIGModel.from_formula("ahead ~ now", macro, skew="~ tbilrate").fit()
    assert inside.get_distribution(macro.tail(1)).cdf(-8) > 1e-4


@pytest.mark.parametrize("tick", [0, 0.04])
def test_a_pile_at_price_limits_is_named(rng, tick):
    free = 4.5 * ERRORS.rvs(2500, rng)
    limit = 10 + tick * rng.uniform(-1, 1, 2500)  # a limit price is rounded to a tick
    held = free.clip(-limit, limit)
    share = np.mean(held != free)
    for call in (ns.NIGModel(held).fit, lambda: ns.norminvgauss.fit(held)):
        with pytest.warns(ns.TiesWarning, match="price limit"):
            call()
    both = np.column_stack([held, free.round()])
    assert_allclose(ns.fit_columns(both)["piled_share"], [share, 0], atol=0.003)
    assert_allclose(ns.RollingNIG(held).fit().piled_share.iloc[-1], share, atol=0.003)
    with pytest.warns(ns.TiesWarning, match="columns 0 pile up"):
        ns.MultivariateNIGModel(np.column_stack([held, rng.standard_t(4, 2500)]))


@pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
def test_a_dummy_for_each_firm_is_said_to_overstate_the_kurtosis(rng):
    design = np.column_stack([rng.normal(size=150), np.eye(30).repeat(5, axis=0)])
    y = ERRORS.rvs(150, rng)
    many, one = (ns.NIGModel(y, x).fit(cov_type="nonrobust") for x in (design, design[:, :1]))
    assert "every 4.8 rows" in notes(many)
    assert "kurtosis" not in notes(one)


def test_the_terms_of_every_design_are_tested():
    frame = pd.DataFrame({"g": np.repeat(list("abc"), 400), "x": np.arange(1200) % 7})
    frame["y"] = ERRORS.rvs(1200, 0) * np.repeat([1, 2, 4], 400)
    results = ns.NIGModel.from_formula("y ~ g", frame, scale="~ g", skew="~ x").fit()
    table = results.wald_test_terms(combine_terms=["g"]).table
    designs = ["Intercept", "g", "scale_Intercept", "scale_g", "skew_Intercept", "skew_x"]
    assert list(table.index) == [*designs, "g"]
    assert table.df_constraint.tolist() == [1, 2, 1, 2, 1, 1, 4]
    direct = results.wald_test(np.eye(9)[4:6])
    assert_allclose(table.loc["scale_g", "statistic"], direct.statistic)
    assert list(results.wald_test_terms(skip_single=True).table.index) == ["g", "scale_g"]
    assert "Beyond what the scale's terms describe" in notes(results)


@pytest.mark.parametrize("shape", [(1,), (1, 1)])
def test_a_law_of_one_row_keeps_its_shape(shape):
    one = np.ones(shape)
    law = ns.norminvgauss.from_moments(mean=one, std=2 * one, skew=one, excess_kurtosis=5 * one)
    assert_allclose(law.stats("mvsk"), np.multiply.outer([1.0, 4, 1, 5], one), strict=True)


@pytest.fixture
def scale_regression(prices):
    returns = ns.returns(prices)[:700]
    recent = np.log(returns.sp500.abs().ewm(alpha=0.06).mean().shift().bfill()).rename("recent")
    return ns.NIGModel(
        returns.nasdaq, sm.add_constant(returns.sp500), exog_scale=sm.add_constant(recent)
    )


@pytest.mark.parametrize("fixed", [{"scale_const": -700}, {"scale_recent": 300}], ids=str)
def test_an_absurd_fixed_scale_is_blamed_for_the_failure(scale_regression, fixed):
    with pytest.raises(ValueError, match="fixed values lie so far from the data"):
        scale_regression.fit_constrained(fixed)


def test_a_tiny_fixed_slope_is_tested_as_zero_is(scale_regression):
    full = scale_regression.fit()
    tests = [full.compare_lr_test(full.model.fit_constrained({"sp500": b})) for b in (0, 1e-13)]
    assert_allclose(*tests, rtol=1e-6)


def test_an_absurd_sigma_ends_in_plain_words(capm):
    model = ns.NormalModel(capm.asset, sm.add_constant(capm.market))
    with pytest.warns(ConvergenceWarning, match="do not suit the data's units"):
        held = model.fit_constrained({"sigma": 1e-300})
    assert held.bse.isna().all()
    assert "did not reach a maximum" in notes(held)

    held = model.fit_constrained({"sigma": 1e-100})
    assert_allclose(held.params[:2], model.fit().params[:2])
    assert held.pseudo_rsquared() == -np.inf
    with pytest.raises(ValueError, match="too far from the data for a score test"):
        held.score_test()
