"""A fit to first order: how each row moves the estimate."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from nigstats._types import Floats

MOMENTS = ("mean", "std", "skew", "excess_kurtosis")


class Inference(NamedTuple):
    """What standard errors need, in whichever c coordinates suit the family."""

    covariance: Floats  # (c, c): the inverse of the observed information
    params: Floats  # (q, c): the parameters' Jacobian; a row of NaN where there is no error
    moments: Floats  # (4, c): likewise for `MOMENTS`
    scores: Callable[[], Floats]  # (n, c), unweighted


@np.errstate(all="ignore")
def square_root(covariance: Floats) -> Floats:
    """Return R with R @ R.T = covariance, in any units; it is all NaN if there is a NaN."""
    errors = np.sqrt(covariance.diagonal(axis1=-2, axis2=-1))[..., None]
    correlation = covariance / errors / errors.mT
    # A coordinate that is held has no variance, and so no correlation.
    sizes, axes = np.linalg.eigh(np.where(np.isfinite(correlation), correlation, 0.0))
    root = errors * axes * np.sqrt(np.maximum(sizes, 0.0))[..., None, :]
    return np.where(np.isnan(errors).any(axis=-2, keepdims=True), np.nan, root)


@dataclass(frozen=True)
class Linearization:
    """One fit, in r coordinates in which the Hessian's covariance is the identity."""

    params: Floats  # (q, r): the parameters' Jacobian; a row of NaN where there is no error
    moments: Floats  # (4, r): likewise for the moments of the fitted law
    counts: Floats  # (n,): how often each row was observed
    compute_influence: Callable[[], Floats]

    @classmethod
    @np.errstate(all="ignore")
    def of(cls, inference: Inference, counts: Floats) -> Self:
        """Change from the coordinates that a family chose."""
        root = square_root(inference.covariance)
        return cls(
            inference.params @ root,
            inference.moments @ root,
            counts,
            lambda: root.T @ inference.scores().T,
        )

    @classmethod
    def undefined(cls, size: int, counts: Floats) -> Self:
        """Stand for an estimate of `size` parameters that is not the maximum."""
        nothing = np.full((size + len(MOMENTS), 1), np.nan)
        return cls(nothing[:size], nothing[size:], counts, lambda: np.zeros((1, counts.size)))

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
