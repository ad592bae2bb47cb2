"""Risk workflows: forecasts, backtests, books, rolling and panel fits, and innovations for arch.

A forecast is a `Volatility` times a law of the *shocks*, the returns scaled by it. A `Forecaster`
holds both choices; `forecast` applies it to the last day, and `backtest` to every day. Both reach
several days by the rule in `horizons`.
"""
