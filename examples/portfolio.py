"""The risk of a hedged book; saves its pictures in the working directory."""

import pandas as pd
from arch.data import nasdaq, sp500, wti

import nigstats as ns

prices = pd.DataFrame(
    {
        "S&P 500": sp500.load()["Adj Close"],
        "NASDAQ": nasdaq.load()["Adj Close"],
        "oil": wti.load()["DCOILWTICO"],
    }
).loc["1999":"2018"]

book = ns.Portfolio(prices, {"NASDAQ": 3e6, "S&P 500": -2e6, "oil": 5e5})
print(book.risk(levels=[0.975, 0.99], horizons=[1, 10]).round(-2))
print("\nContributions to the 97.5% expected shortfall")
print(book.contributions(0.975).round(-2).to_string())
print("\nIf the S&P 500 falls by 7%")
print(book.stress({"S&P 500": -0.07}).round({"return": 3, "pnl": -2}))
print(f"\n{book.backtest(0.99)}")
book.plot_contributions().savefig("contributions.png")

joint = ns.MultivariateNIGModel(book.returns).fit()
joint.plot_diagnostics().savefig("joint.png")
