"""What every table and picture is built from.

`tables` renders a summary as text, HTML, LaTeX or CSV. `indices` labels the rows of the frames that
the package returns. `canvas` makes figures, axes and legends.
"""
