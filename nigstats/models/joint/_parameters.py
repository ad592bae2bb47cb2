"""The joint model's parameters as one vector: the means, the rhos, zeta and the covariances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nigstats._core.joint import JointLaw
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats, Mask

# The step of the Hessian's differences, in each parameter's own size.
_STEP = 1e-5
# The most scores that a sum holds in memory at once.
_MOST_SCORES = 2**22


class JointParameters:
    """The places of the four groups, for a number of variables."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        self.mean, self.rho, self.zeta, self.cov = slices_of(
            dimension, dimension, 1, dimension * (dimension + 1) // 2
        )
        self._pairs = np.triu_indices(dimension)

    def names(self, labels: Sequence[Any]) -> list[str]:
        """Return a name for each parameter."""
        texts = list(map(str, labels))
        pairs = (f"cov[{one}, {other}]" for i, one in enumerate(texts) for other in texts[i:])
        return [
            *(f"{group}[{text}]" for group in ("mean", "rho") for text in texts),
            "zeta",
            *pairs,
        ]

    @property
    def variances(self) -> np.ndarray:
        """The places of the variances."""
        return self.cov.start + np.flatnonzero(np.equal(*self._pairs))

    @property
    def positive(self) -> Mask:
        """Marks zeta and the variances."""
        return np.isin(np.arange(self.cov.stop), [self.zeta.start, *self.variances])

    def held(self, symmetric: bool) -> Mask:
        """Mark the parameters that are not estimated: in a symmetric fit, the rhos."""
        marked = np.zeros(self.cov.stop, bool)
        marked[self.rho] = symmetric
        return marked

    def of(self, law: JointLaw) -> Floats:
        """Return a law's parameters."""
        return np.hstack(
            [law.mean, law.skew / law.std, law.zeta, (law.root @ law.root.T)[self._pairs]]
        )

    def law(self, params: Floats) -> JointLaw | None:
        """Return the law that parameters name, or None if they are invalid."""
        cov, zeta = np.zeros((self.dimension,) * 2), params[self.zeta].item()
        cov.T[self._pairs] = params[self.cov]
        try:
            law = JointLaw.from_shape(
                params[self.mean], np.linalg.cholesky(cov), zeta, params[self.rho]
            )
        except np.linalg.LinAlgError:
            return None
        return (
            law._replace(kappa=max(law.kappa, 0.0))
            if zeta > 0 and law.kappa * zeta > -1e-9
            else None
        )

    def scores(self, params: Floats, rows: Floats) -> Floats:
        """Return each row's gradient by the parameters; NaN if they are invalid."""
        law = self.law(params)
        if law is None:
            return np.full((len(rows), params.size), np.nan)
        by_mean, by_cov, by_rho, by_zeta = law.scores(rows)
        first, second = self._pairs
        by_pair = by_cov[:, first, second] + by_cov[:, second, first] * (first != second)
        return np.column_stack([by_mean, by_rho, by_zeta, by_pair])

    def score(self, params: Floats, rows: Floats) -> Floats:
        """Return the sum of the rows' gradients."""
        count = min(1 + len(rows) * params.size // _MOST_SCORES, len(rows))
        parts = np.array_split(rows, count)
        return np.sum([self.scores(params, part).sum(axis=0) for part in parts], axis=0)

    def hessian(self, params: Floats, rows: Floats) -> Floats:
        """Return the Hessian, by central differences of the score."""
        std = np.sqrt(params[self.variances])
        pairs = np.outer(std, std)[self._pairs]
        steps = _STEP * np.hstack([std, np.ones(self.dimension), params[self.zeta], pairs])
        changes = [
            self.score(params + move, rows) - self.score(params - move, rows)
            for move in np.diag(steps)
        ]
        slopes = np.array(changes) / (2 * steps[:, None])
        return (slopes + slopes.T) / 2
