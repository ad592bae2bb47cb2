"""The steps that `forecast`, `backtest` and books share."""
