"""The NASDAQ on the S&P 500, with NIG errors and by least squares."""

import pandas as pd
from arch.data import nasdaq, sp500
from statsmodels.iolib.summary2 import summary_col

import nigstats as ns

prices = pd.DataFrame({"nasdaq": nasdaq.load()["Adj Close"], "market": sp500.load()["Adj Close"]})
returns = 100 * ns.returns(prices)

nig = ns.NIGModel.from_formula("nasdaq ~ market", returns).fit()
least_squares = ns.NormalModel.from_formula("nasdaq ~ market", returns).fit()

# "alpha" and "beta" are the errors' shapes; the CAPM's own are "Intercept" and "market".
table = summary_col(
    [nig, least_squares],
    model_names=["NIG", "normal"],
    info_dict={"log-likelihood": lambda fit: f"{fit.llf:.1f}"},
    include_r2=False,
)
print(table)
print(f"\nmarket = 1: t = {nig.t_test('market = 1').tvalue.item():.1f}")
