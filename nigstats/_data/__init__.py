"""The one place where users' input is read, checked, aligned and put in order of time.

`arrays` turns it into doubles and `checks` tests single arguments; neither needs pandas. `frames`
reads series and tables with their labels, `dates` finds the order of their rows, and `alignment`
matches one input to the rows or the labels of another. `price_levels` tells prices from returns,
and `collinearity` finds columns that the others explain.

An argument called `name` is what the user calls the input, for the message of an error.
"""
