"""Forecasts of value at risk and expected shortfall, and their tests.

Users call what these hold, through the names that `nigstats` exports:

- `forecasting`: the law and the risk of the next return.
- `backtesting`: that same forecast for each past day, beside baselines.
- `evaluation`: the tests of a backtest, for anyone's forecasts.
- `innovations`: the NIG law for arch's volatility models.
- `book`: positions in money.

The rest is internal. A return is a volatility times a shock: `volatility` has the choices of the
first, and `engine` fits the law of the second and makes the forecasts. `scoring` tests them.
`plots` draws them, and `units` writes returns, money and periods for tables and pictures.
"""
