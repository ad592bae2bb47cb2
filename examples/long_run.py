"""The long-run risk of the S&P 500, and its drift; saves its picture in the working directory."""

from arch.data import sp500

import nigstats as ns

returns = ns.returns(sp500.load()["Adj Close"])

print("Over twenty years, in percent")
print((100 * ns.NIGModel(returns).fit().risk(levels=[0.975, 0.99], horizons=[1, 10])).round(2))

rolling = ns.RollingNIG(returns, window=250).fit()
var = 100 * rolling.risk(0.99)["var"]
print(f"\nThe 99% value at risk of single years runs from {var.min():.1f} to {var.max():.1f}.")
rolling.plot().savefig("rolling.png")
