"""The statsmodels adapter: models, their results and what is built on them.

A model has `Data` and a `Family`. An `Estimator` turns data into an `Estimate`, `outcome.assess`
judges that against the supremum, and `LawResults` presents it. Whatever needs refits, such as the
bootstrap, takes a `Fit`: the estimator, the data and the parameters that they gave.

`BaseResults` holds what the univariate and the joint results share, and `_inference` computes their
errors and tests.
"""

from nigstats.models._storage import old_names

old_names.register()
