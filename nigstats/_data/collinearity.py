"""Find the columns of a matrix that the others explain."""

import numpy as np

from nigstats._types import Floats, Mask

# A column is collinear if those before it leave less than this share of it unexplained.
_COLLINEAR = 1e-11


def collinear_columns(design: Floats) -> Mask:
    """Mark the columns that those before them explain, whatever their units."""
    largest = abs(design).max(axis=0)
    scaled = design / np.where(largest > 0, largest, 1.0)
    unexplained = abs(np.diagonal(np.linalg.qr(scaled, mode="r")))
    return unexplained <= _COLLINEAR * np.linalg.norm(scaled[:, : unexplained.size], axis=0)
