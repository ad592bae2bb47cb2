"""The volatilities: what scales the returns from day to day.

`base` says what a volatility must do, and `registry` lists them by the names that users pass.
`blend`, `ewma` and `gjr` hold one each. All of them see a series as its `moves`, which leave out
zeros and `halts`, and are fitted to `windows` of them. `averages` has the moving averages that they
share, `ranges` the use of each day's high and low, and `scale_regression` the blend's fit.
"""
