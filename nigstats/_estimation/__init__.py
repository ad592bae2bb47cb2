"""Estimators: arrays in, small records out, and batched over samples.

The records, in the order in which a fit makes them:

=========== ==========================================================================
Data        samples, regressors and weights, in the user's units
Sample      the same in standard units, where every search runs
Likelihood  a sample, and the `Layout` that says what each number of a *point* means
Chart       a likelihood in the coordinates that Newton's method moves
Climb       where each run of Newton's method ended
Solution    the best point for each sample, and whether it is a maximum
Verdict     what to tell the user about one solution
=========== ==========================================================================
"""
