"""The tests and scores of forecasts, which `table` gathers into a row for each model.

Breaches are so few that the usual chi-square and t laws give wrong p-values. But under a true model
they are independent coin flips. So `counts` works out its tests' laws exactly, and the other tests
set their statistics against those of simulated `paths` of breaches.
"""
