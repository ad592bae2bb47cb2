"""How the S&P 500's risk depends on the VIX; saves its picture in the working directory."""

import numpy as np
import pandas as pd
from arch.data import sp500, vix
from matplotlib import pyplot as plt

import nigstats as ns

returns = 100 * ns.returns(sp500.load()["Adj Close"])
yesterday = vix.load()["vix"].dropna().shift()
data = pd.DataFrame({"r": returns, "vix": yesterday}).dropna()

results = ns.NIGModel.from_formula("r ~ 1", data, scale="~ np.log(vix)").fit()
print(results.summary())
print(f"\nThe VIX adds {results.llf - results.llnull:.0f} to the log-likelihood.")

# Each day has a law of its own, and so quantiles of its own.
low, inner_low, inner_high, high = results.get_distribution().ppf(np.c_[[0.01, 0.1, 0.9, 0.99]])
below = data.r[data.r < low]
print(f"{len(below)} of {len(data)} returns lie below their 1% quantile.")

fig, ax = plt.subplots(figsize=(10, 4.2), layout="constrained")
ax.fill_between(data.index, low, high, color="C0", alpha=0.2, linewidth=0, label="1% to 99%")
ax.fill_between(data.index, inner_low, inner_high, color="C0", alpha=0.35, lw=0, label="10% to 90%")
ax.plot(data.r, ".", color="0.2", markersize=2, label="return")
ax.plot(below, "vC3", markersize=5, label="below the 1% quantile")
ax.set(ylabel="S&P 500 return, %", xlim=data.index[[0, -1]])
ax.set_title("Fitted quantiles, given the VIX of the day before", loc="left")
ax.legend(frameon=False, ncols=4, loc="upper left")
fig.savefig("quantiles.png")
