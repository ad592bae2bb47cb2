"""What is timed, and against what."""

import importlib.util
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from arch import arch_model
from arch.data import nasdaq, sp500, wti
from matplotlib import pyplot
from scipy import integrate, stats
from scipy.stats.sampling import NumericalInversePolynomial
from timing import in_new_python

import nigstats as ns

SQ_NIG = importlib.import_module("nig").NIG if importlib.util.find_spec("nig") else None
# Daily returns; skewed; nearly Cauchy; nearly normal.
SHAPES = [
    (0.4135, -0.0447, 0.00098, 0.0077),
    (5.0, 4.0, 1.0, 2.0),
    (0.02, 0.005, 0.0, 1.0),
    (80.0, -8.0, 0.0, 9.0),
]
SP500 = ns.returns(sp500.load()["Adj Close"])
NASDAQ = ns.returns(nasdaq.load()["Adj Close"])
OIL = ns.returns(wti.load()["DCOILWTICO"])
RNG = np.random.default_rng(0)
SLOW_POINTS = 60  # peers that integrate are timed on this many points, and scaled


@dataclass
class Case:
    """One measurement. Those with one label and size share a row, which shows the worst."""

    label: str
    size: int
    ours: Callable
    # By name: a call or an (R expression, x), and how many of it make the job. The first is
    # the peer that `target` refers to.
    peers: dict = field(default_factory=dict)
    target: float | None = None


@cache
def _sq_nig(shape):
    return SQ_NIG(*shape)


def _pointwise(label, name, size, shape, target):
    a, b, loc, scale = shape
    quantile = name in ("ppf", "isf")
    x = RNG.random(size) if quantile else ns.norminvgauss.rvs(*shape, size=size, random_state=RNG)
    part = x[: 10**6 if "pdf" in name else SLOW_POINTS]
    times, point = size / part.size, (lambda v: v if size > 1 else float(v[0]))
    peers = {"scipy": (partial(getattr(stats.norminvgauss, name), point(part), *shape), times)}
    if SQ_NIG and name in ("pdf", "cdf", "ppf"):
        peers["sq-nig"] = partial(getattr(_sq_nig(shape), name), part), times
    if name in ("pdf", "cdf", "ppf") and shape == SHAPES[0]:
        function = {"pdf": "dnig", "cdf": "pnig", "ppf": "qnig"}[name]
        peers["fBasics"] = (f"{function}(x, {a / scale}, {b / scale}, {scale}, {loc})", part), times
    if quantile and size >= 10**6:
        law = stats.norminvgauss(*shape)
        build = partial(NumericalInversePolynomial, law, center=law.mean(), u_resolution=1e-14)
        peers = {"scipy's inverse polynomial": (lambda: build().ppf(x), 1), **peers}
    unfrozen = partial(getattr(ns.norminvgauss, name), point(x), *shape)
    yield Case(label, size, unfrozen, peers, target)
    frozen = partial(getattr(ns.norminvgauss(*shape), name), point(x))
    yield Case(label, size, frozen, peers, target)


def _frozen(shape):
    ours, theirs = ns.norminvgauss(*shape), stats.norminvgauss(*shape)
    for size, target in ((1, 2.3), (1000, 2.5)):
        x = ours.rvs(size, RNG) if size > 1 else float(ours.rvs(random_state=RNG))
        for name in ("pdf", "logpdf"):
            peer = {"scipy": (partial(getattr(theirs, name), x), 1)}
            yield Case("frozen pdf and logpdf", size, partial(getattr(ours, name), x), peer, target)
    x, standard = float(ours.ppf(0.03)), np.float64(ns.norminvgauss.ppf(0.03, *shape[:2]))
    for name in ("pdf", "logpdf", "cdf", "logsf", "ppf", "mean_below"):
        kernel = ns.norminvgauss._scalar_kernel(name, np.array(shape[:2]))
        ours_at, bare_at = (0.03, np.float64(0.03)) if name == "ppf" else (x, standard)
        peer = {"its bare kernel": (partial(kernel, bare_at), 1)}
        yield Case("any frozen call", 1, partial(getattr(ours, name), ours_at), peer, 1 / 1.3)


def _crps_by_quad(y, a, b):
    law = stats.norminvgauss(a, b)
    # scipy's cdf is itself an integral, which loses the peak from too far away.
    low, high = law.mean() + 20 * law.std() * np.array([-1, 1])
    below, _ = integrate.quad(lambda x: law.cdf(x) ** 2, low, y)
    above, _ = integrate.quad(lambda x: (1 - law.cdf(x)) ** 2, y, high)
    return below + above


def _crps(size):
    rng = np.random.default_rng(0)
    a = 10 ** rng.uniform(-1, 1.5, size)
    b = a * rng.uniform(-0.8, 0.8, size)
    y = ns.norminvgauss.rvs(a, b, random_state=rng)
    peers = {"quad of scipy's cdf": (partial(_crps_by_quad, y[0], a[0], b[0]), size)}
    # Frozen anew each time, since a law keeps its mean difference.
    return Case("crps: a law for each point", size, lambda: ns.norminvgauss(a, b).crps(y), peers)


def distribution():
    for shape in SHAPES:
        yield from _frozen(shape)
    targets = {
        ("pdf", "logpdf"): {1: 1, 1000: 1, 10**6: 3, 10**7: 3},
        ("cdf", "sf", "logcdf", "logsf"): {1: 2, 1000: 400, 10**6: 1500, 10**7: 1500},
        ("ppf", "isf"): {1: 10, 1000: None, 10**6: 2, 10**7: 2},
    }
    for names, sizes in targets.items():
        for name in names:
            for size, target in sizes.items():
                for shape in SHAPES[: 1 if size > 10**6 else None]:
                    yield from _pointwise(", ".join(names), name, size, shape, target)

    size = 10**5
    q, a = RNG.random(size), 10 ** RNG.uniform(-1, 1.5, size)
    b, few = a * RNG.uniform(-0.8, 0.8, size), slice(SLOW_POINTS)
    for label, name, target in (
        ("ppf, isf", "ppf", 4000),
        ("ppf, isf", "isf", 4000),
        ("cdf", "cdf", None),
    ):
        peer = (
            partial(getattr(stats.norminvgauss, name), q[few], a[few], b[few]),
            size / SLOW_POINTS,
        )
        ours = partial(getattr(ns.norminvgauss, name), q, a, b)
        yield Case(f"{label}: a law for each point", size, ours, {"scipy": peer}, target)

    ours, theirs = ns.norminvgauss(*SHAPES[0]), stats.norminvgauss(*SHAPES[0])
    for size in (1, 10**6, 10**7):
        peers = {"scipy": (partial(theirs.rvs, size, RNG), 1)}
        peers["fBasics"] = (f"rnig({size}, 53.7, -5.8, 0.0077, 0.00098)", [0]), 1
        yield Case("rvs", size, partial(ours.rvs, size, RNG), peers, 1)
    for name, args in (
        ("stats", ["mvsk"]),
        ("moment", [4]),
        ("entropy", []),
        ("expect", []),
        ("interval", [0.9]),
    ):
        peer = partial(getattr(theirs, name), *args), 1
        yield Case(name, 1, partial(getattr(ours, name), *args), {"scipy": peer}, 1)
    freeze = {"scipy": (partial(stats.norminvgauss, *SHAPES[0]), 1)}
    yield Case("freezing", 1, partial(ns.norminvgauss, *SHAPES[0]), freeze, 1)
    for construct in (
        partial(ns.norminvgauss.from_shape, mean=0, std=1, zeta=2, rho=0.2),
        partial(ns.norminvgauss.from_classical, alpha=2, beta=1, mu=0, delta=1),
        partial(ns.norminvgauss.from_moments, mean=0, std=1, skew=0.3, excess_kurtosis=2),
        partial(ours.horizon, 10),
    ):
        yield Case("other constructors, horizon", 1, construct, freeze)
    yield Case(
        "value_at_risk",
        1,
        partial(ours.value_at_risk, 0.99),
        {"scipy": (partial(theirs.ppf, 0.01), 1)},
    )
    by_hand = {"scipy": (lambda: theirs.expect(ub=theirs.ppf(0.01), conditional=True), 1)}
    yield Case("expected_shortfall", 1, partial(ours.expected_shortfall, 0.99), by_hand)
    x = ours.rvs(10**6, RNG)
    for names in (("mean_below", "mean_above"), ("cf", "mgf")):
        for name in names:
            yield Case(", ".join(names), x.size, partial(getattr(ours, name), x))
    yield _crps(5000)


def simple_laws():
    for law in ("norm", "expon"):
        ours, theirs = getattr(ns, law), getattr(stats, law)
        for size in (1, 10**6):
            x = RNG.random(size) if size > 1 else 0.3
            calls = dict.fromkeys(
                ("pdf", "logpdf", "cdf", "logcdf", "sf", "logsf", "ppf", "isf"), (x, 0.1, 2.0)
            )
            if size == 1:
                calls |= dict.fromkeys(("stats", "mean", "std", "median", "entropy", "expect"), ())
                calls |= {"moment": (4,), "interval": (0.9,)}
            for name, args in calls.items():
                peer = {"scipy": (partial(getattr(theirs, name), *args), 1)}
                yield Case(
                    f"{law}: functions and summaries",
                    size,
                    partial(getattr(ours, name), *args),
                    peer,
                    1,
                )
            peer = {"scipy": (partial(theirs.rvs, 0.1, 2.0, size, random_state=RNG), 1)}
            yield Case(
                f"{law}.rvs", size, partial(ours.rvs, 0.1, 2.0, size, random_state=RNG), peer, 1
            )
        for size in (250, 10**6):
            x = RNG.random(size)
            yield Case(
                f"{law}.fit", size, partial(ours.fit, x), {"scipy": (partial(theirs.fit, x), 1)}, 1
            )
    peer = {"scipy.stats": (in_new_python("import scipy.stats"), 1)}
    yield Case(
        "importing norminvgauss",
        1,
        in_new_python("from nigstats import norminvgauss"),
        peer,
        1 / 1.1,
    )


def scipy_fit(x, times=1, **options):
    return {"scipy": (partial(stats.norminvgauss.fit, x, **options), times)}


def _with_errors(*data, **options):
    return ns.NIGModel(*data).fit(**options).bse


def _short_samples(size):
    """Return 20 evenly spaced windows of the three series' daily and monthly returns."""
    daily = [SP500, NASDAQ, OIL]
    monthly = [series.resample("ME").sum() for series in daily]
    samples = []
    for series, count in zip([*daily, *monthly], (3, 3, 4, 3, 3, 4), strict=True):
        starts = np.linspace(0, series.size - size, count).astype(int)
        samples += [series.to_numpy()[start : start + size] for start in starts]
    return samples


def _each(call, samples):
    return [call(sample) for sample in samples]


def fitting():
    for size in (36, 60):
        samples = _short_samples(size)
        peers = scipy_fits(samples, len(samples))
        ours = partial(_each, ns.norminvgauss.fit, samples)
        yield Case("norminvgauss.fit of 20 samples", size, ours, peers, 10)
        yield Case(
            "the same by NIGModel, with errors", size, partial(_each, _with_errors, samples), peers
        )
    for size, targets in ((60, (None, None)), (250, (15, 7)), (5030, (30, 20))):
        for series in (SP500, NASDAQ, OIL):
            x = series.iloc[-size:]
            peers = scipy_fit(x) | {"fBasics": (("nigFit(x, doplot = FALSE, trace = FALSE)", x), 1)}
            yield Case("norminvgauss.fit", size, partial(ns.norminvgauss.fit, x), peers, targets[0])
            yield Case("NIGModel(x).fit().bse", size, partial(_with_errors, x), peers, targets[1])
    for size in (50_300, 10**6):
        x = ns.norminvgauss.rvs(*SHAPES[0], size=size, random_state=RNG)
        peers = scipy_fit(x[:50_300], size / 50_300)
        yield Case("norminvgauss.fit", size, partial(ns.norminvgauss.fit, x), peers)
        yield Case("NIGModel(x).fit().bse", size, partial(_with_errors, x), peers)

    script = (
        "from nigstats import norminvgauss as d; [d.fit(d.rvs(1, 0, size=15000, random_state=i)) "
        "for i in range(500)]"
    )
    untuned = "import sys, types; sys.modules['nigstats._core.allocator'] = types.ModuleType(''); "
    peer = {"without `_core/allocator.py`": (in_new_python(untuned + script), 1)}
    yield Case("500 fits in a new process", 15_000, in_new_python(script), peer)

    edge = SP500.iloc[1297:1547]
    yield Case("fit on the edge", 250, partial(ns.norminvgauss.fit, edge), scipy_fit(edge))
    for x in (NASDAQ.iloc[-250:], NASDAQ):
        for fixed in ({"fb": 0}, {"floc": 0}, {"fa": 1}, {"fscale": 0.01}):
            ours = partial(ns.norminvgauss.fit, x, **fixed)
            yield Case("fit with a fixed parameter", x.size, ours, scipy_fit(x, **fixed))
        yield Case('fit(method="em")', x.size, partial(_with_errors, x, method="em"), scipy_fit(x))
        ours = partial(ns.norminvgauss.fit, x, method="MM")
        yield Case('fit(method="MM")', x.size, ours, scipy_fit(x, method="MM"))
    x = NASDAQ.iloc[-250:].to_numpy()
    capped = stats.CensoredData.right_censored(np.minimum(x, 0.015), x > 0.015)
    yield Case("fit to censored data", 250, partial(ns.norminvgauss.fit, capped), scipy_fit(capped))
    design = sm.add_constant(RNG.normal(size=(5030, 9)))
    y = design @ RNG.normal(size=10) + 100 * NASDAQ.to_numpy()
    yield Case(
        "regression on 10 columns", 5030, partial(_with_errors, y, design), scipy_fit(NASDAQ)
    )
    ols = {"OLS": (lambda: sm.OLS(y, design).fit().bse, 1)}
    yield Case("NormalModel on 10 columns", 5030, lambda: ns.NormalModel(y, design).fit().bse, ols)
    yield Case("ExponentialModel", 5030, lambda: ns.ExponentialModel(abs(y)).fit().bse)


def _results_methods(size):
    market = ns.norminvgauss.rvs(*SHAPES[0], size=size, random_state=RNG)
    frame = pd.DataFrame({"market": market, "asset": market + RNG.permutation(market)})
    model, plain = ns.NIGModel.from_formula("asset ~ market", frame), ns.NIGModel(market)
    results, fitted = model.fit(), plain.fit()
    laws = (stats.norminvgauss, stats.norm, stats.t, stats.johnsonsu)
    four_fits = {"scipy": (lambda: [law.fit(market) for law in laws], 1)}
    yield Case("compare", size, partial(ns.compare, market), four_fits)
    calls = {
        "from_formula and fit": lambda: ns.NIGModel.from_formula("asset ~ market", frame).fit(),
        "fit_constrained": partial(plain.fit_constrained, {"beta": 0}),
        'fit(cov_type="HAC")': partial(plain.fit, cov_type="HAC"),
        'fit(method="random-search")': partial(plain.fit, method="random-search", rng=0),
        'fit(method="bfgs")': partial(plain.fit, method="bfgs"),
        "get_prediction": lambda: results.get_prediction(frame).summary_frame(),
        "summary": lambda: str(results.summary()),
        "risk": partial(fitted.risk, [0.975, 0.99], [1, 10]),
        "plot_diagnostics, drawn": partial(drawn, fitted.plot_diagnostics),
        "plot_fits, drawn": partial(drawn, partial(ns.plot_fits, market, {"NIG": fitted.dist})),
        "returns": partial(ns.returns, pd.Series(np.exp(market.cumsum()))),
    }
    for label, call in calls.items():
        yield Case(label, size, call)


def scipy_fits(samples, count):
    return {"scipy": (lambda: [stats.norminvgauss.fit(x) for x in samples], count / len(samples))}


def gjr_forecast(returns):
    return arch_model(100 * returns, o=1).fit(disp="off").forecast()


def backtest_summary(returns, *levels, **options):
    """Start from the returns, since the first summary of a backtest also fits its baselines."""
    return ns.backtest(returns, *levels, **options).summary()


def _garch(returns, innovations):
    model = arch_model(100 * returns, o=1, dist="skewt")
    if innovations:
        model.distribution = innovations()
    return model.fit(disp="off")


def drawn(plot):
    figure = plot()
    figure.canvas.draw()
    pyplot.close(figure)


def workflows():
    year, whole = ns.NIGModel(NASDAQ.iloc[-250:]).fit(), ns.NIGModel(NASDAQ).fit()
    refits = scipy_fits(year.dist.rvs((30, 250), RNG), 999)
    yield Case(
        "goodness_of_fit, 999 replicates", 250, partial(year.goodness_of_fit, rng=0), refits, 40
    )
    yield Case("bootstrap, 999 replicates", 250, partial(year.bootstrap, 999, rng=0), refits)
    refits = scipy_fits([NASDAQ], 999)
    yield Case(
        "goodness_of_fit, 999 replicates", 5030, partial(whole.goodness_of_fit, rng=0), refits
    )
    for size in (250, 5030, 50_300):
        yield from _results_methods(size)

    for series in (SP500.to_numpy(), NASDAQ.to_numpy(), np.tile(OIL.to_numpy(), 7)[:50_300]):
        windows = np.lib.stride_tricks.sliding_window_view(series, 250)
        loop = scipy_fits(windows[:: len(windows) // 60], len(windows))
        yield Case("RollingNIG, 250 days", series.size, ns.RollingNIG(series, 250).fit, loop, 150)
        rolling = ns.RollingNIG(series, 250)
        yield Case("RollingNIG, with errors", series.size, lambda r=rolling: r.fit().bse, loop)
        yield Case("backtest", series.size, partial(ns.backtest, series), loop, 100)
        if series.size == 5030:
            yield Case("backtest(step=1)", 5030, partial(ns.backtest, series, step=1), loop, 80)
            daily = partial(backtest_summary, series, step=1)
            yield Case("backtest(step=1) and summary", 5030, daily, loop)
        yield Case("backtest and summary", series.size, partial(backtest_summary, series), loop)
    yield Case("backtest's plot, drawn", 5030, partial(drawn, ns.backtest(NASDAQ).plot))
    yield Case(
        "RollingNIG's plot, drawn", 5030, partial(drawn, ns.RollingNIG(NASDAQ, 250).fit().plot)
    )
    yield Case('backtest(volatility="gjr")', 5030, partial(ns.backtest, NASDAQ, volatility="gjr"))
    for series in (SP500, NASDAQ):
        peers = {"arch's skew t": (partial(_garch, series, None), 1)}
        yield Case(
            "GJR-GARCH with NIGInnovations",
            5030,
            partial(_garch, series, ns.NIGInnovations),
            peers,
            0.9,
        )
    peers = {"fGarch": (("garchFit(data = 100 * x, cond.dist = 'snig', trace = FALSE)", SP500), 1)}
    yield Case(
        "the same, beside a plain GARCH-NIG", 5030, partial(_garch, SP500, ns.NIGInnovations), peers
    )

    panel = ns.norminvgauss.rvs(*SHAPES[0], size=(2500, 2000), random_state=RNG)
    panel = pd.DataFrame(panel).mask(np.arange(2500)[:, None] < RNG.integers(2000, size=2000))
    loop = scipy_fits([panel[column].dropna() for column in range(12)], 2000)
    yield Case("fit_columns, up to 2,500 days", 2000, partial(ns.fit_columns, panel), loop)
    alone = {"one worker": (partial(ns.fit_columns, panel), 1)}
    ns.fit_columns(panel, workers=2)  # starts the processes
    yield Case(
        "fit_columns(workers=2)", 2000, partial(ns.fit_columns, panel, workers=2), alone, 1.6
    )
    wide = pd.concat([panel] * 10, axis=1, ignore_index=True)
    yield Case("fit_columns, up to 2,500 days", 20_000, partial(ns.fit_columns, wide))
