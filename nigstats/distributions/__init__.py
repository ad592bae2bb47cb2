"""The laws, in the manner of scipy's.

`nig`, `normal` and `exponential` hold the three drop-ins for scipy's distributions. Each writes the
functions of its standard law, with loc 0 and scale 1. From those, `base` and `frozen` make the
public methods, with the help of `pointwise`, `expectation` and `keywords`; `nig_fit` fits the NIG.

`multivariate` is the joint law, `joint_arguments` reads its arguments, and `allocation` has the
risk of its portfolios. `pareto_tailed` is the law of a forecast. `hosts` and `_scipy_private` hold
what the others take from scipy's classes.
"""
