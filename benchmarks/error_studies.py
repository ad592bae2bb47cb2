"""How the default standard errors fare where the Hessian's fail.

    python benchmarks/error_studies.py [clustering] [designs] [panels] [sizes] [markets]

Each study is seeded. It prints its table, and rewrites it if the manual has it.
The last needs real series: pip install ".[studies]".
"""

from studies import garch, moment_intervals, repeat  # isort: skip - it limits BLAS to one thread

import sys
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import signal
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

ERRORS = ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5)
KINDS = (None, "nonrobust")


def stochastic(size, rng):
    """Draw returns whose log volatility is an AR(1) of persistence 0.98."""
    log_std = signal.lfilter([0.09], [1, -0.98], rng.normal(size=size + 500))[500:]
    return np.exp(log_std) * rng.standard_t(10, size)


def long_run(process):
    """Return the fit to two million days, which stands for the truth."""
    return ns.NIGModel(process(2_000_000, np.random.default_rng(0))).fit()


def beside(default, hessian):
    return f"{default:.0%} ({hessian:.0%})"


def law_covered(process, truth, size, rng):
    model = ns.NIGModel(process(size, rng))
    fits = [model.fit(cov_type=kind) for kind in KINDS]
    bounds = np.array([np.vstack([fit.conf_int(), moment_intervals(fit)]) for fit in fits])
    hits = (bounds[..., 0] < truth) & (truth < bounds[..., 1])
    hits = np.where(np.isnan(bounds[..., 0]), np.nan, hits)
    return [*hits.ravel(), fits[0].cov_type == "blocks"]


def clustering():
    rows = []
    for name, process in (("GARCH", garch), ("stochastic volatility", stochastic)):
        fit = long_run(process)
        truth = np.append(fit.params, [fit.dist.mean(), fit.dist.std()])
        for size in (250, 1000, 5000):
            *shares, found = np.nanmean(repeat(1000, law_covered, process, truth, size), axis=0)
            rows.append(
                [name, size, f"{found:.0%}", *map(beside, shares[:6], shares[6:], strict=True)]
            )
    header = ["Returns", "n", "clustering found", "α", "β", "μ", "δ", "mean", "std"]
    publish(EVIDENCE, "errors_clustered", markdown(header, rows))


def uneven_spread(size, rng):
    market = ERRORS.rvs(size, rng)
    news = np.sqrt(0.5 + 0.5 * market**2) * rng.standard_t(5, size)
    return ns.NIGModel(news, sm.add_constant(market)), 1, 0.0


def event(days, rng):
    design = np.column_stack([np.ones(250), rng.normal(size=250), np.arange(250) < days])
    return ns.NIGModel(ERRORS.rvs(250, rng), design), 2, 0.0


def smoothed(size, rng):
    return ns.NormalModel(signal.lfilter([1], [1, -0.4], rng.normal(size=size))), 0, 0.0


def bursts(size, rng):
    return ns.ExponentialModel(rng.gamma(0.3, 1 / 0.3, size)), 0, 1.0


def normal(size, rng):
    return ns.NormalModel(rng.normal(size=size)), 1, 1.0


def heavy_tails(size, rng):
    return ns.NormalModel(rng.standard_t(5, size)), 1, np.sqrt(5 / 3)


DESIGNS = [
    ("Errors that grow with the regressor, n = 250", "slope", uneven_spread, 250),
    ("The same, n = 1,000", "slope", uneven_spread, 1000),
    ("A dummy for 1 day of 250", "its coefficient", event, 1),
    ("A dummy for 3 days of 250", "its coefficient", event, 3),
    ("Returns with an autocorrelation of 0.4, n = 60", "mean", smoothed, 60),
    ("The same, n = 240", "mean", smoothed, 240),
    ("Waiting times that come in bursts, n = 30", "scale", bursts, 30),
    ("The same, n = 150", "scale", bursts, 150),
    ("`NormalModel` on normal data, n = 10", "σ", normal, 10),
    ("`NormalModel` on Student's t with 5 df, n = 60", "σ", heavy_tails, 60),
    ("The same, n = 1,000", "σ", heavy_tails, 1000),
]


def design_covered(build, size, rng):
    model, place, truth = build(size, rng)
    lower, upper = np.transpose([model.fit(cov_type=kind).conf_int()[place] for kind in KINDS])
    return (lower < truth) & (truth < upper)


def designs():
    rows = [
        [name, what, beside(*repeat(2000, design_covered, build, size).mean(axis=0))]
        for name, what, build, size in DESIGNS
    ]
    publish(EVIDENCE, "errors_other_faults", markdown(["Data", "Interval for", "Coverage"], rows))


# The shares of the variance that a firm's rows have in common, and that a year's have.
PANEL_EFFECTS = {
    "None": (0, 0),
    "Firms, 15%": (0.15, 0),
    "Firms, 50%": (0.5, 0),
    "Years, 30%": (0, 0.3),
    "Both, 30% each": (0.3, 0.3),
}
PANEL_SHAPES = [(10, 20), (50, 10), (300, 4)]


def panel_covered(n_firms, n_years, firm_share, year_share, rng):
    """Regress one variable on another, which is unrelated but has effects of the same size."""

    def variable():
        firms = np.sqrt(firm_share) * rng.normal(size=(n_firms, 1))
        years = np.sqrt(year_share) * rng.normal(size=n_years)
        own = np.sqrt(1 - firm_share - year_share) * ERRORS.rvs((n_firms, n_years), rng)
        return (firms + years + own).ravel()

    levels = [range(n_firms), range(2000, 2000 + n_years)]
    index = pd.MultiIndex.from_product(levels, names=["firm", "year"])
    data = pd.DataFrame({"y": variable(), "x": variable()}, index)
    model = ns.NIGModel.from_formula("y ~ x", data)
    fits = [model.fit(cov_type=kind) for kind in KINDS]
    return [*(fit.pvalues["x"] > 0.05 for fit in fits), fits[0].cov_type == "panel"]


def panels():
    rows = []
    for name, shares in PANEL_EFFECTS.items():
        row = [name]
        for shape in PANEL_SHAPES:
            *covered, chosen = repeat(1000, panel_covered, *shape, *shares).mean(axis=0)
            row.append(f"{beside(*covered)}, {chosen:.0%}")
        rows.append(row)
    header = ["Effects", *(f"{firms} firms, {years} years" for firms, years in PANEL_SHAPES)]
    publish(EVIDENCE, "errors_panels", markdown(header, rows))


DAYS = np.arange(2000)
# For each null: the design that it is about, and the dummies whose coefficients are zero.
NULLS = {
    "The later half has the same std": ("exog_scale", [DAYS >= 1000]),
    "One year has the same std": ("exog_scale", [DAYS // 250 == 2]),
    "Four periods have one std": ("exog_scale", [k == DAYS // 500 for k in range(1, 4)]),
    "Eight years have one std": ("exog_scale", [k == DAYS // 250 for k in range(1, 8)]),
    "The weekdays have one mean": ("exog", [k == DAYS % 5 for k in range(1, 5)]),
}


def rejections(model, restrictions):
    """Return whether Wald's, the likelihood-ratio and the score test reject, for each kind."""
    pvalues = []
    for kind in KINDS:
        full, held = model.fit(cov_type=kind), model.fit_constrained(restrictions, cov_type=kind)
        tests = full.wald_test(restrictions), full.compare_lr_test(held), held.score_test()
        pvalues += [test.pvalue for test in tests]
    return np.array(pvalues) < 0.05


def dummies_rejected(keyword, dummies, effect, rng):
    design = np.column_stack([np.ones(DAYS.size), *dummies])
    returns = garch(DAYS.size, rng)
    if keyword == "exog":
        returns += effect * 0.01 * dummies[0]
    else:
        returns *= np.exp(effect * dummies[0])
    model = ns.NIGModel(returns, **{keyword: design})
    prefix = "" if keyword == "exog" else "scale_"
    return rejections(model, ", ".join(f"{prefix}x{k + 1} = 0" for k in range(len(dummies))))


def law_rejected(restrictions, rng):
    return rejections(ns.NIGModel(garch(DAYS.size, rng)), restrictions)


def sizes():
    alpha, beta, _, delta = long_run(garch).params
    trials = {name: (dummies_rejected, *null, 0.0) for name, null in NULLS.items()}
    trials["β has its true value"] = law_rejected, f"beta = {beta}"
    trials["α has its true value"] = law_rejected, f"alpha = {alpha}"
    trials["δ has its true value"] = law_rejected, f"delta = {delta}"
    trials["α and δ have theirs"] = law_rejected, f"alpha = {alpha}, delta = {delta}"
    for name, effect, falsehood in (
        ("The later half has the same std", np.log(1.5), "it is 1.5 times as large"),
        ("The weekdays have one mean", 0.2, "one is 0.2 std higher"),
    ):
        trials[f"*False:* {name.lower()}, but {falsehood}"] = dummies_rejected, *NULLS[name], effect
    rows = []
    for name, trial in trials.items():
        shares = repeat(500, *trial).mean(axis=0)
        rows.append([name, *map(beside, shares[:3], shares[3:], strict=True)])
    publish(
        EVIDENCE,
        "errors_tests",
        markdown(["Hypothesis", "Wald", "likelihood ratio", "score"], rows),
    )


def markets():
    import markets as real  # noqa: PLC0415 - only this study needs the extra packages

    warnings.simplefilter("ignore")
    rng, rows = np.random.default_rng(0), []
    groups = {
        "US stocks, indices and oil": real.stocks_and_indices(),
        "Currencies, funds and European markets": real.other_markets(),
    }
    for name, group in groups.items():
        found, ratios, halves, placebos = [], [], [], []
        for series in group.values():
            values = series.to_numpy()[series.to_numpy() != 0]
            default, hessian = (ns.NIGModel(values).fit(cov_type=kind) for kind in KINDS)
            found.append(default.cov_type == "blocks")
            ratios.append(default.bse[3] / hessian.bse[3])
            days = np.arange(values.size)
            halves.append(scale_changes(values, days >= values.size / 2))
            for start in rng.integers(values.size - 250, size=10):
                placebos.append(scale_changes(values, (start <= days) & (days < start + 250)))
        shares = [beside(*np.mean(tests, axis=0)) for tests in (halves, placebos)]
        rows.append(
            [name, len(group), f"{np.mean(found):.0%}", f"{np.median(ratios):.1f}", *shares]
        )
    header = ["Markets", "series", "clustering found", "δ's error over the Hessian's"]
    header += ["the halves differ in std", "a year chosen at random differs"]
    show(markdown(header, rows))


def scale_changes(values, dummy):
    model = ns.NIGModel(values, exog_scale=sm.add_constant(dummy.astype(float)))
    return [model.fit(cov_type=kind).pvalues[2] < 0.05 for kind in KINDS]


if __name__ == "__main__":
    studies = {study.__name__: study for study in (clustering, designs, panels, sizes, markets)}
    for name in sys.argv[1:] or studies:
        studies[name]()
