"""The result of a test of a hypothesis."""

from typing import NamedTuple


class ChiSquareTest(NamedTuple):
    """A statistic, its p-value and its degrees of freedom."""

    statistic: float
    pvalue: float
    df: int
