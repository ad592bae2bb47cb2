"""Five ways to fit the NIG law to the S&P 500; saves its pictures in the working directory."""

import warnings

import pandas as pd
from arch.data import sp500
from matplotlib import pyplot as plt
from scipy import stats
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns

returns = ns.returns(sp500.load()["Adj Close"]).rename("S&P 500 log return")
print(f"skewness {stats.skew(returns):.3f}, excess kurtosis {stats.kurtosis(returns):.3f}\n")

normal = ns.NormalModel(returns).fit()
normal.plot_density().savefig("sp500_normal.png")

model = ns.NIGModel(returns)
moments = model.fit(method="moments")
searched = model.fit(moments.params, method="random-search", maxiter=50, rng=0)
refined = model.fit(searched.params)
fits = {
    "normal": normal,
    "moments": moments,
    "random search": searched,
    "refined": refined,
    "EM": model.fit(method="em"),
    "mu at the mean": model.fit_constrained({"mu": returns.mean()}),
}
table = pd.DataFrame({name: fit.params for name, fit in fits.items() if fit is not normal}).T
table = table.reindex(fits).assign(loglike=[fit.llf for fit in fits.values()])
print(table.round({"alpha": 3, "beta": 3, "mu": 6, "delta": 6, "loglike": 3}))

fig, axes = plt.subplots(1, 2, figsize=(11, 4.2), layout="constrained")
for ax, log in zip(axes, (False, True), strict=True):
    ns.plot_fits(returns, {name: fit.dist for name, fit in fits.items()}, ax, log)
fig.savefig("sp500_fits.png")

fig, axes = plt.subplots(1, 2, figsize=(9, 4.2), layout="constrained")
for ax, name, fit in zip(axes, ("normal", "NIG"), (normal, refined), strict=True):
    fit.plot_pp(ax)
    ax.set_title(name)
    # The returns cluster, so the test warns that its p-values are too small.
    with warnings.catch_warnings(action="ignore", category=InvalidTestWarning):
        tests = fit.goodness_of_fit(n_mc_samples=199, rng=0)
    statistic, pvalue = tests.loc["chi_square"]
    print(f"{name}: chi-square {statistic:.1f} on {tests.attrs['bins']} bins, p = {pvalue:.3f}")
fig.savefig("sp500_pp.png")
