"""The steps that `forecast`, `backtest` and books share.

`series` reads the returns into a `ReturnTable`. A `Forecaster` holds the user's choices: it cuts a
series into estimation windows, and fits the volatility and the law of the `shocks` to each.
`next_return` applies it to the last window of each series, and `replay` to every past one, where
the `baselines` join it. Both reach several days by the rule in `horizons`.
"""
