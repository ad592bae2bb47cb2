"""The tests and scores of forecasts, which `table` gathers into a row for each model.

A *breach* is a loss beyond the value at risk, and `tail` is its probability, 1 - level. Breaches
are so few that the usual chi-square and t laws give wrong p-values. But under a true model they are
independent coin flips. So `counts` works out its tests' laws exactly, while `dynamic_quantile`,
`shortfall` and `comparison` set their statistics against those of simulated `paths` of breaches.

Before it scores anyone's forecasts, `evaluate` looks for two mistakes: `origin` finds a backtest's
forecasts that are for another level or horizon, and `hindsight` those that have seen their own day.
"""
