"""Covariances that are never below the Hessian's.

All are in the coordinates of a `Linearization`. The functions of `influence`, whose shape is
(..., r, n), take one sample or many.
"""

from collections.abc import Sequence

import numpy as np
from scipy import fft

from nigstats._types import Floats, Indices

# Few and long runs of rows hold whole spells of volatility.
DEFAULT_BLOCKS = 8
# A wave of which the design leaves less than this share is restored as if it left that much.
_LEAST_LEFT_OVER = 0.1


def principal_axes(covariance: Floats) -> tuple[Floats, Floats]:
    """Return the variances along the axes, and the axes; the variances are NaN after overflow."""
    is_finite = np.asarray(np.isfinite(covariance).all(axis=(-2, -1), keepdims=True))
    variances, axes = np.linalg.eigh(np.where(is_finite, covariance, 0.0))
    return np.where(is_finite[..., 0], variances, np.nan), axes


def at_least_hessian(covariance: Floats, most: float = np.inf) -> Floats:
    """Return the larger of a covariance and the Hessian's in every direction, up to `most`."""
    ratios, axes = principal_axes(covariance)
    excess = np.minimum(np.maximum(ratios, 1.0), most) - 1.0
    return np.eye(ratios.shape[-1]) + (axes * excess[..., None, :]) @ axes.mT


def larger(covariance: Floats, other: Floats) -> Floats:
    """Return the largest of two covariances and the Hessian's, in each direction.

    The first is raised to the Hessian's. It and the other are then diagonal along some common axes,
    and the result takes the larger variance along each. So units and origins do not matter.
    """
    ratios, axes = principal_axes(covariance)
    errors = np.sqrt(np.maximum(ratios, 1.0))[..., None, :]
    root = axes * errors
    inverse_root = (axes / errors).mT
    return root @ at_least_hessian(inverse_root @ other @ inverse_root.mT) @ root.mT


def covariance_of(deviations: Floats, jacobian: Floats) -> Floats:
    """Return the least covariance under which some coefficients have deviations.T @ deviations.

    `jacobian` has a row for each of those coefficients. Rows of NaN are passed over: the constant
    has such a row if the law lacks a mean.
    """
    has_error = ~np.isnan(jacobian).any(axis=1)
    deviations = deviations[:, has_error]
    jacobian = jacobian[has_error]
    units = abs(jacobian).max(axis=1)
    # A QR decomposition keeps the digits that uncentred regressors would lose in J @ J.T.
    axes, triangle = np.linalg.qr(jacobian.T / units)
    steps = axes @ np.linalg.solve(triangle.T, (deviations / units).T)
    return steps @ steps.T


def between_rows(influence: Floats, counts: Floats) -> Floats:
    """Return White's sandwich covariance, which takes the rows as independent."""
    return (influence * counts[..., None, :]) @ influence.mT


def cluster_sums(values: Floats, clusters: Indices) -> Floats:
    """Sum each row of values over each cluster of columns; the clusters are numbered from 0."""
    return np.array([np.bincount(clusters, row) for row in values])


def within_members(influence: Floats, counts: Floats, members: Indices) -> Floats:
    """Return what pairs of observations of the same member add to `between_rows`."""
    sums = cluster_sums(influence * counts, members)
    n_members = sums.shape[1]
    between_members = sums @ sums.T * n_members / (n_members - 1)
    return between_members - between_rows(influence, counts)


def between_runs(influence: Floats, lengths: Indices, n_blocks: int) -> Floats:
    """Return the covariance that takes only long runs of consecutive rows as independent.

    A row on the border of two runs is shared between them. So all runs are equally long, and
    reversing the rows changes nothing.
    """
    borders = lengths[..., None, None] * np.arange(n_blocks + 1) / n_blocks
    border_rows = np.minimum(borders.astype(np.intp), influence.shape[-1] - 1)
    share_beyond = border_rows + 1 - borders
    # Positions in the flattened array are faster to take than those along an axis.
    row_starts = np.arange(0, influence.size, influence.shape[-1])
    positions = row_starts.reshape(*influence.shape[:-1], 1) + border_rows
    totals = influence.cumsum(axis=-1).take(positions) - share_beyond * influence.take(positions)
    sums = totals[..., 1:] - totals[..., :-1]
    sums -= sums.mean(axis=-1, keepdims=True)
    return sums @ sums.mT * n_blocks / (n_blocks - 1)


def between_shifts(parts: Sequence[tuple[Floats, Floats, Floats]]) -> Floats:
    """Return the covariance over every circular shift of the residuals against the regressors.

    Runs cannot see the error of a coefficient that lives within one of them, such as that of a
    dummy for one year: its rows' influences add up to zero. Shifting the dummy along the series
    shows how much such years differ by chance.

    Each part has a design (n, p), its coefficients' Jacobian (p, r), and a score for each row. The
    Fourier transform gives all shifts at once; a *wave* is one of its frequencies.
    """
    first_design, _, _ = parts[0]
    size = len(first_design)
    length = fft.next_fast_len(size, real=True)
    spectra = []
    for design, jacobian, scores in parts:
        basis, triangle = np.linalg.qr(design)
        residuals = scores - basis @ (scores @ basis)
        waves = fft.rfft(basis.T, length)
        # A design that follows a wave has taken that wave out of the residuals, as a row of high
        # leverage takes out its own error.
        leverage = (waves.real**2 + waves.imag**2).sum(axis=0) / size
        left_over = np.maximum(1 - leverage, _LEAST_LEFT_OVER)
        # As in HC4, the correction grows with the leverage: from HC2's power to HC3's.
        restored = fft.rfft(residuals, length) / left_over ** np.clip(leverage, 0.5, 1.0)
        spectra.append((triangle @ jacobian).T @ waves * restored.conj())
    steps = fft.irfft(np.sum(spectra, axis=0), length)  # the estimate's, under each shift
    return steps @ steps.T / size
