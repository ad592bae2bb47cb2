"""What is timed of regressions, errors, censored fits, forecasts and the joint law."""

import importlib.util
from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from arch.data import nasdaq, vix
from cases import (
    NASDAQ,
    OIL,
    RNG,
    SHAPES,
    SP500,
    Case,
    backtest_summary,
    drawn,
    gjr_forecast,
    scipy_fit,
    scipy_fits,
)
from scipy import stats

import nigstats as ns

GAMLSS = (
    "gamlss(r ~ 1, ~v, family = JSU, trace = FALSE, "
    "data = data.frame(r = x[1:1256], v = x[1257:2512]))"
)


def _resampled(size):
    """Return the NASDAQ, the S&P 500 and its recent volatility: the last days, or draws of days."""
    recent = np.log(SP500.abs().ewm(alpha=0.06).mean().shift().bfill())
    rows = np.arange(5030 - size, 5030) if size <= 5030 else RNG.integers(5030, size=size)
    y, x, z = (series.to_numpy()[rows] for series in (NASDAQ, SP500, recent))
    return y, sm.add_constant(x), sm.add_constant(z)


def _errors(y, design=None, **designs):
    return ns.NIGModel(y, design, **designs).fit().bse


def regression():
    for size in (60, 250, 5030, 50_300, 10**6):
        y, design, scale = _resampled(size)
        plain = scipy_fit(y[:50_300], max(size / 50_300, 1))
        yield Case(
            "regression, with errors",
            size,
            partial(_errors, y, design),
            plain,
            {250: 5.5}.get(size),
        )
        ours = partial(_errors, y, design, exog_scale=scale)
        goal = {250: 1.5, 5030: 12}.get(size)
        yield Case("scale regression, with errors", size, ours, plain, goal)
    fear = pd.concat(
        {"r": 100 * SP500, "v": np.log(vix.load()["vix"].dropna()).shift()}, axis=1, sort=True
    ).dropna()
    peer = {"gamlss": ((GAMLSS, np.append(fear.r, fear.v)), 1)}
    ours = partial(_errors, fear.r, exog_scale=sm.add_constant(fear.v))
    yield Case("scale regression on the VIX", 1256, ours, peer, 50)
    yield Case(
        "the same from formulas",
        1256,
        lambda: ns.NIGModel.from_formula("r ~ 1", fear, scale="~ v").fit().bse,
        peer,
    )

    for size in (250, 5030):
        y, design, scale = _resampled(size)
        results, loop = (
            ns.NIGModel(y, design).fit(),
            partial(scipy_fits, [RNG.choice(y, size) for _ in range(5)]),
        )
        yield Case(
            "a regression's bootstrap, 999",
            size,
            partial(results.bootstrap, 999, rng=0),
            loop(999),
            50,
        )
        blocks = partial(results.bootstrap, 999, rng=0, block_size=20)
        yield Case("its block bootstrap, 999", size, blocks, loop(999))
        jackknife = partial(lambda model: model.fit(cov_type="small-sample").bse, results.model)
        yield Case("its jackknife, 128", size, jackknife, loop(128), 50)
    for size in (600, 5030, 50_300):
        y, design, scale = _resampled(size)
        results = ns.NIGModel(y, design, exog_scale=scale).fit()
        calls = {
            "risk at one row": partial(results.risk, exog=design[-1:], exog_scale=scale[-1:]),
            "quantiles of each row": lambda results=results: results.get_distribution().ppf(0.01),
            "profile intervals": partial(results.conf_int, method="profile"),
            "restrictions and score test": lambda m=results.model: m.fit_constrained(
                "x1 = 1"
            ).score_test(),
            "goodness_of_fit, 99": partial(results.goodness_of_fit, 99, 0),
        }
        for label, call in calls.items():
            yield Case(f"scale regression: {label}", size, call)
        yield Case("compare with exog", size, partial(ns.compare, y, design))


def _model_errors(model, y, design, **columns):
    return model(y, design, **columns).fit().bse


def _gamma_glm_errors(waits, design):
    family = sm.families.Gamma(sm.families.links.Log())
    return sm.GLM(waits, design, family).fit(scale=1.0).bse


def censoring():
    """Yield the censored regressions, and those of the normal and the exponential scale."""
    for size in (5000, 50_000):
        y, design, scale = _resampled(size)
        plain = scipy_fit(y)
        for share in (0.05, 0.4):
            lower, upper = np.quantile(y, [share / 2, 1 - share / 2])
            sides = np.select([y <= lower, y >= upper], [-1, 1])
            for name, model, goal in (
                ("NIG regression", ns.NIGModel, 4),
                ("Tobit", ns.NormalModel, 10),
            ):
                ours = partial(_model_errors, model, y.clip(lower, upper), design, censored=sides)
                label = f"{name}, {share:.0%} censored, with errors"
                yield Case(label, size, ours, plain, goal if size == 5000 else None)
        ours = partial(_model_errors, ns.NormalModel, y, design, exog_scale=scale)
        yield Case("normal scale regression, with errors", size, ours, plain)

        waits = RNG.exponential(np.exp(scale[:, 1]))
        peer = {"statsmodels' Gamma GLM": (partial(_gamma_glm_errors, waits, scale), 1)}
        ours = partial(_model_errors, ns.ExponentialModel, waits, scale)
        yield Case("exponential regression, with errors", size, ours, peer)


def _errors_by(model, *data, **options):
    return model(*data).fit(**options).bse


def _summary(model):
    return str(model.fit().summary())


def _kinds_of_errors(size, rng):
    """Yield each kind of standard errors, beside a whole fit by the nearest peer."""
    oil = np.resize(OIL, size + 1)
    y = oil[1:]
    design = sm.add_constant(oil[:-1])
    plain = scipy_fit(y)
    for kind in ("blocks", "sandwich", "leverage"):
        ours = partial(_errors_by, ns.NIGModel, y, design, cov_type=kind)
        yield Case("regression with block, sandwich or leverage errors", size, ours, plain)

    index = pd.MultiIndex.from_product([range(size // 10), pd.period_range("2000", periods=10)])
    firm_effects = rng.normal(0, 0.01, size // 10).repeat(10)
    ours = partial(_errors_by, ns.NIGModel, pd.Series(y + firm_effects, index), design)
    yield Case("regression on a panel of firms", size, ours, plain)

    groups = np.column_stack([rng.integers(size // 10, size=size), np.arange(size) * 20 // size])
    two_ways = {"cov_type": "cluster", "cov_kwds": {"groups": groups}}
    ours = partial(_errors_by, ns.NIGModel, y, design, **two_ways)
    yield Case("regression, clusters in two ways", size, ours, plain)
    ols = {"OLS": (partial(_errors_by, sm.OLS, y, design, **two_ways), 1)}
    ours = partial(_errors_by, ns.NormalModel, y, design, **two_ways)
    yield Case("NormalModel, clusters in two ways", size, ours, ols)


def _censored_laws(size):
    """Yield fits without regressors to oil's returns, with a twentieth at two limits."""
    oil = np.resize(OIL, size)
    lower, upper = np.quantile(oil, [0.025, 0.975])
    data = stats.CensoredData(
        uncensored=oil[(lower < oil) & (oil < upper)],
        left=np.full(np.sum(oil <= lower), lower),
        right=np.full(np.sum(oil >= upper), upper),
    )
    plain = scipy_fit(oil)
    yield Case("NIGModel of CensoredData", size, partial(_errors_by, ns.NIGModel, data), plain)
    yield Case("the same, with its summary", size, partial(_summary, ns.NIGModel(data)), plain)
    peer = {"scipy": (partial(stats.norm.fit, data), 1)}
    yield Case("NormalModel of CensoredData", size, partial(_errors_by, ns.NormalModel, data), peer)

    waits = stats.CensoredData.right_censored(np.minimum(abs(oil), upper), abs(oil) > upper)
    peer = {"scipy": (partial(stats.expon.fit, waits, floc=0), 1)}
    ours = partial(_errors_by, ns.ExponentialModel, waits)
    yield Case("ExponentialModel of CensoredData", size, ours, peer)


def inference():
    rng = np.random.default_rng(0)
    for size in (250, 5000, 50_000):
        yield from _kinds_of_errors(size, rng)
        yield from _censored_laws(size)

        outcomes = np.resize(OIL, size)
        laws = [
            ("NIG", ns.norminvgauss(*SHAPES[0])),
            ("normal or exponential", ns.norm(0, 0.02)),
            ("normal or exponential", ns.expon(-0.5, 0.5)),
            ("forecast", ns.forecast(OIL).dist),
        ]
        for name, law in laws:
            its_cdf = {"its cdf": (partial(law.cdf, outcomes), 1)}
            yield Case(f"crps of one {name} law", size, partial(law.crps, outcomes), its_cdf)


def forecasts():
    for series in (SP500, NASDAQ, OIL):
        values = series.iloc[-5000:]
        one = {"arch's GJR": (partial(gjr_forecast, values), 1)}
        yield Case("forecast and risk", 5000, lambda v=values: ns.forecast(v).risk(), one, 5)
        windows = [values[max(end - 1000, 0) : end] for end in range(250, 5000, 63)]
        refits = {"arch's GJR, refitted": (lambda v=windows: list(map(gjr_forecast, v[::4])), 4)}
        yield Case("default backtest", 5000, partial(ns.backtest, values), refits, 10)
    bars = nasdaq.load()
    ranges = np.log(bars["High"] / bars["Low"])
    values = NASDAQ.iloc[-5000:]
    peer = {"arch's GJR": (partial(gjr_forecast, values), 1)}
    with_ranges = partial(ns.forecast, values, ranges=ranges)
    yield Case("forecast and risk, with ranges", 5000, lambda: with_ranges().risk(), peer)
    plain = {"without": (partial(ns.backtest, values), 1)}
    yield Case("backtest with ranges", 5000, partial(ns.backtest, values, ranges=ranges), plain)
    for size in (250, 50_000):
        values = np.tile(OIL, 7)[-size:]
        peer = {"arch's GJR": (partial(gjr_forecast, values), 1)}
        yield Case("forecast and risk", size, lambda v=values: ns.forecast(v).risk(), peer)
    for count in (500, 5000):
        panel = pd.DataFrame({i: np.roll(OIL, 7 * i)[:5000] for i in range(count)})
        fits = {"50 of arch's GJR": (one["arch's GJR"][0], 50)} if count == 500 else {}
        yield Case(
            "forecast of a panel of 5,000 days",
            count,
            lambda v=panel: ns.forecast(v).risk(),
            fits,
            1 if fits else None,
        )
    alone = {"one worker": (partial(ns.forecast, panel), 1)}
    yield Case("the same with workers=2", count, partial(ns.forecast, panel, workers=2), alone)
    yield Case(
        "backtest of a panel, two levels",
        50,
        partial(ns.backtest, panel.iloc[:, :50], [0.975, 0.99]),
    )
    tested = ns.backtest(NASDAQ)
    yield Case("evaluate", 5030, partial(ns.evaluate, NASDAQ, {"ours": tested.forecasts}))
    for size in (250, 5000, 50_000):
        summary = partial(backtest_summary, np.tile(OIL, 7)[-size - 250 :], 0.975)
        yield Case("backtest and summary at 97.5%", size, summary)
    yield Case("RollingNIG's risk", 5030, ns.RollingNIG(NASDAQ, 250).fit().risk)
    yield Case("forecast's plot, drawn", 5030, partial(drawn, ns.forecast(NASDAQ).plot))


def _normix_fit(values):
    import jax  # noqa: PLC0415

    jax.config.update("jax_enable_x64", True)
    import normix  # noqa: PLC0415

    values = jax.numpy.asarray(values)
    fastest = {"e_step_backend": "cpu", "m_step_backend": "cpu"}  # 20 times its default's speed
    return normix.NormalInverseGaussian.default_init(values).fit(values, **fastest)


def _factor_law(size):
    loadings = RNG.normal(size=(size, 3))
    cov = (loadings @ loadings.T + np.eye(size)) / 4e4
    return ns.multivariate_nig(
        RNG.normal(size=size) / 1e4,
        cov,
        zeta=1.2,
        rho=-cov[0] / np.sqrt(cov[0, 0] * cov.diagonal()) / 8,
    )


def _joint_fit(values):
    return ns.MultivariateNIGModel(values).fit()


def joint():
    pair = pd.concat([SP500.rename("a"), NASDAQ.rename("b")], axis=1)
    one_column = {"scipy's fit of one column": scipy_fit(SP500)["scipy"]}
    peers = dict(one_column)
    if importlib.util.find_spec("normix"):
        _normix_fit(pair.to_numpy())  # compiles
        peers["normix"] = partial(_normix_fit, pair.to_numpy()), 1
    yield Case("joint fit of 2 columns", 5030, partial(_joint_fit, pair), peers, 5)
    yield Case("joint fit, with errors", 5030, lambda: ns.MultivariateNIGModel(pair).fit().bse)
    for size, width, target in (
        (250, 20, None),
        (2500, 20, None),
        (25_000, 20, None),
        (2500, 100, 1 / 1.4),
        (2500, 500, 1 / 40),
        (25_000, 500, None),
    ):
        values = _factor_law(width).rvs(size, RNG)
        yield Case(
            f"joint fit of {width} columns", size, partial(_joint_fit, values), one_column, target
        )
    for width in (2, 20, 200):
        law = _factor_law(width)
        student, points = stats.multivariate_t(law.mean, law.cov, 5), law.rvs(10**4, RNG)
        for name, args in (("logpdf", (points,)), ("rvs", (10**4, RNG))):
            peer = {"scipy's multivariate_t": (partial(getattr(student, name), *args), 1)}
            ours = partial(getattr(law, name), *args)
            goal = 1 if (name, width) == ("logpdf", 20) else None
            yield Case(f"joint {name}, 10,000 rows", width, ours, peer, goal)
        yield Case("contributions", width, partial(law.contributions, np.ones(width)))
        yield Case("min_es", width, law.min_es)
        yield Case("min_es, long only", width, partial(law.min_es, bounds=(0, 1)))
        yield Case(
            "joint fit and summary, 2,500 rows",
            width,
            lambda v=points: str(_joint_fit(v[:2500]).summary()),
        )
