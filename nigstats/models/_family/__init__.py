"""What a kind of model must supply, and the tools that the kinds share for it.

A `Family` is the mathematics of one kind of model. Given data it returns an `Estimate`, which can
be reduced to a `Linearization`, from which every standard error follows. `reference` turns errors
into intervals, and `fisher` has the expected information, which the score test needs.
`location_scale` is the family that the normal and exponential models build on, and `residuals` has
the quantile residuals of any family.
"""
