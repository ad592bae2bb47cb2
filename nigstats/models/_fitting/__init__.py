"""From a family and its data to an estimate.

An `Estimator` is a family with its `Restrictions` and one of the `methods`. It fits batches of
samples, and judges a user's one sample against the supremum of its likelihood. A `Fit` keeps that
sample with its estimate, for whatever needs refits, such as the bootstrap.
"""
