"""The covariance of a fit's estimates, and all that is read from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from nigstats._estimation.information import standard_errors
from nigstats._types import Floats, Mask
from nigstats.models._family.reference import Reference

# Of several combinations of the parameters, one that the others leave less than this share of is
# a repetition.
_REPEATED = 1e-11
# The kinds that widen the Hessian's errors by a few sums: over runs of rows, or over members.
_FROM_SUMS = ("blocks", "panel")


@dataclass(frozen=True)
class Uncertainty:
    """The parameters' covariance is params @ covariance @ params.T.

    The factors are kept apart because their product can overflow in extreme units, loses its
    digits to uncentred regressors, and would not fit in memory for a wide joint model.
    """

    kind: str  # the cov_type
    description: str  # what the errors are and why, for the summary
    params: Floats  # (q, r): the parameters' Jacobian; a row of NaN where there is no error
    moments: Floats  # (4, r): likewise for the moments of the fitted law
    covariance: Floats  # (r, r)
    # (r, r): the covariance over the Hessian's, as far as that misleads a likelihood ratio too.
    # It is None if these coordinates are not those of a `Linearization`.
    design_effects: Floats | None
    df: int  # the degrees of freedom of Student's t
    use_t: bool  # whether to use them, unless the user says otherwise
    t_factor: float = 1.0  # see `Reference`
    exact_nobs: int | None = None  # likewise

    def reference(self, use_t: bool) -> Reference:
        """Return the law of an estimate's error over its standard error."""
        if use_t:
            return Reference(self.df, self.t_factor, self.exact_nobs)
        return Reference(exact_nobs=self.exact_nobs)

    def errors(self, jacobian: Floats) -> Floats:
        """Return the standard errors of the quantities that have this Jacobian."""
        return standard_errors(jacobian, self.covariance)

    @np.errstate(all="ignore")
    def between(self, left: Floats, right: Floats) -> Floats:
        """Return the covariances of the quantities that have these two Jacobians."""
        return left @ self.covariance @ right.T

    @np.errstate(all="ignore")
    def jacobian_of(self, matrix: ArrayLike) -> Floats:
        """Return that of matrix @ params; it is NaN where that involves a parameter without one."""
        matrix = np.asarray(matrix, float)
        undefined = np.logical_or.reduce(np.isnan(self.params), axis=1)
        jacobian = matrix @ np.where(undefined[:, None], 0.0, self.params)
        spoilt = (matrix != 0) @ undefined
        return np.where(spoilt[..., None], np.nan, jacobian)

    def design_effects_of(self, jacobian: Floats) -> Floats:
        """Return the design effects along the independent directions of some quantities.

        A design effect is a variance over the Hessian's. If a quantity has no error, as on the
        edge, the largest of any direction stands for it.
        """
        if self.design_effects is None or not self.design_effects.size:
            return np.ones(1)
        if not np.isfinite(self.design_effects).all():
            return np.full(1, np.nan)
        if not np.isfinite(jacobian).all():
            return np.linalg.eigvalsh(self.design_effects)[-1:]
        axes, _ = independent_directions(jacobian)
        if not axes.size:
            return np.ones(1)
        return np.linalg.eigvalsh(axes @ self.design_effects @ axes.T)

    def df_of(self, jacobian: Floats) -> int:
        """Return the denominator's degrees of freedom in a joint test of some quantities.

        A few runs of rows estimate a variance poorly, but that holds only for what they add to the
        Hessian's. So by Satterthwaite's rule, a test of quantities that they widen little has more.
        """
        if self.kind not in _FROM_SUMS or not len(jacobian):
            return self.df
        shares = self._shares_from_runs(jacobian)
        df = self.df / max(float(shares.mean()) ** 2, 1 / shares.size)
        return int(df + 0.5)

    def directions_from_runs(self, jacobian: Floats) -> int:
        """Count the directions of a joint test whose variance comes from a few runs of rows."""
        if self.kind == "jackknife":
            return len(jacobian)
        if self.kind not in _FROM_SUMS or not len(jacobian):
            return 0
        return round(self._shares_from_runs(jacobian).sum())

    def _shares_from_runs(self, jacobian: Floats) -> Floats:
        """Return, for each direction, the share of its variance that runs add to the Hessian's."""
        return 1 - 1 / np.fmax(self.design_effects_of(jacobian), 1.0)

    def without_errors_for(self, params: Mask, moments: Mask) -> Self:
        """Return it with NaN for the parameters and the moments that two masks mark."""
        return replace(
            self,
            params=np.where(params[:, None], np.nan, self.params),
            moments=np.where(moments[:, None], np.nan, self.moments),
        )


def independent_directions(jacobian: Floats) -> tuple[Floats, Floats]:
    """Return orthonormal rows that span a Jacobian's, and the matrix that makes them from it."""
    units = abs(jacobian).max(axis=1, initial=np.finfo(float).tiny)
    left, sizes, axes = np.linalg.svd(jacobian / units[:, None], full_matrices=False)
    kept = sizes > _REPEATED * sizes.max(initial=0.0)
    return axes[kept], left.T[kept] / sizes[kept, None] / units
