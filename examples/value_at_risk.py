"""Tomorrow's risk, and its backtest; saves its pictures in the working directory."""

from arch.data import sp500

import nigstats as ns

returns = ns.returns(sp500.load()["Adj Close"]).rename("S&P 500")

tomorrow = ns.forecast(returns)
print("After 2018-12-31, in percent")
print((100 * tomorrow.risk(levels=[0.975, 0.99], horizons=[1, 10])).round(2))
tomorrow.plot().savefig("forecast.png")

backtest = ns.backtest(returns, 0.99)
columns = ["breaches", "kupiec_p", "independence_p", "dq_p", "es_ratio", "severity_p"]
print(f"\n{backtest}")
print(backtest.summary()[columns].round(3))
backtest.plot().savefig("backtest.png")
