"""A univariate model's data, from arrays, pandas or formulas.

A *design* is a matrix of regressors; a model may have one each for the mean, the scale and the
skew. `columns` reads the user's arguments, `formulas` evaluates formulas, and `regressors` checks
and describes each design. The model keeps the result as a `Dataset`, which also reads new rows.
"""
