"""A user's script, for mypy: each `type: ignore` marks a mistake that it must find."""

import numpy as np
import pandas as pd
from scipy import optimize, stats

import nigstats as ns


def sound(values: list[float]) -> float:
    res = ns.NIGModel(values).fit()
    res.resid.plot()
    loss: float = res.dist.horizon(10).value_at_risk(0.99)
    first = ns.norminvgauss(1, 0).pdf(np.array(values))[0]
    return res.bse["alpha"] + res.aic + res.dist.classical.alpha + loss + first


def mistaken(values: list[float], results: ns.LawResults) -> None:
    res = ns.NIGModel(values).fit()
    res.rsk()  # type: ignore[attr-defined]
    res.dist.value_at_rsk(0.99)  # type: ignore[attr-defined]
    res.dist.horizon(10).pff(0.01)  # type: ignore[attr-defined]
    res.dist.logpdf(0.0).upper()  # type: ignore[attr-defined]
    res.dist.crps(0.0).upper()  # type: ignore[attr-defined]
    results.model.nonsense()  # type: ignore[attr-defined]
    ns.norminvgauss(1, 0).cfd(0.0)  # type: ignore[attr-defined]
    ns.norm.from_std(mean=0, std=1).entrpy()  # type: ignore[attr-defined]
    ns.ExponentialModel(values).fit().dist.horizon(2)  # type: ignore[attr-defined]
    ns.NIGModel.from_formula("y ~ 1", {"y": values}).fit().sumary()  # type: ignore[attr-defined]
    ns.forecast(values, tails="heavy")  # type: ignore[call-overload]
    ns.MultivariateNIGModel([values]).fit().dist.min_se()  # type: ignore[attr-defined]


def sound_models(frame: pd.DataFrame) -> float:
    model = ns.NIGModel(frame["y"], frame[["x"]], freq_weights=frame["w"], missing="drop")
    res = model.fit(method="bfgs", gtol=1e-8, cov_type="HAC", cov_kwds={"maxlags": 3})
    res.get_robustcov_results("cluster", groups=frame[["firm", "year"]]).conf_int(method="profile")
    res.compare_lr_test(model.fit_constrained({"beta": 0})).pvalue.is_integer()
    res.compare_lr_test(ns.NormalModel(frame["y"], frame[["x"]]).fit())
    res.t_test("x = 1")
    res.wald_test((np.eye(4)[:1], [0.0]))
    res.get_prediction(frame[:3]).summary_frame()
    ns.NIGModel.from_formula("y ~ x", frame, scale="~ x", freq_weights=frame["w"]).fit()
    ns.ExponentialModel.from_formula("y ~ 1", frame, convention="rate").fit()
    joint: ns.MultivariateResults = ns.MultivariateNIGModel(frame).fit(cov_type="jackknife")
    return res.risk(0.99, [1, 10], exog=frame.tail(1))["var"].iloc[0] + joint.llf + res.nobs


def sound_censoring(frame: pd.DataFrame, values: list[float]) -> bool:
    res = ns.NIGModel(frame["y"], frame[["x"]], censored=frame["y"] >= 0.1).fit()
    tobit = ns.NormalModel(frame["y"], exog_scale=frame[["x"]], censored=[0, 1, -1]).fit()
    res.compare_lr_test(tobit)
    ns.NormalModel.from_formula("y ~ x", frame, scale="~ x", censored=frame["mark"]).fit()
    ns.NormalModel(stats.CensoredData(values, right=[1.0])).fit().dist.horizon(2)
    ns.ExponentialModel(frame["y"], frame[["x"]], convention="rate", censored=frame["open"]).fit()
    return res.boundary == "no_mean" and res.model.censored is not None


def mistaken_censoring(values: list[float]) -> None:
    ns.NIGModel(values, censord=values)  # type: ignore[call-arg]
    ns.NIGModel(values, censored={"left": values})  # type: ignore[arg-type]
    ns.ExponentialModel(values, exog_scale=values)  # type: ignore[call-arg]
    ns.MultivariateNIGModel([values], censored=values)  # type: ignore[call-arg]


def mistaken_models(values: list[float]) -> None:
    ns.NIGModel(values, freq_wieghts=values)  # type: ignore[call-arg]
    ns.NIGModel(values, missing="skip")  # type: ignore[arg-type]
    ns.NormalModel(values, exog_skew=values)  # type: ignore[call-arg]
    ns.ExponentialModel(values, convention="mean")  # type: ignore[arg-type]
    ns.NIGModel.from_formula("y ~ 1", {"y": values}, sacle="~ 1")  # type: ignore[call-arg]
    model = ns.NIGModel(values)
    model.fit(method="newtn")  # type: ignore[arg-type]
    model.fit(cov_type="block")  # type: ignore[arg-type]
    model.fit(covtype="HAC")  # type: ignore[call-arg]
    model.fit().conf_int(method="profil")  # type: ignore[arg-type]
    model.fit().get_robustcov_results("HAC", max_lags=3)  # type: ignore[call-arg]
    ns.MultivariateNIGModel([values]).fit(cov_type="HAC")  # type: ignore[arg-type]


def sound_laws(values: list[float], series: pd.Series) -> float:
    a, b, loc, scale = ns.norminvgauss.fit(series, 1, 0, fix_b=0, floc=0, method="MM")
    ns.norminvgauss.fit(stats.CensoredData(values, right=[1.0]), optimizer=optimize.fmin)
    mean, std = ns.norm.fit(values, fscale=2)
    ns.norminvgauss.cdf(series, a=a, b=b, loc=loc, scale=scale)
    ns.norminvgauss.rvs(a, b, size=(2, 3), random_state=np.random.default_rng(0))
    law = ns.norminvgauss.from_shape(mean=mean, std=[std, 1], zeta=1, rho=0)
    law.rvs(5, random_state=np.int64(1))
    joint = ns.multivariate_nig({"x": 0, "y": 0}, np.eye(2), zeta=1, rho=0.1, seed=0)
    joint.marginal(["x"]).logpdf(series)
    joint.min_es(0.99, bounds=(0, {"x": 0.5}))
    joint.min_es(bounds=np.transpose([(0, 1), (0, 1)]))
    joint.contributions(series, measure="var")
    joint.conditional({"x": -1}).mean["y"]
    ns.multivariate_nig.rvs([0, 0], zeta=1, size=3, random_state=0)
    return float(ns.expon(0, 2).stats("m")) + ns.norm().expect(np.cos, lb=0, epsrel=1e-6)


def mistaken_laws(values: list[float]) -> None:
    ns.norminvgauss.fit(values, flock=0)  # type: ignore[call-arg]
    ns.norminvgauss.fit(values, method="mel")  # type: ignore[arg-type]
    ns.norm.fit(values, fa=1)  # type: ignore[call-arg]
    ns.norminvgauss(1, 0, sacle=2)  # type: ignore[call-arg]
    ns.norminvgauss.cdf(0, 1, 0, sacle=2)  # type: ignore[call-arg]
    ns.expon.std(rate=2)  # type: ignore[call-arg]
    ns.norm.rvs(seed=0)  # type: ignore[call-arg]
    ns.norm().rvs(szie=3)  # type: ignore[call-arg]
    ns.norm().expect(lower=0)  # type: ignore[call-arg]
    ns.norm.from_std(mean=0, sd=1)  # type: ignore[call-arg]
    ns.multivariate_nig.pdf([0, 0], zeta=1, roh=0)  # type: ignore[call-arg]
    joint = ns.multivariate_nig([0, 0], zeta=1)
    joint.min_es(bound=(0, 1))  # type: ignore[call-arg]
    joint.contributions([1, 1], measure="cvar")  # type: ignore[arg-type]
    ns.forecast(values).dist.expect(lower=0)  # type: ignore[call-arg]


def sound_books(prices: pd.DataFrame) -> float:
    book = ns.Portfolio(prices, {"a": 100, "b": -50}, volatility="ewma", decay=0.97, window=None)
    book = book.trade(pd.Series({"a": 1.0}))
    book.backtest([0.975, 0.99], volatility=None, tails="nig", window=None).summary()
    bonds = ns.Portfolio.from_returns(prices.diff(), {10: -850.0})
    loss: float = book.forecast.dist.std() + bonds.stress({10: 25})["pnl"].sum()
    return loss + book.contributions(0.99, "var", horizon=10).sum() + book.risk(0.99)["es"].iloc[0]


def sound_windows(prices: pd.DataFrame) -> pd.DataFrame:
    table: pd.DataFrame = ns.returns(prices, kind="simple")
    series: pd.Series = ns.returns(prices["a"])
    ns.returns([100, 110, None, 99]).reshape(-1, 1)
    ns.returns(np.ones((9, 2))).mean(axis=0)
    rolling = ns.RollingNIG(series, 250, missing="skip").fit(cov_type="blocks", workers=map)
    rolling.plot(params=True).savefig("rolling.png")
    return ns.fit_columns(table, cov_type="nonrobust").join(rolling.params)


def mistaken_books_and_windows(prices: pd.DataFrame) -> None:
    book = ns.Portfolio(prices, {"a": 1.0}, windw=250)  # type: ignore[call-arg]
    ns.Portfolio.from_returns(prices, {"a": 1.0}, volatility="garch")  # type: ignore[arg-type]
    book.backtest(tials="nig")  # type: ignore[call-arg]
    book.backtest(tails="heavy")  # type: ignore[arg-type]
    book.contributions(0.99, "cvar")  # type: ignore[arg-type]
    book.trade({"a": 1.0}).stres({"a": -0.1})  # type: ignore[attr-defined]
    ns.RollingNIG(prices["a"], missing="none")  # type: ignore[arg-type]
    ns.RollingNIG(prices["a"]).fit(cov_type="HC0")  # type: ignore[arg-type]
    ns.RollingNIG(prices["a"]).fit().conf_itn()  # type: ignore[attr-defined]
    ns.fit_columns(prices, min_obs=30)  # type: ignore[call-arg]
    ns.returns(prices, kind="logs")  # type: ignore[call-overload]


def sound_risk(returns: pd.Series, panel: pd.DataFrame, ranges: pd.Series) -> float:
    plain = ns.forecast(returns, tails="nig").dist
    tailed = ns.forecast(returns, ranges=ranges, volatility="blend", window=None).dist
    one = ns.forecast(panel, volatility=None, tails="nig", workers=map)["oil"]
    tested = ns.backtest(returns, [0.975, 0.99], horizon=10)
    tested.plot(level=0.99, baseline="normal")
    theirs = {"ours": tested.forecasts_of("historical"), "vendor": np.ones(9)}
    scores = ns.evaluate(returns, {"ours": tested.forecasts, "vendor": returns.abs()}, rng=1)
    spread: float = plain.std()
    loss: float = plain.horizon(10).value_at_risk(0.99)
    print(one.dist.classical.alpha, tailed.lower.shape, tailed.std())
    for name, each in ns.forecast(panel).items():
        print(name, each.dist.ppf(0.01), each.volatility)
    ns.evaluate(returns, theirs)
    ns.Portfolio(panel, {"oil": 1.0}).forecast.dist.std()
    return spread + loss + scores["dq_p"].min() + one.risk(0.99, [1, 10])["es"].sum()


def mistaken_risk(values: list[float]) -> None:
    ns.forecast(values, tails="heavy")  # type: ignore[call-overload]
    ns.forecast(values, volatility="garch")  # type: ignore[call-overload]
    ns.forecast(values, windw=500)  # type: ignore[call-overload]
    ns.forecast(values).risk(level=0.99)  # type: ignore[call-arg]
    ns.forecast(values).plot(levl=0.99)  # type: ignore[call-arg]
    ns.forecast(values).dist.horizon(10)  # type: ignore[attr-defined]
    ns.forecast(values, tails="nig").dist.sdt()  # type: ignore[attr-defined]
    ns.backtest(values, volatility="ewm")  # type: ignore[arg-type]
    ns.backtest(values, horizons=10)  # type: ignore[call-arg]
    ns.backtest(values).forecasts_of("gaussian")  # type: ignore[arg-type]
    ns.backtest(values).plot(baseline="student")  # type: ignore[arg-type]
    ns.backtest(values).summary(seed=1)  # type: ignore[call-arg]
    ns.evaluate(values, {"ours": values}, levels=0.99)  # type: ignore[call-arg]
    ns.evaluate(values, [values])  # type: ignore[arg-type]
