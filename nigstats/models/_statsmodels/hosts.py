"""statsmodels' base classes. It has no types, so `hosts.pyi` declares what is inherited."""

from statsmodels.base.model import GenericLikelihoodModel, GenericLikelihoodModelResults

__all__ = ["GenericLikelihoodModel", "GenericLikelihoodModelResults"]
