"""The standard errors that the data choose: their values, and what they cover."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, linalg, signal, stats
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns

pytestmark = pytest.mark.filterwarnings("ignore::nigstats.BoundaryWarning")
ERRORS = ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5)


def clustered(size, rng):
    """Draw returns whose log volatility has a persistence of 0.98."""
    log_std = signal.lfilter([0.1], [1, -0.98], rng.normal(size=size + 300))[300:]
    return np.exp(log_std) * rng.standard_t(8, size)


def larger(first, second):
    ratios, axes = linalg.eigh(second, first)
    back = np.linalg.inv(axes)
    return back.T @ np.diag(np.maximum(ratios, 1)) @ back


def by_hand(model, params, n_blocks=8):
    """Return the Hessian's, the sandwich's and the blocks' covariance, from the model's scores."""
    hessian = np.linalg.inv(-model.hessian(params))
    steps = model.score_obs(params) @ hessian
    sums = steps.reshape(n_blocks, -1, len(params)).sum(axis=1)
    sandwich = larger(hessian, steps.T @ steps)
    return hessian, sandwich, larger(sandwich, n_blocks * np.atleast_2d(np.cov(sums.T)))


def note(results):
    return " ".join(str(results.summary()).split("Notes:")[1].split())


@pytest.mark.parametrize("kind", [ns.NIGModel, ns.NormalModel, ns.MultivariateNIGModel])
def test_clustered_returns_get_blocks(prices, kind):
    returns = 100 * ns.returns(prices)[-4000:]
    model = kind(returns if kind is ns.MultivariateNIGModel else returns.sp500)
    results = model.fit()
    hessian, sandwich, blocks = by_hand(model, results.params)
    assert (results.cov_type, results.use_t, results.df_resid_inference) == ("blocks", True, 7)
    assert "volatility clustering" in note(results)
    for name, covariance in [("nonrobust", hessian), ("sandwich", sandwich), ("blocks", blocks)]:
        assert_allclose(model.fit(cov_type=name).bse ** 2, covariance.diagonal(), rtol=1e-4)
    assert_allclose(results.cov_params(), blocks, rtol=1e-3)


def test_the_number_of_blocks_and_rows_on_their_borders(returns):
    model = ns.NIGModel(100 * returns[-1000:])
    results = model.fit(cov_type="blocks", cov_kwds={"n_blocks": 20})
    assert_allclose(results.cov_params(), by_hand(model, results.params, 20)[2], rtol=1e-6)
    assert results.df_resid_inference == 19

    waits = abs(returns.to_numpy()[-1003:])
    run_means = waits.repeat(8).reshape(8, -1).mean(axis=1)
    assert_allclose(ns.ExponentialModel(waits).fit().bse, stats.sem(run_means))


def test_independent_data_keep_the_hessians_errors(rng):
    design = sm.add_constant(rng.normal(size=600))
    joint = ns.multivariate_nig(cov=0.5 + np.eye(2), zeta=1.5, rho=-0.1)
    builders = [
        lambda: ns.NIGModel(ERRORS.rvs(60, rng)),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng)),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng), design),
        lambda: ns.NIGModel(ERRORS.rvs(600, rng), exog_scale=design),
        lambda: ns.NormalModel(rng.normal(size=600), design),
        lambda: ns.ExponentialModel(rng.exponential(size=100)),
        lambda: ns.MultivariateNIGModel(joint.rvs(600, rng)),
    ]
    for build in builders:
        models = [build() for _ in range(30)]
        kept = [model for model in models if model.fit().cov_type == "nonrobust"]
        assert len(kept) >= 27
        assert_array_equal(kept[0].fit().bse, kept[0].fit(cov_type="nonrobust").bse)
        assert "no sign" in note(kept[0].fit())


def test_smoothed_returns_get_blocks(rng):
    smoothed = signal.lfilter([1], [1, -0.3], rng.normal(size=240))
    results = ns.NormalModel(smoothed).fit()
    assert results.cov_type == "blocks"
    assert "autocorrelation" in note(results)


def test_one_wild_value_does_not_hide_clustering(returns):
    assert ns.NormalModel(returns.mask(np.arange(5030) == 99, 1e6)).fit().cov_type == "blocks"


def test_a_spread_that_the_model_lacks_gets_the_sandwich(rng):
    market = ERRORS.rvs(2000, rng)
    stock = market + np.sqrt(0.5 + 0.5 * market**2) * rng.standard_t(5, 2000)
    bursts = rng.gamma(0.3, size=160)
    for model in (ns.NIGModel(stock, sm.add_constant(market)), ns.ExponentialModel(bursts)):
        results = model.fit()
        assert results.cov_type == "sandwich"
        assert_allclose(results.cov_params(), by_hand(model, results.params)[1], rtol=1e-6)


def test_an_events_dummy_is_as_uncertain_as_one_error(rng):
    design = np.column_stack([np.ones(1000), np.arange(1000) == 7])
    results = ns.NIGModel(ERRORS.rvs(1000, rng), design).fit()
    assert results.cov_type == "leverage"
    assert "rests on a few rows" in note(results)
    assert_allclose(1.96 * results.bse[1], np.quantile(abs(results.resid), 0.95), rtol=0.01)
    plain = results.model.fit(cov_type="nonrobust")
    held = results.model.fit_constrained({"x1": 0})
    ratios = [fit.compare_lr_test(held).statistic for fit in (plain, results)]
    assert_allclose(ratios[0] / ratios[1], 2, rtol=0.02)


@pytest.mark.parametrize("rows", [slice(500, 1000), slice(300, 400)], ids=["half", "a tenth"])
def test_a_change_of_scale_keeps_its_size_under_clustering(rng, rows):
    design = np.column_stack([np.ones(1000), np.zeros(1000)])
    design[rows, 1] = 1
    pvalues = []
    for _ in range(60):
        model = ns.NIGModel(clustered(1000, rng), exog_scale=design)
        full, held = model.fit(), model.fit_constrained({"scale_x1": 0})
        naive = model.fit(cov_type="nonrobust")
        tests = full.t_test("scale_x1 = 0"), full.compare_lr_test(held), held.score_test()
        pvalues.append([test.pvalue for test in tests] + [naive.pvalues[2]])
    *sizes, naive_size = np.mean(np.array(pvalues) < 0.05, axis=0)
    assert max(sizes) < 0.16
    assert naive_size > 0.4

    model = ns.NIGModel(clustered(1000, rng) * (1 + 7 * design[:, 1]), exog_scale=design)
    assert model.fit().pvalues[2] < 0.05
    assert model.fit_constrained({"scale_x1": 0}).score_test().pvalue < 0.05


@pytest.mark.parametrize("options", [{}, {"cov_type": "HAC"}], ids=str)
@pytest.mark.parametrize("held", [{"beta": 0}, {"delta": 0.006}, {"market": 1.05}], ids=str)
def test_the_likelihood_ratio_is_scaled_as_the_errors_are(capm, options, held):
    model = ns.NIGModel.from_formula("asset ~ market", capm)
    full, restricted = model.fit(**options), model.fit_constrained(held)
    (name,) = held
    effect = (full.bse[name] / model.fit(cov_type="nonrobust").bse[name]) ** 2
    statistic = 2 * (full.llf - restricted.llf) / effect
    law = stats.f(1, 7) if full.use_t else stats.chi2(1)
    assert_allclose(full.compare_lr_test(restricted), [statistic, law.sf(statistic), 1])
    ends = full.conf_int(method="profile").loc[name]
    at_ends = [full.compare_lr_test(model.fit_constrained({name: end})).pvalue for end in ends]
    assert_allclose(at_ends, 0.05, rtol=1e-4)


def test_a_smaller_model_is_tested_as_the_same_restrictions_are(table):
    def fit(formula, **more):
        return ns.NIGModel.from_formula(formula, table, **more).fit()

    full = fit("y ~ x + z", scale="~ g")
    for smaller, held in [
        (fit("y ~ I(x - z)", scale="~ g"), "x + z = 0"),
        (fit("y ~ x"), "z = 0, scale_g = 0"),
    ]:
        expected = full.compare_lr_test(full.model.fit_constrained(held))
        assert_allclose(full.compare_lr_test(smaller), expected, rtol=1e-5)
    full.remove_data()
    assert_allclose(full.compare_lr_test(smaller), expected, rtol=1e-5)


def test_a_joint_test_has_more_freedom_where_blocks_add_little(returns):
    frame = pd.DataFrame({"r": returns, "day": returns.index.day_of_week})
    weekdays = ns.NIGModel.from_formula("r ~ C(day)", frame).fit()
    rows = np.eye(8)[1:5]
    covariances = [
        fit.cov_params(rows) for fit in (weekdays.model.fit(cov_type="nonrobust"), weekdays)
    ]
    rough_share = 1 - linalg.eigvalsh(*covariances).mean()
    test = weekdays.wald_test(rows)
    assert 7 < test.df_denom == min(round(7 / rough_share**2), 28)
    gaps = rows @ weekdays.params
    assert_allclose(test.statistic, gaps @ np.linalg.solve(covariances[1], gaps) / 4)


def test_a_joint_test_is_hotellings_where_blocks_add_much(returns):
    results = ns.NIGModel(returns).fit()
    rows, values = np.eye(4)[[0, 3]], np.array([70, 0.01])
    gaps = rows @ results.params - values
    t_squared = gaps @ np.linalg.solve(results.cov_params(rows), gaps)
    test = results.wald_test((rows, values))
    freedom = test.df_denom + 1
    assert 7 <= freedom <= 9
    expected = stats.f.sf(t_squared * (freedom - 1) / (2 * freedom), 2, freedom - 1)
    assert_allclose(test.pvalue, expected)


def test_the_symmetry_of_many_columns_allows_for_dependence(rng):
    lean = signal.lfilter([0.02], [1, -0.99], rng.normal(size=(1600, 8)), axis=0)
    mixing = rng.wald(1, 1, (1600, 1))
    noise = np.sqrt(mixing) * rng.normal(size=(1600, 8))
    for values, widened in ((noise, False), (noise + lean * (mixing - 1) + 2 * lean, True)):
        model = ns.MultivariateNIGModel(values)
        full, symmetric = model.fit(cov_type="jackknife"), model.fit(symmetric=True)
        test = full.compare_lr_test(symmetric)
        assert (2 * (full.llf - symmetric.llf) / test.statistic > 1.5) == widened
        full.remove_data()
        assert full.compare_lr_test(symmetric) == test


@pytest.mark.parametrize("symmetric", [False, True])
def test_the_joint_errors_are_those_of_the_numerical_hessian(rng, symmetric):
    units = np.arange(1, 9)
    law = ns.multivariate_nig(cov=(0.5 + np.eye(8)) * units * units[:, None], zeta=1, rho=-0.3)
    model = ns.MultivariateNIGModel(law.rvs(400, rng))
    results = model.fit(symmetric=symmetric)
    assert results.cov_type == "nonrobust"
    free = ~np.isnan(results.bse)
    expected = np.linalg.inv(-model.hessian(results.params)[free][:, free])
    errors = np.sqrt(expected.diagonal())
    gaps = results.cov_params()[free][:, free] - expected
    assert abs(gaps / errors / errors[:, None]).max() < 1e-5


def test_which_errors_many_columns_get(rng):
    values = ns.multivariate_nig(cov=0.5 + np.eye(20), zeta=1.5, rho=-0.1).rvs(600, rng)
    one_smoothed = values.copy()
    one_smoothed[:, 7] = signal.lfilter([1], [1, -0.3], values[:, 7])
    for rows, kind, why in [
        (values, "nonrobust", "no sign"),
        (values[values[:, 3].argsort()], "nonrobust", "no sign"),
        (values[:400], "jackknife", "so few rows"),
        (values * np.repeat([1, 2, 1], 200)[:, None], "jackknife", "volatility clustering"),
        (one_smoothed, "jackknife", "autocorrelation"),
        (rng.standard_t(7, (600, 20)), "sandwich", "spread"),
    ]:
        results = ns.MultivariateNIGModel(rows).fit()
        assert results.cov_type == kind
        assert why in results.cov_kwds["description"]
    assert ns.MultivariateNIGModel(values).fit(cov_type="blocks").cov_type == "blocks"


def test_forty_columns_have_the_hessians_errors(rng):
    values = ns.multivariate_nig(cov=0.5 + np.eye(40), zeta=1.5).rvs(900, rng)
    results = ns.MultivariateNIGModel(values).fit(cov_type="nonrobust")
    # The fitted mean is the sample's, whose error is known.
    assert_allclose(results.bse[:40], np.sqrt(results.dist.cov.diagonal() / 900), rtol=1e-4)


@pytest.mark.parametrize("scale", [0.005, 0.02])
def test_a_score_test_takes_the_rows_to_scatter_as_much_as_the_null_says(returns, scale):
    waits = abs(returns.to_numpy()[:4000])
    scores = waits / scale - 1  # their variance is 1 under the null
    design_effect = stats.sem(scores.reshape(8, -1).mean(axis=1)) ** 2 / (scores.var() / 4000)
    expected = 4000 * scores.mean() ** 2 / (design_effect * max(scores.var(), 1))
    held = ns.ExponentialModel(waits).fit_constrained({"scale": scale})
    assert_allclose(held.score_test(), [expected, stats.f.sf(expected, 1, 7), 1])


def test_the_score_test_uses_the_expected_information(rng):
    model = ns.NIGModel(ERRORS.rvs(300, rng))
    held = model.fit_constrained("beta = 0", cov_type="nonrobust")

    def outer(x):
        score = ns.NIGModel([x]).score_obs(held.params)[0]
        return np.outer(score, score) * held.dist.pdf(x)

    information = 300 * integrate.quad_vec(outer, -40, 40, epsrel=1e-7)[0]
    slope = model.score(held.params)
    expected = slope @ np.linalg.solve(information, slope)
    assert_allclose(held.score_test().statistic, expected, rtol=1e-4)
    in_moments = ns.NIGModel(model.endog, exog_scale=np.ones(300))
    same = in_moments.fit_constrained("skew_const = 0", cov_type="nonrobust")
    assert_allclose(same.score_test().statistic, expected, rtol=1e-4)

    waits = ns.ExponentialModel([1, 4, 10], convention="rate").fit_constrained("rate = 0.5")
    assert_allclose(waits.score_test().statistic, 3 * (5 * 0.5 - 1) ** 2)


@pytest.mark.parametrize("size", [10, 300])
def test_the_normal_model_is_exact(rng, size):
    frame = pd.DataFrame(rng.normal(size=(size, 3)), columns=["y", "x", "z"])
    plain = ns.NormalModel(frame.y).fit()
    assert_allclose(plain.conf_int().loc["mu"], stats.ttest_1samp(frame.y, 0).confidence_interval())
    assert_allclose(plain.pvalues["mu"], stats.ttest_1samp(frame.y, 0).pvalue)
    squares = size * plain.params["sigma"] ** 2
    chi_squares = stats.chi2.ppf([0.975, 0.025], size - 1)
    assert_allclose(plain.conf_int().loc["sigma"], np.sqrt(squares / chi_squares))

    ours, ols = (
        ns.NormalModel.from_formula("y ~ x + z", frame).fit(),
        smf.ols("y ~ x + z", frame).fit(),
    )
    assert_allclose(ours.conf_int()[:3], ols.conf_int())
    assert_allclose(ours.pvalues[:3], ols.pvalues)
    assert_allclose(ours.t_test("x + z = 1").conf_int(), ols.t_test("x + z = 1").conf_int())
    assert_allclose(ours.f_test("x = 0, z = 0").pvalue, ols.f_pvalue)
    intervals = [fit.get_prediction().summary_frame().iloc[:, 2:] for fit in (ours, ols)]
    assert_allclose(*intervals)


def test_positive_parameters_have_intervals_that_lean_upwards(returns, rng):
    results = ns.NIGModel(returns).fit()
    reach = stats.t.ppf(0.975, 7) * results.bse / results.params
    relative = results.conf_int().div(results.params, axis=0)
    sides = np.array([-1, 1])
    assert_allclose(relative.loc["delta"], np.exp(sides * reach["delta"]))
    assert_allclose(relative.loc["alpha"], (1 + sides * reach["alpha"] / 2) ** 2)
    # An estimate near zero gets no endless interval.
    near_normal = (
        ns.NIGModel(y, exog_scale=np.ones(300)).fit() for y in rng.normal(size=(40, 300))
    )
    inside = min((fit for fit in near_normal if not fit.boundary), key=lambda fit: fit.params[-1])
    assert inside.params[-1] < inside.bse[-1] / 3
    assert inside.conf_int()[-1, 1] < 13 * inside.bse[-1]


@pytest.mark.parametrize(
    "relabel",
    [
        lambda dates: dates,
        lambda dates: dates.to_period("D"),
        lambda dates: dates.strftime("%Y-%m-%d"),
        lambda dates: pd.Index(dates.date),
        lambda dates: dates.strftime("%Y%m%d").astype(int),
        lambda dates: pd.MultiIndex.from_product([["index"], dates]),
    ],
    ids=["stamps", "periods", "text", "dates", "numbers", "pairs"],
)
def test_dates_give_the_order_whatever_the_rows_do(capm, relabel):
    def said(frame):
        model = ns.NIGModel(frame.asset, sm.add_constant(frame.market))
        plain = ns.NIGModel(frame.asset).fit()
        return np.hstack(
            [
                model.fit().bse,
                model.fit(cov_type="HAC").bse,
                plain.risk(0.99).iloc[0],
                ns.fit_columns(frame)["alpha_se"],
                ns.MultivariateNIGModel(frame).fit(cov_type="jackknife").bse,
            ]
        )

    frame = capm.set_axis(relabel(capm.index))[-500:]
    expected = said(capm[-500:].reset_index(drop=True))
    for other in (frame[::-1], frame.sample(frac=1, random_state=0), frame.sort_values("asset")):
        assert_allclose(said(other), expected, rtol=1e-4)


def test_rows_without_an_order_are_not_called_clustered(rng):
    values = np.sort(ERRORS.rvs(500, rng))
    for model in (ns.NIGModel(values), ns.NIGModel(values[::5], freq_weights=np.full(100, 5))):
        assert model.fit().cov_type == "nonrobust"
        with pytest.raises(ValueError, match="no order in time"):
            model.fit(cov_type="blocks")
    assert ns.fit_columns(values[:, None])["cov_type"].item() == "nonrobust"


def test_two_way_clusters_as_in_statsmodels(table):
    table["month"] = table.index // 20
    for groups in (table[["g", "month"]], table[["g", "month"]].to_numpy()):
        for corrected in (True, False):
            options = {"groups": groups, "use_correction": corrected}
            ours, ols = (
                model.from_formula("y ~ x", table).fit(cov_type="cluster", cov_kwds=dict(options))
                for model in (ns.NormalModel, sm.OLS)
            )
            sigma_counts = np.sqrt(598 / 597) if corrected else 1
            assert_allclose(ours.bse[:2], sigma_counts * ols.bse)
            assert ours.df_resid_inference == ols.df_resid_inference == 11


@pytest.mark.parametrize("cov_type", [None, "nonrobust", "blocks"])
def test_rolling_and_panel_errors_are_those_of_single_fits(returns, cov_type):
    data = returns[:3000].mask(np.arange(3000) % 97 == 0)
    rolling = ns.RollingNIG(data, 400, step=200).fit(cov_type=cov_type)
    assert "_errors" not in vars(rolling)
    days = rolling.bse.dropna().index
    windows = {day: data[:day][-400:] for day in days}
    panel = ns.fit_columns(pd.DataFrame(windows), cov_type=cov_type)
    for day, window in windows.items():
        alone = ns.NIGModel(window.dropna()).fit(cov_type=cov_type)
        assert rolling.cov_type[day] == panel.cov_type[day] == alone.cov_type
        assert_allclose(rolling.bse.loc[day], alone.bse, rtol=1e-5)
        assert_allclose(panel.filter(like="_se").loc[day], alone.bse, rtol=1e-5)
        assert_allclose(rolling.conf_int().loc[day], np.ravel(alone.conf_int()), rtol=1e-4)


def test_a_column_with_the_wrong_spread_gets_the_sandwich(rng):
    values = rng.normal(size=(5000, 3)) * np.where(rng.random((5000, 3)) < 0.005, 30, 1)
    fits = [ns.NIGModel(column).fit() for column in values.T]
    panel = ns.fit_columns(values)
    assert panel.cov_type.tolist() == [fit.cov_type for fit in fits]
    assert "sandwich" in set(panel.cov_type)
    assert_allclose(panel.filter(like="_se"), [fit.bse for fit in fits], rtol=1e-4)


def test_risk_leaves_out_what_the_errors_take_as_independent(returns, rng):
    index = ns.NormalModel(returns).fit()
    assert index.risk().equals(index.risk(n_blocks=8))

    z = stats.norm.ppf(0.99)
    row = ns.NormalModel(rng.normal(size=4000)).fit().risk(0.99).iloc[0]
    assert_allclose(row.var_upper - row.var_lower, 2 * 2.02 * np.sqrt((1 + z * z / 2) / 4000), 0.25)

    data, groups = returns.to_numpy()[:800], np.arange(800) // 100
    by_runs = ns.NormalModel(data).fit().risk()
    shuffle = rng.permutation(800)
    options = {"cov_type": "cluster", "cov_kwds": {"groups": groups[shuffle]}}
    assert_allclose(ns.NormalModel(data[shuffle]).fit(**options).risk(), by_runs)


def test_the_bootstrap_follows_the_errors(returns):
    results = ns.NormalModel(returns).fit()
    by_blocks = results.bootstrap(200, rng=0)[1]
    assert_array_equal(by_blocks, results.bootstrap(200, rng=0, block_size=5030 // 8)[1])
    assert_allclose(by_blocks[1], results.bse["sigma"], rtol=0.4)


def test_the_tests_of_fit_say_that_they_cannot_allow_for_clustering(returns):
    with pytest.warns(InvalidTestWarning, match="clustering"):
        ns.NIGModel(returns[-1000:]).fit(cov_type="nonrobust").goodness_of_fit(9, 0)


def test_on_the_edge_the_moments_get_the_errors(edge_sample):
    values = edge_sample.to_numpy()[:248]
    results = ns.NIGModel(values).fit(cov_type="blocks")
    assert results.boundary
    assert results.df_resid_inference == 7
    plain = results.model.fit(cov_type="nonrobust").moments.std_err
    run_means = values.reshape(8, -1).mean(axis=1)
    assert results.moments.std_err["mean"] >= max(stats.sem(run_means), plain["mean"])
    assert results.moments.std_err["std"] > 1.01 * plain["std"]


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_regressions_errors_and_score_test_in_any_units(capm, unit):
    def said(scale):
        model = ns.NIGModel(scale * capm.asset, sm.add_constant(capm.market))
        held = model.fit_constrained({"market": 1.1 * scale})
        return [*model.fit().bse[:2] / scale, held.score_test().statistic]

    assert_allclose(said(unit), said(1), rtol=1e-6)


def test_many_waits_of_zero_are_not_called_clustered(rng):
    waits = rng.exponential(size=(20, 200)) * (rng.random((20, 200)) < 0.4)
    assert sum(ns.ExponentialModel(row).fit().cov_type == "sandwich" for row in waits) >= 18


def test_a_kappa_on_the_edge_gets_its_profile_interval(edge_sample):
    results = ns.NIGModel(edge_sample, exog_scale=np.ones(250)).fit(cov_type="nonrobust")
    assert results.params["kappa"] == 0
    lower, upper = results.conf_int().loc["kappa"]
    at_upper = results.model.fit_constrained({"kappa": upper})
    assert lower == 0
    assert_allclose(2 * (results.llf - at_upper.llf), stats.chi2.ppf(0.95, 1), rtol=1e-4)
    results.remove_data()
    assert results.conf_int().loc["kappa", 1] == upper


def test_a_profile_interval_under_a_large_design_effect(prices):
    returns = ns.returns(prices)
    recent = np.log(returns.sp500.abs().ewm(alpha=0.06).mean().shift().bfill()).rename("recent")
    model = ns.NIGModel(
        returns.nasdaq, sm.add_constant(returns.sp500), exog_scale=sm.add_constant(recent)
    )
    results = model.fit()
    assert results.bse["scale_const"] > 10 * model.fit(cov_type="nonrobust").bse["scale_const"]
    ends = results.conf_int(method="profile").loc["scale_const"]
    held = [model.fit_constrained({"scale_const": end}) for end in ends]
    assert_allclose([results.compare_lr_test(fit).pvalue for fit in held], 0.05, rtol=1e-4)
