"""Fit the NIG law to twenty years of daily S&P 500 returns."""

from arch.data import sp500

import nigstats as ns

returns = ns.returns(sp500.load()["Adj Close"])
nig = ns.NIGModel(returns).fit()
normal = ns.NormalModel(returns).fit()

print(nig.summary())
print(f"\n1% quantile: NIG {nig.dist.ppf(0.01):.2%}, normal {normal.dist.ppf(0.01):.2%},", end=" ")
print(f"sample {returns.quantile(0.01):.2%}")
