"""Estimators. They take arrays, fit k samples at once, and report failure by a status.

One search, `mle.maximize`, takes these steps:

1. `sample` turns the user's `Data` into a `Sample`, in *standard units*: least-squares residuals
   with a mean square of 1, and orthonormal regressors.
2. `likelihood`, or `row_laws` if each row has its own law, gives the sample's log-likelihood at a
   *point*: a vector of parameters, whose parts `layout` names.
3. `starts` guesses a point for each sample, and `existence` rules out those without a maximum.
4. `newton` makes a *run* uphill from each start, and returns the `Runs`. It moves in a *chart*
   from `coordinates`, which is the point reparametrised to suit it, less what the user has fixed.
5. `restarts`, and `slopes` for a regression, add starts where a higher maximum may exist.
   `hindsight` spares most short samples those.
6. The best run of each sample becomes the `Solution`.

From a solution, `information` derives standard errors, `ties` finds repeated values that distort
the fit, `verdict` says what the user should know, and `leave_out` refits for a jackknife.

`methods` offers that search beside the other estimators: `em`, `moments` and `random_search`.
`heavy_tails` ends the search on censored data whose law may lose its mean, and `ridge` follows such
a maximum for a profile interval. `location_scale` fits the normal and exponential laws where they
have no closed form. `joint` and `joint_information` are for the law of several variables, and
`student` is for Student's t.

Arrays hold a sample in each row, so k counts samples, n observations and p regressors. Throughout,
`which` selects samples: given several points, it names the sample of each. `block` selects
observations. The notation for the law itself is in `nigstats._core`.
"""
