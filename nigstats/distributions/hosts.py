"""scipy's base classes. It has no types, so `hosts.pyi` declares what is inherited."""

from scipy.stats import rv_continuous

from nigstats.distributions._scipy_private import rv_continuous_frozen

__all__ = ["rv_continuous", "rv_continuous_frozen"]
