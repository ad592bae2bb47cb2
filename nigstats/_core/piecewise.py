"""Piecewise polynomials of a key >= 1, with a fixed number of pieces in each octave.

An *octave* runs from one power of two to the next. The leading bits of a double are its piece's
number, so a look-up needs no search and no log.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.polynomial import chebyshev

from nigstats._core.blocks import BLOCK, blockwise
from nigstats._types import Floats, Mask, Real

_MANTISSA_BITS = 52
_ONE = 1023 << _MANTISSA_BITS  # the bits of 1.0


class Resolution(NamedTuple):
    """2**bits pieces an octave, each a polynomial of this degree.

    The Chebyshev terms of a function that is singular only at key 0 fall 2**(bits + 2)-fold each,
    and the first one left out must be below rounding.
    """

    bits: int
    degree: int

    @property
    def nodes_per_octave(self) -> int:
        """How often the function is evaluated for each octave of both sides."""
        return 2 * 2**self.bits * (self.degree + 1)


# The second costs three times as much to build, and a fifth less to use.
COARSE = Resolution(bits=5, degree=8)
FINE = Resolution(bits=7, degree=6)
# The most that the last two terms may be, against the function's size, for a piece to be used.
_LAST_TERMS = np.array([5e-13, 1e-14])
# Gaps in a table are few: they are gathered over many blocks, but not all, to bound the memory.
_GAPS_AT_ONCE = 64 * BLOCK


def centres(octaves: int, bits: int) -> Floats:
    """Return the midpoints of the pieces that cover [1, 2**octaves)."""
    shift = _MANTISSA_BITS - bits
    pieces = np.arange(octaves << bits, dtype=np.int64)
    half_piece = 1 << (shift - 1)
    return (_ONE + (pieces << shift) + half_piece).view(np.float64)


def locate(key: Real, bits: int) -> tuple[Real, Real]:
    """Return the piece of each key, and the key's offset from that piece's midpoint."""
    shift = _MANTISSA_BITS - bits
    piece = key.view(np.int64) >> shift
    centre = piece << shift
    centre += 1 << (shift - 1)  # half a piece
    piece -= _ONE >> shift  # the first piece starts at key 1
    return piece, key - centre.view(np.float64)


def horner(table: Floats, piece: Real, offset: Real) -> Real:
    """Evaluate the polynomials in the columns of `table`, whose first row is the constant."""
    value = table[-1].take(piece, mode="clip")
    for row in table[-2::-1]:
        value *= offset
        value += row.take(piece, mode="clip")
    return value


def _coefficients(
    function: Callable[[Floats, Mask], Floats], octaves: int, resolution: Resolution
) -> Floats:
    """Return a table for `horner`, with each piece's lower side and then its upper side."""
    bits, degree = resolution
    middle = np.repeat(centres(octaves, bits), 2)
    is_upper = np.tile([False, True], octaves << bits)
    _, octave = np.frexp(middle)
    half_width = np.ldexp(1.0, octave - bits - 2)
    nodes = chebyshev.chebpts1(degree + 1)
    values = function(middle + np.outer(nodes, half_width), is_upper)

    # Fitting the differences from the central value keeps the solves' rounding negligible.
    central = values[degree // 2]
    differences = values - central

    # The Chebyshev series tells whether a piece is resolved. The function's size includes what a
    # rounding of the key does to it.
    series = np.linalg.solve(chebyshev.chebvander(nodes, degree), differences)
    size = abs(central) + abs(series[1]) * middle / half_width
    is_resolved = (abs(series[-2:]) <= np.outer(_LAST_TERMS, size)).all(axis=0)

    table = np.linalg.solve(np.vander(nodes, increasing=True), differences)
    table /= half_width ** np.arange(degree + 1)[:, None]
    table[0] = np.where(is_resolved, central, np.nan)
    return table


def tabulate(
    function: Callable[[Floats, Mask], Floats], octaves: int, resolution: Resolution = COARSE
) -> Callable[[Floats, Mask], Floats]:
    """Interpolate `function(key, is_upper)`, a smooth function on each of two sides.

    The interpolant is right to rounding or NaN: beyond the table, and on any piece whose
    Chebyshev series has not died out. The caller computes those points directly.
    """
    table = _coefficients(function, octaves, resolution)
    # Keys beyond the table are clipped to a column of NaN at either end.
    table = np.pad(table, [(0, 0), (1, 1)], constant_values=np.nan)

    def interpolant(key: Floats, is_upper: Mask) -> Floats:
        column, offset = locate(key, resolution.bits)
        column += column  # each piece has two sides
        column += is_upper
        column += 1  # the padding
        return horner(table, column, offset)

    return interpolant


def with_gaps_filled(
    interpolant: Callable[[Floats], Floats], direct: Callable[[Floats], Floats], points: Real
) -> Floats:
    """Evaluate an interpolant, and `direct` wherever it gives NaN."""
    result = blockwise(interpolant, points)
    flat = result.reshape(-1)
    for start in range(0, flat.size, _GAPS_AT_ONCE):
        gaps = start + np.flatnonzero(np.isnan(flat[start : start + _GAPS_AT_ONCE]))
        flat[gaps] = blockwise(direct, points.flat[gaps])
    return result
