"""Normal and exponential fits that take a search, against R's survival package and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.censoring import binned, clipped, latent
from helpers.fits import PLAIN, notes
from numpy.testing import assert_allclose
from scipy import stats

import nigstats as ns

TABLE = latent()
DESIGN = TABLE[["const", "x"]]
STRATA = pd.DataFrame({"even": 1 - TABLE.g, "odd": TABLE.g})
# Tobin's (1958) spending on durable goods, as R's survival package has it.
TOBIN = {
    "durable": [0, 0.7, 0, 0, 0, 0, 0, 3.7, 0, 3, 10.4, 0, 0, 0, 1.5, 0, 0, 3.5, 6.1, 0],
    "age": [
        *(57.7, 50.9, 48.5, 41.7, 47.7, 59.8, 44.3, 45.1, 51.7, 50),
        *(46.8, 58, 58.9, 40, 34.1, 39.9, 33.4, 48.1, 46.6, 53.1),
    ],
    "quant": [
        *(236, 283, 207, 220, 238, 216, 284, 221, 275, 269),
        *(207, 249, 246, 277, 231, 219, 240, 266, 214, 251),
    ],
}


def tobin():
    table = pd.DataFrame(TOBIN)
    marks = np.where(table.durable == 0, -1, 0)
    return ns.NormalModel.from_formula("durable ~ age + quant", table, censored=marks)


def tobit(low, high, **options):
    values, marks = clipped(TABLE.normal, low, high)
    return ns.NormalModel(values, DESIGN, censored=marks, **options)


def waits(low, high, **options):
    values, marks = clipped(TABLE.wait, low, high)
    return ns.ExponentialModel(values, DESIGN, censored=marks, **options)


def in_bins(values):
    return stats.CensoredData.interval_censored(*binned(values))


# From survival 3.8.12: the coefficients and log scales, the log-likelihood, and the errors from
# naive.var and var. Each call is survreg(<the comment>, robust = TRUE), after
#   i <- 1:200; x <- qnorm((i * sqrt(2)) %% 1); u <- (i * sqrt(5)) %% 1; g <- i %% 2
#   normal <- 0.3 + 0.8 * x + exp(0.4 * g) * qnorm(u); wait <- -exp(0.2 + 0.5 * x) * log(u)
#   between <- function(low, high) Surv(low, high, type = "interval2")
#   lim <- function(v, a, b) between(ifelse(v < a, NA, pmin(v, b)), ifelse(v > b, NA, pmax(v, a)))
#   low <- function(v) ifelse(i %% 3 == 1, v, floor(2 * v) / 2)
#   high <- function(v) ifelse(i %% 3 == 1, v, low(v) + 0.5)
SURVREG = {
    # Surv(durable, durable > 0, type = "left") ~ age + quant, tobin, dist = "gaussian"
    "Tobin's data": (
        tobin,
        [15.144866, -0.12905928, -0.045541663, 1.7178509],
        -28.9401331997,
        [16.079453, 0.2185836, 0.058254116, 0.31032272],
        [16.611822, 0.15344709, 0.064224941, 0.239023],
    ),
    # lim(normal, -1.5, 2) ~ x, dist = "gaussian"
    "two limits": (
        lambda: tobit(-1.5, 2),
        [0.29992388, 0.81165592, 0.20227309],
        -295.563759781,
        [0.089031512, 0.093588844, 0.060597168],
        [0.089053826, 0.095830548, 0.06098217],
    ),
    # lim(normal, -Inf, 0.5) ~ x, dist = "gaussian"
    "an upper limit": (
        lambda: tobit(-np.inf, 0.5),
        [0.33868772, 0.88302334, 0.24782076],
        -237.897160465,
        [0.11270947, 0.11261494, 0.072494477],
        [0.109782, 0.11984789, 0.074379998],
    ),
    # lim(normal, -1.5, 2) ~ x + strata(g), dist = "gaussian"
    "strata": (
        lambda: tobit(-1.5, 2, exog_scale=STRATA),
        [0.31919325, 0.81617901, -0.042814486, 0.41214381],
        -288.433512646,
        [0.083054415, 0.087426211, 0.079796201, 0.091363333],
        [0.082938275, 0.089818717, 0.07241094, 0.090162389],
    ),
    # Surv(normal) ~ x + strata(g), dist = "gaussian"
    "strata, uncensored": (
        lambda: ns.NormalModel(TABLE.normal, DESIGN, exog_scale=STRATA),
        [0.31719221, 0.81106748, -0.021880886, 0.39822551],
        -321.422169199,
        [0.081980512, 0.082787136, 0.070802485, 0.070802485],
        [0.081395354, 0.081867171, 0.067639096, 0.065293568],
    ),
    # between(low(normal), high(normal)) ~ 1, dist = "gaussian"
    "intervals": (
        lambda: ns.NormalModel(in_bins(TABLE.normal)),
        [0.27745928, 0.39786566],
        -456.158809772,
        [0.10559056, 0.050303805],
        None,  # R's sandwich has the wrong sign in an interval's score by the log scale
    ),
    # lim(wait, 0, 2.5) ~ x, dist = "exponential"
    "running waits": (
        lambda: waits(0, 2.5),
        [0.20051126, 0.47944296],
        -191.794040058,
        [0.077563818, 0.078798073],
        [0.075754371, 0.078238274],
    ),
    # lim(wait, 0.2, 2.5) ~ x, dist = "exponential"
    "waits, two limits": (
        lambda: waits(0.2, 2.5),
        [0.20465426, 0.4779528],
        -239.305513095,
        [0.077583123, 0.078785236],
        [0.075266127, 0.077358027],
    ),
    # between(ifelse(low(wait) > 0, low(wait), NA), high(wait)) ~ 1, dist = "exponential"
    "waits, intervals": (
        lambda: ns.ExponentialModel(in_bins(TABLE.wait)),
        [0.31782012],
        -356.483890602,
        [0.070969793],
        [0.088803296],
    ),
}


def as_in_r(results):
    """Return the estimates and their errors, with the log of the scale in the scale's place."""
    params = np.array(results.params)
    errors = np.array(results.bse)
    if results.model.exog_names[-1] in ("sigma", "scale"):
        errors[-1] /= params[-1]
        params[-1] = np.log(params[-1])
    return params, errors


@pytest.mark.parametrize(("build", "params", "llf", "bse", "robust"), SURVREG.values(), ids=SURVREG)
def test_survreg_agrees(build, params, llf, bse, robust):
    results = build().fit(**PLAIN)
    assert_allclose(as_in_r(results), [params, bse], rtol=1e-6)
    assert_allclose(results.llf, llf, rtol=1e-10)
    if robust is not None:
        assert_allclose(as_in_r(results.get_robustcov_results("HC0")), [params, robust], rtol=1e-6)


def test_survreg_agrees_on_weights_and_the_null_model():
    # "two limits" and "waits, two limits", with weights = i %% 3 + 1 and without robust.
    normal = tobit(-1.5, 2, freq_weights=TABLE.w).fit(**PLAIN)
    expected = [[0.28669782, 0.82333754, 0.20766836], [0.063279964, 0.0665605, 0.04307546]]
    assert_allclose(as_in_r(normal), expected, rtol=1e-6)
    assert_allclose([normal.llnull, normal.llf], [-662.075792026, -592.114355835], rtol=1e-10)

    waiting = waits(0.2, 2.5, freq_weights=TABLE.w).fit(**PLAIN)
    assert_allclose(as_in_r(waiting), [[0.2190157, 0.46383091], [0.054772384, 0.054908036]], 1e-6)
    assert_allclose([waiting.llnull, waiting.llf], [-518.15996829, -482.243077434], rtol=1e-10)


def test_survreg_agrees_on_clusters():
    # "two limits", with cluster = i %% 20.
    options = {"groups": np.arange(200) % 20, "use_correction": False}
    _, errors = as_in_r(tobit(-1.5, 2).fit(cov_type="cluster", cov_kwds=options))
    assert_allclose(errors, [0.0423825, 0.16239204, 0.065621641], rtol=1e-6)


@pytest.mark.parametrize(("convention", "sign"), [("scale", 1), ("rate", -1)])
def test_an_exponential_regression_is_a_gamma_glm_with_a_scale_of_one(convention, sign):
    family = sm.families.Gamma(sm.families.links.Log())
    glm = sm.GLM(TABLE.wait, DESIGN, family).fit(method="newton", scale=1.0, tol=1e-12)
    results = ns.ExponentialModel(TABLE.wait, DESIGN, convention=convention).fit(**PLAIN)
    assert_allclose(sign * results.params, glm.params, rtol=1e-7)
    assert_allclose(results.bse, glm.bse, rtol=1e-6)
    assert_allclose(results.llf, glm.llf, rtol=1e-12)
    assert_allclose(results.fittedvalues, glm.fittedvalues, rtol=1e-7)
    assert_allclose(results.resid_pearson, glm.resid_pearson, atol=1e-6)
    assert results.df_model == glm.df_model

    ours = results.get_prediction(DESIGN[:5]).summary_frame()
    theirs = glm.get_prediction(DESIGN[:5]).summary_frame()
    assert_allclose(ours[["mean", "mean_se"]], theirs[["mean", "mean_se"]], rtol=1e-6)
    ends = ["mean_ci_lower", "mean_ci_upper"]
    assert_allclose(ours[ends], theirs[ends], rtol=0.02)
    assert_allclose(results.get_distribution(DESIGN[:5]).mean(), theirs["mean"], rtol=1e-7)
    assert f"add up to the log of the {convention}" in notes(results)


@pytest.mark.parametrize(("convention", "power"), [("scale", 1), ("rate", -1)])
def test_running_waits_count_as_time_but_not_as_events(convention, power):
    running = [False, False, True, False, True]
    model = ns.ExponentialModel([1, 4, 10, 2, 7], censored=running, convention=convention)
    results = model.fit(**PLAIN)
    assert_allclose(results.params, (24 / 3) ** power)
    assert_allclose(results.bse, results.params / np.sqrt(3))
    assert_allclose(results.llf, -3 * (1 + np.log(8)))
    assert_allclose(results.dist.mean(), 8)


def test_a_normal_law_for_each_group_has_the_groups_own_moments():
    results = ns.NormalModel.from_formula("normal ~ 0 + C(g)", TABLE, scale="~ 0 + C(g)").fit()
    groups = TABLE.groupby("g").normal
    assert_allclose(results.params, [*groups.mean(), *np.log(groups.std(ddof=0))], rtol=1e-7)
    assert_allclose(results.dist.std(), groups.transform("std", ddof=0), rtol=1e-7)
    assert_allclose(results.get_distribution({"g": [0, 1]}).std(), groups.std(ddof=0), rtol=1e-7)
    assert "add up to the log of sigma" in notes(results)
