"""Warnings that callers may want to filter."""


class BoundaryWarning(UserWarning):
    """The likelihood has no maximum inside the NIG family, only a supremum on its edge.

    Usually the sample's tails are lighter than any NIG law's, and the fitted law describes it
    well. If instead one tail is too heavy for the family, the message says so. The four NIG
    parameters stand for a limit, so their sizes mean nothing one by one.
    """


class TiesWarning(UserWarning):
    """Repeated values, such as the zero returns of stale prices, drive an NIG fit.

    The fit is the maximum of the likelihood, but that is a spike on the tied value, and its tails
    are not the data's. Values that pile up at a limit, such as an exchange's daily price limit,
    get this warning too: they make the fitted tails too light.
    """
