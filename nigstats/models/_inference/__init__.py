"""How uncertain a fit is: its standard errors, intervals and tests.

A fit is first reduced to a `Linearization`, which holds each row's *influence*: how far that row
moves the estimate. Its coordinates are those in which the Hessian's covariance is the identity, so
any other covariance reads as a ratio to the Hessian's.

`choice.measure` then turns the user's `Request` into an `Uncertainty`, from which every error,
interval and test of the results follows. Where the request names no covariance, `choice` picks one
by the tests in `symptoms`.
"""
