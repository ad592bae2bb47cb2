"""The joint NIG law:  X = mu + W gamma + sqrt(W) A Z,  with W inverse Gaussian of mean 1.

Here gamma is the vector of skews, not the shape of the law of one variable, and W has the shape
zeta. A *whitened* deviation is z = inv(L) (x - mean), with L the Cholesky factor of the covariance.
The density is that of `likelihood`, with P = 1 + slant @ z.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from nigstats._core import bessel, likelihood, sampling
from nigstats._core.blocks import BLOCK
from nigstats._core.parameters import LEAST_KAPPA
from nigstats._types import Floats, Indices, Real

# A whitened deviation is taken as at least this long, so that it has a direction.
_SHORTEST = 1e-6
# The density takes about this many values at once, but no fewer rows than the second number.
_VALUES_AT_ONCE = 2**18
_FEWEST_ROWS_AT_ONCE = 2048
# From this many variables on, a product that skips a triangle's zeros beats a full one.
_FEWEST_FOR_TRIANGLE = 16


def whiten(root: Floats, columns: Floats) -> Floats:
    """Return inv(root) @ columns, for a lower triangle."""
    return linalg.solve_triangular(root, columns, lower=True, check_finite=False)


def _inverse(root: Floats) -> Floats:
    """Return the inverse of a lower triangle."""
    trtri: Callable[..., tuple[Floats, int]] = linalg.lapack.dtrtri  # its stub wants a shape
    inverse, _ = trtri(root, lower=True)
    return inverse


def _triangle_times(lower: Floats, columns: Floats) -> Floats:
    """Return lower @ columns, which may overwrite the columns."""
    if len(lower) < _FEWEST_FOR_TRIANGLE:
        return lower @ columns
    trmm: Callable[..., Floats] = linalg.blas.dtrmm  # its stub wants the shapes declared
    multiply = partial(trmm, 1.0, lower, lower=True, overwrite_b=True)
    if columns.flags.f_contiguous:
        return multiply(columns)
    # BLAS would copy the other order, which a DataFrame has, so take (columns.T @ lower.T).T.
    return multiply(columns.T, side=1, trans_a=True).T


def directions(z: Floats) -> tuple[Floats, Floats]:
    """Return the lengths of the columns, kept off zero, and their unit vectors."""
    lengths = np.maximum(np.sqrt(np.einsum("kn,kn->n", z, z)), _SHORTEST)
    return lengths, z / lengths


def precisions(terms: Floats, lengths: Floats, heft: Real, dimension: int) -> Floats:
    """Return E[1 / W | x], which is -2 d(log f) / d(length**2), from `likelihood.terms`."""
    _, by_precision, _, by_heft = likelihood.GRADIENT
    return (dimension - 2 * (terms[by_precision] + heft * terms[by_heft])) / lengths**2


class JointLaw(NamedTuple):
    """A joint law, in parameters that stay regular on the edge. Any slant is valid."""

    mean: Floats
    root: Floats  # L
    slant: Floats  # of the whitened variables
    kappa: Real  # 1 / zeta - slant @ slant, which is at least 0

    @classmethod
    def from_shape(cls, mean: Floats, root: Floats, zeta: float, rho: Floats) -> Self:
        """Convert from the margins' rho; kappa comes out negative if no such law exists."""
        std = np.linalg.norm(root, axis=1)
        skew = whiten(root, rho * std)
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
        loadings = self.root[places]
        root = np.linalg.cholesky(loadings @ loadings.T)
        slant = whiten(root, loadings @ self.slant)
        # The skew that the other variables carried becomes tail weight.
        kept = loadings.T @ linalg.solve_triangular(root.T, slant, check_finite=False)
        dropped = self.slant - kept
        return type(self)(self.mean[places], root, slant, self.kappa + dropped @ dropped)

    def _pieces(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the exponent, 1 / R and B's argument w, at whitened columns."""
        square = np.einsum("kn,kn->n", z, z)
        inverse_r, p_plus_r = likelihood.radius(1.0 + self.slant @ z, self.kappa * square)
        return square / p_plus_r, inverse_r, self.kappa * inverse_r

    def logpdf(self, rows: Floats) -> Floats:
        """Return the log-density of each row."""
        dimension = self.mean.size
        log_precision = -2 * np.log(self.root.diagonal()).mean()
        inverse_root = _inverse(self.root)
        at_once = min(max(_VALUES_AT_ONCE // dimension, _FEWEST_ROWS_AT_ONCE), BLOCK)
        log_f = np.empty(len(rows))
        for start in range(0, len(rows), at_once):
            block = slice(start, start + at_once)
            z = _triangle_times(inverse_root, (rows[block] - self.mean).T)
            exponent, inverse_r, w = self._pieces(z)
            log_b = bessel.log_value(w, dimension)
            log_f[block] = likelihood.log_density(
                exponent, log_b, inverse_r, log_precision, dimension
            )
        # Overflow leaves NaN at points so far out that their density is 0.
        undefined = np.flatnonzero(np.isnan(log_f))
        is_complete = ~np.isnan(rows[undefined]).any(axis=1)
        log_f[undefined[is_complete]] = -np.inf
        return log_f

    def mixture(self, size: tuple[int, ...], rng: sampling.Random) -> tuple[Floats, Floats]:
        """Return draws of W and of X, each along a new last axis."""
        zeta = np.float64(self.zeta)
        variance = sampling.mixing(zeta, size, rng)[..., None]
        z = rng.standard_normal((*size, self.mean.size))
        # Along the skew, W supplies the share skew @ skew of the variance, so the normal shrinks.
        skew = self.slant * np.sqrt(zeta)
        shrunk_std = np.sqrt(max(1 - skew @ skew, 0.0))
        z -= (z @ skew)[..., None] * (skew / (1 + shrunk_std))
        z *= np.sqrt(variance)
        z += (variance - 1) * (np.sqrt(zeta) * skew)
        return variance, self.mean + z @ self.root.T

    def conditional(self, given: Indices, values: Floats, others: Indices) -> tuple[Floats, Floats]:
        """Return the mean and the covariance of some variables, given the values of others.

        Given W too they are normal, so both follow from the mean and the variance of W.
        """
        margin = self.margin(given)
        z = whiten(margin.root, values - margin.mean)
        pieces = margin._pieces(z[:, None])
        exponent, inverse_r, w = (piece[0] for piece in pieces)
        _, log_b_slope, _ = bessel.log_derivatives(w, given.size)
        shift = margin.kappa * inverse_r * log_b_slope - given.size / 2
        mean_of_w = 1 / inverse_r + margin.kappa * shift

        # Regress the others on the given, and find the skew that the regression leaves.
        loadings = self.root[others]
        slopes = whiten(margin.root, self.root[given] @ loadings.T).T
        residual_skew = loadings @ self.slant - slopes @ margin.slant
        residual_cov = loadings @ loadings.T - slopes @ slopes.T

        mean = self.mean[others] + slopes @ z + residual_skew * (exponent + shift)
        along_skew = 2 * log_b_slope + shift * (given.size + shift)
        return mean, mean_of_w * residual_cov - np.outer(residual_skew, residual_skew) * along_skew

    def scores(self, rows: Floats) -> tuple[Floats, Floats, Floats, Floats]:
        """Return each row's gradient by the mean, by the covariance, by rho and by zeta.

        The second has the shape (n, k, k), and counts each entry of the covariance apart.
        """
        dimension = self.mean.size
        zeta = self.zeta
        std = self.std
        z = whiten(self.root, (rows - self.mean).T)

        # A row's log-density depends on z @ z, on P and on kappa. Differentiate by those first.
        lengths, unit_vectors = directions(z)
        terms = likelihood.terms(
            lengths,
            log_precision=0.0,
            slant=self.slant @ unit_vectors,
            heft=self.kappa,
            with_mean=False,
            dimension=dimension,
        )
        _, _, slant_row, heft_row = likelihood.GRADIENT
        weight = precisions(terms, lengths, self.kappa, dimension)[:, None]
        by_p = (terms[slant_row] / lengths)[:, None]
        by_kappa = terms[heft_row][:, None]

        # Then the chain rule, in the user's variables: y is inv(covariance) @ (x - mean), and P
        # is 1 + b @ (x - mean).
        inverse_root = _inverse(self.root)
        y = z.T @ inverse_root
        b = self.slant @ inverse_root
        by_mean = weight * y - by_p * b
        by_skew = (by_p * y - 2 * by_kappa * b) / np.sqrt(zeta)
        by_zeta = -(by_p[:, 0] * (self.slant @ z) / 2 + by_kappa[:, 0] * self.kappa) / zeta

        by_cov = (weight / 2 * y - by_p * b)[:, :, None] * y[:, None]
        by_cov += by_kappa[:, :, None] * np.outer(b, b)
        by_cov -= inverse_root.T @ inverse_root / 2  # from the determinant
        # The skew is rho * std, so at a fixed rho it moves with the variances.
        diagonal = range(dimension)
        by_cov[:, diagonal, diagonal] += by_skew * self.skew / (2 * std**2)
        return by_mean, by_cov, by_skew * std, by_zeta
