"""Find the columns of a matrix that the others explain, whatever their units.

Regressors are factored as they are, so they may come very near to collinear. The columns of a
joint fit may not: it factors their covariance, which squares their condition number.
"""

import numpy as np

from nigstats._types import Floats, Indices, Mask

# A regressor is collinear if those before it leave less than this share of its length unexplained.
_LEAST_UNEXPLAINED = 1e-11
# A correlation matrix is singular if its least eigenvalue is below this share of its greatest.
_LEAST_EIGENVALUE_RATIO = 1e-13
# A column takes part in a dependence if its coefficient there, of a unit vector, is above this.
_LEAST_COEFFICIENT = 1e-4


def collinear_columns(matrix: Floats) -> Mask:
    """Mark the columns that those before them explain."""
    scaled = _scaled(matrix)
    unexplained = abs(np.diagonal(np.linalg.qr(scaled, mode="r")))
    lengths = np.linalg.norm(scaled[:, : unexplained.size], axis=0)
    return unexplained <= _LEAST_UNEXPLAINED * lengths


def needs_a_cluster(matrix: Floats, clusters: Indices) -> bool:
    """Tell whether the columns are collinear without some cluster, as if it had its own dummy."""
    basis, _ = np.linalg.qr(_scaled(matrix))
    leverages = np.bincount(clusters, np.vecdot(basis, basis))
    # Such a cluster's leverages sum to 1 or more, and few clusters' can.
    suspects = np.flatnonzero(leverages > 0.99)
    return any(collinear_columns(matrix[clusters != cluster]).any() for cluster in suspects)


def involved_in_collinearity(centred_matrix: Floats) -> Mask:
    """Mark all the columns of a combination that hardly varies, or none if there is no such one.

    Each column must have a mean of zero, and none may be constant.
    """
    scaled = _scaled(centred_matrix)
    products = scaled.T @ scaled
    lengths = np.sqrt(products.diagonal())
    correlation = products / lengths / lengths[:, None]
    eigenvalues = np.linalg.eigvalsh(correlation)  # the vectors cost more, and are seldom needed
    if eigenvalues[0] >= _LEAST_EIGENVALUE_RATIO * eigenvalues[-1]:
        return np.zeros(len(correlation), dtype=bool)
    _, eigenvectors = np.linalg.eigh(correlation)
    return abs(eigenvectors[:, 0]) > _LEAST_COEFFICIENT


def _scaled(matrix: Floats) -> Floats:
    """Divide each column by its largest magnitude, so that no square overflows or vanishes."""
    largest = abs(matrix).max(axis=0)
    return matrix / np.where(largest > 0, largest, 1.0)
