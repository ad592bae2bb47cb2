"""The simulations behind the manual's statistical claims.

    python benchmarks/studies.py [coverage] [regressions] [shapes] [joint] [power] [risk]

Each study is seeded. It prints its table, and rewrites it if the manual has it.
"""

import os

os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import statsmodels.api as sm
from scipy import signal, stats
from statsmodels.tools import numdiff
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

DAILY = ns.norminvgauss.from_classical(alpha=53.7, beta=-5.8, mu=0.00098, delta=0.0077)
MILD = ns.norminvgauss.from_shape(mean=0, std=0.01, zeta=2, rho=-0.2)
LAWS = {"S&P 500 fit (ζ = 0.41)": DAILY, "milder tails (ζ = 2)": MILD}


def garch(size, rng):
    """Draw GARCH(1, 1) returns of persistence 0.98, with NIG innovations."""
    shocks, variance = 100 * MILD.rvs(size + 500, random_state=rng), 1.0
    for day, shock in enumerate(shocks):
        shocks[day] = shock * variance**0.5
        variance = 0.02 + 0.08 * shocks[day] ** 2 + 0.90 * variance
    return shocks[500:] / 100


def draw(law, size, rng):
    return garch(size, rng) if law == "garch" else law.rvs(size, random_state=rng)


def one_trial(trial, seed):
    warnings.simplefilter("ignore")
    return trial(np.random.default_rng(seed))


def repeat(count, trial, *args):
    with ProcessPoolExecutor() as pool:
        task = partial(one_trial, partial(trial, *args))
        return np.array(list(pool.map(task, range(count), chunksize=20)), float)


def percent(values):
    return [f"{value:.1%}" for value in values]


def covers(law, size, rng):
    results = ns.NIGModel(draw(law, size, rng)).fit()
    truth = np.array([*vars(law.classical).values(), law.mean(), law.std()])
    lower, upper = np.vstack([results.conf_int(), moment_intervals(results)]).T
    hits = np.where(np.isnan(lower), np.nan, (lower < truth) & (truth < upper))
    return [*hits, bool(results.boundary), results.cov_type == "nonrobust"]


def moment_intervals(results):
    """Return 95% intervals for the mean and the std."""
    estimates, errors = results.moments[:2].to_numpy().T
    law = stats.t(results.df_resid_inference) if results.use_t else stats.norm
    return estimates[:, None] + np.outer(errors, law.interval(0.95))


def coverage():
    rows = [
        [name, size, *percent(np.nanmean(repeat(2000, covers, law, size), axis=0))]
        for name, law in LAWS.items()
        for size in (60, 250, 2500)
    ]
    header = [
        "Data",
        "n",
        "α",
        "β",
        "μ",
        "δ",
        "mean",
        "std",
        "fits on the edge",
        "Hessian chosen",
    ]
    publish(EVIDENCE, "errors_independent", markdown(header, rows))


def slopes_covered(law, size, slopes, rng):
    design = sm.add_constant(rng.normal(size=(size, slopes)))
    model = ns.NIGModel(law.rvs(size, random_state=rng), design)
    default, ols = model.fit(), sm.OLS(model.endog, design).fit()
    covered = [
        np.mean(fit.pvalues[1 : slopes + 1] > 0.05)
        for fit in (default, model.fit(cov_type="nonrobust"))
    ]
    return [*covered, np.diff(default.conf_int()[1]).item() / np.diff(ols.conf_int()[1]).item()]


def shapes_covered(kappa, size, rng):
    design, truth = (
        sm.add_constant(rng.normal(size=size)),
        np.array([0.1, 0.2, 0, 0.4, -0.4, 0.3, kappa]),
    )
    mean, log_std, skew = truth[:6].reshape(3, 2) @ design.T
    moments = {"skew": skew, "excess_kurtosis": 3 * kappa + 5 / 3 * skew**2}
    values = ns.norminvgauss.from_moments(mean=mean, std=np.exp(log_std), **moments).rvs(
        random_state=rng
    )
    lower, upper = (
        ns.NIGModel(values, design, exog_scale=design, exog_skew=design).fit().conf_int().T
    )
    return (lower < truth) & (truth < upper)


def regressions():
    rows = []
    for size, slopes in ((24, 2), (32, 7), (60, 5), (120, 3), (160, 3), (1000, 3)):
        row = [size, slopes]
        for law in (stats.norm(), stats.t(3), ns.norminvgauss(1, -0.4)):
            default, hessian, width = repeat(1000, slopes_covered, law, size, slopes).T
            row.append(f"{default.mean():.1%} ({hessian.mean():.0%}), {np.nanmedian(width):.2f}")
        rows.append(row)
    publish(
        EVIDENCE,
        "regression_slopes",
        markdown(["n", "slopes", "normal", "t, 3 df", "skewed NIG"], rows),
    )


def shapes():
    rows = [
        [kappa, size, *percent(repeat(2000, shapes_covered, kappa, size).mean(axis=0)[1:])]
        for kappa in (0.3, 1.5)
        for size in (250, 600, 2500)
    ]
    names = ["mean: x", "scale: const", "scale: x", "skew: const", "skew: x", "kappa"]
    show(markdown(["kappa", "n", *names], rows))


def joint_sample(days, width, size, rng):
    """Draw from the joint law, from that times a shared volatility, or from margins unlike its."""
    if days == "tails of their own":
        return rng.standard_t(5, (size, width)) + 0.7 * rng.standard_t(5, (size, 1))
    values = ns.multivariate_nig(cov=0.5 + np.eye(width) / 2, zeta=1.5, rho=-0.1).rvs(size, rng)
    if days == "clustered":
        memory = signal.lfilter(
            [0.4 * np.sqrt(1 - 0.98**2)], [1, -0.98], rng.normal(size=size + 500)
        )
        values *= np.exp(memory[500:, None])
    return values


def joint_covered(truth, days, width, size, rng):
    """Return the errors' kind, and the coverage of each group of parameters."""
    model = ns.MultivariateNIGModel(joint_sample(days, width, size, rng))
    results, places = model.fit(), model._parameters
    lower, upper = results.conf_int().T
    hits = (lower < truth) & (truth < upper)
    covariances = np.setdiff1d(np.arange(truth.size)[places.cov], places.variances)
    groups = places.mean, places.rho, places.zeta, places.variances, covariances
    return [JOINT_KINDS.index(results.cov_type), *(hits[group].mean() for group in groups)]


JOINT_KINDS = ("nonrobust", "sandwich", "blocks", "jackknife")
# For each kind of days and number of columns, the numbers of rows.
JOINT_SIZES = {
    ("independent", 3): (100, 2500),
    ("independent", 10): (250,),
    ("independent", 20): (250, 500, 2500),
    ("independent", 30): (650,),
    ("tails of their own", 20): (500,),
    ("clustered", 3): (250, 2500),
    ("clustered", 20): (500, 2500),
}


def joint():
    rows = []
    for (days, width), sizes in JOINT_SIZES.items():
        many_days = joint_sample(days, width, 2_000_000, np.random.default_rng(0))
        truth = ns.MultivariateNIGModel(many_days).fit().params
        for size in sizes:
            found = repeat(500, joint_covered, truth, days, width, size)
            shares = np.bincount(found[:, 0].astype(int)) / len(found)
            usual = f"`{JOINT_KINDS[shares.argmax()]}`, {shares.max():.0%}"
            rows.append([days, width, size, usual, *percent(found[:, 1:].mean(axis=0))])
    header = ["Days", "columns", "n", "usual errors"]
    header += ["mean", "rho", "zeta", "variance", "covariance"]
    publish(EVIDENCE, "joint_coverage", markdown(header, rows))


def rejects(law, size, rng):
    return ns.NIGModel(draw(law, size, rng)).fit().goodness_of_fit(199, rng)["pvalue"] <= 0.05


def power():
    others = {
        "Laplace": stats.laplace(),
        "Student t, 3 df": stats.t(3),
        "uniform": stats.uniform(),
        "exponential": stats.expon(),
        "GARCH with NIG innovations": "garch",
    }
    true = {f"NIG, {name}": law for name, law in LAWS.items()}
    true["NIG, nearly normal (ζ = 20)"] = ns.norminvgauss(20, 0)
    cases = [(name, law, 250, 2000) for name, law in true.items()]
    cases += [(name, law, 250, 400) for name, law in others.items()]
    cases += [
        (name, others[name], 2500, 200)
        for name in ("Laplace", "Student t, 3 df", "GARCH with NIG innovations")
    ]
    rows = [
        [name, size, count, *percent(repeat(count, rejects, law, size).mean(axis=0))]
        for name, law, size, count in cases
    ]
    tests = ["Anderson–Darling", "Cramér–von Mises", "Kolmogorov–Smirnov", "chi-square"]
    publish(EVIDENCE, "fit_power", markdown(["Data", "n", "samples", *tests], rows))


def var_of(params):
    alpha, beta, mu, delta = params
    return ns.norminvgauss.value_at_risk(0.99, alpha * delta, beta * delta, mu, delta)


def delta_interval(results):
    if results.boundary:
        return np.nan, np.nan
    slope = numdiff.approx_fprime(np.ones(4), lambda x: np.log(var_of(x * results.params)), 1e-7)
    slope /= results.params
    reach = 1.959964 * np.sqrt(slope @ results.cov_params() @ slope)
    return var_of(results.params) * np.exp([-reach, reach])


def block_bootstrap(data, rng, length=60, count=199):
    starts = rng.integers(data.size, size=(count, -(-data.size // length), 1))
    resamples = data[(starts + np.arange(length)).reshape(count, -1)[:, : data.size] % data.size]
    fits = ns.fit_columns(resamples.T)
    return np.quantile(
        var_of(fits[["alpha", "beta", "mu", "delta"]].dropna().to_numpy().T), [0.025, 0.975]
    )


INTERVALS = [
    "delta method, independent days",
    "delta method, HAC with 60 lags",
    "bootstrap of 60-day blocks",
    "jackknife of 50 blocks",
    "jackknife of 16 blocks",
    "jackknife of 8 blocks",
    "the default",
]


def intervals(law, size, rng):
    data = draw(law, size, rng)
    model = ns.NIGModel(data)
    results = model.fit()
    plain = model.fit(cov_type="nonrobust")
    robust = model.fit(cov_type="HAC", cov_kwds={"maxlags": 60})
    jackknives = [results.risk(0.99, n_blocks=count).iloc[0, 1:3] for count in (50, 16, 8, None)]
    return [
        delta_interval(plain),
        delta_interval(robust),
        block_bootstrap(data, rng),
        *jackknives,
    ]


def risk():
    long_run = ns.norminvgauss(*ns.norminvgauss.fit(garch(5_000_000, np.random.default_rng(0))))
    columns, header = [], ["Interval"]
    for name, law, fitted in (("independent", MILD, MILD), ("GARCH", "garch", long_run)):
        for size in (250, 2500):
            truth = fitted.value_at_risk(0.99)
            lower, upper = repeat(1000, intervals, law, size).T
            covered = ((lower < truth) & (truth < upper)).sum(axis=1) / np.isfinite(lower).sum(
                axis=1
            )
            widths = np.nanmedian(upper - lower, axis=1) / truth
            columns.append([f"{c:.0%} ({w:.2f})" for c, w in zip(covered, widths, strict=True)])
            header.append(f"{name}, n = {size}")
    publish(EVIDENCE, "long_run_intervals", markdown(header, zip(INTERVALS, *columns, strict=True)))


if __name__ == "__main__":
    studies = {
        study.__name__: study for study in (coverage, regressions, shapes, joint, power, risk)
    }
    for name in sys.argv[1:] or studies:
        studies[name]()
