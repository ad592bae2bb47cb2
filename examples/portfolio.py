"""The risk of a hedged book on untidy prices; saves its pictures in the working directory."""

import pandas as pd
from arch.data import nasdaq, sp500, vix, wti

import nigstats as ns

# Oil has its own holidays, and no price on the last day. The VIX is known from 2014 only.
prices = pd.DataFrame(
    {
        "S&P 500": sp500.load()["Adj Close"],
        "NASDAQ": nasdaq.load()["Adj Close"],
        "oil": wti.load()["DCOILWTICO"],
        "VIX": vix.load()["vix"],
    }
).loc["1999":"2018"]
prices["cash"] = 1.0

holdings = {"NASDAQ": 3e6, "S&P 500": -2e6, "oil": 5e5, "VIX": 3e4, "cash": 1e6}
book = ns.Portfolio(prices, holdings)
print(book.summary())

print("\nIf the S&P 500 falls by 7%")
print(book.stress({"S&P 500": -0.07}).round({"return": 3, "pnl": -2}))

sold = book.trade({"oil": -5e5, "cash": 5e5})
print("\nWithout the oil")
print(sold.risk().round(-2))

print(f"\n{book.backtest(0.99)}")
book.plot_contributions().savefig("contributions.png")

common_days = prices[["NASDAQ", "S&P 500", "oil"]].dropna()
joint = ns.MultivariateNIGModel(ns.returns(common_days, "simple")).fit()
joint.plot_diagnostics().savefig("joint.png")
