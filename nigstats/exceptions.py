"""Warnings that callers may want to filter."""


class BoundaryWarning(UserWarning):
    """The likelihood has no maximum inside the NIG family, only a supremum on its edge.

    The fitted distribution, its mean and its standard deviation are sound. The four NIG
    parameters stand for a limit, so their sizes mean nothing one by one.
    """


class TiesWarning(UserWarning):
    """Repeated values, such as the zero returns of stale prices, drive an NIG fit.

    The fit is the maximum of the likelihood, but that is a spike on the tied value, and its tails
    are not the data's.
    """
