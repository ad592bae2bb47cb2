"""The derivatives of the joint likelihood, in coordinates that make them simple.

The rows z are whitened by the law at which the derivatives are taken. A law near that one has the
mean m, the slant b, kappa, and the precision matrix I + A + A.T, with A an upper triangle. Those
four are the coordinates, in that order. A row's log-density is then

    g(square, lean, kappa) + log det(precision) / 2,

with square = (z - m) @ precision @ (z - m) and lean = b @ (z - m). Both are polynomials, so the
Hessian takes one pass over the rows, and no unit or correlation can spoil its condition.
"""

import numpy as np

from nigstats._core import joint, likelihood
from nigstats._core.joint import JointLaw
from nigstats._estimation.layout import slices_of
from nigstats._types import Floats

# The most products of two variables that are held in memory at once.
_MOST_PRODUCTS = 2**18
_FEWEST_ROWS_AT_ONCE = 1024


class JointDerivatives:
    """The scores and the Hessian at whitened deviations z, of shape (variables, rows).

    `mean`, `slant`, `kappa` and `precision` are slices of the coordinates.
    """

    def __init__(self, law: JointLaw, z: Floats) -> None:
        self.law = law
        self.z = z
        width = len(z)
        self._first, self._second = np.triu_indices(width)  # the two variables of each entry of A
        self._is_diagonal = self._first == self._second
        self.mean, self.slant, self.kappa, self.precision = slices_of(
            width, width, 1, self._first.size
        )
        self.size = self.precision.stop
        self._slopes, self._curvatures = _derivatives_of_g(law, z)

    def _by_precision(self, left: Floats, right: Floats) -> Floats:
        """Differentiate left @ precision @ right by A; the variables are along the first axis."""
        first = self._first
        second = self._second
        return left[first] * right[second] + left[second] * right[first]

    def _square_by_precision(self, z: Floats, weights: Floats) -> Floats:
        """Return `_by_precision(z, z * weights)`, several times faster."""
        products = np.empty((self._first.size, z.shape[1]))
        row_starts = np.flatnonzero(self._is_diagonal)
        weighted = 2 * weights * z
        for variable, start in enumerate(row_starts):
            later = z[variable:]
            np.multiply(weighted[variable], later, out=products[start : start + len(later)])
        return products

    def _by_the_others(self, by_arguments: Floats, z: Floats) -> Floats:
        """Turn derivatives by g's three arguments into those by the mean, the slant and kappa."""
        by_square, by_lean, by_kappa = by_arguments
        by_mean = -2 * by_square * z - by_lean * self.law.slant[:, None]
        return np.vstack([by_mean, by_lean * z, by_kappa])

    def _pieces(self) -> list[slice]:
        """Cut the rows into pieces whose products of two variables fit in the cache."""
        step = max(_MOST_PRODUCTS // self.size, _FEWEST_ROWS_AT_ONCE)
        return [slice(start, start + step) for start in range(0, self.z.shape[1], step)]

    def scores_along(self, directions: Floats) -> Floats:
        """Return each row's slope along some directions, as (directions, rows)."""
        scores = np.empty((len(directions), self.z.shape[1]))
        for rows in self._pieces():
            z = self.z[:, rows]
            slopes = self._slopes[:, rows]
            by_precision = self._square_by_precision(z, slopes[0])
            by_precision[self._is_diagonal] += 1.0  # from the determinant
            by_all = np.vstack([self._by_the_others(slopes, z), by_precision])
            scores[:, rows] = directions @ by_all
        return scores

    def hessian(self) -> Floats:
        """Return the Hessian of the log-likelihood."""
        width, count = self.z.shape
        hessian = np.zeros((self.size, self.size))
        for rows in self._pieces():
            self._add_curvature_of_g(hessian, rows)

        # The square, the lean and the determinant are curved too.
        by_square, by_lean, _ = self._slopes
        identity = np.eye(width)
        weighted_sum = (self.z @ by_square)[:, None]
        hessian[self.mean, self.mean] += 2 * by_square.sum() * identity
        hessian[self.slant, self.mean] -= by_lean.sum() * identity
        hessian[self.precision, self.mean] -= 2 * self._by_precision(identity, weighted_sum)
        places = np.arange(self.size)[self.precision]
        hessian[places, places] -= count * np.where(self._is_diagonal, 2.0, 1.0)
        # Only the lower triangle has been filled.
        return np.where(np.tri(self.size, dtype=bool), hessian, hessian.T)

    def _add_curvature_of_g(self, hessian: Floats, rows: slice) -> None:
        """Add what g's second derivatives at some rows give to the Hessian's lower triangle."""
        z = self.z[:, rows]
        curvatures = self._curvatures[..., rows]
        others = slice(self.precision.start)
        # How each of g's three slopes changes with the mean, the slant and kappa.
        of_square, of_lean, of_kappa = (self._by_the_others(row, z) for row in curvatures)
        hessian[self.mean, others] -= 2 * z @ of_square.T
        hessian[self.mean, others] -= np.outer(self.law.slant, of_lean.sum(axis=1))
        hessian[self.slant, others] += z @ of_lean.T
        hessian[self.kappa, others] += of_kappa.sum(axis=1)

        products = self._square_by_precision(z, np.ones(1))
        hessian[self.precision, others] += products @ of_square.T
        # g is convex in the square. A matrix times its own transpose takes half the time.
        products *= np.sqrt(np.maximum(curvatures[0, 0], 0.0))
        hessian[self.precision, self.precision] += products @ products.T

    def jacobian(self) -> Floats:
        """Differentiate the mean, rho, zeta and the covariance's upper triangle."""
        law = self.law
        _, root, slant, _ = law
        zeta = law.zeta
        std = law.std
        jacobian = np.zeros((self.size, self.size))
        of_mean, of_rho, of_zeta, of_cov = (
            jacobian[place] for place in (self.mean, self.slant, self.kappa, self.precision)
        )
        of_mean[:, self.mean] = root

        # The covariance is root @ inv(precision) @ root.T.
        of_cov[:, self.precision] = -self._by_precision(root[self._first].T, root[self._second].T).T

        # 1 / zeta is kappa + b @ inv(precision) @ b.
        of_zeta[:, self.slant] = -2 * zeta**2 * slant
        of_zeta[:, self.kappa] = -(zeta**2)
        of_zeta[:, self.precision] = zeta**2 * self._by_precision(slant, slant)

        # Rho is sqrt(zeta) root @ inv(precision) @ b, over the std.
        unit_rows = root / std[:, None]
        rho = (law.skew / std)[:, None]
        of_rho[:, self.slant] = np.sqrt(zeta) * unit_rows
        through_skew = np.sqrt(zeta) * self._by_precision(unit_rows.T, slant[:, None]).T
        through_std = rho / 2 * self._by_precision(unit_rows.T, unit_rows.T).T
        of_rho[:, self.precision] = through_std - through_skew
        of_rho += rho / (2 * zeta) * of_zeta
        return jacobian


def _derivatives_of_g(law: JointLaw, z: Floats) -> tuple[Floats, Floats]:
    """Return the gradient (3, n) and the Hessian (3, 3, n) by the square, the lean and kappa."""
    width = len(z)
    kappa = law.kappa
    lengths, unit_vectors = joint.directions(z)
    terms = likelihood.terms(
        lengths,
        log_precision=0.0,
        slant=law.slant @ unit_vectors,
        heft=kappa,
        with_mean=False,
        dimension=width,
    )
    # Those are by the log precision, the slant and the heft along each row's direction. To raise
    # the log of the square at a fixed kappa, the log precision and the log heft rise together.
    change = np.array([[1.0, 0.0, kappa], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    slopes = change @ terms[likelihood.GRADIENT[1:]]
    slopes[0] -= width / 2  # the determinant's part
    curvatures = change @ np.tensordot(change, terms[likelihood.HESSIAN[1:, 1:]], axes=1)
    curvatures[0, 0] += kappa * slopes[2]
    curvatures[0, 2] += slopes[2]
    curvatures[2, 0] += slopes[2]

    # Go on from the log of the square to the square, and from the slant to the lean.
    curvatures[0, 0] -= slopes[0]
    units = np.array([lengths**2, lengths, np.ones_like(lengths)])
    return slopes / units, curvatures / units / units[:, None]
