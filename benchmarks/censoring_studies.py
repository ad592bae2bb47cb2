"""How fits to censored data fare, and the regressions of the normal and exponential scales.

    python benchmarks/censoring_studies.py [nig] [others] [scales] [spreads] [sizes] [risk]
                                           [bias] [stocks] [crashes]

Each study is seeded. It prints its tables, and rewrites those that the manual has.
All take about an hour of CPU. The last two need real series: pip install ".[studies]".
"""

from studies import moment_intervals, repeat  # isort: skip - it limits BLAS to one thread

import sys
import warnings
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import numpy as np
import statsmodels.api as sm
from tables import EVIDENCE, markdown, publish, show

import nigstats as ns

SAMPLES = 1000
SLOW_SAMPLES = 500  # where each takes many refits
CELLS = list(product((0.05, 0.4), (250, 2500)))  # the share that is censored, and the rows
COVERAGE_AIM = (0.92, 0.98)
SIZE_AIM = (0.02, 0.08)
SLOPE = 0.5
SPREAD_SLOPE = 0.25
LAWS = {
    "skewed": ns.norminvgauss.from_moments(mean=0, std=1, skew=-0.5, excess_kurtosis=5),
    "symmetric": ns.norminvgauss.from_moments(mean=0, std=1, skew=0, excess_kurtosis=5),
    "normal": ns.norm(),
    "exponential": ns.expon(),
}
MODELS = {
    "skewed": ns.NIGModel,
    "symmetric": ns.NIGModel,
    "normal": ns.NormalModel,
    "exponential": ns.ExponentialModel,
}
# How the censored share is split between the lower limit and the upper one.
SIDES = {"both": (0.5, 0.5), "lower": (1, 0), "upper": (0, 1)}
ENDINGS = ["normal", "inverse_gaussian", "no_mean", "not converged", "refused"]


@dataclass(frozen=True)
class Process:
    """A law of errors, censored at fixed limits. With a slope it has one normal regressor."""

    law: str
    sides: str
    share: float
    slope: float | None = None

    def draw(self, size, rng):
        """Return uncensored values, and their design."""
        errors = LAWS[self.law].rvs(size, random_state=rng)
        if self.slope is None:
            return errors, None
        x = rng.normal(size=size)
        if self.law == "exponential":
            return np.exp(self.slope * x) * errors, sm.add_constant(x)
        return self.slope * x + errors, sm.add_constant(x)

    def model(self, size, rng):
        values, design = self.draw(size, rng)
        return censored_model(MODELS[self.law], values, *limits(self), design)


@cache
def limits(process):
    """Return the limits beyond which the process has its share, from a million draws."""
    values, _ = process.draw(10**6, np.random.default_rng(0))
    below, above = process.share * np.array(SIDES[process.sides])
    lower = np.quantile(values, below) if below else -np.inf
    upper = np.quantile(values, 1 - above) if above else np.inf
    return lower, upper


def censored_model(model, values, lower, upper, design=None):
    sides = np.select([values <= lower, values >= upper], [-1, 1])
    return model(np.clip(values, lower, upper), design, censored=sides)


def ending(results):
    """Return the place of a fit's ending in `ENDINGS`, or -1 for a maximum inside the family."""
    if results.boundary:
        return ENDINGS.index(results.boundary)
    return -1 if results.mle_retvals["converged"] else ENDINGS.index("not converged")


def count_endings(codes):
    counts = {name: np.sum(codes == place) for place, name in enumerate(ENDINGS)}
    return ", ".join(f"{count} {name}" for name, count in counts.items() if count) or "none"


def hits(bounds, truth):
    """Return whether each interval holds its truth, and NaN where there is no interval."""
    lower, upper = np.transpose(bounds)
    is_missing = np.isnan(lower) | np.isnan(upper)
    return np.where(is_missing, np.nan, (lower < truth) & (truth < upper))


def rate(outcomes, aim=COVERAGE_AIM):
    """Format a share, in bold if it misses its aim, and with its base if some trials gave NaN."""
    known = outcomes[~np.isnan(outcomes)]
    text = f"{known.mean():.1%}"
    if not aim[0] <= known.mean() <= aim[1]:
        text = f"**{text}**"
    return text if known.size == outcomes.size else f"{text} of {known.size}"


def covered(process, truth, size, rng):
    """Return how the fit ended, whether an interval is unbounded, and the hits.

    Those are of its parameters and, for the NIG, of its std.
    """
    try:
        results = process.model(size, rng).fit()
    except ValueError:
        return [ENDINGS.index("refused"), False, *np.full(len(truth), np.nan)]
    bounds = results.conf_int()
    if isinstance(results.model, ns.NIGModel):
        bounds = np.vstack([bounds, moment_intervals(results)[1]])
    return [ending(results), np.isinf(bounds).any(), *hits(bounds, truth)]


def coverage_cells(process, truth, size, count=SAMPLES):
    codes, is_unbounded, *outcomes = repeat(count, covered, process, truth, size).T
    cells = [rate(outcome) for outcome in outcomes]
    if MODELS[process.law] is ns.NIGModel:
        cells.append(f"{is_unbounded.mean():.0%}")
    return [*cells, count_endings(codes)]


def nig():
    alpha, beta, mu, delta = vars(LAWS["skewed"].classical).values()
    for name, slope, truth, names in (
        ("nig", None, [alpha, beta, mu, delta, 1], ["α", "β", "μ", "δ"]),
        ("nig_regression", SLOPE, [0, SLOPE, alpha, beta, delta, 1], ["constant", "slope", *"αβδ"]),
    ):
        rows = []
        for sides, (share, size) in product(("both", "lower"), CELLS):
            process = Process("skewed", sides, share, slope)
            cells = coverage_cells(process, truth, size, SLOW_SAMPLES)
            rows.append([sides, f"{share:.0%}", size, *cells])
        header = ["Limits", "censored", "n", *names, "std", "unbounded", "other endings"]
        publish(EVIDENCE, f"censored_{name}", markdown(header, rows))


def others():
    tobit, waits = [], []
    for sides, (share, size) in product(("both", "lower"), CELLS):
        cells = coverage_cells(Process("normal", sides, share, SLOPE), [0, SLOPE, 1], size)
        tobit.append([sides, f"{share:.0%}", size, *cells])
    header = ["Limits", "censored", "n", "constant", "slope", "σ", "other endings"]
    show(markdown(header, tobit))

    for share, size in CELLS:
        alone = coverage_cells(Process("exponential", "upper", share), [1], size)
        regression = coverage_cells(Process("exponential", "upper", share, SLOPE), [0, SLOPE], size)
        waits.append([f"{share:.0%}", size, *alone, *regression])
    header = ["Censored", "n", "scale alone", "other endings", "constant", "slope", "other endings"]
    show(markdown(header, waits))


def scales_covered(size, rng):
    design = sm.add_constant(rng.normal(size=size))
    linear = SLOPE * design[:, 1]
    values = linear + np.exp(linear) * rng.normal(size=size)
    normal = ns.NormalModel(values, design, exog_scale=design).fit()
    waits = ns.ExponentialModel(rng.exponential(np.exp(linear)), design).fit()
    return hits(np.vstack([normal.conf_int(), waits.conf_int()]), np.tile([0, SLOPE], 3))


def scales():
    rows = [[size, *map(rate, repeat(SAMPLES, scales_covered, size).T)] for size in (60, 250, 2500)]
    parts = product(("normal mean", "normal scale", "exponential"), ("const", "x"))
    show(markdown(["n", *map(": ".join, parts)], rows))


def draw_with_spread(law, size, rng):
    """Return values whose mean and log std are both linear in one regressor, and the design."""
    x = rng.normal(size=size)
    errors = LAWS[law].rvs(size, random_state=rng)
    return SLOPE * x + np.exp(SPREAD_SLOPE * x) * errors, sm.add_constant(x)


def spread_covered(law, lower, upper, size, rng):
    """Return the hits of the constants and slopes, of the mean and of the log std."""
    values, design = draw_with_spread(law, size, rng)
    model = partial(MODELS[law], exog_scale=design)
    try:
        bounds = censored_model(model, values, lower, upper, design).fit().conf_int()
    except ValueError:
        return np.full(4, np.nan)
    return hits(bounds[:4], [0, SLOPE, 0, SPREAD_SLOPE])


def spreads():
    rows = []
    for (name, law), (share, size) in product((("NIG", "skewed"), ("normal", "normal")), CELLS):
        values, _ = draw_with_spread(law, 10**6, np.random.default_rng(0))
        lower, upper = np.quantile(values, [share / 2, 1 - share / 2])
        outcomes = repeat(SLOW_SAMPLES, spread_covered, law, lower, upper, size).T
        rows.append([name, f"{share:.0%}", size, *map(rate, outcomes)])
    header = ["Model", "censored", "n", "constant", "slope", "scale: constant", "scale: slope"]
    show(markdown(header, rows))


NULLS = {
    "NIG, slope = 0": ("skewed", "both", 0.0, "x1 = 0"),
    "NIG, β = 0": ("symmetric", "both", None, "beta = 0"),
    "Tobit, slope = 0": ("normal", "lower", 0.0, "x1 = 0"),
    "Exponential, slope = 0": ("exponential", "upper", 0.0, "x1 = 0"),
}


def rejects(test, *args):
    """Return whether a test rejects at 5%, and NaN if it refuses or has no p-value."""
    try:
        pvalue = test(*args).pvalue
    except ValueError:
        return np.nan
    return np.nan if np.isnan(pvalue) else pvalue < 0.05


def rejections(process, restriction, size, rng):
    model = process.model(size, rng)
    full = model.fit()
    held = model.fit_constrained(restriction)
    return rejects(full.compare_lr_test, held), rejects(held.score_test)


def sizes():
    rows = []
    for name, (law, sides, slope, restriction) in NULLS.items():
        for share, size in ((0.05, 250), (0.4, 250), (0.4, 2500)):
            process = Process(law, sides, share, slope)
            outcomes = repeat(SAMPLES, rejections, process, restriction, size).T
            rows.append([name, f"{share:.0%}", size, *(rate(test, SIZE_AIM) for test in outcomes)])
    header = ["Hypothesis", "censored", "n", "`compare_lr_test`", "`score_test`"]
    show(markdown(header, rows))


def risk_covered(process, size, rng):
    """Return the hit of the 99% value at risk's interval, and its ends over the truth."""
    truth = LAWS[process.law].value_at_risk(0.99)
    try:
        table = process.model(size, rng).fit().risk(0.99)
    except ValueError:
        return np.full(3, np.nan)
    bounds = table[["var_lower", "var_upper"]].to_numpy()[0]
    return [hits(bounds, truth), *bounds / truth]


def risk():
    rows = []
    for share in (0.05, 0.4):
        process = Process("skewed", "both", share)
        outcomes, *ends = repeat(SLOW_SAMPLES, risk_covered, process, 250).T
        typical = "{:.2f} to {:.2f}".format(*np.nanmedian(ends, axis=1))
        rows.append([f"{share:.0%}", 250, rate(outcomes), typical])
    header = ["Censored", "n", "coverage", "median ends over the truth"]
    show(markdown(header, rows))


def tails(law):
    return np.array([law.std(), law.stats("k"), law.value_at_risk(0.99)])


def plain_and_censored(values, lower, upper):
    """Fit the clipped values as if they were seen, and as censored."""
    model = censored_model(ns.NIGModel, values, lower, upper)
    return ns.NIGModel(model.endog).fit(), model.fit()


def spread(values, style):
    """Format the median, and the 5% and 95% quantiles."""
    median, low, high = np.quantile(values, [0.5, 0.05, 0.95])
    return f"{median:{style}} ({low:{style}} to {high:{style}})"


def three_fits(process, size, rng):
    values, _ = process.draw(size, rng)
    fits = [*plain_and_censored(values, *limits(process)), ns.NIGModel(values).fit()]
    return [[ending(fit), *tails(fit.dist)] for fit in fits]


def bias():
    trials = repeat(SAMPLES, three_fits, Process("skewed", "both", 0.04), 2500)
    rows = [["The truth", *(f"{value:.2f}" for value in tails(LAWS["skewed"])), ""]]
    for place, name in enumerate(("Plain fit", "Censored fit", "Fit before clipping")):
        codes, *figures = trials[:, place].T
        rows.append([name, *(spread(values, ".2f") for values in figures), count_endings(codes)])
    header = ["", "std", "excess kurtosis", "99% value at risk", "other endings"]
    publish(EVIDENCE, "censored_bias", markdown(header, rows))


def stocks():
    import markets  # noqa: PLC0415 - only the real cases need the extra packages

    warnings.simplefilter("ignore")
    series = [ns.returns(prices).to_numpy() for _, prices in markets.stock_prices().items()]
    series = [values[values != 0] for values in series]  # stale prices would add ties
    truths = [tails(ns.NIGModel(values).fit().dist) for values in series]
    rows = []
    for limit in (0.10, 0.05, 0.02):
        ends = np.log1p([-limit, limit])
        shares = [np.mean(values != np.clip(values, *ends)) for values in series]
        pairs = [plain_and_censored(values, *ends) for values in series]
        for name, fits in zip(("plain", "censored"), zip(*pairs, strict=True), strict=True):
            errors = np.array([tails(fit.dist) for fit in fits]) / truths - 1
            cells = [spread(values, "+.0%") for values in errors.T]
            endings = count_endings(np.array([ending(fit) for fit in fits]))
            rows.append([f"±{limit:.0%}", f"{np.median(shares):.1%}", name, *cells, endings])
    header = ["Limit", "days at it", "fit", "std", "excess kurtosis", "99% value at risk"]
    publish(EVIDENCE, "censored_stocks", markdown([*header, "other endings"], rows))


def crashes():
    import markets  # noqa: PLC0415 - only the real cases need the extra packages

    warnings.simplefilter("ignore")
    returns = markets.long_sp500().to_numpy()
    rows = []
    for fall in (0.03, 0.05, 0.07):
        days = np.flatnonzero(returns <= np.log1p(-fall))
        waits = np.diff(days, append=returns.size - 1)
        is_running = np.arange(waits.size) == waits.size - 1
        model = ns.ExponentialModel(waits, censored=is_running)
        default, hessian = model.fit(), model.fit(cov_type="nonrobust")
        means = [f"{mean:.0f}" for mean in (waits[:-1].mean(), default.params[0])]
        bounds = ["{:.0f} to {:.0f}".format(*fit.conf_int()[0]) for fit in (default, hessian)]
        bounds[0] += f" ({default.cov_type})"
        rows.append([f"{fall:.0%}", waits.size - 1, waits[-1], *means, *bounds])
    header = ["Fall", "finished waits", "running wait", "mean without it", "mean with it"]
    publish(
        EVIDENCE, "censored_crashes", markdown([*header, "95% interval", "the Hessian's"], rows)
    )


if __name__ == "__main__":
    every_study = (nig, others, scales, spreads, sizes, risk, bias, stocks, crashes)
    studies = {study.__name__: study for study in every_study}
    for name in sys.argv[1:] or studies:
        studies[name]()
