"""The joint model's parameters as one vector: the means, the rhos, zeta and the covariances."""

from collections.abc import Hashable, Iterable
from itertools import combinations_with_replacement

import numpy as np

from nigstats._core.joint import JointLaw
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats, Indices, Mask

# The step of the Hessian's differences, in each parameter's own size.
_STEP = 1e-5
# The most scores that a sum holds in memory at once.
_MOST_SCORES = 2**22
# A law on the edge has kappa * zeta = 0, which its rounded parameters may miss by this.
_ROUNDING = 1e-9


class JointParameters:
    """The positions of the four groups, for a number of variables."""

    def __init__(self, dimension: int) -> None:
        self.dimension = dimension
        n_pairs = dimension * (dimension + 1) // 2
        self.mean, self.rho, self.zeta, self.cov = slices_of(dimension, dimension, 1, n_pairs)
        self.size = self.cov.stop
        self._pairs = np.triu_indices(dimension)

    def names(self, labels: Iterable[Hashable]) -> list[str]:
        """Return a name for each parameter."""
        texts = [str(label) for label in labels]
        means = [f"mean[{text}]" for text in texts]
        rhos = [f"rho[{text}]" for text in texts]
        pairs = [f"cov[{one}, {other}]" for one, other in combinations_with_replacement(texts, 2)]
        return [*means, *rhos, "zeta", *pairs]

    @property
    def variances(self) -> Indices:
        """The positions of the variances."""
        first, second = self._pairs
        return self.cov.start + np.flatnonzero(first == second)

    @property
    def positive(self) -> Mask:
        """Marks zeta and the variances."""
        marked = np.zeros(self.size, bool)
        marked[self.zeta] = marked[self.variances] = True
        return marked

    def held(self, symmetric: bool) -> Mask:
        """Mark the parameters that are not estimated: in a symmetric fit, the rhos."""
        marked = np.zeros(self.size, bool)
        marked[self.rho] = symmetric
        return marked

    def of(self, law: JointLaw) -> Floats:
        """Return a law's parameters."""
        covariance = law.root @ law.root.T
        return np.hstack([law.mean, law.skew / law.std, law.zeta, covariance[self._pairs]])

    def law(self, params: Floats) -> JointLaw | None:
        """Return the law that parameters name, or None if they are invalid."""
        zeta = params[self.zeta].item()
        lower_triangle = np.zeros((self.dimension, self.dimension))
        lower_triangle.T[self._pairs] = params[self.cov]
        try:
            root = np.linalg.cholesky(lower_triangle)
            law = JointLaw.from_shape(params[self.mean], root, zeta, params[self.rho])
        except np.linalg.LinAlgError:
            return None
        if not (zeta > 0 and law.kappa * zeta > -_ROUNDING):
            return None
        return law._replace(kappa=max(law.kappa, 0.0))

    def scores(self, params: Floats, rows: Floats) -> Floats:
        """Return each row's gradient by the parameters; NaN if they are invalid."""
        law = self.law(params)
        if law is None:
            return np.full((len(rows), params.size), np.nan)
        by_mean, by_cov, by_rho, by_zeta = law.scores(rows)
        # A covariance stands twice in the matrix, and a variance once.
        first, second = self._pairs
        mirrored = np.where(first == second, 0.0, by_cov[:, second, first])
        return np.column_stack([by_mean, by_rho, by_zeta, by_cov[:, first, second] + mirrored])

    def score(self, params: Floats, rows: Floats) -> Floats:
        """Return the sum of the rows' gradients."""
        n_chunks = min(1 + len(rows) * params.size // _MOST_SCORES, len(rows))
        chunks = np.array_split(rows, n_chunks)
        return np.sum([self.scores(params, chunk).sum(axis=0) for chunk in chunks], axis=0)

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
