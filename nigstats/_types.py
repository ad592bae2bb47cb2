"""The names of types that several layers share."""

from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

# Always doubles, though NumPy's own types often cannot tell.
Floats: TypeAlias = NDArray[np.floating[Any]]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Indices | slice

# For kernels only: a float, an array or a Jet, whatever arithmetic and ufuncs accept.
Real: TypeAlias = Any
# A pandas object if the model's data had labels, else an array.
Labelled: TypeAlias = Any

Seed: TypeAlias = int | np.integer | np.random.Generator | np.random.RandomState | None
# How many values to draw, as a number or as the shape of an array.
Size: TypeAlias = int | tuple[int, ...] | None
# The limit of the NIG family in which a supremum lies, if it is not inside.
Boundary: TypeAlias = Literal["normal", "inverse_gaussian", "no_mean"] | None

if TYPE_CHECKING:

    class Values(np.ndarray[Any, np.dtype[np.float64]], float):  # type: ignore[misc]
        """A float if all arguments are scalars, else an array; a checker allows either use."""

else:
    Values = np.ndarray
