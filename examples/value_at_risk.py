"""From a fit to a backtested value at risk; saves its pictures in the working directory."""

from arch.data import sp500

import nigstats as ns

returns = ns.returns(sp500.load()["Adj Close"])

print("The long-run risk, in percent")
print((100 * ns.NIGModel(returns).fit().risk(levels=[0.975, 0.99], horizons=[1, 10])).round(2))

# One law does not hold for twenty years...
ns.RollingNIG(returns, window=250).fit().plot().savefig("rolling.png")

# ...so a daily forecast has to follow the volatility.
columns = ["breaches", "expected", "kupiec_p", "independence_p", "traffic_light", "es_p"]
print("\nThe last 250 days, as they are")
print(ns.backtest(returns, volatility=None, window=250).summary()[columns].round(3))

backtest = ns.backtest(returns)
print("\nScaled by an EWMA volatility")
print(backtest.summary()[columns].round(3))
backtest.plot().savefig("backtest.png")
