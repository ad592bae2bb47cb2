"""scipy's base classes, whose inherited members `hosts.pyi` declares.

Without scipy-stubs they have no types, and any misspelt method of a subclass would pass a check.
"""

from scipy.stats import rv_continuous

from nigstats.distributions._scipy_private import rv_continuous_frozen

__all__ = ["rv_continuous", "rv_continuous_frozen"]
