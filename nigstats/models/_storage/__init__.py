"""What `results.save` writes, and how the files of earlier releases open.

A file is a pickle that names only public classes: a model, its results, their wrapper and
`ChiSquareTest`. All else is stored as plain values, so private code can change freely. `plain`
converts the private objects, `migrations` brings the values of an older format up to date, and
`old_names` finds the classes that older formats named.
"""
