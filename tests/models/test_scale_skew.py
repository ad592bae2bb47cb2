"""Regression for the scale and the skew."""

import io

import numpy as np
import pytest
import statsmodels.api as sm
from helpers.fits import quiet_edge, seeds
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.tools import numdiff

import nigstats as ns

pytestmark = quiet_edge
VIX = "~ np.log(vix)"


def laws(params, *designs):
    """Return scipy's own law for each row, by the textbook's conversions."""
    *parts, kappa = np.split(np.asarray(params), np.cumsum([d.shape[1] for d in designs]))
    mean, log_std, skew = (design @ part for design, part in zip(designs, parts, strict=True))
    zeta = 1 / (kappa + skew**2 / 9)
    rho = skew * np.sqrt(zeta) / 3
    delta = np.exp(log_std) * np.sqrt(zeta * (1 - rho**2))
    a = zeta / np.sqrt(1 - rho**2)
    return stats.norminvgauss(a, rho * a, mean - delta * rho * a / zeta, delta)


def simulated(seed, size=400):
    rng = np.random.default_rng(seed)
    designs = [sm.add_constant(rng.normal(size=size)) for _ in range(3)]
    return laws([0.1, 0.5, -0.2, 0.4, -0.4, 0.3, 0.8], *designs).rvs(random_state=rng), designs


def model_of(y, designs, **options):
    return ns.NIGModel(y, designs[0], exog_scale=designs[1], exog_skew=designs[2], **options)


@pytest.fixture(scope="module")
def scaled(fear):
    return ns.NIGModel.from_formula("r ~ 1", fear, scale=VIX).fit()


def test_recorded_estimates(fear, scaled):
    # From Nelder and Mead's search on scipy's density, with errors from a numerical Hessian.
    names = ["Intercept", "scale_Intercept", "scale_np.log(vix)", "skew_Intercept", "kappa"]
    assert list(scaled.params.index) == names
    assert_allclose(
        scaled.params, [0.0177073, -5.1602319, 1.7889809, -0.5676819, 0.3078331], atol=1e-6
    )
    assert_allclose(scaled.bse, [0.016112, 0.25133, 0.093824, 0.107785, 0.115651], rtol=1e-4)
    both = ns.NIGModel.from_formula("r ~ 1", fear, scale=VIX, skew=VIX).fit()
    assert_allclose(
        both.params, [0.0232137, -5.4264084, 1.8888245, 2.2604106, -1.0714843, 0.2863504], atol=3e-6
    )
    assert_allclose(
        [scaled.llnull, scaled.llf, both.llf], [-1428.810127, -1253.435021, -1250.670767], rtol=1e-9
    )
    assert_allclose(both.compare_lr_test(scaled), [5.528508, 0.018709, 1], rtol=1e-5)
    assert_allclose([both.aic, both.df_model, both.df_resid], [12 - 2 * both.llf, 2, 1250])
    assert scaled.compare_lr_test(ns.NIGModel(fear.r).fit()).df == 1


@given(seeds)
def test_the_likelihood_is_scipys_and_its_derivatives_match_differences(seed):
    y, designs = simulated(seed, 40)
    rng = np.random.default_rng(seed)
    weights, params = rng.integers(1, 4, size=40), rng.uniform(0.1, 0.5, 7)
    model = model_of(y, designs, freq_weights=weights)
    assert_allclose(model.loglikeobs(params), weights * laws(params, *designs).logpdf(y))
    for exact, function in ((model.score_obs, model.loglikeobs), (model.hessian, model.score)):
        assert_allclose(
            exact(params), numdiff.approx_fprime(params, function, centered=True), 1e-5, 1e-6
        )


@given(seeds, st.floats(-50, 50), st.sampled_from([-1, 1]), st.floats(-8, 8))
def test_equivariance(seed, exponent, sign, power):
    y, designs = simulated(seed)
    unit, change = sign * 10**exponent, np.array([[1, 3 * 10**power], [0, -(10**power)]])
    first = model_of(y, designs).fit(cov_type="nonrobust")
    second = model_of(unit * (y + 7), [design @ change for design in designs]).fit(
        cov_type="nonrobust"
    )
    assert_allclose(second.llf + 400 * np.log(abs(unit)), first.llf, atol=1e-5)
    assert_allclose(sign * second.resid_quantile, first.resid_quantile, atol=1e-3)
    assert_allclose(
        second.tvalues[[1, 3, 5]] * [-sign, -1, -sign], first.tvalues[[1, 3, 5]], atol=1e-3
    )
    assert abs(first.model.score(first.params) * first.bse)[:6].max() < 1e-3


@given(seeds, st.integers(30, 300))
def test_constants_alone_give_the_plain_model(seed, size):
    y, (design, *_) = simulated(seed, size)
    for exog in (None, design):
        plain, same = (
            ns.NIGModel(y, exog).fit(),
            ns.NIGModel(y, exog, exog_scale=np.ones(size)).fit(),
        )
        assert_allclose([same.llf, same.aic], [plain.llf, plain.aic], atol=1e-4)
        assert_allclose(same.dist.ppf([0.01, 0.9]), plain.dist.ppf([0.01, 0.9]), atol=2e-3)
        assert same.boundary == plain.boundary


def test_moments_and_their_errors_are_the_plain_models(returns):
    fitted = ns.NIGModel(returns).fit()
    assert_allclose(
        ns.NIGModel(returns, exog_skew=np.ones(5030)).fit().moments, fitted.moments, rtol=1e-5
    )


def test_a_scale_regression_removes_the_bias_of_the_slope(rng):
    design = sm.add_constant(rng.normal(size=3000))
    y = laws([0, 0, 0, 0.6, -1.5, 0.3], design, design, design[:, :1]).rvs(random_state=rng)
    assert abs(ns.NIGModel(y, design).fit().tvalues[1]) > 5
    assert abs(ns.NIGModel(y, design, exog_scale=design).fit().tvalues[1]) < 2.5


def test_the_edge(rng):
    design = sm.add_constant(rng.normal(size=600))
    y = rng.beta(2, 3, 600) * np.exp(design @ [0, 0.1])
    with pytest.warns(ns.BoundaryWarning, match="kappa is 0"):
        results = ns.NIGModel(y, design, exog_scale=design).fit()
    assert (results.params[-1], results.boundary) == (0, "inverse_gaussian")
    assert np.isnan(results.bse).tolist() == [False] * 5 + [True]
    assert_allclose(results.get_distribution().logpdf(y).sum(), results.llf, atol=1e-5)
    assert_allclose(results.model.fit_constrained("kappa = 0").bse, results.bse, rtol=1e-4)
    lower, upper = results.conf_int(method="profile")[-1]
    assert lower == 0
    assert_allclose(
        2 * (results.llf - results.model.fit_constrained({"kappa": upper}).llf), 3.8415, rtol=1e-3
    )


@pytest.mark.parametrize(
    "held",
    [
        "kappa = 0.5",
        "scale_const = 0",
        "skew_x1 = 0.2, x1 = 1",
        "scale_const + scale_x1 = 0.3",
        "skew_const = 0, skew_x1 = 0",
    ],
)
@pytest.mark.parametrize("cov_type", ["nonrobust", "HC0"])
def test_restrictions(held, cov_type):
    model = model_of(*simulated(0))
    results = model.fit_constrained(held, cov_type=cov_type)
    matrix, values = results.mle_settings["constraints"]
    assert_allclose(matrix @ results.params, values, atol=1e-12)
    assert_allclose(model.loglike(results.params), results.llf)
    free = np.linalg.svd(matrix)[2][len(matrix) :].T
    scores, bread = (
        model.score_obs(results.params) @ free,
        np.linalg.inv(-free.T @ model.hessian(results.params) @ free),
    )
    assert abs(scores.sum(axis=0)).max() < 1e-3
    inner = bread if cov_type == "nonrobust" else bread @ scores.T @ scores @ bread
    assert_allclose(results.cov_params(), free @ inner @ free.T, atol=1e-7)


@pytest.mark.parametrize("cov_type", ["small-sample", "HC1", "HAC", "cluster"])
def test_weights_and_missing_rows(rng, cov_type):
    (y, designs), weights = simulated(1), rng.integers(3, size=400)
    designs[1][5, 1] = designs[2][9, 1] = np.nan
    rows = np.delete(np.arange(400), [5, 9])
    rows = rows.repeat(weights[rows])

    def fit(rows, **options):
        groups = {"groups": rows // 10} if cov_type == "cluster" else None
        return model_of(y[rows], [d[rows] for d in designs], **options).fit(
            cov_type=cov_type, cov_kwds=groups
        )

    weighted, repeated = fit(np.arange(400), freq_weights=weights, missing="drop"), fit(rows)
    assert_allclose([*weighted.params, *weighted.bse], [*repeated.params, *repeated.bse], rtol=2e-4)


def test_each_rows_law_risk_and_prediction(fear, scaled):
    new, ones = fear.tail(3), np.ones((3, 1))
    design = sm.add_constant(np.log(new.vix.to_numpy()))
    truth = laws(scaled.params, ones, design, ones)
    assert_allclose(scaled.get_distribution(new).pdf(new.r), truth.pdf(new.r))
    assert_allclose(scaled.resid_quantile[-3:], stats.norm.ppf(truth.cdf(new.r)), rtol=1e-6)
    assert_allclose(scaled.resid_pearson[-3:], (new.r - truth.mean()) / truth.std())
    assert_allclose(
        scaled.get_prediction(new).conf_int(obs=True).T, truth.interval(0.95), rtol=1e-3
    )
    risk = scaled.risk(0.99, [1, 4], exog=new)
    assert risk.index.names == ["Date", "level", "horizon"]
    assert_allclose(risk["var"][::2], -truth.ppf(0.01), rtol=1e-6)
    assert_allclose(
        risk["es"][1::2], scaled.get_distribution(new).horizon(4).expected_shortfall(0.99)
    )
    assert ((risk.var_lower < risk["var"]) & (risk["var"] < risk.var_upper)).all()

    from_arrays = ns.NIGModel(
        fear.r.to_numpy(), exog_scale=sm.add_constant(np.log(fear.vix.to_numpy()))
    ).fit()
    assert_allclose(from_arrays.risk(0.99, [1, 4], exog_scale=design), risk)
    with pytest.raises(ValueError, match="exog_scale"):
        from_arrays.get_distribution(ones)


def test_refits_and_plots(scaled):
    tests = scaled.goodness_of_fit(19, 0)
    assert_allclose(
        tests.statistic["kolmogorov_smirnov"], stats.kstest(scaled.resid_quantile, "norm").statistic
    )
    assert_allclose(scaled.bootstrap(200, rng=0)[1], scaled.bsejhj, rtol=0.2)
    assert_allclose(scaled.plot_qq().axes[0].lines[1].get_ydata(), np.sort(scaled.resid_quantile))
    pvalues = [model_of(*simulated(seed)).fit().goodness_of_fit(19, 0).pvalue for seed in range(30)]
    assert_allclose(np.mean(pvalues, axis=0), 0.52, atol=0.15)


@pytest.mark.parametrize("remove_data", [False, True])
def test_saving(fear, remove_data):
    results, stream = (
        ns.NIGModel.from_formula("r ~ 1", fear, scale=VIX, skew="~ center(vix)").fit(),
        io.BytesIO(),
    )
    text, quantiles = str(results.summary()), results.get_distribution(fear[:2]).ppf(0.01)
    results.save(stream, remove_data)
    stream.seek(0)
    loaded = sm.load(stream)
    assert str(loaded.summary()) == text
    assert_allclose(loaded.get_distribution(fear[:2]).ppf(0.01), quantiles)


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (
            lambda t: ns.NIGModel(t.y, exog_scale=t[["const", "x"]].assign(twice=2 * t.x)),
            "exog_scale are collinear: 'twice'",
        ),
        (lambda t: ns.NIGModel(t.y, exog_skew=t.x[1:]), "exog_skew has 599 rows"),
        (lambda t: ns.NIGModel(t.y, exog_scale=t.x[::-1]), "exog_scale and endog have different"),
        (lambda t: ns.NIGModel(t.y, exog_scale=t.x.shift()), "exog_scale holds non-finite"),
        (
            lambda t: ns.NIGModel.from_formula(
                "y ~ x", t.assign(d=1.0 * (t.index < 2)), scale="~ z + d"
            ),
            "exog_scale, 'd' singles out only 2",
        ),
        (
            lambda t: ns.NIGModel.from_formula(
                "y ~ 1", t.assign(d=t.index.map(lambda i: i and i % 2 + 1)), scale="~ C(d)"
            ),
            "reference category",
        ),
        (
            lambda t: ns.NIGModel.from_formula("I(y * (g > 0)) ~ 1", t, scale="~ I(g > 0)").fit(),
            "exog_scale, .* can single out",
        ),
        (lambda t: ns.NIGModel(t.y, exog_scale=t.const).fit(method="em"), "default method"),
        (lambda t: ns.NIGModel(t.y, exog_scale=t.const).fit_constrained("kappa = -1"), "kappa"),
        (lambda t: ns.NormalModel(t.y, exog_skew=t.const), "unknown keywords"),
    ],
)
def test_errors_name_the_design(table, build, message):
    with pytest.raises((ValueError, TypeError), match=message):
        build(table)


def test_a_fit_whose_whole_mean_is_fixed_reaches_its_maximum(rng):
    design = np.column_stack([np.ones(2000), rng.standard_normal(2000)])
    model = ns.NIGModel(rng.standard_t(5, 2000) * np.exp(design @ [0, 0.5]), exog_scale=design)
    results = model.fit_constrained({"const": 0})
    assert_allclose(model.loglike(results.params), results.llf)
    assert_allclose(model.score(results.params)[1:], 0, atol=1e-3)
    assert abs(results.params[2] - 0.5) < 3 * results.bse[2]
