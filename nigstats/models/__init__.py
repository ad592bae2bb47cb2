"""The models, which are statsmodels' `GenericLikelihoodModel`s, and their results.

`nig`, `normal` and `exponential` each hold a model with its mathematics, a `Family`. They share one
model class, in `base`, and one results class, in `results`, which delegate to the steps of a fit:

============== ============================================================================
`_design`      reads the data and the formulas
`_family`      says what a kind of model must supply
`_fitting`     applies a method and restrictions, and judges the estimate
`_covariance`  chooses and computes the standard errors
`_inference`   derives tests, intervals and the bootstrap from those
`_statsmodels` keeps statsmodels' contract, for the joint model too
`_storage`     saves results, and opens those of earlier releases
============== ============================================================================

`joint` is the model of several series, and `windows` makes many plain NIG fits at once.
"""

from nigstats.models._storage import old_names

old_names.register()
