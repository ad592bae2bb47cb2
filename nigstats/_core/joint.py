"""The joint NIG law:  X = mu + W gamma + sqrt(W) A Z,  with W inverse Gaussian of mean 1.

It is held by its mean, the Cholesky factor L of its covariance, and two shapes that stay regular on
the edge. With z = inv(L) (x - mean), they are the `slant` of P = 1 + slant @ z, and kappa, which
is 1 / zeta - slant @ slant. Every slant and every kappa >= 0 is valid.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from nigstats._core import bessel, likelihood, sampling
from nigstats._core.blocks import BLOCK
from nigstats._core.parameters import LEAST_KAPPA
from nigstats._types import Floats, Indices, Real


def whiten(root: Floats, columns: Floats) -> Floats:
    """Return inv(root) @ columns, for a lower triangle."""
    return linalg.solve_triangular(root, columns, lower=True, check_finite=False)


def directions(z: Floats) -> tuple[Floats, Floats]:
    """Return the lengths of the columns, kept off zero, and the columns over them."""
    lengths = np.maximum(np.sqrt(np.einsum("kn,kn->n", z, z)), 1e-6)
    return lengths, z / lengths


def precisions(terms: Floats, lengths: Floats, heft: Real, dimension: int) -> Floats:
    """Return E[1 / W | x], which is -2 d(log f) / d(length**2), from `likelihood.terms`."""
    _, by_precision, _, by_heft = likelihood.GRADIENT
    return (dimension - 2 * (terms[by_precision] + heft * terms[by_heft])) / lengths**2


class JointLaw(NamedTuple):
    """See the module."""

    mean: Floats
    root: Floats
    slant: Floats
    kappa: Real

    @classmethod
    def from_shape(cls, mean: Floats, root: Floats, zeta: float, rho: Floats) -> Self:
        """Convert from the margins' rho; kappa comes out negative if no such law exists."""
        skew = whiten(root, rho * np.linalg.norm(root, axis=1))
        return cls(mean, root, skew / np.sqrt(zeta), (1 - skew @ skew) / zeta)

    @property
    def zeta(self) -> float:
        """The shape of W; large, but finite, for the normal law."""
        return 1 / max(self.kappa + self.slant @ self.slant, LEAST_KAPPA)

    @property
    def std(self) -> Floats:
        """The margins' standard deviations."""
        return np.linalg.norm(self.root, axis=1)

    @property
    def skew(self) -> Floats:
        """Gamma / sqrt(zeta): each margin's rho times its std, and linear in the variables."""
        return self.root @ self.slant * np.sqrt(self.zeta)

    def margin(self, places: Indices) -> Self:
        """Return the law of some variables."""
        rows = self.root[places]
        root = np.linalg.cholesky(rows @ rows.T)
        slant = whiten(root, rows @ self.slant)
        # The skew that the others carried becomes tail weight.
        lost = self.slant - rows.T @ linalg.solve_triangular(root.T, slant, check_finite=False)
        return type(self)(self.mean[places], root, slant, self.kappa + lost @ lost)

    def _pieces(self, z: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the exponent, 1 / R, and log B with its slope, at whitened columns."""
        square = np.einsum("kn,kn->n", z, z)
        inverse, total = likelihood.radius(1.0 + self.slant @ z, self.kappa * square)
        log_b, slope, _ = bessel.log_derivatives(self.kappa * inverse, len(z), curved=False)
        return square / total, inverse, log_b, slope

    def logpdf(self, rows: Floats) -> Floats:
        """Return the log-density of each row."""
        found, size = np.empty(len(rows)), self.mean.size
        log_precision = -2 * np.log(self.root.diagonal()).mean()
        inverse_root, height = whiten(self.root, np.eye(size)), max(8 * BLOCK // (size + 8), 2048)
        for top in range(0, len(rows), height):
            z = inverse_root @ (rows[top : top + height] - self.mean).T
            exponent, inverse, log_b, _ = self._pieces(z)
            found[top : top + height] = likelihood.value(
                exponent, log_b, inverse, log_precision, size
            )
        # Overflow leaves NaN at points so far out that their density is 0.
        lost = np.flatnonzero(np.isnan(found))
        found[lost[~np.isnan(rows[lost]).any(axis=1)]] = -np.inf
        return found

    def mixture(self, size: tuple[int, ...], rng: sampling.Random) -> tuple[Floats, Floats]:
        """Return draws of W and of X, each along a new last axis."""
        zeta = np.float64(self.zeta)
        variance, noise = (
            sampling.mixing(zeta, size, rng)[..., None],
            rng.standard_normal((*size, self.mean.size)),
        )
        # Along the skew, W supplies all of the variance but the share 1 - skew @ skew.
        skew = self.slant * np.sqrt(zeta)
        noise -= (noise @ skew)[..., None] * (skew / (1 + np.sqrt(max(1 - skew @ skew, 0.0))))
        noise *= np.sqrt(variance)
        noise += (variance - 1) * (np.sqrt(zeta) * skew)
        return variance, self.mean + noise @ self.root.T

    def conditional(self, given: Indices, values: Floats, others: Indices) -> tuple[Floats, Floats]:
        """Return the mean and the covariance of some variables, given the values of others."""
        margin, count = self.margin(given), given.size
        z = whiten(margin.root, values - margin.mean)
        exponent, inverse, _, slope = (piece.item() for piece in margin._pieces(z[:, None]))
        shift = margin.kappa * inverse * slope - count / 2  # E[W | values] is R + kappa * shift
        # Regress the others on the given, and find the skew that the regression leaves.
        rows = self.root[others]
        slopes = whiten(margin.root, self.root[given] @ rows.T).T
        left = rows @ self.slant - slopes @ margin.slant
        mean = self.mean[others] + slopes @ z + left * (exponent + shift)
        spread = (1 / inverse + margin.kappa * shift) * (rows @ rows.T - slopes @ slopes.T)
        return mean, spread - np.outer(left, left) * (2 * slope + shift * (count + shift))

    def scores(self, rows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return each row's gradient by the mean, by the covariance, by rho and by zeta.

        The second has the shape (n, k, k), and counts each entry of the covariance apart.
        """
        size, zeta, std = self.mean.size, self.zeta, self.std
        lengths, toward = directions(z := whiten(self.root, (rows - self.mean).T))
        terms = likelihood.terms(
            lengths, 0.0, self.slant @ toward, self.kappa, with_mean=False, dimension=size
        )
        _, _, by_slant, by_kappa = likelihood.GRADIENT
        by_p, by_kappa = (terms[by_slant] / lengths)[:, None], terms[by_kappa][:, None]
        weight = precisions(terms, lengths, self.kappa, size)[:, None]

        inverse = whiten(self.root, np.eye(size))
        y, b = (
            z.T @ inverse,
            self.slant @ inverse,
        )  # inv(covariance) times the deviation, and the slant
        by_skew = (by_p * y - 2 * by_kappa * b) / np.sqrt(zeta)
        by_cov = (weight / 2 * y - by_p * b)[:, :, None] * y[:, None] + by_kappa[
            :, :, None
        ] * np.outer(b, b)
        by_cov -= inverse.T @ inverse / 2
        by_cov[:, range(size), range(size)] += by_skew * self.skew / (2 * std**2)
        by_zeta = -(by_p[:, 0] * (self.slant @ z) / 2 + by_kappa[:, 0] * self.kappa) / zeta
        return weight * y - by_p * b, by_cov, by_skew * std, by_zeta
