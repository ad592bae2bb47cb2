"""Many NIG fits at once: `rolling` over the windows of a series, and `panel` over columns.

Both hand batches of samples to `_estimates` for the fits, and to `_errors` for the standard
errors. `_plots` draws the rolling fits.
"""
