"""The one place where users' input is read, checked, aligned and put in order of time.

`arrays` and `frames` turn it into doubles, and `checks` tests single arguments. `dates` finds the
order of the rows, and `alignment` puts one input on the rows or the labels of another.
"""
