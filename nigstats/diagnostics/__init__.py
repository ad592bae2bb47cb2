"""Checks of a fit, given data and a law; they know nothing of the models.

`statistics` has the tests of fit. `plots` and `joint_plots` draw a sample, which `ordered` holds,
against its law. `comparison` ranks the NIG law among others, which `rivals` fits.
"""
