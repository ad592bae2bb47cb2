"""A classroom tour of maximum likelihood; saves its pictures in the working directory."""

import warnings

import numpy as np
import pandas as pd
from arch.data import sp500
from matplotlib import pyplot as plt
from scipy import stats
from statsmodels.stats.stattools import jarque_bera
from statsmodels.tools.sm_exceptions import InvalidTestWarning

import nigstats as ns

rng = np.random.default_rng(2014)

# The normal law: the estimates are the sample mean, and the std with divisor n.
heights = ns.norm.from_std(mean=40, std=10).rvs(1000, random_state=rng)
normal = ns.NormalModel(heights).fit()
three_ways = {
    "nigstats": normal.params,
    "closed form": [heights.mean(), heights.std()],
    "scipy": stats.norm.fit(heights),
}
print("Normal, drawn with mean 40 and std 10")
print(pd.DataFrame(three_ways, ["mu", "sigma"]))

# The exponential law has one parameter with two names. The scale is the mean wait; the rate,
# its reciprocal, counts events per unit of time. NumPy and scipy take the scale, R the rate.
waits = ns.expon.from_scale(scale=5).rvs(1000, random_state=rng)
by_scale = ns.ExponentialModel(waits).fit()
by_rate = ns.ExponentialModel(waits, convention="rate").fit()
scipy_scale = stats.expon.fit(waits, floc=0)[1]
three_ways = {
    "nigstats": [*by_scale.params, *by_rate.params],
    "closed form": [waits.mean(), 1 / waits.mean()],
    "scipy": [scipy_scale, 1 / scipy_scale],
}
print("\nExponential, drawn with scale 5, which is rate 0.2")
print(pd.DataFrame(three_ways, ["scale", "rate"]))

fig, (left, right) = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
normal.plot_density(left)
by_scale.plot_density(right)
fig.savefig("closed_forms.png")

# A normal law can be fitted to anything. Jarque and Bera's test asks whether it should be.
returns = ns.returns(sp500.load()["Adj Close"]).loc["2014"].rename("S&P 500 return, 2014")
fits = {"normal": ns.NormalModel(returns).fit(), "NIG": ns.NIGModel(returns).fit()}
simulated = fits["normal"].dist.rvs(len(returns), random_state=rng)
tests = {"2014 returns": jarque_bera(returns), "simulated normal": jarque_bera(simulated)}
print("\nJarque-Bera")
print(pd.DataFrame(tests, ["statistic", "p-value", "skewness", "kurtosis"]).T.round(4))

# The NIG law has the sharper peak and the longer tails that the normal lacks.
# The returns cluster, so the test warns that its p-values may be too small.
with warnings.catch_warnings(action="ignore", category=InvalidTestWarning):
    mended = {
        name: {
            "AIC": fit.aic,
            "Anderson-Darling p": fit.goodness_of_fit(rng=0).loc["anderson_darling", "pvalue"],
            "1% quantile": fit.dist.ppf(0.01),
        }
        for name, fit in fits.items()
    }
print(f"\nThe sample's 1% quantile is {returns.quantile(0.01):.4f}")
print(pd.DataFrame(mended).T.round(4))

fig, axes = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for ax, log in zip(axes, (False, True), strict=True):
    ns.plot_fits(returns, {name: fit.dist for name, fit in fits.items()}, ax, log)
fig.savefig("returns_2014.png")
