"""A fit to first order: how each row moves the estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from nigstats._types import Floats

MOMENTS = ("mean", "std", "skew", "excess_kurtosis")


@np.errstate(all="ignore")
def square_root(covariance: Floats) -> Floats:
    """Return R with R @ R.T = covariance, in any units; it is all NaN if there is a NaN."""
    errors = np.sqrt(covariance.diagonal(axis1=-2, axis2=-1))[..., None]
    correlation = covariance / errors / errors.mT
    # A coordinate that is held has no variance, and so no correlation.
    eigenvalues, axes = np.linalg.eigh(np.where(np.isfinite(correlation), correlation, 0.0))
    root = errors * axes * np.sqrt(np.maximum(eigenvalues, 0.0))[..., None, :]
    has_nan = np.isnan(errors).any(axis=-2, keepdims=True)
    return np.where(has_nan, np.nan, root)


@dataclass(frozen=True)
class Linearization:
    """A fit of q parameters, in r coordinates where the Hessian's covariance is the identity."""

    params: Floats  # (q, r): the parameters' Jacobian; a row of NaN where there is no error
    moments: Floats  # (4, r): likewise for the `MOMENTS` of the fitted law
    counts: Floats  # (n,): how often each row was observed
    compute_influence: Callable[[], Floats]

    @classmethod
    @np.errstate(all="ignore")
    def of(
        cls,
        *,
        covariance: Floats,
        params: Floats,
        moments: Floats,
        scores: Callable[[], Floats],
        counts: Floats,
    ) -> Self:
        """Change from whichever c coordinates suit a family.

        In those, `covariance` is the inverse of the information, `params` and `moments` are the
        Jacobians, and `scores` returns the rows' unweighted gradients, of shape (n, c).
        """
        root = square_root(covariance)
        return cls(params @ root, moments @ root, counts, lambda: root.T @ scores().T)

    @classmethod
    def undefined(cls, n_params: int, counts: Floats) -> Self:
        """Stand for an estimate that has no errors, as one that is not the maximum."""
        params = np.full((n_params, 1), np.nan)
        moments = np.full((len(MOMENTS), 1), np.nan)
        return cls(params, moments, counts, lambda: np.zeros((1, counts.size)))

    @classmethod
    def all_fixed(cls, n_params: int, counts: Floats) -> Self:
        """Stand for a fit in which nothing is estimated, which has no coordinates."""
        params = np.empty((n_params, 0))
        moments = np.empty((len(MOMENTS), 0))
        return cls(params, moments, counts, lambda: np.empty((0, counts.size)))

    @cached_property
    def identity(self) -> Floats:
        """The Hessian's covariance."""
        return np.eye(self.params.shape[1])

    @property
    def has_errors(self) -> bool:
        """Whether anything is estimated, and the likelihood has a curvature there."""
        return bool(self.params.size and np.isfinite(self.reported).all(axis=1).any())

    @property
    def reported(self) -> Floats:
        """The parameters' Jacobian; on the edge, where some have none, the moments' comes first."""
        if np.isnan(self.params).any():
            return np.vstack([self.moments, self.params])
        return self.params

    @cached_property
    def influence(self) -> Floats:
        """The step, of shape (r, n), by which one observation of each row moves the estimate."""
        return self.compute_influence()
