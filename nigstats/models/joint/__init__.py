"""The joint NIG model of several series.

`model` and `results` are public. `_rows` checks the data, `_parameters` lays the law out as one
vector, and `_errors` chooses between the Hessian's errors and a jackknife. The search itself is
`_estimation.joint`.
"""
