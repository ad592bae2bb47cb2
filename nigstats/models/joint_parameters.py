"""The joint model's parameters as one vector: the means, the rhos, zeta and the covariances."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from nigstats._core.joint import JointLaw
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats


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

    def scores(self, law: JointLaw, rows: Floats) -> Floats:
        """Return each row's gradient by the parameters."""
        by_mean, by_cov, by_rho, by_zeta = law.scores(rows)
        first, second = self._pairs
        by_pair = by_cov[:, first, second] + by_cov[:, second, first] * (first != second)
        return np.column_stack([by_mean, by_rho, by_zeta, by_pair])
