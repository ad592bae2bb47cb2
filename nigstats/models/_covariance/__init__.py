"""The covariance of a fit's estimates: which kind it gets, and how each kind is computed.

`request` checks what the user asked for. If that names no kind, `choice` picks one by the tests in
`symptoms`, and `widening` and `few_rows` compute it. The kinds that must be asked for by name are
in `named`. The result is an `Uncertainty`, from which every error, interval and test follows.

All of it works in the coordinates of a `Linearization`, where the Hessian's covariance is the
identity. So any other covariance reads as a ratio to the Hessian's.
"""
